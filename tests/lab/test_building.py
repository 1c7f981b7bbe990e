"""Building a scenario in the lab: its text, its starting texts and its files."""

import tomllib
from pathlib import Path

import pytest
from lab_samples import binary_stl
from lab_user import user, visit  # noqa: F401
from pytest import approx

import roadster
from roadster.lab.draft import Draft
from roadster.lab.rewriting import line_of
from roadster.lab.starters import BLANK, starters, with_starter
from roadster.lab.trial import run_trial
from roadster.scenario.examples import example_files
from roadster.scenario.loading import load_text
from roadster.scenario.mechanism.keys import KEYS
from roadster.scenario.world import SHAPES

TITLES = [title for group in starters().values() for title in group]
PUSHED = """# A puck.
world.gravity = 0
run.duration = 1
[bodies.puck]
mass = 2
size = [
    1, 1, 1,  # [m]
]
commands.push = { force = [4, 0, 0], curve = "data/Push.csv" }
"""
CURVE = "t,value\n0,0\n1,1\n"  # The puck ends at 4 N x 1/2 s / 2 kg.


def final_speed(user):
    return user.bench.trial.result.metrics["puck"]["final_speed"]


@pytest.mark.parametrize("title", TITLES)
def test_each_starting_text_runs_in_a_new_scenario(title):
    text = with_starter(BLANK, title, load_text(BLANK, "new.toml"), "block")
    result = run_trial(load_text(text, "new.toml")).result
    assert result.passed
    assert not result.warnings


def test_the_starting_texts_cover_every_joint_and_surface_and_go_together():
    text = BLANK
    for title in [*TITLES, "Thruster", "Gears"]:
        text = with_starter(text, title, load_text(BLANK, "new.toml"), "block")
    scenario = load_text(text, "new.toml")
    assert {joint.kind for joint in scenario.joints.values()} == set(KEYS)
    assert {surface.shape for surface in scenario.surfaces.values()} == set(SHAPES)
    assert len(scenario.bodies["block"].thrusters) == 3


def test_a_new_scenario_is_built_from_a_starting_text(user):
    user.do("new").do("starter", "Rod")
    assert "This run lacks your change to the text" in user.words
    assert list(user.do("apply").bench.trial.scenario.joints) == ["stem"]
    assert "lacks" not in user.words
    assert not user.do("undo").bench.trial.scenario.joints


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('method = "rk4"', "method = rk4", "is not valid TOML"),
        ("obstacle = true", "obstcle = true", "Did you mean obstacle?"),
        ('value = "1 m", min = "0.1 m"', 'value = "-1 m", min = "0.1 m"', "It uses parameters.obstacle_height"),
        ('on = ["jet_rr"], start = 1.98', 'on = ["jet"], start = 1.98', "land_rr.on"),
        ('extends = "car"', 'extends = "cart"', "Did you mean car?"),
    ],
)
def test_a_faulty_text_gets_its_line_and_the_run_stays(user, old, new, said):
    good, text = user.bench.trial, user.bench.draft.text
    line = text[: text.index("size = [8" if "It uses" in said else old)].count("\n") + 1
    words = user.write(text.replace(old, new)).words
    assert said in words
    assert f"Line {line}: sandbox.toml" in words
    assert user.bench.trial is good
    assert not user.write(text + "# mended\n").faults


def test_a_line_is_found_past_a_list_of_several_lines():
    assert line_of("a.toml: bodies.puck.size[1] = 0 is wrong.", PUSHED) == 6
    assert line_of("a.toml: bodies.puck.commands.push.end is missing.", PUSHED) == 9
    assert line_of("a: The solver stopped.", PUSHED) is None


