"""The slides that check the authors' own solver: against Roadster, against closed forms, and against its own step."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from roadster.analysis.compare.table_columns import least_gap
from roadster.analysis.compare.table_run import TableRun
from roadster.analysis.motion import stacked
from roadster.present import style
from roadster.present.plots.verify_figures import logarithmic
from roadster.present.report import facts, slide_plots, story
from roadster.present.report.chapters import Chapter, rounded
from roadster.present.report.content import Slide, table
from roadster.results import Result
from roadster.scenario.metrics import METRICS
from roadster.wording import three

_COMPARED = "clearance touchdown_speed touchdown_x touchdown_tilt max_penetration final_z final_x final_speed"


def _metrics(chapter: Chapter) -> list[str]:
    """Those that the table gives, and that are not simply zero."""
    known = chapter.roadster.result.metrics[chapter.subject]
    return [metric for metric in _COMPARED.split() if chapter.value(metric) is not None and rounded(known[metric])]


def agreement(chapter: Chapter) -> Iterator[Slide]:
    if (found := chapter.comparison) is None:
        return
    rows = [(facts.metric_name(m), chapter.shown(m), chapter.by_roadster.shown(m)) for m in _metrics(chapter)[:6]]
    gaps = []
    for quantity, unit, factor in (("position", "mm", 1e3), ("attitude", "deg", 180 / np.pi)):
        if sizes := [item.largest for item in found.differences if item.quantity == quantity]:
            largest, allowed = (
                three(factor * value)
                for value in (rounded(max(sizes)) or max(sizes), getattr(found.tolerance, quantity))
            )
            gaps.append(
                f"{largest if factor * max(sizes) >= 1e-3 else 'under 0.001'} {unit} in {quantity} ({allowed} allowed)"
            )
    caption = [f"The largest gap is {' and '.join(gaps)}.", *(text for _, text in found.causes[:1])]
    caption += [note for note in found.notes if note.startswith(("The run is chaotic", "The file covers"))]
    script = ["To check our solver, we gave the same model to Roadster, a simulator that shares no code with it."]
    if found.departs is None:
        title, lesson = (
            "our solver agrees with Roadster",
            "Two independent solvers agree, so the motion follows from the equations.",
        )
        if any(item.departs is not None for item in found.differences):
            title, lesson = "our solver agrees with Roadster until chaos parts them", ""
        script.append("Look at the last plot: while the gap stays under the line, the two agree.")
    else:
        title = f"our solver parts from Roadster at {three(found.departs)} s"
        script += [f"They part at {three(found.departs)} s, where the gap crosses the line.", *caption[1:2]]
        lesson = f"Our solver and Roadster disagree on {chapter.name}, so its numbers are not yet to be trusted."
    picture = chapter.figure(
        "agreement", "Our motion over Roadster's, and the gap", slide_plots.agreement_figure, chapter
    )
    blocks = (picture, table(("", "Ours", "Roadster"), rows)) if rows else (picture,)
    yield Slide(title, blocks, " ".join(caption), script, source=f"{chapter.solver}, against Roadster", lesson=lesson)


@style.styled()
def _drop_figure(chapter: Chapter, fall: float, rest: float | None) -> Figure:
    figure, t, z = (
        style.new_figure(size=slide_plots.HALF_SIZE),
        chapter.result["t"],
        chapter.result[f"{chapter.subject}_z"],
    )
    axes, falling = figure.subplots(), np.linspace(0, fall, 50)
    axes.plot(t, z, linewidth=3, label="our solver")
    start = chapter.roadster.result[f"{chapter.subject}_z"][0]
    axes.plot(falling, start - chapter.scenario.world.gravity * falling**2 / 2, "--", label="free fall")
    if rest is not None:
        axes.plot(t[[0, -1]], [rest, rest], ":", color=style.tint(style.INK), label="static equilibrium")
    axes.set(title="Height [m]", xlabel="Time [s]")
    axes.legend(fontsize=12)
    return figure


def free_drop(chapter: Chapter) -> Iterator[Slide]:
    """Of a run that is let go over level ground."""
    run, name, gravity = chapter.result, chapter.subject, chapter.scenario.world.gravity
    level = all(own.shape == "plane" and own.normal[:2] == (0, 0) for own in chapter.scenario.surfaces.values())
    if not (story.is_drop(chapter) and level and (touches := chapter.times("touchdown"))):
        return
    start = {column: chapter.roadster.result[column][:1] for column in run.columns if column in chapter.roadster.result}
    height = float(np.nanmin([np.inf, *(start[f"{name}_{contact}_gap"][0] for contact in chapter.body.contacts)]))
    if not np.isclose(height, least_gap(run, chapter.scenario, name)[0], rtol=0.01):  # type: ignore[arg-type]
        return
    fall, statics = np.sqrt(2 * height / gravity), chapter.verification.findings
    rest = next((item.expected for item in statics if item.quantity == "settling height"), None)
    rows = [("time to fall", touches[0], fall, "s")]
    if chapter.value("touchdown_time") == touches[0]:
        rows.append(("speed at first touch", chapter.value("touchdown_speed") or 0, gravity * fall, "m/s"))
    if rest is not None and (chapter.by_roadster.value("final_speed") or 0) < 1e-2 * gravity * fall:
        floor = start[f"{name}_z"][0] - height - max(own.at[2] + own.radius for own in chapter.body.contacts.values())
        rest += floor + chapter.body.mass_properties()[1][2] if not any(chapter.body.attitude) else np.nan
        rows += [("settling height", run[f"{name}_z"][-1], rest, "m")] * bool(np.isfinite(rest))
    rest = rest if rows[-1][0] == "settling height" else None
    worst = max(abs(ours / exact - 1) for _, ours, exact, _ in rows)
    cells = [(label, f"{ours:.5g} {unit}", f"{exact:.5g} {unit}") for label, ours, exact, unit in rows]
    picture = chapter.figure("free-drop", "Our drop against closed forms", _drop_figure, chapter, fall, rest)
    caption = f"From h = {three(height)} m it falls for √(2h/g), and arrives at √(2gh). "
    caption += (
        "At rest, the springs carry the weight. " * (rest is not None) + f"The largest error is {100 * worst:.2g} %."
    )
    script = [
        "A drop is a case that we can solve by hand, so it tests our solver.",
        "Look at how our curve lies against the dashed one.",
    ]
    yield Slide(
        "our free drop against closed forms", [picture, table(("", "Ours", "Exact"), cells)], caption, script, 0.46
    )


def _position_error(run: TableRun, exact: Result) -> float:
    rows = slice(None, None, 1 + len(run["t"]) // 2000)
    columns = exact.at(run["t"][rows])
    gaps = (stacked(columns, f"{b}_", "x y z") - run.vector(f"{b}_", "x y z")[rows] for b in run.scenario.bodies)
    return float(max(np.linalg.norm(gap, axis=1).max() for gap in gaps))


@style.styled()
def _convergence_figure(errors: Mapping[float, float]) -> Figure:
    figure, steps = style.new_figure(size=(3.6, 4.0)), 1e3 * np.array(list(errors))
    axes = figure.subplots()
    axes.plot(steps, 1e3 * np.maximum(list(errors.values()), 1e-12), "o-")
    axes.set(xscale="log", title="Largest position error [mm]", xlabel="Step [ms]")
    axes.set_xticks(steps, [f"{step:.3g}" for step in steps])
    axes.set_xticks([], minor=True)
    logarithmic(axes)
    return figure


def refinement(chapter: Chapter) -> Iterator[Slide]:
    assert chapter.comparison is not None
    runs, name = chapter.steps, chapter.subject
    errors = {step: _position_error(run, chapter.comparison.baseline) for step, run in runs.items()}
    values = {
        f"{facts.metric_name(metric)} [{METRICS[metric][0]}]": [run.metrics[name][metric] for run in runs.values()]
        for metric in _metrics(chapter)[:5]
    }
    loads = [
        {k: v for own in run.forces if own.kind == "Normal load" for k, v in own.curves.items()}
        for run in runs.values()
    ]
    if all(loads):
        stated = all(own.unit for run in runs.values() for own in run.forces if own.kind == "Normal load")
        values["peak normal load" + " [N]" * stated] = [float(np.nanmax(list(own.values()))) for own in loads]
    rows = [(label, *("none" if value is None else f"{value:.5g}" for value in own)) for label, own in values.items()]
    order = np.polyfit(np.log(list(errors)), np.log(np.maximum(list(errors.values()), 1e-300)), 1)[0]
    falls = order > 0.5
    trend = f"falls as the step to the power {order:.1f}" if falls else "does not fall with the step"
    least = three(1e3 * errors[min(errors)])
    caption = f"The error is measured from Roadster's run. It {trend}, and is {least} mm at the shortest."
    script = [
        "We ran our solver again with shorter steps, since a result must not depend on the step.",
        f"Look at the plot: the error {trend}.",
    ]
    script += [] if falls else ["So the step is not what limits it."]
    picture = chapter.figure("steps", "Our error against the step", _convergence_figure, errors)
    blocks = picture, table(("Step", *(f"{1e3 * step:.4g} ms" for step in runs)), rows)
    source = f"our own solver ({len(runs)} tables), against Roadster"
    lesson = f"Our solver converges: its error {trend}." * bool(falls)
    yield Slide("time-step refinement of our solver", blocks, caption, script, 0.33, source, lesson)
