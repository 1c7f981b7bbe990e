"""The plots against time that a run calls for. Each method gives one slide's panels, or none."""

from collections.abc import Iterable, Mapping

import numpy as np

from roadster.analysis.motion import rotation
from roadster.engine import registry
from roadster.orientation import Floats
from roadster.present.plots import joint_histories
from roadster.present.scene import TimePlot, scaled
from roadster.present.scene.mechanism import MOST_SOLIDS
from roadster.results import Result
from roadster.results.outcomes import STANDARD_GRAVITY

ANGLES = ("roll", "pitch", "yaw")
_FIRST_WORKS = ("thrust", "drive", "friction", "damping", "suction", "applied", "aero", "custom", "impact", "edge")
WORKS = tuple(dict.fromkeys(_FIRST_WORKS + registry.WORKS))


class Histories:
    """Picks a result's columns, and names each curve with as few words as tell it from the others."""

    def __init__(self, result: Result) -> None:
        self.result, self.bodies, self.columns = result, result.scenario.bodies, frozenset(result.columns)
        self.planar = all(body.planar for body in self.bodies.values())
        if result.scenario.joints and len(self.bodies) > MOST_SOLIDS:
            self.bodies = {name: self.bodies[name] for name in joint_histories.spread(self.bodies)}

    def _name(self, body: str, part: str) -> str:
        return part if len(self.bodies) == 1 else f"{body} {part}".strip()

    def _curves(self, columns: Mapping[str, str]) -> dict[str, Floats]:
        """For legend text -> column ending, that curve of every body that has it."""
        wanted = ((body, text, f"{body}_{ending}") for body in self.bodies for text, ending in columns.items())
        return {self._name(body, text): self.result[column] for body, text, column in wanted if column in self.columns}

    def _parts(self, table: str) -> list[tuple[str, str]]:
        """Legend text and column stem of every contact, thruster, fan or wing."""
        owners = {name: body.aero if table == "wings" else body for name, body in self.bodies.items()}
        parts = [(body, part) for body, owner in owners.items() for part in getattr(owner, table, ())]
        return [(self._name(body, part), f"{body}_{part}") for body, part in parts]

    def _part_curves(self, table: str, ending: str) -> dict[str, Floats]:
        columns = {text: f"{stem}_{ending}" for text, stem in self._parts(table)}
        return {text: self.result[column] for text, column in columns.items() if column in self.columns}

    def _vector(
        self, label: str, unit: str, endings: str, names: Iterable[str] = "xyz", turning: bool = False
    ) -> list[TimePlot]:
        """Components together for one body, and bodies together for several. Planar motion drops the idle ones."""
        moving = ((1,) if turning else (0, 2)) if self.planar else (0, 1, 2)
        pairs = [pair for axis, pair in enumerate(zip(names, endings.split(), strict=True)) if axis in moving]
        if len(self.bodies) == 1 and len(pairs) > 1:
            return _panel(label, unit, self._curves(dict(pairs)))
        return [plot for name, ending in pairs for plot in _panel(f"{label}, {name}", unit, self._curves({"": ending}))]

    def _limits(self, metric: str) -> list[float]:
        """The bounds that requirements put on a metric."""
        checks = [check for check in self.result.requirements if check.metric == metric]
        return sorted({bound for check in checks for bound in (check.min, check.max) if bound is not None})

    def _thrust_components(self) -> list[TimePlot]:
        """Signed, so that a couple shows as curves on opposite sides of zero."""
        thrusts = {}
        for name, body in self.bodies.items():
            for part in body.thrusters:
                world = self.result.vector(f"{name}_{part}_", "fx fy fz")
                thrusts[self._name(name, part)] = np.einsum("nij,ni->nj", rotation(self.result, name), world)
        largest = max((np.abs(thrust).max() for thrust in thrusts.values()), default=0.0)
        plots = []
        for direction, axis, sign in (("up", 2, -1), ("forward", 0, 1), ("right", 1, 1)):
            curves = {name: sign * thrust[:, axis] for name, thrust in thrusts.items()}
            if any(np.abs(curve).max() > 1e-9 * largest for curve in curves.values()):
                plots.append(scaled(f"Thrust delivered, body {direction}", "N", curves))
        return plots

    def _wheel_forces(self) -> dict[str, Floats]:
        curves = {}
        for name, body in self.bodies.items():
            if any(command.action in ("drive", "brake") for command in body.all_commands().values()):
                for part in (part for part, contact in body.contacts.items() if contact.wheel):
                    curves[self._name(name, part)] = self.result[f"{name}_{part}_rolling"]
        return curves

    def inputs(self) -> list[TimePlot]:
        actions = {command.action for body in self.bodies.values() for command in body.all_commands().values()}
        moment = self._vector("Total moment, world", "N m", "moment_x moment_y moment_z", turning=True)
        return [
            *_active("Thrust commanded, size", "N", self._part_curves("thrusters", "commanded")),
            *self._thrust_components(),
            *_active("Tyre force, forward positive", "N", self._wheel_forces()),
            *_active("Suction commanded", "N", self._part_curves("fans", "commanded")),
            *_active("Control deflection", "rad", self._part_curves("wings", "deflection")),
            *_active("Applied force, world", "N", self._curves({axis: f"applied_{axis}" for axis in "xyz"})),
            *(moment if "torque" in actions else ()),
        ]

    def joints(self) -> list[TimePlot]:
        return joint_histories.coordinates(self.result)

    def reactions(self) -> list[TimePlot]:
        return joint_histories.reactions(self.result)

    def motion(self) -> list[TimePlot]:
        """Each coordinate alone, since a long run along x would flatten the height."""
        axes = "xz" if self.planar else "xyz"
        plots = [scaled(f"Position, {axis}", "m", self._curves({"": axis})) for axis in axes]
        rates = [scaled(f"Velocity, {axis}", "m/s", self._curves({"": f"v{axis}"})) for axis in axes]
        if self.planar:
            plots.append(scaled("Pitch", "rad", self._curves({"": "pitch"})))
            rates.append(scaled("Pitch rate", "rad/s", self._curves({"": "q"})))
        return plots + rates

    def attitude(self) -> list[TimePlot]:
        return [
            *self._vector("Attitude", "rad", "roll pitch yaw", ANGLES, turning=True),
            *self._vector("Rotation", "turns", "roll_turns pitch_turns yaw_turns", ANGLES, turning=True),
        ]

    def rates(self) -> list[TimePlot]:
        return [
            *self._vector("Angular velocity", "rad/s", "p q r", ANGLES, turning=True),
            *self._vector("Angular acceleration", "rad/s²", "p_dot q_dot r_dot", ANGLES, turning=True),
        ]

    def momentum(self) -> list[TimePlot]:
        plots = self._vector("Angular momentum, world", "N m s", "hx hy hz", turning=True)
        plots += self._vector("Total moment, world", "N m", "moment_x moment_y moment_z", turning=True)
        if impulse := _active("Thrust impulse", "N s", self._curves({"": "thrust_impulse"})):
            endings = "angular_impulse_x angular_impulse_y angular_impulse_z"
            plots += self._vector("Angular impulse of thrust", "N m s", endings, turning=True) + impulse
        return plots

    def loads(self) -> list[TimePlot]:
        plots = _active("Normal load", "N", self._part_curves("contacts", "normal"))
        depths = {name: 1e3 * np.fmax(-gap, 0) for name, gap in self._part_curves("contacts", "gap").items()}
        # Rigid contacts overlap only by rounding.
        plots += _panel("Penetration", "mm", {name: depth for name, depth in depths.items() if depth.max() > 1e-4})
        plots += _active("Hull load", "N", self._curves({"": "hull_load"}))
        felt = {name: force / STANDARD_GRAVITY for name, force in self._curves({"": "specific_force"}).items()}
        return plots and [*plots, scaled("Specific force", "g", felt, self._limits("peak_g"))]

    def clearance(self) -> list[TimePlot]:
        distances = {name: v for name, v in self._curves({"": "clearance"}).items() if np.isfinite(v).any()}
        if not distances:
            return []
        # The metric comes from the solver's own steps, and so is exact where the samples are not.
        measured = [metrics["clearance"] for metrics in self.result.metrics.values()]
        least = min((value for value in measured if value is not None), default=0.0)
        near = {
            name: np.where(v <= 3 * max([abs(least), *self._limits("clearance")]) + 1, v, np.nan)
            for name, v in distances.items()
        }
        label, limits = (
            f"Clearance, least {least:.3g}" if least > 0 else "Clearance, to the hit",
            self._limits("clearance"),
        )
        return [scaled(label, "m", near, limits), scaled("Distance to the nearest obstacle", "m", distances, limits)]

    def energy(self) -> list[TimePlot]:
        result = self.result
        stores = {kind: result[f"energy_{kind}"] for kind in ("kinetic", "potential", "spring")}
        changes = {kind: values - values[0] for kind, values in stores.items() if values.any()}
        changes["total"] = np.sum([values - values[0] for values in stores.values()], axis=0)
        works = {kind: result[f"work_{kind}"] for kind in WORKS if f"work_{kind}" in self.columns}
        return [
            scaled("Change of energy", "J", changes),
            *_active("Work done, losses negative", "J", works),
            scaled("Change of energy less all work", "J", {"": result["energy_error"]}),
        ]

    def ramp(self) -> list[TimePlot]:
        angles = {
            text: np.where((angle >= 0) & (angle <= surface.end_angle), angle, np.nan)
            for name, surface in self.result.scenario.surfaces.items()
            if surface.shape == "arc"
            for text, angle in self._curves({name: f"{name}_angle"}).items()
        }
        plots = _panel("Angle along the arc", "rad", angles)
        if seals := {fan.max_gap for body in self.bodies.values() for fan in body.fans.values()}:
            # Far from a surface the gap says nothing about the seal, and would hide the part that does.
            gaps = self._part_curves("fans", "gap")
            near = {name: np.where(gap <= 3 * max(seals), 1e3 * gap, np.nan) for name, gap in gaps.items()}
            endings = {"commanded": "commanded", "delivered": "suction"}
            suction = {text: _total(self._part_curves("fans", ending)) for text, ending in endings.items()}
            squashed = any((gap < 0).any() for gap in near.values())
            plots += [
                scaled(
                    "Seal gap" + ", < 0: skirt squashed" * squashed, "mm", near, [1e3 * gap for gap in sorted(seals)]
                ),
            ]
            plots += [scaled("Total suction", "N", suction)] if self._part_curves("fans", "suction") else []
        loads = self._part_curves("contacts", "normal")
        return plots and plots + _panel("Total normal load", "N", {"load": _total(loads)} if loads else {})

    def propellant(self) -> list[TimePlot]:
        centres = {axis: self._curves({"": f"com_{axis}"}) for axis in "xyz"}
        moving = {axis: own for axis, own in centres.items() if any(np.ptp(v) > 1e-9 for v in own.values())}
        return [
            *_panel("Propellant left", "kg", self._part_curves("tanks", "propellant")),
            *_active("Flow", "kg/s", self._part_curves("tanks", "flow")),
            *_panel("Mass", "kg", self._curves({"": "mass"})),
            *(scaled(f"Centre of mass, body {axis}", "m", curves) for axis, curves in moving.items()),
        ]

    def air(self) -> list[TimePlot]:
        attack = self._curves({"body": "angle_of_attack"}) | self._part_curves("wings", "angle_of_attack")
        attack |= self._curves({"total": "total_angle_of_attack"})
        plots = _panel("Airspeed", "m/s", self._curves({"": "airspeed"}))
        canopies = _active("Parachute drag", "N", self._part_curves("parachutes", "drag"))
        return [
            *plots,
            *_panel("Mach number", "", self._curves({"": "mach"})),
            *_panel("Dynamic pressure", "Pa", self._curves({"": "dynamic_pressure"})),
            *_panel("Stability margin", "diameters", self._curves({"": "stability_margin"})),
            *canopies,
            *_panel("Angle of attack", "rad", attack),
            *_panel("Lift", "N", self._curves({"": "lift"})),
            *_panel("Drag", "N", self._curves({"": "drag"})),
        ]


def _total(curves: Mapping[str, Floats]) -> Floats:
    return np.asarray(np.sum(list(curves.values()), axis=0))


def _panel(label: str, unit: str, curves: Mapping[str, Floats]) -> list[TimePlot]:
    return [scaled(label, unit, curves)] if curves else []


def _active(label: str, unit: str, curves: Mapping[str, Floats]) -> list[TimePlot]:
    """A panel of the curves that ever leave zero by more than the solver's error."""
    sizes = {name: np.abs(values).max() for name, values in curves.items()}
    floor = 1e-6 * max(sizes.values(), default=0.0)
    return _panel(label, unit, {name: values for name, values in curves.items() if sizes[name] > floor})
