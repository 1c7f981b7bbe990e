"""The derived equations against closed forms, and against their own derivatives."""

import math

import numpy as np
import pytest
import sympy as sp
from derive_scenarios import SPRING, TENSOR, airplane, car, jack, scenario, shaken, values_at
from matplotlib.mathtext import MathTextParser
from typer.testing import CliRunner

import roadster
from roadster.cli import app


def assorted():
    """Every kind of face, fixed and carried, between a planar body and one in 3D."""
    shapes = {
        "slope": {"shape": "plane", "point": [0, 1, -9], "normal": [1, 2, 3]},
        "block": {"shape": "box", "center": [1, 1, -2], "size": [1, 2, 1]},
        "ramp": {"shape": "arc", "entry": [0, 0, -5], "radius": 10, "end_angle": 3, "width": 6, "thickness": 1},
    }
    contacts = {"ball": {"at": [0.3, 0.1, 0.2], "radius": 0.1, "restitution": 0.5}}
    body = {"mass": 2, "inertia": TENSOR, "com": [0.1, 0, 0.05], "contacts": contacts}
    return scenario(
        {"a": body | {"planar": True, "surfaces": shapes}, "b": body | {"position": [3, 0, 0]}}, surfaces=shapes
    )


def slope(derivation, expression, values):
    """The rate of an expression along the derived motion, by central differences."""
    rates = {symbol: float(derivation.with_numbers(rate, values)) for symbol, rate in derivation.rates.items()}
    ahead, behind = (
        derivation.with_numbers(expression, values | {s: values[s] + step * rate for s, rate in rates.items()})
        for step in (1e-6, -1e-6)
    )
    return np.array((ahead - behind) / 2e-6, dtype=float).ravel()


@pytest.fixture(scope="module")
def planar_jack():
    return roadster.derive(jack())


def test_the_jack_has_sixteen_constraints_and_the_textbook_lagrangian(planar_jack):
    assert len({constraint.name for constraint in planar_jack.constraints}) == 16
    _, z_box, _, _, z_jack, _ = planar_jack.coordinates
    masses = (3, 3, 150, 1, 1, 0.25)
    kinetic = sum(mass * u**2 / 2 for mass, u in zip(masses, planar_jack.velocities, strict=True))
    difference = planar_jack.with_numbers(planar_jack.lagrangian) - (kinetic - 9.81 * (3 * z_box + z_jack))
    assert sp.expand(difference).evalf(chop=1e-12) == 0
    assert sp.expand(planar_jack.hamiltonian - planar_jack.kinetic_energy - planar_jack.potential_energy) == 0


def test_the_jacks_gradients_are_the_derivatives_of_its_gaps(planar_jack):
    for constraint in planar_jack.constraints:
        for coordinate, velocity in zip(planar_jack.coordinates, planar_jack.velocities, strict=True):
            assert sp.expand(constraint.gap.diff(coordinate) - constraint.gradient[velocity]) == 0


def test_every_gradient_gives_its_gaps_rate_and_every_impact_obeys_its_laws():
    derivation = roadster.derive(assorted())
    assert len(derivation.constraints) == 10
    values = values_at(derivation, shaken(assorted(), seed=1))
    rates = slope(derivation, sp.Matrix([each.gap for each in derivation.constraints]), values)
    for constraint, rate in zip(derivation.constraints, rates, strict=True):
        column = sp.Matrix([sum(u * entry for u, entry in constraint.gradient.items()), derivation.hamiltonian])
        after = values | {u: derivation.with_numbers(value, values) for u, value in constraint.after.items()}
        (before_rate, before_energy), (after_rate, after_energy) = (
            map(float, derivation.with_numbers(column, state)) for state in (values, after)
        )
        impulse = float(derivation.with_numbers(constraint.impulse, values))
        assert before_rate == pytest.approx(rate, abs=1e-7), constraint.name
        assert after_rate == pytest.approx(-0.5 * before_rate)
        assert after_energy - before_energy == pytest.approx(impulse * (before_rate + after_rate) / 2)


def test_a_free_body_keeps_its_energy_and_its_angular_momentum():
    free = scenario({"brick": {"mass": 2, "inertia": TENSOR}})
    derivation = roadster.derive(free)
    turn = derivation.equations["Frames"][-1].rhs[:3, :3]
    momentum = turn * sp.Matrix(TENSOR) * sp.Matrix(derivation.velocities[3:])
    kept = momentum.col_join(sp.Matrix([derivation.hamiltonian]))
    assert slope(derivation, kept, values_at(derivation, shaken(free, seed=2))) == pytest.approx([0] * 4, abs=1e-7)


