"""Motion that must not pass in silence."""

import json
import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, car, cube, residual, scene, total_energy

import roadster
from roadster import simulate
from roadster.analysis.study.summary import study_lines
from roadster.results.verdict import verdict_lines

SPRUNG = {"stiffness": 2e3, "damping": 5}
LIMITS = {"peak_g": {"max": 500}, "peak_normal_load": {"max": 1e6}}


def warned(result, *words):
    return [warning for warning in result.warnings if all(word in warning for word in words)]


def time_in(warning):
    return float(warning.partition("t = ")[2].split()[0])


def dropped(height, **tables):
    body = ball(restitution=0, position=[0, 0, "= 0.1 + height"], requirements=LIMITS)
    parameters = {"height": height}
    return roadster.Scenario(parameters=parameters, run={"duration": 1}, surfaces=FLOOR, bodies={"b": body}, **tables)


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_a_rigid_impact_leaves_the_peaks_unbounded(tmp_path):
    result = simulate(dropped(1))
    result.save(tmp_path)
    stored = strict_json(tmp_path / "summary.json")
    assert (stored["passed"], stored["metrics"]["b"]["peak_g"]) == (False, None)
    for run in (result, roadster.open_run(tmp_path)):
        assert [(check.value, check.passed) for check in run.requirements] == [(math.inf, False)] * 2
        assert run.metric_times["b"]["peak_g"] == approx(math.sqrt(2 / G))
        assert run.metrics["b"]["impact_speed"] == approx(math.sqrt(2 * G))
        assert "b.peak_g is unbounded: there is a rigid impact at t = 0.452 s" in "\n".join(verdict_lines(run))
        assert warned(run, "peak_normal_load is unbounded", "stiffness")


def test_a_stored_run_that_left_its_impacts_out_says_so(tmp_path):
    simulate(dropped(1)).save(tmp_path)
    stored = strict_json(tmp_path / "summary.json")
    del stored["unbounded"], stored["metrics"]["b"]["impact_speed"], stored["metrics"]["b"]["max_tilt"]
    stored["metrics"]["b"] |= {"peak_g": 1.0, "peak_normal_load": G}
    (tmp_path / "summary.json").write_text(json.dumps(stored))
    assert warned(roadster.open_run(tmp_path), "b.peak_g was stored without the rigid impacts")


@pytest.mark.parametrize("height", [0, -1e-10, 1e-12, 1e-8])
def test_a_body_that_is_set_down_has_no_impact_to_speak_of(height):
    result = simulate(dropped(height))
    assert result.passed
    assert (result.metrics["b"]["peak_g"], result.metrics["b"]["peak_normal_load"]) == approx((1, G))


def test_an_impact_is_felt_by_all_that_it_passes_through():
    heights = {"base": 0.1, "middle": 0.3, "top": 1}
    bodies = {name: ball(restitution=0, position=[0, 0, z]) for name, z in heights.items()}
    metrics = simulate(scene(0.5, bodies | {"apart": ball(position=[1, 0, 0.1])}, FLOOR)).metrics
    assert [metrics[name]["peak_normal_load"] for name in heights] == [math.inf] * 3
    assert metrics["middle"]["impact_speed"] == approx(math.sqrt(G))
    assert metrics["apart"]["peak_normal_load"] == approx(G)


def test_a_rope_that_snaps_taut_leaves_the_peak_unbounded():
    bodies = {"b": {"mass": 1, "position": [0, 0, -0.5]}}
    rope = {"kind": "rope", "body": "b", "to_point": [0, 0, 0], "length": 1}
    result = simulate(roadster.Scenario(run={"duration": 1}, bodies=bodies, joints={"rope": rope}))
    assert (result.metrics["b"]["peak_g"], result.metric_times["b"]["peak_g"]) == approx((math.inf, G**-0.5))


def test_a_study_names_an_unbounded_peak(tmp_path):
    runs = roadster.study(dropped(0), grid={"height": [0, 0.5, 1]}, out=tmp_path)
    assert runs["passed"].tolist() == [True, False, False]
    assert runs.causes["b.peak_g is unbounded in a rigid impact"] == 2
    assert strict_json(tmp_path / "summary.json")["passes"] == 1
    row = next(line for line in study_lines(runs) if "b.peak_g" in line)
    assert row.split()[1:5] == ["1", "g", "unbounded", "unbounded"]


def test_a_design_cannot_hide_behind_a_rigid_impact():
    found = roadster.design(dropped(1, design={"vary": {"height": {"min": 0.5, "max": 2}}, "minimize": "b.peak_g"}))
    assert not found.feasible
    assert "b.peak_g" in found.unmet


