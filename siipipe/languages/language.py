"""A language's data file. It is read when one of its tables is first asked for."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from siipipe.errors import SiipipeError

Shape = TypeVar("Shape")


class Language(NamedTuple):
    path: Path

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


@cache
def _parse(content: bytes) -> dict[str, Any]:
    return tomllib.loads(content.decode("utf-8-sig"))
