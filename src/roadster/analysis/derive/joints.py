"""A scenario's mechanisms, with all that acts at their joints.

along a coordinate q     effort - stiffness (q - rest) - damping qdot - friction sign(qdot)
a spring joint           the same along its length
limits and ropes         gaps, like those of rigid contacts
"""

import math
from collections.abc import Iterator

import numpy as np
import sympy as sp

from roadster.analysis.derive.constraints import Stop
from roadster.analysis.derive.linkage import Linkage
from roadster.analysis.derive.loads import signal_of
from roadster.analysis.derive.loops import needs_coordinate
from roadster.analysis.derive.mechanism import DEPTH_LIMIT, TERM_LIMIT, UNKNOWN_LIMIT, Mechanism
from roadster.analysis.derive.polynomials import TooLongError, simplified
from roadster.analysis.derive.sheet import Expression, Sheet
from roadster.elements.registry import BODY_ELEMENTS
from roadster.errors import InputError
from roadster.scenario import Body, Scenario, inertia
from roadster.scenario.mechanism.keys import JointCommand
from roadster.scenario.mechanism.start import Start, assemble
from roadster.scenario.mechanism.tree import Assembly, geared_bodies, spanning_tree
from roadster.scenario.problems import listed


def find_mechanisms(sheet: Sheet, scenario: Scenario, gravity: Expression) -> tuple[list[Mechanism], list[Stop]]:
    """A particle or a slender bar is a mechanism even without joints, since some of its turns have no equation."""
    joints = scenario.joints
    ties = geared_bodies(scenario) + [(joint.body, joint.to) for joint in joints.values() if joint.to]
    special = {joint.body for joint in joints.values()}
    special |= {name for name, body in scenario.bodies.items() if inertia.singular(body.mass_properties()[2])}
    assemblies = spanning_tree(_best_first(scenario), ties=ties)
    assemblies = [each for each in assemblies if any(link.body in special for link in each.links)]
    start, mechanisms = assemble(scenario), []
    stops: list[Stop] = []
    for problem in start.problems:
        raise InputError(f"{scenario.name}: {problem}")
    for assembly in assemblies:
        linkage = Linkage(sheet, scenario, start, assembly, _is_flat(scenario, start, assembly))
        try:
            mechanism = Mechanism(linkage, assembly.closing, gravity, (assembly.links[0].body,) * (len(assemblies) > 1))
            for name in linkage.joints:
                stops += _add_laws(mechanism, name)
            mechanism.close()
        except TooLongError:
            raise InputError(
                f"{scenario.name}: the mechanism of {listed(list(linkage.bodies))} is too large for derive, which "
                f"takes up to {UNKNOWN_LIMIT} coordinates and loop equations, {DEPTH_LIMIT} hinges in a row, and a "
                f"kinetic energy of {TERM_LIMIT} terms. Weld some of its joints, or derive a part of it."
            ) from None
        mechanisms.append(mechanism)
    return mechanisms, stops


def _best_first(scenario: Scenario) -> Scenario:
    """With its joints in an order that cuts each loop far from the world, where no coordinate is needed."""
    depths: dict[str | None, float] = {None: 0}
    for _ in scenario.bodies:
        for joint in scenario.joints.values():
            for near, far in ((joint.to, joint.body), (joint.body, joint.to)) if not joint.has_length else ():
                depths[far] = min(depths.get(far, math.inf), depths.get(near, math.inf) + 1)

    def lateness(name: str) -> tuple[bool, bool, float]:
        joint = scenario.joints[name]
        depth = sum(depths.get(end, math.inf) for end in (joint.body, joint.to))
        return not (joint.kind == "weld" or needs_coordinate(scenario, name)), joint.kind == "ball", depth

    return scenario.model_copy(
        update={"joints": {n: scenario.joints[n] for n in sorted(scenario.joints, key=lateness)}}
    )


