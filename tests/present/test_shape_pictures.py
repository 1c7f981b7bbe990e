"""Shapes, turned surfaces and terrain are drawn where they touch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from roadster import Body, Box, Contact, Plane, Scenario, Terrain
from roadster.orientation import UPRIGHT
from roadster.present.render2d.stage import Stage
from roadster.present.scene import Actor, Scene
from roadster.present.scene.body_meshes import body_meshes
from roadster.present.scene.ground_meshes import MOST_TRIANGLES
from roadster.present.scene.meshes import all_vertices, box
from roadster.present.scene.surface_meshes import world_props
from roadster.present.scene.view import SIDE, View
from roadster.scenario.geometry import furthest

RED = (200, 0, 0)


def staged(position, **surfaces):
    cube = Actor("cube", (box((0, 0, 0), (1, 1, 1), RED),), np.array([position] * 2, float), np.array([UPRIGHT] * 2))
    scenario = Scenario(run={"duration": 1}, surfaces=surfaces, bodies={"cube": Body(mass=1)})
    return Scene("", np.arange(2.0), (cube,), tuple(world_props(scenario, Scene("", np.arange(2.0), (cube,)))))


@pytest.mark.parametrize(
    "shape",
    [
        {"radius": 0.5, "axis": (1, 2, 3)},
        {"radius": 0.5, "axis": (0, 1, 0), "width": 0.8},
        {"size": (1, 0.6, 0.4), "attitude": (0.3, 0.5, 0.7)},
        {"size": (1, 0.6, 0.4), "radius": 0.2},
        {"points": [(1, 0, 0.2), (-1, 1, 0.2), (-1, -1, 0.2), (0, 0, -1)], "radius": 0.05, "attitude": (0, 1, 0)},
    ],
)
def test_a_shape_is_drawn_as_far_as_it_reaches(shape):
    contact = Contact(at=(0, 0, 0), restitution=0, **shape)
    meshes = body_meshes(Body(mass=1, size=(0.8, 0.5, 0.5), contacts={"skin": contact}), RED, 0.01)
    for way in Rotation.random(20, 0).apply([1, 0, 0]):
        assert (all_vertices(meshes) @ way).max() == pytest.approx(furthest(contact, way) @ way, abs=0.012)
    assert len({mesh.color for mesh in meshes}) == 1 + ("axis" in shape)


def test_a_carried_ramp_rises_towards_the_roof():
    ramp = {"shape": "arc", "radius": 2, "end_angle": "90 deg", "width": 1, "thickness": 0.1}
    heights = -all_vertices(body_meshes(Body(mass=1, surfaces={"ramp": ramp}), RED, 0.01))[:, 2]
    assert_allclose([heights.min(), heights.max()], [-0.1, 2], atol=1e-12)


def test_a_wedge_rises_along_x_out_of_the_floor_and_under_what_stands_on_it():
    scene = staged((0, 0, 1.5), floor=Plane(), wedge=Box(size=(8, 2, 1), attitude=(0, np.pi / 6, 0)))
    corners = all_vertices(scene.props[1].meshes)
    assert_allclose(corners[corners[:, 2].argmax(), ::2], [4 * 0.75**0.5 - 0.25, 2 + 0.5 * 0.75**0.5])
    assert corners[:, 2].min() == pytest.approx(0, abs=1e-12)
    for azimuth, last in ((-170, True), (-10, False)):
        front = Stage(scene, View.from_angles(azimuth, 5)).layers([0])[-1]
        assert all(green == 0 for _, green, _ in front.colors) == last


def test_large_terrain_is_thinned_but_true_near_the_motion():
    x, y = np.meshgrid(np.linspace(-100, 100, 257), np.linspace(100, -100, 257))
    scene = staged((3, 2, 4), hills=Terrain(heights=np.sin(x / 9) + y / 20, size=(200, 200)))
    corners = all_vertices(scene.props[0].meshes)
    assert len(corners) <= 3 * MOST_TRIANGLES
    assert np.ptp(corners[:, :2], axis=0).min() > 170
    section = Stage(scene, SIDE).ground[:, :2].reshape(-1, 2)
    across, up = section[np.abs(section[:, 0] - 3) < 3].T
    assert len(up) > 10
    assert_allclose(up, np.sin(across / 9) + 0.1, atol=2e-3)
