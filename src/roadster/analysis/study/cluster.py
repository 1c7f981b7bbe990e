"""A study's blocks on a Dask cluster. The scheduler runs a lost worker's blocks again elsewhere."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from importlib.metadata import version
from typing import Any

from roadster.analysis.study.plan import Block, Plan
from roadster.analysis.study.workers import POLL
from roadster.errors import InputError, SolverError

CONNECT_SECONDS = 5.0
IDLE_SECONDS = 60.0
"""How long a study waits on a cluster that has no workers."""

_CENSUS_SECONDS = 1.0


def _run_block(plan: Plan, first: int, count: int, wanted: str) -> Block:
    if version("roadster") != wanted:
        raise InputError(f"A worker has roadster {version('roadster')}. Install {wanted} on every worker.")
    return plan.run(first, count)


class Cluster:
    def __init__(self, plan: Plan, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"') from None
        remedy = "Start one with `dask scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786."
        if not isinstance(address, str) or not address.strip():  # Dask would quietly start a cluster of its own
            raise InputError(f"scheduler = {address!r} is not an address. {remedy}")
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # Dask has no common class for bad addresses and failed handshakes
            raise InputError(f"The scheduler at {address!r} cannot be reached ({error}). {remedy}") from None
        self._plan, self._address, self._version = plan, address, version("roadster")
        self._threads, self._counted, self._staffed = 0, -float("inf"), time.monotonic()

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
        while True:
            try:
                block: Block = self._ask(ticket.result, POLL if not ticket.done() else None)
            except TimeoutError:
                self.count()
                waiting()
            else:
                return block

    def in_hand(self) -> float:
        return 0.0

    def close(self) -> None:
        self._client.close()

    def _ask(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return call(*arguments, **options)
        except (InputError, SolverError, TimeoutError):
            raise
        except (Exception, CancelledError) as error:
            raise InputError(
                f"The cluster at {self._address!r} failed ({type(error).__name__}: {error}). Check that it is still "
                f"up and that it has roadster {self._version} throughout, then run the study again."
            ) from error
