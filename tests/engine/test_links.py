"""Mechanisms in their joints' coordinates, against closed forms and against the fixed step, which uses the bodies'."""

import math

import numpy as np
import pytest
from mechanism_samples import four_bar
from pytest import approx
from scenes import FLOOR, G, ball, case, events
from scipy.integrate import solve_ivp

from roadster import Scenario, simulate
from roadster.orientation import quat_from_euler
from roadster.packing.machine import Machine, Selection
from roadster.results.batch import run_batch
from roadster.results.plan import Plan

X, Y, Z = [1, 0, 0], [0, 1, 0], [0, 0, 1]


def branching_tree(seed, **run):
    """Its bodies start turned, and about half of its joints name the parent as the body that moves."""
    random, bodies, joints = np.random.default_rng(seed), {}, {}
    for index in range(5):
        place, parent = random.uniform(-0.5, 0.5, 3), f"b{random.integers(index)}" if index else None
        size, attitude = random.uniform(0.2, 0.6, 3), random.uniform(-1.5, 1.5, 3)
        bodies[f"b{index}"] = {
            "mass": random.uniform(1, 3),
            "size": [*size],
            "position": [*place],
            "attitude": [*attitude],
        }
        ends = [f"b{index}", parent][:: -1 if parent and random.random() < 0.5 else 1]
        kind = ["hinge", "slider", "ball", "hinge", "weld", "universal", "cylinder"][(seed + index) % 7]
        joint = {"kind": kind, "body": ends[0], "to": ends[1], "point": [*(place + random.uniform(-0.2, 0.2, 3))]}
        if kind not in ("ball", "weld"):
            joint["axis"] = [*random.normal(size=3)]
        if kind == "universal":
            joint["second_axis"] = [*np.cross(joint["axis"], Z)]
        if kind in ("hinge", "slider"):
            joint |= {"stiffness": 20, "damping": 0.2, "position": 0.2, "velocity": random.uniform(-2, 2)}
        if parent or seed % 2:
            joints[f"j{index}"] = joint
    return Scenario(run={"duration": 0.4, "sample": 0.1, **run}, bodies=bodies, joints=joints)


@pytest.mark.parametrize("seed", range(7))
def test_both_sets_of_coordinates_give_one_motion_and_one_set_of_reactions(seed):
    ours, theirs = (
        simulate(branching_tree(seed, tolerance=1e-10)),
        simulate(branching_tree(seed, method="rk4", step=1e-3)),
    )
    for body in ours.scenario.bodies:
        motion = "x y z vx vy vz p q r ax ay az p_dot q_dot r_dot"
        assert ours.vector(f"{body}_", motion) == approx(theirs.vector(f"{body}_", motion), abs=1e-6)
    for joint in ours.scenario.joints:
        reactions = "fx fy fz mx my mz"
        assert ours.vector(f"{joint}_", reactions) == approx(theirs.vector(f"{joint}_", reactions), abs=1e-6)


@pytest.mark.parametrize("tolerance", [1e-5, 1e-7, 1e-9])
def test_a_linkage_keeps_its_branch_wherever_its_steps_fall(tolerance):
    changes = {"parameters.speed": 1, "joints.a0.velocity": "= speed", "run.duration": 3, "run.tolerance": tolerance}
    speeds = np.linspace(0.8, 3, 40)
    runs = run_batch(case("double-four-bar", changes), {"speed": speeds})

    def cranks(t, y):
        return np.concatenate([y[40:], 3.5 / 3 * G * np.sin(y[:40])])

    angles = solve_ivp(cranks, (0, 3), [*np.zeros(40), *speeds], "DOP853", rtol=1e-12, atol=1e-12).y[:40, -1]
    assert not runs.failures
    assert runs.metrics["crank2"]["final_x"] == approx(2 + 0.5 * np.sin(angles), abs=100 * tolerance)


@pytest.mark.parametrize("speed", [0, 300])
def test_parts_of_one_assembly_meet_however_fast_it_travels(speed):
    """Two wheels that spin on sliders close at 1 m/s from 0.4 m apart, and rebound."""
    rim = {"at": [0, 0, 0], "radius": 0.3, "axis": Y, "width": 0.1, "restitution": 1}
    bodies, joints = {"frame": {"mass": 5, "inertia": 1, "velocity": [0, 0, speed]}}, {}
    for name, side in (("near", -1), ("far", 1)):
        place = [0.5 * side, 0, 0]
        bodies[f"{name}_hub"] = {"mass": 1, "inertia": 0.1, "position": place}
        bodies[name] = {"mass": 1, "inertia": 0.1, "position": place, "contacts": {"rim": rim}}
        joints[f"{name}_rail"] = {
            "kind": "slider",
            "body": f"{name}_hub",
            "to": "frame",
            "axis": X,
            "velocity": -side / 2,
        }
        joints[f"{name}_axle"] = {"kind": "hinge", "body": name, "to": f"{name}_hub", "axis": Y, "velocity": 20}
    result = simulate(Scenario(run={"duration": 0.8}, world={"gravity": 0}, bodies=bodies, joints=joints))
    assert events(result, "impact")[0].t == approx(0.4, abs=1e-6)
    assert result["far_x"][-1] == approx(0.5, abs=1e-5)


def test_a_bicycle_s_steps_are_limited_only_by_its_wheels_turning():
    assert simulate(case("bicycle", {"run.duration": 4})).steps < 1.2 * 4 * (4.6 / 0.3) / 0.6


