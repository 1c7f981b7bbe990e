"""Linear and angular momentum against the impulses applied.

Momentum is worked out afresh from the velocities. Impulses are Gauss quadratures of the reported forces, plus those of
the impacts. Intervals that do not balance are split, which finds a force's jumps and leaves a real fault in place.
The impulses in joints are not reported, so a jointed body is not judged at the instants when they can act.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.motion import carried, joints_on, length_in, rotation, stacked, weighed
from roadster.analysis.verify.energy import BALANCED
from roadster.analysis.verify.exhaust import carried_off, inertia_lost
from roadster.analysis.verify.findings import Evidence, bounded
from roadster.analysis.wheels import wheels_share
from roadster.elements.registry import BODY_ELEMENTS, SCENARIO_ELEMENTS, TOTALS
from roadster.engine.constraints.slip import STOP_TIME
from roadster.orientation import Floats
from roadster.results import Result
from roadster.results.summary import Event
from roadster.scenario import Body, Contact, Scenario
from roadster.scenario.geometry import resists
from roadster.scenario.mechanism.keys import RIGID
from roadster.scenario.mechanism.tree import geared_bodies, spanning_tree

CHECK = "momentum"
_AT_POINTS = ("contacts", "thrusters", "fans", "joints", "tanks", "parachutes")
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
_INTERVALS, _ROUNDS, _SPLIT_AT_ONCE, _PIECES = 2000, 6, 400, 8
_IN_PLANE = np.array([1.0, 0.0, 1.0, 0.0, 1.0, 0.0])


class _Blow(NamedTuple):
    event: Event
    sign: float
    unknown: bool  # whether its direction is
    resisted: bool  # whether rolling or spinning resistance adds a moment, which no event reports


def _momenta(columns: Mapping[str, Floats], name: str, body: Body) -> Floats:
    """Linear, then angular about the centre of mass, in world axes."""
    mass, _, inertia = weighed(columns, name, body)
    spin_B = np.einsum("nij,nj->ni", inertia, stacked(columns, f"{name}_", "p q r"))
    spin = np.einsum("nij,nj->ni", rotation(columns, name), spin_B + wheels_share(columns, name, body)[0])
    return np.hstack([mass[:, None] * stacked(columns, f"{name}_", "vx vy vz"), spin])


def _by_parts(scenario: Scenario, name: str) -> bool:
    """Whether every moment on it comes from a force that is reported at a known point."""
    body = scenario.bodies[name]
    return not (
        any(element.is_on(body) for element in BODY_ELEMENTS if element.name not in _AT_POINTS)
        or any(
            name in (part.body, part.to)
            for element in SCENARIO_ELEMENTS
            if element.name not in _AT_POINTS
            for part in element.parts(scenario).values()
        )
        or body.surfaces
        or any(contact.radius or contact.form != "ball" or resists(contact) for contact in body.contacts.values())
    )


def _reactions(columns: Mapping[str, Floats], name: str, scenario: Scenario) -> Floats:
    """[joint, time, 6]: the force of each of its joints on a body, and the moment about its centre of mass."""
    joints, centre = joints_on(scenario, name), stacked(columns, f"{name}_", "x y z")
    loads = np.zeros((len(joints), len(centre), 6))
    for load, (label, joint) in zip(loads, joints.items(), strict=True):
        arm = carried(scenario, columns, joint.body, joint.geometry(scenario.bodies).point)[0] - centre
        force, moment = stacked(columns, f"{label}_", "fx fy fz"), stacked(columns, f"{label}_", "mx my mz")
        load[:] = np.hstack([force, moment + np.cross(arm, force)]) * (1 if joint.body == name else -1)
    return loads


def _jolts(scenario: Scenario, result: Result, name: str) -> Iterator[float]:
    """The times at which impulses can pass through a body's joints: impacts, and jumps in a motor's speed."""
    for assembly in spanning_tree(scenario, RIGID | {"rope"}, geared_bodies(scenario)):
        if not assembly.joints or name not in (bodies := {link.body for link in assembly.links}):
            continue
        for event in result.events:
            others = _struck(scenario, event)[0] if event.kind == "impact" else []
            if event.kind in ("impact", "crash", "limit", "taut") and not bodies.isdisjoint([event.body, *others]):
                yield event.t
        for motor in (c for label in assembly.joints for c in scenario.joints[label].commands.values()):
            if motor.speed is not None and motor.max_effort is None:
                kind, (start, end) = (motor.after or "").partition(":")[0], motor.window()
                steps = [start, end, *(start + time for time in (motor.curve.times if motor.curve else ()))]
                origins = [event.t for event in result.events if event.kind == kind] if kind else [0.0]
                yield from (origin + step for origin in origins for step in steps)


def _loads(columns: Mapping[str, Floats], name: str, scenario: Scenario, of_joints: Floats) -> Floats:
    body, gravity = scenario.bodies[name], scenario.world.gravity
    mass, com, _ = weighed(columns, name, body)
    force = np.outer(mass, [0.0, 0.0, -gravity]) + of_joints[:, :3]
    for kind in TOTALS:
        if kind not in ("joint", "exhaust") and f"{name}_{kind}_x" in columns:
            force += stacked(columns, f"{name}_{kind}_", "x y z")
    moment = stacked(columns, f"{name}_moment_", "x y z")
    if body.tanks:
        flow = carried_off(columns, name, body)
        force, moment = force + flow[:, :3], moment + inertia_lost(columns, name, body)
        of_joints = of_joints + flow
    if _by_parts(scenario, name):
        R, assembled = rotation(columns, name), of_joints[:, 3:].copy()
        points = {
            label: p.at
            for parts in (body.contacts, body.thrusters, body.fans, body.parachutes)
            for label, p in parts.items()
        }
        for label, at in points.items():
            assembled += np.cross(
                np.einsum("nij,nj->ni", R, at - com), stacked(columns, f"{name}_{label}_", "fx fy fz")
            )
        on_hull = columns[f"{name}_hull_load"] > 0 if f"{name}_hull_load" in columns else np.zeros(len(moment), bool)
        moment = np.where(on_hull[:, None], moment, assembled)
    return np.hstack([force, moment])


def _struck(scenario: Scenario, event: Event) -> tuple[list[str], bool, bool]:
    """The bodies that could be on the other side of an impact, and whether it has friction, and a resisting moment."""
    own = scenario.bodies[event.body].contacts.get(event.part)
    parts = {
        name: part
        for name, body in scenario.bodies.items()
        for label, part in (*body.surfaces.items(), *body.contacts.items())
        if name != event.body and event.other in (label, f"{name}.{label}")
    }
    others = [*parts.values(), scenario.surfaces.get(event.other)]
    smooth = (own is not None and own.friction == 0) or {part.friction for part in others if part} == {0}
    resisted = any(isinstance(part, Contact) and resists(part) and not part.wheel for part in (own, *others))
    return list(parts), not smooth, resisted


def _impact(blows: list[_Blow], centre: Floats, jump: Floats, weights: Floats) -> Floats:
    """The impulse of simultaneous blows. Events give sizes, so with friction the directions are those that fit best."""
    total, ways = np.zeros(6), []
    for event, sign, unknown, resisted in blows:
        ways += list(np.eye(6)[3:]) * resisted
        arm, normal = np.array([event.x, event.y, event.z]) - centre, np.array([event.nx, event.ny, event.nz])
        if unknown:
            ways += [np.concatenate([way, np.cross(arm, way)]) for way in np.eye(3)]
        else:
            total += sign * event.impulse * np.concatenate([normal, np.cross(arm, normal)])
    if ways:
        basis = np.array(ways).T
        total += basis @ np.linalg.lstsq(basis * weights[:, None], (jump - total) * weights, rcond=1e-9)[0]
    return total


def _blows(scenario: Scenario, result: Result, name: str) -> dict[float, list[_Blow]]:
    """The impacts on a body, by time."""
    blows = defaultdict(list)
    for event in result.events:
        if event.kind == "impact" and event.t > 0:
            others, rough, resisted = _struck(scenario, event)
            if name == event.body:
                blows[event.t].append(_Blow(event, 1.0, rough, resisted))
            elif name in others:
                rough = rough or len(others) + (event.other in scenario.surfaces) > 1
                blows[event.t].append(_Blow(event, -1.0, rough, resisted))
    return blows


def _slides_ended(scenario: Scenario, name: str, misses: Floats, loads: Floats, widths: Floats) -> NDArray[np.bool_]:
    """The intervals with a jump so small that it is the last of a slide or a spin, which is ended at once."""
    weight = scenario.bodies[name].mass_properties()[0] * scenario.world.gravity
    forces = np.linalg.norm(loads[:, :3] + np.array([0.0, 0.0, weight]), axis=1).reshape(len(widths), -1).max(axis=1)
    forces = np.maximum(forces, np.maximum(np.roll(forces, 1), np.roll(forces, -1)))
    sizes = np.linalg.norm(misses.reshape(-1, 2, 3), axis=2) / [1.0, length_in(scenario, name)]
    window = 2.5 * max(STOP_TIME, scenario.run.step or 0.0)
    return np.asarray((sizes.max(axis=1) < 2 * window * forces) & (sizes.max(axis=1) > 10 * widths * forces))


def _balance(scenario: Scenario, result: Result, name: str, jolts: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Times; the change of momentum and the impulse in each interval; and the size of each kind of momentum."""
    body, blows = scenario.bodies[name], _blows(scenario, result, name)
    end, free, length = result["t"][-1], _IN_PLANE if body.planar else np.ones(6), length_in(scenario, name)
    moments = [*jolts, *(event.t for event in result.events if event.t <= end)]
    t = np.unique([*np.linspace(0, end, _INTERVALS + 1), *moments, *np.array([*blows, *jolts]) * (1 - 1e-14)])
    contacts = [contact for other in scenario.bodies.values() for contact in other.contacts.values()]
    stops_at_once = any(c.stiffness is None or (resists(c) and not c.wheel) for c in contacts)
    for remaining in reversed(range(_ROUNDS)):
        edges, widths = result.at(t), np.diff(t)
        inner = result.at(np.sort((t[:-1, None] + widths[:, None] * (_NODES + 1) / 2).ravel()).clip(0, end))
        momenta, reactions = _momenta(edges, name, body) * free, _reactions(inner, name, scenario)
        loads = _loads(inner, name, scenario, reactions.sum(axis=0))
        changes = np.diff(momenta, axis=0)
        impulses = np.einsum("nkj,k->nj", loads.reshape(-1, 3, 6), _WEIGHTS / 2) * widths[:, None]
        centres = stacked(edges, f"{name}_", "x y z")
        for time, group in blows.items():
            index = int(np.searchsorted(t, time))
            jump = changes[index - 1] - impulses[index - 1]
            impulses[index - 1] += _impact(group, centres[index], jump, free / np.repeat([1.0, length], 3))
        unjudged = np.searchsorted(t, jolts) - 1
        impulses[unjudged] = changes[unjudged]
        impulses *= free
        if stops_at_once:
            ended = _slides_ended(scenario, name, changes - impulses, loads, widths)
            impulses[ended] = changes[ended]
        sizes = np.linalg.norm(momenta.reshape(-1, 2, 3), axis=2).max(axis=0)
        # A body that hardly moves or turns is judged against what its weight, or one of its joints, could do to it.
        typical = np.median(np.linalg.norm(reactions.reshape(-1, len(loads), 2, 3), axis=3), axis=1)
        sizes = np.maximum(sizes, 1e-3 * end * typical.max(axis=0, initial=0.0))
        sizes[0] = max(sizes[0], 1e-3 * body.mass_properties()[0] * scenario.world.gravity * end, 1e-12)
        sizes[1] = max(sizes[1], 1e-2 * sizes[0] * length)
        misses = (np.abs(changes - impulses) / np.repeat(sizes, 3)).max(axis=1) * (widths > 1e-11 * end)
        worst = np.argsort(-misses)[: min(_SPLIT_AT_ONCE, int((misses > 1e-4 * BALANCED).sum()))]
        if not remaining or not len(worst):
            break
        t = np.union1d(t, t[worst, None] + widths[worst, None] * np.arange(1, _PIECES) / _PIECES)
    return t, changes, impulses, sizes


