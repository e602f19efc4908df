"""`siipipe map` against Morph-KGC and maplib, whole command, on invented tables of three shapes."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Cost, fingerprint, measure
from benchmarks.usual_stack import morph_kgc, peer_python

TRIPLES = 1_000_000
MANY_TRIPLES = 10_000_000
COLUMNS = 9
COPIES = 4

_PREFIXES = """
@prefix rr: <http://www.w3.org/ns/r2rml#> .
@prefix rml: <http://semweb.mmlab.be/ns/rml#> .
@prefix ql: <http://semweb.mmlab.be/ns/ql#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix ex: <http://example.org/ns#> .
"""

# maplib reads no R2RML, so this says the same with its templates and Polars' joins.
_MAPLIB = """
import sys, polars as pl
from maplib import Model

tables = {name: pl.read_csv(f"{name}.csv", infer_schema=False) for name in sys.argv[1:]}
iri = lambda name: pl.lit(f"http://example.org/{name}/") + pl.col("id")
model = Model()
for name, table in tables.items():
    types = {column: "xsd:string" for column in table.columns if column[:4] in ("text", "name")}
    if "sockets" in table.columns:
        types["sockets"] = "xsd:integer"
        table = table.cast({"sockets": pl.Int64})
    for parent in (one for one in tables if f"{one}_code" in table.columns):
        codes = tables[parent].select(pl.col("code"), iri(parent).alias(parent))
        table = table.join(codes, left_on=f"{parent}_code", right_on="code")
        types[parent] = "ottr:IRI"
    parameters = ", ".join(f"{kind} ?{column}" for column, kind in types.items())
    triples = ", ".join(f"ottr:Triple(?s, ex:{column}, ?{column})" for column in types)
    model.add_template(
        f"@prefix ex: <http://example.org/ns#> . ex:{name} [ ottr:IRI ?s, {parameters} ] ::"
        f" {{ ottr:Triple(?s, rdf:type, ex:{name.title()}), {triples} }} ."
    )
    model.map(f"http://example.org/ns#{name}", table.select(iri(name).alias("s"), *types))
model.write("maplib.nt", format="ntriples")
"""

Table = Iterable[list[object]]


def triples_map(table: str, objects: dict[str, str]) -> str:
    pairs = "".join(
        f";\n  rr:predicateObjectMap [ rr:predicate ex:{name} ; rr:objectMap [ {term} ] ]"
        for name, term in objects.items()
    )
    return (
        f'ex:{table} a rr:TriplesMap ; rr:logicalTable [ rr:tableName "{table}" ] ;\n'
        f'  rr:subjectMap [ rr:template "http://example.org/{table}/{{id}}" ;'
        f" rr:class ex:{table.title()} ] {pairs} .\n"
    )


def places(count: int, copies: int = 1) -> Iterator[list[object]]:
    yield ["id", "sockets", *(f"text{column}" for column in range(1, COLUMNS))]
    for _ in range(copies):
        for n in range(count):
            texts = [f"Località {column} n. {n * 7919 % 1_000_003}" for column in range(1, COLUMNS)]
            if n % 100 == 0:
                texts[0] = f'Bar "Sport", {n}'
            yield [f"P{n}", n % 8 + 1, *texts]


def wide(triples: int, copies: int = 1) -> tuple[str, dict[str, Table]]:
    objects = {f"text{column}": f'rr:column "text{column}"' for column in range(1, COLUMNS)}
    objects["sockets"] = 'rr:column "sockets" ; rr:datatype xsd:integer'
    return triples_map("place", objects), {"place": places(triples // (COLUMNS + 1), copies)}


def duplicates(triples: int) -> tuple[str, dict[str, Table]]:
    return wide(triples, COPIES)


def joins(triples: int) -> tuple[str, dict[str, Table]]:
    """Each stop is on a street and in a district. The parents give a tenth of the triples."""
    stops, parents = triples * 9 // 40, triples // 40
    objects = {"name": 'rr:column "name"'}
    links = {
        parent: f"rr:parentTriplesMap ex:{parent} ;"
        f' rr:joinCondition [ rr:child "{parent}_code" ; rr:parent "code" ]'
        for parent in ("street", "district")
    }
    model = triples_map("stop", objects | links)
    tables: dict[str, Table] = {
        "stop": _with_header(
            ["id", "name", "street_code", "district_code"],
            ([n, f"Fermata {n}", f"C{n * 31 % parents}", f"C{n % parents}"] for n in range(stops)),
        )
    }
    for parent in links:
        model += triples_map(parent, objects)
        rows = ([n, f"C{n}", f"Nome {n}"] for n in range(parents))
        tables[parent] = _with_header(["id", "code", "name"], rows)
    return model, tables


def _with_header(header: list[object], rows: Table) -> Table:
    yield header
    yield from rows


def write_inputs(folder: Path, model: str, tables: dict[str, Table]) -> None:
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / "model.ttl").write_text(_PREFIXES + model)
    # Morph-KGC reads several files only through RML's way of naming them.
    source = r'rml:logicalSource [ rml:source "\1.csv" ; rml:referenceFormulation ql:CSV ]'
    rml = re.sub(r'rr:logicalTable \[ rr:tableName "(\w+)" \]', source, model)
    (folder / "rml.ttl").write_text(_PREFIXES + rml)


def run_siipipe(folder: Path, tables: Iterable[str]) -> Cost:
    command = [Path(sys.executable).with_name("siipipe"), "map", "model.ttl", "-o", "ours.nt"]
    return measure([*command, *(f"--table={name}.csv" for name in tables)], folder)


def run_peers(folder: Path, tables: Iterable[str]) -> dict[str, Cost]:
    """By the file that each writes."""
    return {
        "morph.nt": morph_kgc(folder, "rml.ttl", "morph.nt"),
        "maplib.nt": measure([peer_python("maplib"), "-c", _MAPLIB, *tables], folder),
    }


def main() -> None:
    print("| Shape | Triples | siipipe | Morph-KGC | Times as fast | maplib | Times as fast |")
    print("|---|---|---|---|--:|---|--:|")
    shapes = {"one wide table": wide, "joins": joins, f"each row {COPIES} times": duplicates}
    runs = [(name, shape, TRIPLES) for name, shape in shapes.items()]
    for name, shape, triples in [*runs, ("one wide table", wide, MANY_TRIPLES)]:
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            model, tables = shape(triples)
            write_inputs(folder, model, tables)
            ours, found = run_siipipe(folder, tables), fingerprint(folder / "ours.nt")
            assert found[:2] == (triples, triples), f"{name}: {found[0]:,} lines"
            cells = [name, f"{triples:,}", str(ours)]
            for out, theirs in (run_peers(folder, tables) if triples == TRIPLES else {}).items():
                assert fingerprint(folder / out) == found, f"{name}: {out} differs"
                cells += [str(theirs), f"{theirs.seconds / ours.seconds:.1f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
