"""Small STL files, written without trimesh."""

import struct

TETRAHEDRON = [
    [(0, 0, 0), (0, 20, 0), (40, 0, 0)],
    [(0, 0, 0), (40, 0, 0), (0, 0, 10)],
    [(0, 0, 0), (0, 0, 10), (0, 20, 0)],
    [(40, 0, 0), (0, 20, 0), (0, 0, 10)],
]


def binary_stl(triangles=TETRAHEDRON, header=b"a model"):
    rows = [struct.pack("<12fH", 0, 0, 0, *a, *b, *c, 0) for a, b, c in triangles]
    return header.ljust(80) + struct.pack("<I", len(rows)) + b"".join(rows)


def text_stl(triangles=TETRAHEDRON, name="model"):
    lines = [f"solid {name}"]
    for triangle in triangles:
        corners = [f"      vertex {x} {y} {z}" for x, y, z in triangle]
        lines += ["  facet normal 0 0 0", "    outer loop", *corners, "    endloop", "  endfacet"]
    return "\n".join([*lines, f"endsolid {name}", ""]).encode()
