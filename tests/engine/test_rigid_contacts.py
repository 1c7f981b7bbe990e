"""Impacts, and rigid contacts that rest, slide and roll."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, car, case, cube, events, residual, scene, slope, total_energy

from roadster import InputError, simulate


def rough(friction):
    return {"floor": {"shape": "plane", "friction": friction}}


def test_elastic_ball_keeps_its_height_for_a_hundred_bounces():
    fall = math.sqrt(2 / G)
    result = simulate(scene(200 * fall, {"b": ball(restitution=1, position=[0, 0, 1.1])}, FLOOR, sample=2 * fall))
    assert len(events(result, "impact")) == 100
    assert result["b_z"] == approx(1.1, abs=1e-9)


def test_bounces_end_in_rest_and_each_is_in_the_ledger():
    result = simulate(case("ball"))
    first, speed = events(result, "impact")[0], math.sqrt(2 * G)
    assert (first.speed, first.impulse, first.energy) == approx((speed, 1.8 * speed, -0.36 * G))
    assert events(result, "touch")[0].t == approx(9 * math.sqrt(2 / G), abs=1e-4)
    assert result["ball_skin_normal"][-1] == approx(G)
    assert result["work_impact"][-1] == approx(-G)


def test_resting_ball_lifts_off_when_pulled_by_its_weight():
    pull = {"up": {"frame": "world", "force": [0, 0, 1], "curve": [[0, 0], [4, 2 * G]]}}
    result = simulate(scene(3, {"b": ball(position=[0, 0, 0.1], commands=pull)}, FLOOR))
    assert events(result, "lift")[0].t == approx(2, abs=1e-5)
    assert result["b_z"][-1] == approx(0.1 + G / 12, abs=1e-6)


def test_spinning_ball_lands_slips_and_rolls():
    body = ball(restitution=0, position=[0, 0, 0.15], velocity=[4, 0, 0], rates=[0, 30, 0])
    result = simulate(scene(2, {"b": body}, rough(0.2)))
    rolling = (5 * 4 - 2 * 0.1 * 30) / 7  # angular momentum about the contact is kept
    assert result.at([0.5])["b_vx"] == approx(4 - 0.2 * G * 0.5, abs=1e-7)
    assert (result["b_vx"][-1], result["b_q"][-1]) == approx((rolling, -rolling / 0.1), abs=1e-6)
    assert residual(result) < 1e-6


@pytest.mark.parametrize("friction", [0.9, 0.05])
def test_sphere_on_a_slope(friction):
    angle = 0.4
    body = ball(position=[0.1 * math.sin(angle), 0, 0.1 * math.cos(angle)])
    result = simulate(scene(2, {"b": body}, slope(angle, friction)))
    acceleration = G * max(5 / 7 * math.sin(angle), math.sin(angle) - friction * math.cos(angle))
    assert result["b_speed"][-1] == approx(2 * acceleration, abs=1e-6)
    assert result["b_skin_normal"] == approx(G * math.cos(angle))


def test_sphere_leaves_a_frictionless_edge_at_two_thirds():
    table = {"table": {"shape": "box", "center": [-1, 0, -1], "size": [2, 2, 2], "friction": 0}}
    body = ball(radius=0.5, position=[-0.01, 0, 0.5], velocity=[0.3, 0, 0])
    result = simulate(scene(2, {"b": body}, table, tolerance=1e-9))
    assert events(result, "lift")[0].nz == approx(2 / 3 + 0.3**2 / (3 * G * 0.5), abs=1e-5)


def test_sphere_rolls_up_an_arc_with_the_closed_form_load():
    arc = {"shape": "arc", "radius": 2, "end_angle": 3, "width": 1, "thickness": 0.1, "joins": "floor", "friction": 5}
    body = ball(position=[-1, 0, 0.1], velocity=[4, 0, 0], rates=[0, -40, 0], restitution=0)
    result = simulate(scene(0.7, {"b": body}, rough(5) | {"loop": arc}, tolerance=1e-9))
    height, angle = result["b_z"][-1] - 0.1, result["b_loop_angle"][-1]
    assert angle > 0.7
    assert result["b_speed"][-1] ** 2 == approx(16 - 10 / 7 * G * height, abs=1e-6)
    assert result["b_skin_normal"][-1] == approx(result["b_speed"][-1] ** 2 / 1.9 + G * math.cos(angle), abs=1e-5)


def test_cube_dropped_flat_does_not_spin_and_shares_its_weight():
    result = simulate(scene(2, {"b": cube(position=[0, 0, 0.6])}, FLOOR))
    assert np.abs(result.vector("b_", "p q r vx vy")).max() < 1e-9
    assert [event.impulse for event in events(result, "impact")[:4]] == approx([1.3 * math.sqrt(G) / 4] * 4)
    loads = sorted(result[f"b_c{corner}_normal"][-1] for corner in range(8))
    assert loads == approx([0] * 4 + [G / 4] * 4)


def test_rigid_block_slides_to_the_closed_form_stop():
    result = simulate(scene(3, {"b": cube(position=[0, 0, 0.1], velocity=[3, 4, 0])}, rough(0.4)))
    assert result.vector("b_", "x y")[-1] == approx(np.array([3, 4]) * 5 / (0.8 * G), abs=1e-6)
    assert result.metrics["b"]["final_speed"] < 1e-12


def test_rigid_block_does_not_creep():
    body = cube(settled=True, attitude=[0, -0.35, 0])
    result = simulate(scene(60, {"b": body}, slope(0.35, 0.4), sample=1))
    assert np.ptp(result["b_x"]) < 1e-9


def test_rod_falls_about_its_stuck_end():
    foot = {"foot": {"at": [0, 0, 0.5], "restitution": 0}}
    start = {"position": [-0.5 * math.sin(0.1), 0, 0.5 * math.cos(0.1)], "attitude": [0, 0.1, 0]}
    rod = {"mass": 1, "inertia": 1 / 12, "contacts": foot, **start}
    result = simulate(scene(0.6, {"b": rod}, rough(2), tolerance=1e-10))
    assert result["b_q"] ** 2 == approx(3 * G * (math.cos(0.1) - np.cos(result["b_pitch"])), abs=1e-7)
    assert np.abs(result.point("b", [0, 0, 0.5])[0]).max() < 1e-8


@pytest.mark.parametrize("seed", range(8))
def test_tossed_cube_loses_energy_and_rests_on_a_face(seed):
    random = np.random.default_rng(seed)
    start = {
        key: list(random.uniform(-size, size, 3)) for key, size in (("attitude", 3), ("rates", 15), ("velocity", 2))
    }
    body = cube(law={"restitution": random.uniform(0, 0.6)}, position=[0, 0, 0.5], **start)
    result = simulate(scene(5, {"b": body}, rough(random.uniform(0.2, 0.9)), sample=0.005))
    assert np.diff(total_energy(result)).max() < 1e-4
    assert (result["b_z"][-1], result["b_speed"][-1]) == approx((0.1, 0), abs=1e-7)
    assert residual(result) < 1e-4


def test_oblique_impact_of_unequal_spheres():
    first, second = ball(0.3, 0.9, 1, velocity=[2, 0, 0]), ball(0.2, 0.6, 3, position=[2, 0.3, 0])
    result = simulate(scene(2, {"a": first, "b": second}, gravity=0))
    (impact,), normal = events(result, "impact"), np.array([0.8, 0.6, 0])
    assert (impact.t, impact.impulse) == approx((0.8, 1.6 * 0.75 * 1.6))
    assert result.vector("b_", "vx vy vz")[-1] == approx(normal * impact.impulse / 3)


def test_newtons_cradle_passes_the_blow_along():
    row = {f"b{i}": ball(0.5, 1, position=[i, 0, 0]) for i in range(1, 4)}
    result = simulate(scene(2, {"b0": ball(0.5, 1, position=[-1, 0, 0], velocity=[1, 0, 0]), **row}, gravity=0))
    assert [result[f"b{i}_vx"][-1] for i in range(4)] == approx([0, 0, 0, 1], abs=1e-9)


def test_stack_of_parts_carries_its_weight():
    stack = {f"b{i}": ball(0.1, 0.2, position=[0, 0, 0.1 + 0.25 * i]) for i in range(3)}
    result = simulate(scene(3, stack, FLOOR))
    assert [result[f"b{i}_z"][-1] for i in range(3)] == approx([0.1, 0.3, 0.5], abs=1e-8)
    assert result["b0_skin_normal"][-1] == approx(5 * G, rel=1e-6)


@pytest.mark.parametrize(("depth", "impacts"), [(1e-9, 1), (-1e-9, 0)])
def test_a_graze_that_begins_and_ends_within_one_step(depth, impacts):
    ceiling = {"ceiling": {"shape": "plane", "point": [0, 0, 1.1 - depth], "normal": [0, 0, -1]}}
    result = simulate(scene(0.9, {"b": ball(velocity=[1, 0, math.sqrt(2 * G)])}, ceiling))
    assert result.steps < 12
    assert [event.t for event in events(result, "impact")] == approx([math.sqrt(2 / G) - math.sqrt(2e-9 / G)] * impacts)


@pytest.mark.parametrize("radius", [0, 0.01])
def test_a_bullet_does_not_pass_a_thin_wall(radius):
    wall = {"wall": {"shape": "box", "center": [500, 0, 0], "size": [0.001, 1, 1]}}
    bullet = ball(0.01, 1, velocity=[2000, 0, 0])
    bullet["contacts"]["skin"]["radius"] = radius
    result = simulate(scene(1, {"b": bullet}, wall, gravity=0))
    assert events(result, "impact")[0].t == approx((500 - 0.0005 - radius) / 2000, abs=1e-12)
    assert result["b_vx"][-1] == approx(-2000)


def test_jack_impulses_lie_along_the_walls_normals():
    result = simulate(case("jack"))
    for impact in events(result, "impact")[:8]:
        near = result.at([impact.t - 1e-10, impact.t])
        change = [np.diff(near[f"jack_v{axis}"])[0] for axis in "xz"]
        assert change == approx([impact.impulse * impact.nx, impact.impulse * impact.nz], abs=1e-6)
        assert math.sin(2 * (math.atan2(impact.nz, impact.nx) - near["box_pitch"][0])) == approx(0, abs=1e-7)


def test_jack_stays_in_its_box_through_spin_up():
    result = simulate(case("jack", {"run.duration": 120}))
    assert result["box_q"][-1] > 15
    assert min(result[f"jack_tip_{tip}_gap"].min() for tip in range(1, 5)) > -1e-8
    assert residual(result) < 1e-8


def test_rigid_wheels_drive_and_brake():
    wheels = {
        f"bodies.car.contacts.{end}_{side}.restitution": 0 for end in ("front", "rear") for side in ("left", "right")
    }
    commands = {"go": {"end": 2, "drive": 1000}, "stop": {"start": 3, "brake": 2000}}
    result = simulate(car(6, {**wheels, "bodies.car.position": [0, 0, 0.6], "bodies.car.commands": commands}))
    assert (result["car_x"][-1], result["car_vx"][-1]) == approx((4 + 4 + 2, 0), abs=1e-6)
    assert (result["work_drive"][-1], result["work_friction"][-1]) == approx((16000, -16000))


def test_a_start_inside_a_rigid_surface_is_refused():
    with pytest.raises(InputError, match=r"bodies\.b\.contacts\.skin starts 0\.03 m inside floor"):
        simulate(scene(1, {"b": ball(position=[0, 0, 0.07])}, FLOOR))


@pytest.mark.parametrize("law", [{"restitution": 0.9}, {"stiffness": 1e6, "damping": 100}])
def test_a_point_bouncing_on_foil_never_falls_through(law):
    foil = {"foil": {"shape": "box", "size": [1, 1, 1e-4]}}
    body = {"mass": 1, "inertia": 1, "position": [0, 0, 0.3], "contacts": {"tip": {"at": [0, 0, 0], **law}}}
    assert simulate(scene(8, {"b": body}, foil))["b_z"][-1] == approx(5e-5, abs=2e-5)


@pytest.mark.parametrize("tolerance", [1e-6, 1e-12])
def test_a_puck_rides_a_turntable_until_friction_runs_out(tolerance):
    top = {"shape": "plane", "normal": [0, 0, -1], "friction": 0.5}
    commands = {"hold": {"frame": "world", "force": [0, 0, (1e9 + 1) * G]}, "turn": {"torque": [0, 0, 0.5e12]}}
    table = {"mass": 1e9, "inertia": 1e12, "surfaces": {"top": top}, "commands": commands}
    puck = {"mass": 1, "inertia": 1, "position": [1, 0, 0], "contacts": {"foot": {"at": [0, 0, 0], "restitution": 0}}}
    result = simulate(scene(5, {"table": table, "b": puck}, tolerance=tolerance))
    radius, loose = np.hypot(result["b_x"], result["b_y"]), ((0.5 * G) ** 2 - 0.5**2) ** 0.25 / 0.5
    assert radius[result["t"] < loose] == approx(1, abs=1e-5)
    assert radius[result["t"] > loose + 0.1].min() > 1 + 1e-4
    assert result.steps < 2000


def test_a_ball_comes_to_rest_under_the_classroom_method():
    result = simulate(scene(3, {"b": ball(restitution=0.3, position=[0, 0, 1])}, FLOOR, method="classroom", step=0.001))
    assert (result["b_z"][-1], result["b_skin_normal"][-1]) == approx((0.1, G))
    assert len(result.events) < 50


def test_gliding_onto_a_joined_arc_is_no_impact():
    arc = {"shape": "arc", "radius": 2, "end_angle": 3, "width": 1, "thickness": 0.1, "joins": "floor", "friction": 0}
    result = simulate(scene(0.5, {"b": ball(position=[-1, 0, 0.1], velocity=[4, 0, 0])}, rough(0) | {"loop": arc}))
    assert not events(result, "impact")
    assert result["b_z"][-1] > 0.2


def test_an_elastic_ball_rebounds_from_a_resting_one_to_its_own_height():
    balls = {"low": ball(restitution=1, position=[0, 0, 0.1]), "top": ball(restitution=1, position=[0, 0, 1.3])}
    result = simulate(scene(1, balls, FLOOR))
    assert result.at([2 * math.sqrt(2 / G)])["top_z"] == approx(1.3, abs=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_no_impact_creates_energy(seed):
    random = np.random.default_rng(seed)
    start = {key: list(random.uniform(-size, size, 3)) for key, size in (("attitude", 3), ("rates", 15))}
    law, bounce = {"restitution": random.uniform(0.8, 1)}, random.uniform(0.5, 1)
    bodies = {"b": cube(law=law, position=[0, 0, 0.5], **start), "ball": ball(0.2, bounce, position=[0.1, 0, 1.2])}
    result = simulate(scene(3, bodies, rough(random.uniform(0.1, 0.9))))
    assert np.diff(result["work_impact"]).max() < 1e-8


def test_a_rough_elastic_impact_returns_the_whole_normal_speed():
    body = ball(restitution=1, position=[0, 0, 0.2], velocity=[1, 0, -2])
    result = simulate(scene(0.2, {"b": body}, FLOOR, gravity=0))
    assert (result["b_vx"][-1], result["b_vz"][-1]) == approx((5 / 7, 2), abs=1e-9)
