"""Allocations, views, constants, and the boundary between buffers and tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from math import prod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnitAttr,
    i1,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import IsTerminator

from irc.analysis.loops import ancestors
from irc.dialects.affine import AllocOp, FromTensorOp, ToTensorOp, ViewOp
from irc.dialects.building import Builder, erase
from irc.dialects.elements import ELEMENT_TYPES, INDEX, bytes_of, element_of, memref_of, shape_of
from irc.dialects.names import fresh_name
from irc.dialects.upstream.attributes import dense_array, integer_list
from irc.frontends.export.ops import Rule, constant, segments, upstream
from irc.index import Index
from irc.syntax.registry import is_own

_LARGEST_STACK_BUFFER = 4 * 1024
_STACK_BUDGET = 128 * 1024
_SERIAL = ("affine.for", "affine.if", "scf.for", "scf.if")


def sizes_at_definition(builder: Builder, buffer: SSAValue) -> list[Index]:
    """Run-time sizes are read where the buffer is made, which may let them be symbols."""
    owner, location = buffer.owner, builder.location
    there = Builder.at_start(owner, location) if isinstance(owner, Block) else Builder.after(owner)
    return [
        Index.of(_dim(there, buffer, dim) if size == DYNAMIC_INDEX else size)
        for dim, size in enumerate(shape_of(buffer.type))
    ]


def _dim(builder: Builder, source: SSAValue, dim: int) -> SSAValue:
    name = "tensor.dim" if isinstance(source.type, TensorType) else "memref.dim"
    return builder.value(upstream(name, [source, constant(builder, dim)], [INDEX]))


# Allocations


def _alloc(op: AllocOp, builder: Builder) -> list[SSAValue]:
    """A small buffer goes to the start of its function, so that no loop grows the stack."""
    type = memref_of(element_of(op.result.type), shape_of(op.result.type))
    is_local, function = not _escapes(op.result, builder.block), _serial_function(op)
    on_stack = is_local and function is not None and _fits_stack(type, function)
    if on_stack and function is not None:
        builder = Builder.at_start(function.body.blocks[0], op.location)
    name, sizes = "memref.alloca" if on_stack else "memref.alloc", segments(len(op.operands), 0)
    buffer = builder.value(upstream(name, op.operands, [type], operandSegmentSizes=sizes))
    if is_local and not on_stack:
        last = builder.block.last_op
        end = last if last is not None and _ends_block(last) else None
        Builder(builder.block, op.location, end).insert(upstream("memref.dealloc", [buffer]))
    return [_in_place_of(op, buffer)]


def _ends_block(op: Operation) -> bool:
    return op.next_op is None and op.has_trait(IsTerminator, value_if_unregistered=True)


def _escapes(buffer: SSAValue, block: Block) -> bool:
    """Whether the buffer may outlive `block`, or is freed by hand."""
    return any(
        _ends_block(user)
        or user.name == "memref.dealloc"
        or block.find_ancestor_op_in_block(user) is None
        for user in _users_of_aliases(buffer)
    )


def _users_of_aliases(buffer: SSAValue) -> Iterator[Operation]:
    """Any op may give back the memory that it takes, as a result."""
    pending, seen = [buffer], set[Operation]()
    while pending:
        for user in {use.operation for use in pending.pop().uses} - seen:
            seen.add(user)
            pending += [value for value in user.results if _may_alias(value.type)]
            yield user


def _may_alias(type: Attribute) -> bool:
    return element_of(type) not in ELEMENT_TYPES or isinstance(type, MemRefType | TensorType)


def _serial_function(op: Operation) -> FuncOp | None:
    """The function around `op`, unless threads or a foreign op stand between them."""
    outer = next(parent for parent in ancestors(op) if parent.name not in _SERIAL)
    return outer if isinstance(outer, FuncOp) else None


def _fits_stack(type: Attribute, function: FuncOp) -> bool:
    if DYNAMIC_INDEX in shape_of(type) or bytes_of(type) > _LARGEST_STACK_BUFFER:
        return False
    hoisted = takewhile(lambda op: op.name == "memref.alloca", function.body.blocks[0].ops)
    taken = sum(bytes_of(t) for op in hoisted for t in op.result_types if _is_sized(t))
    return taken + bytes_of(type) <= _STACK_BUDGET


def _is_sized(type: Attribute) -> bool:
    return element_of(type) in ELEMENT_TYPES and DYNAMIC_INDEX not in shape_of(type)


def _in_place_of(op: Operation, buffer: SSAValue) -> SSAValue:
    """irc's ops take a buffer in any memory space. Other users get the type that they had."""
    (old,) = op.results
    foreign = [use for use in old.uses if not is_own(use.operation.name)]
    if foreign and buffer.type != old.type:
        cast = Builder.before(op).value(upstream("memref.memory_space_cast", [buffer], [old.type]))
        for use in foreign:
            use.operation.operands[use.index] = cast
    return buffer


