"""The columns of a result, in their order."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from roadster.elements.column import Column as Column
from roadster.elements.column import derived, each, size, to_world, xyz
from roadster.elements.element import Site
from roadster.elements.registry import ELEMENTS, PART_ELEMENTS, SCENARIO_ELEMENTS, TOTALS
from roadster.elements.wheels import with_wheels
from roadster.errors import InputError
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.packing.bodies import centre_words
from roadster.packing.elements import Parts
from roadster.packing.lists import work_words
from roadster.scenario import Arc, Body, Scenario
from roadster.scenario.geometry import surface_frame
from roadster.scenario.world import is_obstacle

_LEADING_TOTALS = ("thrust", "contact", "suction", "applied")


def _named(prefix: str, columns: Iterable[Column]) -> Iterator[Column]:
    return (Column(f"{prefix}_{name}", unit, words, derive) for name, unit, words, derive in columns)


def plain_columns(model: Parts) -> list[Column]:
    """Those that need no forces, and so cost almost nothing to sample."""
    return [
        column._replace(name=f"{name}_{column.name}") for name, body in model.bodies.items() for column in _path(body)
    ]


def _path(body: Record) -> Iterator[Column]:
    yield from each("x y z", "m", centre_words(body, "position"))
    yield from each("vx vy vz", "m/s", centre_words(body, "velocity"))


def _unit_quaternion(*parts: Any) -> list[Any]:
    length = np.sqrt(sum(part * part for part in parts))
    return [part / length for part in parts]


def _motion(record: Record, body: Body, gravity: float) -> Iterator[Column]:
    R, rates, velocity = record.words("R", 9), record.words("rates_B"), centre_words(record, "velocity")
    left = tuple(tank.word("left") for tankage in record.records("tankage") for tank in tankage.records("tanks"))
    full = body.mass_properties()

    def weighed(contents: Sequence[Any]) -> Any:
        return body.mass_properties(dict(zip(body.tanks, contents, strict=True))) if left else full

    def momentum(*v: Any) -> Any:
        return to_world(v[:9], vectors.apply(weighed(v[12:])[2], v[9:12]))

    quaternion = (record.word("quaternion_scalar.now"), *record.words("quaternion_vector.now"))
    yield from _path(record)
    yield from derived("qw qx qy qz", "", quaternion, _unit_quaternion)
    yield from each("roll pitch yaw", "rad", record.words("sampled_angles"))
    yield from each("p q r", "rad/s", rates)
    turns = record.words("turns.now")
    yield from derived("roll_turns pitch_turns yaw_turns", "turns", turns, lambda *a: vectors.scale(a, 1 / math.tau))
    yield from derived(xyz("h"), "kg*m^2/s", R + rates + left, momentum)
    yield from each(xyz("a"), "m/s^2", centre_words(record, "acceleration"))
    yield from each("p_dot q_dot r_dot", "rad/s^2", record.words("acceleration_B"))
    yield Column("speed", "m/s", velocity, size)
    yield Column("specific_force", "m/s^2", (record.word("peak_force.gauge.value"),), np.abs)
    yield from each(xyz("moment_"), "N*m", record.words("moment"))

    def kinetic(*v: Any) -> Any:
        mass, _, inertia = weighed(v[6:])
        return (mass * vectors.dot(v[:3], v[:3]) + vectors.dot(v[3:6], vectors.apply(inertia, v[3:6]))) / 2

    yield Column("kinetic_energy", "J", velocity + rates + left, kinetic)
    height = centre_words(record, "position")[2:]
    yield Column("potential_energy", "J", height + left, lambda z, *v: weighed(v)[0] * gravity * z)


def _total(model: Parts, name: str, total: str) -> Iterator[Column]:
    """The sum of one kind of force on a body, and then the columns of the elements that exert it."""
    keys = [("" if element.of_scenario else name, element.name) for element in ELEMENTS if element.total == total]
    sites = [model.sites[key] for key in keys if key in model.sites]
    if forces := [force for site in sites for force in site.element.forces(site, name)]:
        signs, words = [sign for *_, sign in forces], [record.words(field) for record, field, _ in forces]
        for axis, own in zip("xyz", zip(*words, strict=True), strict=True):
            yield Column(f"{total}_{axis}", "N", own, lambda *terms: sum(map(np.multiply, signs, terms)))
    for site in sites:
        yield from site.element.columns(site)


def _surroundings(record: Record, body: Body, scenario: Scenario) -> Iterator[Column]:
    if record.records("hulls"):
        yield Column("hull_load", "N", (record.word("hull_load"),))
        tables = [scenario.surfaces, *(other.surfaces for other in scenario.bodies.values() if other is not body)]
        surfaces = [surface for table in tables for surface in table.values()]
        if any(is_obstacle(surface) for surface in surfaces):
            yield Column("clearance", "m", (record.word("obstacle_distance"),))
    for name, surface in scenario.surfaces.items():
        if isinstance(surface, Arc):
            yield Column(f"{name}_angle", "rad", centre_words(record, "position"), _angle_along(surface))


def _angle_along(arc: Arc) -> Callable[..., Any]:
    ahead, _, up = vectors.components(surface_frame(arc)[1], 2)

    def angle(x: Any, y: Any, z: Any) -> Any:
        """Of the centre of mass about the arc's axis, from the entry. Its jump is opposite the arc's middle."""
        offset, middle = vectors.subtract((x, y, z), arc.entry), arc.end_angle / 2
        raw = np.arctan2(vectors.dot(offset, ahead), arc.radius - vectors.dot(offset, up))
        return (raw - middle + math.pi) % math.tau + middle - math.pi

    return angle


def _parts(site: Site | None) -> Iterator[Column]:
    if site:
        for name, part in site.parts.items():
            yield from _named(name, site.element.part_columns(part))
            yield from _named(name, each(xyz("f"), "N", part.record.words("force")))


def ledger_columns(model: Parts) -> Iterator[Column]:
    engine = model.engine
    energies = [Column(f"energy_{name}", "J", (engine.word(name),)) for name in ("kinetic", "potential", "spring")]
    works = [Column(f"work_{name}", "J", (word,)) for name, word in work_words(engine, model.sites, "now").items()]
    works += [Column(name, "J", (engine.word(name),)) for name in ("work_impact", "work_edge")]
    words = engine.words("first_energy") + tuple(column.words[0] for column in energies + works)
    yield from energies + works
    yield Column("energy_error", "J", words, lambda *v: sum(v[3:6]) - sum(v[:3]) - sum(v[6:]))


def _body(model: Parts, name: str, record: Record) -> Iterator[Column]:
    body = model.scenario.bodies[name]
    yield from with_wheels(model.sites.get((name, "wheels")), _motion(record, body, model.scenario.world.gravity))
    for total in _LEADING_TOTALS:
        yield from _total(model, name, total)
    yield from _surroundings(record, body, model.scenario)
    for total in TOTALS:
        yield from () if total in _LEADING_TOTALS else _total(model, name, total)
    for element in PART_ELEMENTS:
        yield from _parts(model.sites.get((name, element.name)))


def own_columns(model: Parts) -> Iterator[Column]:
    """Those of the bodies and the joints."""
    for name, record in model.bodies.items():
        yield from _named(name, _body(model, name, record))
    for element in SCENARIO_ELEMENTS:
        yield from _parts(model.sites.get(("", element.name)))


def input_columns(model: Parts) -> Iterator[Column]:
    for name, record in zip(model.scenario.inputs, model.engine["laws"].records("inputs"), strict=True):
        yield Column(name, model.scenario._units["", name], (record.word("value"),))


def all_columns(model: Parts) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for column in (*own_columns(model), *ledger_columns(model), *input_columns(model)):
        if found.setdefault(column.name, column) is not column:
            raise InputError(
                f"{model.scenario.name}: two columns would be named {column.name}. Rename that body or part."
            )
    return found
