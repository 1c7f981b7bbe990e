"""What is drawn as a line between two moving points: rods, ropes, coils, and the links of a long chain."""

from dataclasses import dataclass

import numpy as np

from roadster.orientation import Floats
from roadster.present.scene.meshes import basis
from roadster.present.style import BODY_COLORS, INK, MUTED, Color

COLORS: dict[str, Color] = {"rod": MUTED, "rope": (150, 110, 60), "spring": INK, "link": BODY_COLORS[1]}
WIDTHS = {"rod": 0.018, "rope": 0.014, "spring": 0.007, "link": 0.012}  # over the radius of the scene
_TURNS, _ROPE_POINTS = 8, 25


@dataclass(frozen=True, eq=False)
class Cords:
    """All K of one kind."""

    kind: str
    ends: Floats  # (N, K, 2, 3)
    sizes: Floats  # (K,): a rope's length, or a coil's radius

    def segments(self, sample: int, down: Floats) -> Floats:
        """(S, 2, 3), the straight pieces that draw them at one sample."""
        ends = self.ends[sample]
        if self.kind == "rope":
            ends = _hanging(ends, self.sizes, down)
        elif self.kind == "spring":
            ends = np.array([_coil(start, end, radius) for (start, end), radius in zip(ends, self.sizes, strict=True)])
        return np.stack([ends[:, :-1], ends[:, 1:]], axis=2).reshape(-1, 2, 3)


def _hanging(ends: Floats, lengths: Floats, down: Floats) -> Floats:
    """Parabolas that sag until they are as long as the ropes. A rope has no mass, so this only shows its slack."""
    share = np.linspace(0, 1, _ROPE_POINTS)[:, None]
    chords = ends[:, :1] + share * (ends[:, 1:] - ends[:, :1])
    bow = 4 * share * (1 - share) * down
    sags = np.zeros(len(ends))
    for halving in range(1, 13):
        deeper = sags + lengths / 2**halving
        drawn = np.linalg.norm(np.diff(chords + deeper[:, None, None] * bow, axis=1), axis=2).sum(axis=1)
        sags = np.where(drawn < lengths * (1 - 1e-6), deeper, sags)
    return np.asarray(chords + sags[:, None, None] * bow)


def _coil(start: Floats, end: Floats, radius: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi * _TURNS, 10 * _TURNS + 1)
    across = basis(end - start if (end - start).any() else (0, 0, 1))[:2]
    rings = radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ across
    spine = start + np.linspace(0.12, 0.88, len(angles))[:, None] * (end - start)
    return np.vstack([start, spine[0], spine + rings, spine[-1], end])
