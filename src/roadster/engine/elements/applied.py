"""Commanded forces and torques on a body itself."""

from __future__ import annotations

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Vec3, cross, zero
from roadster.engine.jit.layout import Struct
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Command, Engine
from roadster.engine.rigid_body import power

FORCE, TORQUE = range(2)
WORK = term("applied")


class Applied(Struct):
    force: Vec3


@inlined
def clear(engine: Engine, applied: Applied) -> None:
    applied.force = zero()


@compiled
def obey(engine: Engine, applied: Applied, command: Command, value: Vec3) -> None:
    body = command.owner
    force, moment = zero(), body.R @ value if command.in_body_frame else value
    if command.action == FORCE:
        force, moment = moment, cross(body.R @ command.detail if command.placed else body.offset, moment)
    applied.force += force
    body.force += force
    body.moment += moment
    add_work(engine, WORK, power(body, force, moment))
