"""Numbers that hold one value for each of several runs, as numba types.

`Lanes` is an LLVM vector of doubles, so each operation is one SIMD instruction by construction and nothing rests on
the auto-vectoriser. `Mask` is its boolean, `Vec3` is three of them and `Mat3` is three `Vec3` columns. Arithmetic is
element by element and plain numbers broadcast. They exist only inside compiled code; `lanes.pyi` gives their types.
"""

import functools
import operator
import platform

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model

from roadster.engine.jit.layout import LANES, Lanes, Mask, Mat3, Vec3

DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
BITS = ir.VectorType(ir.IntType(1), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_INDEX = ir.IntType(32)
_FUSE = ("contract",)  # Fused multiply-add only: full fast-math would remove the NaN checks.
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")
_TINY = 1e-150  # Keeps a zero vector's direction at zero rather than NaN.


class SimdType(types.Type):
    def __init__(self, name, stored_as):
        super().__init__(name)
        self.stored_as = stored_as


MASK = SimdType("Mask", BITS)
NUMBER = SimdType("Lanes", DOUBLES)
VECTOR = SimdType("Vec3", ir.ArrayType(DOUBLES, 3))
MATRIX = SimdType("Mat3", ir.ArrayType(VECTOR.stored_as, 3))
NUMBA_TYPES = {Mask.__name__: MASK, Lanes.__name__: NUMBER, Vec3.__name__: VECTOR, Mat3.__name__: MATRIX}


@register_model(SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager, simd_type):
        super().__init__(manager, simd_type, simd_type.stored_as)


def _is_nested(value):
    return isinstance(value.type, ir.ArrayType)


def parts(builder, value):
    """The three members of a vector or matrix; a plain value stands for all three."""
    if not _is_nested(value):
        return [value] * 3
    return getattr(value, "members", None) or [builder.extract_value(value, i) for i in range(3)]


def _packed(builder, members):
    """Three members as one value. It remembers them, so that taking it apart again costs no instructions."""
    value = cgutils.pack_array(builder, members)
    value.members = list(members)
    return value


def _each(builder, emit, *values):
    if not any(map(_is_nested, values)):
        return emit(*values)
    members = zip(*(parts(builder, value) for value in values), strict=True)
    return _packed(builder, [_each(builder, emit, *member) for member in members])


def _spread(builder, scalar):
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, LANES)(None))


def _widen(context, builder, value, numba_type):
    if isinstance(numba_type, SimdType):
        return value
    plain = types.boolean if isinstance(numba_type, types.Boolean) else types.float64
    return _spread(builder, context.cast(builder, value, numba_type, plain))


def _widest(*arguments):
    return next((kind for kind in (MATRIX, VECTOR, NUMBER, MASK) if kind in arguments[1:] + arguments[:1]), NUMBER)


def define(key, result, lower, patterns):
    """Teach numba one call: `result(*types)` is its type, or None where it does not apply."""

    class _Template(AbstractTemplate):
        def generic(self, arguments, keywords):
            found = result(*arguments)
            return None if found is None else found(*map(types.unliteral, arguments))

    _Template.key = staticmethod(key)
    infer_global(key, types.Function(_Template))
    for pattern in patterns:
        lower_builtin(key, *pattern)(lower)


def _lowered(emit):
    def lower(context, builder, signature, values):
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return lower


def _operator(keys, result, emit, count=2):
    def applies(*arguments):
        ours = any(isinstance(argument, SimdType) for argument in arguments)
        return (result or _widest(*arguments)) if ours and len(arguments) == count else None

    patterns = [(SimdType,)] if count == 1 else [(SimdType, types.Any), (types.Number, SimdType)]
    for key in keys:
        define(key, applies, _lowered(emit), patterns)


def _function(result=None):
    """Make a compiled-only function from code that emits its instructions."""

    def register(emit):
        @functools.wraps(emit)
        def key(*arguments):
            raise TypeError(f"{emit.__name__} exists only inside compiled code")

        typer = (lambda *_: result) if isinstance(result, types.Type) else result or _widest
        define(key, typer, _lowered(emit), [(types.VarArg(types.Any),)])
        key.emit = emit
        return key

    return register


def _arithmetic(instruction):
    return lambda b, *values: _each(b, functools.partial(getattr(b, instruction), flags=_FUSE), *values)


def _intrinsic(name):
    def emit(builder, *values):
        shape = ir.FunctionType(DOUBLES, [DOUBLES] * len(values))
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f64")
        return _each(builder, lambda *members: builder.call(function, members), *values)

    emit.__name__ = name
    return emit


def _constant(value):
    return DOUBLES([float(value)] * LANES)


_add, _subtract, _multiply, _divide = map(_arithmetic, ("fadd", "fsub", "fmul", "fdiv"))
sqrt, floor, sin, cos, exp = (_function()(_intrinsic(name)) for name in ("sqrt", "floor", "sin", "cos", "exp"))


def _quotient(builder, top, bottom):
    if _is_nested(top):
        return _multiply(builder, top, _divide(builder, _constant(1), bottom))
    return _divide(builder, top, bottom)


def _product(builder, matrix, other):
    if other.type == MATRIX.stored_as:
        return _packed(builder, [_product(builder, matrix, column) for column in parts(builder, other)])
    terms = [_multiply(builder, *pair) for pair in zip(parts(builder, matrix), parts(builder, other), strict=True)]
    return _add(builder, _add(builder, terms[0], terms[1]), terms[2])


