"""The start of a mechanism, against closed forms and SciPy."""

import numpy as np
import pytest
from mechanism_samples import Y, block, build, carried, chain, four_bar, hinge, slider_crank
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from roadster.packing.tracing import Trace
from roadster.scenario.mechanism.start import assemble
from roadster.scenario.mechanism.tree import spanning_tree
from roadster.scenario.structure import take_apart, with_numbers
from roadster.scenario.variation import vary


def started(scenario, **changes):
    """The start, whose hinges and balls are checked to hold together."""
    scenario = scenario.changed({f"joints.{key.replace('_', '.', 1)}": value for key, value in changes.items()})
    start = assemble(scenario)
    assert start.problems == {}
    for joint in scenario.joints.values():
        if joint.kind in ("hinge", "ball", "universal", "weld"):
            point = joint.geometry(scenario.bodies).point
            near, far = (carried(scenario, start, end, point) for end in (joint.body, joint.to))
            assert_allclose(near, far, atol=2e-12 * len(scenario.bodies))
    return start


def refusal(scenario, **changes):
    changed = scenario.changed({f"joints.{key.replace('_', '.', 1)}": value for key, value in changes.items()})
    (message,) = assemble(changed).problems
    return message


def rocker_tip(angle, crank=1.0, coupler=10**0.5, rocker=2.0):
    """The upper meeting point of two circles."""
    b, d = crank * np.array([np.sin(angle), np.cos(angle)]), np.array([3.0, 0.0])
    span = np.linalg.norm(d - b)
    along, u = (coupler**2 - rocker**2 + span**2) / (2 * span), (d - b) / span
    x, z = b + along * u + np.sqrt(coupler**2 - along**2) * np.array([-u[1], u[0]])
    return np.array([x, 0, z])


def test_the_tree_puts_parents_first_and_rods_last():
    bodies = {name: block((i, 0, 0)) for i, name in enumerate(("tip", "arm", "lone", "wheel", "frame"))}
    joints = {
        "stay": {"kind": "rod", "body": "tip", "to_point": [0, 0, 1]},
        "elbow": hinge("arm", "tip", (0.5, 0, 0)),
        "base": hinge("arm", None, (1, 0, 0)),
        "coil": {"kind": "spring", "body": "lone", "to": "arm"},
        "axle": hinge("wheel", "frame", (3, 0, 0)),
    }
    arm, lone, cart = spanning_tree(build(bodies, joints))
    assert arm == ([("arm", None, "base"), ("tip", "arm", "elbow")], ["stay"])
    assert lone == ([("lone", None, None)], [])
    assert cart == ([("frame", None, None), ("wheel", "frame", "axle")], [])
    assert (arm.floats, cart.floats) == (False, True)


def test_a_mechanism_that_states_nothing_keeps_its_numbers():
    scenario = four_bar()
    start = assemble(scenario)
    assert all(start.bodies[name].position is body.position for name, body in scenario.bodies.items())
    assert start.positions == dict.fromkeys("abcd", 0)
    assert_allclose(start.bodies["crank"].R, np.diag([1, -1, -1]), atol=1e-15)


