import math
import re

import numpy as np
import pytest
from example_runs import changed, events, example
from scipy.optimize import linprog

import roadster
from roadster.analysis.advice import advice
from roadster.analysis.advice.nozzles import balanced_lift
from roadster.scenario.examples import example_files

EXPECTED = {
    "jump-offset": "thrust ratio",
    "backflip-mistimed": "stopping pulse",
    "ramp-no-suction": "cannot hold on",
    "wing-nut": "middle moment",
}
FAN = "bodies__car__fans__fan_front__at"


def about(phrase, result, after=True):
    return [text for text in advice(result.scenario, result if after else None) if phrase in text]


def number(pattern, texts):
    (text,) = texts
    return float(re.search(pattern.replace("#", r"([\d.,]*\d)"), text)[1].replace(",", ""))


@pytest.mark.parametrize("name", example_files())
def test_bundled_examples_get_only_the_advice_that_they_are_there_to_show(name):
    result = example(name)
    for lines in (advice(result.scenario), advice(result.scenario, result)):
        assert all(name in EXPECTED and EXPECTED[name] in line for line in lines)
    assert len(advice(result.scenario, result)) == (name in EXPECTED)


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize(
    ("phrase", "name", "parameters"),
    [
        ("does not fit ramp", "ramp", {"radius": 4}),
        ("curves away", "ramp", {FAN: [0, 0, 0.48]}),
        ("above flat ground", "ramp", {FAN: [1.4, 0, 0.3]}),
        ("cannot hold on", "ramp", {"suction": 0.1}),
        ("centre of mass where it is", "jump-offset", {"launch_thrust": 2.9}),
        ("together they can give only 60 kN", "jump", {"launch_thrust": 3.2}),
        ("planned descent", "jump-guided", {"deceleration": 25}),
        ("middle moment", "backflip", {"bodies__car__planar": False}),
        ("push the nose down", "jump-offset", {"thrust_ratio": 1}),
    ],
)
def test_each_kind_appears_before_and_after_a_run(phrase, name, parameters, after):
    assert about(phrase, changed(name, **parameters), after)


@pytest.mark.parametrize(("radius", "scrapes"), [(4.5, True), (5.8, False)])
def test_the_hull_advice_agrees_with_the_engine_on_a_slow_climb(radius, scrapes):
    result = changed("ramp", radius=radius, speed=2, wheel_force=1000, climb_time=9)
    assert bool(events(result, "scrape")) == scrapes
    assert bool(about("does not fit", result, after=False)) == scrapes


def test_a_hull_that_fits_at_rest_can_bottom_out_at_speed():
    result = changed("ramp", speed=21)
    assert about("at this speed", result)
    assert not about("does not fit", result, after=False)


def test_the_gap_under_a_central_skirt_is_the_sagitta_less_the_compression():
    scenario = roadster.load("ramp", {"bodies.car.fans.fan_front.at": [0, 0, 0.48]})
    gap = 0.12 + 10 - math.sqrt(10**2 - 1.4**2) - 2.75 * 2000 * 9.81 / 8e5
    assert number("a gap of # m", advice(scenario)) == pytest.approx(gap, abs=1e-3)


def test_a_skirt_that_faces_away_is_seen_in_the_run():
    tilted = {"com_forward": 0.4, "bodies__car__fans__fan_front__facing": "0.01 deg"}
    assert about("fan_front cannot seal: from t", changed("ramp", **tilted))


def test_a_coasting_body_is_forecast_to_fall_where_the_closed_form_says():
    result = changed("ramp-no-suction", speed=18, wheel_force=0)
    angle = math.degrees(math.acos((2 - 18**2 / (9.81 * 9.4)) / 3))
    assert number("near # deg", about("cannot hold", result, after=False)) == pytest.approx(angle, abs=1.5)
    assert number("at # deg", about("cannot hold", result)) == pytest.approx(angle, abs=6)


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("speed", [8, 23])
def test_rolling_back_and_looping_on_speed_alone_are_not_falls(speed, after):
    result = changed("ramp-no-suction", speed=speed, wheel_force=0, stiffness=400e3, run__duration=5)
    assert not about("cannot hold", result, after)


