"""A mechanism against a table of its joints' coordinates from another solver."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from roadster.analysis.compare.conventions import DEGREES, Misreading, Mistake
from roadster.analysis.compare.outcome import Comparison, Difference, first_departure
from roadster.analysis.compare.poses import Tolerance
from roadster.analysis.compare.tolerance import Tolerances, tolerance_for
from roadster.analysis.compare.trajectories import agreed_in_chaos, chaos_horizon, shared_times
from roadster.analysis.coordinates import joint_gap, joint_units, started_at
from roadster.analysis.motion import with_solver
from roadster.errors import InputError, SolverError
from roadster.orientation import Floats
from roadster.results import Result, simulate
from roadster.scenario import Scenario
from roadster.scenario.tables.coordinates import Coordinates

Histories = Mapping[str, Floats]

_QUANTITY = {"rad": "attitude", "m": "position"}
_CLOSE = 0.1  # of its own swing
_TRIED = "degrees, flipped sign, absolute angles, another zero, another start, no gravity"


def against_coordinates(truth: Result, file: Coordinates, tolerances: Tolerances) -> Comparison:
    scenario, units = truth.scenario, joint_units(truth.scenario)
    inside, t, notes = shared_times(file.source, file.t, float(truth["t"][-1]))
    ours, theirs = _histories(truth, t), {name: values[inside] for name, values in file.positions.items()}
    tolerance = tolerance_for(truth, [scenario.joints[name].body for name in theirs], *tolerances)
    curves, differences = {}, []
    for name, values in theirs.items():
        quantity, gap = _QUANTITY[units[name]], joint_gap(units[name], ours[name], values)
        differences.append(Difference.of(name, quantity, t, gap, getattr(tolerance, quantity)))
        curves[name] = {"angle" if units[name] == "rad" else "travel": np.array([ours[name], values]), quantity: gap}
    if missing := [name for name in units if name not in theirs]:
        notes += (f"The file has no column for {', '.join(missing)}. Only the other joints are compared.",)
    first = first_departure(differences)
    labels = scenario.name, Path(file.source).name
    found = Comparison(labels, truth, tolerance, t, curves, tuple(differences), first, notes=notes)
    if first is None:
        return found
    horizon = chaos_horizon(scenario)
    if first > horizon > t[1]:
        return agreed_in_chaos(found, horizon)
    rows = slice(max(5, int((t <= horizon).sum())))
    early = {name: values[rows] for name, values in theirs.items()}
    causes = _causes(truth, dataclasses.replace(file, t=t[rows], positions=early), tolerance)
    remedy = f"None of the usual mistakes fits. Tried: {_TRIED}. Check your equations against `roadster derive`."
    note = f"Allowing for that, it agrees up to t = {t[rows][-1]:.4g} s." if causes else remedy
    return dataclasses.replace(found, causes=causes, notes=(*notes, note))


def _histories(result: Result, t: Floats) -> Histories:
    columns = result.at(t)
    return {name: columns[f"{name}_position"] for name in joint_units(result.scenario)}


def _causes(truth: Result, file: Coordinates, tolerance: Tolerance) -> tuple[Mistake, ...]:
    """The fewest mistakes of convention, with at most one of physics, that give the whole of the file."""
    scenario, units = truth.scenario, joint_units(truth.scenario)
    for physics, motion in itertools.chain([((), _histories(truth, file.t))], _mistaken_runs(scenario, file)):
        found: list[Mistake] = [*physics]
        for name, values in file.positions.items():
            limit = getattr(tolerance, _QUANTITY[units[name]])
            readings = _readings(scenario, name, motion, values, name in file.bare_angles)
            # Read as degrees, any small motion would be within the tolerance of rest.
            fits = [
                made
                for made, ours, theirs in readings
                if joint_gap(units[name], ours, theirs).max()
                <= min(limit, _CLOSE * np.ptp(theirs) if DEGREES in made else limit)
            ]
            if not fits:
                break
            fits.sort(key=len)
            found += fits[0]
        else:
            return tuple(dict.fromkeys(found))
    return ()


def _readings(
    scenario: Scenario, name: str, motion: Histories, values: Floats, bare: bool
) -> Iterator[tuple[list[Mistake], Floats, Floats]]:
    """Each way to take a column: the mistakes that it implies, what it should then be, and what it is."""
    joint, above = scenario.joints[name], _parallel_above(scenario, name)
    flipped: Mistake = Misreading(
        "flipped sign", f"The sign of {name} is flipped. It is right-handed about, or along, its axis."
    )
    absolute: Mistake = Misreading(
        "absolute angles", f"{name} is measured from the world. Here it is relative to {joint.to}."
    )
    for degrees, flip, summed, shifted in itertools.product(
        range(1 + bare), range(2), range(1 + bool(above)), range(2)
    ):
        theirs = values * (math.pi / 180 if degrees else 1) * (-1 if flip else 1)
        ours = motion[name] + summed * sum(sign * motion[other] for other, sign in above.items())
        offset = shifted * float(theirs[0] - ours[0])
        size = f"{math.degrees(offset):.4g} deg" if joint.kind == "hinge" else f"{offset:.4g} m"
        zero: Mistake = Misreading(
            "another zero", f"{name} is {size} too large throughout. Here it is zero in the stated pose."
        )
        yield [DEGREES] * degrees + [flipped] * flip + [absolute] * summed + [zero] * shifted, ours + offset, theirs


def _parallel_above(scenario: Scenario, name: str) -> dict[str, float]:
    """The hinges between a hinge and the world whose axes are parallel to its own, each with its sense."""
    joint, found = scenario.joints[name], dict[str, float]()
    axis, body = joint.geometry(scenario.bodies).axis, joint.to if joint.kind == "hinge" else None
    while body and (
        label := next((n for n, j in scenario.joints.items() if j.body == body and j.kind == "hinge"), None)
    ):
        cosine = float(np.dot(axis, scenario.joints[label].geometry(scenario.bodies).axis))
        if label in found or abs(cosine) < 1 - 1e-9:
            break
        found[label], body = round(cosine), scenario.joints[label].to
    return found


def _mistaken_runs(scenario: Scenario, file: Coordinates) -> Iterator[tuple[tuple[Mistake, ...], Histories]]:
    def restarted() -> Scenario:
        moved = started_at(scenario, "position", {name: values[0] for name, values in file.positions.items()})
        return started_at(moved, "velocity", {n: v[0] for n, v in file.velocities.items() if np.isfinite(v[0])})

    for mistake, changed in (
        (Mistake("another start", "The motion follows the equations, but from another start."), restarted),
        (Mistake("no gravity", "The weight is left out."), lambda: scenario.changed({"world.gravity": 0})),
    ):
        try:
            yield (mistake,), _histories(simulate(with_solver(changed(), duration=float(file.t[-1]))), file.t)
        except (InputError, SolverError):
            continue
