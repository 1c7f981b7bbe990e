"""Commands' formulas of the state, restated in a derivation's own coordinates."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import sympy as sp

from roadster.analysis.derive.bodies import Mover, PlanarMover, SpatialMover
from roadster.analysis.derive.mechanism import Mechanism
from roadster.analysis.derive.sheet import Equation, Expression, Sheet, length, when
from roadster.errors import InputError
from roadster.scenario import Scenario
from roadster.scenario.formulas import Law, parse

_OPERATORS: dict[type, Callable[..., Expression]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: sp.Mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: sp.Lt,
    ast.LtE: sp.Le,
    ast.Gt: sp.Gt,
    ast.GtE: sp.Ge,
}
# Those that SymPy spells in another way.
_FUNCTIONS: dict[str, Callable[..., Expression]] = {
    "abs": lambda x: sp.Abs(x, evaluate=False),
    "sign": lambda x: sp.sign(x, evaluate=False),
    "min": lambda *terms: sp.Min(*terms, evaluate=False),
    "max": lambda *terms: sp.Max(*terms, evaluate=False),
    "ceil": sp.ceiling,
    "round": lambda x: sp.floor(x + sp.S.Half),
    "hypot": lambda *terms: length(sp.Matrix(terms)),
    "log10": lambda x: sp.log(x, 10),
    "log2": lambda x: sp.log(x, 2),
    "radians": sp.rad,
    "degrees": sp.deg,
}


def define_formulas(
    scenario: Scenario, sheet: Sheet, movers: Mapping[str, Mover], mechanisms: Sequence[Mechanism]
) -> None:
    """Give each of the sheet's `formulas` its definition, once every body and joint has its coordinates."""
    known: dict[str, Expression] = {}
    equations = []
    for symbol, (law, label) in sheet.formulas.items():
        for name in sorted(parse(law).names - known.keys()):
            if name in scenario.inputs:
                known[name] = sheet.input(name, (), f"the input {name}")
            elif name in law.known:
                known[name] = sheet.parameter(name, (), law.numbers[law.known.index(name)])
            elif (value := sheet.time if name == "t" else _column(name, movers, mechanisms)) is not None:
                known[name] = value
            else:
                raise InputError(
                    f"{scenario.name}: derive has no expression for {name}, which the command {label} uses. Write "
                    "that formula with positions, velocities, rates or joints' coordinates."
                )
        sheet.definitions[symbol] = _translated(parse(law).tree, known, law)
        equations.append(Equation(symbol, sheet.definitions[symbol], f"the command {label}"))
    if equations:
        sheet.topics["loads"] = equations + sheet.topics.get("loads", [])


def _column(name: str, movers: Mapping[str, Mover], mechanisms: Sequence[Mechanism]) -> Expression:
    owner, _, key = name.rpartition("_")
    if mover := movers.get(owner):
        values = (*mover.position, *mover.velocity, *mover.w_B, length(mover.velocity))
        columns = dict(zip(["x", "y", "z", "vx", "vy", "vz", "p", "q", "r", "speed"], values, strict=True))
        if isinstance(mover, SpatialMover):
            columns |= zip(("roll", "pitch", "yaw"), mover.coordinates[3:], strict=True)
        elif isinstance(mover, PlanarMover):
            columns["pitch"] = mover.coordinates[2]
        return columns.get(key)
    for linkage in (mechanism.linkage for mechanism in mechanisms):
        if (position := linkage.coordinate_of(owner)) is not None:
            return {"position": position, "velocity": linkage.rate(position)}.get(key)
    return None


def _translated(node: ast.expr, known: Mapping[str, Expression], law: Law) -> Expression:
    def number(part: ast.expr) -> Expression:
        match part:
            case ast.Constant(value=value):
                return sp.sympify(value)
            case ast.Name(id=name):
                return sp.pi if name == "pi" else known[name]
            case ast.BinOp(left=left, op=sign, right=right):
                first, second = number(left), number(right)
                if first.is_Number and second.is_Number and isinstance(sign, ast.Pow):  # or a tower would never finish
                    return sp.Float(Law("= a ^ b").evaluate({"a": float(first), "b": float(second)}))
                return _OPERATORS[type(sign)](first, second)
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
                return _OPERATORS[type(sign)](number(operand))
            case ast.Call(func=ast.Name(id="nominal"), args=[ast.Name(id=name)]):
                actual, stated = law.numbers[law.known.index(name) :: len(law.known)]
                return known[name] if actual == stated and known[name].is_Symbol else sp.Float(stated)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return (_FUNCTIONS.get(name) or getattr(sp, name))(*map(number, arguments))
        return when(truth(part), 1)

    def truth(part: ast.expr) -> Any:
        match part:
            case ast.Compare(left=left, ops=signs, comparators=others):
                terms = list(map(number, (left, *others)))
                return sp.And(*(_OPERATORS[type(sign)](*terms[at : at + 2]) for at, sign in enumerate(signs)))
            case ast.BoolOp(op=word, values=parts):
                return reduce(sp.And if isinstance(word, ast.And) else sp.Or, map(truth, parts))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return sp.Not(truth(operand))
        return sp.Ne(number(part), 0)

    return number(node)
