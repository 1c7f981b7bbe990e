"""Wheels that are drawn apart from their body, because they steer or spin."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.integrate import cumulative_trapezoid

from roadster.orientation import Floats
from roadster.present.scene import Actor, Wheel
from roadster.present.scene.meshes import Mesh, box, rod
from roadster.present.scene.vehicle_meshes import METAL, TYRE, UNDERSIDE, wheel_places, wheel_size
from roadster.present.style import WHITE
from roadster.results import Result
from roadster.scenario import Body, Contact


def is_hub(body: Body, jointed: bool) -> bool:
    """Whether a body is only what carries one wheel of a vehicle."""
    wheels = [contact for contact in body.contacts.values() if contact.wheel]
    return jointed and body.look == "auto" and body.hull is None and len(wheels) == 1 and wheels[0].radius > 0


def hub_meshes(body: Body) -> list[Mesh]:
    at, radius = next((np.array(part.at), part.radius) for part in body.contacts.values() if part.wheel)
    return [box(at, (0.3 * radius,) * 3, UNDERSIDE)]


def _meshes(radius: float, width: float, marked: bool) -> tuple[Mesh, ...]:
    """One spoke shows the spin, since several alike would seem to stand still or run backwards in a film."""
    half = np.array([0, width / 2, 0])
    meshes = [rod(-half, half, radius, TYRE, 16), rod(-1.08 * half, 1.08 * half, 0.58 * radius, METAL, 12)]
    if marked:
        meshes.append(box((0, 0, -0.76 * radius), (0.3 * radius, 1.06 * width, 0.36 * radius), WHITE))
        meshes.append(box((0, 0, -0.24 * radius), (0.3 * radius, 1.14 * width, 0.6 * radius), TYRE))
    return tuple(meshes)


def _places(contact: Contact, size: Floats | None, half_width: float) -> Iterator[tuple[Floats, float, float]]:
    """The centre, radius and width of each wheel that a contact stands for: on a car of this size, or else bare."""
    if size is None:
        yield np.array(contact.at), contact.radius, 0.6 * contact.radius
        return
    radius, width = wheel_size(size)
    radius = contact.radius or radius
    x, y, z = contact.at
    for across in wheel_places(size, y, half_width):
        yield np.array([x, across, z + contact.radius - radius]), radius, width


def moving_wheels(result: Result, name: str, size: Floats | None, half_width: float) -> Iterator[Wheel]:
    body, t = result.scenario.bodies[name], result["t"]
    for label, contact in body.contacts.items():
        steer, spin = (f"{name}_{label}_{ending}" for ending in ("steer", "spin"))
        turned = cumulative_trapezoid(result[spin], t, initial=0) if spin in result else 0 * t
        angles = np.column_stack([result[steer] if steer in result else 0 * t, turned])
        for centre, radius, width in _places(contact, size, half_width) if contact.wheel else ():
            path = np.broadcast_to(centre - body.mass_properties()[1], (len(t), 3))
            yield Wheel(_meshes(radius, width, spin in result), path, angles)


def handed_over(hub: Actor, chassis: Actor) -> tuple[Actor, Actor]:
    """Let a chassis draw the wheel of a hub that slides on it, so that the wheel is painted on the right side of it."""
    (wheel,) = hub.wheels
    centre = np.einsum("nij,ni->nj", chassis.rotation, hub.path(wheel.centre[0]) - chassis.position)
    return replace(hub, wheels=()), replace(chassis, wheels=(*chassis.wheels, replace(wheel, centre=centre)))
