"""Lay out the lab's page and keep it running."""

import threading
from functools import partial

from roadster.lab import markup
from roadster.lab.bench import Bench
from roadster.lab.calculator import RampCalculator
from roadster.lab.editor import HistoryEditor
from roadster.lab.files import Files
from roadster.lab.inputs import Chooser, Sliders
from roadster.lab.inspector import BodyChooser, Inspector, JointList
from roadster.lab.jobs import Jobs
from roadster.lab.player import Baseline, Comparison, Player, Verdict, Viewer
from roadster.lab.plots import Plots
from roadster.lab.server import HOST, close_server, limit_uploads, open_server
from roadster.lab.trial import run_trial
from roadster.present.render3d.viser_scene import ViserScene
from roadster.scenario import Scenario

PANEL_WIDTH = 350  # pixels


class Lab:
    """The page of one lab, which every browser tab that opens it shares."""

    def __init__(self, scenario: Scenario, port: int) -> None:
        self._stopping = threading.Event()
        self.server = server = open_server(port)
        try:
            self.bench = bench = Bench(server, scenario, run_trial(scenario))
            self._lay_out(bench, ViserScene(server.scene, aspect=(9, 10)))
            limit_uploads(server, lambda message: bench.post(object(), partial(bench.refuse, message)))
            bench.announce(opened=True)
        except BaseException:
            close_server(server)
            raise

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server.get_port()}"

    def _lay_out(self, bench: Bench, view3d: ViserScene) -> None:
        gui, add = bench.gui, bench.panels.append
        gui.add_html(markup.STYLE_SHEET)
        add(Chooser(bench))
        add(BodyChooser(bench))
        self._player = Player(bench)
        add(self._player)
        legend = gui.add_html("")
        tabs = gui.add_tab_group()
        with tabs.add_tab("Inputs"):
            add(Sliders(bench))
        with tabs.add_tab("Thrust"):
            add(HistoryEditor(bench))
        with tabs.add_tab("Design"):
            self._jobs = Jobs(bench)
            add(self._jobs)
        with tabs.add_tab("Ramp"):
            RampCalculator(bench)
        with tabs.add_tab("Files"):
            add(Files(bench, view3d))
        outputs = gui.add_panel()
        with outputs.add_tab("Run"):
            bench.message = gui.add_html("")
            add(Verdict(bench))
            add(Baseline(bench))
            tabs = gui.add_tab_group()
            with tabs.add_tab("Plots"):
                add(Plots(bench))
            with tabs.add_tab("Inspector"):
                add(JointList(bench))
                add(Inspector(bench, view3d))
            with tabs.add_tab("Compare"):
                add(Comparison(bench))
            with tabs.add_tab("View"):
                add(Viewer(bench, view3d, legend))
        gui.main_panel.dock_left()
        outputs.dock_right()
        for panel in (gui.main_panel, outputs):
            panel.set_width(PANEL_WIDTH)

    def serve(self) -> None:
        """Answer the page until `stop` or Ctrl-C, then close the port."""
        try:
            while not self._stopping.is_set():
                self.bench.work(self._player.until_tick())
                self.bench.attempt(self._player.tick)
        finally:
            self._jobs.cancel()
            close_server(self.server)

    def stop(self) -> None:
        self._stopping.set()
