"""What is particular to curves, polars, thrust histories and trajectories."""

import io
import math

import numpy as np
import pytest

from roadster.errors import InputError
from roadster.scenario import tables

MOTOR = "; a motor\n;\nH100 29 200 6-10-14 0.1 0.2 Maker\n   0.1 100 ; peak\n   1.1\t100\n   1.2 0\n;\n"
XFOIL = """
       XFOIL         Version 6.99

 Calculated polar for: NACA 2412

 1 1 Reynolds number fixed          Mach number fixed

 xtrf =   1.000 (top)        1.000 (bottom)
 Mach =   0.000     Re =     0.500 e 6     Ncrit =   9.000

   alpha    CL        CD       CDp       CM     Top_Xtr  Bot_Xtr
  ------ -------- --------- --------- -------- -------- --------
   0.000   0.2000   0.00600   0.00100  -0.0500   0.7000   0.8000
   2.000   0.4000   0.00700   0.00200  -0.0500   0.6000   1.0000
   0.000   0.2001   0.00600   0.00100  -0.0500   0.7000   0.8000
  -2.000   0.0000   0.00800   0.00200  -0.0500   0.8000   0.4000
"""
HISTORY = "start,end,mount,frame,Fx,Fy,Fz\n"


def curve(text, name="f.csv"):
    return tables.parse_curve(text.encode(), name)


def polar(text):
    return tables.parse_polar(text.encode(), "f.csv")


def history(text):
    return tables.parse_thrust_history(text.encode(), "f.csv")


def trajectory(text, body=None):
    return tables.parse_trajectory(text.encode(), "f.csv", body)


def two_rows(header):
    """Zeros, then each column's own number."""
    width = header.count(",") + 1
    return f"{header}\n{','.join('0' * width)}\n{','.join(str(number + 1) for number in range(width))}\n"


@pytest.mark.parametrize("name", ["motor.eng", "motor.txt"])
def test_a_motor_starts_from_zero(tmp_path, name):
    (tmp_path / name).write_text(MOTOR)
    found = tables.read_curve(tmp_path / name)
    assert (found.times, found.values) == ((0, 0.1, 1.1, 1.2), (0, 100, 100, 0))


@pytest.mark.parametrize(
    ("text", "times", "values"),
    [
        ("8,5\n9,5\n9,2\n10,2", (8, 9, 9, 10), (5, 5, 2, 2)),
        ("date,thrust\n0,1\n1,2", (0, 1), (1, 2)),
        ("Mass,5,Length,3\ntime,thrust\n0,1\n1,2", (0, 1), (1, 2)),
        ("Motor 54 579\ntime thrust\n0 1\n1 2", (0, 1), (1, 2)),
        ("Thrust curve\n0 1\n1 2", (0, 1), (1, 2)),
        ("Zeit (ms);Schub (kN)\n0;1\n9;2", (0, 0.009), (1000, 2000)),
        ("ms,kN\n0,1\n9,2", (0, 0.009), (1000, 2000)),
        ("time,pressure [bar],THRUST (LBF)\n0,5,1\n1,5,0", (0, 1), (4.4482216152605, 0)),
        ("time,thrust [mN]\n0,1000\n1,0", (0, 1), (1, 0)),
        ("time [h],thrust [meganewton]\n0,1\n1,0", (0, 3600), (1e6, 0)),
        ("time,throttle [%]\n0,50\n1,100", (0, 1), (0.5, 1)),
        ("0;1.200,5\n0,5;1.500", (0, 0.5), (1200.5, 1500)),
        ('0,"1,200.5"\n0.5,"1,500"', (0, 0.5), (1200.5, 1500)),
        ("0;1\u00a0200\n1;1'500", (0, 1), (1200, 1500)),
        ("0;1,250\n1;2,500", (0, 1), (1.25, 2.5)),
        ("0 1.5D+02\n\uff11 +.5E1", (0, 1), (150, 5)),
    ],
)
def test_curves(text, times, values):
    assert curve(text) == tables.Curve(times, values, "f.csv")


@pytest.mark.parametrize("header", ["Top_Xtr  Bot_Xtr", "Top Xtr Bot Xtr"])
def test_xfoil_sweeps_are_degrees_and_are_merged(header):
    found = polar(XFOIL.replace("Top_Xtr  Bot_Xtr", header))
    assert found.angles == (math.radians(-2), 0, math.radians(2))
    assert (found.lift, found.drag) == ((0, 0.2, 0.4), (0.008, 0.006, 0.007))


