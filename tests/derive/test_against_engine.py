"""Two routes to the same physics: SymPy's equations and the engine's, at random states."""

import numpy as np
import pytest
import sympy as sp
from derive_scenarios import SPRING, TENSOR, airplane, car, jack, scenario, shaken, values_at

import roadster

WINGS = {
    "main": {"at": [0.1, 0, -0.1], "area": 0.5, "incidence": 0.05},
    "tail": {"at": [-0.8, 0, 0], "area": 0.1, "max_deflection": 0.2},
    "fin": {"at": [-0.8, 0, -0.2], "area": 0.05, "normal": [0.1, 1, 0.2]},
}


def glider(planar=False):
    body = airplane(planar, wings=WINGS, drag_area=[0.01, 0.05, 0.1], rate_damping=[0.01, 0.02, 0.03])
    return body.changed({"bodies.plane.commands.pull": {"deflect": -0.3, "on": ["tail", "fin"]}})


def car_on_ramp(planar=False):
    angle, radius = 0.8, 9.6
    place = [radius * np.sin(angle), 0, 10 - radius * np.cos(angle)]
    return car(planar, ramp=True).changed({"bodies.car.position": place, "bodies.car.attitude": [0, angle, 0]})


def ball_on_tray():
    """A spring support on a surface that moves."""
    tray = {"mass": 30, "inertia": [2, 3, 4], "com": [0.1, 0.2, 0]}
    tray["surfaces"] = {"top": {"shape": "box", "size": [4, 4, 1], "friction": 0}}
    skin = {"at": [0.1, 0, 0.05], "radius": 0.2} | SPRING
    return scenario(
        {"tray": tray, "ball": {"mass": 5, "inertia": TENSOR, "position": [0.5, 0.3, 0.65], "contacts": {"skin": skin}}}
    )


TURN = [0.04, 0.06, 0.3]
ARC = {"shape": "arc", "radius": 3, "end_angle": 1, "width": 4, "thickness": 1}


def ball_in(owner="", **surface):
    changes = {
        "bodies.tray.surfaces.top": False,
        f"{owner}surfaces.turned": surface | {"attitude": TURN, "friction": 0},
    }
    return ball_on_tray().changed(changes)


def balls():
    first = {
        "mass": 2,
        "inertia": TENSOR,
        "contacts": {"skin": {"at": [0.2, 0.1, 0], "radius": 0.5, "restitution": 0.8, "friction": 0}},
    }
    second = first | {"mass": 3, "position": [2, 0.2, 0], "velocity": [-8, 0, 0]}
    return scenario({"first": first, "second": second})


def columns(start, linear, angular):
    """The engine's columns that match a derivation's coordinates or velocities."""
    return [
        f"{name}_{column}"
        for name, body in start.bodies.items()
        for column in ((*linear[::2], angular[1]) if body.planar else (*linear, *angular))
    ]


SMALL = {"distance": 0.02, "angle": 0.02, "speed": 0.3}
SMOOTH = {
    "jack": (jack, {}),
    "jack in 3D": (lambda: jack(planar=False), {}),
    "planar car": (lambda: car(planar=True), SMALL),
    "car": (car, SMALL),
    "car in the air": (lambda: car().changed({"bodies.car.position": [0, 0, 9]}), {}),
    "planar car on the ramp": (lambda: car_on_ramp(planar=True), SMALL),
    "car on the ramp": (car_on_ramp, SMALL),
    "ball on a tray": (ball_on_tray, SMALL),
    "ball on a turned tray": (lambda: ball_on_tray().changed({"bodies.tray.surfaces.top.attitude": TURN}), SMALL),
    "ball in a turned room": (lambda: ball_in(shape="cavity", size=[9, 9, 1], center=[0.5, 0.3, 1.0]), SMALL),
    "ball in a turned arc": (lambda: ball_in(**ARC, entry=[0, 0.3, 0.45]), SMALL),
    "ball in a carried arc": (lambda: ball_in("bodies.tray.", **ARC, entry=[0, -0.3, -0.5]), SMALL),
    "planar airplane": (lambda: airplane(planar=True), {}),
    "planar glider": (lambda: glider(planar=True), {"angle": 0.4}),
    "glider": (glider, {"angle": 0.4}),
    "tumbling glider": (glider, {"angle": 3}),
}


