"""What the engine copies out at the end of each run, and the metrics that follow from it, for one run or many."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadster.engine import codes
from roadster.engine.model import laws
from roadster.engine.model.implicit import MOST_UNKNOWNS
from roadster.orientation import Floats
from roadster.packing import vectors
from roadster.packing.arena import Record
from roadster.packing.lists import work_words
from roadster.packing.model import Model
from roadster.scenario import Body
from roadster.scenario.metrics import FORCE_PEAKS

STANDARD_GRAVITY = 9.81
_LEAST_ENERGY = 0.01  # J/kg
PEAKS = {
    "peak_g": "peak_force",
    "peak_normal_load": "peak_load",
    "max_penetration": "peak_depth",
    "max_tilt": "peak_tilt",
}

_ENGINE = {"status": 1, "time": 1, "steps": 1, "culprit": 3, "culprit_body": 1, "first_energy": 3, "last_energy": 3}
_ENGINE |= {"work_impact": 1, "work_edge": 1, "peak_kinetic.extreme.value": 1}
_ENGINE |= {"stiffness.implicit_steps": 1, "laws.culprit": 1, "air.margin.extreme": 2}
_BODY = {f"{name}.start": 3 for name in ("position", "velocity", "turns", "quaternion_vector")}
_BODY |= {"quaternion_scalar.start": 1, "thrust_impulse.start": 1, "clearance": 2, "final_rate": 1}
_BODY |= {f"{peak}.extreme": 2 for peak in PEAKS.values()} | {
    "touchdown_position": 3,
    "touchdown_R": 9,
    "touchdown_normal": 3,
}
_BODY |= dict.fromkeys(("touchdown_time", "touchdown_speed", "touchdown_rate", "flight_time", "takeoff_time"), 1)
_BODY |= dict.fromkeys(("airborne", "crash_time", "crash_speed", "scrapes", "missed_time", "missed_surface"), 1)
_BODY |= dict.fromkeys(
    ("impact_speed", "impact_time", "trespass_time", "trespass_surface", "overlap_time", "overlap_body"), 1
)

FAILURES = {
    codes.OVERFLOW: "the numbers overflowed. Look for a force, stiffness or speed that is far too large, or a fixed "
    "step too long for the stiffest support",
    codes.COLLAPSE: "the step shrank to nothing. Look for a force that jumps back and forth, or loosen run.tolerance",
    codes.TOO_MANY_STEPS: "it would take too many steps. Look for a support that is far too stiff for its body, or a "
    "very fast spin; or shorten the run",
    codes.CHATTER: "contacts switch without end while time stands still. Look for a body wedged between rigid surfaces",
    codes.UNSOLVED: "no forces fit all the rigid contacts at once. Look for a body wedged or crushed between them, or "
    "for masses that differ by more than a billion times",
    codes.UNRESISTED: "{body} is turned about an axis on which it has no inertia, and nothing resists that. Give it an "
    "inertia or a size",
    codes.LOCKED: "the motor of {joint} drives the mechanism into a lock or a stop. Give it a max_effort, or "
    "stop it sooner",
    codes.SHAKY: "a loop of joints jams in a singular position, where it would take infinite force, as a load on a "
    "perfectly straight line does. Put its joints a little out of line",
    codes.LAW_NOT_FINITE: "{law} is NaN or infinite. Look for a division by zero, or for a root or logarithm of a "
    "negative number, which max(0, ...) prevents",
    codes.LAW_CHATTERS: "{law} chatters: it switches back and forth without end. Smooth the jump, as tanh(x / width) "
    "smooths sign(x)",
    codes.STARTS_INSIDE: "a body starts inside a rigid surface",
    codes.TOO_MANY_PAIRS: "too many parts are close together at once. Use fewer contacts, or hulls of fewer points",
    codes.TOO_LARGE_FOR_IMPLICIT: f"the implicit method takes a state of at most {MOST_UNKNOWNS} numbers: 15 for each "
    'body, and 3 for each spring that touches. Set run.method = "adaptive"',
}


def _works(model: Model) -> Iterable[int]:
    return work_words(model.engine, model.sites, "start").values()


def _wanted(model: Model) -> Iterator[int]:
    yield from _works(model)
    for path, count in _ENGINE.items():
        yield from model.engine.words(path, count)
    for trigger in model.triggers.values():
        yield trigger.word("time")
    for body in model.engine.records("bodies"):
        for path, count in _BODY.items():
            yield from body.words(path, count)
    for site in model.sites.values():
        yield from site.kept
    for measure in model.engine["laws"].records("measures"):
        yield from (*measure.words("peak.extreme", 2), measure.word("total.start"))


def outcome_words(model: Model) -> NDArray[np.int64]:
    return np.array(sorted(_wanted(model)), dtype=np.int64)


def _angle(first: vectors.Vector, second: vectors.Vector) -> Any:
    return np.arctan2(vectors.norm(vectors.cross(first, second)), vectors.dot(first, second))


class Outcomes:
    """The end of some runs. Every value is an array with an entry for each, and NaN stands for null."""

    def __init__(self, model: Model, words: NDArray[np.int64], values: Floats) -> None:
        self._model, self._values = model, values.T
        self._rows = {word: row for row, word in enumerate(words.tolist())}

    def read(self, record: Record, path: str, count: int = 1) -> Any:
        row = self._rows[record.word(path)]
        return self._values[row] if count == 1 else tuple(self._values[row : row + count])

    def engine(self, path: str, count: int = 1) -> Any:
        return self.read(self._model.engine, path, count)

    def failure(self, run: int) -> str:
        """Why the solver stopped in a run."""
        body, part = int(self.engine("culprit_body")[run]), int(self.engine("culprit", 3)[0][run])
        blamed = {
            "body": f"bodies.{list(self._model.scenario.bodies)[body]}",
            "joint": f"joints.{self._model.names[part]}",
        }
        if texts := self._model.laws.texts:
            blamed["law"] = texts[int(self.engine("laws.culprit")[run])]
        return FAILURES[int(self.engine("status")[run])].format_map(blamed)

    def _ledger(self) -> dict[str, Any]:
        """Its terms, all of which add up over islands."""
        words = work_words(self._model.engine, self._model.sites, "start")
        return {
            **{f"work_{name}": self._values[self._rows[word]] for name, word in words.items()},
            **{name: self.engine(name) for name in ("work_impact", "work_edge")},
            **{name: np.array(self.engine(f"{name}_energy", 3)) for name in ("first", "last")},
            "mass": sum(body.mass_properties()[0] for body in self._model.scenario.bodies.values()),
        }

    def energy_residual(self, *others: "Outcomes") -> Floats:
        """With `others`, that of all those islands together."""
        sums, peak = self._ledger(), abs(self.engine("peak_kinetic.extreme.value"))
        for other in others:  # Their peaks come at different times, so the sum's is known only to be at least this.
            sums |= {name: sums.get(name, 0.0) + term for name, term in other._ledger().items()}
            peaks = peak, abs(other.engine("peak_kinetic.extreme.value")), sums["first"][0], sums["last"][0]
            peak = np.max(peaks, axis=0)
        first, last, mass = sums.pop("first"), sums.pop("last"), sums.pop("mass")
        terms = np.abs([*sums.values(), *(last - first), first[2], peak])
        # A body at rest has no terms but rounding, which is measured against lifting it by a millimetre or more.
        largest = np.maximum(terms.max(axis=0), 1e-9 * abs(first[1]) + _LEAST_ENERGY * mass)
        return np.asarray(abs((last - first).sum(axis=0) - sum(sums.values())) / largest)

    def metrics(self, record: Record, body: Body, residual: Floats) -> dict[str, Floats]:
        def read(path: str, count: int = 1) -> Any:
            return self.read(record, path, count)

        landed = np.where(self.longest_flight(record) > read("flight_time"), np.nan, read("touchdown_time") * 0 + 1)
        x, y, _ = read("touchdown_position", 3)
        R, target = read("touchdown_R", 9), body.target or (np.nan, np.nan)
        touchdown = {
            "touchdown_time": read("touchdown_time"),
            "touchdown_speed": read("touchdown_speed"),
            "touchdown_tilt": _angle(vectors.scale(R[6:], -1.0), read("touchdown_normal", 3)),
            "touchdown_rate": read("touchdown_rate"),
            "touchdown_x": x,
            "touchdown_y": y,
            "touchdown_heading": np.arctan2(0.0 - R[1], R[0]),
            "landing_error": np.hypot(x - target[0], y - target[1]),
        }
        qw, (qx, qy, qz) = read("quaternion_scalar.start"), read("quaternion_vector.start", 3)
        clearance = read("clearance.value")
        tanks = [tank for tankage in record.records("tankage") for tank in tankage.records("tanks")]
        peaks = {name: 0.0 - read(f"{peak}.extreme.value") for name, peak in PEAKS.items()}
        peaks |= {name: np.where(peaks[name] >= codes.FAR, np.inf, peaks[name]) for name in FORCE_PEAKS}
        chord = np.sqrt(peaks.pop("max_tilt"))
        return {
            **{name: value * landed for name, value in touchdown.items()},
            **dict(zip(("final_x", "final_y", "final_z"), self._final(record, "position"), strict=True)),
            "final_speed": vectors.norm(self._final(record, "velocity")),
            "final_tilt": 2 * np.arctan2(np.hypot(qw, qz), np.hypot(qx, qy)),
            "max_tilt": np.clip(2 * np.arcsin((chord - 1) / np.sqrt(2)) + np.pi / 2, 0, np.pi) * ~(chord < 1e-15),
            "impact_speed": read("impact_speed"),
            "clearance": np.where(clearance < codes.FAR, clearance, np.nan),
            **{
                f"{axis}_turns": angle / (2 * np.pi)
                for axis, angle in zip(("roll", "pitch", "yaw"), read("turns.start", 3), strict=True)
            },
            "thrust_impulse": read("thrust_impulse.start"),
            "propellant_used": sum(self.read(tank, "burnt.start") for tank in tanks) if tanks else residual * np.nan,
            **peaks,
            "peak_g": peaks["peak_g"] / STANDARD_GRAVITY,
            "energy_residual": residual,
            **{name: self._measure(record, name)[0] for name in body.measures},
        }

    def _measure(self, body: Record, name: str) -> tuple[Floats, Floats]:
        """Its value, and when it took that."""
        record, kind = self._model.laws.measures[body.offset, name]
        if kind == laws.INTEGRAL:
            return self.read(record, "total.start"), self.engine("time")
        value, time = self.read(record, "peak.extreme", 2)
        taken = time < np.inf
        if kind == laws.ON_ARRIVAL:
            taken = self.read(self._model.laws.cues[record.offset], "time") < np.inf
        return np.where(taken, 0.0 - value if kind == laws.GREATEST else value, np.nan), time

    def _final(self, record: Record, name: str) -> Any:
        """The position or velocity of a body's centre of mass."""
        tankage = record.records("tankage")
        return self.read(tankage[0], name, 3) if tankage else self.read(record, f"{name}.start", 3)

    def longest_flight(self, record: Record) -> Floats:
        airborne = self.read(record, "airborne").view(np.int64) == -1
        unfinished = np.where(airborne, self.engine("time") - self.read(record, "takeoff_time"), 0.0)
        return np.asarray(np.maximum(unfinished, self.read(record, "flight_time")))

    def extras(self, record: Record) -> dict[str, Floats]:
        """What gives a search a slope where the metrics give none."""
        found = {name: self.read(record, name) for name in ("crash_time", "crash_speed", "scrapes", "final_rate")}
        return found | {
            "flight_time": self.longest_flight(record),
            "final_vz": self._final(record, "velocity")[2],
        }

    def metric_time(self, record: Record, metric: str) -> Floats:
        if (record.offset, metric) in self._model.laws.measures:
            return self._measure(record, metric)[1]
        if metric == "clearance" or metric in PEAKS:
            return np.asarray(
                self.read(record, f"{PEAKS[metric]}.extreme.time" if metric in PEAKS else "clearance.time")
            )
        if metric == "impact_speed":
            return np.asarray(self.read(record, "impact_time"))
        at_touchdown = metric.startswith(("touchdown", "landing"))
        return np.asarray(self.read(record, "touchdown_time") if at_touchdown else self.engine("time"))


def margin(value: Any, low: Any, high: Any) -> Any:
    """How far a value is inside its bounds; negative outside them. One that is unbounded meets none."""
    room = np.minimum(np.inf if low is None else value - low, np.inf if high is None else high - value)
    return np.where(np.isinf(value), -np.inf, room)
