"""All that is known of one record. It is read from files, so that no run has to be waited for."""

from itertools import groupby
from typing import NamedTuple

from siipipe import sql
from siipipe.build.published import published_fields
from siipipe.build.triples import map_version
from siipipe.errors import SiipipeError
from siipipe.graphs.patch import lines_sql
from siipipe.operations.browsing.city_map import CityMap
from siipipe.records.flat import flat_sql
from siipipe.records.stored import latest_sql
from siipipe.table import Row, Table, new_table, rows_of
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.links import Links, links_to
from siipipe.workspace.recipe import Recipe

_LINKS_SHOWN = 10  # of each property and process


class Record(NamedTuple):
    row: Row  # its last one
    values: list[tuple[str, str, str | None]]  # each published field's label, type and value
    triples: list[str]
    fault: str | None  # why it has no triples


class LinkGroup(NamedTuple):
    own: str  # the record's IRI
    is_incoming: bool
    property: str
    total: int
    records: list[Row]  # the first few


def record_of(history: History, key: str) -> Record:
    with sql.connect() as con:
        latest = latest_sql(history.change_files)
        stored = new_table(con, f"FROM ({latest}) WHERE key = {sql.literal(key)}")
        [row], out = rows_of(con, f"FROM {stored}"), sql.scratch_folder(con) / "record.nt"
        try:
            map_version(stored, history, out)
            values = _typed_values(stored, history)
        except SiipipeError as error:
            return Record(row, [], [], str(error))
        triples = sorted(line.decode() for line in out.read_bytes().splitlines())
    return Record(row, values, triples, None)


def _typed_values(stored: Table, history: History) -> list[tuple[str, str, str | None]]:
    labels = history.newest.manifest.all_labels
    fields = published_fields(Recipe.of_version(history.process, history.newest), labels)
    selected = ", ".join([*(field.sql for field in fields), "NULL"])
    rows = flat_sql(stored.name, labels)
    [values] = stored.con.execute(f"SELECT {selected} FROM ({rows})").fetchall()
    return [
        (one.label, one.type, value)
        for one, value in zip(fields, values, strict=False)
        if not one.link
    ]


def links_of(process: Process, key: str, city_map: CityMap) -> list[LinkGroup]:
    """From a live record and to it."""
    sides = [links.current for links in (Links.of(process), *links_to(process))]
    files = [path for path in sides if path.exists() and path.stat().st_size]
    if not (files and (own := city_map.keyed([(process.name, key)]).get((process.name, key)))):
        return []
    iri = sql.literal(own["iri"])
    with sql.connect() as con:
        found = con.execute(f"""
            SELECT subject <> {iri}, property, if(subject = {iri}, object, subject) FROM (
                SELECT parts[1][2:-2] AS subject, parts[2] AS property, parts[3][2:-2] AS object
                FROM (SELECT split(line, ' ') AS parts FROM ({lines_sql(files)})))
            WHERE {iri} IN (subject, object) ORDER BY ALL""").fetchall()
    groups = {
        group: [other for *_, other in links]
        for group, links in groupby(found, lambda link: (*link[:2], link[2].rpartition("/")[0]))
    }
    named = city_map.named([iri for others in groups.values() for iri in others[:_LINKS_SHOWN]])
    return [
        LinkGroup(
            own["iri"],
            is_incoming,
            name,
            len(others),
            [named[one] for one in others if one in named],
        )
        for (is_incoming, name, _), others in groups.items()
    ]
