"""What each field's values are like. It takes two queries, however many fields there are."""

import re
from collections.abc import Iterable, Mapping

import msgspec

from siipipe.languages.language import known_languages
from siipipe.records.proposing.hints import hint_pattern, is_labelled, plain_words
from siipipe.records.typed.spelling import value_words
from siipipe.sql import Connection, literal
from siipipe.table import Table, new_table, rows_of, table_of_rows

SAMPLE_SIZE = 200
# Signs, and numbers and dates, that stand for no value in any language.
_PLACEHOLDER = (
    r"-+|\?+|\.+|/+|_+|–|—|-9{3,}([.,]0+)?"
    r"|((9999|2999|0000|0001)([-/.]\d\d){2}|(\d\d?[-/.]){2}(9999|2999|0000|0001)"
    r"|1899-12-3[01]|3[01]/12/1899|12/3[01]/1899|1900-01-01|0?1/0?1/1900)([ t].*)?"
)
# In these, 0 means that there is none.
_NEVER_ZERO = ("telephone", "fax", "postcode")


class Profile(msgspec.Struct, frozen=True):
    """The counts are exact, and leave out placeholders. The shares are a sample's."""

    label: str
    placeholders: list[str]
    records: int
    filled: int
    distinct: int
    shortest: int
    longest: int
    has_leading_zeros: bool
    sample: dict[str, int]  # some of the values, and how many records have each

    @property
    def template(self) -> str:
        return f"{{{self.label}}}"

    @property
    def is_unique(self) -> bool:
        return self.distinct == self.records > 0

    @property
    def variety(self) -> float:
        return self.distinct / self.filled

    @property
    def is_wordy(self) -> bool:
        """Short, and made of words."""
        is_prose = self.share(r"(?s).{110}") > 0.3
        return self.share(r"(?s)(.*?[^\W\d_]){3}") > 0.85 and not is_prose and not self.is_link

    @property
    def is_link(self) -> bool:
        return self.share(r"https?:|www\.|/\w+/|\S+@\S+\.") > 0.4

    def is_labelled(self, *hints: str) -> bool:
        return is_labelled(self.label, *hints)

    def share(self, start: str) -> float:
        """Of the values that start with this pattern, in any case."""
        pattern = re.compile(start, re.IGNORECASE)
        return self._weigh(text for text in self.sample if pattern.match(text))

    def share_with(self, words: re.Pattern[str]) -> float:
        return self._weigh(text for text in self.sample if words.search(plain_words(text[:100])))

    def share_of_streets(self) -> float:
        """A street's type comes first, after any house number; in German and English, last."""
        types = hint_pattern("street_type").pattern
        first, last = rf"^(\d+ ?\w? )?{types} \w", rf"^(\w+ ){{0,3}}{types}( \d.*)?$"
        return self.share_with(re.compile(f"{first}|{last}"))

    def _weigh(self, texts: Iterable[str]) -> float:
        return sum(self.sample[text] for text in texts) / max(1, sum(self.sample.values()))


def distinct_values(source: Table, fields: Mapping[str, str]) -> Table:
    """A row for each `label` and `text`, with its `count` and whether it `is_placeholder`."""
    labels = _label_table(source.con, fields)
    words = ", ".join(map(literal, value_words("placeholders", known_languages())))
    # None is a town in Piedmont, and among codes of two letters ND is just another.
    return new_table(
        source.con,
        f"""WITH cells AS (
            SELECT unnest(range({len(fields)})) AS number,
                unnest([{", ".join(fields.values())}]::VARCHAR[]) AS text FROM {source}),
        counted AS MATERIALIZED (
            SELECT number, text, count(*) AS count FROM cells WHERE text IS NOT NULL GROUP BY ALL),
        short_codes AS (
            SELECT number FROM counted WHERE regexp_full_match(text, '[A-Za-z]{{2}}')
            GROUP BY number HAVING count(*) > 3),
        years AS (
            SELECT number FROM counted GROUP BY number
            HAVING bool_and(regexp_full_match(text, '(0|9999|(1\\d|20)\\d\\d)(\\.0)?'))
                AND count(*) FILTER (text LIKE '19%' OR text LIKE '20%') > 1)
        SELECT label, text, count, regexp_full_match(lower(text), {literal(_PLACEHOLDER)})
            OR (never_zero AND regexp_full_match(text, '0+([.,]0+)?'))
            OR (is_year AND regexp_matches(text, '^(0|9999)') AND number IN (FROM years))
            OR (lower(text) IN ({words}) AND NOT (is_town AND lower(text) = 'none')
                AND NOT (length(text) = 2 AND number IN (FROM short_codes))) AS is_placeholder
        FROM counted JOIN {labels} USING (number)""",
    )


def _label_table(con: Connection, labels: Iterable[str]) -> Table:
    """What each label says about which of its values may stand for none."""
    flags = dict.fromkeys(("is_town", "never_zero", "is_year"), "BOOLEAN")
    rows = (
        (number, one, is_labelled(one, "town"), _is_never_zero(one), is_labelled(one, "year"))
        for number, one in enumerate(labels)
    )
    return table_of_rows(con, {"number": "INT", "label": "VARCHAR"} | flags, rows)


def _is_never_zero(label: str) -> bool:
    is_count = is_labelled(label, "quantity", "measure", "flag")
    return is_labelled(label, *_NEVER_ZERO) and not is_count


def profile_fields(values: Table, labels: Iterable[str], records: int) -> list[Profile]:
    """In the order of `labels`, less the fields that are empty throughout."""
    real = "FILTER (NOT is_placeholder)"
    rows = rows_of(
        values.con,
        f"""SELECT label,
            coalesce(list(text ORDER BY text) FILTER (is_placeholder), []) AS placeholders,
            coalesce(sum(count) {real}, 0)::BIGINT AS filled, count(*) {real} AS "distinct",
            coalesce(min(length(text)) {real}, 0) AS shortest,
            coalesce(max(length(text)) {real}, 0) AS longest,
            coalesce(bool_or(regexp_matches(text, '^0[0-9]')) {real}, false) AS has_leading_zeros,
            coalesce(arg_min((left(text, 300), count), hash(text), {SAMPLE_SIZE}) {real}, [])
                AS sample
        FROM {values} GROUP BY label""",
    )
    for row in rows:
        row["sample"] = dict(row["sample"])
        row["placeholders"] = list({text.lower(): text for text in row["placeholders"]}.values())
    by_label = {row["label"]: Profile(**row, records=records) for row in rows}
    return [by_label[label] for label in labels if label in by_label]
