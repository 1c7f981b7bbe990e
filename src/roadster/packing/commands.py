"""Commands and gusts as the engine's one-part commands, grouped by the event that they wait for."""

import math
from typing import NamedTuple

import numpy as np

from roadster.engine import codes
from roadster.packing import vectors
from roadster.packing.arena import Names, Record
from roadster.scenario import Body, Command, Gust, Scenario

_PART_FIELDS = {"thrust": "thruster", "drive": "contact", "brake": "contact", "suction": "fan", "deflect": "wing"}

Cue = tuple[str, str] | None
"""A body's name and the `after` text, or None for the start of the run."""


class _Row(NamedTuple):
    source: Command | Gust
    owner: Record
    body: Body | None = None
    part: Record | None = None


def parts_of(record: Record, body: Body) -> dict[str, Record]:
    """The record of each of a body's contacts, thrusters, fans and wings."""
    parts: dict[str, Record] = {}
    for table in ("contacts", "thrusters", "fans"):
        parts.update(zip(getattr(body, table), record.records(table), strict=True))
    if body.aero:
        parts.update(zip(body.aero.wings, record.records("aeros")[0].records("wings"), strict=True))
    return parts


def pack_commands(engine: Record, scenario: Scenario, names: Names) -> dict[Cue, Record]:
    """Returns the trigger of each cue."""
    groups: dict[Cue, list[_Row]] = {None: [_Row(gust, engine["world"]) for gust in scenario.world.gusts.values()]}
    owners = dict(zip(scenario.bodies, engine.records("bodies"), strict=True))
    for name, body in scenario.bodies.items():
        parts = parts_of(owners[name], body)
        for command in body.all_commands().values():
            targets = [parts[part] for part in body.targets(command)]
            rows = [_Row(command, owners[name], body, part) for part in targets] or [_Row(command, owners[name], body)]
            groups.setdefault((name, command.after) if command.after else None, []).extend(rows)
        if body.control and body.control.after:
            groups.setdefault((name, body.control.after), [])
    triggers = dict(zip(groups, engine.add_records("triggers", len(groups)), strict=True))
    by_body: dict[str, list[Record]] = {}
    count = 0
    for cue, rows in groups.items():
        trigger = triggers[cue].start(time=math.inf if cue else 0.0, cursor=0.0)
        if cue:
            kind, _, part = cue[1].partition(":")
            meant = -1 if not part else codes.HULL if part == "hull" else names.number(part)
            by_body.setdefault(cue[0], []).append(trigger.set(kind=codes.EVENT_KINDS.index(kind), part=meant))
        _pack_group(trigger, rows, count)
        count += len(rows)
    for name, own in by_body.items():
        owners[name].share_records("triggers", own)
    engine.table("live", 0, room=count)
    return triggers


def _pack_group(trigger: Record, rows: list[_Row], first_index: int) -> None:
    for index, (record, row) in enumerate(zip(trigger.add_records("commands", len(rows)), rows, strict=True)):
        start, end = row.source.window()
        record.set(index=first_index + index, owner=row.owner, trigger=trigger, start=start, end=end, level=1.0)
        record.set(edge=np.minimum(row.source.edge, (end - start) / 2))
        if isinstance(row.source, Gust):
            record.set(action=codes.GUST, value=row.source.velocity)
        else:
            _pack_action(record, row.source, row)
    starts = [row.source.start for row in rows]
    if any(map(np.ndim, starts)):
        trigger.add_values("order", list(np.argsort(np.broadcast_arrays(*starts), axis=0, kind="stable").astype(float)))
    else:
        trigger.add_values("order", np.argsort(starts, kind="stable").tolist())


def _pack_action(record: Record, command: Command, row: _Row) -> None:
    action = command.action
    value = getattr(command, action)
    record.set(action=codes.ACTIONS.index(action), in_body_frame=command.frame == "body")
    record.set(value=value if isinstance(value, tuple) else (value, 0.0, 0.0))
    if row.part:
        record.set(**{_PART_FIELDS[action]: row.part})
    if command.at is not None and row.body:
        record.set(arm_B=vectors.subtract(command.at, row.body.mass_properties()[1]))
    if command.wave:
        record.set(waves=True, frequency=math.tau / command.wave.period, phase=command.wave.phase)
    if command.curve:
        record.add_values("times", command.curve.times)
        record.add_values("levels", command.curve.values)
