"""The semantic model: which fields give a service its name, address, notes and category."""

import re
import zlib
from collections.abc import Callable
from difflib import get_close_matches

import msgspec

from siipipe.errors import SiipipeError
from siipipe.languages.language import DEFAULT_LANGUAGES, Language
from siipipe.records.labels import find_label, require_label, role_labels, squash, with_role
from siipipe.records.meaning.categories import Category
from siipipe.records.rules import Rules
from siipipe.records.sheet import Sheet
from siipipe.records.templates import FIELD, template_fields, template_sql
from siipipe.records.typed.entries import TypedTemplate
from siipipe.sql import literal, scalar


def property_label(name: str) -> str:
    """Of the field that holds a value of `[properties]`. Removed records keep theirs."""
    return f"{squash(name)[-30:]}_{zlib.crc32(name.encode()):08x}"


_NUMBER_ROLES = ("house_number", "house_letter", "house_colour")


Languages = tuple[Language, ...]


def default_address(
    labels: list[str], street: str | None = None, languages: Languages = DEFAULT_LANGUAGES
) -> str | None:
    street = street or _first("street", labels, languages)
    number, letter, colour = (_first(role, labels, languages) for role in _NUMBER_ROLES)
    if street and (more := _first("street_continued", labels, languages)):
        return f"{street}, {more}"
    if not (street and number):
        return street
    parts = {"street": street, "number": number, "letter": letter, "colour": colour}
    # A part that the source lacks goes with the separator before it.
    return re.sub(
        r"([^{}]*)\{(\w+)\}",
        lambda slot: f"{slot[1]}{parts[slot[2]]}" if parts.get(slot[2]) else "",
        languages[0].address_order,
    )


def default_telephone(labels: list[str], languages: Languages = DEFAULT_LANGUAGES) -> str | None:
    number, area_code = (_first(role, labels, languages) for role in ("telephone", "area_code"))
    return f"{area_code} {number}" if number and area_code else number


def default_notes(labels: list[str]) -> list[str]:
    return [note for note in role_labels()["notes"] if find_label(note, labels)]


def _first(role: str, labels: list[str], languages: Languages) -> str | None:
    found = with_role(role, labels, languages)
    return next((f"{{{label}}}" for label in found if "}" not in label), None)