def test_a_harder_landing_than_the_touchdown_is_pointed_out():
    result = simulate(scene(1.5, {"b": ball(position=[0, 0, 0.6], velocity=[0, 0, -6])}, FLOOR))
    first = math.sqrt(36 + G)
    assert (result.metrics["b"]["impact_speed"], result.metrics["b"]["touchdown_speed"]) == approx((first, first / 2))
    assert warned(result, "harder earlier", f"{first:.3g} m/s")
    assert not simulate(scene(3, {"b": ball(restitution=0.3, position=[0, 0, 2])}, FLOOR)).warnings


def test_impact_speed_is_that_of_the_point_that_touches():
    tip = {"at": [1, 0, 0], **SPRUNG}
    rod = {"mass": 1, "inertia": 1, "contacts": {"tip": tip}, "position": [0, 0, 0.6], "rates": [0, -2, 0]}
    assert simulate(scene(0.4, {"b": rod}, FLOOR, gravity=0)).metrics["b"]["impact_speed"] == approx(1.6)


@pytest.mark.parametrize(("rate", "tilt"), [(0, 0), (1e-3, 2.5e-4), (2, 0.5), (12, 3), (20, math.pi)])
def test_max_tilt_is_found_between_steps_and_samples(rate, tilt):
    """A steady torque stops the roll at tilt = rate^2 / (2 * 2 * rate), and brings it back to upright."""
    body = {"mass": 1, "inertia": 1, "rates": [rate, 0, 0], "commands": {"undo": {"torque": [-2 * rate, 0, 0]}}}
    metrics = simulate(scene(1, {"b": body}, sample=1)).metrics["b"]
    assert metrics["max_tilt"] == approx(tilt, rel=1e-4, abs=1e-6)
    assert metrics["final_tilt"] < 1e-4


@pytest.mark.parametrize("method", [{}, {"method": "rk4", "step": 0.1}, {"method": "classroom", "step": 0.1}])
def test_a_body_with_nothing_to_stand_on_goes_under_the_floor(method):
    body = {"mass": 1, "size": [1, 1, 1], "position": [0, 0, 5]}
    (warning,) = warned(simulate(scene(2, {"b": body}, FLOOR, sample=2, **method)), "b goes under floor")
    assert time_in(warning) == approx(math.sqrt(10 / G), abs=1e-3)


def test_a_car_with_no_hull_that_lands_on_its_roof_goes_under_the_road():
    changes = {"bodies.car.attitude": [math.pi, 0, 0], "bodies.car.position": [0, 0, 2], "bodies.car.settled": False}
    assert warned(simulate(car(2, changes)), "car goes under road")


@pytest.mark.parametrize(("height", "count"), [(0, 1), (1.01, 0)])
def test_a_bullet_goes_through_a_thin_wall_between_two_samples(height, count):
    wall = {"wall": {"shape": "box", "center": [500, 0, 0], "size": [0.001, 2, 2]}}
    body = {"mass": 1, "inertia": 1, "position": [0, 0, height], "velocity": [800, 0, 0]}
    found = warned(simulate(scene(10, {"b": body}, wall, gravity=0, sample=10)), "b goes through wall")
    assert [time_in(warning) for warning in found] == [0.625] * count


@pytest.mark.parametrize(("underside", "count"), [(0.9, 1), (1.25, 0)])
def test_a_car_with_no_hull_drives_through_a_low_bridge(underside, count):
    bridge = {"shape": "box", "center": [10, 0, underside + 0.5], "size": [1, 10, 1]}
    assert len(warned(simulate(car(2, {"surfaces.bridge": bridge, "speed": 10})), "through bridge")) == count


@pytest.mark.parametrize(("aside", "count"), [(0, 1), (0.7, 1), (1.01, 0)])
def test_two_bodies_pass_through_each_other(aside, count):
    def block(x, y):
        return {"mass": 1, "size": [1, 1, 1], "position": [x, y, 0], "velocity": [-x, 0, 0]}

    result = simulate(scene(3, {"a": block(-300, 0), "c": block(300, aside)}, gravity=0, sample=3))
    assert [time_in(own) for own in warned(result, "a and c pass through")] == approx([1] * count, abs=2e-3)


def test_a_ball_passes_between_the_corners_of_a_block():
    bodies = {"ball": ball(0.05, position=[-1, 0, 0], velocity=[2, 0, 0]), "block": cube(1)}
    assert warned(simulate(scene(1, bodies, gravity=0)), "ball and block pass through")


