"""Choosing a scenario, and the sliders of its parameters."""

import math
import tomllib
from functools import partial
from typing import Any

import viser

from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.trial import obstacle_names
from roadster.present.scene.camera import round_step
from roadster.scenario import Parameter, Scenario, load
from roadster.scenario.examples import example_files, summary

MOST_SLIDERS = 200
_OWN = "(your scenario)"


class Chooser(Panel):
    """The list of examples."""

    def __init__(self, bench: Bench) -> None:
        self._bench, self._files = bench, example_files()
        self._list = bench.on_edit(bench.gui.add_dropdown("Scenario", [*self._files]), self._pick)
        self._about = bench.gui.add_html("")
        self._own: Scenario | None = None  # the last one opened that is no example

    def _pick(self, name: str) -> None:
        if name in self._files:
            self._bench.open(load(self._files[name]))
        elif self._own is not None:
            self._bench.open(self._own)

    def opened(self) -> None:
        scenario = self._bench.scenario
        file = self._files.get(scenario.name)
        bundled = file is not None and load(file) == scenario
        self._own = self._own if bundled else scenario
        self._list.options = [*self._files] if self._own is None else [_OWN, *self._files]
        self._list.value = scenario.name if bundled else _OWN
        about = summary(file) if file and bundled else f"{scenario.name}. {scenario.description}"
        self._about.content = markup.note(about[:500])


def _leading_parameters(scenario: Scenario) -> set[str]:
    """Those to put first: the ones to design, and those that an example states and does not just inherit."""
    file = example_files().get(scenario.name)
    stated = tomllib.loads(file.read_text(encoding="utf-8")).get("parameters", {}) if file else {}
    return {*stated, *(scenario.design.vary if scenario.design else ())}


def _shown(parameter: Parameter, value: float) -> float:
    return float(f"{value / parameter.scale:.12g}")


class Sliders(Panel):
    """A slider for each parameter with a range, a box for one without, and a readout for one that is a formula."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._folder = bench.gui.add_folder(None)
        self._controls: dict[str, Any] = {}
        self._extras: list[Any] = []
        self._wanted: dict[str, float] = {}  # what the controls show and the last good run lacks, in SI
        self._obstacles = bench.on_edit(bench.gui.add_checkbox("Obstacles", True), self._switch_obstacles)
        bench.button(
            "Reset", lambda: bench.change(self._original, obstacles=True), color="gray", icon=viser.Icon.RESTORE
        )

    def opened(self) -> None:
        self._original: Scenario = self._bench.scenario
        for control in (*self._controls.values(), *self._extras):
            control.remove()
        parameters = self._original.parameters
        leading = _leading_parameters(self._original)
        names = sorted(parameters, key=lambda name: (name not in leading, name in self._original.scatter))
        with self._folder:
            self._controls = {name: self._control(name, parameters[name]) for name in names[:MOST_SLIDERS]}
            remark = "This scenario has no [parameters] to change." if not names else ""
            if len(names) > MOST_SLIDERS:
                remark = f"The lab shows {MOST_SLIDERS} of the {len(names):,} parameters."
            self._extras = [self._bench.gui.add_html(markup.note(remark))]
        self._obstacles.visible = bool(obstacle_names(self._original))

    def _control(self, name: str, parameter: Parameter) -> Any:
        gui, value = self._bench.gui, _shown(parameter, parameter.value)
        label = name.replace("_", " ") + (f" [{parameter.unit.replace('*', '·')}]" if parameter.unit else "")
        control: Any
        if parameter.formula:
            return gui.add_number(label, value, step=_step(abs(value)), disabled=True, hint=parameter.formula)
        if parameter.min is None or parameter.max is None or not 0 < parameter.max - parameter.min < math.inf:
            control = gui.add_number(label, value, step=_step(abs(value)))
        else:
            low, high = min(value, _shown(parameter, parameter.min)), max(value, _shown(parameter, parameter.max))
            control = gui.add_slider(label, low, high, _step(high - low), value)
        return self._bench.on_edit(control, partial(self._set, self._original, name))

    def _set(self, opened: Scenario, name: str, value: float) -> None:
        if opened is self._original:  # and not a late word from the last scenario's slider
            self._wanted[name] = value * opened.parameters[name].scale
            self._bench.change(self._bench.scenario.with_parameters(self._wanted), self)

    def _switch_obstacles(self, wanted: bool) -> None:
        self._bench.change(self._bench.scenario, obstacles=wanted)

    def changed(self, origin: Panel | None) -> None:
        self._wanted.clear()
        self._obstacles.value = self._bench.obstacles
        for name, control in self._controls.items():
            if origin is not self or control.disabled:
                parameter = self._bench.scenario.parameters[name]
                control.value = _shown(parameter, parameter.value)


def _step(span: float) -> float:
    """A power of ten that cuts the span into 300 to 3000 steps."""
    return float(10.0 ** math.floor(math.log10(round_step(max(span, 1e-9) / 600 if span else 1e-3))))
