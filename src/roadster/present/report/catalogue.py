"""From an outline to its slides: what makes each kind, and how the authors' own words go over it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from roadster.errors import InputError
from roadster.files import checksum
from roadster.present.report import (
    evidence_slides,
    folder_slides,
    framing_slides,
    mode_slides,
    model_slides,
    own_slides,
    pair_slides,
    run_slides,
    study_slides,
)
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Block, Bullets, Picture, Slide
from roadster.present.report.outline import Entry, Outline, Part
from roadster.present.report.picture_files import require_picture
from roadster.present.report.quoting import filled
from roadster.scenario.problems import Problem, dotted, suggestion

Maker = Callable[[Chapter], Iterable[Slide]]

# These show the model, and so no solver's results.
_OF_THE_MODEL: dict[str, Maker] = {
    "geometry": model_slides.geometry,
    "free-body": model_slides.free_body,
    "equations": model_slides.equations,
}
# These show the authors' own table, where the run has one.
_OF_EITHER_SOLVER: dict[str, Maker] = {
    "animation": run_slides.animation,
    "results": run_slides.results,
    "inputs": run_slides.inputs,
    "motion": run_slides.motion,
    "rotation": run_slides.rotation,
    "path": run_slides.path,
    "strobe": run_slides.strobe,
    "trace": run_slides.trace,
    "ramp": run_slides.ramp,
    "joints": run_slides.joints,
    "agreement": own_slides.agreement,
    "closed-forms": lambda chapter: own_slides.free_drop(chapter) if chapter.own else (),
    "refinement": lambda chapter: own_slides.refinement(chapter) if chapter.steps else (),
}
# These need forces or further runs. A kind in both tables comes here when the table cannot give it.
_OF_ROADSTER: dict[str, Maker] = {
    "inputs": run_slides.inputs,
    "joints": run_slides.joints,
    "thrust-ratio": run_slides.thrust_ratio,
    "ramp-balance": run_slides.ramp_balance,
    "impacts": run_slides.impacts,
    "air": run_slides.air,
    "propellant": run_slides.propellant,
    "tyres": run_slides.tyres,
    "track": run_slides.track,
    "reactions": run_slides.reactions,
    "closed-forms": evidence_slides.closed_forms,
    "refinement": evidence_slides.refinement,
    "convergence": evidence_slides.convergence,
    "energy": evidence_slides.energy,
    "momentum": evidence_slides.momentum,
    "replay": evidence_slides.replay,
    "study": study_slides.study,
    "spread": study_slides.spread,
    "influence": study_slides.influence,
    "grid": study_slides.grid,
    "design": folder_slides.design,
    "fit": folder_slides.fit,
    "modes": mode_slides.modes,
}
_OF_TWO = {"side-by-side": pair_slides.side_by_side, "difference": pair_slides.difference, "cause": pair_slides.cause}
_OF_ALL = {
    "question": framing_slides.question,
    "assumptions": model_slides.assumptions,
    "checks": evidence_slides.checks,
    "summary": framing_slides.summary,
    "warnings": framing_slides.warnings,
}


def _signed(slides: Iterable[Slide], *chapters: Chapter) -> list[Slide]:
    """Each says which runs it shows, and from whose solver."""
    solvers = [f"{chapter.name}, from {chapter.solver}" for chapter in chapters]
    return [
        replace(own, source=f"{chapters[0].name}, from {own.source}" if own.source else "; ".join(solvers))
        for own in slides
    ]


def of_run(kind: str, chapter: Chapter) -> list[Slide]:
    if kind in _OF_THE_MODEL:
        return [_signed([own], chapter)[0] if own.source else own for own in _OF_THE_MODEL[kind](chapter.by_roadster)]
    if kind in _OF_EITHER_SOLVER and (slides := _signed(_OF_EITHER_SOLVER[kind](chapter), chapter)):
        return slides
    return _signed(_OF_ROADSTER[kind](chapter.by_roadster), chapter.by_roadster) if kind in _OF_ROADSTER else []


class Talk:
    """An outline with its runs."""

    def __init__(self, outline: Outline, chapters: Mapping[str, Chapter], base: Path, origin: str) -> None:
        self._outline, self._chapters, self._base, self._origin = outline, chapters, base, origin
        self.warnings: list[str] = []

    def _run_of(self, entry: Entry) -> Chapter | None:
        return self._chapters.get(entry.run or (next(iter(self._chapters)) if len(self._chapters) == 1 else ""))

    def _made(self, kind: str, entry: Entry, earlier: list[Slide]) -> list[Slide]:
        chapter, other = self._run_of(entry), self._chapters.get(entry.against or "")
        if kind == "title":
            return list(framing_slides.title(self._outline.title, self._outline.speakers))
        if kind in ("lessons", *_OF_ALL):
            chapters = [chapter] if chapter else list(self._chapters.values())
            made = framing_slides.lessons(chapters, earlier) if kind == "lessons" else _OF_ALL[kind](chapters)
            return [replace(own, source="From Roadster") if own.source == "Roadster" else own for own in made]
        assert chapter is not None
        if other and kind == "study":
            return _signed(study_slides.study(chapter, other), other.by_roadster, chapter.by_roadster)
        if other and kind in _OF_TWO:
            pair = (chapter.by_roadster, other.by_roadster) if kind == "cause" else (chapter, other)
            return _signed(_OF_TWO[kind](*pair), *pair)
        for column in entry.columns:
            if not (chapter.own and column in chapter.own.others):
                hint = suggestion(column, chapter.own.others) if chapter.own else "Give the run a trajectory."
                raise Problem(f"names {column}, which is no spare column of the run's table. {hint}", "columns")
        return _signed(run_slides.inputs(chapter, entry.columns), chapter) if entry.columns else of_run(kind, chapter)

    def _reworded(self, slide: Slide, entry: Entry) -> Slide:
        def text(written: str, *key: str | int) -> str:
            try:
                return filled(written, self._chapters, self._run_of(entry))
            except Problem as problem:
                raise Problem(str(problem), *key) from None

        own: list[Block] = []
        if entry.picture:
            path = require_picture(self._base / entry.picture)
            own.append(Picture(f"picture-{checksum([path.read_bytes()])}", entry.title or path.stem, path))
        lines = [text(line, "bullets", number) for number, line in enumerate(entry.bullets)]
        own += [Bullets(lines)] * bool(lines)
        blocks, split = slide.blocks, slide.split
        if own:  # The authors' words stand in for ours, and otherwise go beside the main block.
            kept = [block for block in blocks[:1] if not (lines and isinstance(block, Bullets))]
            blocks, split = [*kept, *own], 0.64 if kept and lines else 0.55
        return replace(
            slide,
            title=text(entry.title, "title") if entry.title else slide.title,
            caption=text(entry.caption, "caption") if entry.caption else slide.caption,
            speech=text(entry.notes, "notes") if entry.notes else "",
            script=[line.rstrip(".") + "." for line in lines] if len(blocks) == len(own) and lines else slide.script,
            blocks=blocks,
            split=split,
        )

    def _slides_of(self, part: Part, entry: Entry, earlier: list[Slide], place: str) -> Iterator[Slide]:
        for kind in entry.show:
            if not (made := self._made(kind, entry, earlier)) and kind != "warnings":
                self.warnings.append(f"{place}: the run has no {kind} to show, so that slide is left out.")
            for number, slide in enumerate(made):
                chapter = self._run_of(entry)
                lead = part.name if not (part.appendix or slide.backup) else chapter.name if chapter else ""
                alone = kind in ("title", "question") or not lead or slide.title.casefold() in lead.casefold()
                title = slide.title if kind == "title" else slide.title[0].upper() + slide.title[1:]
                slide = replace(slide, title=title if alone else f"{lead}: {slide.title}")
                yield slide if number else self._reworded(slide, entry)
        if not entry.show:
            yield self._reworded(Slide(""), entry)

    def slides(self, progress: Callable[[float, str], object]) -> list[Slide]:
        """The spoken ones, and then the appendix."""
        slides: list[Slide] = []
        entries = list(self._outline.entries())
        for done, (path, part, entry) in enumerate(entries):
            progress(done / len(entries), entry.run or "")
            try:
                for slide in self._slides_of(part, entry, slides, f"{self._origin}: {dotted(path)}"):
                    backup, speaker = slide.backup or part.appendix, entry.speaker or part.speaker or ""
                    section = part.name if part.appendix or not backup else "Appendix"
                    slides.append(replace(slide, section=section, backup=backup, speaker=speaker))
            except Problem as problem:
                raise InputError(f"{self._origin}: {dotted((*path, *problem.path))} {problem}") from None
        talk, appendix = ([slide for slide in slides if slide.backup == wanted] for wanted in (False, True))
        if not talk:
            raise InputError(f"{self._origin}: none of its slides has anything to show. Add one that does.")
        divider = Slide("Appendix", caption="Further plots and checks, for questions", section="Appendix", backup=True)
        return [*talk, *[divider] * bool(appendix), *appendix]
