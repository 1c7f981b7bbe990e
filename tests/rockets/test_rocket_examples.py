import math

import numpy as np
import pytest
from example_runs import events, example

import roadster
from roadster.present.plots.run_figures import figures
from roadster.present.scene.from_result import scene_from_result


@pytest.mark.parametrize(("name", "speed"), [("roll-cold-gas", 65 * 9.80665), ("lander-fuel", 130 * 9.80665)])
def test_the_propellant_used_is_the_impulse_over_the_exhaust_speed(name, speed):
    result = example(name)
    (metrics,) = result.metrics.values()
    assert metrics["propellant_used"] == pytest.approx(metrics["thrust_impulse"] / speed, rel=1e-6)
    assert metrics["energy_residual"] < 1e-5
    assert not result.warnings


def test_the_rocket_leaves_its_rail_and_comes_down_at_its_terminal_speed():
    result = example("rocket")
    assert result.at([events(result, "release")[0].t])["rail_position"] == pytest.approx([2], abs=1e-6)
    area = 0.45 + 0.6 * math.pi * 0.033**2  # It hangs tail first, at about Mach 0.02.
    assert result.metrics["rocket"]["touchdown_speed"] == pytest.approx(
        math.sqrt(2 * 1.4 * 9.81 / (1.225 * area)), rel=2e-3
    )
    assert not result.warnings


def test_a_rail_is_drawn_as_a_launch_and_the_burn_fills_its_figure():
    result = example("rocket")
    assert scene_from_result(result).linkage is None
    assert figures(result)["propellant"]().axes[0].get_xlim()[1] < 2


def test_the_trebuchet_throws_at_its_release_angle_and_stays_in_the_picture():
    result = roadster.simulate(roadster.load("trebuchet", {"bodies.shot.aero": False}))
    shot = result.at([events(result, "release")[0].t])
    x, z, vx, vz = (shot[f"shot_{name}"][0] for name in ("x", "z", "vx", "vz"))
    assert math.degrees(math.atan2(vz, vx)) == pytest.approx(42, abs=1e-4)
    fall = (vz + math.sqrt(vz**2 + 2 * 9.81 * (z - 0.081))) / 9.81
    assert result.metrics["shot"]["range"] == pytest.approx(x + vx * fall, abs=1e-4)
    assert np.abs(scene_from_result(result).outline()).max() < 20
