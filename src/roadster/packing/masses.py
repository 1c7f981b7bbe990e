"""The mass and inertia that each body's state is carried with, which must have inverses even where its own do not."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from roadster.packing import vectors
from roadster.packing.arena import Number
from roadster.packing.vectors import IDENTITY, Matrix
from roadster.scenario import Body, Scenario, inertia
from roadster.scenario.mechanism.keys import RIGID


class Carrier(NamedTuple):
    mass: Number
    inertia: Matrix
    length: Number  # its radius of gyration, or failing that the reach of its joints
    thin: bool = False  # its own inertia has no inverse
    held: bool = False  # joints can turn it, so only the constraint solver can tell its angular acceleration
    idle: Matrix | None = None  # otherwise, keeps the part of a vector about which it has no inertia


def carriers(scenario: Scenario) -> dict[str, Carrier]:
    reaches: dict[str, list[Number]] = {}
    for joint in scenario.joints.values():
        geometry = joint.geometry(scenario.bodies)
        for name, point in ((joint.body, geometry.point), (joint.to, geometry.to_point)):
            if name and joint.kind in RIGID:
                reach = vectors.norm(vectors.subtract(point, scenario.bodies[name].position))
                if joint.kind not in ("ball", "rod") or np.any(reach > 0) or np.any(scenario.bodies[name].mass == 0):
                    reaches.setdefault(name, []).append(reach)
    masses = [body.mass_properties()[0] for body in scenario.bodies.values()] if reaches else []
    weighty: list[Number] = [np.where(mass > 0, mass, np.inf) for mass in masses]
    lightest = reduce(np.minimum, weighty, np.inf)
    return {
        name: _held(body, reaches[name], lightest) if name in reaches else _free(body)
        for name, body in scenario.bodies.items()
    }


def _half_trace(tensor: Matrix) -> Number:
    return (tensor[0][0] + tensor[1][1] + tensor[2][2]) / 2


def _is_thin(body: Body, tensor: Any) -> Any:
    return tensor[1][1] <= 0 if body.planar else inertia.singular(tensor)


def _held(body: Body, reaches: list[Number], lightest: Number) -> Carrier:
    """The state is the angular velocity, scaled. From momentum, a slender link's spin would magnify every error."""
    own, _, tensor = body.mass_properties()
    mass, reach = np.where(own > 0, own, lightest), vectors.largest(reaches)
    length = np.sqrt(_half_trace(tensor) / mass)
    length = np.where(length > 1e-3 * reach, length, np.where(reach > 0, reach, 1.0))
    moment, thin = mass * length**2, np.any(_is_thin(body, tensor) | (own == 0))
    return Carrier(mass, inertia.diagonal(moment, moment, moment), length, bool(thin), held=True)


def _free(body: Body) -> Carrier:
    mass, _, tensor = body.mass_properties()
    across, thin = _half_trace(tensor), _is_thin(body, tensor)
    if not np.any(thin):
        return Carrier(mass, tensor, np.sqrt(across / mass))
    # A slender bar has the same moment about every other axis, and a particle has none.
    moment = np.where(across > 0, across, mass)
    idle = tuple(
        vectors.scale(vectors.subtract(axis, vectors.scale(column, 1 / moment)), 1.0 * thin)
        for axis, column in zip(IDENTITY, tensor, strict=True)
    )
    lent = tuple(vectors.add(column, vectors.scale(part, moment)) for column, part in zip(tensor, idle, strict=True))
    return Carrier(mass, lent, np.sqrt(moment / mass), thin=True, idle=idle)
