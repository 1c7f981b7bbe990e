"""Opening and saving a scenario, and dressing a body in an STL model."""

import numpy as np

from roadster.errors import InputError
from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.uploads import UPLOAD_LIMIT_TEXT, read_scenario, read_stl
from roadster.orientation import Floats
from roadster.present.render3d.viser_scene import ViserScene

AXES = {f"{sign}{name}": int(f"{sign}1") * row for name, row in zip("xyz", np.eye(3), strict=True) for sign in "+-"}


class Files(Panel):
    def __init__(self, bench: Bench, view3d: ViserScene) -> None:
        self._bench, self._view3d, gui = bench, view3d, bench.gui
        self._model: tuple[str, Floats] | None = None  # the file's name and its triangles
        bench.upload("Open a scenario", ".toml", lambda data, name: bench.open(read_scenario(data, name)))
        bench.download("Download this scenario", self._scenario_file)
        gui.add_html(markup.note("An opened scenario may extend an example, and can name no other file."))
        gui.add_divider()
        bench.upload("Import an STL model", ".stl", lambda data, name: self._dress(name, read_stl(data, name)))
        self._about = gui.add_html("")
        with gui.add_folder(None) as self._options:
            self._nose = bench.on_edit(gui.add_dropdown("Model's front", list(AXES), initial_value="+x"), self._turn)
            self._up = bench.on_edit(gui.add_dropdown("Model's up", list(AXES), initial_value="+z"), self._turn)
            bench.button("Remove the model", self._undress, color="gray")
        gui.add_divider()
        gui.add_html(markup.note(f"Each upload may be up to {UPLOAD_LIMIT_TEXT}."))

    def _scenario_file(self) -> tuple[str, str]:
        scenario = self._bench.trial.scenario
        return f"{scenario.name}.toml", scenario.to_toml()

    def _dress(self, name: str, triangles: Floats) -> None:
        front, down = AXES[self._nose.value], -AXES[self._up.value]
        if front @ down:
            raise InputError("The model's front and up lie along one axis. Choose two different axes.")
        self._model = name, triangles
        self._view3d.skins = {self._bench.body: triangles @ np.array([front, np.cross(down, front), down]).T}
        self._bench.announce()

    def _turn(self, axis: str) -> None:
        if self._model is not None:
            self._dress(*self._model)

    def _undress(self) -> None:
        self.opened()
        self._bench.announce()

    def opened(self) -> None:
        self._model, self._view3d.skins = None, {}

    def changed(self, origin: Panel | None) -> None:
        text = "A model changes only the display. Mass, contacts and the hull stay as they are."
        if self._model is not None:
            text = f"Showing {self._model[0]}, {len(self._model[1]):,} triangles, at the body's size. {text}"
        self._about.content = markup.note(text)
        self._options.visible = self._model is not None
