"""The record store's contract, and what is particular to HBase."""

import json
import time
from contextlib import closing

import pytest

from siipipe import sql
from siipipe.errors import SiipipeError, TemporaryError
from siipipe.records.stored import CHANGE_COLUMNS
from siipipe.stores.opening import open_records
from siipipe.stores.records import hbase
from siipipe.table import table_of_rows
from tests.services.fixtures import new_prefix, on_servers, running, workspace_with
from tests.services.relay import Cut, relay

V1, V2, V3 = (f"2027-01-0{day}T000000.000" for day in (1, 2, 3))


@pytest.fixture(params=["embedded", *on_servers("hbase")])
def store(request, tmp_path):
    url = "" if request.param == "embedded" else running("hbase").url
    with open_records(workspace_with(tmp_path, records=url)) as opened:
        yield opened


@pytest.fixture
def process():
    return f"{new_prefix()}città"


@pytest.fixture
def append(con, tmp_path, process):
    def append_records(store, version, *records, name=process):
        rows = [
            tuple(({"change": "added", "version": version} | record).get(c) for c in CHANGE_COLUMNS)
            for record in records
        ]
        table = table_of_rows(con, dict.fromkeys(CHANGE_COLUMNS, "VARCHAR"), rows)
        con.execute(f"COPY {table} TO {sql.literal(tmp_path / 'changes.parquet')}")
        store.append(name, version, tmp_path / "changes.parquet")
        return rows

    return append_records


@pytest.fixture
def read(con, process):
    def read_records(store, *versions, columns="key, change, name"):
        records = store.read(process, versions, con)
        return con.execute(f"SELECT {columns} FROM {records} ORDER BY key").fetchall()

    return read_records


def many(count):
    return [{"key": f"{number:05}", "name": "x" * 100} for number in range(count)]


def test_a_new_store_is_empty(store, process, read):
    assert store.versions(process) == set()
    assert read(store) == []


def test_each_version_gives_the_last_row_of_each_key(store, process, append, read):
    append(store, V1, {"key": "A", "name": "one", "note": "goes"}, {"key": "B", "name": "b"})
    append(store, V2, {"key": "A", "change": "modified"}, {"key": "B", "change": "removed"})
    append(store, V3, {"key": "B", "name": "back"})
    assert store.versions(process) == {V1, V2, V3}
    assert read(store, V1) == [("A", "added", "one"), ("B", "added", "b")]
    assert read(store, V1, V2) == [("A", "modified", None), ("B", "removed", None)]
    assert read(store, V1, V3) == [("A", "added", "one"), ("B", "added", "back")]
    assert read(store, V1, V2, V3, columns="note, version") == [(None, V2), (None, V3)]


def test_every_version_is_kept(store, append, read):
    versions = [f"2027-01-01T0000{second:02}.000" for second in range(8)]
    for version in versions:
        append(store, version, {"key": "A", "name": version})
    for count, version in enumerate(versions, 1):
        assert read(store, *versions[:count], columns="name") == [(version,)]


def test_values_come_back_exactly(store, append, read):
    fields = '{"b:c": "1.50",  "Città": "\\u00e0 \\"x\\"", "": "\\n"}'
    keys = ["a", "A", "a ", "à", "a/b#c", "😀", "k" * 40_000 + "1", "k" * 40_000 + "2"]
    records = [{"key": key, "fields": fields, "note": "", "name": "\0\u2028'\\"} for key in keys]
    rows = append(store, V1, *records, {"key": "long", "wkt": "è" * 6_000_000})
    assert read(store, V1, columns=", ".join(CHANGE_COLUMNS)) == sorted(rows)


def test_a_version_may_be_empty_or_written_twice(store, process, append, read):
    append(store, V1, *many(9000))
    append(store, V1, *many(9000))
    append(store, V2)
    assert store.versions(process) == {V1, V2}
    assert len(read(store, V1, V2)) == 9000


def test_forgetting_leaves_other_processes(store, process, append, read):
    append(store, V1, {"key": "A", "name": "wrong"}, {"key": "stray"})
    append(store, V2, {"key": "B"}, name=f"{process}2")
    store.forget(process)
    assert (store.versions(process), store.versions(f"{process}2")) == (set(), {V2})
    append(store, V1, {"key": "A"})
    assert read(store, V1) == [("A", "added", None)]


@pytest.fixture
def table():
    with closing(running("hbase").connect()) as connection:
        yield connection.table("servizi")


@pytest.fixture
def hbase_store(tmp_path):
    with open_records(workspace_with(tmp_path, records=running("hbase").url)) as opened:
        yield opened


@pytest.mark.services
def test_hbase_has_a_readable_column_for_each_field(hbase_store, table, process, append):
    append(hbase_store, V1, {"key": "A1", "fields": json.dumps({"VIA": "Più"}), "lat": "43.7"})
    cells = table.row(f"{process}/{V1}/A1", columns=["field", "record"])
    assert {name.decode(): value.decode() for name, value in cells.items()} == {
        "field:VIA": "Più",
        "record:key": "A1",
        "record:change": "added",
        "record:lat": "43.7",
        "record:process": process,
        "record:dataInserimento": V1,
    }


@pytest.mark.services
def test_hbase_hides_a_half_written_version(
    hbase_store, tmp_path, table, process, append, read, monkeypatch
):
    monkeypatch.setattr("siipipe.stores.records.hbase._WRITERS", 1)  # so the first batch arrives
    append(hbase_store, V1, {"key": "A"})
    with (
        relay(running("hbase"), Cut(b"mutateRows", 2, for_good=True)) as url,
        open_records(workspace_with(tmp_path, records=url)) as failing,
        pytest.raises(TemporaryError),
    ):
        append(failing, V2, *many(5000))
    assert table.row(f"{process}/{V2}/00000")
    assert hbase_store.versions(process) == {V1}
    append(hbase_store, V3, {"key": "B"})
    assert read(hbase_store, V1, V3, columns="key") == [("A",), ("B",)]


@pytest.mark.services
@pytest.mark.parametrize("call", [b"mutateRows", b"scannerGetList"])
def test_hbase_survives_a_dropped_connection(tmp_path, append, read, call):
    cut = Cut(call, 2)
    with (
        relay(running("hbase"), cut) as url,
        open_records(workspace_with(tmp_path, records=url)) as store,
    ):
        append(store, V1, *many(5000))
        assert len(read(store, V1)) == 5000
    assert cut.happened


@pytest.mark.services
def test_hbase_survives_a_pause_that_outlasts_scanner_and_connection(
    hbase_store, append, read, monkeypatch
):
    append(hbase_store, V1, *many(5000))

    def slowly(con, columns, rows):
        first = next(rows)
        time.sleep(6)
        return table_of_rows(con, columns, [first, *rows])

    monkeypatch.setattr(hbase, "table_of_rows", slowly)
    assert len(read(hbase_store, V1)) == 5000


@pytest.mark.services
def test_hbase_notices_a_lost_row(hbase_store, table, process, append, read):
    append(hbase_store, V1, {"key": "A"}, {"key": "B"})
    table.delete(f"{process}/{V1}/B")
    with pytest.raises(SiipipeError, match="siipipe reload"):
        read(hbase_store, V1)
