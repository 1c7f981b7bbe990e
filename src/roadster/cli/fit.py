"""`roadster fit`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadster.cli.common import (
    OutOption,
    ScenarioArgument,
    SetOption,
    load_scenario,
    number_or_text,
    output_folder,
    progress_bar,
)
from roadster.errors import InputError
from roadster.files import Outputs, replacing, require_room, write_text

if TYPE_CHECKING:
    from roadster.analysis.fit import Fitted, Score
    from roadster.scenario import Scenario

FIT = Outputs("fit", ("fitted.toml", "errors.csv", "fit.json"), {"fit.json": b'"errors"'})

RecordingsArgument = Annotated[
    list[Path],
    typer.Argument(metavar="RECORDING...", help="Tables of a body's or of joints' motion, or folders of them."),
]
VaryOption = Annotated[
    list[str],
    typer.Option(
        "--vary",
        metavar="NAME[=MIN:MAX]",
        help="A parameter to fit, within this range or else its own. May be repeated.",
    ),
]
TestOption = Annotated[
    list[Path] | None,
    typer.Option("--test", metavar="RECORDING", help="A recording or folder to score but not fit. May be repeated."),
]


def fit(
    scenario: ScenarioArgument,
    recordings: RecordingsArgument,
    vary: VaryOption,
    test: TestOption = None,
    body: Annotated[str | None, typer.Option(help="The body that was recorded, if there are several.")] = None,
    seed: Annotated[int, typer.Option(help="One seed gives one answer.")] = 0,
    settings: SetOption = None,
    out: OutOption = None,
) -> None:
    """Adjust parameters until runs follow recorded motions."""
    from roadster.analysis import fit as fitting
    from roadster.analysis.fit.recordings import recording_files

    loaded = load_scenario(scenario, settings)
    folder, body = output_folder(out, loaded.name, "fit"), fitting.recorded_body(loaded, body)
    require_room(folder, FIT)
    if test:
        # Whatever is wrong with these should show now, not after the search.
        held_out = {path.resolve() for path in recording_files(test)}
        fitting.read_recordings(loaded, body, test)
        for path in recording_files(recordings):
            if path.resolve() in held_out:
                raise InputError(f"{path} is both fitted and given to --test. Keep the two sets apart.")
    with progress_bar("Fitting") as progress:
        found = fitting.fit(loaded, recordings, _ranges(vary), body=body, seed=seed, progress=progress)
    scores = {"before": found.before, "after": found.after} | ({"test": found.score(test)} if test else {})
    typer.echo("\n".join(_lines(loaded, found, scores)))
    with replacing(folder, FIT) as draft:
        _write(draft, loaded, found, scores, seed)
    typer.echo(f"Wrote fitted.toml, errors.csv and fit.json to {folder}")


def _ranges(options: Sequence[str]) -> dict[str, Any]:
    ranges: dict[str, Any] = {}
    for option in options:
        name, equals, ends = (part.strip() for part in option.partition("="))
        if equals and ends.count(":") != 1:
            raise InputError(f'--vary {option!r} is not NAME=MIN:MAX. Write one such as --vary "mass=1 kg:3 kg".')
        if name in ranges:
            raise InputError(f"--vary gives {name!r} twice. Keep one.")
        ranges[name] = tuple(map(number_or_text, ends.split(":"))) if equals else None
    return ranges


def _lines(stated: "Scenario", found: "Fitted", scores: Mapping[str, "Score"]) -> list[str]:
    from roadster.wording import aligned

    values: list[tuple[str, ...]] = [("parameter", "stated", "fitted", "95 % interval")]
    for name, value in found.parameters.items():
        own = stated.parameters[name]
        low, high = (end / own.scale for end in found.intervals[name])
        # Enough figures to show two of the interval's width.
        figures = 2 + math.ceil(math.log10(max(abs(low), abs(high), 1e-300) / max(high - low, 1e-300)))
        figures = min(max(figures, 3), 8)
        cells = f"{own.value / own.scale:.6g}", f"{value / own.scale:.6g}", f"{low:.{figures}g} to {high:.{figures}g}"
        values.append((name, *(f"{cell} {own.unit}" for cell in cells)))
    errors = [("mean error", "recordings", "position", "attitude")]
    for label, score in scores.items():
        angle = "-" if score.angle is None else f"{math.degrees(score.angle):.3g} deg"
        position = "-" if score.position is None else f"{score.position:.3g} m"
        errors.append((label, str(len(score.recordings)), position, angle))
    warnings = [f"Warning: {text}" for text in found.warnings]
    return [f"Fit of {stated.name}", *aligned(values), "", *aligned(errors), *warnings]


def _write(folder: Path, stated: "Scenario", found: "Fitted", scores: Mapping[str, "Score"], seed: int) -> None:
    from roadster.analysis.export import write_csv, write_json
    from roadster.analysis.fit.confidence import CONFIDENCE
    from roadster.wording import in_own_units

    write_text(
        folder / "fitted.toml", stated.nominal().with_parameters(in_own_units(stated, found.parameters)).to_toml()
    )
    rows = [(label, own.source, own.position, own.angle) for label, score in scores.items() for own in score.recordings]
    write_csv(folder / "errors.csv", [("stage", "recording", "position", "angle"), *rows])
    errors = {label: {"position": score.position, "angle": score.angle} for label, score in scores.items()}
    summary: dict[str, Any] = {"body": found.body, "seed": seed, "parameters": found.parameters, "errors": errors}
    summary |= {"confidence": CONFIDENCE, "intervals": found.intervals}
    before = {name: stated.parameters[name].value for name in found.parameters}
    write_json(folder / "fit.json", summary | {"stated": before, "warnings": found.warnings})
