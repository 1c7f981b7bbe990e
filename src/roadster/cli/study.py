"""`roadster study`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadster.cli.common import (
    INTERRUPTED,
    OutOption,
    SetOption,
    complain,
    load_scenario,
    number_or_text,
    output_folder,
    progress_bar,
)
from roadster.cli.run import DataOnlyOption, run_into
from roadster.errors import InputError

if TYPE_CHECKING:
    from roadster.analysis.study import Study
    from roadster.analysis.study.plan import Grid
    from roadster.scenario import Scenario

_GRID_HELP = 'Step a parameter: mass=1800:2200:9 (from, to, count) or "speed=15 m/s,20 m/s". May be repeated.'


def study(
    scenario: Annotated[
        str,
        typer.Argument(metavar="SCENARIO", help="A scenario file, an example's name, or a study's folder to resume."),
    ],
    settings: SetOption = None,
    out: OutOption = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Runs drawn from [scatter] (1000); with --grid, in each cell.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Decides every draw (0).")] = None,
    grid: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUES", help=_GRID_HELP)] = None,
    workers: Annotated[int | None, typer.Option(metavar="K", help="Threads to use (one for each core).")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the study in the folder.")] = False,
    replay: Annotated[int | None, typer.Option(metavar="RUN", help="Repeat one stored row as a full run.")] = None,
    data_only: DataOnlyOption = False,
) -> None:
    """Run a scenario many times, with scatter or over a grid, and report how often it passes."""
    from roadster.analysis import study as studies
    from roadster.analysis.study.folder import RECORD, read_stored

    is_stored = Path(scenario, RECORD).is_file()
    changed = settings or grid or overwrite or {runs, seed, workers, scheduler} != {None}
    if replay is not None:
        if changed:
            raise InputError("--replay takes its run from a stored study. Give only that folder, and --out if wanted.")
        _replay(Path(scenario), replay, out, data_only)
        return
    loaded = load_scenario(scenario, settings)
    axes = parse_grid(loaded, grid or [])
    if is_stored:
        plan, rows, python_forces = read_stored(Path(scenario))
        if python_forces:
            if changed or out:
                raise InputError(
                    f"{scenario}: this study has Python forces or a Python controller, so only its own script can run "
                    "it. Give the folder alone to see its summary and figures."
                )
            _present(studies.open_study(scenario), Path(scenario), data_only, ran=False)
            return
        out, axes, seed = out or Path(scenario), axes or plan.grid, plan.seed if seed is None else seed
        runs = rows // plan.cells if runs is None and plan.scatters else runs
    folder = output_folder(out, loaded.name, "study")
    try:
        with progress_bar("Studying") as progress:
            finished = studies.study(
                loaded, runs, seed or 0, workers, grid=axes, out=folder, overwrite=overwrite, scheduler=scheduler,
                progress=progress,
            )  # fmt: skip
    except KeyboardInterrupt:
        complain(f"Interrupted. The finished runs are kept: `roadster study` on the folder {folder} resumes them.")
        raise typer.Exit(INTERRUPTED) from None
    _present(finished, folder, data_only)


def _present(finished: "Study", folder: Path, data_only: bool, ran: bool = True) -> None:
    from roadster.analysis.study.folder import adding_to
    from roadster.analysis.study.summary import study_lines
    from roadster.scenario.problems import listed

    typer.echo("\n".join(study_lines(finished)))
    if not data_only:
        from roadster.present.plots.study_figures import write_study_figures

        with adding_to(folder) as draft:
            write_study_figures(finished, draft)
    if written := ["runs.csv", "summary.json"] * ran + ["figures"] * (not data_only):
        typer.echo(f"Wrote {listed(written)} to {folder}")
    if finished.causes and ran:
        typer.echo("To see a run in full, give `roadster study` that folder and --replay RUN.")


def _replay(source: Path, run: int, out: Path | None, data_only: bool) -> None:
    """The row comes from the seed alone, so even a study that is still running can be replayed."""
    from roadster.analysis.study.folder import read_stored

    row = read_stored(source).scenario_of(run)
    run_into(row, output_folder(out or source / f"run-{run}", row.name), data_only)


def parse_grid(scenario: "Scenario", options: Sequence[str]) -> "Grid":
    from roadster.analysis.study.plan import MOST_CELLS, grid_values

    axes: dict[str, Sequence[float]] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        *ends, count = text.split(":")
        spaced = len(ends) == 2 and count.strip().isdecimal() and len(count) < 10 and 2 <= int(count) <= MOST_CELLS
        if not name or not text or (ends and not spaced):
            raise InputError(
                f"--grid {option!r} is not NAME=FROM:TO:COUNT, with a count from 2 to {MOST_CELLS:,}, nor "
                "NAME=VALUE,VALUE. Write one such as --grid mass=1800:2200:9."
            )
        if name in axes:
            raise InputError(f"--grid gives {name!r} twice. Keep one.")
        axes[name] = grid_values(scenario, name, map(number_or_text, ends or text.split(",")))
        if spaced:
            (low, high), last = axes[name], int(count) - 1
            # Fifteen digits keep 0.3 from becoming 0.30000000000000004.
            axes[name] = [low, *(float(f"{low + (high - low) * step / last:.15g}") for step in range(1, last)), high]
    return axes
