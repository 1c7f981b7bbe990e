"""The matrices of the equations for small changes, in the fewest coordinates."""

from collections.abc import Sequence

import numpy as np

from roadster.analysis.modes.coordinates import INNER, POSE, VELOCITY, Coordinates
from roadster.analysis.modes.differences import independent, null_space, slopes
from roadster.analysis.modes.point import Point
from roadster.orientation import Floats

_DOUBTFUL = 4.0  # An entry that is not this many times its own error is zero,
_ROUNDING, _LAST_DIGITS = 1e-11, 1e-14  # and so is one under these parts of the largest in its column and in its row.
_KEPT = 1e-7  # a sum of coordinates that changes more slowly than this, beside its terms, never changes
_ROUGH, _KINK = 1e-3, 2e-2  # of its column: an error that shows a jump, and a change of slope that shows a kink
_BEND = 1e-4  # the step of a second difference
_HAIR = 1e-7


def _tidy(matrix: Floats, error: Floats, by_column: bool = True) -> Floats:
    in_column, in_row = (np.abs(matrix).max(axis=axis, keepdims=True, initial=0.0) for axis in (0, 1))
    least = np.maximum(_ROUNDING * in_column, _LAST_DIGITS * in_row) if by_column else _ROUNDING * in_row
    return np.where(np.abs(matrix) > np.maximum(_DOUBTFUL * error, least), matrix, 0.0)


