"""Each slip is refused with its file, its dotted path, its value and a remedy."""

import pytest
from scenario_samples import extended

import roadster
from roadster import InputError
from roadster.scenario import limits

CART = "bodies.cart."
FLAT = "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]"

# path, value, and words of the remedy
FIELDS = [
    (CART + "mass", "-5", "at least 0"),
    (CART + "mass", "0", "greater than 0"),
    (CART + "mass", "nan", "not finite"),
    (CART + "mass", "true", "not a number"),
    (CART + "mass", '"5 m"', "Use kg"),
    (CART + "mass", '"5 kgg"', "unknown unit"),
    (CART + "mass", '"= speed"', "dimension of m/s"),
    (CART + "mass", '"= mas"', "Did you mean mass?"),
    (CART + "mass", '"= 9^9^9"', "not finite"),
    (CART + "mass", '"= exit()"', "not a known function"),
    (CART + "masss", "1", "Did you mean mass?"),
    (CART + "inertia", "[1, 1, 5]", "sum of the other two"),
    (CART + "inertia", "[1, -1, 1]", "negative"),
    (CART + "inertia", "[[2, 1, 0], [0, 2, 0], [0, 0, 2]]", "symmetric"),
    (CART + "inertia", "[[2, 3, 0], [3, 2, 0], [0, 0, 2]]", "negative"),
    (CART + "position", "[1, 2]", "3 numbers"),
    (CART + "planar", '"yes"', "true or false"),
    (CART + "look", '"bus"', '"airplane"'),
    (CART + "forces.push", '"os.system"', "never runs code"),
    (CART + "hull.points", FLAT, "one plane"),
    (CART + "contacts.fron", "false", "Did you mean front?"),
    (CART + "contacts.rear.restitution", "1.2", "at most 1"),
    (CART + "thrusters.right.gain", "false", "no inherited value"),
    (CART + "commands.hop.on", '["lft"]', "Did you mean left?"),
    (CART + "commands.hop.on", '"left"', "square brackets"),
    (CART + "commands.hop.on", '["left", "left"]', "twice"),
    (CART + "commands.go.on", '["rear"]', "not a wheel"),
    (CART + "commands.hop.end", "0.1", "before start"),
    (CART + "commands.hop.at", "[0, 0, 0]", "only a force"),
    (CART + "commands.hop.after", '"takeof"', "Did you mean takeoff?"),
    (CART + "commands.hop.after", '"touch:frnt"', "Did you mean front?"),
    (CART + "commands.hop.after", '"seal"', "no fans"),
    (CART + "commands.go.frame", '"world"', "no meaning"),
    (CART + "commands.go.suction", "5", "no fan"),
    (CART + "control.rate", "1000000000", "updates"),
    (CART + "requirements.clearance.min", '"3 s"', "Use m"),
    (CART + "requirements.roll_turns.min", '"3 m"', "without a unit"),
    ("surfaces.road.friction", '"5 deg"', "without a unit"),
    ("surfaces.road.normal", "[0, 0, 0]", "direction"),
    ("surfaces.road.shape", '"ball"', "plane, box"),
    ("surfaces.road.joins", '"wal"', "Did you mean wall?"),
    ("world.gravity", "-9.81", "at least 0"),
    ("world.air_density", '"standart"', '"standard"'),
    ("run.duration", "1000000000", "samples"),
    ("run.duration", "19000", "GB"),
    ("run.step", "0.1", '"rk4"'),
    ("run.max_step", "1e-12", "steps"),
    ("run.tolerance", "1e-20", "at least 1e-14"),
    ("run.seed", "1.5", "whole number"),
    ("format", "2", "Upgrade"),
    ("name", '"../up"', "folder"),
    ("extend", '"x"', "Did you mean extends?"),
    ("parameters.burn", '"= 2 * burn"', "burn -> burn"),
    ("parameters.burn", '"= 1 / 0"', "not finite"),
    ("parameters.burn", '"= mass + speed"', "one dimension"),
    ("parameters.pi", "3", "reserved"),
    ("parameters.speed.max", '"3 kg"', "Use m/s"),
    ("drawn.mas", "3", "Did you mean mass?"),
    ("design.vary.burn.max", "0.1", "above min"),
    ("design.minimize", '"cart.impulse"', "thrust_impulse"),
    ("design.minimize", '"car.clearance"', "Did you mean cart?"),
    ("scatter.mass.sd", '"2 s"', "Use kg"),
    ("scatter.burn.sd", '"2 %"', "= 0.02 * burn"),
]


