"""Which memory a value refers to, and who touches it."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType, StringAttr, TensorType
from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import FromTensorOp, LoadLike, ToTensorOp, ViewOp, WriteLike
from irc.dialects.building import ops_of
from irc.dialects.device import DeviceOp
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import is_weight_parameter, kernel_calls
from irc.dialects.tensor import ReshapeOp

ALIASING_OPS = (ViewOp, FromTensorOp, ToTensorOp, ReshapeOp)


def is_buffer(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType | TensorType)


def is_weight(value: SSAValue) -> bool:
    """Whether `value` is a constant's memory. In a kernel, each call may give another."""
    root = root_of(value)
    is_constant = isinstance(root.owner, arith.ConstantOp) or is_weight_parameter(root)
    return is_constant and is_buffer(root)


def root_of(value: SSAValue) -> SSAValue:
    """The allocation, argument or constant whose memory `value` shares."""
    while type(owner := value.owner) in ALIASING_OPS:
        value = owner.source  # type: ignore[union-attr]
    return value


def space_of(buffer: SSAValue) -> str | None:
    space = buffer.type.memory_space if isinstance(buffer.type, MemRefType) else None
    return space.data if isinstance(space, StringAttr) else None


def accesses_in(op: Operation, root: SSAValue | None = None) -> list[AccessOp]:
    """The loads and stores in `op` in program order, or only those that touch `root`."""
    found: list[AccessOp] = ops_of(op, LoadLike, WriteLike)
    return found if root is None else [a for a in found if root_of(a.source) is root]


def written_roots(op: Operation) -> set[SSAValue]:
    roots = {root_of(access.source) for access in accesses_in(op) if access.WRITES}
    roots |= {root_of(buffer) for each in ops_of(op, DeviceOp) for buffer in each.written}
    for call, kernel in kernel_calls(op).items():
        written = {root_of(access.source) for access in accesses_in(kernel) if access.WRITES}
        given = zip(kernel.args, call.operands, strict=False)
        roots |= {root_of(argument) for parameter, argument in given if parameter in written}
    return roots
