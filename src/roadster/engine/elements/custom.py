"""Users' own forces, called one lane at a time through a C function."""

from __future__ import annotations

from roadster.engine.codes import CUSTOM_FAILED, EXCHANGED, GOING
from roadster.engine.events import put_vector
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Lanes, Vec3, cross, mask, only, vec, where, zero
from roadster.engine.jit.layout import LANES, Ref, Struct, Table
from roadster.engine.jit.records import call_address
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import centre_of, centre_velocity, power

WORK = term("custom")


class Custom(Struct):
    """A user's function, called with time, position, velocity, quaternion, rates and R; it appends force and moment."""

    owner: Ref[Body]
    address: int
    in_body_frame: bool
    bodies: Table[Ref[Body]]  # those that it reads, its owner first
    exchange: Table[float]  # EXCHANGED words for each

    failed: bool
    force_answer: Vec3  # in the frame that the function uses
    moment_answer: Vec3
    force: Vec3

    scratch = ("exchange",)


@compiled
def _put_state(words: Table[float], first: int, body: Body, lane: int) -> None:
    put_vector(words, first + 1, centre_of(body), lane)
    put_vector(words, first + 4, centre_velocity(body), lane)
    words[first + 7] = body.quaternion_scalar.now.x[lane]
    put_vector(words, first + 8, body.quaternion_vector.now, lane)
    put_vector(words, first + 11, body.rates_B, lane)
    put_vector(words, first + 14, body.R.T.x, lane)
    put_vector(words, first + 17, body.R.T.y, lane)
    put_vector(words, first + 20, body.R.T.z, lane)


@compiled
def _ask(engine: Engine, custom: Custom, time: Lanes) -> None:
    words, force, moment = custom.exchange, zero(), zero()
    alike = engine.mirrored and not engine.sampling
    for lane in range(1 if alike else LANES):
        if engine.busy[lane] and engine.halt == GOING:
            words[0] = time[lane]
            for index in range(len(custom.bodies)):
                _put_state(words, index * EXCHANGED, custom.bodies[index], lane)
            if call_address(custom.address, words) != 0:
                engine.halt, custom.failed = CUSTOM_FAILED, True
                return
            chosen = mask(True) if alike else only(lane)
            force = where(chosen, vec(words[23], words[24], words[25]), force)
            moment = where(chosen, vec(words[26], words[27], words[28]), moment)
    custom.force_answer, custom.moment_answer = force, moment


@separate
def load(engine: Engine, custom: Custom, time: Lanes, watching: bool) -> None:
    if not engine.tape.playing:
        _ask(engine, custom, time)
    body, force, moment = custom.owner, custom.force_answer, custom.moment_answer
    if custom.in_body_frame:
        force, moment = body.R @ force, body.R @ moment
    custom.force, moment = force, moment + cross(body.offset, force)
    body.force += force
    body.moment += moment
    add_work(engine, WORK, power(body, force, moment))
