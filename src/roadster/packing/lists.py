"""The engine's lists of tracks and signals: those that are always there, and room for its pairs'."""

from typing import TYPE_CHECKING

from roadster.elements.element import gauge
from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.engine.registry import WORKS
from roadster.packing.arena import Record
from roadster.packing.bodies import STATES
from roadster.packing.elements import Sites
from roadster.packing.settings import gauge_slack
from roadster.packing.surfaces import Piece
from roadster.packing.vectors import ZERO
from roadster.scenario import Scenario

if TYPE_CHECKING:
    from roadster.packing.laws import PackedLaws

_WORK_UNIT = 10.0  # J/kg: the error allowed in work is that of lifting everything by the error allowed in position
_ALWAYS_SHOWN = WORKS.index("custom") + 1  # later terms have a column only where their element is present
_PAIRS_PER_CONTACT, _PAIRS_FOR_HULLS = 8, 1000  # near at one time, beyond which steps are shortened
_PEAK_FLOORS = {"peak_force": 1.0, "peak_load": 1e-3, "peak_depth": 1e-4, "peak_tilt": 1e-6}  # in SI


def budget_pairs(engine: Record, by_owner: list[list[Piece]], for_solids: int, runs: int) -> int:
    """Returns the room for every pair with a plane, and for as many near solids as can reasonably be."""
    bodies, every = engine.records("bodies"), [piece for own in by_owner for piece in own]
    contacts = sum(len(body.records("contacts")) for body in bodies)
    hull_edges = sum(len(hull.records("edges")) for body in bodies for hull in body.records("hulls"))
    planes = sum(piece.shape == codes.PLANE for piece in every)
    near = (len(every) - planes) * (contacts + 400 * hull_edges) + (contacts**2 if len(bodies) > 1 else 0)
    budget = _PAIRS_PER_CONTACT * contacts + (_PAIRS_FOR_HULLS if hull_edges else 0)
    room = 2 * LANES * budget  # The last step's pairs are still there while the next step's are chosen.
    if for_solids:
        budget += for_solids
        engine.set(pair_budget=budget)
        return planes * (contacts + hull_edges + for_solids // 3) + 2 * min(runs, LANES) * budget
    engine.set(pair_budget=budget if near > room else codes.FAR)
    return planes * (contacts + hull_edges) + min(near, room) + 1


def pack_tracks(
    engine: Record, scenario: Scenario, sites: Sites, laws: "PackedLaws", posed: list[Record], room: int
) -> None:
    """The `posed` tracks follow from joints. Positions among them are integrated too, which bounds each step's path."""
    bodies, works = engine.records("bodies"), engine.add_records("works", -(-len(WORKS) // 3))
    unit = _WORK_UNIT * sum(body.mass_properties()[0] for body in scenario.bodies.values())
    used = {WORKS.index(work) // 3 for site in sites.values() for work in site.element.entry.works}
    integrals = [works[place].start(start=ZERO).set(unit=unit, relative=1.0) for place in sorted(used)]
    integrals += [body["turns"] for body in bodies]
    follows = {track.offset for track in posed}
    states = [track for body in bodies for name in STATES if (track := body[name]).offset not in follows]
    for site in sites.values():
        integrals += site.integrals
        states += site.states
    # An integral that a formula reads must be known inside a step.
    states += [track for track in integrals if laws.reads(track)]
    integrals = [track for track in integrals if not laws.reads(track)] + laws.integrals
    integrals += [body["position"] for body in bodies if body["position"].offset in follows]
    start = engine.add_references("tracks", integrals + states, room + 1)
    engine.point("states", start + len(integrals), len(states), room + 1)
    engine.set(own_states=len(states))


def pack_signals(engine: Record, scenario: Scenario, sites: Sites, laws: "PackedLaws", room: int) -> None:
    guards, slack = [*laws.guards], gauge_slack(scenario.run)
    gauges = [gauge(engine["peak_kinetic"], codes.FAR, 1.0)]  # only a scale, so read at the ends of steps
    if scenario.world.atmosphere:
        gauges.append(gauge(engine["air"]["margin"], 1e-2, 100.0))
    for body in engine.records("bodies"):
        gauges += [gauge(body[name], slack, floor) for name, floor in _PEAK_FLOORS.items()]
    for site in sites.values():
        guards += site.guards
        gauges += site.gauges
    gauges += laws.gauges
    engine.add_references("guards", guards, 4 * room)
    engine.add_references("gauges", gauges, room)
    engine.set(own_guards=len(guards), own_gauges=len(gauges))


def work_words(engine: Record, sites: Sites, field: str) -> dict[str, int]:
    """Where a field of its track holds each term of the ledger that a result shows."""
    words = [word for track in engine.records("works") for word in track.words(field)]
    used = {work for site in sites.values() for work in site.element.entry.works}
    return {work: words[place] for place, work in enumerate(WORKS) if place < _ALWAYS_SHOWN or work in used}
