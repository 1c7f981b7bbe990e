"""How the cost grows with the number of balls that bounce apart: a run, its verdict and one column.

python benchmarks/islands.py    # status 1 if 400 balls cost over 15 times what 40 do, or a pile 1.5 times one clock
"""

import math
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from peers import best_times

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scenes import FLOOR, ball, scene

import roadster
from roadster.results import layouts
from roadster.results.islands import ties
from roadster.results.verdict import verdict_lines


def apart(count: int) -> roadster.Scenario:
    heights = enumerate(np.random.default_rng(0).uniform(0.5, 2, count))
    return scene(3, {f"b{i}": ball(0.1, 0.8, position=[i % 20, i // 20, z]) for i, z in heights}, FLOOR, sample=0.01)


def pile(count: int) -> roadster.Scenario:
    """They start apart, so each is run alone before the pile is found."""
    random, bin_ = np.random.default_rng(0), {"shape": "cavity", "center": [0, 0, 5], "size": [0.9, 0.9, 10]}
    places = [[*random.uniform(-0.3, 0.3, 2), 0.15 + 0.22 * i] for i in range(count)]
    return scene(1.5, {f"b{i}": ball(0.1, 0.5, position=at) for i, at in enumerate(places)}, {"bin": bin_}, sample=0.01)


def use(scenario: roadster.Scenario, many: float = ties.MANY_BODIES) -> None:
    layouts._known.cache_clear()  # as in a first run
    with patch.object(ties, "MANY_BODIES", many):
        result = roadster.simulate(scenario)
    verdict_lines(result)
    result["b0_z"]


def main() -> int:
    few, many, heap = apart(40), apart(400), pile(24)
    works = {
        "40 balls apart": lambda: use(few),
        "400 balls apart": lambda: use(many),
        "40 balls apart, on one clock": lambda: use(few, math.inf),
        "24 balls in a pile": lambda: use(heap),
        "24 balls in a pile, on one clock": lambda: use(heap, math.inf),
    }
    times = best_times(works, rounds=3, repeats=1)
    for name, seconds in times.items():
        print(f"{name:34}{seconds:8.3f} s")
    growth = times["400 balls apart"] / times["40 balls apart"]
    waste = times["24 balls in a pile"] / times["24 balls in a pile, on one clock"]
    print(f"400 balls cost {growth:.1f} times what 40 do (target 15). The pile costs {waste:.2f} times one clock.")
    return int(growth > 15 or waste > 1.5)


if __name__ == "__main__":
    sys.exit(main())
