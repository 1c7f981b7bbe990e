"""The momentum that a body's propellant takes with it, worked out afresh from the thrusts and the motion."""

from collections.abc import Mapping

import numpy as np

from roadster.analysis.motion import rotation, stacked, weighed
from roadster.elements.tanks import exhaust_speed
from roadster.orientation import Floats
from roadster.scenario import Body
from roadster.scenario.inertia import of_box
from roadster.scenario.quantities import ZERO


def carried_off(columns: Mapping[str, Floats], name: str, body: Body) -> Floats:
    """[time, 6]: the rate of its linear and angular momentum that the flow causes, besides the thrust.

    A nozzle at e, from the centre of mass, sheds mass at its own velocity. The stream to it from a tank at r has a
    momentum of its own, q (e - r) along the line between them, which the body must turn.
    """
    com, rates, R = weighed(columns, name, body)[1], stacked(columns, f"{name}_", "p q r"), rotation(columns, name)
    force, moment = np.zeros((2, len(rates), 3))
    for label, thruster in body.thrusters.items():
        if thruster.tank:
            tank = body.tanks[thruster.tank]
            flow = columns[f"{name}_{label}_thrust"][:, None] / exhaust_speed(thruster, tank)
            nozzle, source = thruster.at - com, tank.at - com
            own_B = np.einsum("nij,ni->nj", R, stacked(columns, f"{name}_", "vx vy vz")) + np.cross(rates, nozzle)
            force -= flow * (own_B + np.cross(rates, nozzle - source))
            moment -= flow * (np.cross(nozzle, np.cross(rates, nozzle)) + np.cross(rates, np.cross(source, nozzle)))
    return np.hstack([np.einsum("nij,nj->ni", R, load) for load in (force, moment)])


def inertia_lost(columns: Mapping[str, Floats], name: str, body: Body) -> Floats:
    """What the angular momentum's rate has besides the reported moment, which includes the jet damping."""
    com, rates = weighed(columns, name, body)[1], stacked(columns, f"{name}_", "p q r")
    lost = np.zeros_like(rates)
    for label, tank in body.tanks.items():
        each = rates @ np.array(of_box(1.0, tank.size or ZERO)) + np.cross(
            tank.at - com, np.cross(rates, tank.at - com)
        )
        lost -= columns[f"{name}_{label}_flow"][:, None] * each
    return np.asarray(np.einsum("nij,nj->ni", rotation(columns, name), lost))
