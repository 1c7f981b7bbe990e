"""A root locus: the modes as one parameter is swept, and the values at which stability is won or lost."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadster.analysis.export import write_csv
from roadster.analysis.modes import linearize
from roadster.analysis.modes.outcome import MODES, Linear
from roadster.analysis.modes.spectrum import Complexes, Mode
from roadster.errors import InputError
from roadster.files import replacing
from roadster.scenario import Scenario
from roadster.wording import aligned

MOST_VALUES = 2000
_PRECISION = 1e-9  # of the range
_BACK = 1e-4  # of the interval


class Sample(NamedTuple):
    value: float
    eigenvalues: Complexes
    worst: Mode | None
    stability: str
    steady: bool
    warnings: tuple[str, ...]


class Boundary(NamedTuple):
    value: float
    mode: Mode  # that which grows on one side


@dataclass(frozen=True)
class Locus:
    scenario: Scenario
    parameter: str
    samples: tuple[Sample, ...]  # by rising value
    boundaries: tuple[Boundary, ...]

    def _shown(self, value: float) -> str:
        return f"{value / self.scenario.parameters[self.parameter].scale:.8g}"

    @property
    def ranges(self) -> list[tuple[float, float, str]]:
        """From, to, and the stability between."""
        ends = [self.samples[0].value, *(boundary.value for boundary in self.boundaries), self.samples[-1].value]
        kinds: list[set[str]] = [set()]
        for before, sample in zip((self.samples[0], *self.samples), self.samples, strict=False):
            kinds += [set()] * _is_crossed(before, sample)
            kinds[-1].add(sample.stability)
        return [(*span, " or ".join(sorted(own))) for span, own in zip(pairwise(ends), kinds, strict=True)]

    def text(self) -> str:
        unit, rows = self.scenario.parameters[self.parameter].unit, []
        for (low, high, kind), boundary in zip(self.ranges, (*self.boundaries, None), strict=True):
            rows.append([f"{self._shown(low)} to {self._shown(high)} {unit}".strip(), kind, ""])
            if boundary:
                mode = boundary.mode
                what = f"an oscillation at {mode.frequency:.4g} Hz" if mode.frequency else "a real eigenvalue"
                rows[-1][-1] = f"until {what} changes stability, mostly in {', '.join(mode.leading)}"
        lines = [f"{self.scenario.name}, at {len(self.samples)} values of {self.parameter}", *aligned(rows)]
        if warned := [sample for sample in self.samples if sample.warnings]:
            where = f"At {len(warned)} of the values, first at {self._shown(warned[0].value)} {unit}".strip()
            lines += [f"Warning: {where}: {warning}" for warning in warned[0].warnings]
        return "\n".join(lines)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        rows = [
            [own.value, root.real, root.imag, own.steady] for own in self.samples for root in own.eigenvalues.tolist()
        ]
        with replacing(folder, MODES) as draft:
            write_csv(draft / "locus.csv", [[self.parameter, "real", "imaginary", "steady"], *rows])
            write_csv(draft / "ranges.csv", [["from", "to", "stability"], *self.ranges])
        return [Path(folder, "locus.csv"), Path(folder, "ranges.csv")]


def _is_crossed(before: Sample, after: Sample) -> bool:
    return "unstable" in (kinds := {before.stability, after.stability}) and bool(kinds & {"stable", "undamped"})


def _sample(value: float, linear: Linear) -> Sample:
    worst = max(linear.modes, key=lambda mode: mode.eigenvalue.real, default=None)
    return Sample(value, linear.eigenvalues, worst, linear.stability, linear.steady, linear.warnings)


def root_locus(
    scenario: Scenario,
    parameter: str,
    values: Sequence[float],
    equilibrium: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Locus:
    """`values` are in SI. A boundary is found wherever one of two neighbours is unstable and the other is not."""
    from scipy.optimize import brentq

    values = sorted(set(values))
    if not 2 <= len(values) <= MOST_VALUES:
        raise InputError(
            f"{scenario.name}: a root locus takes from 2 to {MOST_VALUES:,} different values of {parameter}."
        )
    known: dict[float, Sample] = {}

    def sample(value: float) -> Sample:
        if value not in known:
            try:
                known[value] = _sample(
                    value, linearize(scenario.with_parameters({parameter: value}), equilibrium=equilibrium)
                )
            except InputError as error:
                raise InputError(f"With {parameter} = {value:.8g}: {error}") from None
        return known[value]

    def growth(value: float) -> float:
        worst = sample(value).worst
        return (worst.eigenvalue.real if worst else 0.0) or -1.0  # Beside undamped modes, the search can only halve.

    for done, value in enumerate(values, 1):
        sample(value)
        if progress:
            progress(done / len(values))
    boundaries = []
    for low, high in pairwise(values):
        if _is_crossed(known[low], known[high]):
            value = float(brentq(growth, low, high, xtol=_PRECISION * (values[-1] - values[0]), maxiter=200))
            # An eigenvalue within its error of zero counts as zero, so the last digits come from a little way off.
            step = _BACK * (high - low) * (1 if growth(high) > 0 else -1)
            near, far = growth(value + step), growth(value + 2 * step)
            overshoot = near / (far - near) - 1 if 0 < near < far else 0.0
            mode = (sample(value + step) if near > 0 else known[high if step > 0 else low]).worst
            assert mode is not None
            boundaries.append(
                Boundary(float(np.clip(value - step * overshoot * (abs(overshoot) < 0.2), low, high)), mode)
            )
    return Locus(scenario, parameter, tuple(known[value] for value in values), tuple(boundaries))
