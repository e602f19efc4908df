"""Proposes each field's type. A sample suggests types, and the SQL that a run uses tries them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from siipipe.records.proposing.profile import Profile
from siipipe.records.proposing.quantities import is_code, is_flag, is_quantity, is_year
from siipipe.records.typed import dates, numbers
from siipipe.records.typed.dates import DAY_FIRST, MONTH_FIRST
from siipipe.records.typed.numbers import COMMA, POINT
from siipipe.records.typed.spelling import Spelling
from siipipe.records.typed.types import Reader
from siipipe.sql import literal
from siipipe.table import Table

# The share of values that must fit. The others are reported, and missing from the graph.
_MUST_FIT = 0.95
_MUST_FIT_IF_LABELLED = 0.85
_ADDRESSES_MUST_FIT = 0.9
_NUMBER = r"[€$£]? ?[-+−]?[\d.,][\d.,'’\s]*(e[-+]?\d+)?\s*(€|\$|£|%|euros?|eur|chf)?$"
_NUMERIC_DATE = r"\d{1,4}([-/.]) ?\d{1,2}[-/.] ?\d{1,4}"
_FORMAT_OF_MARK = {mark: format for format, mark in numbers.FORMATS.items()}


class Choice(msgspec.Struct, frozen=True):
    type: str
    format: str | None = None
    remark: str | None = None  # what the values left open, and how it was settled


class _Trial(msgspec.Struct, frozen=True):
    values: Table
    spelling: Spelling
    declared: Mapping[str, str]

    def count(self, fields: Iterable[Profile], condition: str) -> Counter[str]:
        """For each field, how many records have a `text` that meets the condition."""
        labels = ", ".join(literal(one.label) for one in fields)
        query = f"""SELECT label, sum(count) FILTER ({condition}) FROM {self.values}
            WHERE label IN ({labels}) AND NOT is_placeholder GROUP BY label"""
        rows = self.values.con.execute(query).fetchall() if labels else []
        return Counter({label: count or 0 for label, count in rows})

    def fits(self, fields: Iterable[Profile], type: str, format: str | None = None) -> Counter[str]:
        return self.count(fields, f"{Reader(type, format, self.spelling).sql('text')} IS NOT NULL")


def propose_types(
    values: Table, profiles: list[Profile], spelling: Spelling, declared: Mapping[str, str]
) -> dict[str, Choice]:
    """`declared` has the types that the source itself gives to its fields."""
    trial = _Trial(values, spelling, declared)
    choices: dict[str, Choice] = {}
    for find in (_addresses, _booleans, _dates, _times, _numbers):
        choices |= find(trial, [one for one in profiles if one.label not in choices])
    return {one.label: choices.get(one.label, Choice("text")) for one in profiles}


def _enough(fitting: int, field: Profile, *hints: str) -> bool:
    if not field.is_labelled(*hints):
        return fitting >= _MUST_FIT * field.filled
    # One stray value is allowed even in a short list.
    return fitting >= _MUST_FIT_IF_LABELLED * field.filled or fitting == field.filled - 1 >= 3


def _addresses(trial: _Trial, fields: list[Profile]) -> dict[str, Choice]:
    candidates = {
        "email": [one for one in fields if one.share(r"\S+@") > 0.5],
        "url": [
            one for one in fields if one.share(r"https?:|www\.") > 0.3 or one.is_labelled("website")
        ],
    }
    choices = {}
    for type, some in candidates.items():
        fits = trial.fits(some, type)
        for one in some:
            if fits[one.label] >= _ADDRESSES_MUST_FIT * one.filled:
                choices[one.label] = Choice(type)
    return choices


def _booleans(trial: _Trial, fields: list[Profile]) -> dict[str, Choice]:
    fields = [one for one in fields if one.distinct <= 12]
    fits = trial.fits(fields, "boolean")
    fields = [one for one in fields if fits[one.label] >= _MUST_FIT * one.filled]
    spellings = {text for one in fields if is_flag(one, fits[one.label]) for text in one.sample}
    return {
        one.label: Choice("boolean")
        for one in fields
        if trial.declared.get(one.label) == "boolean" or is_flag(one, fits[one.label], spellings)
    }


def _times(trial: _Trial, fields: list[Profile]) -> dict[str, Choice]:
    fields = [
        one
        for one in fields
        if one.share(r"\d\d?[:h]\d\d") > 0.5
        or (one.is_labelled("time") and one.share(r"\d\d?(\.[0-5][05]$| ?h$| ?[ap]m$)") > 0.8)
    ]
    fields = [one for one in fields if not one.is_labelled("measure")]
    fits = trial.fits(fields, "time")
    return {one.label: Choice("time") for one in fields if _enough(fits[one.label], one, "time")}


def _date_formats(field: Profile) -> list[str | None]:
    """None is ISO's order, which needs no format."""
    is_labelled = field.is_labelled("date", "start", "end", "stamp")
    if field.share(r"\d{4}[-/.]\d\d?[-/.]\d") > 0.5:
        return [None]
    if field.share(_NUMERIC_DATE) > 0.5:
        # 1.2.10 is as likely a code.
        is_plain = field.share(r"\d+\W+\d+\W+\d{4}|\d\d/\d\d/\d\d") > 0.5
        return [DAY_FIRST, MONTH_FIRST] if is_labelled or is_plain else []
    if field.share(r"\d\d?\W{0,2}(de |d.)?[^\W\d]{3,10}\W{0,2}(del? )?\d\d") > 0.5:
        return ["%d %B %Y"]
    if field.share(r"[^\W\d]{3,10}\W{1,2}\d\d?\W{1,2}\d{4}") > 0.5:
        return ["%B %d, %Y"]
    return ["%Y%m%d", "%d%m%Y"] if is_labelled and field.share(r"\d{8}$") > 0.5 else []


