"""Commands, events and measures that follow the state, against closed forms and SciPy."""

import math
import pickle
import re

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import roadster
from roadster import InputError, Scenario, SolverError, simulate
from roadster.results.batch import run_batch
from roadster.results.verdict import verdict_lines
from roadster.scenario.formulas import FUNCTIONS, Law

G = 9.81


def ball(duration=2, gravity=0, run=None, top=None, **body):
    return Scenario(
        run={"duration": duration, "tolerance": 1e-9} | (run or {}),
        world={"gravity": gravity},
        bodies={"ball": {"mass": 1, "size": [1, 1, 1]} | body},
        **(top or {}),
    )


def pushed(formula, **keys):
    return ball(commands={"push": {"force": [formula, 0, 0], "frame": "world"}}, **keys)


def times(result, kind):
    return [event.t for event in result.events if event.kind == kind]


def test_every_function_agrees_with_numpy():
    calls = {name: f"{name}(0.31 + 0.6 * t)" for name in FUNCTIONS}
    calls |= {name: f"{name}(0.7 - t, 2 * t - 1.5)" for name in ("min", "max", "hypot", "atan2")}
    calls |= {"rest": "(3 * t - 2) % 0.7", "power": "(1 + t) ^ 2.5 + 2 ^ t + t ^ 5", "band": "0.2 < t <= 0.6"}
    calls |= {"logic": "(t > 0.2 and not t >= 0.5) or t > 0.9", "stairs": "floor(4 * t) + ceil(-3 * t) + abs(t - 0.4)"}
    calls |= {"turn": "atan2(0.5 - t, -1) + sign(t - 0.3)"}
    formulas = {name: "= " + re.sub(r"\bt\b", "(1 * t)", call) for name, call in calls.items()}  # without its unit
    measures = {f"{name}_{kind}": {kind: text} for name, text in formulas.items() for kind in ("integral", "final")}
    found = simulate(ball(1, measures=measures)).metrics["ball"]
    t = (np.arange(400_000) + 0.5) / 400_000
    for name, text in formulas.items():
        assert found[f"{name}_integral"] == pytest.approx(np.mean(Law(text).evaluate({"t": t})), abs=1e-5), name
        assert found[f"{name}_final"] == pytest.approx(Law(text).evaluate({"t": 1.0}), rel=1e-13), name


@pytest.mark.parametrize("run", [{}, {"method": "implicit"}, {"method": "rk4", "step": 0.002, "tolerance": None}])
def test_a_spring_written_as_a_formula_oscillates_and_its_work_is_in_the_ledger(run):
    result = simulate(pushed("= -4 * ball_x", position=[1, 0, 0], run=run))
    t = result["t"]
    assert result["ball_x"] == pytest.approx(np.cos(2 * t), abs=1e-7)
    assert result["ball_applied_x"] == pytest.approx(-4 * np.cos(2 * t), abs=1e-6)
    assert result["work_applied"] == pytest.approx(2 * np.sin(2 * t) ** 2, abs=1e-6)


def test_jumps_are_located():
    """A constant pull toward the origin gives parabolas, which any step follows exactly."""
    scenario = pushed(
        "= -2 * sign(ball_x)", duration=8.5, position=[1, 0, 0], events={"left": {"when": "= ball_x < 0"}}
    )
    result = simulate(scenario)
    assert times(result, "left") == pytest.approx([1, 5], abs=1e-9)
    assert result["ball_x"][-1] == pytest.approx(0.75, abs=1e-8)
    assert result.steps < 30


def test_a_branch_may_leave_its_domain_beyond_its_switch():
    """Hertz's contact: the deepest point is where the spring holds all the energy."""
    scenario = pushed("= 1000 * max(0, -ball_x) ^ 1.5", position=[0.5, 0, 0], velocity=[-1, 0, 0])
    result = simulate(scenario.changed({"bodies.ball.measures.deepest.min": "= ball_x"}))
    assert result.metrics["ball"]["deepest"] == pytest.approx(-((1.25 / 1000) ** 0.4), abs=1e-7)
    assert result["ball_vx"][-1] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-9])
