"""`siipipe doctor`: checks each configured service, and says what to fix."""

import typer

from siipipe.cli.output import AsJson, print_json, show


def doctor(as_json: AsJson = False) -> None:
    """Check the process files, the stores and the scheduler. Exits 1 if any needs fixing."""
    from siipipe.operations.setup.doctor import examine, finding
    from siipipe.workspace.layout import open_workspace

    findings = [*examine(open_workspace()), finding("scheduler", _check_scheduler)]
    if as_json:
        print_json([found._asdict() for found in findings])
    else:
        for part, ok, message in findings:
            for line in message.split("\n"):
                show(f"{'ok' if ok else 'FAILED':<8}{part:<11}{line}")
    if not all(found.ok for found in findings):
        raise typer.Exit(1)


def _check_scheduler() -> str:
    from luigi.interface import core

    from siipipe.tasks.luigi_setup import choose_scheduler

    choose_scheduler([])
    return "each command uses its own" if core().local_scheduler else "luigid is used"
