"""A brick that falls from 9144 m, tumbling against aerodynamic damping: check case 3 of NASA/TM-2015-218675.

    python validation/nasa_brick.py FOLDER

FOLDER holds case03_sim04.csv: the output of NASA's simulator 04, from github.com/nasa/simupy-flight, in SI, with the
columns t_s, p_rad_s, q_rad_s and r_rad_s. The status is 1 if a body rate differs by more than the pass mark.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import roadster

PASS_MARK = 2e-3  # deg/s
AREA, SPAN, CHORD = 0.0206449135488, 0.101598984, 0.203201016


def brick(duration: float) -> roadster.Scenario:
    body = {
        "mass": 2.2679618958564,
        "inertia": [0.0025682174740883, 0.0084210110376273, 0.0097546559392317],
        "position": [0, 0, 9144],
        "rates": ["10 deg/s", "20 deg/s", "30 deg/s"],
        "aero": {"rate_damping": [AREA * SPAN**2, AREA * CHORD**2, AREA * SPAN**2]},
    }
    # NASA's Earth is round and turns. This is its gravity at the start, less the centrifugal part.
    world = {"gravity": 9.7521, "air_density": "standard"}
    return roadster.Scenario(name="brick", run={"duration": duration}, world=world, bodies={"brick": body})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    path = parser.parse_args().folder / "case03_sim04.csv"
    if not path.is_file():
        parser.error(f"there is no {path}")
    nasa = np.genfromtxt(path, delimiter=",", names=True)
    ours = roadster.simulate(brick(float(nasa["t_s"][-1]))).at(nasa["t_s"])
    gaps = {rate: np.degrees(np.abs(ours[f"brick_{rate}"] - nasa[f"{rate}_rad_s"])).max() for rate in "pqr"}
    for rate, gap in gaps.items():
        print(f"{rate}: differs by at most {gap:.2e} deg/s over {len(nasa)} rows")
    passed = all(gap <= PASS_MARK for gap in gaps.values())
    print(f"{'Passed' if passed else 'Failed'}: the pass mark is {PASS_MARK:g} deg/s.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
