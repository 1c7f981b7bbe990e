"""Thousands of seeded scenes of rigid contacts: none may stall or gain energy, and what can rest must.

python benchmarks/rigid_sweep.py [SCENES]
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rigid_scenes import faults_of, jointed_scene, rigid_scene


def sweep(label: str, make: object, scenes: int) -> int:
    """Returns how many scenes are at fault."""
    faulty, steps, seconds = 0, [], []
    faults_of(0, make)  # Compiling is not timed.
    for seed in range(scenes):
        began = time.process_time()
        faults, taken = faults_of(seed, make)
        steps.append(taken)
        seconds.append(time.process_time() - began)
        faulty += bool(faults)
        if faults:
            print(f"Scene {seed}, {taken:,} steps: {'; '.join(faults)}", flush=True)
    print(f"{scenes - faulty:,} of {scenes:,} {label} hold.")
    print(f"  Steps: median {np.median(steps):,.0f}, most {max(steps):,} (scene {np.argmax(steps)}).")
    print(f"  CPU time: median {np.median(seconds):.3f} s, most {max(seconds):.2f} s (scene {np.argmax(seconds)}).")
    return faulty


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 3000
    sys.exit(bool(sweep("scenes of loose bodies", rigid_scene, count) + sweep("mechanisms", jointed_scene, count // 3)))
