"""The talk that is made of some runs until their authors say otherwise."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from roadster.present.plots.joint_histories import is_hinged
from roadster.present.report import facts, story
from roadster.present.report.catalogue import of_run
from roadster.present.report.chapters import Chapter
from roadster.present.report.kinship import improvement, is_variant, open_loop
from roadster.present.report.model_slides import models
from roadster.present.report.pair_slides import changes_of

Line = dict[str, Any]  # a slide, as the outline has it

_FEW_RUNS = 3  # With more, each speaks to only its most telling plot.
_FINDINGS = {"design": ["design"], "fit": ["fit"], "modes": ["modes"], "study": ["study", "grid", "spread"]}


def _stage(chapter: Chapter) -> str:
    """The part of a vehicle's mission that a run belongs to, by what it does."""
    if not any(contact.wheel for contact in chapter.body.contacts.values()) or chapter.scenario.joints:
        return ""
    feat = story.feat(chapter)
    if chapter.body.control or story.rides_an_arc(chapter):
        return "Bonus 2" if chapter.body.control else "Bonus 1"
    return {"": "Stage 1", "jump": "Stage 2", "flip": "Stage 3"}.get(feat, "Stage 4")


def _lines(chapter: Chapter, *kinds: str) -> list[Line]:
    return [{"show": kind, "run": chapter.name} for kind in kinds]


def _plots(chapter: Chapter) -> list[str]:
    """The kinds that it has something for, the most telling first."""
    spins = (chapter.turns and not is_hinged(chapter.scenario)) or bool(chapter.own and facts.flies(chapter))
    balance = facts.thrust_balance(chapter.by_roadster)
    uneven = balance is not None and not np.isclose(balance.arms[0], balance.arms[1], rtol=0.01)
    kinds = [
        *["joints", "reactions"] * chapter.is_mechanism,
        "ramp",
        "track",
        "tyres",
        "propellant",
        "impacts",
        *["air"] * bool(chapter.body.airframe or (chapter.body.aero and chapter.body.aero.wings)),
    ]
    kinds += [*["thrust-ratio"] * uneven, *["rotation"] * chapter.turns * spins, "inputs", "motion", "thrust-ratio"]
    kinds += [*["rotation"] * spins, "results", "ramp-balance", "trace", *["path"] * bool(chapter.body.target)]
    kinds += ["strobe"] * bool(story.feat(chapter) or chapter.scenario.joints)
    return [kind for kind in dict.fromkeys(kinds) if of_run(kind, chapter)]


