"""One placemark: from its XML element to its texts, and from its texts to its fields."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple

from lxml import etree

from siipipe.readers.html.description import NULL, add_fields, split_description
from siipipe.readers.kml.geometry import Part

_OWN_FIELDS = {"address", "phoneNumber", "Snippet", "snippet"}
_TIME_FIELDS = {"when": "timestamp", "begin": "begin", "end": "end"}
_SIMPLE_SHAPES = {"Point": "POINT", "LineString": "LINESTRING", "LinearRing": "LINESTRING"}


class Form(NamedTuple):
    """Says what a placemark's texts are.

    In order: name, description, a text for each of `own_labels`, the labels of the extended
    data, their values, and a list of coordinates for each ring of `parts`.
    """

    own_labels: tuple[str, ...]
    labels_at: int
    values_at: int
    coordinates_at: int
    parts: tuple[Part, ...]


class TooDeepError(Exception):
    """Elements are nested past the limit."""


@lru_cache(maxsize=1024)
def _local_name(tag: str) -> str:
    """A tag without its namespace, or without its prefix if that was never declared."""
    return tag.rpartition("}")[2].rpartition(":")[2]


def name_of(element: etree._Element) -> str:
    return _local_name(element.tag)  # type: ignore[arg-type]


class PlacemarkTexts:
    """Gathers a placemark's texts. It never looks into them, so numbers may stand for them."""

    def __init__(self, placemark: etree._Element, max_depth: int, custom: frozenset[str]) -> None:
        self._main = {"name": "", "description": ""}
        self._own: list[tuple[str, str]] = []
        self._labels: list[str] = []
        self._values: list[str] = []
        self._parts: list[Part] = []
        self._coordinates: list[str] = []
        for child in placemark:
            name = name_of(child)
            if name in self._main:
                self._main[name] = _content(child)
            elif name == "ExtendedData":
                self._add_data(child, max_depth)
            elif name in _OWN_FIELDS or name in custom:
                self._own.append((name, _content(child)))
            elif name in ("TimeStamp", "TimeSpan"):
                self._add_times(child)
            elif name not in ("Style", "LookAt", "styleUrl"):
                self._add_geometry(child, name, max_depth)

    def result(self) -> tuple[Form, Sequence[str]]:
        labels_at = 2 + len(self._own)
        values_at = labels_at + len(self._labels)
        own_labels = tuple([label for label, _ in self._own])
        coordinates_at = values_at + len(self._values)
        form = Form(own_labels, labels_at, values_at, coordinates_at, tuple(self._parts))
        texts = [*self._main.values(), *[text for _, text in self._own]]
        return form, texts + self._labels + self._values + self._coordinates

    def _add_times(self, parent: etree._Element) -> None:
        for child in parent:
            if label := _TIME_FIELDS.get(name_of(child)):
                self._own.append((label, child.text or ""))

    def _add_data(self, parent: etree._Element, depth: int) -> None:
        if depth < 1:
            raise TooDeepError
        for child in parent:
            name = name_of(child)
            if name == "Data":
                self._labels.append(child.get("name") or _child_text(child, "displayName"))
                self._values.append(_child_text(child, "value") if len(child) else _content(child))
            elif name == "SimpleData" or (len(child) == 0 and name != "SchemaData"):
                self._labels.append(child.get("name") or name)
                self._values.append(_content(child))
            else:
                self._add_data(child, depth - 1)

    def _add_geometry(self, element: etree._Element, name: str, depth: int) -> None:
        if depth < 1:
            raise TooDeepError
        if name in _SIMPLE_SHAPES:
            self._add_part(_SIMPLE_SHAPES[name], [_child_text(element, "coordinates")])
        elif name == "Polygon":
            boundaries = sorted(element, key=lambda child: name_of(child) != "outerBoundaryIs")
            rings = [ring for boundary in boundaries for ring in _children(boundary, "LinearRing")]
            self._add_part("POLYGON", [_child_text(ring, "coordinates") for ring in rings])
        elif name == "Track":
            fixes = (",".join(_content(fix).split()) for fix in _children(element, "coord"))
            self._add_part("LINESTRING", [" ".join(fixes)])
        elif name == "Location":
            axes = (_child_text(element, axis) for axis in ("longitude", "latitude"))
            self._add_part("POINT", [",".join(axes)])
        elif name.startswith("Multi") or name in ("GeometryCollection", "Model"):
            for child in element:
                self._add_geometry(child, name_of(child), depth - 1)

    def _add_part(self, kind: str, coordinates: list[str]) -> None:
        self._parts.append((kind, len(coordinates)))
        self._coordinates += coordinates


def _children(parent: etree._Element, name: str) -> list[etree._Element]:
    return [child for child in parent if name_of(child) == name]


def _child_text(parent: etree._Element, name: str) -> str:
    for child in parent:
        if name_of(child) == name:
            return _content(child)
    return ""


def _content(element: etree._Element) -> str:
    """An element's text; with its children as markup, if it has any."""
    if len(element) == 0:
        return element.text or ""
    children = (etree.tostring(child, encoding="unicode") for child in element)
    return escape(element.text or "", quote=False) + "".join(children)


def fields_of(form: Form, texts: Sequence[str], folder: str) -> dict[str, str]:
    """A placemark's fields. One that is declared but has no value is an empty string."""
    name, description = texts[0].strip(), texts[1]
    fields = {"name": name} if name else {}
    data = _extended_data(form, texts) if form.values_at > form.labels_at else None
    if data and f"{next(iter(data))}:" in description:
        description = _without_copy(description, data)
    described, prose = split_description(description) if description else (None, None)
    if prose:
        fields["description"] = prose
    if folder:
        fields["folder"] = folder
    for more in (data, described):
        if more and more.keys().isdisjoint(fields.keys()):
            fields |= more
        elif more:
            add_fields(fields, more.items())
    if form.own_labels:
        own = zip(form.own_labels, map(str.strip, texts[2 : form.labels_at]), strict=True)
        add_fields(fields, [pair for pair in own if pair[1]])
    return fields


def _extended_data(form: Form, texts: Sequence[str]) -> dict[str, str]:
    labels = _data_labels(tuple(texts[form.labels_at : form.values_at]))
    values = list(map(str.strip, texts[form.values_at : form.coordinates_at]))
    if NULL in values:
        values = ["" if value == NULL else value for value in values]
    data = dict(zip(labels, values))  # noqa: B905
    if len(data) < len(labels):
        data = {}
        add_fields(data, zip(labels, values, strict=True))
    return data


@lru_cache(maxsize=256)
def _data_labels(labels: tuple[str, ...]) -> list[str]:
    return [" ".join(label.split()) or "unnamed" for label in labels]


def _without_copy(description: str, data: dict[str, str]) -> str:
    """Google My Maps writes the extended data once more, as the description."""
    lines = rest = f"<br>{_with_breaks(description)}<br>"
    for label, value in data.items():
        rest = rest.replace(f"<br>{_with_breaks(f'{label}: {value}')}<br>", "<br>", 1)
    # Labelled lines that are left over are read among the others, or one would pass for prose.
    return description if rest == lines or ": " in rest else rest[len("<br>") :]


def _with_breaks(text: str) -> str:
    return "<br>".join(map(str.strip, text.replace("\n", "<br>").split("<br>")))
