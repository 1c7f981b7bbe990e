"""Tables as other programs write them: MATLAB, R, XFLR5, Tracker, Logger Pro, RockSim and flight computers."""

import math
from pathlib import Path

import numpy as np
import pytest

from roadster.errors import InputError
from roadster.scenario import tables

FILES = Path(__file__).parent / "files"
POUND = 4.4482216152605
ROCKSIM = (FILES / "motor.rse").read_text()


def curve(header):
    return tables.parse_curve(f"{header}\n0,0\n1,1\n".encode(), "f.csv")


def trajectory(header, body=None):
    width = header.rpartition("\n")[2].count(",") + 1
    rows = f"{','.join('0' * width)}\n{','.join('1' * width)}"
    return tables.parse_trajectory(f"{header}\n{rows}".encode(), "f.csv", body)


@pytest.mark.parametrize(
    ("name", "impulse"),
    [
        ("thrust-matlab.csv", 1500),
        ("thrust-microseconds.csv", 190),
        ("motor.rse", 4),
        ("motor.rse#b10", 4),
        ("two-motors.eng#A10", 4),
        ("two-motors.eng#B20", 8),
    ],
)
def test_impulses(name, impulse):
    found = tables.read_curve(FILES / name)
    assert np.trapezoid(found.values, found.times) == pytest.approx(impulse)


@pytest.mark.parametrize(
    ("header", "second", "newton"),
    [
        ("Time_s_,Thrust_N_", 1, 1),
        ("Time..ms.,Thrust..kN.", 1e-3, 1e3),
        ("Time.ms.,Thrust.lbf.", 1e-3, POUND),
        ("Time..\u00b5s.,Schub..daN.", 1e-6, 10),
        ("X.Time..ms.,Thrust...kN", 1e-3, 1e3),
        ("timeMs,thrustkN", 1e-3, 1e3),
        ("TIMEUS,THRUSTLBS", 1e-6, POUND),
        ("ZeitMs,SchubkN", 1e-3, 1e3),
        ("time_boot_ms,Thrust_in_kilonewtons", 1e-3, 1e3),
        ("Time_in_s,load_pounds", 1, POUND),
        ("time_h,Thrust_dyne_", 3600, 1e-5),
        ("timestamp_ns,thrust_meganewtons", 1e-9, 1e6),
        ("Latest: Time (ms),Latest: Force (kN)", 1e-3, 1e3),
        ("ts,Torque_N_m_", 1, 1),
        ("t,torque [mNm]", 1, 1e-3),
        ("t,torque (ft-lb)", 1, POUND * 0.3048),
        ("Var1,Var2", 1, 1),
    ],
)
def test_a_unit_in_a_heading_is_converted(header, second, newton):
    found = curve(header)
    assert (found.times[1], found.values[1]) == pytest.approx((second, newton))


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Time__s_,Thrust_N_", "lost a sign"),
        ("time,Throttle....", "lost a sign"),
        ("time,Thrust_wibble_", "not a known unit"),
        ("time,Thrust..kg.", "is a mass"),
        ("time,thrustKg", "is a mass"),
        ("time,Thrust kN filtered", "'kN' may be a unit"),
        ("ms_since_boot,thrust", "'ms' may be a unit"),
        ("time,thrust_grams_raw", "'grams' may be a unit"),
        ("time,Thrust x1000 [N]", "'x1000' may be a unit or a factor"),
        ("time,torque [mnm]", "millinewtons or meganewtons"),
        ("# times in microseconds\ntime,thrust", "a line above says"),
    ],
)
def test_a_doubtful_unit_is_refused(header, message):
    with pytest.raises(InputError, match=message):
        curve(header)


