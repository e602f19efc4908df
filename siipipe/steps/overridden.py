"""Recognises the edition that a rollback overrides, however it is zipped or ordered."""

from siipipe import sql
from siipipe.build.recipe import todays_setup
from siipipe.errors import SiipipeError
from siipipe.records.stored import SOURCE_COLUMNS
from siipipe.runs.run import Run
from siipipe.steps.download import Arrival
from siipipe.workspace.rollbacks import rollback_in_force
from siipipe.workspace.versions import Edition, editions


def is_overridden(run: Run, arrival: Arrival) -> bool:
    rollback = rollback_in_force(run.process)
    if not rollback:
        return False
    overridden = Edition(run.process.downloads / rollback.overrides)
    if overridden.manifest.download.sha256 == arrival.download.sha256:
        return True
    return not arrival.is_unchanged and _has_same_records(run, arrival, overridden)


def _has_same_records(run: Run, arrival: Arrival, overridden: Edition) -> bool:
    from siipipe.build.records import recall_records, shape_download, shape_records

    setup, history = todays_setup(run.process), editions(run.process)
    records = f"SELECT {', '.join(SOURCE_COLUMNS)} FROM edition"
    with sql.connect(run.folder) as con:
        recall_records(con, history)
        try:
            shape_download(con, setup, overridden.download, overridden.manifest.download)
            con.execute(f"CREATE TABLE overridden AS {records}")
            members = [run.folder / name for name in arrival.members]
            shape_records(con, setup, members, arrival.download.published_name, history[-1])
        except SiipipeError:
            return False  # only one of the two can be read, so they differ
        gone, new = f"FROM overridden EXCEPT ALL {records}", f"{records} EXCEPT ALL FROM overridden"
        return not sql.scalar(con, f"SELECT EXISTS ({gone}) OR EXISTS ({new})")
