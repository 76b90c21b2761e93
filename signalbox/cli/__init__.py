"""The `signalbox` command. Heavy imports wait until a command needs them, so that `--help` is quick."""

import typer

from signalbox.cli import keys, server

app = typer.Typer(
    help="Operations workflows, drawn as graphs and run durably on Temporal.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
server.add_commands(app)
keys.add_commands(app)
