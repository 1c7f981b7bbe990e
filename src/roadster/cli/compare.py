"""`roadster compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadster.cli.common import (
    ANSWER_IS_NO,
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    output_folder,
    progress_bar,
)
from roadster.cli.run import DataOnlyOption
from roadster.errors import InputError

if TYPE_CHECKING:
    from roadster.scenario import Scenario

_OTHER = "A trajectory from another solver, or a second scenario or run's folder."
_TOLERANCE = 'The gap allowed in position, such as "5 cm". By default 0.2 % of the body or 0.1 % of its path.'


def compare(
    scenario: ScenarioArgument,
    other: Annotated[str, typer.Argument(metavar="CSV-OR-SCENARIO", help=_OTHER)],
    settings: SetOption = None,
    variant_settings: Annotated[
        list[str] | None, typer.Option("--set-variant", metavar="NAME=VALUE", help="As --set, for the second scenario.")
    ] = None,
    tolerance: Annotated[str | None, typer.Option(metavar="LENGTH", help=_TOLERANCE)] = None,
    angle_tolerance: Annotated[
        str | None, typer.Option(metavar="ANGLE", help='The gap allowed in attitude. By default "1 deg".')
    ] = None,
    body: Annotated[str | None, typer.Option(metavar="NAME", help="The body to compare, if there are several.")] = None,
    out: OutOption = None,
    data_only: DataOnlyOption = False,
) -> None:
    """Check another solver's trajectory and name its mistake, or compare two runs."""
    from roadster.analysis.compare import comparison as comparing
    from roadster.analysis.compare.outcome import COMPARE
    from roadster.files import replacing, require_room

    if variant_settings and comparing.is_trajectory(other):
        raise InputError(f"--set-variant cannot change the file {other}. Use --set to change the scenario.")
    limits = _measure("--tolerance", tolerance, "m"), _measure("--angle-tolerance", angle_tolerance, "rad")
    baseline, second = _changed(scenario, settings), _changed(other, variant_settings)
    folder = output_folder(out, Path(scenario).resolve().stem, "compare")
    require_room(folder, COMPARE)
    with progress_bar("Comparing") as progress:
        found = comparing.compare(
            baseline, second, tolerance=limits[0], angle_tolerance=limits[1], body=body, progress=progress
        )
    typer.echo(found.text())
    with replacing(folder, COMPARE) as draft:
        written = found.save(draft)
        if not data_only:
            from roadster.present.plots.compare_figures import comparison_figures
            from roadster.present.style import save_figures

            written += save_figures(comparison_figures(found), draft)
    typer.echo(f"Wrote {len(written)} files to {folder}")
    if not found.agrees:
        raise typer.Exit(ANSWER_IS_NO)


def _changed(source: str, settings: list[str] | None) -> "Scenario | str":
    """A run's folder is compared as it was stored, unless it is changed."""
    return load_scenario(source, settings) if settings else source


def _measure(option: str, text: str | None, unit: str) -> float | None:
    from pydantic import TypeAdapter, ValidationError

    from roadster.scenario.quantities import Quantity

    if text is None:
        return None
    try:
        value: float | str = float(text)
    except ValueError:
        value = text
    try:
        return float(TypeAdapter(Annotated[float, Quantity(unit, above=0)]).validate_python(value))
    except ValidationError as error:
        raise InputError(f"{option} {text!r} {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
