"""Fuzz the lab's STL reader: any bytes must give drawable triangles or an InputError."""

import struct
from pathlib import Path

import numpy as np
from campaign import fuzz
from edits import text_editor

from roadster.lab.uploads import read_stl

FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1e1 0 0\nvertex 0 -2.5 0\nendloop\nendfacet\n"
SEEDS = [
    f"solid a\n{FACET}{FACET}endsolid a\n".encode(),
    f"solid\n{FACET}endsolid\nsolid b\n{FACET}endsolid".upper().encode("utf-16"),
    f"solid\n{FACET}endsolid".replace("1e1", "1e299").replace("2.5", "1e-320").encode(),
    bytes(80) + struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0),
    bytes(84) + struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0),
]


def check(path: Path) -> None:
    triangles = read_stl(path.read_bytes(), "fuzz")
    assert len(triangles) > 0
    assert triangles.shape[1:] == (3, 3)
    assert np.abs(triangles).max() <= 0.5 + 1e-9


if __name__ == "__main__":
    fuzz("fuzz.stl", check, SEEDS, text_editor(SEEDS))
