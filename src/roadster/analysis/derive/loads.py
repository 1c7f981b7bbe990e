"""What an element is given to state its law with: a body, its commands as functions of time, and its surroundings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp

from roadster.analysis.derive.bodies import Mover
from roadster.analysis.derive.constraints import Gap, gaps_to_surfaces, place_point
from roadster.analysis.derive.contacts import is_least, named_gradient, push_apart
from roadster.analysis.derive.sheet import (
    Expression,
    Matrix,
    Owner,
    Sheet,
    Symbol,
    length,
    smoothstep,
    unit_interval,
    when,
)
from roadster.analysis.derive.surfaces import Surface, unit_vector
from roadster.scenario import Command, Gust, Scenario, World
from roadster.scenario.mechanism.keys import JointCommand
from roadster.scenario.quantities import Vector


@dataclass(frozen=True)
class Laws:
    scenario: Scenario
    sheet: Sheet
    movers: dict[str, Mover]
    surfaces: list[Surface]
    wind: Matrix
    name: str = ""  # of the body being loaded; none for an element of the scenario

    # Elements lie below this package, so they are handed its algebra.
    when, length, smoothstep = staticmethod(when), staticmethod(length), staticmethod(smoothstep)
    unit_interval, unit_vector = staticmethod(unit_interval), staticmethod(unit_vector)

    @property
    def mover(self) -> Mover:
        return self.movers[self.name]

    def value(self, command: Any, stem: str, owner: Owner) -> Expression:
        """A command's number or vector, times its signal."""
        signal, value = signal_of(self.sheet, command, owner), getattr(command, command.action)
        return (self.sheet.vector if isinstance(value, tuple) else self.sheet.parameter)(stem, owner, value) * signal

    def commands(self, action: str, stem: str) -> Iterator[tuple[str, Command, Expression]]:
        """The body's commands of one action: the name, the keys and the value of each."""
        for name, command in self.mover.body.all_commands().items():
            if command.action == action:
                yield name, command, self.value(command, stem, (*self.mover.owner, name))

    def commanded(self, action: str, stem: str) -> dict[str, Expression]:
        """The sum of those for each part that gets any. Vectors are in body axes."""
        sums: dict[str, Expression] = {}
        for _, command, value in self.commands(action, stem):
            value = self.mover.R_WB.T * value if command.frame == "world" else value
            for part in self.mover.body.targets(command):
                sums[part] = sums[part] + value if part in sums else value
        return sums

    def faces(self, part: str, at: Vector) -> Iterator[tuple[Gap, Symbol, Expression]]:
        """The gap from a point of the body to each face, its symbol, and whether that face is the nearest."""
        point = place_point(self.mover, part, at)
        gaps = {
            gap: self.sheet.define("loads", f"h_{number}", point.owner, gap.value, gap.label)
            for number, gap in enumerate(gaps_to_surfaces(point, self.surfaces), 1)
        }
        for gap, symbol in gaps.items():
            yield gap, symbol, is_least(gap, symbol, {other: gaps[other] for other in gaps if other is not gap})

    def push_across(self, gap: Gap, symbol: Symbol, force: Expression) -> None:
        push_apart(named_gradient(self.sheet, "loads", gap, symbol), force)

    def add_input(self, name: str, frame: str) -> None:
        """Load the body with a force and a moment that time and state alone do not decide."""
        sheet, mover = self.sheet, self.mover
        owner, meaning = (*mover.owner, name), f"of {mover.name}.{name}: {frame} axes"
        forces, moments = ("xz", "y") if mover.body.planar else ("xyz", "xyz")
        mover.push(sheet.input_vector("F", owner, f"force {meaning}", forces), frame)
        mover.turn(sheet.input_vector("M", owner, f"moment about the centre of mass {meaning}", moments), frame)


def find_wind(sheet: Sheet, world: World) -> Matrix:
    wind = sheet.vector("w", (), world.wind)
    for name, gust in world.gusts.items():
        wind += sheet.vector("w", (name,), gust.velocity) * signal_of(sheet, gust, (name,))
    return wind


def signal_of(sheet: Sheet, timed: Command | JointCommand | Gust, owner: Owner) -> Expression:
    """What a command's value is multiplied by: its window, with any edges, wave and curve."""
    start, end = timed.window()
    clock, name = sheet.time, ".".join(owner)
    command = None if isinstance(timed, Gust) else timed
    if command and command.after:
        clock -= sheet.input("t_after", owner, f"time of the first {command.after} event, from which {name} counts")
    on = sheet.parameter("t_on", owner, start)
    off = None if math.isinf(end) else sheet.parameter("t_off", owner, end)
    if edge := sheet.parameter("t_edge", owner, min(timed.edge, (end - start) / 2)):
        rises = [(clock - on) / edge, *([] if off is None else [(off - clock) / edge])]
        signal = smoothstep(sheet.define("loads", "s", owner, unit_interval(*rises)))
    else:
        begun = sp.true if clock - on == sheet.time else clock >= on
        signal = when(sp.And(begun, sp.true if off is None else clock < off), 1)
    if command and command.wave:
        period, phase = sheet.parameter("t_wave", owner, command.wave.period), command.wave.phase
        signal *= sp.sin(2 * sp.pi * (clock - on) / period + sheet.parameter("psi_wave", owner, phase))
    if command and command.curve:
        signal *= sheet.input("c", owner, f"value of the curve of {name}")
    return signal if signal.is_Atom else sheet.define("loads", "u", owner, signal)