def test_airfoiltools():
    found = polar("Xfoil polar. Mach number fixed\nNcrit,5\nMach,0\n\nAlpha,Cl,Cd,Cm\n0,0,0.01,0\n1,0.1,0.02,0")
    assert found.angles == (0, math.radians(1))


def test_angles_past_a_turn_can_only_be_degrees():
    assert polar("0,0,0.01\n90,0,1.8").angles == (0, math.pi / 2)


def test_an_exported_history_reads_back_exactly():
    names = ["jet", "front, left", '=cmd("x")', "7", "a # b", "a;b", "'quoted", "=", "-"]
    for name in names:
        rows = (tables.ThrustRow(0.1, 1 / 3, name, "world", (1e-7, -math.pi, 1.234), 2),)
        text = tables.thrust_history_csv(rows)
        assert history(text) == rows
        assert ",=" not in text
        assert ',"=' not in text
    assert history(tables.thrust_history_csv([])) == ()


def test_a_mount_keeps_its_name_as_macos_writes_it():
    assert history(HISTORY + "0,1,arrie\u0300re,body,0,0,1")[0].mount == "arri\u00e8re"


def test_history_without_a_header():
    assert history("0 1 jet BODY 1 2 3") == (tables.ThrustRow(0, 1, "jet", "body", (1, 2, 3), 1),)


@pytest.mark.parametrize("header", ["t,x,z,theta", "Time,X,Y,Angle", "t,car_x,car_z,car_pitch", "t,x(t),z(t),\u03b8"])
def test_planar_trajectories(header):
    found = trajectory(two_rows(header))
    assert found.planar
    assert not found.angle_unit_stated
    assert [*found.position[1], found.theta[1]] == [2, 0, 3, 4]


def test_what_numpy_saves():
    file = io.StringIO()
    np.savetxt(file, [[0, 1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6, 7]], header="t x z theta vx vz omega")
    found = trajectory(file.getvalue())
    assert [*found.velocity[0], *found.rates[0]] == [4, 0, 5, 0, 6, 0]


def test_a_measured_trajectory_with_units_in_its_names():
    rates = "wx_body_rad_s,wy_body_rad_s,wz_body_rad_s"
    found = trajectory(two_rows(f"t_s,qx,qy,qz,qw,x_m,y_m,z_mm,{rates},vx_m_s,vy_m_s,vz_m_s,T"))
    assert found.quaternion[1].tolist() == [5, 2, 3, 4]
    assert [*found.position[1], *found.rates[1], *found.velocity[1]] == [6, 7, 0.008, 9, 10, 11, 12, 13, 14]
    assert list(found.signals) == ["T"]


def test_euler_angles_by_their_greek_names():
    found = trajectory(two_rows("t,x,y,z,phi [deg],theta [deg],psi [deg]"))
    assert found.angle_unit_stated
    assert found.theta is None
    assert found.angles[1] == pytest.approx(np.radians([5, 6, 7]))


@pytest.mark.parametrize("other", ["box", "car_2", "p"])
def test_choosing_among_the_bodies_of_a_run(other):
    names = ["x", "y", "z", "qw", "qx", "qy", "qz", "roll", "pitch", "yaw", "roll_turns", "thrust_x", "thrust_z"]
    text = two_rows(",".join(["t", *(f"{body}_{name}" for body in ("car", other) for name in names), "energy_error"]))
    assert trajectory(text, other).position[1].tolist() == [15, 16, 17]
    found = trajectory(text, "car")
    assert (found.body, found.angles[1].tolist()) == ("car", [9, 10, 11])
    assert list(found.signals) == ["car_roll_turns", "car_thrust_x", "car_thrust_z", "energy_error"]
    with pytest.raises(InputError, match="several bodies"):
        trajectory(text)


