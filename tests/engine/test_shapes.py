"""Discs, cylinders, boxes and convex shapes, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx
from scenes import CAR_HULL, FLOOR, G, ball, car, corners, events, residual, scene, slope

from roadster import InputError, simulate
from roadster.results.batch import run_batch

SPRUNG = {"stiffness": 1e5, "damping": 300}
RIGID = {"restitution": 0}
LAWS = pytest.mark.parametrize("law", [RIGID, SPRUNG], ids=["rigid", "sprung"])


def block(size=(1, 1, 1), law=RIGID, mass=1.0, keys=None, **fields):
    return {
        "mass": mass,
        "size": size,
        "contacts": {"skin": {"at": [0, 0, 0], "size": size, **law, **(keys or {})}},
        **fields,
    }


def drum(radius, width=None, law=RIGID, axis=(0, 1, 0), keys=None, **fields):
    """A uniform kilogram."""
    across = radius**2 / 4 + (width or 0) ** 2 / 12
    inertia = [radius**2 / 2 if along else across for along in axis]
    skin = {"at": [0, 0, 0], "radius": radius, "axis": axis, "width": width, **law, **(keys or {})}
    return {"mass": 1, "inertia": inertia, "contacts": {"skin": skin}, **fields}


@LAWS
@pytest.mark.parametrize(("shift", "yaw"), [(0, 0), (0.3, 0), (1e-7, 1e-6), (0, 3e-4), (0.1, 0.6), (0, math.pi / 4)])
def test_a_stack_stands_still_however_its_edges_lie(law, shift, yaw):
    bodies = {
        f"b{i}": block(
            law=law, keys={"friction": 0.5}, position=[shift * (i == 2), 0, 0.5 + i], attitude=[0, 0, yaw * i]
        )
        for i in range(3)
    }
    result = simulate(scene(1, bodies, FLOOR))
    assert result["b2_z"][-1] == approx(2.5, abs=1e-9 if law is RIGID else 3e-4)
    assert abs(result["b2_vz"][-1]) < 1e-6
    assert result["b2_skin_normal"][-1] == approx(G, rel=1e-4)
    assert not result.warnings


@pytest.mark.parametrize(("overhang", "falls"), [(0.49, False), (0.51, True)])
def test_a_block_tips_once_its_centre_is_past_the_edge(overhang, falls):
    table = {"table": {"shape": "box", "size": [1, 1, 1], "center": [0, 0, -0.5]}}
    result = simulate(scene(2, {"b": block(position=[overhang, 0, 0.5])}, table))
    assert (result.metrics["b"]["max_tilt"] > 0.1) == falls
    if falls:  # It turns about the edge, with the weight 1 cm beyond it.
        assert result["b_q"][1] == approx(-G * 0.01 / (1 / 6 + 0.25 + 1e-4) * result["t"][1], rel=1e-3)


def test_a_rocking_block_loses_speed_as_housner_found():
    width, height, lean = 0.2, 1.0, 0.1
    slender, reach = math.atan(width / height), math.hypot(width, height) / 2
    position = [-width / 2 + reach * math.sin(slender - lean), 0, reach * math.cos(slender - lean)]
    result = simulate(
        scene(1.0, {"b": block((width, 0.5, height), position=position, attitude=[0, lean, 0])}, FLOOR, tolerance=1e-9)
    )
    time = events(result, "impact")[0].t
    before = math.sqrt(1.5 * G / reach * (math.cos(slender - lean) - math.cos(slender)))
    assert result.at(time - 1e-9)["b_q"] == approx(-before, rel=1e-6)
    assert result.at(time + 1e-9)["b_q"] == approx(-before * (1 - 1.5 * math.sin(slender) ** 2), rel=1e-6)


@LAWS
@pytest.mark.parametrize("carried", [False, True])
def test_a_block_slides_over_a_flush_joint(law, carried):
    slabs = {f"s{i}": {"shape": "box", "size": [2, 2, 1], "center": [2 * i, 0, -0.5], "friction": 0.2} for i in (0, 1)}
    bodies = {"b": block((0.4, 0.4, 0.1), law, keys={"friction": 0.2}, position=[0, 0, 0.05], velocity=[3, 0, 0])}
    if carried:
        bodies |= {f"s{i}": block((2, 2, 1), mass=100, position=[2 * i, 0, -0.5]) for i in (0, 1)}
        slabs = {"floor": {"shape": "plane", "point": [0, 0, -1]}}
    result = simulate(scene(2, bodies, slabs))
    assert result["b_x"][-1] == approx(9 / (2 * 0.2 * G), abs=1e-5 if law is RIGID else 3e-3)


def test_a_patch_set_into_a_floor_has_its_own_friction_for_a_block():
    patch = {"ice": {"shape": "box", "size": [20, 2, 0.2], "center": [0, 0, -0.1], "friction": 0.1}}
    result = simulate(scene(1, {"b": block((0.4, 0.4, 0.1), position=[0, 0, 0.05], velocity=[3, 0, 0])}, FLOOR | patch))
    assert result["b_vx"][-1] == approx(3 - 0.1 * G, abs=1e-6)


ELASTIC = {"restitution": 1}
STRIKERS = {
    "edges": (
        block(law=ELASTIC, attitude=[0, 0, math.pi / 4]),
        block(law=ELASTIC, attitude=[0, math.pi / 4, 0]),
        2**0.5,
    ),
    "rounded": (block(law=ELASTIC, keys={"radius": 0.1}), block(law=ELASTIC), 1.1),
    "ball": (ball(0.3, 1), block(law=ELASTIC, attitude=[0, 0, math.pi / 4]), 0.3 + 0.5**0.5),
    "crossed": (drum(0.2, 1, ELASTIC), drum(0.3, 1, ELASTIC, (0, 0, 1)), 0.5),
    "pucks": (drum(0.2, 0.1, ELASTIC), drum(0.3, 0.1, ELASTIC), 0.5),
    "ends": (drum(0.2, 0.4, ELASTIC, (1, 0, 0)), drum(0.2, 0.2, ELASTIC, (1, 0, 0)), 0.3),
    "coplanar": (drum(0.2, None, ELASTIC), drum(0.3, None, ELASTIC), 0.5),
    "rims": (drum(0.2, None, ELASTIC), drum(0.3, None, ELASTIC, (0, 0, 1)), 0.5),
    "flat": (drum(0.2, None, ELASTIC, (1, 0, 0)), drum(0.3, None, ELASTIC, (1, 0, 0)), 0.0),
    "rim-edge": (drum(0.2, None, ELASTIC, (0, 0, 1)), block(law=ELASTIC, attitude=[0, 0, math.pi / 4]), 0.2 + 0.5**0.5),
    "sheet": (ball(0.01, 1), drum(0.3, None, ELASTIC, (1, 0, 0)), 0.01),
}


@pytest.mark.parametrize("speed", [1, 1000])
@pytest.mark.parametrize("kind", STRIKERS)
def test_equal_masses_exchange_speeds_where_their_shapes_meet(kind, speed):
    first, second, apart = STRIKERS[kind]
    bodies = {"a": first | {"position": [-3, 0, 0], "velocity": [speed, 0, 0]}, "b": second}
    result = simulate(scene(5 / speed, bodies, gravity=0))
    assert events(result, "impact")[0].t * speed == approx(3 - apart, abs=1e-9)
    assert (result["a_vx"][-1], result["b_vx"][-1]) == approx((0, speed), abs=1e-6 * speed)


@pytest.mark.parametrize("width", [None, 0.2])
def test_a_wheel_rolls_over_an_edge_and_leaves_it_at_the_textbook_angle(width):
    table = {"table": {"shape": "box", "size": [2, 2, 2], "center": [-1, 0, -1], "friction": 1e4}}
    wheel = drum(0.3, width, position=[-0.1, 0, 0.3], velocity=[0.5, 0, 0], rates=[0, -0.5 / 0.3, 0])
    result = simulate(scene(0.8, {"w": wheel}, table, tolerance=1e-9))
    leaving = result.at(events(result, "takeoff")[-1].t)
    assert leaving["w_z"] / 0.3 == approx((4 + 3 * 0.25 / (G * 0.3)) / 7, abs=1e-3)


def test_a_cylinder_rocks_in_an_arc_with_the_period_of_its_closed_form():
    bowl = {
        "bowl": {"shape": "arc", "radius": 2, "end_angle": 1, "width": 1, "thickness": 0.1, "attitude": [0, -0.5, 0]}
    }
    axis, start = np.array([2 * math.sin(0.5), 0, 2 * math.cos(0.5)]), 0.002
    position = axis + 1.8 * np.array([math.sin(start), 0, -math.cos(start)])
    result = simulate(scene(3, {"w": drum(0.2, 0.5, position=position.tolist())}, bowl, tolerance=1e-9))
    assert result["w_x"] - axis[0] == approx(1.8 * start * np.cos(math.sqrt(G / 2.7) * result["t"]), abs=1e-7)


@pytest.mark.parametrize("law", [{"restitution": 0.3}, {"stiffness": 1e4, "damping": 20}], ids=["rigid", "sprung"])
def test_a_spun_coin_settles_flat_and_rests(law):
    keys = {"rolling_resistance": 0.02, "spinning_resistance": 1e-3}
    coin = drum(0.1, None, law, (0, 0, 1), keys, position=[0, 0, 0.06], attitude=[0.6, 0, 0], rates=[0, 5, 8])
    result = simulate(scene(8, {"c": coin}, FLOOR, tolerance=1e-7))  # Contacts close within 0.01 tolerances.
    assert result["c_z"][-1] == approx(0 if "restitution" in law else -G / 4e4, abs=1e-8)
    assert result["energy_kinetic"][-1] < 1e-12
    assert residual(result) < 1e-4


@pytest.mark.parametrize(("steepness", "tips"), [(0.99, False), (1.01, True)])
@pytest.mark.parametrize("yaw", [0, 0.6])
def test_a_standing_cylinder_tips_at_the_same_slope_on_every_heading(steepness, tips, yaw):
    angle = math.atan(0.4 * steepness)
    position = [0.25 * math.sin(angle), 0, 0.25 * math.cos(angle)]
    turned = {"axis": [0, 0, 1]} if not yaw else {"axis": [1e-14 * math.cos(yaw), 1e-14 * math.sin(yaw), 1]}
    hill = slope(angle, 1)
    can = drum(0.1, 0.5, axis=(0, 0, 1), keys=turned, position=position, attitude=[0, -angle, 0])
    if yaw:
        hill["hill"]["normal"] = [math.sin(angle) * math.cos(yaw), -math.sin(angle) * math.sin(yaw), math.cos(angle)]
        can |= {"position": (0.25 * np.array(hill["hill"]["normal"])).tolist(), "attitude": [0, -angle, yaw]}
        can["contacts"]["skin"]["axis"] = [0, 0, 1]
    result = simulate(scene(2, {"c": can}, hill))
    assert (result.metrics["c"]["max_tilt"] > angle + 0.01) == tips


@LAWS
def test_spinning_resistance_stops_a_ball_for_good(law):
    skin = {"at": [0, 0, 0], "radius": 0.1, "spinning_resistance": 0.002, **law}
    sunk = G / law.get("stiffness", math.inf)
    top = {"mass": 1, "inertia": 0.004, "position": [0, 0, 0.1 - sunk], "rates": [0, 0, 10], "contacts": {"skin": skin}}
    result = simulate(scene(4, {"b": top}, FLOOR))
    assert result["b_r"] == approx(
        np.maximum(10 - 0.002 * G / 0.004 * result["t"], 0), abs=1e-8 if law is RIGID else 1e-5
    )
    assert result["work_friction"][-1] == approx(-0.2, rel=1e-6)


@LAWS
@pytest.mark.parametrize("tangent", [0.049, 0.2])
def test_rolling_resistance_holds_a_cylinder_on_a_gentle_slope(law, tangent):
    angle = math.atan(tangent)
    position = [0.2 * math.sin(angle), 0, 0.2 * math.cos(angle)]
    roller = drum(0.2, 0.5, law, keys={"rolling_resistance": 0.05}, position=position)
    result = simulate(scene(2, {"w": roller}, slope(angle, 0.8)))
    speeds = np.hypot(result["w_vx"], result["w_vz"])[[1000, 2000]]
    assert speeds[1] - speeds[0] == approx(max(G * math.cos(angle) * (tangent - 0.05) / 1.5, 0), rel=1e-3, abs=1e-6)


def test_hulls_meet_and_the_old_recipe_counts_once():
    def depth(extra):
        crate = {"mass": 10, "size": [1, 1, 1], "hull": {"points": corners([1, 1, 1]), "fragile": False}} | extra
        result = simulate(
            scene(2, {"a": crate | {"position": [0, 0, 0.5]}, "b": crate | {"position": [0, 0, 1.5]}}, FLOOR)
        )
        assert not result.warnings
        return 1 - (result["b_z"] - result["a_z"])[-1]

    assert 0 < depth({}) < 1e-3
    assert 0 < depth({"surfaces": {"box": {"shape": "box", "size": [1, 1, 1]}}}) < 1e-3


@pytest.mark.parametrize(("drop", "crashes"), [(0.001, False), (1.0, True)])
@pytest.mark.parametrize(
    "part", [block((0.4, 0.4, 0.4), mass=20), {"mass": 20, "size": [0.4] * 3, "hull": {"points": corners([0.4] * 3)}}]
)
def test_a_load_set_on_a_roof_is_no_crash(drop, crashes, part):
    parked = car(
        1, {"bodies.car.hull": {"points": CAR_HULL}, "bodies.car.settled": True, "bodies.car.velocity": [0, 0, 0]}
    )
    roof = simulate(parked)["car_z"][0] + 0.6 + parked.bodies["car"].com[2]
    result = simulate(parked.changed({"bodies.load": part | {"position": [-0.3, 0, roof + 0.2 + drop]}}))
    assert [event.body for event in events(result, "crash")] == ["car"] * crashes
    assert result["load_z"].min() > roof


def test_bodies_that_are_told_to_pass_through_each_other_do():
    bodies = {"a": block(position=[-2, 0, 0], velocity=[4, 0, 0], passes_through=["b"]), "b": block()}
    result = simulate(scene(1, bodies, gravity=0))
    assert (result["a_x"][-1], result["b_x"][-1]) == approx((2, 0))
    assert not result.warnings


@pytest.mark.parametrize("depth", [1e-6, 0.01, 0.15])
@pytest.mark.parametrize("other", [block(), drum(0.5, 1), ball(0.5)])
def test_rigid_shapes_that_start_inside_each_other_are_refused(depth, other):
    with pytest.raises(InputError, match="inside"):
        simulate(scene(1, {"a": block(), "b": other | {"position": [0.1, 0.05, 1 - depth]}}))


def test_a_shape_has_the_same_bits_in_a_batch():
    bodies = {
        "a": block(["= edge", 0.3, 0.2], {"restitution": 0.3}, position=[0, 0, 0.5], attitude=[0.3, 0.2, 0]),
        "b": drum(0.1, 0.2, position=[0.05, 0, 1]),
    }
    scenario = scene(1, {"a": ball()}, FLOOR).changed(
        {"parameters.edge": 0.3, "bodies.a": False} | {f"bodies.{n}x": b for n, b in bodies.items()}
    )
    edges = np.linspace(0.2, 0.4, 6)
    together = run_batch(scenario, stated={"edge": edges}).metrics["bx"]["final_z"]
    assert together.tolist() == [
        run_batch(scenario, stated={"edge": [edge]}).metrics["bx"]["final_z"][0] for edge in edges
    ]


def test_what_is_welded_to_the_world_may_be_let_into_the_floor():
    welds = {"mount": {"kind": "weld", "body": "base"}, "bolt": {"kind": "weld", "body": "foot", "to": "base"}}
    scenario = scene(0.1, {"base": block(), "foot": block(position=[2, 0, 0])}, FLOOR).changed({"joints": welds})
    assert simulate(scenario).warnings == ()


@pytest.mark.parametrize("width", [None, 0.002])
@pytest.mark.parametrize("shift", [0, 0.003, 0.009])
def test_a_coin_dropped_on_a_coin_stays_there(width, shift):
    keys, half = {"friction": 0.5, "rolling_resistance": 0.02}, (width or 0) / 2
    coins = {
        "under": drum(0.012, width, axis=(0, 0, 1), keys=keys, position=[0, 0, half]),
        "over": drum(0.012, width, axis=(0, 0, 1), keys=keys, position=[shift, 0, 0.01], attitude=[0.02, 0.01, 0]),
    }
    result = simulate(scene(1, coins, FLOOR))
    assert result["over_z"][-1] == approx(3 * half, abs=1e-8)
    assert result["energy_kinetic"][-1] < 1e-12
