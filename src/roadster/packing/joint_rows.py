"""The rows of the constraint solver that each joint has."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from roadster.elements.element import Part
from roadster.engine.codes import FAR
from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.masses import Carrier
from roadster.scenario import Scenario

_ALL, _ACROSS, _ONE = (1.0, 1.0, 1.0), (0.0, 1.0, 1.0), (1.0, 0.0, 0.0)
# The equations that each kind holds: about its point, and about its turning.
_HELD = {
    "hinge": (_ALL, _ACROSS),
    "slider": (_ACROSS, _ALL),
    "cylinder": (_ACROSS, _ACROSS),
    "universal": (_ALL, _ONE),
    "ball": (_ALL, None),
    "weld": (_ALL, _ALL),
    "rod": (_ONE, None),
}
_SLACK = 1e-9  # of a free body's give: enough to make redundant rows distinct, and far above rounding
_MOMENTS_LAST = 1e3  # Where forces or moments could carry a load, forces do: two hinges hold a door by a couple.


class ExactRow(NamedTuple):
    record: Record
    used: vectors.Vector  # one for each of its three equations that it has
    heft: Number


def pack_joint_rows(
    solver: Record, scenario: Scenario, joints: Mapping[str, Part], carriers: Mapping[str, Carrier]
) -> dict[str, dict[str, ExactRow]]:
    """Returns each joint's exact rows, by their fields, in the order in which they are eliminated."""
    exact = {name: _exact_fields(part) for name, part in joints.items()}
    giving = {name: _giving_fields(part) for name, part in joints.items()}
    count = sum(map(len, exact.values()))
    rows = solver.add_records("joint_rows", count + sum(map(len, giving.values())))
    solver.set(jointed=bool(rows)).share_records("exact_rows", rows[:count])
    exact_rows, giving_rows = iter(rows[:count]), iter(rows[count:])
    masses, lengths = ([getattr(carrier, key) for carrier in carriers.values()] for key in ("mass", "length"))
    typical_mass, typical_length = _middle(masses), _middle(lengths)
    found: dict[str, dict[str, ExactRow]] = {}
    for name, (record, joint, _) in joints.items():
        ends = [carriers[end] for end in (joint.body, joint.to) if end]
        mass, length = np.minimum(ends[0].mass, ends[-1].mass), np.minimum(ends[0].length, ends[-1].length)
        sizes = {False: {"heft": mass, "length": 1.0}, True: {"heft": mass * length**2, "length": length}}
        record.set(**sizes[joint.kind == "hinge"])
        found[name] = {}
        for field, used in exact[name].items():
            turns = field == "turn_row" or (field == "gear_row" and joint.kind == "hinge")
            slack = _SLACK / typical_mass * (_MOMENTS_LAST / typical_length**2 if turns else 1.0)
            braces = any(end.held and end.thin for end in ends) or field == "gear_row"
            row = next(exact_rows).set(exact=True, braces=braces, slack=slack, **sizes[turns])
            record.set(**{field: row})
            found[name][field] = ExactRow(row, used, sizes[turns]["heft"])
        for holder, field in giving[name]:
            row = next(giving_rows).set(restitution=joint.restitution, **sizes[joint.kind == "hinge"])
            holder.set(**{field: row.start(last_impact=-FAR, closing=0, loaded=0)})
        record.set(holds_point="point_row" in exact[name], holds_turn="turn_row" in exact[name])
    return found


def _middle(values: list[Number]) -> Number:
    return np.sqrt(vectors.largest(values) / vectors.largest([1 / value for value in values]))


def _exact_fields(part: Part) -> dict[str, vectors.Vector]:
    point, turn = _HELD.get(part.keys.kind, (None, None))
    fields = {"turn_row": turn, "point_row": point, "gear_row": part.keys.follows and _ONE}
    return {field: used for field, used in fields.items() if used}


def _giving_fields(part: Part) -> list[tuple[Record, str]]:
    record, joint, _ = part
    wanted = (
        (record, "stop_row", joint.event),
        (record["friction"], "row", np.any(joint.friction > 0)),
        (record["motor"], "row", any(command.speed is not None for command in joint.commands.values())),
    )
    for clutch, _, present in wanted[1:]:
        clutch.set(present=present)
    return [(holder, field) for holder, field, present in wanted if present]
