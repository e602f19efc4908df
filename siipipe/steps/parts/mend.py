"""Checks the dated folders before anything is built on them, and mends them from good copies."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from siipipe import files
from siipipe.errors import SiipipeError
from siipipe.stores.opening import open_records
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.recipe import Recipe
from siipipe.workspace.versions import Version

log = logging.getLogger(__name__)


def mend_changes(process: Process, versions: Iterable[Version]) -> None:
    """Raises if a version's records are whole neither in its folder nor in the record store."""
    for version in versions:
        if not version.has_intact_changes:
            _restore_changes(process, version)
            log.warning("%s was damaged or gone. The record store has mended it.", version.changes)


def _restore_changes(process: Process, version: Version) -> None:
    manifest = version.manifest
    with open_records(process.workspace) as store, files.replacing(version.changes) as copy:
        is_stored = version.name in store.versions(process.name)
        if is_stored:
            store.copy_out(process.name, version.name, copy)
        if not is_stored or (store.keeps_files and files.sha256(copy) != manifest.changes_sha256):
            raise SiipipeError(
                f"{version.changes} is damaged or gone, and the record store has no good copy."
                " Nothing was changed. Restore the file from a backup."
            )
        files.make_durable(copy)
        # A server gives back the rows, which it has counted, and not the same bytes.
        sealed = replace(manifest, changes_sha256=files.sha256(copy))
    if sealed != manifest:
        files.write_json(version.manifest_file, sealed)
        del vars(version)["manifest"]  # it is read again


def kept_files(history: History) -> dict[Path, str]:
    """The downloads and the recipes' files, each with its checksum."""
    checksums: dict[Path, str] = {}
    for version in history.versions:
        checksums[version.download] = version.manifest.download.sha256
        recipe = Recipe.of_version(history.process, version)
        for role, ingredient in recipe.ingredients.items():
            if ingredient.name != "toponimo":  # a database's own table is not copied
                checksums[recipe.paths[role]] = ingredient.sha256
    return checksums


def mend_kept_files(history: History, others: Iterable[Path]) -> list[Path]:
    """From each other, and from `others` that have the same checksum. Gives those still damaged."""
    wanted = kept_files(history)
    found = {path: files.sha256(path) for path in [*wanted, *others] if path.is_file()}
    copies = {checksum: path for path, checksum in found.items()}
    damaged = [path for path, checksum in wanted.items() if found.get(path) != checksum]
    for path in damaged:
        if copy := copies.get(wanted[path]):
            with files.replacing(path) as partial:
                shutil.copyfile(copy, partial)
            log.warning("%s was damaged or gone. It is mended from %s.", path, copy)
    return [path for path in damaged if wanted[path] not in copies]
