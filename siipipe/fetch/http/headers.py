"""What HTTP headers mean for a download: validators and waiting times."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from hashlib import sha256

from siipipe.errors import SiipipeError

# In order of preference: a server that is sent both may look only at the date.
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
# A server may keep a tag or a date while its file changes, so each is believed for a week only.
TRUSTED_SECONDS = 7 * 24 * 3600
_MIN_AGE_SECONDS = 2


def sendable(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[!-9;-~]+", name) or not re.fullmatch(r"[ -~]*", value):
            raise SiipipeError(
                f"the header {name!r} has a line break or another character that HTTP does not "
                "allow. Correct it in `headers`."
            )
    return {name.lower(): value.strip() for name, value in headers.items()}


def text(value: str) -> str:
    """HTTP libraries read headers as Latin-1, but servers write file names in UTF-8."""
    with suppress(UnicodeError):
        return value.encode("latin-1").decode()
    return value


def validators(headers: Mapping[str, str], address: str) -> dict[str, str]:
    kept = {name: headers[name] for name in _CONDITIONS if headers.get(name)}
    modified, sent = _time(headers.get("last-modified")), _time(headers.get("date"))
    if modified is None or sent is None or sent - modified < _MIN_AGE_SECONDS:
        # The file could change again within the same second and keep this date. So could an
        # ETag made from the date, as nginx's is.
        kept.pop("last-modified", None)
        if modified and f"{modified:x}" in kept.get("etag", ""):
            del kept["etag"]
    return kept | {"address": digest(address), "received": f"{time.time():.0f}"} if kept else {}


def conditions(validators: Mapping[str, str], address: str) -> dict[str, str]:
    age = time.time() - float(validators.get("received", 0))
    if validators.get("address") != digest(address) or abs(age) > TRUSTED_SECONDS:
        return {}
    name = next(name for name in _CONDITIONS if name in validators)
    return {_CONDITIONS[name]: validators[name]}


def confirms(headers: Mapping[str, str], validators: Mapping[str, str]) -> bool:
    """Whether the file has the very same tag or date. Asked by date, 304 also means "older"."""
    if "etag" not in validators:
        return headers.get("last-modified") == validators["last-modified"]
    if "etag" in headers:
        return _opaque_tag(headers["etag"]) == _opaque_tag(validators["etag"])
    known = validators.get("last-modified")
    return known is None or headers.get("last-modified", known) == known


def retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "").strip()
    if value.isdecimal():
        return float(value)
    return max(0, (_time(value) or 0) - (_time(headers.get("date")) or time.time()))


def _opaque_tag(etag: str) -> str:
    return etag.removeprefix("W/").replace("-gzip", "")


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def _time(value: str | None) -> int | None:
    with suppress(ValueError, OverflowError):
        if value and (parsed := parsedate_tz(value)):
            return mktime_tz(parsed)
    return None
