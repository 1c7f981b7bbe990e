"""What wheels are told. A contact's forces belong to its pairs: see `supports` and `constraints`."""

from roadster.engine.codes import FAR
from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import Vec3, lanes, most, where
from roadster.engine.model import Command, Contact, Engine

DRIVE, BRAKE = range(2)


@inlined
def clear(engine: Engine, contact: Contact) -> None:
    jammed = contact.owner.crashed  # or a wreck would roll for ever
    contact.drive, contact.brake = lanes(0.0), where(jammed, FAR, 0.0)
    contact.braking = jammed | (contact.drag > 0.0)


@inlined
def obey(engine: Engine, contact: Contact, command: Command, value: Vec3) -> None:
    if command.action == DRIVE:
        contact.drive += value.x
    else:
        contact.brake += most(value.x, 0.0)
        contact.braking |= command.active
