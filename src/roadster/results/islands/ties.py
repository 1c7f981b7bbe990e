"""Which bodies must share a run wherever they go, and the scenario of some bodies alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from roadster.elements.registry import SCENARIO_ELEMENTS
from roadster.packing.model import Model
from roadster.scenario import Body, Scenario
from roadster.scenario.laws import command_laws, watching_laws
from roadster.scenario.mechanism.tree import geared_bodies
from roadster.scenario.section import Frozen

MANY_BODIES = 24
"""With fewer, one clock costs less than packing each island."""


def may_part(scenario: Scenario) -> bool:
    """A classroom run is never restarted between its steps, so it has nothing to gain."""
    bodies = scenario.bodies.values()
    if (
        scenario.inputs or scenario.controller is not None
    ):  # A replay must take the very steps of the run that was stepped.
        return False
    return len(bodies) >= MANY_BODIES and scenario.run.method != "classroom" and not any(map(_concerns_all, bodies))


def _concerns_all(body: Body) -> bool:
    """Every contact's gap is measured to a carried surface, a Python force may have a memory, and sensor noise is drawn
    for all bodies from one stream."""
    noisy = body.control is not None and any(map(np.any, body.control.noise.__dict__.values()))
    return bool(body.surfaces or body.forces or noisy or any(event.stop for event in body.events.values()))


def ties(model: Model, scenario: Scenario) -> Iterator[tuple[str, str]]:
    """Pairs of bodies of which one acts on the other, reads it or waits for it."""
    owners = {name: name for name in scenario.bodies}
    for element in SCENARIO_ELEMENTS:
        for name, part in element.parts(scenario).items():
            owners[name] = part.body
            yield part.body, part.to or part.body
    yield from geared_bodies(scenario)
    for path, law, _ in (*command_laws(scenario), *watching_laws(scenario)):
        for column in law.variables:  # Its name starts with its owner's, which may hold underscores too.
            starts = (column[:place] for place, letter in enumerate(column) if letter == "_")
            yield from ((owners[str(path[1])], owners[start]) for start in starts if start in owners)
    for body, after in filter(None, model.triggers):
        if after not in scenario.bodies[body].events:
            yield from ((body, name) for name, other in scenario.bodies.items() if after in other.events)


def only(scenario: Scenario, names: Sequence[str], until: float) -> Scenario:
    """An unchecked copy that holds some bodies, with all that ties them, and that ends at a given time."""
    kept, bodies = set(names), {name: scenario.bodies[name] for name in names}
    for name, body in bodies.items():
        if body.passes_through:
            bodies[name] = body.model_copy(
                update={"passes_through": (*filter(kept.__contains__, body.passes_through),)}
            )
    parts = {
        element.key: Frozen({name: part for name, part in element.parts(scenario).items() if part.body in kept})
        for element in SCENARIO_ELEMENTS
    }
    run = scenario.run.model_copy(update={"duration": until})
    return scenario.model_copy(update={"bodies": Frozen(bodies), "run": run, **parts})
