"""Fuzz the table readers: any bytes must give a valid table or an InputError.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/tables.py -max_total_time=120 -rss_limit_mb=1024 -timeout=5
"""

import contextlib
import math
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["roadster.scenario.tables"]):
    from roadster.errors import InputError
    from roadster.scenario import tables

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
]


def check_curve(data: bytes) -> None:
    curve = tables.parse_curve(data, "fuzz")
    assert len(curve.times) == len(curve.values) >= 2
    assert all(map(math.isfinite, curve.times + curve.values))
    assert all(before <= after for before, after in pairwise(curve.times))


def check_polar(data: bytes) -> None:
    polar = tables.parse_polar(data, "fuzz")
    assert all(map(math.isfinite, polar.angles + polar.lift + polar.drag))
    assert all(before < after for before, after in pairwise(polar.angles))


def check_history(data: bytes) -> None:
    text = tables.thrust_history_csv(tables.parse_thrust_history(data))
    try:
        assert tables.thrust_history_csv(tables.parse_thrust_history(text.encode())) == text
    except InputError as error:
        raise AssertionError("an exported history must read back") from error


def check_trajectory(data: bytes) -> None:
    trajectory = tables.parse_trajectory(data, "fuzz", "a")
    assert trajectory.position.shape == (len(trajectory.t), 3)


def check(data: bytes) -> None:
    for reader in (check_curve, check_polar, check_history, check_trajectory):
        with contextlib.suppress(InputError):
            reader(data)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_text(seed, encoding="utf-8")
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
