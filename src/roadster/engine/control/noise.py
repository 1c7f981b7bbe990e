"""Sensor noise that depends only on a seed and a counter: the SplitMix64 hash, then Box and Muller's transform."""

import math

import numpy as np

from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes, Vec3, lanes, only, sqrt, vec, where
from roadster.engine.jit.layout import LANES
from roadster.engine.series import cos, logarithm

_GOLDEN, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@compiled
def _hash(seed: int, counter: int) -> int:
    """53 random bits."""
    bits = np.uint64(seed) + np.uint64(counter) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return int((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))


@compiled
def _normal(seed: Lanes, counter: Lanes) -> Lanes:
    size, turn = lanes(0.0), lanes(0.0)
    for lane in range(LANES):
        stream, first = _hash(int(seed[lane]), 1), 2 * int(counter[lane])
        size = where(only(lane), _hash(stream, first + 1) + 1, size)
        turn = where(only(lane), _hash(stream, first + 2), turn)
    return sqrt(-2.0 * logarithm(size * 2.0**-53)) * cos(turn * (math.tau * 2.0**-53))


@compiled
def normal_vector(seed: Lanes, counter: Lanes) -> Vec3:
    first = 3.0 * counter
    return vec(_normal(seed, first), _normal(seed, first + 1.0), _normal(seed, first + 2.0))
