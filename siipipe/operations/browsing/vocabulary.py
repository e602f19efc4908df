"""The classes and properties that a workspace's graph has, and example queries made from them."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from siipipe import sql
from siipipe.graphs.feed import live_graph
from siipipe.graphs.patch import lines_sql
from siipipe.prefixes import expand, process_prefixes
from siipipe.workspace.layout import Process, WorkspaceFolder
from siipipe.workspace.links import Links

_TYPE, _LABEL = f"<{expand('rdf:type')}>", f"<{expand('rdfs:label')}>"
_COLUMNS_SHOWN = 5
_GENERAL = {
    "Records of each class": """\
SELECT ?class (COUNT(*) AS ?records) WHERE {
  ?record a ?class
}
GROUP BY ?class
ORDER BY DESC(?records)""",
    "Triples in each graph": """\
SELECT ?graph (COUNT(*) AS ?triples) WHERE {
  GRAPH ?graph { ?s ?p ?o }
}
GROUP BY ?graph
ORDER BY DESC(?triples)""",
}
_IN_EACH_AREA = """\
SELECT ?area ?name (COUNT(*) AS ?records) WHERE {
  ?record gis:sfWithin ?area .
  OPTIONAL { ?area rdfs:label ?name }
}
GROUP BY ?area ?name
ORDER BY DESC(?records)"""


class _Use(NamedTuple):
    """Of one property in one graph. For `rdf:type`, of one class."""

    property: str
    record_class: str | None
    triples: int
    is_value: bool  # and not an IRI
    is_number: bool


class Vocabulary(NamedTuple):
    prefixes: dict[str, str]
    classes: list[tuple[str, int]]
    properties: list[tuple[str, int]]
    examples: dict[str, str]


def vocabulary_of(workspace: WorkspaceFolder) -> Vocabulary:
    processes = workspace.choose()
    prefixes = process_prefixes(workspace.settings.base_iri, [one.name for one in processes])
    by_process = [(one, _live_uses(one)) for one in (*processes, *map(Links.of, processes))]
    classes, properties = Counter[str](), Counter[str]()
    for use in (use for _, uses in by_process for use in uses):
        counter = classes if use.record_class else properties
        counter[_short(use.record_class or use.property, prefixes)] += use.triples
    examples = _own_examples(by_process, prefixes)
    examples |= {"Records in each area": _IN_EACH_AREA} if "gis:sfWithin" in properties else {}
    used = {name.partition(":")[0] for name in (*classes, *properties)}
    shown = {prefix: iri for prefix, iri in sorted(prefixes.items()) if prefix in used}
    return Vocabulary(
        shown, sorted(classes.items()), sorted(properties.items()), examples | _GENERAL
    )


def _own_examples(
    by_process: list[tuple[Process, list[_Use]]], prefixes: dict[str, str]
) -> dict[str, str]:
    """The records of the first process and, if one has a field of numbers, the largest of those."""
    examples: dict[str, str] = {}
    for process, uses in by_process:
        graph = live_graph(process)
        values = [use.property for use in uses if use.is_value]
        if graph and values and not examples:
            shown = [_short(iri, prefixes) for iri in values[:_COLUMNS_SHOWN]]
            examples[f"Records of {process.name}"] = _listing(graph.manifest.graph, shown)
        own = f"<{prefixes.get(process.name)}"
        if number := next((u for u in uses if u.is_number and u.property.startswith(own)), None):
            name = _short(number.property, prefixes)
            return examples | {f"The largest {name}": _largest(name)}
    return examples


def _listing(graph: str, properties: list[str]) -> str:
    variables = {
        name: re.sub(r"\W", "_", re.split("[:#/]", name.rstrip(">"))[-1]) for name in properties
    }
    first, *others = (f"?record {name} ?{variable}" for name, variable in variables.items())
    lines = [first, *(f"OPTIONAL {{ {pattern} }}" for pattern in others)]
    body = "".join(f"    {line}\n" for line in lines)
    return f"SELECT * WHERE {{\n  GRAPH <{graph}> {{\n{body}  }}\n}}\nLIMIT 100"


def _largest(name: str) -> str:
    body = f"  ?record {name} ?value .\n  OPTIONAL {{ ?record rdfs:label ?name }}\n"
    return f"SELECT * WHERE {{\n{body}}}\nORDER BY DESC(?value)\nLIMIT 20"


def _short(term: str, prefixes: dict[str, str]) -> str:
    name = re.fullmatch(r"<(.*[/#])(\w[\w-]*)>", term)
    for prefix, iri in prefixes.items():
        if name and name[1] == iri:
            return f"{prefix}:{name[2]}"
    return term


def _live_uses(process: Process) -> list[_Use]:
    graph = live_graph(process)
    has_triples = graph and graph.manifest.triples and process.current.exists()
    return _uses_in(process.current, graph.manifest.digest) if graph and has_triples else []


@lru_cache(maxsize=1024)
def _uses_in(path: Path, _digest: str) -> list[_Use]:
    """The most used first."""
    with sql.connect() as con:
        rows = con.execute(f"""
            SELECT property, if(property = {sql.literal(_TYPE)}, object, NULL), count(*),
                bool_and(starts_with(object, '"')), bool_and(is_number)
            FROM (
                SELECT split_part(line, ' ', 2) AS property, split_part(line, ' ', 3) AS object,
                    suffix(line, '#integer> .') OR suffix(line, '#decimal> .') AS is_number
                FROM ({lines_sql([path])}))
            GROUP BY 1, 2 ORDER BY 3 DESC, property <> {sql.literal(_LABEL)}, 1, 2""").fetchall()
    return [_Use(*row) for row in rows]
