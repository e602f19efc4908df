"""What the commands share. Results go to standard output, and messages to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from siipipe.library import Workspace

Name = Annotated[str, typer.Argument(help="The process.")]
Names = Annotated[list[str] | None, typer.Argument(help="The processes; all, if none is given.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def city() -> "Workspace":
    from siipipe.library import Workspace

    return Workspace()


def one_line(text: object) -> str:
    """A file's text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


def show(result: str) -> None:
    print(one_line(result), flush=True)


def print_json(value: Any) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_columns(rows: Iterable[Sequence[object]]) -> None:
    cells = [[one_line("-" if cell is None else cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def short_time(iso_time: str | None) -> str | None:
    return iso_time and f"{iso_time[:10]} {iso_time[11:19]}"
