"""Advice on a scenario: what will not work, or did not, and what to change.

Before a run it rests on geometry and on the commands as written. Given a result it also uses what happened, and drops
any forecast that the run disproved. It never changes a verdict. Every topic reasons about a body that carries only
itself, with a constant mass, so jointed bodies and those with tanks get none.
Nor do those whose commands follow the state.
"""

import itertools
from collections import defaultdict

from roadster.analysis.advice.clearance import hull_fit, skirt_seal
from roadster.analysis.advice.climbing import suction_hold
from roadster.analysis.advice.nozzles import lift_limit, thrust_ratio
from roadster.analysis.advice.subject import Subject
from roadster.analysis.advice.turning import failed_turn, middle_axis
from roadster.analysis.motion import joints_on
from roadster.results import Result
from roadster.results.summary import Event
from roadster.scenario import Scenario

_TOPICS = (hull_fit, skirt_seal, suction_hold, lift_limit, thrust_ratio, middle_axis, failed_turn)
_MOST_LINES = 12


def advice(scenario: Scenario, result: Result | None = None) -> list[str]:
    """A few sentences for each thing that applies. A run that the solver could not finish counts as no run."""
    if result is not None and result.failure:
        result = None
    events: dict[str, list[Event]] = defaultdict(list)
    for event in result.events if result else ():
        events[event.body].append(event)
    free = {name: body for name, body in scenario.bodies.items() if not (body.tanks or joints_on(scenario, name))}
    free = {name: body for name, body in free.items() if not any(c.follows_state for c in body.commands.values())}
    subjects = (Subject(scenario, name, body, result, events[name]) for name, body in free.items())
    found = (text for subject in subjects for topic in _TOPICS for text in topic(subject))
    lines = list(itertools.islice(found, _MOST_LINES + 1))
    if len(lines) > _MOST_LINES:
        lines[-1] = "There is more advice, which is left out."
    return lines
