"""The U.S. Standard Atmosphere of 1976. Plain Python, which the engine compiles."""

import math

_EARTH_RADIUS = 6_356_766.0
GAS_CONSTANT = 8314.32 / 28.9644
SOUND_FACTOR = 1.4 * GAS_CONSTANT
"""The square of the speed of sound, over the temperature."""
_HYDROSTATIC = 9.80665 / GAS_CONSTANT
# Each layer's top, in geopotential metres, and its temperature gradient. The standard's layers end at 86 km; above
# them the air is taken to be isothermal.
_LAYERS = (
    (11_000.0, -0.0065),
    (20_000.0, 0.0),
    (32_000.0, 0.001),
    (47_000.0, 0.0028),
    (51_000.0, 0.0),
    (71_000.0, -0.0028),
    (84_852.0, -0.002),
    (math.inf, 0.0),
)


def standard_state(altitude: float) -> tuple[float, float]:
    """Density in kg/m^3 and temperature in K, at a geometric altitude in metres."""
    height = _EARTH_RADIUS * altitude / (_EARTH_RADIUS + altitude)
    base, temperature, pressure = 0.0, 288.15, 101_325.0
    for top, gradient in _LAYERS:
        rise = min(height, top) - base
        if gradient == 0.0:
            pressure *= math.exp(-_HYDROSTATIC * rise / temperature)
        else:
            pressure *= math.exp(-_HYDROSTATIC / gradient * math.log1p(gradient * rise / temperature))
        base, temperature = top, temperature + gradient * rise
        if height <= top:
            break
    return pressure / (GAS_CONSTANT * temperature), temperature
