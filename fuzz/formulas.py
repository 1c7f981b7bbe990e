"""Fuzz formulas, of the parameters and of the state, and numbers with units."""

import ast
from random import Random

from campaign import fuzz, use_file
from edits import Table, change_method, other_number, places, toml_editor

from roadster.scenario.formulas import FUNCTIONS, is_formula
from roadster.scenario.units import COMMON_UNITS

SEED = b"""
run = { duration = 0.4, sample = 0.02 }
parameters = { mass = "2 kg", angle = "3 deg", free = "= 2 * angle", shove = 0 }
inputs.shove = [[0, 1], [0.2, -3]]
surfaces.floor.shape = "plane"

[bodies.probe]
mass = "= mass"
size = [1, 1, 1]
position = ["= 1 * free", 0, 0.7]
rates = [1, 2, 0]
contacts.foot = { at = [0, 0, 0], radius = 0.5, restitution = 0.5 }
thrusters.jet = { at = [0.1, 0, 0], limit = 30 }
events.turn = { when = "= probe_vz < -1 and t > 0.1" }
events.low = { when = "= probe_z < 0.1", stop = true }
commands.push = { force = [0, "= 1 * shove", 0] }
commands.hold = { after = "turn", thrust = ["= 1 * t", 0, "= max(-9, min(9, 4 * probe_vz))"] }
commands.twist = { torque = [0, "= -2 * probe_q", 0], edge = 0.1 }
measures.top = { max = "= probe_az" }
measures.way = { integral = "= probe_speed" }
measures.then = { value = "= t", at = "turn" }
measures.hit = { value = "= probe_vz", at = "impact" }
measures.last = { final = "= probe_z" }
"""
ARM = b"""
[bodies.arm]
mass = 1
size = [1, 0.1, 0.1]
position = [5, 0, 3]
measures.least = { min = "= elbow_velocity" }
requirements.least = { max = 1000 }

[joints.elbow]
kind = "hinge"
body = "arm"
point = [4.5, 0, 3]
axis = [0, 1, 0]
"""
DRIVES = [b'commands.drive.effort = "= -4 * elbow_position"', b'commands.drive.speed = "= 2 * cos(5 * t)"']
COLUMNS = "x z vx vz pitch yaw tilt speed q qw az kinetic_energy foot_normal foot_gap"
NAMES = ["t", "t", "pi", "mass", "angle", "nominal(mass)", "shove", "elbow_position", "elbow_velocity", "energy"]
NAMES += [f"probe_{column}" for column in COLUMNS.split()]
SIGNS = ["+", "-", "*", "/", "%", "**", "<", ">=", "and", "or", "and not"]


def formula(rng: Random, names: list[str], depth: int) -> str:
    """Well formed. The bare factors hide dimensions, so that it gets as far as the engine."""
    form = rng.randrange(4) if depth else 0
    if form == 0:
        name = rng.choice(names)
        return rng.choice([name, f"(1 * {name})", f"(30 * {name})", f"({other_number(2, rng)!r})"])
    if form == 1:
        name = rng.choice(sorted(FUNCTIONS))
        count = 2 if name == "atan2" else rng.choice([2, 2, 3, 12]) if name in ("min", "max", "hypot") else 1
        return f"{name}({', '.join(f'1 * {formula(rng, names, depth - 1)}' for _ in range(count))})"
    return f"(1 * {formula(rng, names, depth - 1)} {rng.choice(SIGNS)} {formula(rng, names, depth - 1)})"


def change_formula(document: Table, rng: Random) -> None:
    """One of its terms is replaced, or becomes part of a larger."""
    holder, key = rng.choice([(holder, key) for holder, key in places(document) if is_formula(holder[key])])
    text = holder[key][1:].strip()
    try:
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.BinOp | ast.Call | ast.Compare)]
    except SyntaxError:
        nodes = []
    start, end = rng.choice([(0, len(text)), *((node.col_offset, node.end_col_offset) for node in nodes)])
    names = ["mass", "angle", "pi"] if key in ("mass", "free") else NAMES
    names = [name for name in names if "joints" in document or not name.startswith("elbow")]
    new = formula(rng, [*names, *[f"({text[start:end]})"] * (len(names) // 2)], rng.randint(1, 3))
    holder[key] = f"= {text[:start]}(1 * {new}){text[end:]}"


def scribble(document: Table, rng: Random) -> None:
    words = [*FUNCTIONS, *COMMON_UNITS, *SIGNS, *"()[],.^ =#2\u00b2\u00b0\u00b7", "mass", "1e308", "slug", "degC"]
    document["parameters"]["free"] = rng.choice(["", "=", "1 "]) + "".join(rng.choices(words, k=rng.randint(1, 6)))


if __name__ == "__main__":
    seeds = [SEED, *(SEED + ARM + drive for drive in DRIVES)]
    fuzz("case.toml", use_file, seeds, toml_editor(seeds, *[change_formula] * 12, scribble, change_method))
