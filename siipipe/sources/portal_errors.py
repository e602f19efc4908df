"""Replies that are not the data: error statuses, and errors sent with status 200."""

from http.client import responses
from pathlib import Path
from typing import NoReturn

from siipipe.errors import SiipipeError, TemporaryError


class Busy(TemporaryError):
    """Worth asking again within this download."""

    def __init__(self, message: str, retry_after: float = 0, is_building: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.is_building = is_building


def refuse_status(status: int, body: Path, retry_after: float) -> NoReturn:
    message = f"the portal answered {status} {responses.get(status, '')}."
    if status in (202, 408, 429) or status >= 500:
        raise Busy(message, retry_after, status == 202)
    raise SiipipeError(message)


def refuse_error_reply(body: Path, retry_after: float) -> None:
    pass
