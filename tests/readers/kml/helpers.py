"""Small KML files, and their records as dictionaries."""

from pathlib import Path

from siipipe import sql
from siipipe.readers.contract import READ_COLUMNS, ReadOptions
from siipipe.readers.reading import read_source


def document(body):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n{body}\n</Document></kml>'


def read_file(path, **options):
    """The reading, and each record's columns and fields, without the empty ones."""
    with sql.connect() as con:
        _, reading = read_source(con, str(path), Path(), ReadOptions(**options))
        rows = con.execute(f"SELECT * FROM {reading.table} ORDER BY ordinal").fetchall()
    names = [*READ_COLUMNS, *reading.labels]
    records = [dict(zip(names[2:], row[2:], strict=True)) for row in rows]
    return reading, [{k: v for k, v in record.items() if v is not None} for record in records]


def read_text(folder, text, **options):
    path = folder / "places.kml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_file(path, **options)
