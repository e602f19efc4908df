"""Part of ParsedCSV: a version that the guard objects to is kept aside, for a person to judge."""

import shutil
from typing import NoReturn

from msgspec.structs import replace

from siipipe import files, sql
from siipipe.records.stored import changes_sql
from siipipe.runs.failures import HeldBack
from siipipe.runs.run import Run
from siipipe.workspace.versions import Manifest, Version


def hold_back(run: Run, manifest: Manifest) -> NoReturn:
    held = Version(run.process.held_back)
    if _is_held_already(run, held, manifest):
        # It keeps its name, by which someone may be about to approve it.
        news = {"download_number": manifest.download_number, "objections": manifest.objections}
        files.write_json(held.manifest_file, replace(held.manifest, **news))
    else:
        shutil.rmtree(held.folder, ignore_errors=True)
        files.publish_folder(run.draft, held.folder, [])
    raise HeldBack(_message(run.process.name, manifest))


def clear_held(run: Run, has_new_download: bool) -> None:
    """After a run that passed. Without the source, it settles only what a recipe had caused."""
    held = Version(run.process.held_back)
    manifest = files.read_disposable(held.manifest_file, Manifest)
    if has_new_download or (manifest and manifest.cause == "recipe"):
        shutil.rmtree(held.folder, ignore_errors=True)


def _is_held_already(run: Run, held: Version, manifest: Manifest) -> bool:
    """The same records, however the file is zipped or ordered."""
    earlier = files.read_disposable(held.manifest_file, Manifest)
    if not (earlier and _origin(earlier) == _origin(manifest) and held.has_intact_changes):
        return False
    paths = held.changes, Version(run.draft).changes
    old, new = (f"SELECT * EXCLUDE (version) FROM ({changes_sql([path])})" for path in paths)
    with sql.connect(run.folder) as con:
        return not sql.scalar(con, f"SELECT EXISTS ({new} EXCEPT {old})")


def _origin(manifest: Manifest) -> object:
    return manifest.previous, manifest.recipe_digest, manifest.download.source, manifest.counts


def _message(name: str, manifest: Manifest) -> str:
    what, otherwise = "The download is", "the next good download clears this"
    if manifest.cause == "recipe":
        what = "The download is as before, but what today's settings and files make of it is"
        otherwise = "correct them, and run again"
    elif any(objection.startswith("`where`") for objection in manifest.objections):
        otherwise = f"correct `where`, or {otherwise}"
    left_out = [one for one in manifest.problems if one.what.startswith("left out")]
    return (
        f"{what} held back, and the graph is untouched: {'; '.join(manifest.objections)}."
        f"{''.join(f' Its rows were {one}.' for one in left_out)} See it with `siipipe diff {name}"
        f" --held`. If it is right, run `siipipe approve {name}`; otherwise {otherwise}."
    )
