"""Formulas such as "= 2.5 * nominal(mass) * 9.81 / 4".

Python's parser gives the syntax tree; nothing is compiled or executed. The tree is walked over floats or arrays by the
same NumPy functions, so one run of a study and its replay get the same numbers. No operation can take long, because
every number is a float.
"""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, TypeGuard

import numpy as np

from roadster.scenario import limits
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.units import PURE, Dimension

Value = Any  # a float, or an array with one entry for each run

_OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, Callable[..., Value]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_OF_PURE_NUMBERS = {name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp")} | {
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
}
_OF_ONE = _OF_PURE_NUMBERS | {
    name: getattr(np, name) for name in ("sqrt", "abs", "sign", "floor", "ceil", "round", "radians", "degrees")
}
_OF_MANY = {"min": np.minimum, "max": np.maximum, "hypot": np.hypot}
FUNCTIONS = _OF_ONE | _OF_MANY | {"atan2": np.arctan2}
_ALLOWED = "A formula holds numbers, parameters, pi, + - * / ^ %, brackets and functions such as sqrt"


@dataclass(frozen=True)
class Scope:
    """The parameters that a formula can see."""

    actual: Mapping[str, Value]
    nominal: Mapping[str, Value]
    dimensions: Mapping[str, Dimension | None]
    inputs: frozenset[str] = frozenset()  # those that change during the run

    def stated(self) -> "Scope":
        """The same scope with no draws."""
        return Scope(self.nominal, self.nominal, self.dimensions, self.inputs)


@dataclass(frozen=True)
class Formula:
    tree: ast.expr
    names: frozenset[str]  # every parameter used
    drawn_names: frozenset[str]  # those used outside nominal(), which follow a study's draws

    def require_names(self, known: Mapping[str, Any]) -> None:
        for name in sorted(self.names):
            if name not in known:
                hint = suggestion(name, known) if known else "Add it to [parameters]."
                raise Problem(f"uses {name}, which is not a parameter. {hint}")

    def evaluate(self, scope: Scope) -> Value:
        """The value, which is NaN or infinite where the arithmetic fails."""
        with np.errstate(all="ignore"):
            value = _evaluate(self.tree, scope)
        return value if np.ndim(value) else float(value)

    def dimension(self, scope: Scope) -> Dimension | None:
        """The dimension, or None where it cannot be known: a bare 9.81 may stand for any unit."""
        return _dimension(self.tree, scope.dimensions)


class Law(str):
    """The text of a formula that the engine evaluates as the run goes, with the parameters' values that it uses.

    Its other names are `t`, columns and inputs. Only a law may compare.
    """

    known: tuple[str, ...] = ()
    numbers: tuple[Value, ...] = ()  # the actual value of each, and then the nominal ones

    def within(self, scope: Scope) -> "Law":
        formula = parse(self)
        known = tuple(sorted(name for name in formula.names if name in scope.actual))
        return self.holding(known, (*(scope.actual[name] for name in known), *(scope.nominal[name] for name in known)))

    def holding(self, known: tuple[str, ...], numbers: tuple[Value, ...]) -> "Law":
        law = Law(self)
        law.known, law.numbers = known, numbers
        return law

    @property
    def variables(self) -> frozenset[str]:
        """The names in it that are not parameters."""
        return parse(self).names - set(self.known)

    def evaluate(self, variables: Mapping[str, Any]) -> Any:
        """`variables` may be anything that NumPy's functions accept, and hide parameters of the same names."""
        actual = dict(zip(self.known, self.numbers, strict=False)) | dict(variables)
        nominal = dict(zip(self.known, self.numbers[len(self.known) :], strict=True))
        with np.errstate(all="ignore"):
            return _evaluate(parse(self).tree, Scope(actual, nominal, {}))


def needs_engine(text: str, scope: Scope | None) -> bool:
    """Whether a formula compares, or names more than parameters that keep their values."""
    formula = parse(Law(text))
    if any(isinstance(node, ast.Compare | ast.BoolOp | ast.Not) for node in ast.walk(formula.tree)):
        return True
    return scope is not None and any(name not in scope.actual or name in scope.inputs for name in formula.drawn_names)


