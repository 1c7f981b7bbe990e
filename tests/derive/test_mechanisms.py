"""Lagrange's equations for mechanisms: against the textbooks' in symbols, and against the engine's motion."""

import numpy as np
import pytest
import sympy as sp
from matplotlib.mathtext import MathTextParser
from mechanism_samples import Y, block, build, chain, four_bar, hinge, slider_crank
from scipy.integrate import solve_ivp
from sympy import cos, sin

import roadster

MECHANISM = "Lagrange's equations of the mechanism"
TENSOR = [[0.3, 0.02, -0.01], [0.02, 0.4, 0.03], [-0.01, 0.03, 0.5]]


def particle(position, mass=2, **keys):
    return {"mass": mass, "position": list(position), **keys}


def lump(position, **keys):
    return {"mass": 1.5, "inertia": TENSOR, "position": list(position), **keys}


def joint(kind, body, to=None, **keys):
    return {"kind": kind, "body": body, "to": to, **keys}


def symbols(derivation, names):
    known = {s.name: s for each in derivation.equations.values() for eq in each for s in eq.free_symbols}
    return [known[name] for name in names.split()]


def assert_equations(derivation, expected):
    for equation, textbook in zip(derivation.equations[MECHANISM], expected, strict=True):
        assert sp.simplify(equation.lhs - equation.rhs - textbook) == 0


def double_pendulum(**lower):
    bodies = {"upper": block((0, 0, -0.5)), "lower": block((0, 0, -1.4), **lower)}
    joints = {"a": hinge("upper", None, (0, 0, 0), position=1.1), "b": hinge("lower", "upper", (0, 0, -1), velocity=2)}
    return build(bodies, joints)


def rods(second=(0.9, 0, -1.5), **keys):
    bodies = {"one": particle((0.6, 0, -0.8)), "two": particle(second, 3, **keys)}
    return build(bodies, {"a": joint("rod", "one"), "b": joint("rod", "two", "one")})


def top():
    body = {"mass": 0.5, "inertia": [0.002, 0.002, 0.003], "attitude": [0, 0.5, 0], "rates": [0.3, 0, 20]}
    body["position"] = [-0.08 * np.sin(0.5), 0, 0.08 * np.cos(0.5)]
    return build({"top": body}, {"tip": joint("ball", "top", point=[0, 0, 0])})


def hoop(**motor):
    bodies = {"hoop": {"mass": 1, "inertia": [0.125, 0.25, 0.125]}, "bead": particle((0, 0, -0.5))}
    spindle = hinge("hoop", None, (0, 0, 0), (0, 0, 1), velocity=6, commands={"motor": {"speed": 6, **motor}})
    return build(bodies, {"spindle": spindle, "slide": hinge("bead", "hoop", (0, 0, 0), position=0.3)})


def atwood():
    bodies = {"pulley": block((0, 0, 3)), "heavy": particle((0.2, 0, 2), 3), "light": particle((-0.2, 0, 1))}
    joints = {
        "axle": hinge("pulley", None, (0, 0, 3)),
        "down": joint("slider", "heavy", axis=[0, 0, 1], follows={"joint": "axle", "ratio": -0.2}),
        "up": joint("slider", "light", axis=[0, 0, 1], follows={"joint": "axle", "ratio": 0.2, "offset": 0.1}),
    }
    return build(bodies, joints)


def test_the_double_pendulum_of_bars():
    derivation = roadster.derive(double_pendulum())
    (a, b), (ad, bd) = derivation.coordinates, derivation.velocities
    names = "thetaddot_a thetaddot_b m_upper m_lower I_yy_upper I_yy_lower d_upper d_lower l_upper g"
    add, bdd, m1, m2, I1, I2, d1, d2, l1, g = symbols(derivation, names)
    shared, k = I2 + m2 * d2**2, m2 * l1 * d2
    first = (I1 + m1 * d1**2 + m2 * l1**2 + shared + 2 * k * cos(b)) * add + (shared + k * cos(b)) * bdd
    first += -k * sin(b) * (2 * ad + bd) * bd + g * (m1 * d1 + m2 * l1) * sin(a) + g * m2 * d2 * sin(a + b)
    second = (shared + k * cos(b)) * add + shared * bdd + k * sin(b) * ad**2 + g * m2 * d2 * sin(a + b)
    assert_equations(derivation, [first, second])
    assert sp.count_ops(derivation.equations[MECHANISM][1].lhs) <= sp.count_ops(second)


