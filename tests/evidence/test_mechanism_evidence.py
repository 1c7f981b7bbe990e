"""Verify, compare, fit, design, study and advice on small mechanisms."""

import numpy as np
import pytest
from mechanism_samples import block, build, four_bar, hinge
from scipy.integrate import solve_ivp
from typer.testing import CliRunner

import roadster
from roadster.analysis.advice import advice
from roadster.analysis.verify.joints import check_joints
from roadster.analysis.verify.momentum import check_momentum
from roadster.cli import app

pytestmark = pytest.mark.filterwarnings("ignore:The loops through")
G = 9.81


def swing(**tables):
    """Two particles on massless arms of 1 m."""
    bodies = {"one": {"mass": 2, "position": [0, 0, -1]}, "two": {"mass": 1, "position": [0, 0, -2]}}
    joints = {
        "top": hinge("one", None, (0, 0, 0), position=0.6),
        "knee": hinge("two", "one", (0, 0, -1), position=-0.3),
    }
    return build(bodies, joints, **tables)


def swung(t, start=(0.6, 0.3, 0, 0), damping=0.0):
    """The textbook's equations, in angles from the vertical. The top hinge is damped."""

    def rates(_, state):
        a, b, u, v = state
        masses = [[3, np.cos(a - b)], [np.cos(a - b), 1]]
        forces = [-(v**2) * np.sin(a - b) - 3 * G * np.sin(a) - damping * u, u**2 * np.sin(a - b) - G * np.sin(b)]
        return [u, v, *np.linalg.solve(masses, forces)]

    return solve_ivp(rates, (0, t[-1]), start, t_eval=t, rtol=1e-10, atol=1e-12).y


