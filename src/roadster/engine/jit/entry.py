"""The engine's one entry point from Python, compiled once and kept on disk.

Numba notices a change only in the file of the function that it caches, so the cache folder is named after a hash of
all the engine's sources. The kernels are imported, which compiles them, only when that folder has nothing.
"""

import atexit
import contextlib
import hashlib
import os
import shutil
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Kernel = Callable[[int, int, int], int]

_lock = threading.Lock()
_loaded: list[Kernel] = []


def kernel() -> Kernel:
    """`kernel()(address, operation, passes)` works on the engine record at an address, without the GIL."""
    with _lock:
        if not _loaded:
            _loaded.append(_load())
    return _loaded[0]


def _operate(address: int, operation: int, passes: int) -> int:
    raise NotImplementedError("replaced when compiled")


def _enter(address: int, operation: int, passes: int) -> int:
    return _operate(address, operation, passes)


def _lower_kernels(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    print("Compiling the engine. This happens once, and takes under half a minute.", file=sys.stderr, flush=True)
    from roadster.engine.integrate.driver import enter
    from roadster.engine.jit.compiler import lower_call

    return lower_call(context, builder, enter, arguments)


def _load() -> Kernel:
    import numba
    from numba.extending import lower_builtin, type_callable

    type_callable(_operate)(lambda context: lambda address, operation, passes: numba.int64)
    lower_builtin(_operate, numba.int64, numba.int64, numba.int64)(_lower_kernels)
    folder, signature = _cache_folder(numba.__version__), (numba.int64,) * 3
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True)(_enter)
    finally:
        numba.config.CACHE_DIR = users_folder
    drop_unsealed(folder)
    try:
        dispatcher.compile(signature)
        if not dispatcher.stats.cache_hits:
            seal(folder)
    except OSError:  # The disk is full, or another process has just replaced a file.
        pass
    found: Kernel = dispatcher.compile(signature)
    return found


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.{zlib.crc32(path.read_bytes()):08x}.whole")


def seal(folder: Path) -> None:
    """Note each cache file's checksum, in the name of an empty file beside it."""
    for path in folder.rglob("*.nb[ci]"):
        _seal_of(path).touch()


def drop_unsealed(folder: Path) -> None:
    """Numba would run damaged machine code, but compiles again if a file is missing."""
    for path in folder.rglob("*.nb[ci]"):
        with contextlib.suppress(OSError):
            if not _seal_of(path).exists():
                path.unlink()


def _cache_folder(numba_version: str) -> Path:
    digest = hashlib.sha256(numba_version.encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    for root in _cache_roots():
        folder = root / digest.hexdigest()[:16]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    folder = Path(tempfile.mkdtemp(prefix="roadster-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _cache_roots() -> list[Path]:
    """In order of preference. The cache holds code, so none is a folder that another user can write to."""
    roots = [Path(chosen)] if (chosen := os.environ.get("ROADSTER_CACHE")) else []
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home() raises where there is no home
    if sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or home)
    elif sys.platform == "darwin":
        base = home / "Library" / "Caches"
    else:
        base = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    if base.is_absolute():
        roots.append(base / "roadster")
    if hasattr(os, "getuid"):
        private = Path(tempfile.gettempdir()) / f"roadster-{os.getuid()}"
        try:
            private.mkdir(mode=0o700, exist_ok=True)
            if private.lstat().st_uid == os.getuid() and private.lstat().st_mode & 0o077 == 0:
                roots.append(private)
        except OSError:
            pass
    return roots
