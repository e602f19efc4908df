import pytest

from siipipe import sql
from siipipe.records.templates import template_sql


@pytest.mark.parametrize(
    ("template", "values", "expected"),
    [
        ("{A} {B}{C}", "Via 1 R", "Via 1R"),
        ("{A} {B}{C}", "Via - R", "Via R"),
        ("{A} {B}/{C}{D}", "Via 1 - R", "Via 1R"),
        ("{A}, {B}, {C}", "- b c", "b, c"),
        ("{A}, {B}, {C}", "a - c", "a, c"),
        ("Consolato {A}", "-", None),
        ("Sede {A} ({B})", "a -", "Sede a"),
        ("Sede {A} ({B})", "a b", "Sede a (b)"),
        ("{A}: {B} kW", "a -", "a"),
        ("{A} {B}", "- -", None),
        ("l'unico", "", "l'unico"),
    ],
)
def test_an_empty_field_drops_out_with_its_separator(template, values, expected):
    by_label = dict(zip("ABCD", values.split(), strict=False))
    query = template_sql(template, lambda label: f"nullif('{by_label[label]}', '-')")
    with sql.connect() as con:
        assert sql.scalar(con, f"SELECT {query}") == expected
