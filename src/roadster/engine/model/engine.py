"""The record that holds all the others."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.model.air import Air
from roadster.engine.model.body import Body
from roadster.engine.model.constraints import Solver
from roadster.engine.model.implicit import Stiffness, System
from roadster.engine.model.laws import Laws
from roadster.engine.model.links import Tree
from roadster.engine.model.shapes import Surface
from roadster.engine.model.signals import Method, Peak, Track
from roadster.engine.model.tape import Tape
from roadster.engine.registry import ELEMENTS

if TYPE_CHECKING:
    from roadster.engine.elements.joints import Joint
    from roadster.engine.jit.lanes import Lanes, Mask, Vec3
    from roadster.engine.model.pair import Pair
    from roadster.engine.model.parts import Contact
    from roadster.engine.model.signals import Signal
    from roadster.engine.model.solids import Crush, Feature
    from roadster.engine.model.tanks import Tankage
    from roadster.engine.model.timing import Command, Event, Trigger


class Engine(Struct, more={entry.name: f"Table[Ref[{entry.record}]]" for entry in ELEMENTS}):
    if TYPE_CHECKING:  # The constraint solver works on these too.
        joints: Table[Joint]
        crush: Table[Crush]
        tanks: Table[Tankage]

    method: Method
    stiffness: Stiffness
    systems: Table[System]  # none until a run turns stiff
    listener: int  # the address of a Python function to call during a long pass, or zero
    duration: Lanes  # an event that stops the run shortens it
    tolerance: Lanes
    max_step: Lanes
    sharpness: Lanes  # one over the distance within which a switch is located
    gauge_slack: float
    gravity: Lanes
    air: Air
    steady_wind: Vec3
    seed: Lanes
    ghost: bool  # obstacles are measured but not struck
    culls: bool
    has_roads: bool
    may_trespass: bool  # some body could go into a surface or another body unopposed
    has_hulls: bool
    has_solids: bool
    has_resistance: bool
    has_feedback: bool
    step_limit: float
    pair_budget: float  # pairs that a lane may want, besides those with planes
    world: Body
    no_surface: Surface  # stands in for one in a pair of spheres
    bodies: Table[Body]
    surfaces: Table[Surface]  # the world's come first
    triggers: Table[Trigger]
    contacts: Table[Ref[Contact]]
    sweep_order: Table[Ref[Body]]
    boundless: Table[Ref[Surface]]
    works: Table[Track]  # the ledger
    peak_kinetic: Peak
    tracks: Table[Ref[Track]]
    states: Table[Ref[Track]]  # the tail of `tracks`: those that forces depend on
    guards: Table[Ref[Signal]]
    gauges: Table[Ref[Signal]]
    own_states: int  # how many of each list are not the pairs'
    own_guards: int
    own_gauges: int
    pairs: Table[Ref[Pair]]  # by key; past its end lie the spare ones
    pool: Table[Pair]
    trial: Table[Pair]  # one, to measure features that may be near
    candidates: Table[Feature]
    rigid_pairs: Table[Ref[Pair]]
    solver: Solver
    tree: Tree
    laws: Laws
    live: Table[Ref[Command]]  # by index
    block: Table[float]  # all of this memory
    reset_words: Table[int]  # what a new run sets, the same for all runs
    reset_values: Table[float]
    varied_words: Table[int]  # and what differs by run
    varied_values: Table[float]
    runs: int
    outcome_words: Table[int]  # what is copied out when a run ends
    outcomes: Table[float]
    mirrored: bool  # one run fills every lane, and is recorded
    sample_times: Table[float]
    sample_words: Table[int]
    samples: Table[float]  # a row for each word, padded by LANES
    omitted: int  # what samples do without: nothing, FORCES, or FORCES_AND_SPEEDS
    detailed: bool  # samples need the modes as well as the state; if not, they need only
    sampled_tracks: Table[Ref[Track]]  # these tracks,
    sampled_bodies: Table[Ref[Body]]  # and these bodies' attitudes
    tape: Tape
    events: Table[Event]

    pool_used: int
    roads: float  # how many have been numbered
    planes_watched: bool
    event_count: int
    sample_count: int
    sampling: bool
    next_run: int
    waited: int  # steps for which a lane has stood free
    finished_runs: int
    spent: int  # nanoseconds since Python's last turn, roughly
    halt: int  # a status that stops every lane
    resting: bool  # some rigid contact is closed
    interpolating: bool  # the step's interpolant is ready
    thrusting: bool
    triggered: bool  # an event has changed the commands' timing
    run: Lanes
    running: Mask
    fresh: Mask  # the run has only just been loaded
    stale: Mask  # the state or the modes changed since the last evaluation
    busy: Mask  # lanes whose evaluation will be used
    status: Lanes
    culprit: Vec3  # names of the two parts, and the depth, of a start inside a surface
    culprit_body: Lanes
    time: Lanes
    step: Lanes
    proposal: Lanes
    trend: Lanes  # the step that the last accepted one's error asked for
    cap: Lanes  # limits on the step: from the state,
    stride: Lanes  # and from the choice of pairs
    roam: Lanes  # the most that any body's allowance may be
    recent: Lanes  # about the longest that a step has lately lasted
    pairs_left: Lanes
    next_break: Lanes
    next_tick: Lanes
    pause: Lanes  # when Python next has its turn at the inputs; infinite unless the runs are stepped
    rejected: Mask
    steps: Lanes
    attempts: Lanes
    checkpoint: Lanes  # the time when its pace was last judged
    stalls: Lanes  # events in a row that took no time
    wind: Vec3
    kinetic: Lanes
    potential: Lanes
    spring: Lanes
    first_energy: Vec3  # those three at the start
    last_energy: Vec3  # and at the last restart
    work_impact: Lanes
    jolt_time: Lanes  # of the last impact that was not gentle
    work_edge: Lanes
    probe_time: Lanes  # for evaluations asked for from outside

    scratch = (
        *("method", "world", "no_surface", "sweep_order", "boundless", "states", "guards", "gauges", "pool", "block"),
        *("reset_words", "reset_values", "varied_words", "varied_values", "outcome_words", "outcomes", "events"),
        *("sample_times", "sample_words", "samples", "sample_count", "detailed", "sampled_tracks", "sampled_bodies"),
        *("tape", "stiffness", "systems", "listener", "spent", "trial", "candidates", "tree", "omitted"),
    )
