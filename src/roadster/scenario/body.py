"""A rigid body: its mass, its start, its parts, its commands and its requirements."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, PlainValidator, StrictBool, StrictStr, ValidationInfo
from pydantic.json_schema import SkipJsonSchema

from roadster.elements.aero import Aero
from roadster.elements.airframes import Airframe
from roadster.elements.contacts import Contact
from roadster.elements.custom import CustomForce, as_custom_force
from roadster.elements.fans import Fan
from roadster.elements.parachutes import Parachute
from roadster.elements.registry import ACTIONS, BODY_ELEMENTS, ELEMENTS, PART_ELEMENTS, tables_of, with_keys
from roadster.elements.tanks import Tank
from roadster.elements.thrusters import Thruster
from roadster.elements.wheels import inertia_rules
from roadster.engine.registry import EVENTS
from roadster.scenario import inertia as inertias
from roadster.scenario import limits
from roadster.scenario.commands import Command, ThrustHistory, read_history
from roadster.scenario.control import Control
from roadster.scenario.goals import Requirement, in_metric_units, metric_dimension, require_all_fit
from roadster.scenario.measures import Measure, Occasion, check_own_names
from roadster.scenario.meshes.fields import MeshUnit, OptionalMesh, check_unit, metres
from roadster.scenario.metrics import METRICS
from roadster.scenario.parts import Hull, PointMass
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.quantities import ZERO, Angles, Matrix, Point, Quantity, Vector, Velocity, vector
from roadster.scenario.section import FROZEN, Frozen, Named, Rule, Section, names
from roadster.scenario.timing import JOINT_EVENTS
from roadster.scenario.visuals import Visual
from roadster.scenario.world import Surface, check_joins

# Each kind of event, with the tables whose parts can cause it.
_CAUSES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("touch", "lift", "takeoff", "touchdown"), ("contacts", "hull")),
    "impact": ("contacts", "hull", "surfaces"),
    "scrape": ("hull", "size"),
    "crash": ("hull", "size", "contacts"),
    **{kind: tuple(element.key for element in ELEMENTS if kind in element.entry.events) for kind in EVENTS},
}


class _Unstated(tuple[float, float, float]):
    """A zero that was not written, and that joints may therefore change."""


_UNSTATED = _Unstated(ZERO)


def _history(name: Any, info: ValidationInfo) -> ThrustHistory | None:
    # Where the thrusters are themselves at fault, that is reported and the mounts cannot be judged.
    return read_history(name, info.data["thrusters"]) if "thrusters" in info.data else None


class Body(Section):
    """A rigid body. `position` and `velocity` are those of its centre of mass, in the world."""

    mass: Annotated[float | None, Quantity("kg", least=0)] = None
    size: Annotated[Vector | None, vector("m", above=0)] = None
    com: Point = ZERO
    inertia: Annotated[float | Vector | Matrix | None, Quantity("kg*m^2", shapes=((), (3,), (3, 3)))] = None
    point_masses: tuple[PointMass, ...] = ()
    mesh: OptionalMesh = None
    unit: MeshUnit = None
    density: Annotated[float | None, Quantity("kg/m^3", above=0)] = None
    planar: StrictBool = False
    settled: StrictBool = False
    position: Point = ZERO
    velocity: Velocity = _UNSTATED
    attitude: Angles = ZERO
    rates: Annotated[Vector, vector("rad/s")] = _UNSTATED
    target: Annotated[tuple[float, float] | None, Quantity("m", shapes=((2,),))] = None
    look: Literal["auto", "car", "airplane", "box"] = "auto"
    visuals: Named[Visual] = Frozen()
    contacts: Named[Contact] = Frozen()
    thrusters: Named[Thruster] = Frozen()
    tanks: Named[Tank] = Frozen()
    fans: Named[Fan] = Frozen()
    surfaces: Named[Surface] = Frozen()
    hull: Hull | None = None
    passes_through: tuple[StrictStr, ...] = ()
    missing_contacts: tuple[StrictStr, ...] = ()
    aero: Aero | None = None
    airframe: Airframe | None = None
    parachutes: Named[Parachute] = Frozen()
    control: Control | None = None
    commands: Annotated[Mapping[str, Command], names(limits.COMMANDS), FROZEN] = Frozen()
    thrust_history: Annotated[ThrustHistory | None, PlainValidator(_history, json_schema_input_type=str)] = None
    events: Named[Occasion] = Frozen()
    measures: Named[Measure] = Frozen()
    requirements: Annotated[Named[Requirement], BeforeValidator(in_metric_units)] = Frozen()
    forces: SkipJsonSchema[Named[Annotated[CustomForce, PlainValidator(as_custom_force)]]] = Frozen()

    alternatives: ClassVar = (
        (("mass", "com", "inertia", "mesh", "unit", "density"), ("point_masses",)),
        (("com", "inertia"), ("mesh", "unit", "density")),
        (("mass",), ("density",)),
    )

    def mass_properties(self, propellant: Mapping[str, Any] | None = None) -> tuple[float, Vector, Matrix]:
        """The mass, the centre of mass (measured like `at`), and the inertia tensor about it in body axes.

        Its tanks are full, unless `propellant` says what each holds.
        """
        if not self.tanks:
            return self.dry_properties()
        held = propellant or {name: tank.propellant for name, tank in self.tanks.items()}
        lumps = ((held[name], tank.at, tank.size or ZERO) for name, tank in self.tanks.items())
        return inertias.with_lumps(self.dry_properties(), lumps)

    def dry_properties(self) -> tuple[float, Vector, Matrix]:
        """The same without its propellant."""
        if self.mesh is not None:
            return inertias.of_solid(self.mesh.solid, metres(self.unit or "m"), self.mass, self.density)
        if self.mass is None:
            return inertias.of_point_masses(self.point_masses)
        if self.inertia is not None:
            return self.mass, self.com, inertias.as_tensor(self.inertia)
        return self.mass, self.com, inertias.of_box(self.mass, self.size or ZERO)

    def states(self, key: str) -> bool:
        """Whether its `velocity` or its `rates` were given."""
        return not isinstance(getattr(self, key), _Unstated)

    def all_commands(self) -> Mapping[str, Command]:
        """The commands, followed by the rows of the thrust history."""
        if self.thrust_history is None:
            return self.commands
        return Frozen({**self.commands, **self.thrust_history.commands})

    def targets(self, command: Command) -> tuple[str, ...]:
        """The parts that a command goes to. There are none for a force or a torque."""
        return command.on or tuple(ACTIONS[command.action].takers(self))

    def _part_paths(self) -> Iterator[tuple[str, ...]]:
        return ((*element.path, name) for element in PART_ELEMENTS for name in element.parts(self))

    def _check(self) -> None:
        if self.density is not None and self.mesh is None:
            raise Problem("has no volume to fill. Give the body a mesh, or a mass in its place.", "density")
        if self.mass is None and self.density is None and not self.point_masses:
            raise Problem(
                f"is missing. Give the body a mass, or {'a density' if self.mesh else 'point_masses'}.", "mass"
            )
        check_unit(self.mesh, self.unit)
        if self.mesh is not None and not self.mesh.closed:
            remedy = "Close its holes, or give com and inertia and draw it as one of the visuals."
            raise Problem(f"is not closed, so it holds no definite mass. {remedy}", "mesh")
        if self.settled and not self.contacts:
            raise Problem("needs supports to settle on. Add contacts, or remove it.", "settled")
        check_joins(self.surfaces)
        for element in BODY_ELEMENTS:
            element.check(self)
        self._check_commands()
        self._check_control()
        check_own_names(self.events, self.measures)
        for metric, requirement in self.requirements.items():
            if metric in METRICS:
                require_all_fit(requirement, metric_dimension(metric), "requirements", metric)
            elif metric not in self.measures:
                hint = suggestion(metric, [*METRICS, *self.measures])
                remedy = f"{hint} To bound a column or a formula, first name it in the body's measures."
                raise Problem(f"is not a metric. {remedy}", "requirements", metric)

    def _check_commands(self) -> None:
        takers = {element.noun: element.takers(self) for element in BODY_ELEMENTS if element.noun}
        history = self.thrust_history.commands if self.thrust_history else {}
        for name in self.commands.keys() & history.keys():
            raise Problem("is also the name of a row of the thrust history. Rename it.", "commands", name)
        for name, command in self.all_commands().items():
            path = ("thrust_history",) if name in history else ("commands", name)
            kind = ACTIONS[command.action].noun
            if kind and not takers[kind]:
                remedy = "Set wheel = true on a contact" if kind == "wheel" else f"Add a {kind} to the body"
                raise Problem(f"has no {kind} to act on. {remedy}, or remove the command.", *path, command.action)
            for part in command.on or ():
                if part not in takers[kind]:
                    hint = suggestion(part, takers[kind])
                    raise Problem(f"names {shown(part)}, which is not a {kind} of this body. {hint}", *path, "on")
            if command.after is not None:
                self._check_event(command.after, *path, "after")

    def _check_control(self) -> None:
        if self.control is None:
            return
        if not self.thrusters:
            raise Problem("has no thrusters to steer with. Add some, or remove it.", "control")
        if self.control.after is not None:
            self._check_event(self.control.after, "control", "after")
        if self.control.descent and self.control.descent.steer and self.target is None:
            raise Problem("has nowhere to steer to. Give the body a target = [x, y].", "control", "descent", "steer")

    def _check_event(self, after: str, *path: str, joined: Mapping[str, Any] | None = None) -> None:
        """`joined` holds the scenario's own parts that act on this body, by table. Only the scenario knows them."""
        kind, colon, part = after.partition(":")
        tables = self.__dict__ | dict(joined or {})
        if kind in JOINT_EVENTS or kind not in _CAUSES or not all(key in tables for key in _CAUSES[kind]):
            return
        causes = [tables[key] for key in _CAUSES[kind]]
        if not any(causes):
            raise Problem(f"can never happen: the body has no {' or '.join(_CAUSES[kind])}. Choose another.", *path)
        named = [cause if isinstance(cause, Mapping) else ("hull",) for cause in causes if cause]
        if colon and not any(part in table for table in named):
            hint = suggestion(part, dict.fromkeys(name for table in named for name in table))
            raise Problem(f"names {shown(part)}, which is not a part of this body that can {kind}. {hint}", *path)

    def _rules(self) -> Iterator[Rule]:
        mass, _, tensor = self.dry_properties()
        if self.tanks:
            yield Rule("mass", mass == 0, "is too small. A body with tanks needs a mass of its own, without them.")
            hollow = inertias.lacks_axes(tensor, self.mass_properties()[2])
            yield Rule("tanks", hollow, "hold all its inertia about some axis. Give the body a size or an inertia.")
        if self.point_masses:
            yield Rule("point_masses", inertias.impossible(tensor), "give no usable inertia. Check them.")
        elif self.inertia is None:
            yield Rule(
                "mesh" if self.mesh else "size",
                inertias.impossible(tensor),
                "gives no usable inertia. Check it, or give an inertia.",
            )
        else:
            yield Rule("inertia", inertias.asymmetric(tensor), "is not symmetric. Make entry [i][j] equal [j][i].")
            yield Rule("inertia", inertias.impossible(tensor), "is impossible. Make no principal moment negative.")
            yield Rule(
                "inertia",
                inertias.breaks_triangle(tensor),
                "is impossible. Keep each principal moment within the sum of the other two.",
            )
        yield from inertia_rules(self)
        for angle in self.attitude:  # Beyond this, a float has no digits left for the part of a turn.
            yield Rule(
                "attitude", abs(angle) > 1e15, "holds an angle too large to point anywhere. Take off whole turns."
            )
        if self.planar:
            remedy = "leaves the x-z plane of a planar body. Make its {} zero, or set planar = false."
            roll, _, yaw = self.attitude
            yield Rule("velocity", abs(self.velocity[1]) > 0, remedy.format("y"))
            yield Rule("rates", abs(self.rates[0]) + abs(self.rates[2]) > 0, remedy.format("roll and yaw rates"))
            yield Rule("attitude", abs(np.sin(roll)) + abs(np.sin(yaw)) > 1e-12, remedy.format("roll and yaw"))


Body = with_keys(Body, tables_of(BODY_ELEMENTS))  # type: ignore[misc]
