"""`roadster report`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadster.cli.common import OutOption, SetOption, complain, output_folder, parse_settings, progress_bar
from roadster.errors import InputError

if TYPE_CHECKING:
    from roadster.present.report.assembly import Report
    from roadster.present.report.bundle import Fingerprints
    from roadster.present.report.outline import Outline

# The bundled examples that a report covers unless it is given others.
MISSION = ("drop", "drive", "jump", "jump-offset", "backflip", "backflip-mistimed", "roll", "ramp", "roll-guided")

_SOURCES = (
    "Scenario files, examples, or folders from run, design, study, fit or modes; or one talk.toml or bundle. "
    "By default the whole mission."
)
_TRAJECTORY = "Your own solver's table, to present in place of Roadster's run. Give one for each scenario."
_SPEAKERS = 'Who shares the notes: a number, or names such as "Ana,Ben,Chloe".'
_CODE = "Your own program, or a folder of them, for submission.zip. May be repeated."
_VOICE = "A folder with a recording for each slide, named 1.m4a, 2.m4a and so on. Implies --video."


def report(
    scenarios: Annotated[list[str] | None, typer.Argument(metavar="[SCENARIO]...", help=_SOURCES)] = None,
    settings: SetOption = None,
    out: OutOption = None,
    trajectory: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=_TRAJECTORY)] = None,
    code: Annotated[list[Path] | None, typer.Option(metavar="PATH", help=_CODE)] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The title of the first slide.")] = None,
    speakers: Annotated[str | None, typer.Option(metavar="NAMES", help=_SPEAKERS)] = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="A .pptx or .potx whose look to take.")] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help="Runs in the study: 500. 0 leaves it out.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="The study's seed, 0 by default.")] = None,
    video: Annotated[bool, typer.Option("--video", help="Also write talk.mp4, with the notes as subtitles.")] = False,
    voice: Annotated[Path | None, typer.Option(metavar="DIR", help=_VOICE)] = None,
) -> None:
    """Build a talk: its slides, notes and video, its outline to edit, and a zip to hand in."""
    from roadster.files import replacing, write_text
    from roadster.present.report.assembly import VIDEO, Recipe, seen_from, write_report
    from roadster.present.report.bundle import MANIFEST, read_bundle
    from roadster.present.report.outline import OUTLINE, is_outline, outline_text, read_outline

    sources = [Path(source) for source in scenarios or ()]
    followed = next(
        (path for path in sources if (path / MANIFEST).is_file() or is_outline(path) or is_outline(path / OUTLINE)),
        None,
    )
    before, whole, file = None, True, None
    if followed is None:
        outline, base = _outline_of(scenarios or [], parse_settings(settings), trajectory or []), Path()
        folder = output_folder(out, next(iter(outline.runs)) if scenarios else "mission", "report")
    elif len(sources) > 1 or settings or trajectory:
        raise InputError(f"{followed}: names its own runs. Put other scenarios, settings and tables in its [runs].")
    elif (followed / MANIFEST).is_file():
        (outline, before, whole), base = read_bundle(followed), followed
        folder = output_folder(out, next(iter(outline.runs), "talk"), "report")
    else:
        file = followed / OUTLINE if followed.is_dir() else followed
        outline, base = read_outline(file), file.parent
        in_a_report = file.name == OUTLINE and (base / "bundle" / MANIFEST).is_file()
        folder = output_folder(out or (base if in_a_report else None), file.stem, "report")
    outline = outline.changed(_options(outline, base, title, speakers, template, code or [], runs, seed))
    recipe = Recipe(outline, base, str(file or OUTLINE), video or voice is not None, voice)
    # The authors' own outline is never written over.
    theirs = file is not None and (folder / OUTLINE).is_file() and file.samefile(folder / OUTLINE)
    with replacing(folder, recipe.outputs, spare=[OUTLINE] * theirs) as draft, progress_bar("Reporting") as bar:
        phases: list[str] = []

        def progress(share: float, phase: str, item: str) -> None:
            if phase not in phases:
                phases.append(phase)
                typer.echo(f"{phase}...")
            bar(share, item)

        made = write_report(recipe, draft, progress)
        if not theirs:
            write_text(draft / OUTLINE, outline_text(seen_from(made.outline, base, folder)))
    _tell(made, voice is not None)
    if before is not None:
        _tell_changes(before, made.fingerprints, whole)
    if not recipe.video and (folder / VIDEO[0]).exists():
        complain(f"Warning: {folder / VIDEO[0]} is from before, and is not in the zip. Add --video to make it again.")
    written = ["report.pptx", *VIDEO[: recipe.video], "submission.zip", *[OUTLINE] * (not theirs), "report.html"]
    typer.echo(f"Wrote {', '.join(written)}, notes.txt, figures/ and bundle/ to {folder}")
    if followed is None:
        typer.echo(f"To make the talk your own, edit {OUTLINE} there and give it to `roadster report`.")


def _tell(made: "Report", recorded: bool) -> None:
    from roadster.present import style
    from roadster.present.report.notes import WORDS_A_MINUTE, clock

    pace = "as recorded" if recorded else f"at {WORDS_A_MINUTE} words a minute"
    typer.echo(f"{made.spoken} slides to speak in {clock(made.seconds)} {pace}, and {made.backup} in the appendix.")
    for name, seconds in made.speaking.items():
        typer.echo(f"  {style.plain(name)} talks for {clock(seconds)}")
    for warning in made.warnings:
        complain(f"Warning: {warning}")


def _tell_changes(before: "Fingerprints", after: "Fingerprints", whole: bool) -> None:
    """An earlier version's bundle had other slides, so only the figures that both have are compared."""
    from roadster.present.report.bundle import changed_figures

    if not whole:
        before, after = ({name: own[name] for name in before if name in after} for own in (before, after))
    if changed := changed_figures(before, after):
        complain(f"Warning: {len(changed)} figures differ from the bundle's: {', '.join(changed)}.")
    else:
        typer.echo(f"All {len(after)} figures {'' if whole else 'that this version also draws '}match the bundle's.")


