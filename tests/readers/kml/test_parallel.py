import subprocess
import sys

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


SCRIPT = """
import multiprocessing, os, pathlib
from siipipe import sql
from siipipe.readers.contract import ReadOptions
from siipipe.readers.kml import parallel
from siipipe.readers.reading import read_records

def count():
    with sql.connect() as con:
        print(read_records(con, [pathlib.Path("doc.kml")], ReadOptions()).table.count(), flush=True)

parallel.BYTES_PER_SHARE, os.cpu_count = 100, lambda: 2
count()
worker = multiprocessing.get_context("fork").Process(target=count)  # as Luigi starts one
worker.start()
worker.join()
"""


def test_a_script_needs_no_main_guard_and_may_fork(tmp_path):
    (tmp_path / "doc.kml").write_text(kml(places(100)))
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("100\n100\n", "")
