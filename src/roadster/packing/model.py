"""A whole scenario, for one run or many, as the block of words that the engine starts from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.methods import HIGH_ORDER_BELOW, TABLEAUS, Rows
from roadster.engine.model import Engine
from roadster.packing import vectors
from roadster.packing.arena import Arena, Names, Number, Record
from roadster.packing.bodies import INTEGRALS, STATES, or_else, pack_controller, pack_motion, pack_parts
from roadster.packing.commands import Cue, pack_commands
from roadster.packing.hulls import pack_hull
from roadster.packing.settling import settle
from roadster.packing.surfaces import Piece, pack_surface, pieces
from roadster.packing.vectors import IDENTITY, ZERO
from roadster.scenario import DEFAULT_TOLERANCE, Body, Run, Scenario

SWITCH_PRECISION = 0.01
"""Switches are located within this many metres for each unit of tolerance, and never closer than a picometre."""

CUSTOM_STEP = 0.01
"""The longest step, in seconds, beside a user's force: the engine cannot know where that switches on."""

_STEPS_PER_WAVE = 8
_WORK_UNIT = 10.0  # J/kg: the error allowed in work is that of lifting everything by the error allowed in position
_FIRST_STEP = 0.01  # seconds
_SPARE_PAIRS = 4000  # near solids, at one time, beyond 64 for each contact


@dataclass(frozen=True)
class Model:
    scenario: Scenario
    engine: Record
    template: NDArray[np.float64]
    size: int  # with the scratch space that follows the template
    varied: NDArray[np.float64]  # a row for each run
    names: Names
    triggers: dict[Cue, Record]
    pair_limit: int
    problems: dict[str, Any]  # for each fault, the runs that cannot start

    @property
    def bodies(self) -> dict[str, Record]:
        return dict(zip(self.scenario.bodies, self.engine.records("bodies"), strict=True))


def pack(scenario: Scenario, nominal: Scenario, count: int = 1, seed: Number = None, ghost: bool = False) -> Model:
    """`scenario` is what happens and `nominal` what controllers believe. Their numbers may be arrays of `count`."""
    arena, names, problems = Arena(), Names(codes.FIXED_NAMES), {}
    engine = Record(arena, Engine, arena.reserve(Engine.words))
    with np.errstate(all="ignore"):
        _pack_run(engine, scenario)
        engine.set(seed=or_else(seed, scenario.run.seed), ghost=ghost)
        ground = list(pieces(scenario.surfaces, on_body=False))
        records = engine.add_records("bodies", len(scenario.bodies))
        carried = [list(pieces(body.surfaces, on_body=True)) for body in scenario.bodies.values()]
        has_obstacles = any(getattr(piece.source, "obstacle", False) for own in (ground, *carried) for piece in own)
        for record, own, (name, body) in zip(records, carried, scenario.bodies.items(), strict=True):
            position, attitude = body.position, body.attitude
            if body.settled:
                position, attitude, failed = settle(body, scenario.world.gravity, ground)
                if np.any(failed):
                    problems[_UNSETTLED.format(name)] = failed
            pack_motion(record, body, position, attitude)
            pack_parts(record, body, nominal.bodies[name], names)
            _pack_extent(record, body, own, has_obstacles)
        _number_parts(engine)
        _pack_surfaces(engine, scenario, [ground, *carried], names)
        triggers = pack_commands(engine, scenario, names)
        for record, (name, body) in zip(records, scenario.bodies.items(), strict=True):
            if body.control:
                (controller,) = record.add_records("controllers", 1)
                controller.set(trigger=triggers[(name, body.control.after) if body.control.after else None])
                pack_controller(controller, body.control, nominal.bodies[name], nominal.world.gravity)
            for custom, force in zip(
                record.add_records("customs", len(body.forces)), body.forces.values(), strict=True
            ):
                custom.set(in_body_frame=force.frame == "body")
    pair_limit = _pair_limit(engine, [ground, *carried])
    _pack_lists(engine, scenario, pair_limit)
    for name, values in (
        ("reset_words", arena.resets),
        ("reset_values", arena.resets.values()),
        ("varied_words", arena.varied),
    ):
        engine.add_values(name, list(values))
    filled = arena.size
    for name in ("pairs", "rigid_pairs", "solving"):
        engine.table(name, 0, room=pair_limit)
    engine.table("pool", pair_limit)
    engine.point("words", 0, arena.size)
    varied = np.stack(list(arena.varied.values()), axis=1) if arena.varied else np.empty((count, 0))
    return Model(scenario, engine, arena.template(filled), arena.size, varied, names, triggers, pair_limit, problems)


