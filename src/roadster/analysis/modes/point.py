"""The state that is linearised about: its freedoms, the motion that it is in, and whether that lasts."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadster.analysis.modes.constraints import INDEPENDENT, Constraints
from roadster.analysis.modes.differences import null_space
from roadster.analysis.modes.probe import SHIFT, SPEED, SPIN, TURN, Probe
from roadster.analysis.modes.steady import STILL, Motion, candidates
from roadster.orientation import Floats

STEADY = 1e-4
"""A start is steady if it accelerates by less than this part of gravity and of its turning: five typed figures do."""

_ROUNDING = 1e-9
_CANCELLING = 1e-12
_FADING = 2.0  # A mode that is not this much quicker than the change of the motion is only that change.
_NUDGE = 1e-5
_ALIKE = 2e-3  # the part by which the response to a nudge may differ, further along the motion


class Doubts(NamedTuple):
    accelerates: bool = False
    passing: bool = False  # it balances only for an instant
    periodic: bool = False  # it is steady, but the equations for small changes vary along it
    fading: float = 0.0  # in 1/s: the rate at which the motion itself changes, as in a glide into thicker air


class Point:
    def __init__(self, probe: Probe, state: Floats, motion: Motion | None = None) -> None:
        self.probe, self.state, self.constraints = probe, state, Constraints(probe, state)
        self.motion, self._balls_are_round = motion or self._likeliest(), True

    def _likeliest(self) -> Motion:
        judged: list[tuple[tuple[bool, ...], int, Motion]] = []
        for motion in candidates(self.constraints):
            judged.append((self.doubts_about(motion)[:3], len(judged), motion))
            if not any(judged[-1][0]):
                break
        return min(judged)[-1]

    def as_found(self) -> "Point":
        """Where the motion is in doubt, no more is made of it than its velocities show."""
        if not any(self.doubts[:3]):
            return self
        plain = Point(self.probe, self.state, self.motion if self.steady else self.motion.fitted(self.constraints, 0.0))
        plain.doubts, plain._balls_are_round = self.doubts, False
        return plain

    @cached_property
    def doubts(self) -> Doubts:
        return self.doubts_about(self.motion)

    @property
    def steady(self) -> bool:
        return not (self.doubts.accelerates or self.doubts.passing)

    @cached_property
    def ignored(self) -> Floats:
        """Orthonormal changes that make no difference: those that move no mass, and the attitude of a spinning ball."""
        turns = self.constraints.slots(TURN).reshape(self.probe.size, -1, 3)
        balls = [r.members[0] for r, _ in self.motion.spins if r.axes_B.shape[1] == 3 and len(r.members) == 1]
        every = np.hstack([self.constraints.idle, *(turns[:, ball] for ball in balls if self._balls_are_round)])
        left, sizes, _ = np.linalg.svd(every, full_matrices=False)
        return np.asarray(left[:, sizes > INDEPENDENT])

    def _free(self, ignored: Floats) -> Floats:
        constraints, inputs = self.constraints, np.eye(self.probe.size)[self.probe.own.stop :]
        return null_space(np.vstack([constraints.on_poses, constraints.on_velocities, ignored.T, inputs]), INDEPENDENT)

    @cached_property
    def freedoms(self) -> Floats:
        """Orthonormal changes that keep to the constraints."""
        return self._free(self.ignored)

    def moved(self, changes: Floats) -> Floats:
        return self.probe.moved(self.state, changes)

    def drift(self, states: Floats, motion: Motion | None = None, time: float = 0.0) -> Floats:
        """The rates that the steady motion does not account for."""
        drift, idle = (motion or self.motion).drift(states, time), self.constraints.idle
        return np.asarray(drift - drift @ idle @ idle.T)

    @cached_property
    def _pose_rates(self) -> Floats:
        return np.abs(self.probe.by_body(self.probe.rates(self.state[None])[0])[:, : SPEED.start])

    @property
    def speed(self) -> float:
        """The fastest that any body moves or turns, in units."""
        return float(self._pose_rates.max())

    def allowance(self, motion: Motion) -> Floats:
        """How much of each rate still counts as steady."""
        probe, speed = self.probe, self.speed
        pull = abs(probe.scenario.world.gravity) / probe.length + np.abs(motion.turning).max() * speed
        allowance = np.full(probe.size, STEADY * pull + _ROUNDING * (1 + speed**2))
        probe.by_body(allowance)[:, : SPEED.start] = STEADY * (np.sqrt(pull) + speed / 100) + STILL
        return allowance

    def rounding(self) -> Floats:
        """What rounding may leave in each rate's derivatives, where large terms cancel in it."""
        probe, spin, speed = self.probe, self._pose_rates[:, TURN].max(), self._pose_rates[:, SHIFT].max()
        terms = np.full(probe.size, abs(probe.scenario.world.gravity) / probe.length + spin**2)
        terms += np.abs(self.motion.turning).max() * speed
        probe.by_body(terms)[:, : SPEED.start] = spin + speed
        return np.asarray(_CANCELLING * terms)

    def doubts_about(self, motion: Motion) -> Doubts:
        allowance, times = self.allowance(motion), motion.test_times
        if not np.all(np.abs(self.drift(self.state[None], motion)) <= allowance):
            return Doubts(accelerates=True)
        if not motion.rates.any():
            return Doubts()
        probe, directions = self.probe, np.hstack([self._free(self.constraints.idle), self.constraints.driven()])
        nudge = _NUDGE * directions @ np.random.default_rng(0).normal(size=directions.shape[1])
        states = self.moved(np.array([0 * nudge, nudge, -nudge]))
        drifts = [
            motion.drift(motion.later(states, time), time) if time else motion.drift(states) for time in (0, *times)
        ]
        now, between, later = (drift[:, : probe.own.stop].reshape(3, -1, 3) for drift in drifts)
        allowed, compared = allowance[: probe.own.stop : 3], self._comparable(motion)
        # Only the sizes of vectors are compared, since the axes have turned.
        sizes = np.linalg.norm([now[0], between[0], later[0]], axis=-1)
        change = np.ptp(sizes, axis=0) / allowed * compared
        passing = not change.max() <= 2
        first, second = (np.linalg.norm(drift[1] - drift[2], axis=-1) * compared for drift in (now, later))
        periodic = np.abs(first - second).max() > _ALIKE * first.max() + _ROUNDING
        return Doubts(
            False, passing, bool(periodic and not passing), _FADING * STEADY * float(change.max()) / times[-1]
        )

    def _comparable(self, motion: Motion) -> Floats:
        """One for each vector of a change but those that mean nothing, or whose bodies a rotor's spin exchanges."""
        probe, kept = self.probe, np.ones(self.probe.size)
        welded = [index for rotor, _ in motion.spins if len(rotor.members) > 1 for index in rotor.members]
        idle = np.abs(probe.by_body(self.constraints.idle.T)[..., SPIN]).sum(axis=(0, 2)) > _ROUNDING
        for bodies, part in ((welded, SHIFT), (welded, SPEED), (idle, TURN), (idle, SPIN)):
            probe.by_body(kept)[bodies, part] = 0.0
        return kept[: probe.own.stop : 3]
