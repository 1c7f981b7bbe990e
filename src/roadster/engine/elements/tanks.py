"""Tanks: the flow to the nozzles, its jet damping, and the motion of a body about a datum off its centre of mass.

A thrust T burns q = |T| / exhaust speed. That flows straight from the tank at r to the nozzle at r + d. In a body that
turns at w its Coriolis force, and the moment of that and of its gathering inside the tank, are

    F = -2 q w x d,    M = (r + d / 2) x F + q J w

The push needed to start and stop the flow inside the body is left out, as in the rocket equation. With c the offset of
the centre of mass, I the inertia about the datum, and a the datum's acceleration,

    m (a + dw/dt x c + w x (w x c)) = F + m g,    I dw/dt + w x I w + m c x a = M + c x m g

The `momentum` track stays the spin times the full body's inertia.
"""

from roadster.engine.codes import EVENT_KINDS, HYSTERESIS
from roadster.engine.events import happen
from roadster.engine.jit.compiler import inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, cross, dot, lanes, mask, most, norm, vec, where, zero
from roadster.engine.ledger import add_work, term
from roadster.engine.matrices import inverse
from roadster.engine.model import Body, Engine, Tank, Tankage
from roadster.engine.rigid_body import angular_acceleration_B, point_velocity, power

EMPTY, WORK = EVENT_KINDS.index("empty"), term("exhaust")

_DREGS = 1e-11  # of a tank. With this left it is empty, so that a motor's curve, which ends on zero, does empty it.


@inlined
def _drain(engine: Engine, body: Body, tank: Tank, moment_B: Vec3) -> None:
    """The ledger gets the work of the flow's loads, less the energy that the propellant had in the tank."""
    full, arm = tank.full, body.R @ tank.full.arm_B
    swirl_B, velocity = full.gyration_B * body.rates_B, point_velocity(body, arm)
    moment = body.R @ (moment_B + swirl_B * tank.flow)
    energy = 0.5 * (dot(velocity, velocity) + dot(swirl_B, body.rates_B))
    energy += engine.gravity * (body.position.now.z + arm.z)
    body.force += tank.force
    body.moment += moment
    add_work(engine, WORK, power(body, tank.force, moment) - tank.flow * energy)
    tank.burnt.rate = vec(tank.flow, 0.0, 0.0)
    spare = tank.left / most(full.mass, 1e-300) / _DREGS - 1.0
    tank.guard.value = where(tank.empty, 1.0, 10.0 * spare + HYSTERESIS)


@separate
def load(engine: Engine, tankage: Tankage, time: Lanes, watching: bool) -> None:
    body = tankage.owner
    for tank in tankage.tanks:
        tank.flow, force_B, moment_B = lanes(0.0), zero(), zero()
        for thruster in body.thrusters:
            if thruster.fed and thruster.tank.name == tank.name:
                flow, pipe_B = norm(thruster.force_B) * thruster.thirst, thruster.arm_B - tank.full.arm_B
                coriolis_B = cross(body.rates_B, pipe_B) * (-2.0 * flow)
                tank.flow += flow
                force_B += coriolis_B
                moment_B += cross(tank.full.arm_B + pipe_B * 0.5, coriolis_B)
        tank.force = body.R @ force_B
        _drain(engine, body, tank, moment_B)
    # With these as loads, the constraint solver needs to know only the coupling.
    body.force -= cross(body.spin, cross(body.spin, body.offset)) * body.mass
    body.moment += cross(body.offset, vec(0.0, 0.0, -engine.gravity * body.mass))


@separate
def accelerate_datums(engine: Engine) -> None:
    """Replace the accelerations of the bodies that have tanks, which were found as if about the centre of mass."""
    for tankage in engine.tanks:
        body, central_B = tankage.owner, tankage.central_inertia_B + tankage.relief_B
        force, rates_B = body.force * tankage.mobile - vec(0.0, 0.0, engine.gravity * body.mass), body.rates_B
        moment_B = body.R.T @ (body.moment - cross(body.offset, force))
        moment_B -= cross(rates_B, (tankage.datum_inertia_B + tankage.relief_B) @ rates_B)
        turning_B = vec(0.0, moment_B.y / central_B.y.y, 0.0)
        if not tankage.planar:
            turning_B = inverse(central_B) @ moment_B
        body.velocity.rate = (force / body.mass - cross(body.R @ turning_B, body.offset)) * tankage.mobile
        momentum_rate = body.R @ (body.inertia_B @ turning_B) + cross(body.spin, body.momentum.now)
        body.momentum.rate = momentum_rate * body.free_turns


@separate
def refer_to_centres(engine: Engine) -> None:
    """After the gauges are read: turn what they and the columns take of each datum into that of the centre of mass."""
    for tankage in engine.tanks:
        body, central_B = tankage.owner, tankage.central_inertia_B + tankage.relief_B
        turning_B, rates_B = angular_acceleration_B(body, body.momentum.rate), body.rates_B
        swing = cross(body.spin, body.offset)
        tankage.acceleration = body.velocity.rate + cross(body.R @ turning_B, body.offset) + cross(body.spin, swing)
        felt = tankage.acceleration + vec(0.0, 0.0, engine.gravity)
        body.force, body.peak_force.gauge.value = felt * body.mass, -norm(felt)
        body.moment = body.R @ (central_B @ turning_B + cross(rates_B, central_B @ rates_B)) + tankage.reaction
        engine.kinetic += body.mass * dot(body.velocity.now, swing)
        if not body.held:
            engine.kinetic += 0.5 * dot(rates_B, (tankage.datum_inertia_B - body.inertia_B) @ rates_B)
        engine.potential += body.mass * engine.gravity * body.offset.z
    engine.peak_kinetic.gauge.value = -engine.kinetic


@separate
def switch(engine: Engine, tankage: Tankage) -> Mask:
    body, changed = tankage.owner, mask(False)
    for tank in tankage.tanks:
        emptied = engine.busy & (tank.guard.value < 0.0)
        if anywhere(emptied):
            tank.empty |= emptied
            tank.burnt.start = where(emptied, vec(tank.full.mass, 0.0, 0.0), tank.burnt.start)
            tank.burnt.now = where(emptied, tank.burnt.start, tank.burnt.now)
            happen(engine, emptied, EMPTY, body, tank.name, 0, zero(), body.R @ tank.full.arm_B, zero())
            changed |= emptied
    return changed
