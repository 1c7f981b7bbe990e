"""Tyres on a rig and under a car, against their laws and the closed forms of handling."""

import numpy as np
import pytest
from pytest import approx
from scenes import G, residual, scene, slope
from scipy.signal import lsim
from wheeled import (
    BRUSH,
    CORNERS,
    FRONT,
    FRONTS,
    KINDS,
    MASS,
    RADIUS,
    REAR,
    REARS,
    SPIN_INERTIA,
    SPINS,
    TIR,
    YAW_INERTIA,
    final,
    on_rig,
    road,
    saloon,
)

import roadster
from roadster import simulate

WHEELBASE = FRONT + REAR


@pytest.mark.parametrize(
    ("ratio", "angle", "speed"), [(0.02, 0, 20), (0, 0.1, 20), (-0.04, -0.08, 5), (0.03, 0.05, -8)]
)
def test_the_brush_tyre_sums_its_bristles(ratio, angle, speed):
    """Each bristle deflects in proportion to its place in the patch, up to friction on a parabola of pressure."""
    place = (np.arange(200_000) + 0.5) / 200_000
    slope_ = np.array([8e4 * ratio, -5e4 * np.tan(angle)]) / abs(np.sign(speed) + ratio)
    size = np.minimum(2 * np.linalg.norm(slope_) * place, 0.9 * 4000 * 6 * place * (1 - place)).mean()
    result = on_rig(BRUSH, 4000, ratio, angle, speed=speed, friction=0.9, duration=4)
    assert final(result, "rig_wheel_", "fx fy") == approx(size * slope_ / np.linalg.norm(slope_), abs=1e-3)
    assert final(result, "rig_wheel_", "slip_ratio slip_angle") == approx([ratio, -angle], abs=1e-9)


def test_a_locked_brush_tyre_slides_against_its_velocity():
    assert final(on_rig(BRUSH, 4000, -1, 0.3), "rig_wheel_", "fx fy") == approx(
        [-4000 * np.cos(0.3), -4000 * np.sin(0.3)]
    )


def test_a_tyre_lags_by_its_relaxation_length():
    result = on_rig(BRUSH | {"relaxation_length": 0.6}, 4000, angle=1e-4, speed=3, duration=5)
    t = np.linspace(0, 5, 20001)
    force = result.at(t)["rig_wheel_fy"]
    assert np.trapezoid(1 - force / force[-1], t) * 3 == approx(0.6, rel=1e-3)


def curve(stiffness, shape, peak, curvature, x):
    x = x * stiffness / (shape * peak)
    return peak * np.sin(shape * np.arctan(x - curvature * (x - np.arctan(x))))


@pytest.mark.parametrize(
    ("ratio", "angle", "camber"), [(0.05, 0, 0), (0, -0.08, 0.1), (-0.2, 0.1, -0.05), (-1, 0.02, 0)]
)
@pytest.mark.parametrize("side", [1, -1])
def test_a_file_gives_its_formula_and_its_mirror_image(ratio, angle, camber, side):
    load, alpha, gamma, grip = 5000, np.tan(angle), np.sin(camber), 0.8
    along, across = 20 * load, -15 * 4000 * np.sin(2 * np.arctan(load / 6000))
    lift = load * (0.03 - 0.4 * gamma) * grip
    fx = curve(along, 1.6, 1.075 * load * grip, 0.3, ratio - 1e-3)
    fx *= np.cos(1.1 * np.arctan(12 * np.cos(np.arctan(10 * ratio)) * alpha))
    fy = curve(across, 1.4, 0.9625 * load * grip, -0.5, alpha + 0.002) + lift
    fy *= np.cos(1.05 * np.arctan(6 * np.cos(np.arctan(3 * alpha)) * ratio))
    x, y = (np.hypot(a, ratio * along / across) / grip for a in (alpha, alpha + 0.002 + lift / across))
    trail = 0.12 * 0.3 * load / 4000 * np.cos(1.1 * np.arctan(9 * x + 2 * (9 * x - np.arctan(9 * x))))
    mz = (-trail * fy - 0.005 * load * 0.3 * grip * np.cos(np.arctan(14 * y))) * np.cos(angle) + 0.02 * 0.3 * fx
    mx, my = 0.3 * load * (-0.5 * gamma + 0.05 * fy / 4000), -0.3 * load * 0.01 * (ratio > -1)

    tyre = {"file": TIR, "side": "left" if side > 0 else "right"}
    result = on_rig(tyre, load, ratio, side * angle, side * camber, friction=grip)
    assert final(result, "rig_wheel_", "fx fy") == approx([fx, side * fy], abs=1e-4)
    moments = [side * (mx + RADIUS * fy), my - RADIUS * fx, side * mz]
    assert final(result, "rig_moment_", "x y z") == approx(moments, abs=1e-4)


