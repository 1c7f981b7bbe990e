"""The engine's calls to the elements, written out from the registry.

An element's file defines those of these functions that it needs, under the same names. Each takes one of its records
after the engine, as in `load(engine, fan, time, watching)`, and is called for each record that the packer listed.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

from roadster.engine.jit.compiler import Function, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, lanes, mask
from roadster.engine.model import Command, Engine
from roadster.engine.registry import ELEMENTS

_EACH_RECORD = "for record{number} in engine.{table}: {gather}{table}(engine, record{number}, {arguments})"
_THE_PART = "if command.element == {number}: {table}(engine, command.part, {arguments})"
# By the type of a hook's answer: what the answers start from, and how they combine.
_GATHERING = {None: ("None", ""), Mask: ("mask(False)", "total |= "), Lanes: ("lanes(0.0)", "total += ")}


def _calls(line: str) -> Callable[[Function], Function]:
    """Give a declaration a body, with that line for each element that has the hook."""

    def write(declared: Function) -> Function:
        name, (*parameters, _) = declared.__name__, declared.__annotations__
        start, gather = _GATHERING[declared.__annotations__["return"]]
        scope: dict[str, Any] = {"lanes": lanes, "mask": mask, "__name__": __name__}
        lines = [f"def {name}({', '.join(parameters)}):", f"total = {start}"]
        for number, entry in enumerate(ELEMENTS):
            if hook := getattr(import_module(f"{__package__}.{entry.name}"), name, None):
                scope[entry.name], arguments = hook, ", ".join(parameters[1:])
                lines.append(line.format(table=entry.name, number=number, gather=gather, arguments=arguments))
        exec("\n    ".join([*lines, "return total"]), scope)
        scope[name].__annotations__ = declared.__annotations__
        return cast(Function, inlined(scope[name]))

    return write


@_calls(_EACH_RECORD)
def clear(engine: Engine) -> None:
    """Forget what commands asked for."""


@_calls(_THE_PART)
def obey(engine: Engine, command: Command, value: Vec3) -> None:
    """Take a command's present value. The record is that of the part that it goes to."""


@_calls(_EACH_RECORD)
def actuate(engine: Engine, time: Lanes) -> None:
    """Add the loads that only commands and feedback cause. It is skipped while there are none."""


@_calls(_EACH_RECORD)
def prepare(engine: Engine) -> None:
    """Work out what the contacts' laws need, once the commands are known."""


@_calls(_EACH_RECORD)
def load(engine: Engine, time: Lanes, watching: bool) -> None:
    """Add loads to the bodies and power to the ledger, and set the rates of states; when `watching`, signals too."""


@_calls(_EACH_RECORD)
def react(engine: Engine) -> None:
    """Correct a body's acceleration for what moves within it, once all loads but the constraints' are in."""


@_calls(_EACH_RECORD)
def conclude(engine: Engine, watching: bool) -> None:
    """Use the bodies' final accelerations."""


@_calls(_EACH_RECORD)
def kinetic(engine: Engine) -> Lanes:
    """The energy of what moves within a body."""
    raise NotImplementedError


@_calls(_EACH_RECORD)
def stored(engine: Engine) -> Lanes:
    """The energy in springs, after `load`."""
    raise NotImplementedError


@_calls(_EACH_RECORD)
def switch(engine: Engine) -> Mask:
    """Change the modes whose guards are negative, and log the events. Returns the lanes in which one changed."""
    raise NotImplementedError


@_calls(_EACH_RECORD)
def observe(engine: Engine) -> None:
    """Fill in what only columns need."""
