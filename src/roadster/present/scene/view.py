"""The direction that a scene is seen from. Views are orthographic, so a metre is the same length all over a picture."""

from dataclasses import dataclass

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene import Scene


@dataclass(frozen=True, eq=False)
class View:
    axes: Floats  # rows: the picture's right, its up, and towards the viewer
    square: bool = False  # It faces the plane of motion, so the picture has axes to read.

    @classmethod
    def from_angles(cls, azimuth: float, elevation: float, square: bool = False) -> "View":
        """Seen from this direction, in degrees. An azimuth of -90 puts x to the right."""
        a, e = np.radians([azimuth, elevation])
        toward = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])
        right = np.array([-np.sin(a), np.cos(a), 0.0])
        return cls(np.array([right, np.cross(toward, right), toward]), square)

    def project(self, points: Floats) -> Floats:
        return points @ self.axes[:2].T

    def label(self, row: int) -> str:
        """Of the picture's axis across (0) or up (1)."""
        along = self.axes[row]
        return f"{'xyz'[along.argmax()] if along.max() > 1 - 1e-9 else ('across', 'up')[row]} [m]"


SIDE = View.from_angles(-90, 0, square=True)


def square_view(scene: Scene) -> View:
    return View.from_angles(*scene.face, square=True)


def oblique_view(scene: Scene) -> View:
    """A three-quarter view from ahead, or from behind where that looks into a ramp."""
    return View.from_angles(-115, 14) if any(prop.kind == "ramp" for prop in scene.props) else View.from_angles(-58, 20)


def best_view(scene: Scene) -> View:
    return square_view(scene) if scene.planar else oblique_view(scene)