def _is_flat(scenario: Scenario, start: Start, assembly: Assembly) -> bool:
    """Whether its bodies are planar, or are particles on rods that nothing can take out of an x-z plane."""
    bodies = {link.body: scenario.bodies[link.body] for link in assembly.links}
    if all(body.planar for body in bodies.values()):
        return True
    joints = [joint for joint in scenario.joints.values() if joint.body in bodies]
    sides = [start.bodies[name].position[1] for name in bodies]
    for joint in joints:
        geometry = joint.geometry(scenario.bodies)
        guide = joint.kind == "slider" and joint.to is None and geometry.axis[1] == 0
        ends = zip((joint.body, joint.to), geometry[:2], strict=True)
        if not guide and not (joint.has_length and all(not end or at == bodies[end].position for end, at in ends)):
            return False
        sides += [geometry.to_point[1]] * (joint.to is None)
    slid = {joint.body for joint in joints if joint.kind == "slider"}
    return (
        any(joint.kind == "rod" for joint in joints)
        and np.ptp(sides) < 1e-14
        and all(abs(start.bodies[name].velocity[1]) < 1e-14 for name in bodies)
        and all(name in slid or _is_bare_particle(body) for name, body in bodies.items())
    )


def _is_bare_particle(body: Body) -> bool:
    loaded = any(element.is_on(body) for element in BODY_ELEMENTS if element.name != "contacts")
    return not (loaded or body.contacts or body.surfaces or body.hull or np.any(body.mass_properties()[2]))


def _add_laws(mechanism: Mechanism, name: str) -> Iterator[Stop]:
    linkage, sheet = mechanism.linkage, mechanism.sheet
    joint, owner = linkage.joints[name], linkage.owner(name)
    if joint.kind in ("rope", "spring"):
        span = linkage.end(name, joint.body) - linkage.end(name, joint.to)
        square = simplified(span.dot(span))
        value = sheet.define("coordinates", "s", owner, sp.sqrt(square), f"the length of the {joint.kind} {name}")
        slopes = mechanism.slopes(square / 2) / value
        rest = sheet.parameter("l", owner, linkage.geometry[name].length)
        rate = slopes.dot(mechanism.velocities)
        rate = sheet.define("loads", "sdot", owner, rate) if joint.damping else rate
        position = sp.sqrt(square)
    elif needs_coordinate(linkage.scenario, name):
        position = value = linkage.value(name)
        slopes, rate, rest = mechanism.slopes(value), linkage.rate(value), sheet.parameter("q_rest", owner, joint.rest)
    else:
        return
    mechanism.add_spring(sheet.parameter("k", owner, joint.stiffness), position - rest, value - rest, slopes)
    effort = -sheet.parameter("c", owner, joint.damping) * rate
    effort -= sheet.parameter("f", owner, joint.friction) * sp.sign(rate, evaluate=False)
    if joint.kind == "rope":
        effort -= sheet.input("N", owner, f"tension of {name}: none while it is slack, or what keeps it at its length")
        yield Stop(f"{name} snaps taut", rest - position, {mechanism: -slopes}, joint.restitution)
    mechanism.add((effort + _commanded(mechanism, name)) * slopes)
    for sign, stem, limit in zip((1, -1), ("least", "greatest"), joint.limits or (), strict=False):
        gap = sign * (value - sheet.parameter(f"q_{stem}", owner, limit))
        yield Stop(f"{name} at its {stem} position", gap, {mechanism: sign * slopes}, joint.restitution)


def _commanded(mechanism: Mechanism, name: str) -> Expression:
    """The effort of a joint's commands, but for a motor that becomes a constraint."""
    sheet, joint, owner = mechanism.sheet, mechanism.linkage.joints[name], mechanism.linkage.owner(name)
    stems = {"effort": "tau", "speed": "Omega"} if joint.kind == "hinge" else {"effort": "F", "speed": "U"}
    sums = dict.fromkeys(stems, sp.S.Zero)
    for label, command in joint.commands.items():
        size = sheet.parameter(stems[command.action], (*owner, label), getattr(command, command.action))
        sums[command.action] += size * signal_of(sheet, command, (*owner, label))
    motors = [command for command in joint.commands.values() if command.action == "speed"]
    if motors and all(map(_is_steady, motors)):
        mechanism.add_motor(name, sums["speed"], sums["speed"].xreplace(sheet.definitions).diff(sheet.time))
    elif motors:
        speed = sheet.define("loads", stems["speed"], owner, sums["speed"], f"the speed asked of {name}")
        meaning = f"effort of the motor of {name}: while it is on, what holds the speed {speed}, up to its max_effort"
        sums["effort"] += sheet.input(stems["effort"], (*owner, "motor"), meaning)
    return sums["effort"]


def _is_steady(motor: JointCommand) -> bool:
    """Whether it is always on, never slips, and has a speed that is a smooth function of time."""
    return (
        motor.window() == (0, math.inf)
        and motor.max_effort is None
        and not (motor.after or motor.curve or motor.edge or motor.follows_state)
    )
