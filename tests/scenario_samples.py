"""A small scenario with most kinds of table, and ways to load it changed."""

from pathlib import Path

import roadster

CART = """\
format = 1

[parameters]
mass = "200 kg"
speed = { value = "36 km/h", min = 0, max = "72 km/h" }
lift = "= nominal(mass) * 9.81"
burn = 0.5

[run]
duration = "2 s"
tolerance = 1e-8

[surfaces]
road = { shape = "plane", friction = 0.8 }
wall = { shape = "box", center = [9, 0, 0.5], size = [1, 4, 1], obstacle = true }

[bodies.cart]
mass = "= mass"
size = [2, 1, 0.5]
position = [0, 0, "= 0.3 - mass * 9.81 / 4e4"]
velocity = ["= speed", 0, 0]

[bodies.cart.contacts]
front = { at = [0.8, 0, 0.3], stiffness = "20 kN/m", damping = "1 kN*s/m", wheel = true }
rear = { at = [-0.8, 0, 0.3], stiffness = "20 kN/m", damping = "1 kN*s/m" }

[bodies.cart.thrusters]
left = { at = [0, -0.5, 0], limit = "3 kN" }
right = { at = [0, 0.5, 0] }

[bodies.cart.commands]
hop = { start = 0.2, end = "= 0.2 + burn", thrust = [0, 0, "= -lift"] }
go = { duration = 1, drive = "100 N" }

[bodies.cart.requirements]
touchdown_tilt = { max = "5 deg" }

[design]
minimize = "cart.thrust_impulse"
vary.burn = { min = 0.1, max = 1 }

[scatter]
mass = { sd = "= 0.02 * mass" }
"""

# What the cart lacks, to be laid over it.
EVERYTHING = """
description = "Two lines,\\n\\"quoted\\"."
drawn.mass = 201.00000000000003
world = { air_density = "standard", gusts.side = { start = 1, duration = 1, velocity = [0, "5 knot", 0] } }
[bodies.cart]
target = [5, 0]
hull.points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, "= burn"]]
aero.wings."rüder" = { at = [-1, 0, 0], area = 0.3, polar = [["-10 deg", -1, 0.1], ["10 deg", 1, 0.1]] }
control = { after = "takeoff", turn = { angles = ["360 deg", 0, 0], duration = 1 }, descent.height = 0.3 }
commands.hop.wave.period = 0.1
commands.go.curve = [[0, 0], [0.1, 1], [0.1, 0.30000000000000004]]
commands.steer = { on = ["rüder"], deflect = "5 deg" }
requirements = { roll_turns = { min = "342 deg" }, peak_g = { max = "5 g" } }
[bodies.jack]
point_masses = [{ mass = 1, at = [1, 0, 0] }, { mass = "= mass", at = [0, 1, 0] }, { mass = 1, at = [0, 0, 0] }]
"""


def extended(folder: Path, text: str = "", **parameters):
    """Load `child.toml`, which holds `text` and extends the cart in `base.toml`."""
    (folder / "base.toml").write_text(CART, encoding="utf-8")
    (folder / "child.toml").write_text(f'extends = "base.toml"\n{text}\n', encoding="utf-8")
    return roadster.load(folder / "child.toml", parameters)
