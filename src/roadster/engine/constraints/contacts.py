"""A rigid pair as a row: its axes and levers, the acceleration that its path asks for, and its events."""

from roadster.engine.codes import FAR, FEATURES, IMPACT, PLANE, POINT_SURFACE
from roadster.engine.collision.features import follow_features
from roadster.engine.collision.pairs import contact_centre, other_arm, relative_velocity
from roadster.engine.collision.surfaces import TOP_PREFERENCE, nearest_face, normal_rate
from roadster.engine.collision.watchlist import let_go
from roadster.engine.constraints.rows import add_force, axes_about
from roadster.engine.elements.friction import NOSE_ON, heading, heading_rate, rolling_direction
from roadster.engine.events import happen, jolt, set_off
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Mask,
    Vec3,
    across,
    columns,
    cross,
    dot,
    lanes,
    least,
    most,
    norm,
    unit,
    vec,
    where,
)
from roadster.engine.model import Body, Engine, Pair
from roadster.engine.rigid_body import point_velocity

_NOSE_ON_GRIP = 1e3  # m/s^2: how fast a wheel's hold grows as its rolling direction fades


@compiled
def aim(pair: Pair) -> None:
    """Bring a pair's row up to date. A wheel gets no drive, and no brake holds it against an impulse."""
    row, body, axes = pair.row, pair.body, axes_about(pair.normal)
    row.rolls, row.count, row.heft, row.length = pair.rolls, 0, body.shift.heft, lanes(1.0)
    if pair.rolls:
        ahead = rolling_direction(pair)
        forward = where(dot(ahead, ahead) > 1e-12, unit(ahead), axes.y)
        axes = columns(axes.x, forward, cross(axes.x, forward))
        row.drive, row.brake, row.drag = lanes(0.0), where(body.crashed, FAR, 0.0), lanes(0.0)
        row.brake += row.heft * _NOSE_ON_GRIP * most(1.0 - 1e-9 - dot(ahead, ahead), 0.0)
    add_force(row, body, pair.arm, axes)
    if pair.both_move:
        add_force(row, pair.other, other_arm(pair), axes * -1.0)
        row.heft = least(row.heft, pair.other.shift.heft)
    row.axes, row.roughness, row.restitution = axes, pair.friction, pair.restitution
    row.touching = pair.touching


@inlined
def _swing(body: Body, point_rate: Vec3) -> Vec3:
    return cross(body.spin, point_rate - body.velocity.now)


@inlined
def _follow_ball(pair: Pair) -> tuple[Vec3, Vec3]:
    """How fast the normal turns, and the velocity of the place of contact."""
    body, other, normal = pair.body, pair.other, pair.normal
    centre = contact_centre(pair)
    centre_rate = point_velocity(body, centre - body.position.now)
    drift = centre_rate - point_velocity(other, centre - other.position.now)
    turning = cross(other.spin, normal)
    if pair.of_parts:
        turning += across(drift, normal) / (pair.gap + pair.contact.radius + pair.partner.radius)
    elif pair.surface.shape != PLANE:
        turning += normal_rate(pair.surface, centre, pair.face, normal, drift)
    return turning, centre_rate - turning * pair.contact.radius


@compiled
def path_acceleration(pair: Pair) -> Vec3:
    """The relative acceleration if the bodies had none; along the normal, the gap's second derivative."""
    body, other, normal = pair.body, pair.other, pair.normal
    turning, point_rate = follow_features(pair) if pair.pairing == FEATURES else _follow_ball(pair)
    acceleration = _swing(body, point_rate) - _swing(other, point_rate) + normal * dot(turning, pair.velocity)
    if pair.rolls:  # A wheel that changes its heading must turn its velocity with it.
        axes, nose = pair.row.axes, heading(pair)
        veer = dot(heading_rate(pair) - turning * dot(nose, normal), axes.z) / most(dot(nose, axes.y), NOSE_ON)
        acceleration -= axes.z * (veer * dot(pair.velocity, axes.y))
    return acceleration


@compiled
def log_impact(engine: Engine, pair: Pair, struck: Mask) -> None:
    row = pair.row
    sizes = vec(row.impact_speed, norm(row.impulse), row.impact_energy)
    happen(engine, struck, IMPACT, pair.body, pair.contact.name, pair.other_name, sizes, pair.arm, pair.normal)
    set_off(engine, struck, IMPACT, pair.other, pair.other_name)
    jolt(engine, struck, pair)


@inlined
def _glides_on(pair: Pair) -> Mask:
    """Passing smoothly onto a joined surface closes a gap at a speed that only rounding keeps from zero."""
    tangent = pair.row.impact_speed < 1e-5 * norm(relative_velocity(pair))
    return tangent & ~pair.body.airborne & (pair.surface.road > 0) & (norm(pair.row.impulse) < 1e-3 * pair.body.mass)


@compiled
def take_outcome(engine: Engine, pair: Pair, closed: Mask) -> None:
    """After the impulses: log them, and rest or let go as the row does."""
    row = pair.row
    glides, resting = row.striking & _glides_on(pair), closed & row.touching
    log_impact(engine, pair, row.striking & ~glides)
    let_go(pair, closed & ~resting)
    pair.touching |= resting
    row.closing &= ~glides
    pair.warm = where(row.striking, 0.0, pair.warm)
    if pair.pairing == POINT_SURFACE and pair.surface.shape != PLANE:
        on_face = resting & (pair.contact.radius < TOP_PREFERENCE) & (dot(pair.face, pair.face) == 0.0)
        pair.face = where(on_face, nearest_face(pair.surface, contact_centre(pair)), pair.face)
