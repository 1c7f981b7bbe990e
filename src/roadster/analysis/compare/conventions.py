"""Mistakes of convention: other ways to read a file whose motion may be right."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from roadster.analysis.compare.poses import Pose, Poses, Tolerance, first_beyond, misfit
from roadster.orientation import UPRIGHT, Floats, quat_from_euler, quat_multiply, quat_normalize
from roadster.scenario.tables.trajectory import Trajectory


class Mistake(NamedTuple):
    name: str
    text: str


class Misreading(Mistake):
    """One of convention: the table's numbers do not mean what its headings say."""


class Reading(NamedTuple):
    mistakes: tuple[Mistake, ...]
    poses: Poses


DEGREES: Mistake = Misreading(
    "degrees", "The angles are in degrees. Write radians, or head the column like `theta [deg]`."
)
_ORDER = Misreading("quaternion order", "The quaternion has its scalar last. Write qw, qx, qy, qz.")
_INVERSE = Misreading(
    "frames swapped", "The quaternion turns world vectors into the body. Write its conjugate, which is body to world."
)
_UPRIGHT = Misreading(
    "upright attitude",
    "The quaternion takes [1, 0, 0, 0] for upright. With body z down and world z up, upright is [0, 1, 0, 0].",
)
_SEQUENCE = Misreading("angle order", "Roll and yaw are in each other's columns.")
_ORIGIN = Misreading("another origin", "Positions are measured from another origin, or the run starts somewhere else.")
_UNITS = {"millimetres": 1e-3, "centimetres": 1e-2, "feet": 0.3048}
_POSITIVE = {
    "x": "forward",
    "y": "to the left",
    "z": "up",
    "roll": "right side down",
    "pitch": "nose up",
    "yaw": "turning right",
}


def _flips(names: str, usable: tuple[bool, ...]) -> Iterator[tuple[tuple[Mistake, ...], Floats]]:
    for signs in itertools.product(*((1.0, -1.0) if use else (1.0,) for use in usable)):
        flipped = [name for name, sign in zip(names.split(), signs, strict=True) if sign < 0]
        texts = (f"The sign of {name} is flipped. Here positive {name} is {_POSITIVE[name]}." for name in flipped)
        yield tuple(Misreading("flipped sign", text) for text in texts), np.array(signs)


def _positions(file: Trajectory, start: Floats) -> Iterator[tuple[tuple[Mistake, ...], Pose]]:
    units: list[tuple[tuple[Mistake, ...], float]] = [((), 1.0)]
    units += [
        ((Misreading("length unit", f"Lengths are in {unit}. Write metres, or state the unit in the heading."),), size)
        for unit, size in _UNITS.items()
    ]
    for (unit, size), (flips, signs) in itertools.product(units, _flips("x y z", file.known_axes)):
        position = file.position * size * signs
        yield (*unit, *flips), Pose(position, None, file.known_axes)
        yield (*unit, *flips, _ORIGIN), Pose(position - position[0] + start, None, file.known_axes)


def _from_angles(file: Trajectory, angles: Floats) -> Iterator[tuple[tuple[Mistake, ...], Pose]]:
    spatial = file.angles is not None
    ways = itertools.product(range(2 - file.angle_unit_stated), range(1 + spatial))
    for (degrees, swapped), (flips, signs) in itertools.product(
        ways, _flips("roll pitch yaw", (spatial, True, spatial))
    ):
        read = (angles[:, ::-1] if swapped else angles) * signs * (np.pi / 180 if degrees else 1)
        yield (*[DEGREES] * degrees, *[_SEQUENCE] * swapped, *flips), Pose(None, quat_from_euler(*read.T))


def _from_quaternion(written: Floats) -> Iterator[tuple[tuple[Mistake, ...], Pose]]:
    for last, inverse, level in itertools.product(range(2), range(2), range(3)):
        read = quat_normalize(np.roll(written, last, axis=1)) * ((1, -1, -1, -1) if inverse else 1)
        if level:  # Either the world's z is down too, or the body's is up.
            read = quat_multiply(UPRIGHT, read) if level == 1 else quat_multiply(read, UPRIGHT)
        yield (*[_ORDER] * last, *[_INVERSE] * inverse, *[_UPRIGHT] * bool(level)), Pose(None, read)


def written_angles(file: Trajectory) -> Floats | None:
    return file.angles if file.theta is None else file.theta[:, None] * (0.0, 1.0, 0.0)


def _attitudes(file: Trajectory) -> Iterator[tuple[tuple[Mistake, ...], Pose]]:
    if file.quaternion is not None:
        return _from_quaternion(file.quaternion)
    angles = written_angles(file)
    return iter(()) if angles is None else _from_angles(file, angles)


def as_written(files: Mapping[str, Trajectory]) -> Reading:
    attitudes = {name: next(_attitudes(file), ((), Pose(None, None)))[1] for name, file in files.items()}
    return Reading((), {name: Pose(f.position, attitudes[name].quaternion, f.known_axes) for name, f in files.items()})


def _longest_lasting(options: list[tuple[tuple[Mistake, ...], Pose]], truth: Pose, tolerance: Tolerance) -> int:
    """The option that agrees for longest. Each further mistake must earn its place by a tenth of the rows."""
    errors = [misfit({"": read}, {"": truth}, tolerance) for _, read in options]
    lasts = np.array([first_beyond(error) / len(error) for error in errors])
    return int(np.argmax(lasts + 0.3 * (lasts == 1) - 0.1 * np.array([len(mistakes) for mistakes, _ in options])))


def best_reading(files: Mapping[str, Trajectory], truth: Poses, tolerance: Tolerance) -> Reading:
    """Position and attitude have their own conventions, so each is searched alone."""
    mistakes: list[Mistake] = []
    poses = {}
    for name, file in files.items():
        start, chosen = truth[name].position, []
        assert start is not None
        for options in (list(_positions(file, start[0])), list(_attitudes(file))):
            found, read = options[_longest_lasting(options, truth[name], tolerance)] if options else ((), None)
            mistakes += found
            chosen.append(read or Pose(None, None))
        poses[name] = Pose(chosen[0].position, chosen[1].quaternion, file.known_axes)
    return Reading(tuple(dict.fromkeys(mistakes)), poses)
