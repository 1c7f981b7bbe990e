"""A column of a result: its name, its unit, and how it follows from the engine's samples."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from roadster.engine.codes import FAR
from roadster.packing import vectors


class Column(NamedTuple):
    name: str
    unit: str
    words: tuple[int, ...]
    derive: Callable[..., Any] | None = None  # from the samples of those words; None takes the first as it is


def each(names: str, unit: str, words: Sequence[int]) -> Iterator[Column]:
    return (Column(name, unit, (word,)) for name, word in zip(names.split(), words, strict=True))


def derived(names: str, unit: str, words: Sequence[int], derive: Callable[..., Any]) -> Iterator[Column]:
    for index, name in enumerate(names.split()):
        yield Column(name, unit, tuple(words), lambda *values, index=index: derive(*values)[index])


def xyz(prefix: str) -> str:
    return f"{prefix}x {prefix}y {prefix}z"


def size(*components: Any) -> Any:
    return vectors.norm(components)


def finite(gap: Any) -> Any:
    return np.where(gap < 0.5 * FAR, gap, np.nan)


def to_world(R: Sequence[Any], vector_B: vectors.Vector) -> vectors.Vector:
    return vectors.apply((tuple(R[0:3]), tuple(R[3:6]), tuple(R[6:9])), vector_B)