@pytest.mark.parametrize("name", example_files())
def test_sliders_rewrite_an_examples_text_and_keep_its_comments(name, tmp_path):
    draft = Draft.from_file(name, {}, tmp_path)
    numbers = {
        key: f"{1.0001 * p.value / p.scale} {p.unit}" for key, p in draft.scenario.parameters.items() if not p.formula
    }
    changed = draft.changed(draft.scenario.with_parameters(dict(list(numbers.items())[::3])))
    assert changed.text.count("#") == draft.text.count("#") > 0
    assert load_text(changed.text, f"{name}.toml") == changed.scenario


def test_a_slider_moved_while_the_text_is_open_is_not_lost(user):
    user.do("tab:Text").do("text", user.bench.draft.text.replace("[8, 4,", "[7, 4,"))
    user.do("tab:Inputs").do("parameter:mass", "1900").do("tab:Thrust").do("row:car:launch_fl:end", "0.66")
    scenario = user.do("scenario", "drop").do("scenario", "sandbox").do("tab:Text").do("apply").bench.trial.scenario
    assert (scenario.surfaces["obstacle"].size[0], user.value("mass")) == (7, 1900)
    row = 'launch_fl = { on = ["jet_fl"], start = 0.2, end = 0.66, frame = "body", thrust = [0, 0, "-12 kN"] }'
    assert row in user.shown("text")


def test_a_scenario_is_uploaded_with_its_files(user):
    heavy = 'extends = "../shared/puck.toml"\nbodies.puck.mass = 4'
    user.upload("files:open", {"puck.toml": PUSHED, "heavy.toml": heavy, "push.csv": CURVE})
    assert (user.bench.workspace.title, final_speed(user)) == ("heavy.toml", approx(0.5))
    assert final_speed(user.upload("files:add", {"push.csv": CURVE.replace("0,0", "0,1")})) == approx(1)
    assert final_speed(user.do("undo")) == approx(0.5)
    assert load_text(user.download("files:save"), "alone.toml") == user.bench.scenario


def test_a_missing_file_is_named_and_may_follow(user):
    message = user.upload("files:open", {"puck.toml": PUSHED}).faults["files:open"]
    assert message.startswith("Line 9: puck.toml: bodies.puck.commands.push.curve")
    assert "Push.csv: no such file" in message
    assert "Upload this one" in message
    assert final_speed(user.upload("files:open", {"Push.csv": CURVE})) == approx(1)


def test_a_text_that_lacks_a_file_runs_when_that_arrives(user):
    assert "no such file" in user.write(PUSHED).faults["apply"]
    assert final_speed(user.upload("files:add", {"push.csv": CURVE})) == approx(1)
    assert not user.faults


def test_a_robot_is_uploaded_with_its_mesh(user):
    robot = (Path(__file__).parents[1] / "scenario" / "gripper.urdf").read_bytes()
    user.upload("files:open", {"gripper.urdf": robot, "finger.stl": binary_stl()})
    assert "mount" in user.bench.scenario.joints
    assert not [warning for warning in user.bench.trial.result.warnings if "mesh" in warning]
    assert 'mesh = "finger.stl"' in user.download("files:save")


def test_the_text_may_name_only_the_files_that_came_with_it(visit, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("Push", "other"):
        (tmp_path / "data" / f"{name}.csv").write_text(CURVE)
    (tmp_path / "puck.toml").write_text(PUSHED)
    user = visit(tmp_path / "puck.toml", {"bodies.puck.mass": 4})
    text = user.do("tab:Text").shown("text")
    assert text == PUSHED.replace("mass = 2", "mass = 4.0")
    assert final_speed(user.write(text.replace("mass = 4", "mass = 1"))) == approx(2)
    for other in ("data/other.csv", (tmp_path / "data" / "other.csv").as_posix()):
        assert "no such file" in user.write(text.replace("data/Push.csv", other)).faults["apply"]


def test_a_set_value_is_written_in_its_unit():
    scenario = roadster.load("sandbox", {"wheel_force": 1500})
    assert tomllib.loads(scenario.to_toml())["parameters"]["wheel_force"]["value"] == "1.5 kN"
