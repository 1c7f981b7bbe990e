"""Starting a body at rest on its supports.

Its height, roll and pitch are moved to the least potential energy of the springs and the weight, by Gauss-Newton steps
over all runs at once. Each support stands on the plane of the ground below it, which is sought again once it has moved.
A shape bears on its corners or its rim. These stiffen step by step, so that a whole face finds the ground.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from roadster.packing import vectors
from roadster.packing.arena import Number
from roadster.packing.ground import Footing, Ground, level_of
from roadster.packing.vectors import Matrix, Vector, attitude_matrix
from roadster.scenario import Body, Contact, Scenario
from roadster.scenario.geometry import corners_of

_STEPS = 200
_ROUNDS = 8  # of seeking the ground again
_CONVERGED = 1e-13  # metres or radians
_LONGEST_TURN = 0.2  # radians in one step
_SOFTEST, _HARDEST = 0.02, 1e-11  # how far a shape sinks at first, and a rigid one at last, in the body's reach
_RIM_POINTS = 4  # on which a flat rim bears, as in the engine
_BUMP = 1e-6  # of the body's reach: ground that stands this far into a face is in the way


class _Support(NamedTuple):
    contact: Contact
    arm_B: Vector
    radius: Number
    axis_B: Vector | None = None  # of a rim that stands on its lowest point
    used: Number = True

    def foot(self, R: Matrix, normal: Vector) -> tuple[Vector, Number]:
        """From the centre of mass to a ball that touches where it does, and that ball's radius."""
        arm = vectors.apply(R, self.arm_B)
        if self.axis_B is None:
            return arm, self.radius
        axis = vectors.apply(R, self.axis_B)
        down = vectors.unit(vectors.cross(axis, vectors.cross(axis, normal)))
        return vectors.add(arm, vectors.scale(down, self.radius)), 0.0


def _supports(contact: Contact, com: Vector, R: Matrix) -> Iterator[_Support]:
    middle = vectors.subtract(contact.at, com)
    if contact.form == "ball":
        yield _Support(contact, middle, contact.radius)
    elif contact.axis is None:
        for corner in np.moveaxis(corners_of(contact), -2, 0):
            yield _Support(contact, vectors.add(middle, vectors.components(corner)), contact.radius)
    else:
        axis = vectors.unit(contact.axis)
        upward = vectors.apply(R, axis)[2]
        rolls, half = abs(upward) < 0.5**0.5, vectors.or_else(contact.width, 0.0) / 2
        for side in (1.0,) if contact.width is None else (1.0, -1.0):
            yield _Support(contact, vectors.add(middle, vectors.scale(axis, side * half)), contact.radius, axis, rolls)
        end = vectors.subtract(middle, vectors.scale(axis, np.sign(upward) * half))
        first = vectors.unit(vectors.cross(axis, (abs(axis[0]) < 0.5, abs(axis[0]) >= 0.5, 0.0)))
        for angle in np.arange(_RIM_POINTS) * 2 * np.pi / _RIM_POINTS:
            spoke = vectors.add(
                *map(vectors.scale, (first, vectors.cross(axis, first)), (np.cos(angle), np.sin(angle)))
            )
            yield _Support(contact, vectors.add(end, vectors.scale(spoke, contact.radius)), 0.0, None, ~rolls)


