"""The slides of a study: one that the report runs, or one from a folder."""

from collections.abc import Iterator, Sequence

from roadster import wording
from roadster.analysis.design.summary import ROBUST
from roadster.analysis.study import Study
from roadster.analysis.study.summary import metric_marks
from roadster.present import style
from roadster.present.plots.study_figures import study_figures
from roadster.present.report import facts
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Slide, table
from roadster.results.verdict import shown

_ONCE = "Passing once is not being robust."


def percent(share: float) -> str:
    return wording.percent(share).replace(".0 %", " %")


def _rows(chapters: Sequence[Chapter]) -> Iterator[list[str]]:
    studies = [chapter.roadster.study for chapter in chapters]
    if any(chapter.body.control for chapter in chapters):
        yield ["feedback", *("yes" if chapter.body.control else "no" for chapter in chapters)]
    yield ["runs that pass", *(f"{runs.passes:,} of {len(runs):,}" for runs in studies)]
    if all(runs.interval for runs in studies):
        yield ["95 % interval", *(" to ".join(map(percent, runs.interval or ())) for runs in studies)]
    commonest = (next(iter(runs.causes), "none") for runs in studies)
    yield [
        "commonest failure",
        *(style.plain(cause.removeprefix(f"{chapters[0].subject}.").replace("_", " "), 26) for cause in commonest),
    ]
    required = chapters[-1].body.requirements
    named = chapters[-1].scenario._metrics(chapters[-1].subject)
    for metric in [named[name] for name, bounds in required.items() if bounds.min is None][:3]:
        if all(f"{own.subject}_{metric}" in runs for own, runs in zip(chapters, studies, strict=True)):
            marks = (
                metric_marks(runs, own.subject, metric)["p95"] for own, runs in zip(chapters, studies, strict=True)
            )
            yield [
                f"{facts.metric_name(metric)}, 95th percentile",
                *(shown(metric, mark, required[metric].max) for mark in marks),
            ]


def _method(runs: Study) -> str:
    drawn = style.plain(", ".join(name for name in runs.parameters if name not in runs.grid), 90)
    swept = f"The grid sweeps {style.plain(', '.join(runs.grid), 60)}. " * bool(runs.grid)
    return (swept + f"Each run draws its own {drawn} (seed {runs.seed})." * bool(drawn)).strip()


def study(chapter: Chapter, baseline: Chapter | None = None) -> Iterator[Slide]:
    chapters = [own for own in (baseline, chapter) if own]
    if not all(own.roadster.has_study for own in chapters):
        return
    runs = chapter.roadster.study
    rate, where = percent(runs.pass_rate), "over the grid" if runs.grid else "with scatter"
    title, lesson = f"{where}, {rate} of runs pass", ""
    script = [
        "We swept the parameters, to see how much room there is."
        if runs.grid
        else "No real machine matches its model, so we repeated the run with scattered parameters."
    ]
    script.append(f"Look at the share that passes: {rate}.")
    if baseline:
        before = baseline.roadster.study
        title = f"{where}, {baseline.name} passes {percent(before.pass_rate)} and {chapter.name} {rate}"
        script[1] = (
            f"Compare the columns: {percent(before.pass_rate)} of runs pass on the left, and {rate} on the right."
        )
        clear = bool(runs.interval and before.interval and runs.interval[0] > before.interval[1])
        if clear and chapter.body.control and not baseline.body.control:
            title = f"feedback raises the pass rate from {percent(before.pass_rate)} to {rate}"
            script.append("A fixed schedule cannot notice that it is going wrong, and feedback can.")
            lesson = f"{_ONCE} With scatter, feedback passes {rate} and a fixed schedule {percent(before.pass_rate)}."
    elif not runs.grid and chapter.result.requirements:
        lesson = f"{_ONCE} " * (runs.pass_rate < ROBUST) + f"With scatter, {rate} of runs pass."
    yield Slide(
        title,
        [table(["", *(own.name for own in chapters)], list(_rows(chapters)))],
        _method(runs),
        script,
        lesson=lesson,
    )


def _figure(chapter: Chapter, key: str, title: str, *script: str) -> Iterator[Slide]:
    if chapter.roadster.has_study and (draw := study_figures(runs := chapter.roadster.study).get(key)):
        caption = f"Of {len(runs):,} runs, {runs.passes:,} meet every requirement."
        yield Slide(title, [chapter.figure(f"study-{key}", title.capitalize(), draw)], caption, script)


def spread(chapter: Chapter) -> Iterator[Slide]:
    script = "Each plot is one result, over all the runs.", "Look at how near each heap comes to its dashed limit."
    return _figure(chapter, "histograms", "how the results spread", *script)


def influence(chapter: Chapter) -> Iterator[Slide]:
    script = (
        "This shows which parameter drives which result.",
        "Look for the dark cells: those are the ones to control.",
    )
    return _figure(chapter, "influence", "which parameters matter", *script)


def grid(chapter: Chapter) -> Iterator[Slide]:
    script = (
        "Each cell is one setting of the parameters.",
        "Look at the blue region: the wider it is, the more room for error.",
    )
    return _figure(chapter, "pass-map", "where on the grid it passes", *script)
