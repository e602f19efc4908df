"""Random models and rows give the triples that R2RML's own row-by-row algorithm gives.

The engine skips removing duplicates, and escaping, where it can prove that neither is needed.
"""

import json
import random
import re
from urllib.parse import quote

import pytest
from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from siipipe import sql
from siipipe.mapping import iris
from siipipe.mapping.datatypes import natural_text, scientific
from siipipe.table import table_of_rows
from tests.mapping.helpers import BASE, PREFIXES, XSD, in_pipeline

VALUES = ["x", "y", "xy", "x/y", "x%2Fy", "", "è", "a b", '"', "\\", "\n", None]
TEMPLATES = ["{a}", "{b}", "{id}", "x{a}", "{a}y", "{a}{b}", "{a}/{b}", "x/{id}", "x", "x/y"]


def fill(template: str, row: dict, *, is_iri: bool) -> NamedNode | Literal | None:
    if any(row[name] is None for name in re.findall(r"{(\w+)}", template)):
        return None
    if not is_iri:
        return Literal(template.format(**row))
    safe = {name: quote(value or "", safe="").replace("%C3%A8", "è") for name, value in row.items()}
    return NamedNode(BASE + template.format(**safe))


@pytest.mark.parametrize("seed", range(120))
def test_equal_to_the_plain_algorithm(tmp_path, seed):
    chance = random.Random(seed)
    values = chance.sample(VALUES, chance.randint(2, 6))
    rows = [
        {"id": f"k{n}", "a": chance.choice(values), "b": chance.choice(values)}
        for n in range(chance.randint(1, 7))
    ]
    subjects = chance.choices(TEMPLATES, k=chance.randint(1, 3))
    text, expected = PREFIXES, set()
    for number, subject in enumerate(subjects):
        text += f'ex:m{number} rr:logicalTable [ rr:tableName "t" ] ;'
        text += f' rr:subjectMap [ rr:template "{subject}" ]'
        for _ in range(chance.randint(1, 4)):
            predicate = chance.choice(["x", "x", "y", "{a}"])
            term, objects = random_object(chance, subjects, rows)
            text += f'; rr:predicateObjectMap [ rr:predicateMap [ rr:template "{predicate}" ] ;'
            text += f" rr:objectMap [ {term} ] ]"
            expected |= {
                (fill(subject, row, is_iri=True), fill(predicate, row, is_iri=True), value)
                for row, value in objects
            }
        text += " .\n"
    lines, _ = in_pipeline(tmp_path, text, "id a b", [list(row.values()) for row in rows])
    found = {tuple(quad.triple) for quad in parse("\n".join(lines), RdfFormat.N_TRIPLES)}
    assert found == {triple for triple in expected if None not in triple}


def random_object(chance: random.Random, subjects: list[str], rows: list[dict]) -> tuple[str, list]:
    """An object map, and each row with its objects."""
    kind = chance.choice(["IRI", "Literal", "parent", "join"])
    if kind in ("IRI", "Literal"):
        template = chance.choice(TEMPLATES)
        objects = [(row, fill(template, row, is_iri=kind == "IRI")) for row in rows]
        return f'rr:template "{template}" ; rr:termType rr:{kind}', objects
    parent = chance.randrange(len(subjects))
    term, pairs = f"rr:parentTriplesMap ex:m{parent}", [(row, row) for row in rows]
    if kind == "join":
        left, right = chance.choices(["a", "b", "id"], k=2)
        term += f' ; rr:joinCondition [ rr:child "{left}" ; rr:parent "{right}" ]'
        pairs = [(c, p) for c in rows for p in rows if c[left] is not None and c[left] == p[right]]
    return term, [(row, fill(subjects[parent], other, is_iri=True)) for row, other in pairs]


def evaluate(expression: str, values: list[str]) -> list[tuple]:
    with sql.connect() as con:
        table = table_of_rows(con, {"v": "VARCHAR"}, [[value] for value in values])
        return con.execute(f"SELECT v, {expression} FROM {table}").fetchall()


def test_iris_are_judged_as_the_store_judges_them():
    chance = random.Random(0)
    pieces = [*"/:?#@[]% <a1.è\ue000\x7f", "//", "%2F", "[::1]", ":80"]
    starts = ["http://", "http://h/", "a:", ""]
    texts = [chance.choice(starts) + "".join(chance.choices(pieces, k=4)) for _ in range(5000)]
    for text, is_valid in evaluate(iris.is_valid("v"), texts):
        assert is_valid == iris.is_iri(text), json.dumps(text)


def test_doubles_get_their_canonical_form():
    chance = random.Random(0)
    numbers = [0.0, 1.0, 30.0, -100.0, 1e21, 0.001] + [
        round(chance.uniform(-9, 9), chance.randint(0, 16)) * 10.0 ** chance.randint(-25, 25)
        for _ in range(2000)
    ]
    expression = scientific(natural_text("v", XSD + "double"))
    for text, found in evaluate(expression, list(map(repr, numbers))):
        assert re.fullmatch(r"-?0\.0E0|-?[1-9]\.(0|\d*[1-9])E(0|-?[1-9]\d*)", found)
        assert float(found) == float(text)