@pytest.mark.parametrize(("path", "value", "remedy"), FIELDS)
def test_a_bad_field(tmp_path, path, value, remedy):
    with pytest.raises(InputError) as caught:
        extended(tmp_path, f"{path} = {value}")
    assert f"child.toml: {path} = {value} " in str(caught.value)
    assert remedy in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bodies.cart = false", "bodies has no entry"),
        ("run = false", "run.duration is missing"),
        ('run.method = "rk4"', "run.step is missing"),
        ('run = { method = "rk4", step = 1e-9 }', "run.step = 1e-09 needs more than"),
        ('bodies."=1+1" = { mass = 1, inertia = 1 }', 'bodies."=1+1" is not a usable name'),
        ('bodies."a\\u001b" = { mass = 1, inertia = 1 }', 'bodies."a\\u001b" is not a usable name'),
        ("bodies.Cart = { mass = 1, inertia = 1 }", "letter case"),
        ("bodies.cart_thrust = { mass = 1, inertia = 1 }", "would repeat columns"),
        (CART + "thrusters.front.at = [0, 0, 0]", "share its columns with bodies.cart.contacts.front"),
        (CART + "contacts.nose.at = [0, 0, 0]", "no contact law"),
        (CART + "commands.idle.start = 1", "no action"),
        (CART + "commands.go = { end = 1, duration = 1 }", "together with end"),
        (CART + 'commands.go.curve = "none.csv"', "none.csv: no such file"),
        (CART + "commands.go.curve = [[1, 0], [0, 1]]", "curve[1] = [0, 1] goes back in time"),
        (CART + "aero.wings.w = { at = [0, 0, 0], area = 1, polar = [[0, 0, 0], [10, 1, 0]] }", "radians"),
        (CART + "requirements.clearence.min = 1", "Did you mean clearance?"),
        (CART + "requirements.clearance = { min = 2, max = 1 }", "below min"),
        (CART + "control.descent = { height = 1, steer = true }", "target"),
        (CART + 'velocity = [0, "2 kg", 0]', 'velocity[1] = "2 kg"'),
        (CART + "surfaces.lid = { shape = 'box', size = [1, 1, 0] }", "bodies.cart.surfaces.lid.size[2] = 0"),
        ("bodies.cart = { planar = true, velocity = [0, 1, 0] }", "x-z plane"),
        ("bodies.cart = { planar = true, rates = [1, 0, 0] }", "x-z plane"),
        ("bodies.cart = { planar = true, attitude = [0, 0, 1] }", "x-z plane"),
        ("scatter.weight.sd = 1", "scatter.weight is not a parameter"),
        ("run.duration = 5 s", 'line 2, column 18), in "run.duration = 5 s"'),
        ("run.duration = \u201c5 s\u201d", "curly quotes"),
        ("run.duration = 0,5", "with a point"),
        ("run.duration = .5", "both sides"),
        pytest.param("a = " + "[" * 5000, "too deep", id="deep list"),
        pytest.param("a." * 50_000 + "a = 1", "too deep", id="deep key"),
        pytest.param("a = " + "9" * 5000, "too deep or long", id="long number"),
        pytest.param(CART + "mass = 0x" + "f" * 5000, "not finite", id="long hexadecimal"),
    ],
)
def test_a_bad_table_or_line(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        extended(tmp_path, text)
    assert "child.toml: " in str(caught.value)
    assert message in str(caught.value)


def test_limits_on_counts(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Keep to 2,000"):
        extended(tmp_path, "\n".join(f"bodies.b{index}.mass = 1" for index in range(limits.BODIES)))
    for limit, message in (("COMMANDS", "2 commands"), ("TABLE_ROWS", "2 rows"), ("FILE_BYTES", "larger than")):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, 1)
            with pytest.raises(InputError, match=message):
                extended(tmp_path, CART + "commands.go.curve = [[0, 0], [1, 1]]")


def test_a_long_chain_of_parameters_needs_no_recursion():
    parameters = {f"p{index}": f"= p{index + 1} + 1" for index in range(2000)} | {"p2000": 0}
    scenario = roadster.Scenario(
        parameters=parameters, run={"duration": 1}, bodies={"b": {"mass": "= p0", "inertia": 1}}
    )
    assert scenario.bodies["b"].mass == 2000


def test_a_slip_on_every_line_is_reported_a_few_times(tmp_path):
    with pytest.raises(InputError) as caught:
        extended(tmp_path, "\n".join(f"bodies.cart.commands.c{index}.strat = 1" for index in range(200)))
    *faults, last = str(caught.value).splitlines()
    assert all(fault.endswith("Did you mean start?") for fault in faults)
    assert (len(faults), last) == (5, "... and there are more.")
