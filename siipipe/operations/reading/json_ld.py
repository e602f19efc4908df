"""A graph as JSON-LD that reads as plain JSON: a node for each subject, and short keys."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import msgspec
from pyoxigraph import Literal, RdfFormat, parse

from siipipe.graphs.patch import lines_sql, write_lines
from siipipe.prefixes import PREFIXES, expand
from siipipe.sql import Connection, scratch_folder

_TYPE, _TEXT = expand("rdf:type"), expand("xsd:string")
_PLAIN = {_TEXT, expand("xsd:integer"), expand("xsd:boolean")}  # JSON has these itself
_SAFE_INTEGER = re.compile(r"0|-?[1-9]\d{0,14}")


def write_json_ld(con: Connection, triples: Path, out: IO[bytes]) -> None:
    in_order = scratch_folder(con) / "sorted.nt"
    write_lines(con, f"{lines_sql([triples])} ORDER BY line", in_order)
    kinds: dict[str, set[str]] = defaultdict(set)
    for triple in _triples(in_order):
        kinds[triple.predicate.value].add(_kind(triple.object))
    kinds.pop(_TYPE, None)
    keys = _keys(sorted(kinds))
    # Where all of a property's values are of one kind, the context says so once.
    implied = {
        iri: one for iri, (one, *others) in kinds.items() if not others and one not in _PLAIN
    }
    context = {
        key: {"@id": iri, "@type": implied[iri]} if iri in implied else iri
        for iri, key in keys.items()
    }
    out.write(b'{"@context": %b,\n"@graph": [' % msgspec.json.format(msgspec.json.encode(context)))
    for number, (subject, own) in enumerate(groupby(_triples(in_order), lambda one: one.subject)):
        node: dict[str, list[Any]] = defaultdict(list)
        for _, predicate, term, _ in own:
            if predicate.value == _TYPE:
                node["@type"].append(term.value)
            else:
                node[keys[predicate.value]].append(_value(term, predicate.value in implied))
        values = {key: found if found[1:] else found[0] for key, found in node.items()}
        out.write(b",\n" if number else b"\n")
        out.write(msgspec.json.encode({"@id": subject.value, **values}))
    out.write(b"\n]}\n")


def _triples(path: Path) -> Iterator[Any]:
    return parse(path=path, format=RdfFormat.N_TRIPLES, lenient=True)


def _kind(term: Any) -> str:
    if not isinstance(term, Literal):
        return "@id"
    return _TEXT if term.language else term.datatype.value


def _keys(properties: list[str]) -> dict[str, str]:
    """A property's last word or, if another has that too, the word after its prefix or a number."""
    keys: dict[str, str] = {}
    for iri in properties:
        word = re.sub(r"[^\w-]", "_", re.split(r"[#/:]", iri)[-1]) or "value"
        prefix = next(
            (name for name, start in PREFIXES.items() if iri.startswith(start)), len(keys)
        )
        # A key that is also a scheme, such as `mailto`, would change how IRIs are read.
        keys[iri] = (
            word if word not in (*keys.values(), "mailto", "urn", "tel") else f"{prefix}_{word}"
        )
    return keys


def _value(term: Any, is_implied: bool) -> Any:
    kind, text = _kind(term), term.value
    if is_implied:
        return text
    if kind == "@id":
        return {"@id": text}
    if term.language:
        return {"@value": text, "@language": term.language}
    if kind == expand("xsd:integer") and _SAFE_INTEGER.fullmatch(text):
        return int(text)
    if kind == expand("xsd:boolean") and text in ("true", "false"):
        return text == "true"
    return text if kind == _TEXT else {"@value": text, "@type": kind}
