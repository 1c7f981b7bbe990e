"""The state of one body at the frame shown, and the motion of a point fixed in it; and the state of the joints."""

from functools import partial

import numpy as np

from roadster.lab import controls, markup
from roadster.lab.bench import Bench, Panel
from roadster.orientation import Floats
from roadster.present.render3d.viser_scene import ViserScene
from roadster.present.style import newtons
from roadster.results import Result
from roadster.results.outcomes import STANDARD_GRAVITY
from roadster.results.verdict import shown
from roadster.scenario import Body

_CENTRE, _OWN = "centre of mass", "(as typed)"
_WHEEL_COLUMNS = {"Steer": "steer", "Slip angle": "slip_angle", "Slip ratio": "slip_ratio", "Spin": "spin"}
_TANK_COLUMNS = {"Propellant": "propellant", "Flow": "flow"}
_PEAKS = {"peak_g": "Peak specific force", "max_penetration": "Largest penetration", "thrust_impulse": "Thrust impulse"}


def named_points(body: Body, jointed: bool = False) -> dict[str, tuple[float, ...]]:
    points: dict[str, tuple[float, ...]] = {_CENTRE: tuple(body.mass_properties()[1])}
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
    """Each joint's coordinate, its rate, and the sizes of the force and the moment that it exerts."""
    rows = []
    for name, joint in result.scenario.joints.items():
        cells = ["", ""]
        if joint.has_coordinate:
            factor, unit = (180 / np.pi, "°") if joint.kind == "hinge" else (1.0, " m")
            values = (factor * result[f"{name}_{key}"][frame] for key in ("position", "velocity"))
            cells = [f"{round(value, 3) + 0.0:.4g}{unit}{per}" for value, per in zip(values, ("", "/s"), strict=True)]
        elif joint.has_length:
            cells[0] = f"{result[f'{name}_length'][frame]:.4g} m"
        force, moment = (
            newtons(round(float(np.linalg.norm([result[f"{name}_{kind}{axis}"][frame] for axis in "xyz"])), 6))
            for kind in "fm"
        )
        rows.append((name, *cells, force, f"{moment}·m"))
    return rows


def _part_tables(result: Result, name: str, frame: int) -> str:
    """The steering, slip and spin of each wheel that has any, and what each tank holds and gives."""
    body, tables = result.scenario.bodies[name], []
    for kind, parts, columns in (("Wheel", body.contacts, _WHEEL_COLUMNS), ("Tank", body.tanks, _TANK_COLUMNS)):
        known = {
            title: key for title, key in columns.items() if any(f"{name}_{part}_{key}" in result for part in parts)
        }
        rows = []
        for part in parts:
            cells = [_cell(result, f"{name}_{part}_{key}", frame) for key in known.values()]
            rows += [(part, *cells)] * any(cells)
        tables.append(markup.table(f"{kind.lower()}s", (kind, *known), rows))
    return "".join(tables)


def _cell(result: Result, column: str, frame: int) -> str:
    if column not in result:
        return ""
    value, unit = float(result[column][frame]), result.unit(column)
    if unit.startswith("rad"):
        return f"{round(np.degrees(value), 3) + 0.0:.5g}{unit.replace('rad', '°')}"
    return f"{round(value, 4) + 0.0:.5g} {unit}".strip()


