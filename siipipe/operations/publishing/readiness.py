"""Whether a workspace may be shown to everyone, and whether its IRIs will lead to it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from siipipe.errors import SiipipeError
from siipipe.graphs.feed import live_graph
from siipipe.graphs.process import relist
from siipipe.stores.opening import open_triples
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.listing import may_be_public, stored_listing, todays_listing
from siipipe.workspace.process_file import read_process_file
from siipipe.workspace.settings import Settings
from siipipe.workspace.versions import dated_folders


def refuse_private(workspace: WorkspaceFolder, *, only_mapped: bool = False) -> None:
    """With `only_mapped`, a process counts once it has triples, which is before they are loaded."""
    processes = (one for one in workspace.choose() if one.triples.exists() or not only_mapped)
    if names := [process.name for process in processes if is_private(process) and _counts(process)]:
        raise SiipipeError(
            f"{', '.join(names)}: the source may need a secret, or `public` is false, and public"
            " mode shows the whole workspace. If everyone may see the data, put `public = true` at"
            " the top of the process file. If not, take it out with `siipipe remove`."
        )


def prepare(workspace: WorkspaceFolder) -> None:
    """Before public mode starts. A catalogue from before there were listings has local paths."""
    refuse_private(workspace)
    for process in workspace.choose():
        if not stored_listing(process) and live_graph(process):
            with (
                process.lock(),
                open_triples(workspace) as store,
                TemporaryDirectory(dir=workspace.stores) as scratch,
            ):
                if live := live_graph(process):
                    relist(store, process, live, Path(scratch))


def is_private(process: Process) -> bool:
    try:
        return not may_be_public(read_process_file(process))
    except SiipipeError:  # the file is gone, or is being edited
        versions = dated_folders(process.downloads)
        listing = (
            todays_listing(process, versions[-1].name) if versions else stored_listing(process)
        )
        return bool(listing and listing.is_public is False)


def _counts(process: Process) -> bool:
    """`remove` leaves the file, disabled, and nothing live."""
    try:
        return process.current.exists() or read_process_file(process).enabled
    except SiipipeError:
        return False


def iri_warning(settings: Settings) -> str | None:
    """Why the IRIs cannot lead to this workspace, if that is certain."""
    base = urlsplit(settings.base_iri)
    known_names = settings.console_hosts.lower().replace(",", " ").split()
    if base.scheme not in ("http", "https") or not settings.base_iri.endswith("/"):
        fault = "are no web addresses of their own"
    elif base.hostname == urlsplit(Settings.base_iri).hostname:
        fault = f"point at {base.hostname}, which is somebody else's host"
    elif known_names and base.hostname not in known_names:
        fault = f"point at {base.hostname}, which is not among `console_hosts`"
    else:
        return None
    return (
        f"The IRIs {fault}, so they do not lead to this workspace. Before you publish, set"
        " `base_iri` in luigi.cfg to https://YOUR-HOST/resource/ and run. Every IRI changes."
    )