class Semantics(msgspec.Struct):
    """Builds SQL over a sheet, and notes the fields that it reads."""

    sheet: Sheet
    rules: Rules
    categories: dict[str, Category]
    default_category: str | None
    labels: list[str]  # of the fields that defaults may use
    used: set[str] = set()
    languages: Languages = DEFAULT_LANGUAGES
    safe_properties: dict[str, str] = {}  # by label: their SQL, less values that would be misread

    def doubts(self) -> list[str]:
        category = self.rules.category
        if not category or "{" in category or find_label(category, self.categories):
            return []
        near = get_close_matches(category.lower(), self.categories, n=1)
        hint = f" Did you mean `{near[0]}`?" if near else ""
        return [f"`{category}` is not in the category table, so it has no class or code.{hint}"]

    def columns(self) -> dict[str, str]:
        for setting in ("name", "address", "telephone", "description", "city", "province"):
            if (text := getattr(self.rules, setting)) in self.labels:
                raise SiipipeError(f'`{setting}` is a template. For the field, write "{{{text}}}".')
        return {
            "name": self.name(),
            "fullAddress": self.address(),
            "city": self._by_role("city"),
            "province": self._by_role("province"),
            "objectType": self._by_category(lambda entry: literal(entry.km4c_class)),
            "serviceCategory": self._category(),
            "atecoCode": self._ateco(),
            "telephoneNumber": self._telephone(),
            "note": self._note(),
            "description": self._by_role("description"),
        }

    def properties(self) -> dict[str, str]:
        return {
            property_label(name): self._property(entry, f"[properties] {name}")
            for name, entry in self.rules.typed_properties().items()
        } | self.safe_properties

    def _property(self, entry: TypedTemplate, setting: str) -> str:
        if entry.type not in ("iri", "url") or FIELD.fullmatch(entry.value):
            return self.render(entry.value, setting)
        # A field that is a part of an IRI is escaped, and without it there is no IRI.
        parts = " || ".join(
            f"url_encode({self._text(part, setting)})" if index % 2 else literal(part)
            for index, part in enumerate(FIELD.split(entry.value))
        )
        return f"({parts})"

    def render(self, template: str | None, setting: str) -> str:
        return template_sql(template, lambda label: self._text(label, setting))

    def own_name(self) -> str:
        """The part of the name that tells one record from another, if there is one."""
        if self.rules.name is not None:
            return self.render(self.rules.name if "{" in self.rules.name else None, "name")
        names = [self._text(label, "name") for label in self.name_labels()]
        return f"coalesce({', '.join([*names, 'NULL::VARCHAR'])})"

    def name_labels(self) -> list[str]:
        return [
            label
            for label in with_role("name", self.labels, self.languages)
            if not self._is_caption(label)
        ]

    def name(self) -> str:
        if self.rules.name is not None:
            return self.render(self.rules.name, "name")
        own, address = self.own_name(), self.address()
        return self._by_category(lambda entry: _name_sql(entry, own, address), otherwise=own)

    def address(self) -> str:
        template = _either(self.rules.address, default_address(self.labels, None, self.languages))
        parts = {label: self._address_part(label) for label in template_fields(template)}
        numbers = [
            label
            for label in parts
            if any(with_role(r, [label], self.languages) for r in _NUMBER_ROLES)
        ]
        streets = [part for label, part in parts.items() if label not in numbers]
        if not (numbers and streets):
            return template_sql(template, parts.__getitem__)
        street = f"coalesce({', '.join(reversed(streets))})"
        for label in with_role("house_number", numbers, self.languages):
            # Some rows have the number in the street's field too.
            number = parts[label]
            has_it = f"suffix({street}, ' ' || {number})"
            if self.languages[0].address_order.startswith("{number}"):
                has_it = f"prefix({street}, {number} || ' ') AND {street} LIKE '% % %'"
            parts[label] = f"CASE WHEN NOT ({has_it}) THEN {number} END"
        # A house number alone is no address.
        return (
            f"CASE WHEN {street} IS NOT NULL THEN {template_sql(template, parts.__getitem__)} END"
        )

    def _text(self, wanted: str, setting: str) -> str:
        label = require_label(wanted, self.sheet.values, setting)
        self.used.add(label)
        return f"replace({self.sheet.values[label]}, chr(10), ' ')"

    def _is_caption(self, label: str) -> bool:
        """ArcGIS names each placemark after some field, which may be its district or its type."""
        if label != "name" or not self.default_category:
            return False
        others = [*default_notes(self.labels), *with_role("street", self.labels, self.languages)]
        name = self.sheet.values[label]
        copies = [
            f"bool_and({name} IS NOT DISTINCT FROM {self.sheet.value(other, 'notes')})"
            for other in others
        ]
        query = f"SELECT {' OR '.join(copies)} FROM {self.sheet.table}"
        return bool(copies and scalar(self.sheet.table.con, query))

    def _address_part(self, label: str) -> str:
        text = self._text(label, "address")
        if with_role("house_number", [label], self.languages):
            # Registers pad to 0062, and write 0 for none. A column of numbers gives 62.0.
            return f"nullif(regexp_replace({text}, '^0+(\\.0$)?|\\.0$', '', 'g'), '')"
        if with_role("house_colour", [label], self.languages):
            return f"CASE WHEN lower({text}) IN ('r', 'rosso') THEN 'R' END"
        return text

    def _telephone(self) -> str:
        template = _either(self.rules.telephone, default_telephone(self.labels, self.languages))
        parts = {label: self._telephone_part(label) for label in template_fields(template)}
        whole = template_sql(template, parts.__getitem__)
        numbers = [
            part
            for label, part in parts.items()
            if not with_role("area_code", [label], self.languages)
        ]
        if not numbers:
            return whole
        return f"CASE WHEN coalesce({', '.join(numbers)}) IS NOT NULL THEN {whole} END"

    def _telephone_part(self, label: str) -> str:
        text = self._text(label, "telephone")
        if with_role("area_code", [label], self.languages):
            # A column of numbers has lost the 0 of 055. Mobile codes, 3xx, have none.
            text = f"regexp_replace({text}, '^([124-9][0-9]*|3[0-9])$', '0\\1')"
        # A column of numbers gives 3335550101.0 or 3.335550101E9; in 3,34E+09 digits are lost.
        return f"""CASE
            WHEN regexp_full_match({text}, '[1-9]([0-9]*\\.0|\\.[0-9]+E[0-9]+)')
                THEN try_cast(try_cast({text} AS DOUBLE) AS BIGINT)::VARCHAR
            WHEN regexp_matches({text}, '[1-9]') AND NOT contains({text}, 'E+') THEN {text} END"""

    def _note(self) -> str:
        labels = default_notes(self.labels) if self.rules.notes is None else self.rules.notes
        notes = [f"{literal(label + ': ')} || {self._text(label, 'notes')}" for label in labels]
        return f"nullif(concat_ws('; ', {', '.join(notes) or 'NULL'}), '')"

    def _by_role(self, role: str) -> str:
        return self.render(
            _either(getattr(self.rules, role), _first(role, self.labels, self.languages)), role
        )

    def _ateco(self) -> str:
        if self.rules.ateco is not None:
            return self.render(self.rules.ateco, "ateco")
        return self._by_category(lambda entry: literal(entry.ateco))

    def _category(self) -> str:
        value = self.render(_either(self.rules.category, self.default_category), "category")
        cases = [
            f"WHEN {literal(text.strip().lower())} THEN {literal(category or None)}"
            for text, category in self.rules.categories.items()
        ]
        own = f"trim(regexp_replace(lower({value}), '[^\\pL\\pN]+', '_', 'g'), '_')"
        if not template_fields(self.rules.category):
            return value
        return f"CASE lower({value}) {' '.join(cases)} ELSE {own} END" if cases else own

    def _by_category(self, sql_of: Callable[[Category], str], otherwise: str = "NULL") -> str:
        if not template_fields(self.rules.category):
            category = _either(self.rules.category, self.default_category) or ""
            known = find_label(category, self.categories)
            return f"({sql_of(self.categories[known]) if known else otherwise})::VARCHAR"
        cases = [
            f"WHEN {literal(category.lower())} THEN {sql_of(entry)}"
            for category, entry in self.categories.items()
        ]
        return f"(CASE lower({self._category()}) {' '.join(cases)} ELSE {otherwise} END)::VARCHAR"


def _either(setting: str | None, default: str | None) -> str | None:
    """An empty setting turns its default off."""
    return default if setting is None else setting


def _name_sql(entry: Category, own: str, address: str) -> str:
    if not entry.label:
        return own
    label = literal(entry.label)
    if entry.prefix:
        stem = literal(squash(max(entry.label.split(), key=len))[:5])
        own = (
            f"CASE WHEN contains(lower({own}), {stem}) THEN {own} ELSE {label} || ' ' || {own} END"
        )
    unnamed = f"concat_ws(' ', {label}, {address})" if entry.by_address else label
    return f"coalesce({own}, {unnamed})"
