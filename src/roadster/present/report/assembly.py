"""Making a report: run, plan the slides, draw, and write."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from roadster.files import Outputs, write_text
from roadster.present import style
from roadster.present.render2d.animation import require_video
from roadster.present.report import notes, voice
from roadster.present.report.bundle import MANIFEST, Fingerprints, code_files, write_bundle
from roadster.present.report.catalogue import Talk
from roadster.present.report.chapters import Chapter, open_chapters, scenario_line
from roadster.present.report.content import Slide
from roadster.present.report.deck import write_deck
from roadster.present.report.default_outline import default_sections
from roadster.present.report.outline import OUTLINE, Outline
from roadster.present.report.page import write_page
from roadster.present.report.picture_files import render, require_picture
from roadster.present.report.submission import SUBMISSION, write_submission
from roadster.present.report.theme import open_theme
from roadster.present.report.video import write_video
from roadster.scenario.examples import example_files
from roadster.scenario.problems import listed

Progress = Callable[[float, str], object]

VIDEO = ("talk.mp4", "talk.srt")
_ALWAYS = ("report.pptx", "report.html", "notes.txt", OUTLINE, SUBMISSION, f"bundle/{MANIFEST}", "bundle/README.txt")


@dataclass(frozen=True)
class Recipe:
    """All that a report is made from."""

    outline: Outline
    base: Path  # where the outline's paths start
    origin: str = OUTLINE  # for messages
    video: bool = False
    voice: Path | None = None

    @property
    def outputs(self) -> Outputs:
        names = (*_ALWAYS, *VIDEO * self.video, "bundle/**/*", "figures/*")
        return Outputs("report", names, {f"bundle/{MANIFEST}": b'"fingerprints"'})


class Report(NamedTuple):
    outline: Outline  # as it was followed
    spoken: int
    backup: int
    seconds: float
    speaking: Mapping[str, float]  # by speaker
    fingerprints: Fingerprints
    warnings: list[str]


def seen_from(outline: Outline, base: Path, folder: Path) -> Outline:
    """With paths that lead to the same files from another folder."""

    def moved(key: str, name: str) -> str:
        if key == "scenario" and name in example_files() and not ((base / name).is_file() or (folder / name).is_file()):
            return name
        path = (
            example_files()[name]
            if key == "scenario" and name in example_files() and not (base / name).is_file()
            else base / name
        ).resolve()
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            path = Path(name) if Path(name).is_absolute() else Path(os.path.relpath(path, folder.resolve()))
        return path.as_posix()

    return outline.with_files(moved)


def _require_files(recipe: Recipe) -> dict[int, Path]:
    """Whatever is missing should show before any long work. Returns the recordings."""
    if recipe.video:
        require_video()
    for run in recipe.outline.runs.values():
        scenario_line(run.scenario, recipe.base)
    for name in recipe.outline.code:
        code_files(recipe.base / name)
    for *_, entry in recipe.outline.entries():
        if entry.picture:
            require_picture(recipe.base / entry.picture)
    return voice.recording_files(recipe.voice) if recipe.voice else {}


def _run_warnings(outline: Outline, chapters: Sequence[Chapter]) -> Iterator[str]:
    for chapter in chapters:
        if chapter.roadster.failed_a_check:
            yield f"{chapter.name} fails one of Roadster's checks. `roadster verify` gives the details."
        if chapter.own and chapter.comparison:
            yield from (f"{chapter.own.path.name}: {note}" for note in chapter.own.warnings)
            if (time := chapter.comparison.departs) is not None:
                causes = "".join(f" {text}" for _, text in chapter.comparison.causes)
                yield f"{chapter.own.path.name} parts from Roadster at {time:.4g} s.{causes} See `roadster compare`."
    if not outline.code and any(chapter.own for chapter in chapters):
        yield f"{SUBMISSION} has your tables but not your code. Add it with --code, or as `code` in {OUTLINE}."


def _voice_warnings(count: int, recordings: Mapping[int, voice.Recording]) -> Iterator[str]:
    if missing := [str(number) for number in range(1, count + 1) if number not in recordings]:
        yield f"No recording is for slide{'s' * (len(missing) > 1)} {listed(missing)}, so the video is silent there."
    yield from (f"{own.source} is silent. Check the microphone." for own in recordings.values() if not own.audible)


def _draw(slides: Sequence[Slide], folder: Path, progress: Progress) -> Fingerprints:
    pictures = [picture for slide in slides for picture in slide.pictures()]
    distinct = {picture.name: picture for picture in pictures}
    fingerprints = render(list(distinct.values()), folder, progress)
    for picture in pictures:
        picture.path = distinct[picture.name].path
    return fingerprints


def write_report(recipe: Recipe, folder: Path, progress: Callable[[float, str, str], object]) -> Report:
    """All but the outline itself. `progress` is told the share done, the phase, and what it is working on."""
    drawn = 0.65 if recipe.video else 0.95

    def phase(name: str, start: float, end: float) -> Progress:
        return lambda share, item: progress(start + share * (end - start), name, item)

    outline, files, chapters = recipe.outline, _require_files(recipe), dict[str, Chapter]()
    theme = open_theme(recipe.base / outline.template if outline.template else None)
    progress(0.0, "Running", "")
    for chapter in open_chapters(outline, recipe.base):
        chapters[chapter.name] = chapter
        progress(0.05 * len(chapters) / len(outline.runs), "Running", chapter.name)
    progress(0.05, "Checking and studying", "")
    if not outline.sections:
        outline = outline.changed({"sections": default_sections(list(chapters.values()))})
    planned = Talk(outline, chapters, recipe.base, recipe.origin)
    slides = planned.slides(phase("Checking and studying", 0.05, 0.25))
    talk = [slide for slide in slides if not slide.backup]
    with tempfile.TemporaryDirectory() as scratch:
        recordings = voice.decoded(files, len(talk), Path(scratch))
        notes.write_notes(talk, outline.speakers, {number: own.seconds for number, own in recordings.items()})
        fingerprints = _draw(slides, folder / "figures", phase("Drawing", 0.25, drawn))
        progress(drawn, "Writing", "")
        write_bundle(outline, recipe.base, list(chapters.values()), fingerprints, folder / "bundle")
        script = (f"Slide {number}: {style.plain(own.title, 200)}\n{own.notes}\n" for number, own in enumerate(talk, 1))
        write_text(folder / "notes.txt", "\n".join(script))
        write_page(slides, folder / "report.html")
        write_deck(slides, theme, folder / "report.pptx", timed=recipe.video)
        if recipe.video:
            write_video(talk, recordings, folder, Path(scratch), phase("Filming", drawn, 0.98))
    write_submission(style.plain(outline.title, 200), folder)
    heard = {number: own.seconds for number, own in recordings.items() if own.audible} if files else None
    speaking = notes.speaking_times(talk, outline.speakers, heard)
    warnings = [*planned.warnings, *_run_warnings(outline, list(chapters.values()))]
    warnings += [*(_voice_warnings(len(talk), recordings) if files else ()), *notes.time_warnings(talk, speaking)]
    seconds = sum(slide.seconds for slide in talk)
    return Report(outline, len(talk), max(0, len(slides) - len(talk) - 1), seconds, speaking, fingerprints, warnings)
