"""Commands and gusts as the engine's one-part commands, grouped by the event that they wait for."""

import math
from typing import Any, NamedTuple

import numpy as np

from roadster.elements.element import Site
from roadster.elements.registry import orders
from roadster.engine import codes
from roadster.packing.arena import Names, Record
from roadster.packing.elements import Sites
from roadster.scenario import Scenario
from roadster.scenario.formulas import Law
from roadster.scenario.problems import KeyPath

Cue = tuple[str, str] | None
"""A body's name and the `after` text, or None for the start of the run."""


class _Row(NamedTuple):
    source: Any  # a command or a gust
    owner: Record
    site: Site | None = None
    part: Record | None = None
    path: KeyPath = ()


def event_kind(kind: str, names: Names) -> int:
    """A scenario's own events are numbered after the built-in ones, by their names."""
    return codes.EVENT_KINDS.index(kind) if kind in codes.EVENT_KINDS else len(codes.EVENT_KINDS) + names.number(kind)


def pack_commands(
    engine: Record, scenario: Scenario, sites: Sites, names: Names
) -> tuple[dict[Cue, Record], dict[KeyPath, list[Record]]]:
    """Returns the trigger of each cue, and the records of each command by its `Order.path`."""
    groups: dict[Cue, list[_Row]] = {None: [_Row(gust, engine["world"]) for gust in scenario.world.gusts.values()]}
    owners = dict(zip(scenario.bodies, engine.records("bodies"), strict=True))
    for path, command, element, name in orders(scenario):
        site = sites["" if element.of_scenario else name, element.name]
        targets = (path[1],) if element.of_scenario else scenario.bodies[name].targets(command)
        parts = [site.parts[target].record for target in targets] or site.listed
        rows = groups.setdefault((name, command.after) if command.after else None, [])
        rows += [_Row(command, owners[name], site, part, path) for part in parts]
    for name, body in scenario.bodies.items():
        if body.control and body.control.after:
            groups.setdefault((name, body.control.after), [])
        for measure in body.measures.values():
            if measure.at:
                groups.setdefault((name, measure.at), [])
    # A body's triggers must be adjacent.
    groups = dict(sorted(groups.items(), key=lambda group: owners[group[0][0]].offset if group[0] else 0))
    triggers = dict(zip(groups, engine.add_records("triggers", len(groups)), strict=True))
    by_body: dict[str, list[Record]] = {}
    by_path: dict[KeyPath, list[Record]] = {}
    count = 0
    for cue, rows in groups.items():
        trigger = triggers[cue].start(time=math.inf if cue else 0.0, cursor=0.0)
        if cue:
            kind, _, part = cue[1].partition(":")
            meant = -1 if not part else codes.HULL if part == "hull" else names.number(part)
            by_body.setdefault(cue[0], []).append(trigger.set(kind=event_kind(kind, names), part=meant))
        _pack_group(trigger, rows, count)
        for row, record in zip(rows, trigger.records("commands"), strict=True):
            by_path.setdefault(row.path, []).append(record)
        count += len(rows)
    for name, own in by_body.items():
        owners[name].share_records("triggers", own)
    engine.table("live", 0, room=count)
    return triggers, by_path


def _pack_group(trigger: Record, rows: list[_Row], first_index: int) -> None:
    for index, (record, row) in enumerate(zip(trigger.add_records("commands", len(rows)), rows, strict=True)):
        start, end = row.source.window()
        record.set(index=first_index + index, owner=row.owner, trigger=trigger, start=start, end=end, level=1.0)
        record.set(edge=np.minimum(row.source.edge, (end - start) / 2))
        if row.site:
            _pack_action(record.set(part=row.part), row.source, row.site)
        else:
            record.set(element=codes.GUST, value=row.source.velocity)
    starts = [row.source.start for row in rows]
    if any(map(np.ndim, starts)):
        trigger.add_values("order", list(np.argsort(np.broadcast_arrays(*starts), axis=0, kind="stable").astype(float)))
    else:
        trigger.add_values("order", np.argsort(starts, kind="stable").tolist())


def _pack_action(record: Record, command: Any, site: Site) -> None:
    action, element = command.action, site.element
    value = getattr(command, action)
    record.set(element=element.number, action=[*element.actions].index(action))
    if isinstance(value, tuple):
        record.set(in_body_frame=getattr(command, "frame", "") == "body")
    entries = value if isinstance(value, tuple) else (value, 0.0, 0.0)
    record.set(value=tuple(0.0 if isinstance(entry, Law) else entry for entry in entries))
    element.pack_command(site, record, command)
    if command.wave:
        record.set(waves=True, frequency=math.tau / command.wave.period, phase=command.wave.phase)
    if command.curve:
        record.add_values("times", command.curve.times)
        record.add_values("levels", command.curve.values)
