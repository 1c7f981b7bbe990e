"""The records and tables of `layout`, as numba types.

Records are bare pointers: compiled code counts no references and allocates nothing, and only the checked build tests
an index against its table's capacity.
"""

import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from roadster.engine.jit.lanes import MASK, NUMBA_TYPES, SimdType, define
from roadster.engine.jit.layout import CHECKED, LANES, Struct, item_of, words_of

_WORD = ir.IntType(64)
_POINTER = _WORD.as_pointer()
_MASK_WORDS = ir.VectorType(_WORD, LANES)
_PLAIN = {"int": types.int64, "bool": types.boolean, "float": types.float64, "None": types.none}


class RecordType(types.Type):
    def can_convert_to(self, context, other):
        return Conversion.safe if self.name == "AnyRecord" and isinstance(other, RecordType) else None


lower_cast(RecordType, RecordType)(lambda context, builder, given, wanted, pointer: pointer)


class TableType(types.IterableType):
    def __init__(self, item):
        super().__init__(f"Table[{item}]")
        self.item = item

    @property
    def iterator_type(self):
        return TableIteratorType(self)


class TableIteratorType(types.SimpleIteratorType):
    def __init__(self, table):
        super().__init__(f"iter({table})", numba_type(table.item))
        self.item = table.item


def numba_type(kind):
    if kind.startswith("tuple["):
        return types.Tuple([numba_type(member) for member in item_of(kind).split(", ")])
    if "[" in kind:
        return RecordType(item_of(kind)) if kind.startswith("Ref[") else TableType(item_of(kind))
    return _PLAIN.get(kind) or NUMBA_TYPES.get(kind) or RecordType(kind)


def _model(numba_class, stored_as):
    register_model(numba_class)(lambda manager, kind: models.PrimitiveModel(manager, kind, stored_as))


_model(RecordType, _POINTER)
_model(TableType, ir.LiteralStructType([_POINTER, _WORD, _WORD]))
_model(TableIteratorType, ir.LiteralStructType([_POINTER, _WORD, _POINTER]))


def _ahead(builder, pointer, words):
    return builder.gep(pointer, [_WORD(words) if isinstance(words, int) else words], inbounds=True)


def _labelled(builder, access, label):
    """Tell LLVM that only accesses with the same label, or with none, can be to the same words.

    It may then keep a field in a register across a store to any other.
    """
    if label:
        module = builder.module
        kind = module.add_metadata([label, module.add_metadata(["engine"]), _WORD(0)])
        access.set_metadata("tbaa", module.add_metadata([kind, kind, _WORD(0)]))
    return access


def _load(builder, pointer, kind, label=None):
    def read(stored_as=_WORD, word=0):
        place = builder.bitcast(_ahead(builder, pointer, word) if word else pointer, stored_as.as_pointer())
        return _labelled(builder, builder.load(place, align=8), label)

    found = numba_type(kind)
    if kind.startswith("Ref["):
        return _ahead(builder, pointer, read())
    if isinstance(found, RecordType):
        return pointer
    if isinstance(found, TableType):
        # A table may lie in another array, which LLVM lets no pointer into this one reach. So the sum is of integers.
        first = builder.add(builder.ptrtoint(pointer, _WORD), builder.shl(read(), _WORD(3)))
        return cgutils.make_anonymous_struct(builder, [builder.inttoptr(first, _POINTER), read(word=1), read(word=2)])
    if found == MASK:
        return builder.icmp_signed("<", read(_MASK_WORDS), _MASK_WORDS(None))
    if found == types.boolean:
        return builder.icmp_signed("!=", read(), _WORD(0))
    if isinstance(found, SimdType):
        return read(found.stored_as)
    return read(ir.DoubleType() if kind == "float" else _WORD)


def _store(builder, pointer, kind, value, label):
    def write(value, word=0):
        place = builder.bitcast(_ahead(builder, pointer, word) if word else pointer, value.type.as_pointer())
        _labelled(builder, builder.store(value, place, align=8), label)

    found = numba_type(kind)
    if isinstance(found, TableType):
        for word in (1, 2):
            write(builder.extract_value(value, word), word)
        value = builder.extract_value(value, 0)
    if "[" in kind:
        value = builder.ashr(builder.sub(builder.ptrtoint(value, _WORD), builder.ptrtoint(pointer, _WORD)), _WORD(3))
    elif found in (MASK, types.boolean):
        value = builder.sext(value, _MASK_WORDS if found == MASK else _WORD)
    elif isinstance(found, RecordType):
        raise TypeError(f"an embedded {kind} cannot be assigned")
    write(value)


