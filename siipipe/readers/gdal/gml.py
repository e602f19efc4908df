"""Checks that a GML file is whole before GDAL reads it, since GDAL stops at a cut in silence."""

import re
import shutil
from pathlib import Path
from typing import Any

from lxml import etree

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


class _Discard:
    """A parser target that wants no events, so that no tree is built."""

    def close(self) -> None: ...


def gml_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    if _NOT_GML.search(head(path)):
        return []
    try:
        discard: Any = _Discard()  # lxml's stubs want every event
        parser = etree.XMLParser(target=discard, resolve_entities=False, huge_tree=True)
        with path.open("rb") as file:
            etree.parse(file, parser)
        root = _root_without_features(path)
    except etree.XMLSyntaxError as error:
        raise cut_short(f"its XML breaks off ({error.msg})") from None
    if root:
        return [Layer(path.name, _read_empty, 0)] if root.endswith("FeatureCollection") else []
    return layers_of(
        Dataset("GML", shutil.copyfile(path, folder / "data.gml"), _OPEN_OPTIONS), options
    )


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
