"""Users' force functions as C functions that the engine can call."""

import ctypes
import inspect
import warnings
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadster.errors import InputError

Floats = NDArray[np.float64]
Function = Callable[..., Any]

_WORDS = 29
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_double))
_compiled: weakref.WeakKeyDictionary[Function, tuple[object, Any]] = weakref.WeakKeyDictionary()


class State(NamedTuple):
    """What a force function is told about its body."""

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


class Callback:
    """One function for one run or batch. The engine only learns that it failed; `reraise` says how."""

    def __init__(self, function: Function, label: str) -> None:
        self._function, self._label = function, label
        self._error: BaseException | None = None
        self._native = _native(function, label) or _CALLBACK(self._interpret)
        self.address: int = getattr(self._native, "address", 0) or ctypes.cast(self._native, ctypes.c_void_p).value or 0

    def _interpret(self, pointer: Any) -> int:
        try:
            self._call(np.ctypeslib.as_array(pointer, (_WORDS,)))
        except BaseException as error:  # It cannot cross the engine's frames, so it is raised again after them.
            self._error = error
            return 1
        return 0

    def _call(self, words: Floats) -> None:
        answer = self._function(float(words[0]), _state(words))
        try:
            force, moment = np.array(answer, dtype=float)
            words[23:26], words[26:29] = force.reshape(3), moment.reshape(3)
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
            f"{self._label} raised an exception when compiled, at t = {words[0]:g} s, but not in Python."
        )


def _native(function: Function, label: str) -> Any:
    """The compiled function, or None with a note. Numba freezes the values that it reads, so they key the cache."""
    try:
        known, values = _compiled.get(function), _outside_values(function)
    except TypeError:
        known, values = None, None
    if known is not None and known[0] == values:
        return known[1]
    try:
        native = _compile(function)
    except Exception as error:  # Numba refuses in many ways, and Python can run it all the same.
        native = None
        reason = next((line for line in str(error).splitlines()[1:] if line.strip()), str(error))[:120]
        warnings.warn(
            f"{label} could not be compiled, so it runs in Python, many times slower. ({reason})", stacklevel=2
        )
    if values is not None:
        _compiled[function] = values, native
    return native


def _outside_values(function: Function) -> object:
    if not inspect.isfunction(function):
        return ()
    found = inspect.getclosurevars(function)
    values = [*found.globals.values(), *found.nonlocals.values(), *(function.__defaults__ or ())]
    values += [vars(module).get(name) for module in values if inspect.ismodule(module) for name in found.unbound]
    return [value.tobytes() if isinstance(value, np.ndarray) else repr(value) for value in values]


def _compile(function: Function) -> Any:
    import numba

    jitted = function if hasattr(function, "py_func") else numba.njit(boundscheck=True)(function)
    state = numba.njit(_state)

    def answer(words: Floats) -> int:
        force, moment = jitted(words[0], state(words))
        if len(force) != 3 or len(moment) != 3:
            return 1
        words[23], words[24], words[25] = force[0], force[1], force[2]
        words[26], words[27], words[28] = moment[0], moment[1], moment[2]
        return 0

    guarded = numba.njit(answer)

    def call(pointer: Any) -> int:
        try:
            return guarded(numba.carray(pointer, _WORDS))  # type: ignore[no-any-return]
        except Exception:
            return 1

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        return numba.cfunc("int64(CPointer(float64))")(call)
