"""The bundled cornering examples, and how wheels are drawn."""

import numpy as np
from example_runs import changed, example
from pytest import approx

from roadster.orientation import quat_to_matrix
from roadster.present.plots.run_figures import figures
from roadster.present.scene.from_result import scene_from_result


def test_the_skid_pad_finds_the_understeer_of_its_tyres_and_nearly_all_the_friction():
    metrics = example("skid-pad").metrics["car"]
    # At 1.5 m/s^2 the brush has lost a sixteenth of its stiffness, and the front tyres a little more to the drive.
    assert metrics["understeer"] == approx(1400 / 2.7 * (1.5 / 1e5 - 1.2 / 1.1e5), rel=0.1)
    assert 0.85 < metrics["grip"] / (0.9 * 9.81) < 1
    assert changed("skid-pad", com_forward=-0.3).metrics["car"]["understeer"] < 0


def test_the_lane_change_is_at_its_limit():
    assert not example("lane-change").warnings
    assert not changed("lane-change", speed="90 km/h").passed


def test_the_handbrake_turn_needs_its_handbrake():
    moment = example("handbrake-turn").at([1.5])
    assert moment["car_rear_left_slip_ratio"][0] == approx(-1)
    assert abs(moment["car_front_left_slip_ratio"][0]) < 0.05
    assert np.degrees(example("handbrake-turn")["car_rear_left_slip_angle"].max()) > 60
    assert np.degrees(changed("handbrake-turn", handbrake_for=0).at([2.5])["car_rear_left_slip_angle"][0]) < 10


def test_drawn_wheels_point_where_they_are_steered_and_roll_forward():
    result = example("handbrake-turn")
    scene = scene_from_result(result)
    front, _, rear, _ = scene.at([0.01, 1.0]).actors[0].wheels
    lock, speed = (result.scenario.parameters[name].value for name in ("lock", "speed"))
    assert quat_to_matrix(front.quaternion[1])[:, 1] == approx([np.sin(lock), np.cos(lock), 0])
    rolled = 0.01 * speed / 0.32
    assert quat_to_matrix(rear.quaternion[0]) @ [0, 0, -1] == approx([np.sin(rolled), 0, -np.cos(rolled)], abs=1e-4)
    drawn = figures(result, scene)
    assert len(drawn["tyres"]().axes) == 4
    assert len(drawn["track"]().axes[0].lines) == 4  # Every tyre slides.
    assert not {"tyres", "track"} & figures(example("drive")).keys()
