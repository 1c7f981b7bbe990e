"""Comparing a scenario with another solver's trajectory, or with a variant of itself."""

from roadster.analysis.compare.comparison import compare
from roadster.analysis.compare.outcome import Comparison

__all__ = ["Comparison", "compare"]
