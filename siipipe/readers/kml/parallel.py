"""Turns placemarks into rows, on several cores if the file is large."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml.document import Document
from siipipe.readers.kml.geometry import ONE_POINT, Position, locate
from siipipe.readers.kml.placemark import fields_of
from siipipe.readers.positions.projections import is_wgs84, load_projection
from siipipe.readers.raw import check_width

# A smaller file is read in the time that another process takes to start.
BYTES_PER_SHARE = 16 * 2**20
_MAX_SHARES = 4
_IDLE_SECONDS = 1  # after which a worker ends, even if its parent was killed
_ROWS_PER_TURN = 16  # the shares take turns


class Share:
    """One process's share of the rows. It scans the whole file, and makes only its own rows.

    `labels` grows as `rows` meets new fields; earlier rows are just shorter.
    """

    def __init__(self, members: list[Path], options: ReadOptions, number: int, shares: int) -> None:
        self.first_seen: list[int] = []  # for each label, the ordinal of its first row
        self.longest = 0
        self._number, self._shares = number, shares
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
            if self.count // _ROWS_PER_TURN % self._shares != self._number:
                continue
            fields = fields_of(form, texts, document.folder)
            if not known.issuperset(fields):
                labels += [label for label in fields if label not in known]
                check_width(len(labels), self._options.limits)
                self.first_seen += [self.count] * (len(labels) - len(self.first_seen))
                known.update(fields)
            if self._options.lon == "":
                position: Position = (None, None, None, None)
            elif stated:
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


def _point_in(fields: dict[str, str]) -> str | None:
    """Google My Maps exports no geometry for a table that it has placed by address."""
    from siipipe.readers.positions.coordinates import degree_labels

    axes = [fields[label].replace(",", ".") for label in degree_labels(tuple(fields)) or ()]
    return ",".join(axes) if axes and all(axes) else None


def read_shares(members: list[Path], options: ReadOptions, folder: Path) -> dict[Path, Share]:
    """Each share, by the file that holds its rows. This process takes the first."""
    size = sum(member.stat().st_size for member in members)
    count = min(os.cpu_count() or 1, _MAX_SHARES, 1 + size // BYTES_PER_SHARE)
    shares = {folder / f"share-{n}.jsonl": Share(members, options, n, count) for n in range(count)}
    (path, share), *others = shares.items()
    if not others:
        return {path: share.write(path)}
    # The standard library's pool forks, which is unsafe beside DuckDB's threads, or else runs
    # the user's script once more in each worker. loky does neither.
    from loky import ProcessPoolExecutor

    try:
        with ProcessPoolExecutor(len(others), timeout=_IDLE_SECONDS) as pool:
            jobs = {path: pool.submit(share.write, path) for path, share in others}
            return {path: share.write(path)} | {path: job.result() for path, job in jobs.items()}
    except BrokenExecutor:
        raise SiipipeError("A process that was reading the file has died. Run again.") from None
