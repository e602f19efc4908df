"""Every likely link among some datasets."""

from itertools import permutations

from siipipe import sql
from siipipe.links.same_place.match import match_places
from siipipe.links.suggest.dataset import Dataset, Suggestion
from siipipe.links.suggest.references import Within, suggest_references
from siipipe.links.within import find_within
from siipipe.table import Table, new_view

_MOST = 0.5
# Two lists of the same places have at least this share of the shorter one side by side.
_SIDE_BY_SIDE = 0.15


def suggest_links(datasets: list[Dataset], *, with_same_as: bool = True) -> list[Suggestion]:
    if not datasets:
        return []
    within = _remembering_within()
    found = suggest_references(datasets, within)
    if with_same_as:
        found += _same_places(datasets, {frozenset((one.process, one.target)) for one in found})
    found += _areas(datasets, within)
    return sorted(found, key=lambda one: (one.process, one.kind, one.target, one.field or ""))


def _remembering_within() -> Within:
    known: dict[tuple[str, str], Table] = {}

    def within(source: Dataset, target: Dataset) -> Table:
        if (pair := (source.name, target.name)) not in known:
            known[pair] = (
                find_within(source.records, target.records)
                if target.are_areas
                else new_view(source.records.con, "SELECT '' AS key, '' AS target LIMIT 0")
            )
        return known[pair]

    return within


def _areas(datasets: list[Dataset], within: Within) -> list[Suggestion]:
    found = []
    for target in (one for one in datasets if one.are_areas):
        for source in datasets:
            placed = source.records.count("lon IS NOT NULL")
            # Areas are not within a list of as many areas: that is the same list.
            if placed and not (source.are_areas and placed <= target.records.count()):
                held = _records_in(within(source, target))
                if held >= _MOST * placed:
                    found.append(Suggestion(source.name, "within", target.name, held, placed))
    return found


def _same_places(datasets: list[Dataset], joined: set[frozenset[str]]) -> list[Suggestion]:
    """From the shorter list to the longer, unless a field joins them already."""
    sizes = {one.name: one.records.count("lon IS NOT NULL") for one in datasets}
    beside = _side_by_side(datasets)
    found = []
    for source, target in permutations(datasets, 2):
        pair, size = (source.name, target.name), sizes[source.name]
        if (
            (size, source.name) < (sizes[target.name], target.name)
            and beside.get(pair, -1) >= _SIDE_BY_SIDE * size
            and frozenset(pair) not in joined
            and source.are_areas == target.are_areas
            and len({source.kind, target.kind} - {None}) < 2
        ):
            matched = _records_in(
                match_places(source.records, target.records), "status = 'matched'"
            )
            if matched >= _MOST * size:
                found.append(Suggestion(source.name, "same_as", target.name, matched, size))
    return found


def _side_by_side(datasets: list[Dataset]) -> dict[tuple[str, str], int]:
    """How many records of one dataset share a square of about 200 m with one of another."""
    squares = " UNION ALL ".join(
        f"""SELECT {sql.literal(one.name)} AS name, floor(lon * 400) AS x, floor(lat * 500) AS y,
            count(*) AS records FROM {one.records} WHERE lon IS NOT NULL GROUP BY ALL"""
        for one in datasets
    )
    rows = datasets[0].records.con.execute(f"""
        WITH squares AS MATERIALIZED ({squares})
        SELECT one.name, other.name, sum(one.records)
        FROM squares AS one JOIN squares AS other USING (x, y) GROUP BY ALL""")
    return {(one, other): count for one, other, count in rows.fetchall()}


def _records_in(links: Table, condition: str = "true") -> int:
    return int(sql.scalar(links.con, f"SELECT count(DISTINCT key) FROM {links} WHERE {condition}"))
