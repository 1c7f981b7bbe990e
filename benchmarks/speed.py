"""Roadster's speed as ratios to MuJoCo and SciPy, measured in one run. Ends with status 1 if a target is missed.

python benchmarks/speed.py
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from peers import MujocoHop, best_time, best_times, hop, hop_error, roadster_hop, scipy_hop

import roadster

STUDY_RUNS = 100_000
missed: list[str] = []


def report(label: str, figure: str, holds: bool = True, target: str = "") -> None:
    verdict = f"{target}: {'met' if holds else 'MISSED'}" if target else ""
    print(f"  {label:<44}{figure:<44}{verdict}".rstrip(), flush=True)
    missed.extend([label] * (not holds))


def _single_runs(scenario: roadster.Scenario, peer: MujocoHop) -> dict[str, float]:
    """No scenario is run twice. Each of `fresh` is loaded from the file, and each of `strangers` has its own names."""
    rounds, repeats = 10, 10
    skews = iter(np.linspace(1.04, 1.05, 4 * rounds * repeats).tolist())
    fresh = [hop(skew=next(skews)) for _ in range(3 * rounds * repeats)]
    works = {
        "mujoco": peer.run,
        "fresh": lambda: roadster.simulate(fresh.pop())["car_z"],
        "changed": lambda: roadster.simulate(scenario.with_parameters({"skew": next(skews)}))["car_z"],
        "attitude": lambda: roadster.simulate(fresh.pop())["car_roll"],
        "force": lambda: roadster.simulate(fresh.pop())["car_front_left_normal"],
    }
    times, strangers = (
        best_times(works, rounds, repeats),
        [scenario.changed({"name": f"hop{number}"}) for number in range(30)],
    )
    return times | {"first": best_time(lambda: roadster.simulate(strangers.pop())["car_z"], len(strangers))}


def hop_beside_the_peers() -> None:
    print("The hop: CPU time for one 6 s run, and the position error of its frictionless twin")
    scenario, ice = hop(), hop(on_ice=True)
    exact, peer = scipy_hop(ice, "DOP853", 1e-12), MujocoHop(scenario)
    times = _single_runs(scenario, peer)
    many = {"mujoco": lambda: peer.run(20), "study": lambda: roadster.study(scenario, runs=STUDY_RUNS, workers=1)}
    totals = best_times(many, 3, 1)
    mujoco, times["study"] = min(times["mujoco"], totals["mujoco"] / 20), totals["study"] / STUDY_RUNS
    scipy, error = best_time(lambda: scipy_hop(ice), 3), hop_error(roadster_hop(ice), exact)

    report(
        "MuJoCo rollout, Euler, 1 ms", f"{mujoco * 1e3:.1f} ms, {hop_error(MujocoHop(ice).positions(), exact):.0e} m"
    )
    report("SciPy LSODA at 1e-8, frictionless", f"{scipy * 1e3:.0f} ms, {hop_error(scipy_hop(ice), exact):.0e} m")
    report("Roadster, default tolerance", f"{error:.0e} m", error < 1e-4, "under 1e-4 m")
    for key, label, target in (
        ("fresh", "a new scenario, and a position", 30),
        ("attitude", "a new scenario, and an attitude", 0),
        ("force", "a new scenario, and a force", 0),
        ("changed", "with_parameters, a run and a position", 20),
        ("first", "the first scenario of its structure", 0),
        ("study", "a run in a study, one core", 400),
    ):
        ratio = mujoco / times[key]
        report(
            f"  {label}",
            f"{times[key] * 1e3:.3f} ms, {ratio:.0f} x MuJoCo",
            ratio >= target,
            f"{target} x" if target else "",
        )
    one, two = (
        best_time(lambda n=n: roadster.study(scenario, runs=STUDY_RUNS, workers=n), 3, time.perf_counter)
        for n in (1, 2)
    )
    report("  a study on two cores, by the clock", f"{one / two:.2f} x one core", one / two >= 1.8, "1.8 x")


def other_examples() -> None:
    print("Other examples: CPU time")
    for name in ("roll-guided", "ramp", "jack"):
        scenario = roadster.load(name)
        single = best_time(lambda scenario=scenario: roadster.simulate(scenario), 20)
        figure = f"{single * 1e3:.1f} ms for {scenario.run.duration:g} s"
        if scenario.scatter:
            study = best_time(lambda scenario=scenario: roadster.study(scenario, runs=1000, workers=1), 2) / 1000
            figure += f", {study * 1e3:.2f} ms in a study"
        report(name, figure, *((single < 0.01, "under 10 ms") if name == "jack" else ()))


def _probe(commands: dict[str, object]) -> roadster.Scenario:
    body = {"mass": 1, "inertia": 1, "commands": commands}
    return roadster.Scenario(run={"duration": 10, "sample": 0.1}, bodies={"probe": body})


def _from_scratch(scenario: roadster.Scenario) -> Callable[[], object]:
    """Under a new name each time, it is packed in full."""
    names = (f"run{number}" for number in itertools.count())
    return lambda: roadster.simulate(scenario.model_copy(update={"name": next(names)}))


def _with_duration(size: int) -> Callable[[], object]:
    scenario = roadster.load("jack-rocked", {"run.duration": 50 * size})
    return _from_scratch(scenario)


def _with_commands(size: int) -> Callable[[], object]:
    starts = np.linspace(0, 9, 1000 * size)
    scenario = _probe(
        {f"c{i}": {"start": t, "duration": 0.004 / size, "force": [1, 0, 0]} for i, t in enumerate(starts)}
    )
    return _from_scratch(scenario)


def _with_rows(size: int) -> Callable[[], object]:
    curve = [[t, 2 + np.sin(50 * t)] for t in np.linspace(0, 9, 5000 * size)]
    scenario = _probe({"burn": {"force": [1, 0, 0], "curve": curve}})
    return _from_scratch(scenario)


def _with_bodies(size: int) -> Callable[[], object]:
    ball = {
        "mass": 1,
        "inertia": 1,
        "rates": [1, 2, 3],
        "contacts": {"skin": {"at": [0, 0, 0], "radius": 0.1, "restitution": 1}},
    }
    bodies = {f"b{i}": ball | {"position": [3.0 * (i % 20), 3.0 * (i // 20), 0]} for i in range(100 * size)}
    scenario = roadster.Scenario(run={"duration": 5, "sample": 0.1}, world={"gravity": 0}, bodies=bodies)
    return _from_scratch(scenario)


def _with_runs(size: int) -> Callable[[], object]:
    scenario = hop()
    return lambda: roadster.study(scenario, runs=4000 * size, workers=1)


def _peak_memory(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth() -> None:
    print("At ten times the size")
    for make in (_with_duration, _with_commands, _with_rows, _with_bodies, _with_runs):
        small, large = make(1), make(10)
        slower, larger = best_time(large, 3) / best_time(small, 5), _peak_memory(large) / _peak_memory(small)
        # Caches serve the small size better, so linear work comes out somewhat over ten.
        holds = slower < 15 and larger < 15
        report(
            make.__name__.removeprefix("_with_"), f"{slower:.1f} x the time, {larger:.1f} x the memory", holds, "linear"
        )


def start_up() -> None:
    print("Commands, by the clock")
    with tempfile.TemporaryDirectory() as folder:

        def timed(*arguments: str, repeats: int) -> float:
            command, environment = (
                [sys.executable, "-m", "roadster", *arguments],
                os.environ | {"ROADSTER_CACHE": folder},
            )
            return best_time(
                lambda: subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True),
                repeats,
                time.perf_counter,
            )

        for label, seconds, limit in (
            ("the first run, which compiles", timed("run", "roll", "--data-only", repeats=1), 30),
            ("roadster run roll --data-only", timed("run", "roll", "--data-only", repeats=3), 2),
            ("roadster --help", timed("--help", repeats=3), 0.4),
        ):
            report(label, f"{seconds:.2f} s", seconds < limit, f"under {limit} s")


if __name__ == "__main__":
    for section in (hop_beside_the_peers, other_examples, growth, start_up):
        section()
    sys.exit(bool(missed))
