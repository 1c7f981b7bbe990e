"""One body as the advice sees it: its description, its commands as plain blocks, and its part of a run."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadster.orientation import Floats, is_turned, matrix_from_euler
from roadster.results import Result
from roadster.results.summary import Event
from roadster.scenario import Arc, Body, Command, Scenario
from roadster.scenario.geometry import is_ball
from roadster.wording import kilo


class Block(NamedTuple):
    """A command as a constant of the same impulse: `scale` times its value, from `start` to `end`."""

    command: Command
    start: float
    end: float
    scale: float


class Schedule(NamedTuple):
    """The summed thrust and moment in body axes, constant from each of `times` to the next."""

    after: str | None
    times: Floats
    thrust_B: Floats
    moment_B: Floats


@dataclass(frozen=True)
class Subject:
    scenario: Scenario
    name: str
    body: Body
    result: Result | None
    events: Sequence[Event]

    @functools.cached_property
    def mass(self) -> float:
        return self.body.mass_properties()[0]

    @functools.cached_property
    def com(self) -> Floats:
        return np.array(self.body.mass_properties()[1])

    @functools.cached_property
    def inertia(self) -> Floats:
        return np.array(self.body.mass_properties()[2])

    @property
    def weight(self) -> float:
        return self.mass * self.scenario.world.gravity

    def column(self, name: str) -> Floats:
        assert self.result is not None
        return self.result[f"{self.name}_{name}"]

    def columns(self, names: str) -> Floats:
        return np.stack([self.column(name) for name in names.split()], axis=-1)

    @property
    def stands_on_balls(self) -> bool:
        """Whether its contacts are all points and balls, from whose places its stance follows."""
        return bool(self.body.contacts) and all(map(is_ball, self.body.contacts.values()))

    def arcs(self) -> Mapping[str, Arc]:
        """The ramps, not turned, that it touched, or before a run that it could."""
        if not self.stands_on_balls:
            return {}
        arcs = {
            name: arc
            for name, arc in self.scenario.surfaces.items()
            if isinstance(arc, Arc) and not is_turned(arc.attitude)
        }
        if self.result is None or not arcs:
            return arcs
        # A body that starts on a ramp has no event until it leaves.
        met = {event.other for event in self.events}
        return {name: arc for name, arc in arcs.items() if name in met or not met}

    def blocks(self, *actions: str) -> Iterator[Block]:
        """The commands with these actions that act within the run. Waves, which average to nothing, are left out."""
        for command in self.body.all_commands().values():
            if command.action not in actions or command.wave:
                continue
            (start, end), scale = command.window(), 1.0
            if command.curve:
                times, values = command.curve.times, command.curve.values
                start, end = start + times[0], min(end, start + times[-1])
                scale = float(np.trapezoid(values, times)) / max(times[-1] - times[0], 1e-300)
            half_edge = min(command.edge, (end - start) / 2) / 2
            start, end = start + half_edge, min(end - half_edge, self.scenario.run.duration)
            if start < end:
                yield Block(command, start, end, scale)

    def history(self, action: str, times: Floats) -> Floats:
        """The total of `drive`, `brake` or `suction` at rising times. Commands that wait for an event count from 0."""
        jumps = np.zeros(len(times) + 1)
        for command, start, end, scale in self.blocks(action):
            value = scale * getattr(command, action) * len(self.body.targets(command))
            jumps[np.searchsorted(times, start)] += value
            jumps[np.searchsorted(times, end)] -= value
        return np.cumsum(jumps[:-1])

    @functools.cached_property
    def peak_suction(self) -> float:
        starts = np.sort([block.start for block in self.blocks("suction")])
        return float(self.history("suction", starts).max(initial=0.0))

    @functools.cached_property
    def schedules(self) -> list[Schedule]:
        """One for each event that commands count from. The world frame is taken at the starting attitude."""
        groups: dict[str | None, list[Block]] = defaultdict(list)
        for block in self.blocks("thrust", "torque"):
            groups[block.command.after].append(block)
        return [self._schedule(after, blocks) for after, blocks in groups.items()]

    def _schedule(self, after: str | None, blocks: Sequence[Block]) -> Schedule:
        R = matrix_from_euler(*self.body.attitude)
        values = np.array([block.command.thrust or block.command.torque for block in blocks])
        values *= np.array([[block.scale] for block in blocks])
        values = np.where([[block.command.frame == "world"] for block in blocks], values @ R, values)
        mounts = [self.body.targets(block.command) for block in blocks]
        counts = np.array([[len(names)] for names in mounts])
        sums = {names: sum((self.arms[name] for name in names), np.zeros(3)) for names in set(mounts)}
        loads = np.hstack([values * counts, np.where(counts, np.cross([sums[n] for n in mounts], values), values)])
        # Rounded, so that a pulse which ends as the next begins does not overlap it.
        windows = np.round([(block.start, block.end) for block in blocks], 9)
        times = np.unique(windows)
        jumps = np.zeros((len(times), 6))
        np.add.at(jumps, np.searchsorted(times, windows[:, 0]), loads)
        np.add.at(jumps, np.searchsorted(times, windows[:, 1]), -loads)
        totals = np.cumsum(jumps, axis=0)[:-1]
        return Schedule(after, times, totals[:, :3], totals[:, 3:])

    @functools.cached_property
    def arms(self) -> Mapping[str, Floats]:
        """From the centre of mass to each nozzle."""
        return {name: np.subtract(thruster.at, self.com) for name, thruster in self.body.thrusters.items()}

    def force_text(self, force: float) -> str:
        """A force, and its share of the weight where there is one."""
        text = kilo(force, "N")
        return f"{text} ({force / self.weight:.2f} of its weight)" if self.weight > 0 and force else text


def figure(value: float) -> str:
    """Three significant figures, or the whole number with its thousands marked."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:.3g}"


def degrees(angle: float) -> str:
    return f"{figure(math.degrees(angle))} deg"
