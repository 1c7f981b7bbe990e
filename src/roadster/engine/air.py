"""The air at a height z: constant, the standard atmosphere, or from a table."""

import math

from roadster.engine.atmosphere import SOUND_FACTOR, standard_state
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Vec3, lanes, least, only, vec, where
from roadster.engine.jit.layout import LANES
from roadster.engine.lookup import value_at
from roadster.engine.model import Engine

_standard_state = compiled(standard_state)


@inlined
def density_at(engine: Engine, z: Lanes) -> Lanes:
    air, altitude = engine.air, z + engine.air.elevation
    density = value_at(air.density, altitude)
    for lane in range(LANES if air.standard else 0):
        density = where(only(lane), _standard_state(altitude[lane])[0], density)
    return density


@compiled
def sound_at(engine: Engine, z: Lanes) -> Lanes:
    air, altitude, speed = engine.air, z + engine.air.elevation, lanes(0.0)
    if len(air.sound.places) or not air.standard:
        return value_at(air.sound, altitude)
    for lane in range(LANES):
        speed = where(only(lane), math.sqrt(SOUND_FACTOR * _standard_state(altitude[lane])[1]), speed)
    return speed


@inlined
def wind_at(engine: Engine, z: Lanes) -> Vec3:
    """Every force of the air asks for this, so it also notes how far beyond the table a body is."""
    air, altitude = engine.air, z + engine.air.elevation
    if not air.tabled:
        return engine.wind
    air.margin.gauge.value = least(least(altitude - air.lowest, air.highest - altitude), air.margin.gauge.value)
    return engine.wind + vec(value_at(air.wind_x, altitude), value_at(air.wind_y, altitude), 0.0)
