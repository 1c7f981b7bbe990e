"""`roadster modes`."""

from typing import Annotated

import typer

from roadster.cli.common import OutOption, ScenarioArgument, SetOption, load_scenario, output_folder, progress_bar
from roadster.cli.run import DataOnlyOption
from roadster.cli.study import parse_grid
from roadster.errors import InputError

_MOST_ANIMATED = 4  # unless asked for


def modes(
    scenario: ScenarioArgument,
    settings: SetOption = None,
    out: OutOption = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="PARAMETER", help="An input, for the matrix B. May be repeated."),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option("--output", metavar="COLUMN", help="An output, for C and D (the states). May be repeated."),
    ] = None,
    equilibrium: Annotated[
        bool, typer.Option("--equilibrium", help="First find the rest or steady motion nearest to the start.")
    ] = False,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="Also draw a root locus: speed=0:10:41 (from, to, count)."),
    ] = None,
    animate: Annotated[
        list[int] | None,
        typer.Option(metavar="MODE", help="Animate the mode of this number (the first four). May be repeated."),
    ] = None,
    data_only: DataOnlyOption = False,
) -> None:
    """Linearise about the start: each mode's frequency, damping, stability and shape."""
    loaded = load_scenario(scenario, settings)
    folder, axes = output_folder(out, loaded.name, "modes"), parse_grid(loaded, grid or [])
    if len(axes) > 1:
        raise InputError(
            f"A root locus follows one parameter, and --grid gives {len(axes)}. Fix the others with --set."
        )
    if animate and data_only:
        raise InputError("--data-only draws nothing, so --animate would do nothing. Keep one.")

    from roadster.analysis.modes import linearize
    from roadster.analysis.modes.locus import root_locus
    from roadster.analysis.modes.outcome import MODES
    from roadster.files import replacing, require_room

    require_room(folder, MODES)
    linear, locus = linearize(loaded, inputs or (), outputs, equilibrium=equilibrium), None
    typer.echo(linear.text())
    for number in animate or ():
        if not 1 <= number <= len(linear.modes):
            raise InputError(f"--animate {number} is not a mode: there are {len(linear.modes)}, numbered from 1.")
    for name, values in axes.items():
        with progress_bar("Sweeping") as progress:
            locus = root_locus(loaded, name, [float(value) for value in values], equilibrium, progress)
        typer.echo(f"\n{locus.text()}")
    with replacing(folder, MODES, discard=MODES.found_in(folder)) as draft:
        written = linear.save(draft) + (locus.save(draft) if locus else [])
        if not data_only:
            from roadster.present.mode_pictures import write_mode_pictures

            numbers = animate or range(1, min(len(linear.modes), _MOST_ANIMATED) + 1)
            with progress_bar("Drawing") as progress:
                written += write_mode_pictures(linear, locus, list(dict.fromkeys(numbers)), draft, progress)
    typer.echo(f"Wrote {len(written)} files to {folder}")
