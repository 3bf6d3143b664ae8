"""The boundary between buffers and tensors."""

from __future__ import annotations

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnitAttr,
    i1,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.loops import ancestors
from irc.dialects.affine import DimOp, FromTensorOp, ToTensorOp
from irc.dialects.building import Builder, erase
from irc.dialects.elements import element_of, memref_of, shape_of
from irc.dialects.names import fresh_name
from irc.frontends.export.buffers import in_place_of
from irc.frontends.export.ops import Rule, upstream
from irc.frontends.export.views import size_of


def _buffer_of(builder: Builder, tensor: SSAValue) -> SSAValue:
    if isinstance(tensor.owner, ToTensorOp):
        return tensor.owner.source
    type = memref_of(element_of(tensor.type), shape_of(tensor.type))
    return builder.value(
        upstream("bufferization.to_buffer", [tensor], [type], read_only=UnitAttr())
    )


def _from_tensor(op: FromTensorOp, builder: Builder) -> list[SSAValue]:
    owner = op.source.owner
    if not isinstance(owner, arith.ConstantOp) or not isinstance(
        value := owner.value, DenseIntOrFPElementsAttr
    ):
        return [in_place_of(op, _buffer_of(builder, op.source))]
    if owner.result.has_one_use():
        op.operands = []
        erase(owner)
    return [
        builder.value(upstream("memref.get_global", [], op.result_types, name=_global(op, value)))
    ]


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


def _dim(op: DimOp, builder: Builder) -> list[SSAValue]:
    is_tensor = isinstance(op.source.type, TensorType)
    return [
        size_of(builder, _buffer_of(builder, op.source) if is_tensor else op.source, op.dimension)
    ]


RULES: dict[type[Operation], Rule] = {
    FromTensorOp: _from_tensor,
    ToTensorOp: _to_tensor,
    DimOp: _dim,
}
