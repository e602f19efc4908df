"""GET requests that share one budget of time and size, with redirects and retries."""

import gzip
import time
import zlib
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Thread, Timer
from urllib.parse import unquote, urlsplit

import msgspec
import requests
import urllib3

from siipipe.errors import SiipipeError, TemporaryError
from siipipe.fetch.contract import Limits
from siipipe.fetch.http import headers as http_headers
from siipipe.fetch.http.addresses import Secrets, origin, redacted, resolved
from siipipe.fetch.http.error_replies import Busy, Refused, refuse_error_reply, refuse_status
from siipipe.fetch.http.private_networks import Boundary, BoundedAdapter

CONNECT_SECONDS = 10.0
SILENCE_SECONDS = 120.0  # a portal may build a whole export before its first byte
RETRY_PAUSES = (0.3, 1.0)  # short, since a dead portal must not hold up the processes after it
POLL_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0, 15.0)  # while an export is built; the last one repeats
MAX_REDIRECTS = 10
_REDIRECTS = {301, 302, 303, 307, 308}
_NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


class NotModified(Exception):
    """The portal says that the file has not changed since the last download."""


class Reply(msgspec.Struct, frozen=True):
    path: Path  # the body
    address: str  # after redirects
    asked: str
    headers: Mapping[str, str]


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads a redirect's body, however long, into memory."""


class Client:
    def __init__(
        self,
        address: str,
        headers: Mapping[str, str],
        limits: Limits,
        scratch: Path,
        secrets: Secrets,
    ) -> None:
        parts = urlsplit(resolved("", address))
        user, _, host = parts.netloc.rpartition("@")
        self.address = parts._replace(netloc=host, fragment="").geturl()
        self.limits = limits
        self._source_headers = http_headers.sendable(headers)
        if user:
            login = b64encode(unquote(user if ":" in user else f"{user}:").encode()).decode()
            secrets.remember(login)
            self._source_headers.setdefault("authorization", f"Basic {login}")
        self._files = (scratch / str(number) for number in count())
        self._deadline = time.monotonic() + limits.max_download_seconds
        self._bytes_left = limits.max_download_mb << 20
        self.boundary = Boundary(self.address)
        self._session = _Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, BoundedAdapter(self.boundary))
        self._session.headers.update({"User-Agent": "siipipe", "Accept-Encoding": "gzip"})
        # With no `auth`, requests would put a login from ~/.netrc over the configured one.
        self._session.auth = lambda request: request

    def close(self) -> None:
        self._session.close()

    def new_file(self) -> Path:
        return next(self._files)

    def get(self, address: str, validators: Mapping[str, str] | None = None) -> Reply:
        """A whole reply with status 200 whose body is not an error message."""
        retries, polls = iter(RETRY_PAUSES), iter(POLL_PAUSES)
        while True:
            try:
                return self._follow(address, validators or {})
            except Busy as busy:
                pause = next(polls, POLL_PAUSES[-1]) if busy.is_building else next(retries, None)
                if pause is None:
                    raise TemporaryError(f"{busy} Try again later.") from None
                pause = max(pause, busy.retry_after)
                if pause >= self._deadline - time.monotonic():
                    raise TemporaryError(
                        f"{busy} Waiting {pause:.0f} s more would pass `max_download_seconds` "
                        f"({self.limits.max_download_seconds}). Try again later."
                    ) from None
                time.sleep(pause)

    def get_if_there(self, address: str) -> Reply | None:
        """None if the portal refuses, as with 404. A temporary failure is still an error."""
        try:
            return self.get(address)
        except Refused:
            return None

    def _follow(self, asked: str, validators: Mapping[str, str]) -> Reply:
        # A 304 need not give the file's date. The head of a plain reply, asked for next, does.
        address, is_checking = asked, False
        for _ in range(MAX_REDIRECTS + 1):
            conditions = http_headers.conditions(validators, address)
            with self._open(address, {} if is_checking else conditions) as response:
                status, headers = response.status_code, response.headers
                if status in _REDIRECTS and "Location" in headers:
                    address = resolved(address, http_headers.text(headers["Location"]))
                    continue
                if conditions and status == (200 if is_checking else 304):
                    if http_headers.confirms(headers, validators):
                        raise NotModified
                    if not is_checking:
                        is_checking = "last-modified" not in headers and "etag" not in validators
                        validators = validators if is_checking else {}
                        continue
                return self._accept(response, address, asked)
        raise SiipipeError(
            f"the portal redirected more than {MAX_REDIRECTS} times, last to "
            f"{redacted(address)}. Check in a browser whether it wants a login."
        )

    def _open(self, address: str, conditions: dict[str, str]) -> requests.Response:
        own = self._source_headers if origin(address) == origin(self.address) else {}
        # A socket's timeout restarts with each byte, so only a thread can limit slow headers.
        opened: Future[requests.Response] = Future()
        seconds_left = self._seconds_left()
        Thread(target=self._send, args=(address, own | conditions, opened), daemon=True).start()
        try:
            return opened.result(seconds_left)
        except TimeoutError:
            raise self._out_of_time() from None
        except (*_NETWORK_ERRORS, ValueError) as error:
            raise _failure(error, address) from None

    def _send(
        self, address: str, headers: dict[str, str], opened: Future[requests.Response]
    ) -> None:
        timeout = (CONNECT_SECONDS, SILENCE_SECONDS)
        try:
            opened.set_result(
                self._session.get(address, headers=headers, stream=True, timeout=timeout)
            )
        except Exception as error:
            opened.set_exception(error)

    def _accept(self, response: requests.Response, address: str, asked: str) -> Reply:
        path, retry_after = self.new_file(), http_headers.retry_after(response.headers)
        if response.status_code != 200:
            path.touch()
            # The body only adds the portal's own message, so failing to read it does not matter.
            with suppress(SiipipeError):
                self._save(response, path, address, most_bytes=1 << 16, most_seconds=1)
            refuse_status(response.status_code, path, retry_after)
        size = self._save(response, path, address, self._bytes_left, self._seconds_left())
        refuse_error_reply(path, retry_after)
        self._bytes_left -= size
        return Reply(path, address, asked, response.headers)

    def _save(
        self,
        response: requests.Response,
        path: Path,
        address: str,
        most_bytes: int,
        most_seconds: float,
    ) -> int:
        if (response.raw.length_remaining or 0) > most_bytes:
            raise self._too_large()
        alarm = Timer(most_seconds, _hang_up, [response])
        alarm.start()
        try:
            size = _copy_body(response, path, most_bytes)
        except (*_NETWORK_ERRORS, EOFError, zlib.error, gzip.BadGzipFile) as error:
            self._seconds_left()
            raise _failure(error, address) from None
        finally:
            alarm.cancel()
        # A body with no stated length seems complete after `_hang_up`, so check the time again.
        self._seconds_left()
        if size > most_bytes:
            raise self._too_large()
        return size

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise self._out_of_time()
        return left

    def _out_of_time(self) -> TemporaryError:
        return TemporaryError(
            f"the download took more than {self.limits.max_download_seconds} s. "
            "Try again later, or raise `max_download_seconds` in luigi.cfg."
        )

    def _too_large(self) -> SiipipeError:
        return SiipipeError(
            f"the download is larger than {self.limits.max_download_mb} MB. "
            "If that is right, raise `max_download_mb` in luigi.cfg."
        )


