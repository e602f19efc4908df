"""Checks on what says which thing a record is: its name, address, shape, class and street."""

from collections.abc import Iterator

from siipipe.records.guard.case import ALWAYS_ALLOWED, Case
from siipipe.records.guard.outline import TRAITS, has_sql
from siipipe.records.labels import find_label
from siipipe.records.templates import template_fields
from siipipe.sql import literal, scalar
from siipipe.table import Table

_COLUMNS = {"name": "name", "address": "fullAddress", "class": "objectType"}
# Someone who tidies a shorter list by hand may well touch every name in it.
_FEWEST_REWRITTEN = 5


def lost(case: Case) -> Iterator[str]:
    if case.changes.counts.modified <= ALWAYS_ALLOWED:
        return
    for trait in TRAITS:
        count = case.edited.count(f"{has_sql(trait, 'old')} AND NOT {has_sql(trait, 'new')}")
        if count > ALWAYS_ALLOWED and case.is_many(count, had := _had(case.changes.before, trait)):
            yield f"{count} of {had} records would lose their {trait}"
            return


def unlinked(case: Case) -> Iterator[str]:
    """The register is a part of the recipe, but it is downloaded, and can be cut short too."""
    if not (case.has_register and case.is_new_recipe and case.outcome.counts.modified):
        return
    edited, had = case.edited_in_graph, _had(case.outcome.before, "street link")
    gone = edited.count("old.cod_toponimo IS NOT NULL AND new.cod_toponimo IS NULL")
    if case.is_many(gone, had):
        yield f"{gone} of {had} records would lose their street link (is the register whole?)"
    elif case.is_most(other := edited.count("old.cod_toponimo <> new.cod_toponimo"), had):
        yield f"{other} of {had} records would be linked to another street code"


def rewritten(case: Case) -> Iterator[str]:
    for trait, column in _COLUMNS.items():
        if not case.is_most(case.changes.counts.modified, case.after.traits.get(trait, 0)):
            continue
        has = _had(case.changes.after, trait)
        differs = _differs_sql(trait, f"old.{column}", f"new.{column}")
        count = min(case.edited.count(differs), case.edited_in_graph.count(differs))
        is_most = count >= _FEWEST_REWRITTEN and case.is_most(count, has)
        if is_most and not (trait == "name" and _is_live_name(case)):
            query = f"SELECT min([old.{column}, new.{column}]) FROM {case.edited} WHERE {differs}"
            old, new = scalar(case.edited.con, query)
            yield (
                f"{count} of {has} records would get another {trait} at once:"
                f" `{old[:60]}` becomes `{new[:60]}`"
            )


def _had(records: Table, trait: str) -> int:
    return records.count(has_sql(trait, str(records)))


def _differs_sql(trait: str, old: str, new: str) -> str:
    """Capitals, accents and punctuation aside. An address may gain a number or a town."""
    plain_old, plain_new = (_plain_sql(text, r"\pL\pN") for text in (old, new))
    same = f"starts_with({plain_new}, {plain_old})" if trait == "address" else None
    return f"CASE WHEN {old} <> {new} THEN NOT ({same or f'{plain_new} = {plain_old}'}) END"


def _plain_sql(text: str, kept: str) -> str:
    return f"regexp_replace(lower(strip_accents({text})), '[^{kept}]', '', 'g')"


def _is_live_name(case: Case) -> bool:
    """A name may carry a figure or a status, if its other part still tells the records apart."""
    edited = case.edited
    old, new = (_plain_sql(f"{side}.name", r"\pL") for side in ("old", "new"))
    kept = [f"SELECT count(DISTINCT {old}) FROM {edited} WHERE {old} = {new}"]
    parts = [find_label(one, case.before.mapped) for one in template_fields(case.rules.name)]
    kept += [
        f"SELECT count(DISTINCT old) * {case.scaled(1)} FROM {case.values}"
        f" WHERE label = {literal(label)} AND old = new"
        for label in parts
        if label and len(parts) > 1 and label not in case.rules.key
    ]
    return any(2 * scalar(edited.con, query) > edited.count() for query in kept)
