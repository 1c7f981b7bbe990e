"""Compiles the engine's functions, for the types that they are annotated with, into a few large LLVM modules.

`numba.njit` optimises and generates machine code for each function on its own, and again inside every caller, which
takes several times as long. Here numba types and lowers each function once, and LLVM sees a whole unit at once. A unit
is the `separate` functions of one file, with all that they call. It is compiled or loaded when a run first calls it.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler, compiler_machinery, typed_passes, untyped_passes
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from roadster.engine.jit import records
from roadster.engine.jit.entry import FINDER, LoadingError

Function = TypeVar("Function", bound=Callable[..., Any])

_WORD = ir.IntType(64)


class _Entry(NamedTuple):
    signature: Any
    inline: bool
    place: int | None  # among the separate functions of its file


_registered: dict[Callable[..., Any], _Entry] = {}
_separate: dict[str, list[Callable[..., Any]]] = {}

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    typed_passes.NopythonTypeInference,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler_machinery.PassManager("engine")
        for stage in _PASSES:
            manager.add_pass(stage, stage.__name__)
        manager.finalize()
        return [manager]


class _Unit:
    """The functions lowered so far for one unit."""

    active: "_Unit"

    def __init__(self, context: Any, name: str) -> None:
        self.context, self.name = context, name
        self.descriptors: dict[Callable[..., Any], Any] = {}
        self.module = binding.parse_assembly(str(context.create_module(name)))
        self.library = context.codegen().create_library(name)
        self.library.add_ir_module = lambda module: self.module.link_in(binding.parse_assembly(str(module)))

    def lower(self, function: Callable[..., Any]) -> Any:
        if function not in self.descriptors:
            signature, inline, _ = _registered[function]
            flags = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.error_model, flags.forceinline, flags.nrt = "numpy", inline, False
            contexts = self.context.typing_context, self.context
            self.descriptors[function] = compiler.compile_extra(
                *contexts, function, signature.args, signature.return_type, flags, {}, self.library, _Pipeline
            ).fndesc
        return self.descriptors[function]

    def finish(self, roots: list[Any]) -> None:
        for descriptor in set(self.descriptors.values()) - set(roots):
            self.module.get_function(descriptor.mangled_name).linkage = "internal"
        caller = self.context.active_code_library
        caller.add_llvm_module(self.module)
        for helper in self.library._linking_libraries:  # numba's own implementations of min, int and the like
            caller.add_linking_library(helper)


def lower_unit(context: Any, name: str) -> list[Any]:
    """Emit a file's separate functions into the function being compiled. Returns their descriptors."""
    _Unit.active = unit = _Unit(context, name)
    roots = [unit.lower(function) for function in _separate[name]]
    unit.finish(roots)
    return roots


def address_of(context: Any, builder: Any, roots: list[Any], place: Any) -> Any:
    address = _WORD(0)
    for index, root in enumerate(roots):
        own = builder.ptrtoint(context.declare_function(builder.module, root), _WORD)
        address = builder.select(builder.icmp_signed("==", place, _WORD(index)), own, address)
    return address


def _address_in_other_unit(context: Any, builder: Any, unit: str, place: int) -> Any:
    """Python is asked for it on the first call, and the answer is kept."""
    kept = cgutils.add_global_variable(builder.module, _WORD, builder.module.get_unique_name("address"))
    kept.linkage, kept.initializer = "internal", _WORD(0)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(kept))):
        finder = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORD, [cgutils.voidptr_t, _WORD]), FINDER
        )
        found = builder.call(finder, [context.insert_const_string(builder.module, unit), _WORD(place)])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, found)):
            context.call_conv.return_user_exc(builder, LoadingError, ())
        builder.store(found, kept)
    return builder.load(kept)


def _lower_call(context: Any, builder: Any, function: Callable[..., Any], arguments: Any) -> Any:
    """Emit a call of a registered function, and that function if this is its first in this unit."""
    signature, _, place = _registered[function]
    if place is None or function.__module__ == _Unit.active.name:
        return context.call_internal(builder, _Unit.active.lower(function), signature, arguments)
    calls, shape = context.call_conv, (signature.return_type, signature.args)
    address = _address_in_other_unit(context, builder, function.__module__, place)
    callee = builder.inttoptr(address, calls.get_function_type(*shape).as_pointer())
    status, result = calls.call_function(builder, callee, *shape, arguments)
    with cgutils.if_unlikely(builder, status.is_error):
        calls.return_status_propagate(builder, status)
    return result


def _kind(annotation: object) -> str:
    text = re.sub(r"typing\.Annotated\[([\w.]+), '[^']*'\]", r"Ref[\1]", str(annotation))
    return re.sub(r"<class '|'>|\w+\.", "", text)


def _register(function: Function, inline: bool, place: int | None = None) -> Function:
    kinds = {name: records.numba_type(_kind(kind)) for name, kind in function.__annotations__.items()}
    signature = kinds.pop("return")(*kinds.values())
    _registered[function] = _Entry(signature, inline, place)
    template = type(function.__name__, (ConcreteTemplate,), {"key": staticmethod(function), "cases": [signature]})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(
        lambda context, builder, _, arguments: _lower_call(context, builder, function, arguments)
    )
    return function


def compiled(function: Function) -> Function:
    """Let compiled code call a function."""
    return _register(function, inline=False)


def inlined(function: Function) -> Function:
    """The same for a small, hot function that LLVM must merge into its callers."""
    return _register(function, inline=True)


def separate(function: Function) -> Function:
    """The same for the way into a large feature, which then costs no time to compile until a run needs it."""
    others = _separate.setdefault(function.__module__, [])
    others.append(function)
    return _register(function, inline=False, place=len(others) - 1)
