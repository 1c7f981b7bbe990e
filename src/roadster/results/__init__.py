"""Runs and their results: columns, events, metrics, the verdict and the output files."""

from roadster.results.records import Check, Event
from roadster.results.result import Result
from roadster.results.simulate import simulate

__all__ = ["Check", "Event", "Result", "simulate"]
