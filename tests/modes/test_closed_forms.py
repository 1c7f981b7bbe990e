"""Linear models against equations worked out by hand."""

import math
from pathlib import Path

import numpy as np
import pytest

import roadster
from roadster.analysis.modes.locus import root_locus
from roadster.scenario.loading import load_text

CASES, G = Path(__file__).parents[1] / "cases", 9.81


def scene(text, **parameters):
    return load_text("run.duration = 2\n" + text, "scene.toml").with_parameters(parameters)


def roots(linear):
    assert not linear.warnings
    return [mode.eigenvalue for mode in linear.modes]


def upper(values):
    return sorted(
        (value for value in np.round(values, 12) if value.imag >= 0), key=lambda v: (round(abs(v), 6), v.real)
    )


def second_order(M, C, K):
    M, C, K = map(np.atleast_2d, (M, C, K))
    return np.block([[0 * M, np.eye(len(M))], [-np.linalg.solve(M, K), -np.linalg.solve(M, C)]])


PENDULUM = """
parameters = { angle = 0, rate = 0, torque = 0 }
bodies.bob = { mass = 2, position = [0, 0, -1.5] }
[joints.pin]
kind = "hinge"
body = "bob"
point = [0, 0, 0]
axis = [0, 1, 0]
position = "= angle"
velocity = "= rate"
damping = 0.9
commands.motor = { effort = "= torque" }
"""


@pytest.mark.parametrize(("angle", "rate"), [(0, 0), (math.pi, 0), (1.0, 0), (0.7, 2.0)])
def test_a_pendulum_has_the_slopes_of_its_equation_anywhere(angle, rate):
    linear = roadster.linearize(scene(PENDULUM, angle=angle, rate=rate), ["torque"], ["bob_x", "pin_effort"])
    assert linear.states == ("pin_position", "pin_velocity")
    assert pytest.approx(second_order(4.5, 0.9, 3 * G * math.cos(angle)), abs=1e-6) == linear.A
    assert pytest.approx(np.array([[0], [1 / 4.5]]), abs=1e-7) == linear.B
    assert pytest.approx(np.array([[-1.5 * math.cos(angle), 0], [0, 0]]), abs=1e-8) == linear.C
    assert pytest.approx(np.array([[0], [1]])) == linear.D
    assert linear.steady == (angle in (0, math.pi))


@pytest.mark.parametrize("joint", ['kind = "rod"', 'kind = "rope"', 'kind = "ball", point = [0, 0, 0]'])
def test_a_conical_pendulum_nods_at_its_known_rate(joint):
    angle = 0.6
    turning, radius = math.sqrt(G / (2 * math.cos(angle))), 2 * math.sin(angle)
    bob = f"mass = 1, position = [{radius}, 0, {-2 * math.cos(angle)}], velocity = [0, {turning * radius}, 0]"
    linear = roadster.linearize(scene(f'bodies.bob = {{ {bob} }}\njoints.line = {{ {joint}, body = "bob" }}'))
    assert len(linear.states) == 4
    assert roots(linear) == pytest.approx([1j * turning * math.sqrt(1 + 3 * math.cos(angle) ** 2)], abs=1e-7)


def test_a_hanging_chain_keeps_its_hinges_as_states():
    count = 25
    text = "".join(
        f"bodies.b{i} = {{ mass = 1, position = [0, 0, {-i - 1}] }}\n"
        f'joints.j{i} = {{ kind = "hinge", body = "b{i}", point = [0, 0, {-i}], axis = [0, 1, 0]'
        + (f', to = "b{i - 1}" }}\n' if i else " }\n")
        for i in range(count)
    )
    linear = roadster.linearize(scene(text))
    assert linear.states[:count] == tuple(f"j{i}_position" for i in range(count))
    # The squares of the frequencies are g / l times the zeros of a Laguerre polynomial.
    assert roots(linear) == pytest.approx(1j * np.sqrt(G * np.polynomial.laguerre.laggauss(count)[0]), rel=1e-7)


