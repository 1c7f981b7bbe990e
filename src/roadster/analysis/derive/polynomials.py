"""A mechanism's algebra, done on polynomials in its symbols and in the sines and cosines of its angles.

With cos^2 written as 1 - sin^2, whatever can cancel does. That is far quicker than `simplify`, and its cost can be
counted as it goes.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

import sympy as sp

from roadster.analysis.derive.sheet import Expression, Rate, Symbol

Polynomial: TypeAlias = Any

# Products of two terms: about a second's work.
_MOST_PRODUCTS = 150_000


class TooLongError(Exception):
    """The algebra would take too long."""


class Polynomials:
    """Those that can be made from the symbols and angles of some expressions."""

    def __init__(self, expressions: Iterable[Expression], more: Iterable[Symbol] = ()) -> None:
        symbols, angles, seen, waiting = set(more), set(), set(), list(expressions)
        while waiting:
            if (part := waiting.pop()) not in seen:
                seen.add(part)
                waiting += part.args
                if part.is_Symbol:
                    symbols.add(part)
                elif isinstance(part, sp.sin | sp.cos):
                    angles.add(part.args[0])
        self._angles = sorted(angles, key=str)
        waves = [wave(angle) for angle in self._angles for wave in (sp.sin, sp.cos)]
        self._ring = sp.ring([*waves, *sorted(symbols, key=str)] or [sp.Dummy()], sp.QQ)[0]
        self._known = dict(zip(self._ring.symbols, self._ring.gens, strict=True))
        self._waves = range(len(waves))
        self._rates = [index for index, symbol in enumerate(self._ring.symbols) if isinstance(symbol, Rate)]
        self._products = 0

    def of(self, expression: Expression) -> Polynomial:
        if expression not in self._known:
            if expression.is_Add:
                found = sum(map(self.of, expression.args), self._ring.zero)
            elif expression.is_Mul or expression.is_Pow:
                found = self._ring.one
                for factor in expression.args if expression.is_Mul else [expression.base] * int(expression.exp):
                    found = self._times(found, self.of(factor))
            else:
                found = self._ring(expression)
            self._known[expression] = found
        return self._known[expression]

    def slope(self, polynomial: Polynomial, symbol: Symbol) -> Polynomial:
        """The partial derivative."""
        slope = polynomial.diff(self._known[symbol]) if symbol in self._known else self._ring.zero
        for index, angle in enumerate(self._angles):
            if angle.has(symbol):
                sin, cos = self._ring.gens[2 * index : 2 * index + 2]
                slope += (polynomial.diff(sin) * cos - polynomial.diff(cos) * sin) * self.of(angle.diff(symbol))
        return self._reduced(slope)

    def written(self, polynomial: Polynomial) -> Expression:
        """As a textbook has it: gathered by rates, then by sines and cosines, in the fewest terms."""
        terms = {}
        for rest, part in self._split(polynomial, [i for i in range(self._ring.ngens) if i not in self._waves]).items():
            for sin in self._waves[::2]:
                part = min(part, self._without_square(part, sin), key=len)
            terms.update(part.mul_monom(rest))
        return self._gathered(self._ring.from_dict(terms), [self._rates, self._waves, range(self._ring.ngens)])

    def _times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        self._products += len(first) * len(second)
        if self._products > _MOST_PRODUCTS:
            raise TooLongError
        return self._reduced(first * second)

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        for cos in self._waves[1::2]:
            polynomial = self._without_square(polynomial, cos)
        return polynomial

    def _without_square(self, polynomial: Polynomial, index: int) -> Polynomial:
        """With the square of a sine or cosine written as 1 less that of the other."""
        while squares := {powers: factor for powers, factor in polynomial.items() if powers[index] > 1}:
            lower = {(*p[:index], p[index] - 2, *p[index + 1 :]): factor for p, factor in squares.items()}
            other = self._ring.gens[index ^ 1]
            polynomial = polynomial - polynomial.new(squares) + polynomial.new(lower) * (1 - other**2)
        return polynomial

    def _split(self, polynomial: Polynomial, indices: Iterable[int]) -> dict[tuple[int, ...], Polynomial]:
        """The coefficient of each product of some of the generators."""
        chosen, groups = set(indices), defaultdict[tuple[int, ...], dict[tuple[int, ...], Any]](dict)
        for powers, factor in polynomial.items():
            own = tuple(power if power and index in chosen else 0 for index, power in enumerate(powers))
            groups[own][self._ring.monomial_ldiv(powers, own)] = factor
        return {own: polynomial.new(terms) for own, terms in groups.items()}

    def _product(self, powers: Iterable[int], *factors: Expression) -> Expression:
        return sp.Mul(*factors, *(base**power for base, power in zip(self._ring.symbols, powers, strict=True) if power))

    def _gathered(self, polynomial: Polynomial, levels: list[Any]) -> Expression:
        """A sum over the products of the first level's generators, each with its common factor in front."""
        terms = []
        for own, part in self._split(polynomial, levels[0]).items():
            factors = [sp.QQ.to_sympy(factor) for factor in part.values()]
            size = sp.Rational(math.gcd(*(each.p for each in factors)), math.lcm(*(each.q for each in factors)))
            size = -size if all(factor < 0 for factor in factors) else size
            common = tuple(min(powers) for powers in zip(*part, strict=True))
            rest = part.quo_term((common, sp.QQ(size.p, size.q)))
            inner = self._gathered(rest, levels[1:]) if len(rest) > 1 else sp.S.One
            terms.append(self._product(self._ring.monomial_mul(own, common), size, inner))
        return sp.Add(*terms)


def simplified(expression: Expression) -> Expression:
    """Of a polynomial in symbols, sines and cosines."""
    polynomials = Polynomials([expression])
    return polynomials.written(polynomials.of(expression))
