"""Web addresses: their parts, the `${VARIABLES}` in them, and keeping their secrets unseen."""

import os
import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urljoin, urlsplit

from siipipe.errors import SiipipeError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_USER = re.compile(r"(?<=://)(?:[^/?#\s]*|[^/?#\s:\[]*:(?!\d+[/?#]|\$\{)\S*?)@")
_SECRET_NAME = (
    r"[\w$%.-]*(?:token|secret|passw(?:or)?d|signature|credentials?|sessionid"
    r"|(?:api|access|auth|app|subscription)[_-]?key)|key|sig|pwd|pass|auth|authorization|jwt"
)
_SECRET_VALUE = re.compile(rf"([?&;](?:{_SECRET_NAME})=)([^&#\s]+)", re.IGNORECASE)
# A key can go by any name, so only these are shown: they choose a layer, a format or some records.
_HARMLESS_NAME = re.compile(
    r"service|request|version|type_?names?|layers?|map|dataset|resource_id|file(?:name)?|gid|sheet"
    r"|(?:output_?)?format|f|output|export|download|dl|raw|access_?type|mode|delimiter|bom"
    r"|use_labels\w*|lang|timezone|srs(?:name)?|crs|epsg|outsr|bbox|datetime|(?:cql_)?filter"
    r"|outfields|propertyname|(?:refine|exclude)(?:\..+)?|\$?(?:where|select|order|limit|offset)"
    r"|sort_?by|order_?by\w*|count|rows|maxfeatures|startindex|page(?:_?size|number)?"
    r"|q|query|sort|fields|filters|\$group|group_by|disjunctive\..+|location|basemap|with_bom"
    r"|return(?:geometry|z|m)|geometry(?:type|precision)?|spatialrel|insr|result(?:offset|type)"
    r"|resultrecordcount|styles|width|height|transparent|format_options|kmscore|kmattr|forcekml",
    re.IGNORECASE,
)
# Harmless only after these paths. On Google Drive, an `id` alone opens a private file.
_HARMLESS_AFTER = {
    "id": ("/view-dataset/dataset", "/action/package_show"),
    "data": ("/api/interpreter",),  # Overpass
}
_PARAMETER = re.compile(r"(?<=[?&#])(?:([^=&#?\s]*)=([^&#]+)|(?<!#)([^=&#?\s]+)(?=[&#]|$))")
_MIN_SECRET_LENGTH = 6


def is_web_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def redacted(source: str) -> str:
    """The source as it may be shown or stored. A `${VARIABLE}` is no secret, and stays."""
    shown = _SECRET_VALUE.sub(
        lambda found: found[0] if _VARIABLE.fullmatch(found[2]) else f"{found[1]}***",
        _USER.sub("***@", source),
    )
    for start, end in reversed(_doubtful_values(shown)):
        shown = f"{shown[:start]}***{shown[end:]}"
    return shown


def _public_address(address: str) -> str | None:
    """The address without its login and keys. None if the rest may still hold a secret."""
    try:
        bare = resolved("", _USER.sub("", address))
    except SiipipeError:
        return None
    keys = [name for name in parameters(bare) if re.fullmatch(_SECRET_NAME, name)]
    bare = with_parameters(bare, dict.fromkeys(keys))
    return bare if redacted(bare) == bare and not re.search(r"\$\{|\*\*\*", bare) else None


def _doubtful_values(address: str) -> list[tuple[int, int]]:
    """Where the address has query values that are not known to be harmless."""
    start = re.search(r"://|\$\{", address)
    path, spans = address.partition("?")[0].rstrip("/"), []
    for found in _PARAMETER.finditer(address, start.start()) if start else ():
        value = 2 if found[2] else 3  # a bare `?word` is its own name
        name = unquote(found[1] or found[3] or "")
        is_harmless = _HARMLESS_NAME.fullmatch(name) or path.endswith(_HARMLESS_AFTER.get(name, ()))
        if not (is_harmless or _VARIABLE.fullmatch(found[value])):
            spans.append(found.span(value))
    return spans


