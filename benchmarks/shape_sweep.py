"""Seeded scenes of every shape on every surface: none may stall, overlap or gain energy.

python benchmarks/shape_sweep.py [SCENES]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from shape_scenes import faults_of

if __name__ == "__main__":
    count, faulty, steps = int(sys.argv[1]) if sys.argv[1:] else 1000, 0, []
    for seed in range(count):
        faults, taken = faults_of(seed)
        steps.append(taken)
        faulty += bool(faults)
        if faults:
            print(f"Scene {seed}: {'; '.join(faults)}", flush=True)
    print(f"{count - faulty:,} of {count:,} hold. Steps: median {np.median(steps):,.0f}, most {max(steps):,}.")
    sys.exit(bool(faulty))
