"""Choose a body's drawing from what it is made of."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from roadster.orientation import FLIP, Floats
from roadster.present.scene import vehicle_meshes
from roadster.present.scene.contact_meshes import contact_meshes
from roadster.present.scene.meshes import Mesh, all_vertices, box, convex, rod, sphere
from roadster.present.scene.rocket_meshes import rocket
from roadster.present.scene.surface_meshes import carried_meshes
from roadster.present.scene.visual_meshes import thinned
from roadster.present.style import INK, WHITE, Color
from roadster.scenario import Body
from roadster.scenario.meshes.fields import metres


def look_of(body: Body) -> str:
    """Whether the body is drawn as a car, an airplane or a box. "auto" is left for one drawn from its parts."""
    if body.look != "auto" or body.mesh is not None:
        return body.look
    if body.aero is not None and body.aero.wings:
        return "airplane"
    return "car" if any(contact.wheel for contact in body.contacts.values()) else "auto"


def _points(body: Body) -> Floats:
    """Every point that the scenario names on the body."""
    tables: list[Mapping[str, Any]] = [body.contacts, body.thrusters, body.fans, body.aero.wings if body.aero else {}]
    named = [part.at for table in tables for part in table.values()] + [mass.at for mass in body.point_masses]
    return np.array([*named, *(body.hull.points if body.hull else ())], dtype=float).reshape(-1, 3)


def _size(body: Body, proportions: tuple[float, float, float]) -> Floats:
    """The stated size, or else a box that reaches the body's parts, or else one with about its inertia."""
    if body.size is not None:
        return np.array(body.size, dtype=float)
    mass, _, inertia = body.mass_properties()
    reach = np.abs(_points(body)).max(initial=0.0)
    length = 2.2 * reach or np.sqrt(12 * np.max(inertia) / mass)
    return np.array([length * share for share in proportions])


def hull_mesh(body: Body) -> Mesh | None:
    """What collides, from the centre of the size box."""
    if body.hull is not None:
        return convex(body.hull.points, INK)
    return None if body.size is None else box((0, 0, 0), body.size, INK)


def _own_shapes(body: Body, color: Color, allowance: int) -> tuple[list[Mesh], Mesh | None]:
    """Its mesh and its shaped contacts, and the part of them, if any, that stands for the whole body."""
    shapes = [contact_meshes(part, color) for part in body.contacts.values() if part.form != "ball"]
    if body.mesh is not None:
        core = thinned(body.mesh, allowance, color).placed(0, FLIP * metres(body.unit or "m"))
        wheels = [mesh for part in body.contacts.values() if part.axis for mesh in contact_meshes(part, color)]
        carried = any(getattr(surface, "file", None) == body.mesh for surface in body.surfaces.values())
        return [*[core] * (not carried), *wheels], core
    meshes = [mesh for shape in shapes for mesh in shape]
    for corners in map(all_vertices, shapes):
        low, high = corners.min(axis=0), corners.max(axis=0)
        # One that fills the size box in two directions, as a coin does, leaves that box only to set the inertia.
        fills = body.size is None or (high - low >= 0.9 * np.array(body.size)).sum() >= 2
        if fills and body.hull is None and (low <= 0).all() and (high >= 0).all():
            return meshes, box((low + high) / 2, high - low, color)
    return meshes, None


def _limbs(body: Body, core: Mesh | None, color: Color, wheels_drawn: bool, crowded: bool) -> list[Mesh]:
    """Balls for round contacts, legs out to the contacts beyond the core, and rods where there is no core."""
    tips = {tuple(mass.at): 0.0 for mass in body.point_masses if core is None and not body.surfaces}
    parts = [part for part in body.contacts.values() if not (part.wheel and wheels_drawn)]
    tips |= {tuple(part.at): part.radius for part in parts if part.form == "ball"}
    hubs = {tuple(part.at) for part in parts if part.axis is not None} - tips.keys()
    tips |= dict.fromkeys(hubs, 0.0)
    reach = max((float(np.linalg.norm(at)) + radius for at, radius in tips.items()), default=0.0)
    meshes = []
    for index, (at, radius) in enumerate(tips.items()):
        root = np.zeros(3) if core is None else 0.8 * np.clip(at, core.vertices.min(axis=0), core.vertices.max(axis=0))
        sticks_out = np.linalg.norm(at - root / 0.8) > 0.02 * reach
        if sticks_out:
            meshes.append(rod(root, at, (0.07 if core is None else 0.025) * reach, INK))
        if radius > 0:
            meshes += sphere(at, radius, (color, WHITE), 4 if crowded or len(tips) > 2 else 8)
        elif sticks_out and core is None and at not in hubs:
            # The ball ends at the tip, so that it never seems to enter a wall.
            meshes += sphere(0.78 * np.array(at), 0.22 * float(np.linalg.norm(at)), (INK if index == 0 else color,), 4)
    return meshes