def _field_label(record, name):
    return None if Struct.declared[record.name].overlays else f"{record.name}.{name}"


def _item_label(item):
    """A table of plain numbers may be a view of anything."""
    return None if item in ("int", "float") else item


def _field(record, name):
    return Struct.declared[record.name].fields[name]


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record, name):
        return numba_type(_field(record, name).kind)


@lower_getattr_generic(RecordType)
def _get_field(context, builder, record, pointer, name):
    field = _field(record, name)
    place = _ahead(builder, pointer, field.offset)
    if field.inline:
        return cgutils.make_anonymous_struct(builder, [place, _WORD(field.inline), _WORD(field.inline)])
    return _load(builder, place, field.kind, _field_label(record, name))


@lower_setattr_generic(RecordType)
def _set_field(context, builder, signature, values, name):
    field = _field(signature.args[0], name)
    value = context.cast(builder, values[1], signature.args[1], numba_type(field.kind))
    _store(builder, _ahead(builder, values[0], field.offset), field.kind, value, _field_label(signature.args[0], name))


def _item_place(builder, table, index, item):
    return _ahead(builder, builder.extract_value(table, 0), builder.mul(index, _WORD(words_of(item))))


def _require_room(context, builder, kind, table, index, relation="<"):
    if CHECKED:
        fits = builder.icmp_unsigned(relation, index, builder.extract_value(table, 2))
        with cgutils.if_unlikely(builder, builder.not_(fits)):
            message = f"{context.fndesc.modname}.{context.fndesc.qualname} went outside the room of a {kind}"
            context.call_conv.return_user_exc(builder, IndexError, (message,))


def _get_item(context, builder, signature, values):
    item = signature.args[0].item
    _require_room(context, builder, signature.args[0], *values)
    return _load(builder, _item_place(builder, *values, item), item, _item_label(item))


def _set_item(context, builder, signature, values):
    item = signature.args[0].item
    _require_room(context, builder, signature.args[0], *values[:2])
    value = context.cast(builder, values[2], signature.args[2], numba_type(item))
    _store(builder, _item_place(builder, *values[:2], item), item, value, _item_label(item))


def _resize(context, builder, signature, values):
    _require_room(context, builder, signature.args[0], *values, "<=")
    return builder.insert_value(*values, 1)


def _on_tables(key, result, lower):
    def applies(table, *_):
        return result(table) if isinstance(table, TableType) else None

    define(key, applies, lower, [(TableType, types.VarArg(types.Any))])


def resized(table, count):
    """The same table with another length; its room was set aside when it was packed."""


def call_address(address, words):
    """Call the C function `int64 f(double *words)` at an address."""


def record_at(address):
    """The engine record that starts at an address."""


def _call_address(context, builder, signature, values):
    function = builder.inttoptr(values[0], ir.FunctionType(_WORD, [_POINTER]).as_pointer())
    return builder.call(function, [builder.extract_value(values[1], 0)])


_on_tables(operator.getitem, lambda table: numba_type(table.item), _get_item)
_on_tables(operator.setitem, lambda table: types.none, _set_item)
_on_tables(len, lambda table: types.int64, lambda context, builder, _, values: builder.extract_value(values[0], 1))
_on_tables(resized, lambda table: table, _resize)
define(call_address, lambda *_: types.int64, _call_address, [(types.Integer, TableType)])
define(
    record_at,
    lambda address: RecordType("Engine"),
    lambda context, builder, _, values: builder.inttoptr(values[0], _POINTER),
    [(types.Integer,)],
)


@lower_builtin("getiter", TableType)
def _iterate(context, builder, signature, values):
    _require_room(context, builder, signature.args[0], values[0], builder.extract_value(values[0], 1), "<=")
    index = cgutils.alloca_once_value(builder, _WORD(0))
    return cgutils.make_anonymous_struct(builder, [*cgutils.unpack_tuple(builder, values[0], 3)[:2], index])


@lower_builtin("iternext", TableIteratorType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context, builder, signature, values, result):
    item, counter = signature.args[0].item, builder.extract_value(values[0], 2)
    index = builder.load(counter)
    remains = builder.icmp_signed("<", index, builder.extract_value(values[0], 1))
    result.set_valid(remains)
    with builder.if_then(remains):
        result.yield_(_load(builder, _item_place(builder, values[0], index, item), item, _item_label(item)))
        builder.store(builder.add(index, _WORD(1)), counter)
