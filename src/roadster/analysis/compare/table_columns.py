"""The columns of a run that follow from another solver's table alone, with the scenario's geometry and inertia.

Nothing here is taken from Roadster's own motion. Rates that the table lacks are differences of its rows.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.analysis.compare.conventions import as_written, written_angles
from roadster.analysis.compare.posing import CORNER, clearances_at, gaps_at, poses_of_joints
from roadster.analysis.compare.trajectories import distinct_rows, read_bodies, shared_times
from roadster.analysis.coordinates import heading_hint, joint_units, read_joints
from roadster.analysis.motion import pose, stacked
from roadster.errors import InputError
from roadster.orientation import Floats, euler_from_matrix, quat_to_matrix, running_angles
from roadster.results import Result
from roadster.scenario import Scenario
from roadster.scenario.geometry import has_rigid_contacts
from roadster.scenario.tables.headings import parse_heading, unit_scale, usual_dimension
from roadster.scenario.tables.trajectory import Trajectory

Columns = dict[str, Floats]
Rows = NDArray[np.intp]

_MOST_ROWS, _MOST_JOINT_ROWS, _MEASURED_ROWS = 20_000, 1000, 300
_MOST_CLOSE_LOOKS = 12  # touches and nearest approaches, around each of which every row is measured
_STILL = 1e-3  # metres or radians, within which a coordinate that a table lacks may be taken as fixed
_OWN_RATES = 0.05  # the share of their range within which a table's rates must match its own positions
_SECOND_DIFFERENCE = 1000  # parts of the run; over less, a table's rounding would swamp an acceleration
# Words match in any case. Symbols do not, since t_f is no thrust.
_FORCES = {
    "Suction": r"(?i:suction)|^S(_?[fr]|_?\d)?$",
    "Thrust": r"(?i:thrust)|^T(_?[frlc]{1,2}|_?\d|_?[xyz]|_\w+)$",
    "Normal load": r"(?i:normal|load)|^F?_?N(_?[frl]{1,2}|_?\d|_\w+)?$|^Fn",
    "Wheel force": r"(?i:wheel|drive|brak|traction|friction|tyre|tire)|^F_?w",
    "Moment": r"(?i:torque|moment(?!um)|^tau)|^M(_?[xyzC])?$",
    "Force": r"(?i:force|tension)|^F(_?[xyz]|_\w+)?$",
}
_NO_FORCE = re.compile(r"impulse|work|energy|specific|commanded|gap|speed|spin|angle|slip", re.IGNORECASE)


class Forces(NamedTuple):
    """Columns of one kind, by heading. The unit is SI, or empty where the headings state none."""

    kind: str
    unit: str
    curves: dict[str, Floats]


class Read(NamedTuple):
    columns: Columns
    others: dict[str, Floats]  # the table's remaining columns, as written
    notes: list[str]


def slope(t: Floats, values: Floats, span: float = 0.0) -> Floats:
    """The rate of each column, by central differences that reach at least `span` to either side."""
    reach = max(1, min(round(span / np.median(np.diff(t))), len(t) // 4))
    if reach == 1:
        return np.asarray(np.gradient(values, t, axis=0, edge_order=2 if len(t) > 2 else 1))
    rows = np.arange(len(t))
    before, after = (rows - reach).clip(0), (rows + reach).clip(max=len(t) - 1)
    return np.asarray(((values[after] - values[before]).T / (t[after] - t[before])).T)


def _rows(path: Path, written: Floats, end: float, most: int) -> tuple[Rows, Floats, list[str]]:
    """The rows to keep, their times, and notes."""
    inside, t, notes = shared_times(path, written, end)
    kept = distinct_rows(t)
    if len(kept) < 4:
        raise InputError(f"{path}: has {len(kept)} rows within the run, too few to draw. Write one every few steps.")
    kept = np.union1d(kept[:: -(-len(kept) // most)], kept[-1:])
    return inside[kept], t[kept], list(notes)


def _filled(reference: Result, name: str, file: Trajectory) -> tuple[Floats, Floats]:
    """A body's positions and quaternions. A coordinate that the table lacks must be one that does not change."""
    positions, quaternions = pose(reference, name)
    quaternion = as_written({name: file}).poses[name].quaternion
    if quaternion is None and np.ptp(running_angles(quaternions), axis=0).max() > 20 * _STILL:
        raise InputError(f"{file.source}: has no attitude, and {name} turns. Add theta, or roll, pitch and yaw.")
    if file.height_only and np.ptp(positions[:, 0]) > 20 * _STILL:
        raise InputError(f"{file.source}: has only a height, and {name} moves along x. Add that column.")
    level = np.tile(quaternions[0], (len(file.t), 1))
    return np.where(file.known_axes, file.position, positions[0]), level if quaternion is None else quaternion


