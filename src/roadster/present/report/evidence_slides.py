"""The slides of the checks that `verify` makes of Roadster's own runs."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from roadster.analysis.verify import Verification
from roadster.analysis.verify.findings import Finding
from roadster.present import style
from roadster.present.plots import verify_figures
from roadster.present.report import facts
from roadster.present.report.chapters import Chapter
from roadster.present.report.content import Slide, Table, table, tables
from roadster.wording import three

_BALANCES = {"refinement": "Step", "energy": "Energy", "momentum": "Momentum", "SciPy replay": "SciPy"}


def _of(chapter: Chapter, *checks: str) -> list[Finding]:
    return [item for item in chapter.verification.findings if item.check in checks and item.error is not None]


def _with_unit(value: float | None, unit: str) -> str:
    return "none" if value is None else f"{value:,.6g} {unit}".replace("*", "·").strip()


def closed_forms(chapter: Chapter) -> Iterator[Slide]:
    if not (findings := _of(chapter, "free drop", "static equilibrium")):
        return
    agree = all(item.status == "passed" for item in findings)
    subject = "free drop and static equilibrium" if _of(chapter, "static equilibrium") else "free drop"
    worst = max((item.error or 0.0 for item in findings if item.unit == "m"), default=0.0)
    line = f"Heights differ from the closed forms by at most {worst:.1g} m."
    rows = []
    for item in findings:
        if item.value is not None:
            error = f"{item.error:.1g} {item.unit}" + " FAILS" * (item.status == "failed")
            rows.append((item.quantity, _with_unit(item.value, item.unit), _with_unit(item.expected, item.unit), error))
    script = ["These cases can be solved by hand, so they test the solver."]
    script.append(
        "The dashed curves are exact, and " + ("the simulation matches them." if agree else "this check fails.")
    )
    draw = verify_figures.closed_forms_figure
    figure = chapter.figure("closed-forms", "Simulated and exact heights", draw, chapter.verification)
    yield Slide(f"{subject} against closed forms", [figure], line + " THIS CHECK FAILS." * (not agree), script)
    if rows:
        numbers = table(("Quantity", "Simulated", "Closed form", "Error"), rows)
        yield Slide(f"{subject}, in numbers", [numbers], backup=True)


def refinement(chapter: Chapter) -> Iterator[Slide]:
    if not (findings := verify_figures.refined_metrics(chapter.verification, 5)):
        return
    refined, rows = chapter.verification.curves["refinement"], []
    for item in findings:
        name = chapter.whose(item.body) + facts.metric_name(item.quantity)
        values = (f"{value:.6g}" for value in refined[item.body][item.quantity])
        order = "none" if item.order is None else f"{round(item.order, 1) + 0.0:.1f}"
        rows.append((f"{name} [{item.unit.replace('*', '·')}]", *values, order, f"{item.error:.1g}"))
    steps = [f"{1e3 * step:.4g} ms" for step in refined[findings[0].body]["step"]]
    loose = sum(item.status == "failed" for item in _of(chapter, "refinement"))
    orders = [item.order for item in findings if item.order is not None]
    doubt = f"Halving the step shows that {loose} figures have not converged."
    script = [doubt if loose else "Against finer steps, every figure is within its limit."]
    script += [f"The observed order is about {np.median(orders):.1f}."] if orders else []
    if (horizon := chapter.verification.horizon) is not None:
        script.insert(0, f"This run is chaotic, so it is refined only up to {three(horizon)} s.")
    caption = " ".join([*script, "The last column is the estimated error of the run shown."])
    script = ["A result must not depend on the time step, so we halve it again and again."]
    script.append(doubt if loose else "Read along any row: the figure has settled.")
    yield Slide("time-step refinement", [table(("Figure", *steps, "Order", "Error"), rows)], caption, script)


def _cell(findings: Sequence[Finding]) -> str:
    """The worst error, as a share of what is allowed."""
    if not findings:
        return "n/a"
    share = float(np.max([(item.error or 0.0) / (item.limit or 1.0) for item in findings]))
    text = "< 0.1 %" if share < 0.001 else f"{three(float(f'{100 * share:.2g}'))} %"
    return f"FAILS: {text}" if any(item.status == "failed" for item in findings) else text


def _balances(chapter: Chapter) -> Table:
    """Of each balance, the body that comes nearest to its limit."""
    rows, worst = [], dict[tuple[str, str], Finding]()
    for item in _of(chapter, "energy", "momentum", "SciPy replay"):
        rival = worst.get((item.check, item.quantity), item)
        worst[item.check, item.quantity] = max(
            rival, item, key=lambda own: (own.status == "failed", (own.error or 0) / (own.limit or 1))
        )
    for item in sorted(worst.values(), key=lambda own: own.status != "failed"):
        whose = f"{style.plain(item.body, 12)}: " * (bool(item.body) and len(chapter.scenario.bodies) > 1)
        error, limit = (f"{value:.2g} {item.unit}".replace("*", "·") for value in (item.error, item.limit))
        rows.append((item.check, whose + item.quantity, error + " FAILS" * (item.status == "failed"), limit))
    return table(("Check", "Quantity", "Error", "Limit"), rows)


def checks(chapters: Sequence[Chapter]) -> Iterator[Slide]:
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
        "Could this motion be a numerical accident?",
        "To find out, we balance energy and momentum, and solve it again with another integrator.",
        f"{tally.capitalize()}.",
    ]
    lesson = (
        f"{tally.capitalize()}, so those runs are in doubt."
        if failed
        else "Finer steps, the balances of energy and momentum, and a second integrator all agree."
    )
    parts = [_balances(chapters[0])] if len(chapters) == 1 else tables(("Run", *_BALANCES.values(), "Chaotic"), rows)
    for part in parts:
        yield Slide(tally, [part], caption * (len(chapters) > 1), script, source="Roadster", lesson=lesson)


def _check_figure(
    key: str, title: str, draw: Callable[[Verification], object], line: str
) -> Callable[[Chapter], Iterator[Slide]]:
    def slides(chapter: Chapter) -> Iterator[Slide]:
        if key != "refinement" or verify_figures.refined_metrics(chapter.verification, 1):
            picture = chapter.figure(f"check-{key}", title.capitalize(), draw, chapter.verification)
            yield Slide(title, [picture], line, [line])

    return slides


convergence = _check_figure(
    "refinement",
    "error against the step",
    verify_figures.refinement_figure,
    "The slope of each line is the order of the method.",
)
energy = _check_figure(
    "energy", "the energy ledger", verify_figures.energy_figure, "The energy must change by just the work that is done."
)
momentum = _check_figure(
    "momentum",
    "momentum against impulse",
    verify_figures.momentum_figure,
    "The dots are the impulses applied, and the momentum must follow them.",
)
replay = _check_figure(
    "replay",
    "SciPy's replay and sensitivity",
    verify_figures.replay_figure,
    "Another integrator must find the same motion.",
)
