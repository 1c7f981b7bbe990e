"""Elementary functions in all lanes at once, where the C library would take the lanes in turn.

Each brings its argument into a short range and sums a series there. The error is a few times 1e-16, of the result or
of one, whichever is more. Users' formulas keep the C library's, which also allow for infinities and huge angles.
"""

import math

from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, clip, exponent_of, floor, lanes, power_of_two, sign, sqrt, where

_HEAD_OF_PI = round(math.pi * 2**24) / 2**24
_PI = _HEAD_OF_PI, math.pi - _HEAD_OF_PI, math.sin(math.pi)  # in parts so short that their multiples are exact
_LN_2, _TAN_EIGHTH_PI = math.log(2), math.tan(math.pi / 8)
_COSINE, _SINE = (tuple((-1) ** n / math.factorial(2 * n + odd) for n in range(10, -1, -1)) for odd in (0, 1))
_EXPONENTIAL = tuple(1 / math.factorial(n) for n in range(13, -1, -1))


@inlined
def cos_sin(angle: Lanes) -> tuple[Lanes, Lanes]:
    halves = floor(angle * (1.0 / math.pi) + 0.5)
    rest, cosine, sine = angle - halves * _PI[0] - halves * _PI[1] - halves * _PI[2], lanes(0.0), lanes(0.0)
    for term in _COSINE:
        cosine = cosine * (rest * rest) + term
    for term in _SINE:
        sine = sine * (rest * rest) + term
    side = 1.0 - 2.0 * (halves - 2.0 * floor(0.5 * halves))
    return cosine * side, sine * (rest * side)


@inlined
def cos(angle: Lanes) -> Lanes:
    return cos_sin(angle)[0]


@inlined
def sin(angle: Lanes) -> Lanes:
    return cos_sin(angle)[1]


@inlined
def _odd_series(x: Lanes, square: Lanes) -> Lanes:
    """2 x (1 + square / 3 + square^2 / 5 + ...), for an x under 0.2."""
    series = lanes(0.0)
    for power in range(21, 0, -2):
        series = 2.0 / power + series * square
    return series * x


@compiled
def atan2(rise: Lanes, run: Lanes) -> Lanes:
    steep = abs(rise) > abs(run)
    low, high = where(steep, abs(run), abs(rise)), where(steep, abs(rise), abs(run))
    wide = low > _TAN_EIGHTH_PI * high
    low, high = where(wide, low - high, low), where(wide, low + high, high)
    tangent = low / (high + sqrt(low * low + high * high) + 1e-300)  # of half the angle
    angle = _odd_series(tangent, -tangent * tangent) + where(wide, math.pi / 4, 0.0)
    angle = where(steep, math.pi / 2 - angle, angle)
    return sign(rise) * where(run < 0.0, math.pi - angle, angle)


@inlined
def decay(time: Lanes) -> Lanes:
    """exp(-time), which is taken as that at 700 beyond there."""
    time = clip(time, -700.0, 700.0)
    halvings, series = floor(time * (1.0 / _LN_2) + 0.5), lanes(0.0)
    for term in _EXPONENTIAL:
        series = series * (halvings * _LN_2 - time) + term
    return series * power_of_two(-halvings)


@inlined
def logarithm(number: Lanes) -> Lanes:
    """Of a positive number."""
    doublings = exponent_of(number * math.sqrt(2.0))
    rest = number * power_of_two(-doublings)
    ratio = (rest - 1.0) / (rest + 1.0)
    return doublings * _LN_2 + _odd_series(ratio, ratio * ratio)
