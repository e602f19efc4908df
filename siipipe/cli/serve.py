"""`serve`."""

from typing import Annotated

import typer

from siipipe.cli.output import city, say


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8090,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs `console_password` or --public.")
    ] = "127.0.0.1",
    schedule: Annotated[
        bool, typer.Option("--schedule", help="Also run each process when it is due.")
    ] = False,
    public: Annotated[
        bool, typer.Option("--public", help="Only what is published: read-only, with no password.")
    ] = False,
) -> None:
    """Serve the console, and the addresses at which the graph is published."""
    from siipipe.console import server

    server.serve(city(), host, port, say, schedule=schedule, public=public)
