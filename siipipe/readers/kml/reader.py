"""Read the KML members of a download into the source table."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.fetch.http.addresses import is_web_address, redacted
from siipipe.readers.contract import READ_COLUMNS, Reading, ReadOptions, numbered_fields
from siipipe.readers.kml.parallel import Share, read_shares
from siipipe.readers.raw import check_width
from siipipe.sql import Connection
from siipipe.table import Table, new_table


def read_kml(con: Connection, members: list[Path], options: ReadOptions) -> Reading:
    """Every member is read once, whether or not another links to it."""
    shares = read_shares(members, replace(options, town=None), sql.scratch_folder(con))
    labels = _in_order_of_appearance(shares.values())
    check_width(len(labels), options.limits)
    records = _store(con, shares, labels)
    first = next(iter(shares.values()))
    unread = _unread_links(first.links, members)
    if unread and not first.layers:
        raise SiipipeError(
            f"{members[0].name} has no placemarks, only a link to {_listed(unread)}. "
            "Use that address as the source."
        )
    if options.layer and first.layers and not first.count:
        nearest = did_you_mean(options.layer, filter(None, first.layers))
        raise SiipipeError(f"no folder or member is called `{options.layer}`. {nearest}")
    if unread:
        first.warnings.append(
            f"The placemarks behind the link to {_listed(unread)} were not read. "
            "To load them, add that address as a source of its own."
        )
    positional = _positional(labels, options) if first.count else []
    return Reading(
        records, "KML", positional=positional, title=first.title, warnings=first.warnings
    )


def _in_order_of_appearance(shares: Iterable[Share]) -> list[str]:
    seen = [pair for share in shares for pair in zip(share.first_seen, share.labels, strict=True)]
    return list(dict.fromkeys(label for _, label in sorted(seen, key=lambda pair: pair[0])))


def _store(con: Connection, shares: dict[Path, Share], labels: list[str]) -> Table:
    names = numbered_fields(labels)
    parts = []
    for path, share in shares.items():
        own = dict.fromkeys(names[label] for label in [*share.labels, *labels])
        rows = sql.rows_sql(path, READ_COLUMNS | dict.fromkeys(own, "VARCHAR"), share.longest)
        parts.append(f"SELECT {', '.join([*READ_COLUMNS, *names.values()])} FROM ({rows})")
    # Left in order, the shares would be read one after the other.
    con.execute(f"SET preserve_insertion_order = {len(parts) == 1}")
    records = new_table(con, " UNION ALL ".join(parts))
    con.execute("RESET preserve_insertion_order")
    for path in shares:
        path.unlink()
    return records.with_fields(names)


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
