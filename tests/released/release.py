"""The released commit, installed from this repository's history and driven like any `City`."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import luigi
import pytest

from tests.city import REPOSITORY, City, Result

COMMIT = "e21742a"
# An editable install of today's code must not answer for `siipipe`, so `site` is left out and the
# libraries are named on the path, after the released code.
LOOP = [sys.executable, "-S", "-P", str(Path(__file__).with_name("command_loop.py"))]


def install_release(folder: Path) -> Path:
    if not (REPOSITORY / ".git").exists() and not os.environ.get("CI"):
        pytest.skip("this copy has no git history to take the released code from")
    source, target = folder / "source", folder / "installed"
    source.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=REPOSITORY)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *offline]
    subprocess.run([*install, "--target", target, source], check=True)
    return target


class ReleasedCity(City):
    def __init__(self, root: Path, installed: Path, loop: subprocess.Popen, **settings):
        self.installed, self.loop = installed, loop
        super().__init__(root, **settings)

    def siipipe(self, *arguments) -> Result:
        print(json.dumps([str(word) for word in arguments]), file=self.loop.stdin, flush=True)
        *result, files = json.loads(self.loop.stdout.readline())
        assert all(Path(file).is_relative_to(self.installed) for file in files), files
        return Result(*result)

    def configure(self, **settings):
        """Adds to the file that the released `init` wrote, as a user would."""
        text = (self.root / "luigi.cfg").read_text("utf-8")
        lines = "".join(f"{key} = {value}\n" for key, value in settings.items())
        self.write("luigi.cfg", text.replace("[core]", "[core]\nlocal_scheduler = true") + lines)


@contextmanager
def released_city(root: Path, installed: Path, **settings) -> Iterator[ReleasedCity]:
    root.mkdir()
    path = os.pathsep.join([str(installed), *filter(None, sys.path)])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(LOOP, cwd=root, env=os.environ | {"PYTHONPATH": path}, **pipes) as loop:
        yield ReleasedCity(root, installed, loop, **settings)


class ExistingCity(City):
    """Today's code on a workspace as it stands: no `init`, and no new luigi.cfg."""

    def __init__(self, root: Path):
        self.root = root
        luigi.configuration.get_config().set("core", "local_scheduler", "true")
