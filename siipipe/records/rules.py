"""The keys of a process file that shape its records."""

import msgspec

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
    properties: dict[str, str] = {}
    iri: str | None = None

    def templates(self) -> list[str]:
        own = [self.category, self.ateco, self.name, self.address, self.telephone]
        own += [self.description, self.city, self.province, self.iri]
        return [template for template in own if template] + list(self.properties.values())