@pytest.mark.parametrize(
    ("text", "motor", "message"),
    [
        ((FILES / "two-motors.eng").read_text(), "", r"holds 2 motors: 'A10', 'B20'.*#B20"),
        ((FILES / "two-motors.eng").read_text(), "B21", "Did you mean B20"),
        ((FILES / "two-motors.eng").read_text().replace("B20", "A10"), "A10", "2 motors called"),
        ("0,1\n1,2", "B20", "not a motor file"),
        (ROCKSIM.replace('f="10."', 'f="ten"'), "", "line 6: t and f"),
        (ROCKSIM.replace('t="0.4"', 't="0.04"'), "", "line 7: time runs backwards"),
        (ROCKSIM[:200], "", "line 6: is not usable XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>\n' + ROCKSIM, "", "declares an entity"),
        ('<?xml version="1.0"?><rocket/>', "", "no <engine>"),
    ],
    ids=lambda value: value[:20],
)
def test_motor_files_that_are_refused(text, motor, message):
    with pytest.raises(InputError, match=message):
        tables.parse_curve(text.encode(), "f", motor)


def test_a_file_may_have_a_hash_in_its_name(tmp_path):
    (tmp_path / "test").write_text("0,1\n1,1")
    (tmp_path / "test#3.csv").write_text("0,3\n1,3")
    assert tables.read_curve(tmp_path / "test#3.csv").values == (3, 3)


def test_lift_is_not_taken_from_the_rolling_moment():
    found = tables.read_polar(FILES / "polar-xflr5.csv")
    assert (found.angles[1], found.lift[1], found.drag[1]) == (0, 0.24, 0.0065)
    for names in ("CY,CZ,Cl", "cl,CD,CL"):
        with pytest.raises(InputError, match="rolling moment"):
            tables.parse_polar(f"alpha_deg,{names}\n0,0,0,0\n5,0,1,0".encode(), "f.csv")


@pytest.mark.parametrize("header", ["alpha,CL\n", "alpha_deg_,Cl\n", ""])
def test_a_polar_of_lift_alone(header):
    found = tables.parse_polar(f"{header}0,0.1\n10,1.1".encode(), "f.csv")
    assert found == tables.Polar((0, math.radians(10)), (0.1, 1.1), (), "f.csv")


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("path-matlab.csv", [0.1, 0.1, 0, 1.1]),
        ("path-var.csv", [0.1, 1, 0, 1]),
        ("path-logger-pro.csv", [0.1, 1, 0, 1]),
        ("path-tracker.txt", [0.1, 0.3, 0, 1.27]),
        ("path-tracker-polar.txt", [0.033, 1, 0, 2]),
        ("path-tum.txt", [0.1, 1, 0, 1]),
    ],
)
def test_paths(name, last):
    found = tables.read_trajectory(FILES / name)
    assert [found.t[-1], *found.position[-1]] == last


def test_attitudes_of_paths():
    assert tables.read_trajectory(FILES / "path-matlab.csv").theta[1] == pytest.approx(math.radians(5))
    assert tables.read_trajectory(FILES / "path-tum.txt").quaternion[0].tolist() == [1, 0, 0, 0]
    # Tracker's theta_r is the direction of the position.
    assert tables.read_trajectory(FILES / "path-tracker-polar.txt").theta is None


def test_velocities_keep_their_gaps():
    velocity = tables.read_trajectory(FILES / "path-tracker.txt").velocity
    np.testing.assert_equal(velocity[:, 2], [np.nan, 2.9, 2.6, np.nan])


@pytest.mark.parametrize(
    ("header", "second", "place"),
    [
        ("ts,altitude[m],latitude,longitude", 1, [0, 0, 1]),
        ("TimeUS,Alt", 1e-6, [0, 0, 1]),
        ("time_boot_ms,Altitude (Ft-AGL)", 1e-3, [0, 0, 0.3048]),
        ("millis,z_cm", 1e-3, [0, 0, 0.01]),
        ("t..s.,x..yd.,z..mm.", 1, [0.9144, 0, 0.001]),
        ("t,x_millimetres,z_millimetres", 1, [0.001, 0, 0.001]),
        ("t,x_east,y_north,z_agl", 1, [1, 1, 1]),
        ("t,acc_x,acc_y,acc_z,altitude_km", 1, [0, 0, 1000]),
        ("t,gyro_x,gyro_z,ball_x_mm,ball_z_mm", 1, [0.001, 0, 0.001]),
    ],
)
def test_logs(header, second, place):
    found = trajectory(header)
    assert [found.t[1], *found.position[1]] == pytest.approx([second, *place])
    assert found.height_only == (place[0] == 0)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ((FILES / "accelerometer.csv").read_text().partition("\n")[0], "no position"),
        ("t,linear_acceleration.x,linear_acceleration.y,linear_acceleration.z", "no position"),
        ("t,x_gyro,y_gyro,z_gyro,roll,pitch,yaw", "no position"),
        ("t,userAccel_x,userAccel_z", "no position"),
        ("t,vel_x,vel_z", "no position"),
        ("t,F_x,F_z", "no position"),
        ("t,x_px,y_px", "no position"),
        ("t,x_m_s2,z_m_s2", "no position"),
        ("t,x (m/s^2),z (m/s^2)", "wrong kind of unit"),
        ("t,x [mm],z", "'z' has no unit"),
        ("t,x_mm_raw,z_mm_raw", "'mm' may be a unit"),
        ("t,x_m_,z_m_,theta___", "lost a sign"),
        ("# positions in mm\nt,x,z", "a line above says 'positions in mm'"),
    ],
)
def test_what_is_not_a_position_in_metres_is_refused(header, message):
    with pytest.raises(InputError, match=message):
        trajectory(header)


def test_a_body_may_be_named_like_a_quantity():
    assert trajectory("t,gyro_x,gyro_z", "gyro").body == "gyro"
    assert trajectory("t,gyro_x,gyro_z,gyro_theta").body == "gyro"
