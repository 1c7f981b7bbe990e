"""Another solver's table as a run: its events, its metrics, and as much of a verdict as its rows can give."""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from roadster.analysis.compare.posing import gaps_at
from roadster.analysis.compare.table_columns import Columns, force_columns, least_gap, read_columns
from roadster.analysis.motion import pose, rotation, stacked
from roadster.orientation import Floats, quat_slerp, quat_to_matrix
from roadster.results import Result
from roadster.results.outcomes import STANDARD_GRAVITY
from roadster.results.result import Stored
from roadster.results.summary import Check, Event, Summary, check_requirements
from roadster.scenario import Scenario

_TOUCHING = 1e-6  # metres; a table's rounding leaves a resting body this far from its surface
_NUDGE = 1e-4  # metres, to find the direction in which a gap grows
_ON_ITS_ROOF = -0.3  # the cosine between body-up and a surface's normal, as in the engine's crash
_MOST_SCRAPES = 20
_SETTLED_EARLY = ("touchdown", "landing")  # metrics that a table gives even if it stops before the run's end


class TableRun(Result):
    """It has only the columns and metrics that the table decides. `requirements` are those that it can be held to."""

    def __init__(self, reference: Result, path: Path) -> None:
        scenario, (columns, others, notes) = reference.scenario, read_columns(reference, path)
        self.path, self.others, self.forces, t = path, others, force_columns(others), columns["t"]
        end = reference["t"][-1]
        self.whole = bool(t[0] <= 0.01 * end and t[-1] >= 0.99 * end)
        events, metrics, times = [], {}, {}
        for name, known in reference.metrics.items():
            own = [*_flights(scenario, name, columns), *_crashes(scenario, name, columns)]
            found = dict(_metrics(reference, name, columns, own))
            metrics[name], times[name] = ({key: found.get(key, (None, None))[i] for key in known} for i in (0, 1))
            events += own
        summary = Summary(metrics, times, len(t), tuple(notes), None)
        units = {name: reference.unit(name) if name in reference else "m" for name in columns}
        super().__init__(scenario, Stored(columns, tuple(sorted(events)), summary), units)

    def _judges(self, check: Check) -> bool:
        if check.metric.startswith(_SETTLED_EARLY):
            return self.whole or check.value is not None
        at_the_end = check.metric.startswith("final") or check.metric.endswith("turns")
        return check.value is not None and (self.whole or not (at_the_end or check.passed))

    @functools.cached_property
    def requirements(self) -> tuple[Check, ...]:
        return tuple(filter(self._judges, check_requirements(self.scenario, self._source.summary())))

    @property
    def unjudged(self) -> list[Check]:
        return [check for check in check_requirements(self.scenario, self._source.summary()) if not self._judges(check)]

    def at(self, times: ArrayLike) -> Mapping[str, Floats]:
        return {name: np.interp(np.asarray(times, dtype=float), self["t"], self[name]) for name in self.columns}


def _event(kind: str, name: str, time: float, columns: Columns, part: str = "", other: str = "") -> Event:
    x, y, z, speed = (float(np.interp(time, columns["t"], columns[f"{name}_{key}"])) for key in (*"xyz", "speed"))
    return Event(float(time), kind, name, part, other, speed, 0.0, 0.0, x, y, z, 0.0, 0.0, 0.0)


def _zero(t: Floats, gap: Floats, free: int, touching: int) -> float:
    """When the gap closes or opens, from the rows in the air: those beyond it may have bounced."""
    further = free + (free - touching)
    if gap[touching] < 0 and np.isfinite(gap[free]):
        share = gap[free] / (gap[free] - gap[touching])
    elif 0 <= further < len(t) and gap[free] < gap[further] < np.inf:
        share = gap[free] / (gap[further] - gap[free])
    else:
        share = 1.0
    return float(t[free] + min(share, 2.0 if gap[touching] > _TOUCHING else 1.0) * (t[touching] - t[free]))


def _flights(scenario: Scenario, name: str, columns: Columns) -> Iterator[Event]:
    t, gap = columns["t"], least_gap(columns, scenario, name)
    touching, fall = gap <= _TOUCHING, -np.diff(np.minimum(gap, 1e9))
    # A rigid contact bounces between two rows, and leaves a sharp dip that points at zero.
    touching[2:-1] |= (fall[1:-1] > 0) & (fall[2:] < 0) & (gap[2:-1] < np.minimum(fall[:-2], 1e8))
    for row in np.flatnonzero(np.diff(touching)).tolist():
        time = _zero(t, gap, row, row + 1) if touching[row + 1] else _zero(t, gap, row + 1, row)
        yield _event("touchdown" if touching[row + 1] else "takeoff", name, time, columns)


