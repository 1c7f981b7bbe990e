"""Where a run's kept steps are stored: in memory, then in a temporary file, and beyond that not at all."""

import bisect
import copy
import os
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

IN_MEMORY = 2**25
"""Bytes of one run's steps that stay in memory."""

IN_ALL = 2**32
"""Bytes beyond which none are kept."""


Place = NDArray[np.int64] | tuple[int, int]
"""A reel itself, or where it is in the file and its length."""


class Store:
    """The memory and the file of one run, which its islands share."""

    def __init__(self) -> None:
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def put(self, reel: NDArray[np.int64]) -> Place | None:
        """None if there is no room."""
        self._bytes += reel.nbytes
        if self._bytes > IN_ALL:
            return None
        try:
            return reel if self._bytes <= IN_MEMORY else self._write(reel)
        except OSError:  # A full disk is no reason to lose the run, which can be repeated.
            return None

    def _write(self, reel: NDArray[np.int64]) -> tuple[int, int]:
        if self._file is None:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lives as long as the result
            weakref.finalize(self, self._file.close)
        start = self._file.seek(0, os.SEEK_END)  # Mapping a reel moves the position.
        reel.tofile(self._file)
        return start, len(reel)

    def get(self, place: Place) -> NDArray[np.int64]:
        if not isinstance(place, tuple):
            return place
        assert self._file
        return np.memmap(self._file, np.int64, "r", *place)

    def close(self) -> None:
        if self._file:
            self._file.close()


class Reels:
    """Stretches of a run, each of which can be played alone."""

    def __init__(self, store: Store | None = None) -> None:
        self.whole = True
        self.end = 0.0  # of the last step: infinite once the run has finished
        self._ends: list[float] = []
        self._reels: list[Place] = []
        self._store = store or Store()

    def add(self, reel: NDArray[np.int64]) -> None:
        """Store the steps up to `end`."""
        if not self.whole or (place := self._store.put(reel)) is None:
            return self.discard()
        self._reels.append(place)
        return self._ends.append(self.end)

    def fork(self) -> "Reels":
        """The same stretches, to be given an ending of their own."""
        branch = copy.copy(self)
        branch._ends, branch._reels = self._ends.copy(), self._reels.copy()
        return branch

    def discard(self) -> None:
        self.whole, self._reels, self._ends = False, [], []
        self._store.close()

    def at(self, time: float) -> NDArray[np.int64]:
        """The reel that holds a time before `end`."""
        return self._store.get(self._reels[bisect.bisect_right(self._ends, time)])

    def __iter__(self) -> Iterator[NDArray[np.int64]]:
        return map(self._store.get, self._reels)