def test_a_support_pushes_by_its_depth_and_never_pulls():
    body = {"mass": 100, "inertia": 1, "planar": True, "contacts": {"foot": {"at": [0, 0, 0.5]} | SPRING}}
    derivation = roadster.derive(scenario({"leg": body}, surfaces={"floor": {"shape": "plane", "friction": 0}}))
    for z, speed, load in [(0.49, -0.1, 3000), (0.49, 1, 0), (0.51, -1, 0)]:
        values = {**derivation.start, "z": z, "zdot": speed}
        assert derivation.with_numbers(derivation.rates[derivation.velocities[1]], values) == pytest.approx(
            load / 100 - 9.81
        )


def test_a_command_follows_its_window_edge_and_wave():
    push = {"force": [2, 0, 0], "start": 1, "duration": 2, "edge": 0.4, "wave": {"period": 8, "phase": 0.5}}
    derivation = roadster.derive(scenario({"cart": {"mass": 2, "inertia": 1, "commands": {"push": push}}}))
    for t, envelope in [(0.9, 0), (1.1, 5 / 32), (2, 1), (2.8, 0.5), (3, 0)]:
        found = derivation.with_numbers(derivation.rates[derivation.velocities[0]], {**derivation.start, "t": t})
        assert found == pytest.approx(envelope * math.sin(math.pi * (t - 1) / 4 + 0.5))


def test_what_state_does_not_decide_is_an_input():
    derivation = roadster.derive(car(planar=True, friction=0.9))
    assert sorted(map(str, derivation.inputs)) == ["f_x_fl", "f_x_fr", "f_x_rl", "f_x_rr"]
    pitching = derivation.with_numbers(derivation.rates[derivation.velocities[2]], derivation.start)
    # A forward force half a metre under the centre of mass raises the nose.
    assert float(pitching.diff(next(iter(derivation.inputs)))) == pytest.approx(0.5 / 3615)


def test_like_names_keep_their_own_symbols():
    commands = {"b_c": {"force": [1, 0, 0]}, "c": {"force": [2, 0, 0]}}
    body = {"mass": 1, "inertia": 1, "commands": commands}
    derivation = roadster.derive(scenario({"a": body, "a_b": body}))
    for velocity in derivation.velocities[::6]:
        assert derivation.with_numbers(derivation.rates[velocity], derivation.start) == pytest.approx(3)


@pytest.mark.parametrize("build", [jack, assorted, car, lambda: car(planar=True, ramp=True), lambda: airplane(True)])
def test_mathtext_draws_the_key_equations(build):
    equations = roadster.derive(build()).key_equations()
    assert len(equations) >= 2
    for _, latex in equations:
        assert MathTextParser("path").parse(f"${latex}$").width > 0


def test_the_command_prints_and_writes(tmp_path):
    path = tmp_path / "50% jack_&_box.toml"
    path.write_text(jack().changed({"name": path.stem}).to_toml(), encoding="utf-8")
    outcome = CliRunner().invoke(app, ["derive", str(path), "--set", "world.gravity=1.62", "--out", str(tmp_path)])
    assert outcome.exit_code == 0
    assert "Phi_16 =" in outcome.output
    assert "zddot_jack + 1.62 = 0" in outcome.output
    assert "impulse_16 =" not in outcome.output
    assert "impulse_16 =" in (tmp_path / "equations.txt").read_text(encoding="utf-8")
    latex = (tmp_path / "equations.tex").read_text(encoding="utf-8")
    assert r"50\% jack\_\&\_box" in latex
    assert latex.count("{") == latex.count("}")


def test_refusals(planar_jack):
    with pytest.raises(roadster.InputError, match="21 bodies, and derive takes up to 20"):
        roadster.derive(scenario({f"b{n}": {"mass": 1, "inertia": 1} for n in range(21)}))
    with pytest.raises(roadster.InputError, match=r"roadster\.load"):
        roadster.derive("jack")
    with pytest.raises(roadster.InputError, match="Did you mean theta_jack"):
        planar_jack.with_numbers(planar_jack.lagrangian, {"theta_jak": 1})


def test_a_wing_lifts_by_its_slope_and_does_nothing_in_still_air():
    aero = {"wings": {"main": {"at": [0, 0, 0], "area": 0.5, "incidence": 0.1}}}
    derivation = roadster.derive(scenario({"plane": {"mass": 2, "inertia": 1, "planar": True, "aero": aero}}))
    accelerations = sp.Matrix([derivation.rates[velocity] for velocity in derivation.velocities[:2]])
    for speed in (0, 10):
        force, lift = 1.225 * speed**2 * 0.5 / 2, 0.1 * math.tau
        found = derivation.with_numbers(accelerations, {**derivation.start, "xdot": speed})
        assert list(found) == pytest.approx([-force * (0.01 + 0.05 * lift**2) / 2, force * lift / 2 - 9.81])