def test_the_double_pendulum_of_particles_on_rods():
    derivation = roadster.derive(rods())
    (a, b), (ad, bd) = derivation.coordinates, derivation.velocities
    add, bdd, m1, m2, l1, l2, g = symbols(derivation, "thetaddot_a thetaddot_b m_one m_two l_a l_b g")
    first = (m1 + m2) * (l1 * add + g * sin(a)) + m2 * l2 * (bdd * cos(a - b) + bd**2 * sin(a - b))
    second = l2 * bdd + l1 * (add * cos(a - b) - ad**2 * sin(a - b)) + g * sin(b)
    assert_equations(derivation, [l1 * first, m2 * l2 * second])


def test_the_simple_and_the_spherical_pendulum():
    simple = build({"bob": particle((0.6, 0, -0.8))}, {"arm": joint("rod", "bob")})
    assert "thetaddot = -g*sin(theta)/l\n" in roadster.derive(simple).text()
    derivation = roadster.derive(simple.changed({"bodies.bob.velocity": [0, 1, 0]}))
    (_, theta), (phid, thetad), (m, length, g) = (
        derivation.coordinates,
        derivation.velocities,
        symbols(derivation, "m l g"),
    )
    textbook = m * length**2 * (thetad**2 + (phid * sin(theta)) ** 2) / 2 + m * g * length * cos(theta)
    assert sp.expand(derivation.lagrangian - textbook) == 0


def test_the_heavy_top():
    derivation = roadster.derive(top())
    (_, theta, _), (phid, thetad, psid) = derivation.coordinates, derivation.velocities
    m, d, across, along, g = symbols(derivation, "m d I_t I_zz g")
    twice = (across + m * d**2) * (thetad**2 + (phid * sin(theta)) ** 2) + along * (psid + phid * cos(theta)) ** 2
    assert sp.expand(derivation.lagrangian - twice / 2 + m * g * d * cos(theta)) == 0


def test_atwoods_machine_has_one_coordinate():
    derivation = roadster.derive(atwood())
    (rate,), inertia = derivation.velocities, (0.1**2 + 0.3**2) / 12
    assert float(derivation.with_numbers(derivation.rates[rate])) == pytest.approx(9.81 * 0.2 / (inertia + 5 * 0.04))


def test_a_motor_is_a_constraint_on_the_bead_on_a_hoop():
    derivation = roadster.derive(hoop())
    found = [float(derivation.with_numbers(derivation.rates[u], derivation.start)) for u in derivation.velocities]
    assert found == pytest.approx([0, np.sin(0.3) * (36 * np.cos(0.3) - 9.81 / 0.5)], abs=1e-12)
    assert "tau_spindle_motor" in map(str, roadster.derive(hoop(max_effort=1)).inputs)


def test_a_loop_has_a_multiplier_for_each_equation_that_counts():
    flat = four_bar(b=(1, 0, 0), c=(4, 0, 0))  # a singular position, where one of the two is lost
    for scenario in (four_bar(), slider_crank(), flat):
        derivation = roadster.derive(scenario)
        assert (len(derivation.coordinates), len(derivation.equations["Loops and motors"])) == (3, 2)


def bricard():
    points = [(0, 0, 0), (1, 0, 0), (1, 0, -1), (1, -1, -1), (0, -1, -1), (0, -1, 0)]
    bodies = {f"b{i}": block(np.mean(points[i : i + 2], axis=0)) for i in range(5)}
    ends = [*((f"b{i}", f"b{i - 1}" if i else None) for i in range(5)), ("b4", None)]
    joints = {f"j{i}": hinge(*ends[i], points[i], np.eye(3)[2 - i % 3]) for i in range(6)}
    return build(bodies, joints).changed({"joints.j0.position": 0.3})


def pair(kind, backwards=False, **keys):
    """On an oblique joint of some kind, below a hinged body that is stated askew."""
    bodies = {"base": block((0, 0, -0.5), attitude=[0, 0.3, 0]), "load": block((0.2, 0, -1.5))}
    ends = ("base", "load") if backwards else ("load", "base")
    joints = {"a": hinge("base", None, (0, 0, 0), position=0.4, velocity=1)}
    return build(bodies, joints | {"b": joint(kind, *ends, point=[0, 0.1, -1], **keys)})


def closed_by(kind, **keys):
    """A loop that is cut at a joint of this kind: a body on a ball and a cylinder's worth of freedom."""
    bodies = {"crank": block((0, 0, 0.5)), "bar": block((1, 0, 1)), "rocker": block((2, 0, 0.5))}
    joints = {
        "a": hinge("crank", None, (0, 0, 0), velocity=1),
        "d": hinge("rocker", None, (2.5, 0, 0)),
        "b": hinge("bar", "crank", (0, 0, 1)),
        "c": joint(kind, "bar", "rocker", point=[2, 0, 1], **keys),
    }
    return build(bodies, joints)


