"""The drawing code: geometry, painting order, camera and playback speed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from roadster.orientation import quat_from_euler
from roadster.present import style
from roadster.present.plots.charts import thinned
from roadster.present.render2d.animation import HEADER, Film
from roadster.present.render2d.canvas import Canvas
from roadster.present.render2d.projection import Solid
from roadster.present.render2d.stage import Stage
from roadster.present.render2d.viewport import Viewport
from roadster.present.scene import Actor, Arrow, Cue, Scene, from_arrays, vehicle_meshes, world_meshes
from roadster.present.scene.camera import FRAMES_PER_SECOND, playback
from roadster.present.scene.meshes import all_vertices, box, convex, face_normal, rod, sphere
from roadster.present.scene.view import SIDE, View

RED, BLUE = (255, 0, 0), (0, 0, 255)


def cube_scene(t, position, **more):
    cube = Actor("cube", (box((0, 0, 0), (1, 1, 1), RED),), position, quat_from_euler(0, 0 * t, 0))
    return Scene("cube", t, (cube,), **{"planar": True} | more)


def red_pixels(image):
    pixels = np.asarray(image).astype(int)
    return np.argwhere((pixels[..., 0] > 150) & (pixels[..., 1:].max(axis=-1) < 12))


def volume(meshes):
    return sum(np.linalg.det(mesh.vertices[mesh.triangles]).sum() for mesh in meshes) / 6


def test_solids_are_closed_and_face_outwards():
    assert volume([box((5, 1, 2), (1, 2, 3), RED)]) == pytest.approx(6)
    assert volume([convex([[1, 1, 1], [2, 1, 1], [1, 2, 1], [1, 1, 2]], RED)]) == pytest.approx(1 / 6)
    assert volume([rod((1, 0, 0), (1, 3, 4), 1, RED, 200)]) == pytest.approx(5 * np.pi, rel=1e-3)
    assert volume(sphere((1, 2, 3), 1, (RED, BLUE), 40)) == pytest.approx(4 * np.pi / 3, rel=5e-3)
    assert volume(world_meshes.ramp("", (1, 0, 2), 10, 3, 6, 1).meshes) == pytest.approx(
        6 * 1.5 * (121 - 100), rel=1e-3
    )


def test_the_ramps_deck_lies_on_its_circle_and_faces_the_centre():
    deck, centre = world_meshes.ramp("", (3, 0, 1), 10, 2.9, 6, 0.3).meshes[0], np.array([3, 0, 11])
    np.testing.assert_allclose(np.hypot(*(deck.vertices - centre)[:, ::2].T), 10)
    assert all(face_normal(face) @ (centre - face[0]) > 9.9 for face in deck.faces)


def test_a_parked_car_fills_its_obstacle_box():
    corners = all_vertices(world_meshes.obstacle("", (30, 0, 0.75), (1.9, 4.8, 1.5)).meshes)
    np.testing.assert_allclose([corners.min(0), corners.max(0)], [[29.05, -2.4, 0], [30.95, 2.4, 1.5]], atol=0.01)


def test_any_hull_makes_a_car_that_keeps_its_outline():
    for points in np.random.default_rng(2).uniform(-0.5, 0.5, (20, 12, 3)) * [4.5, 2, 1.2]:
        corners = all_vertices(vehicle_meshes.car((4.5, 2, 1.2), RED, points))
        assert np.linalg.norm(corners - points[points[:, 0].argmax()], axis=1).min() < 1e-12


def test_painting_order_agrees_with_ray_casting_on_solids_that_cross():
    random, sizes = np.random.default_rng(3), np.array([[3, 0.8, 0.6], [0.7, 2.6, 1.4]])
    solid = Solid([box((0, 0, 0), sizes[0], RED), box((0, 0, 0), sizes[1], BLUE)])
    for rotation in Rotation.from_rotvec(random.normal(size=(12, 3))).as_matrix():
        canvas = Canvas((200, 200), np.zeros(2), 60.0, (0, 0, 0))
        canvas.patches(solid.patches(SIDE, rotation))
        pixels = np.asarray(canvas.finished())
        rows, columns = random.integers(0, 200, (2, 2000))
        axes = SIDE.axes @ rotation
        origins = np.column_stack([columns - 99.5, 99.5 - rows]) / 60 @ axes[:2]
        slabs = (np.array([-0.5, 0.5])[:, None, None, None] * sizes[:, None] - origins) / axes[2]
        near, far = slabs.max(axis=0).min(axis=-1), slabs.min(axis=0).max(axis=-1)
        depth = np.where(near > far, near, -np.inf)
        hit = np.isfinite(depth).any(axis=0)
        painted_blue = pixels[rows, columns, 2] > pixels[rows, columns, 0]
        assert np.mean(painted_blue[hit] == (depth[1] > depth[0])[hit]) > 0.95  # the rest lie on edges


def test_a_body_above_a_long_block_is_painted_over_it():
    scene = cube_scene(np.array([0.0, 1.0]), np.array([[0.0, 9, 1.6]] * 2))
    block = world_meshes.obstacle("", (0, 0, 0.5), (2, 20, 1))
    *_, last = Stage(replace(scene, props=(block,)), View.from_angles(-80, 20)).layers([0])
    assert all(green == 0 for _, green, _ in last.colors)


def test_the_camera_follows_at_equal_and_constant_scales():
    t = np.linspace(0, 4, 50)
    viewport = Viewport(cube_scene(t, np.outer(t, [15, 0, 0])), playback(t)[0], (300, 200))
    for frame in (0, 50, 100):
        height, width = np.ptp(red_pixels(viewport.paint(frame)), axis=0)
        assert width == pytest.approx(viewport.camera.scale, abs=2)
        assert height == pytest.approx(viewport.camera.scale, abs=2)


def test_a_speck_on_a_long_path_is_enlarged_and_says_so():
    t = np.linspace(0, 300, 301)
    viewport = Viewport(cube_scene(t, np.outer(t, [15, 0, 1])), playback(t)[0], (680, 480))
    assert "times life size" in viewport.frames.note
    assert len(red_pixels(viewport.paint(70))) > 100


@pytest.mark.parametrize(
    ("duration", "speed", "words"), [(5, 1, "real time"), (300, 50, "50 times faster"), (0.2, 0.1, "10 times slower")]
)
def test_the_caption_tells_the_true_speed(duration, speed, words):
    times, caption = playback(np.array([1.0, 1 + duration]))
    assert words in caption
    np.testing.assert_allclose(np.diff(times), speed / FRAMES_PER_SECOND)


def test_uneven_and_repeated_times_play_evenly():
    t = np.array([0, 0.01, 0.02, 0.02, 1.5, 2])
    scene = from_arrays.car_scene(from_arrays.planar_motion(t, 3 * t, 1 + 0 * t, t, None), "").at([0.5, 1.75])
    np.testing.assert_allclose(scene.actors[0].position[:, 0], [1.5, 5.25])
    np.testing.assert_allclose(scene.actors[0].rotation[:, 2, 0], np.sin([0.5, 1.75]))


def test_a_side_view_adds_the_arrows_that_hide_each_other():
    t, force = np.array([0.0, 1.0]), np.array([[0.0, 0, 100]] * 2)
    arrows = tuple(Arrow("thrust", "cube", "", np.array([[1.0, y, 0]] * 2), force) for y in (-1, 1))
    ((_, tail, tip),) = Stage(cube_scene(t, np.zeros((2, 3)), arrows=arrows, force_scale=0.01), SIDE).arrows(0)
    np.testing.assert_allclose(tip - tail, [0, 2], atol=1e-12)


def test_the_crash_cue_shows_from_the_crash_on():
    crash = Cue(1.0, "crash", "cube", "Crash", (0, 0, 0))
    film = Film(cube_scene(np.array([0.0, 2.0]), np.zeros((2, 3)), cues=(crash,)))
    assert [film.frame(frame).getpixel((8, HEADER + 8)) == style.FAIL for frame in (24, 26, 50)] == [False, True, True]


def test_thinning_keeps_every_spike():
    values = np.zeros(100_003)
    values[[17, 50_000, 100_001]] = 5, -7, 9
    t, kept = thinned(np.arange(len(values)), values)
    assert len(t) < 3000
    assert kept[kept != 0].tolist() == [5, -7, 9]