_UNSETTLED = (
    "bodies.{}.settled = true finds no rest: it needs a plane, box top or cavity floor under the body, and supports "
    "on all sides of its centre of mass. Add them, or give its position."
)


def tolerance_of(run: Run) -> Number:
    return or_else(run.tolerance, DEFAULT_TOLERANCE)


def _padded(rows: Rows) -> list[float]:
    return [weight for row in rows for weight in (*row, *(0.0,) * (16 - len(row)))]


def _pack_run(engine: Record, scenario: Scenario) -> None:
    run, world, bodies = scenario.run, scenario.world, scenario.bodies.values()
    tolerance = float(np.min(tolerance_of(run)))  # A batch holds one tolerance and one step.
    adaptive = codes.ADAPTIVE_8 if tolerance < HIGH_ORDER_BELOW else codes.ADAPTIVE_5
    kind = {"adaptive": adaptive, "rk4": codes.RK4, "classroom": codes.CLASSROOM}[run.method]
    tableau, method = TABLEAUS[kind], engine["method"]
    method.set(kind=kind, stages=tableau.stages, all_stages=len(tableau.weights), step=np.min(or_else(run.step, 0.0)))
    method.add_values("nodes", [math.fsum(row) for row in tableau.weights])
    for name, rows in (
        ("weights", tableau.weights),
        ("error_weights", tableau.errors),
        ("dense_weights", tableau.dense),
    ):
        method.add_values(name, _padded(rows))

    has_custom = any(body.forces for body in bodies)
    max_step = or_else(run.max_step, CUSTOM_STEP if has_custom and kind == adaptive else math.inf)
    for command in (command for body in bodies for command in body.commands.values()):
        if command.wave and kind == adaptive:
            max_step = np.minimum(max_step, command.wave.period / _STEPS_PER_WAVE)
    engine.set(duration=run.duration, tolerance=tolerance, max_step=max_step, gauge_slack=max(10 * tolerance, 1e-7))
    engine.set(sharpness=1 / max(SWITCH_PRECISION * tolerance, 1e-12), gravity=world.gravity, steady_wind=world.wind)
    standard = isinstance(world.air_density, str)
    engine.set(standard_air=standard, air_density=0.0 if standard else world.air_density)
    engine.set(has_extras=has_custom or any(body.fans or body.aero for body in bodies))
    engine.set(has_feedback=any(body.control for body in bodies))
    engine.start(time=0.0, status=0.0, culprit=ZERO, proposal=or_else(run.step, _FIRST_STEP), cap=math.inf)
    engine.set(stride=math.inf)
    engine.start(next_break=0.0, next_tick=math.inf, rejected=0, steps=0.0, attempts=0.0, stalls=0.0)
    engine.start(work_impact=0.0, work_edge=0.0)
    engine["world"].set(index=-1, R=IDENTITY)
    engine["no_surface"].set(owner=engine["world"], shape=-1)


def _pack_extent(record: Record, body: Body, carried: list[Piece], has_obstacles: bool) -> None:
    com = body.mass_properties()[1]
    vertices = pack_hull(record, body) if body.hull or (body.size is not None and has_obstacles) else []
    reaches = [vectors.norm(vectors.subtract(contact.at, com)) + contact.radius for contact in body.contacts.values()]
    reaches += [*map(vectors.norm, vertices), *(piece.reach(com) for piece in carried)]
    record.set(reach=vectors.largest(reaches))
    record.set(carries_obstacle=any(getattr(piece.source, "obstacle", False) for piece in carried))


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
    engine.add_references("contacts", contacts)
    engine.add_references("sweep_order", bodies)
    engine.set(has_hulls=any(body.records("hulls") for body in bodies))


