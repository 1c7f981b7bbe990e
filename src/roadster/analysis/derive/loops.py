"""The equations f(q) = 0 that the tree of joints leaves to be met: its loops', and those that keep a body planar."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy.linalg import null_space, qr

from roadster.analysis.derive.frames import WORLD, Frame
from roadster.analysis.derive.linkage import Linkage, X, Y, Z
from roadster.analysis.derive.polynomials import simplified
from roadster.analysis.derive.sheet import Expression, Owner
from roadster.orientation import Floats
from roadster.scenario import Scenario

# A singular value below this share of the largest is rounding: its equation repeats the others.
RANK = 1e-7
_STEP, _ITERATIONS = 0.1, 40


class Closure(NamedTuple):
    suffix: str  # tells it from the others of its owner
    owner: Owner
    value: Expression
    label: str


def needs_coordinate(scenario: Scenario, name: str) -> bool:
    """Whether some law depends on a joint's coordinate."""
    joint = scenario.joints[name]
    own = (joint.stiffness, joint.damping, joint.friction, joint.limits, joint.follows, joint.commands)
    leads = any(other.follows and other.follows.joint == name for other in scenario.joints.values())
    return joint.has_coordinate and (any(own) or leads)


def closures(linkage: Linkage, closing: Sequence[str]) -> list[Closure]:
    """Without those that hold whatever the coordinates are."""
    found = [
        Closure(index, (name,), value, f"{name} closes a loop")
        for name in closing
        for index, value in _of_joint(linkage, name)
    ]
    for name, body in linkage.bodies.items():
        if body.planar:
            side = linkage.places[name].frames[0].direction(Y)
            offset = linkage.centres[name].within()[1]
            values = {"y": offset - offset.xreplace(dict.fromkeys(linkage.coordinates, 0))}
            values |= {str(n): side.dot(WORLD.direction(axis)) for n, axis in enumerate((X, Z), 1)}
            found += [Closure(index, (name,), value, f"{name} stays planar") for index, value in values.items()]
    found = [each._replace(value=simplified(each.value)) for each in found]
    return [each for each in found if each.value.has(*linkage.coordinates)]


def _of_joint(linkage: Linkage, name: str) -> Iterator[tuple[str, Expression]]:
    sheet, joint, geometry, owner = linkage.sheet, linkage.joints[name], linkage.geometry[name], (name,)
    kind, point, other = joint.kind, linkage.end(name, joint.to), linkage.places[joint.to].frames[0]
    if needs_coordinate(linkage.scenario, name):
        kind, (point, other) = "weld", linkage.moved(name, joint.to)
    span, own = linkage.end(name, joint.body) - point, linkage.places[joint.body].frames[0]
    axis, second = np.array(geometry.axis, float), np.array(geometry.second_axis, float)
    if kind == "rod":
        yield "l", (span.dot(span) - sheet.parameter("l", owner, geometry.length) ** 2) / 2
        return
    if kind not in ("weld", "ball"):
        other = other.along(axis, sheet, owner)
    if kind in ("slider", "cylinder"):
        yield from zip("uv", (span.dot(other.direction(way)) for way in other.across(axis)), strict=True)
    else:
        yield from zip("xyz", span.within(span.shared_turns()), strict=True)
    pairs: list[tuple[Floats, Floats]] = []  # of a direction in `body` and one in `to` that stay square
    if kind == "universal":
        own, pairs = own.along(second, sheet, owner), [(second, axis)]
    elif kind in ("hinge", "cylinder"):
        own, pairs = own.along(axis, sheet, owner), [(axis, way) for way in other.across(axis)]
    elif kind != "ball":
        own, pairs = own.aligned(other.basis, sheet, owner), _square_pairs(other)
    for number, (first, way) in enumerate(pairs, 1):
        yield str(number), own.direction(first).dot(other.direction(way))


def _square_pairs(frame: Frame) -> list[tuple[Floats, Floats]]:
    return [(frame.basis[index - 1], frame.basis[index]) for index in range(3)]


def ordinary_pose(linkage: Linkage, values: Sequence[Expression]) -> Floats:
    """Coordinates near the start's that meet the equations. The start itself may be a singular position."""
    pose = np.array([linkage.start[q] for q in linkage.coordinates])
    step = _STEP * np.sin(1.0 + np.arange(len(pose)) ** 2)
    if not values:
        return np.asarray(pose + step)
    column = linkage.sheet.with_parameters(sp.Matrix(values))
    evaluate = sp.lambdify([linkage.coordinates], [column, column.jacobian(linkage.coordinates)], cse=True)
    free = null_space(evaluate(pose)[1], RANK)
    moved = pose + free @ (free.T @ step)
    for _ in range(_ITERATIONS):
        misses, slopes = evaluate(moved)
        if np.abs(misses).max() < 1e-13 * max(1.0, np.abs(slopes).max()):
            return np.asarray(moved)
        moved = moved - np.linalg.lstsq(slopes, misses.ravel(), rcond=1e-10)[0]
    return pose


def independent(rows: Floats) -> list[int]:
    """As many of the rows as do not repeat each other."""
    triangle, order = qr(rows.T, mode="r", pivoting=True)
    sizes = np.abs(np.diag(triangle))
    return sorted(order[: int((sizes > RANK * sizes.max(initial=0.0)).sum())].tolist())
