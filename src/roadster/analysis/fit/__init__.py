"""Fitting parameters, so that runs follow recorded motions.

The cost is the mean, over each recording's rows and then over the recordings, of the distance between the centres of
mass plus the turn between the attitudes times half the body's length. It is not squared, so the few recordings in which
a bounce went the other way do not decide the fit. For joints, sliders' errors are the distance and hinges' the turn.
"""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from roadster.analysis.arguments import LARGEST_SEED, as_scenario, usable_cores, whole_number
from roadster.analysis.coordinates import heading_hint, read_joints
from roadster.analysis.fit.bodies import RecordedBody
from roadster.analysis.fit.confidence import ENOUGH_RECORDINGS, MOST_ROUNDS, STRETCHES, entangled, intervals
from roadster.analysis.fit.joints import RecordedJoints
from roadster.analysis.fit.recordings import Mismatch, Paths, Recorded, recording_files
from roadster.analysis.optimiser import Landscape, evolve, polish
from roadster.analysis.pool import Pool
from roadster.engine.jit.layout import LANES
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.results.batch import Flags
from roadster.scenario import Scenario
from roadster.scenario.problems import listed, shown, suggestion

Range = tuple[float | str, float | str]
Varied = str | Iterable[str] | Mapping[str, Range | None]

MOST_PARAMETERS = 20
_GENERATIONS = 40
_POLISH_STEPS = 12
_BATCHES = _GENERATIONS + 2 * _POLISH_STEPS + MOST_ROUNDS
_AT_BOUND = 1e-3  # of the range
_PROBE = 0.1  # of the range
_NUDGE = 2e-3  # of the range, to either side, for a parameter's effect on the motion
_NO_EFFECT = 1e-9  # of the cost, or of the body's length


@dataclass(frozen=True, repr=False)
class Score:
    """How far runs stray from recordings."""

    recordings: tuple[Mismatch, ...]

    @property
    def position(self) -> float | None:
        """The mean distance, m. None for recordings of hinges alone."""
        distances = [each.position for each in self.recordings if each.position is not None]
        return float(np.mean(distances)) if distances else None

    @property
    def angle(self) -> float | None:
        """The mean turn, rad, over the recordings that have an attitude."""
        angles = [each.angle for each in self.recordings if each.angle is not None]
        return float(np.mean(angles)) if angles else None

    def __repr__(self) -> str:
        errors = [] if self.position is None else [f"{self.position:.3g} m"]
        errors += [] if self.angle is None else [f"{np.degrees(self.angle):.3g} deg"]
        return f"<Score over {len(self.recordings)} recordings: {', '.join(errors)}>"


