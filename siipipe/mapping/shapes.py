"""A file of SHACL shapes, and what it finds in a graph."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyshacl
import rdflib
from pyshacl.errors import ReportableRuntimeError
from rdflib import RDF, SH, URIRef

from siipipe.errors import SiipipeError, did_you_mean

# With these, a node's verdict can depend on triples that do not start from it.
_LOOK_ELSEWHERE = {SH.inversePath, SH.targetNode, SH.targetObjectsOf}
# With these, it can depend on any triple at all.
_RUN_QUERIES = {SH.sparql, SH.target, SH.validator, SH.nodeValidator, SH.propertyValidator, SH.rule}


class Finding(NamedTuple):
    node: str
    property: str | None
    value: str | None
    is_violation: bool  # if not, it is a warning or a remark
    message: str


class Shapes:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        try:
            self.graph = rdflib.Graph().parse(data=text, format="turtle")
        except (SyntaxError, ValueError, IndexError, AssertionError) as error:
            cause = " ".join(str(error).split(" at ^ in")[0].split())
            raise SiipipeError(f"{name} is not valid Turtle: {cause}. Correct it.") from None
        self._terms = {term for triple in self.graph for term in triple if isinstance(term, URIRef)}
        self._refuse_misspelt_terms()

    @property
    def is_local(self) -> bool:
        """Whether a node is judged only by the triples that lead on from it."""
        return not self._terms & (_LOOK_ELSEWHERE | _RUN_QUERIES)

    def read(self, path: Path) -> rdflib.Graph:
        """An N-Triples file, without the properties that no shape looks at."""
        lines: Iterable[bytes] = path.read_bytes().splitlines()
        if not self._terms & {*_RUN_QUERIES, SH.closed}:
            wanted = {
                term.n3().encode() for term in (*self._terms, RDF.type, rdflib.RDFS.subClassOf)
            }
            lines = (line for line in lines if line.split(b" ", 2)[1] in wanted)
        return rdflib.Graph().parse(data=b"\n".join(lines), format="nt")

    def target_anything_in(self, data: rdflib.Graph) -> bool:
        shapes: Any = pyshacl.ShapesGraph(self.graph).shapes
        return SH.target in self._terms or any(shape.focus_nodes(data) for shape in shapes)

    def findings(self, data: rdflib.Graph) -> list[Finding]:
        logging.getLogger("pyshacl-validate").disabled = True  # it logs what it then raises
        try:
            report = pyshacl.validate(data, shacl_graph=self.graph, advanced=True, inplace=True)[1]
        except (ReportableRuntimeError, NotImplementedError, ValueError, re.error) as error:
            report = error
        if not isinstance(report, rdflib.Graph):
            cause = str(getattr(report, "message", report)).splitlines()[0].rstrip(".")
            raise SiipipeError(f"{self.name} is not valid SHACL: {cause}. Correct it.")
        return [_finding(report, result) for result in report.objects(None, SH.result)]

    def _refuse_misspelt_terms(self) -> None:
        """SHACL ignores a term that it does not know, so the shape would pass everything."""
        for term in sorted(self._terms):
            # `dir` does not list the words that Python reserves, such as `class` and `in`.
            if term.startswith(str(SH)) and (word := term.removeprefix(str(SH))) and word not in SH:
                known = [one.removeprefix(str(SH)) for one in dir(SH)]
                hint = did_you_mean(word, known).partition("There are")[0]
                raise SiipipeError(
                    f"{self.name}: SHACL has no `sh:{word}`. {hint or 'Correct it.'}"
                )


def _finding(report: rdflib.Graph, result: Any) -> Finding:
    path, value = report.value(result, SH.resultPath), report.value(result, SH.value)
    constraint = str(report.value(result, SH.sourceConstraintComponent)).rpartition("#")[2]
    return Finding(
        str(report.value(result, SH.focusNode)),
        str(path) if isinstance(path, URIRef) else None,
        None if value is None else str(value),
        report.value(result, SH.resultSeverity) == SH.Violation,
        min(map(str, report.objects(result, SH.resultMessage)), default=constraint),
    )
