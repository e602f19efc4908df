"""`add --all-layers`: a process for each table of a source, with the links among them."""

import re
from pathlib import Path, PurePath
from typing import Any

import tomlkit
from msgspec.structs import replace

from siipipe import sql
from siipipe.build.recipe import todays_recipe
from siipipe.errors import SiipipeError
from siipipe.links.gtfs import FeedTable, feed_tables
from siipipe.links.readings import records_of
from siipipe.links.suggest.dataset import Dataset, Suggestion
from siipipe.links.suggest.likely import suggest_links
from siipipe.operations.links.suggest import with_links
from siipipe.operations.setup.add import (
    NOT_SERVICES_MODEL,
    Draft,
    chosen_settings,
    draft_process,
    save_process,
)
from siipipe.operations.setup.preview import fetch_now
from siipipe.readers.archive import is_kml, unpack
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.readers.reading import read_records
from siipipe.readers.tabular import layer_names
from siipipe.records.identity.keys import declared_key_sql
from siipipe.sql import Connection
from siipipe.table import new_table
from siipipe.workspace.layout import Process, check_name
from siipipe.workspace.process_file import parse_process_file
from siipipe.workspace.versions import Download


def add_all_layers(family: Process, given: dict[str, Any]) -> dict[str, Draft]:
    """The processes are named after `family`. Every one is drafted before any is written."""
    check_name(family.name)
    given = chosen_settings(family, given)
    for key in given.keys() & {"layer", "key", "ignore"}:
        raise SiipipeError(f"`{key}` is about one table. Leave it out, and edit the files after.")
    settings = parse_process_file(tomlkit.dumps(given), family)
    options = todays_recipe(family, settings).read_options
    with sql.connect() as con:
        download = fetch_now(family, settings, sql.scratch_folder(con))
        members = unpack(download[0], sql.scratch_folder(con) / "members", options.limits)
        readings = _readings(con, members, options)
        stems = _stems(list(readings))
        feed = feed_tables(stems.values())
        drafts, datasets = {}, {}
        for layer, reading in readings.items():
            process = family.workspace.process(f"{family.name}_{stems[layer]}")
            table = feed.get(stems[layer], FeedTable()) if feed else None
            drafts[process.name] = draft = _draft(process, given, download, layer, reading, table)
            datasets[stems[layer]] = _dataset(process, draft, reading)
        links = _links(datasets, feed)
    for name, draft in drafts.items():
        text = with_links(draft.text, [one for one in links if one.process == name])
        drafts[name] = replace(draft, text=text)
        save_process(family.workspace.process(name), text)
    return drafts


def _draft(
    process: Process,
    given: dict[str, Any],
    fetched: tuple[Path, Download],
    layer: str,
    reading: Reading,
    table: FeedTable | None,
) -> Draft:
    """What a table holds is told from its own name, and not from the whole source's."""
    about = {key: text for key, text in fetched[1].about.items() if key != "title"}
    fetched = fetched[0], replace(fetched[1], published_name=layer, about=about)
    key = [label for label in table.key if _is_filled(reading, label)] if table else []
    own = given | {"layer": layer} | ({"key": key} if key else {})
    if table is None or key == ["stop_id"]:
        return draft_process(process, own, fetched)
    # Of a feed's tables, only the stops are services.
    own |= {"class": table.record_class, "model": NOT_SERVICES_MODEL}
    draft = draft_process(process, own, fetched)
    document = tomlkit.parse(draft.text)
    document.pop("category", None)
    published = document.get("publish", {})
    published.update({label: "text" for label in table.texts if label in published})
    return replace(draft, text=tomlkit.dumps(document))


def _readings(con: Connection, members: list[Path], options: ReadOptions) -> dict[str, Reading]:
    """A table with a header and no rows says nothing of its types and its key."""
    if any(map(is_kml, members)):
        raise SiipipeError("A KML source is one table. Leave --all-layers out.")
    readings = {}
    for layer in layer_names(con, members, options):
        try:
            readings[layer] = read_records(con, members, replace(options, layer=layer))
        except SiipipeError as error:
            raise SiipipeError(
                f"The table `{layer}`: {error} No process was written. `--layer` adds one table."
            ) from error
    if filled := {layer: one for layer, one in readings.items() if one.table.count()}:
        return filled
    raise SiipipeError("The source has no table with rows. Try again later, or tell its publisher.")


def _stems(layers: list[str]) -> dict[str, str]:
    """`Stop times.txt` gives `stop_times`. Layers that would have one name are numbered."""
    stems: dict[str, str] = {}
    for layer in layers:
        bare = re.sub(r"\.[A-Za-z]{3,7}$", "", PurePath(layer).name)
        name = stem = re.sub(r"\W+", "_", bare.lower()).strip("_")[:50] or "table"
        copies = 1
        while name in stems.values():
            copies += 1
            name = f"{stem}_{copies}"
        stems[layer] = name
    return stems


def _is_filled(reading: Reading, label: str) -> bool:
    column = reading.table.fields.get(label)
    return bool(column and reading.table.count(f"{column} IS NOT NULL"))


def _dataset(process: Process, draft: Draft, reading: Reading) -> Dataset:
    key = parse_process_file(draft.text, process).key
    key_sql = declared_key_sql([reading.table.fields[label] for label in key]) if key else "ordinal"
    records = new_table(reading.table.con, f"FROM {records_of(reading.table, key_sql, None, None)}")
    labels = [one for one in reading.labels if one in key or one not in reading.generated]
    return Dataset(process.name, records, labels, key)


def _links(datasets: dict[str, Dataset], feed: dict[str, FeedTable]) -> list[Suggestion]:
    """A feed's standard tables link as the standard says, and any others as the data suggests."""
    standard = [
        Suggestion(datasets[stem].name, "link", datasets[target].name, 0, 0, field)
        for stem, table in feed.items()
        for field, target in table.links.items()
        if field in datasets[stem].labels
        and target in feed
        and datasets[target].key == feed[target].key
    ]
    known = {datasets[stem].name for stem in feed}
    likely = suggest_links(list(datasets.values()), with_same_as=False)
    return standard + [one for one in likely if one.process not in known]
