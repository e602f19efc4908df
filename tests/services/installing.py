"""Fetching a test server's programs."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

one_installer = threading.Lock()


def run(*command: str | Path) -> str:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def apt_install(program: str, *packages: str) -> None:
    """Unless `program`, a command or a file's full path, is there."""
    with one_installer:
        if not shutil.which(program, os.F_OK):
            sudo = ["sudo"] if os.geteuid() else []
            run(*sudo, "apt-get", "update")
            run(*sudo, "apt-get", "install", "--yes", "--no-install-recommends", *packages)


def pip_install(folder: Path, package: str) -> None:
    """Into a folder of its own, so that what it needs cannot clash with what siipipe needs."""
    if not folder.exists():
        run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder, package)
