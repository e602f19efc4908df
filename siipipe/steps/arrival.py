"""What a run has downloaded, and under which recipe. It passes from step to step in a file."""

from pathlib import Path

import msgspec

from siipipe import files
from siipipe.runs.run import Run
from siipipe.workspace.accepted import Accepted, last_accepted
from siipipe.workspace.history import History
from siipipe.workspace.recipe import Recipe, RecipeFile
from siipipe.workspace.versions import Download


class Arrival(msgspec.Struct, kw_only=True):
    number: int
    newest_version: str | None  # when it was downloaded
    download: Download
    recipe_file: RecipeFile
    recipe_paths: dict[str, str]
    max_removed: float
    validators: dict[str, str] = {}
    members: list[str] = []  # what it unzips to, under the run's folder
    members_digest: str = ""
    is_unchanged: bool = False

    @classmethod
    def of(cls, run: Run) -> "Arrival":
        return files.read_json(run.folder / "arrival.json", cls)

    def save(self, run: Run) -> None:
        files.write_json(run.folder / "arrival.json", self)

    def recipe(self, run: Run) -> Recipe:
        paths = {role: Path(path) for role, path in self.recipe_paths.items()}
        return self.recipe_file.bound(run.process, paths)

    def member_paths(self, run: Run) -> list[Path]:
        return [run.folder / name for name in self.members]


def accepted_under(recipe: Recipe, history: History) -> Accepted | None:
    """The last accepted download, if the recipe is the same: an equal one then needs no reading."""
    accepted = last_accepted(history)
    is_known = accepted and accepted.remarks and accepted.recipe_digest == recipe.digest
    return accepted if is_known else None