def check_momentum(scenario: Scenario, result: Result, name: str) -> Evidence:
    jolts = np.unique([time for time in _jolts(scenario, result, name) if 0 < time <= result["t"][-1]])
    t, changes, impulses, sizes = _balance(scenario, result, name, jolts)
    note = "the jumps at impacts and motors' starts are not judged, since joints' impulses are not reported"
    changes, impulses = (np.cumsum(np.vstack([np.zeros(6), steps]), axis=0) for steps in (changes, impulses))
    errors = np.linalg.norm((changes - impulses).reshape(-1, 2, 3), axis=2).max(axis=0)
    source = "moments summed as r x F over its parts" if _by_parts(scenario, name) else ""
    if any(blow.resisted for group in _blows(scenario, result, name).values() for blow in group):
        source = "the moments of resistance within impacts are not reported, so those jumps are not judged"
    findings = [
        bounded(
            CHECK, name, "linear momentum less impulse", errors[0], BALANCED * sizes[0], "N*s", note * bool(len(jolts))
        ),
        bounded(CHECK, name, "angular momentum less impulse", errors[1], BALANCED * sizes[1], "N*m*s", source),
    ]
    curves = {"t": t}
    for index, label in enumerate(f"{kind} {axis}" for kind in ("linear", "angular") for axis in "xyz"):
        curves |= {f"{label} change": changes[:, index], f"{label} impulse": impulses[:, index]}
    return Evidence(findings, {name: curves})
