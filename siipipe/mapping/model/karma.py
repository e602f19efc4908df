"""What sets the models that Karma exports apart from W3C R2RML."""

import json
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from siipipe.errors import SiipipeError
from siipipe.mapping.iris import is_iri
from siipipe.mapping.model.document import Document
from siipipe.mapping.model.rules import RDF, Karma, TermMap

_KM_DEV = "http://isi.edu/integration/karma/dev#"
# Karma began to percent-encode in May 2017, when it was writing this model version.
_ENCODING_VERSION = "1.7"
_ENCODING_SINCE_MS = 1_493_596_800_000
_WHOLE_TABLE = re.compile(r"(?i)SELECT\s+\*\s+FROM\s+(?:[\w`]+\.)?`?(\w+)`?\s*;?")


def read_marks(document: Document) -> Karma | None:
    """None unless the model uses Karma's own vocabulary."""
    types = (str(value) for value in document.anywhere("type", RDF))
    if not any(_KM_DEV in name for name in (*document.properties, *types)):
        return None
    karma = Karma(document.prefixes, _percent_encodes(document), {}, {})
    try:
        for history in document.anywhere("hasWorksheetHistory", _KM_DEV):
            for command in json.loads(history.value or "[]", strict=False):
                _replay(command, karma)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SiipipeError(
            "its km-dev:hasWorksheetHistory is damaged. Export the model from Karma again."
        ) from None
    return karma


def _percent_encodes(document: Document) -> bool:
    versions = [value.value for value in document.anywhere("modelVersion", _KM_DEV)]
    times = [value.value for value in document.anywhere("modelPublicationTime", _KM_DEV)]
    is_older = any(time.isdecimal() and int(time) < _ENCODING_SINCE_MS for time in times)
    return max(versions, default="") >= _ENCODING_VERSION and not is_older


def _replay(command: dict[str, Any], karma: Karma) -> None:
    """Most commands only record how the model was drawn; a few change the data."""
    name = command.get("commandName", "")
    given = {item["name"]: item.get("value") for item in command.get("inputParameters", [])}
    column = given.get("newColumnName")
    if name == "AddColumnCommand":
        karma.added_columns[given["newColumnName"]] = str(given.get("defaultValue") or "")
    elif name == "RenameColumnCommand":
        old = given["hNodeId"][-1]["columnName"]
        karma.renamed_columns[given["newColumnName"]] = karma.renamed_columns.get(old, old)
    elif "Python" in name or {"Transformation", "Selection"} & set(command.get("tags", [])):
        kind = "a Python transform (PyTransform)" if "Python" in name else "a transformation"
        target = f" for the column `{column}`" if column else ""
        raise SiipipeError(
            f"its history holds {kind}, {name}{target}, and siipipe runs no code from a model."
            " Do that step in the data, or under [fields] in the process file,"
            " and delete the command from km-dev:hasWorksheetHistory."
        )


def own_table(text: str, tables: Iterable[str]) -> str:
    """The table that a model's `SELECT * FROM City.stops` means, in a database of any name."""
    whole = _WHOLE_TABLE.fullmatch(text)
    name = whole[1] if whole else text
    return next((table for table in tables if table.casefold() == name.casefold()), text)


def pasted_datatype(text: str, karma: Karma, warnings: list[str]) -> str | None:
    """Karma writes a datatype as a string, and never expands its prefix."""
    if text and not is_iri(text):
        raise SiipipeError(f'rr:datatype "{text}" is not an IRI.')
    prefix, _, local = text.partition(":")
    if prefix in karma.prefixes and not local.startswith("//"):
        warnings.append(
            f'rr:datatype "{text}" is written as <{text}>, as Karma does.'
            f" Remove the quotes if <{karma.prefixes[prefix]}{local}> is meant."
        )
    return text or None


def by_its_start(term: TermMap, karma: Karma, warnings: list[str]) -> TermMap:
    """A template may start as a blank node's label does, or with a prefix that is not declared."""
    if term.fill().startswith("_:"):
        return replace(term, term_type="BlankNode")
    prefix = re.match(r"([\w.-]+):(?!//)", term.fill())
    if prefix and prefix[1] not in karma.prefixes:
        warnings.append(f"{term} is left as it is: the prefix `{prefix[1]}` is not declared.")
    return term
