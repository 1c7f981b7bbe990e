"""What a comparison found, as text and as files."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from roadster.analysis.compare.conventions import Mistake
from roadster.analysis.compare.poses import Tolerance, first_beyond
from roadster.analysis.export import write_csv, write_json
from roadster.files import Outputs, replacing
from roadster.orientation import Floats
from roadster.results import Result
from roadster.results.verdict import first_failure, shown
from roadster.wording import aligned

COMPARE = Outputs("compare", ("comparison.csv", "comparison.json", "*.png", "*.svg"), {"comparison.json": b'"departs"'})


class Difference(NamedTuple):
    """The largest gap in a body's position (m) or attitude (rad), its time, and when the tolerance is first passed.

    A slider's travel counts as a position, and a hinge's angle as an attitude.
    """

    body: str
    quantity: str
    largest: float
    time: float
    departs: float | None

    @classmethod
    def of(cls, body: str, quantity: str, t: Floats, gap: Floats, limit: float) -> "Difference":
        row = first_beyond(gap, limit)
        return cls(body, quantity, float(gap.max()), float(t[gap.argmax()]), float(t[row]) if row < len(t) else None)


def first_departure(differences: Iterable[Difference]) -> float | None:
    return min((item.departs for item in differences if item.departs is not None), default=None)


class Change(NamedTuple):
    """A setting, or a body's metric, in the baseline and in the variant."""

    name: str
    baseline: Any
    variant: Any


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `roadster.compare` found."""

    names: tuple[str, str]
    baseline: Result
    tolerance: Tolerance
    t: Floats
    curves: Mapping[str, Mapping[str, Floats]]
    """By body: each coordinate as two rows, ours and theirs; and the `position` and `attitude` gaps."""
    differences: tuple[Difference, ...]
    departs: float | None
    """The first time at which they are further apart than the tolerance."""
    causes: tuple[Mistake, ...] = ()
    notes: tuple[str, ...] = ()
    variant: Result | None = None
    settings: tuple[Change, ...] = ()
    metrics: tuple[Change, ...] = ()

    @property
    def agrees(self) -> bool:
        return self.departs is None

    def __repr__(self) -> str:
        return f"<Comparison of {self.headline()}>"

    def headline(self) -> str:
        verdict = "AGREE" if self.departs is None else f"DIFFER from t = {self.departs:.4g} s"
        return f"{self.names[0]} and {self.names[1]}: {verdict}"

    def text(self) -> str:
        """What the command prints."""
        joints = {name for name, curves in self.curves.items() if curves.keys() & {"angle", "travel"}}
        rows = [("joint" if joints else "body", "gap in", "largest", "at", "tolerance", "departs at")]
        for item in self.differences:
            size, unit = (1.0, "m") if item.quantity == "position" else (math.degrees(1), "deg")
            numbers = (f"{value * size:.3g} {unit}" for value in (item.largest, getattr(self.tolerance, item.quantity)))
            departs = "never" if item.departs is None else f"{item.departs:.4g} s"
            quantity = "angle" if item.body in joints and unit == "deg" else item.quantity
            rows.append((item.body, quantity, next(numbers), f"{item.time:.4g} s", next(numbers), departs))
        span = f"  ({len(self.t):,} rows from {self.t[0]:g} to {self.t[-1]:g} s)"
        lines = [self.headline() + span, *aligned(rows), *self._variant_lines()]
        return "\n".join([*lines, *(f"Likely cause ({name}): {text}" for name, text in self.causes), *self.notes])

    def _variant_lines(self) -> list[str]:
        if self.variant is None:
            return []
        settings = [(name, *(_setting(value) for value in values)) for name, *values in self.settings[:20]]
        lines = ["", *aligned([("setting", *self.names), *settings])] if settings else []
        if len(self.settings) > len(settings):
            lines.append(f"  and {len(self.settings) - len(settings)} more, in comparison.json")
        lines += ["", *aligned([("metric", *self.names, "change"), *map(metric_cells, self.metrics)]), ""]
        for name, result in zip(self.names, (self.baseline, self.variant), strict=True):
            lines.append(f"{name}: " + ("PASSED" if result.passed else f"FAILED. {first_failure(result)}"))
        return lines

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the findings as JSON, and the table as CSV. Returns the paths."""
        document, table = Path(folder, "comparison.json"), Path(folder, "comparison.csv")
        rows = [Change._fields, *self.metrics] if self.variant else [Difference._fields, *self.differences]
        lists: dict[str, Any] = {key: getattr(self, key) for key in ("differences", "causes", "settings", "metrics")}
        content = {
            "names": self.names,
            "agrees": self.agrees,
            "departs": self.departs,
            "span": self.t[[0, -1]].tolist(),
        }
        content |= {"tolerance": self.tolerance._asdict(), "notes": self.notes}
        content |= {key: [item._asdict() for item in items] for key, items in lists.items()}
        with replacing(folder, COMPARE) as draft:
            write_csv(draft / table.name, rows)
            write_json(draft / document.name, content)
        return [document, table]


def _setting(value: Any) -> str:
    text = "none" if value is None else f"{value:.6g}" if isinstance(value, float) else repr(value).strip("'")
    return text if len(text) <= 40 else text[:37] + "..."


def metric_cells(change: Change) -> tuple[str, str, str, str]:
    name, before, after = change
    return name, shown(name, before), shown(name, after), "" if None in change else shown(name, after - before)
