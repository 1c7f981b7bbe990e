"""Motion that the stated forces cannot produce.

The second difference of a position is exactly the mean of its acceleration under a triangular weight, and likewise for
angular momentum and moment. Those means are held against the scenario's loads along the file's own path, so an early
error does not carry forward. Bounces are left out, because their loads depend on depths too fine to read from a file.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation, RotationSpline

from roadster.analysis.compare.faults import bare
from roadster.analysis.compare.loads import QUATERNION, RATES, Loads
from roadster.analysis.compare.poses import Pose, Poses, Tolerance
from roadster.analysis.compare.readings import Mistake
from roadster.analysis.motion import angle_between, body_length
from roadster.errors import InputError
from roadster.orientation import Floats, quat_to_matrix
from roadster.scenario import Scenario

_KNOTS, _BETWEEN = 60, 8
_MISMATCH = 0.2  # of the loads: more than sampling and rounding explain
_IN_A_ROW = 3  # one impact spoils two differences
_FASTEST_TURN = 1.0  # radians between rows, beyond which the attitude between them is a guess


def states_along(t: Floats, history: Pose, times: Floats) -> Floats:
    """Position, velocity, quaternion and body rates, from splines through a history."""
    assert history.quaternion is not None
    path, turns = (
        CubicSpline(t, history.position),
        RotationSpline(t, Rotation.from_quat(np.roll(history.quaternion, -1, 1))),
    )
    return np.hstack([path(times), path(times, 1), np.roll(turns(times).as_quat(), 1, axis=1), turns(times, 1)])


def _weighted(values: Floats, widths: Floats) -> Floats:
    """The mean under the triangle about each inner knot. `values` has a row for each interval."""
    rising = (np.arange(_BETWEEN) + 0.5) / _BETWEEN
    up, down = (np.einsum("nkj,k,n->nj", values, share / _BETWEEN, widths) for share in (rising, 1 - rising))
    return np.asarray((up[:-1] + down[1:]) / ((widths[:-1] + widths[1:]) / 2)[:, None])


def _slopes(means: Floats, widths: Floats) -> Floats:
    return np.asarray(np.diff(means, axis=0) / ((widths[:-1] + widths[1:]) / 2)[:, None])


def _both(flags: Floats) -> Floats:
    return np.asarray(flags[:-1] & flags[1:])  # type: ignore[operator]


def _first_run(flags: Floats) -> int | None:
    runs = np.convolve(flags, np.ones(_IN_A_ROW), "valid") == _IN_A_ROW
    return int(np.argmax(runs)) if runs.any() else None


def _size(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def unexplained(scenario: Scenario, t: Floats, poses: Poses, tolerance: Tolerance) -> Mistake | None:
    """Applies to one body with an attitude, where no feedback or rigid impact hides its loads."""
    (name, body), *others = scenario.bodies.items()
    history, rigid = poses.get(name), any(contact.stiffness is None for contact in body.contacts.values())
    if others or body.control or rigid or history is None or history.quaternion is None or len(t) < _IN_A_ROW + 2:
        return None
    assert history.position is not None
    if angle_between(history.quaternion[1:], history.quaternion[:-1]).max() > _FASTEST_TURN:
        return None
    knots = np.unique(np.searchsorted(t, np.linspace(t[0], t[-1], _KNOTS + 1)).clip(0, len(t) - 1))
    widths = np.diff(t[knots])
    times = (t[knots[:-1], None] + widths[:, None] * (np.arange(_BETWEEN) + 0.5) / _BETWEEN).ravel()
    states, simple = states_along(t, history, times), bare(scenario).changed({f"bodies.{name}.settled": False})
    try:
        models = Loads(simple), Loads(simple.changed({f"surfaces.{label}": False for label in simple.surfaces}))
    except InputError:
        return None
    loads, free = (
        np.array([model(time, state[None])[0] for time, state in zip(times, states, strict=True)]) for model in models
    )
    loads, touch = (values.reshape(-1, _BETWEEN, 2, 3) for values in (loads, loads - free))
    gravity, mass = scenario.world.gravity, body.mass_properties()[0]
    aloft, steady = (
        _both(_size(touch[:, :, 0]).max(axis=1) == 0),
        _both(np.ptp(touch[:, :, 0, 2], axis=1) < 0.1 * gravity),
    )
    needed, given = (
        _slopes(np.diff(history.position[knots], axis=0) / widths[:, None], widths),
        _weighted(loads[:, :, 0], widths),
    )
    # On the ground only the push along it is judged, and only where the supports carry what they should.
    carried = steady & (np.abs(needed - given)[:, 2] < 0.1 * gravity)  # type: ignore[operator]
    scale = np.where(aloft, _size(given + (0, 0, gravity)) + gravity / 2, np.maximum(_size(given), _size(needed)))
    floor = 0.05 * gravity + 0.1 * tolerance.position / widths[1:] ** 2
    if (
        index := _first_run((aloft | carried) & (_size(needed - given) > np.maximum(_MISMATCH * scale, floor)))
    ) is not None:
        return _impossible(t[knots[index + 1]], "force", mass * _size(needed - given)[index + 1], "N")
    spins = np.einsum("nij,nj->ni", quat_to_matrix(states[:, QUATERNION]), states[:, RATES] @ models[0].inertias[0])
    needed, given = _slopes(spins.reshape(-1, _BETWEEN, 3).mean(axis=1), widths), _weighted(loads[:, :, 1], widths)
    floor = (
        mass * body_length(body) * (0.01 * gravity + 0.01 * body_length(body) * tolerance.attitude / widths[1:] ** 2)
    )
    if (index := _first_run(aloft & (_size(needed - given) > np.maximum(_MISMATCH * _size(given), floor)))) is not None:  # type: ignore[operator]
        return _impossible(t[knots[index + 1]], "moment", _size(needed - given)[index + 1], "N*m")
    return None


def _impossible(time: float, load: str, size: float, unit: str) -> Mistake:
    return Mistake(
        "prescribed motion",
        f"The stated forces cannot produce this motion: from t = {time:.3g} s it needs a further {load} of about "
        f"{float(f'{size:.2g}'):,g} {unit}. It is a prescribed animation, or was made with other inputs.",
    )
