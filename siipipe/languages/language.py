"""A language's data file. It is read when one of its tables is first asked for."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from siipipe.errors import SiipipeError, did_you_mean

Shape = TypeVar("Shape")


class Language(NamedTuple):
    path: Path

    @property
    def code(self) -> str:
        return self.path.stem

    @property
    def labels(self) -> dict[str, list[str]]:
        """The labels of each role that a field may have, the likeliest first."""
        return self.table("labels", dict[str, list[str]])

    def table(self, name: str, shape: type[Shape]) -> Shape:
        """The file's `[name]`, checked against a type. A missing table counts as empty."""
        try:
            return msgspec.convert(_parse(self.path.read_bytes()).get(name, {}), shape)
        except (OSError, ValueError) as error:
            raise SiipipeError(f"{self.path}: cannot read [{name}]: {error}") from error


DEFAULT_LANGUAGES = (Language(Path(__file__).with_name("it.toml")),)


def known_languages(folder: Path | None = None) -> tuple[Language, ...]:
    """The default comes first. A file in the user's folder replaces one of the same name."""
    paths = [DEFAULT_LANGUAGES[0].path, *sorted(Path(__file__).parent.glob("*.toml"))]
    paths += sorted(folder.glob("*.toml")) if folder else []
    return tuple({path.stem: Language(path) for path in paths}.values())


def named_languages(codes: str | Sequence[str], folder: Path | None = None) -> tuple[Language, ...]:
    """From `"fr"`, `"ca, es"` or `["ca", "es"]`."""
    known = {language.code.lower(): language for language in known_languages(folder)}
    wanted = (codes if isinstance(codes, str) else " ".join(codes)).replace(",", " ").split()
    for code in wanted:
        if code.lower() not in known:
            advice = f" To add it, write {folder / code}.toml." if folder else ""
            raise SiipipeError(
                f"there is no language `{code}`. {did_you_mean(code, known)}{advice}"
            )
    return tuple(dict.fromkeys(known[code.lower()] for code in wanted))


@cache
def _parse(content: bytes) -> dict[str, Any]:
    return tomllib.loads(content.decode("utf-8-sig"))
