"""Finds the fields that may hold a position, and writes the SQL that reads each."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import product

import msgspec
from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.readers.contract import ReadOptions
from siipipe.readers.words import any_of
from siipipe.sql import Connection
from siipipe.table import Fields, Table

_SAMPLE_ROWS = 100
_QUALIFIERS = rf"(?:{any_of('axes', 'qualifiers')}|[\d\W_])*"


def _axis(names: str, anywhere: str = "(?!)") -> re.Pattern[str]:
    joined = f"^{_QUALIFIERS}(?:{names}){_QUALIFIERS}$"
    return re.compile(f"{anywhere}|(?<![a-z])(?:{names})(?![a-z])|{joined}", re.IGNORECASE)


_LON = _axis(any_of("axes", "longitude"), any_of("axes", "longitude_stems"))
_LAT = _axis(any_of("axes", "latitude"), any_of("axes", "latitude_stems"))
_X = _axis("x")
_AXES = [
    (_LON, _LAT),
    (_X, _axis("y")),
    (_axis(any_of("axes", "easting")), _axis(any_of("axes", "northing"))),
    (
        re.compile(r"^(coord[a-z]*|utm|gb).?e$", re.I),
        re.compile(r"^(coord[a-z]*|utm|gb).?n$", re.I),
    ),
]
_POSITION_LABEL = re.compile(r"coord|posi[tz]|locati|localiz|geo|gps|^lat|^lon", re.IGNORECASE)
_LON_FIRST = re.compile(r"(lon|lng).*lat|x.?y", re.IGNORECASE)
_LAT_FIRST = re.compile(r"lat.*(lon|lng)", re.IGNORECASE)

_DECIMAL = r"[-+]?\d+[.,]\d+"
_DEGREES_MINUTES = r"""\d+\s*[°º][\d\s.,'"′″’”]*"""
_NUMBER = (
    rf"[NSEW] ?(?:{_DEGREES_MINUTES}|{_DECIMAL})|(?:{_DEGREES_MINUTES}|{_DECIMAL})(?: ?[NSEWO])?"
)
# Socrata puts the pair in brackets under an address. A third number is an altitude.
_PAIR = rf"(?:^(?:\[|geo:)?|\()\s*({_NUMBER})\s*[,;/ ]\s*({_NUMBER})(,\s*-?[\d.]+)?\s*[)\]]?$"
# As in {"lon": 11.25, "lat": 43.77} and `Lat: 43.77 Long: 11.25`.
_NAMED = r"""(?i)\b(?:{})["']?\s*[:=]\s*["']?([-+]?\d+(?:[.,]\d+)?)"""
_NAMED_LON, _NAMED_LAT = _NAMED.format("lon[a-z]*|lng"), _NAMED.format("lat[a-z]*")
_PRECISE = re.compile(r"[.,]\d{4}|[°º]")
_GEOMETRY_READERS = {
    r"(?i)(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)[ ZM]*\(": (
        "try_cast({} AS GEOMETRY)"
    ),
    r'(?s)\{.*"coordinates"': "try(st_geomfromgeojson({}))",
    r"(?i)010[1-7]0000[02]0[0-9a-f]{32,}$": "try(st_geomfromwkb(unhex({})))",
}

_MACROS = r"""
CREATE OR REPLACE TEMP MACRO from_degrees_minutes(text) AS
    list_sum(list_transform(
        regexp_extract_all(replace(text, ',', '.'), '\d+(?:\.\d+)?'),
        lambda part, position: part::DOUBLE / 60 ** (position - 1)
    )) * if(regexp_matches(text, '(?i)[-SWO]'), -1, 1);
CREATE OR REPLACE TEMP MACRO coordinate(text) AS coalesce(
    try_cast(text AS DOUBLE),
    try_cast(translate(text, ',−０１２３４５６７８９．', '.-0123456789.') AS DOUBLE),
    CASE
        WHEN regexp_full_match(text, '\d{1,3}([. ]\d{3})+(,\d+)?')
            THEN replace(regexp_replace(text, '[. ]', '', 'g'), ',', '.')::DOUBLE
        WHEN regexp_full_match(text, '\d{1,3}(,\d{3})+(\.\d+)?')
            THEN replace(text, ',', '')::DOUBLE
        WHEN regexp_full_match(text, '(?i)[-+NSEWO]?\s*('
            || '\d{1,3}([.,]\d+)?\s*[°º]?'
            || '|\d{1,3}[°º: ]\s*[0-5]?\d([.,]\d+|[''′’: ]\s*[0-5]?\d([.,]\d+)?)?[''"′″’”]*'
            || ')\s*[NSEWO]?')
            THEN round(from_degrees_minutes(text), 7)
    END
)
"""


class Order(IntEnum):
    """How surely a candidate's own form says which number is the longitude."""

    USUAL = 0  # a bare pair, which most write latitude first; a geometry labelled `lat_lon`
    X_AND_Y = 1
    BRACKETED = 2  # as Socrata writes a position
    NAMED = 3  # by the labels, or by the standard of a geometry


class Candidate(msgspec.Struct, frozen=True):
    """One way to get a position, as SQL on the raw table: either `x` and `y`, or `geometry`."""

    fields: Fields
    x: str = "NULL"
    y: str = "NULL"
    geometry: str | None = None
    crs: str | None = None
    # Its labels alone do not prove it a position: `X` and `Y` may be a row and a column.
    is_doubtful: bool = False
    order: Order = Order.NAMED


def define_macros(con: Connection) -> None:
    con.execute(_MACROS)


def labelled_pairs(labels: Sequence[str]) -> list[tuple[str, str]]:
    """The labels of each longitude and latitude, or easting and northing, likeliest first."""
    pairs: list[tuple[str, str]] = []
    for x_axis, y_axis in _AXES:
        xs = [label for label in labels if x_axis.search(label) and not y_axis.search(label)]
        ys = [label for label in labels if y_axis.search(label) and not x_axis.search(label)]
        pairs += zip(xs, ys, strict=True) if len(xs) == len(ys) else _neighbours(xs, ys, labels)
    return list(dict.fromkeys(pairs))


def _neighbours(xs: list[str], ys: list[str], labels: Sequence[str]) -> list[tuple[str, str]]:
    """A spare label means something else, as `Longitud` may a length. A pair stands together."""
    pairs = sorted(
        product(xs, ys), key=lambda pair: abs(labels.index(pair[0]) - labels.index(pair[1]))
    )
    return pairs[: min(len(xs), len(ys))]


@lru_cache(maxsize=256)
def degree_labels(labels: tuple[str, ...]) -> tuple[str, str] | None:
    """The pair that is plainly labelled as longitude and latitude, if there is one."""
    return next((pair for pair in labelled_pairs(labels) if _LAT.search(pair[1])), None)


def stated_candidate(table: Table, options: ReadOptions) -> Candidate:
    """The fields that `lon` and `lat` name. The same field in both holds "lat, lon"."""
    fields = table.fields
    x, y = _label_for(fields, "lon", options.lon), _label_for(fields, "lat", options.lat)
    if x != y:
        return _two_fields(fields, x, y)
    found = found_candidates(table.with_fields({x: fields[x]}))
    return next(found, _one_field(fields, x, []))


def found_candidates(table: Table) -> Iterator[Candidate]:
    """Shapes first, since they say more than the point that may be published beside them."""
    fields = table.fields
    samples = _samples(table) if fields else {}
    for pattern, reader in _GEOMETRY_READERS.items():
        for label, values in samples.items():
            if value := next(filter(re.compile(pattern).match, values), None):
                srid = re.match(r"SRID=([1-9]\d*)", value)
                crs = f"EPSG:{srid[1]}" if srid else None
                column = fields[label]
                order = Order.USUAL if _LAT_FIRST.search(label) else Order.NAMED
                yield Candidate(
                    {label: column}, geometry=reader.format(column), crs=crs, order=order
                )
    for x, y in labelled_pairs(list(fields)):
        pair, is_named = _two_fields(fields, x, y), bool(_LAT.search(y))
        order = Order.X_AND_Y if _X.search(x) and not is_named else Order.NAMED
        yield replace(pair, is_doubtful=not is_named, order=order)
    is_pair, names_lat = re.compile(_PAIR).search, re.compile(_NAMED_LAT).search
    for label, values in samples.items():
        pairs = [value for value in values if is_pair(value)]
        # Under another label, `1.500 2.300` is more likely two amounts.
        precise = [value for value in pairs if _PRECISE.search(value)]
        if 2 * len(precise) > len(values) or (pairs and _POSITION_LABEL.search(label)):
            yield _one_field(fields, label, pairs)
        elif values and all(names_lat(value) and re.search(_NAMED_LON, value) for value in values):
            x, y = (_extracted(fields[label], axis, 1) for axis in (_NAMED_LON, _NAMED_LAT))
            yield Candidate({label: fields[label]}, f"coordinate({x})", f"coordinate({y})")


def _samples(table: Table) -> dict[str, list[str]]:
    """Each field's first values, and at least one if it has any."""
    con, fields = table.con, table.fields
    columns = ", ".join(fields.values())
    rows = con.execute(f"SELECT {columns} FROM {table} LIMIT {_SAMPLE_ROWS}").fetchall()
    samples = {label: [row[n] for row in rows if row[n]] for n, label in enumerate(fields)}
    if blank := [label for label in fields if not samples[label]]:
        later = ", ".join(f"max({fields[label]})" for label in blank)
        values = con.execute(f"SELECT {later} FROM {table}").fetchall()[0]
        samples |= {label: [value] for label, value in zip(blank, values, strict=True) if value}
    return samples


def _label_for(fields: Fields, setting: str, wanted: str | None) -> str:
    if wanted is None:
        raise SiipipeError(f"`lon` and `lat` go together. Set `{setting}` too.")
    for label in (wanted, *fields):
        if label in fields and label.casefold() == wanted.casefold():
            return label
    raise SiipipeError(
        f"`{setting}` is `{wanted}`, but there is no such field. {did_you_mean(wanted, fields)}"
    )


def _two_fields(fields: Fields, x: str, y: str) -> Candidate:
    used = {x: fields[x], y: fields[y]}
    x_sql, y_sql = (f"coordinate({column})" for column in used.values())
    return Candidate(used, x_sql, y_sql)


def _one_field(fields: Fields, label: str, samples: list[str]) -> Candidate:
    """The order goes by the letters of the hemispheres, then by the label, then by the form."""
    column = fields[label]
    first, second, altitude = (_extracted(column, _PAIR, group) for group in (1, 2, 3))
    # GeoJSON's square brackets and KML's three numbers both have the longitude first.
    by_form = f"starts_with({column}, '[') OR ({altitude} <> '' AND {column} NOT LIKE 'geo:%')"
    is_named = bool(_LAT_FIRST.search(label) or _LON_FIRST.search(label))
    is_lon_first = f"""CASE WHEN regexp_matches({first}, '[EWO]') THEN true
        WHEN regexp_matches({first}, '[NS]') THEN false
        ELSE {bool(_LON_FIRST.search(label)) if is_named else by_form} END"""
    x = f"coordinate(if({is_lon_first}, {first}, {second}))"
    y = f"coordinate(if({is_lon_first}, {second}, {first}))"
    is_bracketed = all(sample.endswith(")") for sample in samples)
    order = Order.NAMED if is_named else Order.BRACKETED if is_bracketed else Order.USUAL
    return Candidate({label: column}, x, y, order=order)


def _extracted(column: str, pattern: str, group: int) -> str:
    return f"regexp_extract({column}, {sql.literal(pattern)}, {group})"
