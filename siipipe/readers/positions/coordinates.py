"""Finds the fields that may hold a position, and writes the SQL that reads each."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import msgspec

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.readers.contract import ReadOptions
from siipipe.sql import Connection
from siipipe.table import Fields, Table

_SAMPLE_ROWS = 100
# What may be run together with an axis's name, as in `CoordX` and `LATWGS84`.
_QUALIFIERS = (
    r"(?:coord(?:inat[aes]+)?|coor|point|punto|pos|geo|gps|utm|wgs|etrs|epsg|ed|gb|gauss|boaga"
    r"|centroide?|dec|dd|[\d\W_])*"
)


def _axis(names: str, anywhere: str = "(?!)") -> re.Pattern[str]:
    joined = f"^{_QUALIFIERS}(?:{names}){_QUALIFIERS}$"
    return re.compile(f"{anywhere}|(?<![a-z])(?:{names})(?![a-z])|{joined}", re.IGNORECASE)


_LON, _LAT = _axis("long?|lng", "longit|l(ä|ae)ngengrad"), _axis("lat", "latit|breitengrad")
_AXES = [
    (_LON, _LAT),
    (_axis("x"), _axis("y")),
    (_axis("est|east|easting"), _axis("nord|north|northing")),
    (
        re.compile(r"^(coord[a-z]*|utm|gb).?e$", re.I),
        re.compile(r"^(coord[a-z]*|utm|gb).?n$", re.I),
    ),
]
_POSITION_LABEL = re.compile(r"coord|posi[tz]|locati|localiz|geo|gps|^lat|^lon", re.IGNORECASE)
_LON_FIRST = re.compile(r"(lon|lng).*lat|x.?y", re.IGNORECASE)

_DECIMAL = r"[-+]?\d+[.,]\d+"
_DEGREES_MINUTES = r"""\d+\s*[°º][\d\s.,'"′″’”]*"""
# Socrata puts the pair in brackets under an address.
_PAIR = (
    rf"(?:^\[?|\()\s*({_DECIMAL}|{_DEGREES_MINUTES}[NS])\s*[,;/ ]\s*"
    rf"({_DECIMAL}|{_DEGREES_MINUTES}[EWO])"
    r"(?:,\s*[\d.]+)?\s*[)\]]?$"
)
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
    try_cast(replace(text, ',', '.') AS DOUBLE),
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


class Candidate(msgspec.Struct, frozen=True):
    """One way to get a position, as SQL on the raw table: either `x` and `y`, or `geometry`."""

    fields: Fields
    x: str = "NULL"
    y: str = "NULL"
    geometry: str | None = None
    crs: str | None = None
    # Its labels alone do not prove it a position: `X` and `Y` may be a row and a column.
    is_doubtful: bool = False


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


def stated_candidate(fields: Fields, options: ReadOptions) -> Candidate:
    """The fields that `lon` and `lat` name. The same field in both holds "lat, lon"."""
    x, y = _label_for(fields, "lon", options.lon), _label_for(fields, "lat", options.lat)
    return _one_field(fields, x) if x == y else _two_fields(fields, x, y)


def found_candidates(table: Table) -> Iterator[Candidate]:
    """Shapes first, since they say more than the point that may be published beside them."""
    fields = table.fields
    samples = _samples(table) if fields else {}
    for pattern, reader in _GEOMETRY_READERS.items():
        for label, values in samples.items():
            if value := next(filter(re.compile(pattern).match, values), None):
                srid = re.match(r"SRID=([1-9]\d*)", value)
                crs = f"EPSG:{srid[1]}" if srid else None
                yield Candidate(
                    {label: fields[label]}, geometry=reader.format(fields[label]), crs=crs
                )
    for x, y in labelled_pairs(list(fields)):
        yield _two_fields(fields, x, y, is_doubtful=not _LAT.search(y))
    is_pair = re.compile(_PAIR).search
    for label, values in samples.items():
        pairs = [value for value in values if is_pair(value)]
        # Under another label, `1.500 2.300` is more likely two amounts.
        precise = [value for value in pairs if _PRECISE.search(value)]
        if 2 * len(precise) > len(values) or (pairs and _POSITION_LABEL.search(label)):
            yield _one_field(fields, label)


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


def _two_fields(fields: Fields, x: str, y: str, is_doubtful: bool = False) -> Candidate:
    used = {x: fields[x], y: fields[y]}
    x_sql, y_sql = (f"coordinate({column})" for column in used.values())
    return Candidate(used, x_sql, y_sql, is_doubtful=is_doubtful)


def _one_field(fields: Fields, label: str) -> Candidate:
    pattern = sql.literal(_PAIR)
    first, second = (f"coordinate(regexp_extract({fields[label]}, {pattern}, {n}))" for n in (1, 2))
    x, y = (first, second) if _LON_FIRST.search(label) else (second, first)
    is_array = f"starts_with({fields[label]}, '[')"  # as GeoJSON writes it, longitude first
    x, y = f"if({is_array}, {first}, {x})", f"if({is_array}, {second}, {y})"
    return Candidate({label: fields[label]}, x, y)
