"""What a process file may say when it comes from the web form, which is a remote interface.

Whatever an operator wrote on disk may stay. Only what the form changes is checked.
"""

import re
from collections.abc import Collection
from pathlib import Path

from siipipe.build.streets.sources import is_process
from siipipe.console.secrets import HIDDEN
from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import is_web_address
from siipipe.formats import SUFFIXES
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.process_file import ProcessFile

_OWN_FOLDERS = ("data/processes", "data/stores", "data/state", "data/runs")
_PRIVATE_NAME = re.compile(r"^\.|secret(?!ar)|credential|passw|token", re.IGNORECASE)
_ON_DISK = "Edit the process file on the server for that."


def check_edit(workspace: WorkspaceFolder, old: ProcessFile | None, new: ProcessFile) -> None:
    old = old or ProcessFile(source="")
    if new.transform not in (None, old.transform):
        raise SiipipeError(f"The console cannot set `transform`, which runs code. {_ON_DISK}")
    if (new.source, new.headers) != (old.source, old.headers):
        _check_request(workspace, new)
    defaults = workspace.settings.process_defaults
    for key in ("streets", "boundary"):
        name = getattr(new, key)
        is_known = name in (
            True,
            False,
            "",
            "false",
            "toponimo",
            getattr(old, key),
            defaults.get(key),
        )
        if not (is_known or is_process(workspace, name)):
            _check_file(workspace, key, name, SUFFIXES)
    if new.model and new.model != old.model:
        for place in (new.model, str(workspace.models / new.model)):
            _check_file(workspace, "model", place, [".ttl"])
    if new.shapes and new.shapes != old.shapes:
        _check_file(workspace, "shapes", new.shapes, [".ttl"])
    for key in ("crs", "streets_crs"):
        # PROJ's own syntax can name files.
        if (crs := getattr(new, key)) != getattr(old, key) and not re.fullmatch(
            r"[\w:]*", crs or ""
        ):
            raise SiipipeError(f"Here `{key}` must be a code, such as EPSG:3003. {_ON_DISK}")


def check_address(address: str) -> None:
    """Of a portal, or of a dataset that one lists."""
    if "${" in address or not is_web_address(address):
        raise SiipipeError("Here a portal and its datasets need plain http or https addresses.")


def _check_request(workspace: WorkspaceFolder, new: ProcessFile) -> None:
    """A secret goes only where the operator who wrote it meant it to go."""
    sent = [new.source, *new.headers.values()]
    if any("${" in text for text in sent):
        raise SiipipeError(
            "The console cannot set or change a `source` or `headers` that use an environment"
            f" variable. {_ON_DISK}"
        )
    if any(HIDDEN in text for text in sent):
        raise SiipipeError(
            f"`source` or `headers` has changed, so the values shown as {HIDDEN} are not carried"
            " over. Type them again, or undo that change."
        )
    if not is_web_address(new.source.strip()):
        _check_file(workspace, "source", new.source.strip(), SUFFIXES)


def _check_file(workspace: WorkspaceFolder, key: str, name: str, suffixes: Collection[str]) -> None:
    is_plain = name.isprintable() and not re.match(r"~|\w\w+:", name) and len(name.encode()) < 256
    path = workspace.root / name
    if not (is_plain and ".." not in Path(name).parts and _is_open(workspace, path)):
        raise SiipipeError(
            f"Here `{key}` can name only a data file inside the workspace"
            f"{', or an http or https address' if key == 'source' else ''}. {_ON_DISK}"
        )
    # A Shapefile is read with the files that share its name.
    is_shapefile = path.suffix.lower() == ".shp"
    beside = [one for one in path.parent.glob("*") if one.stem == path.stem] if is_shapefile else []
    if path.resolve().suffix.lower() not in suffixes or any(one.is_symlink() for one in beside):
        raise SiipipeError(
            f"Here `{key}` can name only a file that ends in {', '.join(sorted(suffixes))}."
            f" {_ON_DISK}"
        )


def _is_open(workspace: WorkspaceFolder, path: Path) -> bool:
    root, real = workspace.root.resolve(), path.resolve()
    if not real.is_relative_to(root):
        return False
    inside = Path(str(real.relative_to(root)).lower())
    return not any(map(inside.is_relative_to, _OWN_FOLDERS)) and not any(
        map(_PRIVATE_NAME.search, inside.parts)
    )
