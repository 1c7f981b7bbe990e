"""Joints. Their keys, and the mechanism's assembly at the start, are in `scenario/mechanism`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from roadster.elements.column import Column, each, xyz
from roadster.elements.element import Element, Part, Read, Site
from roadster.engine.codes import FAR
from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.vectors import IDENTITY, ZERO, Matrix, attitude_matrix, or_else
from roadster.scenario.mechanism.keys import Geometry, Joint, unit_of_key

if TYPE_CHECKING:
    from roadster.results.summary import Event

# The equations of a planar body's joint that its plane already meets.
_OUT_OF_PLANE = {"hinge": 3, "slider": 3, "cylinder": 3, "universal": 2, "ball": 1, "weld": 3}


class Joints(Element):
    key, section, noun, total, of_scenario = "joints", Joint, "joint", "joint", True
    actions: ClassVar = {"effort": None, "speed": None, "release": None}

    def pack(self, site: Site) -> None:
        from roadster.engine.elements.joints import KINDS

        bodies = site.packer.scenario.bodies
        poses = {name: (attitude_matrix(body.attitude), body.position) for name, body in bodies.items()}
        for record, joint, _ in site.add_parts():
            geometry = joint.geometry(bodies)
            frame = _frame(joint, geometry)
            for prefix, name, point in (("", joint.body, geometry.point), ("other_", joint.to, geometry.to_point)):
                R, centre = poses[name] if name else (IDENTITY, ZERO)
                arm, *axes = (
                    tuple(vectors.dot(axis, v) for axis in R) for v in (vectors.subtract(point, centre), *frame)
                )
                record.set(**{f"{prefix}arm_B": arm, f"{prefix}frame_B": tuple(axes)})
            record.set(kind=KINDS.index(joint.kind)).start(dependent=FAR, strain=0.0, jump_time=FAR)
            _pack_coordinate(site, record, joint, geometry)
            if joint.releases:
                site.packer.engine["solver"].set(releases=True)
                record.set(releases=True).start(released=0)
            site.kept += record.word("dependent"), record.word("jump_time")
            site.state_words += record.word("position"), record.word("velocity")
        for name, (record, joint, _) in site.parts.items():
            position = site.packer.start.positions.get(name, 0.0)
            record.start(held_at=position)
            if joint.kind == "hinge":
                site.states.append(coordinate_track(record, position))
            if follows := joint.follows:
                record.set(follows=True, leader=site.parts[follows.joint].record, ratio=follows.ratio)
                record.set(offset=follows.offset)

    def pack_command(self, site: Site, record: Record, command: Any) -> None:
        if command.speed is not None:
            record.set(differentiated=True, detail=(or_else(command.max_effort, FAR), 0.0, 0.0))

    def part_columns(self, part: Part) -> Iterator[Column]:
        record, joint, _ = part
        if joint.has_coordinate:
            for name, field in (("position", "position"), ("velocity", "velocity"), ("effort", "motor_effort")):
                yield Column(name, unit_of_key(joint.kind, name), (record.word(field),))
        if joint.has_length:
            yield Column("length", "m", (record.word("position"),))
            yield Column("tension", "N", (record.word("tension"),))
        yield from each(xyz("m"), "N*m", record.words("moment"))

    def notices(self, site: Site, read: Read, events: Sequence["Event"]) -> Iterator[str]:
        bodies = site.packer.scenario.bodies
        redundant = [
            name
            for name, (record, joint, body) in site.parts.items()
            if bodies[body].planar * _OUT_OF_PLANE.get(joint.kind, 0) < read(record, "dependent", 1) < FAR
        ]
        if redundant:
            named = ", ".join(redundant[:5]) + " and others" * (len(redundant) > 5)
            yield (
                f"The loops through {named} prevent some motion twice, as a flat linkage of 3D hinges does. The motion "
                "is exact, but rigid bodies do not decide how those loads are shared, so they are shared evenly. For a "
                "linkage in the x-z plane, give each body planar = true."
            )

    def derive(self, laws: object) -> None:
        """Joints decide the coordinates themselves, so their equations come first, in `analysis.derive.joints`."""


def coordinate_track(record: Record, position: Number) -> Record:
    return record["coordinate"].start(start=(position, 0.0, 0.0)).set(unit=1.0, relative=1e-8)


def _frame(joint: Joint, geometry: Geometry) -> Matrix:
    if joint.axis is None:
        return IDENTITY
    first, second = geometry.axis, geometry.second_axis
    if joint.second_axis is None:
        upright = 1.0 * (abs(first[2]) > 0.8)
        second = vectors.unit(vectors.cross((upright, 0.0, 1.0 - upright), first))
    return first, second, vectors.cross(first, second)


def _pack_coordinate(site: Site, record: Record, joint: Joint, geometry: Geometry) -> None:
    record.start(stiffness=joint.stiffness, damping=joint.damping)  # A release takes them away.
    record.set(rest=geometry.length if joint.has_length else joint.rest)
    rubs, driven = np.any(joint.friction > 0), any(command.speed is not None for command in joint.commands.values())
    record.set(springs=joint.is_driven or np.any(joint.stiffness + joint.damping + joint.friction > 0))
    for clutch, present in ((record["friction"].start(limit=joint.friction), rubs), (record["motor"], driven)):
        if present:
            site.guards.append(clutch.start(slipping=0)["guard"])
    if joint.event:
        least, most = joint.limits or (-FAR, geometry.length)
        record.set(stops=True).start(least=least, most=most, stopped=0, preload=0.0)
        site.guards += record["gap_guard"], record["lift_guard"].set(slack=1.0)


ELEMENT = Joints()
