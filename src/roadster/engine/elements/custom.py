"""Users' own forces, called one lane at a time through a C function."""

from roadster.engine.codes import CUSTOM_FAILED, GOING
from roadster.engine.events import put_vector
from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes, mask, only, vec, where, zero
from roadster.engine.jit.layout import LANES
from roadster.engine.jit.records import call_address
from roadster.engine.model import Body, Custom, Engine
from roadster.engine.rigid_body import power


@compiled
def call_custom(engine: Engine, body: Body, custom: Custom, time: Lanes) -> None:
    words, force, moment = custom.exchange, zero(), zero()
    alike = engine.mirrored and not engine.sampling
    for lane in range(1 if alike else LANES):
        if engine.busy[lane] and engine.halt == GOING:
            words[0], words[7] = time[lane], body.quaternion_scalar.now.x[lane]
            put_vector(words, 1, body.position.now, lane)
            put_vector(words, 4, body.velocity.now, lane)
            put_vector(words, 8, body.quaternion_vector.now, lane)
            put_vector(words, 11, body.rates_B, lane)
            put_vector(words, 14, body.R.T.x, lane)
            put_vector(words, 17, body.R.T.y, lane)
            put_vector(words, 20, body.R.T.z, lane)
            if call_address(custom.address, words) != 0:
                engine.halt, custom.failed = CUSTOM_FAILED, True
                return
            chosen = mask(True) if alike else only(lane)
            force = where(chosen, vec(words[23], words[24], words[25]), force)
            moment = where(chosen, vec(words[26], words[27], words[28]), moment)
    if custom.in_body_frame:
        force, moment = body.R @ force, body.R @ moment
    body.custom_force += force
    body.force += force
    body.moment += moment
    engine.work_others.rate += vec(0.0, power(body, force, moment), 0.0)
