"""A server's address as luigi.cfg gives it. Messages made here never hold its password."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from siipipe.errors import SiipipeError, TemporaryError, did_you_mean

# The login ends at the last @, so a password may hold any character.
_ADDRESS = re.compile(r"(?P<scheme>[a-z0-9+]+)://(?:(?P<login>.*)@)?(?P<rest>.*)", re.I | re.S)
_DEFAULT_TIMEOUT_S = 300


@dataclass(frozen=True)
class Address:
    key: str  # in luigi.cfg
    scheme: str
    host: str
    port: int | None
    path: str
    options: dict[str, str]
    user: str
    password: str = field(repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}{f':{self.port}' if self.port else ''}{self.path}"

    @property
    def timeout_s(self) -> int:
        return self.number("timeout", _DEFAULT_TIMEOUT_S)

    def number(self, option: str, default: int) -> int:
        text = self.options.get(option, str(default))
        if not re.fullmatch("[1-9][0-9]{0,5}", text):
            raise self.refusal(f"needs a whole number from 1 to 999999 for `{option}`")
        return int(text)

    def refusal(self, what: str, fix: str = "") -> SiipipeError:
        return SiipipeError(f"{self} {what}. {fix or f'Check `{self.key}` in luigi.cfg.'}")

    def bad_login(self) -> SiipipeError:
        return self.refusal(
            f"refused the user `{self.user}`" if self.user else "needs a login",
            f"Check the user and password of `{self.key}` in luigi.cfg, and that user's rights.",
        )

    def outage(self, cause: object) -> TemporaryError:
        return TemporaryError(
            f"{self} is not answering ({self.quote(cause)}). Start the server, or check"
            f" `{self.key}` in luigi.cfg. The next run goes on from here."
        )

    def name_taken(self, table: str) -> SiipipeError:
        return self.refusal(
            f"has a table `{table}` that siipipe did not create, and will not alter",
            "Set `table_prefix = sii_` under [siipipe] in luigi.cfg to work beside it.",
        )

    def quote(self, said: object) -> str:
        """What a server or a driver said, on one short line."""
        text = str(said).replace(self.password, "***") if self.password else str(said)
        return " ".join(text[:2000].split())[:300]


def parse_address(
    key: str, text: str, schemes: Collection[str], options: Collection[str] = ()
) -> Address:
    malformed = SiipipeError(
        f"`{key}` in luigi.cfg is not a server's address. Write it as SCHEME://HOST:PORT/PATH,"
        f" with any login as USER:PASSWORD@HOST. The schemes are {', '.join(schemes)}."
    )
    match = _ADDRESS.fullmatch(text)
    if not match or match["scheme"].lower() not in schemes:
        raise malformed
    try:
        url = urlsplit(f"//{match['rest']}")
        port = url.port
    except ValueError:
        raise malformed from None
    if not url.hostname or not re.fullmatch(r"(?:[\w:-]{1,63}+(?:\.|$))+", url.hostname):
        raise malformed
    user, _, password = map(unquote, (match["login"] or "").partition(":"))
    given = dict(parse_qsl(url.query))
    known = ["timeout", *options]
    for name in given.keys() - set(known):
        raise SiipipeError(
            f"`{key}` in luigi.cfg has no option `{name}`. {did_you_mean(name, known)}"
        )
    scheme, path = match["scheme"].lower(), url.path.rstrip("/")
    return Address(key, scheme, url.hostname, port, path, given, user, password)
