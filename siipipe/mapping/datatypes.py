"""XSD datatypes in SQL: which texts are valid, their canonical spelling, and SQL's own types."""

import re
from collections.abc import Callable

import msgspec

from siipipe.mapping.model.rules import XSD

_DECIMAL = r"[+-]?(\d+(\.\d*)?|\.\d+)"
_ZONE = r"(Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))"
_YEAR = r"-?([1-9]\d{3,}|0\d{3})"
_MONTH = r"(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_LEAP_YEAR = r"-?([1-9]\d*)?(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_DATE = (
    rf"({_YEAR}-({_MONTH}-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    f"|{_LEAP_YEAR}-02-29)"
)
_TIME = r"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?|24:00:00(\.0+)?)"
_SECONDS = r"\d+(\.\d+)?S"
_CLOCK_SPAN = rf"T(\d+H(\d+M)?({_SECONDS})?|\d+M({_SECONDS})?|{_SECONDS})"
_INFINITY = "'Infinity'::DOUBLE"


def _matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, '{pattern}')"


def _canonical_decimal(value: str) -> str:
    trimmed = rf"regexp_replace({value}, '^(?:\+|(-))?0*(\d*)(?:(\.\d*[1-9])|\.)?0*$', '\10\2\3')"
    return rf"regexp_replace({trimmed}, '^-(0)$|^(-?)0(\d)', '\1\2\3')"


def _canonical_double(value: str) -> str:
    shortest = rf"regexp_replace(TRY_CAST({value} AS DOUBLE)::VARCHAR, '\.0$', '')"
    return f"replace(replace({shortest}, 'inf', 'INF'), 'nan', 'NaN')"


def _canonical_boolean(value: str) -> str:
    return f"CASE {value} WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE {value} END"


def _canonical_time(value: str) -> str:
    trimmed = rf"regexp_replace({value}, '(?:(\.\d*[1-9])|\.)0*([Z+-]|$)', '\1\2')"
    return f"regexp_replace({trimmed}, '[+-]00:00$', 'Z')"


class Datatype(msgspec.Struct, frozen=True):
    pattern: str
    canonical: Callable[[str], str] = str
    # The usual canonical texts, where a pattern finds them faster than `canonical` does.
    plain_pattern: str | None = None
    bounds: tuple[int | None, int | None] = (None, None)

    def is_valid(self, value: str) -> str:
        checks = [_matches(value, self.pattern)]
        for bound, operator in zip(self.bounds, (">=", "<="), strict=True):
            if bound is not None:
                beyond = f"starts_with({value}, '-') = {operator == '<='}"
                checks.append(
                    f"coalesce(TRY_CAST({value} AS HUGEINT) {operator} {bound}, {beyond})"
                )
        return " AND ".join(checks)

    def is_canonical(self, value: str) -> str:
        if self.plain_pattern:
            return _matches(value, self.plain_pattern)
        return f"{self.is_valid(value)} AND {self.canonical(value)} = {value}"


def _integer(least: int | None = None, most: int | None = None) -> Datatype:
    plain = r"0|-?[1-9]\d*" if least is most is None else None
    return Datatype(r"[+-]?\d+", _canonical_decimal, plain, (least, most))


def _moment(pattern: str) -> Datatype:
    return Datatype(pattern, _canonical_time)


