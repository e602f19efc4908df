"""From a source, or the files that it unpacks to, to the source table."""

import re
from pathlib import Path
from tempfile import mkdtemp

from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.fetch.contract import Fetched
from siipipe.readers.archive import is_kml, refuse_non_data, unpack
from siipipe.readers.contract import Reading, ReadOptions
from siipipe.readers.generated import mark_generated
from siipipe.sql import Connection


def read_source(
    con: Connection, source: str, base: Path, options: ReadOptions
) -> tuple[Fetched, Reading]:
    """Fetch, unpack and read an address, or a path relative to `base`."""
    from siipipe.fetch.download import fetch

    folder = Path(mkdtemp(dir=sql.scratch_folder(con)))
    fetched = fetch(source, folder, "download", base=base, limits=options.limits)
    assert fetched is not None  # no validators were sent
    # Messages name the file, so it goes by the name that the user knows.
    stem = re.sub(r"[^\w .-]", "_", Path(fetched.published_name).stem)[:60].strip(". ")
    named = fetched.path.rename(folder / f"{stem or 'download'}{fetched.path.suffix}")
    fetched = replace(fetched, path=named)
    members = unpack(named, Path(mkdtemp(dir=folder)), options.limits)
    return fetched, read_records(con, members, options)


def read_records(con: Connection, members: list[Path], options: ReadOptions) -> Reading:
    """Read a download's members, whose content decides the format."""
    if not members:
        raise SiipipeError("the archive is empty. Try again later, or tell its publisher.")
    for member in members:
        # A broken KML member beside sound ones would read as so many removed records.
        if len(members) == 1 or (member.suffix.lower() == ".kml" and not is_kml(member)):
            refuse_non_data(member)
            if len(members) > 1:
                raise SiipipeError(f"the member {member.name} is not KML. Tell its publisher.")
    kml = [member for member in members if is_kml(member)]
    others = {name for m in set(members) - set(kml) for name in (m.name, m.stem)}
    if kml and options.layer not in others - {member.stem for member in kml}:
        from siipipe.readers.kml.reader import read_kml

        return mark_generated(read_kml(con, kml, options))

    from siipipe.readers.tabular import read_tabular

    reading = read_tabular(con, members, options)
    return reading if options.as_published else mark_generated(reading)
