"""The dated folders. They are the truth, and every store is a copy."""

import re
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import msgspec

from siipipe import files
from siipipe.records.changes import Counts
from siipipe.records.guard.outline import Outline
from siipipe.records.problems import Problem
from siipipe.workspace.layout import GRAPH_FORMAT, STORED_FORMAT, check_format

_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d{6}\.\d{3}")


class Download(msgspec.Struct, frozen=True):
    file: str
    sha256: str
    source: str  # without secrets
    published_name: str
    about: dict[str, str] = {}

    def moved_to(self, later: "Download") -> "Download":
        """The same file, with the address and the portal's words of a later download."""
        return msgspec.structs.replace(self, source=later.source, about=later.about)


class Rollback(msgspec.Struct, frozen=True):
    restores: str
    overrides: str  # the version whose download counts as unchanged


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """version.json"""

    format: int = STORED_FORMAT
    version: str
    previous: str | None
    cause: str  # source, recipe, source and recipe, or rollback
    download: Download
    members: list[str]  # what the download unzips to, in this folder
    download_number: int = msgspec.field(default=0, name="turn")
    recipe_digest: str
    selection_digest: str  # of the part of the recipe that says which records there are
    changes_sha256: str = ""
    labels: list[str]  # of every source field that this or an earlier version has
    computed: list[str]  # labels of the fields that the recipe adds
    outline: Outline
    level: Outline | None = None  # that erosion is measured from, if it is not the outline
    counts: Counts
    problems: list[Problem] = []
    warnings: list[str] = []
    objections: list[str] = []  # why the guard held it back; in a dated folder, it was approved
    rollback: Rollback | None = None  # also in the versions that a new recipe makes of one

    @property
    def all_labels(self) -> list[str]:
        return [*self.labels, *self.computed]

    @property
    def accepted_level(self) -> Outline:
        return self.outline if self.objections or not self.level else self.level


class GraphManifest(msgspec.Struct, frozen=True, kw_only=True):
    """graph.json"""

    format: int = GRAPH_FORMAT
    previous: str | None  # the version that the patch applies to
    graph: str
    time: str
    triples: int
    may_share: bool  # whether two records might give one triple
    added: int
    removed: int
    digest: str  # SHA-256 of the patch, which names the digest of the one before
    stamp: tuple[int, int]  # the Turtle file's size and time, to notice an edit
    warnings: list[str] = []  # of the model, about values that it left out

    @property
    def has_quads(self) -> bool:
        return self.format > 1


class Version(msgspec.Struct, frozen=True, dict=True):
    """A folder of records: a dated one, one that the guard holds back, or one in the making."""

    folder: Path

    @property
    def manifest_file(self) -> Path:
        return self.folder / "version.json"

    @property
    def recipe_file(self) -> Path:
        return self.folder / "recipe.json"

    @property
    def changes(self) -> Path:
        return self.folder / "changes.parquet"

    @property
    def has_intact_changes(self) -> bool:
        return self.changes.exists() and files.sha256(self.changes) == self.manifest.changes_sha256

    @property
    def download(self) -> Path:
        return self.folder / self.manifest.download.file

    @property
    def name(self) -> str:
        return self.folder.name if _NAME.fullmatch(self.folder.name) else self.manifest.version

    @cached_property
    def manifest(self) -> Manifest:
        manifest = files.read_json(self.manifest_file, Manifest)
        check_format(manifest.format, self.manifest_file)
        return manifest


class GraphFolder(msgspec.Struct, frozen=True, dict=True):
    """A version's triples. A version has none if the next one came before it was mapped."""

    process: str
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def manifest_file(self) -> Path:
        return self.folder / "graph.json"

    @property
    def turtle(self) -> Path:
        return self.folder / f"{self.process}.ttl"

    @property
    def patch(self) -> Path:
        return self.folder / "changes.rdfp"

    @property
    def model(self) -> Path:
        return self.folder / "model.r2rml.ttl"

    @property
    def streets(self) -> Path:
        return self.folder / "streets.nt"

    @cached_property
    def manifest(self) -> GraphManifest:
        manifest = files.read_json(self.manifest_file, GraphManifest)
        check_format(manifest.format, self.manifest_file, GRAPH_FORMAT)
        return manifest


def dated_folders(parent: Path) -> list[Path]:
    """Oldest first."""
    named = {path.name: path for path in parent.iterdir()} if parent.is_dir() else {}
    return [named[name] for name in sorted(named) if _NAME.fullmatch(name)]


def is_version_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def version_name(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H%M%S.%f")[:-3]


def version_time(version: str) -> datetime:
    return datetime.fromisoformat(f"{version[:13]}:{version[13:15]}:{version[15:]}Z")


def iso_time(time: datetime | None = None) -> str:
    return (time or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
