"""One scenario over many values of its parameters, with arrays in place of numbers.

Designs and studies need thousands of runs, and validating a scenario for each would cost more than simulating it.
Here each formula is evaluated once over arrays, and the rules that validate one scenario mark the impossible runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roadster.errors import InputError
from roadster.scenario.formulas import Law, Scope, Value, is_formula, parse
from roadster.scenario.goals import Stated
from roadster.scenario.model import Scenario
from roadster.scenario.parameters import require_parameter, resolve
from roadster.scenario.problems import KeyPath, Problem, dotted
from roadster.scenario.quantities import leaves
from roadster.scenario.section import Frozen, Section, keys_of, sections_in, writing

Table = TypeVar("Table", bound=Section)


@dataclass(frozen=True)
class Variation:
    """Two unvalidated scenarios, in which each number that varies is an array of length `count`."""

    actual: Scenario  # what the physics sees
    nominal: Scenario  # what a controller knows: no draws
    count: int
    problems: Mapping[str, NDArray[np.bool_]]  # for each fault, the runs that have it

    def possible(self, others: Mapping[str, Any]) -> NDArray[np.bool_]:
        """The runs that have none of its problems, and none of some others, such as those found in packing."""
        possible = np.ones(self.count, bool)
        for runs in (*self.problems.values(), *others.values()):
            possible &= ~np.asarray(runs)
        return possible


def vary(
    scenario: Scenario, drawn: Mapping[str, ArrayLike] | None = None, stated: Mapping[str, ArrayLike] | None = None
) -> Variation:
    """Give parameters arrays of SI values. `stated` moves `nominal(name)` too, and `drawn` does not."""
    draws, statements, count = _arrays(scenario, drawn or {}, stated or {})
    draws = {**scenario.drawn, **draws}
    scope = resolve(scenario.parameters, draws, statements)
    moved = frozenset(
        name
        for name, value in scope.actual.items()
        if np.ndim(value) or np.ndim(scope.nominal[name]) or value != scope.nominal[name]
    )
    problems: dict[str, NDArray[np.bool_]] = {}
    parameters = Frozen(
        {
            name: parameter.model_copy(update={"value": scope.nominal[name]}) if name in moved else parameter
            for name, parameter in scenario.parameters.items()
        }
    )
    with np.errstate(all="ignore"):
        actual = _Rebuilder(scope, moved, count, problems).section(scenario, ())
        nominal = _Rebuilder(scope.stated(), moved, count, problems).section(scenario, ()) if draws else actual
    return Variation(
        actual.model_copy(update={"parameters": parameters, "drawn": Frozen(draws)}),
        nominal.model_copy(update={"parameters": parameters, "drawn": Frozen()}),
        count,
        problems,
    )


def parameters_followed(section: Section) -> frozenset[str]:
    """The parameters whose drawn values the formulas in and below a table use directly, outside `nominal()`."""
    texts = (leaf for written in writing(section).texts.values() for _, leaf in leaves(written))
    here = [parse(text).drawn_names for text in texts if is_formula(text)]
    below = [parameters_followed(inner) for value in section.__dict__.values() for inner in sections_in(value)]
    return frozenset().union(*here, *below)


def _arrays(
    scenario: Scenario, drawn: Mapping[str, ArrayLike], stated: Mapping[str, ArrayLike]
) -> tuple[dict[str, Value], dict[str, Value], int]:
    try:
        for name in (*drawn, *stated):
            require_parameter(name, scenario.parameters)
        arrays = [np.atleast_1d(np.asarray(values, dtype=float)) for values in (*drawn.values(), *stated.values())]
        (count,) = np.broadcast_shapes((1,), *(array.shape for array in arrays))
    except Problem as problem:
        raise InputError(f"{scenario.name}: {dotted(problem.path)} {problem}") from None
    except (TypeError, ValueError):
        raise InputError(
            f"{scenario.name}: give each parameter a flat list of SI numbers, all of one length."
        ) from None
    full = [array if len(array) == count else np.full(count, array[0]) for array in arrays]
    return dict(zip(drawn, full, strict=False)), dict(zip(stated, full[len(drawn) :], strict=True)), count


@dataclass
class _Rebuilder:
    """Copies the tables that depend on the `moved` parameters, and shares the rest."""

    scope: Scope
    moved: frozenset[str]
    count: int
    problems: dict[str, NDArray[np.bool_]] = field(default_factory=dict)

    def section(self, section: Table, path: KeyPath) -> Table:
        texts, used = writing(section)
        if self.moved.isdisjoint(used) or isinstance(section, Stated):
            return section
        update = {}
        for key, quantity in keys_of(type(section)).items():
            value = section.__dict__[key]
            if quantity is None:
                update[key] = self.tables(value, (*path, key))
            elif key in texts:
                update[key] = self.numbers(texts[key], value)
                for _, entry in leaves(update[key]):
                    for broken, message in () if isinstance(entry, str) else quantity.faults(entry):
                        self.note((*path, key), broken, message)
        copy = section.model_copy(update=update)
        if any(np.ndim(entry) for _, entry in leaves(copy.__dict__.get("points") or ())):
            raise InputError(
                f"{dotted((*path, 'points'))} depends on a parameter that varies, but a convex shape is the same in "
                "every run. Give it numbers, or use nominal(NAME) for a scattered parameter."
            )
        for rule in copy._rules():
            self.note((*path, *rule.key.split(".")), rule.broken, rule.message)
        return copy

    def tables(self, value: Any, path: KeyPath) -> Any:
        if isinstance(value, Frozen):
            return Frozen({name: self.tables(item, (*path, name)) for name, item in value.items()})
        if isinstance(value, tuple):
            return tuple(self.tables(item, (*path, index)) for index, item in enumerate(value))
        return self.section(value, path) if isinstance(value, Section) else value

    def numbers(self, written: Any, value: Any) -> Any:
        if isinstance(written, tuple):
            return tuple(self.numbers(*pair) for pair in zip(written, value, strict=True))
        if isinstance(value, Law):
            return value.within(self.scope)
        if is_formula(written) and not self.moved.isdisjoint(parse(written).names):
            return parse(written).evaluate(self.scope)
        return value

    def note(self, path: KeyPath, broken: Value, message: str) -> None:
        if np.any(broken):
            fault = f"{dotted(path)} {message}"
            self.problems[fault] = self.problems.get(fault, np.zeros(self.count, dtype=bool)) | broken
