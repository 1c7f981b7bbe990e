"""The end of a slide, where the direction of slip is undefined."""

from roadster.engine.codes import FAR, LIFT_ACCELERATION
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Vec3, clip, dot, least, most, norm, where
from roadster.engine.model import Engine

STOP_TIME = 1e-4
"""Seconds over which the last of a slide dies away. It moves the stop by about g times its square, 0.1 micrometre."""

BRISK = 1e-2
"""Metres a second of slip above which that rounding fades out."""

DRIFT = 1e-11
"""Metres, or metres a second, that are not worth removing yet."""


@inlined
def stop_window(engine: Engine) -> float:
    """A slide that would end within this time is ended at once."""
    return 2.5 * max(STOP_TIME, engine.method.step)


@inlined
def stuck_speed(engine: Engine) -> Lanes:
    """Slip slower than this is integration error, which is projected out after each step."""
    return clip(10.0 * engine.tolerance, 1e-9, 1e-4)


@compiled
def time_to_stop(engine: Engine, slip: Vec3, change: Vec3) -> Lanes:
    """When a slip will have died away, if it goes on changing as it does now."""
    squared, slowing, crawl = dot(slip, slip), -dot(slip, change), 3.0 * stuck_speed(engine)
    steady = norm(change) < LIFT_ACCELERATION + engine.solver.noise
    return where(
        (squared < crawl * crawl) & ((slowing > 0.0) | steady), 0.0, where(slowing > 0.0, squared / slowing, FAR)
    )


@compiled
def slip_bias(engine: Engine, slip: Vec3) -> Vec3:
    speed = norm(slip)
    brisk = least(speed / BRISK, 100.0)
    excess = most(1.0 - stuck_speed(engine) / most(speed, 1e-300), 0.0)
    return slip * (excess * (1.0 + brisk * brisk) / max(STOP_TIME, engine.method.step))
