"""The slides of evidence: the checks of `verify`, and the study."""

from collections.abc import Iterator, Sequence

import numpy as np

from roadster.analysis.study import Study
from roadster.analysis.study.summary import metric_marks
from roadster.analysis.verify.findings import Finding
from roadster.analysis.wording import percent, three
from roadster.present import style
from roadster.present.plots import verify_figures
from roadster.present.plots.study_figures import study_figures
from roadster.present.report import facts
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Slide, Table, table
from roadster.results.verdict import shown

_BALANCES = {"refinement": "Step", "energy": "Energy", "momentum": "Momentum", "SciPy replay": "SciPy"}
_STUDY_FIGURES = {"histograms": "how the results spread", "influence": "which parameters matter"}


def _of(chapter: Chapter, *checks: str) -> list[Finding]:
    return [item for item in chapter.verification.findings if item.check in checks and item.error is not None]


def _with_unit(value: float | None, unit: str) -> str:
    return "none" if value is None else f"{value:,.6g} {unit}".replace("*", "·").strip()


def _closed_forms(chapter: Chapter) -> Iterator[Slide]:
    if not (findings := _of(chapter, "free drop", "static equilibrium")):
        return
    agree = all(item.status == "passed" for item in findings)
    subject = "free drop and static equilibrium" if _of(chapter, "static equilibrium") else "free drop"
    worst = max(item.error or 0.0 for item in findings if item.unit == "m")
    line = f"Heights differ from the closed forms by at most {worst:.1g} m."
    rows = []
    for item in findings:
        if item.value is not None:
            error = f"{item.error:.1g} {item.unit}" + " FAILS" * (item.status == "failed")
            rows.append((item.quantity, _with_unit(item.value, item.unit), _with_unit(item.expected, item.unit), error))
    title = f"Check: {subject} against closed forms"
    script = [f"To check the solver, we compare the {subject} with closed forms.", line]
    draw = verify_figures.closed_forms_figure
    figure = chapter.figure("closed-forms", "Simulated and exact heights", draw, chapter.verification)
    yield Slide(title, [figure], line + " THIS CHECK FAILS." * (not agree), script)
    if rows:
        numbers = table(("Quantity", "Simulated", "Closed form", "Error"), rows)
        yield Slide(f"Check: {subject}, in numbers", [numbers], backup=True)


def _refinement(chapter: Chapter, backup: bool) -> Iterator[Slide]:
    if not (findings := verify_figures.refined_metrics(chapter.verification, 6)):
        return
    tables, rows = chapter.verification.curves["refinement"], []
    for item in findings:
        name = chapter.whose(item.body) + facts.metric_name(item.quantity)
        values = (f"{value:.6g}" for value in tables[item.body][item.quantity])
        order = "none" if item.order is None else f"{round(item.order, 1) + 0.0:.1f}"
        rows.append((f"{name} [{item.unit.replace('*', '·')}]", *values, order, f"{item.error:.1g}"))
    steps = [f"{1e3 * step:.4g} ms" for step in tables[findings[0].body]["step"]]
    loose = sum(item.status == "failed" for item in _of(chapter, "refinement"))
    orders = [item.order for item in findings if item.order is not None]
    doubt = f"Halving the step shows that {loose} figures have not converged."
    script = [doubt if loose else "Against finer steps, every figure is within its limit."]
    script += [f"The observed order is about {np.median(orders):.1f}."] if orders else []
    if (horizon := chapter.verification.horizon) is not None:
        script.insert(0, f"This run is chaotic, so it is refined only up to {three(horizon)} s.")
    caption = " ".join([*script, "The last column is the estimated error of the run shown."])
    title = f"Check: time-step refinement of {chapter.name}"
    yield Slide(title, [table(("Figure", *steps, "Order", "Error"), rows)], caption, script, backup=backup)


def _cell(findings: Sequence[Finding]) -> str:
    """The worst error, as a share of what is allowed."""
    if not findings:
        return "n/a"
    share = float(np.max([(item.error or 0.0) / (item.limit or 1.0) for item in findings]))
    text = "< 0.1 %" if share < 0.001 else f"{three(float(f'{100 * share:.2g}'))} %"
    return f"FAILS: {text}" if any(item.status == "failed" for item in findings) else text


def _balances(chapter: Chapter) -> Table:
    rows = []
    for item in _of(chapter, "energy", "momentum", "SciPy replay"):
        whose = f"{style.plain(item.body, 12)}: " * (bool(item.body) and len(chapter.scenario.bodies) > 1)
        error, limit = (f"{value:.2g} {item.unit}".replace("*", "·") for value in (item.error, item.limit))
        rows.append((item.check, whose + item.quantity, error + " FAILS" * (item.status == "failed"), limit))
    return table(("Check", "Quantity", "Error", "Limit"), rows)


