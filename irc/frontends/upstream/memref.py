"""The `memref` dialect."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects.affine import AllocOp, FromTensorOp, ViewOp
from irc.dialects.building import Builder
from irc.dialects.elements import element_of
from irc.frontends.upstream import loops, views
from irc.frontends.upstream.func import symbols_around
from irc.frontends.upstream.indices import index_of, indices_from, value_of
from irc.frontends.upstream.requirements import common_shape
from irc.frontends.upstream.rules import (
    Rule,
    Unsupported,
    property_of,
    refuse,
    require_types,
    type_problem,
)
from irc.frontends.upstream.shapes import regrouped_sizes, shape_for

_WHOLE_VIEW = "a view compiles only as part of the loads and stores that go through it"


def _in_place_of(op: Operation, buffer: SSAValue) -> list[SSAValue]:
    """irc's buffers have no memory space, which only a function's caller could tell."""
    (result,) = op.results
    if buffer.type != result.type and any(u.operation.name == "func.return" for u in result.uses):
        raise Unsupported(f"a function cannot return a new {result.type}")
    return [buffer]


def _alloc(op: Operation, builder: Builder) -> list[SSAValue]:
    require_types(op.result_types)
    (type,) = op.result_types
    shape = shape_for(op, builder, type, views.declared_sizes(op, op.operands))
    return _in_place_of(op, builder.value(AllocOp(element_of(type), shape)))


def _load(op: Operation, builder: Builder) -> list[SSAValue]:
    buffer, *subscripts = op.operands
    return [views.load(builder, buffer, indices_from(subscripts))]


def _store(op: Operation, builder: Builder) -> list[SSAValue]:
    value, buffer, *subscripts = op.operands
    views.store(builder, value, buffer, indices_from(subscripts))
    return []


def copy(builder: Builder, source: SSAValue, target: SSAValue) -> None:
    sizes = views.sizes_of(source)
    inside, indices = loops.open_nest(builder, [None] * len(sizes), sizes)
    views.store(inside, views.load(inside, source, indices), target, indices)


def _copy(op: Operation, builder: Builder) -> list[SSAValue]:
    common_shape(op, map(views.sizes_of, op.operands))
    copy(builder, *op.operands)
    return []


def dim(op: Operation, builder: Builder) -> list[SSAValue]:
    """Of a buffer or of a tensor."""
    sizes, which = views.sizes_of(op.operands[0]), index_of(op.operands[1])
    if not which.is_constant or which.constant not in range(len(sizes)):
        raise Unsupported(f"it needs a constant dimension, less than {len(sizes)}")
    return [value_of(builder, sizes[which.constant])]


def _cast(op: Operation, builder: Builder) -> Sequence[SSAValue]:
    source, (type,) = views.uncast(op.results[0]), op.result_types
    if source.type == type:
        return [source]
    _require_whole(source, type)
    shape = shape_for(op, builder, type, views.sizes_of(source))
    return _in_place_of(op, builder.value(ViewOp(source, shape)))


def _reshape(op: Operation, builder: Builder) -> list[SSAValue]:
    source, (type,) = views.uncast(op.operands[0]), op.result_types
    _require_whole(source, type)
    shape = shape_for(op, builder, type, regrouped_sizes(op, builder))
    return _in_place_of(op, builder.value(ViewOp(source, shape)))


def _require_whole(source: SSAValue, type: Attribute) -> None:
    is_view = isinstance(source.owner, Operation) and source.owner.name in views.VIEWS
    if is_view or type_problem(source.type) or type_problem(type):
        raise Unsupported(_WHOLE_VIEW)


def _get_global(op: Operation, builder: Builder) -> list[SSAValue]:
    name = property_of(op, "name").string_value()
    found = symbols_around(op).get(name)
    if found is None or found.name != "memref.global":
        raise Unsupported(f"there is no global @{name}")
    if property_of(found, "constant") != UnitAttr():
        raise Unsupported(f"the global @{name} is mutable")
    require_types(op.result_types)
    if not isinstance(value := property_of(found, "initial_value"), DenseIntOrFPElementsAttr):
        raise Unsupported(f"the data of the global @{name} is not in the file")
    return _in_place_of(op, builder.value(FromTensorOp(builder.value(arith.ConstantOp(value)))))


RULES: dict[str, Rule] = {
    "memref.alloc": _alloc,
    "memref.alloca": _alloc,
    "memref.dealloc": lambda op, builder: [],
    "memref.alloca_scope": loops.inline_region,
    "memref.load": _load,
    "memref.store": _store,
    "memref.copy": _copy,
    "memref.dim": dim,
    "memref.cast": _cast,
    "memref.assume_alignment": _cast,
    "memref.collapse_shape": _reshape,
    "memref.expand_shape": _reshape,
    "memref.subview": refuse(_WHOLE_VIEW),
    "memref.transpose": refuse(_WHOLE_VIEW),
    "memref.get_global": _get_global,
}
