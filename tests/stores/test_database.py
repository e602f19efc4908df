"""The database's contract, and what is particular to MySQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from siipipe.errors import SiipipeError
from siipipe.stores.database import schema
from siipipe.stores.opening import open_database
from tests.services.fixtures import workspace_with

STREETS = [
    ("RT2", "VIA DELL'OLMO 100% \\", "Città", "3/r", 11.123456789012, 43.7731234567),
    ("RT1", "VIA PRIMA", None, None, None, None),
]


@pytest.fixture
def database(database_workspace):
    with open_database(database_workspace) as opened:
        yield opened


def error(identifier, process="a", **values):
    row = {"id": identifier, "process": process, "phase": "A", "step": "Download"}
    return (
        row | {"kind": "errorHTTP", "time": identifier, "message": "404", "offline": False} | values
    )


def test_an_update_keeps_the_other_columns(database_workspace):
    with open_database(database_workspace) as database:
        database.update_process("a", records=3, source="x" * 5000)
        database.update_process("a", records=4)
    with open_database(database_workspace) as database:
        row = database.processes()["a"]
    assert (row["records"], row["source"], row["error"]) == (4, "x" * 5000, False)


def test_names_that_differ_in_case_or_accent_are_different_processes(database):
    names = ["Città", "citta", "CITTÀ", "n" * 200]
    for number, name in enumerate(names):
        database.update_process(name, records=number)
        database.add_error(error(str(number), name))
    assert [database.processes()[name]["records"] for name in names] == [0, 1, 2, 3]
    assert [row["id"] for row in database.errors("citta")] == ["1"]


def test_the_flag_stays_until_every_error_is_resolved(database):
    message = "😀 '\\' %s " * 20_000
    for row in (error("2"), error("1", message=message), error("1", message="again")):
        database.add_error(row)
    assert [row["message"] for row in database.errors()] == [message, "404"]
    database.resolve_errors("a", ["1"], "then")
    assert database.processes()["a"]["error"] is True
    assert [row["id"] for row in database.errors("a", only_open=True)] == ["2"]
    database.resolve_errors("a", ["2"], "now")
    assert database.processes()["a"]["error"] is False
    assert [row["resolved"] for row in database.errors("a")] == ["then", "now"]


def test_a_register_is_replaced_by_its_next_edition(database):
    assert database.streets("a.csv", "one") == database.existing_streets() == []
    database.replace_streets("a.csv", "one", STREETS[:1])
    database.replace_streets("b.csv", "one", STREETS[1:])
    database.replace_streets("a.csv", "two", STREETS)
    assert database.streets("a.csv", "one") == database.existing_streets() == []
    assert database.streets("a.csv", "two") == STREETS
    assert database.streets("b.csv", "one") == STREETS[1:]


def test_many_threads_may_set_up_and_write_at_once(database_workspace):
    def work(number):
        with open_database(database_workspace) as database:
            database.replace_streets("a.csv", "one", STREETS)
            database.add_error(error(str(number), f"p{number % 2}"))
            database.resolve_errors(f"p{number % 2}", [str(number)], "now")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(12)))
    with open_database(database_workspace) as database:
        assert (len(database.errors()), database.streets("a.csv", "one")) == (12, STREETS)
        assert not any(row["error"] for row in database.processes().values())


def test_an_older_schema_is_migrated_with_its_rows(database_workspace, monkeypatch):
    def indexed(database):
        return [index.columns for index in database.connection.get_indexes("errors")]

    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
        with open_database(database_workspace) as database:
            database.add_error(error("1"))
            assert ["process", "resolved"] not in indexed(database)
    with open_database(database_workspace) as database:
        assert ["process", "resolved"] in indexed(database)
        assert len(database.errors()) == 1
    monkeypatch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
    with pytest.raises(SiipipeError, match="newer siipipe"), open_database(database_workspace):
        pass


def test_a_dropped_table_is_made_again(database_workspace):
    with open_database(database_workspace) as database:
        database.connection.execute_sql("DROP TABLE errors")
    with open_database(database_workspace) as database:
        assert database.errors() == []


def test_a_current_schema_does_not_import_the_migration_library(tmp_path):
    (tmp_path / "luigi.cfg").touch()
    script = """if True:
        import sys
        from siipipe.stores.opening import open_database
        from siipipe.workspace.layout import open_workspace
        with open_database(open_workspace()):
            print("playhouse.migrate" in sys.modules)"""
    runs = [subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) for _ in "12"]
    assert [output.strip() for output in runs] == [b"True", b"False"]


def test_a_damaged_sqlite_file_is_named(tmp_path):
    workspace = workspace_with(tmp_path)
    workspace.stores.mkdir(parents=True)
    (workspace.stores / "siipipe.sqlite").write_text("not a database" * 100)
    with pytest.raises(SiipipeError, match=r"siipipe\.sqlite"), open_database(workspace):
        pass


@pytest.mark.services
@pytest.mark.parametrize("table", ["ProcessManager", "errors", "processmanager"])
def test_mysql_leaves_a_foreign_table_alone(mysql, tmp_path, table):
    mysql.sql(f"CREATE TABLE {table} (process VARCHAR(300), error TEXT)")
    workspace = workspace_with(tmp_path, database=mysql.url)
    with pytest.raises(SiipipeError, match=f"`{table}`.*table_prefix"), open_database(workspace):
        pass
    assert mysql.tables() == {table}
    with open_database(workspace_with(tmp_path, database=mysql.url, table_prefix="sii_")) as ours:
        ours.add_error(error("1"))
    assert mysql.sql(f"SELECT * FROM {table}") == []
    assert mysql.sql("SELECT process, error FROM sii_ProcessManager") == [("a", 1)]


@pytest.mark.services
def test_mysql_reads_a_foreign_toponimo_and_never_fills_it(mysql, tmp_path):
    mysql.sql("CREATE TABLE toponimo (COD_TOP CHAR(15), EXT_NAME TEXT) CHARSET latin1")
    mysql.sql("INSERT INTO toponimo VALUES ('RT1', 'PIAZZA DELLA LIBERTÀ'), ('RT2', NULL)")
    with open_database(workspace_with(tmp_path, database=mysql.url)) as database:
        assert [row[:2] for row in database.existing_streets()] == [("RT1", "PIAZZA DELLA LIBERTÀ")]
        with pytest.raises(SiipipeError, match="table_prefix"):
            database.replace_streets("a.csv", "one", STREETS)
    assert len(mysql.sql("SELECT * FROM toponimo")) == 2
