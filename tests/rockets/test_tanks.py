import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import roadster
from roadster.results.batch import run_batch
from roadster.scenario.tables import read_motor

G = 9.81
UPRIGHT = np.diag([1.0, -1.0, -1.0])


def scenario(body, duration=2.0, gravity=G, **tables):
    run = {"duration": duration, "sample": 0.01, "tolerance": 1e-10}
    return roadster.Scenario(run=run, world={"gravity": gravity}, bodies={"b": body}, **tables)


def fly(*arguments, **tables):
    result = roadster.simulate(scenario(*arguments, **tables))
    assert result.metrics["b"]["energy_residual"] < 1e-8
    return result


def venting(tank, at, flow, **body):
    """Two opposed nozzles at one point, which empty a tank and give no thrust."""
    nozzle = {"at": at, "tank": "fuel", "exhaust_speed": 100}
    commands = {n: {"on": [n], "thrust": [0, way * 50 * flow, 0]} for n, way in (("left", 1), ("right", -1))}
    return {"tanks": {"fuel": tank}, "thrusters": {"left": nozzle, "right": nozzle}, "commands": commands} | body


@pytest.mark.parametrize("shape", [{"size": [0.3, 0.3, 2]}, {}])
@pytest.mark.parametrize("speed", [{"exhaust_speed": 400}, {"specific_impulse": 400 / 9.80665}])
def test_the_rocket_equation(shape, speed):
    body = {"mass": 20, **shape, "tanks": {"fuel": {"mass": 30, "at": [0, 0, 0]}}}
    body |= {"thrusters": {"main": {"at": [0, 0, 1], "tank": "fuel", **speed}}}
    result = fly(body | {"commands": {"burn": {"thrust": [0, 0, -2000]}}}, 10)
    (empty,) = (event for event in result.events if event.kind == "empty")
    assert (empty.t, empty.part) == (pytest.approx(6, abs=1e-9), "fuel")
    mass = np.maximum(50 - 5 * result["t"], 20)
    assert result["b_mass"] == pytest.approx(mass, abs=1e-9)
    assert result["b_vz"] == pytest.approx(400 * np.log(50 / mass) - G * result["t"], abs=1e-7)
    assert result.metrics["b"]["propellant_used"] == 30
    assert result.metrics["b"]["peak_g"] == pytest.approx(2000 / 20 / G)
    assert not result["b_main_thrust"][601:].any()
    assert "b.fuel is empty at t = 6.000 s" in result.warnings[0]


@pytest.mark.parametrize(
    ("run", "close"),
    [
        ({"method": "implicit"}, 1e-5),
        ({"method": "rk4", "step": 0.01}, 1e-6),
        ({"method": "classroom", "step": 1e-3}, 0.1),
    ],
)
def test_every_method_burns_a_tank_dry(run, close):
    jet = {"at": [0, 0, 1], "tank": "fuel", "exhaust_speed": 100}
    body = {
        "mass": 2,
        "size": [1, 1, 2],
        "tanks": {"fuel": {"mass": 2.001, "at": [0, 0, 0.5]}},
        "thrusters": {"jet": jet},
    }
    body |= {"commands": {"burn": {"thrust": [0, 0, -200]}}}
    result = roadster.simulate(scenario(body, gravity=0).changed({f"run.{key}": value for key, value in run.items()}))
    assert result.metrics["b"]["final_speed"] == pytest.approx(100 * math.log(4.001 / 2), abs=close)
    assert result["b_mass"][-1] == pytest.approx(2, abs=1e-12)


def test_jet_damping_slows_a_tumble_by_the_nozzles_arm():
    result = fly(venting({"mass": 6, "at": [0, 0, 0]}, [-1.5, 0, 0], 2, mass=10, inertia=8, rates=[0, 1, 0]), gravity=0)
    assert result["b_q"] == pytest.approx(np.exp(-2 * result["t"] * 1.5**2 / 8), abs=1e-9)


