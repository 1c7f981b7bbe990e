"""A mode's shape as a motion that can be drawn."""

import math

import numpy as np

from roadster.analysis.modes.outcome import Linear
from roadster.analysis.modes.probe import SHIFT, TURN
from roadster.analysis.modes.spectrum import Mode
from roadster.errors import InputError
from roadster.results.result import Result, Stored
from roadster.results.summary import Summary

_SPRUNG_TURN, _LARGEST_TURN, _WHEEL_TURN = 0.12, 0.25, 1.0  # radians
_DEEPEST, _LARGEST_SHIFT, _FREE_SHIFT = 0.08, 0.6, 3.0  # of the largest body's reach
_UNSEEN = 1e-3  # A mode of the elements' own states may hardly move the bodies, and is not enlarged until it does.
_SAMPLES, _PERIODS, _TIME_CONSTANTS, _MOST_HALVINGS = 121, 3, 4, 12


def shape_result(linear: Linear, mode: Mode) -> Result:
    """The mode alone, enlarged until it can be seen, without the steady motion. Only its poses and speeds mean much."""
    if linear._frame is None:
        raise InputError("A linear model that was pickled cannot be drawn. Call linearize again.")
    point, changes = linear._frame
    probe, rate = point.probe, mode.eigenvalue
    spans = [_PERIODS * math.tau / rate.imag if rate.imag else math.inf, _TIME_CONSTANTS / (abs(rate.real) or 1e-300)]
    t = np.linspace(0, min(spans), _SAMPLES)
    shape = changes @ mode.shape
    poses = probe.by_body(shape)[:, : TURN.stop].ravel()
    largest = poses[np.argmax(np.abs(poses))]
    history = (np.exp(rate * t)[:, None] * shape * (abs(largest) / largest if largest else 1.0)).real
    touching = probe.scenario.surfaces or probe.joints
    room = _FREE_SHIFT if not touching else _LARGEST_SHIFT
    steps = np.abs(probe.by_body(history)).max(axis=0)
    turns = np.full(probe.count, _SPRUNG_TURN if probe.supports else _LARGEST_TURN)
    turns[[rotor.members[0] for rotor, _ in point.motion.spins if probe.count > 1]] = _WHEEL_TURN
    sinking = steps[:, 2].max() / _DEEPEST * bool(probe.scenario.surfaces)
    size = max(steps[:, SHIFT].max() / room, sinking, (steps[:, TURN].max(axis=1) / turns).max())
    history /= max(size, _UNSEEN * np.abs(history).max())
    for _ in range(_MOST_HALVINGS):
        if (states := point.constraints.closed(point.moved(history), poses_only=True)) is not None:
            break
        history /= 2
    else:
        states = point.moved(history)
    names = list(probe.all_columns)
    columns = {"t": t} | dict(zip(names, probe.columns(states, names).T, strict=True))
    amounts = np.linalg.lstsq(changes, history.T, rcond=None)[0]
    columns |= {
        name: linear.point[name] + own for name, own in zip(linear.states, amounts, strict=True) if name not in columns
    }
    units = {"t": "s"} | {name: column.unit for name, column in probe.all_columns.items()} | dict(linear.units)
    return Result(linear.scenario, Stored(columns, (), Summary({}, {}, 0, (), None)), units)