class Matrices:
    """[A B] as `rates` and [C D] as `outputs`, with each coordinate and input measured in its `sizes`."""

    def __init__(self, point: Point, outputs: Sequence[str]) -> None:
        probe, coordinates = point.probe, Coordinates(point)
        gradients = coordinates.gradients / coordinates.sizes[:, None]
        self.coordinates, self._order = list(coordinates.chosen), coordinates.order
        self.sizes = np.concatenate([coordinates.sizes, probe.units[probe.own.stop :]])
        self.values = coordinates.values(point.state[None])[0]
        # The change of state for each coordinate, and for each input.
        self.changes = np.hstack(
            [point.freedoms @ np.linalg.inv(gradients @ point.freedoms), point.constraints.driven()]
        )
        self.jumps = [bool(change.any()) for change in self.changes[: probe.own.stop, len(gradients) :].T]
        drift = point.drift(point.state[None])[0]
        self.drift = gradients @ drift
        fastest = np.argsort(-np.abs(self.drift))[:1]
        self.fastest = next(((self.coordinates[i], self.drift[i] * self.sizes[i]) for i in fastest), None)
        self.rates, self.error = slopes(lambda changes: point.drift(point.moved(changes)) @ gradients.T, self.changes)
        self.rough = self._rough(point)
        self.error += np.abs(gradients) @ point.rounding()[:, None]
        if point.doubts.accelerates:
            self.rates += self._bend(point, coordinates, drift)
            self.error += _BEND**2 * np.abs(drift).max()
        self.rates = _tidy(self.rates, self.error)
        self.outputs = np.zeros((0, len(self.sizes)))
        if outputs:
            found = slopes(lambda changes: probe.columns(point.moved(changes), outputs), self.changes)
            self.outputs = np.where(np.isfinite(found[0]), _tidy(*found, by_column=False), np.nan)
        while self._drop_unfelt() or self._drop_fixed():
            pass
        self._keep(sorted(range(len(self.coordinates)), key=lambda index: self._order[self.coordinates[index].name]))

    def _rough(self, point: Point) -> list[str]:
        """The coordinates and inputs in which the forces have a jump or a kink just here."""
        if not self.changes.size:
            return []
        scales = np.abs(self.rates).max(axis=0, initial=0.0) + 1
        rough = self.error.max(axis=0, initial=0.0) > _ROUGH * scales
        hairs = _HAIR / np.maximum(np.abs(self.changes).max(axis=0), 1.0)
        ahead, behind = (point.moved(sign * (hairs * self.changes).T) for sign in (1, -1))
        kink = np.abs(point.drift(ahead) + point.drift(behind) - 2 * point.drift(point.state[None])).max(axis=1) / hairs
        rough |= (kink > _KINK * scales) | point.probe.switches(ahead) | point.probe.switches(behind)
        names = [*(coordinate.name for coordinate in self.coordinates), *point.probe.inputs]
        return [name for name, flagged in zip(names, rough, strict=True) if flagged]

    def _bend(self, point: Point, coordinates: Coordinates, drift: Floats) -> Floats:
        """Away from a steady state, the coordinates' rates also change because the coordinates are curved."""
        size, total = np.abs(drift).max(), np.zeros(self.rates.shape)
        for sign in (1, -1):
            states = point.moved(sign * _BEND * self.changes.T)
            for way in (1, -1):
                ahead = point.probe.moved(states, np.tile(way * _BEND / size * drift, (len(states), 1)))
                total += sign * way * coordinates.values(ahead).T
        return np.asarray(total * size / (4 * _BEND**2) / coordinates.sizes[:, None])

    def _keep(self, kept: list[int], ties: Floats | None = None) -> None:
        """`ties` has the change of every old coordinate for each that is kept. Otherwise the rest are zero."""
        count, inputs = len(self.coordinates), len(self.sizes) - len(self.coordinates)
        whole = np.zeros((count + inputs, len(kept) + inputs))
        whole[:count, : len(kept)] = np.eye(count)[:, kept] if ties is None else ties
        whole[count:, len(kept) :] = np.eye(inputs)
        self.error = self.error[kept] @ np.abs(whole) + _ROUNDING * np.abs(self.rates[kept]) @ np.abs(whole) * (
            ties is not None
        )
        self.rates, self.changes = _tidy(self.rates[kept] @ whole, self.error), self.changes @ whole
        self.outputs = self.outputs @ whole
        self.coordinates, self.sizes = (
            [self.coordinates[i] for i in kept],
            self.sizes[[*kept, *range(count, count + inputs)]],
        )
        self.values, self.drift = self.values[kept], self.drift[kept]

    def _drop_unfelt(self) -> bool:
        """Leave out hidden states that nothing depends on, such as a rolling wheel's stretch along its path."""
        felt = np.abs(self.rates) > _KEPT * np.abs(self.rates).max(axis=1, keepdims=True, initial=0.0)
        felt = (felt & (np.eye(*self.rates.shape) == 0)).any(axis=0) | self.outputs.any(axis=0)
        kept = [i for i, own in enumerate(self.coordinates) if felt[i] or own.kind != INNER or own.read is None]
        if dropping := len(kept) < len(self.coordinates):
            self._keep(kept)
        return dropping

    def _drop_fixed(self) -> bool:
        """Leave out what no motion can change, such as a rolling wheel's angle less its distance over its radius."""
        places = [i for i, own in enumerate(self.coordinates) if own.kind == POSE or (own.kind == INNER and own.read)]
        places += [
            i
            for i, own in enumerate(self.coordinates)
            if own.kind != VELOCITY and i not in places and not self.rates[i].any()
        ]
        rows = self.rates[places]
        sizes = np.maximum(np.linalg.norm(rows, axis=1), _KEPT**0.5)
        sums = null_space((rows / sizes[:, None]).T, _KEPT).T if places else np.zeros((0, 0))
        if not len(sums):
            return False
        fixed = np.zeros((len(sums), len(self.coordinates)))
        fixed[:, places] = np.linalg.qr((sums * (np.abs(sums) > _KEPT) / sizes).T)[0].T
        dropped = independent(fixed.T.copy(), sorted(places, reverse=True))
        kept = [index for index in range(len(self.coordinates)) if index not in dropped]
        ties = np.eye(len(self.coordinates))[:, kept]
        ties[dropped] = -np.linalg.solve(fixed[:, dropped], fixed[:, kept])
        self._keep(kept, ties * (np.abs(ties) > _ROUNDING))
        return True
