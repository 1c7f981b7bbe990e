"""Users' force functions as C functions that the engine can call."""

import ctypes
import functools
import inspect
import re
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from roadster.elements.custom import CustomForce
from roadster.engine.codes import EXCHANGED
from roadster.errors import InputError
from roadster.orientation import Floats

Function = Callable[..., Any]

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_double))
# By the function's id: the outside values that it was compiled with, and the code. None where it cannot be compiled.
_compiled: dict[int, tuple[object, Any] | None] = {}
_kept: list[Function] = []  # callables that allow no weak reference, so that their ids stay theirs
_compiling = threading.Lock()


class State(NamedTuple):
    """What a force function is told about a body."""

    position: Floats
    """Of the centre of mass, in the world."""
    velocity: Floats
    quaternion: Floats
    rates: Floats
    """p, q and r, in body axes."""
    R: Floats
    """The matrix that turns body vectors into the world."""


def _state(words: Floats) -> State:
    R = words[14:23].copy().reshape(3, 3)
    return State(words[1:4].copy(), words[4:7].copy(), words[7:11].copy(), words[11:14].copy(), R)


def _three(vector: Any) -> list[float]:
    x, y, z = vector
    return [float(x), float(y), float(z)]


class Callback:
    """One function for one run or batch. The engine only learns that it failed; `reraise` says how."""

    def __init__(self, force: CustomForce, label: str) -> None:
        self._function, self._label, self._bodies = force.function, label, 1 + len(force.reads)
        self._error: BaseException | None = None
        self._native = _native(force.function, self._bodies, label) or _CALLBACK(self._interpret)
        self.address: int = getattr(self._native, "address", 0) or ctypes.cast(self._native, ctypes.c_void_p).value or 0

    def _interpret(self, pointer: Any) -> int:
        try:
            self._call(np.ctypeslib.as_array(pointer, (EXCHANGED * self._bodies,)))
        except BaseException as error:  # It cannot cross the engine's frames, so it is raised again after them.
            self._error = self._error or error
            return 1
        return 0

    def _call(self, words: Floats) -> None:
        states = (_state(words[EXCHANGED * index :]) for index in range(self._bodies))
        answer = self._function(float(words[0]), *states)
        try:
            force, moment = answer
            words[23:26], words[26:29] = _three(force), _three(moment)
        except (TypeError, ValueError):
            raise InputError(
                f"{self._label} returned {answer!r:.80}. Return a force and a moment, of three numbers each."
            ) from None

    def reraise(self, words: Floats) -> None:
        """Raise what the function raised. Compiled code keeps no exception, so Python repeats its last call."""
        if self._error is not None:
            raise self._error
        self._call(words)
        raise ArithmeticError(
            f"{self._label} raised an exception at t = {words[0]:g} s when compiled, but not in Python. "
            "Look for a division by zero, which compiled code refuses where NumPy only warns."
        )


def _native(function: Function, bodies: int, label: str) -> Any:
    """The compiled function, or None after one note. Numba freezes the values that it reads, so they key the cache."""
    key = id(function)
    with _compiling:
        known = _compiled.get(key, (None, None))
        if known is None:
            return None
        if key not in _compiled:
            try:
                weakref.finalize(function, _compiled.pop, key, None)
            except TypeError:
                _kept.append(function)
        try:
            values = _outside_values(function), bodies
            native = known[1] if known[0] == values else _compile(function, bodies)
        except Exception as error:  # Numba refuses in many ways, and Python can run it all the same.
            _compiled[key] = None
            _note(function, f"{label} could not be compiled, so it runs in Python, many times slower. {_reason(error)}")
            return None
        _compiled[key] = values, native
        return native


def _note(function: Function, message: str) -> None:
    """Warn at the user's own line, where there is one."""
    if inspect.isfunction(function):
        warnings.warn_explicit(message, UserWarning, function.__code__.co_filename, function.__code__.co_firstlineno)
    else:
        warnings.warn(message, stacklevel=2)


def _reason(error: Exception) -> str:
    lines = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()
    return next((line.strip()[:160] for line in lines if line.strip() and not line.startswith("Failed in")), "")


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code reads, its inner functions included."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _outside_values(function: Function) -> object:
    if hasattr(function, "py_func"):  # The user compiled it, and so froze its values.
        return ()
    if not inspect.isfunction(function):
        raise TypeError("It is not a plain function.")
    names = sorted(set(_names(function.__code__)))
    values = [function.__globals__.get(name) for name in names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    return function.__code__, _fingerprint((*values, function.__defaults__), names, set())


def _fingerprint(value: Any, attributes: list[str], seen: set[int]) -> object:
    """Something that compares equal for as long as compiled code would see the same value."""
    if inspect.ismodule(value) and id(value) not in seen:
        seen.add(id(value))
        value = tuple(vars(value).get(name) for name in attributes)
    if isinstance(value, tuple):
        return [_fingerprint(item, attributes, seen) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, value.tobytes()
    return repr(value) if isinstance(value, int | float | complex | str | bytes) else id(value)


@functools.cache
def _compiled_states(bodies: int) -> Any:
    """Gives a tuple of them, whose length numba must know."""
    import numba

    state, last = numba.njit(_state), EXCHANGED * (bodies - 1)
    if bodies == 1:
        return numba.njit(lambda words: (state(words),))
    earlier = _compiled_states(bodies - 1)
    return numba.njit(lambda words: earlier(words) + (state(words[last:]),))  # noqa: RUF005 - numba cannot unpack here


def _compile(function: Function, bodies: int) -> Any:
    import numba

    jitted = function if hasattr(function, "py_func") else numba.njit(boundscheck=True)(function)
    states, size = _compiled_states(bodies), EXCHANGED * bodies

    def answer(words: Floats) -> int:
        force, moment = jitted(words[0], *states(words))
        if len(force) != 3 or len(moment) != 3:
            return 1
        words[23], words[24], words[25] = force[0], force[1], force[2]
        words[26], words[27], words[28] = moment[0], moment[1], moment[2]
        return 0

    guarded = numba.njit(answer)

    def call(pointer: Any) -> int:
        try:
            return guarded(numba.carray(pointer, size))  # type: ignore[no-any-return]
        except Exception:
            return 1

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        return numba.cfunc("int64(CPointer(float64))")(call)
