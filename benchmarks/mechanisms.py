"""Roadster's speed on mechanisms, as ratios to Exudyn and MuJoCo in one run. Ends with status 1 if a target is missed.

python benchmarks/mechanisms.py [CASE ...] [--search]

Times are CPU time on one core, the least of several. A peer's is its solve alone. Roadster's is `simulate` on a
scenario that is loaded but has never run, and the reading of one column. Like the peer's building of its model, packing
is left out, except for the first of a structure. Every error is checked in every run: against
the positions and angles in tests/cases/expected.csv, or for the arm against MuJoCo at a very fine step.

`--search` first finds each peer's longest step again, and Roadster's loosest tolerance for the arm, and then uses them.
It adds about a minute. Exudyn's other settings are the fastest of those tried, among trees and separate bodies, its
integrators, its linear solvers and the limits of its Newton iteration.
"""

import argparse
import csv
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
from exudyn_models import PlanarBodies, Setting, Tree
from mujoco_arm import MujocoArm
from peers import CASES, best_time, best_times
from speed import missed, report

import roadster

EXUDYN_ERROR, EXUDYN_TARGET = 1e-5, 30
EXUDYN = {
    "double-four-bar": Setting(Tree, 4450, newton=(1e-4, 1e-2), patience=3),
    "bricard": Setting(Tree, 2735, newton=(1e-8, 1e-10), patience=3),
    "andrews": Setting(PlanarBodies, 3659, newton=(1e-8, 1e-10), patience=2, beta=1 / 4),
    "flyball": Setting(Tree, 3660, newton=(1e-6, 1e-3), patience=2, beta=0.01),
    "bicycle": Setting(Tree, 3840, newton=(1e-6, 1e-2), patience=1, beta=1 / 4),
}

ARM = Path(__file__).with_name("arm.toml")  # it states Roadster's tolerance
ARM_ERROR, ARM_TARGET, ARM_STUDY_TARGET = 1e-6, 5, 20
ARM_TIMES = (0.5, 1.0, 1.5, 2.0)  # the motors switch at these times too
MUJOCO_STEPS = 636  # of RK4. Its other integrators are of first order, and would need millions.
MUJOCO_REFERENCE_STEPS = 20_000
MUJOCO_BATCH, STUDY_RUNS = 20, 1000

ROUNDS = 5
Choice = TypeVar("Choice")


def cheapest(choices: Iterable[Choice], error: Callable[[Choice], float], limit: float) -> Choice:
    """The first choice that is within the limit, as the next five are: an error can pass through zero by luck."""
    streak = []
    for choice in choices:
        streak = [*streak, choice] if error(choice) <= limit else []
        if len(streak) > 5:
            return streak[0]
    raise SystemExit(f"No setting reaches an error of {limit:g}.")


def step_counts(multiple: int) -> list[int]:
    """From 100 to 100,000, each 5 % over the last. A `multiple` puts the end of a step on each checked time."""
    return sorted({multiple * round(steps / multiple) for steps in np.geomspace(100, 100_000, 143).tolist()})


def fresh_runs(path: Path, changes: dict[str, object], column: str, count: int) -> Callable[[], object]:
    scenarios = [roadster.load(path).changed(changes) for _ in range(count)]
    return lambda: roadster.simulate(scenarios.pop())[column]


def report_run(label: str, seconds: float, error: float, limit: float) -> None:
    report(label, f"{seconds * 1e3:.2f} ms, error {error:.1e}", error <= limit, f"within {limit:g}")


def report_ratio(label: str, ratio: float, peer: str, target: float) -> None:
    report(label, f"{ratio:.1f} x {peer}", ratio >= target, f"{target} x")


def report_first(scenario: roadster.Scenario, column: str, peer_time: float, peer: str) -> None:
    """Under a new name each time, it is packed in full."""
    strangers = [scenario.changed({"name": f"stranger{number}"}) for number in range(ROUNDS)]
    seconds = best_time(lambda: roadster.simulate(strangers.pop())[column], ROUNDS)
    report("  the first of its structure", f"{seconds * 1e3:.2f} ms, {peer_time / seconds:.1f} x {peer}")