def test_propellant_that_leaves_on_the_axis_leaves_its_spin_behind():
    tank = {"mass": 6, "at": [0.4, 0, 0], "size": [1, 0.6, 0.6]}
    result = fly(venting(tank, [-1, 0, 0], 2, mass=10, inertia=[0.5, 3, 3], rates=[4, 0, 0]))
    assert result["b_p"] * (0.5 + 0.06 * (6 - 2 * result["t"])) == pytest.approx(4 * 0.86, abs=1e-8)
    assert result["b_hx"] == pytest.approx(4 * 0.86, abs=1e-8)


LUMPS = {
    "one": (5.0, np.array([0.6, -0.2, 0.1]), np.array([0.5, 0.3, 0.2])),
    "two": (3.0, np.array([-0.4, 0.3, 0.3]), None),
}
NOZZLES = {
    "one": (np.array([-1.0, 0.1, 0.0]), np.array([90.0, 4, -6]), 60),
    "two": (np.array([0.2, 0.5, -0.3]), np.array([0, -8.0, 9]), 15),
}
DRY, DRY_COM, DRY_INERTIA = 8.0, np.array([0.1, 0.0, -0.05]), np.diag([1.0, 2.0, 2.5])
LOPSIDED = {
    "mass": DRY, "com": DRY_COM, "inertia": DRY_INERTIA, "position": [0, 0, 5], "attitude": [0, 0, 0],
    "tanks": {name: {"mass": mass, "at": at, "size": size} for name, (mass, at, size) in LUMPS.items()},
    "thrusters": {f"jet_{name}": {"at": at, "tank": name, "exhaust_speed": u} for name, (at, _, u) in NOZZLES.items()},
    "commands": {name: {"on": [f"jet_{name}"], "thrust": thrust} for name, (_, thrust, _) in NOZZLES.items()},
}  # fmt: skip


def particles(t):
    """The lopsided body as point masses, and how fast each loses mass to which nozzle."""
    second = np.trace(DRY_INERTIA) / 2 - np.diag(DRY_INERTIA)
    found = [
        (DRY / 6, DRY_COM + way * arm, 0.0, DRY_COM) for arm in np.diag(np.sqrt(3 * second / DRY)) for way in (1, -1)
    ]
    for name, (mass, at, size) in LUMPS.items():
        nozzle, thrust, speed = NOZZLES[name]
        flow, arms = np.linalg.norm(thrust) / speed, np.diag(np.zeros(3) if size is None else size / 2)
        found += [((mass - flow * t) / 6, at + way * arm, flow / 6, nozzle) for arm in arms for way in (1, -1)]
    return found


def skew(v):
    return np.cross(np.eye(3), v)


def by_particles(times, rates, pivot=None):
    """Newton's law summed over particles and their streams, about the body's origin or a fixed pivot."""
    about = np.zeros(3) if pivot is None else pivot

    def slope(t, y):
        R, w = Rotation.from_quat(y[6:10]).as_matrix(), y[10:]
        matrix, load = np.zeros((6, 6)), np.zeros(6)
        forces = [(at, thrust) for at, thrust, _ in NOZZLES.values()]
        for mass, at, flow, nozzle in particles(t):
            lever = np.hstack([np.eye(3), -skew(at - about)])
            matrix += mass * lever.T @ lever
            forces.append((at, mass * (R.T @ [0, 0, -G] - np.cross(w, np.cross(w, at - about)))))
            forces.append(((at + nozzle) / 2, -2 * flow * np.cross(w, nozzle - at)))
        for at, force in forces:
            load += np.concatenate([force, np.cross(at - about, force)])
        free = slice(0 if pivot is None else 3, 6)
        change = np.zeros(6)
        change[free] = np.linalg.solve(matrix[free, free], load[free])
        turning = np.append(y[9] * w + np.cross(y[6:9], w), -y[6:9] @ w) / 2
        return np.concatenate([y[3:6], R @ change[:3], turning, change[3:]])

    def centre(t):
        return sum(mass * at for mass, at, *_ in particles(t)) / sum(mass for mass, *_ in particles(t)) - about

    velocity = -UPRIGHT @ np.cross(rates, centre(0)) * (pivot is None)
    start = np.concatenate([[0, 0, 5] - UPRIGHT @ centre(0), velocity, [1, 0, 0, 0], rates])
    y = solve_ivp(slope, (0, times[-1]), start, "DOP853", times, rtol=1e-10, atol=1e-10).y.T
    return y[:, :3] + Rotation.from_quat(y[:, 6:10]).apply([centre(t) for t in times]), y[:, 10:], start[:3]


