"""Recording what ordinary code does with some numbers, so that it can be done again for others far more quickly.

A `Traced` stands in for a float. Arithmetic on it gives another, and is noted. Anything else that is learnt from it,
such as a comparison or an array, is noted with its answer, and a repeat is refused unless that answer is the same.
"""

import functools
import operator
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class StaleNumberError(Exception):
    """A traced number was used after its trace, when it stands for no one value."""


class Trace:
    def __init__(self, inputs: Sequence[float]) -> None:
        self._values: list[Any] = list(inputs)
        self._steps: list[tuple[int, Callable[..., Any], list[int], bytes | None]] = []
        self.inputs = [Traced(self, slot) for slot in range(len(inputs))]
        self.open = True

    def repeat(self, inputs: Sequence[float]) -> list[Any] | None:
        """The value in each slot for other inputs, or None if the code might have taken another way."""
        values = [*inputs, *self._values[len(inputs) :]]
        try:
            with np.errstate(all="ignore"):
                for slot, function, arguments, answer in self._steps:
                    value = function(*[values[argument] for argument in arguments])
                    if answer and value is not values[slot] and pickle.dumps(value) != answer:
                        return None
                    values[slot] = value
        except (ArithmeticError, TypeError, ValueError):
            return None
        return values

    def apply(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if not self.open:
            raise StaleNumberError
        if "out" in keywords or any(map(_holds_traced, keywords.values())):
            raise TypeError("A keyword cannot be traced.")
        slots, function = list(map(self._slot, arguments)), functools.partial(function, **keywords)
        value = function(*(self._values[slot] for slot in slots))
        if value is None:
            raise TypeError("A change in place cannot be traced.")
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype == float and not value.ndim):
            return Traced(self, self._note(value, function, slots, None))
        self._note(value, function, slots, answer := pickle.dumps(value))
        return pickle.loads(answer)  # a copy, which the code is free to change

    def _note(self, value: Any, function: Callable[..., Any], slots: list[int], answer: bytes | None) -> int:
        self._steps.append((len(self._values), function, slots, answer))
        self._values.append(value)
        return len(self._values) - 1

    def _slot(self, argument: Any) -> int:
        if type(argument) is Traced:
            if argument._trace is not self:
                raise StaleNumberError
            return argument.slot
        if _holds_traced(argument):
            kind, slots = type(argument), list(map(self._slot, argument))
            return self._note(kind(self._values[slot] for slot in slots), lambda *items: kind(items), slots, None)
        self._values.append(argument.copy() if isinstance(argument, np.ndarray | list) else argument)
        return len(self._values) - 1


class Traced:
    __slots__ = ("_trace", "slot")
    __hash__ = None  # type: ignore[assignment]  # so that none is left in a cache

    def __init__(self, trace: Trace, slot: int) -> None:
        self._trace, self.slot = trace, slot

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` falls back on."""
        return type(untraced(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # NumPy would read its memory through these.
            raise AttributeError(name)
        if callable(getattr(untraced(self), name)):
            return functools.partial(self._trace.apply, getattr(self.__class__, name), self)
        return self._trace.apply(getattr, self, name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(float(self), dtype)

    def __float__(self) -> float:
        return float.fromhex(self._trace.apply(lambda value: float(value).hex(), self))

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **keywords: Any) -> Any:
        if any(map(_takes_over, arguments)):
            return NotImplemented
        return self._trace.apply(getattr(ufunc, method), *arguments, **keywords)

    def __array_function__(self, function: Any, kinds: Any, arguments: Any, keywords: Any) -> Any:
        return self._trace.apply(function, *arguments, **keywords)


def _forward(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def forward(own: Traced, *others: Any) -> Any:
        if any(map(_takes_over, others)):
            return NotImplemented
        return own._trace.apply(function, *((*others, own) if reflected else (own, *others)))

    return forward


def _takes_over(value: Any) -> bool:
    """Whether it does its own arithmetic, with traced numbers as its constants."""
    return isinstance(value, NDArrayOperatorsMixin)


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Traced, f"__{_name}__", _forward(getattr(operator, _name)))
    setattr(Traced, f"__r{_name}__", _forward(getattr(operator, _name), reflected=True))
for _name in ("neg", "pos", "abs", "lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Traced, f"__{_name}__", _forward(getattr(operator, _name)))
for _function in (bool, int, round, str, repr, format):
    setattr(Traced, f"__{_function.__name__}__", _forward(_function))


def _holds_traced(value: Any) -> bool:
    return type(value) is Traced or (isinstance(value, tuple | list) and any(map(_holds_traced, value)))


def untraced(number: Any) -> Any:
    """The value that a number had when it was traced. This leaves no note."""
    return number._trace._values[number.slot] if type(number) is Traced else number
