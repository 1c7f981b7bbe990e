"""The checks of a scenario's formulas of the state: their names, their dimensions, and the use of its inputs."""

import ast
import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from roadster.elements.registry import orders
from roadster.scenario.formulas import Formula, Law, Scope, is_formula, parse
from roadster.scenario.goals import require_all_fit
from roadster.scenario.mechanism.keys import unit_of_key
from roadster.scenario.parameters import require_parameter
from roadster.scenario.problems import KeyPath, Problem, dotted
from roadster.scenario.quantities import dimension_of, leaves
from roadster.scenario.section import Frozen, Section, writing
from roadster.scenario.timing import Action
from roadster.scenario.units import PURE, Dimension, read_unit, require_dimension

if TYPE_CHECKING:
    from roadster.scenario.model import Scenario

_SECOND = Dimension(time=1)


class Use(NamedTuple):
    """A formula of the state, and the table that it stands in."""

    path: KeyPath
    law: Law
    table: Any


def command_laws(scenario: "Scenario") -> Iterator[Use]:
    for (key, holder, name), command, _, _ in orders(scenario):
        for place, entry in leaves(command.__dict__[action := command.action]):
            if isinstance(entry, Law):
                yield Use((key, holder, "commands", name, action, *place), entry, command)


def watching_laws(scenario: "Scenario") -> Iterator[Use]:
    """Those of events and measures."""
    for name, body in scenario.bodies.items():
        for label, event in body.events.items():
            yield Use(("bodies", name, "events", label, "when"), event.__dict__["when"], event)
        for label, measure in body.measures.items():
            yield Use(("bodies", name, "measures", label, measure.kind), measure.__dict__[measure.kind], measure)


def check_laws(scenario: "Scenario", scope: Scope) -> dict[tuple[str, str], str]:
    """Returns the unit of each measure, by its body and name, and under "" that of each input."""
    uses = [*command_laws(scenario), *watching_laws(scenario)]
    _check_inputs(scenario, uses)
    units = {("", name): _unit_text(scope.dimensions[name]) for name in scenario.inputs}
    if not uses:
        return units
    from roadster.packing.model import pack  # Only its packing says which columns a scenario has.

    columns = pack(scenario, scenario).laws.units
    known = {name: PURE if unit == "turns" else read_unit(unit).dimension for name, unit in columns.items()}
    scope = Scope(scope.actual, scope.nominal, {**known, "t": _SECOND, **scope.dimensions})
    for path, law, table in uses:
        try:
            found = parse(law).dimension(scope)
            if path[2] == "commands":
                require_dimension(found, _wanted(scenario, path, table))
        except Problem as problem:
            hint = " A bare factor, even 1 *, may stand for any unit." * bool(law.variables)
            raise Problem(f"{problem}{hint}", *path) from None
        if path[2] == "measures":
            units[str(path[1]), str(path[3])] = _measure_unit(scenario, path, law, scope, columns)
    return units


def _wanted(scenario: "Scenario", path: KeyPath, command: Action) -> Dimension | None:
    if path[0] == "joints":
        return read_unit(unit_of_key(scenario.joints[str(path[1])].kind, command.action)).dimension
    quantity = command.quantity
    return None if quantity.unit is None else read_unit(quantity.unit).dimension


class _Factors(ast.NodeTransformer):
    """Names the numbers that are surely no quantity in disguise: those of half an area, or of a whole turn."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        sides = [node.left, node.right]
        for index, side in enumerate(sides):
            plain = getattr(side, "value", None) in (0.5, 2) or getattr(side, "id", "") == "pi"
            sides[index] = ast.Name("") if plain and isinstance(node.op, ast.Mult | ast.Div) else self.visit(side)
        return ast.BinOp(sides[0], node.op, sides[1])


def _measure_unit(scenario: "Scenario", path: KeyPath, law: Law, scope: Scope, columns: Mapping[str, str]) -> str:
    """From its formula; where a bare number hides that, from its requirement; and otherwise it has none."""
    formula, name, seconds = parse(law), str(path[3]), path[4] == "integral"
    found = formula.dimension(scope)
    found = found and found.times(_SECOND, seconds)
    if requirement := scenario.bodies[str(path[1])].requirements.get(name):
        require_all_fit(requirement, found, "bodies", str(path[1]), "requirements", name)
        found = found or next(filter(None, (dimension_of(v, scope) for v in writing(requirement).texts.values())), None)
    if isinstance(formula.tree, ast.Name) and formula.tree.id in law.variables - {"t"} and not seconds:
        return columns[formula.tree.id]
    if found is None:
        halved = Formula(_Factors().visit(copy.deepcopy(formula.tree)), formula.names, formula.drawn_names)
        with suppress(Problem):
            found = halved.dimension(Scope({}, {}, {**scope.dimensions, "": PURE}))
        found = found and found.times(_SECOND, seconds)
    return _unit_text(found)


def _unit_text(dimension: Dimension | None) -> str:
    if dimension is None:
        return ""
    text = str(dimension._replace(angle=0) if dimension.mass or dimension.length else dimension)
    return "W" if text == "kg*m^2/s^3" else text


def _check_inputs(scenario: "Scenario", uses: list[Use]) -> None:
    for name in scenario.inputs:
        require_parameter(name, scenario.parameters, "inputs")
        if name == "t":
            raise Problem("would hide the column of time. Rename the parameter.", "inputs", name)
    if inputs := frozenset(scenario.inputs):
        for path, name in _fixed_uses(scenario, (), inputs):
            reason = f"cannot change during a run, because {dotted(path)} uses it"
            raise Problem(f"{reason}. Use an input only in commands' values, events and measures.", "inputs", name)
        for name in sorted(inputs.difference(*(parse(use.law).drawn_names for use in uses))):
            raise Problem(f'would change nothing. Use it in a command\'s value, as in "= {name}".', "inputs", name)


def _fixed_uses(value: Any, path: KeyPath, names: frozenset[str]) -> Iterator[tuple[KeyPath, str]]:
    """Where formulas that are worked out before the run use some parameters."""
    if isinstance(value, Frozen | tuple):
        for key, item in value.items() if isinstance(value, Frozen) else enumerate(value):
            yield from _fixed_uses(item, (*path, key), names)
    elif isinstance(value, Section) and names & writing(value).parameters:
        for key, item in value.__dict__.items():
            yield from _fixed_uses(item, (*path, key), names)
            for _, text in leaves(writing(value).texts.get(key)):
                if is_formula(text) and not isinstance(text, Law) and path[:1] not in (("design",), ("scatter",)):
                    yield from (((*path, key), name) for name in names & parse(text).drawn_names)
