"""Which memory a value refers to, and who touches it."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import FromTensorOp, LoadLike, ToTensorOp, ViewOp, WriteLike
from irc.dialects.indexed import AccessOp
from irc.dialects.tensor import ReshapeOp

ALIASING_OPS = (ViewOp, FromTensorOp, ToTensorOp, ReshapeOp)


def root_of(value: SSAValue) -> SSAValue:
    """The allocation, argument or constant whose memory `value` shares."""
    while isinstance(value.owner, ALIASING_OPS):
        value = value.owner.source
    return value


def accesses_in(op: Operation, root: SSAValue | None = None) -> list[AccessOp]:
    """The loads and stores in `op` in program order, or only those that touch `root`."""
    found = (access for access in op.walk() if isinstance(access, LoadLike | WriteLike))
    return [access for access in found if root is None or root_of(access.source) is root]


def written_roots(op: Operation) -> set[SSAValue]:
    return {root_of(access.source) for access in accesses_in(op) if access.WRITES}
