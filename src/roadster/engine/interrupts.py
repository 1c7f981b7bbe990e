"""Giving Python a turn from inside compiled code, so that Ctrl-C is heard however long a pass of the engine takes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from roadster.engine.jit.compiler import inlined
from roadster.engine.jit.lanes import define  # type: ignore[attr-defined]
from roadster.engine.model import Engine

_BETWEEN_TURNS = 100_000_000  # nanoseconds, roughly


def _python_turn(listener: int) -> None:
    """Run Python's signal handlers, then the object at an address, if any. What they raise unwinds the engine."""


def _lower_turn(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    check = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), "PyErr_CheckSignals")
    quiet = cgutils.is_null(builder, builder.call(check, []))
    with builder.if_then(builder.and_(quiet, cgutils.is_not_null(builder, values[0]))):
        python.decref(python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), []))
    raised = cgutils.is_not_null(builder, python.err_occurred())
    python.gil_release(lock)
    with cgutils.if_unlikely(builder, raised):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()


define(_python_turn, lambda listener: types.none, _lower_turn, [(types.Integer,)])


@inlined
def spend(engine: Engine, nanoseconds: int) -> None:
    """Every loop that can be long calls this with a guess at its cost. A guess within a factor of five is enough."""
    engine.spent += nanoseconds
    if engine.spent > _BETWEEN_TURNS:
        engine.spent = 0
        _python_turn(engine.listener)