_operator((operator.add, operator.iadd), None, _add)
_operator((operator.sub, operator.isub), None, _subtract)
_operator((operator.mul, operator.imul), None, _multiply)
_operator((operator.truediv,), None, _quotient)
_operator((operator.neg,), None, _arithmetic("fneg"), count=1)
_operator((abs,), None, _intrinsic("fabs"), count=1)
_operator((operator.invert,), MASK, lambda b, value: b.xor(value, BITS([1] * LANES)), count=1)
_operator((operator.and_, operator.iand), MASK, lambda b, *values: b.and_(*values))
_operator((operator.or_, operator.ior), MASK, lambda b, *values: b.or_(*values))
_operator((operator.xor, operator.ixor), MASK, lambda b, *values: b.xor(*values))
for _key, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _operator((getattr(operator, _key),), MASK, lambda b, *values, symbol=_symbol: b.fcmp_ordered(symbol, *values))
define(operator.matmul, lambda a, b: b if a == MATRIX else None, _lowered(_product), [(SimdType, SimdType)])
define(
    operator.getitem,
    lambda value, lane: {NUMBER: types.float64, MASK: types.boolean}.get(value),
    lambda context, builder, signature, values: builder.extract_element(*values),
    [(SimdType, types.Integer)],
)


@infer_getattr
class _Members(AttributeTemplate):
    key = SimdType

    def generic_resolve(self, owner, name):
        if name in ("x", "y", "z"):
            return {VECTOR: NUMBER, MATRIX: VECTOR}.get(owner)
        return MATRIX if (owner, name) == (MATRIX, "T") else None


@lower_getattr_generic(SimdType)
def _member(context, builder, owner, value, name):
    if name != "T":
        return builder.extract_value(value, "xyz".index(name))
    rows = zip(*(parts(builder, column) for column in parts(builder, value)), strict=True)
    return _packed(builder, [_packed(builder, row) for row in rows])


@_function(NUMBER)
def lanes(builder, value):
    """One number in every lane."""
    return value


@_function(MASK)
def mask(builder, value):
    """One truth value in every lane."""
    return value


@_function(VECTOR)
def vec(builder, x, y, z):
    return _packed(builder, [x, y, z])


@_function(VECTOR)
def zero(builder):
    return VECTOR.stored_as(None)


@_function(MATRIX)
def columns(builder, x, y, z):
    return _packed(builder, [x, y, z])


@_function(MASK)
def only(builder, lane):
    """True in one lane."""
    return builder.fcmp_ordered("==", lane, DOUBLES([float(i) for i in range(LANES)]))


@_function(types.boolean)
def anywhere(builder, condition):
    bits = builder.bitcast(condition, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@_function(lambda condition, *choices: _widest(*choices))
def where(builder, condition, chosen, otherwise):
    """Choose lane by lane. The other side's value never leaks through, not even a NaN."""

    def choose(first, second):
        picked = builder.select(condition, first, second)
        # Without the fence, `x = where(c, y, x)` becomes a masked store, which is several times slower on AMD.
        return _intrinsic("arithmetic.fence")(builder, picked) if _ON_X86 and picked.type == DOUBLES else picked

    return _each(builder, choose, chosen, otherwise)


@_function()
def least(builder, first, second):
    """The smaller value, or `second` where either is NaN."""
    return _each(builder, lambda a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), first, second)


@_function()
def most(builder, first, second):
    """The larger value, or `second` where either is NaN."""
    return _each(builder, lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), first, second)


@_function(NUMBER)
def clip(builder, value, low, high):
    return least.emit(builder, most.emit(builder, value, low), high)


@_function()
def sign(builder, value):
    """Plus or minus one, never zero."""
    return _intrinsic("copysign")(builder, _constant(1), value)


@_function(NUMBER)
def dot(builder, first, second):
    return _product(builder, first, second)


@_function(VECTOR)
def cross(builder, first, second):
    a, b = parts(builder, first), parts(builder, second)
    pairs = [(_multiply(builder, a[i], b[j]), _multiply(builder, a[j], b[i])) for i, j in ((1, 2), (2, 0), (0, 1))]
    return _packed(builder, [_subtract(builder, *pair) for pair in pairs])


@_function(NUMBER)
def norm(builder, vector):
    return sqrt.emit(builder, _product(builder, vector, vector))


@_function(VECTOR)
def unit(builder, vector):
    """The vector's direction, or zero for the zero vector."""
    return _quotient(builder, vector, most.emit(builder, norm.emit(builder, vector), _constant(_TINY)))


@_function(VECTOR)
def across(builder, vector, normal):
    """What is left of a vector without its part along a unit normal."""
    return _subtract(builder, vector, _multiply(builder, normal, _product(builder, vector, normal)))


@_function(NUMBER)
def power_of_two(builder, whole):
    """For a whole number from -1022 to 1023. Adding 2^52 leaves it in the low bits."""
    bits = builder.bitcast(builder.fadd(whole, _constant(2**52 + 1023)), _WORDS)
    return builder.bitcast(builder.shl(bits, _WORDS([52] * LANES)), DOUBLES)


@_function(NUMBER)
def exponent_of(builder, number):
    """Of the greatest power of two that is not above a positive number."""
    bits = builder.lshr(builder.bitcast(number, _WORDS), _WORDS([52] * LANES))
    placed = builder.or_(bits, builder.bitcast(_constant(2**52), _WORDS))
    return builder.fsub(builder.bitcast(placed, DOUBLES), _constant(2**52 + 1023))


@_function(NUMBER)
def atan2(builder, rise, run):
    double = ir.DoubleType()
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(double, [double] * 2), "atan2")
    angles = DOUBLES(ir.Undefined)
    for lane in map(_INDEX, range(LANES)):
        angle = builder.call(function, [builder.extract_element(side, lane) for side in (rise, run)])
        angles = builder.insert_element(angles, angle, lane)
    return angles
