"""Another solver's table as a run: its figures against closed forms, and what it may not claim."""

import numpy as np
import pytest
from evidence_solver import scenario_text, solve, write

import roadster
from roadster.analysis.compare.table_columns import force_columns
from roadster.analysis.compare.table_run import TableRun
from roadster.present.report import facts
from roadster.present.report.catalogue import of_run
from roadster.present.report.chapters import open_chapters
from roadster.present.report.outline import as_outline

G, SPIN = 9.81, 2.0
# A ball is thrown over a wall. Its box turns, and is level at the top of its flight.
THROW = {
    "run": {"duration": 2.2},
    "surfaces": {
        "ground": {"shape": "plane"},
        "wall": {"shape": "box", "center": [5, 0, 1], "size": [0.01, 4, 2], "obstacle": True},
    },
    "bodies": {
        "ball": {
            "mass": 2,
            "size": [0.2, 0.2, 0.2],
            "inertia": 0.5,
            "planar": True,
            "position": [0, 0, 0.6],
            "velocity": [5, 0, G],
            "rates": [0, SPIN, 0],
            "target": [10, 0],
            "contacts": {"skin": {"at": [0, 0, 0], "radius": 0.15, "stiffness": 1e3}},
            "requirements": {"clearance": {"min": 1}, "final_x": {"min": 1}, "peak_normal_load": {"max": 1e9}},
        }
    },
}


def thrown(tmp_path, lift=G, end=2.2):
    """A parabola from no solver at all, which need not be the scenario's."""
    t = np.arange(0, end + 1e-9, 0.002)
    path = write(tmp_path / "own.csv", t=t, x=5 * t, z=0.6 + lift * t - G * t * t / 2, theta=SPIN * t)
    return TableRun(roadster.simulate(roadster.Scenario(**THROW)), path)


def test_the_figures_are_the_tables_own(tmp_path):
    lift = 8.0
    run = thrown(tmp_path, lift)
    arrival = np.sqrt(lift**2 + 2 * G * 0.45)
    time, found = (lift + arrival) / G, run.metrics["ball"]
    assert found["touchdown_time"] == pytest.approx(time, abs=1e-5)
    assert found["touchdown_speed"] == pytest.approx(arrival, abs=1e-3)
    assert found["touchdown_rate"] == pytest.approx(SPIN, abs=1e-3)
    assert found["touchdown_tilt"] == pytest.approx(2 * np.pi - SPIN * time, abs=1e-3)
    assert found["landing_error"] == pytest.approx(10 - 5 * time, abs=1e-3)
    np.testing.assert_allclose(run["ball_hy"], -0.5 * SPIN, atol=1e-3)

    # The least distance from the turning square to the top of the wall.
    t = np.linspace(0, 2.2, 20_001)
    gaps = []
    for edge in (4.995, 5.005):
        x, z, c, s = edge - 5 * t, 2 - (0.6 + lift * t - G * t * t / 2), np.cos(SPIN * t), np.sin(SPIN * t)
        gaps.append(np.hypot(*np.maximum(np.abs([x * c + z * s, z * c - x * s]) - 0.1, 0))[z < 0])
    assert found["clearance"] == pytest.approx(np.concatenate(gaps).min(), abs=1e-3)


def test_a_table_is_not_passed_on_what_it_cannot_show(tmp_path):
    assert [check.metric for check in thrown(tmp_path).unjudged] == ["peak_normal_load"]
    assert len(thrown(tmp_path, end=0.5).unjudged) == 3
    low = thrown(tmp_path, lift=6.0)
    assert (low.passed, low.metrics["ball"]["clearance"]) == (False, 0)
    assert low.crash.t == pytest.approx(1, abs=0.04)


def test_force_columns_are_known_by_unit_or_name():
    names = ["T_f [kN]", "thrust_rear", "N_front", "t_f", "energy", "thrust_impulse", "pull (N)", "load [m]"]
    found = {(kind, unit): curves for kind, unit, curves in force_columns(dict.fromkeys(names, np.ones(2)))}
    assert {key: list(curves) for key, curves in found.items()} == {
        ("Thrust", "N"): ["T_f"],
        ("Thrust", ""): ["thrust_rear"],
        ("Normal load", ""): ["N_front"],
        ("Force", "N"): ["pull"],
    }
    assert found["Thrust", "N"]["T_f"][0] == 1000


def test_joints_coordinates_place_the_bodies(tmp_path):
    bar = {"mass": 1, "size": [0.1, 0.1, 2], "position": [0, 0, -1]}
    hinge = {"kind": "hinge", "body": "bar", "point": [0, 0, 0], "axis": [0, 1, 0]}
    reference = roadster.simulate(roadster.Scenario(run={"duration": 1}, bodies={"bar": bar}, joints={"pin": hinge}))
    t = np.linspace(0, 1, 51)
    run = TableRun(reference, write(tmp_path / "own.csv", t=t, pin_position=2 * t))
    np.testing.assert_allclose(run.vector("bar_", "x z"), -np.transpose([np.sin(2 * t), np.cos(2 * t)]), atol=1e-7)
    np.testing.assert_allclose(run["bar_speed"], 2, atol=0.01)


def chapter_of(tmp_path, setup, tables, **run):
    (tmp_path / "car.toml").write_text(scenario_text(setup))
    for name, (keywords, scale) in tables.items():
        t, position, turn = solve(setup, **keywords)
        theta = scale * np.arctan2(turn[:, 2, 0], turn[:, 0, 0])
        write(tmp_path / name, t=t, x=position[:, 0], z=position[:, 2], theta=theta)
    outline = as_outline({"title": "A talk", "runs": {"car": {"scenario": "car.toml", **run}}}, "talk.toml")
    return next(open_chapters(outline, tmp_path))


def test_slides_say_whose_solver_and_where_it_goes_wrong(tmp_path):
    chapter = chapter_of(tmp_path, "hop", {"own.csv": ({"mistake": "thrust sign"}, 1)}, trajectory="own.csv")
    (agreement,), (motion,), (energy,) = (of_run(kind, chapter) for kind in ("agreement", "motion", "energy"))
    assert "parts from Roadster at 0.2" in agreement.title
    assert "thrust" in agreement.caption.lower()
    assert (motion.source, energy.source) == ("car, from our own solver (own.csv)", "car, from Roadster")
    np.testing.assert_array_equal(chapter.scene.actors[0].position[:, 2], chapter.own["car_z"])
    assert facts.reach(chapter) != facts.reach(chapter.by_roadster)


def test_a_table_in_degrees_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(roadster.InputError, match="The angles are in degrees"):
        chapter_of(tmp_path, "hop", {"own.csv": ({}, 180 / np.pi)}, trajectory="own.csv")


def test_several_steps_give_the_order_of_the_method(tmp_path):
    tables = {f"{step}.csv": ({"step": step / 1e3, "method": "euler"}, 1) for step in (4, 2, 1)}
    chapter = chapter_of(tmp_path, "hop", tables, steps={f"{name[0]} ms": name for name in tables})
    (slide,) = of_run("refinement", chapter)
    assert "the step to the power 1.0" in slide.caption
    assert (slide.blocks[1].rows[0][1:], chapter.own.path.name) == (("4 ms", "2 ms", "1 ms"), "1.csv")
