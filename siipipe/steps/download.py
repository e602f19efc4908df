"""The step Download: today's recipe is fixed, and the source is saved in the run's folder."""

import shutil

from msgspec.structs import replace

from siipipe.build.download import fetch_source
from siipipe.build.recipe import todays_recipe
from siipipe.build.streets.sources import refresh_web_sources
from siipipe.runs.run import Receipt, Run
from siipipe.steps.arrival import Arrival, accepted_under
from siipipe.workspace.accepted import accepted_download, last_accepted, next_download_number
from siipipe.workspace.history import History
from siipipe.workspace.process_file import read_process_file


def download(run: Run, history: History) -> Receipt:
    settings = read_process_file(run.process)
    if run.archived:
        settings = replace(settings, source=str(run.archived.path))
    elif not settings.enabled:
        return Receipt("disabled, so not run", is_news=True, is_final=True, is_tried=False)
    if run.asks_source:
        from siipipe.steps.parts.old_sources import hide_old_secrets

        hide_old_secrets(history, settings.source)
    if not run.offline:
        refresh_web_sources(run.process, settings, run.id)
    recipe = todays_recipe(run.process, settings)
    known = accepted_under(recipe, history)
    for folder in (run.process.unparsed, run.draft):
        shutil.rmtree(folder, ignore_errors=True)
    run.draft.mkdir()
    validators: dict[str, str] = {}
    if run.offline:
        path, record = accepted_download(history)
        accepted = last_accepted(history)
        number = accepted.download_number if accepted else 0
        if not known:
            shutil.copyfile(path, run.draft / record.file)
    else:
        number = next_download_number(history)
        record, validators = fetch_source(run.process, settings, run.draft, known)
    is_unchanged = bool(known and (run.offline or known.download.moved_to(record) == record))
    Arrival(
        number=number,
        newest_version=history.newest_name,
        download=record,
        recipe_file=recipe.stored,
        recipe_paths={role: str(path) for role, path in recipe.paths.items()},
        max_removed=settings.max_removed,
        validators=validators,
        is_unchanged=is_unchanged,
    ).save(run)
    return Receipt("unchanged" if is_unchanged else record.published_name)
