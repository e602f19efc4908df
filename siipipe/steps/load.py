"""The step Loaded: the triple store and data/Triple/current reach the newest finished version."""

from siipipe.graphs.feed import live_graph
from siipipe.graphs.process import make_live
from siipipe.runs.process_manager import note
from siipipe.runs.run import Receipt, Run
from siipipe.steps.parts.renamed import retire_former_names
from siipipe.stores.opening import open_staging, open_triples
from siipipe.workspace.history import History, missing_version
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.prune import prune
from siipipe.workspace.versions import iso_time


def load(run: Run, history: History, *, rewrite: bool = False) -> Receipt:
    """With `rewrite`, the graph is cleared and refilled, whoever wrote it."""
    process, newest = run.process, history.graphs[-1]
    if not (process.downloads / newest.name).is_dir():
        raise missing_version(process, newest.name)
    if _is_removed(process):
        return Receipt("removed, so not loaded", is_news=True, is_tried=False)
    is_on_hold = process.on_hold_flag.exists()
    # While the process is on hold, a repair restores what was live, and no more.
    target = live_graph(process) if is_on_hold else newest
    written, values = None, {}
    if target:
        with open_triples(process.workspace) as store:
            retire_former_names(store, history, run.folder)
            written = make_live(store, history, target, run.folder, rewrite=rewrite)
        values = {"loaded_version": target.name} | ({"last_load": iso_time()} if written else {})
    with open_staging(process.workspace) as staging:
        staging.drop(process.name)
    note(process, triples=newest.manifest.triples, last_triples=newest.manifest.time, **values)
    prune(history)
    message = f"graph: {written or 'up to date'}"
    if is_on_hold:
        message = f"live graph: {written}; " if written else ""
        message += f"on hold, so nothing new is loaded until `siipipe release {process.name}`"
    figures = (
        {"triples_added": written.added, "triples_removed": written.removed or 0} if written else {}
    )
    is_tried = not is_on_hold or bool(written)
    return Receipt(message, is_news=True, is_tried=is_tried, figures=figures)


def _is_removed(process: Process) -> bool:
    if process.current.exists():
        return False
    return not (process.file.exists() and read_process_file(process).enabled)
