"""`roadster report`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadster.cli.common import OutOption, SetOption, complain, load_scenario, output_folder, progress_bar
from roadster.errors import InputError

if TYPE_CHECKING:
    from roadster.present.report.bundle import Recipe

# The bundled examples that a report covers unless it is given others, each with its part of the mission.
COVERED = {
    "drop": "Stage 1",
    "drive": "Stage 1",
    "jump": "Stage 2",
    "jump-offset": "Stage 2",
    "backflip": "Stage 3",
    "backflip-mistimed": "Stage 3",
    "roll": "Stage 4",
    "ramp": "Bonus 1",
    "roll-guided": "Bonus 2",
}
DEFAULT_RUNS = 500

_SCENARIOS = "Scenario files, examples or run folders; or one report's bundle. By default the whole mission."
_SPEAKERS = 'Who shares the notes: a number, or names such as "Ana,Ben,Chloe".'
_RUNS = f"Runs in the study, {DEFAULT_RUNS} by default. 0 leaves it out."


def report(
    scenarios: Annotated[list[str] | None, typer.Argument(metavar="[SCENARIO]...", help=_SCENARIOS)] = None,
    settings: SetOption = None,
    out: OutOption = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The title of the first slide.")] = None,
    speakers: Annotated[str | None, typer.Option(metavar="NAMES", help=_SPEAKERS)] = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="A .pptx or .potx whose look to take.")] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help=_RUNS)] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="The study's seed, 0 by default.")] = None,
) -> None:
    """Build a slide deck, a page, speaker notes and a bundle that reproduces them."""
    from roadster.files import replacing
    from roadster.present.report.assembly import write_report
    from roadster.present.report.bundle import REPORT
    from roadster.present.report.notes import WORDS_A_MINUTE, clock

    given: dict[str, Any] = {
        "title": title,
        "speakers": _names(speakers),
        "template": template,
        "runs": runs,
        "seed": seed,
    }
    recipe = replace(_recipe(scenarios or [], settings), **{key: v for key, v in given.items() if v is not None})
    folder = output_folder(out, recipe.scenarios[0].name if scenarios and recipe.scenarios else "mission", "report")
    with replacing(folder, REPORT) as draft, progress_bar("Reporting") as bar:
        phases: list[str] = []

        def progress(share: float, phase: str, item: str) -> None:
            if phase not in phases:
                phases.append(phase)
                typer.echo(f"{phase}...")
            bar(share, item)

        made = write_report(recipe, draft, progress)
    pace = f"{clock(made.words)} at {WORDS_A_MINUTE} words a minute"
    typer.echo(f"{made.spoken} slides to speak in {pace}, and {made.backup} in the appendix.")
    if made.changed:
        complain(f"Warning: {len(made.changed)} figures differ from the bundle's: {', '.join(made.changed)}.")
    elif recipe.fingerprints:
        typer.echo(f"All {made.figures} figures match the bundle's.")
    for warning in made.warnings:
        complain(f"Warning: {warning}")
    typer.echo(f"Wrote report.pptx, report.html, notes.txt, figures/ and bundle/ to {folder}")


def _names(speakers: str | None) -> list[str] | None:
    from roadster.present.report.assembly import MOST_SPEAKERS

    if speakers is None:
        return None
    if not speakers.strip().lstrip("+-").isdecimal():
        return [name.strip() for name in speakers.split(",")]
    if speakers.strip() not in map(str, range(1, MOST_SPEAKERS + 1)):
        raise InputError(f"--speakers {speakers[:20]} cannot be used. Give from 1 to {MOST_SPEAKERS}, or their names.")
    return [f"Speaker {number + 1}" for number in range(int(speakers))]


def _recipe(sources: list[str], settings: list[str] | None) -> "Recipe":
    from roadster.present.report.bundle import MANIFEST, Recipe, read_bundle
    from roadster.scenario.examples import example_files

    if bundles := [source for source in sources if Path(source, MANIFEST).is_file()]:
        if len(sources) > 1 or settings:
            raise InputError(
                f"{bundles[0]}: a bundle is made again as it is. To change it, give the files in its scenarios/."
            )
        return read_bundle(Path(bundles[0]))
    # Examples go by their paths, so that a file or folder of the same name here is not taken for one.
    loaded = [load_scenario(source, settings) for source in sources or [str(example_files()[name]) for name in COVERED]]
    labels = [""] * len(sources) or list(COVERED.values())
    title = f"The dynamics of {loaded[0].name[:80]}" if len(sources) == 1 else "Rigid-body dynamics, simulated"
    return Recipe(loaded, labels, title if sources else "A roadster that jumps, flips and rolls", [], DEFAULT_RUNS, 0)
