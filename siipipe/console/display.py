"""How values are written on a page. Everything here escapes what it is given."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from os.path import commonprefix
from typing import Any
from urllib.parse import urlencode

from flask import request
from markupsafe import Markup, escape

from siipipe.prefixes import PREFIXES
from siipipe.steps.chain import STEPS
from siipipe.workspace.versions import version_time

STEP_WORDS = {step.name: step.title for step in STEPS.values()}
OPEN_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
# Messages are written for a terminal. Here, these commands have a button or a page.
_BUTTONS = {
    r"([Rr]un )?`siipipe run [\w-]+`": "press “Run now”",
    r"([Rr]un )?`siipipe approve [\w-]+`": "press “Approve and load”",
    r"`siipipe release [\w-]+`": "you press “Release”",
    r"with `siipipe diff [\w-]+ --held`": "under “Changes”",
    r"`siipipe preview [\w-]+`": "“Preview”, under “Settings”",
    r"`siipipe (streets|links) review`": "the page “Review”",
}
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))
_MAX_SPAN_S = 99 * 86_400
_SHARED_CHARS = 200
_PREFIX_OF = {iri: prefix for prefix, iri in reversed(PREFIXES.items())}
_IRI = re.compile(r"<([^<>]*[/#])([\w-]+)>$")


def wants_page() -> bool:
    """Browsers ask for HTML by name; programs take anything."""
    return request.accept_mimetypes["text/html"] > request.accept_mimetypes["application/x-other"]


def here(**changes: object) -> str:
    """This page's address with other parameters, from its first page."""
    wanted = request.args.to_dict() | {"page": None} | changes
    return "?" + urlencode({name: value for name, value in wanted.items() if value})


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def ago(time: str | None, is_plan: bool = False) -> Markup:
    if not time:
        return Markup("–")
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    spans = (f"{abs(seconds) / size:.0f} {unit}" for unit, size in _UNITS if abs(seconds) >= size)
    span = next(spans, None)
    if is_plan:
        words = f"in {span}" if span and seconds < 0 else "due now"
    elif seconds > _MAX_SPAN_S:
        words = f"{datetime.fromisoformat(time):%Y-%m-%d}"
    else:
        words = f"{span} ago" if span else "just now"
    exact = escape(time)
    return Markup(f'<time datetime="{exact}" title="{exact}">{words}</time>')


def dated(time: str) -> str:
    """An ISO time or a version's name."""
    moment = datetime.fromisoformat(time) if ":" in time else version_time(time)
    return f"{moment:%Y-%m-%d %H:%M}"


def from_difference(text: str | None, other: str | None) -> str | None:
    """Long values are cut short, which would hide a difference that lies far in."""
    shared = len(commonprefix([text or "", other or ""]))  # noqa: RUF071 - these are not paths
    return f"…{text[shared - _SHARED_CHARS // 4 :]}" if text and shared > _SHARED_CHARS else text


def prose(message: object) -> Markup:
    """A message, whose `names` are set as code."""
    text = str(message)
    for command, button in _BUTTONS.items():
        text = re.sub(command, button, text)
    text = re.sub(r"(^|\. )press “", r"\1Press “", text)
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def in_words(message: str) -> Markup:
    """A status's message, which may begin with the name of the step that failed."""
    step, _, cause = message.partition(": ")
    if step not in STEP_WORDS:
        return prose(message)
    return Markup("<b>{}.</b> {}").format(what_failed(step, cause), prose(cause))


def what_failed(step: str, message: str) -> str:
    """The first step reads the process file too, and a fault in it is no fault of the source."""
    if re.search(r"data[/\\]processes[/\\][^:]*\.toml", message):
        return "The settings are faulty"
    return f"{STEP_WORDS.get(step, step)} failed"


def breakable(name: str) -> Markup:
    return escape(name).replace("_", Markup("_<wbr>"))


def term(text: str) -> str:
    """An N-Triples term, with a prefix for its IRI or its datatype's."""
    return _IRI.sub(
        lambda iri: f"{_PREFIX_OF[iri[1]]}:{iri[2]}" if iri[1] in _PREFIX_OF else iri[0], text
    )


def by_subject(triples: list[str]) -> dict[str, list[list[str]]]:
    """The record's own subjects come before the labels of its properties."""
    grouped: dict[str, list[list[str]]] = {}
    for line in triples:
        subject, *rest = triple_terms(line)
        grouped.setdefault(subject, []).append(rest)
    return dict(sorted(grouped.items(), key=lambda item: ("#" in item[0], item[0].strip("<>"))))


def triple_terms(line: str) -> list[str]:
    return line.removesuffix(" .").split(" ", 2)


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        number,
        counted,
        ago,
        dated,
        from_difference,
        prose,
        in_words,
        what_failed,
        breakable,
        term,
        by_subject,
    )
}
GLOBALS = {"here": here, "OPEN_TILES": OPEN_TILES, "STEP_WORDS": STEP_WORDS}
