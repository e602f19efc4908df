"""One test server: a folder of state, loopback ports, and the processes started for it."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
STATE = HERE.parents[1] / ".services"
USER = "siipipe"


class Server:
    """`stop` keeps the data and the ports, so a `start` after it is the same server again."""

    name: str
    variable: str
    port_names = ("port",)

    def __init__(self, *, spare: bool = False):
        """A spare is a second instance, for a test that stops it."""
        self.folder = STATE / (f"spare-{self.name}" if spare else self.name)
        self.programs = STATE / "programs" / self.name

    def install(self) -> None:
        """Fetch the server's programs, unless they are there."""
        raise NotImplementedError

    def launch(self) -> None:
        """Start the processes, and return when they answer."""
        raise NotImplementedError

    @property
    def url(self) -> str:
        """The value for `luigi.cfg`."""
        raise NotImplementedError

    @property
    def settings(self) -> dict[str, str]:
        return json.loads((self.folder / "settings.json").read_text())

    @property
    def port(self) -> int:
        return int(self.settings["port"])

    @property
    def password(self) -> str:
        return self.settings["password"]

    @property
    def authority(self) -> str:
        return f"{USER}:{self.password}@127.0.0.1:{self.port}"

    def start_empty(self) -> None:
        self.stop(signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, mode=0o700)
        settings = dict(zip(self.port_names, free_ports(len(self.port_names)), strict=True))
        settings |= {"folder": str(self.folder), "user": USER, "password": secrets.token_hex(12)}
        (self.folder / "settings.json").write_text(json.dumps(settings))
        self.install()
        self.launch()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        for pid_file in sorted(self.folder.glob("*.process"), key=os.path.getmtime, reverse=True):
            _end(pid_file, how)

    def is_running(self) -> bool:
        pid_files = list(self.folder.glob("*.process"))
        return bool(pid_files) and all(map(_live_pid, pid_files))

    def configure(self, name: str) -> Path:
        """Fill in a file of `config/` with this server's settings."""
        template = Template((HERE / "config" / name).read_text())
        (self.folder / name).write_text(template.substitute(self.settings))
        return self.folder / name

    def spawn(self, role: str, *command: str | Path) -> None:
        with (self.folder / f"{role}.log").open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / f"{role}.process").write_text(f"{process.pid} {_birth(process.pid)}")

    def wait_until(self, attempt: Callable[[], object], seconds: int = 180) -> None:
        """Repeat `attempt` until it raises nothing."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                attempt()
                return
            except Exception as error:
                if time.monotonic() > deadline or not self.is_running():
                    logs = "\n".join(log.read_text()[-3000:] for log in self.folder.glob("*.log"))
                    raise RuntimeError(f"{self.name} did not start:\n{logs}") from error
                time.sleep(0.3)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in sockets]


def _birth(pid: int) -> str | None:
    """When a live process started. A pid alone may since have gone to another program."""
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        threads_left = int(fields[17]) > 1
        return fields[19] if fields[0] != "Z" or threads_left else None
    return None


def _live_pid(pid_file: Path) -> int | None:
    pid, birth = pid_file.read_text().split()
    return int(pid) if _birth(int(pid)) == birth else None


def _end(pid_file: Path, how: signal.Signals) -> None:
    for sent in (how, signal.SIGKILL):
        if pid := _live_pid(pid_file):
            os.killpg(pid, sent)
        deadline = time.monotonic() + 40
        while _live_pid(pid_file) and time.monotonic() < deadline:
            time.sleep(0.05)
    pid_file.unlink()
