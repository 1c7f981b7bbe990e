"""Scenes for the course viewers: one car, moved by arrays that its user computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from roadster.errors import InputError
from roadster.orientation import Floats, quat_from_euler, running_angles
from roadster.present.scene import Actor, Prop, Scene, TimePlot, array_checks, scaled, vehicle_meshes, world_meshes
from roadster.present.style import BODY_COLORS

PRESCRIBED = "Preview: prescribed motion, not dynamics"
PARKED_LENGTH = 4.8  # across the road, for an obstacle row that gives only a side view
_OBSTACLE_ROWS = {3: "[x_left, width, height]", 6: "[x_min, y_min, z_min, size_x, size_y, size_z]"}


@dataclass(frozen=True, eq=False)
class Motion:
    """Checked poses, and the plots that describe them."""

    t: Floats
    position: Floats
    quaternion: Floats
    plots: Sequence[TimePlot]
    planar: bool


def planar_motion(t: ArrayLike, x: ArrayLike, z: ArrayLike, theta: ArrayLike, angle_unit: str | None) -> Motion:
    times = array_checks.times(t)
    ahead, up = array_checks.history(x, "x", len(times)), array_checks.history(z, "z", len(times))
    pitch = array_checks.radians(array_checks.history(theta, "theta", len(times)), times, "theta", angle_unit)
    plots = [scaled("x", "m", {"x": ahead}), scaled("z", "m", {"z": up}), scaled("Pitch", "rad", {"pitch": pitch})]
    return Motion(times, np.column_stack([ahead, 0 * up, up]), quat_from_euler(0, pitch, 0), plots, planar=True)


def spatial_motion(
    t: ArrayLike, position: ArrayLike, attitude: ArrayLike, mode: str | None, angle_unit: str | None
) -> Motion:
    if mode not in (None, "euler", "matrix"):
        raise InputError(f'mode is {mode!r}, but must be "euler" or "matrix".')
    times, given = array_checks.times(t), array_checks.numbers(attitude, "attitude")
    places = array_checks.history(position, "position", len(times), 3)
    if given.shape == (len(times), 4):
        raise InputError("attitude has 4 columns. If they are quaternions, pass roadster_ramp.quat_to_matrix(q).")
    if mode == "matrix" or (mode is None and given.ndim == 3):
        quaternion = array_checks.rotations(array_checks.history(given, "attitude", len(times), 3, 3))
        label, unit, angles = "Rotation", "turns", running_angles(quaternion) / (2 * np.pi)
    else:
        written = array_checks.history(given, "attitude", len(times), 3)
        label, unit, angles = "Attitude", "rad", array_checks.radians(written, times, "attitude", angle_unit)
        quaternion = quat_from_euler(*angles.T)
    turning = scaled(label, unit, dict(zip(("roll", "pitch", "yaw"), angles.T, strict=True)))
    x, y, z = places.T
    plots = [scaled("x", "m", {"x": x}), scaled("Position", "m", {"y": y, "z": z}), turning]
    return Motion(times, places, quaternion, plots, planar=False)


def _obstacles(obstacles: ArrayLike | None, ground_level: float) -> list[Prop]:
    props = []
    for index, row in enumerate(array_checks.rows(obstacles, "obstacles", _OBSTACLE_ROWS, array_checks.MOST_OBSTACLES)):
        side_view = len(row) == 3
        corner = np.array([row[0], -PARKED_LENGTH / 2, ground_level]) if side_view else row[:3]
        size = np.array([row[1], PARKED_LENGTH, row[2]]) if side_view else row[3:]
        if (size < array_checks.SMALLEST_LENGTH).any():
            raise InputError(
                f"obstacles[{index}] is {row.tolist()}, but {_OBSTACLE_ROWS[len(row)]} needs positive sizes."
            )
        props.append(world_meshes.obstacle(f"obstacle {index + 1}", corner + size / 2, size, index))
    return props


def _ramp(ramp: ArrayLike, car_width: float) -> tuple[Prop, float]:
    """The ramp, and the level of the road that leads to it."""
    table = array_checks.rows(ramp, "ramp", {4: "[entry_x, entry_z, radius, end_angle]"}, 1)
    if not len(table):
        raise InputError("ramp is empty, but must be [entry_x, entry_z, radius, end_angle].")
    x, z, radius, end_angle = table[0]
    if not 0 < end_angle <= 2 * np.pi + 1e-9:
        remedy = f" It looks like degrees: pass {np.radians(end_angle):.4f}." if end_angle > 0 else ""
        raise InputError(f"The ramp's end_angle is {end_angle:g}, but must be between 0 and 2 pi radians.{remedy}")
    radius = array_checks.length(float(radius), "The ramp's radius")
    return world_meshes.ramp("ramp", (x, 0, z), radius, end_angle, 3 * car_width, 0.03 * radius), float(z)


def _com(com_offset: ArrayLike) -> Floats:
    offset = array_checks.numbers(com_offset, "com_offset")
    if offset.shape not in ((2,), (3,)):
        raise InputError(f"com_offset has shape {offset.shape}, but must be (forward, down) or (forward, right, down).")
    return offset if len(offset) == 3 else np.insert(offset, 1, 0.0)


def car_scene(
    motion: Motion,
    title: str,
    size: tuple[float, float | None, float] = (4.5, 2.0, 1.2),
    com_offset: ArrayLike = (0, 0),
    obstacles: ArrayLike | None = None,
    signals: Mapping[str, ArrayLike] | None = None,
    ramp: ArrayLike | None = None,
    track: ArrayLike | None = None,
) -> Scene:
    """The car in its surroundings. A side view has no width to give, so None takes the usual proportion."""
    length, height, com = array_checks.length(size[0], "L"), array_checks.length(size[2], "H"), _com(com_offset)
    extent = [length, length * 2 / 4.5 if size[1] is None else array_checks.length(size[1], "W"), height]
    if max(extent) > 1e3 * min(extent):
        raise InputError(f"L, W and H are {extent}, which is too thin to draw as a car. Give all three in metres.")
    meshes = tuple(mesh.placed(-com) for mesh in vehicle_meshes.car(extent, BODY_COLORS[0]))
    car = Actor("car", meshes, motion.position, motion.quaternion)
    props, level = [], 0.0
    if ramp is not None:
        prop, level = _ramp(ramp, extent[1])
        props.append(prop)
    line = array_checks.rows(track, "track", {3: "[x, y, z]"}, 100_000)
    if len(line) == 1:
        raise InputError("track has one point, but a polyline needs at least two rows of [x, y, z].")
    return Scene(
        title=str(title),
        t=motion.t,
        actors=(car,),
        props=(world_meshes.plane("road", (0, 0, level), (0, 0, 1), [car]), *props, *_obstacles(obstacles, level)),
        signals=(*motion.plots, *array_checks.extra_signals(signals, len(motion.t))),
        track=line if len(line) else None,
        planar=motion.planar,
    )


def prescribed_leap() -> tuple[Floats, Floats, Floats, Floats]:
    """Time, distance, height and angle of a leap with one full turn, for the viewers' previews. It obeys no forces."""
    t = np.linspace(0, 4, 201)
    phase = np.clip((t - 0.8) / 2.4, 0, 1)
    return t, 10 * t, 0.6 + 4.5 * np.sin(np.pi * phase) ** 2, 2 * np.pi * phase**3 * (10 - 15 * phase + 6 * phase**2)
