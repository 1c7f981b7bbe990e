"""Writing the engine's records into a block of words.

A number given for a `Lanes` field may be an array, one value for each run. Such fields, and those that every run must
start from, are listed so that the engine can load them into a lane.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.engine.jit.layout import LANES, Struct, aligned, item_of, words_of
from roadster.packing.tracing import Traced, untraced

Number = Any
"""A float, or an array with one for each run."""


class Arena:
    def __init__(self) -> None:
        self.size = 0
        self.integers: dict[int, int] = {}
        self.floats: dict[int, Number] = {}
        self.constants: dict[int, Number] = {}
        self.resets: dict[int, Number] = {}
        self.varied: dict[int, NDArray[np.float64]] = {}
        self.blocks: list[tuple[int, NDArray[Any]]] = []
        self.tables: dict[int, list[Record]] = {}

    def reserve(self, words: int) -> int:
        start, self.size = self.size, self.size + aligned(words)
        return start

    def put(self, word: int, value: Any, each_run: bool) -> int:
        """Write a number, or nested tuples of them, to successive `Lanes`. Returns the word after them."""
        if isinstance(value, tuple):
            for member in value:
                word = self.put(word, member, each_run)
            return word
        if isinstance(value, np.ndarray) and value.size > 1:
            self.varied[word] = value
        else:
            numbers = self.resets if each_run else self.constants
            numbers[word] = value.item() if isinstance(value, np.ndarray) else value
        return word + LANES

    def template(self, size: int) -> NDArray[np.float64]:
        words = np.zeros(size)
        numbers = self.constants | self.resets | {word: values[0] for word, values in self.varied.items()}
        rows = np.fromiter(numbers, int) // LANES
        words.reshape(-1, LANES)[rows] = np.fromiter(map(untraced, numbers.values()), float)[:, None]
        words[list(self.floats)] = list(map(untraced, self.floats.values()))
        words.view(np.int64)[list(self.integers)] = list(self.integers.values())
        for start, block in self.blocks:
            words.view(block.dtype)[start : start + len(block)] = block
        return words

    def traced_words(self) -> dict[int, Traced]:
        numbers = (self.constants | self.resets).items()
        lanes = {word + lane: number for word, number in numbers if type(number) is Traced for lane in range(LANES)}
        return lanes | {word: number for word, number in self.floats.items() if type(number) is Traced}


class Record:
    """One of the engine's records at its place in an arena."""

    __slots__ = ("arena", "offset", "struct")

    def __init__(self, arena: Arena, struct: type[Struct], offset: int) -> None:
        self.arena, self.struct, self.offset = arena, struct, offset

    def __getitem__(self, name: str) -> "Record":
        """A record that this one contains."""
        field = self.struct.fields[name]
        return Record(self.arena, Struct.declared[field.kind], self.offset + field.offset)

    def word(self, path: str) -> int:
        """Where a field is. Dots lead into contained records."""
        name, _, rest = path.partition(".")
        return self[name].word(rest) if rest else self.offset + self.struct.fields[name].offset

    def words(self, path: str, count: int = 3) -> tuple[int, ...]:
        """Where each component of a vector or matrix is."""
        return tuple(range(self.word(path), self.word(path) + count * LANES, LANES))

    def set(self, **values: Any) -> "Record":
        arena = self.arena
        for name, value in values.items():
            kind, offset, _ = self.struct.fields[name]
            word = self.offset + offset
            if isinstance(value, Record):
                arena.integers[word] = value.offset - word
            elif kind in ("int", "bool"):
                arena.integers[word] = int(value)
            elif kind == "float":
                arena.floats[word] = value
            else:
                arena.put(word, value, each_run=False)
        return self

    def start(self, **values: Any) -> "Record":
        """Set fields that the engine changes, anew for each run. A mask starts false, as 0."""
        for name, value in values.items():
            self.arena.put(self.word(name), value, each_run=True)
        return self

    def point(self, name: str, start: int, count: int, room: int = 0) -> None:
        """Make a table field stand for items that are already placed."""
        word = self.word(name)
        self.arena.integers[word], self.arena.integers[word + 1] = start - word, count
        self.arena.integers[word + 2] = count + room

    def table(self, name: str, count: int, room: int = 0) -> int:
        """Reserve a table with room for so many more items, and return where it starts."""
        start = self.arena.reserve((count + room) * words_of(item_of(self.struct.fields[name].kind)))
        self.point(name, start, count, room)
        return start

    def add_records(self, name: str, count: int) -> list["Record"]:
        struct, start = Struct.declared[item_of(self.struct.fields[name].kind)], self.table(name, count)
        records = [Record(self.arena, struct, start + index * struct.words) for index in range(count)]
        self.arena.tables[self.word(name)] = records
        return records

    def share_records(self, name: str, records: Sequence["Record"]) -> None:
        """Make a table field stand for some adjacent records of another."""
        self.point(name, records[0].offset if records else 0, len(records))
        self.arena.tables[self.word(name)] = list(records)

    def records(self, name: str) -> list["Record"]:
        return self.arena.tables.get(self.word(name), [])

    def follow(self, name: str) -> "Record":
        """The record that a reference was set to."""
        word, struct = self.word(name), Struct.declared[item_of(self.struct.fields[name].kind)]
        return Record(self.arena, struct, word + self.arena.integers[word])

    def length(self, name: str) -> int:
        """Of a table."""
        return self.arena.integers[self.word(name) + 1]

    def add_references(self, name: str, records: Sequence["Record"], room: int = 0) -> int:
        start = self.table(name, len(records), room)
        for word, record in enumerate(records, start):
            self.arena.integers[word] = record.offset - word
        return start

    def add_values(self, name: str, values: Sequence[Any] | NDArray[Any]) -> None:
        """A table of plain numbers, or of `Lanes` or `Vec3`."""
        item, start = item_of(self.struct.fields[name].kind), self.table(name, len(values))
        if item == "float" and not isinstance(values, np.ndarray) and Traced in map(type, values):
            self.arena.floats.update(enumerate(values, start))
        elif item in ("int", "float"):
            self.arena.blocks.append((start, np.asarray(values, dtype=np.int64 if item == "int" else np.float64)))
        else:
            self.arena.put(start, tuple(values), each_run=False)


class Names(list[str]):
    """The texts that the engine refers to by number."""

    def __init__(self, fixed: Sequence[str]) -> None:
        super().__init__(fixed)
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self)
            self.append(name)
        return self._numbers[name]
