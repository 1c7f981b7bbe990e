"""Closing the cracks between one owner's surfaces, without changing the shape that they make together.

A sunk support is beneath the face that bears it, so it would pass under a box that stands there. A point that comes
down exactly on a seam is inside neither box. The engine does the rest, as a contact meets each seam.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from roadster.engine import codes
from roadster.engine.collision.surfaces import SEAM, TOP_PREFERENCE
from roadster.packing import vectors
from roadster.packing.arena import Number
from roadster.packing.surfaces import STEEPEST, Piece
from roadster.packing.vectors import Vector

_ROOT_DEPTH = 1.0  # metres
_LEVEL = 1e-6  # metres within which a box stands on something, or abuts it
_LAP = 4.0  # in units of the precision of switches: how far a box is carried into one that it abuts
_SQUARE = 1 - 1e-12  # the cosine of a lean at which a turned box still stands on its base
_NOWHERE = 1e12  # metres away, for a root in the runs that need none

Bounds = tuple[Vector, Vector]


def neighbours(own: list[Piece]) -> list[list[int]]:
    """For each solid, the places of the others that it may touch in some run."""
    if len(own) < 2:
        return [[] for _ in own]
    low, high = np.array([_extent(piece) for piece in own]).transpose(1, 0, 2)
    found = [np.flatnonzero(((low <= high[i]) & (high >= low[i])).all(axis=1)).tolist() for i in range(len(own))]
    return [[j for j in near if j != i and own[i].shape != codes.PLANE] for i, near in enumerate(found)]


def _extent(piece: Piece) -> list[list[float]]:
    if piece.shape == codes.PLANE:
        return [[-np.inf] * 3, [np.inf] * 3]
    half = piece.half if piece.shape != codes.ARC and not piece.turned else (piece.reach(piece.origin),) * 3
    ends = (vectors.subtract(piece.origin, half), vectors.add(piece.origin, half))
    return [
        [np.fmin.reduce(x, axis=None) - 2 * SEAM for x in ends[0]],
        [np.fmax.reduce(x, axis=None) + 2 * SEAM for x in ends[1]],
    ]


def knit(own: list[Piece], precision: Number) -> list[Piece]:
    """Carry each box into the floors and boxes that it stands on, and a hair into those that it abuts."""
    lap, knitted, roots = _LAP * np.maximum(precision, TOP_PREFERENCE), [], []
    for piece, places in zip(own, neighbours(own), strict=True):
        if piece.shape == codes.BOX:
            boxes = [own[place] for place in places if own[place].shape == codes.BOX and _aligned(piece, own[place])]
            roots += [root for box in boxes for root in _root_in_box(piece, box)]
            piece = _rooted(_lapped(piece, boxes, lap), [own[i] for i in places if own[i].shape == codes.PLANE])
        knitted.append(piece)
    return knitted + roots


def _aligned(box: Piece, other: Piece) -> bool:
    return box.axes is other.axes or all(
        np.all(a == b) for pair in zip(box.axes, other.axes, strict=True) for a, b in zip(*pair, strict=True)
    )


def _bounds(box: Piece) -> Bounds:
    """Its lowest and highest corners, along its own axes."""
    middle = tuple(vectors.dot(axis, box.origin) for axis in box.axes)
    return vectors.subtract(middle, box.half), vectors.add(middle, box.half)


def _between(box: Piece, low: Vector, high: Vector) -> Piece:
    middle = vectors.apply(box.axes, vectors.scale(vectors.add(low, high), 0.5))
    return box._replace(origin=middle, half=vectors.scale(vectors.subtract(high, low), 0.5))


def _grown(box: Piece, below: Vector, above: Vector) -> Piece:
    shift = vectors.apply(box.axes, vectors.scale(vectors.subtract(above, below), 0.5))
    half = vectors.add(box.half, vectors.scale(vectors.add(above, below), 0.5))
    return box._replace(origin=vectors.add(box.origin, shift), half=half)


def _lapped(box: Piece, others: list[Piece], lap: Number) -> Piece:
    """A face is carried on where another box covers all of it, or where it is a side and their tops are level."""
    low, high = _bounds(box)
    below: list[Number] = [0.0] * 3
    above: list[Number] = [0.0] * 3
    for other_low, other_high in map(_bounds, others):
        covers = [(other_low[k] < low[k] + _LEVEL) & (other_high[k] > high[k] - _LEVEL) for k in range(3)]
        shares = [(other_low[k] < high[k] - _LEVEL) & (other_high[k] > low[k] + _LEVEL) for k in range(3)]
        level = abs(other_high[2] - high[2]) < _LEVEL
        for k in range(3):
            meets = (covers[k - 1] & covers[k - 2]) | (level & shares[k - 1] & shares[k - 2])
            for growth, crack in ((below, low[k] - other_high[k]), (above, other_low[k] - high[k])):
                growth[k] = np.maximum(growth[k], np.where(meets & (abs(crack) < _LEVEL), crack + lap, 0.0))
    return _grown(box, tuple(below), tuple(above))


def _rooted(box: Piece, planes: list[Piece]) -> Piece:
    stands = []
    for plane in planes:
        rise = vectors.dot(plane.axes[2], box.axes[2])
        above = vectors.dot(plane.axes[2], vectors.subtract(box.origin, plane.origin)) / np.float64(rise)
        stands.append((rise > (_SQUARE if box.turned else STEEPEST)) & (abs(above) < box.half[2] + _LEVEL))
    return _grown(box, (0.0, 0.0, reduce(np.logical_or, stands, np.False_) * _ROOT_DEPTH), vectors.ZERO)


def _root_in_box(box: Piece, base: Piece) -> Iterator[Piece]:
    """The part of a box that is over its base, carried down to the base's middle. A box may overhang its base."""
    (low, high), (base_low, base_high) = _bounds(box), _bounds(base)
    start, end = tuple(map(np.maximum, low, base_low)), tuple(map(np.minimum, high, base_high))
    bottom = np.maximum((base_low[2] + base_high[2]) / 2, base_high[2] - _ROOT_DEPTH)
    stands = (end[0] - start[0] > _LEVEL) & (end[1] - start[1] > _LEVEL) & (low[2] > bottom)
    stands = stands & (low[2] < base_high[2] + _LEVEL) & (high[2] > base_high[2] - _LEVEL)
    if np.any(stands):
        corners = (*start[:2], bottom), (*end[:2], high[2])
        yield _between(box, *(tuple(np.where(stands, x, -_NOWHERE) for x in corner) for corner in corners))._replace(
            hidden=True
        )
