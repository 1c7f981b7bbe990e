"""Small scenarios for the engine's tests."""

import itertools
from pathlib import Path

import numpy as np

import roadster

G = 9.81
CASES = Path(__file__).parent / "cases"
FLOOR = {"floor": {"shape": "plane"}}

# A car-like shell with raised belly and bumpers, and a cabin.
CAR_HULL = [
    [x, side * y, z]
    for x, y, z in [
        (1.7, 0.95, 0.4),
        (-1.7, 0.95, 0.4),
        (2.25, 0.85, 0.15),
        (-2.25, 0.85, 0.15),
        (2.2, 0.8, -0.05),
        (-2.2, 0.85, -0.15),
        (0.4, 0.65, -0.6),
        (-1.0, 0.65, -0.6),
    ]
    for side in (-1, 1)
]


def case(name, changes=None):
    return roadster.load(CASES / f"{name}.toml", changes)


def car(duration, changes=None):
    """The reference car on its road, with no commands."""
    return case("car", {"run.duration": duration, **(changes or {})})


def scene(duration, bodies, surfaces=None, gravity=G, **run):
    return roadster.Scenario(
        run={"duration": duration, **run}, world={"gravity": gravity}, surfaces=surfaces or {}, bodies=bodies
    )


def ball(radius=0.1, restitution=0.5, mass=1.0, friction=None, **fields):
    skin = {"at": [0, 0, 0], "radius": radius, "restitution": restitution}
    skin |= {} if friction is None else {"friction": friction}
    return {"mass": mass, "inertia": 0.4 * mass * radius**2, "contacts": {"skin": skin}, **fields}


def corners(size):
    return [list(np.multiply(signs, size) / 2) for signs in itertools.product((-1, 1), repeat=3)]


def cube(edge=0.2, law=None, mass=1.0, **fields):
    contacts = {f"c{i}": {"at": at, **(law or {"restitution": 0.3})} for i, at in enumerate(corners([edge] * 3))}
    return {"mass": mass, "size": [edge] * 3, "contacts": contacts, **fields}


def slope(angle, friction):
    """A plane that falls along +x."""
    return {"hill": {"shape": "plane", "normal": [np.sin(angle), 0, np.cos(angle)], "friction": friction}}


def events(result, kind):
    return [event for event in result.events if event.kind == kind]


def total_energy(result):
    return result["energy_kinetic"] + result["energy_potential"] + result["energy_spring"]


def residual(result):
    return next(iter(result.metrics.values()))["energy_residual"]
