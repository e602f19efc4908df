"""Takes out of the dated folders what their addresses are now known to hide."""

from pathlib import Path

from msgspec.structs import replace

from siipipe import files
from siipipe.fetch.download import failures_without_secrets
from siipipe.fetch.http.addresses import Secrets, redacted
from siipipe.runs.failures import control_tables
from siipipe.workspace.history import History
from siipipe.workspace.versions import Version


def hide_old_secrets(history: History, source: str) -> None:
    """Once for each `source`: a value that has moved to a variable is a secret, wherever it is."""
    process, done = history.process, history.process.state / "source.json"
    if not history or files.read_disposable(done, str) == redacted(source):
        return
    secrets = Secrets()
    with failures_without_secrets(source, secrets):
        secrets.expand_source(source)
    shown = None
    for version in history.versions:
        shown = _hide(version, secrets, process.triples / version.name / "metadata.nt") or shown
    if shown:
        with control_tables(process.workspace) as database:
            database.update_process(process.name, source=shown)
            database.rewrite_errors(process.name, secrets.hide_in_message)
    files.write_json(done, redacted(source))


def _hide(version: Version, secrets: Secrets, metadata: Path) -> str | None:
    """Gives the address as it is now kept, if it had a secret."""
    download = version.manifest.download
    if (shown := redacted(secrets.hide(download.source))) == download.source:
        return None
    if metadata.exists():  # the first release kept the address here too, where it may be served
        lines = metadata.read_bytes().splitlines(keepends=True)
        with files.replacing(metadata) as partial:
            partial.write_bytes(
                b"".join(one for one in lines if download.source.encode() not in one)
            )
    hidden = replace(download, source=shown, about=secrets.hide_in_facts(download.about))
    with files.replacing(version.manifest_file) as partial:
        files.write_json(partial, replace(version.manifest, download=hidden))
        files.make_durable(partial)
    return shown