@dataclass(frozen=True, repr=False)
class Fitted:
    parameters: Mapping[str, float]
    """The values found, in SI."""
    scenario: Scenario
    """The scenario with those values. It keeps its own start and duration."""
    body: str | None
    """The recorded body. None for a mechanism, unless one was named."""
    before: Score
    after: Score
    warnings: tuple[str, ...]
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The 95 % confidence interval of each value, in SI."""

    def score(self, recordings: Paths) -> Score:
        """Try the fitted scenario on other recordings."""
        return Score(tuple(each.mismatch() for each in read_recordings(self.scenario, self.body, recordings)))

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.6g}" for name, value in self.parameters.items())
        return f"<Fit of {self.scenario.name}: {values}>"


def fit(
    scenario: Scenario | str | os.PathLike[str],
    recordings: Paths,
    vary: Varied,
    *,
    body: str | None = None,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Fitted:
    """Adjust parameters until runs, each started from the first row of a recording, follow the rest of it.

    `vary` names the parameters. Each is searched between its own `min` and `max`, unless `vary` maps it to a pair.
    """
    scenario = as_scenario(scenario).nominal()
    if scenario.controller is not None:
        raise InputError(
            f"{scenario.name}: fit cannot run a Python controller. Give the inputs that were recorded, in [inputs]."
        )
    random = np.random.default_rng(whole_number("seed", seed, 0, LARGEST_SEED))
    body, ranges = recorded_body(scenario, body), _ranges(scenario, vary)
    recorded = read_recordings(scenario, body, recordings)
    length = float(np.mean([each.length for each in recorded]))
    before, batches = Score(tuple(each.mismatch() for each in recorded)), 0
    # Users' forces may not be safe on two threads.
    pool = Pool(1 if scenario._runs_python else usable_cores())

    def costs(points: Floats, stretches: int = 1) -> Floats:
        """By point, and by stretch of each recording."""
        nonlocal batches
        candidates, errors = dict(zip(ranges, points.T, strict=True)), []
        for own in pool.map(lambda each: each.errors_of(candidates, min(stretches, len(each.times))), recorded):
            errors.append(own @ [1.0, length / 2] / own.shape[1])
            if progress:
                progress(min((batches + len(errors) / len(recorded)) / _BATCHES, 0.99))
        batches += 1
        return np.asarray(np.hstack(errors) / len(recorded))

    def effects(points: Floats) -> Floats:
        pairs = dict(zip(ranges, points.T, strict=True))
        return np.asarray(sum(pool.map(lambda each: each.effects(pairs), recorded)))

    landscape = Landscape(lambda points: costs(points).sum(axis=1), *np.array(list(ranges.values())).T)
    try:
        stated = [scenario.parameters[name].value for name in ranges]
        evolve(landscape, random, stated, _GENERATIONS, size=LANES * -(-(4 + 6 * len(ranges)) // LANES))
        if np.isnan(costs(landscape.best.point[None])).any():
            raise InputError(
                f"{scenario.name}: no values tried for {', '.join(ranges)} gave runs that are possible and finish. "
                "Choose ranges nearer to the stated values."
            )
        best = polish(landscape, landscape.best.point, _POLISH_STEPS).point
        idle, together = _unsettled(landscape, best, length, effects)
        stretches = 1 if len(recorded) >= ENOUGH_RECORDINGS else -(-STRETCHES // len(recorded))
        ends = _intervals(landscape, best, ~(idle | together), lambda points: costs(points, stretches), random)
    finally:
        pool.shutdown(cancel_futures=True)
    values = dict(zip(ranges, best.tolist(), strict=True))
    after = Score(tuple(each.mismatch(values) for each in recorded))
    warnings = (*_assumptions(recorded), *_doubts(list(ranges), landscape.to_cube(best), idle, together))
    spans = {name: (low, high) for name, (low, high) in zip(ranges, ends.tolist(), strict=True)}
    return Fitted(values, scenario.with_parameters(values), body, before, after, warnings, spans)


def recorded_body(scenario: Scenario, name: str | None) -> str | None:
    """None where a recording may be of joints."""
    if name is None and scenario.joints:
        return None
    return _one_body(scenario, name)


def _one_body(scenario: Scenario, name: str | None) -> str:
    if name is None and len(scenario.bodies) == 1:
        return next(iter(scenario.bodies))
    if name is None or name not in scenario.bodies:
        problem = "has several bodies" if name is None else f"has no body {shown(name)}"
        raise InputError(
            f"{scenario.name}: {problem}. Name the recorded body: {', '.join(list(scenario.bodies)[:20])}."
        )
    return name


def read_recordings(scenario: Scenario, body: str | None, recordings: Paths) -> list[Recorded]:
    return [_read(scenario, body, path) for path in recording_files(recordings)]


def _read(scenario: Scenario, body: str | None, path: Path) -> Recorded:
    if body is not None:
        return RecordedBody(scenario, body, path)
    if coordinates := read_joints(scenario, path):
        return RecordedJoints(scenario, coordinates)
    try:
        return RecordedBody(scenario, _one_body(scenario, None), path)
    except InputError as error:
        raise InputError(f"{error}{heading_hint(scenario)}") from None


def _ranges(scenario: Scenario, vary: Varied) -> dict[str, tuple[float, float]]:
    given: Mapping[str, Any] = (
        vary if isinstance(vary, Mapping) else dict.fromkeys([vary] if isinstance(vary, str) else vary)
    )
    if not 0 < len(given) <= MOST_PARAMETERS:
        raise InputError(
            f"{scenario.name}: {len(given)} parameters are to be fitted. Name from 1 to {MOST_PARAMETERS}."
        )
    ranges = {}
    for name, pair in given.items():
        if name not in scenario.parameters:
            hint = suggestion(str(name), scenario.parameters) if scenario.parameters else "Add it to [parameters]."
            raise InputError(f"{scenario.name}: {shown(name)} is not a parameter, so it cannot be fitted. {hint}")
        parameter = scenario.parameters[name]
        if pair is not None:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError(f"{scenario.name}: the range of {name} is {shown(pair)}. Give a pair, (min, max).")
            parameter = scenario.changed({f"parameters.{name}": {"min": pair[0], "max": pair[1]}}).parameters[name]
        if parameter.min is None or parameter.max is None:
            raise InputError(
                f"{scenario.name}: parameters.{name} has no range to search. "
                f"Give it a min and a max, or give the fit a range, as in --vary {name}=0:1."
            )
        ranges[name] = parameter.min, parameter.max
    return ranges


def _assumptions(recorded: Sequence[Recorded]) -> Iterator[str]:
    for text, count in Counter(text for each in recorded for text in each.assumptions()).items():
        first = next(each.source for each in recorded if text in each.assumptions())
        yield f"{first} has {text}." if count == 1 else f"{first} and {count - 1} more have {text}."


def _unsettled(
    landscape: Landscape, best: Floats, length: float, effects: Callable[[Floats], Floats]
) -> tuple[Flags, Flags]:
    """The parameters that make no difference, and those that act only together."""
    cube, steps = landscape.to_cube(best), np.vstack([np.eye(len(best)), -np.eye(len(best))])
    (here, *around), _ = landscape(np.clip(np.vstack([cube, cube + _PROBE * steps]), 0.0, 1.0))
    idle = np.abs(np.reshape(around, (2, -1)) - here).max(axis=0) <= _NO_EFFECT * max(here, length)
    span = landscape.upper - landscape.lower
    products = effects(landscape.lower + span * (np.clip(cube, _NUDGE, 1 - _NUDGE) + _NUDGE * steps))
    acting, together = ~idle & (np.diag(products) > 0), np.zeros(len(best), bool)
    together[acting] = entangled(products[np.ix_(acting, acting)])
    return idle, together


def _intervals(
    landscape: Landscape, best: Floats, settled: Flags, costs: Callable[[Floats], Floats], random: np.random.Generator
) -> Floats:
    """The two ends for each parameter. One that is not settled has its whole range."""
    ends = np.column_stack([landscape.lower, landscape.upper])
    lower, span = landscape.lower[settled], (landscape.upper - landscape.lower)[settled]

    def within_cube(cube: Floats) -> Floats:
        points = np.tile(best, (len(cube), 1))
        points[:, settled] = np.minimum(lower + span * cube, landscape.upper[settled])
        return costs(points)

    if settled.any():
        found = lower[:, None] + span[:, None] * intervals(within_cube, landscape.to_cube(best)[settled], random)
        ends[settled] = np.clip(found, ends[settled, :1], ends[settled, 1:])
    return ends


def _doubts(names: Sequence[str], places: Floats, idle: Flags, together: Flags) -> Iterator[str]:
    """The values that the recordings did not settle."""
    for name, place, no_effect, shared in zip(names, places, idle, together, strict=True):
        if no_effect:
            yield f"{name} makes no difference to these recordings near the value found, which means little."
        elif min(place, 1 - place) < _AT_BOUND and not shared:
            yield f"{name} is at the {'min' if place < 0.5 else 'max'} of its range. A wider one may fit better."
    if together.any():
        group = listed(list(itertools.compress(names, together)))
        yield (
            f"{group} act only together in these recordings, so other values fit as well. "
            "Measure one of them, and fit the rest."
        )
