"""Sensor noise that depends only on a seed and a counter: the SplitMix64 hash, then Box and Muller's transform."""

import math

import numpy as np

from roadster.engine.jit.compiler import compiled
from roadster.engine.jit.lanes import Lanes, Vec3, only, vec, where, zero
from roadster.engine.jit.layout import LANES

_GOLDEN, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@compiled
def _hash(seed: int, counter: int) -> int:
    """53 random bits."""
    bits = np.uint64(seed) + np.uint64(counter) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return int((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))


@compiled
def _normal(stream: int, counter: int) -> float:
    size, turn = (_hash(stream, 2 * counter + 1) + 1) / 2.0**53, _hash(stream, 2 * counter + 2) / 2.0**53
    return math.sqrt(-2.0 * math.log(size)) * math.cos(math.tau * turn)


@compiled
def normal_vector(seed: Lanes, counter: Lanes) -> Vec3:
    drawn = zero()
    for lane in range(LANES):
        stream, first = _hash(int(seed[lane]), 1), 3 * int(counter[lane])
        sample = vec(_normal(stream, first), _normal(stream, first + 1), _normal(stream, first + 2))
        drawn = where(only(lane), sample, drawn)
    return drawn
