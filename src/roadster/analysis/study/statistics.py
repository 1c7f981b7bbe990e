"""What a study's columns say: an interval for a rate, a distribution's landmarks, and what drives an outcome."""

import math

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats

CONFIDENCE = 0.95
_Z = 1.959963984540054  # the normal quantile for that confidence
_ROUNDING = 1e-9  # a spread this small, in SI or beside the value, is the solver's and not the scenario's
_LEAST_FOR_INFLUENCE = 20  # runs


def wilson_interval(passes: int, runs: int) -> tuple[float, float]:
    """Wilson's score interval, which stays honest when no run fails or none passes."""
    centre = (passes + _Z**2 / 2) / (runs + _Z**2)
    half = _Z * math.sqrt(passes * (runs - passes) / runs + _Z**2 / 4) / (runs + _Z**2)
    return centre - half if passes else 0.0, centre + half if passes < runs else 1.0


def landmarks(column: Floats) -> dict[str, float | None]:
    """The count, mean, standard deviation and percentiles of the values that are not null."""
    values = column[~np.isnan(column)]
    names = ("mean", "sd", "min", "p05", "median", "p95", "max")
    if not len(values):
        return {"count": 0, **dict.fromkeys(names)}
    with np.errstate(all="ignore"):
        moments = values.mean(), values.std(ddof=1) if len(values) > 1 else math.nan
        numbers = (*moments, *np.percentile(values, [0, 5, 50, 95, 100], overwrite_input=True))
    return {"count": len(values)} | {
        name: float(number) if math.isfinite(number) else None for name, number in zip(names, numbers, strict=True)
    }


def varies(column: Floats) -> bool:
    values = column[~np.isnan(column)]
    return bool(len(values) and np.ptp(values) > _ROUNDING * max(1.0, abs(values).max()))


def slices(parameter: Floats, stepped: bool) -> NDArray[np.intp]:
    """Each run's slice of a parameter's range. They hold equal shares of the runs, or one step of a grid each."""
    count = len(parameter) if stepped else int(np.clip(math.sqrt(len(parameter)) / 2, 2, 40))
    levels = np.unique(parameter)
    edges = levels if len(levels) <= count else np.quantile(parameter, np.arange(1, count) / count)
    return np.searchsorted(edges, parameter)


def explained_shares(groups: dict[str, NDArray[np.intp]], outcome: Floats, sampled: bool) -> dict[str, float] | None:
    """The share of an outcome's variance that each parameter explains alone: its first-order Sobol index.

    This is the correlation ratio over the parameter's slices, less what chance would give (Kelley's epsilon squared).
    Unlike a correlation it sees a parameter that does harm in both directions. Runs that were not `sampled` at random
    fill a grid, and owe nothing to chance.
    """
    known = ~np.isnan(outcome)
    if (sampled and known.sum() < _LEAST_FOR_INFLUENCE) or not varies(outcome):
        return None
    values = outcome[known] / abs(outcome[known]).max()
    values -= values.mean()
    total, shares = float((values**2).sum()), {}
    for name, group in groups.items():
        counts, sums = np.bincount(group[known]), np.bincount(group[known], values)
        within = total - float((sums[counts > 0] ** 2 / counts[counts > 0]).sum())
        freedom = max(1, len(values) - (int(np.count_nonzero(counts)) if sampled else 1))
        shares[name] = round(max(0.0, 1 - within / freedom * (len(values) - 1) / total), 4)
    return shares