@pytest.mark.parametrize("seed", range(20))
def test_the_balanced_lift_matches_a_linear_program(seed):
    generator = np.random.default_rng(seed)
    count = generator.integers(3, 9)
    arms, limits = generator.normal(size=(count, 2)), generator.uniform(1, 5, count)
    best = -linprog(-np.ones(count), A_eq=arms.T, b_eq=[0, 0], bounds=np.stack([-limits, limits], axis=1)).fun
    assert best * (1 - 1e-9) <= balanced_lift(arms, limits) <= best * 1.01


def test_the_lift_and_the_ratio_follow_from_the_arms():
    lines = advice(roadster.load("jump-offset", {"com_forward": -0.5}))
    assert number("only # kN", lines[:1]) == pytest.approx(30 * (1 + 1.1 / 2.1), abs=0.05)
    assert number("= #", lines[1:]) == pytest.approx(1.1 / 2.1, abs=1e-4)


@pytest.mark.parametrize(("axis", "unstable"), [(0, False), (1, True), (2, False)])
def test_only_the_middle_axis_is_called_unstable_and_only_it_tumbles(axis, unstable):
    body = {"mass": 1, "inertia": [2, 3, 4], "rates": (5 * np.eye(3)[axis] + 0.01).tolist()}
    result = roadster.simulate(roadster.Scenario(run={"duration": 8}, bodies={"book": body}))
    assert (result[f"book_{'pqr'[axis]}"].min() < 0) == unstable
    assert bool(about("unstable", result)) == bool(about("unstable", result, after=False)) == unstable


def test_the_mistimed_flip_is_explained_by_the_impulse_that_is_left():
    texts = about("stopping pulse", example("backflip-mistimed"))
    moment = example("backflip").scenario.parameters["couple"].value * 2000 * 9.81 * 3.2
    assert number("impulse of #", texts) == pytest.approx(moment * 0.3, abs=1)
    assert number("left #", texts) == pytest.approx(moment * 0.05, abs=1)
    assert "20 % more" in texts[0]


@pytest.mark.parametrize(("name", "delay", "sign"), [("backflip", 1.2, 1), ("frontflip", 1.4, -1), ("roll", 1.3, -1)])
def test_the_advised_delay_lands_the_turn_level(name, delay, sign):
    texts = about("later" if sign > 0 else "sooner", changed(name, stop_delay=delay))
    mended = changed(name, stop_delay=delay + sign * number("come # s", texts))
    assert mended.metrics["car"]["touchdown_tilt"] < math.radians(0.5)


@pytest.mark.parametrize(
    ("phrase", "name", "parameters"),
    [
        ("reversed the spin", "roll", {"stop_pulse": 0.42}),
        ("no pulse took that back", "backflip", {"stop_delay": 2.2}),
        ("still under way", "backflip", {"stop_delay": 1.55, "stop_pulse": 0.6}),
        ("before its planned turn", "roll-guided", {"turn_time": 2.5}),
    ],
)
def test_other_failed_turns(phrase, name, parameters):
    assert about(phrase, changed(name, **parameters))


def test_a_crowd_gets_a_short_list():
    book = {"mass": 1, "inertia": [2, 3, 4], "rates": [0, 5, 0]}
    lines = advice(roadster.Scenario(run={"duration": 5}, bodies={f"book_{i}": book for i in range(50)}))
    assert len(lines) < 15
    assert "left out" in lines[-1]


@pytest.mark.parametrize("name", ["ramp", "jump-offset", "backflip-mistimed"])
@pytest.mark.parametrize(
    "fields",
    [
        {"world.gravity": 0, "bodies.car.settled": False},
        {"run.sample": 2},
        {"run.duration": 0.001},
        {"bodies.car.commands": False},
        {"bodies.car.hull": False},
    ],
)
def test_odd_scenarios_get_plain_text(name, fields):
    result = roadster.simulate(roadster.load(name).changed(fields))
    for text in advice(result.scenario) + advice(result.scenario, result):
        assert not re.search(r"\b(nan|inf)\b", text)
