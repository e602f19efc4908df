"""Proposes a process's settings from its fields' labels and values."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from siipipe.records.labels import find_label, squash, with_role
from siipipe.records.semantics import default_address, default_notes, default_telephone
from siipipe.records.templates import template_fields
from siipipe.sql import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_VALUE_HINTS = ("address_value", "telephone_value", "url_value", "email_value", "stamp_value")


@cache
def _hints() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("hints.toml").read_text(encoding="utf-8"))


class Profile(msgspec.Struct, frozen=True):
    """Shares are of the values that are neither empty nor placeholders."""

    label: str
    filled: int
    distinct: int
    is_unique: bool
    counts_rows: bool  # 1, 2, 3… in the file's order
    is_wordy: bool  # short, and made of letters
    placeholders: list[str]
    shares: dict[str, float]

    def is_labelled(self, hint: str) -> bool:
        return _is_labelled(self.label, hint)

    def looks_like(self, hint: str, share: float = 0.8) -> bool:
        return self.shares[hint] >= share


def _is_labelled(label: str, hint: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])", " ", label).strip().lower()
    return bool(re.search(_hints()[hint], words))


def profile_field(con: DuckDBPyConnection, table: str, column: str, label: str) -> Profile:
    pattern = _hints()["placeholder"] + ("|^0+$" if _is_labelled(label, "zero_label") else "")
    # None is a town in Piedmont.
    is_placeholder = f"regexp_matches(lower(text), {literal(pattern)})" + (
        " AND lower(text) <> 'none'" if with_role("city", [label]) else ""
    )
    shares = ", ".join(
        f"coalesce(avg(regexp_matches(lower(value), {literal(_hints()[hint])})::INT), 0)"
        for hint in _VALUE_HINTS
    )
    records, filled, distinct, steps, is_wordy, placeholders, *found = con.execute(f"""
        SELECT count(*), count(value), count(DISTINCT value),
            count(DISTINCT coalesce(try_cast(value AS INT) - position, -position - 2e9)),
            coalesce(avg(regexp_matches(value, '\\pL{{3}}')::INT) > 0.9
                AND avg(length(value)) < 70, false),
            list(DISTINCT text) FILTER (value IS NULL AND text IS NOT NULL), {shares}
        FROM (SELECT *, CASE WHEN NOT ({is_placeholder}) THEN text END AS value FROM (
            SELECT {column} AS text, row_number() OVER (ORDER BY ordinal) AS position FROM {table}))
        """).fetchall()[0]
    spellings = {text.lower(): text for text in sorted(placeholders or [])}
    return Profile(
        label,
        filled,
        distinct,
        is_unique=distinct == records > 0,
        counts_rows=steps == 1 and records > 1,
        is_wordy=is_wordy,
        placeholders=list(spellings.values()),
        shares=dict(zip(_VALUE_HINTS, found, strict=True)),
    )


class Proposal(msgspec.Struct):
    key: list[str] = []
    ignore: list[str] = []
    missing: dict[str, list[str]] = {}
    name: str | None = None  # only if no label plainly gives it
    address: str | None = None
    telephone: str | None = None
    notes: list[str] = []
    properties: dict[str, str] = {}
    doubtful_key: str | None = None


def propose(profiles: list[Profile], kind_words: list[str]) -> Proposal:
    """`kind_words` are the category's: a list of libraries may name them under `Biblioteca`."""
    proposal = Proposal(ignore=[one.label for one in profiles if _is_volatile(one)])
    kept = [one for one in profiles if one.label not in proposal.ignore]
    proposal.missing = {one.label: one.placeholders for one in kept if one.placeholders}
    kept = [one for one in kept if one.filled and not set("{}") & set(one.label)]
    labels = [one.label for one in kept]
    _propose_key(proposal, kept)
    proposal.address = default_address(labels) or _first_template(kept, _is_address)
    proposal.telephone = default_telephone(labels) or _first_template(kept, _is_telephone)
    taken = [
        *proposal.key,
        *template_fields(proposal.address),
        *template_fields(proposal.telephone),
    ]
    taken += [
        label for role in ("city", "province", "description") for label in with_role(role, labels)
    ]
    free = [one for one in kept if one.label not in taken]
    if not with_role("name", labels):
        proposal.name = _likeliest_name([one for one in free if not _is_note(one)], kind_words)
    # In capitals, as in 2014, so that the graph does not depend on how the header was typed.
    notes = [*default_notes(labels), *(one.label.upper() for one in free if _is_note(one))]
    proposal.notes = list({find_label(note, labels): note for note in reversed(notes)}.values())[
        ::-1
    ]
    links = {
        "schema:url": _first_template(free, _is_website),
        "schema:email": _first_template(free, _is_email),
    }
    proposal.properties = {name: template for name, template in links.items() if template}
    return proposal


def _propose_key(proposal: Proposal, profiles: list[Profile]) -> None:
    candidates = [
        one
        for one in profiles
        if one.is_unique and one.is_labelled("key_label") and not one.is_labelled("foreign_label")
    ]
    candidates.sort(key=lambda one: squash(one.label) not in ("id", "codice", "code"))
    proposal.key = [one.label for one in candidates if not one.counts_rows][:1]
    if candidates and not proposal.key:
        proposal.doubtful_key = candidates[0].label


def _likeliest_name(profiles: list[Profile], kind_words: list[str]) -> str | None:
    stems = [squash(word)[:5] for word in kind_words if len(word) >= 5]

    def is_named(one: Profile) -> bool:
        return one.is_labelled("name_label") or any(stem in squash(one.label) for stem in stems)

    texts = [
        one
        for one in profiles
        if one.is_wordy
        and not one.is_labelled("other_label")
        and not any(one.looks_like(hint, 0.5) for hint in _VALUE_HINTS)
    ]
    named = [one for one in texts if is_named(one) and 5 * one.distinct > one.filled]
    return f"{{{max(named, key=lambda one: one.distinct).label}}}" if named else None


def _first_template(profiles: list[Profile], fits: Callable[[Profile], bool]) -> str | None:
    return next((f"{{{one.label}}}" for one in profiles if fits(one)), None)


def _is_volatile(one: Profile) -> bool:
    is_stamp = (
        one.is_labelled("stamp_label") and one.looks_like("stamp_value") and one.distinct == 1
    )
    return is_stamp or (one.counts_rows and one.is_labelled("counter_label"))


def _is_address(one: Profile) -> bool:
    is_link = one.looks_like("url_value", 0.5) or one.looks_like("email_value", 0.5)
    is_labelled = one.is_labelled("address_label") and one.is_wordy and not is_link
    return is_labelled or (
        one.looks_like("address_value", 0.6) and not with_role("name", [one.label])
    )


def _is_telephone(one: Profile) -> bool:
    return one.is_labelled("telephone_label") and one.looks_like("telephone_value", 0.6)


def _is_note(one: Profile) -> bool:
    return one.is_labelled("note_label") or bool(default_notes([one.label]))


def _is_website(one: Profile) -> bool:
    return one.is_labelled("url_label") and one.looks_like("url_value", 0.6)


def _is_email(one: Profile) -> bool:
    return one.looks_like("email_value") and not one.is_labelled("other_label")
