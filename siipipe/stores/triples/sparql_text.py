"""What every triple store needs to write or read in SPARQL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import NamedNode, Store

from siipipe.errors import SiipipeError
from siipipe.prefixes import PREFIXES
from siipipe.stores.batches import whole_lines

# Strings, IRIs, comments, variables and prefixed names, inside which no word is a keyword.
_NOT_KEYWORDS = r"""
    (?P<quote>"{3}|'{3}|"|') (?:\\.|[^\\])*? (?P=quote) | <[^<>"{}|^`\s]*> | \#[^\n]*
    | [?$@]\w+ | [\w-]*+:[\w:%-]*"""
_TOKEN = re.compile(rf"{_NOT_KEYWORDS} | (?P<keyword>\w+)", re.VERBOSE | re.DOTALL)
_SERVICE = {"SERVICE": "GRAPH  ", "SILENT": "      "}


def keywords(query: str) -> set[str]:
    return {token["keyword"].upper() for token in _TOKEN.finditer(query) if token["keyword"]}


def invalid_query(error: SyntaxError) -> SiipipeError:
    """The parser lists every character that could have come next, which helps nobody."""
    place = re.match(r"error at (\d+):(\d+)", error.msg)
    if not place:
        return SiipipeError(f"The query is not valid SPARQL: {error}")
    is_prefix = "Prefix not found" in error.msg
    return SiipipeError(
        f"The query is not valid SPARQL, at or before line {place[1]}, column {place[2]}."
        + (" A prefix there is unknown: declare it with `PREFIX`." if is_prefix else "")
    )


def check_query(query: str, prefixes: dict[str, str] = PREFIXES) -> None:
    """Refuse anything but a query: Virtuoso would run an update that is sent as one."""
    local = _TOKEN.sub(lambda token: _SERVICE.get(token[0].upper(), token[0]), query)
    try:
        with suppress(RuntimeError):  # a function that only the server knows
            Store().query(local, prefixes=prefixes)
    except SyntaxError as error:
        raise invalid_query(error) from None


def delta_update(graph: str, removed: Path, added: Path, then: str) -> Iterator[bytes]:
    """One update, in pieces, that changes a graph and ends with the operations in `then`."""
    for verb, triples in (("DELETE", removed), ("INSERT", added)):
        yield f"{verb} DATA {{ GRAPH {NamedNode(graph)} {{\n".encode()
        yield from whole_lines(triples, 2**20)
        yield b"\n} } ;\n"
    yield then.encode()
