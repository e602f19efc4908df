"""The keys of a process file that shape its records."""

import msgspec

from siipipe.records.typed.entries import Entry, TypedTemplate, typed_template

EVERY_FIELD = "*"


class Rules(msgspec.Struct, kw_only=True, frozen=True):
    key: list[str] = []
    ignore: list[str] = []
    missing: dict[str, list[str]] = {}
    where: str | None = None
    fields: dict[str, str] = {}
    category: str | None = None
    categories: dict[str, str] = {}
    ateco: str | None = None
    name: str | None = None
    address: str | None = None
    telephone: str | None = None
    description: str | None = None
    notes: list[str] | None = None
    city: str | None = None
    province: str | None = None
    properties: dict[str, str | TypedTemplate] = {}
    publish: dict[str, Entry] = {}
    record_class: str | None = msgspec.field(default=None, name="class")
    iri: str | None = None

    def typed_properties(self) -> dict[str, TypedTemplate]:
        return {name: typed_template(name, entry) for name, entry in self.properties.items()}

    def templates(self) -> list[str]:
        own = [self.category, self.ateco, self.name, self.address, self.telephone]
        own += [self.description, self.city, self.province, self.iri]
        own += [entry.value for entry in self.typed_properties().values()]
        return [template for template in own if template]
