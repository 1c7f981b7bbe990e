"""Copying all that a record holds, in its first lane, to a flat table of words and back into every lane.

The code is generated from the records' declarations, so a new field or table is copied without being named anywhere.
It goes through contained records and through tables, at their present length, and leaves out each record's `scratch`.
"""

import functools

from llvmlite import ir
from numba import types
from numba.core import cgutils

from roadster.engine.jit.lanes import define
from roadster.engine.jit.layout import LANES, Struct, item_of, words_of
from roadster.engine.jit.records import RecordType, TableType, _item_place, _load

_WORD = ir.IntType(64)
_POINTER = _WORD.as_pointer()


def take_snapshot(record, words):
    """Returns how many words the snapshot needs. It is whole if the table has that many."""


def restore_snapshot(record, words):
    """The reverse, for a block of the same layout."""


def _contents(kind, offset=0):
    """The numbers and tables in a value. A single word's place is inverted, to tell it from a row of lanes."""
    if kind in Struct.declared:
        struct = Struct.declared[kind]
        for name, field in struct.fields.items():
            if name not in struct.scratch:
                item = item_of(field.kind) if field.inline else field.kind
                for index in range(field.inline or 1):
                    yield from _contents(item, offset + field.offset + index * words_of(item))
    elif kind in ("Lanes", "Mask", "Vec3", "Mat3"):
        yield from range(offset, offset + words_of(kind), LANES)
    else:
        yield from (~word for word in range(offset, offset + words_of(kind)))
        if kind.startswith("Table["):
            yield offset, kind


def _copier(module, restoring):
    """`copy(value, places, count, words)`, kept out of line so that the generated code stays short."""
    shape = ir.FunctionType(ir.VoidType(), [_POINTER, _POINTER, _WORD, _POINTER])
    function = ir.Function(module, shape, module.get_unique_name("copy_words"))
    function.linkage = "internal"
    function.attributes.add("noinline")
    (value, places, count, words), builder = function.args, ir.IRBuilder(function.append_basic_block())
    with cgutils.for_range(builder, count) as loop:
        place, kept = builder.load(builder.gep(places, [loop.index])), builder.gep(words, [loop.index])
        single = builder.icmp_signed("<", place, _WORD(0))
        field = builder.gep(value, [builder.select(single, builder.not_(place), place)])
        word = builder.load(kept if restoring else field)
        builder.store(word, field if restoring else kept)
        if restoring:
            with builder.if_then(builder.not_(single)):
                for lane in range(1, LANES):
                    builder.store(word, builder.gep(field, [_WORD(lane)]))
    builder.ret_void()
    return function


def _lower(restoring, context, builder, signature, values):
    copy, used = _copier(builder.module, restoring), cgutils.alloca_once_value(builder, _WORD(0))
    words, room = (builder.extract_value(values[1], index) for index in range(2))

    def visit(pointer, kind, above):
        contents = list(_contents(kind))
        places = [place for place in contents if isinstance(place, int)]
        listed = cgutils.global_constant(builder, "places", ir.ArrayType(_WORD, len(places))(places))
        first = builder.load(used)
        builder.store(last := builder.add(first, _WORD(len(places))), used)
        with builder.if_then(builder.icmp_signed("<=", last, room)):
            start = builder.gep(words, [first])
            builder.call(copy, [pointer, builder.bitcast(listed, _POINTER), _WORD(len(places)), start])
        if kind.startswith("Ref[") and item_of(kind) not in above and not Struct.declared[item_of(kind)].embedded:
            visit(_load(builder, pointer, kind), item_of(kind), above)
        for offset, inner in (place for place in contents if isinstance(place, tuple)):
            table = _load(builder, builder.gep(pointer, [_WORD(offset)]), inner)
            with cgutils.for_range(builder, builder.extract_value(table, 1)) as loop:
                visit(_item_place(builder, table, loop.index, item_of(inner)), item_of(inner), (*above, kind))

    visit(values[0], signature.args[0].name, ())
    return builder.load(used)


for _restoring, _key in enumerate((take_snapshot, restore_snapshot)):
    define(_key, lambda *_: types.int64, functools.partial(_lower, _restoring), [(RecordType, TableType)])