class _Planner:
    def __init__(self, chapters: Sequence[Chapter]) -> None:
        self.chapters, self.appendix = chapters, dict[str, list[str]]()
        self.shown = [chapter for chapter in chapters if chapter.command in ("", "design")] or list(chapters)
        self.mended = {own: other for own in chapters if not own.command and (other := improvement(own, chapters))}
        self.stages = {chapter: _stage(chapter) for chapter in chapters}
        if len({*self.stages.values()} - {""}) < 2:
            self.stages = dict.fromkeys(chapters, "")
        self.derived: set[tuple[object, ...]] = set()

    def put_aside(self, chapter: Chapter, *kinds: str) -> None:
        self.appendix.setdefault(chapter.name, []).extend(kind for kind in kinds if of_run(kind, chapter))

    def laws(self, chapter: Chapter, *kinds: str) -> list[Line]:
        """Once for each model in the plane, and once in 3D."""
        model = (*chapter.scenario.bodies, chapter.body.planar)
        new = model not in self.derived
        self.derived.add(model)
        return _lines(chapter, *kinds) * new

    def model(self) -> Iterator[Line]:
        yield {"show": "assumptions"}
        for group in models(self.shown):
            yield from _lines(max(group, key=lambda own: len(own.body.fans) + len(own.body.thrusters)), "geometry")
            simplest = max(
                group, key=lambda own: (own.body.planar, own.thrusts, not own.body.fans, not own.body.control)
            )
            yield from self.laws(simplest, "free-body", "equations")

    def run(self, chapter: Chapter) -> Iterator[Line]:
        if chapter not in self.shown or chapter.command == "study":
            yield from _lines(chapter, *["animation"] * (chapter in self.shown))
            return
        plots, few = _plots(chapter), len(self.shown) <= _FEW_RUNS
        if laws := self.laws(chapter, "equations"):
            self.put_aside(chapter, "free-body")
        elif chapter.body.fans and story.rides_an_arc(chapter):
            self.put_aside(chapter, "free-body", "equations")
        variant = is_variant(chapter, self.chapters) and not chapter.command
        count = (4 + 2 * bool(chapter.own) if len(self.shown) == 1 else 3) if few else 1
        spoken = [kind for kind in plots[:count] if kind != "strobe" and (not variant or kind == "thrust-ratio")]
        checks = ["closed-forms"] * (story.is_drop(chapter) and not few) + ["agreement"] * bool(chapter.own)
        checks += ["refinement"] * bool(chapter.steps or "closed-forms" in checks)
        spoken = [] if "closed-forms" in checks else spoken
        animated = not (variant and spoken and not few)
        yield from [*laws, *_lines(chapter, *["design"] * (chapter.command == "design"), *["animation"] * animated)]
        yield from _lines(chapter, *spoken, *checks)
        plots = [
            kind for kind in plots if (few and len(self.shown) > 1) or kind != "strobe" or story.rides_an_arc(chapter)
        ]
        rest = [kind for kind in plots if kind not in spoken and (not variant or kind in ("inputs", "results"))]
        self.put_aside(chapter, *rest)

    def findings(self, chapter: Chapter) -> Iterator[Line]:
        """Of a command's folder, or of the study that the report makes."""
        kinds = _FINDINGS.get(chapter.command, []) * (chapter.command != "design")
        kinds = kinds or ["study", *["spread"] * (len(self.shown) <= _FEW_RUNS)] * (chapter is self.studied)
        for line in _lines(chapter, *(kind for kind in kinds if of_run(kind, chapter))):
            baseline = open_loop(chapter, self.chapters) if line["show"] == "study" else None
            yield line | ({"against": baseline.name} if baseline else {})
        if "study" in kinds:
            self.put_aside(chapter, *(kind for kind in ("spread", "influence") if kind not in kinds))

    @property
    def studied(self) -> Chapter | None:
        """The last run that passes and has scatter to draw, by preference one with feedback. Folders come first."""
        fit = [
            own
            for own in self.chapters
            if own.roadster.has_study and own.roadster.result.passed and own.body.requirements
        ]
        stored = [own for own in self.chapters if own.command == "study"]
        fit = [
            own
            for own in fit
            if not own.command.startswith(("study", "fit", "modes"))
            and all(own.line[0] != other.line[0] for other in stored)
        ]
        guided = [own for own in fit if own.body.control]
        return next(reversed(guided or ([] if stored else fit)), None)

    def attempts(self) -> Iterator[Line]:
        for failed, mended in self.mended.items():
            several = len(changes_of(failed.scenario, mended.scenario)) > 1
            kinds = ["side-by-side", "difference", *["cause"] * several, *["agreement"] * bool(failed.own)]
            yield from (
                line | ({} if line["show"] == "agreement" else {"against": mended.name})
                for line in _lines(failed, *kinds)
            )
            self.put_aside(failed, "inputs", "results")

    def checks(self, said: Sequence[Line]) -> Iterator[Line]:
        first = next((own for own in self.shown if story.is_drop(own)), self.shown[0])
        for kind in ("closed-forms", "refinement"):
            if not any(line["show"] == kind for line in said) and (slides := of_run(kind, first)):
                # Roadster's checks of itself say nothing of the authors' solver.
                if first.own and "our own" not in slides[0].source:
                    self.put_aside(first, kind)
                else:
                    yield from _lines(first, kind)
        fullest = max(
            self.shown, key=lambda own: (own.result.passed, not own.body.control, not own.body.planar, own.turns)
        )
        if not all(chapter.own for chapter in self.shown):
            yield {"show": "checks"}
            self.put_aside(fullest, "convergence", "energy", "momentum", "replay")

    def sections(self) -> Iterator[tuple[str, list[Line]]]:
        yield "The question", [{"show": "title"}, {"show": "question"}]
        yield "The model", list(self.model())
        parts: dict[str, list[Line]] = {}
        for chapter in sorted(self.chapters, key=lambda own: (self.stages[own][:1] != "S", self.stages[own] or "~")):
            if chapter not in self.mended:
                name = self.stages[chapter] or (chapter.name if len(self.chapters) > 1 else "Results")
                parts.setdefault(name, []).extend([*self.run(chapter), *self.findings(chapter)])
        yield from parts.items()
        yield "A failed attempt", list(self.attempts())
        yield "Checks", list(self.checks([line for lines in parts.values() for line in lines]))
        yield "What we learned", [{"show": "lessons"}]


def default_sections(chapters: Sequence[Chapter]) -> list[dict[str, Any]]:
    planner = _Planner(chapters)
    sections: list[dict[str, Any]] = [
        {"name": name[:40], "slides": lines} for name, lines in planner.sections() if lines
    ]
    backup: list[Line] = [{"show": "summary"}] * (len(chapters) > 1)
    backup += [{"show": list(dict.fromkeys(kinds)), "run": name} for name, kinds in planner.appendix.items() if kinds]
    backup += [{"show": "warnings"}] * any(chapter.roadster.result.warnings for chapter in chapters)
    return sections + [{"name": "Appendix", "appendix": True, "slides": backup}] * bool(backup)
