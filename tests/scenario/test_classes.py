import copy
import math
import pickle
import re
import tomllib
import weakref
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from scenario_samples import CART, EVERYTHING, extended
from scipy.spatial.transform import Rotation

import roadster
from roadster import Body, Command, Contact, CustomForce, InputError, Plane, PointMass, Run, Scenario
from roadster.scenario.examples import example_files
from roadster.scenario.metrics import METRICS
from roadster.scenario.schema import json_schema


def test_a_scenario_is_built_from_classes():
    ball = Body(
        mass="= mass",
        inertia=np.float32(2),
        position=np.array([0, 0, 1]),
        contacts={"skin": Contact(at=(0, 0, 0), radius="10 cm", restitution="= bounce")},
    )
    scenario = Scenario(
        parameters={"mass": "2 kg", "bounce": 0.5}, run=Run(duration=1), surfaces={"floor": Plane()}, bodies={"b": ball}
    )
    built = scenario.bodies["b"]
    assert (built.mass, built.position, built.contacts["skin"].restitution) == (2, (0, 0, 1), 0.5)
    assert type(built.inertia) is float
    assert scenario.with_parameters({"mass": 3}).bodies["b"].mass == 3
    with pytest.raises(InputError, match=r"bodies\.b\.mass.*not a parameter"):
        Scenario(run=Run(duration=1), bodies={"b": ball})


def test_classes_raise_input_errors():
    with pytest.raises(InputError, match=r"Body: contacts\.a\.radius = -1 "):
        Body(mass=1, inertia=1, contacts={"a": {"at": [0, 0, 0], "radius": -1, "restitution": 1}})
    with pytest.raises(InputError, match="Did you mean thrust"):
        Command(thurst=[0, 0, 1])
    with pytest.raises(InputError, match="frame"):
        CustomForce(print, "car")


def test_scenarios_are_immutable_hashable_and_picklable(tmp_path):
    scenario = extended(tmp_path, EVERYTHING).with_parameters({"speed": 5})
    with pytest.raises(ValueError, match="frozen"):
        scenario.run.duration = 3
    with pytest.raises(TypeError, match="changed"):
        scenario.bodies["other"] = None
    for twin in (pickle.loads(pickle.dumps(scenario)), copy.deepcopy(scenario)):
        assert weakref.WeakKeyDictionary({scenario: 1})[twin] == 1
        assert twin.parameters["speed"].unit == "km/h"
        assert twin.with_parameters({"burn": 0.7}) == scenario.with_parameters({"burn": 0.7}) != scenario


def test_equal_values_with_other_formulas_differ(tmp_path):
    assert extended(tmp_path, "bodies.cart.mass = 200") != extended(tmp_path)


def test_toml_round_trips_exactly_and_keeps_the_writing(tmp_path):
    scenario = extended(tmp_path, EVERYTHING)
    text = scenario.to_toml()
    (tmp_path / "copy.toml").write_text(text, encoding="utf-8")
    again = roadster.load(tmp_path / "copy.toml")
    assert again == scenario
    assert again.to_toml() == text
    assert '"20 kN/m"' in text
    assert '"= -lift"' in text
    assert "extends" not in text


def test_turns_and_g_take_their_own_units(tmp_path):
    requirements = extended(tmp_path, EVERYTHING).bodies["cart"].requirements
    assert (requirements["roll_turns"].min, requirements["peak_g"].max) == (pytest.approx(0.95), 5)


def test_a_new_value_keeps_its_range_and_shown_unit(tmp_path):
    scenario = extended(tmp_path).with_parameters({"speed": np.float64(5), "mass": 250})
    speed = scenario.parameters["speed"]
    assert (speed.value, speed.max, speed.unit) == (5, pytest.approx(20), "km/h")
    assert scenario.parameters["mass"].unit == "kg"
    assert tomllib.loads(scenario.to_toml())["parameters"]["mass"] == "250 kg"
    with pytest.raises(InputError, match="Use kg"):
        scenario.with_parameters({"mass": "3 s"})


