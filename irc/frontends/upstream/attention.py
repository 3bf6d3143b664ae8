"""`tm_tensor.attention`, as the computations that it stands for."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, sqrt

from xdsl.dialects.builtin import bf16, f16, f32, f64, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import element_of, scalar_constant
from irc.dialects.sizes import build_shape
from irc.dialects.tensor import ReduceOp, YieldOp
from irc.dialects.terms import Term
from irc.frontends.upstream.computes import read, tabulate
from irc.frontends.upstream.indices import value_of
from irc.frontends.upstream.requirements import common_shape, common_size
from irc.frontends.upstream.views import sizes_of
from irc.index import Index


def import_attention(op: Operation, builder: Builder) -> list[SSAValue]:
    """softmax(Q K' / sqrt(depth) + mask) V. As in PyTorch, a row that is all masked gives zeros."""
    queries, keys, values, *masks, output = op.operands
    batch = common_shape(op, (sizes_of(value)[:-2] for value in op.operands))
    rows = common_size(op, (sizes_of(value)[-2] for value in (queries, *masks, output)))
    depth = common_size(op, (sizes_of(value)[-1] for value in (queries, keys)))
    width = common_size(op, (sizes_of(value)[-1] for value in (values, output)))
    lengths = [sizes_of(keys)[-2], sizes_of(values)[-2], *(sizes_of(mask)[-1] for mask in masks)]
    length = common_size(op, lengths)
    narrow = element_of(output.type)
    wide = f32 if narrow in (f16, bf16) else narrow
    scale = _scale(builder, depth, wide)
    along_depth, along_keys = build_shape(builder, [depth, length])

    def at(inside: Builder, tensor: SSAValue, *indices: Index) -> Term:
        term = Term(inside, read(inside, tensor, indices))
        return term if term.element in (wide, i1) else term.cast("extf", wide)

    def reduced(
        inside: Builder,
        size: int | SSAValue,
        term: Callable[[Builder, Index], Term],
        combiner: str = "addf",
    ) -> Term:
        start = inside.value(scalar_constant(0 if combiner == "addf" else -inf, wide))
        reduce = inside.insert(ReduceOp({"along": size}, [start], [combiner]))
        body = inside.inside(reduce)
        body.insert(YieldOp([term(body, Index.of(reduce.axes[0])).value]))
        return Term(inside, reduce.results[0])

    def score(inside: Builder, here: list[Index]) -> SSAValue:
        *b, i, j = here
        dot = reduced(
            inside, along_depth, lambda r, k: at(r, queries, *b, i, k) * at(r, keys, *b, j, k)
        )
        scaled = dot * Term(inside, scale)
        for mask in (at(inside, mask, *here) for mask in masks):
            scaled = scaled.like(-inf).unless(mask, scaled) if mask.element == i1 else scaled + mask
        return scaled.value

    def largest(inside: Builder, row: list[Index]) -> SSAValue:
        found = reduced(inside, along_keys, lambda r, j: at(r, scores, *row, j), "maximumf")
        return found.unless(found.compare("oeq", -inf), 0).value

    def weight(inside: Builder, here: list[Index]) -> SSAValue:
        return (at(inside, scores, *here) - at(inside, shifts, *here[:-1])).apply("math.exp").value

    def total(inside: Builder, row: list[Index]) -> SSAValue:
        found = reduced(inside, along_keys, lambda r, j: at(r, weights, *row, j))
        return found.unless(found.compare("oeq", 0), 1).value

    def mean(inside: Builder, here: list[Index]) -> SSAValue:
        *b, i, k = here
        dot = reduced(
            inside, along_keys, lambda r, j: at(r, weights, *b, i, j) * at(r, values, *b, j, k)
        )
        share = dot / at(inside, totals, *b, i)
        return (share if wide == narrow else share.cast("truncf", narrow)).value

    scores = tabulate(builder, "scores", wide, [*batch, rows, length], score)
    shifts = tabulate(builder, "max", wide, [*batch, rows], largest)
    weights = tabulate(builder, "exp", wide, [*batch, rows, length], weight)
    totals = tabulate(builder, "sum", wide, [*batch, rows], total)
    return [tabulate(builder, "attention", narrow, [*batch, rows, width], mean)]


def _scale(builder: Builder, depth: Index, type: Attribute) -> SSAValue:
    """A static depth gives a constant, so that a machine with no 64-bit types needs none."""
    if not depth.terms and depth.constant > 0:
        return builder.value(scalar_constant(1 / sqrt(depth.constant), type))
    count = Term(builder, value_of(builder, depth)).cast("index_cast", i64).cast("sitofp", f64)
    scale = count.apply("math.rsqrt")
    return (scale if type == f64 else scale.cast("truncf", type)).value
