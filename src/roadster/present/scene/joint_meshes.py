"""What joints look like. Every size is a multiple of a gauge, the radius of a link."""

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene.meshes import Mesh, basis, box, loft, rod, sphere
from roadster.present.style import INK, STRUCTURE, WHITE, Color

STEEL: Color = (92, 103, 120)


def pin(point: Floats, axis: Floats, reach: float, gauge: float) -> list[Mesh]:
    """It stands `reach` to each side of the point, and has a light core so that it shows end on."""
    shaft, core = reach * axis, (reach + 0.2 * gauge) * axis
    caps = [rod(point + side * shaft, point + side * core, 0.6 * gauge, WHITE, 8) for side in (1, -1)]
    return [rod(point - shaft, point + shaft, 1.4 * gauge, INK, 12), *caps]


def ball(point: Floats, gauge: float) -> list[Mesh]:
    return sphere(point, 1.8 * gauge, (STEEL,), 6)


def anchor(point: Floats, outward: Floats, gauge: float) -> list[Mesh]:
    """A pedestal from the point to a plate that stands for the ground."""
    frame = basis(outward)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ frame[:2]
    foot = point + 4.5 * gauge * frame[2]
    plate = box((0, 0, 0), gauge * np.array([9, 9, 0.9]), STEEL).placed(foot, frame.T)
    return [loft(point + 0.3 * gauge * square, foot + 2.6 * gauge * square, STRUCTURE), plate]


def rail(start: Floats, end: Floats, gauge: float) -> list[Mesh]:
    """With a stop at each end."""
    frame = basis(end - start)
    stop = box((0, 0, 0), gauge * np.array([4, 4, 0.9]), STEEL)
    return [rod(start, end, 0.6 * gauge, STRUCTURE), stop.placed(start, frame.T), stop.placed(end, frame.T)]