def test_what_does_meet_or_has_no_size_raises_no_alarm():
    point = {"mass": 1, "inertia": 1}
    pogo = point | {"contacts": {"foot": {"at": [0, 0, 0], "stiffness": 20}}, "position": [9, 0, 1]}
    bodies = {
        "left": point | {"position": [-1, 5, 99], "velocity": [1, 0, 0]},
        "right": point | {"position": [1, 5, 99], "velocity": [-1, 0, 0]},
        "cue": ball(position=[0, 0, 0.1], velocity=[3, 0, 0], size=[0.2] * 3),
        "red": ball(position=[1, 0.05, 0.1], size=[0.2] * 3),
        "pogo": pogo,
    }
    result = simulate(scene(2, bodies, FLOOR))
    assert not warned(result, "through") + warned(result, "under")


def test_springs_too_soft_to_hold_a_body_out():
    assert warned(simulate(car(2, {"mass": 2e5, "bodies.car.position": [0, 0, 0.6]})), "car goes under road")
    soft = {"contacts": {"skin": {"at": [0, 0, 0], "radius": 0.1, "stiffness": 10}}}
    bodies = {"a": ball(position=[-1, 0, 0], velocity=[5, 0, 0]) | soft, "c": ball() | soft}
    assert warned(simulate(scene(1, bodies, gravity=0)), "a and c pass through")


def test_a_load_on_a_carried_surface_is_its_carriers_too():
    tray = {"mass": 1, "inertia": 1, "surfaces": {"top": {"shape": "box", "size": [1, 1, 0.1]}}}
    skin = {"at": [0, 0, 0], "radius": 0.1, "stiffness": 200}
    for contacts, peak in (({"contacts": {"skin": skin}}, 10), ({}, math.inf)):
        bodies = {"tray": tray, "b": ball(position=[0, 0, 0.3], velocity=[0, 0, -1]) | contacts}
        assert simulate(scene(1, bodies, gravity=0)).metrics["tray"]["peak_normal_load"] == approx(peak, rel=1e-4)


def test_the_tangential_spring_holds_spring_energy():
    """A stuck support rings sideways. Its spring holds k x^2 / 2, and friction only ever takes energy away."""
    foot = {"at": [0, 0, 0], "stiffness": 800}
    body = {"mass": 2, "inertia": 1, "contacts": {"foot": foot}, "settled": True, "velocity": [0.1, 0, 0]}
    result = simulate(scene(1, {"b": body}, FLOOR, tolerance=1e-10))
    assert result["energy_spring"] - result["energy_spring"][0] == approx(400 * result["b_x"] ** 2, abs=1e-9)
    assert np.diff(result["work_friction"]).max() < 1e-10


@pytest.mark.parametrize("seed", range(4))
def test_friction_gives_a_tumbling_crate_no_energy(seed):
    random = np.random.default_rng(seed)
    start = {key: random.uniform(-3, 3, 3).tolist() for key in ("attitude", "rates", "velocity")}
    crate = cube(0.6, {"stiffness": 1.7e5, "damping": 1100}, 160, position=[0, 0, 1.9], **start)
    result = simulate(scene(5, {"b": crate}, {"floor": {"shape": "plane", "friction": 1.25}}, tolerance=1e-8))
    assert np.diff(result["work_friction"]).max() < 1e-4
    assert np.diff(total_energy(result)).max() < 1e-4
    assert abs(result["work_edge"]).max() < 1e-4
    assert residual(result) < 1e-6


def crank(**keys):
    arm = {"mass": 2, "inertia": 0.1, "position": [0.5, 0, 0], "measures": {"pull": {"max": "= abs(pin_fx)"}}}
    arm["requirements"] = {"pull": {"max": 100}, "peak_g": {"max": 5}}
    pin = {"kind": "hinge", "body": "arm", "point": [0, 0, 0], "axis": [0, 0, 1], **keys}
    return simulate(
        roadster.Scenario(run={"duration": 1}, world={"gravity": 0}, bodies={"arm": arm}, joints={"pin": pin})
    )


def test_a_motor_that_starts_with_a_jerk_has_no_finite_peak():
    jerked, running = (crank(commands={"motor": {"speed": 4}}, velocity=speed) for speed in (0, 4))
    assert (jerked.passed, jerked.metrics["arm"]["peak_g"]) == (False, math.inf)
    assert any("arm.pull" in text and "t = 0.000 s: a jump in the speed of pin" in text for text in jerked.warnings)
    assert running.metrics["arm"]["peak_g"] == approx(4**2 * 0.5 / 9.81, rel=1e-3)
    assert running.passed
    assert not running.warnings


def test_a_bound_on_a_force_is_doubted_where_an_impulse_passes():
    result = crank(velocity=4, limits=[-1, 2])
    assert any("arm.pull" in text and "t = 0.500 s: the limit event of arm" in text for text in result.warnings)
