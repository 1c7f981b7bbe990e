"""The engine's one entry point from Python, and its units: each compiled once, when first needed, and kept on disk.

Numba notices a change only in the file of the function that it caches, so the cache folder is named after a hash of
all the engine's sources. A unit's file is imported, which compiles it, only when that folder has nothing for it.
"""

import atexit
import contextlib
import ctypes
import functools
import hashlib
import os
import shutil
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from signal import SIGINT, default_int_handler, getsignal, signal
from types import FunctionType
from typing import Any

from roadster.engine.jit.layout import CHECKED

Kernel = Callable[[int, int, int], int]

FINDER = "roadster_find_function"
_ENGINE = Path(__file__).parents[1]
_DRIVER = "roadster.engine.integrate.driver"

_lock = threading.Lock()
_loaded: dict[str, Kernel] = {}
_compiling: list[str] = []
_thread = threading.local()


class LoadingError(Exception):
    """Carries a run out of compiled code when a unit could not be loaded."""


def kernel() -> Kernel:
    """`kernel()(address, operation, passes)` works on the engine record at an address, without the GIL."""
    _unit(_DRIVER)
    return _call


def compile_everything() -> None:
    """For a program that is about to start many processes, or that must not pause later."""
    for source in sorted(_ENGINE.rglob("*.py")):
        if b"\n@separate" in source.read_bytes():
            _unit(".".join(source.relative_to(_ENGINE.parents[1]).with_suffix("").parts))


def is_compiling() -> bool:
    """Whether some thread is compiling a unit, or loading one."""
    return _lock.locked()


def stop_compiling_at(event: threading.Event) -> None:
    """Only the main thread hears Ctrl-C. Any other gives up a compilation once this event is set."""
    _thread.stop = event


def pause() -> None:
    """Called before each function is compiled."""
    if getattr(_thread, "stop", None) and _thread.stop.is_set():
        raise KeyboardInterrupt


@contextlib.contextmanager
def _deferring_interrupts() -> Iterator[None]:
    """LLVM calls back into Python, where a KeyboardInterrupt would be lost. So Ctrl-C waits for the next `pause`."""
    if threading.current_thread() is not threading.main_thread() or getsignal(SIGINT) is not default_int_handler:
        yield
        return
    stop_compiling_at(heard := threading.Event())
    signal(SIGINT, lambda *_: heard.set())
    try:
        yield
    finally:
        signal(SIGINT, default_int_handler)
        del _thread.stop
    if heard.is_set():
        raise KeyboardInterrupt


def _call(address: int, operation: int, passes: int) -> int:
    try:
        return _loaded[_DRIVER](address, operation, passes)
    except LoadingError:  # With no cause noted, Ctrl-C came just as the engine asked for the unit.
        raise vars(_thread).pop("failure", KeyboardInterrupt) from None


def _unit(name: str) -> Kernel:
    if name not in _loaded:
        with _lock, _deferring_interrupts():
            _loaded[name] = _loaded.get(name) or _load(name)
    return _loaded[name]


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))  # type: ignore[untyped-decorator]
def _find_function(unit: bytes, place: int, address: Any) -> None:
    try:
        address[0] = _unit(unit.decode())(place, 0, 0)
    except BaseException as error:  # Such as Ctrl-C. It cannot cross compiled frames, so it is raised after them.
        _thread.failure = error


def _operate(first: int, second: int, third: int) -> int:
    raise NotImplementedError("replaced when compiled")


def _enter(first: int, second: int, third: int) -> int:
    return _operate(first, second, third)


def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The driver's unit runs its one function. Any other gives the address of one of its own."""
    from roadster.engine.jit.compiler import address_of, lower_unit

    _announce()
    roots = lower_unit(context, import_module(name := _compiling[-1]).__name__)
    if name == _DRIVER:
        return context.call_internal(builder, roots[0], signature, arguments)
    return address_of(context, builder, roots, arguments[0])


@functools.cache
def _announce() -> None:
    print("Compiling the parts of the engine that this needs. Each is compiled once.", file=sys.stderr, flush=True)


@functools.cache
def _numba() -> Any:
    import numba
    from llvmlite import binding
    from numba.extending import lower_builtin, type_callable

    type_callable(_operate)(lambda context: lambda first, second, third: numba.int64)
    lower_builtin(_operate, numba.int64, numba.int64, numba.int64)(_lower)
    binding.add_symbol(FINDER, ctypes.cast(_find_function, ctypes.c_void_p).value)
    return numba


def _load(name: str) -> Kernel:
    numba = _numba()
    _compiling.append(name)
    folder, signature = _unit_folder(name), (numba.int64,) * 3
    enter = FunctionType(_enter.__code__, globals())
    enter.__qualname__ = name.replace(".", "_")  # All units share one table of symbols.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True)(enter)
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


def _unit_folder(name: str) -> Path:
    return _cache_folder() / name.rpartition(".")[2]


@functools.cache
def _cache_folder() -> Path:
    digest = hashlib.sha256(f"{_numba().__version__} {CHECKED}".encode())
    for source in sorted(_ENGINE.rglob("*.py")):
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
