import numpy as np
import pytest
from scenario_samples import extended

from roadster import InputError
from roadster.scenario.variation import parameters_followed, vary


def numbers(scenario):
    cart = scenario.bodies["cart"]
    mass, _, inertia = cart.mass_properties()
    hop = cart.commands["hop"]
    return [mass, inertia[1][1], cart.position[2], cart.velocity[0], hop.window()[1], hop.thrust[2]]


def row(scenario, index):
    return [value[index] if np.ndim(value) else value for value in numbers(scenario)]


def test_each_run_is_the_scenario_that_validation_gives_or_refuses(tmp_path):
    scenario = extended(tmp_path, 'parameters.roll = 1\nbodies.cart.inertia = ["= roll", 2, "= mass / 100"]')
    random = np.random.default_rng(4)
    drawn = {"mass": random.uniform(-50, 300, 80), "roll": random.uniform(-0.5, 5, 80)}
    stated = {"burn": random.uniform(-0.1, 1, 80), "mass": random.uniform(190, 210, 80)}
    drawn["mass"][0] = np.nan
    variation = vary(scenario, drawn, stated)
    impossible = np.any(list(variation.problems.values()), axis=0)
    assert 10 < impossible.sum() < variation.count - 10
    for index in range(variation.count):
        statement, draw = ({name: values[index] for name, values in table.items()} for table in (stated, drawn))
        if impossible[index]:
            with pytest.raises(InputError):
                scenario.with_parameters(statement).with_drawn(draw)
        else:
            one = scenario.with_parameters(statement)
            assert row(variation.nominal, index) == numbers(one)
            assert row(variation.actual, index) == numbers(one.with_drawn(draw))


def test_what_does_not_vary_stays_a_float(tmp_path):
    scenario = extended(tmp_path)
    variation = vary(scenario, drawn={"mass": [100, 300]})
    assert not variation.problems
    assert [np.ndim(value) for value in numbers(variation.actual)] == [1, 1, 1, 0, 0, 0]
    assert numbers(variation.nominal) == numbers(scenario)


def test_the_draws_of_a_replayed_row_are_not_nominal(tmp_path):
    scenario = extended(tmp_path)
    variation = vary(scenario.with_drawn({"mass": 250}))
    assert variation.count == 1
    assert variation.actual.bodies["cart"].mass == 250
    assert numbers(variation.nominal) == numbers(scenario)


def test_what_cannot_vary_is_refused(tmp_path):
    scenario = extended(tmp_path, 'bodies.cart.hull.points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, "= burn"]]')
    with pytest.raises(InputError, match=r"hull\.points"):
        vary(scenario, drawn={"burn": [1, 2]})
    with pytest.raises(InputError, match="Did you mean mass"):
        vary(scenario, drawn={"mas": [1, 2]})
    with pytest.raises(InputError, match="one length"):
        vary(scenario, drawn={"mass": [1, 2]}, stated={"speed": [1, 2, 3]})


def test_parameters_followed_leaves_out_nominal_uses(tmp_path):
    scenario = extended(tmp_path, 'bodies.cart.commands.go.drive = "= 2 * nominal(mass)"')
    assert parameters_followed(scenario.bodies["cart"].commands["go"]) == set()
    assert parameters_followed(scenario.bodies["cart"]) == {"mass", "speed", "burn", "lift"}
