"""Which runs to set side by side. They are paired by descent, and not at all where that leaves any doubt."""

from collections.abc import Iterable, Sequence

from roadster.analysis.compare.variants import changed_settings
from roadster.analysis.design.outcome import DESIGNED
from roadster.present.report.chapters import Chapter

_COPY = 100.0  # generations that a mere copy counts as, so that any true relative comes first


def _generations(first: Chapter, second: Chapter) -> float | None:
    """From one up to the other. A design is half a generation from its guess, and stands in for it."""
    for elder, younger in ((first, second), (second, first)):
        if elder.line[0] in younger.line:
            return younger.line.index(elder.line[0])
    for elder, younger in ((first, second), (second, first)):
        if elder.line[0].endswith(DESIGNED) and elder.line[1] in younger.line:
            return younger.line.index(elder.line[1]) + 0.5
    changes = changed_settings(first.scenario, second.scenario)
    copied = all(name.startswith("parameters.") and None not in values for name, *values in changes)
    return _COPY if copied else None


def _required(chapter: Chapter) -> set[tuple[str, str]]:
    return {(name, metric) for name, body in chapter.scenario.bodies.items() for metric in body.requirements}


def _same_task(first: Chapter, second: Chapter) -> bool:
    """The same bodies among the same surfaces, and the requirements of one among those of the other."""
    fewer, more = sorted((_required(first), _required(second)), key=len)
    alike = all(
        getattr(first.scenario, key).keys() == getattr(second.scenario, key).keys() for key in ("bodies", "surfaces")
    )
    return first is not second and alike and bool(fewer) and fewer <= more


def _nearest(chapter: Chapter, others: Iterable[Chapter]) -> Chapter | None:
    apart = {other: _generations(chapter, other) for other in others if _same_task(chapter, other)}
    kin = {other: count for other, count in apart.items() if count is not None}
    nearest = [other for other, count in kin.items() if count == min(kin.values())]
    return nearest[0] if len(nearest) == 1 else None


def improvement(chapter: Chapter, chapters: Sequence[Chapter]) -> Chapter | None:
    """For a run that fails, its nearest relative that passes, and that is held to all that it missed."""
    if chapter.result.passed:
        return None
    missed = {(check.body, check.metric) for check in chapter.result.requirements if not check.passed}
    passing = [other for other in chapters if other.result.passed and missed <= _required(other)]
    designs = [other for other in passing if other.line[0] == chapter.line[0] + DESIGNED]
    return _nearest(chapter, designs or [other for other in passing if other.command != "study"])


def open_loop(chapter: Chapter, chapters: Sequence[Chapter]) -> Chapter | None:
    """For a run with feedback, its nearest relative that passes without, under the same scatter."""
    if chapter.body.control is None:
        return None
    scatter = chapter.scenario.scatter.keys()
    others = [own for own in chapters if own.roadster.result.passed and own.roadster.has_study and not own.body.control]
    others = [own for own in others if own.scenario.scatter.keys() == scatter]
    return _nearest(chapter, [own for own in others if own.command == "study"]) or _nearest(chapter, others)


def is_variant(chapter: Chapter, chapters: Sequence[Chapter]) -> bool:
    """Whether an earlier run that passes has told most of its story."""
    earlier = [other for other in chapters[: chapters.index(chapter)] if other.result.passed and not other.command]
    return not chapter.own and _nearest(chapter, earlier) is not None
