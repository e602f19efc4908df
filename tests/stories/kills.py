"""Kills runs, and checks that the next one ends right.

`python -m tests.stories.kills [COUNT]` tries every step boundary and COUNT random moments.
"""

import random
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from siipipe.steps.chain import STEPS
from tests.city import City, places, table

RECORDS = 300
_KILLED_AT_A_BOUNDARY = """
import os, signal, sys
from siipipe.cli.main import main
from siipipe.steps.chain import STEPS

step = STEPS[sys.argv[1]]

def killing(run, history):
    if sys.argv[2] == "after":
        step.action(run, history)
    os.kill(os.getpid(), signal.SIGKILL)

STEPS[step.name] = step._replace(action=killing)
main(["run", "p"])
"""
_KILLED_WHILE_WRITING = """
import os, pathlib, signal, sys
from siipipe.cli.main import main

def replace(path, target, replace=pathlib.Path.replace):
    if sys.argv[1] in str(target):
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(path, target)

pathlib.Path.replace = replace
main(["run", sys.argv[2]])
"""


def download(number):
    rows = places(RECORDS + number)[number:]
    return table([row | {"STATO": f"download {number}"} for row in rows[:40]] + rows[40:])


def prepare(root, number):
    city = City(root)
    city.write("streets.csv", "COD_TOP,EXT_NAME\nS1,VIA DEL PRUNO\n")
    city.define('key = ["ID"]\nstreets = "streets.csv"')
    city.write("source.csv", download(number))
    return city


def first_loads(root):
    cities = [prepare(root / f"fresh{number}", number) for number in range(3)]
    for city in cities:
        city.run()
    return [city.graph() for city in cities]


def at_boundary(step, side):
    def kill(city):
        assert city.spawn("python", "-c", _KILLED_AT_A_BOUNDARY, step, side).code == -signal.SIGKILL
        [row] = city.errors()
        assert (row["step"], row["kind"]) == (step, "errorKilled")

    return kill


def killed_while_writing(city, path_part, process="p"):
    """Whether the run came to write such a file."""
    result = city.spawn("python", "-c", _KILLED_WHILE_WRITING, path_part, process)
    return result.code == -signal.SIGKILL


def while_writing(folder):
    def kill(city):
        assert killed_while_writing(city, folder)
        assert list(city.root.rglob("*.partial"))

    return kill


def at_random(chance):
    def kill(city):
        child = city.start("siipipe", "run", "p")
        while not list(city.root.glob("data/runs/*/p")) and child.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.4))
        child.kill()
        child.communicate()

    return kill


def survive(root, graphs, kill, is_refresh, source_changes):
    city = prepare(root, 0)
    if is_refresh:
        city.run()
    city.write("source.csv", download(1))
    kill(city)
    if is_refresh:
        assert city.graph() in graphs[:2]
        assert city.current() in graphs[:2]
    city.run(download(2) if source_changes else None)
    assert city.graph() == graphs[2 if source_changes else 1]
    city.ok("verify")
    assert city.status()["state"] == "fine"
    debris = [*city.root.glob("data/runs/*"), *city.root.rglob("*.partial")]
    assert not debris, debris


def main(count):
    chance = random.Random(count)
    boundaries = [at_boundary(step, side) for step in STEPS for side in ("before", "after")]
    trials = [(kill, is_refresh) for kill in boundaries for is_refresh in (False, True)]
    trials += [(at_random(chance), number % 2) for number in range(count)]
    with TemporaryDirectory() as folder:
        graphs = first_loads(Path(folder))
        for number, (kill, is_refresh) in enumerate(trials):
            survive(Path(folder, str(number)), graphs, kill, is_refresh, chance.random() < 0.5)
    print(f"{len(trials)} killed runs ended right.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
