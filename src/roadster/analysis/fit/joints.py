"""A recording of the coordinates of hinges and sliders."""

import numpy as np

from roadster.analysis.coordinates import joint_gap, joint_units, started_at
from roadster.analysis.fit.recordings import Recorded
from roadster.analysis.motion import length_in
from roadster.orientation import Floats
from roadster.packing.machine import Selection
from roadster.packing.model import Model
from roadster.scenario import Scenario
from roadster.scenario.mechanism.start import assemble
from roadster.scenario.tables.coordinates import Coordinates

_STARTED = 1e-3  # in SI: how near to the first row a joint that could not be set must start, to go unremarked


class RecordedJoints(Recorded):
    def __init__(self, scenario: Scenario, file: Coordinates) -> None:
        full = np.isfinite([file.t, *file.velocities.values()])[:, :-1].all(axis=0)
        first = self._first_row = int(full.argmax())
        self._file, self._positions = file, {name: values[first:] for name, values in file.positions.items()}
        self._velocities = {name: row[first] for name, row in file.velocities.items() if np.isfinite(row[first])}
        self._units = {name: joint_units(scenario)[name] for name in file.positions}
        self.has_position, self.has_angle = ("m" in self._units.values()), ("rad" in self._units.values())
        self.length = float(np.mean([length_in(scenario, scenario.joints[name].body) for name in self._units]))
        super().__init__(scenario, file.source, file.t[first:], file.lines[first])

    def _started(self, scenario: Scenario) -> Scenario:
        placed = started_at(scenario, "position", {name: values[0] for name, values in self._positions.items()})
        return started_at(placed, "velocity", self._velocities)

    def assumptions(self) -> list[str]:
        start, found = assemble(self.scenario), []
        if missing := [name for name in self._positions if name not in self._velocities]:
            found.append(f"no velocity of {', '.join(missing)}: the run starts with the scenario's")
        firsts = {name: values[0] for name, values in self._positions.items()}
        for key, wanted, begun in (
            ("position", firsts, start.positions),
            ("velocity", self._velocities, start.velocities),
        ):
            if apart := [name for name, value in wanted.items() if abs(begun[name] - value) > _STARTED]:
                found.append(
                    f"a first {key} of {', '.join(apart)} that the rest of the start rules out: it is not used"
                )
        if self._first_row:
            found.append("a gap in its first velocities: the run starts at the first full row")
        if self._file.bare_angles:
            found.append("angles with no unit: they are read as radians")
        return found

    def _columns(self) -> list[str]:
        return [f"{name}_position" for name in self._positions]

    def _selection(self, model: Model) -> Selection:
        parts = model.sites["", "joints"].parts
        return Selection([parts[name].record.word("position") for name in self._positions])

    def _gaps(self, states: Floats) -> tuple[Floats, Floats]:
        gaps: dict[str, list[Floats]] = {"m": [], "rad": []}
        for place, (name, unit) in enumerate(self._units.items()):
            gaps[unit].append(joint_gap(unit, states[..., place], self._positions[name]))
        none = [np.zeros(states.shape[:-1])]
        return np.mean(gaps["m"] or none, axis=0), np.mean(gaps["rad"] or none, axis=0)

    def _weights(self) -> Floats:
        return np.array([1.0 if unit == "m" else self.length / 2 for unit in self._units.values()])
