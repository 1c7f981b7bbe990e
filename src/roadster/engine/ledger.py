"""The work that each kind of force has done, integrated three terms to a track."""

from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import Lanes, Vec3, vec
from roadster.engine.model import Engine
from roadster.engine.registry import WORKS

term = WORKS.index
"""The number of a term of the ledger, from its name in the registry."""

DRIVE_WORK, FRICTION_WORK, DAMPING_WORK = term("drive"), term("friction"), term("damping")


@inlined
def _plus(terms: Vec3, place: int, more: Lanes) -> Vec3:
    x, y, z = terms.x, terms.y, terms.z
    return vec(x + more if place == 0 else x, y + more if place == 1 else y, z + more if place == 2 else z)


@inlined
def add_work(engine: Engine, number: int, power: Lanes) -> None:
    track = engine.works[number // 3]
    track.rate = _plus(track.rate, number % 3, power)


@inlined
def add_sudden_work(engine: Engine, number: int, work: Lanes) -> None:
    """For an impulse at a restart."""
    track = engine.works[number // 3]
    track.start = _plus(track.start, number % 3, work)
