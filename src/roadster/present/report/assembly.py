"""Making a report: run and verify, study, draw, and write."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from roadster.analysis.arguments import LARGEST_SEED, whole_number
from roadster.analysis.study import Study, study
from roadster.analysis.verify import verify
from roadster.errors import InputError
from roadster.files import write_text
from roadster.present import style
from roadster.present.report import facts
from roadster.present.report.bundle import Recipe, changed_figures, write_bundle
from roadster.present.report.chapters import Chapter, file_names, open_loop
from roadster.present.report.content import Bullets, Slide, table
from roadster.present.report.deck import write_deck
from roadster.present.report.evidence_slides import check_slides, study_slides
from roadster.present.report.model_slides import model_slides
from roadster.present.report.notes import write_notes
from roadster.present.report.page import write_page
from roadster.present.report.picture_files import render
from roadster.present.report.run_slides import run_slides
from roadster.present.report.theme import open_theme

Progress = Callable[[float, str], object]

MOST_SCENARIOS, MOST_SPEAKERS, MOST_RUNS = 12, 8, 1_000_000


class Report(NamedTuple):
    spoken: int
    backup: int
    words: int
    figures: int
    changed: list[str]
    """The figures that differ from those of the bundle, if it came from one."""
    warnings: list[str]


def _check(recipe: Recipe) -> None:
    if not 1 <= len(recipe.scenarios) <= MOST_SCENARIOS:
        raise InputError(
            f"A report takes 1 to {MOST_SCENARIOS} scenarios, not {len(recipe.scenarios)}. Split it in two."
        )
    if len(recipe.speakers) > MOST_SPEAKERS or not all(0 < len(name.strip()) <= 40 for name in recipe.speakers):
        raise InputError(f"--speakers: give up to {MOST_SPEAKERS} names of 1 to 40 characters, with commas between.")
    if not 0 < len(recipe.title.strip()) <= 120:
        raise InputError(f"--title has {len(recipe.title.strip())} characters. Give from 1 to 120.")
    whole_number("--runs", recipe.runs, 0, MOST_RUNS)
    whole_number("--seed", recipe.seed, 0, LARGEST_SEED)


def _studies(recipe: Recipe, chapters: Sequence[Chapter], progress: Progress) -> list[tuple[Chapter, Study]]:
    """Of the last run that passes and has scatter to draw, and of its open-loop twin if it has feedback."""
    fit = [c for c in chapters if c.scenario.scatter and c.result.requirements and c.result.passed and recipe.runs]
    chosen = [chapter for chapter in (open_loop(fit[-1], fit), fit[-1]) if chapter] if fit else []
    studies = []
    for done, chapter in enumerate(chosen):

        def advance(share: float, done: int = done, name: str = chapter.name) -> None:
            progress((done + share) / len(chosen), name)

        studies.append((chapter, study(chapter.scenario, recipe.runs, recipe.seed, progress=advance)))
    return studies


def _summary(chapters: Sequence[Chapter]) -> Slide:
    rows = []
    for chapter in chapters:
        verdict = "passes" if chapter.result.requirements else "no requirements"
        rows.append((chapter.heading, facts.outcome(chapter), verdict if chapter.result.passed else "FAILS"))
    judged = [chapter for chapter in chapters if chapter.result.requirements or not chapter.result.passed]
    title, gist = "Summary", f"{chapters[0].name} {facts.outcome(chapters[0])}"
    if len(judged) > 1:
        gist = f"{sum(chapter.result.passed for chapter in judged)} of {len(judged)} runs meet their requirements"
        title = f"Summary: {gist}"
    script = [f"In summary, {gist}.", "One command makes every figure again from the bundle. Thank you."]
    caption = "To make every figure again, run this in the folder bundle: roadster report . --out reproduced"
    return Slide(title, [table(("Run", "Outcome", "Verdict"), rows, MOST_SCENARIOS)], caption, script)


def _slides(recipe: Recipe, chapters: Sequence[Chapter], studies: Sequence[tuple[Chapter, Study]]) -> Iterator[Slide]:
    names = ", ".join(chapter.name for chapter in chapters)
    subtitle = "\n".join(filter(None, [f"Simulated: {names}", ", ".join(recipe.speakers)]))
    opening = "We present the model, the runs, and the evidence that the motion follows from the equations."
    yield Slide(recipe.title, caption=subtitle, script=[opening])
    yield from model_slides(chapters)
    for chapter in chapters:
        yield from run_slides(chapter, chapters)
    yield from study_slides(studies) if studies else ()
    yield from check_slides(chapters)
    yield _summary(chapters)
    if warnings := [
        f"{chapter.name}: {style.plain(text, 200)}" for chapter in chapters for text in chapter.result.warnings
    ]:
        yield Slide("Warnings from the solver", [Bullets(warnings[:6])], backup=True)


def write_report(recipe: Recipe, folder: Path, progress: Callable[[float, str, str], object]) -> Report:
    """`progress` is told the share done, the phase, and what it is working on."""

    def phase(name: str, start: float, end: float) -> Progress:
        return lambda share, item: progress(start + share * (end - start), name, item)

    _check(recipe)
    theme, chapters = open_theme(recipe.template), []
    for done, (key, label, scenario) in enumerate(
        zip(file_names(recipe.scenarios), recipe.labels, recipe.scenarios, strict=True)
    ):
        phase("Running and verifying", 0.0, 0.2)(done / len(recipe.scenarios), style.plain(scenario.name))
        chapters.append(Chapter(key, style.plain(label, 20), verify(scenario)))
    everything = list(_slides(recipe, chapters, _studies(recipe, chapters, phase("Studying", 0.2, 0.3))))
    talk, backup = ([slide for slide in everything if slide.backup == wanted] for wanted in (False, True))
    words = write_notes(talk, recipe.speakers)
    slides = [*talk, Slide("Appendix", caption="Further plots and checks, for questions", backup=True), *backup]
    pictures = [picture for slide in slides for picture in slide.pictures()]
    distinct = {picture.name: picture for picture in pictures}
    fingerprints = render(list(distinct.values()), folder / "figures", phase("Drawing", 0.3, 0.95))
    for picture in pictures:
        picture.path = distinct[picture.name].path
    progress(0.95, "Writing", "")
    write_bundle(recipe, chapters, fingerprints, folder / "bundle")
    script = (
        f"Slide {number}: {style.plain(slide.title, 200)}\n{slide.notes}\n" for number, slide in enumerate(talk, 1)
    )
    write_text(folder / "notes.txt", "\n".join(script))
    write_page(slides, folder / "report.html")
    write_deck(slides, theme, folder / "report.pptx")
    warnings = [
        f"{chapter.name} fails a check, and the slides say so. `roadster verify` gives the details."
        for chapter in chapters
        if not chapter.verification.passed
    ]
    changed = changed_figures(recipe.fingerprints, fingerprints) if recipe.fingerprints else []
    return Report(len(talk), len(slides) - len(talk), words, len(fingerprints), changed, warnings)
