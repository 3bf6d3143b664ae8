"""Reductions across threads: each combines its own terms, and then their parts are merged."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from irc.analysis.bindings import holds_threads, reductions_across
from irc.analysis.loops import loops_around, most_trips
from irc.dialects.affine import AccumulateOp, AllocOp, ForOp, LoadOp, LoopKind, StoreOp
from irc.dialects.building import Builder, ops_of
from irc.dialects.elements import scalar_constant
from irc.dialects.gpu import LOCAL, WARP, LaunchOp, ShuffleOp
from irc.dialects.scalars import identity_of, scalar_op
from irc.index import Index
from irc.transforms.editing import only_if, ops_between


def merge_thread_sums(launch: LaunchOp) -> list[Operation]:
    """Rids each loop of threads of its shared sums. Gives the new ops that all threads run."""
    for_all: list[Operation] = []
    for loop in ops_of(launch, ForOp):
        for update in reductions_across(loop) if loop.kind.is_thread else ():
            if _lies_along_warps(loop, launch):
                for_all += _merge_by_shuffles(update, loop, next(iter(launch.threads.values())))
            else:
                _merge_in_memory(update, loop)
    return for_all


def _lies_along_warps(loop: ForOp, launch: LaunchOp) -> bool:
    width = next(iter(launch.threads.values()))
    is_whole = launch.block_size % WARP == 0 and (width % WARP == 0 or WARP % width == 0)
    is_alone = all(outer.kind is not loop.kind for outer in loops_around(loop))
    is_innermost = not any(map(holds_threads, loop.body.block.ops))
    return loop.kind is LoopKind.THREAD_X and is_whole and is_alone and is_innermost


def _merge_by_shuffles(update: AccumulateOp, loop: ForOp, width: int) -> list[Operation]:
    """Halves of a warp swap their parts until each thread has the warp's."""
    whole, before, builder = update.clone(), Builder.before(loop), Builder.after(loop)
    part = _own_part(update, before, LOCAL)
    assert isinstance(part.owner, Operation)
    for_all = [part.owner, *ops_between(part.owner, loop)]
    total = builder.value(loaded := LoadOp(part, []))
    for_all.append(loaded)
    for level in reversed(range((min(width, WARP) - 1).bit_length())):
        other = builder.insert(ShuffleOp(total, 1 << level))
        merged = builder.insert(scalar_op(f"arith.{update.combiner.data}", [total, other.result]))
        for_all, total = [*for_all, other, merged], merged.results[0]
    if width <= WARP:
        whole.operands[0] = total
        builder.insert(whole)
        return for_all
    parts = builder.value(AllocOp(total.type, [width // WARP]), "warp_sums")
    thread = Index.of(
        (threads := builder.insert(ForOp("thread", [0], [width], loop.kind))).variable
    )
    leader = only_if([-(thread % WARP)], builder.inside(threads), "leads")
    leader.insert(StoreOp(total, parts, [thread // WARP]))
    _combine(whole, parts, builder.insert(ForOp("warp", [0], [width // WARP], LoopKind.UNROLLED)))
    return for_all


def _merge_in_memory(update: AccumulateOp, loop: ForOp) -> None:
    whole, (start,), inside = update.clone(), loop.lower, Builder(loop.body.block, loop.location)
    count = max(1, int(most_trips(loop)))
    parts = Builder.before(loop).value(AllocOp(update.value.type, [count]), "thread_sums")
    part = _own_part(update, Builder.at_start(loop.body.block, loop.location), None)
    inside.insert(StoreOp(inside.value(LoadOp(part, [])), parts, [Index.of(loop.variable) - start]))
    lengths = [end - start for end in loop.upper]
    _combine(whole, parts, Builder.after(loop).insert(ForOp("thread", [0], lengths)))


def _own_part(update: AccumulateOp, builder: Builder, space: str | None) -> SSAValue:
    """Points `update` at a new cell, which starts as the combiner's identity."""
    type = update.value.type
    part = builder.value(AllocOp(type, [], space), "part")
    identity = builder.value(scalar_constant(identity_of(update.combiner.data, type), type))
    builder.insert(StoreOp(identity, part, []))
    update.retarget(part, [])
    return part


def _combine(whole: AccumulateOp, parts: SSAValue, loop: ForOp) -> None:
    inside = Builder(loop.body.block, loop.location)
    whole.operands[0] = inside.value(LoadOp(parts, [loop.variable]))
    inside.insert(whole)
