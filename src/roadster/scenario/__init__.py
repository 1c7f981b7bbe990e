"""Files, units, formulas and tables, turned into a validated, immutable scenario."""

from roadster.elements.aero import Aero, Wing
from roadster.elements.contacts import Contact
from roadster.elements.custom import CustomForce
from roadster.elements.fans import Fan
from roadster.elements.thrusters import Thruster
from roadster.elements.tyres import Tyre
from roadster.scenario.body import Body
from roadster.scenario.commands import Command
from roadster.scenario.control import Control, Descent, Noise, Turn
from roadster.scenario.goals import Bounds, Design, Requirement, Spread
from roadster.scenario.loading import load
from roadster.scenario.measures import Measure, Occasion
from roadster.scenario.mechanism.keys import Joint, JointCommand
from roadster.scenario.model import Scenario
from roadster.scenario.parameters import Parameter
from roadster.scenario.parts import Hull, PointMass
from roadster.scenario.run import DEFAULT_TOLERANCE, Run
from roadster.scenario.timing import Wave
from roadster.scenario.world import Arc, Box, Cavity, Gust, Mesh, Plane, Terrain, World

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
    "Joint",
    "JointCommand",
    "Measure",
    "Mesh",
    "Noise",
    "Occasion",
    "Parameter",
    "Plane",
    "PointMass",
    "Requirement",
    "Run",
    "Scenario",
    "Spread",
    "Terrain",
    "Thruster",
    "Turn",
    "Tyre",
    "Wave",
    "Wing",
    "World",
    "load",
]
