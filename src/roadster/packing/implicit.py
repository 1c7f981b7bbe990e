"""The implicit method's coefficients and working memory, made only for a run that turns stiff.

A step has eight points: the seven nodes of Radau IIA collocation, and a probe between two of them at which the error
is judged. Each matrix maps eight numbers to eight, and is stored by columns.
"""

import functools

import numpy as np
from numpy.polynomial import Legendre

from roadster.engine.jit.layout import LANES
from roadster.engine.model import System
from roadster.engine.model.implicit import MOST_UNKNOWNS
from roadster.orientation import Floats
from roadster.packing.arena import Arena, Record

_STAGES, _POINTS = 7, 8


def _padded(matrix: Floats) -> Floats:
    return np.pad(matrix, [(0, _POINTS - size) for size in matrix.shape])


@functools.cache
def coefficients() -> dict[str, Floats]:
    """The changes of state at the nodes fix a polynomial, and its defects are the rates less its own slopes.

    `differentiate` gives those slopes, `integrate` the changes from slopes, and `fit` the terms of `Track.dense`.
    The eigenvalues of `differentiate` are the `shifts`: one real, and three conjugate pairs. `split` takes defects
    into its eigenvectors, as four real parts and four imaginary, and `join` takes corrections back. The real
    eigenvalue has no use for its imaginary part, so that carries the probe's defect.
    """
    radau = Legendre.basis(_STAGES, [0, 1]) - Legendre.basis(_STAGES - 1, [0, 1])
    nodes = np.append(np.sort(radau.roots())[:-1], 1.0)
    points = np.append(nodes, nodes[2:4].mean())
    x = Legendre.identity([0, 1])
    shapes = [Legendre.fromroots(np.append(np.delete(nodes, node), 0.0), [0, 1]) for node in range(_STAGES)]
    shapes = [shape / shape(node) for shape, node in zip(shapes, nodes, strict=True)]
    values = np.vstack([np.eye(_STAGES), [shape(points[-1]) for shape in shapes]])
    slopes = np.transpose([shape.deriv()(points) for shape in shapes])
    terms = np.transpose([(x ** (1 + term // 2) * (1 - x) ** ((term + 1) // 2))(nodes) for term in range(_STAGES)])

    roots, vectors = np.linalg.eig(slopes[:-1])
    chosen = np.argsort(roots.imag)[_STAGES // 2 :]
    into, back = np.linalg.inv(vectors)[chosen], values @ vectors[:, chosen] * np.where(roots[chosen].imag, 2, 1)
    split, join = _padded(np.vstack([into.real, into.imag])), np.hstack([back.real, -back.imag])
    # Scaled so that a fast mode which the step passes over shows at its full size.
    split[LANES], join[:, LANES] = np.append(-values[-1], 1.0) / (1.0 - values[-1].sum()), 0.0
    matrices = {"differentiate": slopes, "integrate": values @ np.linalg.inv(slopes[:-1]), "fit": np.linalg.inv(terms)}
    matrices |= {"split": split, "join": join}
    shifts = np.append(roots[chosen].real, roots[chosen].imag)
    return {"nodes": points, "shifts": shifts} | {name: _padded(each).T.ravel() for name, each in matrices.items()}


def make_systems(count: int, tracks: int) -> Floats:
    """A row for each system, with room for so many tracks. Its tables follow, and take memory only as they are used."""
    arena, size = Arena(), min(3 * tracks, MOST_UNKNOWNS)
    first = arena.reserve(count * System.words)
    for index in range(count):
        system = Record(arena, System, first + index * System.words)
        for name, values in coefficients().items():
            arena.blocks.append((system.table(name, len(values) // LANES), values))
        system.table("strands", 0, room=tracks)
        for name, length in {"solution": size, "pivots": size, "columns": size}.items():
            system.table(name, length)
        for name in ("jacobian", "factors"):
            system.table(name, size * size)
    return arena.template(arena.size)[: count * System.words].reshape(count, -1)