_FLOATING = Datatype(rf"{_DECIMAL}([Ee][+-]?\d+)?|[+-]?INF|NaN", _canonical_double)
_BITS = {"long": 64, "int": 32, "short": 16, "byte": 8}
_BY_NAME = {
    "integer": _integer(),
    "positiveInteger": _integer(least=1),
    "nonNegativeInteger": _integer(least=0),
    "negativeInteger": _integer(most=-1),
    "nonPositiveInteger": _integer(most=0),
    **{name: _integer(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()},
    **{f"unsigned{name.title()}": _integer(0, 2**bits - 1) for name, bits in _BITS.items()},
    "decimal": Datatype(_DECIMAL, _canonical_decimal, r"0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9]"),
    "double": _FLOATING,
    "float": _FLOATING,
    "boolean": Datatype("true|false|1|0", _canonical_boolean, "true|false"),
    "date": _moment(f"{_DATE}{_ZONE}?"),
    "time": _moment(f"{_TIME}{_ZONE}?"),
    "dateTime": _moment(f"{_DATE}T{_TIME}{_ZONE}?"),
    "dateTimeStamp": _moment(f"{_DATE}T{_TIME}{_ZONE}"),
    "gYear": _moment(f"{_YEAR}{_ZONE}?"),
    "gYearMonth": _moment(f"{_YEAR}-{_MONTH}{_ZONE}?"),
    "gMonthDay": _moment(f"--{_MONTH}-{_DAY}{_ZONE}?"),
    "gMonth": _moment(f"--{_MONTH}{_ZONE}?"),
    "gDay": _moment(f"---{_DAY}{_ZONE}?"),
    "duration": Datatype(
        rf"-?P((\d+Y(\d+M)?(\d+D)?|\d+M(\d+D)?|\d+D)({_CLOCK_SPAN})?|{_CLOCK_SPAN})"
    ),
    "hexBinary": Datatype("([0-9A-Fa-f]{2})*", "upper({})".format),
    "base64Binary": Datatype("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"),
}
DATATYPES = {XSD + name: datatype for name, datatype in _BY_NAME.items()}
NUMBERS = {XSD + "integer", XSD + "decimal", XSD + "double"}

# R2RML, section 10.2, under the names that DuckDB, SQLite and MySQL use.
_NATURAL = {
    r"BOOL(EAN)?|TINYINT\(1\)": "boolean",
    r"(U|UNSIGNED )?(TINY|SMALL|MEDIUM|BIG ?|HUGE)?INT(EGER|\d+)?": "integer",
    "DECIMAL|NUMERIC": "decimal",
    "FLOAT|REAL|DOUBLE": "double",
    r"DATETIME|TIMESTAMP(TZ|_\w+)?": "dateTime",
    "DATE": "date",
    "TIME": "time",
    "BLOB|(VAR)?BINARY": "hexBinary",
}


def natural_datatype(sql_type: str) -> str | None:
    """None for text, and for any type that R2RML reads as text."""
    for pattern, name in _NATURAL.items():
        if re.fullmatch(rf"({pattern})( ?\([\d, ]*\))?( [A-Z ]+)?", sql_type.upper()):
            return XSD + name
    return None


def natural_text(value: str, datatype: str | None) -> str:
    """A database's own text for a value, spelt as XSD spells it."""
    if datatype in (XSD + "dateTime", XSD + "time"):
        value = rf"regexp_replace(replace({value}, ' ', 'T'), '(:[\d.]+[+-]\d\d)$', '\1:00')"
    if datatype == XSD + "decimal":
        # SQLite keeps a decimal as a float, whose text may have an exponent.
        digits = f"coalesce(TRY_CAST({value} AS DECIMAL(38, 20))::VARCHAR, {value})"
        value = f"if(contains({value}, 'e'), {digits}, {value})"
    if datatype is None or datatype in (XSD + "integer", XSD + "hexBinary"):
        return value
    return f"coalesce({DATATYPES[datatype].canonical(value)}, {value})"


def scientific(value: str) -> str:
    """A double's shortest text in XSD's canonical form: 80.25 is 8.025E1."""
    mantissa = f"split_part(ltrim({value}, '-'), 'e', 1)"
    digits = f"replace({mantissa}, '.', '')"
    exponent = (
        f"coalesce(TRY_CAST(split_part({value}, 'e', 2) AS INTEGER), 0)"
        f" + strlen(ltrim({digits}, '0')) - strlen(split_part({mantissa}, '.', 2)) - 1"
    )
    pointed = rf"regexp_replace(trim({digits}, '0') || '0', '^(\d)(\d+?)0?$', '\1.\2')"
    return (
        f"CASE WHEN {value} IN ('0', '-0') THEN {value} || '.0E0'"
        f" WHEN NOT isfinite(coalesce(TRY_CAST({value} AS DOUBLE), {_INFINITY})) THEN {value}"
        f" ELSE if(starts_with({value}, '-'), '-', '') || {pointed} || 'E' || ({exponent}) END"
    )
