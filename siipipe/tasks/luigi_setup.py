"""Luigi's defaults, changed for unattended runs. Whatever luigi.cfg sets is left alone."""

import logging
import sys
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import luigi
from luigi.interface import core

from siipipe.errors import SiipipeError
from siipipe.startup import collect_garbage_rarely

_FAILURES = ("task_failed", "missing_data", "already_running", "scheduling_error", "not_run")
_DEFAULTS = {
    # Luigi exits 0 after a failure, and does not check that a task made its output.
    "retcode": dict.fromkeys(_FAILURES, "1"),
    "worker": {"check_complete_on_run": "true"},
    # Each process has a file lock, which the pid lock would only get in the way of.
    "core": {"no_lock": "true", "log_level": "WARNING"},
}
_SCHEDULER_KEYS = ("scheduler_host", "scheduler_port", "scheduler_url")

log = logging.getLogger("siipipe.tasks")


def configure() -> None:
    config = luigi.configuration.get_config()
    for section, options in _DEFAULTS.items():
        for option, value in options.items():
            if not config.has_option(section, option):
                config.set(section, option, value)
    logging.getLogger("luigi-interface").addFilter(_is_unexplained)
    if Path(sys.argv[0]).stem == "luigi" or Path(sys.argv[0]).parent.name == "luigi":
        collect_garbage_rarely()
        _log_briefly()
        try:
            choose_scheduler(sys.argv)
        except SiipipeError as error:
            raise SystemExit(str(error)) from None


def _is_unexplained(record: logging.LogRecord) -> bool:
    """Luigi logs a traceback for every failure. Those that have a message need none."""
    return not (record.exc_info and isinstance(record.exc_info[1], SiipipeError))


def _log_briefly() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def choose_scheduler(arguments: list[str]) -> None:
    """Use luigid if it is named or running. Luigi would wait two minutes for one that is not."""
    config = luigi.configuration.get_config()
    if any(word.startswith(("--local-scheduler", "--scheduler-", "--help")) for word in arguments):
        return
    settings = core()
    if settings.local_scheduler:
        return
    url = settings.scheduler_url or f"http://{settings.scheduler_host}:{settings.scheduler_port}"
    if not url.startswith("http://") or _answers(url):
        return
    spellings = (*_SCHEDULER_KEYS, *(f"default_{key}" for key in _SCHEDULER_KEYS))
    if any(config.has_option("core", key) for key in spellings):
        raise SiipipeError(
            f"No luigid answers at {urlsplit(url).netloc.rpartition('@')[2]}. Start it, or set"
            " `local_scheduler = true` under [core] in luigi.cfg."
        )
    config.set("core", "local_scheduler", "true")


def check_scheduler() -> str:
    choose_scheduler([])
    return "each command uses its own" if core().local_scheduler else "luigid is used"


def _answers(url: str) -> bool:
    address = urlsplit(url)
    connection = HTTPConnection(address.hostname or "", address.port, timeout=5)
    try:
        connection.request("GET", f"{address.path.rstrip('/')}/api/is_pause_enabled")
        reply = connection.getresponse()
        # A proxy that wants a login is for Luigi's own client to deal with.
        return b'"response"' in reply.read(200) or bool(address.username)
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
