"""Lists the pairs that may be one place, and takes a person's decision about one."""

from pathlib import Path

from siipipe import files, sql
from siipipe.build.live import Live
from siipipe.errors import SiipipeError
from siipipe.links.decisions import Choice
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.links import Doubt, Links, decide_pair, decided_pairs


def doubts(workspace: WorkspaceFolder, name: str | None) -> list[Doubt]:
    """Each pair once, though both processes may ask for it, and none that is decided."""
    found: dict[frozenset[tuple[str, str]], Doubt] = {}
    for process in workspace.choose([name] if name else None):
        listed = files.read_disposable(Links.of(process).doubts_file, list[Doubt]) or []
        decided = {
            (target, key, other)
            for target in {one.target for one in listed}
            for key, other, _ in decided_pairs(process, target)
        }
        for one in listed:
            if (one.target, one.key, one.target_key) not in decided:
                ends = frozenset([(one.process, one.key), (one.target, one.target_key)])
                found.setdefault(ends, one)
    return list(found.values())


def decide(workspace: WorkspaceFolder, one: str, other: str, choice: Choice) -> Path:
    """Each record is given as `process/key`."""
    ends = sorted(
        _record(workspace, given, must_exist=choice != "forget") for given in (one, other)
    )
    (first, _), (second, _) = ends
    if not (_asks(workspace.process(first), second) or _asks(workspace.process(second), first)):
        raise SiipipeError(
            f"Neither {first} nor {second} has the other under `same_as`. Add it, and run it."
        )
    return decide_pair(workspace, ends, choice)


def _asks(process: Process, target: str) -> bool:
    live = Live.of(process)
    return bool(live and target in live.recipe.settings.same_as)


def _record(workspace: WorkspaceFolder, given: str, *, must_exist: bool) -> tuple[str, str]:
    name, _, key = given.partition("/")
    if not key:
        raise SiipipeError(f"`{given}` names no record. Write it as PROCESS/KEY.")
    live = Live.of(workspace.known_process(name))
    with sql.connect() as con:
        if must_exist and not (live and live.records(con).count(f"key = {sql.literal(key)}")):
            raise SiipipeError(
                f"{name} has no live record `{key}`. `siipipe links review` lists the pairs."
            )
    return name, key
