"""Who may see the console and change things through it."""

import hmac
import secrets
import time
from collections import Counter
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Response, abort, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized

from siipipe.console.display import OPEN_TILES
from siipipe.errors import SiipipeError
from siipipe.workspace.settings import Settings, console_password

MAX_GUESSES_A_MINUTE = 20


class Gate:
    def __init__(self, settings: Settings, host: str) -> None:
        self.password = console_password(settings)
        self.names = {host.lower(), *settings.console_hosts.lower().replace(",", " ").split()}
        if not self.password and not all(map(_is_loopback, self.names)):
            raise SiipipeError(
                "Other machines could reach this console, so it needs a password."
                " Set `console_password` under [siipipe] in luigi.cfg."
            )
        # Another site can make a browser send a form, but cannot read a page to learn this.
        self.token = secrets.token_urlsafe(32)
        self._minute, self._guesses = 0.0, Counter[str | None]()

    def admit(self) -> None:
        self._check_host()
        if self.password:
            self._check_password()
        # A query changes nothing, and SPARQL clients send it by POST.
        is_change = request.method == "POST" and request.endpoint not in (None, "sparql.sparql")
        if is_change and not _is_same(request.form.get("token", ""), self.token):
            abort(403, "This form is out of date, or came from another site. Reload the page.")

    def _check_host(self) -> None:
        """A name that someone else controls may have been pointed at this machine."""
        name = request.host.lower()
        name = name[1:].partition("]")[0] if name.startswith("[") else name.partition(":")[0]
        if not (name in self.names or _is_loopback(name) or (self.password and _is_number(name))):
            abort(400, "The console does not go by this name. Add it to `console_hosts`.")

    def _check_password(self) -> None:
        if (minute := time.monotonic() // 60) != self._minute:
            self._minute, self._guesses = minute, Counter()
        if self._guesses[request.remote_addr] >= MAX_GUESSES_A_MINUTE:
            raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=60)
        login = request.authorization
        if not (login and _is_same(login.password or "", self.password)):
            self._guesses[request.remote_addr] += bool(login)
            raise Unauthorized(
                "Give the console's password, with any user name.",
                www_authenticate=WWWAuthenticate("basic", {"realm": "siipipe", "charset": "UTF-8"}),
            )


def content_policy(settings: Settings) -> str:
    tiles = urlsplit((settings.tiles or OPEN_TILES).replace("{s}", "*"))
    images = f"{tiles.scheme}://{tiles.netloc.rpartition('@')[2]}" if tiles.netloc else ""
    return (
        f"default-src 'self'; img-src 'self' data: {images}; object-src 'none';"
        " base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


def protect(policy: str, response: Response) -> Response:
    response.headers["Content-Security-Policy"] = policy
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")
    response.vary.add("Accept")
    return response


def allow_other_origins(response: Response) -> Response:
    """For public mode, which has no password or cookie that another site could borrow."""
    response.headers["Access-Control-Allow-Origin"] = "*"
    response.headers["Access-Control-Expose-Headers"] = "*"
    if request.method == "OPTIONS":
        response.headers["Access-Control-Allow-Methods"] = "GET, HEAD, POST"
        response.headers["Access-Control-Allow-Headers"] = "Accept, Content-Type, *"
    return response


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_number(name) and ip_address(name).is_loopback)


def _is_number(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
