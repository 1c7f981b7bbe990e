"""Fuzz tyre files (.tir). Each that is accepted goes on wheels that roll, skid and stand still."""

from pathlib import Path

from campaign import TESTS, fuzz, use
from edits import text_editor

import roadster
from roadster.engine.magic_names import COEFFICIENTS

SAMPLE = (TESTS / "wheels" / "made-up.tir").read_bytes()
UNSTATED = "".join(f"{name} = {usual or 0}\n" for name, usual in COEFFICIENTS.items() if name.encode() not in SAMPLE)
SEEDS = [
    SAMPLE,
    SAMPLE + UNSTATED.replace("= 0\n", "= 0.001\n").encode(),
    SAMPLE.replace(b"'PAC2002'", b"'USER'\nFITTYP = 6").replace(b"'LEFT'", b"'RIGHT'").replace(b"= 14", b"= 3", 1),
    SAMPLE + b"IP = 2e5\nIP_NOM = 2e5\nPPX1 = 1\nLFZO = 0.9\nPKX3 = 0.2\nPDY3 = 2\nRHX1 = 0.01\nREX1 = 0.5\n",
]
WORDS = ["mm", "inch", "kN", "lbf", "deg", "ms", "MF_52", "MF_05", "SYMMETRIC"]


def check(path: Path) -> None:
    wheel = {"at": [0, 0, 0], "radius": 0.3, "stiffness": 2e5, "wheel": True, "tyre": str(path)}
    spinning = wheel | {"spin_inertia": 1}
    wheels = {"locked": spinning | {"spin": 0}, "free": wheel | {"at": [1, 0, 0]}}
    body = {"mass": 400, "inertia": 100, "attitude": [0.1, 0, 0]}
    bodies = {
        "car": body | {"position": [0, 0, 0.28], "velocity": [10, 1, 0], "contacts": wheels},
        "parked": body | {"position": [0, 5, 0.28], "contacts": {"wheel": spinning}},
    }
    run = {"duration": 0.05, "sample": 0.01}
    use(roadster.Scenario(run=run, surfaces={"road": {"shape": "plane"}}, bodies=bodies), path.parent)


if __name__ == "__main__":
    fuzz("fuzz.tir", check, SEEDS, text_editor(SEEDS, WORDS))
