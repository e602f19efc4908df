"""What people have decided about doubtful streets, kept in a TOML file that they may edit."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.files import write_text
from siipipe.streets.names.parsing import spelling_key

_SECTIONS = ("accepted", "refused")
_NEW_FILE = """# Streets as addresses spell them, each with codes of the register:
#   "VIA CAPPONI" = ["1234"]

[accepted]

[refused]
"""


class Decisions(msgspec.Struct, frozen=True):
    """Register codes by `spelling_key`. Several are accepted only if they are in several towns."""

    accepted: dict[str, list[str]] = {}
    refused: dict[str, list[str]] = {}


def read_decisions(path: Path) -> Decisions:
    document = _document(path)
    return Decisions(*(_codes_by_key(path, document.get(section, {})) for section in _SECTIONS))


def list_decisions(path: Path) -> list[tuple[str, str, bool]]:
    """Each street as it is spelt in the file, a code, and whether that is accepted."""
    return [
        (street, code, section == "accepted")
        for section, entries in _document(path).items()
        for street, codes in entries.items()
        for code in _codes_by_key(path, {street: codes})[spelling_key(street)]
    ]


def _document(path: Path) -> dict[str, dict[str, Any]]:
    try:
        document = tomllib.loads(_text_of(path))
    except (OSError, ValueError) as error:
        raise SiipipeError(f"{path}: cannot read the street decisions: {error}") from error
    for section, entries in document.items():
        if section not in _SECTIONS or not isinstance(entries, dict):
            raise SiipipeError(
                f"{path}: `{section}` is not a section. {did_you_mean(section, _SECTIONS)}"
            )
    return document


def record_decision(path: Path, street: str, accepted: list[str], refused: list[str]) -> None:
    """Replace what the file says about one street, keeping its other lines and comments."""
    import tomlkit

    document = tomlkit.parse(_text_of(path))
    for section, codes in zip(_SECTIONS, (accepted, refused), strict=True):
        entries = document.setdefault(section, tomlkit.table())
        for spelling in [key for key in entries if spelling_key(key) == spelling_key(street)]:
            del entries[spelling]
        if codes:
            entries[street] = sorted(set(codes))
    write_text(path, tomlkit.dumps(document))


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig") if path.exists() else _NEW_FILE


def _codes_by_key(path: Path, entries: dict[str, Any]) -> dict[str, list[str]]:
    by_key: dict[str, set[str]] = {}
    for street, value in entries.items():
        codes = value if isinstance(value, list) else [value]
        if not all(type(code) in (str, int) for code in codes):
            raise SiipipeError(
                f'{path}: `{street}` needs codes. Write it as "VIA G. CAPPONI" = ["1234"].'
            )
        by_key.setdefault(spelling_key(street), set()).update(map(str, codes))
    return {key: sorted(codes) for key, codes in sorted(by_key.items())}
