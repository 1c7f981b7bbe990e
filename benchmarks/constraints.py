"""The cost of the hardest rigid contacts and joints, as multiples of MuJoCo's time for the hop in the same run.

python benchmarks/constraints.py    # status 1 if a chain's cost is not linear in its length
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from peers import MujocoHop, best_time, hop

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import FLOOR, ball, car, case, scene

import roadster


def column() -> roadster.Scenario:
    masses = enumerate(np.geomspace(1, 1e6, 30))
    return scene(1, {f"b{i}": ball(mass=mass, position=[0, 0, 0.1 + 0.2 * i]) for i, mass in masses}, FLOOR)


def pile() -> roadster.Scenario:
    random, bin_ = np.random.default_rng(0), {"shape": "cavity", "center": [0, 0, 2], "size": [0.45, 0.45, 4]}
    places = [[*random.uniform(-0.1, 0.1, 2), 0.15 + 0.21 * i] for i in range(8)]
    balls = {f"b{i}": ball(0.1, 0.7, random.uniform(0.5, 2), position=place) for i, place in enumerate(places)}
    return scene(3, balls, {"bin": bin_ | {"friction": 0.25}})


def studded_plate() -> roadster.Scenario:
    grid = itertools.product(np.linspace(-0.5, 0.5, 40), np.linspace(-0.5, 0.5, 25), [0.1])
    contacts = {f"c{i}": {"at": at, "restitution": 0.3} for i, at in enumerate(grid)}
    start = {"position": [0, 0, 0.3], "attitude": [0.1, 0.05, 0], "velocity": [2, 0, 0]}
    return scene(2, {"b": {"mass": 1, "size": [1, 1, 0.2], "contacts": contacts, **start}}, FLOOR, sample=0.1)


def wheelspin() -> roadster.Scenario:
    wheels = {f"contacts.{end}_{side}.restitution": 0 for end in ("front", "rear") for side in ("left", "right")}
    changes = wheels | {"position": [0, 0, 0.6], "velocity": [3, 2, 0], "commands.go": {"drive": 4200, "edge": 0.5}}
    return car(6, {f"bodies.car.{key}": value for key, value in changes.items()})


def chain(links: int) -> roadster.Scenario:
    """It hangs, and its top is shaken."""
    bodies = {f"b{i}": {"mass": 1, "size": [0.1, 0.1, 1], "position": [0, 0, -i - 0.5]} for i in range(links)}
    pin = {"kind": "hinge", "axis": [0, 1, 0]}
    joints = {f"j{i}": pin | {"body": f"b{i}", "to": f"b{i - 1}", "point": [0, 0, -i]} for i in range(1, links)}
    shake = {"speed": 0.2, "wave": {"period": 0.5}}
    joints["j0"] = pin | {"body": "b0", "point": [0, 0, 0], "commands": {"shake": shake}}
    return roadster.Scenario(run={"duration": 0.25, "sample": 0.1}, bodies=bodies, joints=joints)


def measure(label: str, scenario: roadster.Scenario, peer: float) -> float:
    """Returns the time for a step."""
    steps = roadster.simulate(scenario).steps
    seconds = best_time(lambda: roadster.simulate(scenario), 1)
    print(f"  {label:<44}{steps:>7,} steps {seconds:8.3f} s {seconds / peer:7.1f} hops", flush=True)
    return seconds / steps


if __name__ == "__main__":
    peer = best_time(MujocoHop(hop()).run, 20)
    print(f"MuJoCo takes {peer * 1e3:.1f} ms for the hop.")
    for make in (column, pile, studded_plate, wheelspin):
        measure(make.__name__.replace("_", " "), make(), peer)
    for name in ("double-pendulum", "double-four-bar", "bricard", "andrews", "flyball"):
        measure(name, case(name), peer)
    per_link = {links: measure(f"chain of {links:,}", chain(links), peer) / links for links in (10, 100, 1000)}
    print("For one step of one link: " + ", ".join(f"{cost * 1e6:.0f} us" for cost in per_link.values()))
    sys.exit(per_link[1000] > 3 * per_link[10])  # Caches serve the short chain better.