def is_formula(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value.lstrip().startswith("=")


@lru_cache(maxsize=16384, typed=True)
def parse(text: str) -> Formula:
    """Read a formula, refusing everything but arithmetic."""
    if len(text) > limits.FORMULA_LENGTH:
        raise Problem(f"is longer than {limits.FORMULA_LENGTH} characters. Move parts of it into [parameters].")
    source = " ".join(text.lstrip()[1:].replace("^", "**").replace("\u2212", "-").split())
    try:
        if any(sign in source for sign in "#\\'\""):
            raise SyntaxError
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Problem(f"is not a formula that can be read. {_ALLOWED}; units belong in [parameters].") from None
    drawn: set[str] = set()
    stated: set[str] = set()
    _inspect(tree, drawn, stated, 0, isinstance(text, Law))
    return Formula(tree, frozenset(drawn | stated), frozenset(drawn))


def _inspect(node: ast.expr, drawn: set[str], stated: set[str], depth: int, compares: bool) -> None:
    """Check that the tree is arithmetic, and collect its names."""
    if depth > limits.FORMULA_DEPTH:
        raise Problem(f"is more than {limits.FORMULA_DEPTH} operations deep. Move parts of it into [parameters].")
    children: list[ast.expr] = []
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            if not number < 1.7e308:
                raise Problem("holds a number too large to compute with. Keep it below 1e308.")
        case ast.Name(id=name):
            drawn.update({name} - {"pi"})
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            children = [left, right]
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            children = [operand]
        case ast.Call(func=ast.Name(id="nominal"), args=[ast.Name(id=name)], keywords=[]):
            stated.add(name)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            _require_function(name, len(arguments))
            children = arguments
        case ast.Compare(left=left, ops=signs, comparators=others) if compares:
            if any(type(sign) not in _COMPARISONS for sign in signs):
                raise Problem("tests for equality, which a moving number only passes through. Use <, <=, > or >=.")
            children = [left, *others]
        case ast.BoolOp(values=terms) if compares:
            children = terms
        case ast.UnaryOp(op=ast.Not(), operand=operand) if compares:
            children = [operand]
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            raise Problem("is not plain arithmetic. Only a command's value, an event or a measure may compare.")
        case _:
            raise Problem(f"is not plain arithmetic. {_ALLOWED}.")
    for child in children:
        _inspect(child, drawn, stated, depth + 1, compares)


def _require_function(name: str, count: int) -> None:
    if name == "nominal":
        raise Problem("misuses nominal. Give it one parameter's name, as in nominal(mass).")
    if name not in FUNCTIONS:
        raise Problem(
            f"calls {shown(name)}, which is not a known function. {suggestion(name, [*FUNCTIONS, 'nominal'])}"
        )
    fits = count >= 2 if name in _OF_MANY else count == (1 if name in _OF_ONE else 2)
    if not fits:
        wanted = "one" if name in _OF_ONE else "two or more" if name in _OF_MANY else "two"
        raise Problem(f"gives {name} {count} argument(s). Give it {wanted}.")


def _evaluate(node: ast.expr, scope: Scope) -> Value:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return math.pi if name == "pi" else scope.actual[name]
        case ast.BinOp(left=left, op=operator, right=right):
            return _OPERATORS[type(operator)](_evaluate(left, scope), _evaluate(right, scope))
        case ast.Compare(left=left, ops=signs, comparators=others):
            values = [_evaluate(term, scope) for term in (left, *others)]
            answers = (_COMPARISONS[type(sign)](*values[at : at + 2]) for at, sign in enumerate(signs))
            return 1.0 * reduce(np.logical_and, answers)
        case ast.BoolOp(op=word, values=terms):
            join = np.logical_and if isinstance(word, ast.And) else np.logical_or
            return 1.0 * reduce(join, (_evaluate(term, scope) for term in terms))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return 1.0 * np.logical_not(_evaluate(operand, scope))
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_evaluate(operand, scope))
        case ast.Call(func=ast.Name(id="nominal"), args=[ast.Name(id=name)]):
            return scope.nominal[name]
        case ast.Call(func=ast.Name(id=name), args=arguments):
            values = [_evaluate(argument, scope) for argument in arguments]
            return reduce(FUNCTIONS[name], values) if name in _OF_MANY else FUNCTIONS[name](*values)
    raise AssertionError("parse() admits no other node")


def _dimension(node: ast.expr, known: Mapping[str, Dimension | None]) -> Dimension | None:
    match node:
        case ast.Name(id=name):
            return known.get(name)
        case ast.Compare(left=left, comparators=others):
            _common([_dimension(term, known) for term in (left, *others)])
            return PURE
        case ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            for term in node.values if isinstance(node, ast.BoolOp) else [node.operand]:
                _dimension(term, known)
            return PURE
        case ast.UnaryOp(operand=operand):
            return _dimension(operand, known)
        case ast.BinOp(left=left, op=operator, right=right):
            first, second = _dimension(left, known), _dimension(right, known)
            if isinstance(operator, ast.Add | ast.Sub | ast.Mod):
                return _common([first, second])
            if first is not None and isinstance(operator, ast.Pow):
                whole = isinstance(right, ast.Constant) and right.value in (2, 3, 4)
                return PURE.times(first, ast.literal_eval(right)) if whole else None
            if first is not None and second is not None:
                return first.times(second, -1 if isinstance(operator, ast.Div) else 1)
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _dimension_of_call(name, _common([_dimension(argument, known) for argument in arguments]))
    return None


def _dimension_of_call(name: str, argument: Dimension | None) -> Dimension | None:
    if name in _OF_PURE_NUMBERS:
        if argument is not None and not argument.agrees(PURE):
            raise Problem(f"takes the {name} of a value in {argument}. Give {name} an angle or a pure number.")
        return PURE
    if name in ("sign", "atan2"):
        return PURE
    if argument is None or name in ("radians", "degrees"):
        return None
    return PURE.times(argument, 0.5) if name == "sqrt" else argument


def _common(dimensions: list[Dimension | None]) -> Dimension | None:
    """The dimension of terms that are added or compared."""
    known = [dimension for dimension in dimensions if dimension is not None]
    for other in known[1:]:
        if not other.agrees(known[0]):
            first, second = (str(dimension) or "a pure number" for dimension in (known[0], other))
            raise Problem(f"adds or compares {first} and {second}. Give its terms one dimension.")
    return known[0] if known else None
