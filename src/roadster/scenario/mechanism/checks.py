"""The faults of joints that show only beside the bodies and the other joints."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from roadster.scenario.mechanism.keys import RIGID, Joint, unit_of_key
from roadster.scenario.problems import Problem, shown, suggestion
from roadster.scenario.quantities import require_fit
from roadster.scenario.section import Rule, writing
from roadster.scenario.timing import JOINT_EVENTS
from roadster.scenario.units import read_unit

if TYPE_CHECKING:
    from roadster.scenario.model import Scenario

# Metres. A rod or rope any shorter has no direction that rounding would leave alone.
_SHORTEST = 1e-9


def check_joints(scenario: "Scenario", parts: Mapping[str, str]) -> None:
    """Columns already start with the keys of `parts`, whose values say where each is."""
    for name, joint in scenario.joints.items():
        if name in scenario.bodies:
            raise Problem("is also the name of a body. Rename one.", "joints", name)
        if name in parts:
            raise Problem(f"would share its columns with {parts[name]}. Rename one.", "joints", name)
        _check_ends(scenario, name, joint)
        _check_leader(scenario, name, joint)
    _check_gear_trains(scenario)
    for after, body, own, path in _waits(scenario):
        if after.partition(":")[0] in JOINT_EVENTS:
            _check_joint_event(scenario, after, body, own, *path)
        elif own or path[-1] == "at":
            scenario.bodies[body]._check_event(after, *path)


def joint_rules(scenario: "Scenario") -> Iterator[Rule]:
    held = {end for joint in scenario.joints.values() if joint.kind in RIGID for end in (joint.body, joint.to)}
    for name, body in scenario.bodies.items():
        if name not in held and body.mass is not None:
            remedy = "Make it greater than 0 kg: only a body that joints hold may have no mass."
            yield Rule(f"bodies.{name}.mass", body.mass == 0, f"is too small. {remedy}")
    for name, joint in scenario.joints.items():
        if joint.kind in ("rod", "rope"):
            geometry = joint.geometry(scenario.bodies)
            if joint.length is not None:
                yield Rule(f"joints.{name}.length", joint.length < _SHORTEST, "is too small. Make it greater than 0 m.")
            if joint.kind == "rod" or joint.length is None:
                remedy = "Move point and to_point apart, or use a ball joint."
                yield Rule(f"joints.{name}", geometry.distance < _SHORTEST, f"has both ends at one place. {remedy}")


def _check_ends(scenario: "Scenario", name: str, joint: Joint) -> None:
    bodies = scenario.bodies
    for key, end in (("body", joint.body), ("to", joint.to)):
        if end is not None and end not in bodies:
            to_world = key == "to" and end.lower() in ("world", "ground")
            hint = "Leave it out to join a body to the world." if to_world else suggestion(end, bodies)
            raise Problem(f"is not a body. {hint}", "joints", name, key)
        if end is not None and bodies[end].settled:
            remedy = "Remove it, and give the body's position."
            raise Problem(f"cannot be found for a body that joints.{name} holds. {remedy}", "bodies", end, "settled")
    if joint.to == joint.body:
        raise Problem("is the body itself. Name another, or leave it out for the world.", "joints", name, "to")
    if joint.to and bodies[joint.to].planar != bodies[joint.body].planar:
        remedy = f"Make both {joint.body} and {joint.to} planar, or neither."
        raise Problem(f"joins a planar body to one that is not. {remedy}", "joints", name)


def _check_leader(scenario: "Scenario", name: str, joint: Joint) -> None:
    if joint.follows is None:
        return
    path, leader = ("joints", name, "follows"), scenario.joints.get(joint.follows.joint)
    if leader is None:
        raise Problem(f"is not a joint. {suggestion(joint.follows.joint, scenario.joints)}", *path, "joint")
    if not leader.has_coordinate:
        raise Problem(f"is a {leader.kind}, which has no one coordinate. Name a hinge or a slider.", *path, "joint")
    if leader.releases:
        raise Problem("is released during the run. Let that joint follow this one instead.", *path, "joint")
    unit = f"{unit_of_key(joint.kind, 'position')}/{unit_of_key(leader.kind, 'position')}"
    require_fit(writing(joint.follows).texts.get("ratio"), read_unit(unit).dimension, *path, "ratio")


def _check_gear_trains(scenario: "Scenario") -> None:
    reached_from: dict[str, str] = {}
    for first in scenario.joints:
        name = first
        while name not in reached_from and (follows := scenario.joints[name].follows):
            reached_from[name], name = first, follows.joint
        if reached_from.get(name) == first:
            message = "leads back to this joint. Let one joint of the train follow no other."
            raise Problem(message, "joints", name, "follows", "joint")


def _waits(scenario: "Scenario") -> Iterator[tuple[str, str, str | None, tuple[str, ...]]]:
    """Each `after`, with the body and the joint that it is written for, and its path."""
    for name, body in scenario.bodies.items():
        for label, command in body.commands.items():
            if command.after:
                yield command.after, name, None, ("bodies", name, "commands", label, "after")
        if body.control and body.control.after:
            yield body.control.after, name, None, ("bodies", name, "control", "after")
        for label, measure in body.measures.items():
            if measure.at:
                yield measure.at, name, None, ("bodies", name, "measures", label, "at")
    for name, joint in scenario.joints.items():
        for label, order in joint.commands.items():
            if order.after:
                yield order.after, joint.body, name, ("joints", name, "commands", label, "after")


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
