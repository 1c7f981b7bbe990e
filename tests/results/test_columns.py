"""Each column against a value worked out here, from closed forms or from other columns by a law of mechanics."""

import numpy as np
import pint
import pytest
from pytest import approx
from scenes import FLOOR, G, ball, car, case, scene
from scipy.integrate import cumulative_simpson
from scipy.spatial.transform import Rotation

import roadster

MASS, COM = 3.0, np.array([0.1, -0.05, 0.02])
INERTIA = np.array([[2.0, 0.1, -0.2], [0.1, 3.0, 0.3], [-0.2, 0.3, 4.0]])
NOZZLE, THRUST_B, PUSH = np.array([0.5, 0.2, -0.1]), np.array([3.0, 0.0, -4.0]), np.array([1.0, -2.0, 0.5])


@pytest.fixture(scope="module")
def rocket():
    body = {
        **{"mass": MASS, "com": list(COM), "inertia": INERTIA.tolist(), "position": [1, 2, 30], "velocity": [4, 1, 2]},
        **{"attitude": [0.2, -0.3, 0.4], "rates": [1.0, 0.2, -0.3], "aero": {"linear_drag": 0.4}},
        "thrusters": {"jet": {"at": list(NOZZLE), "limit": 10, "gain": 0.5}},
        "commands": {"burn": {"thrust": list(4 * THRUST_B)}, "push": {"force": list(PUSH), "frame": "world"}},
    }
    return roadster.simulate(scene(1, {"b": body}, tolerance=1e-11))


def vector(result, prefix, names="x y z"):
    return result.vector(f"b_{prefix}", names)


def attitude(result):
    return Rotation.from_quat(vector(result, "q", "x y z w"))


def integral(result, values):
    return cumulative_simpson(values, x=result["t"], axis=0, initial=0)


def same(found, expected, within=1e-7):
    np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), rtol=0, atol=within)


def test_motion(rocket):
    velocity, rates = vector(rocket, "v"), vector(rocket, "", "p q r")
    same(vector(rocket, ""), np.add([1, 2, 30], integral(rocket, velocity)))
    same(velocity, np.add([4, 1, 2], integral(rocket, vector(rocket, "a"))))
    same(rates, np.add([1.0, 0.2, -0.3], integral(rocket, vector(rocket, "", "p_dot q_dot r_dot"))))
    same(vector(rocket, "", "roll_turns pitch_turns yaw_turns"), integral(rocket, rates) / (2 * np.pi))
    same(rocket["b_speed"], np.linalg.norm(velocity, axis=1))
    upright = Rotation.from_euler("x", np.pi)
    angles = Rotation.from_euler("ZYX", vector(rocket, "", "yaw pitch roll"))
    same((upright * angles).as_matrix(), attitude(rocket).as_matrix())


def test_forces_and_moments(rocket):
    R, velocity = attitude(rocket), vector(rocket, "v")
    thrust, moment = R.apply(THRUST_B), R.apply(np.cross(NOZZLE - COM, THRUST_B))
    total = thrust + PUSH - 0.4 * velocity
    for prefix, expected in {
        **{"thrust_": thrust, "jet_f": thrust, "applied_": PUSH, "aero_": -0.4 * velocity, "moment_": moment},
        **{"a": total / MASS - [0, 0, G], "angular_impulse_": integral(rocket, moment)},
        "h": R.apply(vector(rocket, "", "p q r") @ INERTIA),
    }.items():
        same(vector(rocket, prefix), expected)
    same(vector(rocket, "h"), vector(rocket, "h")[0] + integral(rocket, moment))
    same(vector(rocket, "", "jet_commanded jet_thrust"), [20, 5])
    same(rocket["b_thrust_impulse"], 5 * rocket["t"])
    same(rocket["b_specific_force"], np.linalg.norm(total, axis=1) / MASS)
    u, _, w = R.inv().apply(velocity).T
    same(rocket["b_angle_of_attack"], np.arctan2(w, u))
    same(rocket["b_airspeed"], rocket["b_speed"])
    same(rocket["b_drag"], 0.4 * rocket["b_speed"])
    same(rocket["b_lift"], 0)


def test_a_material_point_and_the_work_done_there(rocket):
    position, velocity, acceleration = rocket.point("b", NOZZLE)
    same(position, vector(rocket, "") + attitude(rocket).apply(NOZZLE - COM))
    same(position, position[0] + integral(rocket, velocity))
    same(velocity, velocity[0] + integral(rocket, acceleration))
    same(rocket["work_thrust"], integral(rocket, np.sum(attitude(rocket).apply(THRUST_B) * velocity, axis=1)))


def test_energy(rocket):
    rates, speed = vector(rocket, "", "p q r"), rocket["b_speed"]
    for name in ("b_kinetic_energy", "energy_kinetic"):
        same(rocket[name], (MASS * speed**2 + np.sum(rates @ INERTIA * rates, axis=1)) / 2)
    for name in ("b_potential_energy", "energy_potential"):
        same(rocket[name], MASS * G * rocket["b_z"])
    same(rocket["work_applied"], (vector(rocket, "") - [1, 2, 30]) @ PUSH)
    same(rocket["work_aero"], integral(rocket, -0.4 * speed**2))
    same(rocket["energy_error"], 0, 1e-6)