# Views


def _reshaped(type: Any, shape: Iterable[int]) -> Attribute:
    return MemRefType(type.element_type, shape, memory_space=type.memory_space)


def _flat_size(shape: Sequence[int]) -> int:
    return DYNAMIC_INDEX if DYNAMIC_INDEX in shape else prod(shape)


def _regrouped(builder: Builder, buffer: SSAValue, shape: Sequence[int], *sizes: SSAValue) -> Any:
    """Collapses all dimensions into one, or expands the only one. Rank 0 is the lesser rank."""
    low, high = sorted([len(shape_of(buffer.type)), len(shape)])
    if low == high:
        return buffer
    properties: dict[str, Attribute] = {
        "reassociation": ArrayAttr([integer_list(range(high))] * low)
    }
    name = "memref.collapse_shape"
    if len(shape) == high:
        name, properties["static_output_shape"] = "memref.expand_shape", dense_array(shape)
    type = _reshaped(buffer.type, shape)
    return builder.value(upstream(name, [buffer, *sizes], [type], (), **properties))


def flattened(builder: Builder, buffer: SSAValue) -> SSAValue:
    flat: SSAValue = _regrouped(builder, buffer, [_flat_size(shape_of(buffer.type))])
    return flat


def _view(op: ViewOp, builder: Builder) -> list[SSAValue]:
    flat, shape = flattened(builder, op.source), shape_of(op.result.type)
    if flat.type != (type := _reshaped(flat.type, [_flat_size(shape)])):
        flat = builder.value(upstream("memref.cast", [flat], [type]))
    return [_in_place_of(op, _regrouped(builder, flat, shape, *op.operands[1:]))]


# Tensors


def _from_tensor(op: FromTensorOp, builder: Builder) -> list[SSAValue]:
    owner = op.source.owner
    if isinstance(owner, ToTensorOp):
        return [_in_place_of(op, owner.source)]
    if isinstance(owner, arith.ConstantOp) and isinstance(owner.value, DenseIntOrFPElementsAttr):
        name = _global(op, owner.value)
        if owner.result.has_one_use():
            op.operands = []
            erase(owner)
        return [builder.value(upstream("memref.get_global", [], op.result_types, name=name))]
    buffer = upstream("bufferization.to_buffer", [op.source], op.result_types, read_only=UnitAttr())
    return [builder.value(buffer)]


def _global(op: FromTensorOp, value: DenseIntOrFPElementsAttr[Any]) -> SymbolRefAttr:
    """Declares `value` just before the function that uses it."""
    if element_of(value.type) == i1:  # MLIR cannot translate a `dense_resource` of i1.
        value = DenseIntOrFPElementsAttr(value.type, BytesAttr(bytes(value.data.data)))
    function = next(outer for outer in ancestors(op) if isinstance(outer, FuncOp))
    symbols = (other.get_attr_or_prop("sym_name") for other in Builder.before(function).block.ops)
    taken = {symbol.data for symbol in symbols if isinstance(symbol, StringAttr)}
    name = fresh_name("constant", taken)
    declaration = upstream(
        "memref.global",
        sym_name=StringAttr(name),
        sym_visibility=StringAttr("private"),
        type=op.result.type,
        initial_value=value,
        constant=UnitAttr(),
    )
    Builder.before(function, op.location).insert(declaration)
    return SymbolRefAttr(name)


def _to_tensor(op: ToTensorOp, builder: Builder) -> list[SSAValue]:
    tensor = upstream("bufferization.to_tensor", [op.source], op.result_types, restrict=UnitAttr())
    return [builder.value(tensor)]


RULES: dict[type[Operation], Rule] = {
    AllocOp: _alloc,
    ViewOp: _view,
    FromTensorOp: _from_tensor,
    ToTensorOp: _to_tensor,
}