def test_nothing_is_missed_where_the_motion_allows_long_steps(tolerance):
    events = {"tick": {"when": "= sin(40 * t) > 0.9"}, "near": {"when": "= hypot(ball_x - 7, 0.1) < 0.1001"}}
    measures = {"crest": {"max": "= ball_x * sin(9 * ball_x)"}}
    result = simulate(ball(10, run={"tolerance": tolerance}, velocity=[1, 0, 0], events=events, measures=measures))
    x = np.linspace(0, 10, 2_000_001)
    assert times(result, "tick") == pytest.approx((math.asin(0.9) + math.tau * np.arange(64)) / 40, abs=tolerance)
    assert len(times(result, "near")) == 1
    assert result.metrics["ball"]["crest"] == pytest.approx(np.max(x * np.sin(9 * x)), rel=max(2 * tolerance, 1e-8))


def test_a_narrow_pulse_is_not_stepped_over():
    result = simulate(pushed("= 3 * exp(-((t - 7) / 0.01) ^ 2)", duration=20))
    assert result["ball_vx"][-1] == pytest.approx(0.03 * math.sqrt(math.pi), rel=1e-5)


def test_a_limited_value_never_passes_its_limit():
    measures = {"most": {"max": "= min(ball_x, 0.5)"}, "least": {"min": "= abs(ball_x - 1)"}}
    found = simulate(ball(velocity=[1, 0, 0], measures=measures, run={"tolerance": 1e-5})).metrics["ball"]
    assert found["most"] == 0.5
    assert 0 <= found["least"] < 1e-6


def test_events_at_the_start_at_ties_and_at_the_end():
    when = {
        "a": "= ball_x >= 0",
        "b": "= ball_y > 0",
        "c": "= t >= 2",
        "d": "= not max(0, 1 - ball_x) > 0",
        "e": "= ball_x > 0 and sqrt(ball_x) > 1.2",
    }
    result = simulate(ball(velocity=[1, 0, 0], events={name: {"when": text} for name, text in when.items()}))
    assert [event.kind for event in result.events] == ["a", "d", "e", "c"]
    assert [event.t for event in result.events] == pytest.approx([0, 1, 1.44, 2], abs=1e-9)


def test_an_event_stops_the_run_and_the_folder_keeps_all_of_it(tmp_path):
    scenario = ball(
        5,
        G,
        velocity=[3, 0, 10],
        events={"down": {"when": "= ball_z < 0", "stop": True}, "far": {"when": "= ball_x > 99"}},
        measures={"reach": {"final": "= ball_x"}, "never": {"value": "= t", "at": "far"}},
        requirements={"reach": {"min": "7 m"}},
    )
    simulate(scenario).save(tmp_path)
    for result in (simulate(scenario), roadster.open_run(tmp_path), pickle.loads(pickle.dumps(simulate(scenario)))):
        assert result["t"][-2:] == pytest.approx([2.038, 20 / G], abs=1e-9)
        assert result["ball_x"][-1] == result.metrics["ball"]["reach"] == pytest.approx(60 / G)
        assert result.at([1.0])["ball_x"] == pytest.approx(3)
        assert result.metrics["ball"]["never"] is None
        assert "ball.reach is 6.116 m at t = 2.039 s, and must be at least 7 m" in "\n".join(verdict_lines(result))


def test_a_run_may_stop_at_its_start():
    result = simulate(ball(events={"now": {"when": "= ball_x < 1", "stop": True}}))
    assert list(result["t"]) == [0]
    assert result.passed


def test_a_command_waits_for_another_bodys_event():
    scenario = ball(velocity=[1, 0, 0], events={"gate": {"when": "= ball_x > 0.5"}})
    other = {"mass": 1, "position": [0, 5, 0], "commands": {"go": {"force": [2, 0, 0], "after": "gate"}}}
    assert simulate(scenario.changed({"bodies.other": other}))["other_vx"][-1] == pytest.approx(3, abs=1e-8)


def test_events_and_measures_read_forces():
    top = {"surfaces": {"ground": {"shape": "plane"}}}
    scenario = ball(
        1,
        G,
        top=top,
        position=[0, 0, 0.5],
        contacts={"foot": {"at": [0, 0, 0], "stiffness": 1e4, "damping": 0}},
        events={"loaded": {"when": "= ball_foot_normal > 0"}, "free": {"when": "= t > 0.1 and ball_foot_normal <= 0"}},
        measures={"impulse": {"integral": "= ball_contact_z"}, "hardest": {"max": "= ball_az"}},
    )
    result = simulate(scenario)
    assert times(result, "loaded") == pytest.approx(times(result, "touch"), abs=1e-8)
    assert times(result, "free")[1:] == pytest.approx(times(result, "lift"), abs=1e-8)
    assert result.metrics["ball"]["impulse"] == pytest.approx(G + result["ball_vz"][-1], abs=1e-6)
    assert result.metrics["ball"]["hardest"] == pytest.approx(math.sqrt(G * G + 1e4 * G), rel=1e-7)