def _copy_body(response: requests.Response, path: Path, most_bytes: int) -> int:
    # urllib3 takes a gzip stream that stops halfway for a whole one; the gzip module does not.
    is_gzip = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
    response.raw.decode_content = not is_gzip
    body = gzip.GzipFile(fileobj=response.raw) if is_gzip else response.raw
    with path.open("wb") as file:
        while file.tell() <= most_bytes and (chunk := body.read(1 << 18)):
            file.write(chunk)
        return file.tell()


def _hang_up(response: requests.Response) -> None:
    with suppress(OSError, RuntimeError, ValueError):  # the body ended at this very moment
        response.raw.shutdown()


def _failure(error: BaseException, address: str) -> SiipipeError:
    """In our own words, since the libraries' messages quote the address with its secrets."""
    host, cause = urlsplit(address).hostname, error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    reason = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None)
    if hasattr(cause, "verify_message"):
        return SiipipeError(
            f"the certificate of {host} is not trusted ({reason}). If you trust its issuer, "
            "name a file with the issuer's certificate in REQUESTS_CA_BUNDLE."
        )
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
        return TemporaryError(f"the connection to {host} timed out. Try again later.")
    if isinstance(error, requests.ConnectionError):
        return Busy(f"the connection to {host} failed ({reason or 'no HTTP answer'}).")
    if isinstance(error, ValueError):
        return SiipipeError(f"`{redacted(address)}` is not a valid address. Check `source`.")
    return Busy("the download was cut short or damaged on the way.")
