"""Work that runs beside the page, so that playback and controls go on while it does."""

import threading
import time
from collections.abc import Callable
from typing import Any

from roadster.engine.jit.entry import stop_compiling_at

Watch = Callable[[float], None]
# A run this young may finish though a newer change is waiting, or a dragged slider would show nothing until it stops.
GRACE = 0.15  # seconds


class _Stopped(BaseException):
    """Not an Exception, so that nothing on the way takes it for a fault."""


class Task:
    """Calls `work(watch)` on a thread, and then `done(task)` there. `watch` is told the fraction done."""

    def __init__(self, work: Callable[[Watch], Any], done: Callable[["Task"], None]) -> None:
        self.fraction = 0.0
        self._first: tuple[float, float] | None = None  # the time and the fraction of the first report
        self.outcome: Any = None  # what the work returned or raised; None if it was stopped
        self.outdated = self.cancelled = False
        self._began, self._closing = time.monotonic(), threading.Event()

        def run() -> None:
            stop_compiling_at(self._closing)
            try:
                self.outcome = work(self._watch)
            except (_Stopped, KeyboardInterrupt):
                pass
            except Exception as error:
                self.outcome = error
            done(self)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float | None:
        """At the pace since the first report, which comes after any compiling."""
        if self._first is None or self.fraction <= self._first[1] or self.seconds < self._first[0] + 1:
            return None
        return (self.seconds - self._first[0]) * (1 - self.fraction) / (self.fraction - self._first[1])

    def _watch(self, fraction: float) -> None:
        if self.cancelled or (self.outdated and self.seconds > GRACE):
            raise _Stopped
        self.fraction = min(max(fraction, 0.0), 1.0)
        if self._first is None and fraction > 0:
            self._first = self.seconds, self.fraction

    def close(self) -> None:
        """Stop, even in the middle of compiling, and wait for that."""
        self.cancelled = True
        self._closing.set()
        self._thread.join()
