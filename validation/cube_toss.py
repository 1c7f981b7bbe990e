"""Fit contact models to measured tosses of a cube, and score them on tosses that the fit never saw.

    python validation/cube_toss.py FOLDER [MODEL ...]

FOLDER holds toss_*.csv: tosses recorded by the DAIR Lab for ContactNets (github.com/DAIRLab/dair_pll, BSD-3-Clause),
in SI, with columns for the time, position, quaternion, velocity and body rates. In order of name, the first, third,
fifth and so on are fitted, and the rest are held out. The model is chosen on the fitted half alone.
"""

import argparse
import itertools
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

import roadster
from roadster.analysis.fit import Score
from roadster.scenario.tables import read_trajectory

EDGE, MASS, INERTIA = 0.1048, 0.37, 8.1e-4  # as the data's authors state them

# Each model's parameters to fit, and whether it takes its edge and gravity from the recordings.
MODELS = {
    "rigid": (("friction", "restitution"), False),
    "rigid-measured": (("friction", "restitution"), True),
    "rigid-rounded": (("friction", "restitution", "radius"), True),
    "springs": (("friction", "stiffness", "damping"), True),
    "springs-rounded": (("friction", "stiffness", "damping", "radius"), True),
}
PARAMETERS = {
    "friction": {"value": 0.18, "min": 0.1, "max": 0.35},
    "restitution": {"value": 0.125, "min": 0, "max": 0.5},
    "radius": {"value": 0, "min": 0, "max": 0.012},
    "stiffness": {"value": 5e3, "min": 500, "max": 1e5},
    "damping": {"value": 20, "min": 2, "max": 400},
}


def measured(tosses: list[Path]) -> tuple[float, float]:
    """The edge from the height at rest, and gravity from the fall before the first impact."""
    edges, falls = [], []
    for toss in map(read_trajectory, tosses):
        z = toss.position[:, 2]
        edges.append(2 * z[-1])
        clear = int(np.argmax(z < EDGE * math.sqrt(3) / 2))  # rows before any corner could reach the table
        if clear >= 8:
            falls.append(-2 * np.polyfit(toss.t[:clear], z[:clear], 2)[0])
    return float(np.median(edges)), float(np.median(falls))


def cube(varied: tuple[str, ...], edge: float = EDGE, gravity: float = 9.81) -> roadster.Scenario:
    law: dict[str, Any] = {name: f"= {name}" for name in ("restitution", "stiffness", "damping") if name in varied}
    # Springs sink under the weight, and the cube should still rest at half its edge.
    reach = f"({edge / 2} - radius" + (f" + {MASS * gravity / 4} / stiffness)" if "stiffness" in varied else ")")
    corners = {
        f"corner_{number}": {"at": [f"= {sign} * {reach}" for sign in signs], "radius": "= radius"} | law
        for number, signs in enumerate(itertools.product((1, -1), repeat=3), 1)
    }
    return roadster.Scenario(
        name="cube",
        parameters=PARAMETERS,
        run={"duration": 1},
        world={"gravity": gravity},
        surfaces={"table": {"shape": "plane", "friction": "= friction"}},
        bodies={
            "cube": {"mass": MASS, "inertia": INERTIA * (edge / EDGE) ** 2, "size": [edge] * 3, "contacts": corners}
        },
    )


def cost(score: Score) -> float:
    return score.position + (score.angle or 0.0) * EDGE / 2


def described(score: Score) -> str:
    """Each mean, with its standard error over the tosses."""
    errors = np.array([(100 * each.position / EDGE, math.degrees(each.angle or 0.0)) for each in score.recordings])
    (position, angle), doubts = errors.mean(axis=0), errors.std(axis=0, ddof=1) / math.sqrt(len(errors))
    return f"{position:.1f} +- {doubts[0]:.1f} % of the edge, {angle:.1f} +- {doubts[1]:.1f} deg"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"any of {', '.join(MODELS)}; by default all")
    arguments = parser.parse_args()
    tosses = sorted(arguments.folder.glob("toss_*.csv"))
    if len(tosses) < 4:
        parser.error(f"{arguments.folder} needs at least four files named toss_*.csv")
    if not set(arguments.models) <= set(MODELS):
        parser.error(f"the models are {', '.join(MODELS)}")
    seen, unseen = tosses[::2], tosses[1::2]
    edge, gravity = measured(seen)
    print(f"The {len(seen)} tosses to fit show an edge of {edge:.4f} m and a gravity of {gravity:.2f} m/s^2.")
    fits = {}
    for name in arguments.models or MODELS:
        (varied, as_measured), began = MODELS[name], time.process_time()
        fits[name] = found = roadster.fit(cube(varied, edge, gravity) if as_measured else cube(varied), seen, varied)
        values = ", ".join(f"{key} {value:.3g}" for key, value in found.parameters.items())
        print(f"{name}: {values} ({time.process_time() - began:.0f} s of CPU)", *found.warnings, sep="\n  ")
        print(f"  first guess {described(found.before)}\n  fitted      {described(found.after)}")
        print(f"  held out    {described(found.score(unseen))}", flush=True)
    print(f"Chosen, by the fitted half alone: {min(fits, key=lambda name: cost(fits[name].after))}")


if __name__ == "__main__":
    main()
