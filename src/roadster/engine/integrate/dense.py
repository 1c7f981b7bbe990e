"""The form in which every method states its interpolant.

A fraction x of the way through the step, the state has changed by x (d0 + (1 - x) (d1 + x (d2 + (1 - x) (d3 + ...)))).
"""

from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import Lanes, Vec3, zero
from roadster.engine.jit.layout import Table


@inlined
def dense_change(dense: Table[Vec3], terms: int, fraction: Lanes) -> Vec3:
    """Further terms that are zero change no bit, so lanes with different methods can share a count."""
    total, rest = zero(), 1.0 - fraction
    for term in range(terms - 1, -1, -1):
        total = total * (fraction if term & 1 else rest) + dense[term]
    return total * fraction
