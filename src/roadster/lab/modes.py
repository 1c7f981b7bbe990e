"""The modes of the scenario about its start, any of which can play in place of the run."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.runner import Task, Watch
from roadster.lab.trial import Trial
from roadster.present import style

if TYPE_CHECKING:
    from roadster.analysis.modes.outcome import Linear

MOST_MODES = 60
_FLAG = "add --equilibrium (equilibrium=True)"
_COLORS = {"stable": style.PASS, "unstable": style.FAIL, "undamped": style.TRAIL}


class Modes(Panel):
    """Once asked for, they follow each change while their tab is open, and so does the one that plays."""

    def __init__(self, bench: Bench, rewind: Callable[[], None]) -> None:
        super().__init__(bench)
        self._rewind, self._turn = rewind, threading.Lock()
        self._task: Task | None = None
        self.opened()

    def opened(self) -> None:
        self._forget()
        self._equilibrium = False

    def _forget(self) -> None:
        if self._task:
            self._task.cancelled, self._task = True, None
        self._subject: Trial | None = None
        self._linear: Linear | None = None
        self._number = 0  # of the mode that plays

    def changed(self) -> None:
        if self._subject not in (None, self.bench.trial):
            self.bench.workspace.faults.pop("modes", None)
            if self.bench.tabs["right"] == "Modes":
                self._find(self._number)
            else:
                self._forget()
            if self.bench.film:  # It shows the scenario as it was.
                self.bench.film = None
                self._rewind()

    def _find(self, number: int = 0, linear: "Linear | None" = None) -> None:
        """Linearise unless that is done, and play the mode of this number, if there is one."""
        self._forget()
        self._subject, self._linear, self._number = self.bench.trial, linear, number
        scenario, equilibrium = self._subject.scenario, self._equilibrium

        def work(watch: Watch) -> Any:
            from roadster.analysis.modes import linearize
            from roadster.present.mode_pictures import mode_scene

            with self._turn:  # A linear model serves one thread at a time.
                watch(0.0)
                found = linear or linearize(scenario, equilibrium=equilibrium)
                return found, mode_scene(found, number) if 0 < number <= len(found.modes) else None

        self._task = self.bench.beside("modes", work, self._show)

    def _show(self, outcome: Any) -> None:
        self._linear, film = outcome
        self._number *= film is not None
        if film or self.bench.film:
            self.bench.film = film
            self._rewind()
            self.bench.announce()

    def _play(self, number: int, _: object = None) -> None:
        self._find(0 if number == self._number else number, self._linear)

    def _switch(self, wanted: bool) -> None:
        self._equilibrium = wanted
        self._find(self._number)

    def html(self) -> str:
        bench, linear = self.bench, self._linear
        tools = markup.row(
            controls.button(bench, "modes", "Find the modes", self._find, "main"),
            controls.checkbox(bench, "modes:rest", "At the nearest equilibrium", self._equilibrium, self._switch),
        )
        parts = [tools, controls.fault(bench, "modes"), markup.note("Working…" * (self._task in bench.others))]
        if linear is None:
            return "".join(parts) + markup.note("They are for small changes from a start at rest or in steady motion.")
        color = _COLORS.get(linear.stability, style.MUTED)
        rows, attributes = [], []
        for number, mode in enumerate(linear.modes[:MOST_MODES], 1):
            frequency = f"{mode.frequency:.4g}" if mode.frequency else "-"
            figures = (frequency, f"{mode.damping_ratio:.3g}", f"{mode.eigenvalue.real + 0.0:.3g}")
            rows.append((f"{number}: {', '.join(mode.leading[:2])}", *figures))
            marks = f"{'chosen' * (number == self._number)} {'failed' * (mode.stability == 'unstable')}"
            attributes.append(
                f'class="{marks}" {controls.key_of(bench, f"mode:{number}", partial(self._play, number))}'
            )
        remarks = [f"About {linear.about}. Click a mode to play it, and again to return to the run."]
        remarks += [f"The slowest {MOST_MODES} of {len(linear.modes)} are listed."] * (len(linear.modes) > MOST_MODES)
        remarks += [f"Free to drift: {', '.join(linear.neutral[:12])}."] * bool(linear.neutral)
        warnings = [f"Warning: {text.replace(_FLAG, 'tick the box above')}" for text in linear.warnings]
        return "".join(
            [
                *parts,
                markup.banner("stability", "", linear.verdict, color),
                markup.table("mode-list", ("Mode, mostly of", "Hz", "Damping", "Growth [1/s]"), rows, attributes),
                *map(markup.note, [*remarks, *warnings]),
            ]
        )
