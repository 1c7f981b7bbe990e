"""Runs that Python steps, against closed forms and against `simulate`."""

import math
import pickle

import numpy as np
import pytest
from scenes import case
from typer.testing import CliRunner

import roadster
from roadster import CustomForce, InputError, Scenario, Simulation, SolverError, simulate
from roadster.cli import app
from roadster.packing import reels


def puck(duration=1, **changes):
    body = {"mass": "= mass", "size": [1, 1, 1], "commands": {"go": {"force": ["= push", 0, 0]}}}
    parameters = {"push": "0 N", "mass": 2, "gain": 8}
    run = {"duration": duration, "sample": 0.01}
    return Scenario(run=run, world={"gravity": 0}, parameters=parameters, bodies={"puck": body}).changed(changes)


def steer(sim):
    while not sim.done:
        sim.advance(0.05, {"push": sim["gain"] * (1 - sim["puck_x"]) - 4 * sim["puck_vx"]})


def by_hand(mass=2, gain=8, ticks=20):
    x, v, pushes = 0.0, 0.0, []
    for _ in range(ticks):
        pushes.append(gain * (1 - x) - 4 * v)
        x, v = x + v * 0.05 + pushes[-1] / mass * 0.05**2 / 2, v + pushes[-1] / mass * 0.05
    return x, pushes


@pytest.mark.parametrize(
    "run", [{}, {"method": "implicit"}, {"method": "rk4", "step": 0.02}, {"method": "classroom", "step": 0.01}]
)
def test_inputs_are_held_over_each_interval(run):
    sim = Simulation(puck(run=run), inputs=["push"])
    for _ in range(2):
        steer(sim)
        result, (x, pushes) = sim.result(), by_hand()
        assert (sim.t, sim["puck_x"]) == (1, pytest.approx(x, abs=1e-12))
        assert result["push"][2::5] == pytest.approx(pushes, abs=1e-11)
        assert "step" in run or result["push"][:-1:5] == pytest.approx(pushes, abs=1e-11)
        assert (result.unit("push"), result.passed, result.warnings) == ("N", True, ())
        sim.reset()


@pytest.mark.parametrize("name", ["hop", "ball", "crane", "parachute"])
def test_accuracy_and_events_are_those_of_simulate(name):
    sim, whole = Simulation(case(name)), simulate(case(name))
    body, seen = next(iter(whole.scenario.bodies)), []
    while not sim.done:
        sim.advance(0.0371)
        seen.append((sim.t, sim[f"{body}_z"], sim[f"{body}_speed"], sim[f"{body}_pitch"]))
    t, *values = np.array(seen).T
    for column, found in zip(("z", "speed", "pitch"), values, strict=True):
        assert found == pytest.approx(whole.at(t)[f"{body}_{column}"], abs=1e-5)
    assert sorted(event[1:4] for event in sim.events) == sorted(event[1:4] for event in whole.events)
    assert [event.t for event in sim.result().events] == pytest.approx([event.t for event in whole.events], abs=1e-5)


def test_a_saved_run_of_an_unstable_plant_replays_to_the_bit(tmp_path):
    scenario = case("cart-pole").changed(
        {"parameters.push": 0, "joints.rail.commands.balance.effort": "= push", "run.duration": 12}
    )
    sim = Simulation(scenario, inputs=["push"])
    while not sim.done:
        state = [sim[name] for name in ("pivot_position", "pivot_velocity", "rail_position", "rail_velocity")]
        sim.advance(1 / 60, {"push": np.dot([40, 10, 2, 3.5], state)})
    result = sim.result()
    result.save(tmp_path)
    assert abs(result["pivot_position"][-1]) < 1e-3
    for again in (simulate(tmp_path), roadster.open_run(tmp_path), pickle.loads(pickle.dumps(result))):
        assert np.array_equal(again["pivot_position"], result["pivot_position"])
        assert np.array_equal(again.at([11.111])["push"], result.at([11.111])["push"])


@pytest.mark.parametrize("kept", [2**32, 0])
def test_a_result_on_the_way_changes_nothing(kept, monkeypatch):
    monkeypatch.setattr(reels, "IN_ALL", kept)
    sim = Simulation(puck(**{"bodies.puck.measures.end.final": "= puck_x"}), inputs=["push"])
    if kept:
        assert list(sim.result()["t"]) == [0]
    sim.advance(0.255, {"push": 4})
    early = sim.result()
    sim.advance(9)
    assert early["t"][-2:] == pytest.approx([0.25, 0.255])
    assert early.metrics["puck"]["end"] == early["puck_x"][-1] == pytest.approx(0.255**2)
    assert "stepped to t = 0.255 s of its 1 s" in early.warnings[0]
    assert sim.result()["puck_x"] == pytest.approx(sim.result()["t"] ** 2)


def test_an_event_ends_the_stepping():
    sim = Simulation(puck(**{"bodies.puck.events.far": {"when": "= puck_x > 0.25", "stop": True}}), inputs=["push"])
    sim.advance(0.3, {"push": 4})
    assert not sim.done
    sim.advance(0.3)
    assert (sim.done, sim.t, sim.events[0].kind) == (True, pytest.approx(0.5), "far")
    with pytest.raises(InputError, match=r"ended at t = 0\.5 s"):
        sim.advance(0.1)


