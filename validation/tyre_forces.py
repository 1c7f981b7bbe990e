"""A Magic Formula tyre on a simulated test rig, against the forces that other programs compute from the same file.

    python validation/tyre_forces.py FOLDER

FOLDER holds one PAC2002 file, such as mf_185_80R14.tir from github.com/projectchrono/chrono, and forces.csv with the
columns Fz, camber, slip_angle, slip_ratio, Fx and Fy, in SI and the file's axes. Each row is a whole run: a carriage
too heavy to be slowed or turned holds the wheel at that load and slip until its force is steady. The status is 1 if a
force differs by more than the pass mark.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import roadster

PASS_MARK = 0.01  # N
SPEED, RADIUS, STIFFNESS, HEAVY = 16.7, 0.376, 1.75e5, 1e15


def rig(tyre: Path) -> roadster.Scenario:
    wheel = {"at": [0, 0, 0], "radius": RADIUS, "stiffness": STIFFNESS, "wheel": True, "tyre": str(tyre)}
    wheel |= {"spin_inertia": HEAVY / 10, "spin": f"= {SPEED} * (1 + slip_ratio) / ({RADIUS} * cos(camber))"}
    carriage = {
        "mass": HEAVY,
        "inertia": HEAVY,
        "position": [0, 0, f"= {RADIUS} - Fz / {STIFFNESS}"],
        "velocity": [SPEED, f"= {SPEED} * tan(slip_angle)", 0],
        "attitude": ["= camber", 0, 0],
        "contacts": {"wheel": wheel},
    }
    return roadster.Scenario(
        name="rig",
        parameters={"Fz": 4000, "camber": 0, "slip_angle": 0, "slip_ratio": 0},
        run={"duration": 4, "sample": 2, "tolerance": 1e-10},
        world={"gravity": 0},
        surfaces={"road": {"shape": "plane", "friction": 1}},
        bodies={"rig": carriage},
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if len(files := list(folder.glob("*.tir"))) != 1 or not (folder / "forces.csv").is_file():
        parser.error(f"{folder} must hold one .tir file and forces.csv")
    scenario, rows = rig(files[0]), np.genfromtxt(folder / "forces.csv", delimiter=",", names=True)
    gaps = []
    for row in rows:
        result = roadster.simulate(scenario.with_parameters({name: row[name] for name in scenario.parameters}))
        gaps.append([result["rig_wheel_fx"][-1] - row["Fx"], result["rig_wheel_fy"][-1] - row["Fy"]])
    worst = np.abs(gaps).max(axis=0)
    print(f"Over {len(rows)} points, Fx differs by at most {worst[0]:.2e} N and Fy by {worst[1]:.2e} N.")
    passed = bool(worst.max() <= PASS_MARK)
    print(f"{'Passed' if passed else 'Failed'}: the pass mark is {PASS_MARK:g} N.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
