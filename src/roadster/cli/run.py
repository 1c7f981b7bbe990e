"""`roadster run`."""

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
from roadster.errors import SolverError

if TYPE_CHECKING:
    from roadster.results import Result
    from roadster.scenario import Scenario

DataOnlyOption = Annotated[bool, typer.Option("--data-only", help="Write no pictures.")]
VideoOption = Annotated[bool, typer.Option("--video", help="Animate as MP4 rather than GIF. Needs the video extra.")]


def run(
    scenario: ScenarioArgument,
    settings: SetOption = None,
    out: OutOption = None,
    data_only: DataOnlyOption = False,
    video: VideoOption = False,
    mat: Annotated[bool, typer.Option("--mat", help="Also write a MATLAB file.")] = False,
) -> None:
    """Simulate a scenario, print its verdict, and write its data and pictures."""
    loaded = load_scenario(scenario, settings)
    if not run_into(loaded, output_folder(out, loaded.name), data_only, video, mat).passed:
        raise typer.Exit(ANSWER_IS_NO)


def run_into(scenario: "Scenario", folder: Path, data_only: bool, video: bool = False, mat: bool = False) -> "Result":
    """Simulate, print the verdict and any advice, and write the files."""
    from roadster.results import simulate
    from roadster.results.folder import write_run
    from roadster.results.ownership import RUN, SCENARIO, claim
    from roadster.results.verdict import verdict_lines

    if video and not data_only:
        from roadster.present.pictures import require_video

        require_video()
    claim(folder, scenario)  # before the long work, not only when saving
    try:
        with progress_bar("Simulating") as progress:
            result = simulate(scenario, progress)
    except SolverError as error:
        _advise(scenario, None)
        error.result.save(folder, mat)
        raise SolverError(f"{error} The run up to then is in {folder}.", error.time, error.result) from None
    typer.echo("\n".join(verdict_lines(result)))
    _advise(scenario, result)

    def draw(draft: Path) -> list[Path]:
        if data_only:
            return []
        from roadster.present.pictures import write_pictures

        with progress_bar("Drawing") as progress:
            return write_pictures(result, draft, video, progress)

    written = write_run(result, folder, mat, draw)
    typer.echo(f"Wrote {len(written)} files to {folder}")
    if stale := {name.partition("/")[0] for name in RUN.found_in(folder) if folder / name not in written} - {SCENARIO}:
        typer.echo(f"Older files there, which do not show this run: {', '.join(sorted(stale))}")
    return result


def _advise(scenario: "Scenario", result: "Result | None") -> None:
    from roadster.analysis.advice import advice

    for text in advice(scenario, result):
        typer.echo(f"Advice: {text}")
