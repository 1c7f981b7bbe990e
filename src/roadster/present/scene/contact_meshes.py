"""The shapes that a body touches with: discs, cylinders, boxes and convex shapes, sharp or rounded."""

from itertools import product

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene.meshes import Mesh, basis, convex, loft
from roadster.present.style import Color
from roadster.scenario import Contact
from roadster.scenario.geometry import corners_of

MARK: Color = (255, 214, 92)
_SIDES, _MARKED = 40, 4  # of a rim, and those within the sector that shows its spin
_DISC = 0.04  # the drawn thickness of a disc, in radii
_WAYS = np.array([way for way in product((-2, -1, 0, 1, 2), repeat=3) if 2 in np.abs(way)])


def contact_meshes(contact: Contact, color: Color) -> list[Mesh]:
    """In body axes, measured like `at`."""
    if contact.axis is not None:
        width = contact.width or _DISC * contact.radius
        return [mesh.placed(contact.at, basis(contact.axis).T) for mesh in _drum(contact.radius, width, color)]
    corners = corners_of(contact)
    if contact.radius:
        # Slight rounding, or that of many corners, needs few facets.
        fine = len(corners) <= 8 and contact.radius > 0.1 * np.ptp(corners, axis=0).max()
        ways = _WAYS if fine else _WAYS[(_WAYS % 2 == 0).all(axis=1)]
        ways = contact.radius * ways / np.linalg.norm(ways, axis=1, keepdims=True)
        corners = corners_of(contact, ways)
    return [convex(corners + contact.at, color)]


def _drum(radius: float, width: float, color: Color) -> list[Mesh]:
    """About z, with one sector marked."""
    angles = np.linspace(0, 2 * np.pi, _SIDES + 1)
    rim, half = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), np.array([0, 0, width / 2])

    def faces(first: int, last: int) -> tuple[Floats, ...]:
        sector = np.vstack([np.zeros(3), rim[first : last + 1]])
        bottom, top, _, _, *tread = loft(sector - half, sector + half, color).faces
        return bottom, top, *tread

    middle = (_MARKED + _SIDES) // 2  # Faces must be convex.
    return [Mesh(faces(_MARKED, middle) + faces(middle, _SIDES), color), Mesh(faces(0, _MARKED), MARK)]