def test_a_long_chain_curls_into_a_circle():
    count = 1000
    start = assemble(chain(count, position=2 * np.pi / count, velocity=0.001))
    assert_allclose(start.bodies[f"b{count - 1}"].position, 0, atol=1e-10)
    assert_allclose(start.bodies[f"b{count - 1}"].rates, [0, -1, 0], atol=1e-12)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_spatial_arm_is_a_product_of_rotations(backwards):
    first, second = np.array([1, 2, 2]) / 3, np.array([0, 0.6, 0.8])
    ends, sign = (("upper", "lower"), -1) if backwards else (("lower", "upper"), 1)
    scenario = build(
        {"upper": block((1, 0, 0)), "lower": block((2, 1, 0), attitude=[0.1, 0.2, 0.3])},
        {
            "shoulder": hinge("upper", None, (0, 0, 1), 5 * first, position=7.0, velocity=2),
            "elbow": hinge(*ends, (2, 0, 0), second, position=sign * -0.4, velocity=sign * 3),
        },
    )
    lower = started(scenario).bodies["lower"]
    A, B = Rotation.from_rotvec(7 * first), Rotation.from_rotvec(-0.4 * second)
    stated = Rotation.from_euler("x", np.pi) * Rotation.from_euler("ZYX", [0.3, 0.2, 0.1])
    R = (A * B * stated).as_matrix()
    assert_allclose(
        lower.position, A.apply(B.apply([0, 1, 0]) + np.array([2, 0, -1])) + np.array([0, 0, 1]), atol=1e-14
    )
    assert_allclose(np.array(lower.R).T, R, atol=1e-14)
    assert_allclose(R @ lower.rates, 2 * first + 3 * A.apply(second), atol=1e-14)


@pytest.mark.parametrize("angle", [0.3, -2.0, 3.0, 20.0])
def test_a_four_bar_stays_on_its_branch(angle):
    start = started(four_bar(), a_position=angle, a_velocity=2.0)
    assert_allclose(start.bodies["rocker"].position, rocker_tip(angle), atol=1e-13)
    slope = (rocker_tip(angle + 1e-6) - rocker_tip(angle - 1e-6)) / 2e-6
    assert_allclose(start.bodies["rocker"].velocity, 2 * slope, atol=1e-8)
    assert sum(start.positions[name] for name in "abc") == pytest.approx(start.positions["d"], abs=1e-12)


def test_a_four_bar_that_nearly_folds_flat_keeps_its_elbow_up():
    lengths = {"coupler": 3.0, "rocker": 1.00001}
    start = started(four_bar(c=rocker_tip(0.0, **lengths)), a_position=2.5)
    assert_allclose(start.bodies["rocker"].position, rocker_tip(2.5, **lengths), atol=1e-12)


@pytest.mark.parametrize("angle", [2.5, np.pi, 7.0])
def test_a_parallelogram_passes_its_flat_position(angle):
    assert started(four_bar(c=(3, 0, 1)), a_position=angle).positions["d"] == pytest.approx(angle, abs=1e-11)


def test_a_flat_parallelogram_sets_off_along_a_branch():
    flat = four_bar(b=(1, 0, 0), c=(4, 0, 0))
    parallel, crossed = 1, -2  # -(3 + 1) / (3 - 1)
    rate = started(flat, a_velocity=1).velocities["d"]
    assert min(abs(rate - parallel), abs(rate - crossed)) < 1e-8
    assert started(flat, a_velocity=1, d_velocity=-2).velocities["b"] == pytest.approx(-2)
    assert "singular position" in refusal(flat, a_velocity=1, d_velocity=0.3)
    assert started(flat, a_position=0.5).positions["a"] == 0.5


def test_a_slider_crank_is_driven_from_either_end():
    def stroke(angle):
        return 0.3 * np.cos(angle) + np.sqrt(1 - (0.3 * np.sin(angle)) ** 2) - 1.3

    assert started(slider_crank(), shaft_position=2).positions["bore"] == pytest.approx(stroke(2), abs=1e-14)
    assert abs(started(slider_crank(), bore_position=stroke(1)).positions["shaft"]) == pytest.approx(1, abs=1e-12)
    assert abs(started(slider_crank(), bore_position=-0.6).positions["shaft"]) == pytest.approx(np.pi, abs=1e-5)
    message = refusal(slider_crank(), bore_position=-0.8)
    assert "joints.bore.position cannot be reached" in message
    assert "75.0%" in message
    assert "joints.bore.velocity is a motion that is not allowed" in refusal(slider_crank(), bore_velocity=1)