def _trusted(stated: Floats | None, differences: Floats, what: str, notes: list[str]) -> Floats:
    if stated is None or not np.isfinite(stated).all():
        return differences
    if np.percentile(np.abs(stated - differences).max(axis=1), 90) <= _OWN_RATES * np.abs(differences).max() + _STILL:
        return stated
    notes.append(f"Its {what} do not match its own motion, so differences of its rows stand in for them.")
    return differences


def _motion(scenario: Scenario, name: str, columns: Columns, file: Trajectory | None, notes: list[str]) -> Columns:
    t, body, (position, quaternion) = columns["t"], scenario.bodies[name], pose(columns, name)
    turn, turned, span = quat_to_matrix(quaternion), running_angles(quaternion), np.ptp(t) / _SECOND_DIFFERENCE
    velocity = _trusted(file.velocity if file else None, slope(t, position), "velocities", notes)
    rates = _trusted(file.rates if file else None, slope(t, turned), "angular rates", notes)
    if (angles := written_angles(file) if file else None) is None:
        angles = euler_from_matrix(turn)
        if np.abs(turned[:, ::2]).max() < _STILL:  # In a plane, the pitch goes on through the vertical.
            angles = angles[0] + turned * np.cos(angles[0, 0])
    acceleration = slope(t, velocity, span)
    found = {
        "vx vy vz": velocity,
        "roll pitch yaw": np.unwrap(angles, axis=0),
        "p q r": rates,
        "roll_turns pitch_turns yaw_turns": turned / (2 * np.pi),
        "ax ay az": acceleration,
        "p_dot q_dot r_dot": slope(t, rates, span),
        "hx hy hz": np.einsum("nij,jk,nk->ni", turn, body.mass_properties()[2], rates),
        "speed": np.linalg.norm(velocity, axis=1, keepdims=True),
        "specific_force": np.linalg.norm(acceleration + [0, 0, scenario.world.gravity], axis=1, keepdims=True),  # noqa: RUF005
    }
    return {f"{name}_{key}": row for keys, own in found.items() for key, row in zip(keys.split(), own.T, strict=True)}


def least_gap(columns: Mapping[str, Floats], scenario: Scenario, name: str, corners_only: bool = False) -> Floats:
    """Over a body's contacts and the corners of its hull. Infinite where none faces a surface."""
    body = scenario.bodies[name]
    parts = [f"{CORNER}{index}" for index in range(len(body.hull.points) if body.hull else 0)]
    gaps = [columns[f"{name}_{part}_gap"] for part in (parts if corners_only else [*body.contacts, *parts])]
    return np.asarray(np.fmin.reduce([np.full(len(columns["t"]), np.inf), *gaps]))


