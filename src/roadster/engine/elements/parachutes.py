"""Parachutes: a drag -rho CdA |V| V / 2 at the point where one is tied, whose velocity through the air is V."""

from __future__ import annotations

from roadster.engine.air import density_at, wind_at
from roadster.engine.jit.compiler import inlined, separate
from roadster.engine.jit.lanes import Lanes, Vec3, anywhere, dot, lanes, most, norm, zero
from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Body, Command, Engine
from roadster.engine.rigid_body import centre_of, point_velocity, push

WORK = term("aero")


class Parachute(Struct):
    owner: Ref[Body]
    arm_B: Vec3
    drag_area: Lanes

    deployed: Lanes  # the share of that area which is open
    force: Vec3


@inlined
def clear(engine: Engine, parachute: Parachute) -> None:
    parachute.deployed = lanes(0.0)


@inlined
def obey(engine: Engine, parachute: Parachute, command: Command, value: Vec3) -> None:
    parachute.deployed += most(value.x, 0.0)


@separate
def load(engine: Engine, parachute: Parachute, time: Lanes, watching: bool) -> None:
    body, parachute.force = parachute.owner, zero()
    if watching or anywhere(parachute.deployed > 0.0):
        arm, z = body.R @ parachute.arm_B, centre_of(body).z
        velocity = point_velocity(body, arm)
        through, area = velocity - wind_at(engine, z), parachute.deployed * parachute.drag_area
        parachute.force = through * (-0.5 * density_at(engine, z) * area * norm(through))
        push(body, parachute.force, arm)
        add_work(engine, WORK, dot(parachute.force, velocity))
