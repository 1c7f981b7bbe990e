"""Where every body starts, and how fast, once the joints have their stated positions and velocities.

Any number may be an array over runs. A vector is a tuple of three, and a matrix a tuple of its columns.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from roadster.orientation import (
    FLIP,
    UPRIGHT,
    Floats,
    euler_from_matrix,
    is_turned,
    matrix_from_euler,
    quat_from_euler,
    quat_rate,
    quat_to_matrix,
)
from roadster.scenario import inertia
from roadster.scenario.body import Body
from roadster.scenario.mechanism.closure import Closure, small_turn
from roadster.scenario.mechanism.keys import RIGID, Joint
from roadster.scenario.mechanism.linkage import Linkage, Pose, stacked_vectors, times
from roadster.scenario.mechanism.massless import GUIDED, Masses
from roadster.scenario.mechanism.positions import Placing
from roadster.scenario.mechanism.tree import Assembly, geared_bodies, spanning_tree
from roadster.scenario.mechanism.velocities import Launching
from roadster.scenario.model import Scenario
from roadster.scenario.quantities import leaves

Entries = tuple[Any, ...]


@dataclass(frozen=True)
class BodyStart:
    position: Entries  # of the centre of mass, in the world
    velocity: Entries
    attitude: Entries  # roll, pitch and yaw
    rates: Entries  # in body axes
    turned: Entries | None = None  # the quaternion of a body that was moved, since angles lose digits near the vertical

    @cached_property
    def quaternion(self) -> Entries:
        """Scalar first."""
        if not (self.turned or is_turned(self.attitude)):
            return UPRIGHT
        return self.turned or tuple(np.moveaxis(quat_from_euler(*map(np.nan_to_num, self.attitude)), -1, 0))

    @cached_property
    def R(self) -> tuple[Entries, ...]:
        """From body axes to the world's."""
        if self.quaternion is UPRIGHT:
            return tuple(map(tuple, FLIP.tolist()))
        matrix = quat_to_matrix(np.stack(np.broadcast_arrays(*self.quaternion), axis=-1))
        return tuple(map(tuple, np.moveaxis(matrix, (-1, -2), (0, 1))))


@dataclass(frozen=True)
class Start:
    bodies: dict[str, BodyStart]
    positions: dict[str, Any]  # of each hinge and slider
    velocities: dict[str, Any]
    problems: dict[str, Any] = field(default_factory=dict)  # for each fault, the runs that cannot start


def assemble(scenario: Scenario) -> Start:
    """An assembly that states nothing keeps its bodies' own numbers, untouched."""
    joints = scenario.joints
    bodies = {name: BodyStart(b.position, b.velocity, b.attitude, b.rates) for name, b in scenario.bodies.items()}
    zeros = {name: 0.0 for name, joint in joints.items() if joint.has_coordinate}
    start = Start(bodies, zeros, dict(zeros))
    with np.errstate(all="ignore"):
        for assembly in spanning_tree(scenario, RIGID | {"rope"}, geared_bodies(scenario)) if joints else ():
            if assembly.joints:
                _assemble(scenario, assembly, start)
    return start


def _assemble(scenario: Scenario, assembly: Assembly, start: Start) -> None:
    joints = [scenario.joints[name] for name in assembly.joints]
    bodies = [scenario.bodies[link.body] for link in assembly.links]
    moves = any(_leaves_stated_pose(joint, scenario) for joint in joints)
    speeds = [joint.velocity for joint in joints if joint.velocity is not None]
    speeds += [entry for body in bodies for entry in (*body.velocity, *body.rates)]
    launches = any(map(_ever, speeds))
    light = _has_light_body(bodies)
    doubtful = light and (any(j.kind in GUIDED for j in joints) or any(_ever(body.mass == 0) for body in bodies))
    if not (moves or launches or doubtful):
        return
    linkage = Linkage(scenario, assembly)
    closure, values = Closure(linkage), np.zeros((1, len(linkage.turns)))
    if moves:
        placing = Placing(closure)
        values = placing.values
        _note(start, placing.problems)
    angles = stacked_vectors([body.attitude for body in bodies])
    others = [*speeds, *(entry for body in bodies for _, entry in leaves(body.mass_properties()) if light)]
    runs = max(len(values), closure.runs, len(angles), *map(np.size, others))
    pose = Pose(linkage, np.broadcast_to(values, (runs, values.shape[1])))
    attitudes = pose.turned(linkage.body_frames) @ matrix_from_euler(*np.moveaxis(angles, -1, 0))
    masses = Masses(closure, pose, attitudes) if light else None
    if masses and doubtful:
        _note(start, masses.problems())
    if moves:
        _write_pose(start, pose, attitudes)
    if launches:
        launching = Launching(closure, pose, attitudes)
        _note(start, launching.problems)
        velocities, spins = pose.motion(launching.rates)
        rates = times(attitudes.swapaxes(-1, -2), masses.without_idle_spin(spins) if masses else spins)
        _write_motion(start, linkage, launching.rates, velocities, rates)


def _ever(value: Any) -> bool:
    """Whether it is true, or other than zero, in some run."""
    return bool(value.any() if isinstance(value, np.ndarray) else value)


def _leaves_stated_pose(joint: Joint, scenario: Scenario) -> bool:
    if joint.length is not None:
        excess = joint.geometry(scenario.bodies).distance - joint.length
        return _ever(excess > 0 if joint.kind == "rope" else excess)
    least, greatest = joint.limits or (0.0, 0.0)
    wishes = (joint.position, joint.follows and joint.follows.offset, least > 0, greatest < 0)
    return any(map(_ever, wishes))


def _has_light_body(bodies: list[Body]) -> bool:
    """Whether any lacks mass, or inertia about some axis."""
    return any(_ever((mass == 0) | inertia.singular(tensor)) for mass, _, tensor in map(Body.mass_properties, bodies))


def _note(start: Start, problems: dict[str, Any]) -> None:
    start.problems.update({message: runs if len(runs) > 1 else runs[0] for message, runs in problems.items()})


def _entries(array: Floats) -> Entries:
    """[run, entry] as a tuple of numbers, or of arrays over runs."""
    return tuple(array.T) if len(array) > 1 else tuple(array[0].tolist())


def _write_pose(start: Start, pose: Pose, attitudes: Floats) -> None:
    linkage = pose.linkage
    centres = pose.placed(linkage.body_frames, linkage.centres)
    angles = euler_from_matrix(attitudes)
    rough = quat_from_euler(*np.moveaxis(angles, -1, 0))
    quaternions = rough + quat_rate(rough, small_turn(quat_to_matrix(rough).swapaxes(-1, -2) @ attitudes))
    for index, name in enumerate(linkage.bodies):
        position, attitude, turned = (_entries(array[:, index]) for array in (centres, angles, quaternions))
        start.bodies[name] = replace(start.bodies[name], position=position, attitude=attitude, turned=turned)
    _write_joints(start.positions, linkage, pose.values)


def _write_motion(start: Start, linkage: Linkage, of_joints: Floats, velocities: Floats, rates: Floats) -> None:
    for index, (name, body) in enumerate(linkage.bodies.items()):
        found = {"velocity": _entries(velocities[:, index]), "rates": _entries(rates[:, index])}
        start.bodies[name] = replace(start.bodies[name], **{k: v for k, v in found.items() if not body.states(k)})
    _write_joints(start.velocities, linkage, of_joints)


def _write_joints(table: dict[str, Any], linkage: Linkage, values: Floats) -> None:
    entries = _entries(values)
    table.update({name: entries[column] for name, column in linkage.column.items() if name in table})
