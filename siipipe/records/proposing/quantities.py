"""Digits may be a quantity, a year, a yes or no, or a code. Only a code must stay text."""

import re
from collections.abc import Collection

from siipipe.records.proposing.hints import hint_pattern, plain_words
from siipipe.records.proposing.profile import Profile

# So many different values show a pattern; so many records show that it has no exception.
_SEVERAL, _MANY = 5, 30
# No larger number is taken for one of a list of kinds: 1 is indoor, 2 is outdoor…
_FEW_KINDS = 12
_SURE_CODES = ("key", "postcode", "telephone", "fax", "house_number")
_AMOUNTS = ("quantity", "measure")


def is_code(field: Profile, languages: Collection[str]) -> bool:
    """Whatever the digits are, the label or the leading zeros say that they name something."""
    words = plain_words(field.label)
    if _first_hint(words, *_SURE_CODES, *_AMOUNTS, "year") in _SURE_CODES or _ends_in(words, "key"):
        return True
    if field.is_labelled(*_AMOUNTS, "year"):
        return False
    is_serial = any(hint_pattern("serial", code).search(words) for code in languages)
    if (
        field.has_leading_zeros
        or field.is_labelled("code")
        or is_serial
        or _ends_in(words, "number")
    ):
        return True
    # Figures have fractions, or differ from row to row and in size, unlike districts' numbers.
    is_varied = field.variety > 0.8 and field.shortest < field.longest >= 5
    return field.is_labelled("grouping") and not (
        is_varied or field.share(r"\d+[.,]\d*[1-9]") > 0.6
    )


def _first_hint(words: str, *hints: str) -> str | None:
    """`Codice area` is a code, and `Number of phones` is not."""
    starts = {hint: found.start() for hint in hints if (found := hint_pattern(hint).search(words))}
    return min(starts, key=starts.__getitem__, default=None)


def _ends_in(words: str, hint: str) -> bool:
    """As `Area code` and `Station number` do."""
    first, _, last = words.rpartition(" ")
    return bool(first and hint_pattern(hint).fullmatch(last))


def is_flag(field: Profile, fitting: int, spellings: Collection[str] = ()) -> bool:
    """Of a field whose values could be yes and no: 1 may be a count, and N may be north.

    `spellings` are how the file's other fields write them, which settles a constant one.
    """
    if field.share(r"[^\W\d]{2}") > 0.5:
        # NO is also Novara's code, and SI Siena's.
        return not (field.distinct == 1 and field.longest == 2 and field.is_labelled("area"))
    if fitting < field.filled or field.is_labelled("flag"):
        return fitting == field.filled
    others = ["quantity", "number", "key"] if field.share(r"\d") else ["key"]
    if field.filled < _MANY or field.distinct == 1:
        others += ["measure", "kind", "grouping"]
    is_both = field.distinct > 1 or all(text in spellings for text in field.sample)
    return is_both and not field.is_labelled(*others)


def is_year(field: Profile, fitting: int) -> bool:
    if field.is_labelled("year"):
        return fitting >= 0.85 * field.filled
    is_recent = field.share(r"(19\d|20[0-4])\d(\.0)?$") == 1 and fitting == field.filled
    is_dated = field.is_labelled("date", "start", "end") or field.distinct >= _SEVERAL
    return is_recent and is_dated and not field.is_labelled(*_AMOUNTS, "number")


def is_quantity(
    field: Profile, is_whole: bool, fitting: int, among_figures: bool, languages: Collection[str]
) -> bool:
    """In a table that is mostly of figures, one more is likelier than a code."""
    if field.is_labelled(*_AMOUNTS):
        return True
    # Misfits such as 12A or 1,2,3 show that the rest are codes too.
    has_odd_digits = fitting < field.filled and field.share(r"\d+[A-Za-z/-]|\d+,\d\d?,") > 0
    if has_odd_digits or field.is_labelled("flag", "name", "street"):
        return False
    is_period = field.is_labelled("year") and not re.search(r"\d", field.label)  # 202324
    among_figures = among_figures and not is_period
    if not is_whole or _are_serial(field):
        return not is_whole
    # `Numero prese` counts things, and `Numero pratica` names one.
    is_plural = _is_plural(field.label, languages)
    if field.is_labelled("number") and not is_plural and field.variety > 0.5 and field.longest > 2:
        return False
    return among_figures or not _are_listed(field, is_plural or field.is_labelled("number"))


def _is_plural(label: str, languages: Collection[str]) -> bool:
    last = plain_words(label).rpartition(" ")[2]
    return any(hint_pattern("plural", code).fullmatch(last) for code in ["en", *languages])


def _are_serial(field: Profile) -> bool:
    """They fill a range, or are long and of one length, or are labelled just `Number`."""
    wholes = _wholes(field)
    is_dense = bool(wholes) and wholes[-1] - wholes[0] < 3 * field.distinct
    is_bare = bool(hint_pattern("number").fullmatch(plain_words(field.label)))
    is_unique = field.filled >= _SEVERAL and field.variety > 0.9
    return (
        (is_unique and is_dense) or _common_length(field) >= 8 or (is_bare and field.variety > 0.3)
    )


def _are_listed(field: Profile, is_count: bool) -> bool:
    """They are of one length, or picked from a short list. Quantities seldom are."""
    wholes = _wholes(field)
    if _common_length(field) >= 5 or field.filled < _MANY or not wholes:
        return _common_length(field) >= 5 and field.filled >= _SEVERAL
    is_short_list = wholes[0] > 0 and wholes[-1] <= _FEW_KINDS
    return _common_length(field) >= 3 or (is_short_list and not is_count)


def _wholes(field: Profile) -> list[int]:
    """In order. There are none if any is negative, as no code is."""
    found = [re.match(r"\d+", text) for text in field.sample]
    return [] if field.share("-") else sorted({int(one[0]) for one in found if one})


def _common_length(field: Profile) -> int:
    """0 if the numbers have none, or are round, or have thousands separators."""
    wholes = _wholes(field)
    lengths = {len(str(number)) for number in wholes if number}
    is_plain = field.share(r"\d+(\.0)?$") == 1 and any(number % 5 for number in wholes)
    return min(lengths) if is_plain and len(lengths) == 1 else 0
