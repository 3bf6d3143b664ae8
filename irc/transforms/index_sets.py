"""Cutting a stage where a test of its indices changes, so that each part has no choice to make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from irc.analysis.bounds import overrun
from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import perfect_nest
from irc.dialects.affine import AccumulateOp, ForOp, LoadOp, StageOp, StoreOp, TestOp
from irc.dialects.building import Builder, erase, ops_of, replace
from irc.index import Index
from irc.transforms.editing import fresh_stage, is_movable, remove_dead_ops, substitute

Box = list[range]
"""The values of each loop of a nest."""


def split_index_sets(scope: Operation) -> None:
    """The part where a test holds keeps the stage's name, and the others are `X.outside`."""
    waiting = [stage for stage in ops_of(scope, StageOp) if stage.scheduled is None]
    while waiting:
        stage = waiting.pop(0)
        loops = perfect_nest(stage)
        for test in ops_of(stage, TestOp) if _is_unordered_box(stage, loops) else ():
            if inside := _where_it_holds(test, loops):
                waiting += _split(stage, test, inside)
                break


def _is_unordered_box(stage: StageOp, loops: Sequence[ForOp]) -> bool:
    """Whether the nest has a constant size, and its iterations may run in any order."""
    if not loops or not all(o.trip_count and o.lower == (Index(),) for o in loops):
        return False
    writes = [
        op for op in loops[-1].body.block.ops if not isinstance(op, LoadOp) and not is_movable(op)
    ]
    written = set()
    for write in writes:
        if isinstance(write, StoreOp):
            named = {(index - index.constant).variable for index in write.indices}
            if any(loop.trip_count != 1 and loop.variable not in named for loop in loops):
                return False
        elif not isinstance(write, AccumulateOp) or write.unordered is None:
            return False
        written.add(root_of(write.source))
    return sum(root_of(a.source) in written for a in accesses_in(stage)) == len(written)


def _where_it_holds(test: TestOp, loops: Sequence[ForOp]) -> Box | None:
    """If the test only chooses between values, and each of its conditions bounds one loop."""
    users = [use.operation for use in test.result.uses]
    if not users or not all(isinstance(o, arith.SelectOp) and o.cond is test.result for o in users):
        return None
    box = {loop.variable: range(loop.trip_count or 0) for loop in loops}
    for condition in test.indices:
        variable = next(iter(condition.variables), loops[0].variable)
        step = condition.stride(variable)
        if variable not in box or step is None or len(condition.terms) > 1:
            return None
        start, stop, slack = box[variable].start, box[variable].stop, condition.constant
        if step > 0:
            start = max(start, -(slack // step))
        else:
            stop = min(stop, slack // -step + 1 if step else stop * (slack >= 0))
        box[variable] = range(start, stop)
    return list(box.values())


def _around(inside: Box, whole: Box) -> Iterator[Box]:
    """Boxes that make up the rest of `whole`."""
    if not all(inside):
        yield whole
        return
    for depth, (part, every) in enumerate(zip(inside, whole, strict=True)):
        for side in (range(every.start, part.start), range(part.stop, every.stop)):
            yield [*inside[:depth], side, *whole[depth + 1 :]]


def _split(stage: StageOp, test: TestOp, inside: Box) -> list[StageOp]:
    whole = [range(loop.trip_count or 0) for loop in perfect_nest(stage)]
    boxes = [(inside, True), *((box, False) for box in _around(inside, whole))]
    number, parts = ops_of(stage, TestOp).index(test), list[StageOp]()
    for box, holds in (pair for pair in boxes if all(pair[0])):
        part = stage.clone()
        if parts:
            part.stage = StringAttr(fresh_stage(f"{stage.stage.data}.outside", stage))
        parts.append(Builder.before(stage).insert(part))
        for select in [use.operation for use in ops_of(part, TestOp)[number].result.uses]:
            replace(select, [select.operands[1 if holds else 2]])
        _confine(part, box)
    erase(stage)
    return parts


def _confine(stage: StageOp, box: Box) -> None:
    """Its loops count from zero again, and a load that now stays inside needs no border."""
    for loop, values in zip(perfect_nest(stage), box, strict=True):
        loop.set_bounds([Index()], [Index.of(len(values))])
        if values.start:
            inside = Builder.at_start(loop.body.block, loop.location)
            substitute(loop.variable, Index.of(loop.variable) + values.start, inside)
    remove_dead_ops(stage)
    for load in ops_of(stage, LoadOp):
        if load.fallback is not None and overrun(load) is None:
            del load.properties["otherwise"]
