"""The engine's lists of tracks and signals: those that are always there, and room for its pairs'."""

from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.packing.arena import Record
from roadster.packing.bodies import INTEGRALS, STATES
from roadster.packing.settings import gauge_slack, has_extras
from roadster.packing.surfaces import Piece
from roadster.packing.vectors import ZERO
from roadster.scenario import Scenario

_WORK_UNIT = 10.0  # J/kg: the error allowed in work is that of lifting everything by the error allowed in position
_PAIRS_PER_CONTACT, _PAIRS_FOR_HULLS = 8, 1000  # near at one time, beyond which steps are shortened
_PEAK_FLOORS = {"peak_force": 1.0, "peak_load": 1e-3, "peak_depth": 1e-4}  # m/s^2, N and m


def budget_pairs(engine: Record, by_owner: list[list[Piece]]) -> int:
    """Returns the room for every pair with a plane, and for as many near solids as can reasonably be."""
    bodies, every = engine.records("bodies"), [piece for own in by_owner for piece in own]
    contacts = sum(len(body.records("contacts")) for body in bodies)
    hull_edges = sum(len(hull.records("edges")) for body in bodies for hull in body.records("hulls"))
    planes = sum(piece.shape == codes.PLANE for piece in every)
    near = (len(every) - planes) * (contacts + 400 * hull_edges) + (contacts**2 if len(bodies) > 1 else 0)
    budget = _PAIRS_PER_CONTACT * contacts + (_PAIRS_FOR_HULLS if hull_edges else 0)
    room = 2 * LANES * budget  # The last step's pairs are still there while the next step's are chosen.
    engine.set(pair_budget=budget if near > room else codes.FAR)
    return planes * (contacts + hull_edges) + min(near, room) + 1


def pack_tracks(engine: Record, scenario: Scenario, room: int) -> None:
    bodies = engine.records("bodies")
    total_mass = sum(body.mass_properties()[0] for body in scenario.bodies.values())
    works = [engine[name].start(start=ZERO) for name in ("work_pushes", "work_contacts", "work_others")]
    integrals = [work.set(unit=_WORK_UNIT * total_mass, relative=1.0) for work in works[: 2 + has_extras(scenario)]]
    for record in bodies:
        integrals += [record[name] for name in (INTEGRALS if record.records("thrusters") else INTEGRALS[:1])]
    states = [body[name] for body in bodies for name in STATES]
    start = engine.add_references("tracks", integrals + states, room + 1)
    engine.point("states", start + len(integrals), len(states))
    engine.add_references("sampled_tracks", [body[name] for body in bodies for name in ("position", "velocity")])
    engine.set(own_states=len(states))


def pack_signals(engine: Record, scenario: Scenario, room: int) -> None:
    bodies, slack = engine.records("bodies"), gauge_slack(scenario.run)
    guards = [fan[name] for body in bodies for fan in body.records("fans") for name in ("reach_guard", "facing_guard")]
    gauges = [_gauge(engine["peak_kinetic"], codes.FAR, 1.0)]  # only a scale, so read at the ends of steps
    for record, body in zip(bodies, scenario.bodies.values(), strict=True):
        thrusters = zip(record.records("thrusters"), body.thrusters.values(), strict=True)
        guards += [place["guard"] for place, thruster in thrusters if thruster.limit is not None]
        gauges += [_gauge(record[name], slack, floor) for name, floor in _PEAK_FLOORS.items()]
        for wing in (wing for aero in record.records("aeros") for wing in aero.records("wings")):
            gauges += [_gauge(wing[name], 1e-3, 1.0) for name in ("polar_margin", "deflection_margin")]
    engine.add_references("guards", guards, 3 * room)
    engine.add_references("gauges", gauges, room)
    engine.set(own_guards=len(guards), own_gauges=len(gauges))


def _gauge(peak: Record, slack: float, floor: float) -> Record:
    return peak["gauge"].set(extreme=peak["extreme"].start(value=codes.FAR), slack=slack, floor=floor)
