"""Read placemarks that repeat the markup of one that the XML parser has already accepted.

A layout is learned by putting numbers in place of that placemark's texts and seeing where the
ordinary reader puts them. Whatever does not match a layout exactly is left to the parser.
"""

import re
from collections.abc import Callable, Generator, Sequence
from operator import itemgetter
from typing import NamedTuple

from lxml import etree

from siipipe.readers.kml.placemark import Form
from siipipe.readers.layouts import Layouts, Picker, interleave

Placemark = tuple[Form, Sequence[str]]

_SLOT = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)\]\]>"
    r'|\s(?:id|name)="(?P<attribute>[^"<>]*)"(?=[^<>]*>)'
    r'|(?:(?<=<)|(?<=")(?=/?>))(?P<leaf_name>[\w:.-]*)(?P<leaf>\s?/>|>[^<]*</[\w:.-]+>)',
    re.DOTALL,
)
_MARKER = "\ue000{}\ue001"
_CDATA = r"[^\]]*+(?:\](?!\]>)[^\]]*+)*+"
_ATTRIBUTE = r'[^"<&\t\n]*+'
_TEXT = r"[^<]*+"
_UNREAD_TEXT = r"[^<&]*+(?:&amp;[^<&]*+)*+"
_REFERENCE = re.compile(r"&(?:(amp);|#([0-9]{1,7});|#x([0-9a-fA-F]{1,6});)?")


class _Slot(NamedTuple):
    kind: str
    tag: str = ""  # of the element whose whole content the slot is

    def numbered(self, number: int) -> str:
        marker = _MARKER.format(number)
        return f">{marker}</{self.tag}>" if self.tag else marker

    def pattern(self, is_read: bool) -> str:
        inside = {"cdata": _CDATA, "attribute": _ATTRIBUTE}.get(self.kind)
        inside = inside or (_TEXT if is_read else _UNREAD_TEXT)
        inside = f"({inside})" if is_read else inside
        return f"(?:>{inside}</{re.escape(self.tag)}>| ?/>)" if self.tag else inside


class Plan(NamedTuple):
    form: Form
    texts: Picker
    escaped: tuple[int, ...]  # the texts that are not CDATA


class PlacemarkLayouts(Layouts[Plan]):
    def read(self, source: str) -> Placemark | None:
        known = self.find(source, _tag_count(source))
        return next(read_repeats(source, 0, known[0].re, known[1]), None) if known else None

    def learn_from(self, source: str, read: Callable[[etree._Element], Placemark]) -> None:
        """Take note of `source`, which is exactly one placemark and is well-formed."""
        tag_count = _tag_count(source)
        if not self.is_worth_learning(tag_count):
            return
        markup, slots = _split_at_slots(source)
        if re.search(r"<[?!](?!\[CDATA\[)", "".join(markup)):
            return  # a comment could hold what looks like a slot
        sample = interleave(markup, [slot.numbered(number) for number, slot in enumerate(slots)])
        # Recovery is for the prefixes, which are declared further up.
        parser = etree.XMLParser(recover=True, resolve_entities=False)
        form, texts = read(etree.fromstring(sample, parser))
        by_text = {_MARKER.format(number): number for number in range(len(slots))}
        wanted = [by_text.get(text.strip(), -1) for text in texts]
        if any(number < 0 and text.strip() for number, text in zip(wanted, texts, strict=True)):
            return
        # An empty group at the end stands for the texts that this layout lacks.
        captured = sorted(set(wanted) - {-1})
        groups = {number: group for group, number in enumerate(captured)} | {-1: len(captured)}
        escaped = tuple(at for at, n in enumerate(wanted) if n >= 0 and slots[n].kind == "leaf")
        plan = Plan(form, itemgetter(*(groups[number] for number in wanted)), escaped)
        patterns = [slot.pattern(number in groups) for number, slot in enumerate(slots)]
        self.learn(tag_count, [*markup, ""], [*patterns, "()"], plan)


def read_repeats(
    text: str, at: int, pattern: re.Pattern[str], plan: Plan
) -> Generator[Placemark, None, int]:
    """Give the placemarks from `at` on while they have one layout, and return where that ends."""
    form, pick, escaped = plan
    while match := pattern.match(text, at):
        texts, end = pick(match.groups("")), match.end()
        if text.find("&", at, end) >= 0:
            try:
                texts = _unescaped(texts, escaped)
            except ValueError:
                break
        yield form, texts
        at = end
    return at


def _unescaped(texts: Sequence[str], escaped: Sequence[int]) -> list[str]:
    plain = list(texts)
    for at in escaped:
        if "&" in plain[at]:
            plain[at] = _unescape(plain[at])
    return plain


def _tag_count(source: str) -> int:
    """Opening tags, apart from the description's."""
    if (start := source.find("<![CDATA[")) >= 0:
        source = source[:start] + source[source.rfind("]]>") :]
    return source.count("<") - source.count("</")


def _split_at_slots(source: str) -> tuple[list[str], list[_Slot]]:
    markup, slots, done = [], [], 0
    for match in _SLOT.finditer(source):
        kind = str(match.lastgroup)
        slot = _Slot(kind)
        if kind == "leaf":
            tag = re.split(
                r"[\s/>]", source[source.rfind("<", 0, match.start(kind)) + 1 :], maxsplit=1
            )[0]
            slot = _Slot(kind, tag)
        markup.append(source[done : match.start(kind)])
        slots.append(slot)
        done = match.end(kind)
    return [*markup, source[done:]], slots


def _unescape(text: str) -> str:
    text = text.replace("&lt;", "<").replace("&gt;", ">")
    text = text.replace("&quot;", '"').replace("&apos;", "'")
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    ampersand, decimal, hexadecimal = reference.groups()
    code = ord("&") if ampersand else int(decimal or 0) or int(hexadecimal or "0", 16)
    if not (0x20 <= code < 0xD800 or code in (9, 10, 13)):
        raise ValueError("a reference that only the parser can judge")
    return chr(code)