def expected_positions(case: str) -> list[tuple[str, float, float]]:
    """The column, time and value of each position and angle that is known for a case."""
    with (CASES / "expected.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["case"] == case]
    rows = [row for row in rows if ":" not in row["what"] and not row["what"].endswith("_velocity")]
    return [(row["what"], float(row["at"]), float(row["value"])) for row in rows]


def beside_exudyn(case: str, search: bool) -> None:
    path, setting, expected = CASES / f"{case}.toml", EXUDYN[case], expected_positions(case)
    scenario = roadster.load(path)
    model = setting.model(scenario, {column for column, _, _ in expected})
    period = min(t for _, t, _ in expected)  # each checked time, and the duration, is a multiple of the first

    def peer_error(steps: int) -> float:
        try:
            setting._replace(steps=steps).solver(model, period)()
        except RuntimeError:  # Newton's method diverged
            return np.inf
        return np.max([abs(model.columns[column]()[round(t / period)] - value) for column, t, value in expected])

    if search:
        counts = step_counts(round(scenario.run.duration / period))
        setting = setting._replace(steps=cheapest(counts, peer_error, EXUDYN_ERROR))
    print(f"{case}, {scenario.run.duration:g} s. Exudyn: {setting}. Roadster: tolerance {scenario.run.tolerance:g}")

    def error(tolerance: float) -> float:
        result = roadster.simulate(scenario.changed({"run.tolerance": tolerance}))
        return np.max([abs(result.at([t])[column][0] - value) for column, t, value in expected])

    column = expected[0][0]
    works = {"peer": setting.solver(model, period), "ours": fresh_runs(path, {}, column, 2 * ROUNDS)}
    times = best_times(works, ROUNDS, 2)
    loosest = cheapest((float(f"{t:.0e}") for t in np.geomspace(1e-3, 1e-12, 28)), error, EXUDYN_ERROR)
    loose = {"run.tolerance": loosest, "name": "loose"}  # A structure that has met many tolerances is packed anew.
    times["loosest"] = best_time(fresh_runs(path, loose, column, 4 * ROUNDS), 4 * ROUNDS)
    report_run("Exudyn", times["peer"], peer_error(setting.steps), EXUDYN_ERROR)
    report_run("Roadster", times["ours"], error(scenario.run.tolerance), EXUDYN_ERROR)
    report_ratio("  one run", times["peer"] / times["ours"], "Exudyn", EXUDYN_TARGET)
    figure = f"{times['loosest'] * 1e3:.2f} ms, {times['peer'] / times['loosest']:.1f} x Exudyn"
    report_first(scenario, column, times["peer"], "Exudyn")
    report(f"  at the same error: tolerance {loosest:g}", figure)


def arm_beside_mujoco(search: bool) -> None:
    scenario = roadster.load(ARM)
    columns = [f"{name}_position" for name, joint in scenario.joints.items() if joint.kind == "hinge"]
    exact = MujocoArm(scenario, MUJOCO_REFERENCE_STEPS).angles(ARM_TIMES)

    def peer_error(steps: int) -> float:
        return np.abs(MujocoArm(scenario, steps).angles(ARM_TIMES) - exact).max()

    def error(tolerance: float) -> float:
        rows = roadster.simulate(scenario.changed({"run.tolerance": tolerance})).at(ARM_TIMES)
        return np.abs(np.column_stack([rows[column] for column in columns]) - exact).max()

    steps, tolerance = MUJOCO_STEPS, scenario.run.tolerance
    if search:
        steps = cheapest(step_counts(len(ARM_TIMES)), peer_error, ARM_ERROR)
        tolerance = cheapest((float(f"{t:.1e}") for t in np.geomspace(1e-4, 1e-12, 81)), error, ARM_ERROR)
    print(f"arm, {scenario.run.duration:g} s. MuJoCo: rollout, RK4, {steps:,} steps. Roadster: tolerance {tolerance:g}")
    peer, changes = MujocoArm(scenario, steps), {"run.tolerance": tolerance}
    studied = scenario.changed(changes)
    one = best_times({"peer": peer.solver(), "ours": fresh_runs(ARM, changes, columns[-1], 6 * ROUNDS)}, ROUNDS, 6)
    works = {"peer": peer.solver(MUJOCO_BATCH), "ours": lambda: roadster.study(studied, runs=STUDY_RUNS, workers=1)}
    many = best_times(works, 3, 1)
    mujoco, in_study = min(one["peer"], many["peer"] / MUJOCO_BATCH), many["ours"] / STUDY_RUNS
    report_run("MuJoCo", mujoco, peer_error(steps), ARM_ERROR)
    report_run("Roadster", one["ours"], error(tolerance), ARM_ERROR)
    report_ratio("  one run", mujoco / one["ours"], "MuJoCo", ARM_TARGET)
    report_first(studied, columns[-1], mujoco, "MuJoCo")
    report_ratio(f"  a run in a study, {in_study * 1e3:.3f} ms", mujoco / in_study, "MuJoCo", ARM_STUDY_TARGET)


if __name__ == "__main__":
    known = [*EXUDYN, "arm"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "cases", nargs="*", default=known, metavar="CASE", help=f"of {', '.join(known)}; all by default"
    )
    parser.add_argument("--search", action="store_true", help="find the cheapest steps and tolerance again")
    arguments = parser.parse_args()
    if unknown := [case for case in arguments.cases if case not in known]:
        parser.error(f"there is no case {unknown[0]!r}. Choose from {', '.join(known)}.")
    for case in arguments.cases:
        if case == "arm":
            arm_beside_mujoco(arguments.search)
        else:
            beside_exudyn(case, arguments.search)
    sys.exit(bool(missed))
