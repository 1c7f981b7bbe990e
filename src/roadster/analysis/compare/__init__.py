"""Comparing a scenario with another solver's trajectory, or with a variant of itself."""

from roadster.analysis.compare.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
