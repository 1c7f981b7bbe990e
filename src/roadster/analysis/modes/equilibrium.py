"""Finding the rest or the steady motion that is nearest to a start, by Newton's method along the constraints."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from roadster.analysis.modes.differences import slopes
from roadster.analysis.modes.point import STEADY, Point
from roadster.analysis.modes.probe import SPEED, TURN
from roadster.errors import InputError
from roadster.orientation import Floats

_MOST_STEPS, _MOST_HALVINGS, _MOST_SWITCHES = 60, 8, 5
_LONGEST_TURN = 0.3  # radians in one step
_FOUND = 1e-7  # of what would count as steady
_BOLDER, _STALLED = 4.0, 1.01  # the damping falls by the first while progress is slow, and the second is none
_MOST_POLISHES, _SLIGHT_CAUTION, _NEARLY = 3, 1e-2, 10.0
_MOST_STALLS = 8
_SHORTEST = 1e-13
_SAME = 1e-9
_NEGLIGIBLE = 1e-10  # of the largest slope
_FALL, _LONGEST_FALL = 1e-2, 0.05  # units, and seconds

# In turn: keep the speeds of the start; let them change; also ask that the motion lasts; come to rest.
_SAME_RATES, _ANY_RATES, _LASTING, _REST = range(4)


def find_equilibrium(start: Point) -> Point:
    """The probe is left with its contacts and switches as they are there."""
    probe = start.probe
    # Where contacts have yet to touch, or a command is at its limit, the end of the run may be a better place to look.
    for from_end in (False, True):
        passing = False
        for aim in (_SAME_RATES, _ANY_RATES, _LASTING, _REST):
            with suppress(InputError):
                probe.begin()
                if from_end:
                    probe.restart(probe.ended)
                point = Point(probe, probe.state)
                if (aim == _LASTING and not passing) or (aim == _REST and not point.motion.rates.any()):
                    continue
                if (point := _settle(point, aim)).steady:
                    return point
                passing |= point.doubts.passing
    raise InputError(
        f"{probe.scenario.name}: found no rest or steady motion near the start, under the commands that act at t = 0. "
        "Start nearer to one, with the contacts touching that should: settled = true does that for a body on springs."
    )


def polished(point: Point) -> Point:
    """The exact steady state, if this is one but for the last of its typed figures. Otherwise this."""
    probe, found = point.probe, point
    reach = np.full(probe.size, STEADY * (_NEARLY if point.steady else 1.0) * (1 + point.speed))
    probe.by_body(reach)[:, : SPEED.start] /= 1 + point.speed
    for _ in range(_MOST_POLISHES):
        if (stepped := _Newton(found, _ANY_RATES).step(_SLIGHT_CAUTION, reach)) is None:
            break
        found = stepped[0]
    if found is point or probe.switches(found.state[None])[0]:
        return point
    found = Point(probe, found.state)
    return found if found.steady else point


def _settle(point: Point, aim: int) -> Point:
    """Search again each time that the state found changes a contact or a switch."""
    probe = point.probe
    for _ in range(_MOST_SWITCHES):
        found = _search(point, aim)
        balanced = not found.doubts.accelerates
        probe.restart(found.state)
        point = Point(probe, probe.state)
        same = found.state.shape == point.state.shape and np.allclose(found.state, point.state, 0, _SAME)
        if same and not (balanced and point.doubts.accelerates):
            break
    return point


def _fallen(point: Point) -> Floats:
    """The state a moment later. A level pendulum then has a slope to follow, the way that it would fall."""
    probe, change = point.probe, point.drift(point.state[None])
    steps = probe.by_body(change)
    time = min(np.sqrt(_FALL / max(np.abs(steps[..., SPEED.start :]).max(), 1e-300)), _LONGEST_FALL)
    steps[..., : SPEED.start], change[:, probe.own] = steps[..., SPEED.start :] * time / 2, 0.0
    fallen = point.constraints.closed(point.moved(time * change @ point.freedoms @ point.freedoms.T))
    return point.state if fallen is None else fallen[0]


def _search(point: Point, aim: int) -> Point:
    probe, motion = point.probe, point.motion
    motion = replace(motion, rates=motion.rates * (aim != _REST))
    point, caution = Point(probe, point.state if point.steady else _fallen(point), motion), 1.0
    stalls = 0
    for _ in range(_MOST_STEPS):
        if (stepped := _Newton(point, aim).step(caution)) is None:
            break
        point, gain = stepped
        caution /= _BOLDER if gain < 2 else 1.0
        if (stalls := stalls + 1 if gain < _STALLED else 0) > _MOST_STALLS:
            break
    return point


class _Newton:
    """One step. Its unknowns are the point's freedoms, and then the changes of its motion's rates."""

    def __init__(self, point: Point, aim: int) -> None:
        self._point, self._aim, self._count = point, aim, point.freedoms.shape[1]
        self._free_rates = point.motion.allowed(point.constraints)[0][:, : None if aim in (_ANY_RATES, _LASTING) else 0]

    def _moved(self, steps: Floats) -> Floats:
        return self._point.moved(steps[:, : self._count] @ self._point.freedoms.T)

    def _rates(self, steps: Floats) -> Floats:
        return self._point.motion.rates + steps[:, self._count :] @ self._free_rates.T

    def _imbalance(self, states: Floats, rates: Floats) -> Floats:
        probe, motion, ignored = self._point.probe, self._point.motion, self._point.ignored
        drifts = [probe.rates(states) - motion.field(states, rates)]
        for time in motion.test_times if self._aim == _LASTING else ():
            pairs = zip(rates, states, strict=True)
            later = np.vstack([replace(motion, rates=own).later(state[None], time) for own, state in pairs])
            drifts.append(probe.rates(later, time) - motion.field(later, rates))
        return np.hstack([drift - drift @ ignored @ ignored.T for drift in drifts])

    def step(self, caution: float, reach: Floats | None = None) -> tuple[Point, float] | None:
        """The next point, and the factor by which it is nearer to balance. None once it is found, or cannot be."""
        point, probe = self._point, self._point.probe
        left = self._imbalance(point.state[None], point.motion.rates[None])[0]
        if np.all(np.abs(left.reshape(-1, probe.size)) <= _FOUND * point.allowance(point.motion)):
            return None
        unknowns = np.eye(self._count + self._free_rates.shape[1])
        matrix, error = slopes(lambda steps: self._imbalance(self._moved(steps), self._rates(steps)), unknowns)
        if not np.any(matrix) or not np.isfinite(matrix).all():
            return None
        # Levenberg's damping, in proportion to the imbalance, keeps it from wandering along a family of equilibria.
        first, sizes, second = np.linalg.svd(matrix * (np.abs(matrix) > error), full_matrices=False)
        damping = max(caution * float(np.linalg.norm(left)), _NEGLIGIBLE * sizes[0])
        inverse = second.T * (sizes / (sizes**2 + damping**2)) @ first.T
        whole = -inverse @ left
        if reach is not None and np.any(np.abs(point.freedoms @ whole[: self._count]) > reach):
            return None
        turn, length = (
            np.abs(probe.by_body(point.freedoms @ whole[: self._count])[:, TURN]).max(),
            np.linalg.norm(whole),
        )
        for halving in range(_MOST_HALVINGS if length > _SHORTEST else 0):
            steps = whole[None] * _LONGEST_TURN / max(turn, _LONGEST_TURN) / 2**halving
            if (states := point.constraints.closed(self._moved(steps))) is not None:
                after = self._imbalance(states, self._rates(steps))[0]
                # Progress is judged by the step that would follow, since a stiff spring would swamp the imbalance.
                if np.linalg.norm(inverse @ after) < length:
                    gain = np.linalg.norm(left) / max(float(np.linalg.norm(after)), 1e-300)
                    return Point(probe, states[0], replace(point.motion, rates=self._rates(steps)[0])), float(gain)
        return None
