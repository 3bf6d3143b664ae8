"""Binding loops to a GPU's blocks and threads, or to virtual threads."""

from __future__ import annotations

from xdsl.ir import Operation

from irc.analysis.bindings import geometry_of, kernel_around, reductions_across
from irc.analysis.launches import check_geometry, check_memory
from irc.analysis.loop_kinds import check_kind
from irc.analysis.loops import is_inside, loops_around
from irc.dialects.accel import engines_in
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import error_at, ops_of
from irc.errors import Error
from irc.remarks import declining
from irc.transforms.editing import transaction
from irc.transforms.loops import factor_for_parts, set_kind, split
from irc.transforms.sinking import sink


def bind(loop: ForOp, kind: LoopKind) -> None:
    set_kind(loop, kind)
    try:
        check_geometry(loop, *geometry_of(kernel_around(loop)))
    except Error:
        loop.set_kind(LoopKind.SERIAL)
        raise


def make_block_wide(loop: ForOp) -> None:
    """Moves the threads around `loop` into it, so that an iteration is the whole block's."""
    if _is_threads(loop):
        reason = "name a loop that the whole block runs together"
        raise error_at(loop, f"cannot share a copy at '{loop.label}', a loop of threads: {reason}")

    def enters(op: Operation) -> bool:
        return is_inside(loop, op) or isinstance(op, StageOp)

    around = list(filter(_is_threads, loops_around(loop)))
    shares_sums = any(outer.kind.is_thread and reductions_across(outer) for outer in around)
    for outer in reversed(around):
        sink(outer, enters, heir=loop)
    if stuck := next(filter(_is_threads, loops_around(loop)), None):
        reason = f"it runs differently in each iteration of '{stuck.label}'"
        raise error_at(loop, f"cannot share a copy at '{loop.label}': {reason}")
    for copy in filter(_is_threads, ops_of(kernel_around(loop), ForOp)) if shares_sums else ():
        check_kind(copy, copy.kind)


def check_shared_memory(near: Operation) -> None:
    """On other machines than a GPU, a memory space is only a label."""
    kernel = kernel_around(near)
    if any(loop.kind.gpu_axis for loop in ops_of(kernel, ForOp)):
        check_memory(kernel, shared=True)


def make_virtual_threads(loop: ForOp, count: int) -> None:
    """Real threads are then fewer, and neighbours still take neighbouring iterations."""
    with transaction(loop):
        if (kind := loop.kind).is_thread:
            loop.set_kind(LoopKind.SERIAL)
            virtual, real = split(loop, factor_for_parts(loop, count))
            bind(real, kind)
        else:
            virtual = split(loop, count)[1]
        bind(virtual, LoopKind.VIRTUAL)


def interleave_virtual_threads(scope: Operation) -> None:
    """Has the virtual threads take turns at each statement, in loops that are then unrolled."""
    loops = [loop for loop in ops_of(scope, ForOp) if loop.kind is LoopKind.VIRTUAL]
    for loop in reversed(loops):
        sink(loop, _holds_statements)
    for copy in reversed(ops_of(scope, ForOp)):
        if copy.kind is LoopKind.VIRTUAL:
            copy.set_kind(LoopKind.SERIAL)
            with declining():
                set_kind(copy, LoopKind.UNROLLED)


def _is_threads(loop: ForOp) -> bool:
    return loop.kind.is_thread or loop.kind is LoopKind.VIRTUAL


def _holds_statements(op: Operation) -> bool:
    """A vector, one engine's work, another thread's turns and a shared sum are one statement."""
    if len(engines_in(op)) == 1:
        return False
    if not isinstance(op, ForOp):
        return True
    is_sum = op.kind.is_thread and reductions_across(op)
    return not is_sum and op.kind not in (LoopKind.VECTOR, LoopKind.VIRTUAL)
