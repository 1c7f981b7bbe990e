"""`roadster lab`."""

import contextlib
from typing import Annotated

import typer

from roadster.cli.common import SetOption, load_scenario


def lab(
    scenario: Annotated[
        str, typer.Argument(metavar="[SCENARIO]", help="A scenario file, a bundled example's name, or a run's folder.")
    ] = "sandbox",
    settings: SetOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 finds a free one.")] = 8080,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Change a scenario with sliders in the browser, and watch the motion."""
    import threading
    import webbrowser

    from roadster.engine.jit.entry import compile_everything
    from roadster.lab.app import Lab

    loaded = load_scenario(scenario, settings)
    compile_everything()  # or a slider could pause for it
    page = Lab(loaded, port)
    with contextlib.suppress(KeyboardInterrupt):
        typer.echo(f"The lab is at {page.address} (this computer only). Ctrl-C stops it.")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(page.address,), daemon=True).start()
        page.serve()