@pytest.mark.parametrize("case", SMOOTH)
def test_accelerations(case):
    build, sizes = SMOOTH[case]
    start = build()
    derivation = roadster.derive(start)
    accelerations = sp.Matrix([derivation.rates[velocity] for velocity in derivation.velocities])
    names = columns(start, ("ax", "ay", "az"), ("p_dot", "q_dot", "r_dot"))
    for seed in range(4):
        moved = shaken(start, seed, **sizes)
        result = roadster.simulate(moved)
        derived = [float(value) for value in derivation.with_numbers(accelerations, values_at(derivation, moved))]
        assert [result[name][0] for name in names] == pytest.approx(derived, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(
    ("build", "sizes"),
    [
        (jack, {}),
        (lambda: jack(restitution=0.6), {}),
        (lambda: jack(planar=False, restitution=0.7), {}),
        (balls, {"distance": 0.1, "speed": 1}),
    ],
    ids=["elastic jack", "inelastic jack", "jack in 3D", "two balls"],
)
def test_impacts(build, sizes):
    start = build().changed({"run.duration": 2})
    derivation = roadster.derive(start)
    gaps = sp.Matrix([constraint.gap for constraint in derivation.constraints])
    speeds = columns(start, ("vx", "vy", "vz"), "pqr")
    names = columns(start, "xyz", ("roll", "pitch", "yaw")) + speeds
    for seed in range(4):
        result = roadster.simulate(shaken(start, seed, **sizes))
        impact = next(event for event in result.events if event.kind == "impact")
        sides = result.at([impact.t - 1e-10, impact.t + 1e-10])
        symbols = derivation.coordinates + derivation.velocities
        before = {symbol: float(sides[name][0]) for symbol, name in zip(symbols, names, strict=True)}
        distances = [float(gap) for gap in derivation.with_numbers(gaps, before)]
        assert min(distances) == pytest.approx(0, abs=1e-8)
        struck = derivation.constraints[np.argmin(distances)]
        after = [float(derivation.with_numbers(struck.after[velocity], before)) for velocity in derivation.velocities]
        assert [sides[name][1] for name in speeds] == pytest.approx(after, abs=1e-7)
        assert impact.impulse == pytest.approx(float(derivation.with_numbers(struck.impulse, before)), abs=1e-7)


@pytest.mark.parametrize("passing", [[], ["ball"]])
def test_a_shape_enters_through_an_input(passing):
    start = ball_on_tray().changed({"bodies.ball.contacts.skin.size": [0.1] * 3, "bodies.tray.passes_through": passing})
    derivation = roadster.derive(start)
    assert not derivation.constraints
    assert sum("shapes" in str(symbol) for symbol in derivation.inputs) == 12 * (not passing)


def test_friction_enters_through_its_inputs():
    start = car(friction=0.9).changed({"bodies.car.commands.go": {"drive": 2000}})
    derivation = roadster.derive(start)
    moved = shaken(start, seed=0, **SMALL)
    result = roadster.simulate(moved)
    values = values_at(derivation, moved)
    values |= {
        f"f_{axis}_{name}": result[f"car_{name}_f{axis}"][0] for name in start.bodies["car"].contacts for axis in "xy"
    }
    assert abs(values["f_x_fl"]) > 100
    derived = [float(derivation.with_numbers(derivation.rates[u], values)) for u in derivation.velocities]
    names = columns(start, ("ax", "ay", "az"), ("p_dot", "q_dot", "r_dot"))
    assert [result[name][0] for name in names] == pytest.approx(derived, rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(("roll", "yaw"), [(np.pi, 0), (0, np.pi), (np.pi, -np.pi)])
def test_a_planar_body_that_faces_backwards_or_lies_on_its_back(roll, yaw):
    start = glider(planar=True).changed({"bodies.plane.attitude": [roll, 0.3, yaw], "bodies.plane.rates": [0, 2, 0]})
    derivation, result = roadster.derive(start), roadster.simulate(start)
    x, z, theta = (float(derivation.with_numbers(derivation.rates[u], derivation.start)) for u in derivation.velocities)
    found = [result[f"plane_{name}"][0] for name in ("ax", "az", "q_dot")]
    assert found == pytest.approx([x, z, theta * np.cos(roll)], rel=1e-10)
