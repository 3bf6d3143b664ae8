"""The arithmetic that VTA can do, in the body of a computation or of a loop."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import i8, i32
from xdsl.ir import SSAValue

from irc.dialects.elements import array_of, constant_of
from irc.dialects.indexed import AccessOp
from irc.errors import Error
from irc.targets.vta_engines import ALU_OPS, immediates_of


def factors_of(term: SSAValue, combiners: Sequence[str]) -> list[AccessOp]:
    """The two reads of a sum's term. Raises the reason if the GEMM unit cannot do that sum."""
    factors = _byte_reads(term)
    if [*combiners] != ["addi"] or term.type != i32 or len(factors) < 2:
        raise Error("it is no sum of products of i8 in i32")
    if any(read.fallback is not None and array_of(read.fallback) != 0 for read in factors):
        raise Error("DMA pads only with zeros")
    return factors


def has_wide_factors(term: SSAValue) -> bool:
    """Whether it is a product in i32 of anything but two reads of signed bytes."""
    is_product = isinstance(term.owner, arith.MuliOp) and term.type == i32
    return is_product and len(_byte_reads(term)) < 2


def _byte_reads(term: SSAValue) -> list[AccessOp]:
    product = term.owner
    widened = [v.owner for v in product.operands] if isinstance(product, arith.MuliOp) else []
    reads = {op.input.owner: None for op in widened if isinstance(op, arith.ExtSIOp)}
    return [read for read in reads if isinstance(read, AccessOp) and read.accessed.type == i8]


def alu_passes(total: SSAValue, results: Sequence[SSAValue]) -> int | None:
    """The instructions that take the ALU from a sum to its results, or None if it cannot.

    Each op works in place on the one before, and each result is the low byte of one of them.
    """
    value, passes, stored = total, 0, set[SSAValue]()
    while True:
        users = [use.operation for use in value.uses]
        narrowed = [op for op in users if isinstance(op, arith.TruncIOp) and op.result.type == i8]
        stored |= {op.result for op in narrowed if op.result.has_one_use()}
        if not (rest := [op for op in users if stored.isdisjoint(op.results)]):
            return passes if stored == {*results} else None
        op, name = rest[0], rest[0].name.removeprefix("arith.")
        if len(rest) > 1 or name not in ALU_OPS:
            return None
        (other,) = (operand for operand in op.operands if operand is not value)
        known = constant_of(other)
        if not ALU_OPS[name].commutes and (known is None or other is not op.operands[1]):
            return None
        if known is None:
            passes += 1
        elif immediates := immediates_of(name, int(known)):
            passes += len(immediates)
        else:
            return None
        value = op.results[0]
