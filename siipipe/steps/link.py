"""The step Linked: the links from and to a process follow the live records on both sides.

A process's links have a lock of their own, and only one such lock is held at a time. So processes
may link to each other in a circle, and run at once.
"""

import shutil
from pathlib import Path

from siipipe import files, sql
from siipipe.build.link_inputs import Inputs, link_inputs, rules_of
from siipipe.build.live import Live
from siipipe.errors import SiipipeError
from siipipe.graphs.links import commit_links, graphs_of, make_links_live
from siipipe.graphs.sync import Written
from siipipe.records.problems import listed_problem
from siipipe.runs.run import Receipt, Run
from siipipe.workspace.history import History
from siipipe.workspace.layout import Process
from siipipe.workspace.links import Links, Summary, links_to


def link(run: Run, _: History, *, rewrite: bool = False) -> Receipt:
    """With `rewrite`, its own links are made anew, and their graph cleared and refilled."""
    written = follow(run.process, run.folder, rewrite=rewrite)
    summary = Links.of(run.process).summary
    if summary and summary.faults:
        raise SiipipeError(f"{run.process.file}: {' '.join(summary.faults)}")
    news = [
        f"links{'' if name == run.process.name else f' from {name}'}: {one}"
        for name, one in written.items()
    ]
    return Receipt("; ".join(news) or "links: up to date", is_news=bool(news))


def follow(process: Process, scratch: Path, *, rewrite: bool = False) -> dict[str, Written]:
    """Bring the links from and to a process up to date. One that fails does not stop the rest."""
    written, failures = {}, []
    for links in [Links.of(process), *links_to(process)]:
        try:
            if change := update(links, scratch, rewrite=rewrite and links.source == process):
                written[links.source.name] = change
        except SiipipeError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return written


def update(links: Links, scratch: Path, *, rewrite: bool = False) -> Written | None:
    if not (links.triples.exists() or rules_of(Live.of(links.source))):
        return None
    with links.lock():
        own = Live.of(links.source)
        # Before the targets are read: a target's run then either comes first, or finds this.
        targets = sorted({rule.target for rule in rules_of(own)})
        if files.read_disposable(links.targets_file, list[str]) != targets:
            files.write_json(links.targets_file, targets)
        inputs = link_inputs(links.source, own)
        if rewrite:
            shutil.rmtree(links.memory, ignore_errors=True)
        if rewrite or not is_up_to_date(links, inputs):
            _link_anew(links, inputs, scratch)
        return make_links_live(links, scratch, rewrite=rewrite)


def is_up_to_date(links: Links, inputs: Inputs) -> bool:
    summary, graphs = links.summary, graphs_of(links).graphs
    newest = graphs[-1].name if graphs else None
    return bool(summary and (summary.inputs, summary.version) == (inputs.digest, newest))


def _link_anew(links: Links, inputs: Inputs, scratch: Path) -> None:
    from siipipe.build.links import build_links

    with sql.connect(scratch) as con:
        linking = build_links(con, links.source.name, inputs, links.memory)
        version = commit_links(links, linking.lines, scratch)
        count = linking.lines.count()
    files.write_json(links.doubts_file, linking.doubts)
    summary = Summary(
        inputs=inputs.digest,
        version=version,
        count=count,
        problems=listed_problem("targets of links that are not loaded", inputs.absent)
        + linking.problems,
        faults=inputs.faults,
    )
    files.write_json(links.summary_file, summary)