class _Stance:
    """A body on its way to rest."""

    def __init__(self, body: Body, scenario: Scenario) -> None:
        mass, com, _ = body.mass_properties()
        self.body, self.attitude, self.R = body, body.attitude, attitude_matrix(body.attitude)
        own = (support for contact in body.contacts.values() for support in _supports(contact, com, self.R))
        self.supports = [support for support in own if support.used is True or np.any(support.used)]
        self.reach = vectors.largest([vectors.norm(support.arm_B) + support.radius for support in self.supports])
        self.ground = Ground(scenario.surfaces, body.position, 1.001 * self.reach)
        self.springs = [n for n, support in enumerate(self.supports) if support.contact.stiffness is not None]
        shaped = [support.contact.form != "ball" for support in self.supports]
        # Rigid points and balls alone keep the stated attitude.
        self.bearers = self.springs or list(range(len(shaped))) * any(shaped)
        self.stiffens = any(shaped[n] for n in self.bearers)
        self.weight = mass * (scenario.world.gravity if self.springs else 1.0)
        self.footings = self._footings()
        self.z = self.touching(range(len(self.supports)))

    def _under(self, arm: Vector, radius: Number) -> Footing:
        return self.ground.under(self.body.position[0] + arm[0], self.body.position[1] + arm[1], radius)

    def _footings(self) -> list[Footing]:
        if self.ground.is_one_plane:
            return [self._under(vectors.ZERO, 0.0)] * len(self.supports)
        return [self._under(vectors.apply(self.R, support.arm_B), support.radius) for support in self.supports]

    def _level(self, arm: Vector, radius: Number, footing: Footing) -> Number:
        """The height of the centre of mass at which a ball of the body touches. NaN where it has no ground."""
        x, y, _ = vectors.add(self.body.position, arm)
        return level_of(footing, x, y) + radius / np.float64(footing.normal[2]) - arm[2]

    def touching(self, chosen: Sequence[int]) -> Number:
        """The height at which the first of some supports touches."""
        height: Number = np.nan
        for support, footing in ((self.supports[n], self.footings[n]) for n in chosen):
            level = self._level(*support.foot(self.R, footing.normal), footing)
            height = np.fmax(height, level if support.used is True else np.where(support.used, level, np.nan))
        return height

    def _move(self, step: int, cap: Number) -> Vector:
        """Of the height, the roll and the pitch. No support is stiffer than the cap."""
        yaw = self.attitude[2]
        pitch_axis = (-np.sin(yaw), -np.cos(yaw), 0.0)
        force, stiffness = (-self.weight, 0.0, 0.0), [vectors.ZERO] * 3
        for support, footing in ((self.supports[n], self.footings[n]) for n in self.bearers):
            arm, radius = support.foot(self.R, footing.normal)
            depth = self._level(arm, radius, footing) - self.z
            lever = vectors.scale(vectors.cross(arm, footing.normal), 1 / np.float64(footing.normal[2]))
            lifts = (1.0, 0.0 if self.body.planar else vectors.dot(lever, self.R[0]), vectors.dot(lever, pitch_axis))
            spring = np.minimum(vectors.or_else(support.contact.stiffness, np.inf), cap) * support.used
            # At first all points and balls bear, bar those over a drop.
            bearing = (depth > 0) | ((step == 0 and not self.stiffens) & (depth > -self.reach))
            force = vectors.add(force, vectors.scale(lifts, np.where(bearing, spring * depth, 0.0)))
            near = 1e-3 * (depth > -self.weight / spring * 1e3) if self.stiffens else 1e-3
            weight = spring * np.where(bearing, 1.0, near)
            stiffness = [vectors.add(stiffness[i], vectors.scale(lifts, weight * lifts[i])) for i in range(3)]
        damped = tuple(
            vectors.add(stiffness[i], vectors.scale(vectors.IDENTITY[i], 1e-9 * stiffness[0][0])) for i in range(3)
        )
        return vectors.apply(vectors.symmetric_inverse(damped), force)

    def balance(self, moving: Number) -> Number:
        """Returns the runs that have not come to rest."""
        for step in range(_STEPS):
            if not moving.any():
                break
            sag = max(_SOFTEST * 0.5**step, _HARDEST) if self.stiffens else _HARDEST
            move = self._move(step, self.weight / (sag * self.reach) if self.stiffens else np.inf)
            share = _LONGEST_TURN / np.maximum(abs(move[1]) + abs(move[2]), _LONGEST_TURN)
            moves = (np.where(moving, entry * share, 0.0) for entry in move)
            self.z, roll, pitch = vectors.add((self.z, *self.attitude[:2]), tuple(moves))
            self.attitude = roll, pitch, self.attitude[2]
            self.R = attitude_matrix(self.attitude)
            moving = moving & ((vectors.norm(move) > _CONVERGED * (1 + abs(self.z))) | (step == 0) | (sag > _HARDEST))
        return moving

    def find_ground(self) -> Number:
        """Returns the runs in which it is not where it was taken to be."""
        shifted: Number = np.bool_(False)
        if not self.ground.is_one_plane:
            earlier, self.footings = self.footings, self._footings()
            for support, *footings in zip(self.supports, earlier, self.footings, strict=True):
                before, after = (self._level(*support.foot(self.R, each.normal), each) for each in footings)
                shifted = shifted | (abs(after - before) > 1e-10 * self.reach) | (np.isnan(after) != np.isnan(before))
        return shifted

    def is_sunk(self) -> Number:
        """Whether a spring is pressed past the middle of a box, or uneven ground rises between a shape's corners."""
        sunk: Number = False
        for support, footing in ((self.supports[n], self.footings[n]) for n in self.springs):
            depth = self._level(support.foot(self.R, footing.normal)[0], 0.0, footing) - self.z
            sunk = sunk | (depth * footing.normal[2] > footing.deepest)
        for contact in () if self.ground.is_one_plane else self.body.contacts.values():
            own = [n for n, support in enumerate(self.supports) if support.contact is contact]
            if len(own) > 1:
                feet = [self.supports[n].foot(self.R, self.footings[n].normal) for n in own]
                allowed = np.fmax(self.touching(own), self.z) + _BUMP * self.reach
                lowest = sorted(feet, key=lambda foot: np.mean(foot[0][2]))[:8]
                for (first, radius), (second, _) in combinations(lowest, 2):
                    for share in (0.25, 0.5, 0.75):
                        arm = vectors.add(vectors.scale(first, share), vectors.scale(second, 1 - share))
                        sunk = sunk | (self._level(arm, radius, self._under(arm, radius)) > allowed)
        return sunk


def settle(body: Body, scenario: Scenario) -> tuple[Vector, Vector, Number]:
    """The position and attitude of rest, and the runs in which there is none."""
    stance = _Stance(body, scenario)
    moving: Number = np.bool_(bool(stance.bearers))
    restless: Number = np.bool_(False)
    for _ in range(_ROUNDS):
        if not moving.any():
            break
        restless = stance.balance(moving) | (restless & ~moving)
        moving = stance.find_ground()
    rigid = [n for n in range(len(stance.supports)) if n not in stance.springs]
    if rigid:
        stance.z = np.fmax(stance.z, stance.touching(rigid))
    toppled = vectors.dot(stance.R[2], attitude_matrix(body.attitude)[2]) < 0.5
    lost = ~np.isfinite(stance.z + stance.attitude[0] + stance.attitude[1])  # It has tipped clear of the ground.
    failed = restless | toppled | stance.is_sunk() | stance.ground.is_over_arc() | lost
    return (*body.position[:2], stance.z), stance.attitude, failed
