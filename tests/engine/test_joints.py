"""Joints against closed forms: each kind, what acts along a coordinate, and the reactions."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, case, events, residual

from roadster import Scenario, SolverError, simulate
from roadster.results.batch import run_batch

X, Y, Z = [1, 0, 0], [0, 1, 0], [0, 0, 1]
BLOCK = {"mass": 2, "size": [0.2, 0.2, 0.2]}
ROTOR = {"mass": 1, "inertia": 0.5}


def mechanism(duration, bodies, joints, gravity=G, surfaces=None, parameters=None, **run):
    run = {"duration": duration, "sample": 0.01} | run
    return Scenario(
        parameters=parameters or {},
        run=run,
        world={"gravity": gravity},
        surfaces=surfaces or {},
        bodies=bodies,
        joints=joints,
    )


def on_axle(duration, **keys):
    return simulate(mechanism(duration, {"b": ROTOR}, {"j": {"kind": "hinge", "body": "b", "axis": Z, **keys}}))


def on_rail(duration, axis=X, **keys):
    return simulate(mechanism(duration, {"b": BLOCK}, {"j": {"kind": "slider", "body": "b", "axis": axis, **keys}}))


def chain(links, duration=1, **run):
    bodies = {f"b{i}": {"mass": 1, "size": [0.1, 0.02, 0.02], "position": [0.1 * i + 0.05, 0, 0]} for i in range(links)}
    joints = {
        f"j{i}": {
            "kind": "hinge",
            "body": f"b{i}",
            "to": f"b{i - 1}" if i else None,
            "point": [0.1 * i, 0, 0],
            "axis": Y,
        }
        for i in range(links)
    }
    return mechanism(duration, bodies, joints, **run)


def test_a_welded_beam_gives_the_cantilever_s_reactions():
    beam = {"mass": 3, "size": [2, 0.1, 0.1], "position": [1, 0, 0]}
    result = simulate(mechanism(1, {"b": beam}, {"j": {"kind": "weld", "body": "b", "point": [0, 0, 0]}}))
    assert result.vector("j_", "fx fy fz mx my mz")[-1] == approx([0, 0, 3 * G, 0, -3 * G, 0], abs=1e-9)
    assert result["b_specific_force"] == approx(G)
    assert not result.events


def test_a_body_slides_and_swings_on_a_cylinder():
    bar = {"mass": 1, "size": [0.02, 0.02, 1], "attitude": [0.01, 0, 0]}
    axis, rise = [math.cos(0.3), 0, -math.sin(0.3)], math.sin(0.3)
    bar["position"] = [-0.5 * rise, 1e-4, -0.5 * math.cos(0.3)]
    result = simulate(
        mechanism(2, {"b": bar}, {"j": {"kind": "cylinder", "body": "b", "point": [0, 0, 0], "axis": axis}})
    )
    assert result.vector("b_", "x y z") @ axis == approx(0.5 * G * rise * result["t"] ** 2, abs=1e-6)
    assert result.vector("j_", "fx fy fz") @ axis == approx(0, abs=1e-9)
    assert result.vector("j_", "mx my mz") @ axis == approx(0, abs=1e-9)


def test_a_bead_flies_out_along_a_spinning_arm():
    joints = {
        "spin": {"kind": "hinge", "body": "arm", "axis": Z, "velocity": 2, "commands": {"on": {"speed": 2}}},
        "slide": {"kind": "slider", "body": "bead", "to": "arm", "axis": X},
    }
    bodies = {"arm": ROTOR, "bead": {"mass": 0.3, "position": [0.1, 0, 0]}}
    result = simulate(mechanism(1, bodies, joints, tolerance=1e-9))
    radius, speed = 0.1 * np.cosh(2 * result["t"]), 0.2 * np.sinh(2 * result["t"])
    assert result["slide_position"] == approx(radius - 0.1, abs=1e-8)
    assert result["spin_effort"] == approx(2 * 0.3 * 2 * speed * radius, abs=1e-7)
    assert residual(result) < 1e-8


def test_a_universal_joint_turns_its_shaft_unevenly():
    bent = [math.cos(0.5), math.sin(0.5), 0]
    joints = {
        "drive": {"kind": "hinge", "body": "a", "axis": X, "commands": {"on": {"speed": 3}}},
        "cross": {"kind": "universal", "body": "b", "to": "a", "axis": Z, "second_axis": [-bent[1], bent[0], 0]},
        "driven": {"kind": "hinge", "body": "b", "axis": bent},
    }
    result = simulate(mechanism(3, {"a": ROTOR, "b": ROTOR}, joints, tolerance=1e-9))
    turned = result["drive_position"]
    assert result["driven_velocity"] == approx(
        3 * math.cos(0.5) / (1 - (math.sin(0.5) * np.sin(turned)) ** 2), abs=1e-7
    )


@pytest.mark.parametrize("kind", ["rod", "rope", "ball"])
def test_a_conical_pendulum_keeps_its_circle(kind):
    radius, drop = math.sin(0.6), math.cos(0.6)
    bob = {"mass": 2, "position": [radius, 0, -drop], "velocity": [0, radius * math.sqrt(G / drop), 0]}
    joint = {"kind": kind, "body": "b", "point" if kind == "ball" else "to_point": [0, 0, 0]}
    result = simulate(mechanism(5, {"b": bob}, {"j": joint}, tolerance=1e-9))
    assert result["b_z"] == approx(-drop, abs=1e-7)
    assert np.linalg.norm(result.vector("j_", "fx fy fz"), axis=1) == approx(2 * G / drop)
    assert not result.events


def test_a_rope_goes_slack_where_its_tension_ends():
    bob = {"mass": 1, "position": [0, 0, -1], "velocity": [math.sqrt(3.5 * G), 0, 0]}
    result = simulate(mechanism(1, {"b": bob}, {"j": {"kind": "rope", "body": "b"}}, tolerance=1e-9, sample=1e-4))
    slack = np.argmax(result["j_tension"] <= 0)
    assert result["b_z"][slack] == approx(0.5, abs=1e-3)
    assert result["b_z"].max() == approx(0.5 + 0.5 * 0.75 / 2, abs=1e-7)


def test_a_rope_snaps_taut_with_its_restitution():
    rope = {"kind": "rope", "body": "b", "to_point": [0, 0, 1], "length": 2, "restitution": 0.5}
    result = simulate(mechanism(3, {"b": {"mass": 1}}, {"j": rope}))
    first, second = events(result, "taut")[:2]
    assert (first.t, first.speed, first.part) == (approx(math.sqrt(2 / G)), approx(math.sqrt(2 * G)), "j")
    assert second.t == approx(2 * first.t)
    assert (result["j_length"][-1], result["j_tension"][-1], result["work_impact"][-1]) == approx((2, G, -G))


def test_a_spring_joint_is_a_damped_oscillator():
    coil = {"kind": "spring", "body": "b", "to_point": [0, 0, 1], "stiffness": 50, "damping": 2}
    result = simulate(mechanism(3, {"b": BLOCK}, {"j": coil}, tolerance=1e-9))
    t, ringing = result["t"], math.sqrt(25 - 0.25)
    decay = np.exp(-0.5 * t) * (np.cos(ringing * t) + 0.5 / ringing * np.sin(ringing * t))
    assert result["j_length"] == approx(1 + 2 * G / 50 * (1 - decay), abs=1e-8)
    assert result["j_tension"] == approx(2 * (G + result["b_az"]))
    assert residual(result) < 1e-8


def test_a_torsion_spring_counts_whole_turns():
    result = on_axle(3, position=20, stiffness=2, rest=5)
    assert result["j_position"] == approx(5 + 15 * np.cos(2 * result["t"]), abs=1e-4)
    assert result["energy_spring"][0] == approx(225)


def test_friction_holds_until_the_push_exceeds_it():
    push = {"effort": 1, "curve": [[0, 0], [10, 10]]}
    result = on_rail(6, friction=4, commands={"push": push})
    assert np.abs(result["j_position"][result["t"] < 4]).max() < 1e-12
    assert result["j_position"][-1] == approx(2**3 / 12, abs=1e-6)
    assert (result["j_fx"][100], result["j_effort"][100]) == approx((0, 1), abs=1e-9)
    assert result["work_friction"][-1] == approx(-4 * result["j_position"][-1])


def test_a_stuck_joint_does_not_creep_beside_a_swinging_one():
    scenario = chain(2, 60, sample=1).changed({"joints.j0.friction": 50})
    assert np.abs(simulate(scenario)["j0_position"]).max() < 1e-9


def test_a_limited_motor_runs_up_at_its_limit_and_then_holds():
    result = on_axle(4, damping=0.1, commands={"on": {"speed": 4, "max_effort": 1, "end": 3.5}})
    reached, t = -5 * math.log(1 - 0.4), result["t"]
    assert result["j_velocity"][t < 3.5] == approx(np.minimum(10 * (1 - np.exp(-t / 5)), 4)[t < 3.5], abs=1e-6)
    assert result["j_effort"][(t > reached) & (t < 3.5)] == approx(0.4)
    assert result["j_velocity"][-1] == approx(4 * math.exp(-0.1))
    assert residual(result) < 1e-6


def test_a_motor_follows_its_edges_and_wave():
    result = on_axle(2, commands={"on": {"speed": 3, "edge": 0.5, "wave": {"period": 0.8}}})
    x = np.minimum(result["t"] / 0.5, 1)
    assert result["j_velocity"] == approx(3 * x * x * (3 - 2 * x) * np.sin(math.tau / 0.8 * result["t"]), abs=1e-6)
    assert result["j_effort"] == approx(-0.5 * result["b_r_dot"], abs=1e-6)


def test_a_motor_that_starts_at_once_does_its_work_in_an_impulse():
    joints = {"j": {"kind": "hinge", "body": "b", "to": "a", "axis": Z, "commands": {"on": {"start": 1, "speed": 4}}}}
    result = simulate(mechanism(2, {"a": {"mass": 1, "inertia": 1.5}, "b": ROTOR}, joints, gravity=0))
    assert (result["a_hz"][-1], result["b_hz"][-1], result["j_position"][-1]) == approx((-1.5, 1.5, 4))
    assert result["work_motor"][-1] == approx(0.5 * 0.375 * 16)
    assert residual(result) < 1e-9


def test_a_slider_comes_to_rest_on_its_stop_and_leaves_it_when_pulled():
    pull = {"effort": 1, "curve": [[0, 0], [3, 0], [5, 4 * G]]}
    result = on_rail(5, Z, limits=[-0.5, 1], restitution=0.5, commands={"pull": pull})
    assert events(result, "limit")[0].t == approx(math.sqrt(1 / G))
    assert result.at([2.9])["j_fz"] == approx(2 * G)
    assert result.at([4.5])["j_position"] == approx(-0.5 + G * 0.5**3 / 6, abs=1e-6)


def test_friction_sticks_when_a_stop_halts_its_slide():
    result = on_rail(2, limits=[-1, 0.5], velocity=2, friction=1)
    assert result["j_position"][-1] == approx(0.5, abs=1e-12)
    assert len(result.events) == 1
    assert result.steps < 50


def test_commands_wait_for_a_limit():
    back = {"after": "limit", "speed": -1}
    result = on_rail(1.5, limits=[-5, 1], velocity=2, commands={"back": back})
    assert result["j_position"][-1] == approx(0, abs=1e-9)


def test_gears_share_the_inertia_and_pass_the_torque():
    joints = {
        "small": {"kind": "hinge", "body": "a", "axis": Z, "commands": {"on": {"effort": 1}}},
        "large": {"kind": "hinge", "body": "b", "axis": Z, "follows": {"joint": "small", "ratio": -0.5}},
    }
    result = simulate(mechanism(2, {"a": ROTOR, "b": ROTOR | {"position": [1, 0, 0]}}, joints))
    assert (result["small_position"][-1], result["large_position"][-1]) == approx((3.2, -1.6))
    assert (result["small_mz"][-1], result["large_mz"][-1]) == approx((0.8, -0.4))


def test_two_hinges_share_a_door_s_weight_and_say_so_once():
    door = {"mass": 20, "size": [1, 0.05, 2], "position": [0.5, 0, 1]}
    joints = {n: {"kind": "hinge", "body": "b", "point": [0, 0, z], "axis": Z} for n, z in (("low", 0), ("top", 2))}
    result = simulate(mechanism(1, {"b": door}, joints))
    assert result.vector("top_", "fx fy fz")[-1] == approx([-5 * G, 0, 10 * G], rel=1e-3, abs=1e-4)
    assert result["low_fz"] == approx(10 * G)
    assert len(result.warnings) == 1
    assert "shared evenly" in result.warnings[0]


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("start", [0.3, math.pi / 2 - 1e-7, math.pi / 2])
def test_a_parallelogram_swings_as_a_pendulum_even_from_a_singular_pose(start, planar):
    x, z = math.sin(start), -math.cos(start)
    crank = {"mass": 1, "inertia": 0.1, "planar": planar}
    bodies = {"a": crank | {"position": [x / 2, 0, z / 2]}, "b": crank | {"position": [2 + x / 2, 0, z / 2]}}
    bodies["c"] = crank | {"position": [1 + x, 0, z]}
    ends = [("a", None, 0, 0), ("b", None, 2, 0), ("c", "a", x, z), ("c", "b", 2 + x, z)]
    joints = {
        f"j{i}": {"kind": "hinge", "body": body, "to": to, "point": [px, 0, pz], "axis": Y}
        for i, (body, to, px, pz) in enumerate(ends)
    }
    joints["j0"]["velocity"] = joints["j1"]["velocity"] = 6
    result = simulate(mechanism(3, bodies, joints, tolerance=1e-8))
    fall = np.cos(start - result["j0_position"]) - math.cos(start)
    assert result["j0_velocity"] ** 2 == approx(36 + 4 * G * fall / 1.7, abs=1e-4)
    assert result["j1_position"] == approx(result["j0_position"], abs=1e-5)
    assert bool(result.warnings) != planar


@pytest.mark.parametrize("tolerance", [1e-4, 1e-11, 1e-13])
def test_singular_positions_are_passed_at_any_tolerance(tolerance):
    result = simulate(case("double-four-bar", {"run.tolerance": tolerance}))
    assert result["a0_position"][-1] == approx(31.7505971869, abs=1e3 * tolerance + 1e-5)
    assert result.steps < 3000


def test_joints_stay_closed_at_the_default_tolerance():
    result = simulate(chain(3, 100, sample=0.037))
    assert np.abs(result.point("b0", [-0.05, 0, 0])[0]).max() < 1e-9
    for inner, outer in (("b0", "b1"), ("b1", "b2")):
        assert result.point(inner, [0.05, 0, 0])[0] == approx(result.point(outer, [-0.05, 0, 0])[0], abs=1e-9)


def test_a_long_hanging_chain_carries_its_weight():
    bodies = {f"b{i}": {"mass": 1, "position": [0, 0, -i - 1]} for i in range(300)}
    rods = {f"j{i}": {"kind": "rod", "body": f"b{i}", "to": f"b{i - 1}" if i else None} for i in range(300)}
    result = simulate(mechanism(1, bodies, rods, sample=1))
    assert [result[f"j{i}_tension"][-1] for i in (0, 150, 299)] == approx([300 * G, 150 * G, G])


def test_the_peaks_of_many_bodies_are_found_between_the_steps():
    result = simulate(chain(30, 0.6, sample=2e-5))
    for name in ("b3", "b15", "b29"):
        assert result.metrics[name]["peak_g"] == approx(result[f"{name}_specific_force"].max() / G, rel=5e-5)


def test_a_massless_link_between_two_hinges_acts_as_a_universal():
    load = {"mass": 5, "size": [0.3, 0.2, 0.5], "position": [0.2, 0.1, -1]}
    pins = {
        "first": {"kind": "hinge", "body": "cross", "axis": Y},
        "second": {"kind": "hinge", "body": "b", "to": "cross", "point": [0, 0, 0], "axis": X},
    }
    universal = {"j": {"kind": "universal", "body": "b", "point": [0, 0, 0], "axis": Y, "second_axis": X}}
    linked = simulate(mechanism(3, {"cross": {"mass": 0}, "b": load}, pins, tolerance=1e-9))
    direct = simulate(mechanism(3, {"b": load}, universal, tolerance=1e-9))
    assert linked.vector("b_", "x y z p q r") == approx(direct.vector("b_", "x y z p q r"), abs=1e-7)


def test_a_blow_at_the_centre_of_percussion_leaves_a_free_hinge_still():
    """The same bat, held by a hinge to a block that is free to slide."""
    bat = {"mass": 3, "inertia": 0.25, "position": [0, 0, -0.5]}
    bat["contacts"] = {"spot": {"at": [0, 0, 1 / 6], "radius": 0.05, "restitution": 1}}
    shot = ball(0.05, 1, friction=0, position=[-0.2, 0, -2 / 3], velocity=[2, 0, 0])
    joints = {
        "rail": {"kind": "slider", "body": "block", "axis": X},
        "pin": {"kind": "hinge", "body": "bat", "to": "block", "point": [0, 0, 0], "axis": Y},
    }
    result = simulate(mechanism(0.06, {"block": BLOCK, "bat": bat, "shot": shot}, joints, gravity=0))
    after = result.at([events(result, "impact")[0].t])
    assert after["rail_velocity"] == approx(0, abs=1e-9)
    assert after["pin_velocity"] == approx(-2 * 2 / (1 + 2.25) / (2 / 3))


@pytest.mark.parametrize("law", [{"restitution": 0}, {"stiffness": 1e6, "damping": 1e3}])
def test_a_cart_on_hinged_wheels_lands_as_one_and_rolls_when_pushed(law):
    wheel = {"mass": 1, "inertia": 0.02, "contacts": {"tyre": {"at": [0, 0, 0], "radius": 0.2, **law}}}
    bodies = {"cart": {"mass": 10, "size": [1, 0.5, 0.1], "position": [0, 0, 0.25]}}
    joints = {}
    for name, x, y in (("a", 0.5, 0.3), ("b", 0.5, -0.3), ("c", -0.5, 0.3), ("d", -0.5, -0.3)):
        bodies[name] = wheel | {"position": [x, y, 0.25]}
        joints[f"axle_{name}"] = {"kind": "hinge", "body": name, "to": "cart", "axis": Y}
    bodies["cart"]["commands"] = {"push": {"start": 1, "frame": "world", "force": [32, 0, 0]}}
    result = simulate(mechanism(2, bodies, joints, surfaces=FLOOR))
    assert result.metrics["cart"]["touchdown_time"] == approx(math.sqrt(0.1 / G))
    assert result["cart_ax"][-1] == approx(32 / (14 + 4 * 0.5), rel=1e-4)
    assert residual(result) < 1e-5


def test_bodies_that_share_a_joint_do_not_touch():
    balls = {"a": ball(), "b": ball(position=[0.1, 0, 0])}
    result = simulate(mechanism(1, balls, {"j": {"kind": "ball", "body": "b", "to": "a"}}, gravity=0))
    assert not result.events
    assert not result.warnings


@pytest.mark.parametrize("joints", [{}, {"j": {"kind": "ball", "body": "b", "point": [0, 0, 1]}}])
def test_a_moment_that_nothing_resists_is_refused(joints):
    particle = {"mass": 1, "commands": {"twist": {"start": 0.5, "torque": [0, 0, 1]}}}
    with pytest.raises(SolverError, match=r"bodies\.b is turned about an axis on which it has no inertia"):
        simulate(mechanism(1, {"b": particle}, joints))


def test_a_motor_driven_into_a_stop_is_named():
    with pytest.raises(SolverError, match=r"motor of joints\.j drives the mechanism into a lock") as caught:
        on_rail(2, limits=[-1, 1], commands={"on": {"speed": 1}})
    assert caught.value.time == approx(1)


def test_a_linkage_driven_to_its_dead_centre_is_named():
    bodies = {"piston": BLOCK | {"position": [2, 0, 0]}, "crank": ROTOR}
    joints = {
        "bore": {"kind": "slider", "body": "piston", "axis": X, "commands": {"on": {"speed": 0.5}}},
        "shaft": {"kind": "hinge", "body": "crank", "axis": Y},
        "link": {"kind": "rod", "body": "crank", "point": [0, 0, 1], "to": "piston"},
    }
    with pytest.raises(SolverError, match=r"motor of joints\.bore") as caught:
        simulate(mechanism(4, bodies, joints))
    assert caught.value.time == approx((1 + math.sqrt(5) - 2) / 0.5, abs=1e-4)


def test_a_load_on_a_straight_line_of_rods_is_refused():
    rods = {name: {"kind": "rod", "body": "b", "to_point": [x, 0, 0]} for name, x in (("left", -1), ("right", 1))}
    with pytest.raises(SolverError, match="jams in a singular position"):
        simulate(mechanism(1, {"b": {"mass": 1}}, rods))


@pytest.mark.parametrize(("method", "step", "error"), [("rk4", 0.005, 1e-4), ("classroom", 1e-4, 5e-2)])
def test_fixed_steps_move_a_mechanism_too(method, step, error):
    changes = {"run.duration": 1, "run.tolerance": False, "run.method": method, "run.step": step}
    assert simulate(case("double-pendulum", changes))["shoulder_position"][-1] == approx(-1.19247160861, abs=error)


def test_a_stiff_mechanism_takes_few_steps():
    assert simulate(case("flyball")).steps < 1000


@pytest.mark.parametrize(
    ("name", "path", "low", "high"),
    [
        ("flail", "joints.shoulder.position", 1.2, 2),
        ("double-four-bar", "joints.a0.velocity", 0.5, 2),
        ("dry-friction", "joints.track.friction", 1, 40),
        ("slack-rope", "joints.line.length", 0.7, 2),
        ("hoop", "bodies.bead.mass", 0.1, 2),
    ],
)
def test_a_mechanism_gives_the_same_bits_whatever_shares_the_engine(name, path, low, high):
    changes = {"parameters.value": low, path: "= value", "run.duration": 1.5, "run.tolerance": 1e-6}
    scenario, values = case(name, changes), np.linspace(low, high, 7)
    forward, backward = run_batch(scenario, {"value": values}), run_batch(scenario, {"value": values[::2]})
    alone = simulate(scenario.with_drawn({"value": values[4]}))
    assert not forward.failures
    for body, metrics in forward.metrics.items():
        for metric, column in metrics.items():
            np.testing.assert_array_equal(column[::2], backward.metrics[body][metric], metric)
        assert alone.metrics[body]["final_x"] == approx(metrics["final_x"][4], abs=1e-9)


@pytest.mark.parametrize("body", [{"mass": 2}, BLOCK], ids=["particle", "block"])
def test_a_load_feels_its_rope(body):
    swing = {"load": body | {"position": [math.sin(1), 0, -math.cos(1)]}}
    result = simulate(mechanism(1, swing, {"line": {"kind": "rope", "body": "load", "to_point": [0, 0, 0]}}))
    assert result.metrics["load"]["peak_g"] == approx(3 - 2 * math.cos(1), rel=1e-4)
    assert result["load_specific_force"] == approx(result["line_tension"] / 2, rel=1e-8)


def test_a_trial_step_that_overflows_leaves_nothing_in_the_energy():
    changes = {"joints.east_pin.kind": "slider", "joints.east_coil.to_point": [0.06834738976781472, 0, 0.5]}
    result = simulate(case("flyball", changes | {"run.duration": 0.4, "run.tolerance": 1e-10}))
    assert result["energy_spring"][0] == approx(4e5 * (result["east_coil_length"][0] - 0.5) ** 2)
    assert np.isfinite(result["energy_spring"]).all()
    assert residual(result) < 1e-8