def _options(
    outline: "Outline",
    base: Path,
    title: str | None,
    speakers: str | None,
    template: Path | None,
    code: Sequence[Path],
    runs: int | None,
    seed: int | None,
) -> dict[str, Any]:
    """As an outline's keys."""

    def named(path: Path) -> str:
        return (path if base == Path() else path.absolute()).as_posix()

    study = {key: value for key, value in (("runs", runs), ("seed", seed)) if value is not None}
    given = {"title": title, "speakers": _names(speakers), "template": template and named(template), "study": study}
    given["code"] = list(dict.fromkeys([*outline.code, *map(named, code)]))
    return {key: value for key, value in given.items() if value is not None}


def _names(speakers: str | None) -> list[str] | None:
    from roadster.present.report.outline import MOST_SPEAKERS

    if speakers is None:
        return None
    if not speakers.strip().lstrip("+-").isdecimal():
        return [name.strip() for name in speakers.split(",")]
    if speakers.strip() not in map(str, range(1, MOST_SPEAKERS + 1)):
        raise InputError(f"--speakers {speakers[:20]} cannot be used. Give from 1 to {MOST_SPEAKERS}, or their names.")
    return [f"Speaker {number + 1}" for number in range(int(speakers))]


def _outline_of(sources: Sequence[str], settings: dict[str, Any], tables: Sequence[Path]) -> "Outline":
    """One with these runs, and as yet no slides."""
    from roadster.present.report.chapters import folder_command, scenario_line
    from roadster.present.report.outline import MOST_SCENARIOS, as_outline
    from roadster.scenario.examples import example_files

    if len(sources) > MOST_SCENARIOS:
        raise InputError(f"A report takes 1 to {MOST_SCENARIOS} scenarios, not {len(sources)}. Split it in two.")
    if tables and len(tables) != len(sources):
        raise InputError(
            f"There are {len(sources)} scenarios and {len(tables)} tables. Give a --trajectory for each scenario, in "
            "order; or give some of the runs a trajectory in talk.toml."
        )
    runs: dict[str, Any] = {}
    # An example goes by its path where a file of the same name here would be taken for it.
    mission = [str(example_files()[name]) if Path(name).is_file() else name for name in MISSION]
    for index, source in enumerate(sources or mission):
        command = folder_command(Path(source)) if source not in example_files() else ""
        stem = re.sub(r"[^\w-]+", "-", scenario_line(source, Path())[0][1])[:32].strip("-") or "run"
        stem += f"-{command}" * (command not in ("", "design"))
        name = next(name for name in (stem, *(f"{stem}-{count}" for count in range(2, 99))) if name not in runs)
        runs[name] = {"scenario": source, "set": settings} | (
            {"trajectory": tables[index].as_posix()} if tables else {}
        )
    title = f"The dynamics of {next(iter(runs))}" if len(sources) == 1 else "Rigid-body dynamics, simulated"
    document = {"title": title if sources else "A roadster that jumps, flips and rolls", "runs": runs}
    return as_outline(document, "The options")
