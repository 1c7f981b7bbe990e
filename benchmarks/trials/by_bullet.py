"""The trials in PyBullet. Its default damping and speed limit are not part of the problems, and are always lifted.

ERP is its push out of an overlap, which adds energy to a bounce.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pybullet as bullet
from scipy.spatial.transform import Rotation

import trials

DEFAULT = "4.2 ms"


class World:
    """`rigid` chooses Bullet's plain rigid bodies over the multibodies that it makes by default."""

    def __init__(self, step: float = 1 / 240, rigid: bool = False, **solver: Any) -> None:
        self.step, self.rigid = step, rigid
        bullet.setPhysicsEngineParameter(fixedTimeStep=step, **solver)

    def add(self, mass: float, shape: int, position: Any = (0, 0, 0), **dynamics: Any) -> int:
        body = bullet.createMultiBody(mass, shape, basePosition=position, useMaximalCoordinates=self.rigid)
        bullet.changeDynamics(body, -1, linearDamping=0, angularDamping=0, maxJointVelocity=1e6, **dynamics)
        return int(body)

    def ball(self, position: Any = (0, 0, 0), **dynamics: Any) -> int:
        shape = bullet.createCollisionShape(bullet.GEOM_SPHERE, radius=trials.RADIUS)
        return self.add(1, shape, position, restitution=1, lateralFriction=0, **dynamics)

    def advance(self, duration: float) -> None:
        for _ in range(round(duration / self.step)):
            bullet.stepSimulation()


@contextmanager
def opened(gravity: Any = (0, 0, 0), **settings: Any) -> Iterator[World]:
    bullet.connect(bullet.DIRECT)
    try:
        bullet.setGravity(*gravity)
        yield World(**settings)
    finally:
        bullet.disconnect()


def tumble(**settings: Any) -> Any:
    states = []
    with opened(**settings) as world:
        body = world.ball(localInertiaDiagonal=trials.INERTIA.tolist())
        bullet.resetBaseVelocity(body, angularVelocity=trials.SPIN)
        for second in range(trials.TUMBLE_TIME + 1):
            world.advance(min(second, 1))
            turn = Rotation.from_quat(bullet.getBasePositionAndOrientation(body)[1])
            states.append([*turn.as_quat(scalar_first=True), *turn.inv().apply(bullet.getBaseVelocity(body)[1])])
    return states


def bounce(**settings: Any) -> Any:
    with opened((0, 0, -trials.GRAVITY), **settings) as world:
        world.add(0, bullet.createCollisionShape(bullet.GEOM_PLANE), restitution=1)
        ball = world.ball((0, 0, trials.HEIGHT + trials.RADIUS))
        world.advance(trials.BOUNCE_TIME)
        return bullet.getBasePositionAndOrientation(ball)[0][2], bullet.getBaseVelocity(ball)[0][2]


def slope(**settings: Any) -> Any:
    places = []
    with opened(trials.SLOPE_GRAVITY, **settings) as world:
        world.add(0, bullet.createCollisionShape(bullet.GEOM_PLANE), lateralFriction=1)  # the two are multiplied
        shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=trials.CRATE / 2)
        crate = world.add(trials.CRATE_MASS, shape, (0, 0, trials.CRATE[2] / 2), lateralFriction=trials.FRICTION)
        for _ in range(2):
            world.advance(trials.CREEP_TIME)
            places.append(bullet.getBasePositionAndOrientation(crate)[0])
    return places


def pulse(averaged: bool = False) -> Any:
    with opened() as world:
        ball = world.ball()
        for count in range(round(trials.PULSE_TIME / world.step)):
            force = trials.pulse_force(count * world.step, world.step * averaged)
            bullet.applyExternalForce(ball, -1, (force, 0, 0), (0, 0, 0), bullet.LINK_FRAME)
            bullet.stepSimulation()
        return bullet.getBaseVelocity(ball)[0][0]


def wall(swept: bool = False, **settings: Any) -> Any:
    speeds = []
    for away in trials.WALL_DISTANCES:
        with opened(**settings) as world:
            slab = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=(trials.THICKNESS / 2, 1, 1))
            world.add(0, slab, restitution=1)
            ball = world.ball((-away, 0, 0), **({"ccdSweptSphereRadius": trials.RADIUS} if swept else {}))
            bullet.resetBaseVelocity(ball, (trials.SPEED, 0, 0))
            world.advance(trials.WALL_TIME)
            speeds.append(bullet.getBaseVelocity(ball)[0][0])
    return speeds


SETTINGS: trials.Settings = {
    "tumble": {
        DEFAULT: tumble,
        "0.5 ms": partial(tumble, step=5e-4),
        "0.5 ms, rigid bodies": partial(tumble, step=5e-4, rigid=True),
    },
    "bounce": {
        DEFAULT: bounce,
        "0.5 ms": partial(bounce, step=5e-4),
        "0.5 ms, rigid bodies": partial(bounce, step=5e-4, rigid=True),
        "0.5 ms, rigid bodies, no ERP": partial(bounce, step=5e-4, rigid=True, contactERP=0),
    },
    "slope": {
        DEFAULT: slope,
        "200 iterations": partial(slope, numSolverIterations=200, solverResidualThreshold=0),
        "200 iterations, rigid bodies": partial(slope, rigid=True, numSolverIterations=200, solverResidualThreshold=0),
    },
    "pulse": {DEFAULT: pulse, "force averaged over each step": partial(pulse, averaged=True)},
    "wall": {
        DEFAULT: wall,
        "swept spheres, rigid bodies": partial(wall, swept=True, rigid=True),
        "20 us": partial(wall, step=2e-5),
        "20 us, no ERP": partial(wall, step=2e-5, contactERP=0),
    },
}
