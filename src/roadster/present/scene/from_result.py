"""Build the Scene of a simulated run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from roadster.analysis.motion import is_mechanism, weighed
from roadster.elements.registry import ELEMENTS, TOTALS
from roadster.elements.wheels import ELEMENT as WHEELS
from roadster.errors import InputError
from roadster.orientation import Floats
from roadster.present.scene import CROWD, Actor, Arrow, Cue, Scene, Wheel
from roadster.present.scene.body_meshes import body_meshes, car_size, hull_mesh, look_of
from roadster.present.scene.camera import dropped, ground
from roadster.present.scene.mechanism import Mechanism
from roadster.present.scene.meshes import Mesh, all_vertices
from roadster.present.scene.side_plots import headline_signals
from roadster.present.scene.surface_meshes import world_props
from roadster.present.scene.visual_meshes import files_drawn, triangle_allowance, visual_meshes
from roadster.present.scene.wheels import handed_over, hub_meshes, is_hub, moving_wheels
from roadster.present.style import BODY_COLORS, FORCE_COLORS, Color
from roadster.results import Event, Result
from roadster.scenario.problems import shown, suggestion

CUE_KINDS = ("seal", "release", "impact", "scrape", "crash", "limit", "taut", "empty")
_UNDRAWN = ("joint", "exhaust")  # The mechanism has its own arrows, and jet damping is too faint for one.
MOST_ARROWED = 8  # bodies of a mechanism; the arrows of more would bury it
MOST_FLIGHT_CUES = 6  # beyond this, only the longest flight is marked


def scene_from_result(result: Result) -> Scene:
    """The run at its own samples. `Scene.at` resamples it."""
    scenario = result.scenario
    if len(result["t"]) < 2:
        raise InputError(f"{scenario.name}: the run stopped before its second sample, so there is no motion to draw.")
    mechanism = Mechanism(result)
    actors, unread = _actors(mechanism)
    scene = Scene(
        title=scenario.name,
        t=result["t"],
        actors=tuple(actors.values()),
        cues=cues_of(result),
        signals=headline_signals(result),
        planar=all(body.planar for body in scenario.bodies.values()),
        interwoven=len(scenario.joints) > len(mechanism.struts)
        or any(body.visuals or files_drawn(body) for body in scenario.bodies.values()),
        note=f"not drawn, as unreadable: {', '.join(dict.fromkeys(Path(file).name for file in unread))}" * bool(unread),
    )
    if scenario.joints:
        fitted, fittings, linkage = mechanism.fit(actors)
        planar, face = mechanism.normal is not None, mechanism.face
        joined = replace(scene, actors=fitted, props=fittings, linkage=linkage, planar=planar, face=face)
        scene = joined if is_mechanism(scenario) else replace(scene, props=fittings)
    scene = replace(scene, props=(*world_props(scenario, scene), *scene.props))
    places = np.array([(*body.target, 0.0) for body in scenario.bodies.values() if body.target]).reshape(-1, 3)
    scene = replace(scene, targets=tuple(dropped(places, floor) if (floor := ground(scene)) else places))
    if scenario.joints and len(scenario.bodies) > MOST_ARROWED:
        return scene
    forces = [*(arrow for actor in scene.actors for arrow in body_arrows(result, actor)), *mechanism.arrows()]
    scene = replace(scene, arrows=tuple(arrow for arrow in forces if arrow.force.any()))
    return replace(scene, force_scale=_force_scale(scene))


def tracing(scene: Scene, result: Result, body: str, at: ArrayLike | None = None) -> Scene:
    """The scene with another traced point: a body's centre of mass, or a point measured like a part's `at`."""
    if scene.linkage is None:
        raise InputError(f"{scene.title} has no joints, so each body's centre of mass is traced already.")
    if body not in result.scenario.bodies:
        raise InputError(f"{shown(body)} is not a body to trace. {suggestion(body, result.scenario.bodies)}")
    trace = result.point(body, result.scenario.bodies[body].mass_properties()[1] if at is None else at)[0]
    return replace(scene, linkage=replace(scene.linkage, traced=body, trace=trace))


def cues_of(result: Result) -> tuple[Cue, ...]:
    kinds = {*CUE_KINDS, *(name for body in result.scenario.bodies.values() for name in body.events)}
    marked = [event for event in result.events if event.kind in kinds] + _flights(result)
    return tuple(
        Cue(event.t, event.kind, event.body, _describe(event), (event.x, event.y, event.z))
        for event in sorted(marked, key=lambda event: event.t)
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


def _actors(mechanism: Mechanism) -> tuple[dict[str, Actor], list[str]]:
    """The bodies that are drawn as solids, and the mesh files that could not be read."""
    actors, unread, allowance = {}, [], triangle_allowance(mechanism.result.scenario)
    for index, (name, body) in enumerate(mechanism.bodies.items()):
        if name in mechanism.as_lines:
            continue
        color, to_com = BODY_COLORS[index % len(BODY_COLORS)], -np.array(body.mass_properties()[1])
        meshes, files = visual_meshes(body, color, allowance)
        meshes, wheels = (meshes, ()) if meshes else _stock_drawing(mechanism, name, color, allowance)
        hull = hull_mesh(body)
        unread += files
        actors[name] = replace(
            mechanism.poses[name],
            meshes=tuple(mesh.placed(to_com) for mesh in meshes),
            hull=None if hull is None else hull.placed(to_com),
            wheels=wheels,
            hollow=any(surface.shape == "cavity" for surface in body.surfaces.values()),
        )
    for joint in (joint for name, joint in mechanism.joints.items() if name in mechanism.struts):
        hub, chassis = actors.get(joint.body), actors.get(joint.to or "")
        if hub and chassis and hub.wheels and np.allclose(hub.rotation[0], chassis.rotation[0]):
            actors[hub.name], actors[chassis.name] = handed_over(hub, chassis)
    return actors, unread


def _stock_drawing(
    mechanism: Mechanism, name: str, color: Color, allowance: int
) -> tuple[list[Mesh], tuple[Wheel, ...]]:
    """A body that has no visuals, and those of its wheels that move."""
    result, body, jointed = mechanism.result, mechanism.bodies[name], name in mechanism.held
    if is_hub(body, jointed):
        return hub_meshes(body), tuple(moving_wheels(result, name, None, 0.0))
    moving = look_of(body) == "car" and WHEELS.is_on(body)
    on_hubs = jointed and not WHEELS.parts(body) and body.look == "car"
    on_hubs = on_hubs and any(is_hub(other, label in mechanism.held) for label, other in mechanism.bodies.items())
    meshes = body_meshes(
        body, color, mechanism.gauge, jointed, moving or on_hubs, allowance, len(mechanism.bodies) > CROWD
    )
    if not moving:
        return meshes, ()
    return meshes, tuple(moving_wheels(result, name, car_size(body), np.abs(all_vertices(meshes)[:, 1]).max()))


def body_arrows(result: Result, actor: Actor) -> Iterator[Arrow]:
    """Each force at the point where it acts. Sums that have no one such point are drawn at the centre of mass."""
    name, body = actor.name, result.scenario.bodies[actor.name]
    com, masses = body.mass_properties()[1], weighed(result, name, body)[0]
    centre = result.vector(f"{name}_", "x y z")

    @cache
    def point(at: tuple[float, ...] | None) -> Floats:
        return centre if at is None else actor.path(np.subtract(at, com))

    for total in sorted(TOTALS, key=lambda total: total == "thrust"):  # Flames are drawn over the rest.
        if total in _UNDRAWN or f"{name}_{total}_x" not in result:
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
            yield Arrow(own or kind, name, label, point(at), force)
        if np.abs(rest).max() > 1e-9 * np.abs(whole).max():  # such as the load on a hull, or a body's drag
            yield Arrow(kind, name, rest_label, point(rest_at), rest)
    yield Arrow("gravity", name, "weight", centre, np.outer(masses, [0.0, 0.0, -result.scenario.world.gravity]))


def _force_scale(scene: Scene) -> float:
    """Make the largest lasting force about as long as its body. A hard landing or a crash may overshoot."""
    reach = {actor.name: actor.radius * (0.5 if actor.hollow else 1.6) for actor in scene.actors}
    if scene.linkage:
        reach = dict.fromkeys(reach, 0.6 * scene.radius)
    scales, intact = [], scene.t <= (np.inf if scene.crash is None else scene.crash.t)
    for arrow in scene.arrows:
        sizes = np.linalg.norm(arrow.force[intact], axis=1)
        if (lasting := float(np.percentile(sizes, 97))) > 0:
            # Weight is kept shorter, since landings and launches are several times as strong.
            scales.append(reach[arrow.body] * (0.5 if arrow.kind == "gravity" else 1.0) / lasting)
    return min(scales, default=0.0)
