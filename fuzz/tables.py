"""Fuzz the table readers: any bytes must give a valid table or an InputError."""

import contextlib
import math
from itertools import pairwise
from pathlib import Path

from campaign import fuzz, never_refused
from edits import text_editor

from roadster.errors import InputError
from roadster.scenario import tables
from roadster.scenario.tables.coordinates import read_coordinates

SEEDS = [
    "Static test\nTime [ms];Thrust (lbf)\n0;0\n12,5;1.200,25\n250;0\n",
    "; a motor\nH100 29 200 6-10 0.1 0.2 Maker\n 0.1 100\n 1.5 0\n;\n",
    '<engine-list><engine code="B1">\n<eng-data t="0.1" f="2."/>\n<eng-data t="1" f="0"/></engine></engine-list>',
    "Time..ms.,Thrust_kN_\n0,0\n1,1\n",
    "alpha_deg,CL\n0,0\n5,0.5\n",
    "mass_A\nTimeUS\tx\ty\tv_{x}\tv_{y}\n0\t0\t1\t\t\n1\t1\t1\t3\t2\n",
    "ts,acc_x,acc_z,Altitude (Ft-AGL)\n5,0,0,0\n6,0,0,9\n",
    "# time thrust\n# ms kN\n0\t1\n\n1\t2 # peak\n",
    " XFOIL\n Mach = 0.0 Re = 0.5 e 6\n alpha CL CD CDp\n ----- -- -- ---\n 0 0 0.01 0\n 5 0.5 0.02 0\n",
    'start,end,mount,frame,Fx [kN],Fy [kN],Fz [kN]\n0,1,"front, left",body,0,0,-9\n',
    "t,x,z,theta_deg,load\ns,m,m,deg,N\n0,0,1,0,\n1,2,1,90,5\n",
    "t,a_x,a_y,a_z,a_qw,a_qx,a_qy,a_qz,x_b,y_b,theta_b\n0,0,0,0,1,0,0,0,0,0,0\n1,0,0,0,1,0,0,0,1,1,1\n",
    "t|x|y|z|roll|pitch|yaw|p|q|r\n0|0|0|0|0|0|0|0|0|0\n1|0|0|0|0|0|0|0|0|0\n",
    "height [ft],pressure_hPa,temperature [degC],wind_speed,wind_direction [deg]\n0,1013,15,2,270\n900,980,13,5,0\n",
    "Mach,CD power off,cn_alpha_per_deg\n0,0.5,0.1\n1,0.6,0.2\n",
    "t,elbow_position [deg],elbow_velocity\n0,10,\n1,20,0.2\n",
]


def check_curve(path: Path) -> None:
    curve = tables.read_curve(path)
    assert len(curve.times) == len(curve.values) >= 2
    assert all(map(math.isfinite, curve.times + curve.values))
    assert all(before <= after for before, after in pairwise(curve.times))


def check_polar(path: Path) -> None:
    polar = tables.read_polar(path)
    assert all(map(math.isfinite, polar.angles + polar.lift + polar.drag))
    assert all(before < after for before, after in pairwise(polar.angles))


def check_history(path: Path) -> None:
    text = tables.thrust_history_csv(tables.read_thrust_history(path))
    with never_refused():
        assert tables.thrust_history_csv(tables.parse_thrust_history(text.encode())) == text


def check_trajectory(path: Path) -> None:
    trajectory = tables.read_trajectory(path, "a")
    assert trajectory.position.shape == (len(trajectory.t), 3)


def check_joints(path: Path) -> None:
    if not (found := read_coordinates(path, {"elbow": "rad"})):
        raise InputError("It has no column for the joint.")
    assert all(map(math.isfinite, found.positions["elbow"]))


def check_sounding(path: Path) -> None:
    air = tables.read_sounding(path)
    assert all(map(math.isfinite, air.altitude + air.density + air.speed_of_sound + air.wind_x + air.wind_y))


def check_mach(path: Path) -> None:
    for key in ("drag", "normal_slope"):
        assert all(map(math.isfinite, tables.read_against_mach(path, key).values))


def check(path: Path) -> None:
    accepted = False
    for reader in check_curve, check_polar, check_history, check_trajectory, check_joints, check_sounding, check_mach:
        with contextlib.suppress(InputError):
            reader(path)
            accepted = True
    if not accepted:
        raise InputError("No reader takes it.")


if __name__ == "__main__":
    seeds = [seed.encode() for seed in SEEDS]
    fuzz("fuzz.csv", check, seeds, text_editor(seeds), raw=0.5)
