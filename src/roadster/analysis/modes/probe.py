"""Asking the engine about states near one, with its contacts, clutches and switches held as they are there.

A state is a row of numbers: 13 for each body (position, quaternion, velocity, angular momentum), then the elements' own
states, the inputs, and the hinges' angles. A change of state is a shorter row, in `units`: 12 for each body, since a
turn about the world's axes stands for the quaternion, then the elements' states and the inputs. Angles follow poses.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.motion import with_solver
from roadster.elements.column import Column
from roadster.engine import codes
from roadster.engine.jit.layout import LANES, Struct
from roadster.engine.model import Pair, Signal, Track
from roadster.errors import InputError
from roadster.orientation import Floats, quat_from_turn, quat_multiply, quat_normalize, quat_to_matrix
from roadster.packing.arena import Record
from roadster.packing.bodies import STATES
from roadster.packing.machine import Machine
from roadster.results import simulate
from roadster.results.layouts import Layout
from roadster.results.plan import STEP_LIMIT
from roadster.scenario import DEFAULT_TOLERANCE, Scenario

Words = NDArray[np.int64]

POSITION, QUATERNION, VELOCITY, MOMENTUM = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
SHIFT, TURN, SPEED, SPIN = (slice(first, first + 3) for first in range(0, 12, 3))

_TOLERANCE = 1e-12  # to which the state is put on its constraints
_RESTARTS = 3  # A contact that has just been set down sticks at the next.
_MOST_STEPS = 1e5  # of a run that is only to show where things settle
_FAR_OUT = 1e-4  # of the distance from the origin: no shorter length could be told from rounding there


class Probe:
    def __init__(self, scenario: Scenario, inputs: Sequence[str]) -> None:
        self.scenario = with_solver(scenario, method="adaptive", tolerance=_TOLERANCE)
        self.scenario = (
            self.scenario._with_inputs(new)
            if (new := [n for n in inputs if n not in scenario.inputs])
            else self.scenario
        )
        # Not a layout that is shared between scenarios, since the columns of such a one serve only the latest.
        self._layout = Layout(self.scenario, self.scenario.nominal(), linked=False)
        self.model = self._layout.model
        self.bodies, self.count, self.inputs = self.model.bodies, len(scenario.bodies), tuple(inputs)
        joints = self.model.sites.get(("", "joints"))
        self.joints = {name: part.record for name, part in joints.parts.items()} if joints else {}
        self._hinges = [name for name, joint in scenario.joints.items() if joint.kind == "hinge"]
        self.begin()

    def begin(self) -> None:
        """Go back to the scenario's start."""
        self._machine = Machine(self.model).load(self.model.varied, STEP_LIMIT, self._layout.outcome_words).mirror()
        self._rows = self._machine.words.reshape(-1, LANES)
        self._machine.call(codes.BEGIN)
        if self._machine.lanes("status")[0] != codes.GOING:
            simulate(self.scenario)  # which words the fault
        self.state = self._restarted()

    def read(self, words: Any) -> Floats:
        """As the last evaluation left them."""
        return np.asarray(self._machine.words[np.asarray(words, np.int64)])

    def integer(self, word: int) -> int:
        return int(self._machine.integers[word])

    def follow(self, word: int, struct: type[Struct]) -> Record:
        """The record that a reference points to."""
        return Record(self.model.engine.arena, struct, word + self.integer(word))

    def listed(self, record: Record, name: str, struct: type[Struct]) -> list[Record]:
        """The records of a table of references, as it is now."""
        word = record.word(name)
        return [self.follow(word + self.integer(word) + index, struct) for index in range(self.integer(word + 1))]

    @property
    def all_columns(self) -> dict[str, Column]:
        return self._layout.columns

    def restart(self, state: Floats) -> None:
        """Make this the state, and let the contacts and switches change to suit it."""
        self._rows[self._words("start") // LANES] = state[:, None]
        self.state = self._restarted()
        if self._machine.lanes("status")[0] != codes.GOING:
            raise InputError(f"{self.scenario.name}: the joints and contacts cannot all hold there.")

    @cached_property
    def ended(self) -> Floats:
        """The state in which the scenario's own run ends, with the supports unstretched."""
        machine = Machine(self.model).load(self.model.varied, _MOST_STEPS, self._layout.outcome_words).mirror()
        machine.lanes("tolerance")[:] = DEFAULT_TOLERANCE
        machine.finish()
        state, inputs = machine.words[self._words("start")], slice(self.count + self.own.stop, self.count + self.size)
        self.of_tracks(state)[list(self.supports)], state[inputs] = 0.0, self.state[inputs]
        return np.asarray(state)

    def _restarted(self) -> Floats:
        machine, engine = self._machine, self.model.engine
        machine.integers[engine.word("sampling")], machine.lanes("tolerance")[:] = 0, _TOLERANCE
        for _ in range(_RESTARTS):
            machine.lanes("stale").view(np.int64)[:] = -1
            machine.call(codes.RESTART)
        # Users' functions are then asked about every lane, not only the first.
        machine.integers[engine.word("sampling")], machine.lanes("busy").view(np.int64)[:] = 1, -1
        machine.lanes("tolerance")[:] = 0.0  # Constraint forces are then solved to rounding.
        self._describe()
        return self.read(self._words("start"))

    def _describe(self) -> None:
        engine, bodies = self.model.engine, self.bodies.values()
        known = {body[name].offset for body in bodies for name in STATES}
        known |= {self.joints[name]["coordinate"].offset for name in self._hinges}
        self.tracks = [track for track in self.listed(engine, "states", Track) if track.offset not in known]
        pairs = {pair["stretch"].offset: pair for pair in self.listed(engine, "pairs", Pair)}
        self.supports = {index: pairs[own.offset] for index, own in enumerate(self.tracks) if own.offset in pairs}
        watching = [own["law"] for table in ("events", "measures") for own in engine["laws"].records(table)]
        idle = {
            s[name].offset for law in watching for s in law.records("switches") for name in ("guard", "upper_guard")
        }
        self._guards = [guard for guard in self.listed(engine, "guards", Signal) if guard.offset not in idle]
        self._now = self._words("now")
        rates = [
            body.words(name) for body in bodies for name in ("position.rate", "spin", "velocity.rate", "momentum.rate")
        ]
        self._rates = np.ravel([*rates, *(track.words("rate") for track in self.tracks)])
        self.own = slice(12 * self.count, len(self._rates))
        self.size = self.own.stop + len(self.inputs)
        self._measure()

    def _measure(self) -> None:
        """Choose the units: a length, a radian, and each of those in a second."""
        bodies, places = self.bodies.values(), self.read([b.words("position.start") for b in self.bodies.values()])
        lengths = [*self.read([body.word("reach") for body in bodies]), _FAR_OUT * np.abs(places).max()]
        lengths += [np.linalg.norm(self.read(own.words("arm_B"))) for own in self.joints.values()]
        for mass, _, inertia in (body.mass_properties() for body in self.scenario.bodies.values()):
            lengths.append(np.sqrt(np.trace(inertia) / mass) if mass else 0.0)
        self.length = float(max(lengths)) if max(lengths) > _FAR_OUT * np.abs(places).max() else max(*lengths, 1.0)
        self.inverse_inertias = self.read([body.words("inverse_inertia_B", 9) for body in bodies]).reshape(-1, 3, 3)
        units = np.full((self.count, 12), self.length)
        units[:, TURN], units[:, SPIN] = 1.0, 1 / np.abs(self.inverse_inertias).max(axis=(1, 2))[:, None]
        own = [self.length if i in self.supports else self.read(t.word("unit")) for i, t in enumerate(self.tracks)]
        levels = np.abs(self.read(self._input_words()))
        self.units = np.concatenate([units.ravel(), np.repeat(np.array(own, float), 3), np.maximum(levels, 1.0)])
        names = list(self.bodies)
        hinges = [(self.scenario.joints[name], self.joints[name]) for name in self._hinges]
        self._ends = np.array([[names.index(end) if end else -1 for end in (j.body, j.to)] for j, _ in hinges], int)
        frames = [[record.words(name, 9) for name in ("frame_B", "other_frame_B")] for _, record in hinges]
        self._frames = self.read(frames).reshape(-1, 2, 3, 3)

    def _input_words(self) -> list[int]:
        records = dict(zip(self.scenario.inputs, self.model.engine["laws"].records("inputs"), strict=True))
        return [records[name].word("value") for name in self.inputs]

    def _words(self, field: str) -> Words:
        words: list[int] = []
        for body in self.bodies.values():
            words += (*body["position"].words(field), body["quaternion_scalar"].word(field))
            words += (
                word for name in ("quaternion_vector", "velocity", "momentum") for word in body[name].words(field)
            )
        words += (word for track in self.tracks for word in track.words(field))
        return np.array(
            [*words, *self._input_words(), *(self.joints[name]["coordinate"].word(field) for name in self._hinges)]
        )

    def evaluate(self, states: Floats, words: Any, time: float = 0.0, operation: int = codes.EVALUATE) -> Floats:
        """Some of the engine's words for each state. The lanes take four states at a time."""
        wanted, machine, places = np.asarray(words, np.int64), self._machine, self._now // LANES
        padded = np.concatenate([states, np.repeat(states[-1:], -len(states) % LANES, axis=0)])
        found, sources = np.empty((len(padded), wanted.size)), wanted.ravel() + np.arange(LANES)[:, None]
        machine.lanes("probe_time")[:] = time
        for first in range(0, len(padded), LANES):
            self._rows[places] = padded[first : first + LANES].T
            machine.call(operation)
            found[first : first + LANES] = machine.words[sources]
        return found[: len(states)].reshape(len(states), *wanted.shape)

    def rates(self, states: Floats, time: float = 0.0) -> Floats:
        """The change of each state in a second."""
        rates = np.zeros((len(states), self.size))
        rates[:, : self.own.stop] = self.evaluate(states, self._rates, time)
        return np.asarray(rates / self.units)

    def columns(self, states: Floats, names: Sequence[str]) -> Floats:
        columns = [self.all_columns[name] for name in names]
        words = sorted({word for column in columns for word in column.words})
        samples = dict(zip(words, self.evaluate(states, words, operation=codes.OBSERVE).T, strict=True))
        found = np.empty((len(states), len(columns)))
        with np.errstate(all="ignore"):
            for index, column in enumerate(columns):
                values = [samples[word] for word in column.words]
                found[:, index] = column.derive(*values) if column.derive else values[0]
        return found

    def switches(self, states: Floats) -> NDArray[np.bool_]:
        """Whether the engine would change some law's branch in each state."""
        return np.asarray((self.evaluate(states, [guard.word("value") for guard in self._guards]) < -1).any(axis=1))

    def of_bodies(self, states: Floats) -> Floats:
        """A view of states as [..., body, 13]."""
        return states[..., : 13 * self.count].reshape(*states.shape[:-1], self.count, 13)

    def by_body(self, changes: Floats) -> Floats:
        """A view of changes as [..., body, 12]."""
        return changes[..., : 12 * self.count].reshape(*changes.shape[:-1], self.count, 12)

    def of_tracks(self, states: Floats) -> Floats:
        """A view of the elements' states as [..., track, 3]."""
        return states[..., 13 * self.count :][..., : 3 * len(self.tracks)].reshape(
            *states.shape[:-1], len(self.tracks), 3
        )

    def moved(self, state: Floats, changes: Floats) -> Floats:
        """One state, or one for each, after each change."""
        changes = changes * self.units
        states = np.array(np.broadcast_to(state, (len(changes), state.shape[-1])))
        bodies, steps = self.of_bodies(states), self.by_body(changes)
        bodies[..., POSITION] += steps[..., SHIFT]
        bodies[..., QUATERNION] = quat_normalize(
            quat_multiply(quat_from_turn(steps[..., TURN]), bodies[..., QUATERNION])
        )
        bodies[..., VELOCITY.start :] += steps[..., SPEED.start :]
        states[:, 13 * self.count : self.count + self.size] += changes[:, 12 * self.count :]
        return self.with_angles(states)

    def with_angles(self, states: Floats) -> Floats:
        """Bring the hinges' angles up to date with the poses, by less than half a turn."""
        if self._hinges:
            R = quat_to_matrix(self.of_bodies(states)[..., QUATERNION])
            R = np.concatenate([R, np.broadcast_to(np.eye(3), (len(R), 1, 3, 3))], axis=1)
            own = np.einsum("nhij,hj->nhi", R[:, self._ends[:, 0]], self._frames[:, 0, 1])
            seen = np.einsum("hkj,nhij,nhi->knh", self._frames[:, 1], R[:, self._ends[:, 1]], own, optimize=False)
            angles, counted = np.arctan2(seen[2], seen[1]), states[:, -len(self._hinges) :]
            counted[:] = angles + 2 * np.pi * np.round((counted - angles) / (2 * np.pi))
        return states
