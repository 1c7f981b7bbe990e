"""Where a scenario's shapes lie, and which can meet. A number may be an array over runs, which leads the axes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from roadster.elements.contacts import Contact
from roadster.orientation import FLIP, Floats, is_turned, matrix_from_euler
from roadster.scenario.model import Scenario
from roadster.scenario.world import Arc, Plane

CUBE = tuple(product((-0.5, 0.5), repeat=3))


def as_array(vector: Any) -> Floats:
    return np.stack(np.broadcast_arrays(*vector), axis=-1).astype(float)


def turn_of(shape: Any) -> Floats:
    """Takes the forward, right and down axes of a contact or a carried surface to its body's."""
    attitude = getattr(shape, "attitude", ())
    return FLIP @ matrix_from_euler(*map(np.nan_to_num, attitude)) if is_turned(attitude) else np.eye(3)


def surface_frame(surface: Any, carried: bool = False) -> tuple[Floats, Floats]:
    """Its own origin, and as columns its own x, y (left) and z (up), in the world or in the carrier's axes."""
    origin = (
        surface.point if isinstance(surface, Plane) else surface.entry if isinstance(surface, Arc) else surface.center
    )
    axes = turn_of(surface) @ FLIP
    return as_array(origin), axes if carried else FLIP @ axes


def corners_of(contact: Contact, spread: Floats | None = None) -> Floats:
    """(corners, 3) from `at`, in body axes: those of a box or a convex shape, or else its centre alone.

    With a `spread` of offsets in the shape's own axes, each corner becomes so many.
    """
    if contact.size is not None:
        own = np.array(CUBE) * as_array(contact.size)[..., None, :]
    else:
        own = np.array(contact.cloud or [(0.0, 0.0, 0.0)])
    own = own if spread is None else (own[:, None] + spread).reshape(-1, 3)
    return np.asarray(own @ turn_of(contact).swapaxes(-1, -2))


def furthest(contact: Contact, way: Floats) -> Floats:
    """A point of the shape that lies furthest along a unit vector in body axes, measured like `at`."""
    at, radius = as_array(contact.at), np.asarray(contact.radius)[..., None]
    if contact.axis is None:
        corners = corners_of(contact) + 0 * way[..., None, :]
        best = (corners * way[..., None, :]).sum(axis=-1).argmax(axis=-1)
        return np.asarray(at + np.take_along_axis(corners, best[..., None, None], axis=-2)[..., 0, :] + radius * way)
    axis = as_array(contact.axis)
    axis /= np.linalg.norm(axis, axis=-1, keepdims=True)
    along = (axis * way).sum(axis=-1, keepdims=True)
    across = np.cross(axis, np.cross(way, axis))
    rim = across / np.maximum(np.linalg.norm(across, axis=-1, keepdims=True), 1e-12)
    width = np.asarray(0.0 if contact.width is None else contact.width)[..., None]
    return np.asarray(at + radius * rim + np.sign(along) * width / 2 * axis)


def is_ball(contact: Contact) -> bool:
    """Whether it is a point or a ball that keeps its shape, and so has one gap to a face."""
    return contact.form == "ball" and contact.crush is None


def resists(contact: Contact) -> bool:
    return bool(np.any(contact.rolling_resistance > 0) or np.any(contact.spinning_resistance > 0))


def others_met(scenario: Scenario, name: str) -> Iterator[str]:
    """The bodies that one is not told to pass through, and that no joint holds it to."""
    apart = {name, *scenario.bodies[name].passes_through}
    for joint in scenario.joints.values():
        if name in (joint.body, joint.to) and not joint.has_length:
            apart |= {joint.body, joint.to or name}
    return (other for other, body in scenario.bodies.items() if other not in apart and name not in body.passes_through)


def can_touch(scenario: Scenario, name: str) -> bool:
    """Whether there is anything for a body's contacts to meet."""
    others = (scenario.bodies[other] for other in others_met(scenario, name))
    return bool(scenario.surfaces) or any(body.contacts or body.surfaces or body.hull for body in others)


def has_rigid_contacts(scenario: Scenario) -> bool:
    return any(contact.stiffness is None for body in scenario.bodies.values() for contact in body.contacts.values())
