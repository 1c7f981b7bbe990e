"""A body and its parts, written into the engine's records."""

import math

import numpy as np

from roadster.engine.codes import FAR
from roadster.packing import vectors
from roadster.packing.arena import Number, Record
from roadster.packing.masses import Carrier
from roadster.packing.vectors import ZERO, attitude_matrix, or_else
from roadster.scenario import Body, Control
from roadster.scenario.mechanism.start import BodyStart

STATES = ("position", "velocity", "momentum", "quaternion_vector", "quaternion_scalar")
INTEGRALS = ("turns", "thrust_impulse", "angular_impulse")

# A position's error does not grow with its distance from the origin until rounding would.
_POSITION_RELATIVE = 1e-8


def pack_motion(record: Record, body: Body, begun: BodyStart, carrier: Carrier) -> None:
    mass, inertia = carrier.mass, carrier.inertia
    inverse: vectors.Matrix
    if body.planar:
        mobile, turning, inverse = (1.0, 0.0, 1.0), (0.0, 1.0, 0.0), (ZERO, (0.0, 1 / inertia[1][1], 0.0), ZERO)
    else:
        mobile, turning, inverse = (1.0, 1.0, 1.0), (1.0, 1.0, 1.0), vectors.symmetric_inverse(inertia)
    record.set(mass=body.mass_properties()[0], inertia_B=inertia, inverse_mass=vectors.scale(mobile, 1 / mass))
    record.set(inverse_inertia_B=inverse, free_turns=turning, held=carrier.held)
    if carrier.idle:
        record.set(hollow=True, idle_B=carrier.idle)
    momentum = vectors.apply(begun.R, vectors.apply(inertia, begun.rates))
    scalar, *vector = begun.quaternion
    least_moment = 1 / (inverse[0][0] + inverse[1][1] + inverse[2][2])
    record["position"].start(start=begun.position).set(unit=1.0, relative=_POSITION_RELATIVE)
    record["velocity"].start(start=begun.velocity, slopes=ZERO).set(unit=1.0, relative=0.01)
    record["momentum"].start(start=tuple(map(np.multiply, momentum, turning))).set(unit=least_moment, relative=0.01)
    record["quaternion_vector"].start(start=tuple(vector)).set(unit=0.5)
    record["quaternion_scalar"].start(start=(scalar, 0.0, 0.0)).set(unit=0.5)
    record["thrust_impulse"].set(unit=mass)
    record["angular_impulse"].set(unit=least_moment, relative=1.0)
    record["turns"].set(unit=1.0, relative=_POSITION_RELATIVE)
    for name in INTEGRALS:
        record[name].start(start=ZERO)
    record.start(angles=begun.attitude, pace=0.0, stir_pace=0.0, airborne=0, crashed=0, scraping=0, scrapes=0.0)
    _, pitch, yaw = begun.attitude
    record.start(bearing=(np.cos(yaw), np.sin(yaw), np.cos(pitch)))
    record.start(flight_time=0.0, touchdown_time=math.nan, crash_time=math.nan, crash_speed=math.nan)
    record.start(impact_speed=0.0, impact_time=0.0, trespass_time=FAR, overlap_time=FAR)
    record.start(missed_time=FAR)["clearance"].start(value=FAR)


def centre_words(body: Record, name: str) -> tuple[int, ...]:
    """Where an evaluation leaves the position, velocity or acceleration of a body's centre of mass."""
    for tankage in body.records("tankage"):
        return tankage.words(name)
    return body.words("velocity.rate" if name == "acceleration" else f"{name}.now")


def pack_full_tanks(record: Record, body: Body, carrier: Carrier) -> None:
    mass, _, inertia = body.mass_properties()
    for tankage in record.records("tankage"):
        tankage.set(full_mass=mass, full_inertia_B=inertia if carrier.held else carrier.inertia)


def pack_controller(record: Record, control: Control, nominal: Body, gravity: Number) -> None:
    """`control` holds the hardware's true rate, lag and noise. Its plans and gains are those of the nominal body."""
    plan = nominal.control
    assert plan is not None
    mass, _, inertia = nominal.mass_properties()
    record.set(period=1 / control.rate, lag=control.lag, full_mass=mass, full_inertia_B=inertia, gravity=gravity)
    record.set(start=plan.start, end=or_else(plan.end, math.inf), goal=attitude_matrix(plan.attitude))
    record.set(bandwidth=plan.bandwidth, damping_ratio=plan.damping_ratio, turn_start=math.inf)
    record.set(expected_lag=plan.lag)
    if turn := plan.turn:
        record.set(turn_axis_B=vectors.unit(turn.angles), turn_angle=vectors.norm(turn.angles))
        record.set(turn_start=turn.start, turn_duration=turn.duration)
    if descent := plan.descent:
        record.set(descends=True, touchdown_speed=descent.speed, touchdown_height=descent.height)
        record.set(deceleration=descent.deceleration, descent_gain=descent.gain)
        record.set(steers=descent.steer, target=(*(nominal.target or (0.0, 0.0)), 0.0))
    noise = control.noise
    record.set(position_noise=noise.position, velocity_noise=noise.velocity)
    record.set(attitude_noise=noise.attitude, rate_noise=noise.rates)
    record.set(noisy=np.any(noise.position + noise.velocity + noise.attitude + noise.rates > 0))
    record.start(ticks=0.0, last_tick=0.0, turning=0, burning=0, landed=0, stopped=0, cut=0)
