"""Forces written in Python: compiled or not, they give the same physics."""

import functools
import math
import warnings

import numpy as np
import pytest

import roadster
from roadster import CustomForce, InputError, Scenario, SolverError
from roadster.results.batch import run_batch

NOTHING = (0.0, 0.0, 0.0)
STIFFNESS = 8.0
PUSHES = (np.zeros(2000),)

must_compile = pytest.mark.filterwarnings("error:.*could not be compiled")
slow_is_fine = pytest.mark.filterwarnings("ignore:.*could not be compiled")


def probe(function, frame="world", **body):
    body = {"mass": "= mass", "inertia": [1, 2, 2.5], "position": [1, 0, 0]} | body
    return Scenario(
        parameters={"mass": 2},
        run={"duration": 3, "sample": 0.1, "tolerance": 1e-10},
        world={"gravity": 0},
        bodies={"b": body | {"forces": {"mine": CustomForce(function=function, frame=frame)}}},
    )


def spring(t, state):
    return -STIFFNESS * state.position, (0, 0, 0.0)


def interpreted(function):
    return functools.partial(function)  # numba takes only plain functions


def both_ways(function):
    return [pytest.param(function, marks=must_compile), pytest.param(interpreted(function), marks=slow_is_fine)]


@pytest.mark.parametrize("function", both_ways(spring))
def test_a_spring_oscillates_and_its_work_is_in_the_ledger(function):
    result = roadster.simulate(probe(function))
    x = np.cos(2 * result["t"])
    assert result["b_x"] == pytest.approx(x, abs=1e-8)
    assert result["b_applied_x"] == pytest.approx(-8 * x, abs=1e-7)
    assert result["work_custom"] == pytest.approx(4 * (1 - x**2), abs=1e-7)
    assert result.metrics["b"]["energy_residual"] < 1e-8


@pytest.mark.parametrize("function", both_ways(spring))
def test_each_run_of_a_batch_has_its_own_state(function):
    masses = np.linspace(1, 4, 37)
    batch = run_batch(probe(function), drawn={"mass": masses})
    assert batch.metrics["b"]["final_x"] == pytest.approx(np.cos(3 * np.sqrt(8 / masses)), abs=1e-8)


@slow_is_fine
@pytest.mark.parametrize("frame", ["body", "world"])
def test_a_force_in_either_frame_matches_the_same_commands(frame):
    def push(t, state):
        R = state.R if frame == "world" else np.eye(3)
        return R @ [1, 2, 3], R @ [0.3, -0.2, 0.1]

    commands = {"force": {"force": [1, 2, 3]}, "torque": {"torque": [0.3, -0.2, 0.1]}}
    own = probe(interpreted(push), frame, attitude=[0.1, 0.2, 0.3])
    expected = roadster.simulate(own.changed({"bodies.b.forces": False, "bodies.b.commands": commands}))
    names = "x y z p q r"
    assert roadster.simulate(own).vector("b_", names) == pytest.approx(expected.vector("b_", names), abs=1e-7)


@slow_is_fine
def test_the_state_is_the_bodys():
    seen = []

    def watch(t, state):
        seen.append((t, state))
        return NOTHING, NOTHING

    result = roadster.simulate(probe(watch, velocity=[1, 2, 3], attitude=[0.1, 0.2, 0.3], rates=[0.4, 0.5, 0.6]))
    t, state = seen[0]
    assert t == 0
    assert np.concatenate(state[:4]) == pytest.approx(result.vector("b_", "x y z vx vy vz qw qx qy qz p q r")[0])


def test_what_cannot_be_compiled_gets_one_note_however_often_it_runs():
    calls = []

    def logged(t, state):
        calls.append(t)
        return (2, 0, 0), NOTHING

    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        for _ in range(2):
            assert roadster.simulate(probe(logged))["b_vx"][-1] == pytest.approx(3)
    (note,) = notes
    assert "bodies.b.forces.mine could not be compiled" in str(note.message)
    assert "slower" in str(note.message)
    assert note.filename == __file__


@must_compile
def test_changed_outside_values_are_seen(monkeypatch):
    def push(t, state):
        def level():
            return PUSHES[0][1000]

        return (level() + STIFFNESS, 0.0, 0.0), NOTHING

    scenario = probe(push)
    assert roadster.simulate(scenario)["b_vx"][-1] == pytest.approx(12)
    monkeypatch.setitem(globals(), "PUSHES", (np.where(np.arange(2000) == 1000, 2.0, 0.0),))
    assert roadster.simulate(scenario)["b_vx"][-1] == pytest.approx(15)
    monkeypatch.setitem(globals(), "STIFFNESS", 4.0)
    assert roadster.simulate(scenario)["b_vx"][-1] == pytest.approx(9)


def late_fault(t, state):
    if t > 1:
        raise LookupError("past my table")
    return NOTHING, NOTHING


@pytest.mark.parametrize("function", both_ways(late_fault))
def test_an_exception_reaches_the_caller(function):
    with pytest.raises(LookupError, match="past my table") as caught:
        roadster.simulate(probe(function))
    assert caught.traceback[-1].name == "late_fault"
    with pytest.raises(LookupError, match="past my table"):
        run_batch(probe(function), drawn={"mass": [1, 2, 3]})


@slow_is_fine
@pytest.mark.parametrize("answer", [None, (1, 2, 3), ((1, 2), NOTHING), (NOTHING, (None, 0, 0)), (1.0, 2.0)])
def test_a_wrong_answer_is_explained(answer):
    with pytest.raises(InputError, match="a force and a moment, of three numbers each"):
        roadster.simulate(probe(interpreted(lambda t, state: answer)))


@slow_is_fine
def test_a_force_that_is_not_a_number_stops_the_run():
    with pytest.raises(SolverError) as caught:
        roadster.simulate(probe(interpreted(lambda t, state: ((math.nan if t > 1 else 0, 0, 0), NOTHING))))
    assert caught.value.time == pytest.approx(1, abs=1e-6)