@pytest.mark.parametrize("pivot", [None, np.array([0.3, 0.1, -0.8])])
def test_a_lopsided_tumble_matches_a_sum_over_particles(pivot):
    times, rates = np.linspace(0, 1.5, 4), np.array([1.0, -2.0, 0.7])
    centres, spins, point = by_particles(times, rates, pivot)
    joints = {} if pivot is None else {"ball": {"kind": "ball", "body": "b", "point": point}}
    result = fly(LOPSIDED | {"rates": rates}, 1.5, joints=joints)
    assert result.vector("b_", "x y z")[::50] == pytest.approx(centres, abs=1e-7)
    assert result.vector("b_", "p q r")[::50] == pytest.approx(spins, abs=1e-7)
    assert [result.metrics["b"][f"final_{axis}"] for axis in "xyz"] == pytest.approx(centres[-1], abs=1e-7)
    assert result["b_kinetic_energy"] == pytest.approx(result["energy_kinetic"], abs=1e-9)
    assert result["b_potential_energy"] == pytest.approx(result["energy_potential"], abs=1e-9)
    if pivot is not None:
        place, velocity, acceleration = result.point("b", pivot)
        assert np.abs([place - point, velocity, acceleration]).max() < 1e-8


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("law", [{"restitution": 0}, {"stiffness": 1e6, "damping": 3e3}])
def test_the_load_on_each_foot_follows_the_propellant(law, planar):
    feet = {
        f"{end}{side}": {"at": [x, y, 0.2], **law}
        for end, x in (("front", 1), ("rear", -1))
        for side, y in enumerate((-1, 1))
    }
    body = venting({"mass": 6, "at": [0.8, 0, 0]}, [0, 0, 0], 2, mass=10, size=[2, 2, 0.4], contacts=feet)
    result = fly(body | {"position": [0, 0, 0.2], "planar": planar}, surfaces={"floor": {"shape": "plane"}})
    left, close = 6 - 2 * result["t"][50:], 1e-7 if "restitution" in law else 1e-2
    assert (result["b_front0_normal"] + result["b_front1_normal"])[50:] == pytest.approx(
        G * (5 + 0.9 * left), abs=close
    )
    assert result["b_com_x"][50:] == pytest.approx(0.8 * left / (10 + left), abs=1e-9)
    assert np.ptp(result["b_x"] - result["b_com_x"]) < close


@pytest.mark.parametrize("planar", [False, True])
def test_once_empty_it_bounces_and_drags_like_its_dry_self(planar):
    feet = {name: {"at": [x, 0, 0.2], "restitution": 0.6} for name, x in (("front", 1), ("rear", -0.7))}
    dry = {"mass": 10, "size": [2, 1, 0.4], "contacts": feet, "planar": planar, "aero": {"drag_area": [0.5, 1, 2]}}
    push = {"push": {"force": [20, 0, 0], "start": 0.1}}
    wet = venting(
        {"mass": 6, "at": [0.8, 0, -0.1]},
        [0, 0, 0],
        120,
        **dry,
        position=[0, 0, 1],
        velocity=[0, 0, 3],
        attitude=[0, 0.3, 0],
    )
    floor = {"floor": {"shape": "plane", "friction": 0.3}}
    first = fly(wet | {"commands": wet["commands"] | push}, 2.1, surfaces=floor)
    state = {"position": "x y z", "velocity": "vx vy vz", "attitude": "roll pitch yaw", "rates": "p q r"}
    later = {key: first.vector("b_", names)[10].round(14) for key, names in state.items()}
    second = fly(dry | later | {"commands": {"push": {"force": [20, 0, 0]}}}, 2.0, surfaces=floor)
    assert sum(event.kind == "impact" for event in second.events) > 3
    for column in ("x", "z", "vx", "pitch", "q", "az", "moment_y", "specific_force", "kinetic_energy"):
        assert first[f"b_{column}"][11:] == pytest.approx(second[f"b_{column}"][1:], abs=1e-5), column
    for metric in ("touchdown_x", "touchdown_speed", "final_speed"):
        assert first.metrics["b"][metric] == pytest.approx(second.metrics["b"][metric], abs=1e-6)


