import pytest
from scenes import FLOOR, ball, scene

import roadster
from roadster.results.verdict import bounds_text, shown, value_text, verdict_lines

WALL = {"wall": {"shape": "box", "center": [5, 0, 0], "size": [1, 4, 4], "obstacle": True}}


def verdict(duration, body, surfaces=None, gravity=9.81):
    return "\n".join(verdict_lines(roadster.simulate(scene(duration, {"b": body}, surfaces, gravity))))


def test_the_first_failure_is_the_earliest_not_the_first_listed():
    wanted = {"final_z": {"min": 5}, "clearance": {"min": 1}, "touchdown_speed": {"max": 2}, "final_x": {"max": 1}}
    text = verdict(0.6, ball(position=[0, 0, 1.1], requirements=wanted), FLOOR)
    rows = [" ".join(line.split()) for line in text.splitlines()]
    assert "FAIL b.touchdown_speed 4.429 m/s at most 2 m/s -2.429 m/s" in rows  # sqrt(2 g)
    assert "ok b.final_x 0 m at most 1 m 1 m" in rows
    assert "First failure: b.touchdown_speed is 4.429 m/s at t = 0.452 s, and must be at most 2 m/s." in rows


def test_a_null_fails_and_says_why():
    text = verdict(0.1, ball(position=[0, 0, 1], requirements={"touchdown_tilt": {"max": "5 deg"}}), FLOOR)
    assert "FAILED" in text
    assert "at most 5 deg" in text
    assert "b.touchdown_tilt has no value: it never lands" in text


def test_a_crash_fails_a_run_with_no_requirements():
    text = verdict(3, {"mass": 1, "size": [1, 1, 1], "velocity": [2, 0, 0]}, WALL, 0)
    assert "FAILED" in text
    assert "First failure: b crashes at t = 2.000 s: its bumper strikes wall at 2.0 m/s." in text


def test_warnings_do_not_fail_a_run():
    commands = {
        "burn": {"start": 0.25, "thrust": [0, 0, -20]},
        "late": {"start": 2, "force": [1, 0, 0]},
        "waiting": {"after": "touchdown", "force": [1, 0, 0]},
        "cut": {"start": 0.5, "force": [1, 0, 0], "curve": [[0, 1], [2, 1]]},
    }
    text = verdict(1, ball(thrusters={"jet": {"at": [0, 0, 0], "limit": 10}}, commands=commands))
    assert "PASSED" in text
    assert "Warning: b.jet saturates at t = 0.250 s" in text
    assert "b.late never acted: it starts at t = 2 s" in text
    assert "b.waiting never acted: there was no touchdown event" in text
    assert "75 % of its impulse is not delivered" in text


@pytest.mark.parametrize(
    ("metric", "value", "text"),
    [
        ("final_tilt", 0.5, "28.65 deg"),
        ("final_z", -1e-12, "0 m"),
        ("final_z", 1e-8, "1e-08 m"),
        ("peak_normal_load", 123456.7, "123,457 N"),
    ],
)
def test_values_are_shown_as_people_read_them(metric, value, text):
    assert shown(metric, value) == text


@pytest.mark.parametrize(
    ("value", "low", "high", "text"),
    [
        (3e-10, None, 1e-8, "3e-10 m, at most 1e-08 m"),
        (1e-11, None, 1e-12, "1e-11 m, at most 1e-12 m"),
        (-1e-13, 0.0, None, "-1e-13 m, at least 0 m"),
        (1e-9, None, 1.0, "0 m, at most 1 m"),
        (2.00001, None, 2.0, "2.00001 m, at most 2 m"),
        (2.0, None, 2.0, "2 m, at most 2 m"),
        (20000.25, None, 20000.0, "20000.2 m, at most 20,000 m"),
        (5.0, 1.0000001, 1.0000002, "5 m, 1.0000001 m to 1.0000002 m"),
    ],
)
def test_rounding_hides_neither_a_limit_nor_the_side_that_a_value_is_on(value, low, high, text):
    check = roadster.results.Check("b", "final_x", low, high, value, None, False, None)
    assert f"{value_text(check)}, {bounds_text(check)}" == text


def test_a_tiny_limit_and_its_margin_are_in_the_verdict():
    text = verdict(1, ball(velocity=[3e-8, 0, 0], requirements={"final_x": {"max": 1e-8}}))
    assert "FAIL b.final_x 3e-08 m at most 1e-08 m -2e-08 m" in " ".join(text.split())
