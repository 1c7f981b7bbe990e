"""The engine's equations of motion, for an integrator other than its own.

    dynamics = Dynamics(scenario)
    t, (y, until) = 0.0, dynamics.begin()
    while t < duration:
        # integrate dynamics.derivative from t to `until`, or to where dynamics.guard falls through zero
        y, until = dynamics.restart(t, y)

Modes (touching, slipping, sealed) stay fixed between restarts, so the derivative is smooth there. The state grows and
shrinks at a restart, by three numbers for each support that touches.
"""

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Signal, Track
from roadster.orientation import Floats
from roadster.results.layouts import Layout
from roadster.results.plan import Plan
from roadster.scenario import Scenario


class Dynamics:
    def __init__(self, scenario: Scenario, horizon: float = 0.02) -> None:
        """`horizon` is the longest time between restarts where solids or rigid contacts need them."""
        layout = Layout(scenario, scenario.nominal(), linked=False)
        self._machine, self._horizon = Plan(scenario, layout).machine(), horizon
        self._rows = self._machine.words.reshape(-1, LANES)
        self._tracks = self._guards = np.empty(0, np.int64)
        self._floors: Floats = np.empty(0)
        self._last: tuple[float, bytes] | None = None
        self._fields: dict[str, NDArray[np.int64]] = {}
        self._slices: dict[tuple[str, str], slice] = {}

    def begin(self) -> tuple[Floats, float]:
        """The first state, and the time by which to restart."""
        self._machine.call(codes.BEGIN)
        return self.restart(0.0, self._read("start", refresh=True))

    def restart(self, t: float, y: Floats) -> tuple[Floats, float]:
        """Apply whatever happens at this moment. Returns the state after it, and the time by which to restart."""
        machine = self._machine
        self._rows[self._places("start")] = y[:, None]
        machine.lanes("time")[:], machine.lanes("proposal")[:] = t, self._horizon
        machine.lanes("stale").view(np.int64)[:] = -1
        machine.call(codes.RESTART)
        self._last, until = None, min(machine.lanes("next_break")[0], machine.lanes("next_tick")[0])
        if machine.count("culls") or len(machine.referenced("rigid_pairs")) or machine.count("has_hulls"):
            until = min(until, t + min(self._horizon, machine.lanes("cap")[0]))
        return self._read("start", refresh=True), float(until)

    def derivative(self, t: float, y: Floats) -> Floats:
        self._evaluate(t, y)
        return self._read("rate")

    def guard(self, t: float, y: Floats) -> float:
        """Positive until a mode must change."""
        self._evaluate(t, y)
        return float((self._machine.words[self._guards] - self._floors).min(initial=codes.FAR)) + 0.5

    def index(self, body: str, track: str) -> slice:
        """Where the state holds a body's position, velocity, momentum (angular), quaternion_scalar or _vector."""
        if (body, track) not in self._slices:
            first = 3 * self._tracks.tolist().index(self._machine.model.bodies[body][track].offset)
            self._slices[body, track] = slice(first, first + (1 if track == "quaternion_scalar" else 3))
        return self._slices[body, track]

    def _evaluate(self, t: float, y: Floats) -> None:
        if self._last != (t, y.tobytes()):
            self._rows[self._places("now")] = y[:, None]
            self._machine.lanes("probe_time")[:] = t
            self._machine.call(codes.EVALUATE)
            self._last = t, y.tobytes()

    def _places(self, field: str) -> NDArray[np.int64]:
        if field not in self._fields:
            rows = (self._tracks[:, None] + Track.fields[field].offset) // LANES + np.arange(3)
            self._fields[field] = rows.ravel()
        return self._fields[field]

    def _read(self, field: str, refresh: bool = False) -> Floats:
        if refresh:
            if not np.array_equal(tracks := self._machine.referenced("tracks"), self._tracks):
                self._tracks, self._fields, self._slices = tracks, {}, {}
            self._guards = self._machine.referenced("guards") + Signal.fields["value"].offset
            # Just after an impact a gap is still slightly negative.
            at_restart = self._machine.referenced("guards") + Signal.fields["low"].offset
            self._floors = np.minimum(self._machine.words[at_restart], 0.0)
        return np.asarray(self._rows[self._places(field), 0])
