"""Finding the bodies of different islands that may meet.

Each body lies within a ball about its centre of mass, and in each slice of time that centre lies within a box. Two
bodies stay apart if, in every slice, their boxes are further apart than their two radii.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from roadster.orientation import Floats
from roadster.packing.model import Model

Indices = NDArray[np.intp]
Boxes = Callable[[Indices, int], Floats]
"""For some bodies and a number of slices, an array by body, slice, lower or upper corner, and axis."""

_SLICES = (16, 128, 1024)  # A pair that is not cleared by longer slices is tried with shorter ones.
_PAIRS_AT_ONCE = 512
# Bodies that come this near, as a share of their radii and in metres, share a run. That run then judges any graze.
_SPARE_SHARE, _SPARE = 0.02, 1e-4


class Groups:
    """Bodies, by number, that are known to belong together."""

    def __init__(self, count: int) -> None:
        self.labels = np.arange(count)

    def join(self, pairs: Iterable[tuple[int, int]]) -> None:
        for first, second in pairs:
            low, high = sorted(self.labels[[first, second]])
            if low != high:
                self.labels[self.labels == high] = low

    def members(self) -> list[tuple[int, ...]]:
        """In the order of their first bodies."""
        groups: dict[int, list[int]] = {}
        for body, label in enumerate(self.labels.tolist()):
            groups.setdefault(label, []).append(body)
        return list(map(tuple, groups.values()))


class Meetings:
    def __init__(self, model: Model) -> None:
        """The radius also holds the bulk, for the warning about bodies that pass through each other."""
        bodies = model.engine.records("bodies")
        reaches = model.template[[[body.word("reach"), body.word("bulk_reach")] for body in bodies]]
        self._radii = (1 + _SPARE_SHARE) * reaches.max(axis=1) + _SPARE
        self._starts = model.template[[body.words("position.start") for body in bodies]]

    def join_at_start(self, groups: Groups) -> None:
        pairs = self._suspects(np.stack([self._starts, self._starts], axis=1), np.arange(len(self._radii)), groups)
        groups.join(pairs.tolist())

    def join(self, groups: Groups, moved: Indices, boxes: Boxes) -> None:
        """Join each of the `moved` bodies to all that it may meet."""
        suspects = self._suspects(boxes(np.arange(len(self._radii)), 1)[:, 0], moved, groups)
        for first in range(0, len(suspects), _PAIRS_AT_ONCE):
            pairs = suspects[first : first + _PAIRS_AT_ONCE]
            for slices in _SLICES:
                pairs = pairs[groups.labels[pairs[:, 0]] != groups.labels[pairs[:, 1]]]
                if not len(pairs):
                    break
                own, other = boxes(pairs[:, 0], slices), boxes(pairs[:, 1], slices)
                pairs = pairs[~(_distance(own, other).min(axis=1) > self._radii[pairs].sum(axis=1))]
            groups.join(pairs.tolist())

    def _suspects(self, boxes: Floats, moved: Indices, groups: Groups) -> Indices:
        """The pairs, each once, that one box for each body does not clear."""
        found, left = [], np.ones(len(boxes), bool)
        for body in moved.tolist():
            left[body] = False
            clear = _distance(boxes[body], boxes) > self._radii[body] + self._radii
            others = np.flatnonzero(left & ~clear & (groups.labels != groups.labels[body]))
            found.append(np.column_stack([np.full_like(others, body), others]))
        return np.concatenate(found)


def _distance(first: Floats, second: Floats) -> Floats:
    """Between boxes. It is infinite from an empty one, as of a run that has failed."""
    with np.errstate(all="ignore"):
        gaps = np.maximum(first[..., 0, :] - second[..., 1, :], second[..., 0, :] - first[..., 1, :]).clip(min=0.0)
        return np.asarray(np.sqrt(np.einsum("...i,...i", gaps, gaps)))
