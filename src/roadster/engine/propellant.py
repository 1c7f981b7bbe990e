"""A body's mass, centre of mass and inertia as its tanks empty.

The engine follows a body's datum: the point fixed in it where its centre of mass is at the start. Every arm is from
there, so none changes. With b burnt from each tank at r, whose kilogram has the inertia J about its own centre,

    m = m0 - sum b,    m c = -sum b r,    I = I0 - sum b (J + |r|^2 - r r')

are the mass, the offset c of its centre, and the inertia about the datum.
"""

from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mat3, Vec3, columns, cross, dot, least, vec, zero
from roadster.engine.matrices import diagonal, outer
from roadster.engine.model import Body, Tankage


@inlined
def point_inertia(arm: Vec3) -> Mat3:
    """Of a unit mass."""
    return diagonal(vec(1.0, 1.0, 1.0) * dot(arm, arm)) - outer(arm, arm)


@compiled
def lightened(tankage: Tankage, mass: Lanes, inertia_B: Mat3, nominal: bool) -> tuple[Lanes, Vec3, Mat3]:
    """From a body's mass and inertia when full: its mass, its centre's offset, and its inertia about that centre."""
    moment_B = zero()
    for tank in tankage.tanks:
        full = tank.nominal if nominal else tank.full
        burnt = least(tank.burnt.now.x, full.mass) if nominal else tank.burnt.now.x
        mass, moment_B = mass - burnt, moment_B - full.arm_B * burnt
        inertia_B -= (diagonal(full.gyration_B) + point_inertia(full.arm_B)) * burnt
    offset_B = moment_B / mass
    return mass, offset_B, inertia_B - point_inertia(offset_B) * mass


@inlined
def _weigh_nodes(body: Body, tankage: Tankage) -> None:
    """About a point that is not its centre of mass, a body's translation and rotation are coupled."""
    shift, turn, R, inertia_B = body.shift, body.turn, body.R, tankage.datum_inertia_B + tankage.relief_B
    shift.weight, shift.mobility = diagonal(vec(body.mass, body.mass, body.mass)), 1.0 / body.mass
    turn.weight = columns(turn.weight.x, vec(0.0, inertia_B.y.y, 0.0), turn.weight.z) if tankage.planar else inertia_B
    moment = body.offset * body.mass
    swings = columns(cross(R.x, moment), cross(R.y, moment), cross(R.z, moment)) * turn.free
    turn.coupling = swings.T * shift.free
    shift.coupling = turn.coupling.T


@separate
def weigh(body: Body) -> None:
    """After its attitude and spin are known."""
    tankage = body.tankage[0]
    body.mass, body.offset_B, central_B = lightened(tankage, tankage.full_mass, tankage.full_inertia_B, False)
    body.inverse_mass, body.offset = tankage.mobile / body.mass, body.R @ body.offset_B
    tankage.central_inertia_B, tankage.datum_inertia_B = central_B, central_B + point_inertia(body.offset_B) * body.mass
    tankage.position = body.position.now + body.offset
    tankage.velocity = body.velocity.now + cross(body.spin, body.offset)
    for tank in tankage.tanks:
        tank.left = tank.full.mass - tank.burnt.now.x
    if tankage.solved:
        _weigh_nodes(body, tankage)
