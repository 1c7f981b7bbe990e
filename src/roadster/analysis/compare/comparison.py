"""`roadster.compare`: a scenario against a file from another solver, or against a variant."""

import os
from collections.abc import Callable
from pathlib import Path

from roadster.analysis.compare.joints import against_coordinates
from roadster.analysis.compare.outcome import Comparison
from roadster.analysis.compare.trajectories import against_file, read_bodies
from roadster.analysis.compare.variants import against_run
from roadster.analysis.coordinates import heading_hint, read_joints
from roadster.analysis.motion import with_solver
from roadster.errors import InputError
from roadster.results import Result, simulate
from roadster.results.opening import open_run
from roadster.scenario import DEFAULT_TOLERANCE, Scenario, load

Source = Scenario | Result | str | os.PathLike[str]


def is_trajectory(source: Source) -> bool:
    if isinstance(source, Scenario | Result):
        return False
    path = Path(source)
    return not (path.suffix.lower() == ".toml" or path.is_dir() or (not path.suffix and not path.exists()))


def _result(source: Source, exact: bool = False) -> Result:
    if isinstance(source, Result):
        return source
    if not exact and not isinstance(source, Scenario) and Path(source, "summary.json").is_file():
        return open_run(source)
    scenario = source if isinstance(source, Scenario) else load(source)
    if exact and scenario.run.step is None:
        scenario = with_solver(scenario, tolerance=min(1e-10, scenario.run.tolerance or DEFAULT_TOLERANCE))
    return simulate(scenario)


def _bodies(result: Result, body: str | None) -> list[str]:
    names = list(result.scenario.bodies)
    if body is not None and body not in names:
        raise InputError(f"{result.scenario.name} has no body {body!r}. Choose one of: {', '.join(names)}.")
    return names if body is None else [body]


def compare(
    baseline: Source,
    other: Source,
    *,
    tolerance: float | None = None,
    angle_tolerance: float | None = None,
    body: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Comparison:
    """Compare a scenario with a trajectory file, or with another scenario, result or run folder.

    `tolerance` is in metres and `angle_tolerance` in radians. Where a file disagrees, the likely causes are named.
    """
    if is_trajectory(baseline):
        raise InputError(f"{baseline}: is not a scenario. Give the scenario first and the trajectory file second.")
    tolerances = (tolerance, angle_tolerance)
    if not isinstance(other, Scenario | Result) and is_trajectory(other):
        truth = _result(baseline, exact=True)
        names = _bodies(truth, body)
        try:
            files = read_bodies(other, names)
        except InputError as error:
            if body is None and (coordinates := read_joints(truth.scenario, other)):
                return against_coordinates(truth, coordinates, tolerances)
            raise InputError(f"{error}{heading_hint(truth.scenario)}") from None
        return against_file(truth, other, files, names, tolerances, progress or (lambda fraction: None))
    first = _result(baseline)
    return against_run(first, _result(other), _bodies(first, body), tolerances)
