"""Packing a scenario by rewriting the numbers in an earlier one of the same structure.

When a structure comes again with other numbers, it is packed once more with those numbers traced. From then on only
the arithmetic that they took part in is repeated. Where that could differ from a full packing, a full packing is made.
"""

import contextlib
import functools
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from roadster.engine.codes import FORCES, FORCES_AND_SPEEDS
from roadster.errors import InputError
from roadster.packing.columns import Column, all_columns, plain_columns
from roadster.packing.machine import Selection
from roadster.packing.model import Model, pack
from roadster.packing.tracing import Trace
from roadster.results.outcomes import outcome_words
from roadster.scenario import Scenario
from roadster.scenario.structure import take_apart, with_numbers

_STRUCTURES = 8  # remembered at one time


class Layout:
    """A packed scenario and what follows from it. Where it serves many, the numbers that they differ in are traced."""

    def __init__(self, scenario: Scenario, nominal: Scenario, linked: bool = True) -> None:
        self.model = pack(scenario, nominal, linked=linked)
        for problem in self.model.problems:
            raise InputError(f"{scenario.name}: {problem}")
        self.outcome_words = outcome_words(self.model)
        self._plain = {column.name: column for column in plain_columns(self.model)}

    @functools.cached_property
    def columns(self) -> dict[str, Column]:
        return all_columns(self.model)

    def column(self, name: str) -> Column | None:
        return self._plain.get(name) or self.columns.get(name)

    @functools.cached_property
    def everything(self) -> Selection:
        return Selection(sorted({word for column in self.columns.values() for word in column.words}))

    @functools.cached_property
    def _without_forces(self) -> dict[int, Selection]:
        """For each word that can be sampled without finding any force, its vector and what that needs."""
        selections: list[Selection] = []
        for body in self.model.engine.records("bodies"):
            scalar, vector = body["quaternion_scalar"], body["quaternion_vector"]
            attitude = scalar.offset, vector.offset
            selections.append(Selection(body.words("sampled_angles"), attitude, [body.offset]))
            selections.append(Selection((scalar.word("now"), *vector.words("now")), attitude))
            for track in (body["position"], body["velocity"], body["turns"]):
                selections.append(Selection(track.words("now"), [track.offset]))
        if joints := self.model.sites.get(("", "joints")):
            if not self.model.engine["tree"].records("links"):
                return {}
            speeds = {body.word("velocity.now") for body in self.model.engine.records("bodies")}
            speeds |= {joint.word("velocity") for joint in joints.listed}
            selections += [
                Selection([joint.word(name)]) for joint in joints.listed for name in ("position", "velocity")
            ]
            selections = [
                own._replace(tracks=(), omitted=FORCES if own.words[0] in speeds else FORCES_AND_SPEEDS)
                for own in selections
            ]
        return {word: selection for selection in selections for word in selection.words}

    def selection(self, words: Sequence[int]) -> Selection:
        """The quickest that gives these words."""
        found = self._without_forces.get(words[0])
        return found if found and set(words) <= set(found.words) else self.everything


class _Rewriter:
    """A layout, and how its words follow from some of the scenario's numbers."""

    def __init__(self, pair: tuple[Scenario, ...], numbers: list[float], free: list[int], packed: Layout) -> None:
        self._bits, self._free, self.layout = _bits(numbers), free, packed
        self._trace = Trace([numbers[place] for place in free])
        self._words, self._slots = np.empty(0, int), list[int]()
        if not free:
            return
        stand_ins = dict(zip(free, self._trace.inputs, strict=True))
        traced = with_numbers(pair, (stand_ins.get(*entry) for entry in enumerate(numbers)))
        self.layout = Layout(traced[0], traced[-1])
        self.layout.columns  # noqa: B018 - They may depend on the numbers too.
        self._trace.open = False
        if self.layout.model.template.tobytes() != packed.model.template.tobytes():
            raise TypeError("Tracing changed the packing.")
        places = self.layout.model.engine.arena.traced_words()
        self._words, self._slots = np.array(list(places), int), [number.slot for number in places.values()]

    def differences(self, numbers: list[float]) -> set[int]:
        return set((_bits(numbers) != self._bits).nonzero()[0].tolist())

    def model(self, scenario: Scenario, numbers: list[float]) -> Model | None:
        if not self.differences(numbers).issubset(self._free):
            return None
        if (values := self._trace.repeat([numbers[place] for place in self._free])) is None:
            return None
        template = self.layout.model.template.copy()
        template[self._words] = [values[slot] for slot in self._slots]
        return replace(self.layout.model, scenario=scenario, template=template)


def _bits(numbers: list[float]) -> np.ndarray:
    return np.array(numbers).view(np.int64)


class _Structure:
    """The scenarios of one structure that have been packed so far."""

    def __init__(self) -> None:
        self._rewriter: _Rewriter | None = None
        self._varying: set[int] = set()
        self._misses = 0

    def pack(self, pair: tuple[Scenario, ...], numbers: list[float]) -> tuple[Layout, Model]:
        rewriter = self._rewriter
        if rewriter and (model := rewriter.model(pair[0], numbers)):
            return rewriter.layout, model
        layout = Layout(pair[0], pair[-1])
        if rewriter:
            self._varying, self._misses = self._varying | rewriter.differences(numbers), self._misses + 1
        if self._misses.bit_count() <= 1:  # ever more rarely, in case it never helps
            # Packing may use a number in any way, and so fail on a traced one in any way. It has just worked without.
            with contextlib.suppress(Exception):
                self._rewriter = _Rewriter(pair, numbers, sorted(self._varying), layout)
        return layout, layout.model


@functools.lru_cache(maxsize=_STRUCTURES)
def _known(structure: Hashable) -> _Structure:
    return _Structure()


def lay_out(scenario: Scenario) -> tuple[Layout, Model]:
    """The model has this scenario and its template. Its other members are the layout's, and may hold traced numbers."""
    pair = (scenario, scenario.nominal()) if scenario.drawn else (scenario,)
    structure, numbers = take_apart(*pair)
    try:
        known = _known(structure)
    except TypeError:  # A force may be an object that has no hash.
        known = _Structure()
    return known.pack(pair, numbers)
