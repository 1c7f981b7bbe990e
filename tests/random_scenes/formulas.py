"""Formulas of the state: random force laws, events and measures against SciPy, and springs against built-in ones."""

import functools
import math

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, minimize_scalar

import roadster

from .joints import random_tree

DURATION, AGREE = 2.0, 1e-5
STATE = ("p_x", "p_y", "p_z", "p_vx", "p_vy", "p_vz")
# Each is the same text in Python. None grows faster than its operands, and only those of the time jump.
_SMOOTH = (
    *("({} + {})", "({} - {})", "({} * cos({}))", "sin({})", "tanh({})", "atan({})", "exp(-({}) ** 2)"),
    *(
        "({} / (1 + ({}) ** 2))",
        "hypot({}, 0.3)",
        "log(1 + ({}) ** 2)",
        "sqrt(1 + ({}) ** 2)",
        "atan2({}, 2 + sin({}))",
    ),
)
_KINKED = ("abs({})", "min({}, {})", "max({}, {})", "max(0, {})")
_JUMPING = (
    "({} * (t > {c}))",
    "({} * (0.3 < t <= {c}))",
    "({} * sign(t - {c}))",
    "(0.9 * (t % {c}))",
    "floor(t / {c})",
)
_PYTHON = vars(math) | {"sign": np.sign}


def _formula(random, depth, forms):
    if depth == 0:
        return f"({random.uniform(-2, 2):.3f} * {random.choice([*STATE, 't'])})"
    form = str(random.choice(forms))
    operands = [_formula(random, random.integers(depth), forms) for _ in range(form.count("{}"))]
    return form.format(*operands, c=f"{random.uniform(0.4, 1.6):.5f}")


def _function(text):
    """Of the time and the state."""
    return eval(f"lambda t, {', '.join(STATE)}: {text}", dict(_PYTHON))


def _unitless(text):
    return f"= 1.5 * {text} / 1.5"


def _particle(random):
    rough, continuous = _SMOOTH + 2 * _KINKED + _JUMPING, _SMOOTH + _KINKED
    forces = [f"(-4 * {place} + {_formula(random, 4, rough)})" for place in STATE[:3]]
    watched = f"(sin(3 * {random.choice(STATE)}) + 0.3 * {_formula(random, 3, continuous)})"
    start = random.uniform(-1, 1, 6)
    body = {
        "mass": 1,
        "position": list(start[:3]),
        "velocity": list(start[3:]),
        "commands": {"law": {"frame": "world", "force": [_unitless(force) for force in forces]}},
        "events": {"rise": {"when": f"= {watched} > 0.1"}},
        "measures": {f"its_{key}": {key: _unitless(watched)} for key in ("max", "min", "integral", "final")},
    }
    run = {"duration": DURATION, "sample": 0.1, "tolerance": 1e-9}
    scenario = roadster.Scenario(run=run, world={"gravity": 0}, bodies={"p": body})
    return scenario, functools.partial(_particle_faults, [*map(_function, forces)], _function(watched), start)


def _greatest(value, times, values):
    """Each of the samples' peaks is refined."""
    peaks = [i for i in range(1, len(times) - 1) if values[i - 1] < values[i] >= values[i + 1]]
    brackets = [times[:2], times[-2:], *((times[i - 1], times[i + 1]) for i in peaks)]
    found = (minimize_scalar(lambda t: -value(t), bounds=ends, options={"xatol": 1e-10}).fun for ends in brackets)
    return max(values.max(), -min(found))


def _particle_faults(forces, watched, start, result):
    def rates(t, state):
        return [*state[3:6], *(law(t, *state[:6]) for law in (*forces, watched))]

    def value(t):
        return watched(t, *path(t)[:6])

    path = solve_ivp(rates, (0, DURATION), [*start, 0], rtol=1e-11, atol=1e-11, max_step=0.005, dense_output=True).sol
    if (error := abs(np.array([result[name] for name in STATE]) - path(result["t"])[:6]).max()) > AGREE:
        yield f"its path is {error:.2g} from SciPy's"
    times = np.linspace(0, DURATION, 4001)
    values = np.array([watched(t, *state[:6]) for t, state in zip(times, path(times).T, strict=True)])
    expected = {"max": _greatest(value, times, values), "min": -_greatest(lambda t: -value(t), times, -values)}
    for key, wanted in (expected | {"integral": path(DURATION)[6], "final": values[-1]}).items():
        if not (error := abs(result.metrics["p"][f"its_{key}"] - wanted)) < AGREE:
            yield f"its {key} is {error:.2g} from SciPy's"
    crossings = np.flatnonzero((values[:-1] <= 0.1) & (values[1:] > 0.1))
    rises = [0.0] * int(values[0] > 0.1) + [brentq(lambda t: value(t) - 0.1, *times[i : i + 2]) for i in crossings]
    found = [event.t for event in result.events if event.kind == "rise"]
    if len(found) != len(rises) or not np.allclose(found, rises, rtol=0, atol=AGREE):
        yield f"its events are at {np.round(found, 6)}, and SciPy's at {np.round(rises, 6)}"


def _springs(random):
    """A hung mechanism whose springs and dampers are formulas, and its twin with built-in ones."""
    places, joints = random_tree(random, random.integers(2, 5))
    joints["mount"] = {"kind": "hinge", "body": "b0", "point": [-0.1, 0, 1.3], "axis": [0, 1, 0]}
    bodies = {f"b{i}": {"mass": 1, "size": [0.2, 0.25, 0.3], "position": list(at)} for i, at in enumerate(places)}
    written, built_in = dict(joints), dict(joints)
    for name, joint in joints.items():
        if joint["kind"] in ("hinge", "slider"):
            stiffness, damping, rest = random.uniform([3, 0.1, -0.3], [60, 1, 0.3]).tolist()
            law = {"effort": f"= -{stiffness} * ({name}_position - {rest}) - {damping} * {name}_velocity"}
            written[name] = joint | {"stiffness": 0, "damping": 0, "commands": {"law": law}}
            built_in[name] = joint | {"stiffness": stiffness, "damping": damping, "rest": rest, "commands": {}}
    run = {"duration": 1, "sample": 0.1, "tolerance": 1e-9}
    scenario, twin = (roadster.Scenario(run=run, bodies=bodies, joints=each) for each in (written, built_in))
    return scenario, functools.partial(_twin_faults, twin)


def _twin_faults(twin, result):
    expected, names = roadster.simulate(twin), [f"{body}_{axis}" for body in twin.bodies for axis in "xyz"]
    if (error := max(abs(result[name] - expected[name]).max() for name in names)) > AGREE:
        yield f"it is {error:.2g} m from its twin with built-in springs"


def make(seed):
    return (_springs if seed % 4 == 3 else _particle)(np.random.default_rng(seed))
