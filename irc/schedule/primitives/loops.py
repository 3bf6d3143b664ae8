"""The steps on loops: their shape, their place, their storage, and how they run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod

from xdsl.dialects.builtin import StringAttr, UnitAttr

from irc.analysis.bindings import spare_threads
from irc.analysis.buffers import accesses_in
from irc.analysis.launches import is_shared
from irc.analysis.layers import chain_before
from irc.analysis.loops import is_defined_in, loops_around, loops_of, stage_of
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import error_at
from irc.dialects.gpu import SHARED
from irc.dialects.names import is_loop_name, parts_of
from irc.errors import Error, suggestion
from irc.schedule.lookup import (
    buffers_of,
    find_buffer,
    find_loop,
    find_loop_around,
    find_stage,
    stage_called,
)
from irc.transforms import fission, fusion, loops, placement, storage, threads
from irc.transforms.accumulators import accumulate_at
from irc.transforms.cooperation import cooperate
from irc.transforms.depth_first import Halo, fuse_layers
from irc.transforms.double_buffering import double_buffer
from irc.transforms.editing import function_of, transaction
from irc.transforms.forwarding import inline_stage
from irc.transforms.gather import gathered
from irc.transforms.loops import Tail
from irc.transforms.prefetch import prefetch
from irc.transforms.reindexing import cache_by_loops
from irc.transforms.tensorizing import mark_intrinsic

Order = int | tuple[int, ...] | None


def _split(
    stage: StageOp,
    loop: str,
    factor: int | None = None,
    *,
    parts: int | None = None,
    tail: str = "guard",
    names: str | tuple[str, ...] | None = None,
) -> None:
    target = find_loop(stage, loop)
    taken = {other.label for other in loops_of(stage)} - {loop}
    if names is not None:
        is_pair = not isinstance(names, str) and len(names) == len({*names} - taken) == 2
        if not is_pair or not all(map(is_loop_name, names)):
            raise error_at(target, "expected two new names, as in `names=block,thread`")
    if tail not in list(Tail):
        raise error_at(target, f"expected one of {', '.join(Tail)} for the tail, got '{tail}'")
    if parts is not None and factor is None:
        factor = loops.factor_for_parts(target, parts)
    elif parts is not None or factor is None:
        raise error_at(target, "expected either a factor or a number of parts")
    for part, name in zip(loops.split(target, factor, Tail(tail)), names or (), strict=False):
        part.loop_name = StringAttr(name)


def _tile(stage: StageOp, /, **sizes: int) -> None:
    if not sizes:
        raise error_at(stage, "expected loops and their sizes, as in `tile i=8 j=16`")
    loops.tile([find_loop(stage, name) for name in sizes], list(sizes.values()))


def _reorder(stage: StageOp, first: str, *rest: str) -> None:
    loops.reorder([find_loop(stage, name) for name in (first, *rest)])


def _merge(stage: StageOp, outer: str, inner: str) -> None:
    loops.merge(find_loop(stage, outer), find_loop(stage, inner))


def _fuse_loops(own: StageOp, /, loop: str, other: str, stage: str | None = None) -> None:
    home = own if stage is None else find_stage(function_of(own), stage, StageOp)
    fission.fuse_loops(find_loop(own, loop), find_loop(home, other))


def _distribute(stage: StageOp, loop: str) -> None:
    fission.distribute(find_loop(stage, loop))


def _inline_loops(stage: StageOp) -> None:
    inline_stage(stage)


def _compute_at(stage: StageOp, host: str, loop: str) -> None:
    function, name = function_of(stage), stage.stage.data
    target = find_loop(find_stage(function, host, StageOp), loop)
    if host == name:
        raise error_at(stage, f"cannot compute '{name}' in a loop of its own")
    parts = parts_of(name)
    beside = stage.parent.ops if stage.parent else ()
    group = [op for op in beside if isinstance(op, StageOp) and op.stage.data in parts]
    own_host = next((at for at, part in enumerate(group) if part.is_ancestor(target)), None)
    moved = group[:own_host] or [stage]
    try:
        placement.compute_at(moved, target)
    except Error as refusal:
        # What stands between the two may be able to make way, as it does for a kernel.
        outer = stage.parent and stage.parent.find_ancestor_op_in_block(target)
        if not isinstance(outer, StageOp):
            raise
        try:
            with gathered([*moved, outer]):
                placement.compute_at(moved, target)
        except Error:
            raise refusal from None


def _fuse_layers(
    stage: StageOp, loop: str, size: int, *, first: str | None = None, halo: str = "keep"
) -> None:
    if halo not in list(Halo):
        raise error_at(stage, f"expected {' or '.join(Halo)} for the halo, got '{halo}'")
    chain = chain_before(stage, find_loop(stage, loop))
    if first is not None:
        chain = chain.since(find_stage(function_of(stage), first, StageOp))
    fuse_layers(chain, size, Halo(halo))


def _cache_read(
    stage: StageOp,
    buffer: str | int,
    loop: str,
    *,
    space: str | None = None,
    order: Order = None,
    by: str | tuple[str, ...] | None = None,
    wrap: int | None = None,
) -> None:
    name = f"{stage.stage.data}.cache"
    if by is not None and (order, wrap) != (None, None):
        raise error_at(
            stage, "`by` orders the copy's dimensions, so it excludes `order` and `wrap`"
        )
    with _in_space(find_loop_around(stage, loop), space) as at:
        source = find_buffer(stage, buffer, written=False)
        if by is None:
            storage.cache_read(source, at, name, _placement(space, order, wrap))
        else:
            labels = [by] if isinstance(by, str) else by
            cache_by_loops(source, at, [find_loop(stage, label) for label in labels], name, space)


def _cache_write(
    stage: StageOp, buffer: str | int, loop: str, *, space: str | None = None, order: Order = None
) -> None:
    with _in_space(find_loop_around(stage, loop), space) as at:
        target = find_buffer(stage, buffer, written=True)
        storage.cache_write(target, at, stage.stage.data, _placement(space, order))


def _accumulate_at(stage: StageOp, loop: str, *, space: str | None = None) -> None:
    first, name, last = parts_of(stage.stage.data)
    init, finish = (stage_called(function_of(stage), part, StageOp) for part in (first, last))
    accumulate_at(find_loop(stage, loop), name, init, finish, space)


def _bind(stage: StageOp, loop: str, axis: str) -> None:
    kinds = [kind for kind in LoopKind if kind.gpu_axis or kind is LoopKind.VIRTUAL]
    if axis not in kinds:
        raise Error(f"expected one of {', '.join(kinds)}, got '{axis}'{suggestion(axis, kinds)}")
    threads.bind(find_loop(stage, loop), LoopKind(axis))


def _double_buffer(stage: StageOp) -> None:
    """A fetch into shared memory is dealt out to the threads first, if nothing has shaped it."""
    with transaction(stage):
        is_fetch = any(map(is_shared, buffers_of(stage, written=True)))
        if is_fetch and stage.scheduled is None and prod(spare_threads(stage).values()) > 1:
            cooperate(stage)
        stage.scheduled = UnitAttr()
        double_buffer(stage)
        threads.check_shared_memory(stage)


def _factor(stage: StageOp, loop: str, outermost: str | None = None) -> None:
    lanes = find_loop(stage, loop)
    around = _whole_reduction(lanes) if outermost is None else find_loop(stage, outermost)
    storage.factor_reduction(lanes, around, stage.stage.data)


def _prefetch(
    own: StageOp, /, buffer: str | int, loop: str, inner: str, *, stage: str | None = None
) -> None:
    home = own if stage is None else find_stage(function_of(own), stage, StageOp)
    source = find_buffer(home, buffer, written=stage is not None)
    prefetch(source, find_loop_around(own, loop), find_loop(own, inner))


def _marking(kind: LoopKind) -> Callable[..., None]:
    def mark(stage: StageOp, loop: str) -> None:
        loops.set_kind(find_loop(stage, loop), kind)

    return mark


def _tensorize(stage: StageOp, loop: str) -> None:
    mark_intrinsic(find_loop(stage, loop))


def _kernelize(stage: StageOp, first: str, *rest: str) -> None:
    *rows, lanes = (find_loop(stage, name) for name in (first, *rest))
    kinds = {loop: loop.kind for loop in (*rows, lanes)}
    try:
        loops.set_kind(lanes, LoopKind.VECTOR)
        for row in reversed(rows):
            loops.set_kind(row, LoopKind.UNROLLED)
    except Error:
        for loop, kind in kinds.items():
            loop.set_kind(kind)
        raise


Primitives = dict[str, Callable[..., None]]

MARKS: Primitives = {
    "prefetch": _prefetch,
    "parallelize": _marking(LoopKind.PARALLEL),
    "unroll": _marking(LoopKind.UNROLLED),
    "vectorize": _marking(LoopKind.VECTOR),
    "kernelize": _kernelize,
    "tensorize": _tensorize,
    "double_buffer": _double_buffer,
}
ON_LOOPS: Primitives = {
    "inline": _inline_loops,
    "compute_root": fusion.keep,
    "split": _split,
    "tile": _tile,
    "reorder": _reorder,
    "merge": _merge,
    "fuse_loops": _fuse_loops,
    "distribute": _distribute,
    "compute_at": _compute_at,
    "fuse_layers": _fuse_layers,
    "cache_read": _cache_read,
    "cache_write": _cache_write,
    "factor": _factor,
    "accumulate_at": _accumulate_at,
    "bind": _bind,
    "cooperate": cooperate,
    **MARKS,
}


@contextmanager
def _in_space(loop: ForOp, space: str | None) -> Iterator[ForOp]:
    """A copy in shared memory serves all threads of the block, and must fit."""
    if space != SHARED:
        yield loop
        return
    with transaction(loop):
        threads.make_block_wide(loop)
        yield loop
        threads.check_shared_memory(loop)


def _placement(space: str | None, order: Order, wrap: int | None = None) -> storage.Placement:
    return storage.Placement(space, (order,) if isinstance(order, int) else order, wrap)


def _whole_reduction(lanes: ForOp) -> ForOp:
    """The outermost loop around `lanes` in which what is written stays the same."""
    subscripts = [value for a in accesses_in(lanes) if a.WRITES for value in a.operands[1:]]
    around = loops_around(lanes, stage_of(lanes))
    return next((o for o in around if not any(is_defined_in(v, o) for v in subscripts)), lanes)
