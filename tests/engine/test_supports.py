"""Spring supports, friction and wheels."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, car, case, corners, cube, events, residual, scene, slope
from scipy.integrate import solve_ivp

from roadster import InputError, simulate

STIFF = {"stiffness": 1e5, "damping": 100}


def pogo(stiffness, damping, **fields):
    foot = {"at": [0, 0, 0], "stiffness": stiffness, "damping": damping}
    return {"mass": 2, "inertia": 1, "contacts": {"foot": foot}, **fields}


def test_undamped_drop_peaks_where_the_closed_form_says():
    result = simulate(scene(0.8, {"b": pogo(800, 0, position=[0, 0, 1])}, FLOOR, sample=0.4, tolerance=1e-10))
    sag, metrics = 2 * G / 800, result.metrics["b"]
    depth = sag + math.sqrt(sag**2 + 2 * sag)
    assert metrics["max_penetration"] == approx(depth, rel=1e-6)
    assert metrics["peak_normal_load"] == approx(800 * depth, rel=1e-6)
    assert metrics["peak_g"] == approx(400 * depth / G, rel=1e-6)
    assert metrics["touchdown_time"] == approx(math.sqrt(2 / G), abs=1e-10)
    assert [event.kind for event in result.events] == ["touch", "touchdown", "lift", "takeoff"]


def test_damped_bounces_against_scipy():
    result = simulate(scene(3, {"b": pogo(800, 12, position=[0, 0, 1])}, FLOOR, tolerance=1e-10))

    def rate(t, y):
        return [y[1], (max(0, -800 * y[0] - 12 * y[1]) if y[0] < 0 else 0) / 2 - G]

    reference = solve_ivp(rate, (0, 3), [1, 0], t_eval=result["t"], rtol=1e-12, atol=1e-13, max_step=0.01)
    assert result["b_z"] == approx(reference.y[0], abs=1e-7)
    assert result["b_foot_normal"].min() >= -1e-6
    assert residual(result) < 1e-8


def test_metrics_and_events_do_not_change_with_the_sample():
    fine, coarse = (simulate(case("lopsided", {"run.sample": sample})) for sample in (0.001, 1.3))
    assert (fine.metrics, fine.events) == (coarse.metrics, coarse.events)


def test_peaks_are_those_of_the_continuous_run():
    result = simulate(case("hop"))
    near = result.metric_times["car"]["peak_normal_load"]
    loads = result.at(np.linspace(near - 0.05, near + 0.05, 2001))
    largest = max(loads[name].max() for name in loads if name.endswith("_normal"))
    assert result.metrics["car"]["peak_normal_load"] == approx(largest, rel=1e-4)


@pytest.mark.parametrize("heading", [0, 0.6, 2.2])
def test_sliding_distance_is_the_same_on_every_heading(heading):
    velocity = [5 * math.cos(heading), 5 * math.sin(heading), 0]
    crate = cube(law=STIFF, settled=True, velocity=velocity, position=[0, 0, 0.1])
    result = simulate(scene(4, {"b": crate}, {"floor": {"shape": "plane", "friction": 0.3}}))
    assert result.vector("b_", "x y")[-1] == approx(np.multiply(velocity[:2], 5 / (0.6 * G)), abs=2e-3)
    assert result.metrics["b"]["final_speed"] < 1e-5
    assert result["work_friction"][-1] == approx(-12.5, rel=1e-3)


@pytest.mark.parametrize(("friction", "own"), [(0.3, None), (0.9, 0.3), (0.37, None)])
def test_a_slope_holds_only_under_the_friction_angle(friction, own):
    angle, law = math.radians(20), STIFF | ({"friction": own} if own else {})
    crate = cube(law=law, settled=True, attitude=[0, -angle, 0])
    result = simulate(scene(3, {"b": crate}, slope(angle, friction)))
    expected = max(0, G * (math.sin(angle) - (own or friction) * math.cos(angle)))
    assert result["b_speed"][-1] - result["b_speed"][-1001] == approx(expected, abs=1e-4)


def test_drive_is_limited_by_friction():
    changes = {"friction": 0.2, "bodies.car.commands.go": {"drive": 1e4}}
    result = simulate(car(3, changes))
    assert result["car_ax"][-1] == approx(0.2 * G, rel=1e-5)
    assert result["car_front_left_tangential"] == approx(0.2 * result["car_front_left_normal"], rel=1e-9)
    assert result["work_drive"][-1] == approx(result["energy_kinetic"][-1], rel=1e-2)


def test_wheels_roll_freely_and_grip_sideways():
    result = simulate(car(4, {"bodies.car.velocity": [3, 1, 0]}))
    ahead = np.array([math.cos(result["car_yaw"][-1]), -math.sin(result["car_yaw"][-1])])
    assert result.vector("car_", "vx vy")[-1] == approx(3 * ahead, abs=1e-3)


@pytest.mark.parametrize(("brake", "acceleration"), [(2000, 0), (500, G * math.sin(0.2) - 1)])
def test_brakes_hold_up_to_their_force(brake, acceleration):
    changes = {"surfaces.road.normal": slope(0.2, 1)["hill"]["normal"], "bodies.car.attitude": [0, -0.2, 0]}
    changes |= {"bodies.car.settled": True, "bodies.car.commands.hold": {"brake": brake}}
    result = simulate(car(6, changes))
    assert result["car_speed"][-1] - result["car_speed"][-1001] == approx(acceleration, abs=1e-4)


def test_settled_start_with_an_offset_mass_stays_still():
    result = simulate(
        car(2, {"bodies.car.settled": True, "bodies.car.com": [0.4, -0.1, 0.1], "bodies.car.attitude": [0, 0, 1]})
    )
    assert np.ptp(result.vector("car_", "x y z roll pitch"), axis=0).max() < 1e-6
    front = result["car_front_left_normal"][0] + result["car_front_right_normal"][0]
    assert front == approx(2000 * G * 1.8 / 2.8, rel=5e-3)
    assert not result.events


def test_settling_is_refused_where_the_body_would_topple():
    with pytest.raises(InputError, match="settled"):
        simulate(car(1, {"bodies.car.settled": True, "bodies.car.com": [2, 0, 0]}))


def test_a_support_lets_go_at_the_edge_of_a_box():
    table = {"table": {"shape": "box", "center": [0, 0, -0.05], "size": [2, 2, 0.1], "friction": 0}}
    result = simulate(scene(1, {"b": pogo(800, 10, settled=True, velocity=[2, 0, 0])}, table))
    assert events(result, "lift")[0].t == approx(0.5, abs=1e-7)
    assert result["work_edge"][-1] == approx(-((2 * G) ** 2) / 1600, rel=1e-6)
    assert result["b_vx"][-1] == 2
    assert residual(result) < 1e-6


def test_joined_boxes_make_one_road():
    def slab(x):
        return {"shape": "box", "center": [x, 0, -0.5], "size": [10, 6, 1]}

    changes = {"surfaces.road": False, "surfaces.a": slab(0), "surfaces.b": slab(10) | {"joins": "a"}, "speed": 5}
    result = simulate(car(2, changes))
    assert result["car_front_left_normal"] == approx(2000 * G / 4, rel=1e-5)
    assert result["car_x"][-1] == approx(10)


def test_supports_between_two_bodies_keep_momentum():
    tray = {"mass": 5, "inertia": 3, "surfaces": {"top": {"shape": "box", "size": [4, 4, 0.2], "friction": 0.5}}}
    falling = cube(law={"stiffness": 500, "damping": 2}, position=[0.5, 0.2, 1], velocity=[0.4, 0, -2], rates=[1, 2, 0])
    result = simulate(scene(2, {"tray": tray, "b": falling}, gravity=0, tolerance=1e-9))
    linear, angular = 0, 0
    for name, mass in (("tray_", 5), ("b_", 1)):
        momentum = mass * result.vector(name, "vx vy vz")
        linear = linear + momentum
        angular = angular + result.vector(name, "hx hy hz") + np.cross(result.vector(name, "x y z"), momentum)
    assert result["tray_vz"][-1] < -0.1
    assert np.ptp(np.hstack([linear, angular]), axis=0).max() < 1e-8
    assert residual(result) < 1e-7


def test_two_sprung_balls_act_as_springs_in_series():
    def sprung(x, speed, stiffness):
        skin = {"at": [0, 0, 0], "radius": 0.5, "stiffness": stiffness}
        return {"mass": 2, "inertia": 1, "position": [x, 0, 0], "velocity": [speed, 0, 0], "contacts": {"skin": skin}}

    result = simulate(scene(2, {"a": sprung(0, 1, 300), "b": sprung(1.5, 0, 600)}, gravity=0, tolerance=1e-10))
    assert events(result, "lift")[0].t - events(result, "touch")[0].t == approx(math.pi / math.sqrt(200), abs=1e-8)
    assert result["b_vx"][-1] == approx(1, abs=1e-8)
    assert result.metrics["b"]["max_penetration"] == approx(200**-0.5)


@pytest.mark.parametrize("law", [STIFF, {"restitution": 0}], ids=["sprung", "rigid"])
@pytest.mark.parametrize("brake", [300, 10])
def test_braking_in_a_skid(law, brake):
    """Locked wheels slide against their velocity. Turning ones brake in full, and grip sideways with the rest."""
    wheels = {f"w{i}": {"at": [x, y, 0], "wheel": True, **law} for i, (x, y, _) in enumerate(corners([2, 1, 0])[::2])}
    cart = {"mass": 100, "inertia": 30, "contacts": wheels, "settled": True, "velocity": [20, 5, 0]}
    cart["commands"] = {"stop": {"brake": brake}}
    result = simulate(scene(0.5, {"b": cart}, {"floor": {"shape": "plane", "friction": 0.5}}))
    ahead = min(4 * brake / 100, 0.5 * G * 20 / math.hypot(20, 5))
    assert result.vector("b_", "ax ay")[-1] == approx([-ahead, -math.sqrt((0.5 * G) ** 2 - ahead**2)], rel=5e-3)


def test_a_support_climbs_onto_a_joined_box_that_stands_proud():
    mat = {"shape": "box", "center": [6, 0, 0], "size": [10, 2, 0.004], "joins": "floor", "friction": 0}
    body = pogo(800, 30, settled=True, velocity=[2, 0, 0])
    result = simulate(scene(3, {"b": body}, {"floor": {"shape": "plane", "friction": 0}, "mat": mat}))
    assert result["b_z"][-1] - result["b_z"][0] == approx(0.002, abs=1e-6)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("law", [STIFF, {"restitution": 0}], ids=["sprung", "rigid"])
def test_a_sliding_block_meets_a_kerb_that_stands_on_the_floor(law):
    kerb = {"shape": "box", "center": [1, 0, 0.05], "size": [1, 2, 0.1], "friction": 0}
    body = cube(law=law, settled=True, velocity=[0.3, 0, 0])
    result = simulate(scene(2, {"b": body}, {"floor": {"shape": "plane", "friction": 0}, "kerb": kerb}))
    assert result["b_x"].max() == approx(0.4, abs=0.02)


def test_settling_on_an_arc_is_refused():
    with pytest.raises(InputError, match="settled"):
        simulate(case("ramp", {"bodies.car.position": [5, 0, 2], "bodies.car.settled": True}))
