"""When the things that are no longer in the graph went."""

from datetime import UTC, datetime
from functools import partial

from siipipe import sql
from siipipe.graphs.feed import published_graphs
from siipipe.graphs.patch import lines_sql
from siipipe.operations.publishing.readiness import is_private
from siipipe.operations.publishing.site import Site
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.versions import GraphFolder, iso_time, version_time


def removal_time(site: Site, iris: list[str]) -> str | None:
    """For IRIs that the live graphs do not describe. None if they never did."""
    times = []
    for process in site.workspace.choose():
        if process.feed.exists():
            stamp = process.feed.stat().st_mtime_ns
            last = site.kept(f"removals of {process.name}", stamp, partial(_last_losses, process))
            times += [last[iri] for iri in iris if iri in last]
    return max(times, default=None)


def _last_losses(process: Process) -> dict[str, str]:
    """When each subject last lost a triple."""
    if graphs := published_graphs(process):
        return _subjects([one for one in graphs if one.manifest.removed], "D")
    if is_private(process):
        return {}
    # `remove` took all that was left, and emptied the feed.
    removed = iso_time(datetime.fromtimestamp(process.feed.stat().st_mtime, UTC))
    graphs = History.of(process).graphs
    lost, gained = _subjects(graphs, "D"), _subjects(graphs, "A")
    return {iri: lost[iri] if lost.get(iri, "") > gained[iri] else removed for iri in gained}


def _subjects(graphs: list[GraphFolder], mark: str) -> dict[str, str]:
    """The time of the last of these patches that has such a line for each subject."""
    times: dict[str, str] = {}
    with sql.connect() as con:
        for graph in graphs:
            rows = con.execute(
                f"SELECT DISTINCT split_part(line, ' ', 2)[2:-2] FROM ({lines_sql([graph.patch])})"
                f" WHERE starts_with(line, '{mark} ')"
            ).fetchall()
            times |= dict.fromkeys((iri for (iri,) in rows), iso_time(version_time(graph.name)))
    return times
