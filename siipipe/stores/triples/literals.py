"""Compares triples by value, since stores give literals back in spellings of their own."""

import re
from ctypes import c_float
from decimal import ROUND_HALF_UP, Context, Decimal

from pyoxigraph import RdfFormat, Store

_XSD = "http://www.w3.org/2001/XMLSchema#"
_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_GEOMETRY = "http://www.openlinksw.com/schemas/virtrdf#Geometry"
_TYPED = re.compile(r' "([^"\\\n]*)"\^\^<([^>]*)> \.$', re.MULTILINE)
# Virtuoso keeps the points of this one property in single precision.
_GEO_POINT = re.compile(r'(?<=wgs84_pos#geometry> "POINT)[^"]*')
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def by_value(ntriples: str, *, rounded: bool = False) -> set[str]:
    """One spelling for each value: 1.50 is 1.5. If `rounded`, only what Virtuoso shows of it."""
    if rounded:
        ntriples = _TYPED.sub(_rounded, _GEO_POINT.sub(_single_precision, ntriples))
    store = Store()
    store.load(ntriples, RdfFormat.N_TRIPLES)
    return {str(quad.triple) for quad in store}


def _single_precision(point: re.Match[str]) -> str:
    return _NUMBER.sub(lambda number: str(c_float(float(number[0])).value), point[0])


def _rounded(literal: re.Match[str]) -> str:
    text, datatype = literal.groups()
    # An integer of over 64 bits comes back as a decimal.
    if datatype == f"{_XSD}integer" and len(text) > 18:
        datatype = f"{_XSD}decimal"
    if datatype in (_WKT, _GEOMETRY):
        text, datatype = _rounded_wkt(text), _WKT
    elif _NUMBER.fullmatch(text) and datatype in (f"{_XSD}float", f"{_XSD}double"):
        text = f"{_as_stored(text, datatype):.6g}"
    elif _NUMBER.fullmatch(text) and datatype == f"{_XSD}decimal":
        text = (
            f"{Decimal(text).quantize(Decimal('1e-15'), ROUND_HALF_UP, Context(999, traps=[])):f}"
        )
    return f' "{text}"^^<{datatype}> .'


def _as_stored(text: str, datatype: str) -> float:
    return c_float(float(text)).value if datatype == f"{_XSD}float" else float(text)


def _rounded_wkt(wkt: str) -> str:
    wkt = _NUMBER.sub(lambda number: f"{float(number[0]):.14g}", wkt)
    wkt = re.sub(r" ?([(),]) ?| (?=[ZM])", r"\1", wkt)
    # The points of a MULTIPOINT lose their own brackets.
    return re.sub(r"(?<=[(,])\(([^(),]*)\)", r"\1", wkt)