def test_a_couple_alone_turns_a_body_about_its_moved_centre():
    ball = {"at": [0, 0, 0], "radius": 0.5, "rolling_resistance": 0.05, "stiffness": 1e4, "damping": 300}
    dry = {"mass": 10, "size": [1, 1, 1], "contacts": {"c": ball}, "velocity": [2, 0, 0], "position": [0, 0, 0.7]}
    wet = venting({"mass": 6, "at": [0.4, 0, 0]}, [0, 0, 0], 120, **dry) | {"position": [0.15, 0, 0.7]}
    first, second = (fly(body, 1, surfaces={"floor": {"shape": "plane"}}).metrics["b"] for body in (wet, dry))
    assert (first["final_x"], first["pitch_turns"]) == pytest.approx(
        (second["final_x"], second["pitch_turns"]), abs=1e-6
    )


@pytest.mark.parametrize("gain", [1, 1.05])
def test_a_motor_file_fills_its_tank_and_its_curve_just_empties_it(tmp_path, gain):
    (tmp_path / "m.eng").write_text("; made up\nG40 29 120 P 0.05 0.1 Club\n0.1 60\n1 40\n2 0\n")
    (tmp_path / "s.toml").write_text(f"""
        run = {{ duration = 3, tolerance = 1e-10 }}
        world.gravity = 0
        [bodies.b]
        mass = 0.5
        tanks.grain = {{ motor = "m.eng", at = [0, 0, 0] }}
        thrusters.motor = {{ at = [0, 0, 0], tank = "grain", gain = {gain} }}
        commands.burn = {{ thrust = [1, 0, 0], curve = "m.eng" }}""")
    loaded = roadster.load(tmp_path / "s.toml")
    result = roadster.simulate(loaded)
    assert [event.t for event in result.events if event.kind == "empty"] == pytest.approx([2], abs=1e-4)
    assert result.metrics["b"]["final_speed"] == pytest.approx(gain * 68 / 0.05 * math.log(1.1), abs=1e-6)
    assert not result.warnings
    (tmp_path / "m.eng").unlink()
    (tmp_path / "s.toml").write_text(loaded.to_toml())
    assert roadster.load(tmp_path / "s.toml") == loaded


def test_a_comma_in_a_motors_mass_is_its_decimal_mark(tmp_path):
    (tmp_path / "m.eng").write_text("L900 75 500 P 1,250 2,500 Club\n0,5 900\n3 0\n")
    assert read_motor(tmp_path / "m.eng") == (1.25, 1350)


def test_feedback_allows_for_the_mass_and_its_centre():
    jets = {
        f"jet{n}": {"at": [x, y, 0], "tank": "fuel", "exhaust_speed": 150, "limit": 4000}
        for n, (x, y) in enumerate([(1, 0), (-1, 1), (-1, -1)])
    }
    body = {"mass": 100, "size": [2, 2, 1], "position": [0, 0, 30], "thrusters": jets}
    body |= {"tanks": {"fuel": {"mass": 200, "at": [0.5, 0.2, 0]}}}
    body |= {"control": {"lag": 0.01, "descent": {"height": 25, "speed": 1, "deceleration": 2}}}
    result = roadster.simulate(scenario(body, 12).changed({"run.tolerance": 1e-7}))
    assert result["b_mass"][-1] < 150
    assert result["b_vz"][-1] == pytest.approx(-1, abs=0.005)
    assert result.metrics["b"]["max_tilt"] < 1e-3


def test_a_formula_reads_the_mass_and_hovers():
    body = {"mass": 5, "size": [1, 1, 1], "tanks": {"fuel": {"mass": 5, "at": [0, 0, 0]}}, "velocity": [1, 0, 0]}
    body |= {"thrusters": {"jet": {"at": [0, 0, 0], "tank": "fuel", "exhaust_speed": 50}}}
    body |= {"commands": {"hover": {"thrust": [0, 0, "= -9.81 * b_mass + 3 * b_z"]}}}
    body |= {"measures": {"least": {"min": "= b_kinetic_energy"}, "left": {"final": "= b_fuel_propellant"}}}
    metrics, mass = fly(body).metrics["b"], 10 * math.exp(-2 * G / 50)
    assert (metrics["final_z"], metrics["left"], metrics["least"]) == pytest.approx((0, mass - 5, mass / 2), abs=1e-8)


