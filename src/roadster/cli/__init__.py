"""The command line. Each command is a thin file that imports what is heavy only when it runs."""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from roadster.cli.common import with_exit_status

# In the order of --help. The command NAME is the function NAME of roadster/cli/NAME.py.
COMMANDS = [
    "run",
    "demo",
    "examples",
    "design",
    "study",
    "verify",
    "compare",
    "report",
    "fit",
    "derive",
    "modes",
    "view",
    "lab",
    "schema",
]

app = typer.Typer(
    name="roadster",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts faster, and leaves [tables] and users' text alone
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done, 1 the answer is no, 2 bad input, 3 the solver could not go on.",
)
for _name in COMMANDS:
    app.command(_name)(with_exit_status(getattr(import_module(f"roadster.cli.{_name}"), _name)))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"roadster {version('roadster')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A rigid-body simulator that designs manoeuvres and checks them."""


def main() -> None:
    """The `roadster` program."""
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or pipe may lack a character of someone's file name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="roadster")
    finally:
        gc.freeze()  # Collecting the compiler's objects would hold up the exit, and Ctrl-C, by a second.
