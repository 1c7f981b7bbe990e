"""The worksheet that a derivation fills: its symbols, what they stand for, and its equations by topic."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeAlias

import sympy as sp
from sympy.simplify.fu import TR8

from roadster.analysis.derive.balance import Balance
from roadster.scenario.formulas import Law

# SymPy has no type annotations. These say what is meant.
Expression: TypeAlias = Any
Symbol: TypeAlias = Any
Matrix: TypeAlias = Any
Owner = tuple[str, ...]

_LETTERS = {
    "roll": r"\phi",
    "pitch": r"\theta",
    "yaw": r"\psi",
    "impulse": r"\lambda",
    "lambda": r"\lambda",
    "Omega": r"\Omega",
    **{
        name: f"\\{name}"
        for name in ("theta", "Phi", "phi", "tau", "rho", "beta", "alpha", "delta", "mu", "eta", "gamma", "chi", "psi")
    },
    **{word: rf"\mathrm{{{word}}}" for word in ("rest", "offset", "least", "greatest")},
}


class Rate(sp.Symbol):  # type: ignore[misc]
    """The velocity of a mechanism's coordinate. It is printed after its coefficient."""

    order = 1

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 9, cls.order, cls.__name__


class SecondRate(Rate):
    """And its acceleration."""

    order = 2


@dataclass(frozen=True)
class Equation:
    """`left = right`. A detail is left out of the short text."""

    left: Expression
    right: Expression
    label: str = ""
    detail: bool = False


