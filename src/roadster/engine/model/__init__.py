"""The records that the engine runs on. SI units; vectors are in world axes unless their name ends in `_B`.

In each record the packer fills the fields above the blank line. The engine fills those below it.
"""

from roadster.engine.model.air import Graph
from roadster.engine.model.body import Body
from roadster.engine.model.constraints import Block, Node, Row, Solver
from roadster.engine.model.engine import Engine
from roadster.engine.model.implicit import Strand, System
from roadster.engine.model.links import Link, Tree
from roadster.engine.model.pair import Pair
from roadster.engine.model.parts import Contact, Controller
from roadster.engine.model.shapes import Edge, Face, Hull, Surface
from roadster.engine.model.signals import Extreme, Method, Peak, Signal, Track
from roadster.engine.model.solids import Feature, Solid
from roadster.engine.model.tanks import Tank, Tankage
from roadster.engine.model.timing import Command, Event, Trigger
from roadster.engine.model.wheel import Chassis, Magic, Wheel

__all__ = [
    "Block",
    "Body",
    "Chassis",
    "Command",
    "Contact",
    "Controller",
    "Edge",
    "Engine",
    "Event",
    "Extreme",
    "Face",
    "Feature",
    "Graph",
    "Hull",
    "Link",
    "Magic",
    "Method",
    "Node",
    "Pair",
    "Peak",
    "Row",
    "Signal",
    "Solid",
    "Solver",
    "Strand",
    "Surface",
    "System",
    "Tank",
    "Tankage",
    "Track",
    "Tree",
    "Trigger",
    "Wheel",
]
