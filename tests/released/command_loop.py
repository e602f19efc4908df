"""Run by the released code's interpreter: answers each line of arguments with a line of result."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout

from siipipe.cli.main import main


def answer(arguments: list[str]) -> list:
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
    code = 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main(arguments)
        except SystemExit as stop:
            code = stop.code or 0
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "siipipe"]
    files = [module.__file__ for module in modules if module.__file__]
    return [code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode(), files]


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
