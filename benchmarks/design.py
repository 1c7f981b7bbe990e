"""How often and how quickly `design` solves the roll, how soon it gives up a hopeless task, and what a study costs.

python benchmarks/design.py [starts] [variants] [hopeless] [study]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import roadster

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"
STARTS = 20
HOPELESS = {
    "roll, weak launch": ("roll", {"launch_thrust": 1.2}),
    "backflip, weak launch": ("backflip", {"launch_thrust": 1.2}),
    "frontflip, no braking": ("frontflip", {"landing_thrust": 0.2}),
    "roll, lands too early": (CASES / "roll.toml", {"bodies.car.requirements.touchdown_time.max": 1.5}),
    "jump, clears by 20 m": ("jump", {"bodies.car.requirements.clearance.min": 20}),
    "crane, short delay": ("crane", {"design.vary.delay.max": "0.8 s"}),
}
STUDY_RUNS = 1_000_000


def solve(scenario: roadster.Scenario, seed: int) -> tuple[bool, float, float]:
    """From a guess drawn within the bounds: whether the design passes, its impulse, and the seconds of CPU."""
    random = np.random.default_rng([seed, 1])
    guess = {name: random.uniform(bounds.min, bounds.max) for name, bounds in scenario.design.vary.items()}
    began = time.process_time()
    found = roadster.design(scenario.with_parameters(guess), seed)
    seconds = time.process_time() - began
    passed = found.feasible and roadster.simulate(found.scenario).passed
    return passed, found.result.metrics["car"]["thrust_impulse"], seconds


def report(label: str, scenario: roadster.Scenario, count: int) -> None:
    passed, impulses, seconds = zip(*(solve(scenario, seed) for seed in range(count)), strict=True)
    print(
        f"{label:24} {sum(passed):2} of {count:2} solved   impulse {min(impulses):,.0f} to {max(impulses):,.0f} N*s   "
        f"CPU median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s",
        flush=True,
    )


def starts() -> None:
    report("as stated", roadster.load(CASES / "roll.toml"), STARTS)


def variants() -> None:
    roll = roadster.load(CASES / "roll.toml")
    for name, values in {"mass": (1600, 2200, 2400), "speed": (16, 25, 30)}.items():
        for value in values:
            report(f"{name} {value}", roll.with_parameters({name: value}), 3)
    for height in (1.0, 2.0, 3.0):
        boxes = {
            f"surfaces.{name}": {"center": [*box.center[:2], height / 2], "size": [*box.size[:2], height]}
            for name, box in roll.surfaces.items()
            if name != "road"
        }
        report(f"obstacle height {height}", roll.changed(boxes), 3)


def hopeless() -> None:
    for label, (source, settings) in HOPELESS.items():
        scenario = roadster.load(source, settings)
        roadster.simulate(scenario)  # It may need parts of the engine that the roll does not.
        began = time.process_time()
        found = roadster.design(scenario)
        seconds, outcome = time.process_time() - began, "SOLVED" if found.feasible else "given up"
        print(f"{label:24} {outcome} after {found.runs:,} runs   CPU {seconds:.1f} s   {', '.join(found.unmet)}")


def study() -> None:
    import resource  # not on Windows

    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        roadster.study(CASES / "hop.toml", STUDY_RUNS, out=folder)
        seconds, size = time.process_time() - began, Path(folder, "runs.csv").stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{STUDY_RUNS:,} runs of hop: {seconds:.0f} s of CPU, {peak / 1e6:.0f} MB at most, {size / 1e6:.0f} MB of CSV"
    )


if __name__ == "__main__":
    roadster.simulate(CASES / "roll.toml")  # Compiling the engine happens once, and is not timed.
    parts = {part.__name__: part for part in (starts, variants, hopeless, study)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose among {', '.join(parts)}.")
    for chosen in sys.argv[1:] or ("starts", "variants", "hopeless"):
        parts[chosen]()
