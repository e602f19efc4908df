"""The staging table's contract, and what is particular to MySQL."""

import pytest

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.stores.database import mysql_staging
from siipipe.stores.opening import open_staging
from siipipe.table import table_of_rows
from tests.services.fixtures import workspace_with


@pytest.fixture
def staging(database_workspace):
    with open_staging(database_workspace) as opened:
        yield opened


def fill(staging, con, labels, rows, process="a", version="v1"):
    table = table_of_rows(con, dict.fromkeys(labels, "VARCHAR"), rows)
    return staging.fill(process, version, table)


def read(staging, con, process="a"):
    table = con.sql(f"FROM {staging.read(process, con)}")
    return table.columns, table.fetchall()


def test_a_table_is_filled_counted_read_and_dropped(staging, con):
    assert staging.version("a") is None
    fill(staging, con, ["old"], [("x",)])
    rows = [(str(number), "x" * 200) for number in range(6000)]
    assert fill(staging, con, ["FinalKey", "name"], rows, version="v2") == 6000
    assert (staging.version("a"), read(staging, con)) == ("v2", (["FinalKey", "name"], rows))
    staging.drop("a")
    staging.drop("a")
    assert staging.version("a") is None


def test_an_empty_table_keeps_its_columns(staging, con):
    assert fill(staging, con, ["a", "b"], []) == 0
    assert read(staging, con) == (["a", "b"], [])


def test_labels_and_values_come_back_exactly(staging, con):
    labels = ["Città", "CITTÀ", "citta", "a ", "`; --", "100%s", "😀", "#", "1", "x" * 99, "x" * 98]
    values = ["Città", "citta", "citta ", "", None, "NULL", "'", "\\", "\\'", "%s", "\0\x1a\n\r😀"]
    rows = [(value,) * len(labels) for value in [*values, '["a"]', "è" * 100_000]]
    fill(staging, con, labels, rows)
    assert read(staging, con) == (labels, rows)


@pytest.mark.parametrize("width", [150, 151, 1200])
def test_a_table_may_be_wide(staging, con, width):
    labels = [f"field {number}" for number in range(width)]
    rows = [("'\\" + "x" * 38,) * width, (None,) * width, ("y" * 300,) * width]
    fill(staging, con, labels, rows)
    assert read(staging, con) == (labels, rows)


def test_similar_and_long_process_names_have_their_own_tables(staging, con):
    names = ["città", "cittè", "n" * 199 + "1", "n" * 199 + "2"]
    for name in names:
        fill(staging, con, ["name"], [(name,)], process=name)
    assert [read(staging, con, name)[1] for name in names] == [[(name,)] for name in names]


@pytest.mark.services
def test_mysql_has_a_real_table_until_it_is_dropped(mysql, tmp_path, con):
    with open_staging(workspace_with(tmp_path, database=mysql.url)) as staging:
        before = mysql.tables()
        fill(staging, con, ["FinalKey", "name"], [("A1", "Nord")], process="Chargers")
        (table,) = mysql.tables() - before
        assert table.startswith("staging_chargers_")
        assert mysql.sql(f"SELECT FinalKey, name FROM {table}") == [("A1", "Nord")]
        staging.drop("Chargers")
        assert mysql.tables() == before


@pytest.mark.services
def test_mysql_names_the_setting_that_a_huge_record_needs(mysql, tmp_path, con):
    with open_staging(workspace_with(tmp_path, database=mysql.url)) as staging:
        with pytest.raises(SiipipeError, match="max_allowed_packet"):
            fill(staging, con, ["wkt"], [("small",), ("x" * 17_000_000,)])
        assert staging.version("a") is None


@pytest.mark.services
def test_mysql_reports_a_connection_lost_while_reading(mysql, tmp_path, con, monkeypatch):
    def kill_after_one_row(con, columns, rows):
        next(rows)
        mysql.sql(f"KILL {staging.database.connection.connection().thread_id()}")
        list(rows)

    workspace = workspace_with(tmp_path, database=mysql.url)
    with pytest.raises(TemporaryError), open_staging(workspace) as staging:
        fill(staging, con, ["text"], [("x",)] * 3000)
        monkeypatch.setattr(mysql_staging, "table_of_rows", kill_after_one_row)
        read(staging, con)
