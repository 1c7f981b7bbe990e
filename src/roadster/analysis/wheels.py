"""What spinning wheels add to a body's angular momentum and kinetic energy, worked out afresh from the columns."""

import numpy as np

from roadster.analysis.motion import Columns, stacked
from roadster.elements.wheels import spinning, steered
from roadster.orientation import Floats
from roadster.scenario import Body


def wheels_share(columns: Columns, name: str, body: Body) -> tuple[Floats, Floats]:
    """The momentum in body axes, and the energy, beyond those of the body with its wheels locked straight."""
    rates = stacked(columns, f"{name}_", "p q r")
    momentum, energy = np.zeros_like(rates), np.zeros(len(rates))
    for label, wheel in spinning(body).items():
        angle = columns[f"{name}_{label}_axle_angle"] if label in steered(body) else np.zeros(len(rates))
        axle, inertia = np.column_stack([np.sin(angle), -np.cos(angle), 0 * angle]), wheel.spin_inertia or 0.0
        turning = columns[f"{name}_{label}_spin"] + (axle * rates).sum(axis=1)
        momentum += inertia * (axle * turning[:, None] - rates * [0, 1, 0])
        energy += inertia * (turning**2 - rates[:, 1] ** 2) / 2
    return momentum, energy
