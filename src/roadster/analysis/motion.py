"""Measures of motion that verification and comparison share."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from roadster.orientation import Floats, matrix_from_euler, quat_to_matrix
from roadster.results import Result
from roadster.scenario import Body, Scenario
from roadster.scenario.inertia import singular
from roadster.scenario.mechanism.keys import Joint
from roadster.scenario.quantities import Vector

Columns = Result | Mapping[str, Floats]


def stacked(columns: Columns, prefix: str, names: str) -> Floats:
    return np.stack([columns[prefix + name] for name in names.split()], axis=-1)


def pose(columns: Columns, body: str) -> tuple[Floats, Floats]:
    """A body's positions and quaternions."""
    return stacked(columns, f"{body}_", "x y z"), stacked(columns, f"{body}_", "qw qx qy qz")


def rotation(columns: Columns, body: str) -> Floats:
    """A body's body-to-world matrices."""
    return quat_to_matrix(stacked(columns, f"{body}_", "qw qx qy qz"))


def weighed(columns: Columns, name: str, body: Body) -> tuple[Floats, Floats, Floats]:
    """A body's mass, centre of mass (measured like `at`) and inertia at each time."""
    mass, com, inertia = body.mass_properties({tank: columns[f"{name}_{tank}_propellant"] for tank in body.tanks})
    rows = np.stack(
        np.broadcast_arrays(columns["t"], mass, *com, *(entry for row in inertia for entry in row)), axis=-1
    )
    return rows[:, 1], rows[:, 2:5], rows[:, 5:].reshape(-1, 3, 3)


def datum(columns: Columns, name: str, body: Body) -> Floats:
    """The path of the point of a body that starts as its centre of mass. Only tanks move that centre away."""
    centre = stacked(columns, f"{name}_", "x y z")
    if not body.tanks:
        return centre
    offset = stacked(columns, f"{name}_", "com_x com_y com_z") - body.mass_properties()[1]
    return np.asarray(centre - np.einsum("nij,nj->ni", rotation(columns, name), offset))


def release_times(result: Result) -> dict[str, float]:
    """When each joint that was released let go."""
    joints = result.scenario.joints
    released = (event for event in result.events if event.kind == "release" and event.part in joints)
    return {e.part: e.t for e in released if joints[e.part].releases and joints[e.part].body == e.body}


def turning_axis(columns: Columns, body: str) -> str:
    """The axis about which a body turns furthest. Pitch wins a tie."""
    return max(("pitch", "roll", "yaw"), key=lambda axis: np.ptp(columns[f"{body}_{axis}_turns"]).round(3))


def body_length(body: Body) -> float:
    """Its longest side, or else twice its radius of gyration. A particle has neither, and is given a metre."""
    mass, _, inertia = body.mass_properties()
    gyration = float(np.sqrt(np.trace(inertia) / (2 * mass))) if mass else 0.0
    return max(body.size) if body.size else 2 * gyration or 1.0


def length_in(scenario: Scenario, name: str) -> float:
    """A body's length; or for a jointed particle, the distance to the furthest end of its joints."""
    body = scenario.bodies[name]
    ends = [end for joint in joints_on(scenario, name).values() for end in joint.geometry(scenario.bodies)[:2]]
    reach = max((math.dist(end, body.position) for end in ends), default=0.0)
    return reach if reach and not body.size and not np.any(body.mass_properties()[2]) else body_length(body)


def is_mechanism(scenario: Scenario) -> bool:
    """Whether its joints do more than launch its bodies, as a rail or the bolts between two stages do."""
    launchers = ("slider", "cylinder", "weld", "spring")
    return any(not joint.releases or joint.kind not in launchers for joint in scenario.joints.values())


def joints_on(scenario: Scenario, name: str) -> dict[str, Joint]:
    return {label: joint for label, joint in scenario.joints.items() if name in (joint.body, joint.to)}


def is_free_solid(scenario: Scenario, name: str) -> bool:
    """Whether a body has no joints, and an inertia about every axis: whether Euler's equations alone turn it."""
    return not joints_on(scenario, name) and not singular(scenario.bodies[name].mass_properties()[2])


def carried(scenario: Scenario, columns: Columns, name: str | None, point: Vector) -> tuple[Floats, Floats]:
    """Where a point of the stated pose has gone with a body or the world, and the rotations since that pose."""
    if name is None:
        return np.tile(point, (len(columns["t"]), 1)), np.tile(np.eye(3), (len(columns["t"]), 1, 1))
    body = scenario.bodies[name]
    turn = rotation(columns, name) @ matrix_from_euler(*body.attitude).T
    return datum(columns, name, body) + turn @ np.subtract(point, body.position), turn


def extent(scenario: Scenario, name: str, positions: Floats) -> float:
    """The length against which an error of position is judged: that of the path, or of the body if that is more."""
    return max(float(np.linalg.norm(np.ptp(positions, axis=0))), length_in(scenario, name))


def without_stops(scenario: Scenario) -> Scenario:
    """For work that must follow a run up to a given time."""
    paths = [
        f"bodies.{n}.events.{e}.stop" for n, body in scenario.bodies.items() for e in body.events if body.events[e].stop
    ]
    return scenario.changed(dict.fromkeys(paths, False)) if paths else scenario


def with_solver(scenario: Scenario, **settings: Any) -> Scenario:
    """The scenario with another method, tolerance, step or duration, and few samples."""
    duration = settings.setdefault("duration", scenario.run.duration)
    settings = {"sample": duration / 1000} | settings
    return scenario.changed({f"run.{key}": value for key, value in settings.items()})
