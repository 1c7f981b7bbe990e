"""The work that each kind of force has done, integrated three terms to a track."""

from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import Lanes, vec
from roadster.engine.model import Engine
from roadster.engine.registry import WORKS

term = WORKS.index
"""The number of a term of the ledger, from its name in the registry."""

DRIVE_WORK, FRICTION_WORK, DAMPING_WORK = term("drive"), term("friction"), term("damping")


@inlined
def add_work(engine: Engine, number: int, power: Lanes) -> None:
    track, place = engine.works[number // 3], number % 3
    x, y, z = track.rate.x, track.rate.y, track.rate.z
    track.rate = vec(x + power if place == 0 else x, y + power if place == 1 else y, z + power if place == 2 else z)
