"""The W3C R2RML test cases, through `siipipe map`, on MariaDB and on SQLite.

Case 0011a expects triples from `{FirstName}` for a column `"FirstName"`, against R2RML section 5:
"delimited identifiers that are not all-upper-case are not equivalent to any undelimited
identifiers". Case 0002f follows that passage. docs/r2rml.md gives the rule that meets both.
"""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from pyoxigraph import RdfFormat, Store

from siipipe.errors import SiipipeError
from tests.mapping.helpers import canonical, run_map
from tests.shared_files import SHARED, needs_shared

pytestmark = needs_shared

SUITE = SHARED / "r2rml-test-cases"
CASES = sorted(path.name for path in SUITE.glob("R2RMLTC*"))
# Each must fail for the reason that it tests, and not for some other.
REASONS = {
    "0002c": "no column `IDs`. Did you mean `ID`",
    "0002e": "no table `Students`. Did you mean `Student`",
    "0002f": '`Name` and `"Name"` are different columns',
    "0002g": "syntax",
    "0002h": "Duplicate column name 'ID'|two columns named `ID`",
    "0004b": "subject, column `StudentId`, cannot be an rr:Literal",
    "0007h": "graph, column `Name`, cannot be an rr:Literal",
    "0012c": "exactly one rr:subjectMap or rr:subject, and has 0",
    "0012d": "exactly one rr:subjectMap or rr:subject, and has 2",
    "0015b": "not a language tag",
    "0019b": "`Juan Daniel` does not make a valid IRI",
    "0020b": "`Emily Smith` does not make a valid IRI",
}
UNPADDED = "R2RMLTC0018a"  # SQLite does not pad a CHAR column


@cache
def manifest() -> dict[str, tuple[str, str, str | None]]:
    store = Store()
    store.load(path=SUITE / "manifest.ttl", format=RdfFormat.TURTLE, base_iri="http://w3c.example/")
    rows = store.query(
        """PREFIX t: <http://purl.org/NET/rdb2rdf-test#>
        PREFIX dc: <http://purl.org/dc/terms/>
        SELECT ?id ?script ?model ?output {
          ?case dc:identifier ?id ;
            t:database/t:sqlScriptFile ?script ; t:mappingDocument ?model .
          OPTIONAL { ?case t:output ?output ; t:hasExpectedOutput true }
        }"""
    )
    return {
        case.value: (script.value, model.value, output and output.value)
        for case, script, model, output in rows
    }


def script_of(case: str) -> str:
    return (SUITE / "databases" / manifest()[case][0]).read_text()


def check(case: str, url: str, out: Path, dialect: str) -> None:
    _, name, expected = manifest()[case]
    model = SUITE / case / name
    if (variant := model.with_stem(f"{model.stem}-{dialect}")).exists():
        model = variant
    arguments = (model, "--database", url, "--base", "http://example.com/base/", "-o", out)
    if expected:
        assert run_map(*arguments).exit_code == 0
        assert canonical(out.read_text()) == canonical((SUITE / case / expected).read_text())
    else:
        with pytest.raises(SiipipeError, match=REASONS[case.removeprefix("R2RMLTC")]):
            run_map(*arguments)
        assert not out.exists()


def test_the_suite_is_whole():
    assert sorted(manifest()) == CASES
    assert len(CASES) == 62


@pytest.mark.services
@pytest.mark.parametrize("case", CASES)
def test_on_mariadb(case, mysql, tmp_path):
    check(case, mysql(script_of(case)), tmp_path / "out.nq", "mysql")


@pytest.mark.parametrize("case", [case for case in CASES if case != UNPADDED])
def test_on_sqlite(case, tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        database.executescript(script_of(case).replace(" cascade", "").replace(" CASCADE", ""))
    check(case, f"sqlite:///{tmp_path}/db", tmp_path / "out.nq", "sqlite")
