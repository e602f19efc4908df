"""`siipipe streets`: match addresses to a register, and settle the doubtful ones."""

import typer

app = typer.Typer(help="Match addresses to a street register.", no_args_is_help=True)