def _normal(scenario: Scenario, name: str, columns: Columns, row: int, corners_only: bool = False) -> Floats:
    """That of the surface which a body is nearest to."""
    poses = {body: tuple(np.tile(part[row], (4, 1)) for part in pose(columns, body)) for body in scenario.bodies}
    poses[name][0][1:] += _NUDGE * np.eye(3)
    found = gaps_at(scenario, {body: (own[0], own[1]) for body, own in poses.items()}) | {"t": np.zeros(4)}
    gaps = np.minimum(least_gap(found, scenario, name, corners_only), 1e9)
    rise = gaps[1:] - gaps[0]
    return np.asarray(rise / np.linalg.norm(rise)) if rise.any() else np.array([0.0, 0.0, 1.0])


def _crashes(scenario: Scenario, name: str, columns: Columns) -> list[Event]:
    t, hull, found = columns["t"], scenario.bodies[name].hull, []
    if (struck := columns.get(f"{name}_clearance", t + np.inf) <= 0).any():
        found.append(_event("crash", name, t[struck.argmax()], columns, "hull", "an obstacle"))
    scraping = np.flatnonzero(least_gap(columns, scenario, name, True) < 0) if hull and hull.fragile else t[:0]
    for row in scraping[:: 1 + len(scraping) // _MOST_SCRAPES]:
        if -rotation(columns, name)[row, :, 2] @ _normal(scenario, name, columns, row, True) < _ON_ITS_ROOF:
            found.append(_event("crash", name, t[row], columns, "roof", "the ground"))
            break
    return sorted(found)[:1]


def _touchdown(scenario: Scenario, name: str, columns: Columns, events: list[Event]) -> dict[str, float]:
    """At the end of the longest flight. Rates are carried on from rows that the landing has not touched."""
    t, flights, began = columns["t"], [], float(columns["t"][0])
    for event in events:
        began = event.t if event.kind == "takeoff" else began
        flights += [(event.t - began, event.t)] * (event.kind == "touchdown")
    ends_aloft = least_gap(columns, scenario, name)[-1] > _TOUCHING
    if not flights or (ends_aloft and t[-1] - began > max(flights)[0]):
        return {}
    time = max(flights)[1]
    if any(event.kind == "crash" and event.t < time for event in events):
        return {}
    row = int(np.clip(t.searchsorted(time), 1, len(t) - 1))
    last, before = max(row - 2, 1), max(row - 3, 0)

    def carried(names: str) -> Floats:
        values = stacked(columns, f"{name}_", names)
        return np.asarray(values[last] + (values[last] - values[before]) * (time - t[last]) / (t[last] - t[before]))

    quaternions = pose(columns, name)[1]
    turn = quat_to_matrix(
        quat_slerp(quaternions[row - 1], quaternions[row], (time - t[row - 1]) / (t[row] - t[row - 1]))
    )
    normal, place = _normal(scenario, name, columns, row), _event("", name, time, columns)
    found = {
        "touchdown_time": time,
        "touchdown_speed": -carried("vx vy vz") @ normal,
        "touchdown_tilt": np.arctan2(np.linalg.norm(np.cross(turn[:, 2], normal)), -turn[:, 2] @ normal),
        "touchdown_rate": np.linalg.norm(carried("p q r")),
        "touchdown_x": place.x,
        "touchdown_y": place.y,
        "touchdown_heading": np.arctan2(0.0 - turn[1, 0], turn[0, 0]),
    }
    if target := scenario.bodies[name].target:
        found["landing_error"] = np.hypot(place.x - target[0], place.y - target[1])
    return {metric: float(value) for metric, value in found.items()}


def _metrics(
    reference: Result, name: str, columns: Columns, events: list[Event]
) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each metric that a table can give, with its value and its time. Extremes are those among its rows."""
    scenario, t = reference.scenario, columns["t"]
    body, landing = scenario.bodies[name], _touchdown(scenario, name, columns, events)
    yield from ((metric, (value, landing["touchdown_time"])) for metric, value in landing.items())
    tilt = np.arccos(np.clip(-rotation(columns, name)[:, 2, 2], -1, 1))
    finals = {f"final_{key}": columns[f"{name}_{key}"] for key in (*"xyz", "speed")} | {"final_tilt": tilt}
    finals |= {f"{axis}_turns": columns[f"{name}_{axis}_turns"] for axis in ("roll", "pitch", "yaw")}
    yield from ((metric, (float(values[-1]), float(t[-1]))) for metric, values in finals.items())
    peaks = {"max_tilt": tilt}
    if reference.metrics[name]["peak_g"] != np.inf:  # Differences would give a rigid impact a finite peak.
        peaks["peak_g"] = columns[f"{name}_specific_force"] / STANDARD_GRAVITY
    if depths := [-columns[f"{name}_{contact}_gap"] for contact in body.contacts]:
        peaks["max_penetration"] = np.fmax.reduce([0 * t, *depths])
    yield from ((metric, (float(values.max()), float(t[values.argmax()]))) for metric, values in peaks.items())
    if (clearance := columns.get(f"{name}_clearance")) is not None:
        yield "clearance", (max(float(clearance.min()), 0.0), float(t[clearance.argmin()]))
