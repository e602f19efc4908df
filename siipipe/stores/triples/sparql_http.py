"""Requests to a triple store, with its failures put into words."""

import re
from collections.abc import Iterable
from typing import Any

import requests
from requests.auth import AuthBase

from siipipe.errors import SiipipeError
from siipipe.stores.address import Address

_CONNECT_TIMEOUT_S = 10
_BUSY = {408, 429, 502, 503, 504}
_DEADLOCK_ATTEMPTS = 8


class SparqlHttp:
    def __init__(self, address: Address, login: AuthBase | None) -> None:
        self.address = address
        self.base = str(address).partition("+")[2]
        self.session = requests.Session()
        self.session.auth = login

    def send(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | dict[str, Any] | None = None,
        *,
        content_type: str | None = None,
        accept: str = "*/*",
        params: dict[str, str] | None = None,
    ) -> requests.Response:
        headers = {"Accept": accept} | ({"Content-Type": content_type} if content_type else {})
        for _ in range(_DEADLOCK_ATTEMPTS):
            try:
                response = self.session.request(
                    method,
                    self.base + path,
                    params=params,
                    data=body,
                    headers=headers,
                    timeout=(_CONNECT_TIMEOUT_S, self.address.timeout_s),
                    # A redirected POST would become a GET, which succeeds and writes nothing.
                    allow_redirects=False,
                )
            except requests.RequestException as error:
                raise self._unreachable(_root_cause(error)) from error
            if response.status_code < 300:
                return response
            # Virtuoso settles a clash between two writers by failing one of them.
            if not re.search(r"\b40001\b.{0,40}\bSR172\b", response.text):
                break
        raise self._explain(response)

    def _unreachable(self, cause: object) -> SiipipeError:
        if "CERTIFICATE_VERIFY_FAILED" not in str(cause):
            return self.address.outage(cause)
        return self.address.refusal(
            f"has a certificate that is not trusted ({self.address.quote(cause)})",
            "If you trust its issuer, name a file with their certificate in REQUESTS_CA_BUNDLE.",
        )

    def _explain(self, response: requests.Response) -> SiipipeError:
        status = response.status_code
        said = self.address.quote(
            re.sub(r"(?s)<head>.*?</head>|</?[\w!][^<>:]*>", " ", response.text[:5000])
        )
        if status in (401, 403) or "SR186" in said:
            return self.address.bad_login()
        if status in _BUSY:
            return self.address.outage(f"HTTP {status} {said}")
        if status < 400 or status in (404, 405):
            return self.address.refusal(f"is no such store, or is read-only (HTTP {status} {said})")
        return self.address.refusal(
            f"refused a request (HTTP {status} {said})", "The server's log may say more."
        )


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
