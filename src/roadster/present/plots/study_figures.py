"""A study's figures. Each draws counts or a bounded sample, so a million runs cost no more than a thousand."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from roadster.analysis.study import Study
from roadster.analysis.study.statistics import varies
from roadster.analysis.study.summary import headline_metrics, rate_text
from roadster.orientation import Floats
from roadster.present import style
from roadster.present.scene import scaled
from roadster.scenario.metrics import metric_unit
from roadster.scenario.variation import vary
from roadster.wording import percent

# Blue against red, because red against green is lost on one reader in twenty.
PASSED, FAILED = style.tint(style.SERIES_COLORS[0]), style.tint(style.FAIL)
MOST_PANELS, MOST_BARS, MOST_DOTS = 8, 12, 5000
_MOST_LABELLED_CELLS = 150


def study_figures(study: Study) -> dict[str, Callable[[], Figure]]:
    """Each figure that applies, by name, as a function that draws it."""
    chosen: dict[str, Callable[[], Figure]] = {"histograms": partial(histogram_figure, study)}
    if study.causes:
        chosen["causes"] = partial(causes_figure, study)
    if _outcomes(study):
        chosen["influence"] = partial(influence_figure, study)
    if landers := [body for body in study.scenario.bodies if not np.isnan(study[f"{body}_touchdown_x"]).all()]:
        chosen["landing"] = partial(landing_figure, study, landers[0])
    if study.grid:
        chosen["pass-map"] = partial(pass_map_figure, study)
    return chosen


def write_study_figures(study: Study, folder: Path) -> list[Path]:
    return style.save_figures(((name, draw()) for name, draw in study_figures(study).items()), folder)


def _metric(study: Study, body: str, metric: str) -> tuple[Floats, tuple[float, ...], str]:
    """A metric's values and bounds in the unit that reads best, and its axis label."""
    drawn = {name: study[name][:2] for name in study.parameters if name not in study.grid}
    stated = {name: study[name][:2] for name in study.grid}
    required = vary(study.scenario, drawn, stated).actual.bodies[body].requirements.get(metric)
    # A bound that differs from run to run has become an array, and no one line can show it.
    bounds = [bound for bound in (required.min, required.max) if isinstance(bound, float)] if required else []
    signal = scaled(metric, metric_unit(metric), {metric: study[f"{body}_{metric}"]}, bounds)
    name = metric if len(study.scenario.bodies) == 1 else f"{style.plain(body, 16)}.{metric}"
    return signal.series[metric], signal.limits, f"{name} [{signal.unit}]" if signal.unit else name


def _key(figure: Figure, *more: tuple[str, str]) -> None:
    marks = [Line2D([], [], color=color, marker="s", markersize=9, linestyle="") for color in (PASSED, FAILED)]
    ink = style.tint(style.INK)
    marks += [Line2D([], [], color=ink, ls="--" if mark == "--" else "", marker=mark.strip("-")) for _, mark in more]
    labels = ["run passes", "run fails", *(label for label, _ in more)]
    figure.legend(marks, labels, loc="outside lower center", ncols=len(labels))


