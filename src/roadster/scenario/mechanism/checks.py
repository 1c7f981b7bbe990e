"""The faults of joints that show only beside the bodies and the other joints."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from roadster.scenario.mechanism.keys import RIGID, Joint, unit_of_key
from roadster.scenario.problems import Problem, suggestion
from roadster.scenario.quantities import require_fit
from roadster.scenario.section import Rule, writing
from roadster.scenario.units import read_unit

if TYPE_CHECKING:
    from roadster.scenario.model import Scenario

# Metres. A rod or rope any shorter has no direction that rounding would leave alone.
_SHORTEST = 1e-9


def check_joints(scenario: "Scenario", parts: Mapping[str, str]) -> None:
    """Columns already start with the keys of `parts`, whose values say where each is."""
    for name, joint in scenario.joints.items():
        if name in parts:
            raise Problem(f"would share its columns with {parts[name]}. Rename one.", "joints", name)
        _check_ends(scenario, name, joint)
        _check_leader(scenario, name, joint)
    _check_gear_trains(scenario)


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
    for end in (joint.body, joint.to):
        if end is not None and bodies[end].settled:
            remedy = "Remove it, and give the body's position."
            raise Problem(f"cannot be found for a body that joints.{name} holds. {remedy}", "bodies", end, "settled")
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
