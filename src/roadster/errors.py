"""The exceptions that Roadster raises on purpose."""

from typing import Any


class InputError(ValueError):
    """A scenario, table, argument or option that cannot be used. The message names the cause and the remedy."""


class SolverError(RuntimeError):
    """The solver could not go on. `time` says when, and `result` holds the run up to then."""

    def __init__(self, message: str, time: float = 0.0, result: Any = None) -> None:
        super().__init__(message)
        self.time = time
        self.result = result


class MissingPackageError(InputError, ImportError):
    """A feature needs a package that is not installed."""
