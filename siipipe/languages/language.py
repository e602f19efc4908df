"""A language's data file. It is read when one of its tables is first asked for."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError

Shape = TypeVar("Shape")


class Language(NamedTuple):
    path: Path
    # Of a user's file, so that what is cached for the language does not outlive an edit.
    checksum: str = ""

    @property
    def code(self) -> str:
        return self.path.stem

    @property
    def labels(self) -> dict[str, list[str]]:
        """The labels of each role that a field may have, the likeliest first."""
        return self.table("labels", dict[str, list[str]])

    @property
    def address_order(self) -> str:
        """A template of `{street}`, `{number}`, `{letter}` and `{colour}`."""
        return self.table("address", dict[str, str]).get("order", "{street} {number}{letter}")

    def table(self, name: str, shape: type[Shape]) -> Shape:
        """The file's `[name]`, checked against a type. A missing table counts as empty."""
        try:
            return msgspec.convert(_parse(self.path.read_bytes()).get(name, {}), shape)
        except (OSError, ValueError) as error:
            raise SiipipeError(f"{self.path}: cannot read [{name}]: {error}") from error


DEFAULT_LANGUAGES = (Language(Path(__file__).with_name("it.toml")),)


def known_languages() -> tuple[Language, ...]:
    """Those that come with siipipe, the default first."""
    others = sorted(Path(__file__).parent.glob("*.toml"))
    return tuple(dict.fromkeys([*DEFAULT_LANGUAGES, *map(Language, others)]))


def language_codes(setting: str) -> list[str]:
    """From `fr` or `ca, es`."""
    return list(dict.fromkeys(setting.lower().replace(",", " ").split()))


def named_languages(setting: str, own: Mapping[str, Path] | None = None) -> tuple[Language, ...]:
    """`own` has the user's files by their codes, and they take the place of siipipe's."""
    known = {language.code: language for language in known_languages()}
    known |= {code: Language(path, files.sha256(path)) for code, path in (own or {}).items()}
    for code in language_codes(setting):
        if code not in known:
            raise SiipipeError(
                f"There is no language `{code}`. Choose from {', '.join(known)}, or write"
                f" languages/{code}.toml in the workspace."
            )
    return tuple(known[code] for code in language_codes(setting))


def own_language_files(setting: str, folder: Path) -> dict[str, Path]:
    """The files in `folder`/languages that the setting names."""
    paths = {path.stem: path for path in folder.glob("languages/*.toml")} if setting else {}
    return {code: paths[code] for code in language_codes(setting) if code in paths}


@cache
def _parse(content: bytes) -> dict[str, Any]:
    return tomllib.loads(content.decode("utf-8-sig"))
