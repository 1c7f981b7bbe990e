"""Eigenvalues in the complex plane, for one linear model or along a root locus."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadster.analysis.modes.locus import Locus
from roadster.analysis.modes.outcome import Linear, eigenvalue_text
from roadster.analysis.modes.spectrum import Complexes
from roadster.present import style

_COLORS = {"stable": style.SERIES_COLORS[0], "undamped": style.MUTED, "unstable": style.FAIL}
_MOST_LABELLED = 10
_WIDE = 100.0  # Eigenvalues that differ in size by more than this are drawn on logarithmic axes.


def _spread(axes: Axes, values: Complexes, real: str, imaginary: str = "") -> None:
    """Set the scales of the axes that show real and imaginary parts, so that slow modes are not lost beside fast."""
    sizes = np.abs(values[values != 0])
    if len(sizes) and sizes.max() > _WIDE * (slow := np.percentile(sizes, 15, method="lower")):
        for axis in real + imaginary:
            getattr(axes, f"set_{axis}scale")("symlog", linthresh=10.0 ** np.ceil(np.log10(slow)), linscale=1.5)
            getattr(axes, f"{axis}axis").set_major_formatter("{x:g}")


def complex_plane(axes: Axes, values: Complexes) -> None:
    """Call this once the points are drawn."""
    _spread(axes, values, "x", "y")
    reach = 0.1 * np.abs(values).max(initial=0.0) if axes.get_xscale() == "linear" else 0.0
    axes.update_datalim([(-reach, -reach), (reach, reach)])
    axes.margins(0.1)
    axes.autoscale_view()
    left, right = axes.get_xlim()
    axes.axvspan(0, right, color=style.tint(style.FAIL), alpha=0.06, linewidth=0)
    axes.text(0.99, 0.99, "grows", color=style.tint(style.FAIL), ha="right", va="top", transform=axes.transAxes)
    for line in (axes.axhline, axes.axvline):
        line(0, color=style.tint(style.MUTED), linewidth=0.8, zorder=1)
    axes.set(xlim=(left, right), xlabel="Real part [1/s]", ylabel="Imaginary part [rad/s]")


@style.styled()
def eigenvalue_figure(linear: Linear) -> Figure:
    figure = style.new_figure(f"{linear.scenario.name}: eigenvalues")
    axes = figure.subplots()
    numbers: dict[complex, list[str]] = {}
    for number, mode in enumerate(linear.modes, 1):
        value, color = mode.eigenvalue, style.tint(_COLORS[mode.stability])
        label = (
            style.plain(f"{number}:  {eigenvalue_text(value, 4)}", 40)
            + "\n"
            + style.plain(", ".join(mode.leading[:2]), 40)
        )
        shown = number <= _MOST_LABELLED
        axes.plot(
            [value.real] * 2, [value.imag, -value.imag], "x", color=color, ms=9, mew=2, label=label if shown else None
        )
        if shown:
            near = next((other for other in numbers if abs(other - value) < 0.04 * abs(value)), value)
            numbers.setdefault(near, []).append(str(number))
    for value, own in numbers.items():
        axes.annotate(", ".join(own), (value.real, value.imag), (0, 8), textcoords="offset points", ha="center")
    if not linear.eigenvalues.all():
        label = f"{np.count_nonzero(linear.eigenvalues == 0)} at zero: free to drift"
        axes.plot(0, 0, "o", color=style.tint(style.MUTED), markerfacecolor="none", ms=9, mew=1.5, label=label)
    complex_plane(axes, linear.eigenvalues)
    axes.set_title(f"{style.plain(f'About {linear.about}', 110)}\n{style.plain(linear.verdict, 110)}", fontsize=11)
    if linear.states:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=10)
    return figure


@style.styled()
def locus_figure(locus: Locus) -> Figure:
    parameter = locus.scenario.parameters[locus.parameter]
    label = style.plain(locus.parameter + f" [{parameter.unit}]" * bool(parameter.unit))
    figure = style.new_figure(f"{locus.scenario.name}: root locus as {locus.parameter} changes")
    panels = figure.subplot_mosaic([["plane", "real"], ["plane", "imaginary"]])
    plane, real, imaginary = panels["plane"], panels["real"], panels["imaginary"]
    roots = np.concatenate([sample.eigenvalues for sample in locus.samples])
    values = np.concatenate([[sample.value / parameter.scale] * len(sample.eigenvalues) for sample in locus.samples])
    roots, values = roots[roots != 0], values[roots != 0]
    figure.colorbar(plane.scatter(roots.real, roots.imag, 14, values, zorder=2), label=label, location="top", aspect=40)
    complex_plane(plane, roots)
    for chosen, color, name in ((roots.imag > 0, 0, "oscillates"), (roots.imag == 0, 1, "does not")):
        if chosen.any():
            dots: dict[str, Any] = {"color": style.tint(style.SERIES_COLORS[color]), "markersize": 3.5, "label": name}
            real.plot(values[chosen], roots[chosen].real, "o", **dots)
            imaginary.plot(values[chosen], roots[chosen].imag / (2 * np.pi), "o", **dots)
    _spread(real, roots, "y")
    _spread(imaginary, roots.imag / (2 * np.pi) + 0j, "y")
    real.axhline(0, color=style.tint(style.MUTED), linewidth=0.8, zorder=1)
    named: set[str] = set()
    for low, high, kind in locus.ranges:
        if "unstable" not in kind and "unknown" not in kind:
            for axes in (real, imaginary):
                band: dict[str, Any] = {"color": style.tint(style.PASS), "alpha": 0.12, "linewidth": 0}
                axes.axvspan(
                    low / parameter.scale, high / parameter.scale, label=None if kind in named else kind, **band
                )
            named.add(kind)
    if edges := [boundary.value / parameter.scale for boundary in locus.boundaries]:
        real.secondary_xaxis("top").set_xticks(edges, [f"{edge:.4g}" for edge in edges])
    real.set(ylabel="Real part [1/s]")
    imaginary.set(xlabel=label, ylabel="Frequency [Hz]")
    imaginary.sharex(real)
    if len(roots):
        imaginary.legend(fontsize=10)
    return figure
