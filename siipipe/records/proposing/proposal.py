"""Proposes a process's settings from its source."""

from collections.abc import Mapping

import msgspec

from siipipe.languages.language import DEFAULT_LANGUAGES, Language, named_languages
from siipipe.readers.contract import Reading
from siipipe.records.identity.row_numbers import is_row_number
from siipipe.records.labels import find_label, with_role
from siipipe.records.meaning.semantics import default_notes
from siipipe.records.proposing import roles
from siipipe.records.proposing.field_types import Choice, propose_types
from siipipe.records.proposing.hints import guess_language
from siipipe.records.proposing.kinds import Kind, general_kind, kind_of
from siipipe.records.proposing.profile import Profile, distinct_values, profile_fields
from siipipe.records.proposing.well_known import repeats_position, well_known_properties
from siipipe.records.templates import template_fields
from siipipe.records.typed.spelling import Spelling
from siipipe.table import Table

_PLAIN_TYPES = ("text", "integer", "decimal")


class Known(msgspec.Struct, frozen=True):
    """What is known of a dataset besides its records."""

    names: list[str]  # its title, its file's name…, the most telling first
    kinds: Mapping[str, Kind]
    category: str | None = None  # as the category table's own words have it
    languages: tuple[Language, ...] = ()  # as `language` names them
    is_language_given: bool = False  # for this process, and not for the whole workspace
    key: list[str] = []
    ignore: list[str] = []


class Proposal(msgspec.Struct, kw_only=True):
    languages: tuple[Language, ...] = ()
    kind: Kind = Kind("schema:Thing")
    key: list[str] = []
    doubtful_key: str | None = None
    ignore: list[str] = []
    missing: dict[str, list[str]] = {}
    name: str | None = None
    address: str | None = None
    telephone: str | None = None
    city: str | None = None  # only if no label plainly gives it
    notes: list[str] = []
    types: dict[str, Choice] = {}
    properties: dict[str, str] = {}  # the well-known ones, by label
    left_out: dict[str, list[str]] = {}  # the labels that have no type, by the reason

    @property
    def language(self) -> str | None:
        return ", ".join(one.code for one in self.languages) or None


def propose(reading: Reading, known: Known) -> Proposal:
    source = reading.table
    aside = {*reading.generated, *reading.positional, *known.ignore} - set(known.key)
    labels = [label for label in source.fields if label not in aside]
    values = distinct_values(source, {label: source.fields[label] for label in labels})
    profiles = profile_fields(values, labels, source.count())
    counters = _row_numbers(source, profiles)
    volatile = [one.label for one in profiles if _is_volatile(one, counters, known.key)]
    is_placed = source.count("lon IS NOT NULL") > 0
    repeats = [one.label for one in profiles if is_placed and repeats_position(one)]
    fields = [one for one in profiles if one.filled and one.label not in (*volatile, *repeats)]

    proposal = Proposal(ignore=[*known.ignore, *volatile])
    proposal.missing = {
        one.label: one.placeholders
        for one in profiles
        if one.placeholders and one.label not in volatile
    }
    proposal.languages = _languages(reading.labels, fields, known)
    proposal.types = propose_types(
        values, fields, Spelling(proposal.languages), reading.declared_types
    )
    values.drop()
    _propose_roles(proposal, source, fields, counters, known)
    proposal.properties = well_known_properties(fields, proposal.types, proposal.kind)
    proposal.left_out = {
        "The position comes from": reading.positional,
        "Left out, as it repeats the position": repeats,
        "Left out, as the exporter makes it up": [one for one in reading.generated if one in aside],
        "Left out, as it may differ in every export": volatile,
        "Left out, as it is empty so far": [
            one for one in labels if one not in (*proposal.types, *repeats, *volatile)
        ],
    }
    return proposal


def _row_numbers(source: Table, fields: list[Profile]) -> list[str]:
    """Of the fields that might be taken for a key, or are labelled as counting rows."""
    suspects = [one for one in fields if one.is_unique and one.is_labelled("key", "counter")]
    return [one.label for one in suspects if is_row_number(source, source.fields[one.label])]


