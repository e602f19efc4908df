"""The step TriplesTTL: the newest version gets its model, its whole graph and its patch."""

import shutil

from siipipe import files, sql
from siipipe.runs.run import Receipt, Run
from siipipe.steps.stage import stage
from siipipe.stores.opening import open_staging
from siipipe.workspace.history import History
from siipipe.workspace.versions import GraphFolder


def make_triples(run: Run, history: History) -> Receipt:
    if history.is_mapped:
        return Receipt("unchanged")
    from siipipe.build.graph_folder import write_graph_folder

    stage(run, history)  # another run may have made a newer version, or dropped the table
    draft = GraphFolder(run.process.name, run.folder / "graph")
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    with sql.connect(run.folder) as con:
        with open_staging(run.process.workspace) as staging:
            staged = staging.read(run.process.name, con)
        report = write_graph_folder(staged, history, draft)
    essentials = [draft.patch, draft.streets, draft.manifest_file]
    files.publish_folder(draft.folder, run.process.triples / history.newest.name, essentials)
    warnings = [warning.removesuffix(".") for warning in report.warnings]
    return Receipt("; ".join([f"{report.triples} triples", *warnings]), bool(warnings))
