"""Proposes links among a workspace's processes, and writes them into the process files."""

import tomlkit

from siipipe import files, sql
from siipipe.build.links import linkable_records
from siipipe.build.live import Live
from siipipe.build.published import class_iri
from siipipe.links.suggest.dataset import Dataset, Suggestion
from siipipe.links.suggest.likely import suggest_links
from siipipe.prefixes import expand
from siipipe.records.labels import find_label
from siipipe.sql import Connection
from siipipe.table import new_table
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.process_file import ProcessFile, parse_process_file, read_process_file


def suggest(workspace: WorkspaceFolder, *, write: bool) -> list[Suggestion]:
    """Among the processes that are loaded. What their files have already is left out."""
    processes = map(workspace.process, workspace.process_names())
    loaded = list(filter(None, map(Live.of, processes)))
    settings = {live.process.name: read_process_file(live.process) for live in loaded}
    with sql.connect() as con:
        likely = suggest_links([_dataset(con, live) for live in loaded])
    found = [one for one in likely if not _is_there(one, settings)]
    for name in dict.fromkeys(one.process for one in found if write):
        write_links(workspace.process(name), [one for one in found if one.process == name])
    return found


def _dataset(con: Connection, live: Live) -> Dataset:
    records = new_table(con, f"SELECT * EXCLUDE (iri) FROM {linkable_records(con, live)}")
    key = [find_label(label, live.labels) or label for label in live.recipe.settings.key]
    kind = class_iri(live.recipe)
    kind = None if kind in (expand("schema:Thing"), expand("schema:Place")) else kind
    return Dataset(live.process.name, records, live.version.manifest.labels, key, kind)


def _is_there(one: Suggestion, settings: dict[str, ProcessFile]) -> bool:
    own = settings[one.process]
    if one.field:
        title = find_label(one.field, own.publish)
        return bool(title and own.publish[title].link)
    if one.kind == "within":
        return one.target in own.within
    return one.target in own.same_as or one.process in settings[one.target].same_as


def write_links(process: Process, links: list[Suggestion]) -> None:
    text = with_links(files.read_text(process.file), links)
    parse_process_file(text, process)
    files.write_text(process.file, text)


def with_links(text: str, links: list[Suggestion]) -> str:
    """A process file's text, with its other lines and comments kept."""
    document = tomlkit.parse(text)
    for one in links:
        if one.field:
            published = document.setdefault("publish", tomlkit.table())
            title = find_label(one.field, published) or one.field
            published[title] = _entry(one, published.get(title))
        else:
            listed = document.get(one.kind, [])
            document[one.kind] = [*(listed if isinstance(listed, list) else [listed]), one.target]
    return tomlkit.dumps(document)


def _entry(link: Suggestion, before: object) -> object:
    """A field keeps a property that it has been given."""
    kept = before.get("property") if isinstance(before, dict) else None
    keys = {"link": link.target, "by": link.by, "property": kept}
    parts = (f"{key} = {tomlkit.string(text).as_string()}" for key, text in keys.items() if text)
    return tomlkit.value(f"{{ {', '.join(parts)} }}")
