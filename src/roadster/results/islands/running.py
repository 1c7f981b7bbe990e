"""Running each island alone, and again with any that it may meet, until none does.

Up to the first meeting of two islands each moves exactly as it would alone. So if their lone paths never meet, there is
no first meeting, and those paths are the whole scenario's.
"""

import math
import time
from collections.abc import Sequence

import numpy as np

from roadster.engine import codes
from roadster.engine.model import Event
from roadster.orientation import Floats
from roadster.packing.machine import Machine
from roadster.packing.reels import Reels, Store
from roadster.results.islands.meetings import Groups, Indices, Meetings
from roadster.results.islands.table import JoinedTable
from roadster.results.islands.ties import may_part, only, ties
from roadster.results.layouts import Layout
from roadster.results.plan import Plan
from roadster.results.run import Progress, Recording
from roadster.scenario import Scenario

Members = tuple[int, ...]

PACKING_STEPS = 250
"""Packing a body costs about as much as taking it through this many steps."""

_WORTHWHILE = 0.25  # of the cost of one clock: the most that is spent on islands that have merged
_MOST_GROWTH, _LEAST_RUNS = 4, 4  # Each run holds the world again, so in a large world islands share runs.
_REPORT_EVERY = 0.05  # seconds


class Islands:
    """The runs that together are one scenario's. It is read like one `Recording`."""

    def __init__(self, plan: Plan, parts: Sequence[Recording]) -> None:
        self.plan, self.parts = plan, parts
        self.reached = min(part.reached for part in parts)
        self.times = plan.times[: plan.times.searchsorted(self.reached)]

    def table(self, times: Floats | None = None) -> JoinedTable:
        times = self.times if times is None else times
        return JoinedTable(self.plan, times, [part.table(times) for part in self.parts])


def make_run(scenario: Scenario, progress: Progress | None = None) -> Recording | Islands:
    """Run a scenario: as islands, if it has many bodies and they stay apart."""
    plan = Plan(scenario)
    if not may_part(scenario):
        return Recording(plan, progress)
    rounds = _Rounds(progress)
    return _Search(plan, rounds).islands() or Recording(plan, rounds.last)


def run_apart(plan: Plan, progress: Progress) -> Islands | None:
    """None where one clock is the better way."""
    return _Search(plan, _Rounds(progress)).islands()


def shared_steps(parts: Sequence[Recording]) -> float:
    """About how many steps some runs would take on one clock, where each one's events end a step of all."""
    times = np.concatenate([part.event_rows[:, Event.fields["numbers"].offset] for part in parts])
    return max(part.steps for part in parts) + len(np.unique(times))


class _Rounds:
    """Progress through an unknown number of rounds, of which each takes half of what is left."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._told = progress, 0.0, time.perf_counter()

    def tell(self, share: float) -> None:
        if self._progress and time.perf_counter() - self._told > _REPORT_EVERY:
            self._told = time.perf_counter()
            self.last(share / 2)

    def end_round(self) -> None:
        self._done += (1 - self._done) / 2

    def last(self, share: float) -> None:
        if self._progress:
            self._progress(self._done + (1 - self._done) * share)


class _Search:
    def __init__(self, plan: Plan, rounds: _Rounds) -> None:
        self._plan, self._rounds, self._store = plan, rounds, Store()
        self._scenario, self._nominal = plan.scenario, plan.scenario.nominal()
        self._names, self._duration = list(plan.scenario.bodies), plan.scenario.run.duration
        self._groups, self._meetings = Groups(len(self._names)), Meetings(plan.model)
        self._runs: dict[Members, Recording] = {}
        self._reels: dict[Members, Reels] = {}
        self._homes: dict[int, Members] = {}  # of each body, among the runs
        self._boxes: dict[tuple[Members, int], Floats] = {}

    def islands(self) -> Islands | None:
        if not self._first_groups():
            return None
        spent = 0.0
        while fresh := [members for members in self._groups.members() if members not in self._runs]:
            if self._runs:
                spent += sum(len(members) * (self._steps_of(members) + PACKING_STEPS) for members in fresh)
                if spent > _WORTHWHILE * len(self._names) * shared_steps(list(self._runs.values())):
                    return None
            if not self._run(fresh, self._duration):
                return None
            self._meetings.join(self._groups, np.concatenate(fresh), self._boxes_of)
        # A failure ends the whole run, so every other island is run again up to it.
        while True:
            end = min(run.end_time for run in self._runs.values())
            if not (longer := [members for members, run in self._runs.items() if run.end_time > end]):
                return Islands(self._plan, [self._runs[members] for members in sorted(self._runs)])
            if not self._run(longer, end):
                return None

    def _first_groups(self) -> bool:
        """Join the bodies that are tied, or start close. Returns whether enough are left apart."""
        numbers, groups = {name: number for number, name in enumerate(self._names)}, self._groups
        groups.join((numbers[first], numbers[second]) for first, second in ties(self._plan.model, self._scenario))
        self._meetings.join_at_start(groups)
        members = groups.members()
        if sum(len(own) ** 2 for own in members) > _WORTHWHILE * len(numbers) ** 2:
            return False
        smallest = self._plan_of(min(members, key=len), self._duration).model
        runs = max(_LEAST_RUNS, _MOST_GROWTH * len(self._plan.model.template) // len(smallest.template))
        each = math.ceil(len(members) / runs)
        groups.join((own[0], members[place - place % each][0]) for place, own in enumerate(members))
        return True

    def _steps_of(self, members: Members) -> float:
        return shared_steps([self._runs[home] for home in {self._homes[body] for body in members}])

    def _plan_of(self, members: Members, until: float) -> Plan:
        names = [self._names[body] for body in members]
        scenario = only(self._scenario, names, until)
        return Plan(scenario, Layout(scenario, only(self._nominal, names, until)), self._plan.most_steps)

    def _run(self, islands: Sequence[Members], until: float) -> bool:
        """Returns False if one fails at the start, which one clock words as quickly, or if its steps cannot be kept."""
        total, done = sum(map(len, islands)), 0

        def tell(share: float) -> None:
            self._rounds.tell((done + share * len(members)) / total)

        for members in islands:
            for home in {self._homes[body] for body in members if body in self._homes}:
                del self._runs[home], self._reels[home]
            reels = self._reels[members] = Reels(self._store)
            run = self._runs[members] = Recording(self._plan_of(members, until), tell, reels)
            if not reels.whole or (run.status != codes.GOING and run.end_time == 0):
                return False
            self._homes.update(dict.fromkeys(members, members))
            tell(1.0)
            done += len(members)
        self._boxes = {key: boxes for key, boxes in self._boxes.items() if key[0] in self._runs}
        self._rounds.end_round()
        return True

    def _boxes_of(self, bodies: Indices, slices: int) -> Floats:
        found = []
        for body in bodies.tolist():
            if (key := (home := self._homes[body], slices)) not in self._boxes:
                run, edges = self._runs[home], np.linspace(0.0, self._duration, slices + 1)
                self._boxes[key] = Machine(run.plan.model).enclose(self._reels[home], edges)
            found.append(self._boxes[key][home.index(body)])
        return np.array(found)
