"""Starting a body at rest on its supports.

Its height, roll and pitch are moved to the least potential energy of the springs and the weight, by Gauss-Newton steps
over all runs at once. The ground is the highest plane, box top or cavity floor under its stated position.
"""

from collections.abc import Sequence

import numpy as np

from roadster.engine import codes
from roadster.packing import vectors
from roadster.packing.arena import Number
from roadster.packing.surfaces import STEEPEST, Piece
from roadster.packing.vectors import Vector, attitude_matrix
from roadster.scenario import Arc, Body

_STEPS = 200
_CONVERGED = 1e-13  # metres or radians
_LONGEST_TURN = 0.2  # radians in one step


def _ground(position: Vector, pieces: Sequence[Piece]) -> tuple[Number, Vector, Number]:
    """The ground's height at the body's x and y (NaN where there is none), its normal, and half its thickness."""
    x, y, z = position
    height: Number = np.nan
    rank: Number = -np.inf
    deepest: Number = np.inf
    normal: Vector = (0.0, 0.0, 1.0)
    for piece in pieces:
        up, (east, north, level) = piece.axes[2], piece.origin
        over = (abs(x - east) <= piece.half[0]) & (abs(y - north) <= piece.half[1])
        if piece.shape == codes.PLANE:
            level, there = piece.level(x, y), up[2] > STEEPEST
        elif isinstance(piece.source, Arc):  # It is found so that it can be refused.
            level = level - np.sqrt(piece.source.radius**2 - (x - east) ** 2)
            there = over & (x > east) & (level <= z)
        else:
            level, there = level + piece.half[2], over
        score = np.where(there, np.where(level <= z, 1 / (1 + z - level), z - level), -np.inf)  # below beats above
        better = score > rank
        height, rank = np.where(better, level, height), np.where(better, score, rank)
        normal = tuple(np.where(better, *pair) for pair in zip(up, normal, strict=True))
        limit = {codes.PLANE: np.inf, codes.BOX: piece.half[2], codes.ARC: -np.inf}[piece.shape]
        deepest = np.where(better, limit, deepest)
    return height, normal, deepest


def settle(body: Body, gravity: Number, pieces: Sequence[Piece]) -> tuple[Vector, Vector, Number]:
    """The position and attitude of rest, and the runs in which there is none."""
    mass, com, _ = body.mass_properties()
    ground, normal, deepest = _ground(body.position, pieces)
    supports = [(vectors.subtract(contact.at, com), contact) for contact in body.contacts.values()]
    springs = [(arm, contact) for arm, contact in supports if contact.stiffness is not None]
    roll, pitch, yaw = body.attitude
    R = attitude_matrix(body.attitude)
    height = vectors.largest([c.radius - vectors.dot(normal, vectors.apply(R, arm)) for arm, c in supports])
    moving: Number = np.bool_(bool(springs))
    for step in range(_STEPS):
        if not moving.any():
            break
        R, pitch_axis = attitude_matrix((roll, pitch, yaw)), (-np.sin(yaw), -np.cos(yaw), 0.0)
        force, stiffness = (-mass * gravity * normal[2], 0.0, 0.0), [vectors.ZERO] * 3
        for arm_B, contact in springs:
            arm = vectors.apply(R, arm_B)
            depth, lever = contact.radius - height - vectors.dot(normal, arm), vectors.cross(arm, normal)
            lifts = (1.0, 0.0 if body.planar else vectors.dot(lever, R[0]), vectors.dot(lever, pitch_axis))
            bearing = (depth > 0) | (step == 0)
            force = vectors.add(force, vectors.scale(lifts, contact.stiffness * depth * bearing))
            weight = contact.stiffness * np.where(bearing, 1.0, 1e-3)
            stiffness = [vectors.add(stiffness[i], vectors.scale(lifts, weight * lifts[i])) for i in range(3)]
        damped = tuple(
            vectors.add(stiffness[i], vectors.scale(vectors.IDENTITY[i], 1e-9 * stiffness[0][0])) for i in range(3)
        )
        move = vectors.apply(vectors.symmetric_inverse(damped), force)
        share = moving * _LONGEST_TURN / np.maximum(abs(move[1]) + abs(move[2]), _LONGEST_TURN)
        height, roll, pitch = vectors.add((height, roll, pitch), vectors.scale(move, share))
        moving = moving & ((vectors.norm(move) > _CONVERGED) | (step == 0))
    R = attitude_matrix((roll, pitch, yaw))
    for arm, contact in supports:
        if contact.stiffness is None:
            height = np.maximum(height, contact.radius - vectors.dot(normal, vectors.apply(R, arm)))
    z = ground + height / normal[2]
    toppled = vectors.dot(R[2], attitude_matrix(body.attitude)[2]) < 0.5
    sunk = vectors.largest([-height - vectors.dot(normal, vectors.apply(R, arm)) for arm, _ in springs]) > deepest
    return (*body.position[:2], z), (roll, pitch, yaw), moving | toppled | sunk | ~np.isfinite(z)