class Secrets:
    """Expands variables and remembers their values, since portals echo what they were sent."""

    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}
        self._doubtful: list[str] = []

    def expand_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        expanded = {
            name: _VARIABLE.sub(self._value, text).strip() for name, text in headers.items()
        }
        for name, value in expanded.items():
            if re.fullmatch(f"{_SECRET_NAME}|cookie", name, re.IGNORECASE):
                self.remember(value.rpartition(" ")[2])  # without `Bearer`
        return expanded

    def expand_source(self, source: str) -> str:
        expanded = _VARIABLE.sub(self._value_in_address, source)
        for _, value in _SECRET_VALUE.findall(expanded):
            self.remember(unquote_plus(value))
        self._doubtful += [expanded[start:end] for start, end in _doubtful_values(expanded)]
        if user := _USER.search(expanded):
            self.remember(unquote(user[0][:-1].split(":", 1)[-1]))
        return expanded

    def remember(self, value: str, placeholder: str = "***") -> None:
        for spelling in (value, quote(value), quote(value, safe="")):
            if spelling:
                self._placeholders.setdefault(spelling, placeholder)

    def hide(self, text: str) -> str:
        if not self._placeholders:
            return text
        # A short value, such as `it`, is hidden only as a whole word.
        pattern = "|".join(
            re.escape(value)
            if len(value) >= _MIN_SECRET_LENGTH
            else rf"(?<!\w){re.escape(value)}(?!\w)"
            for value in sorted(self._placeholders, key=len, reverse=True)
        )
        return re.sub(pattern, lambda found: self._placeholders[found[0]], text)

    def hide_in_facts(self, about: Mapping[str, str]) -> dict[str, str]:
        """What a portal says of a dataset. An address is left out if it may hold a secret."""
        facts = {name: self.hide(value) for name, value in about.items()}
        for name in facts.keys() & {"landing_page", "download_url"}:
            address = _public_address(facts.pop(name))
            facts |= {name: address} if address else {}
        return {name: facts[name] for name in about if name in facts}

    def hide_in_message(self, text: str) -> str:
        """Also hides query values that only may be secret. In a name, they are seldom so."""
        text = self.hide(text)
        for value in self._doubtful:
            if len(value) >= _MIN_SECRET_LENGTH:
                text = text.replace(value, "***").replace(unquote_plus(value), "***")
        return text

    def _value(self, variable: re.Match[str]) -> str:
        if (value := os.environ.get(variable[1])) is None:
            raise SiipipeError(
                f"the environment variable {variable[1]} is not set. Set it where siipipe runs."
            )
        self.remember(value.strip(), variable[0])
        return value.strip()

    def _value_in_address(self, variable: re.Match[str]) -> str:
        """Escapes a password or a parameter, so that its punctuation cannot split the address."""
        value, before = self._value(variable), variable.string[: variable.start()]
        if (user := _USER.search(variable.string)) and variable.end() < user.end():
            return quote(value, safe=":")
        return quote(value, safe="%") if "?" in before and before.endswith("=") else value


def resolved(base: str, reference: str) -> str:
    """Where a reference leads. Only the web: a remote answer must never name a local file."""
    try:
        address = urljoin(base, reference.strip())
        if is_web_address(address) and origin(address)[1]:
            return address
    except ValueError:
        pass
    raise SiipipeError(
        f"`{redacted(reference)}` is not a valid http or https address, so it was not opened. "
        "Set `source` to the file's own address."
    )


def origin(address: str) -> tuple[str, str | None, int]:
    parts = urlsplit(address)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def parameters(address: str) -> dict[str, str]:
    """The query, under lower-case names: OGC and ArcGIS services ignore their case."""
    return {name.lower(): value for name, value in parse_qsl(urlsplit(address).query)}


def with_path(address: str, path: str) -> str:
    return urlsplit(address)._replace(path=path).geturl()


def with_parameters(address: str, changes: Mapping[str, str | int | None]) -> str:
    """Sets parameters, or removes those that are None. The others keep their spelling."""
    parts, changed = urlsplit(address), {name.lower() for name in changes}
    pairs = [
        pair
        for pair in parts.query.split("&")
        if pair and unquote(pair.partition("=")[0]).lower() not in changed
    ]
    pairs += [f"{k}={quote(str(v), safe=',:*')}" for k, v in changes.items() if v is not None]
    return parts._replace(query="&".join(pairs)).geturl()
