import pytest

from siipipe import sql
from siipipe.records.identity.row_numbers import is_row_number
from siipipe.table import table_of_rows
from tests.city import places, table


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("1 2 3 4", True),
        ("3 1 4 2", True),
        ("2 0 1 3", True),
        ("003 001 002", True),
        ("2.0 3.0 1.0", True),
        ("104 103 102 101", True),
        (" ".join(str(n) for n in range(100, 0, -1) if n != 50), True),
        ("1 2 5 9", False),
        ("503 501 504 502", False),
        ("1 2 2 3", False),
        ("A1 A2 A3", False),
        ("1 2 3 x", False),
        ("1", False),
    ],
)
def test_a_row_number_is_known_in_any_order(values, expected):
    with sql.connect() as con:
        columns = {"ordinal": "BIGINT", "f0": "VARCHAR"}
        assert (
            is_row_number(table_of_rows(con, columns, enumerate(values.split())), "f0") == expected
        )


def test_add_takes_no_row_number_for_a_key_and_the_iris_outlive_a_renumbering(city):
    def numbered(rows):
        rows = [row | {"ID": number} for number, row in enumerate(rows, 1)]
        return table(sorted(rows, key=lambda row: row["NOME"]))

    city.write("source.csv", numbered(places(50)))
    city.ok("add", "p", "source.csv")
    city.run()
    before = city.values("v:organization-name")
    city.run(numbered(places(50)[1:]))
    assert city.values("v:organization-name").items() < before.items()
