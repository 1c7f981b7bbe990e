"""Records in one flat block of 8-byte words, declared as annotated classes.

The same declaration gives the packer its offsets and compiled code its attribute access. References are stored
relative to their own word, so a block can be copied and still be whole.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

LANES = 4
"""Runs advanced together: one AVX2 register, or two of NEON or SSE. Four cost no more than one."""

CHECKED = os.environ.get("ROADSTER_CHECKED", "") not in ("", "0")
"""Whether this is the slower build, which raises IndexError where a table would be overrun."""

if not TYPE_CHECKING:
    Lanes, Mask, Vec3, Mat3 = (type(name, (), {}) for name in ("Lanes", "Mask", "Vec3", "Mat3"))

Item = TypeVar("Item")
Ref: TypeAlias = Annotated[Item, "stored elsewhere"]
"""A field that points at a record instead of containing it."""
AnyRecord: TypeAlias = Any
"""A record whose kind only the function that it is passed to knows."""

_WORDS = {"int": 1, "bool": 1, "float": 1, "Lanes": LANES, "Mask": LANES, "Vec3": 3 * LANES, "Mat3": 9 * LANES}


class Table(Generic[Item]):
    """A run of items stored elsewhere, or inside the record when the field's value is `inline(count)`."""

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Item: ...
        def __setitem__(self, index: int, item: Item) -> None: ...
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[Item]: ...


def inline(count: int) -> Any:
    return count


class Field(NamedTuple):
    kind: str
    """The annotation as written, such as `Vec3`, `Ref[Body]` or `Table[Contact]`."""
    offset: int
    inline: int
    """Items of a table stored in place; zero for any other field."""


class Struct:
    """Base of the engine's records. Modules that declare them postpone their annotations."""

    declared: ClassVar[dict[str, "type[Struct]"]] = {}
    fields: ClassVar[dict[str, Field]]
    words: ClassVar[int]
    embedded: ClassVar = False
    """Whether every such record lies in another or in its table, so a snapshot need not follow references to it."""
    overlays: ClassVar = False
    """Whether it is a view of other records' fields. Otherwise no word may be reached as two different fields."""
    scratch: ClassVar[tuple[str, ...]] = ()
    """Fields that a snapshot leaves out: those outside the block, and large ones that no sample depends on
    or that never change.
    """

    def __init_subclass__(cls, more: dict[str, str] | None = None) -> None:
        """`more` holds further fields, as they would be annotated."""
        cls.fields, offset, kinds = {}, 0, (more or {}) | cls.__annotations__
        # Single words go last, so that every vector stays aligned to a register.
        for name, kind in sorted(kinds.items(), key=lambda pair: cls._span(*pair) % LANES > 0):
            cls.fields[name] = Field(kind, offset, getattr(cls, name, 0))
            offset += cls._span(name, kind)
        cls.words = aligned(offset)
        Struct.declared[cls.__name__] = cls

    @classmethod
    def _span(cls, name: str, kind: str) -> int:
        count: int = getattr(cls, name, 0)
        return count * words_of(item_of(kind)) if count else words_of(kind)


def aligned(words: int) -> int:
    return -(-words // LANES) * LANES


def item_of(kind: str) -> str:
    """`Contact` of `Table[Contact]` or `Ref[Contact]`."""
    return kind[kind.index("[") + 1 : -1]


def words_of(kind: str) -> int:
    if "[" in kind:
        return 1 if kind.startswith("Ref[") else 3  # where the items are, their count, and the most that fit
    return _WORDS.get(kind) or Struct.declared[kind].words
