"""Bodies that touch nothing: closed forms, conservation, commands, and the methods' orders."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, car, events, residual, scene
from scipy.integrate import quad, solve_ivp
from scipy.spatial.transform import Rotation
from scipy.special import ellipj

from roadster import simulate


def probe(commands, duration=3.0, run=None, **fields):
    return simulate(
        scene(duration, {"b": {"mass": 2, "inertia": 1, "commands": commands, **fields}}, gravity=0, **run or {})
    )


def test_projectile():
    result = simulate(scene(2, {"b": {"mass": 3, "inertia": 1, "velocity": [4, -1, 9]}}))
    t = result["t"]
    assert result.vector("b_", "x y z") == approx(np.stack([4 * t, -t, 9 * t - G * t**2 / 2], 1), abs=1e-12)
    assert result.metrics["b"]["peak_g"] == 0
    assert result.metrics["b"]["touchdown_time"] is None


def test_tumbling_follows_jacobis_solution():
    (a, b, c), (p, r) = (1.0, 2.0, 2.5), (0.7, 1.0)
    result = simulate(
        scene(20, {"b": {"mass": 1, "inertia": [a, b, c], "rates": [p, 0, r]}}, gravity=0, tolerance=1e-11)
    )
    energy, momentum = a * p**2 + c * r**2, (a * p) ** 2 + (c * r) ** 2
    frequency = math.sqrt((c - b) * (momentum - energy * a) / (a * b * c))
    modulus = (b - a) * (energy * c - momentum) / ((c - b) * (momentum - energy * a))
    sn, cn, dn, _ = ellipj(frequency * result["t"], modulus)
    expected = np.stack([p * cn, math.sqrt((energy * c - momentum) / (b * (c - b))) * sn, r * dn], 1)
    assert result.vector("b_", "p q r") == approx(expected, abs=1e-8)
    assert np.ptp(result.vector("b_", "hx hy hz"), axis=0) == approx(0, abs=1e-13)


@pytest.mark.parametrize("rates", [[0.05, 5, 0.05], [1e-6, 5, 0], [3, 2, 1], [0, 0, 5], [1e-4, 1e-4, 5]])
def test_a_free_body_keeps_its_energy_at_the_default_tolerance(rates):
    result = simulate(scene(100, {"b": {"mass": 1, "inertia": [2, 3, 4], "rates": rates}}, gravity=0, sample=0.037))
    assert result.vector("b_", "p q r") ** 2 @ [2, 3, 4] == approx(np.square(rates) @ [2, 3, 4], rel=1e-9)


def test_offset_thrusters_against_scipy_with_euler_equations():
    inertia, com = np.array([[2, 0.2, -0.1], [0.2, 3, 0.3], [-0.1, 0.3, 4]]), np.array([0.1, 0, -0.2])
    at, body_thrust, world_thrust = np.array([0.5, 0.3, 0]), np.array([0, 1, -4.0]), np.array([2.0, 0, 1])
    body = {"mass": 2, "inertia": inertia.tolist(), "com": list(com), "rates": [0.3, -0.2, 0.5]}
    body["thrusters"] = {"jet": {"at": list(at), "limit": 4.5, "gain": 1.1}}
    body["commands"] = {"a": {"thrust": list(body_thrust)}, "b": {"thrust": list(world_thrust), "frame": "world"}}
    result = simulate(scene(4, {"b": body}, tolerance=1e-11))

    def rate(t, y):
        R, w = y[6:15].reshape(3, 3), y[15:]
        asked = body_thrust + R.T @ world_thrust
        force = 1.1 * asked * min(1, 4.5 / np.linalg.norm(asked))
        spin = np.linalg.solve(inertia, np.cross(at - com, force) - np.cross(w, inertia @ w))
        return [*y[3:6], *(R @ force / 2 - [0, 0, G]), *np.cross(R, w).ravel(), *spin]

    start = [0] * 6 + list(np.diag([1.0, -1, -1]).ravel()) + body["rates"]
    end = solve_ivp(rate, (0, 4), start, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    assert result.vector("b_", "x y z p q r")[-1] == approx([*end[:3], *end[15:]], abs=1e-7)
    attitude = Rotation.from_quat(result.vector("b_", "qw qx qy qz")[-1], scalar_first=True)
    assert attitude.as_matrix().ravel() == approx(end[6:15], abs=1e-7)
    assert events(result, "saturate")
    assert "saturates" in result.warnings[0]
    assert residual(result) < 1e-9


@pytest.mark.parametrize(("edge", "impulse"), [(0, 6), (0.25, 4.5), (5, 3)])
def test_smooth_edges_take_half_their_length_each(edge, impulse):
    result = probe({"go": {"start": 1, "end": 2, "edge": edge, "force": [6, 0, 0]}})
    assert result["b_vx"][-1] == approx(impulse / 2, abs=1e-12)
    assert result.at([0.999999, 2.0])["b_ax"] == approx(0)


def test_wave_and_curve_count_from_their_start():
    wave, curve = {"period": 0.7, "phase": 0.4}, [[0.1, 2], [0.5, 1], [0.5, 3], [1.0, 1]]
    result = probe({"go": {"start": 0.3, "force": [1, 0, 0], "wave": wave, "curve": curve}}, run={"tolerance": 1e-11})
    pieces = [(0.1, 0.5, lambda t: 2 - 2.5 * (t - 0.1)), (0.5, 1.0, lambda t: 3 - 4 * (t - 0.5))]
    impulse = sum(quad(lambda t, f=f: f(t) * math.sin(math.tau * t / 0.7 + 0.4), a, b)[0] for a, b, f in pieces)
    assert result["b_vx"][-1] == approx(impulse / 2, abs=1e-10)


def test_thrust_impulse_counts_both_directions():
    command = {"thrust": [3, 0, 0], "wave": {"period": 1.5}}
    result = probe({"go": command}, thrusters={"jet": {"at": [0, 0, 0]}}, run={"tolerance": 1e-10})
    assert result.metrics["b"]["thrust_impulse"] == approx(3 * 3 * 2 / math.pi, rel=1e-7)


def test_commands_wait_for_their_event():
    commands = {
        "push": {"after": "impact:skin", "start": 0.1, "duration": 0.2, "frame": "world", "force": [0, 5, 0]},
        "never": {"after": "lift", "force": [9, 9, 9]},
    }
    body = ball(position=[0, 0, 1.1], restitution=0.9, friction=0, commands=commands)
    result = simulate(scene(1, {"b": body}, FLOOR))
    assert result["b_y"][-1] == approx(1 - math.sqrt(2 / G) - 0.2, abs=1e-9)
    assert "never acted" in result.warnings[0]


def test_material_point_of_a_spinning_body():
    result = probe({}, rates=[0, 0, 2], com=[0.5, 0, 0], run={"tolerance": 1e-11})
    position, velocity, acceleration = result.point("b", [1.5, 0, 0])
    angle = 2 * result["t"]
    assert position[:, :2] == approx(np.stack([np.cos(angle), -np.sin(angle)], 1), abs=1e-9)
    assert np.linalg.norm(velocity, axis=1) == approx(2)
    assert acceleration == approx(-4 * position, abs=1e-8)


@pytest.mark.parametrize("sample", [0.001, 1.7])
@pytest.mark.parametrize(("axis", "planar"), [(0, False), (1, False), (2, False), (1, True)])
def test_angles_run_on_through_whole_turns(axis, sample, planar):
    rates = np.eye(3)[axis] * -5
    result = probe({}, 10, {"sample": sample, "tolerance": 1e-10}, rates=list(rates), planar=planar)
    assert result.vector("b_", "roll pitch yaw") == approx(result["t"][:, None] * rates, abs=1e-7)


def test_angles_describe_the_attitude_and_stay_continuous_near_vertical():
    result = probe({}, 3, {"sample": 1e-4}, rates=[0.1, 4, 0.05], attitude=[0.02, 0, 0.3])
    angles = result.vector("b_", "yaw pitch roll")
    described = Rotation.from_euler("x", math.pi) * Rotation.from_euler("ZYX", angles)
    attitude = Rotation.from_quat(result.vector("b_", "qw qx qy qz"), scalar_first=True)
    assert (described.inv() * attitude).magnitude().max() < 1e-9
    assert np.abs(np.diff(angles, axis=0)).max() < 0.5


@pytest.mark.parametrize(("method", "order"), [("rk4", 4), ("classroom", 1)])
def test_fixed_step_order(method, order):
    def error(step):
        body = {"mass": 1, "inertia": 1, "rates": [0, 2, 0], "commands": {"go": {"force": [1, 0, 0]}}}
        result = simulate(scene(2, {"b": body}, gravity=0, method=method, step=step, sample=1))
        return math.hypot(result["b_x"][-1] - (1 - math.cos(4)) / 4, result["b_z"][-1] - (4 - math.sin(4)) / 4)

    assert math.log2(error(0.02) / error(0.01)) == approx(order, abs=0.1)


def test_rk4_keeps_its_order_through_a_landing():
    def height(step):
        changes = {"run.method": "rk4", "run.step": step, "bodies.car.position": [0, 0, 0.9], "friction": 0}
        return simulate(car(0.6, changes))["car_z"][-1]

    coarse, middle, fine = height(0.008), height(0.004), height(0.002)
    assert math.log2(abs(coarse - middle) / abs(middle - fine)) > 3.3


@pytest.mark.parametrize("tolerance", [1e-4, 1e-6, 1e-8, 1e-10, 1e-12])
def test_error_follows_the_tolerance(tolerance):
    result = probe({"go": {"force": [2, 0, 0]}}, 5, {"tolerance": tolerance}, rates=[0, 2, 0])
    assert np.abs(result["b_x"] - (1 - np.cos(2 * result["t"])) / 4).max() < 30 * tolerance


def test_classroom_warns_of_a_pulse_between_steps():
    pulse = {"blip": {"start": 1.2, "duration": 0.1, "force": [1, 0, 0]}}
    result = probe(pulse, run={"method": "classroom", "step": 1})
    assert result["b_vx"][-1] == 0
    assert "between two steps" in result.warnings[0]
