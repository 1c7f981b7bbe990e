"""A study's blocks on a Dask cluster. The scheduler runs a lost worker's blocks again elsewhere."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from importlib.metadata import version
from typing import Any, cast

from roadster.analysis.study.plan import Block, Plan
from roadster.analysis.study.workers import POLL
from roadster.errors import InputError, MissingPackageError, SolverError

CONNECT_SECONDS = 5.0
IDLE_SECONDS = 60.0
"""How long a study waits on a cluster that has no workers."""

_CENSUS_SECONDS = 1.0
_LOGS = [logging.getLogger(name) for name in ("distributed.client", "distributed.batched")]


def _run_block(plan: Plan, first: int, count: int, wanted: str) -> Block:
    if version("roadster") != wanted:
        raise InputError(f"A worker has roadster {version('roadster')}. Install {wanted} on every worker.")
    return plan.run(first, count)


def _finished(ticket: Any) -> Any:
    """The ticket's block, or None if it takes more than a moment yet."""
    if ticket.done():
        return ticket.result()
    try:
        return ticket.result(POLL)
    except TimeoutError:
        return None


class Cluster:
    def __init__(self, plan: Plan, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise MissingPackageError(
                'A scheduler needs Dask. Install it with: pip install "dask[distributed]"'
            ) from None
        remedy = "Start one with `dask scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786."
        if not isinstance(address, str) or not address.strip():  # Dask would quietly start a cluster of its own
            raise InputError(f"scheduler = {address!r} is not an address. {remedy}")
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # Dask has no common class for bad addresses and failed handshakes
            raise InputError(f"The scheduler at {address!r} cannot be reached ({error}). {remedy}") from None
        self._plan, self._address, self._version = plan, address, version("roadster")
        self._threads, self._counted, self._staffed = 0, -float("inf"), time.monotonic()
        # Dask logs as it loses its scheduler. The next call fails too, and that error says what to do.
        self._quiet = lambda record: not record.exc_info and "reconnect" not in str(record.msg)
        for log in _LOGS:
            log.addFilter(self._quiet)

    def count(self) -> int:
        now = time.monotonic()
        if now - self._counted > _CENSUS_SECONDS:
            self._threads, self._counted = sum(self._ask(self._client.nthreads).values()), now
            if self._threads:
                self._staffed = now
            elif now - self._staffed > IDLE_SECONDS:
                raise InputError(
                    f"The scheduler at {self._address!r} has had no workers for {IDLE_SECONDS:g} s. "
                    f"Start some with `dask worker {self._address}`, and run the study again."
                )
        return max(2, self._threads)  # A second block in the queue hides the round trip.

    def submit(self, first: int, count: int) -> Any:
        return self._ask(self._client.submit, _run_block, self._plan, first, count, self._version, pure=False)

    def collect(self, ticket: Any, waiting: Callable[[], object]) -> Block:
        while (block := self._ask(_finished, ticket)) is None:
            self.count()
            waiting()
        return cast(Block, block)

    def in_hand(self) -> float:
        return 0.0

    def close(self) -> None:
        try:
            self._client.close()
        finally:
            for log in _LOGS:
                log.removeFilter(self._quiet)

    def _ask(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except (InputError, SolverError):
            raise
        except (Exception, CancelledError) as error:
            from distributed.comm import CommClosedError  # which may come before the client has noticed

            lost = isinstance(error, CancelledError | CommClosedError) or self._client.status != "running"
            reason = "its scheduler was lost" if lost else f"{type(error).__name__}: {error}"
            raise InputError(
                f"The cluster at {self._address!r} failed: {reason}. Check that it is still up and that it has "
                f"roadster {self._version} throughout, then run the study again."
            ) from error
