"""What a run says about shapes that are not quite those of their files."""

from collections.abc import Iterator, Mapping
from typing import Any

from roadster.scenario import limits
from roadster.scenario.meshes.convex import wrapping
from roadster.scenario.meshes.fields import metres
from roadster.scenario.problems import listed, shown


def inexact_contacts(bodies: Mapping[str, Any]) -> Iterator[str]:
    """One warning for all of a kind, since a robot has many."""
    if lacking := {name: body.missing_contacts[0] for name, body in bodies.items() if body.missing_contacts}:
        yield (
            f"Collision shapes of {listed(list(lacking))} are missing, unreadable or flat, and so touch nothing. "
            f"The first is {shown(next(iter(lacking.values()))[-77:])}. If none is needed, set urdf.collisions = false."
        )
    shortfalls = {
        f"{name}.{part}": wrapping(contact.mesh).shortfall * metres(contact.unit)
        for name, body in bodies.items()
        for part, contact in body.contacts.items()
        if contact.mesh is not None and wrapping(contact.mesh).shortfall
    }
    if shortfalls:
        yield (
            f"A convex shape has at most {limits.HULL_POINTS} corners, so the mesh of {listed(list(shortfalls))} "
            f"stands out from the shape that touches by up to {1000 * max(shortfalls.values()):.3g} mm. "
            "For something round, use a ball or a cylinder, or give points and a radius."
        )
