"""Proposes a process's settings from its fields' labels and values."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import msgspec

from siipipe.records.labels import find_label, squash, with_role
from siipipe.records.meaning.semantics import default_address, default_notes, default_telephone
from siipipe.records.templates import template_fields
from siipipe.sql import Connection, literal

_VALUE_HINTS = ("address_value", "telephone_value", "url_value", "email_value", "stamp_value")
_PART_HINTS = ("number_value", "street_type_value")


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
    has_no_letters: bool
    has_digits: bool  # often, as whole addresses do
    placeholders: list[str]
    shares: dict[str, float]

    def is_labelled(self, hint: str) -> bool:
        return _is_labelled(self.label, hint)

    def looks_like(self, hint: str, share: float = 0.8) -> bool:
        return self.shares[hint] >= share


def _is_labelled(label: str, hint: str) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])", " ", label).strip().lower()
    return bool(re.search(_hints()[hint], words))


def profile_field(con: Connection, table: str, column: str, label: str) -> Profile:
    pattern = _hints()["placeholder"] + ("|^0+$" if _is_labelled(label, "zero_label") else "")
    # None is a town in Piedmont.
    is_placeholder = f"regexp_matches(lower(text), {literal(pattern)})" + (
        " AND lower(text) <> 'none'" if with_role("city", [label]) else ""
    )
    shares = ", ".join(
        f"coalesce(avg(regexp_matches(lower(value), {literal(_hints()[hint])})::INT), 0)"
        for hint in (*_VALUE_HINTS, *_PART_HINTS)
    )
    (
        records,
        filled,
        distinct,
        steps,
        is_wordy,
        has_no_letters,
        has_digits,
        placeholders,
        *found,
    ) = con.execute(f"""
        SELECT count(*), count(value), count(DISTINCT value),
            count(DISTINCT coalesce(try_cast(value AS INT) - position, -position - 2e9)),
            coalesce(avg(regexp_matches(value, '\\pL{{3}}')::INT) > 0.9
                AND avg(length(value)) < 70, false),
            coalesce(NOT bool_or(regexp_matches(value, '\\pL')), false),
            coalesce(avg(regexp_matches(value, '[0-9]')::INT) > 0.3, false),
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
        has_no_letters=has_no_letters,
        has_digits=has_digits,
        placeholders=list(spellings.values()),
        shares=dict(zip((*_VALUE_HINTS, *_PART_HINTS), found, strict=True)),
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
    city: str | None = None  # only if no label plainly gives it


def propose(profiles: list[Profile], kind_words: list[str]) -> Proposal:
    """`kind_words` are the category's: a list of libraries may name them under `Biblioteca`."""
    proposal = Proposal(ignore=[one.label for one in profiles if _is_volatile(one)])
    kept = [one for one in profiles if one.label not in proposal.ignore]
    proposal.missing = {one.label: one.placeholders for one in kept if one.placeholders}
    kept = [one for one in kept if one.filled and not set("{}") & set(one.label)]
    labels = [one.label for one in kept]
    _propose_key(proposal, kept)
    proposal.address = _propose_address(kept)
    if not with_role("city", labels):
        proposal.city = _first_template(kept, _is_town)
    proposal.telephone = default_telephone(labels) or _first_template(kept, _is_telephone)
    taken = [
        *proposal.key,
        *template_fields(proposal.address),
        *template_fields(proposal.telephone),
        *template_fields(proposal.city),
    ]
    taken += [
        label for role in ("city", "province", "description") for label in with_role(role, labels)
    ]
    free = [one for one in kept if one.label not in taken]
    proposal.name = _propose_name(free, kind_words)
    if not (proposal.name or with_role("name", labels)):
        others = [one for one in kept if one.label not in template_fields(proposal.address)]
        proposal.name = _first_template(others, _is_naming_description)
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


def _propose_address(profiles: list[Profile]) -> str | None:
    """Many files give the street's type, its name and the house number a field each."""
    types = [one for one in profiles if one.looks_like("street_type_value")]
    rest = [one for one in profiles if one not in types]
    labels = [one.label for one in rest]
    address = default_address(labels)
    if not address and (found := _first_template(rest, _is_address)):
        address = default_address(labels, street=found)
    if not address:
        return None
    first, *others = template_fields(address)
    position = labels.index(first)
    street = rest[position]
    if not others and not street.has_digits:
        beside = [*rest[position + 1 : position + 2], *rest[position - 1 : position]]
        if number := _first_template(beside, _is_house_number):
            address = f"{address} {number}"
    if types and not street.looks_like("address_value", 0.5):
        return f"{{{types[0].label}}} {address}"
    return address


def _is_house_number(one: Profile) -> bool:
    """`Numero` may also count rows, or things; a count takes few different values."""
    is_varied = one.distinct > min(one.filled / 2, 40) and not one.counts_rows
    return is_varied and one.is_labelled("number_label") and one.looks_like("number_value")


def _is_town(one: Profile) -> bool:
    """Unless a record's town is known, one from the next town links to this one's Via Roma."""
    return one.is_labelled("town_label") and one.is_wordy and not one.is_labelled("not_town_label")


def _propose_name(profiles: list[Profile], kind_words: list[str]) -> str | None:
    """None if a field is labelled as the name, unless it holds a code or a person's first name."""
    surname = _first_template(profiles, lambda one: one.is_labelled("surname_label"))
    given = [one for one in profiles if surname and squash(one.label) == "nome"]
    rest = [one for one in profiles if one not in given and not one.has_no_letters]
    if with_role("name", [one.label for one in rest]):
        return None
    person = f"{{{given[0].label}}} {surname}" if given else None
    return _likeliest_name([one for one in rest if not _is_note(one)], kind_words) or person


def _is_naming_description(one: Profile) -> bool:
    is_distinct = one.distinct > max(1, 0.8 * one.filled)
    return squash(one.label) == "descrizione" and one.is_wordy and is_distinct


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
        if (one.is_wordy or (one.is_labelled("sure_name_label") and not one.has_no_letters))
        and not one.is_labelled("other_label")
        and not one.is_labelled("key_label")
        and not any(one.looks_like(hint, 0.5) for hint in _VALUE_HINTS)
    ]
    named = [one for one in texts if is_named(one) and 5 * one.distinct > one.filled]
    named.sort(key=lambda one: (not one.is_labelled("sure_name_label"), -one.distinct))
    return f"{{{named[0].label}}}" if named else None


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
    is_labelled = one.is_labelled("url_label") and not one.is_labelled("other_url_label")
    return is_labelled and one.looks_like("url_value", 0.6)


def _is_email(one: Profile) -> bool:
    return one.looks_like("email_value") and not one.is_labelled("other_label")
