"""A workspace whose stores can be moved to servers, and whose runs are real `luigi` commands."""

from pathlib import Path

from siipipe.stores.triples.literals import by_value
from siipipe.workspace.layout import WorkspaceFolder
from siipipe.workspace.settings import read_settings
from tests.city import BASE, City, table


class Deployment(City):
    def __init__(self, root: Path, scheduler: str = "local_scheduler = true", **settings: str):
        self.scheduler, self.settings = scheduler, {}
        super().__init__(root, **settings)

    def configure(self, **settings: str) -> None:
        """Change these keys, and keep the others."""
        self.settings |= settings
        lines = "".join(f"{key} = {value}\n" for key, value in self.settings.items())
        self.write("luigi.cfg", f"[core]\n{self.scheduler}\n[siipipe]\n{lines}")

    @property
    def workspace(self) -> WorkspaceFolder:
        return WorkspaceFolder(self.root, read_settings(self.root / "luigi.cfg"))

    def publish(self, process: str = "p", **names: str) -> None:
        """An invented file of places, each a code and a name."""
        place = {"Indirizzo": "VIA DEL PRUNO 1", "lon": "11.25", "lat": "43.77"}
        rows = [{"code": code, "Nome": name} | place for code, name in names.items()]
        self.write(f"{process}.csv", table(rows))
        self.define('key = ["code"]', process, f"{process}.csv")

    def load(self, process: str = "p", fails: bool = False) -> str:
        result = self.luigi("LoadTriples", "--process", process)
        assert bool(result.code) == fails, result
        assert "Traceback" not in result.err, result.err
        return result.err

    def names(self, process: str = "p") -> dict[str, str]:
        return self.values("v:organization-name", process)

    def named_graph(self, name: str) -> set[str]:
        """A graph under BASE, to the digits that every store keeps."""
        query = f"CONSTRUCT {{ ?s ?p ?o }} {{ GRAPH <{BASE}{name}> {{ ?s ?p ?o }} }}"
        return by_value(self.ok("query", query).out, rounded=True)
