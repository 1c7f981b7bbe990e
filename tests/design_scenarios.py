"""Small scenarios with closed forms, for the tests of designs and studies."""

import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

import roadster
from roadster.cli import app

CASES = Path(__file__).parent / "cases"

# In free space: final_x = offset + force / mass * burn * (4 - burn / 2).
SLED = """
format = 1
run = { duration = 4 }
world = { gravity = 0 }
parameters = { mass = "10 kg", force = "10 N", burn = "1 s", offset = "0 m" }

[bodies.sled]
mass = "= mass"
size = [1, 1, 1]
position = ["= offset", 0, 0]
thrusters.jet = { at = [0, 0, 0] }
commands.push = { duration = "= burn", thrust = ["= force", 0, 0] }
requirements.final_x = { min = 3, max = 4 }

[design]
minimize = "sled.thrust_impulse"
vary = { force = { min = 1, max = 20 }, burn = { min = 0.1, max = 4 } }

[scatter]
offset = { sd = 0.25 }
"""

# Thrown from the ground: it lands at speed^2 sin(2 angle) / g, as fast as it rose.
THROW = """
format = 1
run = { duration = 3 }
parameters = { speed = "10 m/s", angle = "45 deg" }
surfaces.ground = { shape = "plane" }

[bodies.ball]
mass = 1
size = [0.02, 0.02, 0.02]
planar = true
velocity = ["= speed * cos(angle)", 0, "= speed * sin(angle)"]
contacts.point = { at = [0, 0, 0], stiffness = 1e4, damping = 200 }
requirements.touchdown_x = { min = 9.9, max = 10.1 }

[design]
minimize = "ball.touchdown_speed"
vary = { speed = { min = 1, max = 15 }, angle = { min = "5 deg", max = "85 deg" } }

[scatter]
speed = { min = 9, max = 11 }
"""


def saved(folder: Path, text: str, name: str = "sled") -> Path:
    path = folder / f"{name}.toml"
    path.write_text(text, encoding="utf-8")
    return path


def loaded(folder: Path, text: str = SLED, changes: dict | None = None) -> roadster.Scenario:
    return roadster.load(saved(folder, text)).changed(changes or {})


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def started(*words) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-m", "roadster", *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
