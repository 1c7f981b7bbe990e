"""Compiles the engine's functions, for the types that they are annotated with, into one LLVM module.

`numba.njit` optimises and generates machine code for each function on its own, and again inside every caller, which
takes several times as long. Here numba types and lowers each function once, and LLVM sees the whole engine once.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import binding
from numba import types
from numba.core import compiler, compiler_machinery, typed_passes, untyped_passes
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from roadster.engine.jit import records

Function = TypeVar("Function", bound=Callable[..., Any])

_registered: dict[Callable[..., Any], tuple[Any, bool]] = {}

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
    """The functions lowered so far for one outermost call."""

    active: "_Unit | None" = None

    def __init__(self, context: Any) -> None:
        self.context = context
        self.descriptors: dict[Callable[..., Any], Any] = {}
        self.module = binding.parse_assembly(str(context.create_module("engine")))
        self.library = context.codegen().create_library("engine")
        self.library.add_ir_module = lambda module: self.module.link_in(binding.parse_assembly(str(module)))

    def lower(self, function: Callable[..., Any], signature: Any, inline: bool) -> Any:
        if function not in self.descriptors:
            flags = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.error_model, flags.forceinline, flags.nrt = "numpy", inline, False
            contexts = self.context.typing_context, self.context
            self.descriptors[function] = compiler.compile_extra(
                *contexts, function, signature.args, signature.return_type, flags, {}, self.library, _Pipeline
            ).fndesc
        return self.descriptors[function]

    def finish(self, root: Any) -> None:
        names = {descriptor.mangled_name for descriptor in self.descriptors.values()} - {root.mangled_name}
        for name in names:
            self.module.get_function(name).linkage = "internal"
        caller = self.context.active_code_library
        caller.add_llvm_module(self.module)
        for helper in self.library._linking_libraries:  # numba's own implementations of min, int and the like
            caller.add_linking_library(helper)


def _kind(annotation: object) -> str:
    text = re.sub(r"typing\.Annotated\[([\w.]+), '[^']*'\]", r"Ref[\1]", str(annotation))
    return re.sub(r"<class '|'>|\w+\.", "", text)


def lower_call(context: Any, builder: Any, function: Callable[..., Any], arguments: Any) -> Any:
    """Emit a call of a registered function, and that function if this is its first."""
    signature, inline = _registered[function]
    outer = _Unit.active
    _Unit.active = unit = outer or _Unit(context)
    try:
        descriptor = unit.lower(function, signature, inline)
    finally:
        _Unit.active = outer
    if outer is None:
        unit.finish(descriptor)
    # Nothing here raises, so the status that numba's calling convention returns needs no test.
    return context.call_internal_no_propagate(builder, descriptor, signature, arguments)[1]


def _register(function: Function, inline: bool) -> Function:
    kinds = {name: records.numba_type(_kind(kind)) for name, kind in function.__annotations__.items()}
    signature = kinds.pop("return")(*kinds.values())
    _registered[function] = signature, inline
    template = type(function.__name__, (ConcreteTemplate,), {"key": staticmethod(function), "cases": [signature]})
    infer_global(function, types.Function(template))
    lower_builtin(function, types.VarArg(types.Any))(
        lambda context, builder, _, arguments: lower_call(context, builder, function, arguments)
    )
    return function


def compiled(function: Function) -> Function:
    """Let compiled code call a function."""
    return _register(function, inline=False)


def inlined(function: Function) -> Function:
    """The same for a small, hot function that LLVM must merge into its callers."""
    return _register(function, inline=True)
