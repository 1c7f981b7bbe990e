"""What an element's Python half provides, and what it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from roadster.engine.codes import FAR
from roadster.engine.jit.layout import Struct
from roadster.engine.registry import ELEMENTS
from roadster.errors import InputError
from roadster.packing import vectors
from roadster.packing.arena import Names, Record

if TYPE_CHECKING:
    from roadster.analysis.derive.loads import Laws
    from roadster.elements.column import Column
    from roadster.results.summary import Event
    from roadster.scenario import Body, Scenario
    from roadster.scenario.mechanism.start import Start
    from roadster.scenario.section import Section

Read = Callable[[Record, str, int], Any]
"""Gives some numbers that `Site.kept` asked for, at the end of a run: from a record, a path and their count."""


class Part(NamedTuple):
    record: Record
    keys: Any  # its table of the scenario. When packing, any number may be an array over runs.
    body: str  # the name of the body that it acts on


class Arrow(NamedTuple):
    """A force to draw on a body."""

    label: str
    columns: str  # what their names are before the x, y or z; "" for all that other arrows leave of the total
    at: vectors.Vector | None  # measured like any `at`; None is the centre of mass
    kind: str = ""  # a colour of `style.FORCE_COLORS`, if not that of the element's total


class Site:
    """One element on one body, or on the scenario as a whole: its records, and what the engine must do with them."""

    def __init__(self, element: Element, packer: Packer, name: str) -> None:
        self.element, self.packer, self.name = element, packer, name  # the body's name, or "" for the scenario
        self.parts: dict[str, Part] = {}
        self.on_body: dict[str, list[Part]] = {}  # the parts that act on each body
        self.listed: list[Record] = []  # what the engine's hooks are called for
        self.states: list[Record] = []  # tracks that forces depend on
        self.integrals: list[Record] = []  # and those that they do not
        self.guards: list[Record] = []
        self.gauges: list[Record] = []
        self.state_columns: list[str] = []  # the columns by which a linear model names its states
        self.state_words: list[int] = []  # what commands may read besides tracks, as it is known before any force
        self.kept: list[int] = []  # words to copy out when a run ends

    @property
    def body(self) -> Body:
        return self.packer.scenario.bodies[self.name]

    @property
    def owner(self) -> Record:
        return self.packer.bodies[self.name]

    def add(self) -> Record:
        """A new record of the element's own kind, for the engine's hooks."""
        arena, struct = self.packer.engine.arena, self.element.struct
        self.listed.append(record := Record(arena, struct, arena.reserve(struct.words)))
        return record

    def add_parts(self, within: Record | None = None, table: str = "") -> Iterable[Part]:
        """A record for each part: for the hooks, or else as a table `within` another record.

        The fields `name`, `owner`, `other` (from the key `to`) and `arm_B` (from `at`) are filled where it has them.
        """
        packer, element = self.packer, self.element
        parts = element.parts(self.body if self.name else packer.scenario)
        records = within.add_records(table, len(parts)) if within else [self.add() for _ in parts]
        for record, (name, keys) in zip(records, parts.items(), strict=True):
            body, fields = self.name or keys.body, record.struct.fields
            values: dict[str, Any] = {"name": packer.names.number(name)} if "name" in fields else {}
            if "owner" in fields:
                values["owner"] = packer.bodies[body]
            if "other" in fields:
                values["other"] = packer.bodies[keys.to] if keys.to else packer.engine["world"]
            if "arm_B" in fields and "at" in keys.__dict__:
                values["arm_B"] = vectors.subtract(keys.at, packer.centres[body])
            self.parts[name] = Part(record.set(**values), keys, body)
            for end in (body, keys.to) if element.of_scenario else (body,):
                self.on_body.setdefault(end, []).append(self.parts[name])
        return self.parts.values()


class Packer(NamedTuple):
    """What all sites share."""

    scenario: Scenario
    nominal: Scenario  # what controllers believe
    engine: Record
    bodies: Mapping[str, Record]
    centres: Mapping[str, vectors.Vector]  # of mass, measured like `at`
    start: Start  # the mechanisms, assembled
    names: Names


class Element:
    """A kind of part, and all that Python does with it. Its file holds one of these as `ELEMENT`."""

    key: ClassVar[str]  # of the table of its parts
    path: tuple[str, ...]  # the keys that lead to them, if not that alone; none if they have no columns of their own
    section: ClassVar[type[Section]]  # the keys of one part
    of_scenario: ClassVar = False
    """Whether the table is the scenario's and not a body's. Its parts then have the keys `body` and `to`."""
    noun: ClassVar = ""  # for a part that takes commands
    actions: ClassVar[Mapping[str, Any]] = {}  # the type of each key that it adds to commands
    total: ClassVar = "applied"  # its forces count toward the columns BODY_TOTAL_x, _y and _z

    def __init__(self) -> None:
        self.name = type(self).__module__.rpartition(".")[2]
        self.path = getattr(self, "path", (self.key,))
        self.number, self.entry = next(found for found in enumerate(ELEMENTS) if found[1].name == self.name)

    @cached_property
    def struct(self) -> type[Struct]:
        """Looked up when first packed, since the engine's half loads numba."""
        import_module(f"roadster.engine.elements.{self.name}")
        return Struct.declared[self.entry.record]

    def parts(self, holder: Any) -> Mapping[str, Any]:
        """Those of a body, or of the scenario."""
        parts: Mapping[str, Any] = getattr(holder, self.key)
        return parts

    def takers(self, holder: Any) -> Mapping[str, Any]:
        """The parts that take its commands."""
        return self.parts(holder)

    def is_on(self, holder: Any) -> bool:
        return bool(getattr(holder, self.key))

    def check(self, holder: Any) -> None:
        """Raise a Problem for a fault that no part can see alone."""

    def pack(self, site: Site) -> None:
        """Fill in its records, with `set` for constants and `start` for what each run must reset."""
        raise NotImplementedError

    def pack_command(self, site: Site, record: Record, command: Any) -> None:
        """Add to a command's record whatever its action needs besides a value."""

    def forces(self, site: Site, body: str) -> Iterable[tuple[Record, str, float]]:
        """The fields that hold its forces on a body, each with its sign. A part's `force` is that on its `body`."""
        for record, _, own in site.on_body.get(body, ()):
            yield record, "force", 1.0 if own == body else -1.0

    def columns(self, site: Site) -> Iterable[Column]:
        """Those named BODY_..., besides its total."""
        return ()

    def part_columns(self, part: Part) -> Iterable[Column]:
        """Those named BODY_PART_..., or PART_... for a part of the scenario. `fx`, `fy` and `fz` follow them."""
        return ()

    def notices(self, site: Site, read: Read, events: Sequence[Event]) -> Iterable[str]:
        """Warnings about a run."""
        return ()

    def arrows(self, scenario: Scenario, name: str) -> Iterable[Arrow]:
        """Its forces on a body. Unless one takes what the others leave, that is drawn at the centre of mass."""
        for label, part in self.parts(scenario if self.of_scenario else scenario.bodies[name]).items():
            if self.path and (not self.of_scenario or part.body == name):
                yield Arrow(label, f"{label}_f" if self.of_scenario else f"{name}_{label}_f", getattr(part, "at", None))

    def derive(self, laws: Laws) -> None:
        """Restate its law in SymPy, which only this may import. It shares no code with the engine's half."""
        raise InputError(
            f"{laws.scenario.name}: derive has no equations for {self.key}. Remove them to derive the rest."
        )


def gauge(peak: Record, slack: float, floor: float) -> Record:
    """Have a `Peak` follow the least value of its signal, which is returned."""
    return peak["gauge"].set(extreme=peak["extreme"].start(value=FAR), slack=slack, floor=floor)
