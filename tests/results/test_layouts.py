"""A scenario packed by rewriting an earlier one must have the very bits of one packed in full."""

import math

import numpy as np
import pytest
from engine.test_properties import random_scenario
from scenes import case

import roadster
from roadster.packing.model import pack
from roadster.packing.tracing import StaleNumberError, Trace
from roadster.results import layouts
from roadster.scenario.examples import example_files
from roadster.scenario.parameters import with_values
from roadster.scenario.section import source
from roadster.scenario.structure import take_apart, with_numbers


@pytest.fixture(autouse=True)
def nothing_remembered():
    layouts._known.cache_clear()


def is_rewritten(scenario):
    """Checks the packing, whichever way it was made."""
    layout, model = layouts.lay_out(scenario)
    full = pack(scenario, scenario.nominal())
    assert model.template.tobytes() == full.template.tobytes()
    assert (model.size, model.names, model.pair_limit) == (full.size, full.names, full.pair_limit)
    assert model.scenario is scenario
    return model is not layout.model


@pytest.mark.parametrize("name", example_files())
def test_examples_with_other_parameters(name):
    scenario, random = roadster.load(name), np.random.default_rng(0)
    is_rewritten(scenario)
    assert is_rewritten(roadster.load(name))
    for key in random.permutation(list(scenario.parameters))[:2]:
        value = scenario.parameters[key].value
        for change in (scenario.with_parameters, scenario.with_drawn):
            for factor in (1.001, 1.002, 0.999):
                try:
                    changed = change({str(key): value * factor})
                except roadster.InputError:
                    continue
                is_rewritten(changed)


def test_random_scenarios_with_any_numbers_changed():
    rewritten = []
    for seed in range(20):
        scenario, random = random_scenario(seed), np.random.default_rng(seed)
        numbers = np.array(take_apart(scenario)[1])
        chosen = random.choice(len(numbers), 3, replace=False)
        for attempt in range(5):
            changed = numbers.copy()
            changed[chosen] += random.uniform(0, 0.01, 3) * (random.random(3) < 0.8) * (attempt > 0)
            rewritten.append(is_rewritten(with_numbers(scenario, iter(changed.tolist()))))
    assert sum(rewritten) > 20


@pytest.mark.parametrize("key", ["skew", "mass", "friction", "speed"])
def test_a_rewritten_run_has_its_own_columns_and_metrics(key):
    def everything(value):
        result = roadster.simulate(case("hop", {key: value, "run.sample": 0.1}))
        return {name: result[name].tobytes() for name in result}, result.metrics, result.events, result.warnings

    base = case("hop").parameters[key].value + 0.01
    alone = everything(base * 1.03)
    layouts._known.cache_clear()
    everything(base), everything(base * 1.01)
    assert is_rewritten(case("hop", {key: base * 1.03, "run.sample": 0.1}))
    assert everything(base * 1.03) == alone


def test_a_number_that_changes_the_layout_is_packed_in_full():
    found = [is_rewritten(case("hop", {"run.tolerance": tolerance})) for tolerance in (1e-4, 2e-4, 1e-11)]
    assert found == [False, False, False]


@pytest.mark.parametrize(
    "work",
    [
        lambda x: x if x > 2.5 else -x,
        lambda x: max(x, 2.5) * x,
        lambda x: math.floor(x) + x,
        lambda x: np.array([x, 1.0]).sum() + x,
        lambda x: np.stack([x, x])[0] + x,
        lambda x: np.where(x > 2.5, x, 0.0).item(),
        lambda x: np.hypot(x, np.float64(2) ** x) / sum([x, 1]),
        lambda x: x * (2 if isinstance(x, float) else 3),
        lambda x: x * len(f"{x}"),
        lambda x: 1 / (x - 3),
    ],
)
def test_a_trace_gives_the_right_value_or_none(work):
    trace = Trace([2.0])
    slot = work(trace.inputs[0]).slot
    assert trace.repeat([2.0])[slot] == work(2.0)
    for x in (2.25, 3.0, -7.5):
        values = trace.repeat([x])
        assert values is None or values[slot] == work(x)


def test_a_traced_number_cannot_be_kept_or_used_later():
    trace = Trace([2.0])
    with pytest.raises(TypeError):
        {trace.inputs[0]: 1}
    with pytest.raises(TypeError):
        np.copyto(np.zeros(1), trace.inputs[0])
    trace.open = False
    for use in (float, np.sin, np.asarray, lambda x: np.ones(2) * x, "{:g}".format):
        with pytest.raises(StaleNumberError):
            use(trace.inputs[0])


@pytest.mark.parametrize("name", ["roll-guided", "ramp", "jack", "glider"])
@pytest.mark.parametrize("drawn", [False, True])
def test_with_parameters_gives_what_a_full_check_does(name, drawn):
    def outcome(make, *arguments):
        try:
            made = make(*arguments)
        except roadster.InputError as error:
            return str(error)
        return made, made.to_toml(), made._scope

    def in_full(values):
        return scenario._rebuilt(source(scenario) | {"parameters": with_values(scenario.parameters, values)})

    scenario = roadster.load(name)
    if drawn:
        scenario = scenario.with_drawn({key: scenario.parameters[key].value * 1.001 for key in scenario.scatter})
    for key, parameter in scenario.parameters.items():
        for value in (parameter.value * 1.01, -1.0):
            assert outcome(scenario.with_parameters, {key: value}) == outcome(in_full, {key: value})
