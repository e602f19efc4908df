"""Makes a process's own R2RML model from a template."""

import re

from pyoxigraph import Literal, RdfFormat, parse

from siipipe.errors import SiipipeError

_RR = "http://www.w3.org/ns/r2rml#"
_KEY = "{FinalKey}"


def instantiate(template: str, process: str, iri: str | None) -> str:
    """Put the process's name in place of X. `iri`, an R2RML template, names the services."""
    if iri:
        in_turtle = str(Literal(iri))[1:-1]
        template = re.sub(r'(?<=["/#])X/\{FinalKey\}', lambda _: in_turtle, template)
        # A query that keeps only the key and a few columns, to save memory, needs those of `iri`.
        template = re.sub(r'"SELECT FinalKey(, \w+)+ FROM X\b', '"SELECT * FROM X', template)
    # As a path segment or a table, and never as a column, which a source may well call X.
    template = re.sub(r'(?<=["</#])X(?=/)', process, template)
    return re.sub(r'(tableName\s+")X(?=")', lambda table: table[1] + process, template)


def service_template(model: str, name: str, iri: str | None) -> str:
    """The template of the model's services: the shortest one that has the key or `iri`."""
    triples = list(parse(model, RdfFormat.TURTLE, base_iri="urn:siipipe:model"))
    subject_maps = {one.object for one in triples if one.predicate.value == _RR + "subjectMap"}
    templates = [
        str(one.object.value)
        for one in triples
        if one.subject in subject_maps
        and one.predicate.value == _RR + "template"
        and isinstance(one.object, Literal)
    ]
    keyed = [text for text in templates if _KEY.lower() in text.lower() or (iri and iri in text)]
    if not (keyed or len(set(templates)) == 1):
        raise SiipipeError(
            f"{name}: cannot tell which subjects are the services, to give them what the process"
            f" file adds. Put {_KEY} in their rr:template."
        )
    return min(keyed or templates, key=len)
