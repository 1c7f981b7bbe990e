"""Suction fans: a pull against the nearest surface's normal, while the skirt is close to it and faces it."""

from roadster.engine.codes import BOX, FAR, HYSTERESIS, PLANE
from roadster.engine.collision.surfaces import face_toward, surface_gap
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import Lanes, Vec3, anywhere, dot, lanes, least, most, vec, where, zero
from roadster.engine.model import Body, Engine, Fan, Surface
from roadster.engine.rigid_body import point_velocity, push


@compiled
def skirt_gap(body: Body, fan: Fan, surface: Surface, point: Vec3) -> tuple[Lanes, Vec3, Lanes]:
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
            gap, _, inside = skirt_gap(body, fan, surface, point)
            staying, waiting = least(inside, fan.max_gap - gap), most(-inside, gap - least(held_gap, fan.max_gap))
            margin = least(margin, where(fan.nearest == surface.index, staying, waiting))
            nearer = (inside >= 0.0) & (gap <= best)
            fan.candidate, best = where(nearer, surface.index, fan.candidate), where(nearer, gap, best)
    facing = -dot(body.R.z, fan.normal) - fan.facing_cosine
    facing = where(fan.sealed, facing, -facing) * engine.sharpness + HYSTERESIS
    fan.reach_guard.value = margin * engine.sharpness + HYSTERESIS
    fan.facing_guard.value = where(fan.nearest < 0.0, FAR, facing)


@separate
def suck(engine: Engine, body: Body, fan: Fan, watching: bool) -> None:
    arm = body.R @ fan.arm_B
    point, held_gap = body.position.now + arm, lanes(FAR)
    fan.normal, fan.force = zero(), zero()
    for surface in engine.surfaces:
        held = fan.nearest == surface.index
        if anywhere(held):
            gap, normal, _ = skirt_gap(body, fan, surface, point)
            held_gap, fan.normal = where(held, gap, held_gap), where(held, normal, fan.normal)
            force = where(held & fan.sealed, normal * -fan.commanded, 0.0)
            fan.force += force
            push(body, force, arm)
            velocity = point_velocity(body, arm)
            if surface.moves:
                their_arm = point - surface.owner.position.now
                push(surface.owner, -force, their_arm)
                velocity -= point_velocity(surface.owner, their_arm)
            engine.work_contacts.rate += vec(0.0, 0.0, dot(force, velocity))
    if watching:
        _guard_reach(engine, body, fan, point, held_gap)
