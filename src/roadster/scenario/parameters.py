"""Named values that formulas use, and that `--set`, designs and studies change."""

import graphlib
import keyword
import math
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from roadster.scenario.formulas import Scope, Value, is_formula, parse
from roadster.scenario.goals import Stated, ordered, require_all_fit
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import (
    OptionalNumber,
    Quantity,
    Remembered,
    dimension_of,
    in_dimension,
    read_number,
    require_fit,
    unit_of,
)
from roadster.scenario.section import Rule, Section, source, writing
from roadster.scenario.units import read_unit


class Parameter(Stated):
    """A stated value in SI, with an optional range for its slider."""

    value: Annotated[float, Quantity(None)]
    min: OptionalNumber = None
    max: OptionalNumber = None

    @property
    def unit(self) -> str:
        """The unit that it was written in, which is the one to show. Empty for a bare number or a formula."""
        return _shown_unit(writing(self).texts)

    @property
    def scale(self) -> float:
        """SI per shown unit."""
        return read_unit(self.unit).scale

    @property
    def formula(self) -> str | None:
        """The formula that gives its value, if one does."""
        written = writing(self).texts.get("value")
        return written if is_formula(written) else None

    @classmethod
    def _as_table(cls, data: Any) -> dict[str, Any]:
        return super()._as_table(as_table(data))

    def _check(self) -> None:
        require_all_fit(self, None)

    def _rules(self) -> Iterator[Rule]:
        yield from ordered(self.min, self.max)


def as_table(entry: Any) -> dict[str, Any]:
    """A parameter in its long form, `{ value, min, max }`."""
    if isinstance(entry, Section):
        return source(entry)
    return dict(entry) if isinstance(entry, Mapping) else {"value": entry}


def _shown_unit(table: Mapping[str, Any]) -> str:
    return next(filter(None, (unit_of(table.get(key)) for key in ("value", "min", "max"))), "")


@contextmanager
def _below(*path: str) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(str(problem), *path, *problem.path) from None


def require_parameter(name: str, parameters: Mapping[str, Any], *path: str) -> None:
    if name not in parameters:
        hint = suggestion(name, map(str, parameters)) if parameters else "Add it to [parameters]."
        raise Problem(f"is not a parameter. {hint}", *path, str(name))


def resolve(
    parameters: Mapping[str, Any], drawn: Mapping[str, Value], stated: Mapping[str, Value] | None = None
) -> Scope:
    """Every parameter's value with and without the draws. `stated` replaces written values, as a design does."""
    tables = {name: as_table(entry) for name, entry in parameters.items()}
    scope = Scope({}, {}, {})
    for name in _in_order_of_use(tables):
        _enter(scope, name, tables[name], drawn, stated or {})
    return scope


def resolve_again(
    earlier: Scope, parameters: Mapping[str, Parameter], tables: Mapping[str, Any], drawn: Mapping[str, Value]
) -> tuple[Scope, frozenset[str]]:
    """The scope once some parameters have new numbers, and the names of all that those reach."""
    scope = Scope(dict(earlier.actual), dict(earlier.nominal), dict(earlier.dimensions), earlier.inputs)
    moved = set(tables)
    for name in earlier.actual:  # in the order of use
        formula = parameters[name].formula
        if name in tables or (formula and moved & parse(formula).names):
            _enter(scope, name, tables.get(name) or as_table(parameters[name]), drawn, {})
            moved.add(name)
    return scope, frozenset(moved)


def _enter(
    scope: Any, name: str, table: Mapping[str, Any], drawn: Mapping[str, Value], stated: Mapping[str, Value]
) -> None:
    written, actual, nominal = table["value"], scope.actual, scope.nominal
    with _below("parameters", name, "value"):
        unit = _shown_unit(table)
        scope.dimensions[name] = dimension_of(written, scope) or (read_unit(unit).dimension if unit else None)
        if name in stated:
            nominal[name] = actual[name] = stated[name]
        else:
            nominal[name] = read_number(written, scope.stated())
            actual[name] = read_number(written, scope) if drawn else nominal[name]
            if isinstance(nominal[name], float) and not math.isfinite(nominal[name]):
                raise Problem(f"comes to {nominal[name]}, which is not finite. Give an ordinary number.")
    if name in drawn:
        actual[name] = drawn[name]


def _in_order_of_use(tables: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The names, each after those that its formula uses."""
    uses: dict[str, list[str]] = {}
    for name, table in tables.items():
        with _below("parameters", name):
            spelt_alike = unicodedata.normalize("NFKC", name) == name  # Python's parser normalises names
            if not name.isidentifier() or keyword.iskeyword(name) or name == "pi" or not spelt_alike:
                raise Problem("cannot stand in a formula. Choose a name of letters, digits and _ that is not reserved.")
            Parameter._as_table(table)
            if table.get("value") is None:
                raise Problem("is missing. Add it.", "value")
        uses[name] = []
        if is_formula(table["value"]):
            with _below("parameters", name, "value"):
                formula = parse(table["value"])
                formula.require_names(tables)
            uses[name] = sorted(formula.names)
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        chain = " -> ".join(cycle[:10]) + " -> ..." * (len(cycle) > 10)
        raise Problem(f"depends on itself ({chain}). Give one of these a number.", "parameters", cycle[0]) from None


def with_values(parameters: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The `[parameters]` table with new values. Each keeps its range and its shown unit, and must fit its dimension."""
    changed = dict(parameters)
    for name, value in values.items():
        require_parameter(name, parameters)
        table = as_table(parameters[name])
        with _below(name):
            unit = _shown_unit(table)
            wanted = read_unit(unit).dimension if unit else None
            value = in_dimension(value, wanted)
            number = Quantity(None).validate(value)
            require_fit(value, wanted)
            if not is_formula(value) and not unit_of(value):
                value = number
                if unit:
                    value = Remembered(number)
                    value.unit = unit
        changed[name] = table | {"value": value} if len(table) > 1 else value
    return changed
