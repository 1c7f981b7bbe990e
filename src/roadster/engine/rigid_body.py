"""Newton-Euler motion of one body.

The state is the centre of mass r and its velocity v, the quaternion q, and the angular momentum h in world axes:

    m dv/dt = F + m g,    dh/dt = M,    w_B = inverse(I_B) R' h,    dq/dt = q (0, w_B) / 2

With h as the state there is no gyroscopic term to integrate, and a free body keeps its momentum exactly. Its energy
then depends on its attitude alone, which is corrected to keep that too.
Where tanks move the centre of mass, `elements/tanks.py` has the equations.
"""

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    across,
    columns,
    cross,
    dot,
    lanes,
    norm,
    sqrt,
    unit,
    vec,
    where,
)
from roadster.engine.model import Body
from roadster.engine.propellant import weigh
from roadster.engine.series import cos_sin

_LEVEL = (
    1e-10  # In a spin about a principal axis no turn changes the energy, and rounding must not ask for a large one.
)


@inlined
def rotation_gain(scalar: Lanes, vector: Vec3) -> Lanes:
    return 2.0 / (scalar * scalar + dot(vector, vector))


@inlined
def scaled_rotation(scalar: Lanes, vector: Vec3, gain: Lanes) -> Mat3:
    scaled = vector * gain
    x, y, z, w = scaled * vector.x, scaled * vector.y, scaled * vector.z, scaled * scalar
    return columns(
        vec(1.0 - y.y - z.z, x.y + w.z, x.z - w.y),
        vec(x.y - w.z, 1.0 - x.x - z.z, y.z + w.x),
        vec(x.z + w.y, y.z - w.x, 1.0 - x.x - y.y),
    )


@inlined
def rotation_matrix(scalar: Lanes, vector: Vec3) -> Mat3:
    """The rotation of a quaternion of any length."""
    return scaled_rotation(scalar, vector, rotation_gain(scalar, vector))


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
def _twice_energy(body: Body, scalar: Vec3, vector: Vec3) -> tuple[Lanes, Vec3]:
    """Of its rotation at some attitude, and half of how that grows with a turn about each of its axes."""
    momentum_B = rotation_matrix(scalar.x, vector).T @ body.momentum.start
    rates_B = body.inverse_inertia_B @ momentum_B
    return dot(rates_B, momentum_B), cross(rates_B, momentum_B)


@compiled
def keep_energy(body: Body, free: Mask) -> None:
    """Turn a body that has felt no moment in this step by the least that gives it the energy that it began with."""
    first = _twice_energy(body, body.quaternion_scalar.start, body.quaternion_vector.start)[0]
    present, slope = _twice_energy(body, body.quaternion_scalar.now, body.quaternion_vector.now)
    steepness = dot(slope, slope) + _LEVEL * first * first + 1e-300
    scalar, vector = times_quaternion(body, lanes(1.0), slope * (0.25 * (first - present) / steepness))
    body.quaternion_scalar.now = where(free, scalar, body.quaternion_scalar.now)
    body.quaternion_vector.now = where(free, vector, body.quaternion_vector.now)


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
def sweep_of(body: Body, rates_B: Vec3) -> Lanes:
    """A bound on how fast its turning moves its outline. A wheel's spin about its own axle does not."""
    return norm(across(rates_B, body.round_B)) * body.reach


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
    body.position.rate, body.turns.rate = body.velocity.now, body.rates_B
    if body.posed:
        return
    body.velocity.rate = body.force * body.inverse_mass - vec(0.0, 0.0, gravity)
    body.momentum.rate = body.moment * body.free_turns
    scalar, vector, half = body.quaternion_scalar.now.x, body.quaternion_vector.now, body.rates_B * 0.5
    body.quaternion_scalar.rate = vec(-dot(vector, half), 0.0, 0.0)
    body.quaternion_vector.rate = half * scalar + cross(vector, half)


@compiled
def angular_acceleration_B(body: Body, moment: Vec3) -> Vec3:
    """Euler's equation."""
    return body.inverse_inertia_B @ (body.R.T @ (moment - cross(body.spin, body.momentum.now)))
