"""A source that is several files becomes one zip."""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")


def write_zip(path: Path, members: Mapping[str, Path]) -> Path:
    """The members carry no date, so that the same content gives the same bytes."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            with member.open("rb") as content, archive.open(name, "w", force_zip64=True) as entry:
                shutil.copyfileobj(content, entry)
    return path
