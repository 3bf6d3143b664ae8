"""What a whole statement reads and writes, to tell whether two may change places."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import CallOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.analysis.bounds import is_static
from irc.analysis.buffers import is_buffer, root_of, written_roots
from irc.analysis.loops import captured_by
from irc.dialects.affine import AllocOp, DimOp, FromTensorOp, ViewOp
from irc.dialects.building import ops_in
from irc.dialects.elements import is_dynamic
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import kernel_of


@dataclass(frozen=True)
class Effects:
    """Those of an op whose effects are known, as `require_known_effects` checks."""

    uses: frozenset[SSAValue]
    gives: frozenset[SSAValue]
    touches: frozenset[SSAValue]
    writes: frozenset[SSAValue]
    may_fail: bool

    @staticmethod
    def of(op: Operation) -> Effects:
        uses = captured_by(op)
        only_names = isinstance(op, ViewOp | FromTensorOp | DimOp)
        touches = () if only_names else map(root_of, filter(is_buffer, uses))
        return Effects(
            frozenset(uses),
            frozenset(op.results),
            frozenset(touches),
            frozenset(written_roots(op)),
            may_fail(op),
        )

    def must_follow(self, earlier: Effects) -> bool:
        if self.uses & earlier.gives:
            return True
        return self._disturbs(earlier) or earlier._disturbs(self)

    def _disturbs(self, other: Effects) -> bool:
        """The caller sees which failure comes first, and what its buffers hold by then."""
        is_seen = self.may_fail or any(isinstance(root, BlockArgument) for root in self.writes)
        return bool(self.writes & other.touches) or (is_seen and other.may_fail)


def may_fail(scope: Operation) -> bool:
    """Whether `scope` may hold a check that is made when it runs."""
    return any(map(_may_fail, ops_in(scope)))


def _may_fail(op: Operation) -> bool:
    match op:
        case AccessOp():
            return op.fallback is None and not is_static(op)
        case AllocOp() | ViewOp():
            return any(is_dynamic(value.type) for value in (*op.operands, *op.results))
        case CallOp():
            return (kernel := kernel_of(op)) is None or may_fail(kernel)
    return isinstance(op, AssertOp)