def _from_inertia(body: Body, color: Color, gauge: float, jointed: bool) -> list[Mesh]:
    """For a body with no shape: a particle's ball, or the uniform bar or the hoop that has its inertia."""
    mass, com, inertia = body.mass_properties()
    (least, middle, most), axes = np.linalg.eigh(np.array(inertia) / (mass or 1.0))
    if mass == 0 or most <= 0:
        return sphere(com, gauge * (3.2 if mass else 1.0), (color,))
    if least < 1e-4 * most:
        half = np.sqrt(3 * most) * axes[:, 0]
        return [rod(com - half, com + half, min(gauge, 0.1 * float(np.sqrt(most))), color, 8)]
    if not jointed:
        return [box((0, 0, 0), _size(body, (1, 0.6, 0.4)), color)]
    if middle - least > 1e-3 * most or most < 1.1 * middle:
        return sphere(com, 1.8 * gauge, (color,))  # the hub of its links
    angles, radius = np.linspace(0, 2 * np.pi, 25), float(np.sqrt(most))
    rim = com + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ axes[:, :2].T
    thickness = min(1.4 * gauge, 0.15 * radius)
    spokes = [rod(com, tip, 0.5 * thickness, color if n else INK, 4) for n, tip in enumerate(rim[:-1:6])]
    return [*(rod(start, end, thickness, color) for start, end in pairwise(rim)), *spokes]


def car_size(body: Body) -> Floats:
    return _size(body, (1, 0.44, 0.27))


def body_meshes(
    body: Body,
    color: Color,
    gauge: float,
    jointed: bool = False,
    wheelless: bool = False,
    allowance: int = 50,
    crowded: bool = False,
) -> list[Mesh]:
    """The body's drawing in body axes, from the centre of its size box. `gauge` is the radius of what has none."""
    look, solid = look_of(body), hull_mesh(body)
    meshes = list(carried_meshes(body, color, 1.5 * _size(body, (1, 1, 1)).max(), allowance)) if body.surfaces else []
    shapes, core = _own_shapes(body, color, allowance)
    if core is not None and look == "auto":
        solid = core
    elif look == "car":
        treads = [np.add(part.at, (0, 0, part.radius)) for part in body.contacts.values() if part.wheel]
        hull = body.hull.points if body.hull else None
        meshes += vehicle_meshes.car(car_size(body), color, hull, [] if wheelless else treads or None)
    elif look == "airplane":
        wings = [(wing.at, wing.normal, wing.area) for wing in body.aero.wings.values()] if body.aero else []
        size = _size(body, (1, 1.15, 0.25))
        meshes += vehicle_meshes.airplane(size, color, wings)
        solid = box((0, 0, 0), size * (0.8, 0.08, 0.2), color)
    elif look == "auto" and body.airframe and not body.hull:
        meshes += rocket(*_ends(body, body.airframe.diameter), body.airframe.diameter, color)
        solid = box((0, 0, 0), 2.01 * np.abs(all_vertices(meshes)).max(axis=0), color)
    elif solid is not None and not meshes and not _is_ball(body):
        meshes.append(Mesh(solid.faces, color))
    elif look == "box" and not meshes:
        solid = box((0, 0, 0), _size(body, (1, 0.6, 0.4)), color)
        meshes.append(solid)
    meshes += shapes if look in ("auto", "box") else []
    meshes += _limbs(body, solid, color, look == "car", crowded)
    return meshes or _from_inertia(body, color, gauge, jointed)


def _ends(body: Body, diameter: float) -> tuple[float, float]:
    """A rocket's tail and nose: those of its size, or else far enough to hold its parts and give its inertia."""
    if body.size is not None:
        return -body.size[0] / 2, body.size[0] / 2
    mass, (x, _, _), inertia = body.dry_properties()
    half, parts = max(np.sqrt(3 * inertia[1][1] / (mass or 1.0)), 3 * diameter), _points(body)[:, 0]
    return float(parts.min()) if (parts < x).any() else x - half, float(parts.max(initial=x + half))


def _is_ball(body: Body) -> bool:
    """Whether one round contact fills the size box, which then only sets the inertia."""
    return body.size is not None and any(
        part.form == "ball" and 2.02 * part.radius >= max(body.size) for part in body.contacts.values()
    )
