"""Tables as people save them: thrust curves, airfoil polars, thrust histories and trajectories.

Bytes become text (`text`), text becomes rows under a header (`layout`), and columns become SI numbers (`table`,
with `headings` and `cells`). Each kind of file then only says which columns it wants and what they must satisfy.
"""

from roadster.scenario.tables.curve import Curve, parse_curve, read_curve, read_motor
from roadster.scenario.tables.history import ThrustRow, parse_thrust_history, read_thrust_history, thrust_history_csv
from roadster.scenario.tables.mach import read_against_mach
from roadster.scenario.tables.polar import Polar, parse_polar, read_polar
from roadster.scenario.tables.sounding import Sounding, read_sounding
from roadster.scenario.tables.trajectory import Trajectory, parse_trajectory, read_trajectory

__all__ = [
    "Curve",
    "Polar",
    "Sounding",
    "ThrustRow",
    "Trajectory",
    "parse_curve",
    "parse_polar",
    "parse_thrust_history",
    "parse_trajectory",
    "read_against_mach",
    "read_curve",
    "read_motor",
    "read_polar",
    "read_sounding",
    "read_thrust_history",
    "read_trajectory",
    "thrust_history_csv",
]
