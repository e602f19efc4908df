"""A process's features, kept in memory as GeoJSON, so that a page costs little at any size."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from siipipe import sql
from siipipe.build.live import Live
from siipipe.operations.publishing import feature_table
from siipipe.operations.publishing.feature_table import IS_POSITION, WKT_OF_SUBJECT
from siipipe.operations.publishing.site import Site

if TYPE_CHECKING:
    from numpy.typing import NDArray

Box = tuple[float, float, float, float]  # west, south, east, north


class Selection(NamedTuple):
    boxes: list[Box]  # any of them
    values: Mapping[str, object]  # all of them
    after: str | None  # a key
    offset: int
    limit: int


class Found(NamedTuple):
    features: list[bytes]
    matched: int
    last_key: str | None  # if there are more


class Collection:
    """In the order of their keys."""

    def __init__(self, live: Live) -> None:
        import shapely

        with sql.connect() as con:
            table, columns = feature_table.feature_table(con, live)
            rows = con.execute(f"SELECT key, wkt, properties FROM {table} ORDER BY key").fetchall()
            wide = con.execute(f"SELECT DISTINCT unnest(wide) FROM {table}").fetchall()
        self.wide = {name for (name,) in wide if name}
        self.types = {column.name: column.type for column in columns}
        self._keys: list[str] = [row[0] for row in rows]
        self._shapes = shapely.orient_polygons(_shapes([row[1] for row in rows]))
        self._bounds = shapely.bounds(self._shapes).T.copy()
        self._features = [
            b'{"type":"Feature","id":%b,"geometry":%b,"properties":%b}'
            % (msgspec.json.encode(key), (geometry or "null").encode(), properties.encode())
            for (key, _, properties), geometry in zip(
                rows, shapely.to_geojson(self._shapes), strict=True
            )
        ]
        self._codes: dict[str, tuple[dict[object, int], NDArray[Any]]] = {}

    def feature(self, key: str) -> bytes | None:
        place = bisect_left(self._keys, key)
        return self._features[place] if self._keys[place : place + 1] == [key] else None

    def find(self, selection: Selection) -> Found:
        matching = self._matching(selection)
        first = 0 if selection.after is None else bisect_right(self._keys, selection.after)
        start = bisect_left(matching, first) + selection.offset
        page = matching[start : start + selection.limit]
        has_more = start + selection.limit < len(matching)
        features = [self._features[place] for place in page]
        return Found(features, len(matching), self._keys[page[-1]] if has_more else None)

    def _matching(self, selection: Selection) -> Sequence[int]:
        import numpy

        masks = [self._having(name, value) for name, value in selection.values.items()]
        if selection.boxes:
            masks.append(numpy.logical_or.reduce([self._meeting(box) for box in selection.boxes]))
        if not masks:
            return range(len(self._keys))
        return numpy.flatnonzero(numpy.logical_and.reduce(masks))  # type: ignore[return-value]

    def _meeting(self, box: Box) -> NDArray[Any]:
        """As the standard demands, features with no geometry (NaN bounds) are in every box."""
        import shapely

        west, south, east, north = self._bounds
        meets = ~((east < box[0]) | (north < box[1]) | (west > box[2]) | (south > box[3]))
        crosses = meets & ((west < box[0]) | (south < box[1]) | (east > box[2]) | (north > box[3]))
        if crosses.any():
            area = shapely.multipoints([box[:2], box[2:]]).envelope
            meets[crosses] = shapely.intersects(self._shapes[crosses], area)
        return meets  # type: ignore[no-any-return]

    def _having(self, name: str, value: object) -> NDArray[Any]:
        """Each value of a property gets a number, the first time that the property is asked for."""
        import numpy

        if name not in self._codes:
            numbers: dict[object, int] = {}
            values = (msgspec.json.decode(one)["properties"][name] for one in self._features)
            codes = numpy.array([numbers.setdefault(one, len(numbers)) for one in values])
            self._codes[name] = numbers, codes
        numbers, codes = self._codes[name]
        return codes == numbers.get(value, -1)  # type: ignore[no-any-return]


def collection_of(site: Site, live: Live) -> Collection:
    return site.kept(f"features of {live.process.name}", live.graph.name, partial(Collection, live))


def extent_of(site: Site, live: Live) -> list[float] | None:
    """Apart from the features, so that a list of collections does not read them all."""
    return site.kept(f"extent of {live.process.name}", live.graph.name, partial(_extent, live))


def _extent(live: Live) -> list[float] | None:
    import shapely

    with sql.connect() as con:
        triples = feature_table.graph_triples(con, live)
        query = f"SELECT {WKT_OF_SUBJECT} FROM {triples} WHERE {IS_POSITION} GROUP BY s"
        shapes = _shapes([wkt for (wkt,) in con.execute(query).fetchall()])
    return shapely.total_bounds(shapes).tolist() if shapely.is_geometry(shapes).any() else None


def _shapes(texts: list[str | None]) -> Any:
    import numpy
    import shapely

    shapes = shapely.from_wkt(numpy.array(texts, dtype=object), on_invalid="ignore")
    shapes[shapely.is_empty(shapes)] = None
    return shapes
