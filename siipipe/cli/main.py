"""The `siipipe` command. Each subcommand imports what it needs when it runs."""

import io
import logging
import sys

import typer

from siipipe.cli import control, history, inspect, links, reports, running, setup, streets
from siipipe.cli.catalog import catalog
from siipipe.cli.map import map_command
from siipipe.cli.serve import serve
from siipipe.errors import SiipipeError, explained
from siipipe.startup import collect_garbage_rarely, restart_if_ascii

app = typer.Typer(
    help="Keeps a city's knowledge graph true to its open-data files.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so passwords
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    setup.init,
    inspect.inspect,
    setup.add,
    catalog,
    setup.upgrade,
    setup.preview,
    running.run,
    reports.status,
    reports.errors,
    reports.query,
    history.diff,
    history.history,
    history.export,
    control.approve,
    control.hold,
    control.release,
    control.verify,
    control.reload,
    control.rollback,
    control.remove,
    control.load,
    control.doctor,
    serve,
):
    app.command()(command)
app.command("import")(running.import_archive)
app.command("map")(map_command)
# A longitude such as -3.19 is no option.
app.command(context_settings={"ignore_unknown_options": True})(links.near)
app.add_typer(links.app, name="links")
app.add_typer(streets.app, name="streets")


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        restart_if_ascii()
        collect_garbage_rarely()
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # cron's locale may be ASCII
    try:
        with explained():
            app(arguments, prog_name="siipipe")
    except SiipipeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
