"""What every triple store needs to write or read in SPARQL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import NamedNode, Store

from siipipe.errors import SiipipeError
from siipipe.prefixes import PREFIXES
from siipipe.stores.batches import whole_lines
from siipipe.stores.protocols import Graphs

# Strings, IRIs, comments, variables and prefixed names, inside which no word is a keyword.
_NOT_KEYWORDS = r"""
    (?P<quote>"{3}|'{3}|"|') (?:\\.|[^\\])*? (?P=quote) | <[^<>"{}|^`\s]*> | \#[^\n]*
    | [?$@]\w+ | [\w-]*+:[\w:%-]*"""
_TOKEN = re.compile(rf"{_NOT_KEYWORDS} | (?P<keyword>\w+)", re.VERBOSE | re.DOTALL)
_FORMS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
_SERVICE = {"SERVICE": "GRAPH  ", "SILENT": "      "}


def keywords(query: str) -> set[str]:
    return {token["keyword"].upper() for token in _TOKEN.finditer(query) if token["keyword"]}


def invalid_query(error: SyntaxError, query: str) -> SiipipeError:
    """The parser lists every character that could have come next, which helps nobody."""
    place = re.match(r"error at (\d+):(\d+)", error.msg)
    if not place:
        return SiipipeError(f"The query is not valid SPARQL: {error}")
    line, column = int(place[1]), int(place[2])
    # Among those characters it may give a reason, once it has read the whole query.
    if reason := re.search(r"(?:one of|,) ((?:The )?SELECT [\w* ]+)", error.msg):
        select = next(token for token in _TOKEN.finditer(query) if token[0].upper() == "SELECT")
        lines = query[: select.start() + 1].split("\n")
        hint = " A variable beside a count or a sum goes in GROUP BY." * ("unbound" in reason[1])
        where = f"line {len(lines)}, column {len(lines[-1])}"
        return SiipipeError(f"The query is not valid SPARQL, at {where}. {reason[1]}.{hint}")
    where = f"The query is not valid SPARQL, at or before line {line}, column {column}."
    start = sum(len(text) + 1 for text in query.split("\n")[: line - 1])
    before = (token[0] for token in _TOKEN.finditer(query) if token.start() < start + column - 1)
    prefixes = [name[1] for token in before if (name := re.match(r"([\w-]*):", token))]
    if "Prefix not found" in error.msg and prefixes:
        where += f" The prefix `{prefixes[-1]}:` is unknown: declare it with `PREFIX`."
    return SiipipeError(where)


def check_query(query: str, prefixes: dict[str, str] = PREFIXES) -> None:
    """Refuse anything but a query: Virtuoso would run an update that is sent as one."""
    local = _TOKEN.sub(lambda token: _SERVICE.get(token[0].upper(), token[0]), query)
    try:
        with suppress(RuntimeError):  # a function that only the server knows
            Store().query(local, prefixes=prefixes)
    except SyntaxError as error:
        raise invalid_query(error, query) from None


def _from_clauses(query: str) -> Iterator[list[re.Match[str]]]:
    """The tokens of each: FROM, perhaps NAMED, and the graph."""
    tokens = [token for token in _TOKEN.finditer(query) if not token[0].startswith("#")]
    for index, token in enumerate(tokens[:-1]):
        if token[0].upper() == "FROM":
            yield tokens[index : index + 2 + (tokens[index + 1][0].upper() == "NAMED")]


def without_from(query: str) -> str:
    for clause in reversed(list(_from_clauses(query))):
        query = f"{query[: clause[0].start()]} {query[clause[-1].end() :]}"
    return query


def graphs_named_in(query: str) -> Graphs | None:
    """By FROM and FROM NAMED, in a valid query that declares its prefixes."""
    if not (clauses := list(_from_clauses(query))):
        return None
    start = next(one.start() for one in _TOKEN.finditer(query) if one[0].upper() in _FORMS)
    graphs = Graphs([], [])
    for clause in clauses:
        # The parser knows what a prefixed or relative name stands for.
        [row] = Store().query(f"{query[:start]} SELECT ({clause[-1][0]} AS ?g) {{}}")  # type: ignore[misc]
        (graphs.named if len(clause) == 3 else graphs.default).append(row["g"].value)
    return graphs


def delta_update(graph: str, removed: Path, added: Path, then: str) -> Iterator[bytes]:
    """One update, in pieces, that changes a graph and ends with the operations in `then`."""
    yield from data_update("DELETE", graph, removed)
    yield from data_update("INSERT", graph, added)
    yield then.encode()


def data_update(verb: str, graph: str, triples: Path) -> Iterator[bytes]:
    yield f"{verb} DATA {{ GRAPH {NamedNode(graph)} {{\n".encode()
    yield from whole_lines(triples, 2**20)
    yield b"\n} } ;\n"
