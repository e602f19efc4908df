"""Read the KML members of a download into the source table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.sources.contract import SOURCE_COLUMNS, SOURCE_TABLE, Reading, ReadOptions
from siipipe.sources.http_addresses import is_web_address, redacted
from siipipe.sources.kml_document import Document
from siipipe.sources.kml_geometry import ONE_POINT, locate
from siipipe.sources.kml_placemark import fields_of
from siipipe.sources.projections import is_wgs84, load_projection

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def read_kml(con: DuckDBPyConnection, members: list[Path], options: ReadOptions) -> Reading:
    """Every member is read once, whether or not another links to it."""
    table = _Table(members, options)
    sql.create_table(con, SOURCE_TABLE, table.columns, table.rows())
    unread = _unread_links(table.links, members)
    if unread and not table.layers:
        raise SiipipeError(
            f"{members[0].name} has no placemarks, only a link to {_listed(unread)}. "
            "Use that address as the source."
        )
    if options.layer and table.layers and not table.count:
        nearest = did_you_mean(options.layer, filter(None, table.layers))
        raise SiipipeError(f"no folder or member is called `{options.layer}`. {nearest}")
    if unread:
        table.warnings.append(
            f"The placemarks behind the link to {_listed(unread)} were not read. "
            "To load them, add that address as a source of its own."
        )
    positional = _positional(table.labels, options) if table.count else []
    return Reading(
        "KML", table.labels, positional=positional, title=table.title, warnings=table.warnings
    )


def _positional(labels: list[str], options: ReadOptions) -> list[str]:
    if not options.lon and not options.lat:
        return []
    if not options.lon or not options.lat:
        raise SiipipeError("for KML, give both `lon` and `lat`, or neither.")
    by_folded = {label.casefold(): label for label in labels}
    for name in (options.lon, options.lat):
        if name.casefold() not in by_folded:
            raise SiipipeError(f"there is no field `{name}`. {did_you_mean(name, labels)}")
    return [by_folded[options.lon.casefold()], by_folded[options.lat.casefold()]]


class _Table:
    """`columns` and `labels` grow as `rows` meets new fields; earlier rows are just shorter."""

    def __init__(self, members: list[Path], options: ReadOptions) -> None:
        self.columns = dict(SOURCE_COLUMNS)
        self.labels: list[str] = []
        self.count = 0
        self.title: str | None = None
        self.warnings: list[str] = []
        self.links: list[tuple[Path, str]] = []
        self.layers: dict[str, None] = {}
        self._members = sorted(members, key=lambda path: (path.name != "doc.kml", path))
        self._options = options

    def rows(self) -> Iterator[Sequence[object]]:
        top = Path(os.path.commonpath([member.parent for member in self._members]))
        for member in self._members:
            document = Document(member, self._options)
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
            fields = fields_of(form, texts, document.folder)
            if not known.issuperset(fields):
                self._add_labels([label for label in fields if label not in known], document.path)
                known.update(fields)
            if stated:
                position = locate(ONE_POINT, [self._stated_point(fields)], projection)
            else:
                position = locate(form.parts, texts[form.coordinates_at :], projection)
            self.count += 1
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
        limit = self._options.limits.max_fields
        if len(self.labels) + len(labels) > limit:
            raise SiipipeError(
                f"{member.name} has more than {limit} different fields. "
                "If that is right, raise `max_fields` in luigi.cfg."
            )
        for label in labels:
            self.columns[f"f{len(self.labels)}"] = "VARCHAR"
            self.labels.append(label)


def _unread_links(links: list[tuple[Path, str]], members: list[Path]) -> list[str]:
    """Links are only compared with the members' names: no link is ever opened."""
    read = {os.path.normpath(member).casefold() for member in members}
    read |= {str(folder).casefold().removesuffix(".d") for m in members for folder in m.parents}
    unread = (
        redacted(link) if is_web_address(link) else link
        for member, link in links
        if os.path.normpath(member.parent / _as_path(link)).casefold() not in read
    )
    return list(dict.fromkeys(unread))


def _as_path(link: str) -> str:
    return unquote(link.partition("#")[0]).replace("\\", "/").lstrip("/")


def _listed(links: list[str]) -> str:
    return ", ".join(links[:5]) + (f" and {len(links) - 5} more" if links[5:] else "")
