"""Roll, pitch and yaw, carried on from step to step so that they never jump."""

import math

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    cos,
    dot,
    floor,
    lanes,
    sign,
    sin,
    sqrt,
    vec,
    where,
)
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import rotation_matrix

_IN_PLANE = 1e-7  # a nose that passes the vertical more closely than this has gone over it, not round it
_TAN_EIGHTH_PI = math.tan(math.pi / 8)


@inlined
def _nearest_turn(angle: Lanes, expected: Lanes) -> Lanes:
    return angle + math.tau * floor((expected - angle) / math.tau + 0.5)


@inlined
def _angle(rise: Lanes, run: Lanes) -> Lanes:
    """atan2 in all lanes at once. Symmetry and one halving bring the tangent under 0.2, where its series is short."""
    steep = abs(rise) > abs(run)
    low, high = where(steep, abs(run), abs(rise)), where(steep, abs(rise), abs(run))
    wide = low > _TAN_EIGHTH_PI * high
    low, high = where(wide, low - high, low), where(wide, low + high, high)
    tangent, series = low / (high + sqrt(low * low + high * high) + 1e-300), lanes(0.0)
    for power in range(21, 0, -2):
        series = 2.0 / power - series * (tangent * tangent)
    angle = series * tangent + where(wide, math.pi / 4, 0.0)
    angle = where(steep, math.pi / 2 - angle, angle)
    return sign(rise) * where(run < 0.0, math.pi - angle, angle)


@compiled
def take_bearings(engine: Engine) -> None:
    for body in engine.bodies:
        pitch, yaw = body.angles.y, body.angles.z
        if engine.mirrored:
            body.bearing = vec(math.cos(yaw[0]), math.sin(yaw[0]), math.cos(pitch[0]))
        else:
            body.bearing = vec(cos(yaw), sin(yaw), cos(pitch))


@compiled
def unwrapped_angles(body: Body) -> Vec3:
    """The 3-2-1 angles that continue those at the start of the step."""
    R = rotation_matrix(body.quaternion_scalar.now.x, body.quaternion_vector.now)
    before, nose, cosine, sine = body.angles, R.x, body.bearing.x, body.bearing.y
    ahead, aside = nose.x * cosine - nose.y * sine, -nose.x * sine - nose.y * cosine
    branch = where(abs(aside) < _IN_PLANE, sign(ahead), sign(body.bearing.z))
    level = sqrt(ahead * ahead + aside * aside)
    vertical = (abs(aside) < _IN_PLANE) & (level < 1e-3)
    ahead, aside = where(vertical, 1.0, branch * ahead), where(vertical, 0.0, branch * aside)
    turned, pitch = _angle(aside, ahead), _nearest_turn(_angle(nose.z, branch * level), before.y)
    starboard = vec(-sine * ahead - cosine * aside, sine * aside - cosine * ahead, 0.0)  # of any length
    roll = _angle(-dot(R.z, starboard), dot(R.y, starboard))
    return vec(_nearest_turn(roll, before.x + turned * nose.z), pitch, before.z + turned)
