"""Choose the few plots that run beside an animation."""

from dataclasses import replace

import numpy as np

from roadster.analysis.motion import is_mechanism
from roadster.present.plots import joint_histories
from roadster.present.plots.tyre_histories import driving_signals
from roadster.present.scene import TimePlot, scaled
from roadster.present.style import FORCE_COLORS
from roadster.results import Result


def _of_bodies(result: Result) -> tuple[TimePlot, ...]:
    shown = list(result.scenario.bodies)[:4]
    energy = {kind: result[f"energy_{kind}"] for kind in ("kinetic", "potential")}
    if any(joint.stiffness for joint in result.scenario.joints.values()):
        energy["spring"] = result["energy_spring"]
    return (
        scaled("Height", "m", {name: result[f"{name}_z"] for name in shown}),
        scaled("Speed", "m/s", {name: result[f"{name}_speed"] for name in shown}),
        scaled("Energy", "J", energy),
    )


def _of_joints(result: Result) -> tuple[TimePlot, ...]:
    """Coordinates first, then what drives them, and the energy where there is room."""
    height, speed, energy = _of_bodies(result)
    positions = [plot for plot in joint_histories.coordinates(result) if "/" not in plot.unit]
    if len(positions) > 2 and positions[0].unit != positions[-1].unit:
        positions = [positions[0], positions[-1]]
    plots = [*(positions[:2] or [height]), *joint_histories.efforts(result)][:3]
    if len(plots) == 1:
        plots += joint_histories.reactions(result)[:1] or [speed]
    return (*plots, energy)[:3]


def headline_signals(result: Result, past_crash: bool = False) -> tuple[TimePlot, ...]:
    """Height, rotation, and the forces or the energy that explain them. Forces end at a crash, unless asked past it."""
    bodies = result.scenario.bodies
    if signals_of_driving := driving_signals(result):
        return signals_of_driving
    if is_mechanism(result.scenario):
        return _of_joints(result)
    if len(bodies) > 1:
        return _of_bodies(result)
    ((name, body),) = bodies.items()
    signals = [scaled("Height", "m", {"height": result[f"{name}_z"]})]
    angles = {axis: result[f"{name}_{axis}"] for axis in ("roll", "pitch", "yaw")}
    if body.planar:
        signals.append(scaled("Pitch", "rad", {"pitch": angles["pitch"]}))
    elif max(np.abs(angles["roll"]).max(), np.abs(angles["pitch"]).max()) < 1:
        signals.append(scaled("Attitude", "rad", angles))
    else:
        # Far from level, only the running turns read true.
        turns = {axis: result[f"{name}_{axis}_turns"] for axis in angles}
        signals.append(scaled("Rotation", "turns", turns))
    columns, forces = set(result.columns), {}
    # Sizes are added, so that a couple shows although its forces cancel.
    if np.any(thrust := np.sum([result[f"{name}_{part}_thrust"] for part in body.thrusters], axis=0)):
        forces["thrust"] = thrust
    for kind in ("contact", "suction", "aero"):
        if f"{name}_{kind}_x" in columns and (force := result.vector(f"{name}_{kind}_", "x y z")).any():
            forces[kind] = np.linalg.norm(force, axis=1)
    if forces.keys() - {"aero"}:
        if result.crash is not None and not past_crash:
            # The blow would flatten everything that led to it.
            forces = {kind: np.where(result["t"] < result.crash.t, size, np.nan) for kind, size in forces.items()}
        return (*signals, replace(scaled("Force", "N", forces), colors=FORCE_COLORS))
    return (*signals, scaled("Speed", "m/s", {"speed": result[f"{name}_speed"]}))