def test_a_measure_at_a_collision_is_of_the_state_that_arrives():
    scenario = ball(
        1,
        G,
        top={"surfaces": {"ground": {"shape": "plane"}}},
        position=[0, 0, 1],
        contacts={"foot": {"at": [0, 0, 0], "restitution": 0.5}},
        events={"rising": {"when": "= ball_vz > 0"}},
        measures={"in": {"value": "= ball_vz", "at": "impact"}, "out": {"value": "= ball_vz", "at": "rising"}},
    )
    found = simulate(scenario).metrics["ball"]
    assert (found["in"], found["out"]) == pytest.approx((-math.sqrt(2 * G), math.sqrt(G / 2)))


def test_angles_are_read_unwrapped_and_a_batch_gives_each_run_its_own_bits():
    scenario = ball(
        3,
        top={"parameters": {"goal": 7, "gain": 3}},
        commands={"turn": {"torque": [0, "= max(-2, min(2, gain * (goal - ball_pitch) - 1 * ball_q))", 0]}},
        events={"there": {"when": "= ball_pitch_turns > 0.9"}},
        measures={"peak": {"max": "= ball_pitch"}, "when": {"value": "= t", "at": "there"}},
    )
    goals, gains = np.linspace(6, 9, 7), np.linspace(2, 5, 7)
    batch = run_batch(scenario, drawn={"goal": goals, "gain": gains}).metrics["ball"]
    for run, (goal, gain) in enumerate(zip(goals, gains, strict=True)):
        alone = simulate(scenario.with_parameters({"goal": goal, "gain": gain})).metrics["ball"]
        assert (batch["peak"][run], batch["when"][run]) == (alone["peak"], alone["when"])
    law = lambda t, y: [y[1], 6 * np.clip(5 * (9 - y[0]) - y[1], -2, 2)]  # noqa: E731
    exact = solve_ivp(law, (0, 3), [0, 0], rtol=1e-11, atol=1e-12, events=lambda t, y: y[1])
    assert alone["peak"] == pytest.approx(exact.y_events[0][:, 0].max(), abs=1e-6)


def slider(command, **run):
    joint = {"kind": "slider", "body": "ball", "axis": [1, 0, 0], "commands": {"go": command}}
    return ball(top={"joints": {"rail": joint}}, run=run)


def test_a_motor_follows_a_speed_that_depends_on_time_and_position():
    result = simulate(slider({"speed": "= 2 * (1 - rail_position)"}))
    fading = np.exp(-2 * result["t"])
    assert result["rail_position"] == pytest.approx(1 - fading, abs=1e-7)
    assert result["rail_effort"] == pytest.approx(-4 * fading, abs=1e-6)
    result = simulate(slider({"speed": "= 1 * sin(3 * t) + 2 * (t > 1.005)"}))
    t = result["t"]
    assert result["rail_position"] == pytest.approx((1 - np.cos(3 * t)) / 3 + 2 * np.maximum(t - 1.005, 0), abs=1e-7)
    assert abs(result["energy_error"]).max() < 1e-6


@pytest.mark.parametrize("run", [{}, {"tolerance": 1e-4}, {"method": "rk4", "step": 0.001, "tolerance": None}])
@pytest.mark.parametrize(
    ("formula", "fault", "time"),
    [
        ("= -2 * sign(ball_vx) - 0 * abs(ball_vx)", "chatters", 0.5),
        ("= 0 * sqrt(0.75 - ball_x)", "is NaN", 0.75),
        ("= 1 * ball_y / ball_z", "is NaN", 0),
    ],
)
def test_a_law_that_chatters_or_has_no_value_stops_with_its_text_and_the_time(formula, fault, time, run):
    with pytest.raises(SolverError, match=fault) as caught:
        simulate(pushed(formula, velocity=[1, 0, 0], run=run))
    assert f'bodies.ball.commands.push.force[0] = "{formula}"' in str(caught.value)
    assert caught.value.time == pytest.approx(time, abs=2e-3)
    assert caught.value.result.steps < 2000


