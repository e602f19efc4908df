"""The file formats that siipipe knows: how each is named, how it begins, and which is preferred."""

import re
from typing import NamedTuple


class Format(NamedTuple):
    extension: str
    # Where a portal offers several formats, the lowest rank is taken: those that hold a position
    # and whole field names. A zip, which may hold anything, comes last.
    rank: int = 99
    words: str | None = None  # what stands for it in a media type or a portal's free text
    start: bytes | None = None  # how its files begin


# A download comes before what is made from it, and a special start before a general one.
FORMATS = (
    Format("kmz", 3, "kmz"),
    Format("zip", 14, r"\bzip\b|shp|shapefile", rb"PK[\x03\x05]"),
    Format("gz", start=rb"\x1f\x8b"),
    Format("xlsx", 10, "xlsx|spreadsheetml|excel2007"),
    Format("xlsm"),
    Format("xls", 12, r"\bxls\b", rb"\xd0\xcf\x11\xe0"),
    Format("ods", 11, r"\bods\b|opendocument\.spreadsheet"),
    Format("gpkg", 2, "gpkg|geopackage", rb"SQLite format"),
    Format("shp", 5, start=rb"\x00\x00\x27\x0a"),
    Format("kml", 4, "kml", rb"\s*(?=<).*<(\w+:)?(kml|Placemark|NetworkLink)\b"),
    Format("geojson", 1, r"geo[+ ]?json", rb'\s*\{.*"Feature(Collection)?"'),
    Format("gml", 6, "gml", rb"\s*<.*opengis.net/(gml|wfs)"),
    Format("source.csv"),  # a CSV download, beside the CSV file that a run makes of it
    Format("csv", 8, "csv|comma-separated"),
    Format("tsv", 9, "tsv|tab-separated"),
    Format("json", 13, "json", rb"\s*[\[{]"),
    Format("jsonl"),
    Format("ndjson"),
    Format("xml", start=rb"\s*<"),
    Format("txt"),
)
SUFFIXES: tuple[str, ...] = tuple(f".{each.extension}" for each in FORMATS)
# A web service gives positions, as the formats before it do, but may have to be read in pages.
RANKS = {each.extension: each.rank for each in FORMATS} | {"service": 7}


def format_named(words: str) -> str | None:
    """The extension that a free-text format or a media type stands for."""
    named = [each for each in FORMATS if each.words and re.search(each.words, words, re.I)]
    return min(named, key=lambda each: each.rank).extension if named else None


def format_starting(head: bytes) -> str | None:
    """The extension that a file's first bytes stand for. CSV has no start of its own."""
    head = head.removeprefix(b"\xef\xbb\xbf")
    found = (each for each in FORMATS if each.start and re.match(each.start, head, re.S))
    return next((each.extension for each in found), None)
