"""The `[siipipe]` section of luigi.cfg."""

import configparser
import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.fetch.contract import Limits

_VARIABLE = re.compile(r"\$\{([^}]+)\}")
_PASSWORD = "console_password"
_IRI_BASE = re.compile(r"""[A-Za-z][\w+.-]*:[^\s<>"{}|\\^`]*[/#:]""")

# Keys of a process file that luigi.cfg may give a default for.
PROCESS_DEFAULTS = (
    "streets",
    "streets_crs",
    "boundary",
    "city",
    "province",
    "model",
    "period",
    "on_delete",
    "max_removed",
    "crs",
    "language",
)


@dataclass(frozen=True)
class Settings:
    base_iri: str = "http://www.disit.org/km4city/resource/"
    streets_graph: str = "Strade"
    metadata_graph: str = "Metadati"
    # Addresses may hold passwords.
    records: str = field(default="", repr=False)
    database: str = field(default="", repr=False)
    triples: str = field(default="", repr=False)
    table_prefix: str = ""
    webhook: str = field(default="", repr=False)
    # As it is written, since only the console needs its variables; see `console_password`.
    console_password: str | None = field(default=None, repr=False)
    console_hosts: str = ""
    tiles: str = field(default="", repr=False)
    tiles_credit: str = ""
    catalog_title: str = "Open data"
    catalog_publisher: str = ""
    max_query_seconds: int = 30
    limits: Limits = field(default_factory=Limits)
    process_defaults: dict[str, str] = field(default_factory=dict)

    def absolute(self, name: str) -> str:
        """An IRI, given whole or as a name under `base_iri`."""
        return name if re.match(r"[A-Za-z][\w+.-]*:", name) else self.base_iri + name


def read_settings(path: Path) -> Settings:
    values: dict[str, Any] = _read_section(path)
    limit_keys = Limits.__struct_fields__
    own_keys = [key.name for key in fields(Settings) if key.name not in _GROUPS]
    known = [*own_keys, *limit_keys, *PROCESS_DEFAULTS]
    for key in values.keys() - set(known):
        raise SiipipeError(f"{path}: [siipipe] has no key `{key}`. {did_you_mean(key, known)}")
    values["limits"] = {key: values[key] for key in limit_keys if key in values}
    values["process_defaults"] = {key: values[key] for key in PROCESS_DEFAULTS if key in values}
    try:
        settings = msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise SiipipeError(f"{path}: {error}. Correct that value in [siipipe].") from error
    check_base_iri(settings.base_iri, f"{path}: `base_iri`")
    return settings


def check_base_iri(base_iri: str, where: str) -> None:
    if not _IRI_BASE.fullmatch(base_iri):
        raise SiipipeError(f"{where} must be a whole IRI that ends in / or #.")


_GROUPS = ("limits", "process_defaults")


def _read_section(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    verbatim = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(path, encoding="utf-8")
        if parser.has_option("siipipe", _PASSWORD):
            verbatim.read(path, encoding="utf-8")
    except (configparser.Error, UnicodeDecodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        line = getattr(error, "lineno", None) or getattr(error, "errors", [["?"]])[0][0]
        raise SiipipeError(
            f"{path}, line {line}: cannot be read. It must be UTF-8 with no byte-order mark,"
            " and have `key = value` lines, each key once, under a heading such as [siipipe]."
        ) from None
    if not parser.has_section("siipipe"):
        return {}
    keys = [key for key in parser["siipipe"] if key not in (*parser.defaults(), _PASSWORD)]
    values = {key: _expand(parser["siipipe"][key], path) for key in keys if parser["siipipe"][key]}
    if verbatim.has_option("siipipe", _PASSWORD):
        values[_PASSWORD] = verbatim["siipipe"][_PASSWORD]
    return values


def console_password(settings: Settings) -> str:
    """Empty only if luigi.cfg has no such key: a password that has gone astray opens nothing."""
    if settings.console_password is None:
        return ""
    if re.search(r"(^|\s)[#;]", settings.console_password):
        raise SiipipeError(
            "`console_password` in luigi.cfg has a # or ; that would start a comment. Put the"
            " password in an environment variable, and write console_password = ${NAME} alone."
        )
    if password := _expand(settings.console_password, Path("luigi.cfg")):
        return password
    raise SiipipeError(
        "`console_password` in luigi.cfg is empty, or its variable is. Give it a value, or remove"
        " the line to have no password."
    )


def _expand(value: str, path: Path) -> str:
    def substitute(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise SiipipeError(f"{path} uses ${{{variable[1]}}}. Set that environment variable.")
        is_login = "://" in variable.string[: variable.start()] and "@" in variable.string
        is_login = is_login and variable.start() < variable.string.rindex("@")
        return quote(os.environ[variable[1]], safe="") if is_login else os.environ[variable[1]]

    # Luigi's own sections need `%` doubled, so both spellings are taken.
    return _VARIABLE.sub(substitute, value.replace("%%", "%"))
