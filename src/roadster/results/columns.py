"""The columns of a result: each one's name, unit, and how it follows from the engine's samples."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from roadster.engine.codes import FAR
from roadster.errors import InputError
from roadster.orientation import quat_normalize
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.packing.commands import parts_of
from roadster.packing.model import Model
from roadster.results.outcomes import WORK_TRACKS
from roadster.scenario import Arc, Body, Scenario


class Column(NamedTuple):
    name: str
    unit: str
    words: tuple[int, ...]
    derive: Callable[..., Any] | None = None  # from the samples of those words; None takes the first as it is


def _each(names: str, unit: str, words: Sequence[int]) -> Iterator[Column]:
    return (Column(name, unit, (word,)) for name, word in zip(names.split(), words, strict=True))


def _derived(names: str, unit: str, words: Sequence[int], derive: Callable[..., Any]) -> Iterator[Column]:
    for index, name in enumerate(names.split()):
        yield Column(name, unit, tuple(words), lambda *values, index=index: derive(*values)[index])


def _xyz(prefix: str) -> str:
    return f"{prefix}x {prefix}y {prefix}z"


def _size(*components: Any) -> Any:
    return vectors.norm(components)


def _finite(gap: Any) -> Any:
    return np.where(gap < 0.5 * FAR, gap, np.nan)


def _sum(*components: Any) -> vectors.Vector:
    return tuple(sum(components[axis::3]) for axis in range(3))


def _to_world(*values: Any) -> vectors.Vector:
    """The samples of R, then of body vectors, to the sum of those in the world."""
    return vectors.apply((values[0:3], values[3:6], values[6:9]), _sum(*values[9:]))


def plain_columns(model: Model) -> list[Column]:
    """Those that need no forces, and so cost almost nothing to sample."""
    return [
        column._replace(name=f"{name}_{column.name}") for name, body in model.bodies.items() for column in _path(body)
    ]


def _path(body: Record) -> Iterator[Column]:
    yield from _each("x y z", "m", body.words("position.now"))
    yield from _each("vx vy vz", "m/s", body.words("velocity.now"))


def _motion(record: Record, body: Body, gravity: float) -> Iterator[Column]:
    mass, _, inertia = body.mass_properties()
    R, rates, velocity = record.words("R", 9), record.words("rates_B"), record.words("velocity.now")
    quaternion = (record.word("quaternion_scalar.now"), *record.words("quaternion_vector.now"))
    yield from _path(record)
    yield from _derived("qw qx qy qz", "", quaternion, lambda *q: quat_normalize(np.nan_to_num(np.stack(q, -1))).T)
    yield from _each("roll pitch yaw", "rad", record.words("sampled_angles"))
    yield from _each("p q r", "rad/s", rates)
    turns = record.words("turns.now")
    yield from _derived("roll_turns pitch_turns yaw_turns", "turns", turns, lambda *a: vectors.scale(a, 1 / math.tau))
    yield from _derived(_xyz("h"), "kg*m^2/s", R + rates, lambda *v: _to_world(*v[:9], *vectors.apply(inertia, v[9:])))
    yield from _each(_xyz("a"), "m/s^2", record.words("velocity.rate"))
    yield from _each("p_dot q_dot r_dot", "rad/s^2", record.words("acceleration_B"))
    yield Column("speed", "m/s", velocity, _size)
    yield Column("specific_force", "m/s^2", (record.word("peak_force.gauge.value"),), np.abs)
    yield from _each(_xyz("moment_"), "N*m", record.words("moment"))

    def kinetic(*v: Any) -> Any:
        return (mass * vectors.dot(v[:3], v[:3]) + vectors.dot(v[3:], vectors.apply(inertia, v[3:]))) / 2

    yield Column("kinetic_energy", "J", velocity + rates, kinetic)
    yield Column("potential_energy", "J", record.words("position.now")[2:], lambda z: mass * gravity * z)


def _forces(record: Record, body: Body, scenario: Scenario) -> Iterator[Column]:
    if body.thrusters:
        forces = [word for thruster in record.records("thrusters") for word in thruster.words("force_B")]
        yield from _derived(_xyz("thrust_"), "N", (*record.words("R", 9), *forces), _to_world)
        yield Column("thrust_impulse", "N*s", (record.word("thrust_impulse.now"),))
        yield from _each(_xyz("angular_impulse_"), "N*m*s", record.words("angular_impulse.now"))
    if body.contacts or body.surfaces or record.records("hulls"):
        yield from _each(_xyz("contact_"), "N", record.words("contact_force"))
    if body.fans:
        yield from _derived(
            _xyz("suction_"), "N", [w for fan in record.records("fans") for w in fan.words("force")], _sum
        )
    if body.forces or any(command.action == "force" for command in body.commands.values()):
        yield from _derived(_xyz("applied_"), "N", record.words("applied") + record.words("custom_force"), _sum)
    if record.records("hulls"):
        yield Column("hull_load", "N", (record.word("hull_load"),))
        tables = [scenario.surfaces, *(other.surfaces for other in scenario.bodies.values() if other is not body)]
        surfaces = [surface for table in tables for surface in table.values()]
        if any(getattr(surface, "obstacle", False) for surface in surfaces):
            yield Column("clearance", "m", (record.word("obstacle_distance"),))
    for name, surface in scenario.surfaces.items():
        if isinstance(surface, Arc):
            yield Column(f"{name}_angle", "rad", record.words("position.now"), _angle_along(surface))


def _angle_along(arc: Arc) -> Callable[..., Any]:
    def angle(x: Any, y: Any, z: Any) -> Any:
        """Of the centre of mass about the arc's axis, from the entry. Its jump is opposite the arc's middle."""
        raw, middle = np.arctan2(x - arc.entry[0], arc.entry[2] + arc.radius - z), arc.end_angle / 2
        return (raw - middle + math.pi) % math.tau + middle - math.pi

    return angle


def _air(record: Record) -> Iterator[Column]:
    (aero,) = record.records("aeros")
    air, words = aero.words("air_velocity_B"), record.words("R", 9) + aero.words("air_velocity_B") + aero.words("force")

    def lift_and_drag(*v: Any) -> tuple[Any, Any]:
        along = vectors.unit(_to_world(*v[:12]))
        return vectors.dot(v[12:], vectors.unit(vectors.cross(v[3:6], along))), -vectors.dot(v[12:], along)

    yield from _each(_xyz("aero_"), "N", aero.words("force"))
    yield Column("airspeed", "m/s", air, _size)
    yield Column("angle_of_attack", "rad", air, lambda u, v, w: np.arctan2(w, u))
    yield from _derived("lift drag", "N", words, lift_and_drag)


def _part(record: Record, part: Record, rolls: bool) -> Iterator[Column]:
    kind = part.struct.__name__
    if kind == "Thruster":
        yield Column("commanded", "N", (part.word("commanded"),))
        yield Column("thrust", "N", part.words("force_B"), _size)
        yield from _derived(_xyz("f"), "N", record.words("R", 9) + part.words("force_B"), _to_world)
        return
    if kind == "Contact":
        yield Column("normal", "N", (part.word("load"),))
        yield Column("gap", "m", (part.word("gap"),), _finite)
        yield Column("tangential", "N", part.words("traction"), _size)
        if rolls:
            yield Column("rolling", "N", (part.word("rolling"),))
    elif kind == "Fan":
        yield Column("gap", "m", (part.word("gap"),), _finite)
        yield Column("commanded", "N", (part.word("commanded"),))
        yield Column("suction", "N", part.words("force"), _size)
    else:
        yield from _each("deflection angle_of_attack", "rad", (part.word("deflection"), part.word("angle_of_attack")))
    yield from _each(_xyz("f"), "N", part.words("force"))


def _ledger(engine: Record) -> Iterator[Column]:
    energies = [Column(f"energy_{name}", "J", (engine.word(name),)) for name in ("kinetic", "potential", "spring")]
    works = [Column(name, "J", (engine.word(name),)) for name in ("work_impact", "work_edge")]
    for track, names in WORK_TRACKS.items():
        works[-2:-2] = _each(" ".join(f"work_{name}" for name in names), "J", engine.words(f"{track}.now", len(names)))
    words = engine.words("first_energy") + tuple(column.words[0] for column in energies + works)
    yield from energies + works
    yield Column("energy_error", "J", words, lambda *v: sum(v[3:6]) - sum(v[:3]) - sum(v[6:]))


def all_columns(model: Model) -> dict[str, Column]:
    scenario = model.scenario
    columns: list[Column] = []
    for (name, record), body in zip(model.bodies.items(), scenario.bodies.values(), strict=True):
        own = [*_motion(record, body, scenario.world.gravity), *_forces(record, body, scenario)]
        own += _air(record) if body.aero else ()
        for label, part in parts_of(record, body).items():
            rolls = label in body.contacts and body.contacts[label].wheel
            own += (column._replace(name=f"{label}_{column.name}") for column in _part(record, part, rolls))
        columns += (column._replace(name=f"{name}_{column.name}") for column in own)
    found: dict[str, Column] = {}
    for column in (*columns, *_ledger(model.engine)):
        if found.setdefault(column.name, column) is not column:
            raise InputError(f"{scenario.name}: two columns would be named {column.name}. Rename that body or part.")
    return found
