"""Newton-Euler motion of one body.

The state is the centre of mass r and its velocity v, the quaternion q, and the angular momentum h in world axes:

    m dv/dt = F + m g,    dh/dt = M,    w_B = inverse(I_B) R' h,    dq/dt = q (0, w_B) / 2

With h as the state there is no gyroscopic term to integrate, and a free body keeps its momentum exactly.
Where tanks move the centre of mass, `elements/tanks.py` has the equations.
"""

import math

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    columns,
    cross,
    dot,
    floor,
    lanes,
    norm,
    sqrt,
    unit,
    vec,
    where,
)
from roadster.engine.model import Body
from roadster.engine.propellant import weigh

_HEAD_OF_PI = round(math.pi * 2**24) / 2**24
_PI = _HEAD_OF_PI, math.pi - _HEAD_OF_PI, math.sin(math.pi)  # in parts so short that their multiples are exact
_COSINE, _SINE = (tuple((-1) ** n / math.factorial(2 * n + odd) for n in range(10, -1, -1)) for odd in (0, 1))


@inlined
def rotation_matrix(scalar: Lanes, vector: Vec3) -> Mat3:
    """The rotation of a quaternion of any length."""
    scaled = vector * (2.0 / (scalar * scalar + dot(vector, vector)))
    x, y, z, w = scaled * vector.x, scaled * vector.y, scaled * vector.z, scaled * scalar
    return columns(
        vec(1.0 - y.y - z.z, x.y + w.z, x.z - w.y),
        vec(x.y - w.z, 1.0 - x.x - z.z, y.z + w.x),
        vec(x.z + w.y, y.z - w.x, 1.0 - x.x - y.y),
    )


@inlined
def cos_sin(angle: Lanes) -> tuple[Lanes, Lanes]:
    """In all lanes at once, where the C library would take them in turn. Whole half turns are taken off first."""
    halves = floor(angle * (1.0 / math.pi) + 0.5)
    rest, cosine, sine = angle - halves * _PI[0] - halves * _PI[1] - halves * _PI[2], lanes(0.0), lanes(0.0)
    for term in _COSINE:
        cosine = cosine * (rest * rest) + term
    for term in _SINE:
        sine = sine * (rest * rest) + term
    side = 1.0 - 2.0 * (halves - 2.0 * floor(0.5 * halves))
    return cosine * side, sine * (rest * side)


@compiled
def quaternion_of(rotation: Vec3) -> tuple[Lanes, Vec3]:
    cosine, sine = cos_sin(0.5 * norm(rotation))
    return cosine, unit(rotation) * sine


@inlined
def times_quaternion(body: Body, scalar: Lanes, vector: Vec3) -> tuple[Vec3, Vec3]:
    """The Hamilton product of the body's quaternion and another, in the shape of its two tracks."""
    own_scalar, own = body.quaternion_scalar.now.x, body.quaternion_vector.now
    return vec(own_scalar * scalar - dot(own, vector), 0.0, 0.0), own * scalar + vector * own_scalar + cross(
        own, vector
    )


@compiled
def turn_by(body: Body, rotation_B: Vec3, chosen: Mask) -> None:
    half_cosine, half_sine = quaternion_of(rotation_B)
    scalar, vector = times_quaternion(body, half_cosine, half_sine)
    body.quaternion_scalar.now = where(chosen, scalar, body.quaternion_scalar.now)
    body.quaternion_vector.now = where(chosen, vector, body.quaternion_vector.now)


@inlined
def normalise(body: Body, chosen: Mask) -> None:
    scalar, vector = body.quaternion_scalar.now, body.quaternion_vector.now
    scale = where(chosen, 1.0 / sqrt(scalar.x * scalar.x + dot(vector, vector)), 1.0)
    body.quaternion_scalar.now = scalar * scale
    body.quaternion_vector.now = vector * scale


@inlined
def find_attitude(body: Body) -> None:
    R = rotation_matrix(body.quaternion_scalar.now.x, body.quaternion_vector.now)
    rates_B = body.inverse_inertia_B @ (R.T @ body.momentum.now)
    body.R = R
    body.rates_B = rates_B
    body.spin = R @ rates_B


@inlined
def carry_along(body: Body) -> None:
    R = body.R
    for surface in body.surfaces:
        surface.origin = body.position.now + R @ surface.origin_B
        surface.axes = R @ surface.axes_B
    for solid in body.solids:
        solid.origin, solid.axes = body.position.now + R @ solid.origin_B, R @ solid.axes_B
    if len(body.tankage):
        weigh(body)


@inlined
def orient(body: Body) -> None:
    """Fill in what follows from the state: the attitude, the rates, and where the body's surfaces are."""
    find_attitude(body)
    carry_along(body)


@compiled
def place(body: Body) -> None:
    """`orient` for callers that need not carry a copy of it."""
    orient(body)


@inlined
def lean(body: Body) -> Lanes:
    """(1 + sin(tilt / 2) - cos(tilt / 2))^2: smooth through upright, and still growing upside down."""
    w, q = body.quaternion_scalar.now.x, body.quaternion_vector.now
    upright, inverted = q.x * q.x + q.y * q.y, w * w + q.z * q.z
    chord = 0.5 * (1.0 + upright + inverted) + sqrt(inverted) - sqrt(upright)  # The first term stands for q's length.
    return chord * chord


@inlined
def point_velocity(body: Body, arm: Vec3) -> Vec3:
    return body.velocity.now + cross(body.spin, arm)


@inlined
def centre_of(body: Body) -> Vec3:
    return body.position.now + body.offset


@inlined
def centre_velocity(body: Body) -> Vec3:
    """Of the point of the body that is at its centre of mass."""
    return point_velocity(body, body.offset)


@inlined
def push(body: Body, force: Vec3, arm: Vec3) -> None:
    body.force += force
    body.moment += cross(arm, force)


@inlined
def power(body: Body, force: Vec3, moment: Vec3) -> Lanes:
    return dot(force, body.velocity.now) + dot(moment, body.spin)


@inlined
def accelerate(body: Body, gravity: Lanes) -> None:
    body.position.rate = body.velocity.now
    body.velocity.rate = body.force * body.inverse_mass - vec(0.0, 0.0, gravity)
    body.momentum.rate = body.moment * body.free_turns
    scalar, vector, half = body.quaternion_scalar.now.x, body.quaternion_vector.now, body.rates_B * 0.5
    body.quaternion_scalar.rate = vec(-dot(vector, half), 0.0, 0.0)
    body.quaternion_vector.rate = half * scalar + cross(vector, half)
    body.turns.rate = body.rates_B


@compiled
def angular_acceleration_B(body: Body, moment: Vec3) -> Vec3:
    """Euler's equation."""
    return body.inverse_inertia_B @ (body.R.T @ (moment - cross(body.spin, body.momentum.now)))
