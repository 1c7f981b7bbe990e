"""A study's rows, held by column: in memory while they are few, and in a temporary file beyond that."""

import io
import tempfile
import threading
import weakref
import zlib
from itertools import chain
from typing import IO, Any

import numpy as np

from roadster.analysis.study.plan import Block
from roadster.files import checksum
from roadster.orientation import Floats
from roadster.results.folder import exact_bytes

IN_MEMORY = 64 * 2**20  # bytes
_WORD = 8


class Table:
    def __init__(self, names: tuple[str, ...], room: int) -> None:
        self.count = 0
        self.causes = {"": 0}  # each text's code
        self._places = {name: _WORD * room * index for index, name in enumerate((*names, "cause"))}
        self._lock = threading.Lock()
        self._file: IO[bytes] = io.BytesIO()
        if _WORD * room * len(self._places) > IN_MEMORY:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the table)
            weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        names = tuple(self._places)[:-1]
        numbers = np.stack([self.column(name) for name in names])
        return Table, (names, self.count), Block(0, numbers, list(self.causes), self.column("cause").astype(np.intp))

    def __setstate__(self, rows: Block) -> None:
        self.append(rows)

    def append(self, block: Block) -> None:
        codes = np.array([self.causes.setdefault(text, len(self.causes)) for text in block.causes], dtype=float)
        with self._lock:
            for place, values in zip(self._places.values(), (*block.numbers, codes[block.codes]), strict=True):
                self._file.seek(place + _WORD * self.count)
                self._file.write(values.tobytes())
        self.count += len(block.codes)

    def column(self, name: str, most: int | None = None) -> Floats:
        """A read-only copy of a column, or of its first rows."""
        with self._lock:
            self._file.seek(self._places[name])
            return np.frombuffer(self._file.read(_WORD * min(self.count, most or self.count)))

    def checksum(self, rows: int) -> str:
        """Of the values in the first rows."""
        # A cause's code depends on how the runs fell into blocks, so its text stands in for it.
        texts = np.array([zlib.crc32(text.encode()) for text in self.causes], dtype=float)
        numbers = (self.column(name, rows) for name in tuple(self._places)[:-1])
        return checksum(map(exact_bytes, chain(numbers, [texts[self.column("cause", rows).astype(int)]])))