def table(path, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return path


def spring_slider(**tables):
    rail = {"kind": "slider", "body": "cart", "axis": [1, 0, 0], "position": "= reach", "stiffness": "= k"}
    tables["parameters"] = {"reach": 0.1, "k": 4} | tables["parameters"]
    return build({"cart": {"mass": 1, **tables.pop("cart", {})}}, {"rail": rail}, **tables)


FOOT = {"foot": {"at": [0, 0, 0], "radius": 0.1, "restitution": 0.5}}
FLOOR = {"floor": {"shape": "plane", "point": [0, 0, -2], "friction": 0.3}}
VERIFIED = {
    "particles": swing,
    "a limit": lambda: swing().changed({"joints.top.limits": [-0.1, 1], "joints.top.restitution": 0.5}),
    "an impact": lambda: swing(surfaces=FLOOR).changed({"bodies.two.contacts": FOOT}),
    "a motor that starts and stops": lambda: swing().changed(
        {"joints.top.commands.turn": {"speed": 1, "start": 0.213, "end": 0.71}}
    ),
    "a loop with a massless link": lambda: four_bar().changed(
        {"bodies.coupler.mass": 0, "joints.a.position": 0.5, "joints.a.friction": 0.2}
    ),
    "a slender bar on a rope and a spring": lambda: build(
        {"bar": {"mass": 1, "inertia": [0, 0.1, 0.1], "position": [0.5, 0, -0.5]}},
        {
            "line": {"kind": "rope", "body": "bar", "point": [0.1, 0, -0.5], "length": 0.8},
            "coil": {"kind": "spring", "body": "bar", "point": [1, 0, -0.5], "to_point": [1, 0.3, 0], "stiffness": 9},
        },
    ),
    "a free particle": lambda: build({"dot": {"mass": 1, "contacts": FOOT}}, {}, surfaces=FLOOR).changed(
        {"surfaces.floor.friction": 0}
    ),
}


@pytest.mark.parametrize("case", VERIFIED)
def test_a_mechanism_is_verified(case):
    scenario = VERIFIED[case]()
    found = roadster.verify(scenario)
    assert found.passed, found.text()
    assert not found.chaotic
    passed = {finding.check for finding in found.findings if finding.status == "passed"}
    assert passed >= {"energy", "momentum", "SciPy replay", "joints" if scenario.joints else "free drop"}
    assert next(finding.value for finding in found.findings if finding.check == "sensitivity") > 1e-2
    assert advice(scenario) == advice(scenario, found.result) == []


def test_a_wild_double_pendulum_is_called_chaotic():
    found = roadster.verify(swing().changed({"joints.top.position": 2.9, "run.duration": 14}))
    assert (found.passed, found.chaotic) == (True, True), found.text()


def test_the_checks_fail_a_run_of_other_joints():
    def failed(evidence):
        return [finding.quantity for finding in evidence.findings if finding.status == "failed"]

    result = roadster.simulate(swing())
    moved = swing().changed({"joints.knee.point": [0.05, 0, -1]})
    assert failed(check_joints(moved, result)) == ["largest opening, at knee"]
    assert failed(check_momentum(moved, result, "two")) == ["angular momentum less impulse"]
    assert failed(check_momentum(swing().changed({"bodies.two.mass": 1.05}), result, "two"))
    assert failed(check_joints(swing().changed({"joints.knee.axis": [1e-3, 1, 0]}), result))
    assert failed(check_joints(swing().changed({"joints.top.limits": [0, 1]}), result)) == ["largest overrun, at top"]


T = np.linspace(0, 1, 41)
WRITTEN = {
    (): lambda a, b: (a + 2 * np.pi, b - a),
    ("absolute angles",): lambda a, b: (a, b),
    ("degrees", "flipped sign"): lambda a, b: (np.degrees(a), np.degrees(a - b)),
    ("another zero",): lambda a, b: (a - np.pi / 2, b - a),
}


@pytest.mark.parametrize("mistakes", WRITTEN)
def test_a_table_of_coordinates_is_compared_and_its_mistake_named(mistakes, tmp_path):
    top, knee = WRITTEN[mistakes](*swung(T)[:2])
    found = roadster.compare(swing(), table(tmp_path / "mine.csv", t=T, theta_top=top, knee=knee))
    assert (found.agrees, tuple(cause.name for cause in found.causes)) == (not mistakes, mistakes)


def test_coordinates_from_another_start_or_other_equations(tmp_path):
    for keys, causes in (({"start": (0.9, 0.3, 0, 0)}, ["another start"]), ({"damping": 3}, [])):
        a, b, *_ = swung(T, **keys)
        found = roadster.compare(swing(), table(tmp_path / "mine.csv", t=T, top=a, knee=b - a))
        assert (found.agrees, [cause.name for cause in found.causes]) == (False, causes)
    with pytest.raises(roadster.InputError, match="head them t, top_position, knee_position"):
        roadster.compare(swing(), table(tmp_path / "mine.csv", t=T, first=a, second=b))


def test_a_jointed_bodys_path_is_compared(tmp_path):
    for angle, causes in ((swung(T)[0], None), (0.6 + 0 * T, ["no gravity"]), (swung(T, damping=3)[0], [])):
        path = table(tmp_path / "mine.csv", t=T, x=-np.sin(angle), z=-np.cos(angle), theta=-angle)
        found = roadster.compare(swing(), path, body="one")
        assert (found.agrees, [cause.name for cause in found.causes]) == (causes is None, causes or [])


def damped():
    return swing(parameters={"c": {"value": 0.1, "min": 0, "max": 2}}).changed({"joints.top.damping": "= c"})


def test_damping_is_fitted_to_coordinates_from_their_own_start(tmp_path):
    a, b, u, v = swung(T, (-0.4, 0.2, 1, 0), 0.7)
    path = table(tmp_path / "log.csv", t=T + 5, top=a, knee=b - a, top_velocity=u, knee_velocity=v - u)
    found = roadster.fit(damped(), path, "c")
    assert found.parameters["c"] == pytest.approx(0.7, abs=3e-3)
    assert found.after.position is None
    assert found.after.angle < 1e-3 < found.before.angle


def test_damping_is_fitted_to_a_jointed_bodys_path(tmp_path):
    a, b, *_ = swung(T, damping=0.7)
    path = table(tmp_path / "video.csv", t=T, x=-np.sin(a) - np.sin(b), z=-np.cos(a) - np.cos(b))
    found = roadster.fit(damped(), path, "c", body="two")
    assert found.parameters["c"] == pytest.approx(0.7, abs=3e-3)
    assert "starts as the scenario states" in found.warnings[0]


def test_a_loops_dimension_is_fitted_to_all_its_coordinates(tmp_path):
    loop = four_bar(parameters={"base": {"value": 3, "min": 2.8, "max": 3.4}}).changed(
        {"joints.d.point": ["= base", 0, 0], "run.duration": 0.5, "run.sample": 0.05}
    )
    run = roadster.simulate(
        loop.with_parameters({"base": 3.2}).changed({"joints.a.position": 0.4, "joints.a.velocity": 1})
    )
    names = [f"{joint}_{column}" for joint in "abcd" for column in ("position", "velocity")]
    found = roadster.fit(loop, table(tmp_path / "log.csv", t=run["t"], **{name: run[name] for name in names}), "base")
    assert found.parameters["base"] == pytest.approx(3.2, abs=2e-3)


def test_the_commands_write_their_files(tmp_path):
    a, b, *_ = swung(T, damping=0.7)
    log, scenario = table(tmp_path / "log.csv", t=T, top=a, knee=b - a), tmp_path / "swing.toml"
    scenario.write_text(damped().to_toml())
    for command, more, status, file in (
        ("compare", [], 1, "overlay-knee.png"),
        ("fit", ["--vary", "c"], 0, "fit.json"),
    ):
        done = CliRunner().invoke(app, [command, str(scenario), str(log), *more, "--out", str(tmp_path / command)])
        assert (done.exit_code, (tmp_path / command / file).exists()) == (status, True), done.output


def test_a_joints_stiffness_is_designed():
    cart = {"requirements": {"final_x": {"min": -1e-4, "max": 1e-4}}}
    found = roadster.design(spring_slider(parameters={}, design={"vary": {"k": {"min": 0.5, "max": 6}}}, cart=cart))
    assert found.scenario.parameters["k"].value == pytest.approx((np.pi / 2) ** 2, rel=2e-3)


def test_a_joints_numbers_are_scattered():
    scattered = {"k": {"sd": 0.3}, "reach": {"sd": 0.02}}
    rows = roadster.study(spring_slider(parameters={}, scatter=scattered), runs=10, seed=1)
    assert np.ptp(rows["k"]) > 0.1
    assert rows["cart_final_x"] == pytest.approx(rows["reach"] * np.cos(np.sqrt(rows["k"])), abs=1e-6)


def test_a_jointed_body_is_not_trimmed():
    wings = {"wings": {"main": {"at": [0, 0, 0], "area": 1}}}
    tethered = build({"kite": block((0, 0, 5), aero=wings)}, {"line": {"kind": "rope", "body": "kite"}})
    with pytest.raises(roadster.InputError, match=r"joints\.line holds kite"):
        roadster.trim(tethered, speed=10)
