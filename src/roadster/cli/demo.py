"""`roadster demo`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from roadster.cli.common import ANSWER_IS_NO, OutOption, load_scenario, output_folder
from roadster.cli.run import DataOnlyOption, run_into
from roadster.wording import aligned

if TYPE_CHECKING:
    from roadster.results import Result

# The bundled examples that make up the mission, each with its stage.
MISSION = {
    "drop": "Stage 1: rest on the road",
    "drive": "Stage 1: drive and brake",
    "jump": "Stage 2: jump",
    "backflip": "Stage 3: flip",
    "roll": "Stage 4: roll in 3D",
    "ramp": "Bonus: suction ramp",
}
_HEADLINES = {"touchdown_speed": "touchdown", "touchdown_tilt": "tilt", "clearance": "clearance", "peak_g": "peak"}


def demo(out: OutOption = None, data_only: DataOnlyOption = False) -> None:
    """Run the whole mission: drop, drive, jump, flip, roll and ramp, each judged and pictured."""
    from roadster.results.ownership import claim
    from roadster.scenario.examples import example_files, summary

    root = output_folder(out, "demo")
    folders = {name: output_folder(root / name, name) for name in MISSION}
    # By their paths, so that a file or folder of the same name here is not taken for one.
    scenarios = {name: load_scenario(str(example_files()[name])) for name in MISSION}
    for name, scenario in scenarios.items():
        claim(folders[name], scenario)
    results = []
    for number, (name, stage) in enumerate(MISSION.items(), 1):
        typer.echo(f"[{number}/{len(MISSION)}] {stage}\n{summary(example_files()[name])}")
        results.append(run_into(scenarios[name], folders[name], data_only))
        typer.echo()
    typer.echo("\n".join([*_summary_table(results), "", *_next_steps(root, data_only)]))
    if not all(result.passed for result in results):
        raise typer.Exit(ANSWER_IS_NO)


def _summary_table(results: Sequence["Result"]) -> list[str]:
    from roadster.results.verdict import shown

    rows = [["", "example", "verdict", *_HEADLINES.values()]]
    for (name, stage), result in zip(MISSION.items(), results, strict=True):
        (metrics,) = result.metrics.values()
        values = ["-" if metrics[metric] is None else shown(metric, metrics[metric]) for metric in _HEADLINES]
        rows.append([stage, name, "PASSED" if result.passed else "FAILED", *values])
    return aligned(rows, indent="")


def _next_steps(root: Path, data_only: bool) -> list[str]:
    if data_only:
        lines = [f"Each example's data is in its own folder under {root}. `roadster view FOLDER` draws it."]
    else:
        lines = ["Open a replay in a browser. Its figures, animation and data are beside it."]
        lines += [f"  {root / name / 'replay.html'}" for name in MISSION]
    return [
        *lines,
        "Next:",
        "  roadster report   # the slide deck of evidence",
        "  roadster lab roll   # change a stunt with sliders",
        "  roadster examples   # more scenarios to run or start from",
    ]
