"""Digits may be a quantity, a year, a yes or no, or a code. Only a code must stay text."""

import re
from collections.abc import Mapping

from siipipe.records.proposing.hints import hint_pattern, plain_words
from siipipe.records.proposing.profile import Profile

# So many different values show a pattern.
_SEVERAL = 5
# No larger number is taken for one of a list of kinds: 1 is indoor, 2 is outdoor…
_FEW_KINDS = 12


def is_code(field: Profile) -> bool:
    """Whatever the digits are, the label or the leading zeros say that they name something."""
    if _first_hint(field, "code", "quantity", "measure", "year") == "code" or _ends_as_code(field):
        return True
    is_counted = field.is_labelled("quantity", "measure", "year")
    # Figures differ from row to row and in size, unlike the numbers of districts.
    is_figure = field.variety > 0.8 and field.shortest < field.longest >= 5
    is_group = field.is_labelled("grouping") and not is_figure
    return not is_counted and (
        field.has_leading_zeros or is_group or field.is_labelled("house_number", "postcode")
    )


def _first_hint(field: Profile, *hints: str) -> str | None:
    """`Codice area` is a code, and `Number of phones` is not."""
    words = plain_words(field.label)
    starts = {hint: found.start() for hint in hints if (found := hint_pattern(hint).search(words))}
    return min(starts, key=starts.__getitem__, default=None)


def _ends_as_code(field: Profile) -> bool:
    """English puts it last: `Area code`."""
    words = plain_words(field.label).split() or [""]
    return bool(hint_pattern("key").fullmatch(words[-1]))


def is_flag(field: Profile, fitting: int) -> bool:
    """Of a field whose values could be yes and no: 1 may be a count, and N may be north."""
    if field.share(r"[^\W\d]{2}") > 0.5:
        # NO is also Novara's code, and SI Siena's.
        return not (field.distinct == 1 and field.longest == 2 and field.is_labelled("area"))
    if field.is_labelled("flag"):
        return fitting == field.filled
    is_other = field.is_labelled("quantity", "measure", "number", "key", "kind", "grouping")
    return fitting == field.filled and field.distinct > 1 and not is_other


def is_year(field: Profile, fitting: int) -> bool:
    if field.is_labelled("year"):
        return fitting >= 0.85 * field.filled
    is_recent = field.share(r"(19\d|20[0-4])\d(\.0)?$") == 1 and fitting == field.filled
    is_dated = field.is_labelled("date", "start", "end") or field.distinct >= _SEVERAL
    return is_recent and is_dated and not field.is_labelled("quantity", "measure", "number")


def is_quantity(field: Profile, is_whole: bool, fitting: int, declared: Mapping[str, str]) -> bool:
    if field.is_labelled("quantity", "measure", "year"):
        return True
    # Misfits such as 12A or 1,2,3 show that the rest are codes too.
    has_odd_digits = fitting < field.filled and field.share(r"\d+[A-Za-z/-]|\d+,\d\d?,") > 0
    is_declared_text = declared.get(field.label) == "text" and "integer" in declared.values()
    if (
        has_odd_digits
        or field.is_labelled("flag", "name", "street")
        or (is_whole and is_declared_text)
    ):
        return False
    return not (is_whole and _looks_like_codes(field))


def _looks_like_codes(field: Profile) -> bool:
    """Codes have one length, or fill a range, or pick from a short list. Quantities do not."""
    wholes = sorted({int(found[0]) for text in field.sample if (found := re.match(r"\d+", text))})
    if not wholes or field.share("-"):
        return False
    is_plain = field.share(r"\d+(\.0)?$") == 1
    lengths = {len(str(number)) for number in wholes if number}
    is_round = all(number % 5 == 0 for number in wholes)
    if is_plain and len(lengths) == 1 and not is_round:
        digits = min(lengths)
        if digits >= 8 or (digits >= 3 and field.filled >= 30):
            return True
    is_dense = wholes[-1] - wholes[0] < 3 * field.distinct
    if field.filled >= _SEVERAL and field.variety > 0.9 and is_dense:
        return True
    if field.is_labelled("number"):
        return plain_words(field.label) in hint_pattern("number").findall(plain_words(field.label))
    is_plural = plain_words(field.label).endswith(("s", "i"))
    return wholes[0] > 0 and wholes[-1] <= _FEW_KINDS and field.filled >= 30 and not is_plural
