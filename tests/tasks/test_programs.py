"""Other people's Luigi programs, and workers that are not forked."""

import pytest

from tests.city import places, table

_TWO_BUILDS = """
import shutil, sys
import luigi
from siipipe import LoadTriples

class Count(luigi.Task):
    out = luigi.Parameter()

    def requires(self):
        return LoadTriples(process="p")

    def output(self):
        return luigi.LocalTarget(self.out)

    def run(self):
        with self.input().open() as turtle, self.output().open("w") as out:
            out.write(str(turtle.read().count("wgs84_pos#lat>")))

same_task, workers = LoadTriples(process="p"), int(sys.argv[1])
assert luigi.build([same_task, Count("first")], workers=workers)
shutil.copy("six.csv", "source.csv")
assert luigi.build([Count("second")], workers=workers)
shutil.copy("seven.csv", "source.csv")
assert luigi.build([same_task], workers=workers)
"""
_UNFORKED = """
import multiprocessing, sys
from siipipe.cli.main import main

multiprocessing.set_start_method(sys.argv[1])
main(["run", "--all", "--workers", "2"])
"""


@pytest.fixture
def ready(city):
    city.define('key = ["ID"]')
    for name, count in (("source", 5), ("six", 6), ("seven", 7)):
        city.write(f"{name}.csv", table(places(count)))
    return city


@pytest.mark.parametrize("workers", [1, 2])
def test_each_build_sees_the_source_as_it_is_then(ready, workers):
    result = ready.spawn("python", "-c", _TWO_BUILDS, workers)
    assert result.code == 0, result.err
    assert [(ready.root / name).read_text() for name in ("first", "second")] == ["5", "6"]
    assert len(ready.values("geo:lat")) == 7
    assert not ready.errors()


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_results_are_printed_however_workers_start(ready, method):
    ready.define(process="dead", source="nowhere.csv")
    result = ready.spawn("python", "-c", _UNFORKED, method)
    assert result.code == 1
    assert result.out.startswith("p: 5 records: 5 added; graph: ")
    assert "dead: FAILED at Download: " in result.err
    assert "Traceback" not in result.err
    assert result.err.count("there is no file") == 1