def test_a_tuned_damper_has_the_response_of_its_matrices():
    linear = roadster.linearize(
        scene("""
        parameters.shake = 0
        bodies = { tower = { mass = 100, size = [1, 1, 1] }, weight = { mass = 5, size = [1, 1, 1] } }
        joints.tune = { kind = "slider", body = "weight", to = "tower", axis = [1, 0, 0], stiffness = 180, damping = 8 }
        [joints.sway]
        kind = "slider"
        body = "tower"
        axis = [1, 0, 0]
        stiffness = 4000
        commands.wind.effort = "= shake"
        """),
        ["shake"],
        ["tower_x", "tower_ax"],
    )
    M, C, K = np.diag([100, 5]), 8 * np.array([[1, -1], [-1, 1]]), np.array([[4180, -180], [-180, 180]])
    assert roots(linear) == pytest.approx(upper(np.linalg.eigvals(second_order(M, C, K))), rel=1e-9)
    for s in (3j, 6j, 20j):
        expected = np.linalg.inv(M * s * s + C * s + K)[0, 0]
        assert linear.to_control()(s)[:, 0] == pytest.approx([expected, s * s * expected], rel=1e-8)


def test_a_bead_leaves_the_bottom_of_a_fast_hoop_for_a_place_on_its_side():
    hoop = roadster.load(CASES / "hoop.toml")
    bottom = roadster.linearize(hoop.changed({"joints.slide.position": 0}))
    assert bottom.states == ("slide_position", "slide_velocity")
    assert roots(bottom) == pytest.approx(np.array([-1, 1]) * math.sqrt(36 - G / 0.5), rel=1e-9)
    side, angle = roadster.linearize(hoop.changed({"joints.slide.position": 1.2}), equilibrium=True), math.acos(G / 18)
    assert side.point["slide_position"] == pytest.approx(angle, abs=1e-9)
    assert roots(side) == pytest.approx([6j * math.sin(angle)], rel=1e-8)


TOP = """
parameters.spin = 60
bodies.top = { mass = 0.5, inertia = [0.002, 0.002, 0.003], position = [0, 0, 0.08], rates = [0, 0, "= spin"] }
joints.tip = { kind = "ball", body = "top", point = [0, 0, 0] }
"""


def test_a_top_sleeps_above_its_critical_spin():
    across, axial, moment = 0.002 + 0.5 * 0.08**2, 0.003, 0.5 * G * 0.08
    assert roots(roadster.linearize(scene(TOP))) == pytest.approx(1j * np.sort(np.roots([across, -axial * 60, moment])))
    locus = root_locus(scene(TOP), "spin", [20, 40])
    assert [kind for *_, kind in locus.ranges] == ["unstable", "undamped"]
    assert locus.boundaries[0].value == pytest.approx(2 * math.sqrt(across * moment) / axial, rel=1e-7)


@pytest.mark.parametrize("axis", range(3))
def test_a_free_body_is_unstable_only_about_its_middle_axis(axis):
    moments, rates = [2.0, 3.0, 4.0], [5.0 * (index == axis) for index in range(3)]
    linear = roadster.linearize(
        scene(f"world.gravity = 0\nbodies.b = {{ mass = 1, inertia = {moments}, rates = {rates} }}")
    )
    own, first, second = np.roll(moments, -axis)
    root = np.sqrt(complex(-25 * (own - first) * (own - second) / (first * second)))
    assert roots(linear) == pytest.approx([-root, root] if axis == 1 else [root])
    assert linear.stability == ("unstable" if axis == 1 else "undamped")


def test_a_low_orbit_swings_once_a_turn():
    pull = ", ".join(f'"= -4e14 * s_{axis} / hypot(s_x, s_y, s_z) ^ 3"' for axis in "xyz")
    linear = roadster.linearize(
        scene(f"""
        world.gravity = 0
        [bodies.s]
        mass = 1
        position = [7e6, 0, 0]
        velocity = [0, "= sqrt(4e14 / 7e6)", 0]
        commands.pull = {{ frame = "world", force = [{pull}] }}
        """)
    )
    assert roots(linear) == pytest.approx([1j * math.sqrt(4e14 / 7e6**3)] * 2, rel=1e-6)


