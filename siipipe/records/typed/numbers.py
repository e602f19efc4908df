"""Numbers as publishers write them. Each function gives SQL over a text, NULL if it is none."""

from siipipe.sql import literal

POINT, COMMA = ".", ","
# How a process file names each decimal mark.
FORMATS = {"1,234.5": POINT, "1.234,5": COMMA}
UNIT = r"[\s\x{A0}\x{202F}]*(?:€|\$|£|%|EUR|CHF|[Ee]uros?)[\s\x{A0}\x{202F}]*"
# Such as 1.234: over a thousand, or under two, as the decimal mark has it.
TWO_WAYS = rf"(?:{UNIT})?[-+−]?[1-9]\d{{0,2}}[.,]\d{{3}}(?:{UNIT})?"
_PLAIN_INTEGER = r"0|-?[1-9]\d*"
_PLAIN_DECIMAL = rf"{_PLAIN_INTEGER}|-?(0|[1-9]\d*)\.(\d?|\d{{3,}})[1-9]"


def other_mark(mark: str) -> str:
    return POINT if mark == COMMA else COMMA


def pattern(mark: str) -> str:
    """Matches every number that is written with this decimal mark."""
    gap = rf"[{other_mark(mark)} \x{{A0}}\x{{202F}}'’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+)"
    number = rf"(?:{whole}(?:[{mark}]\d+)?|[{mark}]\d+)"
    return rf"(?:{UNIT})?[-+−]?{number}(?:{UNIT})?"


def shows_mark(value: str, mark: str) -> str:
    """Whether the value can be read with this decimal mark only."""
    return f"({matches(value, pattern(mark))} AND NOT {matches(value, pattern(other_mark(mark)))})"


def unmistakable(number: str) -> str:
    """Of a number that a program wrote: 1.234 becomes 1.2340, which no language takes for 1234."""
    return f"if({matches(number, TWO_WAYS)}, {number} || '0', {number})"


def decimal(value: str, mark: str) -> str:
    """The mark matters only to a value that reads two ways: 3,5 and 3.5 are the same anywhere."""
    read = _canonical(_digits(value, mark))
    return f"CASE WHEN {matches(value, _PLAIN_DECIMAL)} THEN {value} ELSE {read} END"


def integer(value: str, mark: str) -> str:
    read = f"nullif(regexp_extract({_canonical(_digits(value, mark))}, '^-?\\d+$'), '')"
    return f"CASE WHEN {matches(value, _PLAIN_INTEGER)} THEN {value} ELSE {read} END"


def year(value: str, mark: str) -> str:
    return f"nullif(regexp_extract({integer(value, mark)}, '^(1\\d|2[01])\\d\\d$'), '')"


def matches(value: str, regex: str) -> str:
    return f"regexp_full_match({value}, {literal(regex)})"


def _digits(value: str, mark: str) -> str:
    cases = [
        f"WHEN {matches(value, pattern(one))} THEN translate("
        f"regexp_replace({value}, '[^-−0-9{one}]', '', 'g'), '−,', '-.')"
        for one in (mark, other_mark(mark))
    ]
    # A spreadsheet shows a long number as 3,34E+09, and so loses digits. A program's are all there.
    exact = r"-?\d([.,]\d+)?[Ee](-\d+|\d+|\+0?[0-8])|-?\d(\.\d+)?e\+\d+"
    expanded = f"try_cast(replace({value}, ',', '.') AS DECIMAL(38, 18))::VARCHAR"
    return f"CASE {' '.join(cases)} WHEN {matches(value, exact)} THEN {expanded} END"


def _canonical(digits: str) -> str:
    trimmed = rf"regexp_replace({digits}, '^(-?)0*(\d*)(?:(\.\d*[1-9])|\.)?0*$', '\10\2\3')"
    return rf"regexp_replace({trimmed}, '^-(0)$|^(-?)0(\d)', '\1\2\3')"
