"""What is drawn for joints, and what the slides say of them."""

import numpy as np
import pytest
import trimesh
from example_runs import example
from pytest import approx

import roadster
from roadster.present.plots.histories import Histories
from roadster.present.plots.run_figures import figures
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.viewport import Viewport
from roadster.present.report.chapters import Chapter, Simulated
from roadster.present.report.joint_slides import cut_free
from roadster.present.scene.from_result import scene_from_result, tracing
from roadster.present.scene.meshes import all_vertices
from roadster.present.scene.view import best_view
from roadster.present.scene.visual_meshes import MOST_TRIANGLES


def run(bodies, joints=None, duration=0.5):
    return roadster.simulate(roadster.Scenario(run={"duration": duration}, bodies=bodies, joints=joints or {}))


def test_the_far_end_of_the_last_link_is_traced_unless_another_point_is_chosen():
    result = example("double-pendulum")
    scene, upper = scene_from_result(result), result["shoulder_position"]
    lower = upper + result["elbow_position"]
    assert scene.linkage.trace[:, 0] == approx(0.6 * np.sin(upper) + 0.45 * np.sin(lower), abs=1e-8)
    assert tracing(scene, result, "upper", (0, 0, 0.3)).trails[0][:, 2] == approx(-0.6 * np.cos(upper), abs=1e-8)
    with pytest.raises(roadster.InputError, match="lower"):
        tracing(scene, result, "lowr")


@pytest.mark.parametrize("axis", [(0, 1, 0), (1, 0, 0), (0, 0, -1), (1, 2, 0.5)])
def test_the_view_faces_the_plane_of_motion_and_holds_it_all(axis):
    hinge = {"kind": "hinge", "body": "bob", "point": [0, 0, 0], "axis": axis, "velocity": 15}
    scene = scene_from_result(run({"bob": {"mass": 1, "position": [0.3, 0.4, -0.5]}}, {"pin": hinge}))
    viewport = Viewport(scene, scene.t, (400, 300))
    assert abs(viewport.view.axes[2] @ axis) == approx(np.linalg.norm(axis))
    pixels = viewport.view.project(scene.outline() - viewport.camera.target[:, None]) * viewport.camera.scale
    assert 0.6 < (np.abs(pixels) / (200, 150)).max() < 1
    # A link reaches from the particle back to its pin.
    corners = all_vertices(scene.actors[0].meshes)
    assert np.linalg.norm(corners, axis=1).max() > np.linalg.norm([0.3, 0.4, 0.5])


def test_a_rope_is_drawn_at_its_own_length_whether_slack_or_taut():
    rope = {"kind": "rope", "body": "bob", "to_point": [0, 0, 0], "length": 1}
    scene = scene_from_result(run({"bob": {"mass": 1, "position": [0.6, 0, 0]}}, {"line": rope}, 0.8))
    (cords,) = scene.linkage.cords
    slack, taut = (cords.segments(sample, scene.linkage.down) for sample in (0, -1))
    for pieces in (slack, taut):
        assert np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1).sum() == approx(1, abs=1e-3)
    assert slack[..., 2].min() < -0.3
    assert np.abs(np.cross(taut, taut[0, 0])).max() < 2e-3
    assert [cue.kind for cue in scene.cues] == ["taut"]


def test_a_slender_bar_and_a_wheel_are_drawn_at_the_size_of_their_inertia():
    bodies = {
        "bar": {"mass": 3, "inertia": [0, 1, 1], "position": [5, 0, 0]},
        "wheel": {"mass": 4, "inertia": [0.04, 0.08, 0.04]},
    }
    bar, wheel = scene_from_result(run(bodies, {"axle": {"kind": "hinge", "body": "wheel", "axis": [0, 1, 0]}})).actors
    assert np.ptp(all_vertices(bar.meshes)[:, 0]) == approx(2)
    assert np.ptp(all_vertices(wheel.meshes)[:, 0]) == approx(2 * 0.02**0.5, rel=0.16)


def test_a_long_chain_is_drawn_as_lines_with_a_few_curves():
    bodies = {f"b{n}": {"mass": 1, "size": [1, 0.1, 0.1], "position": [n + 0.5, 0, 0]} for n in range(70)}
    joints = {
        f"j{n}": {"kind": "hinge", "body": f"b{n}", "point": [n, 0, 0], "axis": [0, 1, 0]}
        | ({"to": f"b{n - 1}"} if n else {})
        for n in range(70)
    }
    result = run(bodies, joints, 0.05)
    scene, histories = scene_from_result(result), Histories(result)
    assert [actor.name for actor in scene.actors] == ["b69"]
    assert np.ptp(Stage(scene, best_view(scene)).layers([0])[0].points[:, 0]) == approx(70, abs=3)
    assert {"trace", "joints", "reactions"} < figures(result, scene).keys()
    assert all(len(plot.series) <= 8 for plot in histories.joints() + histories.motion())
    assert histories.joints()[0].label == "Angle, 8 of 70"


def test_mesh_files_are_placed_coarsened_and_named_if_unreadable(tmp_path):
    trimesh.creation.icosphere(5).export(tmp_path / "ball.stl")
    (tmp_path / "broken.stl").write_text("not a mesh")
    visuals = {
        "fine": {"shape": "mesh", "mesh": str(tmp_path / "ball.stl"), "scale": [0.1, 0.2, 0.3], "at": [1, 0, 0]},
        "bad": {"shape": "mesh", "mesh": str(tmp_path / "broken.stl")},
    }
    scene = scene_from_result(run({"thing": {"mass": 1, "inertia": 1, "visuals": visuals}}))
    (mesh,) = scene.actors[0].meshes
    assert 1000 < len(mesh.faces) <= MOST_TRIANGLES / 2
    assert mesh.vertices.max(axis=0) == approx([1.1, 0.2, 0.3], abs=0.01)
    assert "broken.stl" in scene.note


def test_the_free_body_diagrams_forces_add_up_to_mass_times_acceleration():
    result = example("double-pendulum")
    scene = cut_free(Chapter("key", "name", Simulated(result)))
    assert [arrow.name for arrow in scene.arrows] == ["weight", "shoulder", "elbow"]
    assert sum(arrow.force for arrow in scene.arrows) == approx(1.2 * result.vector("upper_", "ax ay az"), abs=1e-6)


def test_snapshots_of_a_vertical_motion_have_room_for_their_ticks():
    for axes in figures(run({"stone": {"mass": 1, "size": [0.1, 0.1, 0.1]}}, duration=1))["strobe"]().axes:
        assert np.ptp(axes.get_xlim()) > 0.75 * np.ptp(axes.get_ylim())


def test_a_crank_s_two_turns_do_not_flatten_a_swing_of_a_sixth_of_one():
    hinges = {
        name: {"kind": "hinge", "body": f"{name}_disc", "axis": [0, 0, 1], "velocity": f"{rate} deg/s"}
        for name, rate in (("crank", 720), ("rocker", 60))
    }
    result = run({f"{name}_disc": {"mass": 1, "inertia": 1} for name in hinges}, hinges, duration=1)
    assert [list(plot.series) for plot in Histories(result).joints()[:2]] == [["rocker"], ["crank"]]
