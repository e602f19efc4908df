"""A process file: one dataset."""

import re
import tomllib
from typing import Annotated, Any, Literal

import msgspec

from siipipe import files
from siipipe.errors import SiipipeError, did_you_mean
from siipipe.records.rules import EVERY_FIELD, Rules
from siipipe.records.templates import FIELD
from siipipe.records.typed.entries import TypedTemplate, check_entry, spelt_out
from siipipe.workspace.layout import Process, check_name

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PERIOD = re.compile(r"([1-9]\d{0,8}) ?([smhdw])")


class About(msgspec.Struct, frozen=True, omit_defaults=True):
    """The dataset itself. What is left out is taken from the portal."""

    title: str | None = None
    description: str | None = None
    publisher: str | None = None
    license: str | None = None


class ProcessFile(Rules, kw_only=True, frozen=True):
    source: Annotated[str, msgspec.Meta(min_length=1)]
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    period: str = "1d"
    enabled: bool = True
    max_removed: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.2
    language: str = ""  # one code, or several with commas
    crs: str | None = None
    layer: str | None = None
    lon: str | None = None
    lat: str | None = None
    encoding: str | None = None
    transform: str | None = None
    streets: str | bool = True  # true: the workspace's register
    boundary: str | bool = True  # true: the one that goes with the workspace's register
    streets_crs: str | None = None
    model: str | None = None
    shapes: str | None = None
    graph: str | None = None
    on_delete: Literal["remove", "deprecate"] = "remove"
    within: list[str] = msgspec.field(default_factory=list)
    same_as: list[str] = msgspec.field(default_factory=list)
    about: About = About()
    public: bool | None = None

    @property
    def period_s(self) -> int:
        match = _PERIOD.fullmatch(self.period)
        if not match:
            raise SiipipeError('`period` must be a number and a unit, such as "30m", "6h" or "1d"')
        return int(match[1]) * _SECONDS[match[2]]


# They say where and when to fetch, or how the dataset is listed, and do not shape the output.
# Some may hold secrets.
FETCHING_KEYS = ("source", "headers", "period", "enabled", "max_removed", "about", "public")
# Taken from luigi.cfg if absent. Its other defaults, such as `city`, are settled in the recipe.
_INHERITED_KEYS = ("period", "max_removed", "on_delete", "crs", "language")


def read_process_file(process: Process) -> ProcessFile:
    check_name(process.name)
    if not process.file.exists():
        hint = did_you_mean(process.name, process.workspace.process_names())
        raise SiipipeError(f"There is no {process.file}. {hint} `siipipe add` makes a process.")
    return parse_process_file(files.read_text(process.file), process)


def parse_process_file(text: str, process: Process) -> ProcessFile:
    defaults = process.workspace.settings.process_defaults
    inherited = {key: defaults[key] for key in _INHERITED_KEYS if key in defaults}
    try:
        values = tomllib.loads(text)
        _check_keys(values)
        parsed = msgspec.convert(inherited | _spelt_out(values), ProcessFile, strict=False)
        _check_values(parsed)
        _check_targets(parsed, process)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, SiipipeError) as error:
        raise SiipipeError(f"{process.file}: {_advice(error)}") from None
    return parsed


def _advice(error: Exception) -> str:
    cause = str(error).replace("`$.", "`")
    if isinstance(error, SiipipeError):
        return cause if cause.endswith((".", "?")) else f"{cause}."
    if "max_removed" in cause:
        return "`max_removed` is a share from 0 to 1, such as 0.2 for a fifth."
    if re.search("hex value|nescaped '.'|Unicode scalar", cause):
        return f"{cause}. Text with a backslash goes in 'single quotes'."
    return f"{cause}. Correct that; text goes in quotes, and each key appears once."


