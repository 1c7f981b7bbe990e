"""Bodies on clocks of their own, against closed forms and against the same scenario on one clock."""

import contextlib
import math
import pickle

import numpy as np
import pytest
from scenes import FLOOR, G, ball, events, scene

import roadster
from roadster.packing import reels
from roadster.packing.machine import Machine
from roadster.results import islands
from roadster.results.batch import run_batch
from roadster.results.islands import batches, running, ties
from roadster.results.plan import Plan


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    """Islands for small scenes too, however much merges."""
    monkeypatch.setattr(ties, "MANY_BODIES", 2)
    monkeypatch.setattr(running, "_WORTHWHILE", math.inf)


@contextlib.contextmanager
def one_clock():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ties, "MANY_BODIES", math.inf)
        yield


def outcome(scenario):
    try:
        return roadster.simulate(scenario)
    except roadster.SolverError as error:
        return error.result


def both(scenario):
    apart = outcome(scenario)
    with one_clock():
        return apart, outcome(scenario)


def groups(scenario):
    return [list(part.plan.scenario.bodies) for part in islands.make_run(scenario).parts]


def bouncing(count, **fields):
    return {f"b{i}": ball(0.1, 0.8, 1 + i, position=[i, 0, 0.5 + 0.13 * i], **fields) for i in range(count)}


def assert_alike(apart, whole, close=1e-4):
    assert apart.columns == whole.columns
    for name in whole.columns:
        if not name.endswith("_gap"):  # It counts another ball only while that is watched.
            scale = 1 + np.nanmax(abs(whole[name]), initial=0)
            np.testing.assert_allclose(apart[name], whole[name], rtol=0, atol=close * scale, err_msg=name)
    assert [event.t for event in apart.events] == sorted(event.t for event in apart.events)
    assert list(apart.metrics) == list(whole.metrics)
    for body, metrics in whole.metrics.items():
        assert list(apart.metrics[body]) == list(metrics)
        values = (np.array(list(own.values()), float) for own in (apart.metrics[body], metrics))
        np.testing.assert_allclose(*values, rtol=close, atol=close, err_msg=body)
        found, wanted = ([event for event in result.events if event.body == body] for result in (apart, whole))
        assert [event[1:5] for event in found] == [event[1:5] for event in wanted]
        assert [event.t for event in found] == pytest.approx([event.t for event in wanted], abs=close)
    assert (apart.warnings, apart.passed) == (whole.warnings, whole.passed)


def test_each_ball_bounces_as_the_closed_form_says():
    scenario = scene(1.5, bouncing(6), FLOOR)
    result, lost = roadster.simulate(scenario), 0.0
    assert len(groups(scenario)) == 6
    for i in range(6):
        fall = math.sqrt(2 * (0.4 + 0.13 * i) / G)
        times = fall * (1 + 2 * 0.8 * (1 - 0.8 ** np.arange(20)) / 0.2)
        times = times[times < 1.5]
        assert [event.t for event in events(result, "impact") if event.body == f"b{i}"] == pytest.approx(times)
        lost += (1 + i) * G * (0.4 + 0.13 * i) * (1 - 0.64 ** len(times))
    assert result["work_impact"][-1] == pytest.approx(-lost)
    assert abs(result["energy_error"]).max() < 1e-9 * lost


