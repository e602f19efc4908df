import pytest
from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml import parallel
from siipipe.readers.reading import read_records
from tests.city import kml, places


def test_several_processes_read_what_one_does(tmp_path, monkeypatch):
    rows = [row | {f"F{n % 40}": "x"} for n, row in enumerate(places(100))]
    path = tmp_path / "doc.kml"
    path.write_text(kml(rows).replace("<Placemark>", "<Folder><name>A</name></Folder><Placemark>"))

    def table():
        with sql.connect() as con:
            reading = read_records(con, [path], ReadOptions())
            return replace(reading, table=reading.labels), con.execute(
                f"FROM {reading.table} ORDER BY ordinal"
            ).fetchall()

    alone = table()
    monkeypatch.setattr(parallel, "BYTES_PER_SHARE", 100)
    monkeypatch.setattr(parallel.os, "cpu_count", lambda: 3)
    assert table() == alone
    path.write_text(kml(rows)[:-30])
    with pytest.raises(SiipipeError, match="cut short"):
        table()
