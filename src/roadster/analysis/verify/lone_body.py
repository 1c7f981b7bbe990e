"""One body alone above a level, frictionless floor, for the checks that have closed forms."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roadster.elements.contacts import SHAPE_KEYS
from roadster.orientation import Floats, matrix_from_euler
from roadster.scenario import Body, Contact, Plane, Run, Scenario, World
from roadster.scenario.geometry import furthest

BENCH_TOLERANCE = 1e-11
"""These checks test the laws, so the solver's error is made negligible. Refinement tests the scenario's own step."""

AGREEMENT = 1e-6
"""The share of a closed form by which the solver may miss it."""


def springs(body: Body) -> dict[str, Contact]:
    return {name: contact for name, contact in body.contacts.items() if contact.stiffness is not None}


def arms(body: Body, contacts: Mapping[str, Contact], roll: float = 0.0, pitch: float = 0.0) -> Floats:
    """World vectors from the centre of mass to the lowest point of each contact."""
    R = matrix_from_euler(roll, pitch, 0.0)
    lowest = np.array([furthest(contact, -R[2]) for contact in contacts.values()])
    return np.asarray((lowest - body.mass_properties()[1]) @ R.T)


def _by_value(contact: Contact) -> Contact:
    """Without its formulas, which would need the parameters of its own scenario."""
    law = ("restitution",) if contact.stiffness is None else ("stiffness", "damping")
    return Contact(**{key: getattr(contact, key) for key in (*SHAPE_KEYS, *law)})


def on_bench(body: Body, contacts: Mapping[str, Contact], gravity: float, duration: float, **keys: Any) -> Scenario:
    """The body, named `body`, with its mass and these contacts, and nothing that pushes it."""
    mass, com, inertia = body.mass_properties()
    parts = {f"contact{index}": _by_value(contact) for index, contact in enumerate(contacts.values())}
    own: dict[str, Any] = {"mass": mass, "com": com, "inertia": inertia, "planar": body.planar, "contacts": parts}
    return Scenario(
        name="bench",
        run=Run(duration=duration, sample=duration / 1000, tolerance=BENCH_TOLERANCE),
        world=World(gravity=gravity),
        surfaces={"floor": Plane(friction=0.0)},
        bodies={"body": Body(**own | keys)},
    )
