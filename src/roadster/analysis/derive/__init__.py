"""A scenario's equations, derived with SymPy from its description alone.

Nothing here calls the engine or shares code with it, so that each is a check on the other.
"""

from roadster.analysis.derive.derivation import Derivation, derive

__all__ = ["Derivation", "derive"]
