"""A scenario's formulas of the state, written into the engine's records.

A formula may name any column of a body or a joint: the column's own derivation becomes part of its program. A command
may name those that follow from tracks, from the attitude and from the `state_words` of elements.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roadster.elements.element import gauge
from roadster.engine.jit.layout import LANES
from roadster.engine.model import laws as op
from roadster.packing.arena import Names, Record
from roadster.packing.bodies import STATES
from roadster.packing.columns import own_columns
from roadster.packing.commands import Cue, event_kind
from roadster.packing.elements import Parts
from roadster.packing.programs import Program, Term
from roadster.packing.settings import SWITCH_PRECISION, tolerance_of
from roadster.packing.vectors import ZERO
from roadster.scenario.formulas import parse
from roadster.scenario.laws import Use, command_laws, watching_laws
from roadster.scenario.problems import KeyPath, Problem, dotted, suggestion

_KINDS = {"max": op.GREATEST, "min": op.LEAST, "integral": op.INTEGRAL, "final": op.FINAL, "value": op.AFTER_EVENT}
_COLLISIONS = ("touch", "touchdown", "impact", "scrape", "crash", "limit", "taut")
_SWITCHES = (op.BELOW, op.AT_MOST, op.FLOOR)
_FINEST_PEAK = 1e-10  # Below this share of a measure, the search would chase rounding noise.
_SMALL = 1e-3  # A measure under this, in SI, is found to an absolute precision.


@dataclass
class PackedLaws:
    """What the rest of the packing, and a run's results, need to know of them."""

    texts: list[str] = field(default_factory=list)  # each formula with its place, by its number
    units: dict[str, str] = field(default_factory=dict)  # of the columns that they name
    words: set[int] = field(default_factory=set)  # all that they read
    integrals: list[Record] = field(default_factory=list)
    guards: list[Record] = field(default_factory=list)
    gauges: list[Record] = field(default_factory=list)
    measures: dict[tuple[int, str], tuple[Record, int]] = field(default_factory=dict)  # by a body's offset and a name
    cues: dict[int, Record] = field(default_factory=dict)  # the trigger of the measure at an offset

    def reads(self, track: Record) -> bool:
        return bool(self.words) and not self.words.isdisjoint(track.words("now"))


def pack_laws(
    parts: Parts, triggers: Mapping[Cue, Record], commands: Mapping[KeyPath, list[Record]], names: Names
) -> PackedLaws:
    """Raises a Problem for a name that cannot be read. A scenario that has been validated has none."""
    scenario, record = parts.scenario, parts.engine["laws"]
    if scenario.inputs:
        _pack_inputs(parts)
    steering, watching = list(command_laws(scenario)), list(watching_laws(scenario))
    if not steering and not watching:
        return PackedLaws()
    writer = _Writer(parts)
    writer.commands(steering, commands)
    writer.events([use for use in watching if use.path[2] == "events"], triggers, names)
    writer.measures([use for use in watching if use.path[2] == "measures"], triggers)
    packed = writer.packed
    angled = [body for body in parts.bodies.values() if not packed.words.isdisjoint(body.words("sampled_angles"))]
    record.set(present=True, integrates=bool(packed.integrals), reads_forces=not packed.words <= writer.state)
    record.start(latched=0, faulty=0, culprit=0.0).add_references("angled", angled)
    record.add_references("switched", writer.switched)
    record.add_references("signals", packed.guards + packed.gauges)
    return packed


def _pack_inputs(parts: Parts) -> None:
    scenario = parts.scenario
    records = parts.engine["laws"].add_records("inputs", len(scenario.inputs))
    for record, (name, schedule) in zip(records, scenario.inputs.items(), strict=True):
        record.start(value=scenario.drawn.get(name, scenario.parameters[name].value))
        record.add_values("times", schedule.times)
        record.add_values("levels", schedule.values)