def test_verify_balances_the_books_of_a_body_that_burns_and_is_released():
    joint = {"kind": "ball", "body": "b", "point": [0.2, 0.1, 6], "commands": {"go": {"release": True, "start": 1}}}
    tumble = scenario(LOPSIDED | {"rates": [1, -2, 0.7]}, 3.5, joints={"ball": joint})
    found = roadster.verify(tumble.changed({"run.tolerance": 1e-8}))
    assert found.passed, found.text()
    assert all(item.error < 1e-3 * item.limit for item in found.findings if item.check in ("momentum", "energy"))


def test_a_fit_follows_the_centre_of_mass(tmp_path):
    jets = LOPSIDED["thrusters"] | {"jet_one": LOPSIDED["thrusters"]["jet_one"] | {"exhaust_speed": "= speed"}}
    truth = scenario(LOPSIDED | {"thrusters": jets}, 1, parameters={"speed": {"value": 60, "min": 30, "max": 120}})
    roadster.simulate(truth).save(tmp_path)
    found = roadster.fit(truth.with_parameters({"speed": 80}), [tmp_path], ["speed"])
    assert found.scenario.parameters["speed"].value == pytest.approx(60, rel=1e-4)


def test_runs_that_land_on_springs_do_not_feel_their_neighbours():
    feet = {f"foot{n}": {"at": [x, 0, 0.2], "stiffness": 1e4, "damping": 20} for n, x in enumerate((1, -1))}
    body = venting(
        {"mass": 30, "at": [0.5, 0, 0]}, [0, 0, 0], 20, mass=10, size=[2, 1, 0.4], contacts=feet, planar=True
    )
    body |= {"position": [0, 0, "= height"], "velocity": [1, 0, 0]}
    study = scenario(body, parameters={"height": "1 m"}, surfaces={"floor": {"shape": "plane"}})
    study, heights = study.changed({"run.tolerance": 1e-6}), np.array([0.2, 30, 0.3, 0.25, 0.4, 30, 0.5])
    batch = run_batch(study, stated={"height": heights}).metrics["b"]["final_x"]
    assert list(batch) == [
        roadster.simulate(study.with_parameters({"height": h})).metrics["b"]["final_x"] for h in heights
    ]


def test_each_run_of_a_batch_is_that_run_alone():
    tanks = LOPSIDED["tanks"] | {"one": LOPSIDED["tanks"]["one"] | {"mass": "= fuel"}}
    body = LOPSIDED | {"tanks": tanks, "requirements": {"propellant_used": {"max": "3 kg"}}}
    study = scenario(body, parameters={"fuel": "5 kg"}, joints={"rod": {"kind": "rod", "body": "b"}})
    fuels = np.array([0.0, 0.5, 1, 2, 3, 5])
    batch = run_batch(study, stated={"fuel": fuels})
    for run, fuel in enumerate(fuels):
        alone = roadster.simulate(study.with_parameters({"fuel": fuel}))
        assert batch.metrics["b"]["final_x"][run] == alone.metrics["b"]["final_x"]
        assert batch.passed[run] == alone.passed == (fuel <= 1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"thrusters.jet_one.tank": "won"}, "is not a tank of this body"),
        ({"thrusters.jet_one.exhaust_speed": False}, "how fast it empties"),
        ({"thrusters.jet_one.tank": False}, "no meaning without a tank"),
        ({"tanks.one.mass": False}, "Give the mass of propellant"),
        ({"tanks.one.mass": "-1 kg"}, "too small"),
        ({"tanks.one.motor": __file__}, "states no mass of propellant"),
        ({"inertia": False}, "hold all its inertia"),
    ],
)
def test_faults_are_named(change, words):
    with pytest.raises(roadster.InputError, match=words):
        scenario(LOPSIDED).changed({f"bodies.b.{key}": value for key, value in change.items()})