def test_a_draw_moves_the_body_but_not_what_is_nominal(tmp_path):
    scenario = extended(tmp_path)
    drawn = scenario.with_drawn({"mass": 250})
    assert (drawn.bodies["cart"].mass, drawn.parameters["mass"].value) == (250, 200)
    assert drawn.bodies["cart"].commands == scenario.bodies["cart"].commands
    assert drawn.scatter == scenario.scatter
    assert drawn.nominal() == scenario


def test_changed_keeps_formulas(tmp_path):
    scenario = extended(tmp_path).changed(
        {"bodies.cart.commands.go": False, "scatter": False, "bodies.cart.hull": False}
    )
    assert list(scenario.bodies["cart"].commands) == ["hop"]
    assert scenario.with_parameters({"burn": 1}).bodies["cart"].commands["hop"].end == 1.2


def test_python_forces_stay_out_of_files(tmp_path):
    scenario = extended(tmp_path).changed({"bodies.cart.forces.magnet": math.hypot})
    assert scenario.with_parameters({"mass": 1}).bodies["cart"].forces["magnet"] == CustomForce(math.hypot, "world")
    assert "forces" not in tomllib.loads(scenario.to_toml())["bodies"]["cart"]
    assert "magnet" in scenario.to_toml().splitlines()[0]


def test_mass_properties_of_a_box_and_of_point_masses():
    assert np.diag(Body(mass=12, size=[1, 2, 3]).mass_properties()[2]).tolist() == [13, 10, 5]
    random = np.random.default_rng(2)
    masses, points = random.uniform(1, 2, 5), random.normal(size=(5, 3))
    body = Body(point_masses=[PointMass(mass=mass, at=at) for mass, at in zip(masses, points, strict=True)])
    mass, com, inertia = body.mass_properties()
    spread = np.cov(points.T, aweights=masses, bias=True) * masses.sum()
    assert (mass, *com) == pytest.approx((masses.sum(), *np.average(points, axis=0, weights=masses)))
    np.testing.assert_allclose(inertia, np.trace(spread) * np.eye(3) - spread)


def test_an_inertia_is_judged_by_its_principal_moments():
    random = np.random.default_rng(3)
    for _ in range(300):
        moments = np.sort(random.uniform(-0.2, 1, 3)) * 10 ** random.uniform(-9, 9)
        turn = Rotation.from_rotvec(random.normal(size=3)).as_matrix()
        tensor = turn @ np.diag(moments) @ turn.T
        excess = (moments[2] - moments[0] - moments[1]) / abs(moments).sum()
        if moments[0] > 0 and excess <= 0:
            Body(mass=1, inertia=tensor)
        elif moments[0] <= 0 or excess > 1e-3:
            with pytest.raises(InputError, match="impossible"):
                Body(mass=1, inertia=tensor)
    Body(mass=1, inertia=[0.3333, 0.3333, 0.6667])  # a flat plate, rounded


def test_the_schema_takes_good_files_and_marks_slips():
    schema = json_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    good = [CART, EVERYTHING, 'extends = "car"\nsurfaces.road.friction = 1\nbodies.car.commands.go = false']
    for text in good + [path.read_text(encoding="utf-8") for path in example_files().values()]:
        validator.validate(tomllib.loads(text))
    for slip in ("mas = 1", "mass = -1", "size = [1, 2]", "requirements.speed.max = 1", "forces.f = 1", "look = 'x'"):
        assert not validator.is_valid(tomllib.loads(f"bodies.car.{slip}"))


def test_every_scenario_class_is_exported():
    assert set(roadster.scenario.__all__) - set(roadster.__all__) == {"DEFAULT_TOLERANCE"}


def test_the_reference_names_every_key_and_metric():
    pages = [Path(__file__).parents[2] / f"docs/{name}.md" for name in ("scenarios", "bodies", "forces", "joints")]
    words = {word for page in pages for word in re.findall(r"\w+", page.read_text(encoding="utf-8"))}
    schema = json_schema()
    del schema["$defs"]["Coefficients"]  # These are named as in a .tir file.
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table["properties"]}
    assert keys | set(METRICS) <= words
