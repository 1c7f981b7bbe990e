"""Opening and saving a scenario with its files, and dressing a body in an STL model."""

import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w

from roadster.errors import InputError
from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.lab.draft import Draft
from roadster.lab.rewriting import line_of
from roadster.lab.shelf import Shelf
from roadster.lab.uploads import UPLOAD_LIMIT_TEXT, file_name, read_stl
from roadster.lab.workspace import Model
from roadster.orientation import Floats
from roadster.scenario.problems import listed
from roadster.scenario.tables.text import decode

AXES = {f"{sign}{name}": int(f"{sign}1") * row for name, row in zip("xyz", np.eye(3), strict=True) for sign in "+-"}


def in_body_axes(model: Model) -> Floats:
    front, down = AXES[model.front], -AXES[model.up]
    return np.asarray(model.triangles @ np.array([front, np.cross(down, front), down]).T)


def scenario_among(files: Mapping[str, bytes]) -> tuple[str, str] | None:
    """The name and the text of the one file to open: a scenario that no other extends, or else a robot."""
    texts = {name: decode(data, name) for name, data in files.items() if name.lower().endswith(".toml")}
    parents = set()
    for name, text in texts.items():
        with suppress(ValueError, RecursionError):  # Opening it words the fault.
            parents |= {file_name(str(tomllib.loads(text).get("extends", ""))).casefold()} - {name.casefold()}
    candidates = {name: text for name, text in texts.items() if name.casefold() not in parents} or texts
    candidates = candidates or {
        f"{Path(name).stem}.toml": tomli_w.dumps({"extends": name, "run": {"duration": "5 s"}})
        for name in files
        if name.lower().endswith((".urdf", ".xacro"))
    }
    if len(candidates) > 1:
        raise InputError(f"{listed(list(candidates))} are each a scenario. Upload one at a time, with its files.")
    return next(iter(candidates.items()), None)


def uploaded_draft(name: str, text: str, shelf: Shelf) -> Draft:
    try:
        return Draft.from_text(text, shelf.uploaded.get(name.casefold(), shelf.store / name), shelf)
    except InputError as error:
        line = line_of(str(error), text)
        raise InputError(f"Line {line}: {error}" if line else str(error)) from None


class Files(Panel):
    def __init__(self, bench: Bench, apply_text: Callable[[], None]) -> None:
        super().__init__(bench)
        self._apply_text = apply_text
        self._waiting: tuple[str, str, Shelf] | None = None  # an uploaded scenario that has not opened

    def opened(self) -> None:
        self._waiting = None

    def _open(self, files: dict[str, bytes]) -> None:
        bench = self.bench
        if found := scenario_among(files):
            self._waiting = *found, Shelf(bench.draft.shelf.store)
        if self._waiting is None:
            raise InputError(f"There is no scenario (.toml) or robot (.urdf) among {listed(list(files))}.")
        name, text, shelf = self._waiting
        self._waiting = name, text, shelf.with_files(files)
        bench.open(bench.free_title(name), partial(uploaded_draft, *self._waiting))

    def _add(self, files: dict[str, bytes]) -> None:
        """A text that was refused, perhaps for want of these, is applied again."""
        shelf = self.bench.draft.shelf.with_files(files)
        self.bench.change(lambda draft: draft.with_text(draft.text, replace(draft.shelf, uploaded=shelf.uploaded)))
        if self.bench.workspace.faults.pop("apply", None):
            self._apply_text()

    def _scenario_file(self) -> tuple[str, str]:
        return f"{self.bench.scenario.name}.toml", self.bench.draft.in_full()

    def _dress(self, model: Model | None) -> None:
        models = self.bench.workspace.models
        models.pop(self.bench.body, None)
        models |= {self.bench.body: model} if model else {}
        self.bench.announce()

    def _import(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            self._dress(Model(name, read_stl(data, name)))

    def _turn(self, model: Model, side: str, axis: str) -> None:
        """Where front and up would lie along one axis, they change places."""
        own, other = (model.front, model.up) if side == "front" else (model.up, model.front)
        own, other = axis, own if axis[1] == other[1] else other
        self._dress(model._replace(front=own, up=other) if side == "front" else model._replace(front=other, up=own))

    def html(self) -> str:
        bench, uploaded = self.bench, [path.name for path in self.bench.draft.shelf.uploaded.values()]
        parts = [
            markup.heading("Scenario"),
            markup.row(
                controls.upload(bench, "files:open", "Open a scenario", "", self._open),
                controls.download(bench, "files:save", "Download this scenario", self._scenario_file),
            ),
            controls.fault(bench, "files:open", "files:save"),
            markup.note("Choose a .toml or .urdf file together with the files that it names."),
            markup.heading("Files that this scenario may name"),
            markup.row(controls.upload(bench, "files:add", "Add files", "", self._add)),
            controls.fault(bench, "files:add"),
            markup.note(f"It has {listed(uploaded)}." if uploaded else "Curves, polars, thrust histories or meshes."),
            markup.heading(f"Model for {bench.body}"),
        ]
        tools = [controls.upload(bench, "files:model", "Import an STL model", ".stl", self._import)]
        text, turns = "A model changes only the display. Mass, contacts and the hull stay as they are.", []
        if model := bench.workspace.models.get(bench.body):
            tools.append(controls.button(bench, "files:bare", "Remove the model", partial(self._dress, None)))
            text = f"Showing {model.name}, {len(model.triangles):,} triangles, at the body's size. {text}"
            for side, axis in {"front": model.front, "up": model.up}.items():
                axes, action = controls.options(list(AXES)), partial(self._turn, model, side)
                turns.append(controls.choice(bench, f"files:{side}", f"Model's {side}", axes, axis, action))
        parts += [markup.row(*tools), controls.fault(bench, "files:model"), markup.note(text), *turns]
        return "".join(parts) + markup.note(f"Each file may be up to {UPLOAD_LIMIT_TEXT}.")
