"""Plots against time that share the playback's cursor and the mouse's."""

from typing import Any

import numpy as np

from roadster.lab.bench import Bench, Panel
from roadster.lab.trial import Trial
from roadster.orientation import Floats
from roadster.present.scene import TimePlot, scaled
from roadster.present.style import SERIES_COLORS, tint

HEIGHT = 112  # pixels
_NONE = "(none)"
_SETTINGS: dict[str, Any] = {
    "scales": {"x": {"time": False}},
    "axes": ({"size": 26, "gap": 0, "font": "11px sans-serif"}, {"size": 48, "space": 22, "font": "11px sans-serif"}),
    # No zooming: the playback's cursor is placed as a share of the width.
    "cursor": {"sync": {"key": "lab"}, "y": False, "drag": {"x": False, "y": False}},
    "padding": (6, 12, 0, 0),
    "height": HEIGHT,
}


class Plots(Panel):
    """The run's headline signals, and any one column. The baseline's curves are dashed."""

    def __init__(self, bench: Bench) -> None:
        self._bench, gui = bench, bench.gui
        self._cursor = gui.add_html("")
        self._plots = [gui.add_uplot((np.zeros(2),) * 2, ({}, {}), visible=False, **_SETTINGS) for _ in range(4)]
        self._column = bench.on_edit(gui.add_dropdown("Also plot", [_NONE]), lambda _: self.changed(None))

    def opened(self) -> None:
        self._column.value = _NONE

    def _signals(self, trial: Trial) -> list[TimePlot]:
        signals, column = list(trial.frames.signals), self._column.value
        if column != _NONE and column in trial.result:
            signals.append(scaled(column, trial.result.unit(column), {column: trial.result[column]}))
        return signals

    def changed(self, origin: Panel | None) -> None:
        trial, baseline = self._bench.trial, self._bench.baseline
        if (options := (_NONE, *trial.result.columns[1:])) != self._column.options:
            self._column.options = options
        signals, t = self._signals(trial), trial.frames.t
        earlier = {signal.label: signal for signal in self._signals(baseline)} if baseline else {}
        for plot, signal in zip(self._plots, signals, strict=False):
            data, series = [t], list[Any]([{"label": "t [s]"}])
            for index, (name, values) in enumerate(signal.series.items()):
                color = tint(signal.colors.get(name, SERIES_COLORS[index % len(SERIES_COLORS)]))
                data.append(values)
                series.append({"label": name, "stroke": color, "width": 1.8})
                if baseline and (old := earlier.get(signal.label)) and name in old.series:
                    then = old.series[name] * _prefix(old.unit, signal.unit) / _prefix(signal.unit, old.unit)
                    data.append(np.interp(t, baseline.frames.t, then, right=np.nan))
                    series.append({"label": "baseline", "stroke": color, "width": 1.2, "dash": (4, 4)})
            plot.data = tuple(np.asarray(values, dtype=np.float64) for values in data)
            plot.scales = _scales(t, data[1:])
            plot.series, plot.title = tuple(series), signal.heading
        for index, plot in enumerate(self._plots):
            plot.visible = index < len(signals)

    def moved(self, frame: int) -> None:
        t = self._bench.trial.frames.t
        self._cursor.content = f"<style>.u-over {{ --now: {t[frame] / t[-1]:.2%} }}</style>"


def _scales(t: Floats, curves: list[Floats]) -> Any:
    """A curve that is flat but for rounding gets a range of its own, or the plot would magnify the rounding."""
    low, high = float(np.nanmin(curves)), float(np.nanmax(curves))
    flat = high - low < 1e-7 * max(1e-2, abs(high))
    # Left alone, the time axis would keep the span of the first run that it showed.
    return {"x": {"time": False, "range": (0.0, float(t[-1]))}} | (
        {"y": {"range": (round(low) - 1.0, round(high) + 1.0)}} if flat else {}
    )


def _prefix(unit: str, other: str) -> float:
    """The factor of a unit's k or M, where two runs show one signal in different units."""
    return 1.0 if unit == other else {"k": 1e3, "M": 1e6}.get(unit[:1], 1.0)
