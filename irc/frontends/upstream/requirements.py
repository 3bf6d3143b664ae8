"""Assertions about sizes, which go as early as they can so that they part no two stages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.sizes import Fact, describe, facts_before, is_size, symbol_range
from irc.dialects.affine import DimOp, TestOp
from irc.dialects.building import Builder
from irc.dialects.indexed import AccessOp
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import canonical
from irc.frontends.upstream.rules import Unsupported, name_of
from irc.index import Index
from irc.limits import MAX_SYMBOL


def require(op: Operation, fact: Fact, message: str, blamed: Operation | None = None) -> None:
    """Asserts `fact` somewhere before `op`, unless it is known there."""
    from irc.analysis.polyhedra import all_of, any_of, solve_given  # Static programs skip isl.

    variables = dict.fromkeys(v for tests in fact for index in tests for v in index.variables)
    broken = [any_of(-1 - index for index in tests) for tests in fact]
    sizes = all_of(map(Index.of, filter(is_size, variables)))
    if solve_given(facts_before(op), sizes, *broken) is None:
        return
    builder = Builder.before(_earliest_place(op, variables), (blamed or op).location)
    holds = reduce(
        lambda a, b: builder.value(scalar_op("arith.ori", [a, b])),
        (builder.value(TestOp(tests)) for tests in fact),
    )
    builder.insert(AssertOp(holds, message))


def common_size(op: Operation, sizes: Iterable[Index]) -> Index:
    """Requires `sizes` to be equal, and gives the one that stands for them."""
    first, *others = sorted(sizes, key=lambda size: not size.is_constant)
    for other in others:
        expected, got = canonical(first), canonical(other)
        if expected == got:
            continue
        if (expected - got).is_constant:
            raise Unsupported(f"it needs the sizes {describe(expected)} and {describe(got)} equal")
        message = f"{name_of(op)} needs {describe(got)} to equal {describe(expected)}"
        require(op, [(got - expected, expected - got)], message)
    return canonical(first)


def common_shape(op: Operation, shapes: Iterable[Sequence[Index]]) -> list[Index]:
    return [common_size(op, sizes) for sizes in zip(*shapes, strict=True)]


def valid_sizes(op: Operation, sizes: Iterable[Index]) -> list[Index]:
    """Requires each of `sizes` to be one that a dimension can have."""
    found = list(sizes)
    for size in found:
        low, high = size.interval(symbol_range)
        if high < 0 or low > MAX_SYMBOL:
            raise Unsupported(f"it has the size {describe(size)}")
        if low < 0 or high > MAX_SYMBOL << 16:
            message = f"{name_of(op)} needs the size {describe(size)} to be from 0 to {MAX_SYMBOL}"
            require(op, [(size, MAX_SYMBOL - size)], message)
    return found


def _earliest_place(op: Operation, variables: Iterable[SSAValue]) -> Operation:
    """The op after the definitions of `variables`, and after the assertions that follow those."""
    owners, skipped = {variable.owner for variable in variables}, [op]
    while (earlier := skipped[-1].prev_op) is not None and earlier not in owners:
        skipped.append(earlier)
    place = skipped[-1]
    for each, following in zip(skipped[:0:-1], skipped[-2::-1], strict=True):
        if each.regions or isinstance(each, AccessOp):
            break
        if isinstance(each, AssertOp | DimOp):
            place = following
    return place
