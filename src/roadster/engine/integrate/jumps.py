"""A sprung contact that ends because its place has jumped, as from one hollow between two sunk rims to the next.

The event is found just after the jump, when the spring no longer holds what it gives up.
"""

from roadster.engine.codes import CLASSROOM, FEATURES, RIGID
from roadster.engine.dynamics import evaluate
from roadster.engine.integrate.event_search import NUDGE
from roadster.engine.integrate.stepper import rewind
from roadster.engine.jit.compiler import separate
from roadster.engine.jit.lanes import anywhere, mask, where
from roadster.engine.model import Engine

_JUMPED = -100.0  # A guard that falls smoothly is caught above -1.


@separate
def book_jumps(engine: Engine) -> None:
    """At a restart that has just been evaluated, add to the edge's work what the springs lost in the last instant."""
    jumped = mask(False)
    for pair in engine.pairs:
        if pair.pairing == FEATURES and pair.law != RIGID and engine.method.kind != CLASSROOM:
            jumped |= engine.busy & pair.touching & (pair.inside * engine.sharpness < _JUMPED)
    if not anywhere(jumped):
        return
    after = engine.spring
    for track in engine.states:
        track.now = where(jumped, track.now - track.rate * NUDGE, track.now)
    evaluate(engine, engine.time, True)
    engine.work_edge += where(jumped, after - engine.spring, 0.0)
    rewind(engine)
    evaluate(engine, engine.time, True)