def mixed():
    bodies = bouncing(3, velocity=[0, 0.4, 0], rates=[1, 2, 0], requirements={"final_z": {"max": 0.2}})
    bodies["b0"] |= {"commands": {"late": {"start": 5, "force": [1, 0, 0]}}}
    bodies["b2"] |= {"measures": {"lead": {"max": "= b2_z - energy_z"}}}
    bodies["energy"] = {"mass": 2, "size": [0.1] * 3, "position": [0, 9, 1], "aero": {"linear_drag": 0.3}}
    bodies["bob"] = ball(position=[1, -5, 3])
    bodies["wheel"], bodies["gear"] = ball(position=[0, -9, 3]), ball(position=[0, -19, 3])
    bodies["bell"] = ball(position=[9, 9, 30], events={"rung": {"when": "= t > 0.3"}})
    bodies["runner"] = ball(position=[19, 9, 30], commands={"go": {"after": "rung", "force": [3, 0, 0]}})
    bodies["ghost"] = ball(position=[29, 9, 30], passes_through=["runner"])
    hinge = {"kind": "hinge", "axis": [0, 1, 0]}
    joints = {
        "pin": hinge | {"body": "bob", "point": [0, -5, 3], "damping": 0.1},
        "axle": hinge | {"body": "wheel", "point": [0, -9, 3], "commands": {"drive": {"effort": 0.01}}},
        "shaft": hinge | {"body": "gear", "point": [0, -19, 3], "follows": {"joint": "axle", "ratio": 2}},
    }
    return roadster.Scenario(run={"duration": 1.2, "sample": 0.01}, surfaces=FLOOR, bodies=bodies, joints=joints)


def test_a_result_of_islands_is_an_ordinary_one(tmp_path):
    scenario = mixed()
    tied = [group for group in groups(scenario) if len(group) > 1]
    assert tied == [["b2", "energy"], ["wheel", "gear"], ["bell", "runner"]]
    apart, whole = both(scenario)
    assert_alike(apart, whole)
    assert "b0.late never acted" in apart.warnings[-1]
    assert apart.metrics["b0"]["energy_residual"] < 1e-5
    apart.save(tmp_path)
    for again in (roadster.open_run(tmp_path), pickle.loads(pickle.dumps(apart))):
        for name in ("b1_z", "pin_position", "energy_kinetic", "t"):
            assert again.at([0.123, 1.2])[name].tolist() == apart.at([0.123, 1.2])[name].tolist()
            assert again.unit(name) == whole.unit(name)
    with pytest.raises(KeyError, match="Did you mean b1_z"):
        apart["b1_zz"]


@pytest.mark.parametrize(
    "fields",
    [
        {"surfaces": {"lid": {"shape": "box", "size": [0.1] * 3}}},
        {"events": {"low": {"when": "= t > 0.5", "stop": True}}},
        {"forces": {"lift": lambda t, state: ([0, 0, 1], [0, 0, 0])}},
    ],
)
def test_what_concerns_every_body_keeps_one_clock(fields):
    assert len(groups(scene(1, bouncing(3) | {"odd": ball(position=[0, 9, 1], **fields)}, FLOOR))) == 1


@pytest.mark.parametrize("seed", range(40))
def test_a_meeting_is_never_missed_however_late_or_brief(seed):
    """Two balls are aimed to graze or just miss at a chosen time, at up to 3 km/s, and between two output samples."""
    random = np.random.default_rng(seed)
    duration, radius, speed = 10 ** random.uniform([-1, -3, 0], [1.5, -1, 3.5])
    when, hits = duration * random.choice([random.uniform(0.3, 1), 1 - 1e-4, 0.5]), seed % 4 > 0
    way, side, _ = np.linalg.qr(random.normal(size=(3, 3)))[0]
    speed, drift = max(speed, 20 * radius / when), random.normal(size=3) * speed
    miss = 2 * radius * (1 + 10 ** random.uniform(-5, -1) * (-1 if hits else 1))
    bodies = {
        "a": ball(radius, position=[0, 0, 0], velocity=list(drift)),
        "far": ball(radius, position=list(-1e3 * side), velocity=list(drift)),
        "b": ball(radius, position=list(miss * side - when * speed * way), velocity=list(drift + speed * way)),
    }
    method = [{}, {"tolerance": 1e-10}, {"method": "implicit"}][seed % 3]
    scenario = scene(duration, bodies, sample=duration, **method)
    impacts = [event.t for event in events(roadster.simulate(scenario), "impact")]
    assert impacts == (pytest.approx([when - math.sqrt(4 * radius**2 - miss**2) / speed]) if hits else [])


