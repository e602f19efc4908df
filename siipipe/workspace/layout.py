"""Where a workspace keeps things."""

import os
import re
from functools import cached_property
from pathlib import Path

import msgspec
from filelock import FileLock

from siipipe import files
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.prefixes import process_prefixes
from siipipe.workspace.settings import Settings, read_settings

# Of the dated folders and of data/state.
STORED_FORMAT = 1
# Of graph.json, its patch and the feed. At format 1, a patch had triples and not quads.
GRAPH_FORMAT = 2
MAX_NAME_BYTES = 200
STREETS_NAME = "Strade"
LINKS_SUFFIX = ".links"  # no process has a dot in its name

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the templates inside the package; a checkout has them beside it.
TEMPLATES = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


class _Stamp(msgspec.Struct):
    format: int
    id: str


class WorkspaceFolder(msgspec.Struct, frozen=True, dict=True):
    root: Path
    settings: Settings

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def processes(self) -> Path:
        return self.root / "data/processes"

    @property
    def corrections(self) -> Path:
        return self.root / "data/corrections"

    @property
    def ingredients(self) -> Path:
        """Every model, register and table that a version was made with, named by checksum."""
        return self.root / "data/Dati/Ricette"

    @property
    def triples(self) -> Path:
        return self.root / "data/Triple/Servizi"

    @property
    def current(self) -> Path:
        return self.root / "data/Triple/current"

    @property
    def stores(self) -> Path:
        return self.root / "data/stores"

    @property
    def runs(self) -> Path:
        return self.root / "data/runs"

    @property
    def state(self) -> Path:
        return self.root / "data/state"

    @cached_property
    def id(self) -> str:
        """Tells this workspace's graphs from others on a shared server."""
        path = self.root / "data/Dati/workspace.json"
        if not path.exists():
            with files.lock(self.state / "workspace.lock"):
                if not path.exists():
                    files.write_json(path, _Stamp(STORED_FORMAT, os.urandom(8).hex()))
                    files.make_durable(path)
        stamp = files.read_json(path, _Stamp)
        check_format(stamp.format, path)
        return stamp.id

    def process_names(self) -> list[str]:
        return _stems(self.processes, ".toml")

    def prefixes(self) -> dict[str, str]:
        """Those that a query need not declare."""
        return process_prefixes(self.settings.base_iri, self.known_names())

    def known_names(self) -> list[str]:
        """A process whose file is gone counts for as long as its graph is live."""
        live = (name for name in self.live_names() if not name.endswith(LINKS_SUFFIX))
        return sorted({*self.process_names(), *live})

    def live_names(self) -> list[str]:
        """Of the processes, and the processes' links, whose graphs have been loaded."""
        return [name for name in _stems(self.current, ".ttl") if name != STREETS_NAME]

    def choose(self, names: list[str] | None = None) -> list["Process"]:
        """The named processes, or all."""
        if names:
            return [self.known_process(name) for name in names]
        return [Process(self, name) for name in self.known_names()]

    def process(self, name: str) -> "Process":
        """A process, with or without a file. A badly named file fails alone, when it is read."""
        if not (re.fullmatch(r"[^./\\][^/\\]{0,80}", name) and Process(self, name).file.exists()):
            check_name(name)
        return Process(self, name)

    def known_process(self, name: str) -> "Process":
        process = self.process(name)
        if not (process.file.exists() or process.downloads.exists() or process.current.exists()):
            hint = did_you_mean(name, self.process_names())
            raise SiipipeError(f"There is no process `{name}`. {hint} `siipipe add` makes one.")
        return process


class Process(msgspec.Struct, frozen=True):
    workspace: WorkspaceFolder
    name: str

    @property
    def file(self) -> Path:
        return self.workspace.processes / f"{self.name}.toml"

    @property
    def downloads(self) -> Path:
        return self.workspace.root / "data/Dati/Servizi" / self.name

    @property
    def triples(self) -> Path:
        return self.workspace.triples / self.name

    @property
    def current(self) -> Path:
        return self.workspace.current / f"{self.name}.ttl"

    @property
    def held_back(self) -> Path:
        """A whole version that the guard has kept out of the dated folders."""
        return self.workspace.root / "data/held" / self.name

    @property
    def unparsed(self) -> Path:
        """What `Download` or `Unzip` leaves when it is run by itself, until the next run."""
        return self.workspace.runs / f"{self.name}.unparsed"

    @property
    def state(self) -> Path:
        return self.workspace.state / "processes" / self.name

    @property
    def merged_changes(self) -> Path:
        return self.state / "merged"

    @property
    def on_hold_flag(self) -> Path:
        return self.state / "hold"

    @property
    def feed(self) -> Path:
        return self.workspace.root / "data/Triple/feed" / f"{self.name}.json"

    def lock(self) -> FileLock:
        return files.lock(self.state / "lock")


def open_workspace(folder: Path | None = None) -> WorkspaceFolder:
    """By default the current folder or, as for Luigi, the folder of $LUIGI_CONFIG_PATH."""
    config = Path(os.environ.get("LUIGI_CONFIG_PATH") or "luigi.cfg").absolute()
    root = Path.cwd() if Path("data/processes").is_dir() else config.parent
    if folder and folder.resolve() != root.resolve():
        root, config = folder.resolve(), folder.resolve() / "luigi.cfg"
    if not config.is_file() and not (root / "data/processes").is_dir():
        raise SiipipeError(
            f"{root} is not a workspace. Go to one, or make one here with `siipipe init`."
        )
    return WorkspaceFolder(root, read_settings(config))


def _stems(folder: Path, suffix: str) -> list[str]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - many times quicker
    return sorted(n.removesuffix(suffix) for n in names if n.endswith(suffix) and n[0] not in ".~")


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]*", name) or len(name.encode()) > MAX_NAME_BYTES:
        raise SiipipeError(
            f"`{name}` cannot name a process. Use letters, digits, _ and -,"
            f" at most {MAX_NAME_BYTES} of them."
        )
    if name.casefold() == STREETS_NAME.casefold():
        raise SiipipeError(f"`{name}` is the name of the streets graph. Choose another.")


def check_format(stored: int, path: Path, known: int = STORED_FORMAT) -> None:
    if stored > known:
        raise SiipipeError(f"{path} was written by a newer siipipe (format {stored}). Upgrade.")