def test_a_braking_cars_wheels():
    changes = {"speed": 10, "bodies.car.commands.stop": {"brake": 1000}, "run.tolerance": 1e-10}
    result = roadster.simulate(car(1, changes))
    wheels = [f"car_{name}_" for name in result.scenario.bodies["car"].contacts]
    for wheel, contact in zip(wheels, result.scenario.bodies["car"].contacts.values(), strict=True):
        position, velocity, _ = result.point("car", contact.at)
        same(result[wheel + "gap"], position[:, 2])
        same(result[wheel + "normal"], -200e3 * position[:, 2] - 10e3 * velocity[:, 2], 1e-3)
        same(result[wheel + "tangential"], 1000, 1e-3)
        same(result[wheel + "rolling"], -1000, 1e-3)
        same(result.vector(wheel, "fx fy"), [-1000, 0], 1e-3)
        same(result[wheel + "fz"], result[wheel + "normal"])
    same(result.vector("car_contact_", "x y z"), sum(result.vector(wheel, "fx fy fz") for wheel in wheels))
    gripping = 4 * 1000**2 / 400e3 * (1 - np.exp(-20 * result["t"])) ** 2  # The tangential springs fill at k / c.
    same(result["energy_spring"], gripping + sum(100e3 * result[wheel + "gap"] ** 2 for wheel in wheels), 1e-6)
    paths = [result.point("car", contact.at) for contact in result.scenario.bodies["car"].contacts.values()]
    same(result["work_friction"], gripping + sum(-1000 * (at[:, 0] - at[0, 0]) for at, _, _ in paths), 1e-2)
    same(result["work_damping"], sum(integral(result, -10e3 * speed[:, 2] ** 2) for _, speed, _ in paths), 1e-4)


def test_suction_and_the_angle_along_an_arc():
    result = roadster.simulate(case("ramp", {"run.sample": 0.01}))
    ((name, arc),) = [(name, shape) for name, shape in result.scenario.surfaces.items() if shape.shape == "arc"]
    fans = [f"car_{fan}_" for fan in result.scenario.bodies["car"].fans]
    same(result.vector("car_suction_", "x y z"), sum(result.vector(fan, "fx fy fz") for fan in fans))
    outward = np.column_stack([result["car_x"] - arc.entry[0], result["car_z"] - arc.entry[2] - arc.radius])
    angle = result[f"car_{name}_angle"]
    same(np.column_stack([np.sin(angle), -np.cos(angle)]), outward / np.linalg.norm(outward, axis=1, keepdims=True))
    for fan in fans:
        sealed = result[fan + "suction"] > 0
        assert sealed.any()
        same(result[fan + "suction"][sealed], result[fan + "commanded"][sealed])
        assert result[fan + "gap"][sealed].max() <= max(f.max_gap for f in result.scenario.bodies["car"].fans.values())


def test_clearance_and_hull_load():
    wall = {"wall": {"shape": "box", "center": [5, 0, 0], "size": [1, 4, 4], "obstacle": True}}
    drifting = roadster.simulate(scene(1, {"b": {"mass": 1, "size": [1, 1, 1], "velocity": [2, 0, 0]}}, wall, 0))
    same(drifting["b_clearance"], 4 - 2 * drifting["t"])
    points = [[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
    crate = {"mass": 10, "size": [1, 1, 1], "position": [0, 0, 0.5], "hull": {"points": points}}
    assert roadster.simulate(scene(1, {"b": crate}, FLOOR))["b_hull_load"][-1] == approx(10 * G, rel=1e-4)


def test_an_impacts_record():
    result = roadster.simulate(scene(0.6, {"b": ball(mass=2, position=[3, 4, 1.1])}, FLOOR))
    impact, speed = next(event for event in result.events if event.kind == "impact"), np.sqrt(2 * G)
    assert impact[1:5] == ("impact", "b", "skin", "floor")
    expected = (speed / G, speed, 2 * 1.5 * speed, -0.75 * 2 * G, 3, 4, 0, 0, 0, 1)
    assert (impact.t, *impact[5:]) == approx(expected, abs=1e-5)
    assert result["work_impact"][-1] == approx(impact.energy)
    assert result.at([impact.t])["b_vz"] == approx([speed / 2], abs=1e-5)


def test_units_follow_from_the_laws(rocket):
    registry = pint.UnitRegistry()

    def of(name):
        return registry(rocket.unit(name if name in rocket else f"b_{name}"))

    kg, s = registry("kg"), of("t")
    force = kg * of("x") / s**2
    expected = {"vx": of("x") / s, "ax": of("vx") / s, "p": of("roll") / s, "p_dot": of("p") / s, "jet_fx": force}
    expected |= {"hx": kg * of("x") ** 2 / s, "moment_x": force * of("x"), "work_thrust": force * of("x")}
    expected |= {"thrust_impulse": force * s, "angular_impulse_x": of("hx"), "specific_force": force / kg}
    assert {name: (of(name) / unit).m_as("") for name, unit in expected.items()} == approx(dict.fromkeys(expected, 1))


def test_the_samples_change_neither_events_nor_metrics():
    fine, coarse = (roadster.simulate(case("hop", {"run.sample": sample})) for sample in (0.001, 0.7))
    assert (fine.events, fine.metrics) == (coarse.events, coarse.metrics)
    assert coarse["t"][-2:] == approx([5.6, 6])
    assert np.array_equal(fine.at(coarse["t"])["car_z"], coarse["car_z"])


def test_a_wrong_request_is_explained(rocket):
    for ask in (rocket.__getitem__, rocket.unit):
        with pytest.raises(KeyError, match="Did you mean b_speed"):
            ask("b_sped")
    for times in ([0.5, 0.1], [2.0], [-1.0], [np.nan]):
        with pytest.raises(roadster.InputError, match="rising order, from 0 to 1 s"):
            rocket.at(times)
    with pytest.raises(roadster.InputError, match="one of the bodies b"):
        rocket.point("car", [0, 0, 0])