def test_bricards_linkage_moves_though_one_constraint_is_redundant():
    corners = [(0, 0, 0), (1, 0, 0), (1, 0, -1), (1, -1, -1), (0, -1, -1), (0, -1, 0)]
    names = [None, *"vwxyz", None]
    bodies = {name: block(corner) for name, corner in zip(names[1:6], corners, strict=False)}
    joints = {f"p{i}": hinge(names[i + 1], names[i], corners[i], np.eye(3)[2 - i % 3]) for i in range(5)}
    start = started(
        build(bodies, joints | {"p5": hinge("z", None, corners[5], (1, 0, 0))}), p0_position=0.4, p0_velocity=1
    )
    assert_allclose(np.abs([start.positions["p2"], start.positions["p4"]]), 0.4, atol=1e-12)  # threefold symmetry


def five_bar():
    points = [(0, 0, 0), (0, 0, 1), (1, 0, 2), (2, 0, 1), (2, 0, 0)]
    bodies = {f"b{i}": block(points[i + 1]) for i in range(4)}
    joints = {f"j{i}": hinge(f"b{i}", f"b{i - 1}" if i else None, points[i]) for i in range(4)}
    return build(bodies, joints | {"j4": hinge("b3", None, points[4])})


@pytest.mark.parametrize("limits", [{}, {"j3": [-0.05, 0.05]}, {"j1": [-2, -0.9], "j2": [0.2, 1], "j4": [-2, 2]}])
def test_unstated_positions_have_the_least_norm(limits):
    def gap(q):
        end = np.sum(np.exp(-1j * np.cumsum([0.7, *q[:3]])) * np.array([1j, 1 + 1j, 1 - 1j, -1j])) - 2
        return [end.real, end.imag, 0.7 + q[:3].sum() - q[3]]

    bounds = [limits.get(f"j{i}", (None, None)) for i in range(1, 5)]
    best = minimize(lambda q: q @ q, np.zeros(4), constraints={"type": "eq", "fun": gap}, bounds=bounds, tol=1e-14)
    assert best.success
    start = started(five_bar(), j0_position=0.7, **{f"{name}_limits": pair for name, pair in limits.items()})
    assert_allclose([start.positions[f"j{i}"] for i in range(1, 5)], best.x, atol=1e-6)


def test_limits_move_an_unstated_position_or_refuse_the_start():
    assert started(chain(2), j1_limits=[-3, -0.07]).positions == {"j0": 0, "j1": -0.07}
    assert started(four_bar(), d_limits=[0.1, 1]).positions["d"] == 0.1
    assert "joints.d cannot start within its limits, given joints.a.position" in refusal(
        four_bar(), a_position=1, d_limits=[-0.1, 0.1]
    )


def test_gears_follow_in_either_direction():
    bodies = {name: block((i, 0, 0)) for i, name in enumerate("abc")}
    gears = build(
        bodies,
        {
            "small": hinge("a", None, (0, 0, 0)),
            "large": hinge("b", None, (1, 0, 0), follows={"joint": "small", "ratio": -0.5}),
            "rack": {
                "kind": "slider",
                "body": "c",
                "axis": Y,
                "follows": {"joint": "large", "ratio": 0.2, "offset": 1},
            },
        },
    )
    assert started(gears).positions == pytest.approx({"small": 0, "large": 0, "rack": 1})
    start = started(gears, rack_position=-9, large_velocity=3)
    assert start.positions == pytest.approx({"small": 100, "large": -50, "rack": -9})
    assert start.velocities == pytest.approx({"small": -6, "large": 3, "rack": 0.6})
    assert started(gears, small_limits=[1, 9], large_limits=[-9, -2]).positions["large"] == pytest.approx(-2)
    assert "joints.small.velocity and joints.large.velocity conflict" in refusal(
        gears, small_velocity=1, large_velocity=1
    )
    assert "joints.small.position, joints.large.position" in refusal(gears, small_position=1, large_position=1)