def crowd(seed):
    """Balls and spinning dumbbells that are thrown about a floor, and now and then meet."""
    random, bodies = np.random.default_rng(seed), {}
    for i in range(9):
        start = {"position": [i % 3, i // 3, random.uniform(0.4, 1.5)], "velocity": list(random.normal(0, 0.8, 3))}
        bodies[f"b{i}"] = body = ball(random.uniform(0.05, 0.2), 0.85, random.uniform(0.5, 2), **start)
        if i % 4 == 0:
            tips = {f"tip{k}": body["contacts"]["skin"] | {"at": [x, 0, 0]} for k, x in enumerate((-0.15, 0.15))}
            body |= {"contacts": tips, "inertia": 0.03, "rates": list(random.normal(0, 3, 3))}
    return scene(1.1, bodies, FLOOR, sample=0.1, tolerance=1e-10)


@pytest.mark.parametrize("seed", range(25))
def test_a_crowd_moves_as_on_one_clock(seed):
    apart, whole = both(crowd(seed))
    met = [[(e.body, e.other) for e in events(result, "impact") if e.other != "floor"] for result in (apart, whole)]
    assert met[0] == met[1]
    for name in whole.columns:
        if name.endswith(("_x", "_y", "_z", "work_impact")) and name.count("_") == 1:
            np.testing.assert_allclose(apart[name], whole[name], atol=1e-4, err_msg=name)


def test_a_ball_that_is_knocked_aside_meets_those_on_its_new_path():
    bodies = {f"b{i}": ball(0.1, 1, position=[i, 0, 0], velocity=[10 * (i == 0), 0, 0]) for i in range(2)}
    bodies["b1"]["position"][1], step = 0.2 / math.sqrt(2), np.array([1, 1, 0]) / math.sqrt(2)
    bodies |= {f"c{i}": ball(0.1, 1, position=list(bodies["b1"]["position"] + i * step)) for i in (1, 2, 3)}
    scenario = scene(
        1, {name: body | {"contacts": ball(0.1, 1, friction=0)["contacts"]} for name, body in bodies.items()}, gravity=0
    )
    assert roadster.simulate(scenario).metrics["c3"]["final_speed"] == pytest.approx(10 / math.sqrt(2))


def test_bodies_whose_paths_cross_at_different_times_stay_apart():
    bodies = {f"b{i}": ball(position=[-3 * i, 0, 0], velocity=[30, 0, 0]) for i in range(4)}
    assert len(groups(scene(20, bodies, gravity=0))) == 4


def test_bodies_that_pass_through_each_other_are_still_noticed():
    bodies = {f"b{i}": {"mass": 1, "size": [1, 1, 1], "position": [9 * i, 0, 0]} for i in range(3)}
    bodies["b0"]["velocity"] = [10, 0, 0]
    apart, whole = both(scene(1, bodies, gravity=0))
    assert apart.warnings == whole.warnings
    assert "b0 and b1 pass through each other" in apart.warnings[0]


@pytest.mark.parametrize("method", [{}, {"tolerance": 1e-2}, {"tolerance": 1e-11}, {"method": "rk4", "step": 0.2}])
def test_the_boxes_hold_the_whole_path(method):
    swing = {"force": [40, 25, 0], "wave": {"period": 0.9}}
    scenario = scene(3, {"b": ball(0.1, 0.9, position=[0, 0, 1], commands={"swing": swing})}, FLOOR, **method)
    recording, edges = islands.make_run(scenario), np.linspace(0, 3, 8)
    (boxes,) = Machine(Plan(scenario).model).enclose(recording._reels, edges)
    for (low, high), start, end in zip(boxes, edges[:-1], edges[1:], strict=True):
        path = np.array([recording.table(np.linspace(start, end, 2000))[f"b_{axis}"] for axis in "xyz"])
        assert (low <= path.min(axis=1) + 1e-12).all()
        assert (high >= path.max(axis=1) - 1e-12).all()
        assert (high - low < np.ptp(path, axis=1) + 1.5).all()


def test_a_failure_ends_every_island_there():
    blow_up = {"push": {"force": ["= sqrt(1 - t / 0.705)", 0, 0]}}
    scenario = scene(2, bouncing(3) | {"odd": ball(position=[0, 9, 30], commands=blow_up)}, FLOOR, sample=0.01)
    with pytest.raises(roadster.SolverError, match=r"odd\.commands\.push") as caught:
        roadster.simulate(scenario)
    assert caught.value.time == pytest.approx(0.705, abs=1e-4)
    apart, whole = both(scenario)
    assert len(groups(scenario)) == 4
    assert apart["t"][-1] == 0.7
    assert apart.failure == whole.failure
    for metrics in (*apart.metrics.values(), *whole.metrics.values()):
        del metrics["energy_residual"]  # The ledger of a run that fails is not closed.
    assert_alike(apart, whole)


def test_a_failure_that_a_meeting_prevents_is_none():
    doomed = ball(position=[0, 0, 0], velocity=[1, 0, 0], commands={"push": {"force": [0, "= 0 * sqrt(2 - a_x)", 0]}})
    assert roadster.simulate(scene(5, {"a": doomed, "wall": ball(mass=99, position=[1, 0, 0])}, gravity=0)).passed


def test_a_start_inside_the_floor_is_refused():
    with pytest.raises(roadster.InputError, match=r"bodies\.low\.contacts\.skin starts 0\.1 m inside floor"):
        roadster.simulate(scene(1, bouncing(3) | {"low": ball(position=[0, 9, 0])}, FLOOR))


def test_few_bodies_and_piles_keep_the_bits_of_one_clock(monkeypatch):
    monkeypatch.undo()
    column = {f"b{i}": ball(position=[0, 0, 0.15 + 0.25 * i]) for i in range(24)}
    assert len(groups(scene(0.3, bouncing(23), FLOOR))) == 1
    assert len(groups(scene(0.6, bouncing(24), FLOOR))) == 24
    assert (
        len(
            groups(
                scene(1.2, {k: v | {"velocity": [0, 0, -9]} for k, v in column.items()}, FLOOR).changed(
                    {"run.duration": 0.45}
                )
            )
        )
        == 1
    )


def test_progress_rises_and_can_end_the_run(monkeypatch):
    monkeypatch.setattr(running, "_REPORT_EVERY", 0)
    told = []
    roadster.simulate(crowd(0), told.append)
    assert len(told) > 9
    assert [0, *told, 1] == sorted([0, *told, 1])

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        roadster.simulate(crowd(0), interrupt)


@pytest.mark.parametrize(("limit", "count"), [("IN_MEMORY", 3), ("IN_ALL", 1)])
def test_islands_share_one_store(monkeypatch, limit, count):
    scenario = scene(1, bouncing(3), FLOOR)
    wanted = roadster.simulate(scenario)["b2_z"]
    monkeypatch.setattr(reels, limit, 20_000)
    assert len(groups(scenario)) == count
    assert roadster.simulate(scenario)["b2_z"] == pytest.approx(wanted)


def test_a_batch_gives_each_run_what_it_gives_alone(monkeypatch):
    bodies = bouncing(4, requirements={"final_z": {"max": 0.6}})
    bodies["b0"]["position"] = ["= place", 0, "= height"]
    parameters = {"place": 0, "height": 1}
    scenario = roadster.Scenario(parameters=parameters, run={"duration": 1}, surfaces=FLOOR, bodies=bodies)
    drawn, stated = {"height": [0.5, 0.05, 3, 2]}, {"place": [0, 0, 0, 1.05]}
    with one_clock():
        wanted = run_batch(scenario, drawn, stated)
    monkeypatch.setattr(batches, "_beats_lanes", lambda islands: True)
    found = run_batch(scenario, drawn, stated)
    assert found.steps[0] < wanted.steps[0]
    assert found.passed.tolist() == wanted.passed.tolist()
    assert found.failures.keys() == wanted.failures.keys()
    for body, metrics in wanted.metrics.items():
        np.testing.assert_allclose(found.margins[body, "final_z"], wanted.margins[body, "final_z"], atol=1e-5)
        for name, values in metrics.items():
            np.testing.assert_allclose(found.metrics[body][name], values, atol=1e-4, err_msg=name)
