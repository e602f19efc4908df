"""Runs models the two ways that users do, and reads the result with an independent parser."""

from pathlib import Path

import typer
from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, parse
from typer.testing import CliRunner

from siipipe import sql
from siipipe.cli.map import map_command
from siipipe.mapping.engine import GraphReport, write_graph
from siipipe.mapping.model.reader import read_model
from siipipe.table import Table, table_of_rows

BASE = "http://example.org/r/"
EX = "http://example.org/ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
PREFIXES = f"""
@prefix rr: <http://www.w3.org/ns/r2rml#> .
@prefix xsd: <{XSD}> .
@prefix ex: <{EX}> .
"""


def model(*objects: str, subject: str = 'rr:template "{id}"', table: str = "") -> str:
    """One triples map, which gives its n-th object the predicate ex:p<n>."""
    pairs = "".join(
        f"; rr:predicateObjectMap [ rr:predicate ex:p{number} ; rr:objectMap [ {text} ] ]"
        for number, text in enumerate(objects)
    )
    table = table or 'rr:tableName "t"'
    return f"{PREFIXES} <#Map> rr:logicalTable [ {table} ] ; rr:subjectMap [ {subject} ] {pairs} ."


def in_pipeline(
    folder: Path, text: str, columns: str, rows: list, process: str = "chargers"
) -> tuple[list[str], GraphReport]:
    """The sorted lines of a staging table's graph. The first column is the key."""
    out, names = folder / "graph.nt", columns.split()
    with sql.connect() as con:
        made = table_of_rows(con, dict.fromkeys(names, "VARCHAR"), rows)
        con.execute(f"ALTER TABLE {made} RENAME TO staging")
        con.execute("CREATE TABLE secrets AS SELECT 'hidden' AS id")
        report = write_graph(
            read_model(text, "model.ttl"),
            Table(con, "staging"),
            out,
            base_iri=BASE,
            table_aliases=[process, "staging", "t"],
            key_column=names[0],
        )
        assert con.execute("SHOW TABLES").fetchall() == [("secrets",), ("staging",)]
    lines = lines_of(out.read_bytes().decode())
    assert report.triples == len(lines)
    return lines, report


def run_map(*arguments: object):
    """`siipipe map`, in this process. A SiipipeError is raised, not printed."""
    app = typer.Typer()
    app.command()(map_command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def mapped(folder: Path, text: str, *arguments: object) -> list[str]:
    (folder / "model.ttl").write_text(text, encoding="utf-8")
    return lines_of(run_map(folder / "model.ttl", "--base", BASE, *arguments).stdout)


def mapped_csv(folder: Path, text: str, **tables: str) -> list[str]:
    for name, content in tables.items():
        (folder / f"{name}.csv").write_text(content, encoding="utf-8")
    return mapped(folder, text, *(f"--table={folder / name}.csv" for name in tables))


def lines_of(text: str) -> list[str]:
    lines = text.split("\n")[:-1]
    assert len(lines) == len(set(parse(text, RdfFormat.N_QUADS))), "a line is there twice"
    return sorted(lines)


def objects_of(lines: list[str]) -> list[str]:
    return [line.split(" ", 2)[2].removesuffix(" .") for line in lines]


def canonical(text: str) -> set[str]:
    dataset = Dataset(parse(text, RdfFormat.N_QUADS))
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return set(map(str, dataset))
