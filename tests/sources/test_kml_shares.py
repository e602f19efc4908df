import pytest

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.sources import kml_shares
from siipipe.sources.contract import SOURCE_TABLE, ReadOptions
from siipipe.sources.reading import read_records
from tests.city import kml, places


def test_several_processes_read_what_one_does(tmp_path, monkeypatch):
    rows = [row | {f"F{n % 40}": "x"} for n, row in enumerate(places(100))]
    path = tmp_path / "doc.kml"
    path.write_text(kml(rows).replace("<Placemark>", "<Folder><name>A</name></Folder><Placemark>"))

    def table():
        with sql.connect() as con:
            reading = read_records(con, [path], ReadOptions())
            return reading, con.execute(f"FROM {SOURCE_TABLE} ORDER BY ordinal").fetchall()

    alone = table()
    monkeypatch.setattr(kml_shares, "BYTES_PER_SHARE", 100)
    monkeypatch.setattr(kml_shares.os, "cpu_count", lambda: 3)
    assert table() == alone
    path.write_text(kml(rows)[:-30])
    with pytest.raises(SiipipeError, match="cut short"):
        table()
