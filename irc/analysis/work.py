"""How much arithmetic a function asks for."""

from __future__ import annotations

from math import prod

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation

from irc.analysis.loops import captured_by
from irc.dialects import affine, tensor, vector
from irc.dialects.elements import shape_of
from irc.dialects.kernels import kernel_of
from irc.dialects.scalars import SCALAR_OPS

_FREE = ("select", "bitcast", "index_cast", "extf", "truncf", "extsi", "extui", "trunci")


def flops_of(op: Operation) -> int | None:
    """The scalar operations that `op` runs, or None if that depends on more than constant bounds.

    A fused multiply-add counts as two. Selections, changes of width and tensors that depend on
    constants alone count as none.
    """
    return _flops(op, {})


def _flops(op: Operation, constant: dict[Operation, bool]) -> int | None:
    if isinstance(op, tensor.ComputeOp) and _is_constant(op, constant):
        return 0
    if kernel := kernel_of(op):
        return flops_of(kernel)
    inner = [_flops(nested, constant) for r in op.regions for b in r.blocks for nested in b.ops]
    if None in inner or (isinstance(op, affine.IfOp) and any(inner)):
        return None
    total = sum(filter(None, inner))
    if isinstance(op, tensor.AxesOp) and op.size_operands:
        return None
    match op:
        case affine.ForOp():
            return None if op.trip_count is None else total * op.trip_count
        case tensor.ReduceOp():
            return (total + len(op.combiners)) * prod(op.extents)
        case tensor.ComputeOp():
            return total * prod(op.extents)
        case affine.AccumulateOp():
            return 1
        case vector.FmaOp():
            return 2 * prod(shape_of(op.result.type))
        case vector.MapOp():
            return _flops_of_scalar(op.function.data) * prod(shape_of(op.result.type))
    return total + _flops_of_scalar(op.name)


def _is_constant(op: Operation, known: dict[Operation, bool]) -> bool:
    """The search stops at the `known` ops, so that a long chain is followed once."""
    pending, seen = [op], {op}
    known[op] = False
    while pending:
        for value in captured_by(pending.pop()):
            if not isinstance(value.owner, Operation) or isinstance(value.type, MemRefType):
                return False
            if known.get(value.owner) is False:
                return False
            if value.owner not in seen and value.owner not in known:
                seen.add(value.owner)
                pending.append(value.owner)
    known[op] = True
    return True


def _flops_of_scalar(name: str) -> int:
    if name not in SCALAR_OPS or name.split(".")[1] in _FREE:
        return 0
    return 2 if name == "math.fma" else 1