def test_a_load_beyond_the_file_is_warned_of():
    edge, beyond = (on_rig(TIR, load, angle=0.1) for load in (8999.999, 18000))
    assert beyond["rig_wheel_fy"][-1] == approx(2 * edge["rig_wheel_fy"][-1], rel=1e-6)
    assert not any("file covers" in warning for warning in edge.warnings)
    assert any("2 times the load or camber" in warning for warning in beyond.warnings)


def steered_car(keys, speed, steer, duration):
    tyre = {"cornering_stiffness": 4e4, "slip_stiffness": 8e4, "relaxation_length": 0.02}
    commands = {"turn": {"steer": steer, "on": FRONTS}}
    body = saloon(keys | {"tyre": tyre}, speed, 0.01, {"tyre": tyre | {"cornering_stiffness": 5e4}}, commands=commands)
    return simulate(scene(duration, {"car": body}, road(), tolerance=1e-10))


@pytest.mark.parametrize("speed", [10, 30])
def test_the_understeer_gradient(speed):
    result = steered_car({}, speed, 1e-5, 6)
    gradient = MASS / WHEELBASE * (REAR / 8e4 - FRONT / 1e5)
    assert (1e-5 * speed / result["car_r"][-1] - WHEELBASE) / speed**2 == approx(gradient, rel=1e-3)


def test_the_yaw_response_to_a_step_of_steering():
    result, speed, front, rear = steered_car({}, 25, 1e-5, 2), 25, 8e4, 1e5
    total, moment, inertia = front + rear, front * FRONT - rear * REAR, front * FRONT**2 + rear * REAR**2
    A = np.array([[-total / MASS, -moment / MASS - speed**2], [-moment / YAW_INERTIA, -inertia / YAW_INERTIA]]) / speed
    system = A, [[front / MASS], [front * FRONT / YAW_INERTIA]], [[0, 1]], [[0]]
    expected = lsim(system, np.full(len(result["t"]), 1e-5), result["t"])[1]
    assert result["car_r"] == approx(expected, abs=5e-3 * expected.max())


@pytest.mark.parametrize("brake", [1000, 1e5])
def test_the_braking_distance(brake):
    body = saloon(KINDS["spinning brush"], 25, commands={"stop": {"brake": brake}})
    result = simulate(scene(14, {"car": body}, road(0.7)))
    slowing = 0.7 * G if brake > 1e4 else 4 * brake / (MASS + 4 * SPIN_INERTIA / RADIUS**2)
    assert result["car_x"][-1] == approx(25**2 / (2 * slowing), rel=3e-3)
    assert result["car_speed"][-1] < 1e-6
    assert result.at([1.0])["car_fl_slip_ratio"][0] == approx(-1 if brake > 1e4 else -1000 / 8e4, rel=0.1)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("heading", [0, 2.2])
def test_a_parked_car_stays_parked(kind, heading):
    body = saloon(KINDS[kind], attitude=[0, 0, heading], commands={"hold": {"brake": 3000}})
    result = simulate(scene(600, {"car": body}, slope(0.25, 0.9), sample=1))
    path = np.column_stack([result[f"car_{axis}"] for axis in "xyz"])
    assert np.linalg.norm(path[-1] - path[0]) < 0.03
    assert np.ptp(path[10:], axis=0).max() < 1e-7


@pytest.mark.parametrize("kind", KINDS)
def test_a_car_pulls_away_and_reverses(kind):
    commands = {"go": {"end": 2, "drive": 1500, "on": REARS}, "back": {"start": 2, "drive": -1500, "on": REARS}}
    commands["turn"] = {"start": 3, "steer": 0.1, "on": FRONTS, "edge": 1}
    result = simulate(scene(6, {"car": saloon(KINDS[kind], commands=commands)}, road()))
    assert result.at([2.0])["car_vx"][0] == approx(4, rel=0.1)
    assert result["car_vx"][-1] == approx(-4, rel=0.15)
    assert result["car_r"][-1] == approx(-result["car_speed"][-1] * 0.1 / WHEELBASE, rel=0.1)
    assert residual(result) < 1e-6


