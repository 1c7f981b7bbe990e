"""Rounding must not grow along a chain of joints."""

import numpy as np
import pytest

import roadster


def first_accelerations(axis, count=100):
    bodies = {
        f"b{i}": {"mass": 1, "size": [0.02, 0.02, 0.1], "position": [0, 0, -0.1 * i - 0.05]} for i in range(count)
    }
    joints = {
        f"j{i}": {
            "kind": "hinge",
            "body": f"b{i}",
            "point": [0, 0, -0.1 * i],
            "axis": axis,
            "position": 1e-3 * (i == 2),
        }
        | ({"to": f"b{i - 1}"} if i else {})
        for i in range(count)
    }
    result = roadster.simulate(roadster.Scenario(run={"duration": 1e-4}, bodies=bodies, joints=joints))
    return np.array([np.hypot(result[f"b{i}_ax"][0], result[f"b{i}_ay"][0]) for i in range(0, count, 9)])


def test_a_hanging_chain_swings_alike_in_any_plane():
    assert first_accelerations([0.6, 0.8, 0]) == pytest.approx(first_accelerations([0, 1, 0]), abs=1e-10)
