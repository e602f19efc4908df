"""Split an HTML description into its labelled fields and the text that is left."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from siipipe.readers.html.markup import BOLD, BREAK, END_BOLD, outline
from siipipe.readers.layouts import Layouts, Picker, interleave, picker

NULL = "<Null>"  # ArcGIS's word for no value
_ESCAPED_NULL = "&lt;Null&gt;"

_NAME = r"[a-zA-Z][\w:.-]*+(?:\s[^<>]*+)?"
_OPENING, _OTHER = rf"<{_NAME}(?<!/)>", rf"(?:</{_NAME}>|<{_NAME}/?(?<=/)>|<[!?][^<>]*+>)"
# A run of tags. It ends inside an empty element, so that an empty cell is a text like any other.
_MARKUP = re.compile(
    rf"((?:(?:{_OPENING}(?!\s*+</)|{_OTHER})\s*+(?={_OPENING}|{_OTHER}))*+(?:{_OPENING}|{_OTHER}))"
)
_VARYING_MARKUP = re.compile(r"<(?:[aA]\s|[iI][mM][gG]\s|!--|!\[CDATA\[)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[|\]\]>", re.DOTALL)
_LINK = re.compile(r"<a\s([^<>]*+)>((?:[^<]++|<(?!/?(?:a|td|li)\b))*+)(?:</a\s*>)?", re.IGNORECASE)
_IMAGE = re.compile(r"<img\s([^<>]*+)>(?=(\s*</td>\s*</tr>|</span></li>)?)", re.IGNORECASE)
_ADDRESS = re.compile(r"""\b(?:href|src)\s*=\s*(?:"([^"]*)|'([^']*)|(\S+))""", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")

_BOLD_LABEL = re.compile(
    rf"{BOLD}([^{BOLD}{END_BOLD}:=]{{1,80}}+)(?:[:=]\s*{END_BOLD}|{END_BOLD}\s*[:=])"
)
# A few words and a separator; the colon of an address or of a time is not one.
_PLAIN_LABEL = re.compile(
    r"([^\W\d][\w'’/()°#.-]*+(?: [\w'’/()°#.-]++){0,3}) ?(?::(?!//)(?!(?<=\d:)\d)|(?<= )=)"
)
_MAX_LABEL_CHARS = 120
_HEADINGS = {"Field Name", "Attributes"}
_NO_TEXT = {"", *_HEADINGS}


class _Plan(NamedTuple):
    labels: Picker
    values: Picker
    prose: str


_layouts: Layouts[_Plan] = Layouts()


def split_description(html: str) -> tuple[dict[str, str], str | None]:
    """The fields and the unlabelled text. A field with no value is an empty string."""
    match = latest[0].fullmatch(html) if (latest := _layouts.latest) else None
    plan, texts = (latest[1], match.groups()) if latest and match else _take_apart(html)
    labels = _clean_labels(tuple(plan.labels(texts)))
    values = plan.values(texts)
    if "&" in html:
        values = [_value(value) if "&" in value else value for value in values]
    fields = dict(zip(labels, map(str.strip, values)))  # noqa: B905 - a keyword doubles its cost
    prose = plan.prose.format(*texts) if plan.prose else ""
    if len(fields) < len(labels) or "" in fields:
        fields, unlabelled = _sort_pairs(labels, plan.labels(texts), values)
        prose += unlabelled
    return fields, _read_prose(prose, fields) if prose else None


def add_fields(fields: dict[str, str], pairs: Iterable[tuple[str, str]]) -> None:
    """Add without losing a value: a second, different value of `TEL` becomes `TEL_2`."""
    repeats: dict[str, int] = {}
    for label, value in pairs:
        free = label
        while (held := fields.get(free)) and value and held.split() != value.split():
            repeats[label] = repeats.get(label, 1) + 1
            free = f"{label}_{repeats[label]}"
        if not held:
            fields[free] = value


def _take_apart(html: str) -> tuple[_Plan, Sequence[str]]:
    if _VARYING_MARKUP.search(html):
        html = _LINK.sub(_link_as_text, _IMAGE.sub(_image_as_text, _COMMENT.sub("", html)))
    tag_count = html.count("<")
    if known := _layouts.find(html, tag_count):
        return known[1], known[0].groups()
    pieces = _MARKUP.split(html)
    markup, texts = ["", *pieces[1::2], ""], pieces[::2]
    # Blanks around the whole are markup, which spares most descriptions the search for prose.
    if len(texts) > 1 and not texts[0].strip():
        markup[:2] = [texts.pop(0) + markup[1]]
    if texts and len(pieces) > 1 and not texts[-1].strip():
        markup[-2:] = [markup[-2] + texts.pop()]
    plan = _plan(tuple(markup))
    if _layouts.is_worth_learning(tag_count):
        _layouts.learn(tag_count, markup, ["([^<]*+)"] * len(texts), plan)
    return plan, texts


@lru_cache(maxsize=256)
def _plan(markup: tuple[str, ...]) -> _Plan:
    # A tag that the parser takes for text must not be read as a template.
    tags = [piece.replace("{", "").replace("}", "") for piece in markup]
    found = outline(interleave(tags, [f"{{{slot}}}" for slot in range(len(markup) - 1)]))
    prose = "".join(found.prose)
    return _Plan(
        labels=picker([label for label, _ in found.pairs]),
        values=picker([value for _, value in found.pairs]),
        prose=prose if "{" in prose else "",
    )


def _address(attributes: str) -> str:
    match = _ADDRESS.search(attributes)
    return "".join(match.groups("")).strip() if match else ""


def _image_as_text(image: re.Match[str]) -> str:
    """A picture that ends a field is its value; elsewhere it is decoration."""
    return f" {_address(image[1])}" if image[2] else ""


def _link_as_text(link: re.Match[str]) -> str:
    address, shown = _address(link[1]), _MARKUP.sub("", link[2]).strip()
    if not address or address.lower().startswith(("#", "javascript:")):
        return link[2]
    if address in (f"mailto:{shown}", f"tel:{shown}"):
        return link[2]
    if not shown or address.rstrip("/").endswith(("//" + shown.rstrip("/"), "//www." + shown)):
        return address
    return link[2] if _unescape(shown) == _unescape(address) else f"{link[2]} ({address})"


def _unescape(text: str) -> str:
    # Only with the semicolon: `&copy=2` in an address is not a copyright sign.
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text


def _value(text: str) -> str:
    if text == _ESCAPED_NULL:
        return ""
    text = _unescape(text).strip()
    return "" if text == NULL else text


@lru_cache(maxsize=256)
def _clean_labels(labels: tuple[str, ...]) -> list[str]:
    """Tidied labels, with an empty one in place of any that cannot be a field's."""
    tidied = [" ".join(_unescape(label).split()).rstrip(":= ") for label in labels]
    return ["" if len(each) > _MAX_LABEL_CHARS or each in _HEADINGS else each for each in tidied]