def _check_keys(values: dict[str, Any]) -> None:
    known = ProcessFile.__struct_encode_fields__
    for key in values:
        if key not in known:
            raise SiipipeError(f"there is no key `{key}`. {did_you_mean(key, known)}")
    properties = values.get("properties")
    for name, entry in properties.items() if isinstance(properties, dict) else ():
        if isinstance(entry, dict):
            check_entry(entry, TypedTemplate, f"`{name}` under [properties]")
    about, facts = values.get("about"), About.__struct_fields__
    for key in about.keys() - set(facts) if isinstance(about, dict) else ():
        hint = "It goes above the first [table]" if key in known else did_you_mean(key, facts)
        raise SiipipeError(f"[about] has no key `{key}`. {hint}")
    for table in ("headers", "missing", "categories"):
        entries = values[table] if isinstance(values.get(table), dict) else {}
        # Placeholders come in a list, and `key` is a common name for a header.
        texts = {key for key, value in entries.items() if not isinstance(value, list)} - {"key"}
        if table == "missing":  # `name = "n.d."` is about a field, but `name = "{NOME}"` is not
            texts = {key for key in texts if FIELD.search(str(entries[key]))}
        for key in sorted(texts & {*known}):
            raise SiipipeError(
                f"`{key}` stands under [{table}]. The process's own keys go above the first"
                f" [table]. If it does belong there, write it as {key.capitalize()}"
            )
    if "source" not in values:
        raise SiipipeError('`source` is missing. Add source = "ADDRESS or PATH" above any [table]')


def _check_values(parsed: ProcessFile) -> None:
    _ = parsed.period_s
    for template in parsed.templates():
        if re.search("[{}]", FIELD.sub("", template)):
            raise SiipipeError(f"`{template}` has a stray brace. A field goes in two: {{NOME}}")
    for name in parsed.properties:
        if ":" not in name:
            raise SiipipeError(
                f'`{name}` under [properties] is no property such as "schema:url".'
                " The process's own keys go above the first [table]"
            )
    for name in filter(
        None, [parsed.record_class, *(one.property for one in parsed.publish.values())]
    ):
        if ":" not in name:
            raise SiipipeError(f'`{name}` needs a prefix, as in "schema:{name}", or a whole IRI')
    if parsed.categories and "{" not in (parsed.category or ""):
        raise SiipipeError('[categories] needs a field to look at, such as category = "{TIPO}"')
    if re.search(r'[\s<>"{}|\\^`]', parsed.graph or ""):
        raise SiipipeError("`graph` must be an IRI or a name under `base_iri`, with no spaces")
    if parsed.iri and not re.fullmatch(r"[^{}]*(\{[^{}]+\}[^{}]*)+", parsed.iri):
        raise SiipipeError('`iri` must name a field, such as iri = "eCharging_{Matricola}"')


def _check_targets(parsed: ProcessFile, process: Process) -> None:
    linked = (entry.link for entry in parsed.publish.values() if entry.link is not None)
    for name in (*parsed.within, *parsed.same_as, *linked):
        check_name(name)
    if process.name in parsed.same_as:
        raise SiipipeError("`same_as` names this process itself. It links to other processes")


def _spelt_out(values: dict[str, Any]) -> dict[str, Any]:
    """Expand the short forms: one text for a list, one list of placeholders for every field."""
    listed = ("key", "ignore", "notes", "within", "same_as")
    lists = {key: _texts(values[key]) for key in listed if key in values}
    missing = values.get("missing", {})
    per_field = missing if isinstance(missing, dict) else {EVERY_FIELD: missing}
    crs = {
        key: f"EPSG:{values[key]}" for key in ("crs", "streets_crs") if type(values.get(key)) is int
    }
    if isinstance(values.get("language"), list):
        values = values | {"language": ", ".join(map(str, values["language"]))}
    tables = {
        "missing": {key: _texts(per_field[key]) for key in per_field},
        "publish": spelt_out(values.get("publish", {})),
    }
    return values | lists | crs | tables


def _texts(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [str(item) if type(item) is int else item for item in items]
