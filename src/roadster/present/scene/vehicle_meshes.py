"""What cars and airplanes look like. Meshes are in body axes: forward, right, down."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from roadster.orientation import Floats
from roadster.present.scene.meshes import Mesh, basis, clip, convex, face_normal, loft, rod
from roadster.present.style import Color

GLASS: Color = (44, 62, 86)
TYRE: Color = (38, 40, 45)
METAL: Color = (196, 202, 210)
UNDERSIDE: Color = (84, 88, 98)
HEADLIGHT: Color = (255, 244, 190)
TAIL_LIGHT: Color = (110, 14, 22)
FUSELAGE: Color = (150, 164, 186)

Span = tuple[float, float]
ANYWHERE: Span = (-np.inf, np.inf)


def _mirrored(half: Sequence[Sequence[float]]) -> Floats:
    points = np.array(half, dtype=float)
    return np.concatenate([points, points * [1, -1, 1]])


# The stock car fills the unit box: a lower body and a cabin, each convex.
_LOWER_BODY = _mirrored(
    [
        *[(0.5, 0.38, 0.06), (0.5, 0.38, 0.24), (0.42, 0.48, -0.03), (0.42, 0.48, 0.34), (0.2, 0.48, -0.13)],
        *[(-0.44, 0.48, -0.13), (-0.42, 0.48, 0.34), (-0.5, 0.41, -0.1), (-0.5, 0.41, 0.22)],
    ]
)
_CABIN = _mirrored([(0.2, 0.45, -0.13), (-0.42, 0.45, -0.13), (0.04, 0.34, -0.5), (-0.2, 0.34, -0.5)])


def _decals(faces: Sequence[Floats], spans: tuple[Span, Span, Span], lift: float) -> list[Floats]:
    """The parts of the faces inside a box, raised just off them."""
    patches = []
    for face in faces:
        patch = face
        for axis, (low, high) in zip(np.eye(3), spans, strict=True):
            patch = clip(clip(patch, axis, high), -axis, -low)
        if len(patch):
            patches.append(patch + lift * face_normal(face))
    return patches


def _windows(shell: Mesh, belt: float, lift: float) -> Mesh:
    """Glass between the belt line and the roof, with pillars left in paint."""
    points = shell.vertices
    top = points[:, 2].min()
    band = (top + 0.16 * (belt - top), belt)
    roof = points[points[:, 2] <= band[0]]
    rear, front, half_width = roof[:, 0].min(), roof[:, 0].max(), 0.92 * np.abs(roof[:, 1]).max()
    middle, pillar, overhang = (rear + front) / 2, 0.012 * np.ptp(points[:, 0]), 0.3 * (front - rear)
    sides = [face for face in shell.faces if abs(face_normal(face)[1]) > 0.5]
    ends = [face for face in shell.faces if abs(face_normal(face)[1]) <= 0.5]
    panes = [
        *_decals(ends, (ANYWHERE, (-half_width, half_width), band), lift),
        *_decals(sides, ((rear - overhang, middle - pillar), ANYWHERE, band), lift),
        *_decals(sides, ((middle + pillar, front + overhang), ANYWHERE, band), lift),
    ]
    return Mesh(tuple(panes), GLASS)


def _paintwork(shell: Mesh, lift: float) -> list[Mesh]:
    """The shell with a dark underside and lamps, which tell at a glance how the car lies."""
    low, high = shell.vertices.min(axis=0), shell.vertices.max(axis=0)
    length, width, height = high - low
    painted = [face for face in shell.faces if face_normal(face)[2] <= 0.7]
    underside = [face for face in shell.faces if face_normal(face)[2] > 0.7]
    meshes = [replace(shell, faces=tuple(painted)), Mesh(tuple(underside), UNDERSIDE)]
    for end, color in ((high[0], HEADLIGHT), (low[0], TAIL_LIGHT)):
        along = (end - 0.055 * length, end + 0.055 * length)
        level = shell.vertices[np.abs(shell.vertices[:, 0] - end) < 0.02 * length, 2].min()
        band = (level - 0.07 * height, level + 0.12 * height)
        lamps = [
            *_decals(painted, (along, (0.2 * width, width), band), lift),
            *_decals(painted, (along, (-width, -0.2 * width), band), lift),
        ]
        meshes.append(Mesh(tuple(lamps), color))
    return meshes


def wheel_size(size: Floats) -> tuple[float, float]:
    """The radius and the width that suit a car."""
    return min(0.29 * size[2], 0.09 * size[0]), 0.14 * size[1]


def wheel_places(size: Floats, y: float, half_width: float) -> list[float]:
    """Where across a car to draw a support, so that it shows. One on the centre line stands for a whole axle."""
    out = max(half_width - 0.4 * wheel_size(size)[1], abs(y))
    return [-out, out] if abs(y) < 0.05 * size[1] else [float(np.copysign(out, y))]


def _wheels(size: Floats, treads: Floats, half_width: float) -> list[Mesh]:
    (radius, width), meshes = wheel_size(size), []
    for x, y, z in treads:
        for across in wheel_places(size, y, half_width):
            inside, outside, cap = (
                (x, across + np.sign(across) * width * out, z - radius) for out in (-0.5, 0.5, 0.54)
            )
            meshes += [rod(inside, outside, radius, TYRE, 16), rod(outside, cap, 0.58 * radius, METAL, 12)]
    return meshes


def car(size: ArrayLike, color: Color, hull: ArrayLike | None = None, treads: ArrayLike | None = None) -> list[Mesh]:
    """A car about the centre of its box, shaped by its hull if it has one. Tyres meet the road at `treads`."""
    extent = np.asarray(size, dtype=float)
    lift = 0.001 * extent[0]
    if hull is None:
        shell, cabin = convex(_LOWER_BODY * extent, color), convex(_CABIN * extent, color)
        meshes = [*_paintwork(shell, lift), cabin, _windows(cabin, -0.16 * extent[2], lift)]
    else:
        shell = convex(hull, color)
        heights = shell.vertices[:, 2]
        meshes = [*_paintwork(shell, lift), _windows(shell, heights.min() + 0.33 * np.ptp(heights), lift)]
    if treads is None:
        treads = np.array([[0.31, 0, 0.5], [-0.31, 0, 0.5]]) * extent
    meshes += _wheels(extent, np.reshape(treads, (-1, 3)), np.abs(shell.vertices[:, 1]).max())
    return [mesh for mesh in meshes if mesh.faces]


def _panel(root: ArrayLike, normal: ArrayLike, outward: ArrayLike, reach: float, chord: float, color: Color) -> Mesh:
    """A tapered half wing or fin, which reaches from its root towards `outward`."""
    frame = basis(normal)
    tip = np.copysign(reach, frame[1] @ np.asarray(outward))
    outline = np.array([[0.35 * chord, 0, 0], [0, tip, 0], [-0.7 * chord, tip, 0], [-0.85 * chord, 0, 0]])
    ring, skin = outline if tip > 0 else outline[::-1], np.array([0, 0, 0.06 * chord])
    return loft(ring - skin, ring + skin, color).placed(root, frame.T)


def _lifting_surface(at: Floats, normal: Floats, area: float, aspect: float, color: Color) -> list[Mesh]:
    """A fin rises from its point, a wing on the centre line spreads both ways, and one off it is half of a pair."""
    if abs(normal[1]) > 0.7:
        return [_panel(at, normal, (0, 0, -1), np.sqrt(1.4 * area), np.sqrt(area / 1.4), color)]
    chord = np.sqrt(area / aspect)
    if abs(at[1]) > chord:
        along = basis(normal)[1]
        root = at - along * at[1] / (along[1] or 1.0)
        return [_panel(root, normal, (0, at[1], 0), 2 * abs(at[1]), area / (2 * abs(at[1])), color)]
    return [_panel(at, normal, (0, side, 0), aspect * chord / 2, chord, color) for side in (-1, 1)]


def airplane(size: ArrayLike, color: Color, wings: Sequence[tuple[ArrayLike, ArrayLike, float]] = ()) -> list[Mesh]:
    """An airplane about the centre of its box. `wings` are (at, normal, area); without any it gets stock ones."""
    length, span, _ = np.asarray(size, dtype=float)
    up, right = (0, 0, -1), (0, 1, 0)
    tail = min([-0.42 * length, *(np.asarray(at)[0] for at, _, _ in wings)])
    nose = min(0.5 * length, tail + 0.92 * length)
    panels = list(wings) or [((0.12 * length, 0, 0), up, 0.17 * length * span), ((tail, 0, 0), up, 0.045 * length**2)]
    if not any(abs(np.asarray(normal)[1]) > 0.7 for _, normal, _ in panels):
        panels.append(((tail, 0, 0), right, 0.028 * length**2))
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False) + np.pi / 8
    stations = ((nose, 0.015), (nose - 0.1 * length, 0.05), (nose - 0.3 * length, 0.065), (tail - 0.06 * length, 0.014))
    body = [(x, girth * length * np.cos(a), girth * length * np.sin(a)) for x, girth in stations for a in angles]
    canopy = _mirrored([(-0.13, 0.03, -0.035), (-0.22, 0.018, -0.1), (-0.3, 0.018, -0.1), (-0.46, 0.02, -0.04)])
    meshes = [convex(body, FUSELAGE), convex(canopy * length + [nose, 0, 0], GLASS)]
    largest = max(area for _, _, area in panels)
    for at, normal, area in panels:
        aspect = float(np.clip(span**2 / area, 4, 20)) if area > 0.6 * largest else 3.5
        meshes += _lifting_surface(np.asarray(at, dtype=float), basis(normal)[2], area, aspect, color)
    return meshes
