"""The figures of a verification."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from roadster.analysis.verify import Verification
from roadster.analysis.verify.findings import Finding
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.plots.charts import calm_axis, thinned

Curves = Mapping[str, Floats]

_MOST_BODIES = 3
_REFINED = ("max_penetration", "peak_normal_load", "touchdown_speed", "touchdown_x", "final_z", "final_x", "peak_g")
_SMALLEST = 1e-16  # a logarithmic axis cannot show an exact zero


def _panel(axes: Axes, title: str, across: str = "Time [s]", legend: bool = True) -> None:
    axes.set(title=style.plain(title, 60), xlabel=across)
    if legend and axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=True, edgecolor="none", framealpha=0.85)


def logarithmic(axes: Axes) -> None:
    """Make the vertical axis logarithmic, with labels that need no mathtext."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 30), max(high, low * 3))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def _whose(verification: Verification, body: str, text: str) -> str:
    return f"{style.plain(body, 14)}: {text}" if len(verification.result.scenario.bodies) > 1 else text


def _cases(verification: Verification, check: str) -> list[tuple[str, Curves]]:
    return list(verification.curves.get(check, {}).items())[:_MOST_BODIES]


@style.styled()
def closed_forms_figure(verification: Verification) -> Figure | None:
    cases = [(check, *case) for check in ("free drop", "static equilibrium") for case in _cases(verification, check)]
    if not cases:
        return None
    figure = style.new_figure("The solver against closed forms")
    panels = figure.subplots(1 + (len(cases) > 3), min(len(cases), 3), squeeze=False).ravel()
    for axes, (check, body, curves) in zip(panels, cases, strict=False):
        axes.plot(curves["t"], curves["simulated"], linewidth=3, label="simulated")
        axes.plot(curves["t"], curves["closed form"], "--", label="closed form")
        _panel(axes, _whose(verification, body, f"{check.capitalize()}, height [m]"))
    for unused in panels[len(cases) :]:
        unused.remove()
    return figure


def refined_metrics(verification: Verification, count: int) -> list[Finding]:
    """The metrics that say most about the step: those that failed, then the usual ones that show an order."""
    found = [item for item in verification.findings if item.check == "refinement" and item.value is not None]
    ranks = {metric: rank for rank, metric in enumerate(_REFINED)}
    found.sort(key=lambda item: (item.order is None, ranks.get(item.quantity, len(ranks))))
    # An error is no share of a value that should be zero.
    found.sort(key=lambda item: (item.status != "failed", abs(item.value or 0.0) < 1e-5))
    return found[:count]


@style.styled()
def refinement_figure(verification: Verification) -> Figure | None:
    if not (findings := refined_metrics(verification, 6)):
        return None
    method = "RK4" if verification.result.scenario.run.method != "classroom" else "classroom"
    figure = style.new_figure("Time-step refinement")
    axes = figure.subplots()
    for finding in findings:
        table = verification.curves["refinement"][finding.body]
        errors = table[f"{finding.quantity} error"] / (abs(finding.expected or 0.0) or 1.0)
        order = "no trend above rounding" if finding.order is None else f"order {finding.order:.1f}"
        label = _whose(verification, finding.body, f"{finding.quantity.replace('_', ' ')}: {order}")
        axes.plot(1e3 * table["step"], np.maximum(errors, _SMALLEST), "o-", label=label)
    axes.set_xscale("log")
    axes.set_xticks(1e3 * table["step"], [f"{1e3 * step:.4g}" for step in table["step"]])
    axes.set_xticks([], minor=True)
    logarithmic(axes)
    _panel(axes, "Error as a share of the value", f"Fixed {method} step [ms]", legend=False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _ledger(axes: Axes, curves: Curves) -> None:
    for index, name in enumerate(name for name in curves if name not in ("t", "error")):
        dashes = ":" if index >= len(style.SERIES_COLORS) else "--" if name.startswith("work") else "-"
        axes.plot(*thinned(curves["t"], curves[name]), linestyle=dashes, label=name.replace("work_", "work of "))
    axes.plot(*thinned(curves["t"], curves["error"]), color=style.tint(style.INK), label="error")
    _panel(axes, "Change of energy, and work [J]", legend=False)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


@style.styled()
def energy_figure(verification: Verification) -> Figure:
    figure, curves = style.new_figure("The energy ledger"), verification.curves["energy"]["ledger"]
    terms, error = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    _ledger(terms, curves)
    terms.set_xlabel("")
    error.plot(*thinned(curves["t"], curves["error"]), color=style.tint(style.INK))
    _panel(error, "Error alone [J]")
    return figure


@style.styled()
def momentum_figure(verification: Verification) -> Figure:
    cases = _cases(verification, "momentum")[:2]
    figure = style.new_figure("Momentum against the impulses applied")
    for row, (body, curves) in zip(figure.subplots(len(cases), 2, squeeze=False), cases, strict=True):
        marks = np.searchsorted(curves["t"], np.linspace(0, curves["t"][-1], 40)).clip(0, len(curves["t"]) - 1)
        for axes, kind, unit in zip(row, ("linear", "angular"), ("N·s", "N·m·s"), strict=True):
            for axis, color in zip("xyz", map(style.tint, style.AXIS_COLORS), strict=True):
                axes.plot(*thinned(curves["t"], curves[f"{kind} {axis} change"]), color=color, label=axis)
                axes.plot(curves["t"][marks], curves[f"{kind} {axis} impulse"][marks], "o", color=color, markersize=4)
            calm_axis(axes, unit)
            _panel(axes, _whose(verification, body, f"Change of {kind} momentum [{unit}]"), "Time [s]; dots: impulse")
    return figure


@style.styled()
def replay_figure(verification: Verification) -> Figure:
    figure = style.new_figure("A replay by SciPy, and sensitivity to the start")
    replay, nudge = figure.subplots(1, 2)
    for body, curves in _cases(verification, "SciPy replay"):
        for name, unit in (("position", "m"), ("attitude", "rad")):
            label = _whose(verification, body, f"{name} [{unit}]")
            replay.plot(curves["t"], np.maximum(curves[name], _SMALLEST), label=label)
    curves = verification.curves["sensitivity"]["nudge"]
    nudge.plot(curves["t"], np.maximum(curves["separation"], _SMALLEST))
    if verification.horizon is not None:
        nudge.axvline(verification.horizon, color=style.tint(style.FAIL), label="path not trusted after this")
    for axes, title in ((replay, "Distance from SciPy's answer"), (nudge, "Distance from a nudged run [share, rad]")):
        logarithmic(axes)
        _panel(axes, title)
    return figure


def evidence_figures(verification: Verification) -> Iterator[tuple[str, Figure]]:
    """Each figure that applies, with its file's name."""
    for draw in (closed_forms_figure, refinement_figure, energy_figure, momentum_figure, replay_figure):
        if (figure := draw(verification)) is not None:
            yield draw.__name__.removesuffix("_figure").replace("_", "-"), figure