class _Writer:
    def __init__(self, parts: Parts) -> None:
        self.parts, self.laws, self.packed = parts, parts.engine["laws"], PackedLaws()
        self.switched: list[Record] = []
        self.columns = {column.name: column for column in own_columns(parts)}
        inputs = zip(parts.scenario.inputs, self.laws.records("inputs"), strict=True)
        self.inputs = {name: record.word("value") for name, record in inputs}
        self.tolerance = float(np.min(tolerance_of(parts.scenario.run)))
        joints = parts.sites.get(("", "joints"))
        self.joints = joints.listed if joints else []
        self.state = {self.laws.word("time"), *self.inputs.values()}
        for body in parts.bodies.values():
            self.state.update(word for name in (*STATES, "turns") for word in body[name].words("now"))
            self.state.update(body.words("R", 9), body.words("rates_B"), body.words("sampled_angles"))
        for site in parts.sites.values():
            self.state.update(site.state_words, *(track.words("now") for track in site.states + site.integrals))

    def commands(self, uses: Sequence[Use], commands: Mapping[KeyPath, list[Record]]) -> None:
        jobs = []
        for use in uses:
            records, quantity = commands[(*use.path[:2], use.path[3])], use.table.quantity
            axis = int(use.path[5]) if len(use.path) > 5 else 0
            rated = axis == 0 and records[0].arena.integers.get(records[0].word("differentiated"))
            for target in ("value", "value_rate") if rated else ("value",):
                program, result = self._program(use, self.state)
                if quantity.least is not None:  # A brake cannot push, nor a fan blow.
                    result = np.maximum(result, quantity.least)
                if target == "value_rate":
                    result = program.rate_of(result, self._rates(use, program))
                jobs.append((use, program, result, records, [own.word(target) + axis * LANES for own in records]))
        for record, job in zip(self.laws.add_records("commands", len(jobs)), jobs, strict=True):
            use, program, result, records, targets = job
            self._write(record.set(command=records[0])["law"], use, program, result)
            record.add_references("targets", [self._cell(word) for word in targets])
        read = [joint for joint in self.joints if {joint.word("position"), joint.word("velocity")} & self.packed.words]
        self.laws.add_references("joints", read)

    def _rates(self, use: Use, program: Program) -> dict[int, Any]:
        """The time derivative of each word that a program has read."""
        words = {joint.word("position"): joint.word("velocity") for joint in self.joints}
        for body in self.parts.bodies.values():
            words |= zip(body.words("position.now"), body.words("velocity.now"), strict=True)
        rates: dict[int, Any] = {self.laws.word("time"): 1.0} | dict.fromkeys(self.inputs.values(), 0.0)
        for name in sorted(use.law.variables - {"t"}):
            if not words.keys() >= set(self.columns[name].words):
                raise Problem(
                    f"uses {name}, but a {use.table.action} is held exactly, and so can follow only t and the "
                    "positions of bodies and joints. Command a force or an effort instead.",
                    *use.path,
                )
        return rates | {word: program.read(words[word]) for word in list(program.words) if word in words}

    def events(self, uses: Sequence[Use], triggers: Mapping[Cue, Record], names: Names) -> None:
        bodies, records = self.parts.scenario.bodies, self.parts.bodies
        for record, use in zip(self.laws.add_records("events", len(uses)), uses, strict=True):
            body, name = str(use.path[1]), str(use.path[3])
            program, result = self._program(use)
            self._write(record["law"], use, program, program.truth(result))
            record.set(owner=records[body], kind=event_kind(name, names), stops=use.table.stop).start(was_true=0)
            # A body that has no event of that name waits for any other body's.
            others = [cue for cue in triggers if cue and cue[1] == name and name not in bodies[cue[0]].events]
            record.add_references("triggers", [triggers[cue] for cue in others])

    def measures(self, uses: Sequence[Use], triggers: Mapping[Cue, Record]) -> None:
        packed, bodies = self.packed, self.parts.bodies
        for record, use in zip(self.laws.add_records("measures", len(uses)), uses, strict=True):
            body, name, kind, at = str(use.path[1]), str(use.path[3]), _KINDS[use.table.kind], use.table.at
            if at:
                kind = op.ON_ARRIVAL if at.partition(":")[0] in _COLLISIONS else kind
                packed.cues[record.offset] = triggers[body, at]
                record.set(trigger=triggers[body, at])
            self._write(record.set(kind=kind)["law"], use, *self._program(use), located=kind <= op.INTEGRAL)
            record["peak"]["extreme"].start(value=math.nan, time=math.inf)
            if kind == op.INTEGRAL:
                packed.integrals.append(record["total"].start(start=ZERO).set(unit=_SMALL, relative=1.0))
            elif kind < op.INTEGRAL:
                packed.gauges.append(gauge(record["peak"], max(self.tolerance, _FINEST_PEAK), _SMALL))
            packed.measures[bodies[body].offset, name] = record, kind

    def _program(self, use: Use, allowed: set[int] | None = None) -> tuple[Program, Any]:
        program, law = Program(), use.law
        variables = {name: program.read(self.inputs[name]) for name in law.known if name in self.inputs}
        for name in sorted(law.variables):
            if name not in parse(law).drawn_names or f"nominal({name})" in "".join(law.split()):
                raise Problem(f"takes the nominal value of {name}, which is not a parameter.", *use.path)
            if name == "t":
                variables[name] = program.read(self.laws.word("time"))
                continue
            if (column := self.columns.get(name)) is None:
                hint = suggestion(name, [*self.parts.scenario.parameters, *self.columns])
                raise Problem(
                    f"uses {name}, which is not a parameter, t, or a body's or joint's column. {hint}", *use.path
                )
            if allowed is not None and not allowed.issuperset(column.words):
                reason = "which is not part of the state: a command cannot read forces or accelerations"
                raise Problem(f"uses {name}, {reason}. Let an event watch it, and wait for that.", *use.path)
            terms = [program.read(word) for word in column.words]
            variables[name] = column.derive(*terms) if column.derive else terms[0]
            self.packed.units[name] = column.unit
        return program, law.evaluate(variables)

    def _cell(self, word: int) -> Record:
        return Record(self.laws.arena, op.Cell, word)

    def _write(self, law: Record, use: Use, program: Program, result: Any, located: bool = True) -> None:
        instructions, arena = law.add_records("instructions", len(program.steps)), law.arena
        switches = iter(law.add_records("switches", sum(step.code in _SWITCHES for step in program.steps)))

        def cell(value: Any) -> Record:
            if isinstance(value, Term):
                return self._cell(instructions[value.place].word("value") if value.word is None else value.word)
            return self._cell(arena.reserve(LANES)).set(value=value * 1.0)

        for instruction, (code, operands, effect) in zip(instructions, program.steps, strict=True):
            cells = [cell(operand) for operand in operands]
            instruction.set(code=code, first=cells[0], second=cells[min(1, len(cells) - 1)], third=cells[-1])
            if code in _SWITCHES:
                switch = next(switches).set(effect=effect, scale=self._sharpness(operands))
                instruction.set(switch=switch.start(held=0.0, due=0, flipped_at=-math.inf, hasty=0.0))
                guards = [switch["guard"], switch["upper_guard"]] if code == op.FLOOR else [switch["guard"]]
                self.packed.guards += guards * located
        law.set(number=len(self.packed.texts), result=cell(result)).start(faulty=0)
        law.add_references("reads", [self._cell(word) for word in program.words])
        self.packed.texts.append(f'{dotted(use.path)} = "{" ".join(use.law.split())}"')
        self.packed.words |= program.words.keys()
        if located and law.records("switches"):
            self.switched.append(law)

    def _sharpness(self, operands: Sequence[Any]) -> Any:
        """A switch is located like a contact's, unless it is at a level too small or too large for that."""
        level = next((abs(operand) for operand in operands if not isinstance(operand, Term)), 0.0)
        level = np.minimum(level, 1e30)
        size = np.where(level > 0, np.minimum(level, 1.0) + 1e-3 * level + 1e-9, 1.0)
        return 1 / (max(SWITCH_PRECISION * self.tolerance, 1e-12) * size)
