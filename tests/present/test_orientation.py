"""The orientation helpers against SciPy and against the meaning of each angle."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from roadster import InputError
from roadster.orientation import euler_from_matrix, quat_from_matrix, quat_slerp
from roadster_ramp import quat_from_euler, quat_multiply, quat_normalize, quat_rate, quat_to_matrix

UPRIGHT = np.diag([1.0, -1.0, -1.0])
ANGLES = np.random.default_rng(1).uniform(-1, 1, (200, 3)) * [np.pi, np.pi / 2, np.pi]


def test_zero_angles_are_upright():
    assert quat_from_euler(0, 0, 0).tolist() == [0, 1, 0, 0]


def test_positive_angles_lower_the_right_side_raise_the_nose_and_turn_right():
    assert quat_to_matrix(quat_from_euler(0.1, 0, 0))[2, 1] < 0
    assert quat_to_matrix(quat_from_euler(0, 0.1, 0))[2, 0] > 0
    assert quat_to_matrix(quat_from_euler(0, 0, 0.1))[1, 0] < 0


def test_conversions_agree_with_scipy():
    expected = UPRIGHT @ Rotation.from_euler("ZYX", ANGLES[:, ::-1]).as_matrix()
    np.testing.assert_allclose(quat_to_matrix(quat_from_euler(*ANGLES.T)), expected, atol=1e-14)
    np.testing.assert_allclose(quat_to_matrix(quat_from_matrix(expected)), expected, atol=1e-14)
    np.testing.assert_allclose(euler_from_matrix(expected), ANGLES, atol=1e-11)


@pytest.mark.parametrize("pitch", [np.pi / 2, -np.pi / 2])
def test_angles_at_vertical_give_back_the_matrix(pitch):
    matrix = quat_to_matrix(quat_from_euler(0.3, pitch, -1.1))
    np.testing.assert_allclose(quat_to_matrix(quat_from_euler(*euler_from_matrix(matrix))), matrix, atol=1e-12)


def test_product_is_hamiltons():
    assert quat_multiply([0, 1, 0, 0], [0, 0, 1, 0]).tolist() == [0, 0, 0, 1]


def test_integrated_rate_turns_about_the_body_axis():
    omega, start = np.array([0.4, 2.0, -0.7]), quat_from_euler(0.2, 0.5, 1.0)
    end = solve_ivp(lambda _, q: quat_rate(q, omega), (0, 2), start, rtol=1e-10, atol=1e-12).y[:, -1]
    expected = quat_to_matrix(start) @ Rotation.from_rotvec(2 * omega).as_matrix()
    np.testing.assert_allclose(quat_to_matrix(end), expected, atol=1e-8)


def test_slerp_takes_the_short_way_whatever_the_sign():
    between = quat_slerp(quat_from_euler(0, 0.2, 0), -quat_from_euler(0, 1.0, 0), 0.25)
    np.testing.assert_allclose(euler_from_matrix(quat_to_matrix(between)), [0, 0.4, 0], atol=1e-12)


@pytest.mark.parametrize(("q", "cause"), [([0, 0, 0, 0], "zero"), ([1, 0, 0], "shape"), ([np.nan, 1, 0, 0], "NaN")])
def test_bad_quaternions_are_named(q, cause):
    with pytest.raises(InputError, match=cause):
        quat_normalize(q)
