"""Measures of motion that verification and comparison share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from roadster.orientation import Floats, quat_to_matrix
from roadster.results import Result
from roadster.scenario import Body, Scenario

Columns = Result | Mapping[str, Floats]


def stacked(columns: Columns, prefix: str, names: str) -> Floats:
    return np.stack([columns[prefix + name] for name in names.split()], axis=-1)


def pose(columns: Columns, body: str) -> tuple[Floats, Floats]:
    """A body's positions and quaternions."""
    return stacked(columns, f"{body}_", "x y z"), stacked(columns, f"{body}_", "qw qx qy qz")


def rotation(columns: Columns, body: str) -> Floats:
    """A body's body-to-world matrices."""
    return quat_to_matrix(stacked(columns, f"{body}_", "qw qx qy qz"))


def turning_axis(columns: Columns, body: str) -> str:
    """The axis about which a body turns furthest. Pitch wins a tie."""
    return max(("pitch", "roll", "yaw"), key=lambda axis: np.ptp(columns[f"{body}_{axis}_turns"]).round(3))


def body_length(body: Body) -> float:
    """Its longest side, or else twice its radius of gyration."""
    mass, _, inertia = body.mass_properties()
    return max(body.size) if body.size else 2 * float(np.sqrt(np.trace(inertia) / (2 * mass)))


def extent(body: Body, positions: Floats) -> float:
    """The length against which an error of position is judged: that of the path, or of the body if that is more."""
    return max(float(np.linalg.norm(np.ptp(positions, axis=0))), body_length(body))


def with_solver(scenario: Scenario, **settings: Any) -> Scenario:
    """The scenario with another method, tolerance, step or duration, and few samples."""
    duration = settings.setdefault("duration", scenario.run.duration)
    settings = {"sample": duration / 1000} | settings
    return scenario.changed({f"run.{key}": value for key, value in settings.items()})
