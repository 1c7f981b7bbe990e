"""The joints' part in an impact: their stops strike like contacts, and a motor's speed can jump."""

from roadster.engine.codes import CLOSED, EVENT_KINDS, FAR, GENTLE, NO_NAME
from roadster.engine.elements.joints import MOTOR_WORK, ROPE, Joint, crawl, is_held, slip_of, stop_gap
from roadster.engine.events import happen, start_clock
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Mask, anywhere, lanes, least, mask, most, norm, vec, where
from roadster.engine.jit.records import resized
from roadster.engine.ledger import add_sudden_work
from roadster.engine.model import Engine

LIMIT, TAUT = EVENT_KINDS.index("limit"), EVENT_KINDS.index("taut")


@separate
def list_joint_stops(engine: Engine) -> None:
    solver = engine.solver
    for joint in engine.joints:
        if joint.stops:
            row = joint.stop_row
            row.closed, row.closing = engine.busy & (joint.stopped | (row.gap.x < CLOSED)), row.closing & ~engine.busy
            if anywhere(row.closed):
                row.fall = norm(joint.owner.velocity.rate)
                solver.stops = resized(solver.stops, len(solver.stops) + 1)
                solver.stops[len(solver.stops) - 1] = row


@separate
def drive_joints(engine: Engine) -> Mask:
    """The lanes in which a motor must change its joint's speed at once."""
    jolted = mask(False)
    for joint in engine.joints:
        motor = joint.motor
        if motor.present:
            motor.row.impact_energy = lanes(0.0)
            motor.slipping &= ~(engine.busy & (motor.limit > 0.5 * FAR))
            slip = where(engine.busy & is_held(motor) & (motor.limit > 0.5 * FAR), abs(slip_of(joint, motor)), 0.0)
            jolted |= slip > crawl(engine, joint)
            felt = slip > most(crawl(engine, joint), GENTLE)
            joint.jump_time = where(felt, least(engine.time, joint.jump_time), joint.jump_time)
    return jolted


@compiled
def _take_stop(engine: Engine, joint: Joint) -> None:
    row, kind = joint.stop_row, TAUT if joint.kind == ROPE else LIMIT
    reached = row.closed & (row.impact_speed > 0.0)
    halted = reached & row.touching  # Its clutches hold again, unless their next switch finds them slipping.
    joint.friction.slipping &= ~halted
    joint.motor.slipping &= ~halted
    joint.held_at = where(halted, joint.position, joint.held_at)
    joint.stopped, joint.preload = where(row.closed, row.touching, joint.stopped), where(row.closed, 0.0, joint.preload)
    if anywhere(reached):
        sizes, way = vec(row.impact_speed, row.impulse.x, row.impact_energy), joint.way * stop_gap(joint)[1]
        happen(engine, reached, kind, joint.owner, joint.name, NO_NAME, sizes, joint.arm, way)
        for body in engine.bodies:  # Any body may wait for this joint by name.
            for trigger in body.triggers:
                if trigger.kind == kind and trigger.part == joint.name:
                    start_clock(engine, reached, trigger)


@separate
def take_joint_outcomes(engine: Engine) -> None:

    for joint in engine.joints:
        if joint.stops and anywhere(joint.stop_row.closed):
            _take_stop(engine, joint)
        if joint.motor.present:
            add_sudden_work(engine, MOTOR_WORK, where(engine.busy, joint.motor.row.impact_energy, 0.0))