def test_mirrored_tyres_run_straight():
    result = simulate(scene(5, {"car": saloon(KINDS["spinning file"], 20)}, road()))
    assert np.abs(result["car_y"]).max() < 1e-9
    assert result["car_ax"][-1] == approx(-0.01 * G * MASS / (MASS + 4 * SPIN_INERTIA / RADIUS**2), rel=1e-3)


def suspended(keys, speed, commands):
    """The saloon, with each wheel on a hub that slides up and down."""
    bodies = {"car": {"mass": MASS - 160, "inertia": [400, 1900, 2100], "position": [0, 0, 0.5]}}
    bodies["car"]["velocity"], joints = [speed, 0, 0], {}
    for name, (x, y) in CORNERS.items():
        load = G * MASS / 2 * (1 - abs(x) / WHEELBASE)
        wheel = {"at": [0, 0, 0], "stiffness": 2e5, "damping": 100, "wheel": True, **keys}
        bodies[name] = {"mass": 40, "inertia": [0.7, 1.2, 0.7], "position": [x, -y, RADIUS - load / 2e5]}
        bodies[name] |= {"contacts": {"wheel": wheel}, "commands": commands(name)}
        spring = {"stiffness": 3e4, "damping": 3e3, "rest": -(load - 40 * G) / 3e4}
        joints[f"{name}_strut"] = {"kind": "slider", "body": name, "to": "car", "axis": [0, 0, 1], **spring}
    return bodies, joints


@pytest.mark.parametrize("kind", ["spinning brush", "spinning file"])
def test_tyres_on_a_jointed_suspension(kind):
    def commands(name):
        return {"stop": {"start": 3, "brake": 6000}} | {"turn": {"start": 1, "steer": 0.02 * (name in FRONTS)}}

    bodies, joints = suspended(KINDS[kind], 10, commands)
    result = simulate(roadster.Scenario(run={"duration": 6}, surfaces=road(), bodies=bodies, joints=joints))
    early, turning = result.at([1.0]), result.at([2.9])
    assert early["car_y"][0] == approx(0, abs=1e-9)
    assert turning["car_r"][0] == approx(0.02 * turning["car_speed"][0] / WHEELBASE, rel=0.15)
    assert result.at([3.5])["fl_wheel_spin"][0] == 0
    assert np.hypot(*final(result, "car_", "vx vy")) < 0.01
    assert residual(result) < 1e-6


def test_spinning_tyres_carry_their_energy_up_a_ramp():
    ramp = {"shape": "arc", "entry": [5, 0, 0], "radius": 20, "end_angle": 1.2, "width": 6, "thickness": 1}
    body = saloon(KINDS["spinning brush"], 10)
    result = simulate(scene(9, {"car": body}, road() | {"ramp": ramp | {"joins": "road"}}))
    height = (MASS + 4 * SPIN_INERTIA / RADIUS**2) * 10**2 / (2 * MASS * G)
    assert np.ptp(result["car_z"]) == approx(height, rel=5e-3)
    assert result["car_vx"][-1] == approx(-10, rel=1e-2)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("keys", [SPINS | {"tyre": BRUSH}, SPINS | {"tyre": TIR}], ids=["brush", "file"])
def test_a_skid_is_verified(keys):
    commands = {"turn": {"start": 0.2, "steer": 0.2, "on": FRONTS}, "lever": {"start": 0.4, "brake": 6e3, "on": REARS}}
    verification = roadster.verify(scene(1.5, {"car": saloon(keys, 15, commands=commands)}, road()))
    assert verification.passed, verification.text()
    balances = [finding for finding in verification.findings if finding.check in ("energy", "momentum")]
    assert all(finding.error < 0.01 * finding.limit for finding in balances)


def test_a_study_gives_each_run_its_own_bits():
    commands = {"turn": {"steer": "= angle", "on": FRONTS}, "stop": {"start": 0.5, "brake": "= brake"}}
    tyre = {"file": TIR, "changes": {"LMUY": "= grip"}}
    scenario = roadster.Scenario(
        parameters={"angle": 0.1, "brake": 4000, "grip": 1},
        scatter={"angle": {"sd": 0.05}, "brake": {"sd": 1000}, "grip": {"sd": 0.1}},
        run={"duration": 3},
        surfaces=road(),
        bodies={"car": saloon(SPINS | {"tyre": tyre}, 12, commands=commands)},
    )
    few, many = (roadster.study(scenario, runs=count) for count in (3, 9))
    for column in few.columns:
        np.testing.assert_array_equal(many[column][:3], few[column])
    alone = simulate(scenario.with_parameters({name: many[name][7] for name in scenario.parameters}))
    assert alone.metrics["car"]["final_y"] == approx(many["car_final_y"][7], abs=1e-6)


