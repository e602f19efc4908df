"""What has been decided about pairs, and whose links have yet to follow it."""

from siipipe.build.link_inputs import link_inputs
from siipipe.build.live import Live
from siipipe.links.decisions import read_decisions
from siipipe.steps.link import is_up_to_date
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.links import Links


def decisions(workspace: WorkspaceFolder) -> list[tuple[str, str, bool]]:
    """Two records, each as `process/key`, and whether they are one place."""
    return sorted(
        (f"{path.parent.name}/{key}", f"{path.stem}/{other}", is_same)
        for path in (workspace.corrections / "links").glob("*/*.toml")
        for key, other, is_same in read_decisions(path).rows()
    )


def awaiting_decisions(workspace: WorkspaceFolder) -> list[str]:
    return [
        live.process.name
        for live in Live.all_in(workspace)
        if live.recipe.settings.same_as
        and not is_up_to_date(Links.of(live.process), link_inputs(live.process, live))
    ]
