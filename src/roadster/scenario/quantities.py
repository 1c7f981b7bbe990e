"""Numeric fields: their unit, shape and range, stated once for files, for the JSON Schema and for arrays of runs."""

import math
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic_core import core_schema

from roadster.scenario.formulas import Law, Scope, Value, is_formula, parse
from roadster.scenario.problems import KeyPath, Problem
from roadster.scenario.units import Dimension, as_meant, read_unit, require_dimension, split_quantity

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]
Shape = tuple[int | None, ...]  # None is any length
ZERO: Vector = (0.0, 0.0, 0.0)

# The parameters of the scenario being validated. A part built on its own has none yet.
SCOPE: ContextVar[Scope | None] = ContextVar("scope", default=None)
_NO_PARAMETERS = Scope({}, {}, {})


@contextmanager
def using(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """Set a context variable within a block. Pydantic's own context does not reach a class's constructor."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class Remembered(float):
    """An SI value that replaced one written with a unit, and still shows in that unit."""

    unit: str = ""


def unit_of(written: object) -> str:
    """The unit that a value was written in; empty for a bare number or a formula."""
    if isinstance(written, Remembered):
        return written.unit
    return split_quantity(written)[1] if isinstance(written, str) and not is_formula(written) else ""


def dimension_of(written: object, scope: Scope | None) -> Dimension | None:
    """The dimension of a written value, or None where it cannot be known."""
    if is_formula(written):
        return parse(written).dimension(scope or _NO_PARAMETERS)
    unit = unit_of(written)
    return read_unit(unit).dimension if unit else None


def in_dimension(written: Any, wanted: Dimension | None) -> Any:
    """A written value, with a unit that has two meanings restated in the one that is wanted."""
    return as_meant(written, wanted) if wanted and isinstance(written, str) and not is_formula(written) else written


def require_fit(written: object, wanted: Dimension | None, *path: str | int) -> None:
    """Refuse a written value whose dimension is not the wanted one."""
    try:
        require_dimension(dimension_of(written, SCOPE.get()), wanted, exact_angle=not is_formula(written))
    except Problem as problem:
        raise Problem(str(problem), *path) from None


def read_number(written: object, scope: Scope | None) -> Value:
    """A number, a number with a unit or a formula, in SI. Without a scope, a formula of parameters is NaN for now."""
    if type(written) is float:
        return written
    if is_formula(written):
        formula = parse(written)
        if scope is None and formula.names:
            return math.nan
        scope = scope or _NO_PARAMETERS
        formula.require_names(scope.actual)
        return formula.evaluate(scope)
    if isinstance(written, str):
        number, unit = split_quantity(written)
        return number * read_unit(unit).scale
    if isinstance(written, bool) or not isinstance(written, float | int | numbers.Real):
        raise Problem('is not a number. Write one such as 1.5, or with its unit in quotes, such as "15 kN".')
    try:
        return float(written)
    except OverflowError:
        return math.inf


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """The entries of a number, vector or matrix, each with its indices."""
    if isinstance(value, tuple | list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


@dataclass(frozen=True)
class Quantity:
    """Annotates a field that holds numbers. A `unit` of None leaves the dimension to the table above."""

    unit: str | None = ""
    shapes: tuple[Shape, ...] = ((),)
    above: float | None = None
    least: float | None = None
    most: float | None = None
    word: str | None = None  # a text that may stand in place of the number

    def validate(self, written: Any) -> Any:
        if isinstance(written, np.ndarray):
            written = written.tolist()
        if self.word is not None and isinstance(written, str) and written.strip().isalpha():
            if written == self.word:
                return written
            raise Problem(f'is not a known word. Write "{self.word}" or a number.')
        if not any(_has_shape(written, shape) for shape in self.shapes):
            raise Problem(f"has the wrong shape. Write {' or '.join(map(_shape_in_words, self.shapes))}.")
        return self._validate_entries(written, ())

    def _validate_entries(self, written: Any, path: KeyPath) -> Any:
        if isinstance(written, tuple | list | np.ndarray):
            return tuple(self._validate_entries(item, (*path, index)) for index, item in enumerate(written))
        scope = SCOPE.get()
        if isinstance(written, Law):  # The scenario checks it, once its columns are known.
            return written.within(scope) if scope else written
        try:
            wanted = None if self.unit is None else read_unit(self.unit).dimension
            written = in_dimension(written, wanted)
            value = read_number(written, scope)
            if isinstance(written, str):
                require_fit(written, wanted)
        except Problem as problem:
            raise Problem(str(problem), *path) from None
        if is_formula(written) and scope is None and parse(written).names:
            return value
        for bad, message in self.faults(value):
            if bad:
                raise Problem(f"comes to {value:g}, which {message}" if is_formula(written) else message, *path)
        return value

    def faults(self, value: Value) -> Iterator[tuple[Value, str]]:
        """Each way in which one entry can be out of range, and whether it is."""
        yield (value != value) | (abs(value) == math.inf), "is not finite. Give an ordinary number."
        if self.above is not None:
            yield value <= self.above, f"is too small. Make it greater than {self._in_unit(self.above)}."
        if self.least is not None:
            yield value < self.least, f"is too small. Make it at least {self._in_unit(self.least)}."
        if self.most is not None:
            yield value > self.most, f"is too large. Make it at most {self._in_unit(self.most)}."

    def _in_unit(self, bound: float) -> str:
        if self.unit == "rad" and bound:
            return f'"{math.degrees(bound):g} deg" (a bare number is in radians)'
        return f"{bound:g} {self.unit}" if self.unit and bound else f"{bound:g}"

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(self.validate)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        bounds = {"exclusiveMinimum": self.above, "minimum": self.least, "maximum": self.most}
        entry = {"type": ["number", "string"]} | {key: bound for key, bound in bounds.items() if bound is not None}
        forms = []
        for shape in self.shapes:
            form: dict[str, Any] = entry
            for length in reversed(shape):
                form = {"type": "array", "items": form} | ({"minItems": length, "maxItems": length} if length else {})
            forms.append(form)
        unit = f"in {self.unit}" if self.unit else "in SI"
        return {"anyOf": forms, "description": f'Numbers are {unit}. Text is a number with a unit, or "= formula".'}


def _has_shape(value: Any, shape: Shape) -> bool:
    if not isinstance(value, tuple | list) and not (isinstance(value, np.ndarray) and value.ndim):
        return not shape
    return bool(shape) and shape[0] in (None, len(value)) and all(_has_shape(item, shape[1:]) for item in value)


def _shape_in_words(shape: Shape) -> str:
    if len(shape) == 2:
        return f"{shape[0] or 'a list of'} rows of {shape[1]} numbers"
    return f"a list of {shape[0]} numbers" if shape else "one number"


def vector(unit: str, above: float | None = None, least: float | None = None) -> Quantity:
    return Quantity(unit, shapes=((3,),), above=above, least=least)


Point = Annotated[Vector, vector("m")]
Velocity = Annotated[Vector, vector("m/s")]
Angles = Annotated[Vector, vector("rad")]
Direction = Annotated[Vector, vector("")]
Size = Annotated[Vector, vector("m", above=0)]
Length = Annotated[float, Quantity("m", above=0)]
Time = Annotated[float, Quantity("s", least=0)]
Duration = Annotated[float, Quantity("s", above=0)]
OptionalTime = Annotated[float | None, Quantity("s", least=0)]
OptionalDuration = Annotated[float | None, Quantity("s", above=0)]
Coefficient = Annotated[float, Quantity(least=0)]
Restitution = Annotated[float | None, Quantity(least=0, most=1)]
Stiffness = Annotated[float | None, Quantity("N/m", above=0)]
OptionalNumber = Annotated[float | None, Quantity(None)]
