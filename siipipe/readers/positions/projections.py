"""Coordinate systems: bringing positions to WGS84, and guessing at one that is not stated."""

from typing import Any, NamedTuple

import msgspec

from siipipe.errors import SiipipeError
from siipipe.sql import identifier

# About a centimetre, and far coarser than the last digits in which machines differ.
_DECIMALS = 7
# Systems are used well past their official areas: UTM zone 32 ends at 12° E, Italy at 18.5° E.
_MARGIN_DEGREES = 7
_USED_IN_ITALY = (3003, 3004, 25832, 25833, 23032, 23033, 3857, 6875, 7794)


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    def holds(self, lon: float, lat: float) -> bool:
        return self.west <= lon <= self.east and self.south <= lat <= self.north

    def holds_sql(self, lon: str, lat: str) -> str:
        west, south, east, north = self
        return f"({lon} BETWEEN {west} AND {east} AND {lat} BETWEEN {south} AND {north})"


WORLD = Box(-180, -90, 180, 90)
_ITALY = Box(6.5, 35.3, 18.7, 47.2)


class Projection(msgspec.Struct, frozen=True):
    name: str
    area: Box  # where its results are believable
    is_in_metres: bool
    transformer: Any
    x_is_north: bool  # as surveyors in Poland, Germany and Japan name the axes

    def to_degrees(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Takes and gives numbers, or arrays of them."""
        import numpy as np

        lon, lat = self.transformer.transform(x, y)
        return np.round(lon, _DECIMALS), np.round(lat, _DECIMALS)


def is_wgs84(crs: str) -> bool:
    return crs.upper().replace(" ", "").split(":")[-1] in ("4326", "4979", "CRS84", "WGS84")


def load_projection(crs: str) -> Projection:
    import pyproj

    # Grids fetched on one machine and not on another would move every record.
    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    try:
        system = pyproj.CRS.from_user_input(crs)
        transformer = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        raise SiipipeError(
            f"`{crs[:80]}` is not a known coordinate system. Set `crs` to a code such as EPSG:3003."
        ) from None
    area = WORLD
    if (use := system.area_of_use) and use.west < use.east:
        area = Box(
            max(use.west - _MARGIN_DEGREES, WORLD.west),
            max(use.south - _MARGIN_DEGREES, WORLD.south),
            min(use.east + _MARGIN_DEGREES, WORLD.east),
            min(use.north + _MARGIN_DEGREES, WORLD.north),
        )
    x_is_north = any(a.abbrev.upper() == "X" and a.direction == "north" for a in system.axis_info)
    return Projection(system.name, area, system.is_projected, transformer, x_is_north)


def crs_advice(x: float, y: float, labels: list[str]) -> str:
    """What to set `crs` to, for data around this point. `labels` name its fields."""
    if WORLD.holds(x, y):
        return 'They look like degrees: set crs = "EPSG:4326".'
    lines = []
    for code in _USED_IN_ITALY:
        projection = load_projection(f"EPSG:{code}")
        places = (projection.to_degrees(x, y), projection.to_degrees(y, x))
        lines += [
            f"\n  EPSG:{code} ({projection.name}) puts the data at {lat:.4f} N, {lon:.4f} E"
            for lon, lat in places
            if _ITALY.holds(lon, lat)
        ][:1]
    advice = "Set `crs` (or give --crs) to the EPSG code of the publisher's system."
    advice += ' To load the records without positions, set lon = "" (or give --lon "").'
    if not lines and x == int(x) and y == int(y) and len(labels) == 2:
        return advice + _scaling_advice(x, y, labels)
    return f"{advice} Likely systems:{''.join(lines)}" if lines else advice


def _scaling_advice(x: float, y: float, labels: list[str]) -> str:
    scale = next(10**power for power in range(309) if WORLD.holds(x / 10**power, y / 10**power))
    lon, lat = (
        f"'''try_cast(replace({identifier(label)}, '.', '') AS DOUBLE) / {scale}'''"
        for label in labels
    )
    return (
        " If they are degrees that have lost their decimal point, which would put the data at"
        f" latitude {y / scale:.4f}, longitude {x / scale:.4f}, compute them with these three"
        ' lines in the process file: `lon = "lon_degrees"`, `lat = "lat_degrees"` and'
        f" `fields = {{ lon_degrees = {lon}, lat_degrees = {lat} }}`."
    )
