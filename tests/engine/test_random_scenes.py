"""A few scenes of each kind that `benchmarks/sweep.py` runs in thousands, and those that once showed a fault."""

import pytest
from random_scenes import trial

FIRST = {"rigid": 60, "joints": 32, "shapes": 30, "meshes": 10, "formulas": 12}
ONCE_WRONG = {
    "a disc tips from an arc's edge onto its face": ("shapes", 148),
    "a rim that is nearly flat on an arc passes from one hollow to the other": ("shapes", 73),
    "the place where two sunk rims meet jumps": ("shapes", 68),
    "a box's edge drops into the corner of a hole": ("meshes", 157),
    "a ball drops into a hole that is barely too small": ("meshes", 201),
    "a corner comes to rest in the crease of a groove": ("meshes", 414),
    "a rounded edge passes just beyond a mesh's corner": ("meshes", 22),
}


@pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind, count in FIRST.items() for seed in range(count)])
def test_a_random_scene_holds(kind, seed):
    assert trial(kind, seed).faults == []


@pytest.mark.parametrize("case", ONCE_WRONG)
def test_a_hard_scene_holds(case):
    assert trial(*ONCE_WRONG[case]).faults == []
