"""Dates and times as publishers write them. Each function gives SQL, NULL for what is neither."""

import re
from collections.abc import Mapping

from siipipe.records.typed.numbers import matches
from siipipe.sql import literal

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
Months = Mapping[str, int]  # from each spelling of a month's name, in lower case

_OFFSET = r"Z|UTC|GMT|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?"
_CLOCK = r"\d{1,2}[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
# A day, then perhaps a time of day, then perhaps a zone. Only an ISO day has a zone of its own.
_PARTS = (
    r"^(?:(\d{4}-\d\d-\d\d)(Z|[+-]\d\d:\d\d)"
    rf"|(.{{5,}}?)(?:(?:T|,? +|_)({_CLOCK}) ?({_OFFSET})?)?)$"
)
_CLOCK_FORMATS = [
    "%H:%M:%S",
    "%H:%M",
    "%H:%M:%S.%n",
    "%I:%M%p",
    "%I:%M:%S%p",
    "%I%p",
    "%I:%M:%S.%n%p",
]
_PLAIN_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d"

_PLAIN_MOMENT = rf"(19|20)\d\d-\d\d-\d\d[T ]{_PLAIN_TIME}(\.0+)?(Z|[+-]0[1-9]:00)?"


def date(value: str, format: str | None, months: Months) -> str:
    """A time of day is dropped."""
    if format and _has_clock(format):
        day = f"coalesce({_whole(value, format, months)}, {_day(value, None, months)})"
    else:
        day = _day(value, format, months)
    return _plausible(f"({day})::DATE::VARCHAR")


def date_time(value: str, format: str | None, months: Months) -> str:
    """A day alone is its midnight, which is how spreadsheets write that."""
    if format and _has_clock(format):
        own = f"replace(({_whole(value, format, months)})::VARCHAR, ' ', 'T') || {_zone(value)}"
        return f"coalesce({_plausible(own)}, {date_time(value, None, months)})"
    clock = _clock(f"coalesce(nullif({_part(value, 4)}, ''), '0:00')")
    read = f"{date(value, format, months)} || 'T' || {clock} || {_zone(value)}"
    plain = rf"regexp_replace({value}, '^(.{{10}}).(.{{8}})(\.0+)?', '\1T\2')"
    is_plain = f"{matches(value, _PLAIN_MOMENT)} AND try_cast({value}[:10] AS DATE) IS NOT NULL"
    return f"CASE WHEN {is_plain} THEN {plain} ELSE {read} END"


def time(value: str, format: str | None) -> str:
    # XSD counts 24:00 as 00:00, and stores respell or refuse it.
    bare = (
        rf"regexp_replace(regexp_replace(lower({value}), ' ?(h|uhr)$', ''), '^24(\D00|$)', '00\1')"
    )
    hours = rf"if({matches(value, r'(?i)[0-9]{1,2} ?(h|uhr)')}, {bare} || ':00', {bare})"
    read = _clock(hours)
    if format:
        read = f"coalesce(try_strptime({value}, {literal(format)})::TIME::VARCHAR, {read})"
    return f"CASE WHEN {matches(value, _PLAIN_TIME)} THEN {value} ELSE {read} END"


def has_time_of_day(value: str) -> str:
    return f"{_part(value, 4)} <> ''"


def place_of_day(format: str | None) -> int | None:
    """1 or 2, if the format begins with the day's and the month's numbers in either order."""
    found = re.match(r"%-?([dm])\W+%-?[dm]", format or "")
    return "_dm".index(found[1]) if found else None


def is_over_twelve(value: str, place: int) -> str:
    """Whether the first or the second number can only be a day."""
    numbers = [r"\d\d?", r"\d\d?"]
    numbers[place - 1] = r"(1[3-9]|2\d|3[01])"
    return matches(value, rf"{numbers[0]}\W+{numbers[1]}\W+\d.*")


