"""How a language writes values. Babel knows the numbers and dates, and its own file the words."""

from functools import cache

import msgspec

from siipipe.languages.language import Language, known_languages, named_languages
from siipipe.records.typed.dates import DAY_FIRST, MONTH_FIRST, Months
from siipipe.records.typed.numbers import COMMA, POINT


class Spelling(msgspec.Struct, frozen=True):
    """Of several languages, the first decides how numbers and dates are written.

    With none that Babel knows, numbers have a decimal point and dates are in ISO's order.
    """

    languages: tuple[Language, ...] = ()

    @property
    def locales(self) -> list[str]:
        from babel.localedata import exists

        return [one.code for one in self.languages if exists(one.code)]

    @property
    def decimal_mark(self) -> str:
        from babel.numbers import get_decimal_symbol

        return COMMA if self.locales and get_decimal_symbol(self.locales[0]) == COMMA else POINT

    @property
    def date_format(self) -> str | None:
        from babel.dates import get_date_format

        order = "".join(get_date_format("short", code).pattern[0] for code in self.locales[:1])
        return {"d": DAY_FIRST, "M": MONTH_FIRST}.get(order)

    @property
    def months(self) -> Months:
        return {name: n for code in ["en", *self.locales] for name, n in _months(code).items()}

    def words(self, meaning: str) -> list[str]:
        """For `yes` or `no`."""
        return sorted({*value_words(meaning, self.languages), *_safe_words(meaning)})


def value_words(meaning: str, languages: tuple[Language, ...]) -> list[str]:
    tables = (one.table("values", dict[str, list[str]]) for one in languages)
    return [word for table in tables for word in table.get(meaning, [])]


@cache
def _safe_words(meaning: str) -> list[str]:
    """Whole words mean the same in any file, as do English letters. Other letters do not."""
    anywhere = [word for word in value_words(meaning, known_languages()) if len(word) > 1]
    return [*anywhere, *value_words(meaning, named_languages("en"))]


@cache
def _months(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    names = {
        name.lower().rstrip("."): number
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, "stand-alone", language).items()
    }
    # Some write three letters where the language has four. `jui` would be June or July.
    starts = {name[:3]: {names[one] for one in names if one[:3] == name[:3]} for name in names}
    return names | {start: min(numbers) for start, numbers in starts.items() if len(numbers) == 1}