def test_a_ball_rocks_on_a_curved_track_with_its_rolling_inertia():
    linear = roadster.linearize(
        scene("""
        [surfaces.track]
        shape = "arc"
        entry = [0, 0, 0]
        radius = 2
        end_angle = 1.5
        width = 2
        thickness = 1
        friction = 1
        [bodies.ball]
        mass = 1
        inertia = [0.004, 0.004, 0.004]
        planar = true
        position = ["= 1.9 * sin(0.5)", 0, "= 2 - 1.9 * cos(0.5)"]
        contacts.skin = { at = [0, 0, 0], radius = 0.1, restitution = 0 }
        commands.hold = { frame = "world", force = ["= 9.81 * tan(0.5)", 0, 0] }
        """)
    )
    assert len(linear.states) == 2
    assert roots(linear) == pytest.approx([1j * math.sqrt(G / math.cos(0.5) / (1.4 * 1.9))], rel=1e-7)


def test_a_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate():
    linear = roadster.linearize(
        scene("""
        joints.shaft = { kind = "hinge", body = "table", axis = [0, 0, 1], velocity = 3.5, commands.motor.speed = 3.5 }
        [bodies.table]
        mass = 1
        inertia = [1, 1, 2]
        surfaces.top = { shape = "box", size = [4, 4, 0.2], center = [0, 0, 0.1], friction = 1 }
        [bodies.ball]
        mass = 1
        inertia = [0.004, 0.004, 0.004]
        position = [0.5, 0, 0.1]
        rates = [17.5, 0, 0]
        contacts.skin = { at = [0, 0, 0], radius = 0.1, restitution = 0 }
        """)
    )
    assert roots(linear) == pytest.approx([1j], rel=1e-7)


@pytest.mark.parametrize("speed", [0.5, 3.0])
def test_a_coin_stays_up_only_when_it_rolls_fast(speed):
    upright = {"attitude": [0, 0, 0], "position": [0, 0, 0.3], "velocity": [speed, 0, 0], "rates": [0, -speed / 0.3, 0]}
    coin = roadster.load(CASES / "coin.toml").changed({f"bodies.coin.{key}": value for key, value in upright.items()})
    root = np.sqrt(complex(0.8 * G / 0.3 - 2.4 * (speed / 0.3) ** 2))
    assert roots(roadster.linearize(coin)) == pytest.approx([root] if root.imag else [-root, root], rel=1e-8)


def test_the_benchmark_bicycle():
    bicycle = roadster.load(CASES / "bicycle.toml", {"lean_rate": 0, "speed": 5})
    linear = roadster.linearize(bicycle)
    assert roots(linear) == pytest.approx([-0.32286643, -0.77534188 + 4.46486771j, -14.07838969], abs=1e-8)
    assert linear.neutral == ("frame_x", "frame_y", "frame_yaw", "frame_vx")
    assert set(linear.states) - set(linear.neutral) == {"frame_roll", "frame_p", "steer_position", "steer_velocity"}
    locus = root_locus(bicycle, "speed", [0, 4, 5, 7])
    assert [kind for *_, kind in locus.ranges] == ["unstable", "stable", "unstable"]
    assert [boundary.value for boundary in locus.boundaries] == pytest.approx([4.2923825, 6.0242620], abs=5e-8)
    assert [boundary.mode.frequency > 0 for boundary in locus.boundaries] == [True, False]


@pytest.mark.parametrize("speed", [0, 20])
def test_the_car_heaves_and_pitches_on_its_springs(speed):
    modes = {mode.leading[0]: mode for mode in roadster.linearize(roadster.load("car", {"speed": speed})).modes}
    assert (modes["car_z"].natural_frequency, modes["car_z"].damping_ratio) == pytest.approx((20, 0.5), rel=1e-8)
    # The ground pushes 0.6 m below the centre of mass, so the weight takes a little from the stiffness in pitch.
    inertia, arms = 2000 * (4.5**2 + 1.2**2) / 12, 4 * 1.4**2
    expected = np.roots([inertia, 1e4 * arms, 2e5 * arms - 2000 * G * 0.6])
    assert modes["car_pitch"].eigenvalue == pytest.approx(upper(expected)[0], rel=1e-8)


