"""The times that ops run, one by one, for code whose loops and branches depend on nothing else.

What is found for each of them is turned back into tests on the loops' variables.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import groupby
from math import prod
from typing import Any, TypeVar

from xdsl.ir import Operation

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import interval_of, loops_around, most_trips
from irc.dialects.accel import InstructionOp, LaunchOp
from irc.dialects.affine import ForOp, IfOp, TestOp
from irc.dialects.building import OpT, error_at, ops_of
from irc.dialects.elements import is_dynamic
from irc.dialects.indexed import IndexedOp
from irc.index import Index, linearize
from irc.limits import MAX_INSTRUCTION_RUNS

K = TypeVar("K", bound=Hashable)
Point = tuple[int, ...]
"""The value of each loop around an op."""
Values = Mapping[Any, int]


def executions(scope: Operation, *kinds: type[OpT]) -> Iterator[tuple[OpT, Values]]:
    """Each run of an op of these kinds in program order, with the values of the loops around it."""
    wanted = {*ops_of(scope, *kinds)}
    holders = {outer for op in wanted for outer in _up_to(op, scope)}

    def run(op: Operation, values: Values) -> Iterator[tuple[Any, Values]]:
        if op in wanted:
            yield op, values
            return
        region, runs = op.regions[0], [values]
        if isinstance(op, ForOp):
            runs = [{**values, op.variable: step} for step in steps_of(op, values)]
        elif isinstance(op, IfOp):
            if not isinstance(test := op.condition.owner, TestOp):
                raise error_at(op, "an accelerator can branch only on the variables of its loops")
            region = op.then if min(_known(test, test.indices, values)) >= 0 else op.otherwise
        children = [child for child in region.block.ops if child in holders]
        for inner in runs:
            for child in children:
                yield from run(child, inner)

    return run(scope, {})


def require_fixed(launch: LaunchOp) -> None:
    """Refuses a launch whose instructions cannot be followed one by one, with their addresses."""
    for op in ops_of(launch, IndexedOp):
        counters = {loop.variable for loop in loops_around(op, launch)}
        for value in (v for v in op.operands[op.FIXED_OPERANDS :] if v not in counters):
            name = f"%{value.name_hint}" if value.name_hint else "a value that this uses"
            raise error_at(op, f"a launch can depend on its own loops alone, and not on {name}")
    for access in accesses_in(launch):
        if is_dynamic(type := access.source.type):
            raise error_at(access, f"a launch uses buffers of static shape, unlike {type}")
    require_few_runs(launch, InstructionOp, "launch")


def require_few_runs(scope: Operation, instruction: type[Operation], noun: str) -> None:
    """Refuses a scope that would take too long to follow."""
    nests = (loops_around(op, scope) for op in ops_of(scope, instruction))
    if (runs := sum(prod(map(most_trips, loops)) for loops in nests)) > MAX_INSTRUCTION_RUNS:
        limit = f"over the limit of {MAX_INSTRUCTION_RUNS}; use larger tiles"
        raise error_at(scope, f"this {noun} may run {runs:.0f} instructions, {limit}")


def steps_of(loop: ForOp, values: Values) -> range:
    return range(max(_known(loop, loop.lower, values)), min(_known(loop, loop.upper, values)))


def point_of(values: Values) -> Point:
    return tuple(values.values())


def cases_of(
    op: Operation, scope: Operation, found: Mapping[Point, K]
) -> list[tuple[K, list[Index]]]:
    """Disjoint conditions, each with what was `found` wherever `op` runs and none is negative.

    `found` has every point at which `op` runs, in order.
    """
    variables = [Index.of(loop.variable) for loop in loops_around(op, scope)]
    boxes = [*_boxes(_tree(list(found.items())), variables)] if found else []
    runs = [(key, [*points]) for key, points in groupby(found, found.__getitem__)]
    if len(runs) >= len(boxes):
        return boxes
    # Such as all but the very first iteration of several loops.
    intervals = [variable.interval(interval_of) for variable in variables]
    shape = [int(high - low) + 1 for low, high in intervals]

    def count(point: Sequence[Index | int]) -> Index:
        return linearize(
            (Index.of(at) - int(i.low) for at, i in zip(point, intervals, strict=True)), shape
        )

    return [
        (
            key,
            [count(variables) - count(points[0])][: number > 0]
            + [count(points[-1]) - count(variables)][: number < len(runs) - 1],
        )
        for number, (key, points) in enumerate(runs)
    ]


_Tree = tuple[int, Any]
"""What is found, at depth -1; or else a depth, and a tree for each run of that loop's values."""


def _tree(found: Sequence[tuple[Point, K]], depth: int = 0) -> _Tree:
    if len({key for _, key in found}) == 1:
        return -1, found[0][1]
    steps = groupby(found, lambda entry: entry[0][depth])
    trees = [(step, _tree([*entries], depth + 1)) for step, entries in steps]
    runs = [(next(run)[0], tree) for tree, run in groupby(trees, lambda entry: entry[1])]
    return runs[0][1] if len(runs) == 1 else (depth, tuple(runs))


def _boxes(tree: _Tree, variables: Sequence[Index]) -> Iterator[tuple[Any, list[Index]]]:
    depth, runs = tree
    if depth < 0:
        yield runs, []
        return
    variable = variables[depth]
    for number, (first, inner) in enumerate(runs):
        ends = [variable - first] if number else []
        ends += [following - variable - 1 for following, _ in runs[number + 1 :][:1]]
        yield from ((key, [*ends, *more]) for key, more in _boxes(inner, variables))


def _known(op: Operation, indices: Sequence[Index], values: Values) -> list[int]:
    try:
        return [index.evaluate(values) for index in indices]
    except KeyError:
        reason = "it depends on a value from outside the accelerator's loops"
        raise error_at(op, f"cannot tell when this runs: {reason}") from None


def _up_to(op: Operation | None, scope: Operation) -> Iterator[Operation]:
    while op is not None and op is not scope:
        yield op
        op = op.parent_op()