def test_inputs_go_through_a_thrusters_limit():
    changes = {
        "bodies.puck.thrusters.jet": {"at": [0, 0, 0], "limit": 3},
        "bodies.puck.commands.go.thrust": ["= push", 0, 0],
    }
    sim = Simulation(puck(**changes), inputs=["push"])
    sim.advance(0.5, {"push": 1})
    sim.advance(0.5, {"push": 10})
    assert sim["puck_vx"] == pytest.approx(1)
    assert [(event.kind, event.t) for event in sim.events] == [("saturate", 0.5)]


def test_a_failure_raises_with_the_run_so_far():
    sim = Simulation(puck(**{"bodies.puck.commands.go.force": ["= 1 * sqrt(1 * push)", 0, 0]}), inputs=["push"])
    sim.advance(0.2, {"push": 4})
    with pytest.raises(SolverError, match=r"t = 0\.2 s .* is NaN") as caught:
        sim.advance(0.2, {"push": -4})
    assert sim.done
    assert caught.value.result["puck_vx"][-1] == pytest.approx(0.19)


@pytest.mark.parametrize(
    ("interval", "inputs", "message"),
    [
        (0, None, "not a usable interval"),
        (math.nan, None, "not a usable interval"),
        (0.1, {"posh": 1}, "Did you mean push"),
        (0.1, {"push": math.inf}, "finite number"),
        (0.1, {"push": "2 N"}, "finite number"),
        (0.1, {"push": None}, "finite number"),
        (0.1, [1], "not a mapping"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(interval, inputs, message):
    sim = Simulation(puck(), inputs=["push"])
    with pytest.raises(InputError, match=message):
        sim.advance(interval, inputs)
    steer(sim)
    assert sim["puck_x"] == pytest.approx(by_hand()[0])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["mass"], "because bodies.puck.mass uses it"),
        (["gain"], "would change nothing"),
        (["pish"], "Did you mean push"),
        ("push", "not a list"),
    ],
)
def test_only_a_commands_parameter_can_be_an_input(inputs, message):
    with pytest.raises(InputError, match=message):
        Simulation(puck(), inputs=inputs)


def test_study_and_design_run_a_scenarios_controller():
    goals = {"scatter.mass.sd": 0.2, "bodies.puck.requirements.final_x": {"min": 0.99, "max": 1.01}}
    scenario = puck(**goals, **{"design.vary.gain": {"min": 1, "max": 12}}).with_controller(steer, inputs=["push"])
    runs = roadster.study(scenario, 6, grid={"gain": [5, 9]})
    expected = [by_hand(mass, gain)[0] for mass, gain in zip(runs["mass"], runs["gain"], strict=True)]
    assert runs["puck_final_x"] == pytest.approx(expected, abs=1e-12)
    assert runs.replay(3).metrics["puck"]["final_x"] == runs["puck_final_x"][3]
    assert "with no feedback" not in " ".join(runs.warnings)
    recorded = runs.replay(3).scenario.changed({"controller": False})
    assert "with no feedback" in " ".join(roadster.study(recorded, 2).warnings)
    found = roadster.design(scenario)
    assert found.feasible
    assert by_hand(gain=found.parameters["gain"])[0] == pytest.approx(1, abs=0.01)


def test_a_controller_that_returns_its_inputs_is_told_to_advance():
    with pytest.raises(InputError, match="without advancing"):
        simulate(puck().with_controller(lambda sim: {"push": 1}, inputs=["push"]))
    with pytest.raises(KeyError, match=r"\[parameters\]"):
        Simulation(puck(), inputs=["push"])["kp"]


def test_the_command_draws_a_study_that_only_python_can_run(tmp_path):
    runs = roadster.study(puck().with_controller(steer, inputs=["push"]), grid={"gain": [5, 9]}, out=tmp_path)
    shown = CliRunner().invoke(app, ["study", str(tmp_path)])
    assert shown.stdout.startswith(f"{runs}\nWrote figures")
    assert (tmp_path / "pass-map.png").exists()
    assert "only its own script" in CliRunner().invoke(app, ["study", str(tmp_path), "--runs", "5"]).stderr
    assert "`roadster study`" in CliRunner().invoke(app, ["view", str(tmp_path)]).stderr


@pytest.mark.filterwarnings("ignore:.*could not be compiled")
@pytest.mark.parametrize("compiled", [True, False])
def test_a_python_force_reads_another_body(compiled):
    def spring(t, own, other):
        return 8 * (other.position - own.position), np.zeros(3)

    force = CustomForce(spring if compiled else lambda t, *states: spring(t, *states), reads=["lead"])
    scenario = puck(**{"bodies.lead": {"mass": 1, "velocity": [1, 0, 0]}, "bodies.puck.forces.tow": force})
    sim = Simulation(scenario, inputs=["push"])
    sim.advance(0.5)
    for result in (sim.result(), simulate(scenario)):
        assert result["puck_x"] == pytest.approx(result["t"] - np.sin(2 * result["t"]) / 2, abs=1e-7)
    with pytest.raises(InputError, match="Did you mean lead"):
        scenario.changed({"bodies.puck.forces.tow": CustomForce(spring, reads=["leed"])})
