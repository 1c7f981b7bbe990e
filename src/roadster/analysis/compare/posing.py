"""What the engine's geometry says of poses that it did not reach: gaps, clearances, and where joints put bodies.

Each pose is the start of a run that is sampled once, so the shapes are measured by the very code that simulates them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roadster.analysis.coordinates import started_at
from roadster.elements.contacts import SHAPE_KEYS
from roadster.errors import InputError
from roadster.orientation import Floats, euler_from_matrix, quat_to_matrix
from roadster.packing.columns import all_columns
from roadster.packing.machine import Machine, Selection
from roadster.packing.model import pack
from roadster.results.outcomes import outcome_words
from roadster.scenario import Body, Scenario
from roadster.scenario.model import validate
from roadster.scenario.section import source
from roadster.scenario.variation import vary
from roadster.scenario.world import is_obstacle

Poses = Mapping[str, tuple[Floats, Floats]]  # by body: positions and quaternions

CORNER = "hull-corner-"
_RUN = {"duration": 1e-9, "sample": 1e-9}
_POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")


def _at_start(stage: Scenario, stated: Mapping[str, Floats], endings: tuple[str, ...]) -> dict[str, Floats]:
    """The columns with these endings, for each set of values. NaN where a scenario cannot start so."""
    variation = vary(stage, stated=stated)
    model = pack(variation.actual, variation.nominal, variation.count, ghost=True)
    columns = {name: column for name, column in all_columns(model).items() if name.endswith(endings)}
    words, outcomes = sorted({word for column in columns.values() for word in column.words}), outcome_words(model)
    samples, possible = np.full((len(words), variation.count), np.nan), variation.possible(model.problems)
    for row in np.flatnonzero(possible) if words else ():
        machine = Machine(model).load(model.varied[row : row + 1], 100, outcomes).mirror()
        sample = machine.sample(np.zeros(1), Selection(words))
        machine.finish()
        samples[:, row] = sample[:, 0] if machine.count("sample_count") else np.nan
    values = dict(zip(words, samples, strict=True))
    return {
        name: np.asarray(column.derive(*map(values.get, column.words))) if column.derive else values[column.words[0]]
        for name, column in columns.items()
    }


def _posed(scenario: Scenario, poses: Poses, obstacles: bool, endings: tuple[str, ...]) -> dict[str, Floats]:
    """Among the obstacles with their hulls, or among the other surfaces with their contacts as the weakest springs."""

    def chosen(surfaces: Mapping[str, Any]) -> dict[str, Any]:
        kept = {name: own for name, own in surfaces.items() if is_obstacle(own) == obstacles}
        return {name: own if own.joins in kept else source(own) | {"joins": None} for name, own in kept.items()}

    def parts(body: Body) -> dict[str, Any]:
        if obstacles:
            return {"hull": body.hull, "size": body.size}
        shapes = {
            name: {k: v for k, v in source(own).items() if k in SHAPE_KEYS} for name, own in body.contacts.items()
        }
        shapes |= {f"{CORNER}{index}": {"at": at} for index, at in enumerate(body.hull.points if body.hull else ())}
        return {"contacts": {name: shape | {"stiffness": 1e-6} for name, shape in shapes.items()}, "fans": body.fans}

    bodies, stated = {}, dict[str, Floats]()
    for index, (name, (position, quaternion)) in enumerate(poses.items()):
        body, labels = scenario.bodies[name], [f"posed_{index}_{axis}" for axis in range(6)]
        stated |= dict(zip(labels, [*position.T, *euler_from_matrix(quat_to_matrix(quaternion)).T], strict=True))
        formulas = [f"= {label}" for label in labels]
        place = {"position": formulas[:3], "attitude": formulas[3:], "com": body.mass_properties()[1]}
        bodies[name] = {"mass": 1, "inertia": 1, "surfaces": chosen(body.surfaces), **place, **parts(body)}
    parameters = {**scenario.parameters, **{label: float(values[0]) for label, values in stated.items()}}
    world: dict[str, Any] = {"parameters": parameters, "drawn": scenario.drawn, "surfaces": chosen(scenario.surfaces)}
    stage = validate(world | {"run": _RUN, "bodies": bodies}, lambda path: scenario.name)
    return _at_start(stage, stated, endings)


def gaps_at(scenario: Scenario, poses: Poses) -> dict[str, Floats]:
    """The gap columns of contacts, fans and hulls' corners, and the angles along arcs. Obstacles do not count."""
    return _posed(scenario, poses, False, ("_gap", "_angle"))


def clearances_at(scenario: Scenario, poses: Poses) -> dict[str, Floats]:
    return _posed(scenario, poses, True, ("_clearance",))


def poses_of_joints(scenario: Scenario, positions: Mapping[str, Floats], path: str) -> dict[str, Floats]:
    """Each body's position and quaternion columns, and each joint's coordinate, with some joints at these."""
    started = started_at(scenario, "position", {name: float(values[0]) for name, values in positions.items()})
    free = [name for name in positions if started.joints[name].position is not None]
    changes: dict[str, Any] = {f"run.{key}": value for key, value in _RUN.items()}
    for index, name in enumerate(free):
        changes[f"parameters.posed_{index}"] = float(positions[name][0])
        changes[f"joints.{name}.position"] = f"= posed_{index}"
    stated = {f"posed_{index}": positions[name] for index, name in enumerate(free)}
    found = _at_start(started.changed(changes), stated, (*(f"_{part}" for part in _POSE), "_position", "_length"))
    wanted = [f"{body}_{part}" for body in scenario.bodies for part in _POSE]
    wanted += [f"{joint}_{part}" for joint in scenario.joints for part in ("position", "length")]
    if not free or not all(np.isfinite(found[name]).all() for name in wanted if name in found):
        raise InputError(f"{path}: the mechanism cannot take all of these positions. `roadster compare` shows where.")
    return {name: found[name] for name in wanted if name in found}
