"""Scenarios as Gymnasium environments."""

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from scenes import case

import roadster
from roadster import InputError, Scenario
from roadster.learning import vector

WALL = {"wall": {"shape": "box", "center": [2, 0, 0], "size": [1, 4, 4], "obstacle": True}}


def puck(changes=(), **arguments):
    body = {"mass": "= mass", "size": [1, 1, 1], "commands": {"go": {"force": ["= push", 0, 0]}}}
    scenario = Scenario(
        run={"duration": 1, "sample": 0.05},
        world={"gravity": 0},
        parameters={"push": "0 N", "mass": 2},
        scatter={"mass": {"min": 1, "max": 3}},
        bodies={"puck": body},
    )
    usual = {"inputs": {"push": (-8, "8 N")}, "observations": ["puck_x", "puck_vx", "puck_kinetic_energy", "t"]}
    usual |= {"reward": "= -(puck_x - 1) ^ 2 - 0.5 * push", "period": 0.25}
    return roadster.environment(scenario.changed(dict(changes)), **usual | arguments)


def episode(env, action):
    env.reset(seed=1)
    while not any((step := env.step([action]))[2:4]):
        pass
    return step


@pytest.mark.filterwarnings("ignore:.*(symmetric and normalized|alternative render modes)")
def test_gymnasium_accepts_it():
    check_env(puck(render_mode="rgb_array"))


def test_each_reset_draws_the_scatter_from_the_seed():
    env = puck()
    masses = [env.reset(seed=seed)[1]["drawn"]["mass"] for seed in (5, None, 5)]
    assert masses[0] == masses[2] != masses[1]
    observed, reward, terminated, truncated, _ = env.step([100])  # which is beyond its range
    x, v = 8 / masses[0] * 0.25**2 / 2, 8 / masses[0] * 0.25
    assert observed == pytest.approx([x, v, masses[0] * v * v / 2, 0.25])
    assert (reward, terminated, truncated) == (pytest.approx(-((x - 1) ** 2) - 4), False, False)


@pytest.mark.parametrize(
    ("changes", "ends", "terminated"),
    [
        ({}, 1, False),
        ({"bodies.puck.events.far": {"when": "= puck_x > 0.72", "stop": True}}, 0.6, True),
        ({"surfaces": WALL}, 0.75, True),
        ({"bodies.puck.commands.go.force": ["= push + 0 * sqrt(0.6 - t)", 0, 0]}, 0.6, True),
    ],
)
def test_how_an_episode_ends(changes, ends, terminated):
    changes = {"scatter": False} | changes
    env, envs = puck(changes), puck(changes, copies=1)
    observed, _, *flags, info = episode(env, 8)
    assert (observed[-1], flags) == (pytest.approx(ends), [terminated, not terminated])
    assert ("is NaN" in info.get("failure", "")) == ("bodies.puck.commands.go.force" in changes)
    with pytest.raises(ResetNeeded):
        env.step([0])
    many, _, *many_flags, many_info = episode(envs, [8])
    assert (many[0].tolist(), [flag[0] for flag in many_flags]) == (observed.tolist(), flags)
    assert ("failure" in many_info) == ("failure" in info)


def test_copies_start_again_on_their_own_with_new_draws(monkeypatch):
    monkeypatch.setattr(vector, "_LEAST_DRAWS", 0)
    envs = puck({"bodies.puck.events.far": {"when": "= abs(puck_x) > 0.3", "stop": True}}, copies=7)
    before, _ = envs.reset(seed=3)
    over, masses, random = np.zeros(7, bool), set(), np.random.default_rng(0)
    for _ in range(60):
        push = random.uniform(1, 8, (7, 1))
        after, reward, terminated, truncated, _ = envs.step(push)
        assert not after[over].any()
        assert not reward[over].any()
        (x, v, energy, t), (x0, v0, _, t0) = after[~over].T, before[~over].T
        mass = push[~over, 0] * (t - t0) / (v - v0)
        assert (x, energy) == (pytest.approx(x0 + (v0 + v) / 2 * (t - t0)), pytest.approx(mass * v * v / 2))
        assert np.array_equal(terminated, after[:, 0] > 0.3)
        before, over, masses = after, terminated | truncated, masses | set(mass.round(6))
    assert len(masses) > 7 * 8
    assert 1 < min(masses) < 1.2 < 2.8 < max(masses) < 3


@pytest.mark.parametrize("name", ["cart-pole", "hop", "ball"])
def test_each_copy_has_the_bits_of_a_single_environment(name):
    body = next(iter(case(name).bodies))
    changes = {"scatter": False, "parameters.nudge": 0, f"bodies.{body}.commands.nudge.force": ["= nudge", 0, 0]}
    weight = case(name).bodies[body].mass
    task = (
        case(name).changed(changes),
        {"nudge": (-weight, weight)},
        [f"{body}_{key}" for key in ("x", "z", "pitch")],
        "= t",
        0.07,
    )
    actions = np.random.default_rng(1).uniform(-weight, weight, (20, 5, 1))
    env, envs = roadster.environment(*task), roadster.environment(*task, copies=5)
    envs.reset()
    together = np.array([envs.step(row)[0] for row in actions])
    for copy in (1, 4):
        env.reset()
        assert np.array_equal([env.step(row[copy])[0] for row in actions], together[:, copy])


def test_a_picture_follows_the_motion():
    env = puck({"surfaces": WALL}, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    env.step([8])
    assert first.shape == (480, 680, 3)
    assert (first != env.render()).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": ["push"]}, "gives no ranges"),
        ({"inputs": {"push": (3, 1)}}, "leaves no room"),
        ({"inputs": {"push": (0, "3 m")}}, "dimension of m"),
        ({"inputs": {"mass": (1, 3)}}, "cannot change during a run"),
        ({"observations": ["puck_xx"]}, "Did you mean puck_x"),
        ({"reward": "= puck_vxx"}, "Did you mean puck_vx"),
        ({"reward": "puck_x"}, "not a formula"),
        ({"period": 0}, "not a usable interval"),
        ({"render_mode": "human"}, "not offered"),
        ({"copies": 0}, "whole number"),
    ],
)
def test_slips_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        puck(**arguments)