def test_a_body_keeps_its_stated_motion_and_carries_the_rest():
    bodies = {"frame": block((0, 0, 1)), "wheel": block((1, 0, 0))}
    cart = build(bodies, {"axle": hinge("wheel", "frame", (1, 0, 0), velocity=5)})
    start = started(cart.changed({"bodies.frame.velocity": [2, 0, 0], "bodies.frame.rates": [1, 0, 0]}))
    assert_allclose([start.bodies["wheel"].velocity, start.bodies["wheel"].rates], [[2, 1, 0], [1, -5, 0]], atol=1e-14)
    start = started(cart.changed({"bodies.wheel.velocity": [2, 0, 3]}))
    assert_allclose([start.bodies["frame"].velocity, start.bodies["frame"].rates], [[2, 0, 3], [0, 0, 0]], atol=1e-14)
    start = started(cart.changed({"bodies.wheel.rates": [0, 0, 0]}))
    assert_allclose(start.bodies["frame"].rates, [0, 5, 0], atol=1e-14)


def test_a_top_takes_its_velocity_from_its_rates():
    top = build(
        {"top": block((0, 0, 1), rates=[2, 0, 60])}, {"tip": {"kind": "ball", "body": "top", "point": [0, 0, 0]}}
    )
    assert_allclose(started(top).bodies["top"].velocity, [0, -2, 0], atol=1e-13)


def hanging(kind, **keys):
    bodies = {"trolley": block((0, 0, 0)), "bob": {"mass": 1, "position": [0, 0, -2]}}
    rail = {"kind": "slider", "body": "trolley", "axis": [1, 0, 0]}
    return build(bodies, {"rail": rail, "line": {"kind": kind, "body": "bob", "to": "trolley", **keys}})


@pytest.mark.parametrize(
    ("kind", "length", "position", "speed"),
    [("rod", 3, (5, 0, -3), 1), ("rope", 3, (5, 0, -2), 0), ("rope", 1, (5, 0, -1), 0), ("spring", 1, (0, 0, -2), 0)],
)
def test_what_a_line_carries_along(kind, length, position, speed):
    bob = started(hanging(kind, length=length), rail_position=5, rail_velocity=1).bodies["bob"]
    assert_allclose([bob.position, bob.velocity], [position, (speed, 0, 0)], atol=1e-13)


def test_a_rod_forbids_a_velocity_along_it():
    start = started(hanging("rod").changed({"bodies.bob.velocity": [3, 1, 0]}))
    assert start.velocities["rail"] == pytest.approx(0, abs=1e-14)
    assert_allclose(start.bodies["bob"].rates, 0, atol=1e-14)
    message = refusal(hanging("rod").changed({"bodies.bob.velocity": [3, 0, 1]}))
    assert message.startswith("bodies.bob.velocity is a motion that is not allowed by the joints rail and line.")


def test_a_stay_pulls_its_boom_up_or_is_too_short():
    boom = build(
        {"boom": block((1, 0, 0))},
        {"foot": hinge("boom", None, (0, 0, 0)), "stay": {"kind": "rope", "body": "boom", "to_point": [0, 0, 2]}},
    )
    assert started(boom, stay_length=3**0.5).positions["foot"] == pytest.approx(-np.pi / 6, abs=1e-13)
    assert started(boom, stay_length=2.5, stay_kind="rod").positions["foot"] == pytest.approx(np.arcsin(1.25 / 4))
    assert "joints.stay is too short" in refusal(boom, stay_length=0.5)


def test_a_particle_on_a_rod_has_no_spin():
    arm = build(
        {"arm": block((1, 0, 0)), "bob": {"mass": 1, "position": [1, 0, -1]}},
        {
            "hub": hinge("arm", None, (0, 0, 0), (0, 0, 1), velocity=2),
            "line": {"kind": "rod", "body": "bob", "to": "arm"},
        },
    )
    bob = started(arm).bodies["bob"]
    assert_allclose([bob.velocity, bob.rates], [[0, 2, 0], [0, 0, 0]], atol=1e-14)


