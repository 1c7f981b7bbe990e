"""Seeded random scenes, each judged by what must hold whatever its motion is: see tests/random_scenes.

python benchmarks/sweep.py                        every kind, 1,000 scenes of each
python benchmarks/sweep.py joints --seconds 60    one kind, for a minute of CPU time
python benchmarks/sweep.py shapes --first 148 --scenes 1 --save faults

Set ROADSTER_CHECKED=1 to test the engine's indices too. The exit status is 1 if a scene is wrong and does not say so.
"""

import argparse
import collections
import math
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from random_scenes import KINDS, trial


def sweep(kind: str, seeds: range, seconds: float, folder: Path | None) -> int:
    """Returns how many scenes are wrong."""
    outcomes, steps, times = collections.Counter(), [], []
    for seed in seeds:
        began = time.process_time()
        outcome, faults, taken = trial(kind, seed)
        outcomes[outcome] += 1
        steps.append(taken)
        times.append(time.process_time() - began)
        if faults:
            print(f"{kind} {seed} {outcome}: {'; '.join(faults)}", flush=True)
        if faults and folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{kind}-{seed}.toml").write_text(KINDS[kind].make(seed)[0].to_toml(), encoding="utf-8")
        if sum(times) > seconds:
            break
    print(
        f"{kind}: of {len(steps):,} scenes, {outcomes['holds']:,} hold, {outcomes['stops']} stop with an error, "
        f"{outcomes['warns']} warn of a fault and {outcomes['wrong']} are wrong without saying so.\n"
        f"  Steps: median {np.median(steps):,.0f}, most {max(steps):,} (scene {seeds[np.argmax(steps)]}). CPU time, "
        f"checks included: median {np.median(times):.2f} s, most {max(times):.1f} s (scene {seeds[np.argmax(times)]})."
    )
    return outcomes["wrong"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", nargs="?", choices=KINDS)
    parser.add_argument("--scenes", type=int, default=1000, help="of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop each kind after this much CPU time")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write the scenarios that do not hold there")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.scenes)
    kinds = [options.kind] if options.kind else KINDS
    sys.exit(bool(sum(sweep(kind, seeds, options.seconds, options.save) for kind in kinds)))
