"""Plots against time that share the playback's cursor and the mouse's."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np

from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.charts import WIDTH, Curve, chart, value_range
from roadster.lab.trial import Trial
from roadster.orientation import Floats
from roadster.present.scene import TimePlot, scaled
from roadster.present.scene.side_plots import headline_signals
from roadster.present.style import SERIES_COLORS, tint

_NONE = "(none)"


class Plots(Panel):
    """The run's headline signals, and any one column. The baseline's curves are dashed."""

    def __init__(self, bench: Bench, seek: Callable[[float], None]) -> None:
        super().__init__(bench)
        self._seek, self._column, self._enlarged = seek, _NONE, False
        self._pointed: float | None = None  # the share of the run at which the mouse is
        self._drawn: tuple[str, list[list[tuple[str, Curve]]]] | None = None  # the figures, and their named curves

    def opened(self) -> None:
        self._column = _NONE

    def changed(self) -> None:
        self._drawn = None

    def _choose(self, column: str) -> None:
        self._column, self._drawn = column, None

    def _point(self, place: Any) -> None:
        """At a share of the width, with the button down or not. None is for leaving the plot."""
        self._pointed = min(max(float(place[0]), 0.0), 1.0) if place else None
        if self._pointed is not None and place[1]:
            self._seek(self._pointed * float(self.bench.frames.t[-1]))

    def _signals(self, trial: Trial) -> list[TimePlot]:
        signals, column = list(headline_signals(trial.result, past_crash=True)), self._column
        if column in trial.result:
            signals.append(scaled(column, trial.result.unit(column), {column: trial.result[column]}))
        return signals

    def _draw(self) -> tuple[str, list[list[tuple[str, Curve]]]]:
        trial, film = self.bench.trial, self.bench.film
        baseline = None if film else self.bench.workspace.baseline
        earlier = {signal.label: signal for signal in self._signals(baseline)} if baseline else {}
        t, figures, named = self.bench.frames.t, [], []
        for number, signal in enumerate(film.signals if film else self._signals(trial)):
            curves = []
            for index, (name, values) in enumerate(signal.series.items()):
                color = signal.colors.get(name, SERIES_COLORS[index % len(SERIES_COLORS)])
                curves.append((name, Curve(values, color)))
                if baseline and (old := earlier.get(signal.label)) and name in old.series:
                    then = old.series[name] * _prefix(old.unit, signal.unit) / _prefix(signal.unit, old.unit)
                    curves.append(("was", Curve(np.interp(t, baseline.frames.t, then, right=np.nan), color, True)))
            lines = [curve for _, curve in curves]
            low, high, peak = value_range(lines, spiky=signal.unit.lstrip("kM").startswith(("N", "m/s²", "m/s^2")))
            remark = markup.note("" if peak is None else f"a spike of {peak:.4g} is off the scale")
            picture = chart(t, lines, low, high, controls.key_of(self.bench, "plot", self._point))
            readout = f'<div id="readout-{number}" class="readout" data-slot></div>'
            figures.append(
                f"<figure><figcaption>{escape(signal.heading)}{remark}</figcaption>{picture}{readout}</figure>"
            )
            named.append(curves)
        columns = trial.result.columns[1:]
        listed = controls.options((_NONE, *columns))
        column = self._column if self._column in columns else _NONE
        tools = markup.row(
            controls.choice(self.bench, "plot:column", "Also plot", listed, column, self._choose, brief=True),
            controls.checkbox(self.bench, "plot:enlarge", "Enlarge", self._enlarged, self._enlarge),
        )
        kind = "enlarged" * self._enlarged
        return f'{tools}<div id="plots" class="{kind}">{"".join(figures)}{markup.slot("cursor")}</div>', named

    def _enlarge(self, wanted: bool) -> None:
        self._enlarged, self._drawn = wanted, None

    def html(self) -> str:
        self._drawn = self._drawn or self._draw()
        return markup.slot("figures")

    def live(self) -> dict[str, str]:
        if self._drawn is None:
            return {}
        t, frame = self.bench.frames.t, self.bench.frame
        frame = frame if self._pointed is None else int(np.abs(t - self._pointed * t[-1]).argmin())
        place = f"<style>#plots {{ --now: {WIDTH * t[frame] / t[-1]:.1f}px }}</style>"
        slots = {"figures": self._drawn[0], "cursor": place + markup.note(f"Values at t = {t[frame]:.6g} s")}
        for number, curves in enumerate(self._drawn[1]):
            slots[f"readout-{number}"] = "".join(
                f'<span><b style="color:{tint(curve.color)}">{"┅" if curve.dashed else "━"}</b> {escape(name)} '
                f"{_reading(curve.values, frame)}</span>"
                for name, curve in curves
            )
        return slots


def _reading(values: Floats, frame: int) -> str:
    return f"{round(float(values[frame]), 9) + 0.0:.4g}" if np.isfinite(values[frame]) else "none"


def _prefix(unit: str, other: str) -> float:
    """The factor of a unit's k or M, where two runs show one signal in different units."""
    return 1.0 if unit == other else {"k": 1e3, "M": 1e6}.get(unit[:1], 1.0)
