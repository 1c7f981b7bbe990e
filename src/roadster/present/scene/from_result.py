"""Build the Scene of a simulated run."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from roadster.elements.registry import ELEMENTS, TOTALS
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.present.scene import Actor, Arrow, Cue, Prop, Scene, world_meshes
from roadster.present.scene.body_meshes import body_meshes, hull_mesh
from roadster.present.scene.meshes import box
from roadster.present.scene.side_plots import headline_signals
from roadster.present.style import BODY_COLORS, FORCE_COLORS, STRUCTURE
from roadster.results import Event, Result
from roadster.scenario import Scenario

CUE_KINDS = ("seal", "release", "impact", "scrape", "crash")
MOST_FLIGHT_CUES = 6  # beyond this, only the longest flight is marked


def scene_from_result(result: Result) -> Scene:
    """The run at its own samples. `Scene.at` resamples it."""
    scenario = result.scenario
    if len(result["t"]) < 2:
        raise InputError(f"{scenario.name}: the run stopped before its second sample, so there is no motion to draw.")
    actors = tuple(_actor(result, name, index) for index, name in enumerate(scenario.bodies))
    arrows = tuple(arrow for actor in actors for arrow in _arrows(result, actor) if arrow.force.any())
    return Scene(
        title=scenario.name,
        t=result["t"],
        actors=actors,
        props=tuple(_props(scenario, actors)),
        arrows=arrows,
        force_scale=_force_scale(arrows, actors, result["t"] <= (np.inf if result.crash is None else result.crash.t)),
        cues=cues_of(result),
        signals=headline_signals(result),
        planar=all(body.planar for body in scenario.bodies.values()),
    )


def cues_of(result: Result) -> tuple[Cue, ...]:
    shown = [event for event in result.events if event.kind in CUE_KINDS] + _flights(result)
    return tuple(
        Cue(event.t, event.kind, event.body, _describe(event), (event.x, event.y, event.z))
        for event in sorted(shown, key=lambda event: event.t)
    )


def _describe(event: Event) -> str:
    if event.kind != "crash":
        return event.kind
    return f"Crash at {event.t:.2f} s: {event.part or event.body} hit {event.other} at {event.speed:.1f} m/s"


def _flights(result: Result) -> list[Event]:
    """A lone body's takeoffs and touchdowns, less its bounces (which show as impacts) and its tumble after a crash."""
    if len(result.scenario.bodies) > 1:
        return []
    end = np.inf if result.crash is None else result.crash.t
    bounces = {event.t for event in result.events if event.kind == "impact"}
    events = [event for event in result.events if event.kind in ("takeoff", "touchdown") and event.t < end]
    if len(events) > MOST_FLIGHT_CUES:
        starts = [0.0, *(event.t for event in events)]
        flights = [(event.t - starts[index]) * (event.kind == "touchdown") for index, event in enumerate(events)]
        longest = int(np.argmax(flights))
        events = events[max(0, longest - 1) : longest + 1]
    return [event for event in events if event.t not in bounces]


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
            yield world_meshes.plane(name, surface.point, surface.normal, actors)
        elif surface.shape == "arc":
            yield world_meshes.ramp(
                name, surface.entry, surface.radius, surface.end_angle, surface.width, surface.thickness
            )
        elif surface.shape == "cavity":
            yield Prop(name, "cavity", tuple(world_meshes.cavity(surface.center, surface.size)))
        elif surface.obstacle:
            yield world_meshes.obstacle(name, surface.center, surface.size, index)
        else:
            yield Prop(name, "block", (box(surface.center, surface.size, STRUCTURE),))


def _arrows(result: Result, actor: Actor) -> Iterator[Arrow]:
    """Each force at the point where it acts. Sums that have no one such point are drawn at the centre of mass."""
    name, body, columns = actor.name, result.scenario.bodies[actor.name], set(result.columns)
    mass, com, _ = body.mass_properties()

    @cache
    def point(at: tuple[float, ...]) -> Floats:
        return np.asarray(actor.position + actor.rotation @ np.subtract(at, com))

    for total in sorted(TOTALS, key=lambda total: total == "thrust"):  # Flames are drawn over the rest.
        if f"{name}_{total}_x" not in columns:
            continue
        rest = whole = result.vector(f"{name}_{total}_", "x y z")
        kind, rest_label, rest_at = total if total in FORCE_COLORS else "applied", "body", None
        elements = [element for element in ELEMENTS if element.total == total]
        for label, prefix, at, own in (each for element in elements for each in element.arrows(result.scenario, name)):
            if not prefix:
                rest_label, rest_at = label, at
                continue
            force = result.vector(prefix, "x y z")
            rest = rest if own else rest - force
            yield Arrow(own or kind, name, label, point(tuple(at or com)), force)
        if np.abs(rest).max() > 1e-9 * np.abs(whole).max():  # such as the load on a hull, or a body's drag
            yield Arrow(kind, name, rest_label, point(tuple(rest_at or com)), rest)
    weight = np.broadcast_to([0.0, 0.0, -mass * result.scenario.world.gravity], actor.position.shape)
    yield Arrow("gravity", name, "weight", actor.position, weight)


def _force_scale(arrows: Sequence[Arrow], actors: Sequence[Actor], intact: NDArray[np.bool_]) -> float:
    """Make the largest lasting force about as long as its body. A hard landing or a crash may overshoot."""
    reach = {actor.name: actor.radius * (0.5 if actor.hollow else 1.6) for actor in actors}
    scales = []
    for arrow in arrows:
        sizes = np.linalg.norm(arrow.force[intact], axis=1)
        if (lasting := float(np.percentile(sizes, 97))) > 0:
            # Weight is kept shorter, since landings and launches are several times as strong.
            scales.append(reach[arrow.body] * (0.5 if arrow.kind == "gravity" else 1.0) / lasting)
    return min(scales, default=0.0)
