"""Roadster's accuracy beside MuJoCo's, SciPy's and PyBullet's, each at its defaults and at the best setting tried.

    python benchmarks/accuracy.py [--all]

It needs the `benchmark` extra, and takes in PyBullet if that is installed. The status is 1 if one of Roadster's
defaults misses its pass mark.
"""

import argparse
import functools
import platform
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module, metadata, util
from typing import Any, NamedTuple

import numpy as np
from peers import MujocoHop, best_time, hop, hop_error, roadster_hop, scipy_hop
from trials import MEASURES, Measure, Settings

import roadster
from roadster.wording import aligned

SIMULATORS = {"Roadster": "by_roadster", "MuJoCo": "by_mujoco", "PyBullet": "by_bullet", "SciPy": "by_scipy"}
HOP_PASS_MARK = 1e-4  # m


class Row(NamedTuple):
    simulator: str
    role: str
    setting: str
    error: float
    seconds: float


@functools.cache
def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """What a setting returns, and the CPU time that building and running it took."""
    began = time.process_time()
    return work(), time.process_time() - began


def rows_of(measure: Measure, simulators: dict[str, Settings], every: bool) -> Iterator[Row]:
    for name, settings in simulators.items():
        rows = [
            Row(name, "", label, float(np.nan_to_num(measure.score(timed(work)[0]), nan=np.inf)), timed(work)[1])
            for label, work in settings.get(measure.trial, {}).items()
        ]
        for index, row in enumerate(rows):
            roles = ["default"] * (index == 0) + ["best"] * (row is min(rows, key=lambda other: other.error))
            if roles or every:
                yield row._replace(role=", ".join(roles))


def hop_rows() -> Iterator[Row]:
    """Only the run is timed here, not the building of the model."""
    scenario = hop(on_ice=True)
    reference = scipy_hop(scenario, "DOP853", 1e-13)
    for tolerance in (None, 1e-4, 1e-8, 1e-12):
        own = scenario.changed({"run.tolerance": tolerance} if tolerance else {})
        error, seconds = (
            hop_error(roadster_hop(own), reference),
            best_time(functools.partial(roadster.simulate, own), 9),
        )
        yield Row("Roadster", "" if tolerance else "default", f"tolerance {tolerance or 1e-6:g}", error, seconds)
    for integrator, step in (("Euler", 2e-3), ("Euler", 1e-4), ("RK4", 1e-3), ("RK4", 1e-4)):
        peer, role = MujocoHop(scenario, step, integrator), "default" if step == 2e-3 else ""
        error = hop_error(peer.positions(), reference)
        yield Row("MuJoCo", role, f"{integrator}, {1e3 * step:g} ms", error, best_time(peer.run, 2))
    for method, tolerance in (("RK45", 1e-3), ("LSODA", 1e-6), ("LSODA", 1e-9), ("LSODA", 1e-12)):
        positions, seconds = timed(functools.partial(scipy_hop, scenario, method, tolerance))
        yield Row("SciPy", "", f"{method}, {tolerance:g}", hop_error(positions, reference), seconds)


def report(title: str, rows: list[Row], pass_mark: float) -> bool:
    """Print one table, and tell whether its first row, Roadster's default, passes."""
    cells = [(row.simulator, row.role, row.setting, f"{row.error:.1e}", f"{1e3 * row.seconds:.4g}") for row in rows]
    passed = rows[0].error <= pass_mark
    print(f"\n{title}", *aligned([("simulator", "", "setting", "error", "CPU ms"), *cells]), sep="\n")
    print(f"  Roadster's default {'passes' if passed else 'FAILS'}: the mark is {pass_mark:g}.", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", action="store_true", help="show every setting tried")
    every = parser.parse_args().all
    present = [name for name in SIMULATORS if util.find_spec(name.lower())]
    simulators = {name: import_module(f"trials.{SIMULATORS[name]}").SETTINGS for name in present}
    print(*(f"{name} {metadata.version(name.lower())}" for name in present), platform.platform(), sep=", ")
    roadster_hop(hop())  # so that loading the engine is not timed
    passed = [report(each.title, list(rows_of(each, simulators, every)), each.pass_mark) for each in MEASURES]
    passed.append(report("The hop on ice: largest error of position, m", list(hop_rows()), HOP_PASS_MARK))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
