"""The tutorial is followed from top to bottom, as a reader would follow it."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.city import BIN, REPOSITORY

TUTORIAL = (REPOSITORY / "docs/tutorial.md").read_text("utf-8")
# Each block of commands, and the output shown right under it.
STEPS = re.findall(r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?", TUTORIAL)
SERVER = "http://127.0.0.1:8090"
BASE_IRI = "--base-iri https://dati.example.org/resource/"  # a name, which nothing contacts


def shows(printed, shown):
    """Whether `printed` has these lines together. `…` is any text, or alone, any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    )
    return bool(re.search(f"(?m)^{pattern}", f"{printed}\n"))


def shell(commands, folder):
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    return subprocess.Popen(
        ["bash", "-e", "-o", "pipefail", "-c", commands],
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "*"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def start_server(command, folder, stack):
    """Gives its address, on a port that the system picks."""
    server = stack.enter_context(shell(f"exec {command.strip()} --port 0", folder))
    stack.callback(server.terminate)
    addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
    return next(filter(None, addresses))[0]


def use_no_luigid(workspace):
    config = workspace / "luigi.cfg"
    config.write_text(config.read_text().replace("[core]", "[core]\nlocal_scheduler = true"))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_each_command_prints_what_is_shown(tmp_path):
    assert len(STEPS) == TUTORIAL.count("```sh")
    assert sum(bool(shown) for _, shown in STEPS) == TUTORIAL.count("```text")
    for commands, _ in STEPS:
        assert "://" not in commands.replace(f"{SERVER}/", "").replace(BASE_IRI, ""), commands

    shutil.copytree(REPOSITORY / "data/sample", tmp_path / "sample")
    folder, address = tmp_path, None
    with ExitStack() as stack:
        for commands, shown in STEPS:
            if commands.startswith("siipipe serve"):
                address = start_server(commands, folder, stack)
                continue
            assert address or SERVER not in commands
            child = shell(commands.replace(SERVER, str(address)), folder)
            printed, _ = child.communicate(timeout=300)
            assert child.returncode == 0 and shows(printed, shown), f"{commands}\n{printed}"
            if entered := re.search(r"(?m)^cd (.*)", commands):
                folder /= entered[1]
                use_no_luigid(folder)
        for page in ("map", "catalog"):
            assert shell(f"curl --silent --fail {address}/{page}", folder).communicate()[0]