class Sheet:
    """Hands out symbols, each under a name of its own, and collects equations."""

    def __init__(self) -> None:
        self.parameters: dict[Symbol, float] = {}
        self.numbers: dict[Symbol, Expression] = {}  # the same values, as SymPy's
        self.definitions: dict[Symbol, Expression] = {}
        self.inputs: dict[Symbol, str] = {}
        self.formulas: dict[Symbol, tuple[Law, str]] = {}  # commands' values that await a definition, and whose
        self.topics: dict[str, list[Equation]] = {}
        self.latex_names: dict[Symbol, str] = {}
        self.balances: list[Balance] = []
        self._labels: dict[str, str] = {}
        self.places: dict[str, int] = {}  # of the symbols by name, in the order they were made
        self.time = self.symbol("t")

    def symbol(self, stem: str, owner: Owner = (), kind: Any = sp.Symbol) -> Symbol:
        """A new symbol. The stem `thetadot` or `r_x` gives its letter, accent and index; `owner` names follow."""
        name = "_".join((stem, *owner)).replace("-", "_")
        if name in self.places:
            return self.symbol(stem, (*owner, "2"), kind)
        self.places[name] = len(self.places)
        symbol = kind(name, real=True)
        head, _, index = stem.partition("_")
        found = re.fullmatch(r"(.+?)(d?dot)?", head)
        assert found is not None
        letter = _LETTERS.get(found[1], found[1])
        letter = rf"\{found[2]}{{{letter}}}" if found[2] else letter
        words = [r"\mathrm{" + in_ascii(word).replace("_", r"\_") + "}" for word in owner]
        subscript = ",".join(filter(None, (_LETTERS.get(index, index), *words)))
        self.latex_names[symbol] = f"{letter}_{{{subscript}}}" if subscript else letter
        return symbol

    def coordinate(self, stem: str, owner: Owner) -> tuple[Symbol, Symbol, Symbol]:
        """A mechanism's coordinate, its velocity and its acceleration."""
        rates = self.symbol(f"{stem}dot", owner, Rate), self.symbol(f"{stem}ddot", owner, SecondRate)
        return self.symbol(stem, owner), *rates

    def parameter(self, stem: str, owner: Owner, value: float | Law) -> Expression:
        """A symbol for a number of the scenario. Zero stays zero, so that absent terms do not appear."""
        if isinstance(value, Law):
            self.formulas[symbol := self.symbol(stem, owner)] = value, ".".join(owner)
            return symbol
        if value == 0:
            return sp.S.Zero
        symbol = self.symbol(stem, owner)
        self.parameters[symbol] = float(value)
        self.numbers[symbol] = sp.Integer(int(value)) if abs(value) == 1 else sp.Float(value)
        return symbol

    def with_parameters(self, expression: Expression) -> Expression:
        """An expression with numbers for its parameters."""
        return expression.xreplace(self.numbers)

    def after(self, velocity: Symbol) -> Symbol:
        """The symbol of a velocity just after an impact."""
        symbol = sp.Symbol(f"{velocity.name}(after)", real=True)
        self.latex_names[symbol] = f"{self.latex_names[velocity]}^{{+}}"
        return symbol

    def define_slope(self, topic: str, gap: Symbol, axis: Symbol, value: Expression, detail: bool) -> Symbol:
        """Define the component of a gap's gradient along a coordinate or a velocity."""
        symbol = self.define(topic, "J", (gap.name.partition("_")[2], axis.name), value, detail=detail)
        index = self.latex_names[gap].partition("_")[2]
        self.latex_names[symbol] = f"J_{{{index},{self.latex_names[axis]}}}"
        return symbol

    def vector(self, stem: str, owner: Owner, values: Iterable[float]) -> Matrix:
        """Three parameters."""
        pairs = zip("xyz", values, strict=True)
        return sp.Matrix([self.parameter(f"{stem}_{axis}", owner, value) for axis, value in pairs])

    def input(self, stem: str, owner: Owner, meaning: str) -> Symbol:
        """A symbol for what time and state alone do not decide."""
        symbol = self.symbol(stem, owner)
        self.inputs[symbol] = meaning
        return symbol

    def input_vector(self, stem: str, owner: Owner, meaning: str, axes: str = "xyz") -> Matrix:
        """Inputs along `axes`, and zeros along the others."""
        return sp.Matrix([self.input(f"{stem}_{axis}", owner, meaning) if axis in axes else 0 for axis in "xyz"])

    def label(self, topic: str, text: str) -> None:
        """Put a label over the topic's next equation."""
        self._labels[topic] = text

    def state(self, topic: str, equation: Equation) -> None:
        """Write an equation down."""
        label = self._labels.pop(topic, equation.label)
        self.topics.setdefault(topic, []).append(replace(equation, label=label))

    def define(
        self, topic: str, stem: str, owner: Owner, value: Expression, label: str = "", detail: bool = False
    ) -> Symbol:
        """A symbol that stands for `value` from here on."""
        symbol = self.symbol(stem, owner)
        self.definitions[symbol] = sp.sympify(value)
        self.state(topic, Equation(symbol, self.definitions[symbol], label, detail))
        return symbol

    def shorten(
        self, topic: str, stem: str, owner: Owner, value: Expression, most: int, detail: bool = False
    ) -> Expression:
        """The value itself if it has no more than `most` operations, and otherwise a symbol that stands for it."""
        parts = (part for part in sp.preorder_traversal(value) for _ in part.args[1:] or part.args)
        return (
            value
            if next(islice(parts, most, None), None) is None
            else self.define(topic, stem, owner, value, "", detail)
        )

    def define_vector(self, topic: str, stem: str, owner: Owner, values: Iterable[Expression]) -> Matrix:
        """Symbols for those of three components that are not plain numbers or symbols already."""
        return sp.Matrix(
            [
                value if value.is_Atom else self.define(topic, f"{stem}_{axis}", owner, value)
                for axis, value in zip("xyz", values, strict=True)
            ]
        )


def in_ascii(name: str) -> str:
    """A name in the letters that every LaTeX has: without accents, and with code points for other scripts."""
    letters = (sign for sign in unicodedata.normalize("NFKD", name) if not unicodedata.combining(sign))
    return "".join(sign if sign.isascii() else f"u{ord(sign):04x}" for sign in letters)


def tidy(expression: Expression) -> Expression:
    """Merge products of sines and cosines. For planar motion this does what `simplify` does, far sooner."""
    return sp.expand(TR8(sp.expand(expression)))


def when(condition: Expression, value: Expression) -> Expression:
    """`value` while the condition holds, and otherwise zero."""
    return sp.Piecewise((value, condition), (0, True))


def unit_interval(*values: Expression) -> Expression:
    """The least of the values, held between 0 and 1."""
    return sp.Max(0, sp.Min(1, *values, evaluate=False), evaluate=False)


def smoothstep(share: Expression) -> Expression:
    return share**2 * (3 - 2 * share)


def length(vector: Matrix) -> Expression:
    return sp.sqrt(vector.dot(vector))
