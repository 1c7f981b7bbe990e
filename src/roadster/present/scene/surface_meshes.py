"""A scenario's surfaces, fixed in the world or carried by a body, each turned to its attitude."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roadster.orientation import is_turned
from roadster.present.scene import Prop, Scene, world_meshes
from roadster.present.scene.ground_meshes import ground_meshes
from roadster.present.scene.meshes import Mesh, basis, box, clip
from roadster.present.scene.visual_meshes import thinned
from roadster.present.style import STRUCTURE, Color
from roadster.scenario import Body, Scenario
from roadster.scenario.geometry import surface_frame
from roadster.scenario.quantities import ZERO


def _at_origin(name: str, surface: Any, index: int, color: Color) -> Prop:
    """A box, a cavity or an arc in its own axes."""
    if surface.shape == "arc":
        return world_meshes.ramp(name, ZERO, surface.radius, surface.end_angle, surface.width, surface.thickness)
    if surface.shape == "cavity":
        return Prop(name, "cavity", tuple(world_meshes.cavity(ZERO, surface.size)))
    if surface.obstacle:
        return world_meshes.obstacle(name, ZERO, surface.size, index)
    return Prop(name, "block", (box(ZERO, surface.size, color),))


def world_props(scenario: Scenario, scene: Scene) -> Iterator[Prop]:
    surfaces = scenario.surfaces.values()
    planes = [surface for surface in surfaces if surface.shape == "plane"]
    grounds = sum(surface.shape in ("mesh", "terrain") for surface in surfaces)
    for index, (name, surface) in enumerate(scenario.surfaces.items()):
        origin, axes = surface_frame(surface)
        if surface.shape == "plane":
            yield world_meshes.plane(name, surface.point, surface.normal, scene.actors, scene.radius)
        elif surface.shape == "mesh" or surface.shape == "terrain":
            vertices = surface.triangles.vertices * surface.scaling @ axes.T + origin
            yield Prop(name, "ground", ground_meshes(vertices, surface.triangles.faces, scene, planes, 1 / grounds))
        else:
            prop = _at_origin(name, surface, index, STRUCTURE)
            meshes = tuple(mesh.placed(origin, axes) for mesh in prop.meshes)
            yield replace(prop, meshes=_unburied(meshes, planes) if is_turned(surface.attitude) else meshes, axes=axes)


def _unburied(meshes: tuple[Mesh, ...], planes: Sequence[Any]) -> tuple[Mesh, ...]:
    """Without what lies inside the planes, as the low end of a wedge does."""
    for plane in planes:
        inward, limit = np.negative(plane.normal), -float(np.dot(plane.normal, plane.point))
        cut = [replace(m, faces=tuple(filter(len, (clip(face, inward, limit) for face in m.faces)))) for m in meshes]
        meshes = tuple(mesh for mesh in cut if mesh.faces) or meshes
    return meshes


def carried_meshes(body: Body, color: Color, side: float, allowance: int) -> Iterator[Mesh]:
    """In body axes. A plane is drawn as a plate of this side."""
    for name, surface in body.surfaces.items():
        origin, axes = surface_frame(surface, carried=True)
        if surface.shape == "plane":
            plate = box((0, 0, -0.01 * side), (side, side, 0.02 * side), STRUCTURE)
            yield plate.placed(origin, basis(surface.normal).T)
        elif surface.shape == "mesh" or surface.shape == "terrain":
            yield thinned(surface.triangles, allowance, color).placed(origin, axes * surface.scaling)
        elif surface.shape == "box":
            yield box(ZERO, surface.size, color).placed(origin, axes)
        else:
            yield from (mesh.placed(origin, axes) for mesh in _at_origin(name, surface, 0, color).meshes)
