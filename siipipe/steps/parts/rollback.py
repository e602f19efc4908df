"""Part of ParsedCSV: after a rollback, the download that it undid counts as unchanged."""

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.records.stored import SOURCE_COLUMNS
from siipipe.runs.run import Run
from siipipe.steps.arrival import Arrival
from siipipe.workspace.history import History
from siipipe.workspace.versions import Version


def is_rolled_back(run: Run, history: History, arrival: Arrival) -> bool:
    """However it is zipped or ordered."""
    if not (rollback := history.rollback):
        return False
    undone = Version(run.process.downloads / rollback.overrides)
    if undone.manifest.download.sha256 == arrival.download.sha256:
        return True
    return not arrival.is_unchanged and _has_same_records(run, history, arrival, undone)


def _has_same_records(run: Run, history: History, arrival: Arrival, undone: Version) -> bool:
    from siipipe.build.records.keyed import records_of_download, records_of_members

    with sql.connect(run.folder) as con:
        recipe, earlier = arrival.recipe(run), history.records(con)
        try:
            sides = (
                records_of_download(undone.download, undone.manifest.download, recipe, earlier),
                records_of_members(arrival.member_paths(run), arrival.download, recipe, earlier),
            )
        except SiipipeError:
            return False  # only one of the two can be read, so they differ
        old, new = (f"SELECT {', '.join(SOURCE_COLUMNS)} FROM {side.table}" for side in sides)
        differ = f"SELECT EXISTS ({old} EXCEPT ALL {new}) OR EXISTS ({new} EXCEPT ALL {old})"
        return not sql.scalar(con, differ)
