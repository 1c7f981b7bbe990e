"""The state of one body at the frame shown, and the motion of a point fixed in it; and the state of the joints."""

import numpy as np

from roadster.lab import markup
from roadster.lab.bench import Bench, Panel
from roadster.orientation import Floats
from roadster.present.render3d.viser_scene import ViserScene
from roadster.present.style import newtons
from roadster.results import Result
from roadster.results.outcomes import STANDARD_GRAVITY
from roadster.results.verdict import shown
from roadster.scenario import Body

_OWN = "(as typed)"
_PEAKS = {"peak_g": "Peak specific force", "max_penetration": "Largest penetration", "thrust_impulse": "Thrust impulse"}


def named_points(body: Body, jointed: bool = False) -> dict[str, tuple[float, ...]]:
    points: dict[str, tuple[float, ...]] = {"centre of mass": tuple(body.mass_properties()[1])}
    if body.size is not None:
        length, _, height = body.size
        faces = [(length / 2, 0, 0), (-length / 2, 0, 0), (0, 0, -height / 2), (0, 0, height / 2)]
        names = ("front", "back", "top", "bottom") if jointed else ("the nose", "the tail", "the roof")
        points |= dict(zip(names, faces, strict=False))
    for parts in (body.contacts, body.thrusters, body.fans, body.aero.wings if body.aero else {}):
        points |= {name: tuple(part.at) for name, part in parts.items()}
    return points


def _figure(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}" if abs(value) < 1e5 else f"{value:.3e}"


def _joint_rows(result: Result, frame: int) -> list[tuple[str, ...]]:
    """Each joint's coordinate, its rate, and the size of the force that it exerts."""
    rows = []
    for name, joint in result.scenario.joints.items():
        cells = ["", ""]
        if joint.has_coordinate:
            factor, unit = (180 / np.pi, "°") if joint.kind == "hinge" else (1.0, " m")
            values = (factor * result[f"{name}_{key}"][frame] for key in ("position", "velocity"))
            cells = [f"{round(value, 3) + 0.0:.4g}{unit}{per}" for value, per in zip(values, ("", "/s"), strict=True)]
        elif joint.has_length:
            cells[0] = f"{result[f'{name}_length'][frame]:.4g} m"
        force = np.linalg.norm([result[f"{name}_f{axis}"][frame] for axis in "xyz"])
        rows.append((f"{name} ({joint.kind})", *cells, newtons(round(float(force), 6))))
    return rows


class JointList(Panel):
    def __init__(self, bench: Bench) -> None:
        self._bench, self._table = bench, bench.gui.add_html("")

    def moved(self, frame: int) -> None:
        rows = _joint_rows(self._bench.trial.result, frame)
        self._table.content = markup.table("joints", ("Joint", "Position", "Velocity", "Force"), rows) * bool(rows)


class BodyChooser(Panel):
    """Which body the inspector, the thrust history and an STL model apply to."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._list = bench.on_edit(bench.gui.add_dropdown("Body", [bench.body]), self._pick)

    def _pick(self, name: str) -> None:
        if name in self._bench.scenario.bodies:
            self._bench.body = name
            self._bench.announce()

    def opened(self) -> None:
        self._list.options = names = list(self._bench.scenario.bodies)
        self._list.value, self._list.visible = self._bench.body, len(names) > 1


class Inspector(Panel):
    def __init__(self, bench: Bench, view3d: ViserScene) -> None:
        self._bench, self._view3d, gui = bench, view3d, bench.gui
        self._state = gui.add_html("")
        self._point = bench.on_edit(gui.add_dropdown("Point P", [_OWN]), lambda _: self._refresh())
        hint = "Forward, right and down, measured like a part's `at`."
        self._at = bench.on_edit(gui.add_vector3("P at [m]", (0.0, 0.0, 0.0), step=0.001, hint=hint), self._typed)
        self._mark = bench.on_edit(gui.add_checkbox("Show v of P", False), lambda _: self._refresh())
        self._trace = bench.on_edit(gui.add_checkbox("Trace P", False), lambda _: self._refresh())
        self._vectors, self._totals = gui.add_html(""), gui.add_html("")

    def _typed(self, at: tuple[float, ...]) -> None:
        self._point.value = _OWN
        self._refresh()

    def _refresh(self) -> None:
        self.changed(None)
        self._bench.move(self._bench.frame)

    def opened(self) -> None:
        self._point.options = ["centre of mass"]

    def changed(self, origin: Panel | None) -> None:
        name, result = self._bench.body, self._bench.trial.result
        body = result.scenario.bodies[name]
        points = named_points(body, bool(result.scenario.joints))
        if (options := (*points, _OWN)) != self._point.options:
            self._point.options = options
        if self._point.value in points:
            self._at.value = tuple(map(float, points[self._point.value]))
        position, velocity, acceleration = result.point(name, self._at.value)
        self._view3d.probe = (position, velocity) if self._mark.value else None
        self._view3d.traced = position if self._trace.value else None
        self._rows: dict[str, Floats] = {
            "r of P [m]": position,
            "v of P [m/s]": velocity,
            "a of P [m/s²]": acceleration,
            "Body rates [rad/s]": result.vector(f"{name}_", "p q r"),
            "Roll, pitch, yaw [deg]": np.degrees(result.vector(f"{name}_", "roll pitch yaw")),
        }
        loads = [f"{name}_{part}_normal" for part in body.contacts] + [f"{name}_hull_load"]
        self._load = sum((result[column] for column in loads if column in result), np.zeros(len(position)))
        self._heavy = body.mass_properties()[0] >= 100
        self._scalars = result.vector(f"{name}_", "z speed specific_force")
        totals = [(label, shown(metric, result.metrics[name][metric])) for metric, label in _PEAKS.items()]
        self._totals.content = markup.table("totals", ("Whole run", ""), [*totals, ("Steps", f"{result.steps:,}")])

    def moved(self, frame: int) -> None:
        height, speed, specific_force = self._scalars[frame]
        load = self._load[frame]
        state = [
            ("COM height", f"{_figure(height)} m"),
            ("COM speed", f"{_figure(speed)} m/s"),
            ("COM specific force", f"{_figure(specific_force / STANDARD_GRAVITY)} g"),
            ("Total normal load", f"{_figure(load / 1e3)} kN" if self._heavy else f"{_figure(load)} N"),
        ]
        self._state.content = markup.table("state", (f"At {self._bench.trial.frames.t[frame]:g} s", ""), state)
        rows = [(label, *map(_figure, values[frame])) for label, values in self._rows.items()]
        self._vectors.content = markup.table("vectors", ("", "x", "y", "z"), rows)
