"""Trajectories from other solvers, from measurements and from Roadster's own `trajectory.csv`.

Columns are converted by the units that their headings state, and in no other way. Nothing is normalised, unwrapped or
reordered, so that a comparison can still see the mistakes of the program that wrote the file.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from roadster.scenario.tables.cells import quoted
from roadster.scenario.tables.headings import TIME_NAMES, Heading, key_of, usual_dimension
from roadster.scenario.tables.table import Table, lines_of
from roadster.scenario.tables.text import MEGABYTE, read_bytes

Array = NDArray[np.float64]

SIZE_LIMIT = 256 * MEGABYTE

_SPELLINGS = {
    **{a: f"{a} pos{a} {a}pos position{a} {a}position p{a} r{a} t{a} {a}com com{a} {a}cm {a}g" for a in "xyz"},
    **{f"v{a}": f"v{a} vel{a} {a}vel velocity{a} {a}velocity {a}dot d{a}dt" for a in "xyz"},
    **{f"q{a}": f"q{a} quat{a} quaternion{a} orientation{a} q{a}body" for a in "wxyz"},
    **{f"q{n}": f"q{n} quat{n} quaternion{n} e{n}" for n in "01234"},
    **{
        rate: f"{rate} w{a} w{a}body omega{a} omega{a}body omega{n} w{n} {angle}rate"
        for rate, a, n, angle in zip("pqr", "xyz", "123", ("roll", "pitch", "yaw"), strict=True)
    },
    "height": "height altitude alt agl zagl altitudeagl altagl baroalt baroaltitude",
    "roll": "roll rollangle phi",
    "pitch": "pitch pitchangle",
    "yaw": "yaw yawangle psi heading",
    "theta": "theta th angle",
    "omega": "omega thetadot dthetadt angularvelocity",
}
_QUANTITIES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_QUANTITIES |= {"xeast": "x", "ynorth": "y"}
# In `acc_x` or `x_px` the other word says what is measured, and is no body's name.
_NOT_A_BODY = re.compile(
    r"[abfgvw]|acc|accel\w*|gyro?|gyros\w*|mag|magnet(?:ic|ometer)|imu|grav|gravity|vel|velocity|speed|wind|force"
    r"|thrust|torque|moment|momentum|omega|rates?|rot|rotation|ang|angle|angular|euler|orientation|quat|quaternion"
    r"|d?dot|err|error|std|sigma|px|pix|pixels?|m?p?s2",
    re.IGNORECASE,
)
_QUATERNIONS = ("qw qx qy qz", "q0 q1 q2 q3", "q1 q2 q3 q4")
_ATTITUDES = frozenset({"theta", "pitch", "qw", "q1"})
_WITHOUT_HEADER = {4: "x z theta", 7: "x y z roll pitch yaw", 8: "x y z qw qx qy qz"}
_REMEDY = "Head the columns t, x, z, theta; or t, x, y, z with roll, pitch, yaw or with qw, qx, qy, qz."


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One body's motion. What the file does not hold is None."""

    t: Array  # (N,) s; never falls, may repeat
    position: Array  # (N, 3) m, world; y is zero where planar
    planar: bool
    height_only: bool  # if so x and y are not known, and are zero
    theta: Array | None  # (N,) pitch of a planar motion
    angles: Array | None  # (N, 3) roll, pitch, yaw
    quaternion: Array | None  # (N, 4) qw, qx, qy, qz, or in the order of their numbers
    angle_unit_stated: bool  # if so theta and angles are radians; if not they are as written
    velocity: Array | None  # (N, 3) m/s, world; NaN in its gaps
    rates: Array | None  # (N, 3) p, q, r; NaN in their gaps
    signals: Mapping[str, Array]  # the other numeric columns by heading, as written, NaN in their gaps
    body: str | None  # the name that its headings carry
    lines: tuple[int, ...]  # of each row in the file, for messages
    source: str

    @property
    def known_axes(self) -> tuple[bool, bool, bool]:
        """Which of x, y and z the file holds."""
        return not self.height_only, not (self.height_only or self.planar), True

    def rows(self, chosen: slice | NDArray[np.intp]) -> "Trajectory":
        """The same motion at some of its rows."""
        arrays = {key: value[chosen] for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        signals = {name: values[chosen] for name, values in self.signals.items()}
        return replace(self, **arrays, signals=signals, lines=tuple(np.array(self.lines)[chosen].tolist()))  # type: ignore[arg-type]


def read_trajectory(path: str | os.PathLike[str], body: str | None = None) -> Trajectory:
    """Read a trajectory from a file. `body` chooses among several, as in `car_x`; a file's only body needs no name."""
    return parse_trajectory(read_bytes(path, SIZE_LIMIT), str(path), body)


def parse_trajectory(data: bytes, source: str, body: str | None = None) -> Trajectory:
    """Read a trajectory from a file's contents. `source` is its name."""
    table = Table(lines_of(data, source, SIZE_LIMIT), source, _is_known, math.inf)  # A solver may have diverged.
    time = time_column(table)
    name, columns, foreign = _choose_body(table, body)
    planar = _settle_axes(table, columns)
    used = {time}

    def stack(names: str, unit: str, gaps: bool = False) -> Array | None:
        """The named columns side by side, with zeros for `0`, if the file has them all."""
        wanted = {place: part for place, part in enumerate(names.split()) if part != "0"}
        if not all(part in columns for part in wanted.values()):
            return None
        found = [columns[part] for part in wanted.values()]
        used.update(found)
        array = np.zeros((len(table.lines), len(names.split())))
        array[:, list(wanted)] = np.transpose(table.vector(found, unit, gaps=gaps))
        return array if np.isfinite(array).all(axis=1).any() or not gaps else None

    t = np.array(table.times(time))
    axes = "0 0 z" if "x" not in columns else "x 0 z" if planar else "x y z"
    position = stack(axes, "m")
    if position is None:
        raise table.error(f"there is no position among {table.listing()}. {_REMEDY}")
    theta, angles = stack("theta", "rad") if planar else None, stack("roll pitch yaw", "rad")
    quaternion = next((found for names in _QUATERNIONS if (found := stack(names, "")) is not None), None)
    stray = [columns[part] for part in columns if re.fullmatch("roll|pitch|yaw|q[wxyz0-4]", part)]
    if stray and theta is None and angles is None and quaternion is None:
        raise table.error(f"{table.label(stray[0])} is only part of an attitude. {_REMEDY}")
    velocity = stack(re.sub("(?=[xyz])", "v", axes), "m/s", gaps=True)
    rates = stack("0 q 0" if planar else "p q r", "rad/s", gaps=True)
    table.require_rows(2)
    return Trajectory(
        t=t,
        position=position,
        planar=planar,
        height_only="x" not in columns,
        theta=None if theta is None else theta[:, 0],
        angles=angles,
        quaternion=quaternion,
        angle_unit_stated=_angle_unit_stated(table, columns, used),
        velocity=velocity,
        rates=rates,
        signals=_signals(table, used | foreign),
        body=name,
        lines=tuple(table.lines),
        source=source,
    )


def time_column(table: Table) -> int:
    """By its name, or else the only column in a unit of time, such as `time_boot_ms`."""
    time = table.find(TIME_NAMES) if table.has_header else 0
    if time is None:
        time = table.only([index for index, head in enumerate(table.headings) if usual_dimension(head.unit) == "s"])
    if time is None:
        raise table.error(f"there is no time among {table.listing()}. {_REMEDY}")
    return time


def _meanings(heading: Heading) -> list[tuple[str, str]]:
    """Each (body, quantity) that a heading could stand for: `x`, `car_x` or `x_car`."""
    halves = [(heading.name[: gap.start()], heading.name[gap.end() :]) for gap in re.finditer("[_. ]", heading.name)]
    pairs = [("", heading.name), *halves, *((after, before) for before, after in halves)]
    return [(body, _QUANTITIES[key_of(rest)]) for body, rest in pairs if key_of(rest) in _QUANTITIES]


def _is_known(heading: Heading) -> bool:
    return heading.key in TIME_NAMES or bool(_meanings(heading))


def _choose_body(table: Table, body: str | None) -> tuple[str | None, dict[str, int], set[int]]:
    """The body's name, its columns by quantity, and the columns of the file's other bodies."""
    if not table.has_header:
        if len(table.headings) not in _WITHOUT_HEADER:
            raise table.error(f"there are {len(table.headings)} columns and no header. {_REMEDY}")
        return None, {name: index for index, name in enumerate(_WITHOUT_HEADER[len(table.headings)].split(), 1)}, set()
    owners: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, heading in enumerate(table.headings):
        for owner, quantity in _meanings(heading):
            owners[owner][quantity].append(index)
    bodies = _bodies(owners, body)
    if not bodies:
        raise table.error(f"there is no position among {table.listing()}. {_REMEDY}")
    matches = [owner for owner in bodies if owner == body] or [
        owner for owner in bodies if body is not None and owner.casefold() == body.casefold()
    ]
    if not matches and "" not in bodies and (len(bodies) > 1 or body is not None):
        problem = "it holds several bodies" if body is None else f"it has no body {quoted(body)}"
        raise table.error(f"{problem}. Choose one of: {', '.join(bodies[:20])}.")
    name = matches[0] if matches else "" if "" in bodies else bodies[0]
    columns = {quantity: _column(table, name, quantity, found) for quantity, found in owners[name].items()}
    others = {owner for owner in bodies if owner and owner != name}
    foreign = {index for index, heading in enumerate(table.headings) if _owner(heading, bodies) in others}
    return name or None, columns, foreign


def _bodies(owners: Mapping[str, Mapping[str, list[int]]], wanted: str | None) -> list[str]:
    """The names that have a position. Columns that carry no name belong to the body ""."""
    named = {
        owner: found
        for owner, found in owners.items()
        if owner == wanted
        or found.keys() & _ATTITUDES
        or not any(map(_NOT_A_BODY.fullmatch, re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", owner)))
    }
    if not any("x" in found for found in named.values()):
        return [owner for owner, found in named.items() if found.keys() & {"z", "height"} and owner in ("", wanted)]
    placed = [owner for owner, found in named.items() if "x" in found and found.keys() & {"y", "z", "height"}]
    # `car_tip_x` and `car_tip_z` do not make a body of `car_tip` beside one that has an attitude.
    bodies = [owner for owner in placed if owners[owner].keys() & _ATTITUDES] or placed
    if "" in placed and all(owners[owner]["x"] != owners[""]["x"] for owner in bodies):
        bodies.append("")
    return bodies


def _column(table: Table, body: str, quantity: str, found: list[int]) -> int:
    """Where several spellings of a quantity appear, the usual one is meant and the rest are signals."""
    usual = [index for index in found if table.headings[index].key == key_of(body) + quantity]
    column = table.only(usual or sorted(set(found)))
    assert column is not None
    return column


def _owner(heading: Heading, bodies: list[str]) -> str:
    return max((body for body in bodies if heading.text.startswith(f"{body}_")), key=len, default="")


def _settle_axes(table: Table, columns: dict[str, int]) -> bool:
    """Give the columns their meaning in the world's axes, and tell whether the motion is planar."""

    def rename(old: str, new: str) -> None:
        if old in columns and new not in columns:
            columns[new] = columns.pop(old)

    rename("height", "z")
    spatial = "roll" in columns or "yaw" in columns or "qw" in columns or "q1" in columns
    if not spatial and "z" not in columns:
        # A plane drawn with y up.
        rename("y", "z")
        rename("vy", "vz")
    planar = not spatial and "y" not in columns
    if not spatial and not planar and columns.keys() & {"theta", "pitch"}:
        if any(table.numbers(columns["y"], "m")):
            raise table.error(f"one angle cannot give the attitude of a motion in x, y and z. {_REMEDY}")
        planar = True
    if planar:
        rename("pitch", "theta")
        rename("omega", "q")
    else:
        rename("theta", "pitch")
    return planar


def _angle_unit_stated(table: Table, columns: dict[str, int], used: set[int]) -> bool:
    angles = [columns[name] for name in ("theta", "roll", "pitch", "yaw") if columns.get(name) in used]
    bare = [column for column in angles if table.headings[column].unit is None]
    if 0 < len(bare) < len(angles):
        raise table.error(f"{table.label(bare[0])} has no unit while another angle has. State it for each angle.")
    return bool(angles) and not bare


def _signals(table: Table, taken: set[int]) -> dict[str, Array]:
    signals: dict[str, Array] = {}
    for index, heading in enumerate(table.headings):
        if index not in taken and heading.text and (values := table.loose_numbers(index)) is not None:
            signals[f"{heading.text} (column {index + 1})" if heading.text in signals else heading.text] = np.array(
                values
            )
    return signals
