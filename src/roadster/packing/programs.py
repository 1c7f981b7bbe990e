"""Formulas as lists of the engine's instructions.

A `Term` stands in for a number that only the engine will know. NumPy's functions note what is done to it, so the code
that evaluates a formula or derives a column also writes its program. Parts without a term are worked out at once.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from roadster.engine.model import laws as op
from roadster.engine.model.laws import JUMP, KINK, ONSET

_LARGEST_PRODUCT = 8  # whole powers up to this are multiplied out
_FAINT, _FLAT = -12.0, 6.0  # arguments beyond which exp and tanh hardly change


class Step(NamedTuple):
    code: int
    operands: tuple[Any, ...]  # terms and numbers
    effect: int = JUMP  # of a switch


class Term(NDArrayOperatorsMixin):
    """A word of the engine's memory, or else the value of a step."""

    def __init__(self, program: "Program", word: int | None = None, truth: bool = False) -> None:
        self.program, self.word, self.truth = program, word, truth  # A truth is 0 or 1.
        self.place = len(program.steps) - 1

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        if ufunc.__name__ not in _RULES or method != "__call__":
            return NotImplemented
        return _RULES[ufunc.__name__](self.program, *operands)

    def __array_function__(self, function: Any, kinds: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.round:
            return self.program.nearest(self)
        if function is np.clip:
            return np.minimum(np.maximum(*arguments[:2]), arguments[2])
        return self.program.choose(*arguments) if function is np.where else NotImplemented


def _is(value: Any, number: float) -> bool:
    """Whether it is that number in every run, and in every scenario that shares this packing."""
    return type(value) in (float, int) and value == number


class Program:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.terms: list[Term] = []
        self.words: dict[int, Term] = {}

    def read(self, word: int) -> Term:
        return self.words.setdefault(word, Term(self, word))

    def add(self, code: int, *operands: Any, effect: int = JUMP, truth: bool = False) -> Term:
        self.steps.append(Step(code, operands, effect))
        self.terms.append(Term(self, truth=truth))
        return self.terms[-1]

    def times(self, first: Any, second: Any) -> Any:
        return second if _is(first, 1) else first if _is(second, 1) else self.add(op.MULTIPLY, first, second)

    def below(self, first: Any, second: Any, effect: int = JUMP, code: int = op.BELOW) -> Term:
        return self.add(code, first, second, effect=effect, truth=True)

    def truth(self, value: Any) -> Any:
        if not isinstance(value, Term):
            return 1.0 * (value != 0)
        return value if value.truth else self.add(op.ADD, self.below(value, 0.0), self.below(0.0, value), truth=True)

    def choose(self, test: Any, chosen: Any, otherwise: Any, truth: bool = False) -> Term:
        return self.add(op.CHOOSE, self.truth(test), chosen, otherwise, truth=truth)

    def power(self, base: Any, exponent: Any) -> Any:
        for whole in range(1, _LARGEST_PRODUCT + 1):
            if _is(exponent, whole):
                return base if whole == 1 else self.power(base, whole // 2) * self.power(base, whole - whole // 2)
        return self.add(op.POWER, base, exponent)

    def nearest(self, value: Term) -> Term:
        return self.add(op.FLOOR, value + 0.5)

    def steep(self, code: int, argument: Term, *onsets: float) -> Term:
        for onset in onsets:
            self.below(argument, onset, ONSET)
        return self.add(code, argument)

    def rate_of(self, result: Any, rates: Mapping[int, Any]) -> Any:
        """The time derivative of a result between its jumps, given that of each word that it reads."""
        found: list[Any] = []

        def rate(value: Any) -> Any:
            if not isinstance(value, Term):
                return 0.0
            return found[value.place] if value.word is None else rates[value.word]

        for step, term in list(zip(self.steps, self.terms, strict=True)):
            slopes = list(map(rate, step.operands))
            if step.code in (op.BELOW, op.AT_MOST, op.FLOOR) or all(_is(slope, 0) for slope in slopes):
                found.append(0.0)
            elif step.code == op.CHOOSE:
                found.append(self.choose(step.operands[0], *slopes[1:]))
            else:
                partials = zip(_PARTIALS[step.code], slopes, strict=False)
                found.append(sum(of(term, *step.operands[:2]) * slope for of, slope in partials if not _is(slope, 0)))
        return rate(result)


def _plain(code: int) -> Callable[..., Term]:
    return lambda program, *operands: program.add(code, *operands)


_ONE_STEP = {"add": op.ADD, "subtract": op.SUBTRACT, "divide": op.DIVIDE, "sqrt": op.SQRT, "floor": op.FLOOR}
_ONE_STEP |= {"sin": op.SIN, "cos": op.COS, "tan": op.TAN, "arcsin": op.ASIN, "arccos": op.ACOS, "arctan": op.ATAN}
_ONE_STEP |= {"sinh": op.SINH, "cosh": op.COSH, "log": op.LOG}
# By the name of NumPy's function: the same in steps of a program p.
_RULES: dict[str, Callable[..., Any]] = {name: _plain(code) for name, code in _ONE_STEP.items()} | {
    "multiply": Program.times,
    "power": Program.power,
    "square": lambda p, x: x * x,
    "positive": lambda p, x: x,
    "negative": lambda p, x: 0.0 - x,
    "radians": lambda p, x: x * (math.pi / 180),
    "degrees": lambda p, x: x * (180 / math.pi),
    "log10": lambda p, x: np.log(x) / math.log(10),
    "log2": lambda p, x: np.log(x) / math.log(2),
    "hypot": lambda p, x, y: np.sqrt(x * x + y * y),
    "exp": lambda p, x: p.steep(op.EXP, x, _FAINT),
    "tanh": lambda p, x: p.steep(op.TANH, x, -_FLAT, _FLAT),
    "arctan2": lambda p, y, x: p.add(op.ATAN2, y, x, p.below(y, 0.0) if isinstance(y, Term) else 1.0 * (y < 0)),
    "ceil": lambda p, x: -np.floor(-x),
    "remainder": lambda p, x, y: x - y * np.floor(x / y),
    "absolute": lambda p, x: p.choose(p.below(x, 0.0, KINK), -x, x),
    "minimum": lambda p, x, y: p.choose(p.below(x, y, KINK), x, y),
    "maximum": lambda p, x, y: p.choose(p.below(x, y, KINK), y, x),
    "sign": lambda p, x: p.below(0.0, x) - p.below(x, 0.0),
    "less": Program.below,
    "greater": lambda p, x, y: p.below(y, x),
    "less_equal": lambda p, x, y: p.below(x, y, code=op.AT_MOST),
    "greater_equal": lambda p, x, y: p.below(y, x, code=op.AT_MOST),
    # The second operand counts only where it decides, so `x > 0 and sqrt(x) < 2` always has a value.
    "logical_and": lambda p, x, y: p.choose(x, p.truth(y), 0.0, truth=True),
    "logical_or": lambda p, x, y: p.choose(x, 1.0, p.truth(y), truth=True),
    "logical_not": lambda p, x: p.choose(x, 0.0, 1.0, truth=True),
}
# The derivatives of a step's value v by each of its operands.
_PARTIALS: dict[int, tuple[Callable[..., Any], ...]] = {
    op.ADD: (lambda v, x, y: 1.0, lambda v, x, y: 1.0),
    op.SUBTRACT: (lambda v, x, y: 1.0, lambda v, x, y: -1.0),
    op.MULTIPLY: (lambda v, x, y: y, lambda v, x, y: x),
    op.DIVIDE: (lambda v, x, y: np.divide(1.0, y), lambda v, x, y: -v / y),
    op.POWER: (lambda v, x, y: y * x ** (y - 1.0), lambda v, x, y: v * np.log(x)),
    op.ATAN2: (lambda v, y, x: x / (x * x + y * y), lambda v, y, x: -y / (x * x + y * y)),
    op.SQRT: (lambda v, x: 0.5 / v,),
    op.SIN: (lambda v, x: np.cos(x),),
    op.COS: (lambda v, x: -np.sin(x),),
    op.TAN: (lambda v, x: 1.0 + v * v,),
    op.ASIN: (lambda v, x: 1.0 / np.sqrt(1.0 - x * x),),
    op.ACOS: (lambda v, x: -1.0 / np.sqrt(1.0 - x * x),),
    op.ATAN: (lambda v, x: 1.0 / (1.0 + x * x),),
    op.SINH: (lambda v, x: np.cosh(x),),
    op.COSH: (lambda v, x: np.sinh(x),),
    op.TANH: (lambda v, x: 1.0 - v * v,),
    op.EXP: (lambda v, x: v,),
    op.LOG: (lambda v, x: 1.0 / x,),
}