def test_a_brake_and_a_drive_together_do_not_stall_a_sliding_tyre():
    commands = {
        "go": {"drive": 4000},
        "stop": {"brake": 3000, "edge": 2, "end": 5},
        "turn": {"steer": 0.5, "on": FRONTS},
    }
    for kind in ("brush", "file"):
        assert residual(simulate(scene(5, {"car": saloon(KINDS[kind], 25, commands=commands)}, road(0.6)))) < 1e-5


GRADE = 0.1
HILLS = {
    "terrain": {"shape": "terrain", "center": [0, 0, 0], "size": [120, 120], "heights": [[-6, -3, 0, 3, 6]] * 5},
    "mesh": {"shape": "mesh", "file": "hill.obj", "unit": "m"},
}


@pytest.mark.parametrize("shape", HILLS)
@pytest.mark.parametrize("kind", ["spinning brush", "spinning file"])
def test_a_hill_of_triangles_drives_and_parks_like_a_plane(shape, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hill.obj").write_text("v -60 -60 -6\nv 60 -60 6\nv 60 60 6\nv -60 60 -6\nf 1 2 3\nf 1 3 4\n")
    commands = {
        "turn": {"steer": 0.1, "on": FRONTS},
        "go": {"drive": 500, "end": 6},
        "stop": {"start": 6, "brake": 3e3},
    }
    body = saloon(KINDS[kind], 8, commands=commands, position=[-8, 9, 0.5])
    plane, hill = (
        simulate(scene(16, {"car": body}, surfaces, tolerance=1e-8, sample=0.1))
        for surfaces in (slope(-np.arctan(GRADE), 0.9), {"hill": HILLS[shape]})
    )
    for column in ("car_x", "car_y", "car_z", "car_yaw"):
        assert hill[column] == approx(plane[column], abs=1e-3)
    assert np.ptp(hill["car_x"][hill["t"] > 14]) < 1e-7


def test_tyres_roll_over_rough_ground():
    heights = np.random.default_rng(1).uniform(-0.15, 0.15, (15, 15))
    heights[6:9, 6:9] = 0
    ground = {"hills": {"shape": "terrain", "size": [70, 70], "heights": heights.tolist()}}
    commands = {"turn": {"steer": 0.1, "on": FRONTS}, "stop": {"start": 3, "brake": 3e3}}
    result = simulate(scene(10, {"car": saloon(KINDS["spinning brush"], 8, commands=commands)}, ground, sample=0.1))
    moment = result.at([3.0])
    assert moment["car_yaw"][0] == approx(3 * 8 * 0.1 / WHEELBASE, rel=0.15)
    assert moment["car_rl_spin"][0] * RADIUS == approx(moment["car_speed"][0], rel=0.05)
    assert result["car_speed"][-1] < 1e-6
    assert residual(result) < 1e-5


@pytest.mark.parametrize("kind", ["brush", "spinning brush", "file", "spinning file"])
def test_a_tyre_on_the_edge_between_two_triangles_grips_as_one_tyre(kind):
    """It is held at a slip angle and drawn along the edge, so both triangles bear it throughout."""
    keys = KINDS[kind] | {"at": [0, 0, 0], "stiffness": 2e5, "wheel": True}
    keys |= {"spin_inertia": 1e14, "spin": 20.2 / RADIUS} if "spinning" in kind else {}
    body = {"mass": 1e15, "inertia": 1e15, "contacts": {"wheel": keys}, "attitude": [0, 0, 0.03]}
    body |= {"position": [0, 0, keys.get("radius", 0) - 0.02], "velocity": [20, 0, 0]}
    strips = {"shape": "terrain", "size": [200, 4], "center": [50, 0, 0], "heights": [[0, 0]] * 3, "friction": 1}
    plane, mesh = (
        final(simulate(scene(0.5, {"rig": body}, ground, gravity=0, tolerance=1e-9)), "rig_wheel_", "fx fy fz")
        for ground in (road(), {"road": strips})
    )
    assert 500 < abs(plane[1]) < 3000
    assert mesh == approx(plane, abs=1e-3)
