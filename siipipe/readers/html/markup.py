"""Find where the labels, values and prose are in a description, from its markup alone.

The input has `{0}`, `{1}`... in place of its texts, so the answer holds for every description
that has the same tags.
"""

import re

import msgspec
from lxml import etree

# Marks in prose, for what its tags meant.
BREAK, BOLD, END_BOLD = "\x01", "\x02", "\x03"

_HIDDEN = {"head", "script", "style", "title"}
_BOLD = {"b", "strong", "th"}
_BLOCKS = {
    *("br", "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "tr", "table", "caption", "hr", "pre"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "center", "blockquote", "section"),
}
_FORMATTING = {
    *_BOLD,
    *_BLOCKS,
    *("html", "head", "body", "script", "style", "iframe", "td", "a", "span", "font", "o:p"),
    *("i", "em", "u", "small", "big", "sub", "sup", "nobr"),
}
_LEAF = re.compile(r"<([\w:.-]+)(?:\s[^<>]*)?>(\{\d+\})</\1\s*>")


class Outline(msgspec.Struct):
    """Templates for `str.format`."""

    pairs: list[tuple[str, str]] = []
    prose: list[str] = []


def outline(template: str) -> Outline:
    parser = etree.HTMLParser(encoding="utf-8")
    root = etree.fromstring(f"<body>{_xml_as_list(template)}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():  # nested too deep to parse: keep the text
        return Outline(prose=[" ".join(re.findall(r"\{\d+\}", re.sub(r"<[^<>]*>", "", template)))])
    found = Outline()
    for top in (root, *root.itersiblings("*")):
        _visit(top, found)
    return found


def _xml_as_list(template: str) -> str:
    """Write `<Phone>..</Phone>` as a definition, since an HTML parser would lose its case."""
    names = {match[1] for match in _LEAF.finditer(template) if not _is_formatting(match[1])}
    if names:
        from lxml.html.defs import tags

        # Beside an element that is not HTML, `address` and `title` are fields too.
        if any(name.lower() not in tags for name in names):
            return _LEAF.sub(
                lambda leaf: _definition(leaf) if leaf[1] in names else leaf[0], template
            )
    return template


def _is_formatting(tag: str) -> bool:
    return tag.lower() in _FORMATTING and (tag.islower() or tag.isupper())


def _definition(leaf: re.Match[str]) -> str:
    return f"<dl><dt>{leaf[1].rpartition(':')[2]}</dt><dd>{leaf[2]}</dd></dl>"


def _visit(element: etree._Element, found: Outline) -> None:
    if not isinstance(element.tag, str) or element.tag in _HIDDEN or _is_boilerplate(element):
        return
    if pairs := _pairs(element):
        found.pairs += [(_content(label), _content(value)) for label, value in pairs]
        found.prose.append(BREAK)
    else:
        _visit_content(element, found)


def _visit_content(element: etree._Element, found: Outline) -> None:
    before, after = _marks(str(element.tag))
    found.prose += [before, element.text or ""]
    for child in element:
        _visit(child, found)
        found.prose.append(child.tail or "")
    found.prose.append(after)


def _marks(tag: str) -> tuple[str, str]:
    if tag in _BLOCKS:
        return BREAK, BREAK
    if tag in _BOLD:
        return BOLD, END_BOLD + (" " if tag == "th" else "")
    return "", " " if tag == "td" else ""


def _content(element: etree._Element) -> str:
    """All the text in a cell, with its line breaks."""
    lines = _flat_text(element).split(BREAK)
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _flat_text(element: etree._Element) -> str:
    if not isinstance(element.tag, str) or element.tag in _HIDDEN:
        return ""
    inside = "".join([_flat_text(child) + (child.tail or "") for child in element])
    before, after = (mark.strip(BOLD + END_BOLD) for mark in _marks(element.tag))
    return before + (element.text or "") + inside + after


def _pairs(element: etree._Element) -> list[tuple[etree._Element, etree._Element]]:
    """The label and value elements, if this element is nothing but fields."""
    if element.tag == "li":  # GeoServer
        spans = {span.get("class"): span for span in element.iter("span")}
        if "atr-name" in spans and "atr-value" in spans:
            return [(spans["atr-name"], spans["atr-value"])]
    elif element.tag == "dl" and _tags(list(element)) == ["dt", "dd"] * (len(element) // 2):
        return list(zip(element[::2], element[1::2], strict=True))
    elif element.tag == "tr" and element.find(".//table") is None:
        cells = _cells(element)
        if len(cells) == 2 or _tags(cells) == ["th", "td"] * (len(cells) // 2):
            return list(zip(cells[::2], cells[1::2], strict=True))
    elif element.tag == "table" and len(rows := list(element.iter("tr"))) == 2:
        labels, values = map(_cells, rows)
        if len(labels) == len(values) > 2 and _is_header(labels) and not _is_header(values):
            return list(zip(labels, values, strict=True))
    return []


def _is_boilerplate(element: etree._Element) -> bool:
    """GeoServer's layer name; ArcGIS's title row; the header over a list of fields."""
    following = element.getnext()
    if element.tag == "h4":
        return following is not None and following.get("class") == "textattributes"
    if element.tag == "thead":
        return len(list(element.iter("td", "th"))) == 2
    if element.tag != "tr" or following is None or element.getprevious() is not None:
        return False
    cells, below = _cells(element), _cells(following)
    if len(cells) == len(below) == 1:
        return len(cells[0]) == 0 and following.find("td/table") is not None
    return len(cells) == 2 and _is_header(cells) and not _is_header(below)


def _cells(row: etree._Element) -> list[etree._Element]:
    return list(row.iterchildren("td", "th"))


def _tags(elements: list[etree._Element]) -> list[object]:
    return [element.tag for element in elements]


def _is_header(cells: list[etree._Element]) -> bool:
    return all(cell.tag == "th" for cell in cells)
