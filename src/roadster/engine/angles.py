"""Roll, pitch and yaw, carried on from step to step so that they never jump."""

import math

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    dot,
    floor,
    sign,
    sqrt,
    vec,
    where,
)
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import rotation_matrix
from roadster.engine.series import atan2, cos, cos_sin

_IN_PLANE = 1e-7  # a nose that passes the vertical more closely than this has gone over it, not round it


@inlined
def _nearest_turn(angle: Lanes, expected: Lanes) -> Lanes:
    return angle + math.tau * floor((expected - angle) / math.tau + 0.5)


@compiled
def take_bearings(engine: Engine) -> None:
    for body in engine.bodies:
        cosine, sine = cos_sin(body.angles.z)
        body.bearing = vec(cosine, sine, cos(body.angles.y))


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
    turned, pitch = atan2(aside, ahead), _nearest_turn(atan2(nose.z, branch * level), before.y)
    starboard = vec(-sine * ahead - cosine * aside, sine * aside - cosine * ahead, 0.0)  # of any length
    roll = atan2(-dot(R.z, starboard), dot(R.y, starboard))
    return vec(_nearest_turn(roll, before.x + turned * nose.z), pitch, before.z + turned)
