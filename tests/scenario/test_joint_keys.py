"""Joints as they are written, merged and refused."""

import pickle

import pytest
from mechanism_samples import Y, block, build, hinge

import roadster
from roadster import InputError, Joint, JointCommand
from roadster.scenario.loading import load_text
from roadster.scenario.variation import vary


@pytest.fixture(scope="module")
def crane():
    motor = JointCommand(speed="= rate", max_effort="3 ft-lb", after="limit:rail", curve=[[0, 0], [1, 1]])
    joints = {
        "rail": Joint(kind="slider", body="car", axis=[2, 0, 0], limits=["-1 ft", "= reach"], friction="2 lb"),
        "pivot": hinge("arm", "car", (0, 0, 0), stiffness="2 N*m/deg", position="90 deg", commands={"motor": motor}),
        "line": {"kind": "rope", "body": "load", "to": "arm"},
    }
    bodies = {"car": block((0, 0, 0)), "arm": block((1, 0, 0)), "load": {"mass": 1, "position": [1, 0, -2]}}
    return build(bodies, joints, parameters={"rate": "2 rad/s", "reach": "2 m"})


def test_units_follow_the_kind_and_defaults_the_bodies(crane):
    rail, pivot, line = crane.joints.values()
    assert (*rail.limits, rail.friction) == pytest.approx((-0.3048, 2, 8.896443))
    assert (pivot.stiffness, pivot.commands["motor"].max_effort) == pytest.approx((114.59156, 4.067454))
    assert rail.geometry(crane.bodies).axis == (1, 0, 0)
    assert line.geometry(crane.bodies)[:2] == ((1, 0, -2), (1, 0, 0))
    assert line.geometry(crane.bodies).length == 2


def test_joints_are_written_pickled_and_merged(crane):
    assert load_text(crane.to_toml(), "crane.toml") == crane == pickle.loads(pickle.dumps(crane))
    assert not pickle.loads(pickle.dumps(crane)).bodies["car"].states("velocity")
    assert crane.changed({"bodies.car.velocity": [0, 0, 0]}) != crane
    assert crane.with_parameters({"rate": 5}).joints["pivot"].commands["motor"].speed == 5
    assert list(crane.changed({"joints.line": False}).joints) == ["rail", "pivot"]
    welded = crane.changed({"joints.pivot.kind": "weld"}).joints["pivot"]
    assert welded == Joint(kind="weld", body="arm", to="car", point=[0, 0, 0])
    pushed = crane.changed({"joints.pivot.commands.motor.effort": 1}).joints["pivot"].commands["motor"]
    assert (pushed.action, pushed.max_effort) == ("effort", None)


def test_a_curve_is_read_beside_its_file_but_not_from_an_upload(crane, tmp_path):
    (tmp_path / "ramp.csv").write_text("t,value\n0,0\n1,2\n")
    text = crane.to_toml().replace("[[0.0, 0.0], [1.0, 1.0]]", '"ramp.csv"')
    (tmp_path / "crane.toml").write_text(text)
    assert roadster.load(tmp_path / "crane.toml").joints["pivot"].commands["motor"].curve.values[-1] == 2
    with pytest.raises(InputError, match=r"joints\.pivot\.commands\.motor\.curve .* names a file"):
        load_text(text, "crane.toml")


def test_a_joint_may_be_named_after_its_body_but_not_after_a_part(crane):
    weld = {"kind": "weld", "body": "car"}
    assert "car_joint" in crane.changed({"joints.car_joint": weld}).joints
    with pytest.raises(InputError, match=r"car_jet would share its columns with bodies\.car\.thrusters\.jet"):
        crane.changed({"joints.car_jet": weld, "bodies.car.thrusters.jet.at": Y})


def test_impossible_runs_are_marked(crane):
    ((message, runs),) = vary(crane, {"reach": [1, -1]}).problems.items()
    assert message.startswith("joints.rail.limits")
    assert runs.tolist() == [False, True]