def loaded():
    wing = {"drag_area": [0.1, 0.2, 0.3], "linear_drag": 0.2, "wings": {"w": {"at": [0, 0, 0.3], "area": 0.2}}}
    commands = {
        "fire": {"thrust": [2, 0, 1]},
        "pull": {"force": [1, 2, 3], "frame": "world", "at": [0.1, 0, 0.2]},
        "twist": {"torque": [0.1, 0.3, 0], "wave": {"period": 0.3}},
    }
    foot = {"foot": {"at": [0, 0, 0.3], "stiffness": 50, "damping": 1}}
    scenario = double_pendulum(aero=wing, commands=commands, thrusters={"jet": {"at": [0, 0, 0.3]}}, contacts=foot)
    return scenario.changed({"surfaces.floor": {"shape": "plane", "point": [0, 0, -0.2], "friction": 0}})


SLENDER = {"mass": 1, "inertia": [0.1, 0.1, 0]}
SPRUNG = {"stiffness": 5, "rest": 0.2, "damping": 0.3, "commands": {"push": {"effort": 2, "wave": {"period": 0.4}}}}
MOVING = {
    "double pendulum": double_pendulum,
    "loaded double pendulum": loaded,
    "rods": rods,
    "rods in 3D": lambda: rods(second=(0.6, 0, -1.8), velocity=[0, 1, 0]),
    "top": top,
    "hoop": hoop,
    "wavering motor": lambda: hoop(wave={"period": 2, "phase": np.pi / 2}),
    "atwood": atwood,
    "four-bar": lambda: four_bar().changed({"joints.a.position": 0.5, "joints.a.velocity": 2}),
    "massless coupler": lambda: four_bar().changed({"bodies.coupler.mass": 0, "joints.a.position": 0.5}),
    "sprung all round": lambda: four_bar().changed({f"joints.{n}.{k}": v for n in "abcd" for k, v in SPRUNG.items()}),
    "slider-crank": lambda: slider_crank().changed({"joints.bore.damping": 2, "joints.shaft.velocity": 3}),
    "bricard": bricard,
    "oblique hinge": lambda: pair("hinge", axis=[1, 2, 0], position=0.3, velocity=9, friction=0.01, **SPRUNG),
    "slider, backwards": lambda: pair("slider", True, axis=[1, 0, 2], position=0.3, **SPRUNG),
    "cylinder": lambda: pair("cylinder", axis=[0, 0, 1]),
    "universal, backwards": lambda: pair("universal", True, axis=[1, 0, 0], second_axis=Y),
    "ball": lambda: pair("ball"),
    "weld": lambda: pair("weld"),
    "spring": lambda: pair("spring", stiffness=30, damping=2, length=0.4),
    "cut at a ball": lambda: closed_by("ball"),
    "cut at a universal": lambda: closed_by("universal", axis=Y, second_axis=[1, 0, 0]),
    "cut at a cylinder": lambda: closed_by("cylinder", axis=Y),
    "cut at a slider": lambda: closed_by("slider", axis=[1, 0, 0]),
    "cut at a rod": lambda: closed_by("rod", to_point=[2.2, 0, 0.6]),
    "floating": lambda: build(
        {"hub": lump((0, 0, 0), attitude=[0.2, 0.3, 0], rates=[1, 2, 3]), "tip": particle((1, 0, 0))},
        {"a": hinge("tip", "hub", (0.5, 0, 0), (0, 0, 1), velocity=1)},
    ),
    "planar and floating": lambda: build(
        {
            "hub": lump((0, 1, 0), planar=True, attitude=[0, 0.3, np.pi], rates=[0, 2, 0]),
            "tip": lump((1, 1, 0), planar=True),
        },
        {"a": joint("ball", "tip", "hub", point=[0.5, 1, 0.2])},
    ),
    "slender bar on a ball": lambda: build(
        {"bar": SLENDER | {"position": [0, 0, -0.5], "rates": [1, 2, 0]}}, {"a": joint("ball", "bar", point=[0, 0, 0])}
    ),
    "free particle and bar": lambda: build(
        {
            "dot": particle((0, 0, 1), velocity=[1, 2, 3]),
            "bar": SLENDER | {"attitude": [0.3, 0.4, 0.5], "rates": [1, 2, 0]},
        },
        {},
    ),
}


