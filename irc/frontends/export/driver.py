"""Applies the rules to a function."""

from __future__ import annotations

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.dialects.affine import StageOp, TestOp, ToTensorOp
from irc.dialects.building import Builder, erase, replace
from irc.frontends.export import accesses, buffers, control, indices, tensors, vectors, views

_RULES = {
    op_class: rule
    for module in (accesses, buffers, control, indices, tensors, vectors, views)
    for op_class, rule in module.RULES.items()
}
_ABSORBED = (TestOp, ToTensorOp)
"""Their users may look through them, so they go last, and only if a use is left."""


def export_function(function: FuncOp) -> None:
    """Rewrites every `irc_affine` and `irc_vector` op, and leaves all others as they are.

    Ops go in program order, so it is known by then which of their operands are dimensions.
    """
    for op in sorted((op for op in function.walk() if type(op) in _RULES), key=_turn):
        if isinstance(op, _ABSORBED) and op.result.first_use is None:
            erase(op)
            continue
        values = _RULES[type(op)](op, Builder.before(op))
        for old, new in zip(op.results, values, strict=True):
            new.name_hint = new.name_hint or old.name_hint
        replace(op, values)


def _turn(op: Operation) -> int:
    """Stages go first, since what stood in one may then be a symbol."""
    return 0 if isinstance(op, StageOp) else 2 if isinstance(op, _ABSORBED) else 1