def test_particles_and_bars_have_their_true_inertia():
    assert roadster.Body(mass=2).mass_properties()[2] == ((0, 0, 0),) * 3
    dumbbell = roadster.Body(point_masses=[{"mass": 1, "at": [x, 0, 0]} for x in (-1, 1)])
    assert dumbbell.mass_properties()[2] == ((0, 0, 0), (0, 2, 0), (0, 0, 2))


MOTOR = "joints.pivot.commands.motor."
UNIVERSAL = {"kind": "universal", "body": "arm", "axis": Y}
SLIPS = [
    ("joints.rail.kind", "prismatic", "rail.kind = .* not a known choice"),
    ("joints.rail.axis", [0, 0, 0], "rail.axis = .* no usable length"),
    ("joints.rail.axis", False, "rail.axis is missing"),
    ("joints.rail.length", 1, "rail.length = 1 has no meaning for a slider"),
    ("joints.rail.position", "3 deg", "rail.position = .* Use m "),
    ("joints.rail.position", 3, "rail.position = 3 is outside"),
    ("joints.rail.limits", [0, "1 s"], r"rail.limits\[1\] = .* Use m "),
    ("joints.rail.damping", -1, "rail.damping = -1 is too small"),
    ("joints.rail.body", "cart", "rail.body = .* Did you mean car"),
    ("joints.rail.to", "world", "rail.to = .* Leave it out"),
    ("joints.rail.to", "car", "rail.to = .* the body itself"),
    ("joints.rail.follows", {"joint": "pivt"}, "follows.joint = .* Did you mean pivot"),
    ("joints.rail.follows", {"joint": "line"}, "follows.joint = .* is a rope"),
    ("joints.rail.follows", {"joint": "rail"}, "follows.joint = .* leads back"),
    ("joints.rail.follows", {"joint": "pivot", "ratio": "2 kg"}, "follows.ratio = .* does not fit"),
    ("joints.pivot.restitution", 0.5, "pivot.restitution = 0.5 has no stops"),
    ("joints.pivot.friction", "1 N", "pivot.friction = .* does not fit"),
    ("joints.line.length", 0, "line.length = 0 is too small"),
    ("joints.line.to_point", [1, 0, -2], "line has both ends at one place"),
    ("joints.hook", UNIVERSAL, "hook.second_axis is missing"),
    ("joints.hook", UNIVERSAL | {"second_axis": [1, 0.01, 0]}, "hook.second_axis = .* not perpendicular"),
    ("joints.car", {"kind": "weld", "body": "car"}, "joints.car is also the name of a body"),
    (MOTOR + "speed", "1 m/s", "motor.speed = .* does not fit"),
    (MOTOR + "speed", False, "motor has no action"),
    (MOTOR + "after", "limit", 'motor.after = .* pivot is not a joint with limits. .* "limit:rail"'),
    (MOTOR + "after", "taut:rail", "motor.after = .* not a rope"),
    (MOTOR + "after", "touch", "motor.after = .* can never happen"),
    ("bodies.arm.commands.kick", {"force": Y, "after": "taut"}, "kick.after = .* arm is not the body of a rope"),
    ("bodies.arm.planar", True, "joints.pivot joins a planar body"),
    ("bodies.load.mass", 0, "load.mass = 0 is too small"),
    (
        "bodies.car",
        {"settled": True, "contacts": {"c": {"at": Y, "stiffness": 1}}},
        "car.settled = true .* joints.rail",
    ),
]


@pytest.mark.parametrize(("path", "value", "message"), SLIPS)
def test_a_slip_is_refused_by_name(crane, path, value, message):
    with pytest.raises(InputError, match=message):
        crane.changed({path: value})


@pytest.mark.parametrize("place", ["joints.shaft.requirements.effort", "bodies.crank.requirements.shaft_effort"])
def test_a_requirement_on_a_joint_is_pointed_to_measures(place):
    with pytest.raises(InputError, match="measures"):
        roadster.load("slider-crank", {f"{place}.max": 1})