@pytest.mark.parametrize(
    "keys", [{"events": {"e": {"when": "= log(1 - 1 * t) > 5"}}}, {"measures": {"m": {"final": "= sqrt(1 - 1 * t)"}}}]
)
def test_an_event_or_measure_without_a_value_is_no_pass(keys):
    with pytest.raises(SolverError, match="is NaN"):
        simulate(ball(**keys))


def test_a_formula_counts_only_while_its_command_acts():
    scenario = pushed("= 1 * sqrt(t - 1)").changed({"bodies.ball.commands.push.start": 1})
    assert simulate(scenario)["ball_vx"][-1] == pytest.approx(2 / 3, abs=1e-6)


def test_a_parameter_wins_over_a_column_and_the_file_round_trips(tmp_path):
    scenario = pushed("= ball_x + 0 * t", top={"parameters": {"ball_x": 3}})
    (path := tmp_path / "scenario.toml").write_text(scenario.to_toml())
    assert roadster.load(path) == scenario
    for push in (3, 4, 5, 6):  # The later ones reuse the first one's packing.
        assert simulate(scenario.with_parameters({"ball_x": push}))["ball_vx"][-1] == pytest.approx(2 * push)


def test_parts_can_be_built_on_their_own():
    body = roadster.Body(
        mass=1,
        events={"late": roadster.Occasion(when="= t > wait")},
        commands={"go": roadster.Command(force=("= 2 * (ball_x < 9)", 0, 0), after="late")},
        measures={"top": roadster.Measure(max="= ball_vx")},
    )
    scenario = Scenario(run={"duration": 2}, parameters={"wait": 0.5}, bodies={"ball": body})
    assert simulate(scenario).metrics["ball"]["top"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("measure", "unit"),
    [
        ({"max": "= ball_kinetic_energy"}, "J"),
        ({"integral": "= ball_speed"}, "m"),
        ({"integral": "= (ball_x * ball_vy - ball_y * ball_vx) / 2"}, "m^2"),
        ({"final": "= abs(ball_pitch)"}, "rad"),
        ({"integral": "= ball_x > 1"}, "s"),
        ({"max": "= 9.81 * ball_z"}, ""),
    ],
)
def test_a_measure_has_a_unit(measure, unit):
    assert ball(measures={"m": measure})._metrics("ball")["m"].unit == unit


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"commands.c.force": ["= -2 * ball_vxx", 0, 0]}, r"force\[0\].*Did you mean ball_vx"),
        ({"commands.c.force": ["= 2 * ball_ax", 0, 0]}, "ball_ax, which is not part of the state"),
        ({"commands.c.force": ["= ball_x", 0, 0]}, "dimension of m"),
        ({"commands.c": {"force": [1, 0, 0], "start": "= ball_x"}}, "not a parameter"),
        ({"commands.c": {"force": [1, 0, 0], "after": "apex"}}, "is not an event"),
        ({"mass": "= 1 + t"}, "not a parameter"),
        ({"events.e.when": "= ball_x < ball_vx"}, "compares m and m/s"),
        ({"events.e.when": "= ball_x == 1"}, "equality"),
        ({"events.e.when": "ball_x > 1"}, "starts with ="),
        ({"events.e.when": "= __import__(t)"}, "not a known function"),
        ({"events.e.when": "= nominal(ball_x) > 1"}, "nominal value"),
        ({"events.crash.when": "= t > 1"}, "already a kind of event"),
        ({"measures.final_x.max": "= t"}, "already a metric"),
        ({"measures.m": {"max": "= t", "min": "= t"}}, "together"),
        ({"measures.m.value": "= t"}, "at is missing"),
        ({"measures.m": {"value": "= t", "at": "touch"}}, "can never happen"),
        ({"measures.m.max": "= ball_x", "requirements.m.max": "3 s"}, "dimension of s"),
        ({"measures.height.max": "= ball_x", "requirements.heigth.max": 3}, "Did you mean height"),
    ],
)
def test_slips_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        ball().changed({f"bodies.ball.{key}": value for key, value in changes.items()})


def test_a_motors_speed_cannot_follow_a_velocity():
    with pytest.raises(InputError, match="uses rail_velocity, but a speed is held exactly"):
        slider({"speed": "= 1 - rail_velocity"})
