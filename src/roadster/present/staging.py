"""Build the Scene of a simulated run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from roadster.orientation import Floats
from roadster.present import scenery
from roadster.present.looks import body_meshes, hull_mesh
from roadster.present.meshes import box
from roadster.present.scene import Actor, Arrow, Cue, Prop, Scene
from roadster.present.signals import headline_signals
from roadster.present.style import BODY_COLORS, STRUCTURE

if TYPE_CHECKING:
    from roadster.results import Result
    from roadster.scenario import Scenario

CUE_KINDS = ("takeoff", "touchdown", "seal", "release", "impact", "scrape", "crash")


def scene_from_result(result: Result) -> Scene:
    """The run at its own samples. `Scene.at` resamples it."""
    scenario = result.scenario
    actors = tuple(_actor(result, name, index) for index, name in enumerate(scenario.bodies))
    arrows = tuple(arrow for actor in actors for arrow in _arrows(result, actor) if arrow.force.any())
    return Scene(
        title=scenario.name,
        t=result["t"],
        actors=actors,
        props=tuple(_props(scenario, actors)),
        arrows=arrows,
        force_scale=_force_scale(arrows, actors),
        cues=cues_of(result),
        signals=headline_signals(result),
        planar=all(body.planar for body in scenario.bodies.values()),
    )


def cues_of(result: Result) -> tuple[Cue, ...]:
    cues = []
    for event in result.events:
        if event.kind in CUE_KINDS:
            text = event.kind
            if event.kind == "crash":
                text = (
                    f"Crash at {event.t:.2f} s: {event.part or event.body} hit {event.other} at {event.speed:.1f} m/s"
                )
            cues.append(Cue(event.t, event.kind, event.body, text, (event.x, event.y, event.z)))
    return tuple(cues)


def _actor(result: Result, name: str, index: int) -> Actor:
    body = result.scenario.bodies[name]
    to_com = -np.array(body.mass_properties()[1])
    hull = hull_mesh(body)
    return Actor(
        name,
        tuple(mesh.placed(to_com) for mesh in body_meshes(body, BODY_COLORS[index % len(BODY_COLORS)])),
        result.vector(f"{name}_", "x y z"),
        result.vector(f"{name}_", "qw qx qy qz"),
        hull=None if hull is None else hull.placed(to_com),
        hollow=any(surface.shape == "cavity" for surface in body.surfaces.values()),
    )


def _props(scenario: Scenario, actors: Sequence[Actor]) -> Iterator[Prop]:
    for index, (name, surface) in enumerate(scenario.surfaces.items()):
        if surface.shape == "plane":
            yield scenery.plane(name, surface.point, surface.normal, actors)
        elif surface.shape == "arc":
            yield scenery.ramp(name, surface.entry, surface.radius, surface.end_angle, surface.width, surface.thickness)
        elif surface.shape == "cavity":
            yield Prop(name, "cavity", tuple(scenery.cavity(surface.center, surface.size)))
        elif surface.obstacle:
            yield scenery.obstacle(name, surface.center, surface.size, index)
        else:
            yield Prop(name, "block", (box(surface.center, surface.size, STRUCTURE),))


def _arrows(result: Result, actor: Actor) -> Iterator[Arrow]:
    """Each force at the point where it acts. Sums that have no one such point are drawn at the centre of mass."""
    name, body, columns = actor.name, result.scenario.bodies[actor.name], set(result.columns)
    mass, com, _ = body.mass_properties()

    @cache
    def point(at: tuple[float, ...]) -> Floats:
        return np.asarray(actor.position + actor.rotation @ np.subtract(at, com))

    wings = body.aero.wings if body.aero else {}
    on_wings = np.zeros_like(actor.position)
    for kind, parts in (
        ("contact", body.contacts),
        ("suction", body.fans),
        ("aero", wings),
        ("thrust", body.thrusters),
    ):
        for part_name, part in parts.items():
            if f"{name}_{part_name}_fx" in columns:
                force = result.vector(f"{name}_{part_name}_", "fx fy fz")
                on_wings += force if kind == "aero" else 0.0
                yield Arrow(kind, name, part_name, point(tuple(part.at)), force)
    weight = np.broadcast_to([0.0, 0.0, -mass * result.scenario.world.gravity], actor.position.shape)
    yield Arrow("gravity", name, "weight", actor.position, weight)
    if f"{name}_aero_x" in columns:
        yield Arrow("aero", name, "body drag", actor.position, result.vector(f"{name}_aero_", "x y z") - on_wings)
    if f"{name}_applied_x" in columns:
        places = {tuple(command.at or com) for command in body.all_commands().values() if command.action == "force"}
        origin = point(places.pop()) if len(places) == 1 else actor.position
        yield Arrow("applied", name, "applied", origin, result.vector(f"{name}_applied_", "x y z"))
    if len(body.thrusters) > 1 and f"{name}_thrust_x" in columns:
        yield Arrow("resultant", name, "total thrust", actor.position, result.vector(f"{name}_thrust_", "x y z"))


def _force_scale(arrows: Sequence[Arrow], actors: Sequence[Actor]) -> float:
    """Make the largest lasting force about as long as its body. The spike of a landing may overshoot that."""
    reach = {actor.name: actor.radius * (0.5 if actor.hollow else 1.6) for actor in actors}
    scales = []
    for arrow in arrows:
        sizes = np.linalg.norm(arrow.force, axis=1)
        if (lasting := float(np.percentile(sizes, 97))) > 0:
            scales.append(reach[arrow.body] / lasting)
    return min(scales, default=0.0)
