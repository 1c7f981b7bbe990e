"""The ramp's local force balance against cases that can be done by hand."""

import numpy as np
import pytest

from roadster import InputError, needed_normal_load

WEIGHT = 2000 * 9.81


def test_at_rest_the_load_is_suction_plus_the_weights_share():
    loads = needed_normal_load(2000, 10, 0.6, 0, np.radians([0, 90, 180]), 1.5 * WEIGHT)
    np.testing.assert_allclose(loads / WEIGHT, [2.5, 1.5, 0.5])


def test_the_slowest_free_loop_is_weightless_at_the_top_and_six_weights_at_the_bottom():
    speeds = np.sqrt(np.array([1, 5]) * 9.81 * 9.4)
    np.testing.assert_allclose(needed_normal_load(2000, 10, 0.6, speeds, [np.pi, 0], 0) / WEIGHT, [0, 6], atol=1e-12)


@pytest.mark.parametrize("change", [{"mass": -1}, {"height": 10}, {"angle": 110}, {"speed": np.nan}, {"suction": -1}])
def test_impossible_arguments_are_named(change):
    arguments = {"mass": 2000, "radius": 10, "height": 0.6, "speed": 6, "angle": 1, "suction": 0} | change
    with pytest.raises(InputError, match=f"^{next(iter(change))} is"):
        needed_normal_load(**arguments)