def test_signals_keep_their_gaps_and_leave_text_out():
    found = trajectory("t,x,z,theta,load,phase\n0,0,0,0,,air\n1,0,0,0,5,road")
    assert list(found.signals) == ["load"]
    np.testing.assert_equal(found.signals["load"], [np.nan, 5])


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (curve, "", "the file is empty"),
        (curve, "0,1", "1 of the 2 or more rows"),
        (curve, "0,1\n2,1\n\n1,0", "line 4: time runs backwards, from 2 on line 2 to 1"),
        (curve, "1,1\n1,2", "same time"),
        (curve, "0,\n1,2\n2,3", "line 1: column 2 is blank"),
        (curve, "about 0,1\n1,2\n2,3", "line 1: 'about 0'"),
        (curve, "0 1\n1\n2 3", "line 2: '1' has 1 cells"),
        (curve, "0,1\n1,2\nTotal,3", "line 3: 'Total'.*with #"),
        (curve, "t,F\n0,0,1,5\n0,5,2,5", "line 2: .*semicolons"),
        (curve, "0,1,2\n1,2,3", "not clear which two"),
        (curve, "0\t1,250\n1\t2,500", "line 1: '1,250' in column 2 could be 1.25 or 1250"),
        (curve, "0;1.250\n1;2.500", "could be 1.25 or 1250"),
        (curve, "t,thrust [kg]\n0,1\n1,2", "is a mass"),
        (curve, "T,THRUST [MN]\n0,1\n1,2", "millinewtons or meganewtons"),
        (curve, "t [N],thrust\n0,1\n1,2", "wrong kind of unit"),
        (curve, "t,thrust [wibble]\n0,1\n1,2", "line 1: .*wibble"),
        (curve, "t,thrust [kN]\ns,N\n0,1\n1,2", "'kN or N'"),
        (curve, "t,thrust\n0,1e160\n1,-2", "line 2: .*too large"),
        (curve, "t,thrust [kN]\n0,1e308\n1,2", "line 2: .*too large"),
        (curve, "Burn time ms Thrust kN\n0 1\n1 2", "does not split into 2 names"),
        (curve, "# thrust in kN\n0,1\n1,2", "column 2 has no unit, but a line above says 'thrust in kN'"),
        (curve, "Units: ms, N\ntime,thrust\n0,1\n1,2", "column 'time' has no unit"),
        (curve, MOTOR + MOTOR, "holds 2 motors"),
        (curve, "1," * 6000, "limit of 5,000 columns"),
        (polar, "alpha,CL,CD\n0,0,0.01\n5,0.5,0.02", "line 1: .*degrees or radians"),
        (polar, "alpha [rad],CL,CD\n0,0,0.01\n15,0.5,0.02", "line 3: .*more than a whole turn"),
        (polar, "alpha_deg,CL,CD\n0,0,0.01\n0,0.5,0.02", "line 3: .*other coefficients on line 2"),
        (polar, "alpha_deg,CL,CD\n0,0,0.01\n5,0.5,-0.02", "line 3: .*negative"),
        (polar, "alpha_deg,CL,CDi\n0,0,0\n5,0.5,0.01", "no CD"),
        (history, "0,1,jet,body,0,0,0\n" + HISTORY + "0,1,jet,body,0,0,0", "line 2: 'start'"),
        (history, HISTORY + "2,1,jet,body,0,0,0", "line 2: the burn runs from 2 s to 1 s"),
        (history, HISTORY + "0,1,,body,0,0,0", "line 2: the mount is blank"),
        (history, HISTORY + "0,1,jet,wind,0,0,0", "line 2: the frame is 'wind'"),
        (history, HISTORY + "0,1,jet,body,0,0", "line 2: column 'Fz' is blank"),
        (history, HISTORY.replace("Fz", "Fz [kN]") + "0,1,jet,body,1,0,1", "'Fx' has no unit while"),
        (trajectory, two_rows("x,z,theta"), "no time"),
        (trajectory, two_rows("t,x,theta"), "no position"),
        (trajectory, two_rows("t,x,x,z"), "name the same quantity"),
        (trajectory, two_rows("t,x,y,z,theta"), "one angle cannot"),
        (trajectory, two_rows("t,x,y,z,qw,qx"), "only part of an attitude"),
        (trajectory, two_rows("t,x,y,z,roll_deg,pitch,yaw"), "'pitch' has no unit"),
        (trajectory, "0,1,2,3,4\n1,1,2,3,4", "5 columns and no header"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_refusals_name_the_cause(reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(text)
