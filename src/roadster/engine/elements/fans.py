"""Suction fans: a pull against the nearest surface's normal, while the skirt is close to it and faces it."""

from __future__ import annotations

from roadster.engine.codes import BOX, EVENT_KINDS, FAR, HYSTERESIS, PLANE
from roadster.engine.collision.surfaces import face_toward, surface_gap
from roadster.engine.events import happen
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, dot, lanes, least, most, vec, where, zero
from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Body, Command, Engine, Signal, Surface
from roadster.engine.rigid_body import point_velocity, push

SEAL, RELEASE, WORK = EVENT_KINDS.index("seal"), EVENT_KINDS.index("release"), term("suction")


class Fan(Struct):
    owner: Ref[Body]
    name: int
    arm_B: Vec3
    max_gap: Lanes
    facing_cosine: Lanes

    commanded: Lanes
    nearest: Lanes  # index of the surface within reach of the skirt, or -1
    candidate: Lanes  # what `nearest` should be now
    sealed: Mask
    normal: Vec3
    force: Vec3
    gap: Lanes  # filled for samples only
    reach_guard: Signal
    facing_guard: Signal


@inlined
def clear(engine: Engine, fan: Fan) -> None:
    fan.commanded = lanes(0.0)


@inlined
def obey(engine: Engine, fan: Fan, command: Command, value: Vec3) -> None:
    fan.commanded += value.x


@compiled
def _skirt_gap(body: Body, fan: Fan, surface: Surface, point: Vec3) -> tuple[Lanes, Vec3, Lanes]:
    """The gap to a surface's face, its normal, and a margin that is negative past its edges or behind it."""
    face = face_toward(surface.axes.T @ -body.R.z) if surface.shape == BOX else vec(0.0, 0.0, 1.0)
    gap, normal, inside = surface_gap(surface, point, face)
    if surface.shape != PLANE:
        inside = least(inside, gap + most(2.0 * dot(abs(face), surface.half), fan.max_gap))
    return gap, normal, inside


@compiled
def _guard_reach(engine: Engine, body: Body, fan: Fan, point: Vec3, held_gap: Lanes) -> None:
    margin, best = lanes(FAR), fan.max_gap
    fan.candidate = lanes(-1.0)
    for surface in engine.surfaces:
        if surface.owner.index != body.index:
            gap, _, inside = _skirt_gap(body, fan, surface, point)
            staying, waiting = least(inside, fan.max_gap - gap), most(-inside, gap - least(held_gap, fan.max_gap))
            margin = least(margin, where(fan.nearest == surface.index, staying, waiting))
            nearer = (inside >= 0.0) & (gap <= best)
            fan.candidate, best = where(nearer, surface.index, fan.candidate), where(nearer, gap, best)
    facing = -dot(body.R.z, fan.normal) - fan.facing_cosine
    facing = where(fan.sealed, facing, -facing) * engine.sharpness + HYSTERESIS
    fan.reach_guard.value = margin * engine.sharpness + HYSTERESIS
    fan.facing_guard.value = where(fan.nearest < 0.0, FAR, facing)


@separate
def load(engine: Engine, fan: Fan, time: Lanes, watching: bool) -> None:
    body = fan.owner
    arm = body.R @ fan.arm_B
    point, held_gap = body.position.now + arm, lanes(FAR)
    fan.normal, fan.force = zero(), zero()
    for surface in engine.surfaces:
        held = fan.nearest == surface.index
        if anywhere(held):
            gap, normal, _ = _skirt_gap(body, fan, surface, point)
            held_gap, fan.normal = where(held, gap, held_gap), where(held, normal, fan.normal)
            force = where(held & fan.sealed, normal * -fan.commanded, 0.0)
            fan.force += force
            push(body, force, arm)
            velocity = point_velocity(body, arm)
            if surface.moves:
                their_arm = point - surface.owner.position.now
                push(surface.owner, -force, their_arm)
                velocity -= point_velocity(surface.owner, their_arm)
            add_work(engine, WORK, dot(force, velocity))
    if watching:
        _guard_reach(engine, body, fan, point, held_gap)


@separate
def switch(engine: Engine, fan: Fan) -> Mask:
    body = fan.owner
    moved = engine.busy & ((fan.reach_guard.value < 0.0) | engine.fresh) & ~(fan.candidate == fan.nearest)
    turned = engine.busy & ~moved & (fan.facing_guard.value < 0.0)
    held, fan.nearest = fan.nearest, where(moved, fan.candidate, fan.nearest)
    sealed = (fan.sealed ^ turned) & (fan.nearest >= 0.0)
    flipped, fan.sealed = (sealed ^ fan.sealed) & ~engine.fresh, sealed
    if anywhere(flipped):
        for surface in engine.surfaces:
            here, arm = flipped & (held == surface.index), body.R @ fan.arm_B
            happen(engine, here & sealed, SEAL, body, fan.name, surface.name, zero(), arm, fan.normal)
            happen(engine, here & ~sealed, RELEASE, body, fan.name, surface.name, zero(), arm, fan.normal)
    return moved | turned


@separate
def observe(engine: Engine, fan: Fan) -> None:
    body, fan.gap = fan.owner, lanes(FAR)
    for surface in engine.surfaces:
        if surface.owner.index != body.index:
            gap, _, inside = _skirt_gap(body, fan, surface, body.position.now + body.R @ fan.arm_B)
            fan.gap = least(where(inside >= 0.0, gap, FAR), fan.gap)
