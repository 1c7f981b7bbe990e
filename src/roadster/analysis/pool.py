"""Threads that run the engine."""

import threading
from concurrent.futures import ThreadPoolExecutor

from roadster.engine.jit.entry import stop_compiling_at


class Pool(ThreadPoolExecutor):
    """Shutting it down waits for no compilation, so Ctrl-C is answered during a first run too."""

    def __init__(self, count: int) -> None:
        self._closing = threading.Event()
        super().__init__(count, "roadster", stop_compiling_at, (self._closing,))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closing.set()
        super().shutdown(wait, cancel_futures=cancel_futures)