def _dates(trial: _Trial, fields: list[Profile]) -> dict[str, Choice]:
    by_format = defaultdict(list)
    for one in fields:
        for format in _date_formats(one):
            by_format[format].append(one)
    fits = {format: trial.fits(some, "date", format) for format, some in by_format.items()}
    best = {}
    for one in fields:
        counts = {format: fits[format][one.label] for format in fits if one.label in fits[format]}
        if counts and _enough(most := max(counts.values()), one, "date"):
            best[one.label] = [format for format in counts if counts[format] == most]
    fields = [one for one in fields if one.label in best]
    clocks = trial.count(fields, dates.has_time_of_day("text"))
    settled = {one[0] for one in best.values() if one in ([DAY_FIRST], [MONTH_FIRST])}
    choices = {}
    for one in fields:
        format, remark = best[one.label][0], None
        if best[one.label] == [DAY_FIRST, MONTH_FIRST]:
            format, remark = _order_of_dates(settled, trial.spelling)
        type = "dateTime" if clocks[one.label] else "date"
        is_open = remark and not format
        choices[one.label] = Choice("text" if is_open else type, _as_written(format, one), remark)
    return choices


def _order_of_dates(settled: set[str | None], spelling: Spelling) -> tuple[str | None, str]:
    doubt = "day and month fit both ways"
    if len(settled) == 1:
        return next(iter(settled)), f"{doubt}; read as the file's other dates are"
    if spelling.date_format:
        return spelling.date_format, f"{doubt}; read as `language` has them"
    return None, f'{doubt}; to type it, write {{ type = "date", format = "{DAY_FIRST}" }}'


def _as_written(format: str | None, field: Profile) -> str | None:
    """Only for the eye: any separator is read, and a year of two digits or four."""
    if format not in (DAY_FIRST, MONTH_FIRST):
        return format
    separator = next(found[1] for text in field.sample if (found := re.match(_NUMERIC_DATE, text)))
    year = "%Y" if field.share(r"\d+\W+\d+\W+\d{4}") else "%y"
    return format.replace("/", separator).replace("%Y", year)


