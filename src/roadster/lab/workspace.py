"""One scenario as it is being worked on: its drafts for Undo, and the changes that are waiting or were refused."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from roadster.errors import InputError, SolverError
from roadster.lab.draft import Draft
from roadster.lab.trial import Trial
from roadster.orientation import Floats

Run = Callable[[Draft], Trial]


@dataclass(frozen=True, eq=False)
class Change:
    make: Callable[[Draft], Draft]
    entry: str | None = None  # what a box shows meanwhile
    gesture: object = None  # The changes of one drag are one step of Undo.
    place: int | None = None  # for Undo and Redo: the draft to return to
    then: Callable[[], None] | None = None  # once it has been applied


class Fault(NamedTuple):
    message: str
    entry: str | None = None  # what the box at fault goes on showing
    change: Change | None = None  # to try again, since another change may make it possible


class Model(NamedTuple):
    """An STL file that a body is drawn with."""

    name: str
    triangles: Floats
    front: str = "+x"
    up: str = "+z"


@dataclass
class Outcome:
    """What came of some changes, by the keys of their controls."""

    draft: Draft
    trial: Trial | None = None
    applied: dict[str, Change] = field(default_factory=dict)
    refused: dict[str, Exception] = field(default_factory=dict)


class Workspace:
    def __init__(self, title: str, draft: Draft, trial: Trial) -> None:
        self.title = title
        self.drafts, self.place = [draft], 0
        self.trial = trial  # the run of the present draft
        self.baseline: Trial | None = None
        self.pending: dict[str, Change] = {}
        self.faults: dict[str, Fault] = {}
        self.typed: tuple[str, Draft] | None = None  # the editor's text that is not applied, and where it began
        self.models: dict[str, Model] = {}
        self._gesture = object()

    @property
    def draft(self) -> Draft:
        return self.drafts[self.place]

    @property
    def edited(self) -> bool:
        first = self.drafts[0]
        same = (first.written, first.obstacles) == (self.draft.written, self.draft.obstacles)
        return self.typed is not None or not (same and (not self.place or first.scenario == self.draft.scenario))

    def entry(self, key: str) -> str | None:
        """What was put into a control, while the run does not have it."""
        held = self.pending.get(key) or self.faults.get(key)
        return held.entry if held else None

    def destination(self, steps: int) -> int | None:
        """The draft that Undo (-1) or Redo (1) leads to, counting those that are under way."""
        under_way = [change.place for change in self.pending.values() if change.place is not None]
        place = [self.place, *under_way][-1] + steps
        return place if 0 <= place < len(self.drafts) else None

    def task(self) -> Callable[[Run], Outcome]:
        """The pending changes as they stand now, for another thread to try."""
        draft, fresh = self.draft, dict(self.pending)
        waiting = {key: fault.change for key, fault in self.faults.items() if fault.change and key not in fresh}
        return lambda run: _settle(draft, fresh, waiting, run)

    def record(self, outcome: Outcome) -> None:
        """Take in the changes that were applied."""
        for key, change in outcome.applied.items():
            if self.pending.get(key) is change:
                del self.pending[key]
            self.faults.pop(key, None)
        if outcome.trial is None:
            return
        changes = list(outcome.applied.values())
        returns = [change.place for change in changes if change.place is not None]
        self.place = returns[-1] if returns else self.place
        if outcome.draft is not self.draft:
            continued = self.place > 0 and all(change.gesture == self._gesture for change in changes)
            self.drafts[self.place + (not continued) :] = [outcome.draft]
            self.place = len(self.drafts) - 1
        self.trial, self._gesture = outcome.trial, changes[-1].gesture
        for change in changes:
            if change.then:
                change.then()


def _settle(draft: Draft, fresh: Mapping[str, Change], waiting: Mapping[str, Change], run: Run) -> Outcome:
    """Apply as many of the fresh changes as can be. Those that were refused before get another try beside them."""
    outcome = Outcome(draft)

    def attempt(changes: Mapping[str, Change], optional: Mapping[str, Change]) -> Exception | None:
        made, applied = outcome.draft, {}
        try:
            for key, change in {**changes, **optional}.items():
                try:
                    made, applied[key] = change.make(made), change
                except InputError:
                    if key not in optional:
                        raise
            outcome.trial = run(made)
        except (InputError, SolverError) as error:
            return error
        outcome.draft = made
        outcome.applied |= applied
        return None

    if (waiting or len(fresh) > 1) and not attempt(fresh, waiting):
        return outcome
    if waiting and len(fresh) > 1 and not attempt(fresh, {}):
        return outcome
    for key, change in fresh.items():
        if error := attempt({key: change}, {}):
            outcome.refused[key] = error
    return outcome