def _scoreboard(chapters: Sequence[Chapter]) -> Slide:
    rows = [
        (run.name, *(_cell(_of(run, check)) for check in _BALANCES), "yes" if run.verification.chaotic else "no")
        for run in chapters
    ]
    statuses = [item.status for chapter in chapters for item in chapter.verification.findings]
    passed, failed = statuses.count("passed"), statuses.count("failed")
    tally = f"{failed} of {passed + failed} checks fail" if failed else f"all {passed} checks pass"
    caption = (
        "Each cell is the worst error as a share of its limit: finer steps, the energy ledger, "
        "momentum against impulse, and a replay by SciPy."
    )
    script = [
        "Each run is also checked for energy and momentum, and replayed by SciPy's integrator.",
        f"{tally.capitalize()}.",
    ]
    if len(chapters) == 1:
        return Slide(f"Verification: {tally}", [_balances(chapters[0])], script=script)
    return Slide(f"Verification: {tally}", [table(("Run", *_BALANCES.values(), "Chaotic"), rows, 12)], caption, script)


def check_slides(chapters: Sequence[Chapter]) -> Iterator[Slide]:
    """The first run carries the closed forms, and the fullest the other figures."""
    first = chapters[0]
    fullest = max(
        chapters, key=lambda c: (c.result.passed, not c.body.control, not c.body.planar, facts.flies(c), c.turns)
    )
    yield from _closed_forms(first)
    yield from _refinement(first, False)
    if fullest is not first:
        yield from _refinement(fullest, True)
    yield _scoreboard(chapters)
    for key, subject, draw, applies in (
        ("refinement", "error against the step", verify_figures.refinement_figure, bool(_of(fullest, "refinement"))),
        ("energy", "the energy ledger", verify_figures.energy_figure, True),
        ("momentum", "momentum against impulse", verify_figures.momentum_figure, True),
        ("replay", "SciPy's replay and sensitivity", verify_figures.replay_figure, True),
    ):
        if applies:
            picture = fullest.figure(f"check-{key}", subject.capitalize(), draw, fullest.verification)
            yield Slide(f"Check of {fullest.name}: {subject}", [picture], backup=True)


def _study_rows(studies: Sequence[tuple[Chapter, Study]]) -> Iterator[list[str]]:
    yield ["feedback", *("yes" if own.body.control else "no" for own, _ in studies)]
    yield ["runs that pass", *(percent(runs.pass_rate) for _, runs in studies)]
    yield ["95 % interval", *(" to ".join(map(percent, runs.interval or ())) for _, runs in studies)]
    commonest = (next(iter(runs.causes.items()), None) for _, runs in studies)
    yield ["commonest failure", *(f"{style.plain(top[0], 26)} ({top[1]:,})" if top else "none" for top in commonest)]
    chapter = studies[-1][0]
    named = chapter.scenario._metrics(chapter.subject)
    for metric in [named[name] for name, bounds in chapter.body.requirements.items() if bounds.min is None][:4]:
        marks = (metric_marks(runs, own.subject, metric)["p95"] for own, runs in studies)
        limit, named = chapter.body.requirements[metric].max, chapter.scenario._metrics(chapter.subject)[metric]
        yield [f"{facts.metric_name(metric)}, 95th percentile", *(shown(named, mark, limit) for mark in marks)]


def study_slides(studies: Sequence[tuple[Chapter, Study]]) -> Iterator[Slide]:
    """The last study is the subject, and any before it is its baseline."""
    chapter, study = studies[-1]
    method = (
        f"Each of {len(study):,} runs draws its own {style.plain(', '.join(study.parameters), 90)} (seed {study.seed})."
    )
    rates = [f"{own.name} passes {percent(runs.pass_rate)}" for own, runs in studies]
    script = [f"We repeated the run {len(study):,} times with scattered parameters: {', and '.join(rates)}."]
    heading = f"{chapter.label or 'Study'}: "
    blocks = [table(["", *(own.name for own, _ in studies)], list(_study_rows(studies)))]
    yield Slide(heading + "with scatter, " + " and ".join(rates), blocks, method, script)
    for own, runs in studies:
        for key, draw in study_figures(runs).items():
            if key in _STUDY_FIGURES:
                line = f"Of {len(runs):,} runs, {runs.passes:,} meet every requirement."
                picture = own.figure(f"study-{key}", _STUDY_FIGURES[key].capitalize(), draw)
                spoken = runs is study and key == "histograms"
                yield Slide(f"Study of {own.name}: {_STUDY_FIGURES[key]}", [picture], line, [line], backup=not spoken)
