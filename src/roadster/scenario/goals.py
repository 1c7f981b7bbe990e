"""What a run must achieve, what a design may change, and what a study scatters."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import StrictBool, StrictStr

from roadster.scenario.formulas import is_formula
from roadster.scenario.metrics import METRICS
from roadster.scenario.problems import Problem
from roadster.scenario.quantities import SCOPE, OptionalNumber, Quantity, dimension_of, require_fit, unit_of, using
from roadster.scenario.section import Frozen, Named, Rule, Section, source, writing
from roadster.scenario.units import PURE, Dimension, read_unit, split_quantity


class Stated(Section):
    """A table whose formulas see the stated parameters, never a study's draws."""

    @classmethod
    def _build(cls, table: dict[str, Any], handler: Callable[[Any], Self]) -> Self:
        scope = SCOPE.get()
        with using(SCOPE, scope and scope.stated()):
            return super()._build(table, handler)

    def _revised(self, moved: frozenset[str], **update: Any) -> Self:
        scope = SCOPE.get()
        with using(SCOPE, scope and scope.stated()):
            return super()._revised(moved, **update)


def require_all_fit(section: Section, wanted: Dimension | None, *path: str) -> None:
    """Check each number of a table against one dimension, or against each other where that is unknown."""
    for key, written in writing(section).texts.items():
        require_fit(written, wanted, *path, key)
        wanted = wanted or dimension_of(written, SCOPE.get())


def ordered(low: float | None, high: float | None) -> Iterator[Rule]:
    if low is not None and high is not None:
        yield Rule("max", high <= low, "is not above min. Give a range with min below max.")


class Requirement(Section):
    """Bounds that a metric must keep."""

    min: OptionalNumber = None
    max: OptionalNumber = None

    def _check(self) -> None:
        if self.min is None and self.max is None:
            raise Problem("has no bound. Give min, max or both.")

    def _rules(self) -> Iterator[Rule]:
        if self.min is not None and self.max is not None:
            yield Rule("max", self.max < self.min, "is below min, so nothing could pass. Swap or widen the bounds.")


def in_metric_units(requirements: Any) -> Any:
    """Restate bounds such as "350 deg" and "5 g" for the metrics that count in turns or in g rather than in SI."""
    if not isinstance(requirements, Mapping):
        return requirements
    restated = dict(requirements)
    for metric, bounds in requirements.items():
        unit = METRICS[metric][0] if metric in METRICS else ""
        bounds = source(bounds) if isinstance(bounds, Requirement) else bounds
        if unit in ("turns", "g") and isinstance(bounds, Mapping):
            restated[metric] = {key: _counted(written, unit, metric, key) for key, written in bounds.items()}
    return restated


def _counted(written: Any, unit: str, *path: str) -> Any:
    try:
        if is_formula(written) and (dimension_of(written, SCOPE.get()) or PURE).angle:
            raise Problem("is an angle in radians, but this metric counts turns. Divide it by (2 * pi).")
        given = unit_of(written)
        if unit == "g" and given in ("g", "G"):
            return split_quantity(written)[0]
        if unit == "turns" and given and read_unit(given).dimension == Dimension(angle=1):
            return split_quantity(written)[0] * read_unit(given).scale / math.tau
    except Problem as problem:
        raise Problem(str(problem), *path) from None
    return written


def metric_dimension(metric: str) -> Dimension:
    unit = METRICS[metric][0]
    return PURE if unit in ("turns", "g") else read_unit(unit).dimension


class Bounds(Stated):
    """The range within which a design may move a parameter."""

    min: Annotated[float, Quantity(None)]
    max: Annotated[float, Quantity(None)]

    def _rules(self) -> Iterator[Rule]:
        return ordered(self.min, self.max)


class Design(Section):
    """The parameters that `design` varies, and the metric ("BODY.METRIC") that it then improves."""

    vary: Named[Bounds] = Frozen()
    minimize: StrictStr | None = None
    maximize: StrictStr | None = None
    robust: StrictBool = False

    alternatives: ClassVar = ((("minimize",), ("maximize",)),)

    def _check(self) -> None:
        if not self.vary:
            raise Problem("names no parameter. Add one, as in vary.NAME = { min = 0, max = 1 }.", "vary")


class Spread(Stated):
    """How a study draws a parameter: normal about its value with `sd`, or uniform from `min` to `max`."""

    sd: Annotated[float | None, Quantity(None, least=0)] = None
    min: OptionalNumber = None
    max: OptionalNumber = None

    alternatives: ClassVar = ((("sd",), ("min", "max")),)

    def _check(self) -> None:
        if self.sd is None and (self.min is None or self.max is None):
            raise Problem("is incomplete. Give sd, or both min and max.")

    def _rules(self) -> Iterator[Rule]:
        if self.min is not None and self.max is not None:
            yield Rule("max", self.max < self.min, "is below min. Swap them.")
