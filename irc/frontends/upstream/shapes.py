"""The sizes that casts and reshapes give, for tensors and for buffers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Operation

from irc.dialects.building import Builder
from irc.dialects.elements import is_dynamic, shape_of
from irc.dialects.sizes import Size, value_of
from irc.frontends.upstream import views
from irc.frontends.upstream.indices import combine, indices_from
from irc.frontends.upstream.requirements import common_size, valid_sizes
from irc.frontends.upstream.rules import mixed, property_of
from irc.index import Index


def shape_for(
    op: Operation, builder: Builder, type: Attribute, sizes: Sequence[Index]
) -> list[Size]:
    """`sizes` as the shape of a value of `type`, whose static sizes they must equal."""
    return [
        value_of(builder, size)
        if n == DYNAMIC_INDEX
        else common_size(op, [Index.of(n), size]).constant
        for n, size in zip(shape_of(type), sizes, strict=True)
    ]


def product_of(builder: Builder, sizes: Iterable[Index]) -> Index:
    return reduce(lambda a, b: combine(builder, "arith.muli", a, b), sizes, Index.of(1))


def regrouped_sizes(op: Operation, builder: Builder) -> list[Index]:
    """The sizes of what a `collapse_shape` or an `expand_shape` gives."""
    (type,), source = op.result_types, op.operands[0]
    if not is_dynamic(type) and not is_dynamic(source.type):
        return indices_from(shape_of(type))
    before = views.sizes_of(source)
    groups = [[dim.value.data for dim in group] for group in property_of(op, "reassociation")]
    if op.name.endswith("collapse_shape"):
        return [product_of(builder, (before[dim] for dim in group)) for group in groups]
    after = valid_sizes(op, indices_from(mixed(op, "static_output_shape", op.operands[1:])))
    for size, group in zip(before, groups, strict=True):
        common_size(op, [size, product_of(builder, (after[dim] for dim in group))])
    return after
