"""Checks on the text of mapped fields. Live figures change all the time, so change is no fault."""

from collections.abc import Iterator

from siipipe.records.guard.case import ALWAYS_ALLOWED, Case, texts_sql
from siipipe.sql import literal, scalar

# What programs write when they have no value.
_NO_VALUE = r"(?i:null|nil|nan|undefined|n/a|\\N|\[object Object\])|None|NA|<NA>|[-?*_.]+"
# A field with so many different values is no status, which may become the same everywhere.
_MANY_VALUES = 10
_NOT_ASCII = r"[^\x00-\x7F]"
# UTF-8 that was read as Windows-1252, and the mark for a byte that could not be read.
_MOJIBAKE = r"[ÂÃ]([^\x00-\x7F]|$| )|[Ä-ß][\x80-\xBF]|â€|\x{FFFD}"


def blotted_out(case: Case) -> Iterator[str]:
    """Most of a field's values give way to `null`, or to some other one word."""
    if not _has_edits(case):
        return
    found = case.values.con.execute(f"""
        SELECT label, new, count(*) FROM {case.values} WHERE old <> new GROUP BY label, new
        HAVING regexp_full_match(new, '{_NO_VALUE}') OR (NOT regexp_matches(new, '[0-9]')
            AND count(DISTINCT old) > greatest({_MANY_VALUES}, count(*) / 2))
        ORDER BY ALL""")
    for label, text, sampled in found.fetchall():
        count, had = case.scaled(sampled), case.before.filled[label]
        if case.is_most(count, had):
            yield f"{count} of {had} values of {label} would become `{text[:60]}`"


def garbled(case: Case) -> Iterator[str]:
    """Only the letters beyond ASCII change, and in most of the values that have any."""
    if not _has_edits(case):
        return
    has_same_ascii = f"{_ascii_sql('old')} = {_ascii_sql('new')}"
    has_other_letters = f"{_letters_sql('old')} <> {_letters_sql('new')}"
    is_mended = f"{_damage_sql('old')} > {_damage_sql('new')}"
    is_plainly_broken = f"{_damage_sql('old')} < {_damage_sql('new')}"
    found = case.values.con.execute(rf"""
        SELECT label, count(*), min([old, new]) FROM {case.values}
        WHERE old <> new AND regexp_matches(old, '[^\x00-\x7F\pZ]') AND NOT {is_mended}
            AND ({is_plainly_broken} OR {has_same_ascii} AND {has_other_letters})
        GROUP BY label ORDER BY label""")
    for label, sampled, (was, becomes) in found.fetchall():
        count = case.scaled(sampled)
        if count > ALWAYS_ALLOWED and case.is_most(count, _beyond_ascii(case, label)):
            yield (
                f"{count} values of {label} would be garbled, as by a wrong encoding:"
                f" `{was[:60]}` becomes `{becomes[:60]}`"
            )


def _has_edits(case: Case) -> bool:
    return bool(case.before.mapped) and case.changes.counts.modified > ALWAYS_ALLOWED


def _damage_sql(text: str) -> str:
    marks = f"len(regexp_extract_all({text}, {literal(_MOJIBAKE)}))"
    return f"({marks} + len({text}) - len(replace({text}, '?', '')))"


def _ascii_sql(text: str) -> str:
    """Without spaces, and without the `?` that stands for a letter which was lost."""
    return f"regexp_replace({text}, '[^!->@-~]', '', 'g')"


def _letters_sql(text: str) -> str:
    """Capitals, spaces and the kind of quotation mark make no difference."""
    return rf"regexp_replace(lower(nfc_normalize({text})), '[\pZ\pP]', '', 'g')"


def _beyond_ascii(case: Case, label: str) -> int:
    before, text = case.changes.before, f"{texts_sql('old', [label])}[1]"
    query = f"SELECT count(*) FROM {before} AS old WHERE regexp_matches({text}, '{_NOT_ASCII}')"
    return int(scalar(before.con, query))
