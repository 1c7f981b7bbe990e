"""The slides that compare two runs: most often a failed attempt, and its improvement."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from roadster.analysis.advice import advice
from roadster.analysis.compare.changes import Change, changes_between
from roadster.present import style
from roadster.present.report import facts, run_slides, slide_plots
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Slide, table, tables
from roadster.results import Result
from roadster.scenario.problems import listed

_JUDGED = "touchdown_tilt touchdown_rate touchdown_speed clearance peak_g thrust_impulse final_x final_speed"

changes_of = lru_cache(maxsize=4)(changes_between)


def _mends(first: Chapter, second: Chapter) -> bool:
    return second.result.passed and not first.result.passed


def _labels(first: Chapter, second: Chapter) -> tuple[str, str]:
    return ("Failed", "Improved") if _mends(first, second) else (first.name, second.name)


def _spoken(changes: Sequence[Change]) -> str:
    return listed([change.name.replace("_", " ").replace(".", " ") for change in changes])


def _finding(first: Chapter, second: Chapter) -> str:
    """What mends the first run, by Roadster's trials. Nothing where those do not bear out that it was mended."""
    changes = changes_of(first.scenario, second.scenario)
    if not (changes and _mends(first, second) and _mends(first.by_roadster, second.by_roadster)):
        return ""
    enough = [change for change in changes if change.alone and change.alone.passed]
    needed = [change for change in changes if change.undone and not change.undone.passed]
    if len(enough) == 1:
        alone = "One change mends it" if len(changes) == 1 else f"Of {len(changes)} changes, one mends it alone"
        return f"{alone}: {_spoken(enough)}, from {enough[0].before} to {enough[0].after}."
    if enough:
        return f"Of {len(changes)} changes, each of these mends it alone: {_spoken(enough)}."
    if any(change.alone is None for change in changes):
        return "None of the changes that can be made alone mends it."
    together = f" It fails again without {'any one of ' * (len(needed) > 1)}{_spoken(needed)}." * bool(needed)
    return f"No one change mends it alone.{together}"


def side_by_side(first: Chapter, second: Chapter) -> Iterator[Slide]:
    sides = {"left": first, "right": second}
    clauses = [f"On the {side}, {chapter.name} {facts.outcome(chapter)}." for side, chapter in sides.items()]
    title, script = f"{first.name} beside {second.name}", ["Here are the two runs, side by side.", *clauses]
    if _mends(first, second):
        title = "before and after we mended it"
        script = ["Not every attempt worked.", f"Watch the left one, which {facts.outcome(first)}."]
        script += [facts.verdict(first)] * (not first.result.crash)
    missed = [check.time for check in first.result.requirements if not check.passed and check.time is not None]
    moment = first.result.crash.t if first.result.crash else min(missed, default=None)
    yield Slide(
        title, [run_slides.film(chapter, True, moment) for chapter in (first, second)], " ".join(clauses), script
    )


def difference(first: Chapter, second: Chapter) -> Iterator[Slide]:
    missed = [check.metric for check in first.result.requirements if not check.passed and check.body == first.subject]
    wanted = dict.fromkeys([*missed, *first.body.requirements, *_JUDGED.split()])
    metrics = [metric for metric in wanted if first.shown(metric) != second.shown(metric)]
    rows = [(facts.metric_name(metric), first.shown(metric), second.shown(metric)) for metric in metrics[:6]]
    if len(changes := changes_of(first.scenario, second.scenario)) == 1:  # More have a slide of their own.
        rows[5:], rows[:0] = (
            [],
            [(f"changed: {style.plain(own.name, 16)}", own.before[:14], own.after[:14]) for own in changes],
        )
    labels, title, cause, finding = _labels(first, second), f"how {first.name} and {second.name} differ", "", ""
    script = ["Look for the moment at which the two curves part."]
    if _mends(first, second):
        common = advice(second.scenario, second.roadster.result)
        fresh = [line for line in advice(first.scenario, first.roadster.result) if line not in common and not first.own]
        cause = (fresh[-1] if fresh else facts.verdict(first)).replace("*", "·")
        cause = f"The {cause}" if cause.startswith(f"{first.subject} ") else cause
        title, finding = "what went wrong", _finding(first, second)
        script = [*script, facts.verdict(first) if not fresh else cause.partition(". ")[0].rstrip(".") + ".", finding]
        script.insert(0, script.pop(1))
    key = f"against-{second.key}"
    picture = first.figure(key, "Both runs against time", slide_plots.pair_figure, first, second, labels)
    blocks = (picture, table(("", *labels), rows)) if rows else (picture,)
    lesson = f"Our attempt {first.name} failed. {finding}" if finding else ""
    yield Slide(title, blocks, style.plain(cause, 260), script, 0.48, lesson=lesson)


def _verdict(result: Result | None) -> str:
    if result is None:
        return "not tried"
    missed = sum(not check.passed for check in result.requirements)
    return "passes" if result.passed else "crashes" if result.crash else f"misses {missed}"


def cause(first: Chapter, second: Chapter) -> Iterator[Slide]:
    changes, finding = changes_of(first.scenario, second.scenario), _finding(first, second)
    rows = [
        (style.plain(name, 28), style.plain(before, 20), style.plain(after, 20), _verdict(alone), _verdict(undone))
        for name, before, after, alone, undone in changes
    ]
    script = ["To find the cause, we made each change alone, and then left each one out.", finding]
    heading, lesson = (
        ("Change", *_labels(first, second), "Only this", "All but this"),
        f"Our attempt {first.name} failed. {finding}",
    )
    for number, part in enumerate(tables(heading, rows, 8)):
        title = "each change, tried alone" + ", continued" * bool(number)
        yield Slide(
            title,
            [part],
            finding,
            ["These are the other changes."] if number else script,
            lesson=lesson * bool(finding),
        )