def _numbers(trial: _Trial, others: list[Profile]) -> dict[str, Choice]:
    languages = [one.code for one in trial.spelling.languages]
    fields = [one for one in others if one.share(_NUMBER) > 0.5 and not is_code(one, languages)]
    fits = trial.fits(fields, "decimal")
    fields = [one for one in fields if _enough(fits[one.label], one, "quantity", "measure", "year")]
    among_figures = len(fields) >= max(3, len(others) / 2)
    marks, choices = _decimal_marks(trial, fields), {}
    for format in numbers.FORMATS:
        some = [one for one in fields if marks[one.label].format == format]
        wholes, years = (trial.fits(some, type, format) for type in ("integer", "year"))
        for one in some:
            is_whole = wholes[one.label] == fits[one.label]
            if is_whole and is_year(one, years[one.label]):
                choices[one.label] = _number(trial, one, "year", marks[one.label])
            elif is_quantity(one, is_whole, fits[one.label], among_figures, languages):
                type = "integer" if is_whole else "decimal"
                choices[one.label] = _number(trial, one, type, marks[one.label])
    return choices


def _number(trial: _Trial, field: Profile, type: str, written: Choice) -> Choice:
    is_figure = field.is_labelled("quantity", "measure", "year")
    # A source that has numbers, and keeps these digits as text, does so for a reason.
    is_declared_text = (
        trial.declared.get(field.label) == "text" and "integer" in trial.declared.values()
    )
    if type == "integer" and is_declared_text and not is_figure:
        return Choice("text")
    # A length of 250.0 may well be 250.5 in the next download, unlike 116.0 places.
    mark = numbers.FORMATS[written.format or ""]
    if (
        type == "integer"
        and field.is_labelled("measure")
        and field.share(rf"-?\d+[{mark}]\d") > 0.5
    ):
        type = "decimal"
    has_two_ways = type == "decimal" or field.share(r".*[.,]\d{3}") > 0
    is_needed = has_two_ways and mark != trial.spelling.decimal_mark
    return Choice(type, written.format if is_needed else None, written.remark)


def _decimal_marks(trial: _Trial, fields: list[Profile]) -> dict[str, Choice]:
    """Each field's format: as its own values show, or else the file's, or else the language."""
    shown = {mark: trial.count(fields, numbers.shows_mark("text", mark)) for mark in (POINT, COMMA)}
    two_ways = trial.count(fields, numbers.matches("text", numbers.TWO_WAYS))
    in_file = [mark for mark in shown if shown[mark].total()]
    usual = in_file[0] if len(in_file) == 1 else trial.spelling.decimal_mark
    origin = "the file's other numbers are" if len(in_file) == 1 else "`language` has it"
    choices = {}
    for one in fields:
        remark = None
        if shown[POINT][one.label] or shown[COMMA][one.label]:
            mark = max(shown, key=lambda mark: shown[mark][one.label])
        elif trial.declared.get(one.label) in ("integer", "decimal"):
            mark = POINT
        elif not two_ways[one.label]:
            mark = usual
        elif not (mark := _mark_beside_thousands(one)):
            mark, remark = usual, f"a value such as 1.234 reads two ways; read as {origin}"
        choices[one.label] = Choice("decimal", _FORMAT_OF_MARK[mark], remark)
    return choices


def _mark_beside_thousands(field: Profile) -> str:
    """1.234 and 5.678 beside 567 are thousands; beside 5678 they are not."""
    signs = Counter(found[0] for text in field.sample if (found := re.search("[.,]", text)))
    if len(signs) != 1:
        return ""
    [(sign, count)] = signs.items()
    if field.share(r"-?\d{4,}$"):
        return sign
    return numbers.other_mark(sign) if count >= 3 and field.share(r"-?[1-9]\d{0,2}$") else ""
