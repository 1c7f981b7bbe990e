"""Fuzz the lab's STL reader: any bytes must give drawable triangles or an InputError.

Needs `pip install atheris`. Run from the project's root:

    python fuzz/stl.py -max_total_time=120 -rss_limit_mb=1024 -timeout=5
"""

import struct
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["roadster.lab.uploads", "trimesh.exchange"]):
    import trimesh.exchange.stl  # noqa: F401

    from roadster.errors import InputError
    from roadster.lab.uploads import read_stl

FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1e1 0 0\nvertex 0 -2.5 0\nendloop\nendfacet\n"
SEEDS = [
    f"solid a\n{FACET}{FACET}endsolid a\n".encode(),
    f"solid\n{FACET}endsolid\nsolid b\n{FACET}endsolid".upper().encode("utf-16"),
    f"solid\n{FACET}endsolid".replace("1e1", "1e299").replace("2.5", "1e-320").encode(),
    bytes(80) + struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0),
    bytes(84) + struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0),
]


def check(data: bytes) -> None:
    try:
        with warnings.catch_warnings(action="error"):
            triangles = read_stl(data, "fuzz")
    except InputError:
        return
    assert len(triangles) > 0
    assert triangles.shape[1:] == (3, 3)
    assert np.abs(triangles).max() <= 0.5 + 1e-9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
