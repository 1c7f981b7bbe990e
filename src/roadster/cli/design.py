"""`roadster design`."""

from typing import Annotated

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
from roadster.errors import InputError, SolverError


def design(
    scenario: ScenarioArgument,
    settings: SetOption = None,
    out: OutOption = None,
    seed: Annotated[int, typer.Option(metavar="S", help="One seed gives one design.")] = 0,
    robust: Annotated[
        bool | None, typer.Option(help="Seek the best pass rate under [scatter]. By default design.robust decides.")
    ] = None,
    effort: Annotated[int, typer.Option(metavar="N", help="Search up to this many times as long.")] = 1,
    data_only: DataOnlyOption = False,
) -> None:
    """Find parameters that meet the requirements, and write designed.toml."""
    from roadster.analysis import design as designs
    from roadster.analysis.design.summary import DESIGN, design_lines, write_design
    from roadster.files import replacing, require_room
    from roadster.results import simulate

    loaded = load_scenario(scenario, settings)
    folder = output_folder(out, loaded.name, "design")
    require_room(folder, DESIGN)
    with progress_bar("Designing") as progress:
        found = designs.design(loaded, seed, robust=robust, effort=effort, progress=progress)
    try:
        guess = simulate(found.first_guess)
    except (InputError, SolverError):
        guess = None  # A first guess is allowed to be hopeless.
    typer.echo("\n".join(design_lines(found, guess)))
    with replacing(folder, DESIGN) as draft:
        written = write_design(found, draft)
        if not data_only:
            from roadster.present.plots.design_figure import design_figure
            from roadster.present.style import save_figure

            written += save_figure(design_figure(found, guess), draft / "design")
    typer.echo(f"Wrote {', '.join(path.name for path in written)} to {folder}")
    if not found.feasible:
        raise typer.Exit(ANSWER_IS_NO)
