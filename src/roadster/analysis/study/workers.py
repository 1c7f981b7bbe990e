"""Running a study's blocks on this thread, on a pool of threads or on a cluster, and handing them back in order."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Protocol

from roadster.analysis.pool import Pool
from roadster.analysis.study.plan import Block, Plan

POLL = 0.1  # seconds between looks at Ctrl-C and at the progress bar
_BLOCK_SECONDS = 1.0  # long beside the few milliseconds of packing, and short as a loss to a kill
_FIRST_BLOCK, _LAST_BLOCK, _LEAST_BLOCK = 1024, 512, 64
_BLOCK_NUMBERS = 250_000  # bounds a block's memory


class Workers(Protocol):
    def count(self) -> int:
        """How many blocks can run at once."""

    def submit(self, first: int, count: int) -> Any: ...

    def collect(self, ticket: Any, waiting: Callable[[], object]) -> Block:
        """Wait for a block, and call `waiting` now and then."""

    def in_hand(self) -> float:
        """Runs that are finished but not yet collected, as far as is known."""

    def close(self) -> None: ...


class _Stopped(Exception):
    """The study ended before this block did."""


class Threads:
    """The engine releases the GIL, so threads use whole cores. A single worker is the caller's own thread."""

    def __init__(self, plan: Plan, count: int) -> None:
        self._plan, self._count = plan, count
        self._pool = Pool(count) if count > 1 else None
        self._stopping = threading.Event()
        self._finished: dict[int, float] = {}

    def count(self) -> int:
        return self._count

    def submit(self, first: int, count: int) -> tuple[int, int] | Future[Block]:
        return self._pool.submit(self._run, first, count, lambda: None) if self._pool else (first, count)

    def _run(self, first: int, count: int, waiting: Callable[[], object]) -> Block:
        def tick(fraction: float) -> None:
            if self._stopping.is_set():
                raise _Stopped
            self._finished[first] = fraction * count
            waiting()

        return self._plan.run(first, count, tick)

    def collect(self, ticket: tuple[int, int] | Future[Block], waiting: Callable[[], object]) -> Block:
        if isinstance(ticket, Future):
            while not wait([ticket], POLL).done:
                waiting()
            block = ticket.result()
        else:
            block = self._run(*ticket, waiting)
        self._finished.pop(block.first, None)
        return block

    def in_hand(self) -> float:
        return sum(self._finished.copy().values())

    def close(self) -> None:
        self._stopping.set()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def run_rows(
    plan: Plan, workers: Workers, rows: range, deliver: Callable[[Block], None], progress: Callable[[float], object]
) -> None:
    """Deliver the rows in order. Blocks are sized by the clock, which is safe because no row depends on its block."""
    tickets: deque[Any] = deque()
    submitted = delivered = rows.start
    largest = max(_LEAST_BLOCK, _BLOCK_NUMBERS // len(plan.columns))
    size = min(_FIRST_BLOCK, largest)
    reported = 0.0

    def report() -> None:
        nonlocal reported
        reported = max(reported, min(1.0, (delivered + workers.in_hand()) / rows.stop))
        progress(reported)

    while delivered < rows.stop:
        hands = workers.count()
        while submitted < rows.stop and len(tickets) < (1 if hands == 1 else 2 * hands):
            left = rows.stop - submitted
            # Blocks shrink toward the end, so that the workers finish together.
            least = max(_LEAST_BLOCK, min(_LAST_BLOCK, size // 4, -(-len(rows) // (2 * hands))))
            share = left if hands == 1 else max(least, -(-left // (2 * hands)))
            count = min(size, share, left)
            tickets.append(workers.submit(submitted, count))
            submitted += count
        block = workers.collect(tickets.popleft(), report)
        deliver(block)
        delivered += len(block.codes)
        size = min(largest, max(_LEAST_BLOCK, int(len(block.codes) * _BLOCK_SECONDS / (block.seconds + 1e-6))))
        report()
