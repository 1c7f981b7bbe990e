"""Lay out the lab's page and keep it running."""

import os
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from roadster.engine.jit.entry import is_compiling
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.calculator import RampCalculator
from roadster.lab.draft import Draft
from roadster.lab.editor import Editor
from roadster.lab.files import Files
from roadster.lab.inputs import Chooser, Sliders
from roadster.lab.inspector import Inspector
from roadster.lab.jobs import Jobs
from roadster.lab.modes import Modes
from roadster.lab.player import ASPECT, Player, Viewer
from roadster.lab.plots import Plots
from roadster.lab.server import HOST, close_server, open_server
from roadster.lab.thrust import ThrustTable
from roadster.lab.trial import run_trial
from roadster.lab.verdict import Comparison, Verdict
from roadster.lab.workspace import Workspace
from roadster.present.render3d.viser_scene import ViserScene
from roadster.scenario.examples import example_files

_STARTING = (
    '<div id="busy"><progress></progress>Starting {name}. The first time, this compiles the engine, '
    "which takes about half a minute.</div>"
)
# The tab that shows the fault of a control, by how its key begins.
_HOMES = {
    "Inputs": ("parameter:", "obstacles"),
    "Text": ("apply", "in-full"),
    "Thrust": ("row",),
    "Design": ("design", "study", "jobs:"),
    "Ramp": ("ramp:",),
    "Files": ("files:",),
    "Inspector": ("point",),
    "Modes": ("modes",),
}


class Lab:
    """The page of one lab, which every browser tab that opens it shares."""

    def __init__(self, scenario: str | os.PathLike[str], settings: Mapping[str, Any], port: int) -> None:
        self._stopping = threading.Event()
        with ExitStack() as stack:
            store = stack.enter_context(tempfile.TemporaryDirectory(prefix="roadster-lab-", ignore_cleanup_errors=True))
            self._first = Draft.from_file(scenario, settings, Path(store))
            self.server = open_server(port)
            stack.callback(close_server, self.server)
            self.bench = Bench(self.server)
            self._lay_out(self.bench)
            self.bench.page.show({"status": _STARTING.format(name=escape(self._first.scenario.name))})
            self._resources = stack.pop_all()

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server.get_port()}"

    def _lay_out(self, bench: Bench) -> None:
        """Panels hear of a change in the order in which they are made, and the 3D view needs the others' answers."""
        self._view3d = view3d = ViserScene(self.server.scene, ASPECT)
        self._player, editor = Player(bench), Editor(bench)
        modes = Modes(bench, self._player.opened)
        self._heads = {"left": Chooser(bench), "right": Verdict(bench)}
        self._tabs: dict[str, dict[str, Panel]] = {
            "left": {
                "Inputs": Sliders(bench),
                "Text": editor,
                "Thrust": ThrustTable(bench),
                "Design": Jobs(bench),
                "Ramp": RampCalculator(bench),
                "Files": Files(bench, editor.apply),
            },
            "right": {
                "Plots": Plots(bench, self._player.seek),
                "Inspector": Inspector(bench, view3d),
                "Compare": Comparison(bench),
                "Modes": modes,
            },
        }
        self._tabs["right"]["View"] = self._viewer = Viewer(bench, view3d)
        bench.tabs = {side: next(iter(tabs)) for side, tabs in self._tabs.items()}

    def begin(self) -> None:
        """The first run. The page is up meanwhile, and says why it waits."""
        draft = self._first
        title = draft.path.stem if draft.path in example_files().values() else self.bench.free_title(draft.path.name)
        self.bench.show(Workspace(title, draft, run_trial(draft.scenario)))
        self._draw()

    def serve(self) -> None:
        """Answer the page until `stop` or Ctrl-C, then close the port."""
        try:
            self.begin()
            while not self._stopping.is_set():
                self.step()
        finally:
            self.close()

    def step(self) -> None:
        frame = self.bench.frame
        acted = self.bench.work(self._player.until_tick())
        ticked = self._player.tick()
        if acted or self.bench.frame != frame:
            with self.server.atomic():
                self.bench.attempt("lab", partial(self._view3d.show, self.bench.frame))
        if acted or (ticked and (self.bench.frame != frame or self.bench.task or self.bench.others)):
            self.bench.attempt("lab", self._draw if acted else partial(self._show, {}))

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        with self._resources:
            self.bench.page.show({"status": '<div id="busy">The lab has stopped.</div>'})
            for task in filter(None, (self.bench.task, *self.bench.others)):
                task.close()

    def _draw(self) -> None:
        sides = {side: self._heads[side].html() + self._tab(side) for side in self._tabs}
        self._show(sides | {"bar": self._player.html(), "legend": self._viewer.legend})

    def _tab(self, side: str) -> str:
        bench, chosen, buttons = self.bench, self.bench.tabs[side], []
        for title in self._tabs[side]:
            faulty = any(key.startswith(_HOMES.get(title, ())) for key in bench.workspace.faults)
            kind, action = (
                f"{'chosen' * (title == chosen)} {'faulty' * faulty}",
                partial(bench.tabs.update, {side: title}),
            )
            buttons.append(controls.button(bench, f"tab:{title}", title, action, kind))
        return (
            f'<nav>{"".join(buttons)}</nav><div id="tab-{chosen}" class="tab">{self._tabs[side][chosen].html()}</div>'
        )

    def _show(self, slots: dict[str, str]) -> None:
        for panel in (self._player, *(self._tabs[side][title] for side, title in self.bench.tabs.items())):
            slots |= panel.live()
        self.bench.page.show(slots | {"status": self._status()})

    def _status(self) -> str:
        bench, task = self.bench, self.bench.task
        if task is None or not (bench.workspace.pending or bench.opening):
            return ""
        doing = "Compiling a part of the engine, once" if is_compiling() else f"Simulating, {task.fraction:.0%}"
        left = f", {markup.time_left(seconds)}" if (seconds := task.seconds_left) else ""
        bar = f'<progress value="{task.fraction:.2f}"></progress>'
        return f'<div id="busy">{doing}{left}{bar}{controls.button(bench, "stop", "Stop", bench.stop)}</div>'
