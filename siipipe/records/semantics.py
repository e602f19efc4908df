"""The semantic model: which fields give a service its name, address, notes and category."""

import zlib
from collections.abc import Callable
from difflib import get_close_matches

import msgspec

from siipipe.errors import SiipipeError
from siipipe.records.categories import Category
from siipipe.records.labels import find_label, require_label, role_labels, squash, with_role
from siipipe.records.rules import Rules
from siipipe.records.sheet import Sheet
from siipipe.records.templates import template_fields, template_sql
from siipipe.sql import literal, scalar


def property_label(name: str) -> str:
    """Of the field that holds a value of `[properties]`. Removed records keep theirs."""
    return f"{squash(name)[-30:]}_{zlib.crc32(name.encode()):08x}"


def default_address(labels: list[str]) -> str | None:
    street, number, letter, colour = (
        _first(role, labels) for role in ("street", "house_number", "house_letter", "house_colour")
    )
    if street and (more := _first("street_continued", labels)):
        return f"{street}, {more}"
    if not (street and number):
        return street
    return f"{street} {number}{'/' + letter if letter else ''}{colour or ''}"


def default_telephone(labels: list[str]) -> str | None:
    number, area_code = _first("telephone", labels), _first("area_code", labels)
    return f"{area_code} {number}" if number and area_code else number


def default_notes(labels: list[str]) -> list[str]:
    return [note for note in role_labels()["notes"] if find_label(note, labels)]


def _first(role: str, labels: list[str]) -> str | None:
    return next((f"{{{label}}}" for label in with_role(role, labels) if "}" not in label), None)


class Semantics(msgspec.Struct):
    """Builds SQL over a sheet, and notes the fields that it reads."""

    sheet: Sheet
    rules: Rules
    categories: dict[str, Category]
    default_category: str | None
    labels: list[str]  # of the fields that defaults may use
    used: set[str] = set()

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
            property_label(name): self.render(template, f"[properties] {name}")
            for name, template in self.rules.properties.items()
        }

    def render(self, template: str | None, setting: str) -> str:
        return template_sql(template, lambda label: self._text(label, setting))

    def own_name(self) -> str:
        """The part of the name that tells one record from another, if there is one."""
        if self.rules.name is not None:
            return self.render(self.rules.name if "{" in self.rules.name else None, "name")
        names = [self._text(label, "name") for label in self.name_labels()]
        return f"coalesce({', '.join([*names, 'NULL::VARCHAR'])})"

    def name_labels(self) -> list[str]:
        return [label for label in with_role("name", self.labels) if not self._is_caption(label)]

    def name(self) -> str:
        if self.rules.name is not None:
            return self.render(self.rules.name, "name")
        own, address = self.own_name(), self.address()
        return self._by_category(lambda entry: _name_sql(entry, own, address), otherwise=own)

    def address(self) -> str:
        template = _either(self.rules.address, default_address(self.labels))
        return template_sql(template, self._address_part)

    def _text(self, wanted: str, setting: str) -> str:
        label = require_label(wanted, self.sheet.values, setting)
        self.used.add(label)
        return f"replace({self.sheet.values[label]}, chr(10), ' ')"

    def _is_caption(self, label: str) -> bool:
        """ArcGIS names each placemark after some field, which may be its district or its type."""
        if label != "name" or not self.default_category:
            return False
        others = [*default_notes(self.labels), *with_role("street", self.labels)]
        name = self.sheet.values[label]
        copies = [
            f"bool_and({name} IS NOT DISTINCT FROM {self.sheet.value(other, 'notes')})"
            for other in others
        ]
        query = f"SELECT {' OR '.join(copies)} FROM {self.sheet.table}"
        return bool(copies and scalar(self.sheet.con, query))

    def _address_part(self, label: str) -> str:
        text = self._text(label, "address")
        if with_role("house_number", [label]):
            return f"nullif(ltrim({text}, '0'), '')"  # registers pad to 0062, and write 0 for none
        if with_role("house_colour", [label]):
            return f"CASE WHEN lower({text}) IN ('r', 'rosso') THEN 'R' END"
        return text

    def _telephone(self) -> str:
        template = _either(self.rules.telephone, default_telephone(self.labels))
        parts = {label: self._telephone_part(label) for label in template_fields(template)}
        whole = template_sql(template, parts.__getitem__)
        numbers = [part for label, part in parts.items() if not with_role("area_code", [label])]
        if not numbers:
            return whole
        return f"CASE WHEN coalesce({', '.join(numbers)}) IS NOT NULL THEN {whole} END"

    def _telephone_part(self, label: str) -> str:
        text = self._text(label, "telephone")
        if with_role("area_code", [label]):
            # A column of numbers has lost the 0 of 055. Mobile codes, 3xx, have none.
            text = f"regexp_replace({text}, '^([124-9][0-9]*|3[0-9])$', '0\\1')"
        return f"CASE WHEN regexp_matches({text}, '[1-9]') THEN {text} END"

    def _note(self) -> str:
        labels = default_notes(self.labels) if self.rules.notes is None else self.rules.notes
        notes = [f"{literal(label + ': ')} || {self._text(label, 'notes')}" for label in labels]
        return f"nullif(concat_ws('; ', {', '.join(notes) or 'NULL'}), '')"

    def _by_role(self, role: str) -> str:
        return self.render(_either(getattr(self.rules, role), _first(role, self.labels)), role)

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