def test_a_rolling_wheel_breaks_loose_where_its_grip_is_used_up():
    """Under a torque T, a ball on a massless carrier needs a friction of T / (1.4 r)."""
    bodies = {"wheel": ball(0.1, 0, position=[0, 0, 0.1]), "carrier": {"mass": 0, "position": [0, 0, 0.1]}}
    bodies["slide"] = {"mass": 0, "position": [0, 0, 0.1]}
    joints = {
        "rail": {"kind": "slider", "body": "slide", "axis": X},
        "post": {"kind": "slider", "body": "carrier", "to": "slide", "axis": Z},
        "axle": {"kind": "hinge", "body": "wheel", "to": "carrier", "axis": Y},
    }
    joints["axle"]["commands"] = {"drive": {"effort": 1, "curve": [[0, 0], [1, 1]]}}
    floor = {"floor": FLOOR["floor"] | {"friction": 0.5}}
    result = simulate(Scenario(run={"duration": 1, "tolerance": 1e-9}, surfaces=floor, bodies=bodies, joints=joints))
    assert result["wheel_ax"] == approx(np.minimum(result["t"] / 0.14, 0.5 * G), abs=1e-5)


def test_a_hinge_keeps_its_angle_through_a_million_radians():
    axle = {"kind": "hinge", "body": "b", "axis": Z, "point": [0, 0, 0], "position": 1e6, "velocity": 1}
    bodies = {"b": {"mass": 1, "inertia": 1, "position": X}}
    result = simulate(Scenario(run={"duration": 7}, bodies=bodies, joints={"axle": axle}))
    assert result["b_y"] == approx(np.sin(math.fmod(1e6, math.tau) + result["t"]), abs=1e-8)


@pytest.mark.parametrize("size", [1e-3, 1])
def test_a_small_linkage_is_as_exact_in_its_angles_as_a_large_one(size):
    """A four-bar's crank goes round at the speed that its energy gives. Gravity shrinks with it."""
    linkage = four_bar(*(size * np.array([[0, 0, 0], [0, 0, 1], [3, 0, 2], [3, 0, 0]])), world={"gravity": G * size})
    changes = {f"bodies.{name}.inertia": 0.01 * size**2 for name in linkage.bodies}
    result = simulate(linkage.changed(changes | {"joints.a.velocity": 8, "run.duration": 6, "run.sample": 0.1}))

    def inertia_and_height(angle):
        pin = complex(math.sin(angle), math.cos(angle))  # x + i z
        span = pin - 3
        rocker = 2 * span / abs(span) * np.exp(-1j * math.acos((abs(span) ** 2 - 6) / (4 * abs(span))))
        coupler = 3 + rocker - pin
        swing, rock = np.linalg.solve(
            [[-coupler.real, rocker.real], [-coupler.imag, rocker.imag]], [pin.real, pin.imag]
        )
        return 1 + 8 * rock**2 + 0.01 * (1 + swing**2 + rock**2), pin.imag + 2 * rocker.imag

    def turning(t, angle):
        (first, top), (inertia, height) = inertia_and_height(0), inertia_and_height(angle[0])
        return math.sqrt((64 * first + 2 * G * (top - height)) / inertia)

    exact = solve_ivp(turning, (0, 6), [0], "DOP853", result["t"], rtol=1e-12, atol=1e-12).y[0]
    assert result["a_position"] == approx(exact, abs=1e-4)


@pytest.mark.parametrize("seed", range(7))
def test_a_moved_link_starts_with_the_quaternion_of_its_angles(seed):
    scenario = branching_tree(seed)
    hinges = [name for name, joint in scenario.joints.items() if joint.kind == "hinge"]
    result = simulate(scenario.changed({f"joints.{name}.position": 4 for name in hinges}))
    for body in scenario.bodies:
        angles = result.vector(f"{body}_", "roll pitch yaw")[0]
        assert result.vector(f"{body}_", "qw qx qy qz")[0] == approx(quat_from_euler(*angles), abs=1e-9)


def test_a_batch_samples_a_hinge_at_the_very_end_of_its_run():
    axle = {"kind": "hinge", "body": "b", "axis": Z, "velocity": 100}
    plan = Plan(Scenario(run={"duration": 1}, bodies={"b": {"mass": 1, "inertia": 1}}, joints={"axle": axle}))
    machine = Machine(plan.model).load(plan.model.varied, 1e6, plan.layout.outcome_words)
    angles = machine.sample_each(np.array([0.5, 1]), Selection(plan.layout.column("axle_position").words))
    machine.finish()
    assert angles.ravel() == approx([50, 100], abs=1e-9)


@pytest.mark.parametrize("method", [{}, {"method": "rk4", "step": 1e-3}])
@pytest.mark.parametrize("size", [{}, {"size": [0.1, 0.2, 0.3]}])
def test_a_bob_feels_the_rod_that_holds_its_centre(method, size):
    """Let go from level, a pendulum pulls 3 g at the bottom."""
    bob = {"mass": 2, "position": X, "requirements": {"peak_g": {"max": 2.5}}, **size}
    joints = {"rod": {"kind": "rod", "body": "bob"}}
    result = simulate(Scenario(run={"duration": 1, **method}, bodies={"bob": bob}, joints=joints))
    assert result["bob_specific_force"] == approx(-3 * G * result["bob_z"], abs=1e-4)
    assert result.metrics["bob"]["peak_g"] == approx(3, abs=1e-5)
    assert not result.passed


def test_a_body_feels_the_ball_joint_at_its_centre():
    bodies = {"top": {"mass": 2, "size": [0.1, 0.2, 0.3], "rates": [1, 2, 3]}}
    result = simulate(Scenario(run={"duration": 1}, bodies=bodies, joints={"pivot": {"kind": "ball", "body": "top"}}))
    assert result["top_specific_force"] == approx(G)
    assert result.vector("top_", "moment_x moment_y moment_z") == approx(0, abs=1e-12)
