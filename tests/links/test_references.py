import pytest

from siipipe.links.references import find_references
from siipipe.table import table_of_rows
from tests.links.tables import rows


@pytest.mark.parametrize(
    ("values", "targets", "found"),
    [
        (["a", "B", None], ["a", "b"], ["a", None]),
        (["12.0", "12.5"], ["12"], ["12", None]),
        (["7"], ["007"], ["007"]),
        (["007"], ["7"], ["7"]),
        (["007", "08"], ["7", "08"], [None, "08"]),
        (["7"], ["07", "007"], [None]),
        (["7"], ["07", "7"], ["7"]),
        (["a"], ["a", "a"], [None]),
    ],
)
def test_a_value_links_only_to_the_one_record_that_has_it(con, values, targets, found):
    columns = {"key": "VARCHAR", "value": "VARCHAR"}
    own = table_of_rows(con, columns, enumerate(values))
    others = table_of_rows(con, columns, zip(targets, targets, strict=True))
    assert [target for _, _, target in rows(find_references(own, others))] == found
