"""Adding and editing a process. The form holds the process file's own text."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomlkit
from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue
from msgspec.structs import replace
from werkzeug import Response

from siipipe import files
from siipipe.build.recipe import todays_recipe
from siipipe.console.context import console, find_process, process_page
from siipipe.console.form_rules import check_edit
from siipipe.console.pages import actions
from siipipe.console.secrets import with_secrets, without_secrets
from siipipe.errors import SiipipeError, explained
from siipipe.operations.browsing.map_view import markers
from siipipe.operations.browsing.pages import listed_record
from siipipe.operations.setup.add import check_new, draft_process, save_process
from siipipe.operations.setup.preview import Preview, fetch_now, preview
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.process_file import ProcessFile, parse_process_file

_FIRST_KEYS = ("source", "crs", "layer", "encoding")
_SHOWN_RECORDS = 8

pages = Blueprint("editing", __name__)


@pages.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    shown: dict[str, Any] = {"text": _posted_text()}
    try:
        with explained():
            if request.method == "POST":
                process = console().city.folder.process(request.form.get("name", "").strip())
                check_new(process)
                if "text" not in request.form:
                    shown = _propose(process)
                elif _is_saving():
                    _try_before_saving(process, _checked(process, shown["text"], None), None)
                    save_process(process, shown["text"])
                    return _saved(process)
                else:
                    shown |= _preview(process, _checked(process, shown["text"], None), None)
    except SiipipeError as error:
        shown["fault"] = str(error)
    return render_template("add/source.html", **shown), 422 if shown.get("fault") else 200


@pages.route("/processes/<name>/edit", methods=["GET", "POST"])
def edit(name: str) -> ResponseReturnValue:
    process = find_process(name)
    if not process.file.exists():
        raise SiipipeError(f"{name} has no process file. Add a process of that name.")
    stamp, original = str(process.file.stat().st_mtime_ns), files.read_text(process.file)
    if request.method != "POST":
        return process_page("edit.html", process, text=without_secrets(original), stamp=stamp)
    shown: dict[str, Any] = {"text": _posted_text(), "stamp": request.form.get("stamp")}
    try:
        with explained():
            if shown["stamp"] != stamp:
                raise SiipipeError("The file has changed since you opened it. Open it again.")
            text, old = with_secrets(shown["text"], original), _settings_or_none(process, original)
            settings = _checked(process, text, old)
            if _is_saving():
                _try_before_saving(process, settings, old)
                files.write_text(process.file, text)
                return _saved(process)
            shown |= _preview(process, settings, old)
    except SiipipeError as error:
        shown["fault"] = str(error)
    return process_page("edit.html", process, **shown), 422 if shown.get("fault") else 200


def _posted_text() -> str:
    return request.form.get("text", "").replace("\r\n", "\n")


def _is_saving() -> bool:
    return request.form.get("action") in ("save", "run")


def _settings_or_none(process: Process, text: str) -> ProcessFile | None:
    with suppress(SiipipeError):
        return parse_process_file(text, process)
    return None


def _checked(process: Process, text: str, old: ProcessFile | None) -> ProcessFile:
    settings = parse_process_file(text, process)
    check_edit(process.workspace, old, settings)
    todays_recipe(process, settings)  # the files that it names are there
    return settings


def _propose(process: Process) -> dict[str, Any]:
    given = {key: value for key in _FIRST_KEYS if (value := request.form.get(key, "").strip())}
    _checked(process, tomlkit.dumps(given), None)
    draft = draft_process(process, given)
    return {"text": draft.text, "fault": draft.fault} | (
        _seen(draft.sample) if draft.sample else {}
    )


class _SourceDown(SiipipeError):
    pass


def _preview(process: Process, settings: ProcessFile, old: ProcessFile | None) -> dict[str, Any]:
    """Of what the next run would read or, if that cannot be had, of the last good download."""
    with TemporaryDirectory() as folder:
        try:
            download = fetch_now(process, settings, Path(folder))
        except SiipipeError as error:
            if not (old and old.source == settings.source and History.of(process)):
                raise _SourceDown(str(error)) from error
            flash(f"The source cannot be read now. {error}", "warning")
            return _seen(preview(process, 1, settings)) | {
                "previewed": "from the last good download"
            }
        return _seen(preview(process, 1, settings, download))


def _try_before_saving(process: Process, settings: ProcessFile, old: ProcessFile | None) -> None:
    """Only the data can tell whether a field is misspelt, or whether some SQL works."""
    schedule = {key: getattr(settings, key) for key in ("period", "enabled", "max_removed")}
    if old and replace(old, **schedule) == settings:
        return
    try:
        _preview(process, settings, old)
    except _SourceDown as error:
        flash(f"The settings could not be tried on the data. {error}", "warning")


def _seen(sample: Preview) -> dict[str, Any]:
    return {
        "sample": sample,
        "rows": [listed_record(row) for row in sample.rows[:_SHOWN_RECORDS]],
        "markers": markers(sample.rows),
    }


def _saved(process: Process) -> Response:
    if request.form["action"] == "run":
        return actions.start(process, "run")
    flash("Saved. The next run uses it.", "good")
    return actions.to_process(process)
