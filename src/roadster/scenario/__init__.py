"""Files, units, formulas and tables, turned into a validated, immutable scenario."""

from roadster.scenario.aero import Aero, Wing
from roadster.scenario.body import Body
from roadster.scenario.commands import Command, Wave
from roadster.scenario.control import Control, Descent, Noise, Turn
from roadster.scenario.goals import Bounds, Design, Requirement, Spread
from roadster.scenario.loading import load
from roadster.scenario.model import Scenario
from roadster.scenario.parameters import Parameter
from roadster.scenario.parts import Contact, CustomForce, Fan, Hull, PointMass, Thruster
from roadster.scenario.run import DEFAULT_TOLERANCE, Run
from roadster.scenario.world import Arc, Box, Cavity, Gust, Plane, World

__all__ = [
    "DEFAULT_TOLERANCE",
    "Aero",
    "Arc",
    "Body",
    "Bounds",
    "Box",
    "Cavity",
    "Command",
    "Contact",
    "Control",
    "CustomForce",
    "Descent",
    "Design",
    "Fan",
    "Gust",
    "Hull",
    "Noise",
    "Parameter",
    "Plane",
    "PointMass",
    "Requirement",
    "Run",
    "Scenario",
    "Spread",
    "Thruster",
    "Turn",
    "Wave",
    "Wing",
    "World",
    "load",
]
