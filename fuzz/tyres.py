"""Fuzz the reader of tyre files: any bytes must give an InputError, or a tyre that a run takes without a crash.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/tyres.py -max_total_time=120 -rss_limit_mb=2048 -timeout=60
"""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["roadster.scenario.tables", "roadster.elements.tyres"]):
    import roadster
    from roadster.scenario.tables.text import decode
    from roadster.scenario.tables.tir import parse_tir

SAMPLE = (Path(__file__).parents[1] / "tests" / "wheels" / "made-up.tir").read_text(encoding="utf-8")
SEEDS = [
    SAMPLE.encode(),
    SAMPLE.replace("'PAC2002'", "'USER'\nFITTYP = 6").replace("'meter'", "'mm'").encode("utf-16"),
    f"{SAMPLE}IP = 2e5\nIP_NOM = 2e5\nPPX1 = 1\nLFZO = 1e-3\nPKX3 = 9\nPDY3 = 90\nRHX1 = 5\nREX1 = 2\n".encode(),
]


def rolling(coefficients: object) -> roadster.Scenario:
    wheel = {"at": [0, 0, 0], "radius": 0.3, "stiffness": 2e5, "wheel": True, "spin_inertia": 1, "spin": 20}
    body = {"mass": 400, "inertia": 100, "position": [0, 0, 0.28], "velocity": [10, 1, 0], "attitude": [0.1, 0, 0]}
    body["contacts"] = {"wheel": wheel | {"tyre": {"coefficients": coefficients}}}
    run = {"duration": 0.01, "method": "rk4", "step": 0.001}
    return roadster.Scenario(run=run, surfaces={"road": {"shape": "plane"}}, bodies={"car": body})


def check(data: bytes) -> None:
    with contextlib.suppress(roadster.InputError, roadster.SolverError), warnings.catch_warnings(action="error"):
        result = roadster.simulate(rolling(parse_tir(decode(data))))
        assert np.isfinite(result.vector("car_", "vx vy vz")).all()


if __name__ == "__main__":
    check(SEEDS[0])  # compiles the engine before the clock starts
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
