"""Every case of a problem. A version keeps only a few, so they are found again."""

from siipipe import sql
from siipipe.build.link_inputs import link_inputs
from siipipe.build.links import build_links
from siipipe.build.live import Live
from siipipe.operations.setup.preview import preview
from siipipe.records.problems import Problem, with_every_example
from siipipe.workspace.layout import Process
from siipipe.workspace.links import Links


def cases_of(process: Process, what: str) -> list[str]:
    """In the newest download, under today's settings."""
    summary = Links.of(process).summary
    is_of_links = summary and any(problem.what == what for problem in summary.problems)
    with with_every_example():
        problems = _of_links(process) if is_of_links else preview(process, 1).problems
    return next((problem.examples for problem in problems if problem.what == what), [])


def _of_links(process: Process) -> list[Problem]:
    with sql.connect() as con:
        return build_links(con, process.name, link_inputs(process, Live.of(process)), None).problems