def test_a_planar_body_cannot_be_turned_out_of_its_plane():
    door = build({"door": block((1, 0, 0), planar=True)}, {"post": hinge("door", None, (0, 0, 0))})
    assert started(door, post_position=2, post_velocity=1).positions["post"] == 2
    assert "in the plane" in refusal(door, post_axis=[0, 0, 1], post_position=1)
    assert "joints.post.velocity" in refusal(door, post_axis=[0, 0, 1], post_velocity=1)


PARTICLE, BAR, NOTHING = {"mass": 1}, {"mass": 1, "inertia": [1, 1, 0]}, {"mass": 0}
BALL = {"kind": "ball", "point": [0, 0, 0]}


@pytest.mark.parametrize(
    ("body", "joint", "named"),
    [
        (PARTICLE, hinge("b", None, (0, 0, 0)), None),
        (PARTICLE, hinge("b", None, (0, 0, -1)), "joints.j"),
        (BAR, hinge("b", None, (0, 0, 0), (0, 0, 1)), "joints.j"),
        (BAR, {"kind": "cylinder", "axis": [0, 0, 1]}, "joints.j"),
        (BAR, {"kind": "universal", "axis": [1, 0, 0], "second_axis": Y}, None),
        (BAR, BALL, None),
        (PARTICLE, BALL, None),
        (NOTHING, BALL, "bodies.b"),
        (NOTHING, {"kind": "slider", "axis": Y}, "joints.j and bodies.b"),
        (NOTHING, {"kind": "weld"}, None),
    ],
)
def test_a_freedom_needs_mass(body, joint, named):
    problems = assemble(build({"b": body | {"position": [0, 0, -1]}}, {"j": joint | {"body": "b"}})).problems
    assert [message.partition(" can move")[0] for message in problems] == [named] * bool(named)


def test_a_massless_link_is_accepted_between_masses():
    assert started(four_bar().changed({"bodies.coupler.mass": 0, "bodies.crank.mass": 0}), a_position=1)
    gimbal = build(
        {"ring": NOTHING, "bob": PARTICLE | {"position": [0, 0, -1]}},
        {"yaw": hinge("ring", None, (0, 0, 0), (0, 0, 1)), "tilt": hinge("bob", "ring", (0, 0, 0))},
    )
    assert started(gimbal, tilt_position=0.1)
    assert refusal(gimbal).startswith("joints.yaw can move")


def test_each_run_of_many_starts_as_it_would_alone():
    scenario = four_bar(b=(0, 0, "= crank"), parameters={"crank": 1, "angle": 1, "rate": 1})
    scenario = scenario.changed({"joints.a.position": "= angle", "joints.a.velocity": "= rate"})
    values = {"crank": [1, 0.5, 2.5, 0.8, np.nan], "angle": [0.1, 6, -3, 0, 1], "rate": [1, 0, 2, 3, 1]}
    many = assemble(vary(scenario, values).actual)
    assert np.any(list(many.problems.values()), axis=0)[:4].tolist() == [False, False, True, False]
    for run in (0, 1, 3):
        alone = assemble(scenario.with_parameters({name: value[run] for name, value in values.items()}))
        for key in ("position", "velocity", "quaternion", "rates"):
            assert np.array(getattr(many.bodies["rocker"], key))[:, run].tolist() == list(
                getattr(alone.bodies["rocker"], key)
            )


def test_a_start_is_not_reused_for_other_numbers():
    scenario = chain(2, position=0.5, velocity=1.0)
    _, numbers = take_apart(scenario)
    trace = Trace(numbers)
    start = assemble(with_numbers(scenario, iter(trace.inputs)))
    assert start.bodies == assemble(scenario).bodies
    assert trace.repeat(take_apart(chain(2, position=0.6, velocity=1.0))[1]) is None
