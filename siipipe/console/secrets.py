"""A process file's text without its secrets, and an edited text with them put back."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from siipipe.errors import SiipipeError
from siipipe.fetch.http.addresses import redacted
from siipipe.workspace.process_file import ProcessFile

HIDDEN = "***"
_ONLY_A_VARIABLE = re.compile(r"((Bearer|Basic|Token) )?\$\{\w+\}")
_COMMENT = re.compile(r"(?:^|(?<=[\s\"'\]}]))#.*", re.MULTILINE)
# What follows the name of a secret or of a header.
_SECRET_IN_COMMENT = re.compile(
    r"""( (?:token|secret|passw|pwd|\w[_\ -]?key|auth|cookie|headers) [\w."'-]{0,40} \ * [:=]
        | \w-\w{1,40} ["']? \ * = | bearer\b ) .+""",
    re.IGNORECASE | re.VERBOSE,
)


def without_secrets(text: str) -> str:
    try:
        document = tomlkit.parse(text)
    except TOMLKitError:
        if re.search(r"(?i)headers", text) or _hide_comment(text) != text:
            raise SiipipeError(
                "This file is not valid TOML and may hold secrets, so it is not shown."
                " Correct it on the server."
            ) from None
        return text
    values = document.unwrap()
    _set_request(document, _masked(values))
    _set_request(document, {key: redacted(name) for key, name in _other_addresses(values).items()})
    return _COMMENT.sub(lambda comment: _hide_comment(comment[0]), tomlkit.dumps(document))


def with_secrets(edited: str, original: str) -> str:
    """Secrets return only to where they were, and only if the request is as it was."""
    try:
        document, old = tomlkit.parse(edited), tomllib.loads(original)
    except (TOMLKitError, tomllib.TOMLDecodeError):
        return edited
    if _request(document.unwrap()) == _masked(old):
        _set_request(document, _request(old))
    for key, name in _other_addresses(old).items():
        if document.get(key) == redacted(name):
            _set_request(document, {key: name})
    text = restored = tomlkit.dumps(document)
    for comment in _COMMENT.findall(original):
        if (hidden := _hide_comment(comment)) != comment:
            restored = restored.replace(hidden, comment, 1)
    if not _says_the_same(text, restored):
        raise SiipipeError(f"A comment with {HIDDEN} in it must stay a comment, or be deleted.")
    return restored


def _says_the_same(text: str, other: str) -> bool:
    try:
        return tomllib.loads(text) == tomllib.loads(other)
    except tomllib.TOMLDecodeError:
        return text == other


def _hide_comment(comment: str) -> str:
    return _SECRET_IN_COMMENT.sub(rf"\1 {HIDDEN}", redacted(comment))


def _request(values: dict[str, Any]) -> dict[str, Any]:
    """An unknown key counts too: it may be one of the two, misspelt."""
    harmless = set(ProcessFile.__struct_encode_fields__) - {"source", "headers"}
    return {key: value for key, value in values.items() if key not in harmless}


def _other_addresses(values: dict[str, Any]) -> dict[str, str]:
    """A register or a boundary may be at a web address too."""
    return {key: values[key] for key in ("streets", "boundary") if isinstance(values.get(key), str)}


def _masked(values: dict[str, Any]) -> dict[str, Any]:
    def mask(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: mask(inner) for name, inner in value.items()}
        return value if _ONLY_A_VARIABLE.fullmatch(str(value)) else HIDDEN

    return {
        key: redacted(value) if key == "source" and isinstance(value, str) else mask(value)
        for key, value in _request(values).items()
    }


def _set_request(table: Any, values: dict[str, Any]) -> None:
    """Value by value, which keeps the comments beside them."""
    for key, value in values.items():
        if isinstance(value, dict):
            _set_request(table[key], value)
        elif table[key] != value:
            table[key] = value