def _sort_pairs(
    labels: Sequence[str], written: Sequence[str], values: Sequence[str]
) -> tuple[dict[str, str], str]:
    """Fields whose labels may repeat, and the text of the rows that have no usable label."""
    fields: dict[str, str] = {}
    rows = list(zip(labels, written, map(str.strip, values), strict=True))
    add_fields(fields, ((label, value) for label, _, value in rows if label))
    return fields, "".join(
        f"{BREAK}{first} {value}"
        for label, first, value in rows
        if not label and first.strip() not in _HEADINGS
    )


def _read_prose(prose: str, fields: dict[str, str]) -> str | None:
    """Move labelled lines into `fields`, and return the other lines."""
    parts = prose.strip(BREAK + " \t\r\n").split(BREAK)
    # Where tags break the lines, a line end in the source is only a space.
    lines = [" ".join(part.split()) for part in parts] if parts[1:] else parts[0].split("\n")
    lines = [line.strip() for line in lines if _plain(line) not in _NO_TEXT]
    if found := _labelled(lines):
        add_fields(fields, [(label, _value(value)) for pairs in found for label, value in pairs])
        lines = [line for line, pairs in zip(lines, found, strict=True) if line and not pairs]
    elif lines and not parts[1:]:
        lines = parts  # plain text keeps its blank lines and indents
    return _value("\n".join(map(_plain, lines))) or None


def _labelled(lines: list[str]) -> list[list[tuple[str, str]]] | None:
    """Each line's fields; or None for prose, in which a line or a few may have a colon."""
    bold = [_bold_pairs(line) if line[0] == BOLD else [] for line in lines]
    if len(lines) < 2 and not any(bold):
        return None
    found = [pairs or _plain_pair(line) for line, pairs in zip(lines, bold, strict=True)]
    if not any(bold) and sum(map(bool, found)) < max(2, len(lines) / 2):
        return None
    if not any(value for pairs in found for _, value in pairs):
        _take_values_from_below(lines, found)
    return found


def _take_values_from_below(lines: list[str], found: list[list[tuple[str, str]]]) -> None:
    for number, pairs in enumerate(found[:-1]):
        if pairs and not found[number + 1]:
            pairs[-1] = (pairs[-1][0], _plain(lines[number + 1]))
            lines[number + 1] = ""


def _bold_pairs(line: str) -> list[tuple[str, str]]:
    before, *rest = _BOLD_LABEL.split(line)
    labels = _clean_labels(tuple(rest[::2]))
    if before or not all(labels):
        return []
    return list(zip(labels, map(_plain, rest[1::2]), strict=True))


def _plain_pair(line: str) -> list[tuple[str, str]]:
    if line.startswith("**"):  # uMap's bold
        line = line.replace("**", "", 2)
    match = _PLAIN_LABEL.match(_plain(line))
    return [(match[1], match.string[match.end() :].strip())] if match else []


def _plain(text: str) -> str:
    return text.replace(BOLD, "").replace(END_BOLD, "").strip()
