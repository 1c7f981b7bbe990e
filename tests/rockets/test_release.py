import math

import numpy as np
import pytest

import roadster
from roadster.results.batch import run_batch

G = 9.81


def scenario(bodies, joints, duration=2.0, **tables):
    run = {"duration": duration, "sample": 0.01, "tolerance": 1e-10}
    return roadster.Scenario(run=run, bodies=bodies, joints=joints, **tables)


def at(time):
    return {"commands": {"go": {"release": True, "start": time}}}


KINDS = {
    "hinge": {"axis": [0, 1, 0], "stiffness": 3, "damping": 0.2, "friction": 0.1, "limits": [-3, 3]},
    "slider": {"axis": [1, 0, 1], "limits": [-0.2, 1], "friction": 1},
    "cylinder": {"axis": [1, 0, 0]},
    "universal": {"axis": [0, 1, 0], "second_axis": [0, 0, 1]},
    "ball": {},
    "weld": {},
    "rod": {},
    "rope": {},
    "spring": {"stiffness": 50, "damping": 1},
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [{"size": [0.2, 0.2, 0.2]}, {}])
def test_a_released_body_flies_free_with_the_motion_that_it_had(kind, shape):
    ends = {"to_point": [0, 0, 0]} if kind in ("rod", "rope", "spring") else {"point": [0, 0, 0]}
    joint = {"kind": kind, "body": "b", **ends, **KINDS[kind], **at(0.5)}
    if kind == "hinge":
        joint["commands"] |= {"motor": {"speed": 1, "max_effort": 2}, "push": {"effort": 1}}
    bodies = {"b": {"mass": 2, "position": [1, 0, -0.3], **shape}}
    result = roadster.simulate(scenario(bodies, {"j": joint}))
    held = roadster.simulate(scenario(bodies, {"j": joint}).changed({"joints.j.commands.go": False}))
    assert [(e.t, e.part) for e in result.events if e.kind == "release"] == [(0.5, "j")]
    place, velocity, t = held.vector("b_", "x y z")[50], held.vector("b_", "vx vy vz")[50], result["t"][50:, None] - 0.5
    assert result.vector("b_", "x y z")[50:] == pytest.approx(place + velocity * t - [0, 0, G / 2] * t**2, abs=1e-8)
    assert result["b_q"][50:] == pytest.approx(held["b_q"][50], abs=1e-8)
    assert not result.vector("j_", "fx fy fz mx my mz")[50:].any()
    assert result.metrics["b"]["energy_residual"] < 1e-8


def test_two_stages_give_the_sum_of_two_rocket_equations():
    def stage(dry, fuel, z, thrust, **timing):
        return {
            "mass": dry, "size": [0.3, 0.3, 2], "position": [0, 0, z],
            "tanks": {"fuel": {"mass": fuel, "at": [0, 0, 0]}},
            "thrusters": {"main": {"at": [0, 0, 1], "tank": "fuel", "exhaust_speed": 500}},
            "commands": {"burn": {"thrust": [0, 0, -thrust], **timing}},
        }  # fmt: skip

    bodies = {"booster": stage(20, 60, 0, 10_000), "upper": stage(5, 15, 2, 2500, after="release", start=0.5)}
    bolts = {"kind": "weld", "body": "booster", "to": "upper"}
    bolts["commands"] = {"fire": {"release": True, "after": "empty", "start": 0.25}}
    result = roadster.simulate(scenario(bodies, {"bolts": bolts}, 8))
    assert [e.t for e in result.events] == pytest.approx([3, 3.25, 6.75], abs=1e-9)
    first = 500 * math.log(100 / 40) - 8 * G
    assert result["booster_vz"][-1] == pytest.approx(first, abs=1e-6)
    assert result["upper_vz"][-1] == pytest.approx(first + 500 * math.log(4), abs=1e-6)


def test_a_door_that_loses_one_of_two_hinges_hangs_on_the_other():
    door = {"door": {"mass": 5, "size": [1, 0.1, 2], "position": [0.5, 0, 0], "velocity": [0, 1, 0]}}
    hinges = {
        n: {"kind": "hinge", "body": "door", "point": [0, 0, z], "axis": [0, 0, 1]} for n, z in (("a", 1), ("b", -1))
    }
    for lost, kept in ("ab", "ba"):
        result = roadster.simulate(scenario(door, hinges | {lost: hinges[lost] | at(0.5)}))
        assert result["door_x"] == pytest.approx(0.5 * np.cos(2 * result["t"]), abs=1e-8)
        assert result[f"{kept}_fz"][[10, -1]] == pytest.approx([2.5 * G, 5 * G])


def test_a_body_lands_on_its_own_once_it_is_dropped_and_runs_do_not_mix():
    bodies = {"arm": {"mass": 1, "size": [1, 1, 0.1], "position": [0, 0, 6]}}
    bodies["ball"] = {"mass": 1, "position": [0, 0, 5], "contacts": {"c": {"at": [0, 0, 0], "restitution": 0}}}
    joints = {"mount": {"kind": "weld", "body": "arm"}, "hook": {"kind": "weld", "body": "ball", "to": "arm"}}
    joints["hook"] |= at("= drop")
    study = scenario(bodies, joints, parameters={"drop": "0.5 s"}, surfaces={"floor": {"shape": "plane"}})
    drops = np.array([0, 0.2, 5, 0.4, 0.6, 0.8])
    metrics = run_batch(study, stated={"drop": drops}).metrics
    expected = np.where(drops < 2, drops + math.sqrt(10 / G), np.nan)
    assert metrics["ball"]["touchdown_time"] == pytest.approx(expected, abs=1e-9, nan_ok=True)
    assert np.isnan(metrics["arm"]["touchdown_time"]).all()
    assert (
        metrics["ball"]["touchdown_time"][3]
        == roadster.simulate(study.with_parameters({"drop": 0.4})).metrics["ball"]["touchdown_time"]
    )


def test_a_released_body_meets_the_one_that_held_it():
    bodies = {"table": {"mass": 9, "size": [2, 2, 0.2], "surfaces": {"top": {"shape": "box", "size": [2, 2, 0.2]}}}}
    bodies["ball"] = {"mass": 1, "position": [0, 0, 1], "contacts": {"c": {"at": [0, 0, 0], "restitution": 0}}}
    joints = {"mount": {"kind": "weld", "body": "table"}, "hook": {"kind": "weld", "body": "ball", "to": "table"}}
    joints["hook"] |= at(0.5)
    metrics = roadster.simulate(scenario(bodies, joints)).metrics["ball"]
    assert (metrics["touchdown_time"], metrics["final_z"]) == pytest.approx((0.5 + math.sqrt(1.8 / G), 0.1))
    bare = {"table": {"mass": 9, "size": [2, 2, 0.2]}, "ball": {"mass": 1, "size": [0.2] * 3, "position": [0, 0, 1]}}
    assert "pass through each other" in roadster.simulate(scenario(bare, joints)).warnings[0]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ({"release": 1}, "can only be true"),
        ({"release": "= b_z < 0"}, "can only be true"),
        ({"release": True, "duration": 1}, "happens once"),
        ({"effort": 1}, "can only be released"),
        ({"release": True, "after": "empty"}, "can never happen"),
    ],
)
def test_faults_are_named(command, words):
    with pytest.raises(roadster.InputError, match=words):
        scenario({"b": {"mass": 1}}, {"j": {"kind": "weld", "body": "b", "commands": {"go": command}}})
