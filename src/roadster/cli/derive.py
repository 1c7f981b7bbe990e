"""`roadster derive`."""

from typing import Annotated

import typer

from roadster.cli.common import OutOption, ScenarioArgument, SetOption, load_scenario, output_folder


def derive(
    scenario: ScenarioArgument,
    settings: SetOption = None,
    out: OutOption = None,
    full: Annotated[bool, typer.Option("--full", help="Print every frame and every impact, as the files do.")] = False,
) -> None:
    """Derive the equations of motion and of impact, as text and LaTeX."""
    loaded = load_scenario(scenario, settings)
    folder = output_folder(out, loaded.name, "derive")

    from roadster.analysis import derive as algebra

    derivation = algebra.derive(loaded)
    derivation.save(folder)
    typer.echo(derivation.text(details=full))
    typer.echo(f"Wrote the full text to {folder / 'equations.txt'} and {folder / 'equations.tex'}")