def test_the_airplanes_phugoid_is_near_lanchesters():
    linear = roadster.linearize(roadster.trim("flight-aero", 15).scenario)
    modes = {mode.leading[0]: mode for mode in linear.modes}
    assert modes["plane_vx"].natural_frequency == pytest.approx(math.sqrt(2) * G / 15, rel=0.12)
    assert modes["plane_q"].natural_frequency > 10 * modes["plane_vx"].natural_frequency
    assert (linear.stability, linear.neutral) == ("stable", ("plane_x", "plane_y", "plane_z", "plane_yaw"))


def test_a_car_on_tyres_yaws_like_the_single_track_model():
    # That model's tyres have no lag.
    stiff = {f"bodies.car.contacts.{name}.tyre.relaxation_length": 0.002 for name in ("fl", "fr", "rl", "rr")}
    car = roadster.load(CASES / "cornering.toml").changed(stiff)
    front, rear = 8e4 / 20, 1e5 / 20
    skew = 1.5 * rear - 1.2 * front
    model = [[-(front + rear) / 1500, skew / 1500 - 20], [skew / 2500, -(1.44 * front + 2.25 * rear) / 2500]]
    linear = roadster.linearize(car.changed({"bodies.car.commands.turn.steer": 0}))
    assert roots(linear)[0] == pytest.approx(upper(np.linalg.eigvals(model))[0], rel=0.01)


def test_a_reversing_trailer_jackknifes_though_it_has_no_speed_of_its_own():
    linear = roadster.linearize(
        scene("""
        surfaces.road = { shape = "plane", friction = 1 }
        bodies.car = { mass = 10, size = [1, 1, 0.2], position = [0, 0, 0.1] }
        bodies.trailer = { mass = 10, size = [1, 1, 0.2], position = [-1, 0, 0.1] }
        joints.lane = { kind = "slider", body = "car", axis = [1, 0, 0], velocity = -3, commands.back.speed = -3 }
        [joints.hitch]
        kind = "universal"
        body = "trailer"
        to = "car"
        point = [0, 0, 0.1]
        axis = [0, 0, 1]
        second_axis = [0, 1, 0]
        """).changed({"bodies.trailer.contacts.axle": {"at": [-1, 0, 0.1], "restitution": 0, "wheel": True}})
    )
    assert (linear.states, roots(linear)) == (("trailer_yaw",), pytest.approx([3 / 2]))


def test_a_hovering_quadcopter_has_the_inputs_of_its_geometry():
    rotors = ["front_left", "front_right", "rear_left", "rear_right"]
    aloft = {"bodies.quad.settled": False, "bodies.quad.position": [0, 0, 5]}
    linear = roadster.linearize(roadster.load("quadcopter", dict.fromkeys(rotors, 1.2 * G / 4) | aloft), rotors)
    B = dict(zip(linear.states, linear.B, strict=True))
    assert (roots(linear), linear.neutral) == ([], linear.states)
    assert B["quad_vz"] == pytest.approx([1 / 1.2] * 4)
    assert B["quad_p"] == pytest.approx(np.array([1, -1, 1, -1]) * 0.16 / 0.012)
    assert linear.A[linear.states.index("quad_vx"), linear.states.index("quad_pitch")] == pytest.approx(-G)


def test_a_motors_speed_as_an_input_shakes_a_hanging_load():
    crane = roadster.load("crane").changed({"parameters.pace": 0, "joints.rail.commands.hold.speed": "= pace"})
    linear = roadster.linearize(crane, ["pace"], ["load_vx", "rail_velocity"])
    assert "sets a motor's speed" in linear.warnings[0]
    assert linear.to_control()(1j)[:, 0] == pytest.approx([G / 4 / (G / 4 - 1), 1], rel=1e-8)


def test_drag_at_rest_is_no_damping_and_python_forces_count():
    def spring(t, state):
        return [-50 * state.position[0] - 3 * state.velocity[0] * abs(state.velocity[0]), 0, 0], [0, 0, 0]

    body = roadster.Body(mass=2, forces={"spring": roadster.CustomForce(function=spring)})
    scenario = roadster.Scenario(run={"duration": 1}, world={"gravity": 0}, bodies={"b": body})
    linear = roadster.linearize(scenario)
    assert (roots(linear), linear.stability) == (pytest.approx([5j]), "undamped")
