"""Letting joints go, and the assemblies that remain.

A released joint keeps its rows, since the lanes share the matrix's pattern. They no longer touch its bodies.
"""

from roadster.engine.codes import EVENT_KINDS, FAR, NO_NAME
from roadster.engine.constraints.impacts import resolve_rigid
from roadster.engine.elements.joints import ROPE, Joint
from roadster.engine.events import happen, set_off
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Mask, anywhere, least, mask, norm, vec, where, zero
from roadster.engine.model import Engine

RELEASE = EVENT_KINDS.index("release")
_WORLD = -1.0


@compiled
def _let_go(engine: Engine, joint: Joint, chosen: Mask) -> None:
    joint.released |= chosen
    joint.stopped &= ~chosen
    joint.stiffness, joint.damping = where(chosen, 0.0, joint.stiffness), where(chosen, 0.0, joint.damping)
    joint.least, joint.most = where(chosen, -FAR, joint.least), where(chosen, FAR, joint.most)
    joint.friction.limit = where(chosen, 0.0, joint.friction.limit)
    joint.motor.limit = where(chosen, 0.0, joint.motor.limit)
    sizes = vec(norm(joint.span_rate), 0.0, 0.0)
    happen(engine, chosen, RELEASE, joint.owner, joint.name, NO_NAME, sizes, joint.arm, zero())
    set_off(engine, chosen, RELEASE, joint.other, joint.name)


@compiled
def _regroup(engine: Engine) -> None:
    """Give each body the least index among those that it is still joined to, the world included."""
    for body in engine.bodies:
        body.group = where(engine.busy, body.index, body.group)
    spreading = True
    while spreading:
        spreading = False
        for joint in engine.joints:
            if joint.kind < ROPE:
                body, other = joint.owner, joint.other
                other.group = where(mask(other.index < 0), _WORLD, other.group)
                apart = engine.busy & ~joint.released & ~(body.group == other.group)
                lower = least(body.group, other.group)
                body.group, other.group = where(apart, lower, body.group), where(apart, lower, other.group)
                spreading |= anywhere(apart)


@separate
def release_joints(engine: Engine) -> Mask:
    """Release those that were told to in the last evaluation. Returns the lanes that had any."""
    freed, busy = mask(False), engine.busy
    for joint in engine.joints:
        chosen = busy & joint.releasing & ~joint.released
        if anywhere(chosen):
            _let_go(engine, joint, chosen)
            freed |= chosen
    if anywhere(freed | engine.fresh):
        _regroup(engine)
    if anywhere(freed):  # An equation that was redundant in a loop may be needed now.
        engine.busy = freed
        resolve_rigid(engine)
        engine.busy = busy
    return freed


@separate
def share_support(engine: Engine) -> None:
    """A body is supported if any that it is still joined to is."""
    for body in engine.bodies:
        body.supported |= body.group == _WORLD
        member = body.next_joined if body.jointed else body
        while member.index != body.index:
            body.supported |= member.supported & (member.group == body.group)
            member = member.next_joined