def _is_volatile(field: Profile, counters: list[str], key: list[str]) -> bool:
    """It may differ in every export, though nothing has changed."""
    is_moment = field.share(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{8,14}$") >= 0.8
    is_stamp = field.is_labelled("stamp") and is_moment and field.distinct == 1
    is_counter = field.label in counters and field.is_labelled("counter")
    return (is_stamp or is_counter) and field.label not in key


def _languages(labels: list[str], fields: list[Profile], known: Known) -> tuple[Language, ...]:
    """The workspace's stand unless the file is plainly in another. English labels are anywhere."""
    wordy = [one for one in fields if one.is_wordy][:30]
    code = guess_language(labels, [text for one in wordy for text in list(one.sample)[:50]])
    usual = ["en", *(one.code for one in known.languages)] if known.languages else []
    if known.is_language_given or code is None or code in usual:
        return known.languages
    return named_languages(code)


def _propose_roles(
    proposal: Proposal, source: Table, fields: list[Profile], counters: list[str], known: Known
) -> None:
    """The key, address, kind, name and notes. The fields have their types already."""
    # A template cannot name a label that has a brace.
    usable = [one for one in fields if not set("{}") & set(one.label)]
    plain = [one for one in usable if proposal.types[one.label].type in _PLAIN_TYPES]
    _propose_key(proposal, plain, counters, known.key)
    _propose_contacts(proposal, [one for one in plain if one.label not in counters])
    for label in [*proposal.key, *template_fields(proposal.address)]:
        if label in proposal.types and proposal.types[label].type in _PLAIN_TYPES:
            proposal.types[label] = Choice("text")
    _propose_kind_and_name(proposal, source, usable, known)
    proposal.notes = _notes(proposal, usable) if proposal.kind.service else []


def _propose_key(
    proposal: Proposal, fields: list[Profile], counters: list[str], given: list[str]
) -> None:
    candidates = [one.label for one in roles.key_candidates(fields)]
    proposal.key = given or [label for label in candidates if label not in counters][:1]
    if candidates and not proposal.key:
        proposal.doubtful_key = candidates[0]


def _propose_contacts(proposal: Proposal, fields: list[Profile]) -> None:
    languages = proposal.languages or DEFAULT_LANGUAGES
    proposal.address = roles.propose_address(fields, languages)
    proposal.telephone = roles.propose_telephone(fields, languages)
    if not with_role("city", [one.label for one in fields], languages):
        proposal.city = roles.propose_town(fields)


def _propose_kind_and_name(
    proposal: Proposal, source: Table, fields: list[Profile], known: Known
) -> None:
    """The kind helps to find the name, and a name shows that the records may be services."""
    is_placed = bool(proposal.address) or source.count("lon IS NOT NULL") > 0
    has_shapes = source.count("wkt IS NOT NULL") > source.count() / 2
    types = {one.label: proposal.types[one.label].type for one in fields}
    is_located = is_placed or bool(proposal.telephone)
    kind = kind_of(known.names, fields, types, known.kinds, is_located, has_shapes)
    if known.category and not kind:
        kind = next((one for one in known.kinds.values() if one.category == known.category), None)
    texts = [one for one in fields if types[one.label] == "text" and one.label not in proposal.key]
    proposal.name = roles.propose_name(texts, template_fields(proposal.address), kind, has_shapes)
    is_described = bool(proposal.name and not has_shapes) or bool(proposal.address)
    proposal.kind = kind or general_kind(is_placed, is_described or bool(known.category))


def _notes(proposal: Proposal, fields: list[Profile]) -> list[str]:
    """In capitals, as in 2014, so that the graph does not depend on how the header was typed."""
    templates = (proposal.name, proposal.address, proposal.telephone, proposal.city)
    taken = [*proposal.key, *(label for one in templates for label in template_fields(one))]
    labels = [one.label for one in fields]
    noted = [one.label for one in fields if one.is_labelled("note") and one.label not in taken]
    notes: dict[str | None, str] = {}
    for note in [*default_notes(labels), *map(str.upper, noted)]:
        notes.setdefault(find_label(note, labels), note)
    return list(notes.values())
