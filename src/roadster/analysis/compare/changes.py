"""Which of the changes between two scenarios decides the verdict, found by making each one alone."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from roadster.analysis.compare.variants import changed_settings
from roadster.errors import InputError, SolverError
from roadster.results import Result, simulate
from roadster.scenario import Scenario
from roadster.scenario.faults import follow
from roadster.scenario.section import source
from roadster.wording import parameter_text

MOST_TRIED = 40
_NO_PHYSICS = ("design", "scatter", "format")


class Change(NamedTuple):
    name: str
    before: str
    after: str
    alone: Result | None
    """The first scenario with only this change. None where that makes no scenario, or cannot be solved."""
    undone: Result | None
    """The second scenario with every change but this."""


def _written(scenario: Scenario, name: str) -> float | str:
    return scenario.parameters[name].formula or scenario.parameters[name].value


def _places(first: Scenario, second: Scenario) -> Iterator[tuple[str, ...]]:
    """The path of each change outside the parameters. A table that only one of them has is one change."""
    for key, *_ in changed_settings(first, second):
        path = tuple(key.split("."))
        if path[0] not in (*_NO_PHYSICS, "parameters") and path[2:3] != ("requirements",):
            yield path[: 1 + min(follow(own, path)[0] for own in (first, second))]


def _value(scenario: Scenario, path: tuple[str, ...]) -> Any:
    """As `Scenario.changed` takes it, with False for what is not there."""
    depth, value = follow(scenario, path)
    return value if depth == len(path) else False


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_text, value)) + "]"
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return "no" if value is False else "yes"
    return value.removeprefix("= ") if isinstance(value, str) else f"{value:.4g}"


def _tried(scenario: Scenario, other: Scenario, path: tuple[str, ...]) -> Result | None:
    """One scenario with what the other has at a path."""
    try:
        if path[0] == "parameters":
            return simulate(scenario.with_parameters({path[1]: _written(other, path[1])}))
        wanted: Mapping[str, Any] = {name: source(own) for name, own in other.parameters.items()}
        lacking = {f"parameters.{name}": own for name, own in wanted.items() if name not in scenario.parameters}
        return simulate(scenario.changed(lacking | {".".join(path): _value(other, path)}))
    except (InputError, SolverError):
        return None


def changes_between(first: Scenario, second: Scenario) -> list[Change]:
    """Every change. Past the first `MOST_TRIED`, they are listed but not run."""
    found: dict[tuple[str, ...], list[str]] = {}
    for name in first.parameters:
        if name in second.parameters and _written(first, name) != _written(second, name):
            found["parameters", name] = [parameter_text(s, name, s.parameters[name].value) for s in (first, second)]
    found |= {path: [_text(_value(own, path)) for own in (first, second)] for path in _places(first, second)}
    changes = []
    for index, (path, (before, after)) in enumerate(found.items()):
        alone, undone = (
            _tried(*pair, path) if index < MOST_TRIED else None for pair in ((first, second), (second, first))
        )
        name = ".".join(path[1:] if path[0] == "parameters" else path[2:][-2:] or path)
        changes.append(Change(name, before, after, alone, undone))
    return changes
