"""A whole scenario, for one run or many, as the block of words that the engine starts from."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.model import Engine
from roadster.packing import vectors
from roadster.packing.arena import Arena, Names, Number, Record
from roadster.packing.bodies import pack_controller, pack_full_tanks, pack_motion
from roadster.packing.commands import Cue, pack_commands
from roadster.packing.constraints import pack_nodes, reserve_solver
from roadster.packing.elements import Parts, pack_elements
from roadster.packing.hulls import pack_bulk, pack_hull
from roadster.packing.laws import PackedLaws, pack_laws
from roadster.packing.links import pack_links, reserve_direct_solve
from roadster.packing.lists import budget_pairs, pack_signals, pack_tracks
from roadster.packing.masses import Carrier, carriers
from roadster.packing.seams import knit, neighbours
from roadster.packing.settings import pack_settings, switch_distance, tolerance_of
from roadster.packing.settling import settle
from roadster.packing.solids import needs_solids, outline_of, pack_solids
from roadster.packing.surfaces import Piece, pack_surface, pieces
from roadster.packing.vectors import ZERO, or_else
from roadster.scenario import Body, Contact, Scenario
from roadster.scenario.mechanism.start import Start, assemble

_UNSETTLED = (
    "bodies.{}.settled = true finds no rest: it needs supports on all sides of its centre of mass, over ground that "
    "is no arc, no box thinner than twice their sag, and no bump under a shape's face. Add them, or give its position."
)


@dataclass(frozen=True)
class Model(Parts):
    template: NDArray[np.float64]
    size: int  # with the scratch space that follows the template
    varied: NDArray[np.float64]  # a row for each run
    names: Names
    triggers: dict[Cue, Record]
    laws: PackedLaws
    pair_limit: int
    problems: dict[str, Any]  # for each fault, the runs that cannot start


def pack(
    scenario: Scenario, nominal: Scenario, count: int = 1, seed: Number = None, ghost: bool = False, linked: bool = True
) -> Model:
    """`scenario` is what happens and `nominal` what controllers believe. Their numbers may be arrays of `count`.

    Unless `linked`, every body's state is its own, for a caller that sets it from outside.
    """
    arena, names = Arena(), Names(codes.FIXED_NAMES)
    engine = Record(arena, Engine, arena.reserve(Engine.words))
    with np.errstate(all="ignore"):  # Impossible draws are packed too, and then left out.
        pack_settings(engine.set(seed=or_else(seed, scenario.run.seed), ghost=ghost), scenario)
        by_owner = [list(pieces(scenario.surfaces, on_body=False))]
        by_owner += [list(pieces(body.surfaces, on_body=True)) for body in scenario.bodies.values()]
        precision = switch_distance(scenario, float(np.min(tolerance_of(scenario.run))))
        by_owner = [knit(own, precision) for own in by_owner]
        start, carried = assemble(scenario), carriers(scenario)
        problems = start.problems | _pack_bodies(engine, scenario, start, carried, by_owner)
        sites = pack_elements(engine, scenario, nominal, start, names)
        _number_parts(engine)
        _pack_surfaces(engine, scenario, by_owner, names)
        for_solids = (
            pack_solids(engine, scenario, by_owner, sites, precision) if needs_solids(scenario, by_owner) else 0
        )
        if for_solids and len(scenario.bodies) > 1:
            engine.set(culls=True)
        _pack_passing(engine, scenario)
        triggers, commands = pack_commands(engine, scenario, sites, names)
        for record, (name, body) in zip(engine.records("bodies"), scenario.bodies.items(), strict=True):
            pack_full_tanks(record, body, carried[name])
            if body.control:
                (controller,) = record.add_records("controllers", 1)
                controller.set(trigger=triggers[(name, body.control.after) if body.control.after else None])
                pack_controller(controller, body.control, nominal.bodies[name], nominal.world.gravity)
        blocks, exact = pack_nodes(engine, scenario, carried, sites["", "joints"].parts if scenario.joints else {})
        posed = pack_links(engine, scenario, sites, exact, linked) if scenario.joints else []
        laws = pack_laws(Parts(scenario, engine, sites), triggers, commands, names)
    pair_limit = budget_pairs(engine, by_owner, for_solids, count)
    pack_tracks(engine, scenario, sites, laws, posed, pair_limit)
    pack_signals(engine, scenario, sites, laws, pair_limit)
    engine.add_values("reset_words", list(arena.resets))
    engine.add_values("reset_values", list(arena.resets.values()))
    engine.add_values("varied_words", list(arena.varied))
    filled = arena.size
    resisted = any(contact.resists for body in scenario.bodies.values() for contact in body.contacts.values())
    reserve_solver(engine, blocks, pair_limit, resisted)
    reserve_direct_solve(engine, pair_limit * (1 + resisted))
    for name in ("pairs", "rigid_pairs"):
        engine.table(name, 0, room=pair_limit)
    engine.table("pool", pair_limit)
    engine.point("block", 0, arena.size)
    varied = np.stack(list(arena.varied.values()), axis=1) if arena.varied else np.empty((count, 0))
    template = arena.template(filled)
    return Model(scenario, engine, sites, template, arena.size, varied, names, triggers, laws, pair_limit, problems)


def _pack_bodies(
    engine: Record, scenario: Scenario, start: Start, masses: Mapping[str, Carrier], by_owner: list[list[Piece]]
) -> dict[str, Any]:
    """Returns the runs that cannot be settled."""
    problems, carried = {}, by_owner[1:]
    records = engine.add_records("bodies", len(scenario.bodies))
    has_obstacles = any(piece.obstacle for own in by_owner for piece in own)
    for record, own, (name, body) in zip(records, carried, scenario.bodies.items(), strict=True):
        begun = start.bodies[name]
        if body.settled:
            position, attitude, failed = settle(body, scenario)
            begun = replace(begun, position=position, attitude=attitude)
            if np.any(failed):
                problems[_UNSETTLED.format(name)] = failed
        pack_motion(record, body, begun, masses[name])
        _pack_extent(record, body, own, has_obstacles)
    return problems


def _pack_extent(record: Record, body: Body, carried: list[Piece], has_obstacles: bool) -> None:
    com = body.mass_properties()[1]
    vertices = pack_hull(record, body) if body.hull or (body.size is not None and has_obstacles) else []
    reaches = [_reach(contact, com) for contact in body.contacts.values()]
    if crushes := [part.crush.depth for part in (*body.contacts.values(), body.hull) if part and part.crush]:
        record.set(crushable=vectors.largest(crushes))
    reaches += [*map(vectors.norm, vertices), *(piece.reach(com) for piece in carried)]
    record.set(reach=vectors.largest(reaches))
    record.set(carries_obstacle=any(piece.obstacle for piece in carried))
    pack_bulk(record, body)
    if len(body.contacts) == len(reaches) == 1 and (wheel := next(iter(body.contacts.values()))).axis is not None:
        axle = vectors.unit(wheel.axis)
        centred = vectors.norm(vectors.cross(vectors.subtract(wheel.at, com), axle)) < 1e-12
        record.set(round_B=vectors.scale(axle, 1.0 * centred))


def _reach(contact: Contact, com: vectors.Vector) -> Number:
    if contact.form == "ball":
        return vectors.norm(vectors.subtract(contact.at, com)) + contact.radius
    outline = outline_of(contact)
    return vectors.norm(vectors.subtract(outline.origin, com)) + outline.size


def _pack_passing(engine: Record, scenario: Scenario) -> None:
    """List for each body those that it never meets."""
    places, passed = {name: place for place, name in enumerate(scenario.bodies)}, defaultdict(list)
    pairs = [(name, other) for name, body in scenario.bodies.items() for other in body.passes_through]
    guided = (joint for joint in scenario.joints.values() if not (joint.has_length or joint.releases))
    for name, other in pairs + [(joint.body, joint.to) for joint in guided if joint.to]:
        passed[places[name]].append(places[other])
        passed[places[other]].append(places[name])
    welded: dict[str | None, list[str]] = defaultdict(list)
    for joint in scenario.joints.values():
        if joint.kind == "weld" and not joint.releases:
            welded[joint.to].append(joint.body)
            welded[joint.body].append(joint.to or joint.body)
    fixed = list(welded.pop(None, ()))
    for name in fixed:  # What cannot move, such as a robot's base, may be let into the floor.
        passed[places[name]].append(-1)
        fixed += welded.pop(name, ())
    for place, others in passed.items():
        engine.records("bodies")[place].add_values("adjoining", others)


def _number_parts(engine: Record) -> None:
    bodies, features = engine.records("bodies"), 0
    for index, body in enumerate(bodies):
        body.set(index=index, first_feature=features)
        features += max(
            len(body.records("contacts")), *(len(hull.records("edges")) for hull in body.records("hulls")), 0
        )
    contacts = [contact for body in bodies for contact in body.records("contacts")]
    for index, contact in enumerate(contacts):
        contact.set(index=index)
    engine.add_references("sweep_order", bodies)
    engine.set(has_hulls=any(body.records("hulls") for body in bodies))


def _pack_surfaces(engine: Record, scenario: Scenario, by_owner: list[list[Piece]], names: Names) -> None:
    every = [piece for own in by_owner for piece in own]
    records, first, has_roads = engine.add_records("surfaces", len(every)), 0, False
    centres = [ZERO, *(body.mass_properties()[1] for body in scenario.bodies.values())]
    for number, (owner, own) in enumerate(zip([engine["world"], *engine.records("bodies")], by_owner, strict=True)):
        owner.share_records("surfaces", records[first : first + len(own)])
        has_siblings = len({piece.name for piece in own}) > 1
        has_roads |= has_siblings
        for index, (piece, near) in enumerate(zip(own, neighbours(own), strict=True), first):
            records[index].set(has_siblings=has_siblings).add_references(
                "neighbours", [records[first + i] for i in near]
            )
            road = piece.road and f"{number} {piece.road}"
            pack_surface(
                records[index].set(owner=owner, index=index, moves=number > 0),
                piece._replace(road=road),
                centres[number],
                names,
            )
        first += len(own)
    planes = [record for record, piece in zip(records, every, strict=True) if piece.shape == codes.PLANE]
    engine.add_references("boundless", planes)
    has_spheres = len(scenario.bodies) > 1 and any(
        np.any(contact.radius > 0) for body in scenario.bodies.values() for contact in body.contacts.values()
    )
    engine.set(has_roads=has_roads, culls=has_spheres or len(planes) < len(every))
    bare = any(body.hull is None for body in scenario.bodies.values())
    engine.set(may_trespass=len(scenario.bodies) > 1 or (bare and len(every) > 0))
