"""Stand-ins for separate machines: each has its own network, host name and process ids.

Their networks meet in a third namespace, so the host's own is left as it is.
"""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.services.installing import apt_install, run

HUB_ADDRESS = "10.0.0.1"
_SEND_LISTENER = f"""
import socket
listener = socket.create_server(("{HUB_ADDRESS}", 0))
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno()])
"""


class Network:
    def __init__(self, hub: str, machines: list[str]) -> None:
        self.hub, self.machines = hub, machines

    def listener(self) -> socket.socket:
        """A socket of this process that the machines can reach, and nobody else."""
        here, there = socket.socketpair()
        with here, there:
            command = ["ip", "netns", "exec", self.hub, sys.executable, "-c", _SEND_LISTENER]
            subprocess.run(command, stdin=there, check=True)
            return socket.socket(fileno=socket.recv_fds(here, 1, 1)[1][0])

    def start(self, machine: str, folder: Path, *command: object) -> subprocess.Popen:
        """To kill the process that this gives is to cut the machine's power."""
        apart = ["unshare", "--uts", "--pid", "--mount-proc", "--kill-child"]
        named = ["sh", "-c", 'hostname "$0" && "$@"', machine]
        return subprocess.Popen(
            ["ip", "netns", "exec", machine, *apart, *named, *map(str, command)],
            cwd=folder,
            env={key: text for key, text in os.environ.items() if "proxy" not in key.lower()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )


@contextmanager
def network_of(count: int) -> Iterator[Network]:
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "true"], check=False).returncode:
        pytest.skip("this user may not make namespaces")
    apt_install("ip", "iproute2")
    hub, *machines = (f"siipipe-{secrets.token_hex(4)}" for _ in range(count + 1))
    with ExitStack() as stack:
        for name in (hub, *machines):
            run("ip", "netns", "add", name)
            stack.callback(run, "ip", "netns", "delete", name)
            _ip(name, "link set lo up")
        _ip(hub, f"address add {HUB_ADDRESS}/32 dev lo")
        for number, machine in enumerate(machines, 1):
            _ip(hub, f"link add to{number} type veth peer name eth0 netns {machine}")
            for name, device, host in ((hub, f"to{number}", 1), (machine, "eth0", 2)):
                _ip(name, f"address add 10.0.{number}.{host}/24 dev {device}")
                _ip(name, f"link set {device} up")
            _ip(machine, f"route add default via 10.0.{number}.1")
        yield Network(hub, machines)


def _ip(namespace: str, command: str) -> None:
    run("ip", "-netns", namespace, *command.split())
