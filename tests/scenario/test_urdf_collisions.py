"""A robot's <collision> shapes as contacts."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import roadster
from roadster import InputError
from roadster.scenario.geometry import furthest
from roadster.scenario.loading import load_text
from roadster.scenario.meshes.notices import inexact_contacts

BOX = '<box size="0.2 0.4 0.6"/>'
MASS = '<inertial><mass value="2"/><inertia ixx="0.1" iyy="0.1" izz="0.1"/></inertial>'
CORNERS = trimesh.creation.box((0.2, 0.4, 0.6)).vertices


def link(name, shape, xyz="0 0 0", rpy="0 0 0"):
    collision = f'<collision><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{shape}</geometry></collision>'
    return f'<link name="{name}">{MASS}{collision}</link>'


def hinge(parent, child, xyz):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{child}_pin" type="continuous">{ends}<origin xyz="{xyz}"/><axis xyz="0 1 0"/></joint>'


@pytest.fixture
def load(tmp_path):
    trimesh.creation.box((200, 200, 200)).export(tmp_path / "cube.stl")

    def load(*parts, lines="", **settings):
        (tmp_path / "robot.urdf").write_text(f'<robot name="r">{"".join(parts)}</robot>')
        (tmp_path / "test.toml").write_text(f'extends = "robot.urdf"\nrun.duration = 1\n{lines}')
        return roadster.load(tmp_path / "test.toml", settings)

    return load


@pytest.mark.parametrize(
    ("shape", "reach"),
    [
        (BOX, lambda way: (CORNERS @ way).max()),
        ('<mesh filename="cube.stl" scale="0.001 -0.002 0.003"/>', lambda way: (CORNERS @ way).max()),
        ('<sphere radius="0.3"/>', lambda way: 0.3),
        ('<cylinder radius="0.3" length="0.8"/>', lambda way: 0.3 * np.hypot(*way[:2]) + 0.4 * abs(way[2])),
        ('<capsule radius="0.3" length="0.8"/>', lambda way: 0.3 + 0.4 * abs(way[2])),
    ],
)
def test_a_shape_reaches_as_far_as_the_link_has_it(load, shape, reach):
    scenario = load(link("a", shape, "1 2 3", "0.3 -0.5 0.8"))
    turn, flip = Rotation.from_euler("xyz", [0.3, -0.5, 0.8]), np.array([1, -1, -1])
    for way in Rotation.random(8, 0).apply([1, 0, 0]):
        found = max(furthest(contact, way * flip) @ (way * flip) for contact in scenario.bodies["a"].contacts.values())
        assert found == pytest.approx(way @ [1, 2, 3] + reach(turn.inv().apply(way)), abs=1e-12)
    assert load_text(scenario.to_toml(), "test.toml") == scenario


@pytest.mark.parametrize("shape", ['<mesh filename="package://r/gone.stl"/>', '<box size="1 1 0"/>', "<plane/>"])
def test_a_shape_that_cannot_be_used_is_a_warning(load, shape):
    bodies = load(link("a", shape)).bodies
    (warning,) = inexact_contacts(bodies)
    assert (bodies["a"].contacts, "Collision shapes of a are missing" in warning) == ({}, True)
    assert list(inexact_contacts(load(link("a", shape), lines="urdf.collisions = false").bodies)) == []


def test_the_law_is_chosen_or_the_shapes_left_out(load):
    assert load(link("a", BOX)).bodies["a"].contacts["collision_1"].restitution == 0
    sprung = load(link("a", BOX), lines='urdf.collisions = { stiffness = "2 kN/m", friction = 0.3 }')
    assert_allclose(
        [getattr(sprung.bodies["a"].contacts["collision_1"], k) for k in ("stiffness", "friction")], [2e3, 0.3]
    )
    assert not load(link("a", BOX), **{"urdf.collisions": False}).bodies["a"].contacts


@pytest.mark.parametrize(("x", "passed"), [(0.39, ("a",)), (0.41, ())])
def test_only_links_that_overlap_are_kept_from_meeting(load, x, passed):
    drum = link("c", '<cylinder radius="0.3" length="0.1"/>', f"{x} 0 -4")
    parts = link("a", BOX), link("b", BOX), drum, hinge("a", "b", "0 0 2"), hinge("b", "c", "0 0 2")
    assert load(*parts).bodies["c"].passes_through == ("a", "b")
    assert load(*parts, lines="urdf.self_collisions = true").bodies["c"].passes_through == passed


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("urdf.colisions = false", "Did you mean collisions"),
        ('urdf.collisions = "no"', "test.toml: urdf.collisions = .no. is not a switch"),
        ("urdf.collisions.radius = 1", "not a key of the contacts' law"),
        ("urdf = false", "is not a table"),
    ],
)
def test_a_bad_choice_is_named(load, lines, message):
    with pytest.raises(InputError, match=message):
        load(link("a", BOX), lines=lines)


def test_the_choices_need_a_robot():
    with pytest.raises(InputError, match="urdf is for a scenario that extends a URDF"):
        roadster.load("drop", {"urdf.collisions": False})
