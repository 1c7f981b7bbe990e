"""Robot descriptions, against frames composed by SciPy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import roadster
from roadster import InputError
from roadster.scenario.loading import load_text
from roadster.scenario.mechanism.start import assemble
from roadster.scenario.visuals import missing_meshes

GRIPPER = Path(__file__).with_name("gripper.urdf").read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path):
    def load(*swap, lines="", name="robot.urdf"):
        assert not swap or swap[0] in GRIPPER
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(GRIPPER.replace(*swap) if swap else GRIPPER, encoding="utf-8")
        (tmp_path / "test.toml").write_text(f'extends = "{name}"\nrun.duration = 1\n{lines}', encoding="utf-8")
        return roadster.load(tmp_path / "test.toml")

    return load


def rpy(*angles):
    return Rotation.from_euler("xyz", angles)


def test_links_keep_their_places_inertias_and_senses(load):
    scenario = load(lines="joints.shoulder.position = 0.6\njoints.knuckle.position = 0.5")
    start = assemble(scenario)
    assert start.problems == {}
    arm, origin = rpy(0.4, 0, 0.7) * rpy(0, 0.6, 0), np.array([0, 0.2, 1])
    finger = arm * rpy(0, np.pi / 2, 0) * rpy(0, 0, -0.5)
    places = {
        "arm": arm.apply([0.4, 0.1, 0.05]),
        "left_finger": arm.apply([0.8, 0, 0]) + finger.apply([0.1, 0, 0]),
        "thumb_link": arm.apply([0.8 - 0.1 * 0.5 + 0.03, -0.1, 0]),
    }
    for name, place in places.items():
        assert_allclose(start.bodies[name].position, origin + place, atol=1e-14)
    R, turn = np.array(start.bodies["arm"].R).T, (arm * rpy(0.3, -0.2, 0.5)).as_matrix()
    tensor = [[0.02, 0.001, -0.002], [0.001, 0.05, 0.003], [-0.002, 0.003, 0.06]]
    assert_allclose(R @ scenario.bodies["arm"].inertia @ R.T, turn @ tensor @ turn.T, atol=1e-15)
    assert_allclose(R, arm.as_matrix() * [1, -1, -1], atol=1e-15)


def test_joints_keep_their_laws(load):
    joints = load().joints
    assert {name: joint.kind for name, joint in joints.items()} == {
        "mount": "weld",
        "shoulder": "hinge",
        "knuckle": "hinge",
        "thumb": "slider",
    }
    assert (joints["knuckle"].limits, joints["knuckle"].damping, joints["knuckle"].friction) == ((-1, 1.5), 0.01, 0.02)
    assert joints["shoulder"].limits is joints["thumb"].limits is None
    assert "mount" not in load('"continuous"', '"fixed"', lines="joints.mount = false").joints
    assert "shoulder" not in load('"continuous"', '"floating"').joints
    assert load('"shoulder"', '"mount"').joints["mount_joint"].kind == "hinge"


def test_a_finger_and_its_mimic_move_as_lagrange_says(load):
    lines = "run.tolerance = 1e-11\njoints.knuckle.velocity = 20"
    result = roadster.simulate(load('"continuous"', '"fixed"', lines=lines))
    hand = rpy(0.4, 0, 0.7) * rpy(0, np.pi / 2, 0)
    inertia = 1e-3 + 0.2 * 0.1**2 + 0.1 * 0.1**2  # The thumb slides level, so its weight does no work.

    def slopes(t, state):
        rise = (hand * rpy(0, 0, -state[0])).apply([0, -0.1, 0])[2]
        return state[1], -(0.2 * 9.81 * rise + 0.01 * state[1] + 0.02) / inertia

    exact = solve_ivp(
        slopes, (0, 1), [0, 20], events=lambda t, y: y[0] - 1.5, dense_output=True, rtol=1e-12, atol=1e-12
    )
    stop = exact.t_events[0][0]
    assert (result.events[0].kind, result.events[0].part) == ("limit", "knuckle")
    assert result.events[0].t == pytest.approx(stop, abs=1e-9)
    before = result["t"] < stop
    assert_allclose(result["thumb_position"][before], 0.03 - 0.1 * exact.sol(result["t"][before])[0], atol=1e-9)
    assert "finger.stl" in " ".join(result.warnings)


def test_a_planar_joint_slides_across_its_axis_and_turns_about_it(load):
    moves = {"shoulder_x": 2, "shoulder_y": 3, "shoulder": 0.6}
    lines = "".join(f"joints.{name}.position = {value}\n" for name, value in moves.items())
    start = assemble(load('"continuous"', '"planar"', lines=lines))
    assert start.problems == {}
    within = np.array([3, 0, 2]) + rpy(0, 0.6, 0).apply([0.4, 0.1, 0.05])
    assert_allclose(start.bodies["arm"].position, rpy(0.4, 0, 0.7).apply(within) + np.array([0, 0.2, 1]), atol=1e-14)


def test_visuals_lie_where_the_link_has_them(load):
    (cylinder,) = load().bodies["arm"].visuals.values()
    assert (cylinder.shape, cylinder.color) == ("cylinder", (1, 0, 0))
    corner = rpy(0.1, 1.2, 0.3).apply([0.05, 0.05, 0.4]) + np.array([0.4, 0.1, 0])
    assert_allclose(cylinder.at + cylinder.matrix() @ [0.5, 0.5, 0.5], corner * [1, -1, -1], atol=1e-15)
    (mesh,) = load().bodies["left_finger"].visuals.values()
    assert_allclose(mesh.matrix(), np.diag([0.001, -0.002, -0.003]), atol=1e-18)


def test_a_mesh_is_found_in_its_package_and_from_a_stored_scenario(load, tmp_path):
    (warning,) = missing_meshes(load().bodies)
    assert '"package://gripper/meshes/finger.stl" is missing' in warning
    (tmp_path / "renamed/meshes").mkdir(parents=True)
    (tmp_path / "renamed/meshes/finger.stl").touch()
    for scenario in (load(name="renamed/urdf/robot.urdf"), load("package://gripper", "renamed"), load()):
        (tmp_path / "renamed/stored.toml").write_text(scenario.to_toml(), encoding="utf-8")
        assert roadster.load(tmp_path / "renamed/stored.toml") == scenario
    assert list(missing_meshes(load(name="renamed/urdf/robot.urdf").bodies)) == []
    assert list(missing_meshes(load("package://gripper", "renamed").bodies)) == []
    with pytest.raises(InputError, match="names a file, which an uploaded"):
        load_text(scenario.to_toml(), "upload.toml")


def test_a_missing_mesh_reaches_the_verdict():
    body = {"mass": 1, "size": [1, 1, 1], "visuals": {"skin": {"shape": "mesh", "mesh": "no such skin.stl"}}}
    result = roadster.simulate(roadster.Scenario(run={"duration": 0.1}, bodies={"box": body}))
    assert '"no such skin.stl" is missing' in result.warnings[0]


def test_a_description_alone_needs_a_duration(load, tmp_path):
    extended = load()
    assert roadster.load(tmp_path / "robot.urdf", {"run.duration": 1}).joints == extended.joints
    with pytest.raises(InputError, match=r"--set run\.duration"):
        roadster.load(tmp_path / "robot.urdf")


@pytest.mark.parametrize(
    "swap",
    [
        ("<?xml", "\ufeff\n<!-- A licence -->\n<?xml"),
        ("utf-8", "utf-16"),
        ("<robot ", '<!DOCTYPE robot>\n<robot xmlns="urn:x" xmlns:xacro="urn:y" '),
        (
            "</robot>",
            '<gazebo><sensor:camera name="$(x)"/></gazebo><transmission><joint name="a"/></transmission></robot>',
        ),
        ('"0 0.2 1"', '" 0\t.2\n1E0 "'),
    ],
)
def test_habits_of_writing_change_nothing(load, swap):
    assert load(*swap) == load()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<robot ", '<!DOCTYPE robot [<!ENTITY a "1">]><robot ', "line 2: .* XML entities"),
        ("<robot ", '<!DOCTYPE robot SYSTEM "robot.dtd"><robot ', "XML entities"),
        ('<link name="base"/>', '<xacro:include filename="a"/>', "line 4: .*`xacro robot"),
        ('value="2"', 'value="${mass}"', "line 8: .*`xacro robot"),
        ('value="2"', 'value="2,5"', 'line 8: <mass> has value="2,5"'),
        ('value="2"', 'value="nan"', "ordinary number"),
        ('value="2"', 'value="-2"', "robot.urdf: bodies.arm.mass = -2.0 is too small"),
        ('<mass value="2"/>', "", "<inertial> has no <mass>"),
        ('<mass value="2"/>', '<mass value="2"/><mass value="3"/>', "is the second"),
        ('ixx="0.02"', "", "<inertia> has no ixx"),
        ('ixx="0.02"', 'ixx="2"', "robot.urdf: bodies.arm.inertia .* impossible"),
        ("</robot>", "", "not valid XML"),
        ("robot", "mujoco", "not the <robot>"),
        ('"continuous"', '"continous"', "Did you mean continuous"),
        ('<axis xyz="0 1 0"/>', '<axis xyz="0 0 0"/>', '<joint name="shoulder"> has an axis of no length'),
        ('<child link="arm"/>', '<child link="arms"/>', "Did you mean arm"),
        ('<child link="thumb"/>', '<child link="arm"/>', "second parent"),
        ('<parent link="base"/>', '<parent link="thumb"/>', "ring of links"),
        ('<link name="base"/>', '<link name="base"/><link name="spare"/>', "second root"),
        ('<link name="base"/>', '<link name="base"/><link name="base"/>', "name of an earlier link"),
        ('<link name="base"/>', '<link name="base"/><link name="left/finger"/>', "would be called left_finger"),
        ('mimic joint="knuckle"', 'mimic joint="knuckel"', "Did you mean knuckle"),
        ('lower="-1"', 'lower="2"', "joints.knuckle.limits .* no room"),
        ("<cylinder", "<cone", "<cone> is not a shape"),
        pytest.param("</robot>", "<a>" * 300_000, "more than 200,000 tags", id="deep"),
    ],
)
def test_a_fault_is_named(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(old, new)


def test_a_xacro_file_is_pointed_to_its_tool(load):
    with pytest.raises(InputError, match="pip install xacro"):
        load(name="robot.urdf.xacro")
