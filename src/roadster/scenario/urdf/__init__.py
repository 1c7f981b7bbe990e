"""A robot description in URDF, as the tables of a scenario."""

from roadster.scenario.urdf.collisions import Collisions, checked_keys
from roadster.scenario.urdf.robot import SUFFIXES, read_urdf

__all__ = ["SUFFIXES", "Collisions", "checked_keys", "read_urdf"]
