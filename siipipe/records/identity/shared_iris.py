"""Finds the IRIs that two processes give to two things."""

from typing import NamedTuple

from siipipe.records.distance import distance_m
from siipipe.records.identity.shared_fields import MOVED_M
from siipipe.records.identity.texts import is_respelt, plain
from siipipe.table import Table


class Thing(NamedTuple):
    name: str | None
    address: str | None
    position: tuple[float, float] | None

    def __str__(self) -> str:
        return f'"{self.name or self.address}"' if self.name or self.address else "a record"


class Clash(NamedTuple):
    iri: str
    ours: Thing
    theirs: Thing


def clashes(ours: Table, theirs: Table, is_meant: bool) -> list[Clash]:
    """Both have the stored shape, and IRIs as `id`. Two processes may describe one thing.

    If it `is_meant`, they are taken to do so unless something speaks against it.
    """
    position = "CASE WHEN source_lon IS NOT NULL THEN (source_lon::DOUBLE, source_lat::DOUBLE) END"
    thing = f"(name, fullAddress, {position})"
    rows = ours.con.execute(f"""
        SELECT id, one.thing, other.thing FROM (SELECT id, {thing} AS thing FROM {ours}) AS one
        JOIN (SELECT id, {thing} AS thing FROM {theirs}) AS other USING (id) ORDER BY id""")
    shared = (Clash(iri, Thing(*one), Thing(*other)) for iri, one, other in rows.fetchall())
    return [clash for clash in shared if not _is_one_thing(clash.ours, clash.theirs, is_meant)]


def _is_one_thing(one: Thing, other: Thing, is_meant: bool) -> bool:
    agreements = []
    if one.name and other.name:
        agreements.append(_is_alike(one.name, other.name))
    if one.position and other.position:
        agreements.append(distance_m(*one.position, *other.position) <= MOVED_M)
    elif one.address and other.address:
        agreements.append(_is_alike(one.address, other.address))
    return all(agreements) and (is_meant or bool(agreements))


def _is_alike(one: str, other: str) -> bool:
    return plain(one) == plain(other) or is_respelt(plain(one), plain(other))
