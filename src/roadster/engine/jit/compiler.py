"""Compiles the engine's functions, for the types that they are annotated with, into a few large LLVM modules.

`numba.njit` optimises and generates machine code for each function on its own, and again inside every caller, which
takes several times as long. Here numba types and lowers each function once, and LLVM optimises a whole unit, once. A
unit is the `separate` functions of one file, with all that they call. It is compiled or loaded when first called.
"""

import contextlib
import gc
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler, compiler_machinery, typed_passes, untyped_passes
from numba.core.types.functions import BaseFunction
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from roadster.engine.jit import records
from roadster.engine.jit.entry import FINDER, LoadingError, pause

Function = TypeVar("Function", bound=Callable[..., Any])

_WORD = ir.IntType(64)


class _Entry(NamedTuple):
    signature: Any
    inline: bool
    place: int | None  # among the separate functions of its file


_registered: dict[Callable[..., Any], _Entry] = {}
_separate: dict[str, list[Callable[..., Any]]] = {}

# Numba's other passes serve reference counts and arrays, which the engine has none of.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    typed_passes.NopythonTypeInference,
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


class _Lowered:
    """One function as LLVM code that is not yet optimised. Every unit that needs it takes a copy."""

    under_way: "list[_Lowered]" = []  # noqa: RUF012 - each is called by the one before

    def __init__(self, context: Any, function: Callable[..., Any]) -> None:
        pause()
        self.file = function.__module__
        self.modules: list[Any] = []
        self.callees: list[_Lowered] = []
        signature, inline, _ = _registered[function]
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.forceinline, flags.nrt = "numpy", inline, False
        library = context.codegen().create_library(function.__name__)
        library.add_ir_module = lambda module: self.modules.append(binding.parse_assembly(str(module)))
        self.under_way.append(self)
        try:
            contexts, kinds = (context.typing_context, context), (signature.args, signature.return_type)
            self.descriptor = compiler.compile_extra(*contexts, function, *kinds, flags, {}, library, _Pipeline).fndesc
        finally:
            self.under_way.pop()
        self.helpers = library._linking_libraries  # numba's own implementations of min, int and the like


_lowered: dict[Callable[..., Any], _Lowered] = {}
_call_types: dict[tuple[Any, ...], Any] = {}


def _lower(context: Any, function: Callable[..., Any]) -> _Lowered:
    if function not in _lowered:
        _lowered[function] = _Lowered(context, function)
    return _lowered[function]


@contextlib.contextmanager
def _hurried() -> Iterator[None]:
    """Numba tries every meaning of `+` at each use, and makes much garbage. Its lock keeps other threads out."""
    search, collecting = BaseFunction.get_call_type, gc.isenabled()

    def remembered(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        key = (id(function), function, *arguments, *dict(keywords).items())
        if key not in _call_types:
            _call_types[key] = search(function, context, arguments, keywords)
        return _call_types[key]

    BaseFunction.get_call_type = remembered  # type: ignore[method-assign, assignment]
    gc.disable()
    try:
        yield
    finally:
        BaseFunction.get_call_type = search  # type: ignore[method-assign]
        if collecting:
            gc.enable()


def _optimise(library: Any) -> None:
    """One pass of LLVM's pipeline, where numba would make three. The code is vectors already."""
    manager, builder = library._codegen._module_pass_manager(opt=2, loop_vectorize=False, slp_vectorize=False)
    manager.run(library._final_module, builder)


def lower_unit(context: Any, name: str) -> list[Any]:
    """Emit a file's separate functions into the function being compiled. Returns their descriptors."""
    with _hurried():
        roots = [_lower(context, function) for function in _separate[name]]
    needed, caller = list(roots), context.active_code_library
    for function in needed:
        needed += [callee for callee in dict.fromkeys(function.callees) if callee not in needed]
        for module in function.modules:
            caller._final_module.link_in(module, preserve=True)
        for helper in function.helpers:
            caller.add_linking_library(helper)
    for function in needed[len(roots) :]:
        caller._final_module.get_function(function.descriptor.mangled_name).linkage = "internal"
    caller._optimize_final_module = lambda: _optimise(caller)
    return [root.descriptor for root in roots]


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
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, kept.type])
        finder = cgutils.get_or_insert_function(builder.module, shape, FINDER)
        builder.call(finder, [context.insert_const_string(builder.module, unit), _WORD(place), kept])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(kept))):
            context.call_conv.return_user_exc(builder, LoadingError, ())
    return builder.load(kept)


def _lower_call(context: Any, builder: Any, function: Callable[..., Any], arguments: Any) -> Any:
    """Emit a call of a registered function, and that function if this is its first."""
    signature, _, place = _registered[function]
    caller = _Lowered.under_way[-1]
    if place is None or function.__module__ == caller.file:
        caller.callees.append(callee := _lower(context, function))
        return context.call_internal(builder, callee.descriptor, signature, arguments)
    calls, shape = context.call_conv, (signature.return_type, signature.args)
    address = _address_in_other_unit(context, builder, function.__module__, place)
    pointer = builder.inttoptr(address, calls.get_function_type(*shape).as_pointer())
    status, result = calls.call_function(builder, pointer, *shape, arguments)
    # A cold call makes its caller save registers only on the path that needs the feature. llvmlite lacks the word.
    set.add(next(i for i in reversed(builder.block.instructions) if isinstance(i, ir.CallInstr)).attributes, "cold")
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
