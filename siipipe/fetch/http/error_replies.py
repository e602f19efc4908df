"""Replies that are not the data: error statuses, and errors sent with status 200."""

import html
import json
import re
from http import HTTPStatus
from pathlib import Path
from typing import Any, NoReturn

from siipipe.errors import SiipipeError, TemporaryError

HEAD_BYTES = 1 << 16
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE (?!html)[^>]*>)*+<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?(\w+)",
    re.IGNORECASE | re.DOTALL,
)
_HTML_ROOTS = {"html", "head", "body", "title", "meta", "script", "div", "h1", "h2", "p", "br"}
_BUILDING = {"pending", "processing", "inprogress", "exportingdata", "pagingdata"}
_NOTICE_KEYS = {"message", "detail", "code", "status", "error_code", "errorCode", "timestamp"}
_LOGIN = "If it needs a key or a login, give it in `headers`."
_ADVICE = {401: _LOGIN, 403: _LOGIN}


class Refused(SiipipeError):
    """The portal will not answer this request, now or later."""


class Busy(TemporaryError):
    """A temporary failure: the request is retried within this download."""

    def __init__(self, message: str, retry_after: float = 0, is_building: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.is_building = is_building


def error_in(head: bytes) -> str | None:
    """Describes the error page or message that starts with `head`. None if it is data."""
    if notice := _json_object(head):
        return _json_error(notice)
    text = head.decode("utf-8-sig", "replace")
    root = found[1].lower() if (found := _ROOT.match(text)) else ""
    if root in _HTML_ROOTS:
        return f"a web page{_quoted(_element(text, 'title') or _element(text, 'h1'))}"
    if root in ("exceptionreport", "serviceexceptionreport"):
        return f"an OGC exception report{_quoted(_element(text, 'ExceptionText|ServiceException'))}"
    if root == "error":
        return f"an error from the service{_quoted(_element(text, 'Message|Error'))}"
    return None


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def refuse_status(status: int, body: Path, retry_after: float) -> NoReturn:
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    said = error_in(head_of(body))
    message = f"the portal answered {status}{phrase}{f' with {said}' if said else ''}."
    if status == 202:
        raise Busy("the portal is still building the file (202).", retry_after, is_building=True)
    if _is_temporary(status):
        raise Busy(message, retry_after)
    raise Refused(f"{message} {_ADVICE.get(status, 'Check that the address is still right.')}")


def refuse_error_reply(body: Path, retry_after: float) -> None:
    head = head_of(body)
    if (said := error_in(head)) is None:
        return
    message, notice = f"the portal sent {said} instead of data.", _json_object(head)
    if _is_building(notice):
        raise Busy(message, retry_after, is_building=True)
    if isinstance(error := notice.get("error"), dict) and _is_temporary(error.get("code")):
        raise Busy(message, retry_after)
    raise Refused(f"{message} Check that `source` is the address of the file itself.")


def _is_temporary(status: object) -> bool:
    return status in (408, 425, 429) or (status in range(500, 600) and status not in (501, 505))


def _json_object(head: bytes) -> dict[str, Any]:
    """Notices are short, so JSON that does not end within the head is data."""
    try:
        value = json.loads(head)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) and "features" not in value else {}


def _is_building(notice: dict[str, Any]) -> bool:
    return str(notice.get("status")).lower() in _BUILDING


def _json_error(notice: dict[str, Any]) -> str | None:
    if _is_building(notice):
        return f"a notice that the file is being built{_quoted(notice.get('message'))}"
    if "resultUrl" in notice:
        return "a notice that the export is ready (remove `redirect=false` from the address)"
    error = notice.get("error")
    if not (error or notice.get("success") is False or notice.keys() <= _NOTICE_KEYS):
        return None
    said = error if isinstance(error, dict) else notice
    details = said["details"] if isinstance(said.get("details"), list) else []
    parts = [said.get("error"), said.get("message"), said.get("detail"), *details]
    words = " ".join(dict.fromkeys(part for part in parts if isinstance(part, str)))
    code = f" (code {said['code']})" if isinstance(said.get("code"), int) else ""
    return f"an error from the service{_quoted(words or error)}{code}"


def _element(text: str, names: str) -> str:
    start = re.search(rf"<(?:\w+:)?({names})(?:\s[^<>]*)?>", text, re.IGNORECASE)
    if not start:
        return ""
    inside = re.split(rf"</(?:\w+:)?{start[1]}", text[start.end() :], maxsplit=1)[0]
    return html.unescape(re.sub(r"<!\[CDATA\[|\]\]>|<[^<>]*>", " ", inside))


def _quoted(words: object) -> str:
    """One short line, cut between words so that no half of an echoed secret is left."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(words or "")).split())
    if len(line) > 300:
        line = f"{line[:300].rpartition(' ')[0]} …"
    return f" (“{line}”)" if line else ""
