"""Runs and their results: columns, events, metrics, the verdict and the output files."""

from roadster.results.result import Result
from roadster.results.simulate import simulate
from roadster.results.summary import Check, Event

__all__ = ["Check", "Event", "Result", "simulate"]