@pytest.mark.filterwarnings("ignore:The loops through")
@pytest.mark.parametrize("case", MOVING)
def test_the_derived_motion_is_the_engines(case):
    scenario = MOVING[case]().changed({"run.duration": 0.3, "run.tolerance": 1e-11})
    derivation, result = roadster.derive(scenario), roadster.simulate(scenario)
    state = [*derivation.coordinates, *derivation.velocities]
    steps, rates = (
        [*derivation.parameters.items(), *derivation.definitions.items()],
        list(map(derivation.rates.get, state)),
    )
    function = sp.lambdify([derivation.time, state], rates, cse=lambda rates: (steps, rates))
    start = [derivation.start[symbol] for symbol in state]
    end = solve_ivp(function, (0, 0.3), start, "DOP853", rtol=1e-10, atol=1e-12).y[:, -1]
    values = dict(zip(state, end.tolist(), strict=True))
    frames = {str(equation.lhs): equation.rhs for equation in derivation.equations["Frames"]}
    for name in scenario.bodies:
        centre = derivation.with_numbers(frames.get(f"g_W_{name}", frames.get("g_W"))[:3, 3], values)
        assert [result[f"{name}_{axis}"][-1] for axis in "xyz"] == pytest.approx(list(map(float, centre)), abs=1e-7)
    kinetic = float(derivation.with_numbers(derivation.kinetic_energy, values))
    assert result["energy_kinetic"][-1] == pytest.approx(kinetic, rel=1e-6)


TIP = {"tip": {"at": [0, 0, 0.4], "restitution": 0.8}}
STRUCK = {
    "floor": lambda: double_pendulum(contacts=TIP).changed(
        {"surfaces.floor": {"shape": "plane", "point": [0, 0, -1.3], "friction": 0}}
    ),
    "limit": lambda: double_pendulum().changed({"joints.b.limits": [-0.1, 0.2], "joints.b.restitution": 0.5}),
    "limit in a loop": lambda: four_bar().changed({"joints.a.velocity": 2, "joints.a.limits": [-1, 0.2]}),
    "rope": lambda: double_pendulum().changed(
        {"joints.line": joint("rope", "lower", to_point=[-2, 0, 0], length=1.5, restitution=0.3)}
    ),
}


@pytest.mark.filterwarnings("ignore:The loops through")
@pytest.mark.parametrize("case", STRUCK)
def test_impacts_pass_through_the_joints(case):
    scenario = STRUCK[case]().changed({"run.tolerance": 1e-11})
    derivation, result = roadster.derive(scenario), roadster.simulate(scenario)
    time = next(event.t for event in result.events if event.kind in ("impact", "limit", "taut"))
    sides, (constraint, *others) = result.at([time - 1e-10, time + 1e-10]), derivation.constraints
    columns = {q: q.name.replace("theta_", "") + "_position" for q in derivation.coordinates}
    columns |= {u: u.name.replace("thetadot_", "") + "_velocity" for u in derivation.velocities}
    before = {symbol: float(sides[column][0]) for symbol, column in columns.items()}
    struck = min([constraint, *others], key=lambda each: derivation.with_numbers(each.gap, before))
    assert float(derivation.with_numbers(struck.gap, before)) == pytest.approx(0, abs=1e-8)
    after = [float(derivation.with_numbers(struck.after[u], before)) for u in derivation.velocities]
    assert [sides[columns[u]][1] for u in derivation.velocities] == pytest.approx(after, abs=1e-7)


@pytest.mark.parametrize("case", ["double pendulum", "rods", "hoop", "four-bar", "top"])
def test_every_form_of_output(case, tmp_path):
    derivation = roadster.derive(MOVING[case]())
    derivation.save(tmp_path)
    assert MECHANISM in (tmp_path / "equations.txt").read_text()
    assert r"\ddot{\theta}" in (tmp_path / "equations.tex").read_text()
    lines = derivation.key_equations()
    assert len(lines) >= 3
    for _, latex in lines:
        MathTextParser("path").parse(f"${latex}$")


def test_a_mechanism_with_no_freedom():
    derivation = roadster.derive(build({"post": block((0, 0, 1))}, {"base": joint("weld", "post")}))
    assert (derivation.coordinates, derivation.kinetic_energy) == ((), 0)
    assert "V = " in derivation.text()


def test_too_large_a_mechanism_is_refused_by_name():
    twisted = chain(12).changed({f"joints.j{i}.axis": np.eye(3)[i % 3].tolist() for i in range(12)})
    for scenario in (chain(20), twisted):
        with pytest.raises(roadster.InputError, match=r"the mechanism of b0, b1.* is too large for derive"):
            roadster.derive(scenario)
