"""Summing half-precision values in single precision."""

from __future__ import annotations

from xdsl.dialects import arith
from xdsl.dialects.builtin import bf16, f16, f32
from xdsl.ir import SSAValue

from irc.dialects.building import Builder, position_of, replace
from irc.dialects.functions import is_strict
from irc.dialects.scalars import combiner_rounds, scalar_op
from irc.dialects.tensor import ReduceOp, YieldOp
from irc.remarks import remark
from irc.transforms.editing import body_of, copy_ops, remove_dead_ops


def widen_accumulators(old: ReduceOp) -> None:
    """Rounds each f16 or bf16 sum or product once, at its end. Strict functions do not change."""
    narrow = [
        combiner_rounds(combiner) and type in (f16, bf16)
        for combiner, type in zip(old.combiners, old.result_types, strict=False)
    ]
    if not any(narrow) or is_strict(old):
        return
    builder = Builder.before(old)
    initial = [_wide(v, builder) if n else v for v, n in zip(old.initial, narrow, strict=True)]
    axes = dict(zip(old.names, old.shape, strict=True))
    new = builder.insert(ReduceOp(axes, initial, old.combiners))
    inside = builder.inside(new)
    terms = copy_ops(body_of(old), old.yielded, inside, dict(zip(old.axes, new.axes, strict=True)))
    inside.insert(
        YieldOp([_wide(v, inside) if n else v for v, n in zip(terms, narrow, strict=True)])
    )
    remove_dead_ops(new)
    results = [
        builder.value(scalar_op("arith.truncf", [result], type)) if n else result
        for result, type, n in zip(new.results, old.result_types, narrow, strict=True)
    ]
    remark("this reduction accumulates in f32", position_of(old))
    replace(old, results)


def _wide(value: SSAValue, builder: Builder) -> SSAValue:
    """A product is left unrounded, as a fused multiply-add leaves it."""

    def extend(narrow: SSAValue) -> SSAValue:
        return builder.value(scalar_op("arith.extf", [narrow], f32))

    if isinstance(value.owner, arith.MulfOp):
        return builder.value(scalar_op("arith.mulf", [extend(v) for v in value.owner.operands]))
    return extend(value)
