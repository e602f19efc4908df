"""Turns placemarks into rows, on several cores if the file is large."""

import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml.document import Document
from siipipe.readers.kml.geometry import ONE_POINT, locate
from siipipe.readers.kml.placemark import fields_of
from siipipe.readers.positions.projections import is_wgs84, load_projection

# Less than this is read before another process has started.
BYTES_PER_SHARE = 16 * 2**20
_MAX_SHARES = 4
_RUN = 16  # consecutive rows that go to one share


class Share:
    """One of `of` shares of the rows. Each goes through the whole file, and shapes only its own.

    `labels` grows as `rows` meets new fields; earlier rows are just shorter.
    """

    def __init__(
        self, members: list[Path], options: ReadOptions, number: int = 0, of: int = 1
    ) -> None:
        self.first_seen: list[int] = []  # for each label, the ordinal of its first row
        self.longest = 0
        self._number, self._of = number, of
        self.labels: list[str] = []
        self.count = 0
        self.title: str | None = None
        self.warnings: list[str] = []
        self.links: list[tuple[Path, str]] = []
        self.layers: dict[str, None] = {}
        self._members = sorted(members, key=lambda path: (path.name != "doc.kml", path))
        self._options = options

    def write(self, path: Path) -> "Share":
        self.longest = sql.write_rows(path, self._rows())
        return self

    def _rows(self) -> Iterator[Sequence[object]]:
        top = Path(os.path.commonpath([member.parent for member in self._members]))
        for member in self._members:
            document = Document(member, self._options, check_bytes=self._number == 0)
            name = member.relative_to(top).as_posix()
            yield from self._rows_of(document, f"{name}, " if self._members[1:] else "")
            self.title = self.title or document.title
            self.warnings += document.warnings
            self.links += [(member, link) for link in document.links]

    def _rows_of(self, document: Document, member: str) -> Iterator[Sequence[object]]:
        labels, known = self.labels, set(self.labels)
        crs, stated = self._options.crs, self._options.lon or self._options.lat
        projection = load_projection(crs) if crs and not is_wgs84(crs) else None
        folder, is_wanted = None, True
        for number, (form, texts) in enumerate(document.placemarks(), 1):
            if document.folder is not folder:
                folder = document.folder
                is_wanted = self._is_wanted(document.path, folder)
            if not is_wanted:
                continue
            self.count += 1
            if self.count // _RUN % self._of != self._number:
                continue
            fields = fields_of(form, texts, document.folder)
            if not known.issuperset(fields):
                self._add_labels([label for label in fields if label not in known], document.path)
                known.update(fields)
            if stated:
                position = locate(ONE_POINT, [self._stated_point(fields)], projection)
            elif not form.parts and (point := _point_in(fields)):
                position = locate(ONE_POINT, [point], projection)
            else:
                position = locate(form.parts, texts[form.coordinates_at :], projection)
            row = [self.count, f"{member}placemark {number}", *position, *map(fields.get, labels)]
            yield [cell or None for cell in row] if "" in fields.values() else row

    def _stated_point(self, fields: dict[str, str]) -> str:
        folded = {label.casefold(): value for label, value in fields.items()}
        axes = (
            folded.get((key or "").casefold(), "") for key in (self._options.lon, self._options.lat)
        )
        return ",".join(axis.replace(",", ".") for axis in axes)

    def _is_wanted(self, member: Path, folder: str) -> bool:
        self.layers.update(dict.fromkeys([*folder.split("/"), member.stem]))
        layer = (self._options.layer or "").casefold()
        in_member = layer in ("", member.name.casefold(), member.stem.casefold())
        return in_member or f"/{layer}/" in f"/{folder.casefold()}/"

    def _add_labels(self, labels: list[str], member: Path) -> None:
        check_width(len(self.labels) + len(labels), member, self._options)
        self.labels += labels
        self.first_seen += [self.count] * len(labels)


def _point_in(fields: dict[str, str]) -> str | None:
    """Google My Maps exports no geometry for a table that it has placed by address."""
    from siipipe.readers.positions.coordinates import degree_labels

    axes = [fields[label].replace(",", ".") for label in degree_labels(tuple(fields)) or ()]
    return ",".join(axes) if axes and all(axes) else None


def check_width(count: int, member: Path, options: ReadOptions) -> None:
    if count > options.limits.max_fields:
        raise SiipipeError(
            f"{member.name} has more than {options.limits.max_fields} different fields. "
            "If that is right, raise `max_fields` in luigi.cfg."
        )


def read_shares(members: list[Path], options: ReadOptions, folder: Path) -> dict[Path, Share]:
    """Each share, by the file that holds its rows. This process takes the first."""
    size = sum(member.stat().st_size for member in members)
    count = min(os.cpu_count() or 1, _MAX_SHARES, 1 + size // BYTES_PER_SHARE)
    jobs = {folder / f"share-{n}.jsonl": Share(members, options, n, count) for n in range(count)}
    (path, share), *others = jobs.items()
    with ExitStack() as stack:
        workers = {path: stack.enter_context(_worker(share, path)) for path, share in others}
        done = {path: share.write(path)}
        return done | {path: _result(worker) for path, worker in workers.items()}


@contextmanager
def _worker(share: Share, path: Path) -> Iterator[Popen[bytes]]:
    # A new interpreter: a fork is unsafe beside DuckDB's threads, and multiprocessing's own
    # way of starting one imports the whole calling program again.
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    with Popen(command, stdin=PIPE, stdout=PIPE) as worker:
        assert worker.stdin
        try:
            pickle.dump((share, path), worker.stdin)
            worker.stdin.close()
            yield worker
        finally:
            worker.kill()


def work() -> None:
    share, path = pickle.load(sys.stdin.buffer)
    try:
        outcome = share.write(path)
    except (SiipipeError, OSError) as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


def _result(worker: Popen[bytes]) -> Share:
    assert worker.stdout
    if not (answer := worker.stdout.read()):
        raise SiipipeError("A process that was reading the file has died. Run again.")
    outcome: Share | Exception = pickle.loads(answer)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