@style.styled()
def histogram_figure(study: Study) -> Figure:
    metrics, passed = headline_metrics(study, MOST_PANELS), study["passed"]
    figure = style.new_figure(f"{style.plain(study.scenario.name, 25)}: {rate_text(study)}")
    rows = 1 if len(metrics) <= 3 else 2
    columns, bounded = -(-len(metrics) // rows), False
    for index, (body, metric) in enumerate(metrics):
        axes = figure.add_subplot(rows, columns, index + 1)
        values, bounds, label = _metric(study, body, metric)
        _draw_histogram(axes, values, passed, bounds)
        axes.set(xlabel=label, ylabel="" if index % columns else "runs")
        bounded |= bool(bounds)
    _key(figure, *[("requirement", "--")] * bounded)
    return figure


def _draw_histogram(axes: Axes, values: Floats, passed: Floats, bounds: tuple[float, ...]) -> None:
    known = ~np.isnan(values)
    notes = [] if known.all() else [f"{len(values) - known.sum():,} with no value"]
    if known.any():
        # A few wild runs would squeeze the rest into one bar.
        low, high = np.percentile(values[known], [0.5, 99.5])
        low, high = max(np.nanmin(values), 2 * low - high), min(np.nanmax(values), 2 * high - low)
        least = 0.02 * max(high, *bounds, low) - 0.02 * min(low, *bounds, high)
        if high - low < max(least, 1e-6 * max(1.0, abs(high))):
            half = 10 * least if least > 1e-6 else 0.05 * max(1.0, abs(high))
            low, high = low - half, high + half
        edges = np.linspace(low, high, 2 * int(np.clip(np.sqrt(len(values)) / 2, 6, 26)))
        if crossed := [bound for bound in bounds if low < bound < high]:  # no bar should straddle a requirement
            width = edges[1] - edges[0]
            edges = np.append(edges, high + width) - (low - crossed[0]) % width
        every, good = (np.histogram(values[runs], edges)[0] for runs in (known, known & (passed == 1)))
        axes.stairs(every, edges, baseline=good, fill=True, color=FAILED)
        axes.stairs(good, edges, fill=True, color=PASSED)
        notes += [f"{beyond:,} off the scale"] if (beyond := known.sum() - every.sum()) else []
    for bound in bounds:
        axes.axvline(bound, color=style.tint(style.INK), linestyle="--", linewidth=1.2)
    axes.set_title(", ".join(notes), size=10, color=style.tint(style.MUTED))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_ylim(bottom=0)


@style.styled()
def causes_figure(study: Study) -> Figure:
    causes = list(study.causes.items())[:MOST_BARS]
    size = (style.SLIDE_SIZE[0], min(style.SLIDE_SIZE[1], 1.6 + 0.5 * len(causes)))
    figure = style.new_figure(
        f"{study.scenario.name}: why {len(study) - study.passes:,} of {len(study):,} runs fail", size
    )
    axes = figure.add_subplot()
    bars = axes.barh(range(len(causes)), [count for _, count in causes], height=0.65, color=FAILED)
    axes.bar_label(bars, [f"{count:,} ({percent(count / len(study))})" for _, count in causes], padding=4)
    axes.set_yticks(range(len(causes)), [style.plain(cause, 55) for cause, _ in causes], color=style.tint(style.INK))
    axes.set(xlabel="runs (one may have several causes)", xlim=(0, 1.25 * causes[0][1]))
    axes.locator_params(axis="x", integer=True)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    return figure


def _outcomes(study: Study) -> dict[str, str]:
    """The columns whose influences are drawn, and their labels."""
    alone = len(study.scenario.bodies) == 1
    labels = {
        f"{body}_{metric}": metric if alone else f"{body}.{metric}" for body, metric in headline_metrics(study, 7)
    }
    return {column: label for column, label in ({"passed": "passing"} | labels).items() if column in study.influence}


def _shade(axes: Axes, shares: Floats, colors: list[str], labelled: bool) -> None:
    """Cells from 0 to 100 %, with their numbers where there is room."""
    palette = LinearSegmentedColormap.from_list("shares", colors)
    image = axes.imshow(100 * shares, cmap=palette, vmin=0, vmax=100, aspect="auto", interpolation="nearest")
    axes.figure.colorbar(image, ax=axes, format="{x:.0f} %", pad=0.02)
    axes.grid(False)
    for (row, column), share in np.ndenumerate(shares) if labelled else ():
        ink = "white" if sum(palette(share)[:3]) < 1.6 else style.tint(style.INK)
        number = min(99, round(100 * share)) if share < 1 else 100
        axes.text(column, row, str(number), ha="center", va="center", color=ink, size=11)


@style.styled()
def influence_figure(study: Study) -> Figure:
    outcomes = _outcomes(study)
    shares = np.array([[study.influence[column][name] for column in outcomes] for name in study.parameters])
    order = np.lexsort((-shares.sum(axis=1), -shares[:, 0].round(2)))[:MOST_BARS]
    size = (style.SLIDE_SIZE[0], min(style.SLIDE_SIZE[1], 2.2 + 0.5 * len(order)))
    figure = style.new_figure(f"{study.scenario.name}: which parameters matter", size)
    axes = figure.add_subplot(title="Share of each outcome's variance that one parameter explains alone")
    _shade(axes, shares[order], ["white", PASSED], labelled=True)
    labels = [style.plain(label, 32).replace("_", "\n", 1) for label in outcomes.values()]
    axes.set_xticks(range(len(outcomes)), labels)
    axes.set_yticks(range(len(order)), [style.plain(study.parameters[index], 24) for index in order])
    axes.tick_params(labelcolor=style.tint(style.INK), length=0)
    return figure


@style.styled()
def landing_figure(study: Study, body: str) -> Figure:
    landed = np.flatnonzero(~np.isnan(study[f"{body}_touchdown_x"]))
    runs = landed[:MOST_DOTS]
    some = f"the first {len(runs):,} of " if len(runs) < len(landed) else ""
    figure = style.new_figure(f"{study.scenario.name}: where and how {body} lands ({some}{len(landed):,} landings)")
    colors = np.where(study["passed"][runs], PASSED, FAILED)
    views = {"From above": ("touchdown_x", "touchdown_y"), "At first touch": ("touchdown_speed", "touchdown_tilt")}
    bounded = False
    for axes, (title, metrics) in zip(figure.subplots(1, 2), views.items(), strict=True):
        (x, x_bounds, x_label), (y, y_bounds, y_label) = (_metric(study, body, metric) for metric in metrics)
        axes.scatter(x[runs], y[runs], s=30 if len(runs) < 300 else 8, c=colors, alpha=0.6, lw=0, rasterized=True)
        for line, bounds in ((axes.axvline, x_bounds), (axes.axhline, y_bounds)):
            for bound in bounds:
                line(bound, color=style.tint(style.INK), linestyle="--", linewidth=1.2)
                bounded = True
        for values, bounds, limit in ((x, x_bounds, axes.set_xlim), (y, y_bounds, axes.set_ylim)):
            if title != "From above" and not bounds and not varies(values):
                limit(values[runs[0]] - 1, values[runs[0]] + 1)
        axes.set(title=title, xlabel=x_label, ylabel=y_label)
    above, target = figure.axes[0], study.scenario.bodies[body].target
    if target is not None:
        above.plot(*target, "+", color=style.tint(style.INK), markersize=16)
    above.update_datalim(above.dataLim.padded(0.01).get_points())  # so that rounding is not magnified into scatter
    above.set_aspect("equal", adjustable="datalim")
    above.locator_params(nbins=6)
    _key(figure, *[("requirement", "--")] * bounded, *[("target", "+")] * (target is not None))
    return figure


@style.styled()
def pass_map_figure(study: Study) -> Figure:
    """The first parameter across and the second up, averaged over any more."""
    rates, names = study.pass_map, list(study.grid)
    assert rates is not None
    each = len(study) // rates.size
    note = f"{each:,} runs with scatter in each cell" if study.interval else "One run in each cell"
    note += f", averaged over {style.plain(', '.join(names[2:]), 50)}" if names[2:] else ""
    rates = rates.reshape(len(rates), rates.shape[1] if names[1:] else 1, -1).mean(axis=2)
    size = style.SLIDE_SIZE if names[1:] else (style.SLIDE_SIZE[0], 2.8)
    figure = style.new_figure(f"{study.scenario.name}: pass rate over the grid", size)
    axes = figure.add_subplot(title=note, yticks=[])
    labelled = rates.size <= _MOST_LABELLED_CELLS and len(rates) <= 25 and rates.shape[1] <= 20
    _shade(axes, rates.T, [FAILED, "#f4efe8", PASSED], labelled)
    axes.invert_yaxis()
    for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False):
        parameter, values = study.scenario.parameters[name], study.grid[name]
        places = range(0, len(values), -(-len(values) // 11))
        axis.set_ticks(places, [f"{values[place] / parameter.scale:.5g}" for place in places])
        axis.set_label_text(style.plain(f"{name} [{parameter.unit}]" if parameter.unit else name, 50))
    return figure