def _geometry(scenario: Scenario, columns: Columns) -> Columns:
    """Measured at a few hundred rows, and then at every row where something touches or comes nearest."""
    count = len(columns["t"])
    stride = 1 if has_rigid_contacts(scenario) else -(-count // _MEASURED_ROWS)

    def measured(rows: Rows) -> Columns:
        poses = {name: (pose(columns, name)[0][rows], pose(columns, name)[1][rows]) for name in scenario.bodies}
        return {"t": columns["t"][rows]} | gaps_at(scenario, poses) | clearances_at(scenario, poses)

    def moments(found: Columns) -> Iterator[np.intp]:
        for name in scenario.bodies:
            gap = least_gap(found, scenario, name)
            yield from [gap.argmin(), *np.flatnonzero(np.diff(gap <= 0))[:_MOST_CLOSE_LOOKS]]
            dips = 1 + np.flatnonzero((gap[1:-1] < gap[:-2]) & (gap[1:-1] < gap[2:]) & (gap[1:-1] > 0))
            yield from dips[:_MOST_CLOSE_LOOKS]
            if (clearance := found.get(f"{name}_clearance")) is not None:
                yield from (clearance.argmin(), (clearance <= 0).argmax())

    coarse = np.union1d(np.arange(0, count, stride), [count - 1])
    first = measured(coarse)
    near = np.add.outer(coarse[list(moments(first))], np.arange(-stride, stride + 1)).clip(0, count - 1)
    fine = np.setdiff1d(near, coarse)
    rows, second = np.concatenate([coarse, fine]), measured(fine) if len(fine) else dict.fromkeys(first, np.empty(0))
    order, t = rows.argsort(), columns["t"]
    return {key: np.interp(t, t[rows[order]], np.concatenate([first[key], second[key]])[order]) for key in first}


def _of_joints(reference: Result, path: Path, error: InputError) -> Read:
    scenario = reference.scenario
    if (file := read_joints(scenario, path)) is None:
        raise InputError(f"{error}{heading_hint(scenario)}")
    rows, t, notes = _rows(path, file.t, float(reference["t"][-1]), _MOST_JOINT_ROWS)
    units = joint_units(scenario)
    written = {n: np.unwrap(own[rows]) if units[n] == "rad" else own[rows] for n, own in file.positions.items()}
    columns = {"t": t} | poses_of_joints(scenario, written, str(path))
    placed = (name for name in units if name not in written and np.ptp(columns[f"{name}_position"]) < _STILL)
    loose = [name for name in placed if np.ptp(reference[f"{name}_position"]) > 20 * _STILL]
    loose += [name for name, joint in scenario.joints.items() if not joint.has_coordinate and joint.kind != "weld"]
    if loose:
        raise InputError(
            f"{path}: does not say how {loose[0]} moves. Give every joint's coordinate, or every body's pose."
        )
    columns |= {f"{name}_position": values for name, values in written.items()}
    return Read(columns | {f"{name}_velocity": slope(t, columns[f"{name}_position"]) for name in units}, {}, notes)


def read_columns(reference: Result, path: Path) -> Read:
    """`reference` is Roadster's run. It says only how long the run is, and which coordinates may be left out."""
    scenario, names = reference.scenario, list(reference.scenario.bodies)
    if tanked := [name for name in names if scenario.bodies[name].tanks]:
        raise InputError(f"{path}: {tanked[0]} has tanks, so its inertia is not in a table. Use `roadster compare`.")
    try:
        files = read_bodies(path, names)
    except InputError as error:
        files, read = {}, _of_joints(reference, path, error)
    else:
        if missing := [name for name in names if name not in files]:
            raise InputError(f"{path}: has no columns for {missing[0]}. Add them, headed like {missing[0]}_x.")
        rows, t, notes = _rows(path, files[names[0]].t, float(reference["t"][-1]), _MOST_ROWS)
        files = {name: file.rows(rows) for name, file in files.items()}
        read = Read({"t": t}, {key: own for file in files.values() for key, own in file.signals.items()}, notes)
        for name, file in files.items():
            keys = (f"{name}_{key}" for key in ("x", "y", "z", "qw", "qx", "qy", "qz"))
            read.columns.update(zip(keys, np.hstack(_filled(reference, name, file)).T, strict=True))
    if not np.abs([stacked(read.columns, f"{name}_", "x y z") for name in names]).max() < 1e12:
        raise InputError(f"{path}: its positions blow up, so there is no motion to show. Try a shorter step.")
    for name in names:
        read.columns.update(_motion(scenario, name, read.columns, files.get(name), read.notes))
    read.columns.update(_geometry(scenario, read.columns))
    return read


def force_columns(others: Mapping[str, Floats]) -> list[Forces]:
    """Those that are forces or moments by their units or their names, and that ever leave zero."""
    groups: dict[tuple[str, str], dict[str, Floats]] = {}
    for text, values in others.items():
        heading = parse_heading(text)
        unit = usual_dimension(heading.unit) or ""
        kinds = (kind for kind, words in _FORCES.items() if re.search(words, heading.name))
        kind = next(kinds, {"N": "Force", "N*m": "Moment"}.get(unit))
        measures_force = unit in ("N", "N*m") or (heading.unit is None and not _NO_FORCE.search(heading.name))
        if kind and measures_force and np.nan_to_num(values).any():
            scale = unit_scale(heading, unit) if unit else 1.0
            groups.setdefault((kind, unit.replace("*", " ")), {})[heading.name] = scale * values
    order = ["Thrust", "Wheel force", "Normal load", *_FORCES]
    return [Forces(*key, groups[key]) for key in sorted(groups, key=lambda key: order.index(key[0]))]