class Inspector(Panel):
    def __init__(self, bench: Bench, view3d: ViserScene) -> None:
        super().__init__(bench)
        self._view3d = view3d
        self._point, self._at = _CENTRE, (0.0, 0.0, 0.0)
        self._switches = {"Show v of P": False, "Trace P": False}

    def _choose(self, point: str) -> None:
        self._point = point
        self.changed()

    def _type(self, axis: int, entry: str) -> None:
        x, y, z = (controls.number(entry) if index == axis else part for index, part in enumerate(self._at))
        self._at = x, y, z
        self._choose(_OWN)

    def _switch(self, label: str, wanted: bool) -> None:
        self._switches[label] = wanted
        self.changed()

    def opened(self) -> None:
        self._point = _CENTRE

    def changed(self) -> None:
        name, result = self.bench.body, self.bench.trial.result
        body = result.scenario.bodies[name]
        self._points = named_points(body, bool(result.scenario.joints))
        if self._point != _OWN:
            self._point = self._point if self._point in self._points else _CENTRE
            x, y, z = self._points[self._point]
            self._at = x, y, z
        position, velocity, acceleration = result.point(name, self._at)
        if self._point == _CENTRE and body.tanks:  # It moves through the body as they empty.
            position, velocity, acceleration = (result.vector(f"{name}_{kind}", "x y z") for kind in ("", "v", "a"))
        marked, traced = (wanted and not self.bench.film for wanted in self._switches.values())
        self._view3d.probe = (position, velocity) if marked else None
        self._view3d.traced = position if traced else None
        self._rows: dict[str, Floats] = {
            "r of P [m]": position,
            "v of P [m/s]": velocity,
            "a of P [m/s²]": acceleration,
            "Body rates [deg/s]": np.degrees(result.vector(f"{name}_", "p q r")),
            "Roll, pitch, yaw [deg]": np.degrees(result.vector(f"{name}_", "roll pitch yaw")),
        }
        loads = [f"{name}_{part}_normal" for part in body.contacts] + [f"{name}_hull_load"]
        self._load = sum((result[column] for column in loads if column in result), np.zeros(len(position)))
        self._heavy = body.mass_properties()[0] >= 100
        self._scalars = result.vector(f"{name}_", "z speed specific_force")

    def html(self) -> str:
        bench, result = self.bench, self.bench.trial.result
        points = controls.options([*self._points, _OWN])
        switches = (
            controls.checkbox(bench, f"point:{label}", label, wanted, partial(self._switch, label))
            for label, wanted in self._switches.items()
        )
        totals = [(label, shown(metric, result.metrics[bench.body][metric])) for metric, label in _PEAKS.items()]
        if (used := result.metrics[bench.body].get("propellant_used")) is not None:
            totals.append(("Propellant used", shown("propellant_used", used)))
        return "".join(
            [
                markup.slot("readings"),
                controls.choice(bench, "point", "Point P", points, self._point, self._choose),
                controls.vector(bench, "point:at", "P at [m]", [f"{part + 0.0:.12g}" for part in self._at], self._type),
                markup.row(*switches),
                markup.slot("motion"),
                markup.table("totals", ("Whole run", ""), [*totals, ("Steps", f"{result.steps:,}")]),
            ]
        )

    def live(self) -> dict[str, str]:
        frame, result = 0 if self.bench.film else self.bench.frame, self.bench.trial.result
        height, speed, specific_force = self._scalars[frame]
        load = self._load[frame]
        state = [
            ("COM height", f"{_figure(height)} m"),
            ("COM speed", f"{_figure(speed)} m/s"),
            ("COM specific force", f"{_figure(specific_force / STANDARD_GRAVITY)} g"),
            ("Total normal load", f"{_figure(load / 1e3)} kN" if self._heavy else f"{_figure(load)} N"),
        ]
        if result.scenario.bodies[self.bench.body].tanks:
            state.append(("Mass", _cell(result, f"{self.bench.body}_mass", frame)))
        joints = markup.table(
            "joints", ("Joint", "Position", "Velocity", "Force", "Moment"), _joint_rows(result, frame)
        )
        title = f"{self.bench.body} at {self.bench.trial.frames.t[frame]:g} s"
        rows = [(label, *map(_figure, values[frame])) for label, values in self._rows.items()]
        return {
            "readings": joints
            + markup.table("state", (title, ""), state)
            + _part_tables(result, self.bench.body, frame),
            "motion": markup.table("vectors", ("", "x", "y", "z"), rows),
        }
