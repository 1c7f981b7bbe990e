"""Trimmed flight, against the balance of forces worked by hand and classical estimates."""

import math

import numpy as np
import pytest

import roadster
from roadster import InputError, Scenario

WEIGHT = 10 * 9.81


def airplane(changes=None):
    """A wing at the centre of mass and a tail with no drag. So the tail carries nothing in steady flight."""
    wings = {
        "wing": {"at": [0, 0, 0], "area": 1, "lift_slope": 5, "zero_lift_drag": 0.02, "induced_drag": 0.04},
        "tail": {"at": [-1.5, 0, 0], "area": 0.2, "lift_slope": 4, "zero_lift_drag": 0, "induced_drag": 0},
    }
    plane = {
        "mass": 10,
        "inertia": 1,
        "aero": {"wings": wings},
        "thrusters": {"motor": {"at": [0, 0, 0]}},
        "commands": {"throttle": {"thrust": [0, 0, 0]}, "elevator": {"on": ["tail"], "deflect": 0}},
    }
    scenario = Scenario(run={"duration": 60, "sample": 0.01, "tolerance": 1e-9}, bodies={"plane": plane})
    return scenario.changed({f"bodies.plane.{key}": value for key, value in (changes or {}).items()})


def lift_and_drag(speed, angle):
    pressure, lift = 1.225 * speed**2 / 2, 5 * angle
    return pressure * lift, pressure * (0.02 + 0.04 * lift**2)


@pytest.mark.parametrize("speed", [11.5, 20, 60])
def test_level_flight_balances_the_forces_and_lasts(speed):
    found = roadster.trim(airplane(), speed)
    angle = found.angle_of_attack
    lift, drag = lift_and_drag(speed, angle)
    assert (found.thrust * math.cos(angle), lift + found.thrust * math.sin(angle)) == pytest.approx((drag, WEIGHT))
    assert (found.pitch, found.deflection) == pytest.approx((angle, -angle / 0.5))
    result = roadster.simulate(found.scenario)
    assert np.abs(result["plane_z"]).max() < 1e-5
    assert result["plane_airspeed"] == pytest.approx(speed)


def test_a_glide_covers_lift_over_drag_for_each_metre_lost():
    found = roadster.trim(airplane(), 16, throttle=None)
    lift, drag = lift_and_drag(16, found.angle_of_attack)
    result = roadster.simulate(found.scenario)
    assert math.hypot(lift, drag) == pytest.approx(WEIGHT)
    assert result["plane_x"][-1] / -result["plane_z"][-1] == pytest.approx(lift / drag)


def test_the_phugoid_has_lanchesters_period():
    # His estimate takes the angle of attack as constant. A short, large tail is stiff and damps little.
    stiff = airplane({"aero.wings.tail": {"at": [-0.1, 0, 0], "area": 1}, "inertia": 0.01})
    result = roadster.simulate(roadster.trim(stiff, 25).scenario.changed({"bodies.plane.velocity": [25.5, 0, 0]}))
    excess = result["plane_airspeed"] - 25
    rising = result["t"][1:][(excess[:-1] < 0) & (excess[1:] >= 0)]
    assert np.diff(rising).mean() == pytest.approx(math.pi * math.sqrt(2) * 25 / 9.81, rel=0.02)


def test_trim_keeps_the_heading_and_counts_speed_through_the_air():
    windy = airplane({"attitude": [0.3, 0, "90 deg"], "rates": [1, 0, 0]}).changed({"world.wind": [4, 0, 0]})
    result = roadster.simulate(roadster.trim(windy, 20).scenario.changed({"run.duration": 2}))
    assert result.vector("plane_", "x y z")[-1] == pytest.approx([8, -40, 0], abs=1e-6)


def test_trim_uses_a_polar():
    polar = [[-0.2, -0.8, 0.03], [0.2, 1.2, 0.03], [0.3, 0.6, 0.2], [0.8, 1.3, 1.0]]
    scenario = airplane({"aero.wings.wing.polar": polar})
    found = roadster.trim(scenario, 20)
    assert found.thrust * math.cos(found.pitch) == pytest.approx(245 * 0.03)
    with pytest.raises(InputError, match="no level flight at 9 m/s"):
        roadster.trim(scenario, 9)


@pytest.mark.parametrize(("name", "options"), [("flight-aero", {}), ("glider", {"throttle": None})])
def test_the_examples_start_in_trim(name, options):
    stated = roadster.load(name).parameters
    found = roadster.trim(name, stated["speed"].value, **options)
    assert (found.pitch, found.deflection) == pytest.approx((stated["pitch"].value, stated["elevator"].value), abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "speed", "message"),
    [
        ({}, 9, "wing would be stalled"),
        ({}, 0, "above 0"),
        ({}, math.nan, "above 0"),
        ({}, "fast", "airspeed in m/s"),
        ({"thrusters.motor.limit": 10}, 60, r"needs 44\.\d+ N, and thrusters.motor.limit is 10 N"),
        ({"aero.wings.tail.max_deflection": "5 deg"}, 15, "max_deflection is 5 deg"),
        ({"aero.wings.tail.control_effect": 0}, 20, "No angle of attack"),
        ({"aero.wings.wing.at": [0, 0.1, 0]}, 20, "left and right"),
        ({"commands.throttle": False}, 20, "throttle=None"),
        ({"commands.elevator.start": 1}, 20, "steady from t = 0"),
        ({"aero": False, "commands.elevator": False}, 20, "no body has wings"),
    ],
)
def test_where_there_is_no_trim_it_says_why(changes, speed, message):
    with pytest.raises(InputError, match=message):
        roadster.trim(airplane(changes), speed)