def _pack_surfaces(engine: Record, scenario: Scenario, by_owner: list[list[Piece]], names: Names) -> None:
    every = [piece for own in by_owner for piece in own]
    records, first = engine.add_records("surfaces", len(every)), 0
    centres = [ZERO, *(body.mass_properties()[1] for body in scenario.bodies.values())]
    for number, (owner, own) in enumerate(zip([engine["world"], *engine.records("bodies")], by_owner, strict=True)):
        owner.share_records("surfaces", records[first : first + len(own)])
        for index, piece in enumerate(own, first):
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
    engine.set(has_roads=any(piece.road for piece in every), culls=has_spheres or len(planes) < len(every))


def _pair_limit(engine: Record, by_owner: list[list[Piece]]) -> int:
    bodies, every = engine.records("bodies"), [piece for own in by_owner for piece in own]
    contacts = sum(len(body.records("contacts")) for body in bodies)
    hull_edges = sum(len(hull.records("edges")) for body in bodies for hull in body.records("hulls"))
    planes = sum(piece.shape == codes.PLANE for piece in every)
    near = (len(every) - planes) * (contacts + 400 * hull_edges) + (contacts**2 if len(bodies) > 1 else 0)
    return planes * (contacts + hull_edges) + min(near, _SPARE_PAIRS + 64 * contacts) + 1


def _pack_lists(engine: Record, scenario: Scenario, room: int) -> None:
    """The tracks and signals that are always there. The engine appends its pairs'."""
    bodies = engine.records("bodies")
    works = [engine[name].start(start=ZERO) for name in ("work_pushes", "work_contacts", "work_others")]
    total_mass = sum(body.mass_properties()[0] for body in scenario.bodies.values())
    integrals = [work.set(unit=_WORK_UNIT * total_mass, relative=1.0) for work in works]
    if not engine.arena.integers[engine.word("has_extras")]:
        integrals.pop()
    for record, body in zip(bodies, scenario.bodies.values(), strict=True):
        integrals += [record[name] for name in (INTEGRALS if body.thrusters else INTEGRALS[:1])]
    states = [body[name] for body in bodies for name in STATES]
    start = engine.add_references("tracks", integrals + states, room + 1)
    engine.point("states", start + len(integrals), len(states))
    engine.add_references("sampled_tracks", [body[name] for body in bodies for name in STATES[:2]])

    guards = [fan[name] for body in bodies for fan in body.records("fans") for name in ("reach_guard", "facing_guard")]
    slack = engine.arena.floats[engine.word("gauge_slack")]
    peaks = [(engine["peak_kinetic"], codes.FAR, 1.0)]
    for record, body in zip(bodies, scenario.bodies.values(), strict=True):
        thrusters = zip(record.records("thrusters"), body.thrusters.values(), strict=True)
        guards += [place["guard"] for place, thruster in thrusters if thruster.limit is not None]
        peaks += [
            (record["peak_force"], slack, 1.0),
            (record["peak_load"], slack, 1e-3),
            (record["peak_depth"], slack, 1e-4),
        ]
        for wing in (wing for aero in record.records("aeros") for wing in aero.records("wings")):
            peaks += [(wing[name], 1e-3, 1.0) for name in ("polar_margin", "deflection_margin")]
    for peak, slack, floor in peaks:
        peak["gauge"].set(extreme=peak["extreme"].start(value=codes.FAR), slack=slack, floor=floor)
    engine.add_references("guards", guards, 3 * room)
    engine.add_references("gauges", [peak["gauge"] for peak, _, _ in peaks], room)
    engine.set(own_states=len(states), own_guards=len(guards), own_gauges=len(peaks))