def reads_two_ways(value: str) -> str:
    return matches(value, r"(0?[1-9]|1[0-2])\W+(0?[1-9]|1[0-2])\W+\d.*")


def _has_clock(format: str) -> bool:
    return bool(re.search("%-?[HI]", format))


def _part(value: str, group: int) -> str:
    return f"regexp_extract({value}, {literal(_PARTS)}, {group})"


def _whole(value: str, format: str, months: Months) -> str:
    bare = rf"regexp_replace({value}, '(:\d\d(?:\.\d+)?) ?(?:{_OFFSET})$', '\1')"
    text, format = _with_numbered_months(bare, re.sub(" ?%[zZ]", "", format), months)
    return f"try_strptime({text}, {literal(format)})"


def _day(value: str, format: str | None, months: Months) -> str:
    """Any separator will do, a year may have two digits, and ISO's order is always read."""
    text = rf"regexp_replace({value}, {literal(_PARTS)}, '\1\3')"
    formats = ["%Y/%m/%d"]
    if format:
        text, format = _with_numbered_months(text, format, months)
        own = re.sub(r"[-./, ]+", "/", format.replace("%-", "%"))
        is_parted = "/" in own
        formats[:0] = [own.replace("%Y", "%y"), own.replace("%y", "%Y")] if is_parted else [own]
    text = f"regexp_replace({text}, '[-./, ]+', '/', 'g')"
    read = f"try_strptime({text}, [{', '.join(map(literal, formats))}])"
    # Either century may be meant by 50 to 68. DuckDB takes a few words, such as `epoch`, for dates.
    unsure = r"\D*|\d\d?\D+(\d\d?\D+)?(5\d|6[0-8])\b.*" if format else r"\D*"
    return (
        rf"CASE WHEN {matches(value, r'[0-9]{4}-[0-9]{2}-[0-9]{2}')} THEN try_cast({value} AS DATE)"
        f" WHEN NOT {matches(value, unsure)} THEN {read} END"
    )


def _with_numbered_months(text: str, format: str, months: Months) -> tuple[str, str]:
    """DuckDB knows only the English names."""
    if not re.search("%[bB]", format):
        return text, format
    text = f"nfc_normalize(lower({text}))"
    for number in sorted(set(months.values())):
        names = "|".join(re.escape(name) for name in months if months[name] == number)
        # Spanish and Catalan put `de` around the month.
        month = rf"(^|[^\pL])(?:de |d['’])?(?:{names})\.?(?: del?\b)?([^\pL]|$)"
        text = rf"regexp_replace({text}, {literal(month)}, '\1{number:02}\2')"
    return text, re.sub("%[bB]", "%m", format)


def _plausible(moment: str) -> str:
    """Years such as 0001 and 9999 stand for no date, as does a spreadsheet's day zero."""
    real = rf"regexp_extract({moment}, '^(1\d|2[01])\d\d-.*')"
    return rf"nullif(regexp_replace({real}, '^1899-12-3.*', ''), '')"


def _clock(text: str) -> str:
    tidy = f"replace(lower({text}), ' ', '')"
    tidy = rf"regexp_replace({tidy}, '^(\d+)[.h](\d\d)(?:\.(\d\d)$)?', '\1:\2:\3')"
    tidy = rf"regexp_replace({tidy}, ':(:|$|[ap])|([ap])\.(m)\.?$', '\1\2\3')"
    formats = ", ".join(map(literal, _CLOCK_FORMATS))
    return f"try_strptime(replace({tidy}, ',', '.'), [{formats}])::TIMESTAMP::TIME::VARCHAR"


def _zone(value: str) -> str:
    zone = rf"regexp_replace({value}, {literal(_PARTS)}, '\2\5')"
    zone = (
        rf"regexp_replace(regexp_replace({zone}, '^(.\d\d)$', '\100'), '^(.\d\d)(\d\d)$', '\1:\2')"
    )
    return f"regexp_replace({zone}, '^(UTC|GMT|.00:00)$', 'Z')"
