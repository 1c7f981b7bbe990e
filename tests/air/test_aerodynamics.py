"""Drag, wings, air and wind, against closed forms, published tables and SciPy."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import roadster
from roadster import Scenario

DENSITY, GRAVITY = 1.225, 9.81


def fly(aero, duration=1e-3, world=None, **body):
    body = {"mass": 2, "inertia": [0.2, 0.3, 0.4], "aero": aero} | body
    run = {"duration": duration, "sample": duration / 100, "tolerance": 1e-10}
    return roadster.simulate(Scenario(run=run, world=world or {}, bodies={"b": body}))


def coefficients(degrees, commands=None, **wing):
    """CL and CD of one wing, as in a wind tunnel."""
    wings = {"w": {"at": [0, 0, 0], "area": 0.5} | wing}
    result = fly({"wings": wings}, velocity=[20, 0, 0], attitude=[0, math.radians(degrees), 0], commands=commands or {})
    pressure = DENSITY * 20**2 / 2 * 0.5
    assert (result["b_lift"][0], result["b_drag"][0]) == pytest.approx((result["b_aero_z"][0], -result["b_aero_x"][0]))
    return result["b_lift"][0] / pressure, result["b_drag"][0] / pressure


def test_a_fall_with_quadratic_drag_reaches_terminal_velocity():
    result, terminal = fly({"drag_area": 0.1}, 30), math.sqrt(2 * 2 * GRAVITY / (DENSITY * 0.1))
    assert result["b_vz"] == pytest.approx(-terminal * np.tanh(GRAVITY * result["t"] / terminal), abs=1e-7)
    assert result["b_drag"][-1] == pytest.approx(2 * GRAVITY)


def test_a_fall_with_linear_drag_reaches_terminal_velocity():
    result = fly({"linear_drag": 0.5}, 30)
    assert result["b_vz"] == pytest.approx(4 * GRAVITY * np.expm1(-result["t"] / 4), abs=1e-7)


def test_each_body_axis_has_its_own_drag_area():
    result = fly({"drag_area": [0.1, 0.2, 0.3]}, velocity=[10, 0, 0], attitude=[0, 0, "90 deg"])
    assert result.vector("b_aero_", "x y z")[0] == pytest.approx([-DENSITY * 100 / 2 * 0.2, 0, 0], abs=1e-12)


@pytest.mark.parametrize("degrees", [-14, -3, 0, 8, 15])
def test_lift_follows_its_slope_and_drag_its_parabola(degrees):
    lift = 5 * math.radians(degrees)
    assert coefficients(degrees, lift_slope=5) == pytest.approx((lift, 0.01 + 0.05 * lift**2))


def test_a_wing_loses_lift_and_gains_drag_past_the_stall_without_a_jump():
    lift, drag = np.array([coefficients(degrees, stall="12 deg") for degrees in range(10, 25)]).T
    assert lift.argmax() == 2
    assert lift[-1] < 0.6 * lift.max()
    assert drag[-1] > 3 * drag[2]
    assert np.abs(np.diff(lift)).max() < 0.12


@pytest.mark.parametrize("degrees", [45, 90, -60, 135, 180])
def test_a_stalled_wing_is_a_flat_plate(degrees):
    angle = math.radians(degrees)
    assert coefficients(degrees) == pytest.approx((math.sin(2 * angle), 0.01 + 2 * math.sin(angle) ** 2), abs=1e-12)


@pytest.mark.parametrize(("degrees", "expected"), [(-5, (-0.3, 0.02)), (2.5, (0.45, 0.0125)), (9, (1.02, 0.027))])
def test_a_polar_file_is_read_between_its_rows(tmp_path, degrees, expected):
    polar = tmp_path / "polar.csv"
    polar.write_text("Alpha [deg],Cl,Cd\n-5,-0.3,0.02\n0,0.2,0.01\n5,0.7,0.015\n10,1.1,0.03\n")
    assert coefficients(degrees, polar=str(polar)) == pytest.approx(expected)


def test_flying_beyond_a_polar_is_reported():
    wing = {"at": [0, 0, 0], "area": 0.5, "polar": [[-0.1, -0.5, 0.02], [0.1, 0.5, 0.02]]}
    (warning,) = fly({"wings": {"w": wing}}, velocity=[20, 0, 0], attitude=[0, 0.5, 0]).warnings
    assert "beyond its polar" in warning


def test_incidence_and_a_limited_deflection_add_to_the_angle_of_attack():
    flap = {"flap": {"on": ["w"], "deflect": "20 deg"}}
    assert coefficients(1, flap, incidence="2 deg", control_effect=0.4) == pytest.approx(coefficients(11))
    assert coefficients(1, flap, max_deflection="8 deg") == pytest.approx(coefficients(5))


@pytest.mark.parametrize(
    ("wing", "axis", "sign"), [("tail", "q", -1), ("left", "p", 1), ("right", "p", -1), ("fin", "r", -1)]
)
def test_a_positive_deflection_pushes_its_surface_along_its_normal(wing, axis, sign):
    command = {"on": [wing], "deflect": "5 deg"}
    scenario = roadster.load("flight-aero").changed({"run.duration": 0.01, "bodies.plane.commands.test": command})
    assert sign * roadster.simulate(scenario)[f"plane_{axis}_dot"][0] > 1


def test_rate_damping_decays_a_spin_exponentially():
    for axis, (name, inertia, damping) in enumerate(zip("pqr", (0.2, 0.3, 0.4), (0.01, 0.02, 0.05), strict=True)):
        start = {"velocity": [12, 0, 16], "rates": (3 * np.eye(3)[axis]).tolist()}
        result = fly({"rate_damping": [0.01, 0.02, 0.05]}, 5, {"gravity": 0}, **start)
        decay = DENSITY * 20 * damping / 4 / inertia
        assert result[f"b_{name}"] == pytest.approx(3 * np.exp(-decay * result["t"]), abs=1e-8)


# U.S. Standard Atmosphere, 1976, table I: density at geometric altitudes.
@pytest.mark.parametrize(
    ("kilometres", "density"),
    [
        (-1, 1.3470),
        (0, 1.2250),
        (5, 0.73643),
        (11, 0.36480),
        (15, 0.19476),
        (20, 0.088910),
        (30, 0.018410),
        (40, 3.9957e-3),
        (50, 1.0269e-3),
        (60, 3.0968e-4),
        (70, 8.2829e-5),
        (80, 1.8458e-5),
    ],
)
def test_the_standard_atmosphere_matches_its_table(kilometres, density):
    place = {"position": [0, 0, 1000 * kilometres], "velocity": [1, 0, 0]}
    result = fly({"drag_area": 2}, world={"air_density": "standard"}, **place)
    assert result["b_drag"][0] == pytest.approx(density, rel=5e-5)


@pytest.mark.parametrize("wind", [[0, 0, 0], [3, -4, 1]])
def test_no_airspeed_gives_no_force(wind):
    aero = {"linear_drag": 1, "drag_area": 1, "rate_damping": [1, 1, 1], "wings": {"w": {"at": [1, 2, 3], "area": 1}}}
    result = fly(aero, 1, {"gravity": 0, "wind": wind}, velocity=wind)
    assert not result.vector("b_", "aero_x aero_y aero_z lift drag airspeed p q r").any()
    assert np.isfinite(result["b_angle_of_attack"]).all()


def test_a_steady_wind_only_carries_a_flight_along():
    calm = roadster.load("flight-aero", {"run.tolerance": 1e-9})
    windy = calm.changed({"world.wind": [-6, 4, 0], "bodies.plane.velocity": [9, 4, 0]})
    first, second = roadster.simulate(calm), roadster.simulate(windy)
    drift = np.outer(first["t"], [-6, 4, 0])
    assert second.vector("plane_", "x y z") == pytest.approx(first.vector("plane_", "x y z") + drift, abs=1e-4)


def test_a_brief_gust_is_not_stepped_over():
    gust = {"start": 40, "duration": 0.01, "velocity": [0, 30, 0]}
    result = fly({"linear_drag": 0.1}, 100, {"gravity": 0, "gusts": {"g": gust}})
    assert result["b_vy"][-1] == pytest.approx(-30 * math.expm1(-0.05 * 0.01) * math.exp(-0.05 * 59.99), rel=1e-6)


def test_a_gust_rolls_a_parked_car_along():
    car = {"aero.drag_area": 0.8, "commands": False, "requirements": False, "settled": True, "velocity": [0, 0, 0]}
    changes = {f"bodies.car.{key}": value for key, value in car.items()}
    changes |= {"run.duration": 12, "world.gusts.g": {"start": 1, "end": 11, "velocity": [30, 0, 0]}}
    result = roadster.simulate(roadster.load("car", changes))
    rate = DENSITY * 0.8 / 2 / result.scenario.bodies["car"].mass
    assert result.at([1.0, 11.0])["car_vx"] == pytest.approx([0, 30 - 30 / (1 + 30 * rate * 10)], rel=2e-3, abs=1e-6)


def test_the_ledger_holds_the_work_of_the_air():
    result = roadster.simulate(roadster.load("glider", {"run.tolerance": 1e-9}))
    speed, inertia = result["plane_speed"], 0.1
    energy = 2 * (GRAVITY * result["plane_z"] + speed**2 / 2) + inertia * result["plane_q"] ** 2 / 2
    assert result["work_aero"] == pytest.approx(energy - energy[0], abs=1e-4)


def test_a_rolling_sideslipping_airplane_matches_scipy():
    start = {"rates": [1.5, 0.2, -0.4], "velocity": [15, 1.5, 0], "commands": False}
    changes = {f"bodies.plane.{key}": value for key, value in start.items()}
    scenario = roadster.load("flight-aero", {"world.air_density": DENSITY, "run.duration": 4, "run.tolerance": 1e-10})
    result = roadster.simulate(scenario.changed(changes))
    plane = scenario.bodies["plane"]
    inertia = np.array(plane.inertia)

    def rates(t, state):
        R, spin = state[6:15].reshape(3, 3), state[15:]
        air = R.T @ state[3:6]
        force, moment = -DENSITY / 2 * 0.004 * np.linalg.norm(air) * air, np.zeros(3)
        for wing in plane.aero.wings.values():
            arm, up = np.subtract(wing.at, plane.com), np.array(wing.normal) / np.linalg.norm(wing.normal)
            span, local = np.cross([1, 0, 0], up), air + np.cross(spin, arm)
            local -= span * (span @ local)
            speed = np.linalg.norm(local)
            lift = wing.lift_slope * (wing.incidence - math.asin(local @ up / speed))
            own = DENSITY / 2 * speed * wing.area * (lift * np.cross(span, local) - (0.01 + 0.05 * lift**2) * local)
            force, moment = force + own, moment + np.cross(arm, own)
        turning = (moment - np.cross(spin, inertia * spin)) / inertia
        return [*state[3:6], *(R @ force / 2 - [0, 0, GRAVITY]), *np.cross(R, spin).ravel(), *turning]

    R = np.diag([1, -1, -1]) @ Rotation.from_euler("y", plane.attitude[1]).as_matrix()
    first = [0, 0, 100, *start["velocity"], *R.ravel(), *start["rates"]]
    exact = solve_ivp(rates, (0, 4), first, "DOP853", result["t"], rtol=1e-9, atol=1e-9).y.T
    assert result.vector("plane_", "x y z p q r") == pytest.approx(exact[:, [0, 1, 2, 15, 16, 17]], abs=1e-6)
