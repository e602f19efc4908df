"""Lists a GML file's feature types, and checks that it is whole before GDAL reads it."""

import shutil
from collections import Counter
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection
from lxml import etree

from siipipe.sources.contract import ReadOptions
from siipipe.sources.geodata import Dataset, read_layer
from siipipe.sources.layers import Layer
from siipipe.sources.table import Table, cut_short, store_rows

_MEMBERS = ["{*}featureMember", "{*}featureMembers", "{*}member"]
_OPEN_OPTIONS = {"WRITE_GFS": "NO", "DOWNLOAD_SCHEMA": "NO", "USE_SCHEMA_IMPORT": "NO"}
_GEOMETRY_PARTS = ["{*}pos", "{*}posList", "{*}coordinates", "{*}coord"]


def gml_layers(path: Path, folder: Path, options: ReadOptions) -> list[Layer]:
    try:
        root, counts, located = _survey(path)
    except etree.XMLSyntaxError as error:
        raise cut_short(f"its XML breaks off ({error.msg})") from None
    if not counts:
        return [Layer(path.name, _read_empty, 0)] if root.endswith("FeatureCollection") else []
    dataset = Dataset("GML", shutil.copyfile(path, folder / "data.gml"), _OPEN_OPTIONS)
    return [
        Layer(
            name,
            partial(read_layer, dataset=dataset, layer=name, count=count, options=options),
            size=path.stat().st_size * count // counts.total(),
            has_positions=name in located,
        )
        for name, count in counts.items()
    ]


def _survey(path: Path) -> tuple[str, Counter[str], set[str]]:
    """The root's tag, how many features of each type there are, and which types have geometry."""
    counts: Counter[str] = Counter()
    located = set()
    with path.open("rb") as file:
        members = etree.iterparse(
            file, tag=_MEMBERS, resolve_entities=False, huge_tree=True, remove_blank_text=True
        )
        for _, member in members:
            if not _is_collection(member.getparent()):
                continue
            for feature in member.iterchildren("*"):
                name = str(feature.tag).rpartition("}")[2]
                if not name.endswith("FeatureCollection"):
                    counts[name] += 1
                if name not in located and next(feature.iter(_GEOMETRY_PARTS), None) is not None:
                    located.add(name)
            member.clear()
    return str(getattr(members.root, "tag", "")), counts, located


def _is_collection(element: etree._Element | None) -> bool:
    return element is not None and (
        element.getparent() is None or str(element.tag).endswith("FeatureCollection")
    )


def _read_empty(con: DuckDBPyConnection) -> Table:
    store_rows(con, 0, [])
    return Table("GML", [], "feature")
