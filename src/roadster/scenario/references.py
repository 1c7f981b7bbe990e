"""The names in a scenario: those that tables give each other must exist, and those of columns must differ."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from roadster.elements.element import Element
from roadster.elements.registry import SCENARIO_ELEMENTS, TOTALS, orders
from roadster.scenario.mechanism.checks import check_joints
from roadster.scenario.metrics import METRICS
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.timing import JOINT_EVENTS
from roadster.scenario.world import check_joins

if TYPE_CHECKING:
    from roadster.scenario.model import Scenario

# A body has columns or metrics such as BODY_thrust_x, which a body called BODY_thrust would repeat.
COLUMN_GROUPS = (*TOTALS, "moment", "angular_impulse", "final", "touchdown")


def check_references(scenario: "Scenario") -> None:
    check_joins(scenario.surfaces)
    columns = _check_names(scenario)
    for element in SCENARIO_ELEMENTS:
        _check_own_parts(scenario, element)
    check_joints(scenario, columns)
    _check_passing(scenario)
    _check_waits(scenario)
    _check_objective(scenario)


def _check_names(scenario: "Scenario") -> dict[str, str]:
    """Columns are named BODY_... and BODY_PART_..., and files after bodies, so none may be spelt alike.

    Returns what each part's columns start with, and where that part is.
    """
    bodies: dict[str, str] = {}
    parts: dict[str, str] = {}
    for name, body in scenario.bodies.items():
        twin = bodies.setdefault(name.casefold(), name)
        if twin != name:
            raise Problem(f"differs from {twin} only in letter case. Rename one.", "bodies", name)
        for label, other in ((label, other) for label, force in body.forces.items() for other in force.reads):
            if other not in scenario.bodies:
                message = f"reads {shown(other)}, which is not a body. {suggestion(other, scenario.bodies)}"
                raise Problem(message, "bodies", name, "forces", label)
        for group in COLUMN_GROUPS:
            if f"{name}_{group}" in scenario.bodies:
                raise Problem(f"would repeat columns of {name}. Rename it.", "bodies", f"{name}_{group}")
        for path in body._part_paths():
            place = ".".join(("bodies", name, *path))
            twin = parts.setdefault(f"{name}_{path[-1]}", place)
            if twin != place:
                raise Problem(f"would share its columns with {twin}. Rename one.", "bodies", name, *path)
    return parts


def _check_own_parts(scenario: "Scenario", element: Element) -> None:
    """Those that belong to no one body."""
    for name, part in element.parts(scenario).items():
        if name in scenario.bodies:
            raise Problem("is also the name of a body. Rename one.", element.key, name)
        for key, body in (("body", part.body), ("to", part.to)):
            if body is not None and body not in scenario.bodies:
                to_world = key == "to" and body.lower() in ("world", "ground")
                hint = "Leave it out to join a body to the world." if to_world else suggestion(body, scenario.bodies)
                raise Problem(f"is not a body. {hint}", element.key, name, key)
        if part.to == part.body:
            raise Problem("is the body itself. Name another, or leave it out for the world.", element.key, name, "to")
    element.check(scenario)


def _check_passing(scenario: "Scenario") -> None:
    for name, body in scenario.bodies.items():
        for other in body.passes_through:
            if other == name or other not in scenario.bodies:
                hint = suggestion(other, (known for known in scenario.bodies if known != name))
                raise Problem(
                    f"names {shown(other)}, which is not another body. {hint}", "bodies", name, "passes_through"
                )


def _check_objective(scenario: "Scenario") -> None:
    for key in ("minimize", "maximize"):
        objective = getattr(scenario.design, key, None)
        if objective is None:
            continue
        body, dot, metric = objective.partition(".")
        if not dot:
            example = f"{next(iter(scenario.bodies))}.thrust_impulse"
            raise Problem(f'is not of the form "BODY.METRIC". Write one such as "{example}".', "design", key)
        if body not in scenario.bodies:
            raise Problem(f"does not start with a body. {suggestion(body, scenario.bodies)}", "design", key)
        if metric not in (known := [*METRICS, *scenario.bodies[body].measures]):
            raise Problem(f"does not end with a metric. {suggestion(metric, known)}", "design", key)


def _waits(scenario: "Scenario") -> Iterator[tuple[str | None, str, tuple[str, ...]]]:
    """Each key that may name an event: its value, the body that it is written for, and its path."""
    for (table, name, label), command, _, owner in orders(scenario):
        yield command.after, owner, (table, name, "commands", label, "after")
    for name, body in scenario.bodies.items():
        if body.control:
            yield body.control.after, name, ("bodies", name, "control", "after")
        for label, measure in body.measures.items():
            yield measure.at, name, ("bodies", name, "measures", label, "at")


def _check_waits(scenario: "Scenario") -> None:
    """A body alone cannot judge a wait for an event of a joint, or of another part that belongs to no one body."""
    for after, body, path in _waits(scenario):
        if not after:
            continue
        kind = after.partition(":")[0]
        if kind in JOINT_EVENTS:
            _check_joint_event(scenario, after, body, path[1] if path[0] == "joints" else None, *path)
            continue
        joined = {
            element.key: {name: part for name, part in element.parts(scenario).items() if part.body == body}
            for element in SCENARIO_ELEMENTS
        }
        if kind == "release":  # Both of its bodies feel it.
            joined["joints"] = {n: j for n, j in scenario.joints.items() if j.releases and body in (j.body, j.to)}
        scenario.bodies[body]._check_event(after, *path, joined=joined if path[-1] == "after" else None)


def _check_joint_event(scenario: "Scenario", after: str, body: str, own: str | None, *path: str) -> None:
    """Without a joint's name, it means the command's own joint, or for a body any joint whose `body` it is."""
    kind, colon, part = after.partition(":")
    able = {name: joint for name, joint in scenario.joints.items() if joint.event == kind}
    needed = "rope" if kind == "taut" else "joint with limits"
    if not able:
        raise Problem(f"can never happen: there is no {needed}. Choose another.", *path)
    if colon and part not in able:
        raise Problem(f"names {shown(part)}, which is not a {needed}. {suggestion(part, able)}", *path)
    if not colon and not (own in able if own else any(joint.body == body for joint in able.values())):
        reason = f"{own} is not a {needed}" if own else f"{body} is not the body of a {needed}"
        raise Problem(f'can never happen: {reason}. Name the joint, as in "{kind}:{next(iter(able))}".', *path)
