"""Times whole commands."""

import compileall
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from siipipe.sql import literal

# As pip does for an installed package, and has done for the usual stack.
compileall.compile_dir(Path(__file__).parents[1] / "siipipe", quiet=1)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: int
    cpu_seconds: float

    def __add__(self, later: "Cost") -> "Cost":
        peak = max(self.megabytes, later.megabytes)
        return Cost(self.seconds + later.seconds, peak, self.cpu_seconds + later.cpu_seconds)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} of CPU), {self.megabytes} MB"


def measure(command: list[object], folder: Path) -> Cost:
    """The memory is that of the command's largest process."""
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise SystemExit((folder / "log").read_text())
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime)


def typical(costs: list[Cost]) -> Cost:
    return Cost(
        median(cost.seconds for cost in costs),
        max(cost.megabytes for cost in costs),
        median(cost.cpu_seconds for cost in costs),
    )


def fingerprint(path: Path) -> tuple[int, int, int]:
    """How many lines there are, how many different ones, and a digest that ignores their order."""
    # In its own process: a child's peak memory would otherwise include this one's.
    query = (
        "SELECT count(*), count(DISTINCT md5_number(line)), bit_xor(md5_number(line))"
        " FROM read_csv("
        f"{literal(path)}, columns = {{line: 'VARCHAR'}}, delim = chr(1), quote = '',"
        " header = false, auto_detect = false)"
    )
    script = "import duckdb, sys; print(*duckdb.execute(sys.argv[1]).fetchall()[0])"
    printed = subprocess.check_output([sys.executable, "-c", script, query], text=True)
    lines, different, total = map(int, printed.split()[-3:])
    return lines, different, total
