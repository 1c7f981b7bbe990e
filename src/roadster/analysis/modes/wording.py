"""What a linear model is about, and where it cannot be trusted, in words."""

from collections.abc import Iterator

import numpy as np

from roadster.analysis.modes.matrices import Matrices
from roadster.analysis.modes.point import Point
from roadster.scenario.problems import listed

_OFFER = "These modes hold only for an instant. To find the nearest steady state, add --equilibrium (equilibrium=True)."


def about(point: Point) -> str:
    motion, bodies = point.motion, list(point.probe.scenario.bodies.items())
    if not point.steady:
        return "its start"
    speed, turning = (float(np.linalg.norm(rows, axis=1).max()) for rows in (motion.velocities, motion.turning))
    parts = [f"moving at {speed:.5g} m/s"] * (speed > 0) + [f"turning at {turning:.5g} rad/s"] * (turning > 0)
    for rotor, rate in motion.spins:
        name, body = bodies[rotor.members[0]]
        if len(rotor.members) > 1 or np.any(body.mass_properties()[2]):  # A particle's spin means nothing.
            parts.append(f"{name} spinning at {rate:.5g} rad/s")
    return f"steady motion ({', '.join(parts[:4])}{', ...' * (len(parts) > 4)})" if parts else "rest"


def warnings(point: Point, matrices: Matrices) -> Iterator[str]:
    if point.doubts.accelerates and matrices.fastest:
        coordinate, rate = matrices.fastest
        unit = f"{coordinate.unit}^2" if coordinate.unit.endswith("/s") else f"{coordinate.unit or 1}/s"
        yield f"The start is not steady: {coordinate.name} changes at {rate:.3g} {unit}. {_OFFER}"
    elif not point.steady:
        yield f"The start is not steady: it is moving through a place where its forces change. {_OFFER}"
    if point.doubts.periodic:
        yield (
            "The equations change along the motion, as when a rotor is not round or a force does not turn with it. "
            "These modes are those of the first instant."
        )
    if point.constraints.unloaded:
        yield "The start is on a switch: a contact, a rope or a limit is just closed, but bears no load. It may open."
    elif matrices.rough:
        yield (
            "The start is on a switch, such as a contact that only just touches, a limit or a kink in a formula: the "
            f"least change of {listed(matrices.rough[:3])} crosses it. The modes hold on one side at most."
        )
    effects = np.vstack([matrices.rates, matrices.outputs]).T[len(matrices.coordinates) :]
    for name, jumps, effect in zip(point.probe.inputs, matrices.jumps, effects, strict=True):
        if jumps:
            yield (
                f"The input {name} sets a motor's speed, so velocities jump with it. The states leave that jump out, "
                "and outputs that you name have it in D."
            )
        elif not effect.any():
            yield f"The input {name} has no effect at the start. Check that its command acts then, within its limits."
