"""Choose the few plots that run beside an animation."""

from dataclasses import replace

import numpy as np

from roadster.present.scene import TimePlot, scaled
from roadster.present.style import FORCE_COLORS
from roadster.results import Result


def headline_signals(result: Result) -> tuple[TimePlot, ...]:
    """Height, rotation, and the forces or the energy that explain them."""
    bodies = result.scenario.bodies
    if len(bodies) > 1:
        shown = list(bodies)[:4]
        energy = {kind: result[f"energy_{kind}"] for kind in ("kinetic", "potential")}
        return (
            scaled("Height", "m", {name: result[f"{name}_z"] for name in shown}),
            scaled("Speed", "m/s", {name: result[f"{name}_speed"] for name in shown}),
            scaled("Energy", "J", energy),
        )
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
        if result.crash is not None:
            # The blow would flatten everything that led to it.
            forces = {kind: np.where(result["t"] < result.crash.t, size, np.nan) for kind, size in forces.items()}
        return (*signals, replace(scaled("Force", "N", forces), colors=FORCE_COLORS))
    return (*signals, scaled("Speed", "m/s", {"speed": result[f"{name}_speed"]}))
