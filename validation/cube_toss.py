"""Fit contact models to measured tosses of a cube, and score them on tosses that the fit never saw.

    python validation/cube_toss.py FOLDER [MODEL ...]

FOLDER holds toss_*.csv: tosses recorded by the DAIR Lab for ContactNets (github.com/DAIRLab/dair_pll, BSD-3-Clause),
in SI, with columns for the time, position, quaternion, velocity and body rates. In order of name, the first, third,
fifth and so on are fitted, and the rest are held out. The model is chosen on the fitted half alone.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

import roadster
from roadster.analysis.fit import Score
from roadster.orientation import quat_to_matrix
from roadster.scenario.tables import read_trajectory

EDGE = 0.1048  # as the data's authors state it

# Each model's changes to the bundled example, and its parameters to fit.
MODELS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "cube-toss": ({}, ("friction", "impact_friction", "restitution", "radius")),
    "rigid": (
        {"bodies.cube.contacts.skin": False, "parameters.core_depth": 0, "parameters.impact_friction.max": 0.25},
        ("impact_friction", "restitution", "radius"),
    ),
}
_WINDOW = 12  # rows over which a slide's deceleration is taken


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


def sliding_friction(tosses: list[Path], edge: float, gravity: float) -> float:
    """From the deceleration while the cube slides flat."""
    slowing = []
    for toss in map(read_trajectory, tosses):
        flat = (abs(quat_to_matrix(toss.quaternion)[:, 2]).max(axis=1) > 0.9995) & (toss.position[:, 2] < 0.52 * edge)
        for rows in np.arange(0, len(flat) - _WINDOW, _WINDOW)[:, None] + np.arange(_WINDOW):
            bend, velocity, _ = np.polyfit(toss.t[rows] - toss.t[rows].mean(), toss.position[rows, :2], 2)
            if flat[rows].all() and (speed := np.linalg.norm(velocity)) > 0.15:
                slowing.append(-2 * bend @ velocity / speed)
    return float(np.median(slowing)) / gravity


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
    print(f"They slide flat with a friction of {sliding_friction(seen, edge, gravity):.3f}.", flush=True)
    fits = {}
    for name in arguments.models or MODELS:
        (changes, varied), began = MODELS[name], time.process_time()
        # The search starts from the middle of each range, and not from the example's fitted values.
        scenario = roadster.load("cube-toss").changed(changes)
        middles = {key: (scenario.parameters[key].min + scenario.parameters[key].max) / 2 for key in varied}
        fits[name] = found = roadster.fit(scenario.with_parameters(middles), seen, varied)
        print(f"{name} ({time.process_time() - began:.0f} s of CPU)", *found.warnings, sep="\n  ")
        for key, (low, high) in found.intervals.items():
            print(f"  {key} {found.parameters[key]:.5g} ({low:.3g} to {high:.3g})")
        print(f"  fitted      {described(found.after)}")
        print(f"  held out    {described(found.score(unseen))}", flush=True)
    print(f"Chosen, by the fitted half alone: {min(fits, key=lambda name: cost(fits[name].after))}")


if __name__ == "__main__":
    main()
