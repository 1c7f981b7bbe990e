"""`roadster lab`."""

import contextlib
from typing import Annotated

import typer

from roadster.cli.common import SetOption, parse_settings


def lab(
    scenario: Annotated[
        str, typer.Argument(metavar="[SCENARIO]", help="A scenario file, a bundled example's name, or a run's folder.")
    ] = "sandbox",
    settings: SetOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 finds a free one.")] = 8080,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Build a scenario or change it with sliders in the browser, and watch the motion."""
    import threading
    import webbrowser

    from roadster.lab.app import Lab

    page = Lab(scenario, parse_settings(settings), port)
    with contextlib.suppress(KeyboardInterrupt):
        typer.echo(f"The lab is at {page.address} (this computer only). Ctrl-C stops it.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(page.address,), daemon=True).start()
        page.serve()
