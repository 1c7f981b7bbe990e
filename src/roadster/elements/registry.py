"""The Python half of every element in the engine's registry, and what follows from them."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from pydantic import create_model

from roadster.elements.element import Element
from roadster.engine import registry
from roadster.scenario.section import Frozen, Named, Section, keys_of

Table = TypeVar("Table", bound=type[Section])

ELEMENTS: tuple[Element, ...] = tuple(
    import_module(f"roadster.elements.{entry.name}").ELEMENT for entry in registry.ELEMENTS
)
BODY_ELEMENTS = tuple(element for element in ELEMENTS if not element.of_scenario)
SCENARIO_ELEMENTS = tuple(element for element in ELEMENTS if element.of_scenario)
PART_ELEMENTS = tuple(sorted((e for e in BODY_ELEMENTS if e.path), key=lambda element: element.name != "contacts"))
"""Those whose parts have columns of their own on a body, in the order of the columns."""
ACTIONS = {action: element for element in BODY_ELEMENTS for action in element.actions}
TOTALS = tuple(dict.fromkeys(element.total for element in ELEMENTS))


class Order(NamedTuple):
    """A command, wherever it is written."""

    path: tuple[str, str, str]  # its table, the name of the body or part there, and its own
    command: Any
    element: Element
    body: str  # whose events it can wait for, and whose crash stops it


def orders(scenario: Any) -> Iterator[Order]:
    for name, body in scenario.bodies.items():
        for label, command in body.all_commands().items():
            yield Order(("bodies", name, label), command, ACTIONS[command.action], name)
    for element in SCENARIO_ELEMENTS:
        for name, part in element.parts(scenario).items() if element.actions else ():
            for label, command in part.commands.items():
                yield Order((element.key, name, label), command, element, part.body)


def with_keys(table: Table, keys: Mapping[str, Any]) -> Table:
    """Add those keys, each a type and a default, that a class does not spell out for editors and type checkers."""
    missing = {key: field for key, field in keys.items() if key not in keys_of(table)}
    if not missing:
        return table
    return create_model(table.__name__, __base__=table, __module__=table.__module__, __doc__=table.__doc__, **missing)  # type: ignore[return-value]


def tables_of(elements: tuple[Element, ...]) -> dict[str, Any]:
    return {element.key: (Named[element.section], Frozen()) for element in elements}  # type: ignore[name-defined]
