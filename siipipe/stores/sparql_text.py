"""What every triple store needs to write or read in SPARQL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import NamedNode, Store

from siipipe.errors import SiipipeError
from siipipe.stores.batches import whole_lines

# Strings, IRIs, comments, variables and prefixed names, inside which no word is a keyword.
_NOT_KEYWORDS = r"""
    (?P<quote>"{3}|'{3}|"|') (?:\\.|[^\\])*? (?P=quote) | <[^<>"{}|^`\s]*> | \#[^\n]*
    | [?$@]\w+ | [\w-]*+:[\w:%-]*"""
_TOKEN = re.compile(rf"{_NOT_KEYWORDS} | (?P<keyword>\w+)", re.VERBOSE | re.DOTALL)
_SERVICE = {"SERVICE": "GRAPH", "SILENT": ""}


def keywords(query: str) -> set[str]:
    return {token["keyword"].upper() for token in _TOKEN.finditer(query) if token["keyword"]}


def invalid_query(error: SyntaxError) -> SiipipeError:
    return SiipipeError(f"The query is not valid SPARQL: {error}")


def check_query(query: str) -> None:
    """Refuse anything but a query: Virtuoso would run an update that is sent as one."""
    local = _TOKEN.sub(lambda token: _SERVICE.get(token[0].upper(), token[0]), query)
    try:
        with suppress(RuntimeError):  # a function that only the server knows
            Store().query(local)
    except SyntaxError as error:
        raise invalid_query(error) from None


def delta_update(graph: str, removed: Path, added: Path, then: str) -> Iterator[bytes]:
    """One update, in pieces, that changes a graph and ends with the operations in `then`."""
    for verb, triples in (("DELETE", removed), ("INSERT", added)):
        yield f"{verb} DATA {{ GRAPH {NamedNode(graph)} {{\n".encode()
        yield from whole_lines(triples, 2**20)
        yield b"\n} } ;\n"
    yield then.encode()
