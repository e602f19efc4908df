"""Checks that a GML file is whole before GDAL reads it, since GDAL stops at a cut in silence."""

import mmap
import re
import shutil
from pathlib import Path
from typing import Any

from lxml import etree

from siipipe.fetch.services.extent import USE_THE_SERVICE, gml_extent
from siipipe.readers.archive import head
from siipipe.readers.contract import ReadOptions
from siipipe.readers.gdal.geodata import Dataset, layers_of
from siipipe.readers.layers import Layer
from siipipe.readers.raw import RawReading, cut_short, raw_table
from siipipe.sql import Connection

_MEMBERS = ["{*}featureMember", "{*}featureMembers", "{*}member"]
# GDAL chooses its driver by these, and those drivers open other files and addresses.
_NOT_GML = re.compile(r"<(\w+:)?(OGR\w+DataSource|GDAL|VRTDataset|\w*Capabilities\b)", re.I)
# GDAL notes what its first pass finds in a .gfs file beside the copy, and so makes no second.
_OPEN_OPTIONS = {"WRITE_GFS": "YES", "DOWNLOAD_SCHEMA": "NO", "USE_SCHEMA_IMPORT": "NO"}
# WFS 1.1 and 2.0 give axes in the system's own order, which for EPSG:4326 is latitude first.
_NEWER_WFS = re.compile(r"/wfs/(1\.1|2\.0)|numberOfFeatures=")
# These two keep east first where they name the system in the short way, as `EPSG:4326`.
_KEEPS_EAST_FIRST = re.compile(r"qgis\.org/gml|geoserver|/schemas/wfs/", re.IGNORECASE)
# An empty property whose value is a link, such as a term of a code list. GDAL would drop it.
_LINK_AS_VALUE = re.compile(
    rb"""<(?!gml:|wfs:)([\w.:-]+)\s[^<>]*?\bxlink:href=(?:"([^"<>]*)"|'([^'<>]*)')[^<>]*?"""
    rb"""(?:/>|>\s*</\1>)"""
)


class _Discard:
    """A parser target that wants no events, so that no tree is built."""

    def close(self) -> None: ...


def gml_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    start = head(path)
    if _NOT_GML.search(start):
        return []
    try:
        discard: Any = _Discard()  # lxml's stubs want every event
        parser = etree.XMLParser(target=discard, resolve_entities=False, huge_tree=True)
        with path.open("rb") as file:
            etree.parse(file, parser)
        root = _root_without_features(path)
    except etree.XMLSyntaxError as error:
        raise cut_short(f"its XML breaks off ({error.msg})") from None
    _refuse_part(path)
    if root:
        return [Layer(path.name, _read_empty, 0)] if root.endswith("FeatureCollection") else []
    opening = _OPEN_OPTIONS
    if _follows_axis_order(start):
        opening = opening | {"CONSIDER_EPSG_AS_URN": "YES"}
    return layers_of(Dataset("GML", _copy_with_links(path, folder / "data.gml"), opening), options)


def _follows_axis_order(start: str) -> bool:
    root = re.search(r"<[\w:]*FeatureCollection[^<>]*", start)
    return bool(root and _NEWER_WFS.search(root[0]) and not _KEEPS_EAST_FIRST.search(root[0]))


def _refuse_part(path: Path) -> None:
    with path.open("rb") as file:
        _, root = next(etree.iterparse(file, ["start"], resolve_entities=False, huge_tree=True))
    returned = root.get("numberReturned", "")
    if returned.isdecimal():
        gml_extent(dict(root.items())).refuse_part(int(returned), USE_THE_SERVICE)


def _copy_with_links(path: Path, copy: Path) -> Path:
    with path.open("rb") as file, copy.open("wb") as out:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            has_links = content.find(b"xlink:href") >= 0
            for link in _LINK_AS_VALUE.finditer(content) if has_links else ():
                out.write(file.read(link.start() - file.tell()))
                out.write(b"<%s>%s</%s>" % (link[1], link[2] or link[3] or b"", link[1]))
                file.seek(link.end())
        shutil.copyfileobj(file, out)
    return copy


def _root_without_features(path: Path) -> str | None:
    """The root's tag, if the file has no feature."""
    with path.open("rb") as file:
        members = etree.iterparse(file, tag=_MEMBERS, resolve_entities=False, huge_tree=True)
        for _, member in members:
            features = (child for child in member.iterchildren("*") if not _is_collection(child))
            if _is_collection(member.getparent()) and next(features, None) is not None:
                return None
    return str(getattr(members.root, "tag", ""))


def _is_collection(element: etree._Element | None) -> bool:
    return element is not None and (
        element.getparent() is None or str(element.tag).endswith("FeatureCollection")
    )


def _read_empty(con: Connection) -> RawReading:
    return RawReading(raw_table(con, [], []), "GML", "feature")
