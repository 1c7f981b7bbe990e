"""Where a run's kept steps are stored: in memory, then in a temporary file, and beyond that not at all."""

import bisect
import tempfile
import weakref
from typing import IO

import numpy as np
from numpy.typing import NDArray

IN_MEMORY = 2**25
"""Bytes of one run's steps that stay in memory."""

IN_ALL = 2**32
"""Bytes beyond which none are kept."""


class Reels:
    """Stretches of a run, each of which can be played alone."""

    def __init__(self) -> None:
        self.whole = True
        self.end = 0.0  # of the last step: infinite once the run has finished
        self._ends: list[float] = []
        self._reels: list[NDArray[np.int64] | tuple[int, int]] = []  # or where it is in the file, and its length
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def add(self, reel: NDArray[np.int64]) -> None:
        """Store the steps up to `end`."""
        self._bytes += reel.nbytes
        if not self.whole or self._bytes > IN_ALL:
            return self.discard()
        try:
            self._reels.append(reel if self._bytes <= IN_MEMORY else self._write(reel))
        except OSError:  # A full disk is no reason to lose the run, which can be repeated.
            return self.discard()
        return self._ends.append(self.end)

    def _write(self, reel: NDArray[np.int64]) -> tuple[int, int]:
        if self._file is None:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - it lives as long as the result
            weakref.finalize(self, self._file.close)
        start = self._file.tell()
        reel.tofile(self._file)
        return start, len(reel)

    def discard(self) -> None:
        self.whole, self._reels, self._ends = False, [], []
        if self._file:
            self._file.close()

    def at(self, time: float) -> NDArray[np.int64]:
        """The reel that holds a time before `end`."""
        reel = self._reels[bisect.bisect_right(self._ends, time)]
        if not isinstance(reel, tuple):
            return reel
        assert self._file
        return np.memmap(self._file, np.int64, "r", *reel)
