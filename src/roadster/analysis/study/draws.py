"""Random draws by counter, so that run i depends on the seed and on i, and on nothing else.

Each parameter has its own Philox stream, keyed by the seed and its name, and run i takes that stream's i-th block.
Scattering one more parameter therefore leaves the others' draws as they were.
"""

import hashlib
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats
from roadster.scenario import Scenario, Spread
from roadster.scenario.formulas import Scope, Value, is_formula, parse
from roadster.scenario.parameters import resolve
from roadster.scenario.section import writing

_NOISE_STREAM = "sensor noise"  # no parameter's name has a space


def _words(seed: int, stream: str, first: int, count: int) -> NDArray[np.uint64]:
    """Four whole numbers below 2**53 for each run."""
    name = int.from_bytes(hashlib.sha256(stream.encode()).digest()[:8], "little")
    generator = np.random.Philox(key=np.array([seed, name], dtype=np.uint64), counter=first)
    return np.asarray(generator.random_raw(4 * count)).reshape(count, 4) >> np.uint64(11)


def noise_seeds(seed: int, first: int, count: int) -> Floats:
    """Each run's `run.seed`."""
    return _words(seed, _NOISE_STREAM, first, count)[:, 0].astype(float)


def standard_draws(spreads: Mapping[str, Spread], seed: int, first: int, count: int) -> dict[str, Floats]:
    """For each parameter, unit normal draws (by Box and Muller's transform) or uniform ones from 0 to 1."""
    draws = {}
    for name, spread in spreads.items():
        u, v = np.ascontiguousarray(_words(seed, name, first, count).T[:2]) / 2.0**53
        draws[name] = u if spread.sd is None else np.sqrt(-2 * np.log(1 - u)) * np.cos(2 * np.pi * v)
    return draws


def scattered(scenario: Scenario, standard: Mapping[str, Floats], stated: Mapping[str, Floats]) -> dict[str, Floats]:
    """Standard draws as values of their parameters. Centres and spreads follow the `stated` values."""
    scope = resolve(scenario.parameters, {}, stated).stated()
    values = {}
    with np.errstate(all="ignore"):
        for name, draw in standard.items():
            spread = scenario.scatter[name]
            if spread.sd is None:
                low, high = _number(spread, "min", scope), _number(spread, "max", scope)
                values[name] = low + (high - low) * draw
            else:
                values[name] = scope.nominal[name] + _number(spread, "sd", scope) * draw
    return values


def _number(spread: Spread, key: str, scope: Scope) -> Value:
    written = writing(spread).texts.get(key)
    value: Value = parse(written).evaluate(scope) if is_formula(written) else getattr(spread, key)
    return value
