"""The scene of a trajectory that another program saved as a table."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from roadster.errors import InputError
from roadster.orientation import quat_to_matrix
from roadster.present.scene import Scene, array_checks, from_arrays
from roadster.present.style import plain
from roadster.scenario.tables import Trajectory, read_trajectory


def _motion(table: Trajectory, angle_unit: str | None) -> from_arrays.Motion:
    if angle_unit is not None and (table.angle_unit_stated or table.quaternion is not None):
        raise InputError("the table already settles its angles, by a unit or a quaternion. Leave out --angle-unit.")
    unit = "rad" if table.angle_unit_stated else angle_unit
    if table.quaternion is not None:
        lengths = np.linalg.norm(table.quaternion, axis=1)
        if len(bad := np.flatnonzero(np.abs(lengths - 1) > array_checks.MATRIX_TOLERANCE)):
            raise InputError(
                f"line {table.lines[bad[0]]}: the quaternion's length is {lengths[bad[0]]:.4g}. Normalise it."
            )
        return from_arrays.spatial_motion(table.t, table.position, quat_to_matrix(table.quaternion), "matrix", None)
    if table.theta is not None:
        return from_arrays.planar_motion(table.t, table.position[:, 0], table.position[:, 2], table.theta, unit)
    if table.angles is not None:
        return from_arrays.spatial_motion(table.t, table.position, table.angles, "euler", unit)
    warnings.warn("There is no attitude (theta; roll, pitch, yaw; or qw to qz), so the body stays level.", stacklevel=2)
    if table.planar:
        return from_arrays.planar_motion(table.t, table.position[:, 0], table.position[:, 2], 0 * table.t, "rad")
    return from_arrays.spatial_motion(table.t, table.position, 0 * table.position, "euler", "rad")


def table_scene(
    path: Path, body: str | None, signals: Sequence[str] | None, angle_unit: str | None, **setting: Any
) -> tuple[Scene, list[str]]:
    """The scene, and notes for the user. `setting` holds the other arguments of `car_scene`."""
    table, notes = read_trajectory(path, body), []
    spare = {name: values for name, values in table.signals.items() if np.isfinite(values).any()}
    listing = plain(", ".join(spare), 400) or "none"
    for name in signals or ():
        if name not in spare:
            raise InputError(f"{path}: --signal {name!r} is not a spare column of numbers. Those are: {listing}.")
    if not signals and len(spare) > array_checks.MOST_SIGNALS:
        notes.append(f"{len(spare)} other columns are too many to plot. Choose with --signal among: {listing}")
        spare = {}
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            motion = _motion(table, angle_unit)
    except InputError as error:
        message = str(error).replace('angle_unit="', '--angle-unit "').replace("angle_unit", "--angle-unit")
        raise InputError(f"{path}: {message}") from None
    plotted = {name: spare[name] for name in signals or spare}
    return from_arrays.car_scene(motion, path.stem, signals=plotted, **setting), notes + [
        str(w.message) for w in caught
    ]
