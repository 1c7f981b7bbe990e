"""Motion that the stated forces cannot produce.

The second difference of a position is exactly the mean of its acceleration under a triangular weight, and likewise for
angular momentum and moment. Those means are held against the scenario's loads along the file's own path, so an early
error does not carry forward. Bounces are left out, because their loads depend on depths too fine to read from a file.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from roadster.analysis.compare.conventions import Mistake
from roadster.analysis.compare.faults import bare
from roadster.analysis.compare.loads import QUATERNION, RATES, Loads
from roadster.analysis.compare.poses import Pose, Poses, Tolerance
from roadster.analysis.motion import body_length, is_free_solid
from roadster.orientation import Floats, angle_between, quat_spline, quat_to_matrix
from roadster.scenario import Scenario

Flags = NDArray[np.bool_]

_KNOTS, _BETWEEN = 60, 8
_MISMATCH = 0.2  # of the loads: more than sampling and rounding explain
_IN_A_ROW = 3  # one impact spoils two differences
_FASTEST_TURN = 1.0  # radians between rows, beyond which the attitude between them is a guess


def states_along(t: Floats, history: Pose, times: Floats) -> Floats:
    """Position, velocity, quaternion and body rates, from splines through a history."""
    assert history.quaternion is not None
    path = CubicSpline(t, history.position)
    return np.hstack([path(times), path(times, 1), *quat_spline(t, history.quaternion, times)])


def _weighted(values: Floats, widths: Floats) -> Floats:
    """The mean under the triangle about each inner knot. `values` has a row for each interval."""
    rising = (np.arange(_BETWEEN) + 0.5) / _BETWEEN
    up, down = (np.einsum("nkj,k,n->nj", values, share / _BETWEEN, widths) for share in (rising, 1 - rising))
    return np.asarray((up[:-1] + down[1:]) / ((widths[:-1] + widths[1:]) / 2)[:, None])


def _slopes(means: Floats, widths: Floats) -> Floats:
    return np.asarray(np.diff(means, axis=0) / ((widths[:-1] + widths[1:]) / 2)[:, None])


def _both(flags: Flags) -> Flags:
    return flags[:-1] & flags[1:]


def _size(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def _judgeable(scenario: Scenario, t: Floats, history: Pose | None) -> bool:
    """One free body with a known attitude, whose loads no feedback, tank, crushing or rigid impact hides."""
    (name, body), *others = scenario.bodies.items()
    if others or not is_free_solid(scenario, name):
        return False
    if (
        body.control
        or body.tanks
        or any(contact.stiffness is None or contact.crush for contact in body.contacts.values())
    ):
        return False
    if history is None or history.quaternion is None or len(t) < _IN_A_ROW + 2:
        return False
    return bool(angle_between(history.quaternion[1:], history.quaternion[:-1]).max() <= _FASTEST_TURN)


def _loads_along(scenario: Scenario, times: Floats, states: Floats) -> Floats:
    """By interval and moment within it, the acceleration and the moment."""
    loads = Loads(scenario)
    return np.reshape(
        [loads(time, state[None]) for time, state in zip(times, states, strict=True)], (-1, _BETWEEN, 2, 3)
    )


def _first_excess(times: Floats, excess: Floats, broken: Flags, load: str, unit: str) -> Mistake | None:
    runs = np.convolve(broken, np.ones(_IN_A_ROW), "valid") == _IN_A_ROW
    if not runs.any():
        return None
    index = int(np.argmax(runs))
    return Mistake(
        "prescribed motion",
        f"The stated forces cannot produce this motion: from t = {times[index]:.3g} s it needs a further {load} of "
        f"about {float(f'{excess[index + 1]:.2g}'):,g} {unit}. It is a prescribed animation, or had other inputs.",
    )


def unexplained(scenario: Scenario, t: Floats, poses: Poses, tolerance: Tolerance) -> Mistake | None:
    """The first lasting force, or else moment, that the motion needs and the scenario does not give."""
    name, body = next(iter(scenario.bodies.items()))
    if not _judgeable(scenario, t, poses.get(name)):
        return None
    knots = np.unique(np.searchsorted(t, np.linspace(t[0], t[-1], _KNOTS + 1)).clip(0, len(t) - 1))
    widths, inner, places = np.diff(t[knots]), t[knots[1:-1]], np.asarray(poses[name].position)[knots]
    times = (t[knots[:-1], None] + widths[:, None] * (np.arange(_BETWEEN) + 0.5) / _BETWEEN).ravel()
    states, simple = states_along(t, poses[name], times), bare(scenario).changed({f"bodies.{name}.settled": False})
    loads = _loads_along(simple, times, states)
    unsupported = simple.changed({f"surfaces.{label}": False for label in simple.surfaces})
    support = (loads - _loads_along(unsupported, times, states))[:, :, 0]
    gravity, (mass, _, inertia), length = scenario.world.gravity, body.mass_properties(), body_length(body)
    aloft = _both(_size(support).max(axis=1) == 0)

    needed, given = _slopes(np.diff(places, axis=0) / widths[:, None], widths), _weighted(loads[:, :, 0], widths)
    # On the ground only the push along it is judged, and only where the supports steadily carry what they should.
    carried = _both(np.ptp(support[..., 2], axis=1) < 0.1 * gravity) & (np.abs(needed - given)[:, 2] < 0.1 * gravity)
    felt = _size(given + np.array([0, 0, gravity])) + gravity / 2
    scale, excess = np.where(aloft, felt, np.maximum(_size(given), _size(needed))), _size(needed - given)
    allowed = np.maximum(_MISMATCH * scale, 0.05 * gravity + 0.1 * tolerance.position / widths[1:] ** 2)
    if found := _first_excess(inner, mass * excess, (aloft | carried) & (excess > allowed), "force", "N"):
        return found

    spins = np.einsum("nij,nj->ni", quat_to_matrix(states[:, QUATERNION]), states[:, RATES] @ np.array(inertia))
    needed, given = _slopes(spins.reshape(-1, _BETWEEN, 3).mean(axis=1), widths), _weighted(loads[:, :, 1], widths)
    noise = 0.01 * mass * length * (gravity + length * tolerance.attitude / widths[1:] ** 2)
    excess = _size((needed - given) * (not body.planar, 1, not body.planar))
    return _first_excess(inner, excess, aloft & (excess > np.maximum(_MISMATCH * _size(given), noise)), "moment", "N*m")
