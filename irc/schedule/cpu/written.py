"""Scheduling loops as a person wrote them: in their own order, in parallel and in vectors."""

from __future__ import annotations

from math import prod

from xdsl.ir import Operation

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import loops_around, loops_of
from irc.dialects.affine import ForOp, StageOp
from irc.dialects.building import position_of
from irc.dialects.elements import dtype_of
from irc.dialects.indexed import AccessOp
from irc.dialects.names import split_names
from irc.remarks import remark
from irc.schedule.cpu.blocks import FORK_CYCLES
from irc.schedule.nests import likely_trips
from irc.schedule.recorder import Recorder
from irc.schedule.schedule import Step
from irc.targets.cpu import Cpu

_SHORTEST_VECTOR = 4


def schedule_as_written(recorder: Recorder, stage: StageOp, cpu: Cpu, threads: int) -> None:
    """Vectorizes each innermost loop, and then parallelizes the outermost ones that are free."""
    name = stage.stage.data
    vectors = [(loop.label, _width(loop, cpu)) for loop in loops_of(stage) if _is_innermost(loop)]
    for label, (width, is_longer) in ((label, plan) for label, plan in vectors if plan):
        split = [Step("split", name, (label, width))] if is_longer else []
        lanes = split_names(label)[1] if is_longer else label
        recorder.attempt_all([*split, Step("vectorize", name, (lanes,))])
    if threads > 1:
        _parallelize(recorder, name, stage)


def _parallelize(recorder: Recorder, name: str, scope: Operation) -> None:
    for op in (op for region in scope.regions for op in region.block.ops):
        if isinstance(op, ForOp) and _cycles(op) < 3 * FORK_CYCLES:
            remark(f"loop '{op.label}' is too short to run in parallel", position_of(op))
        elif not isinstance(op, ForOp) or not recorder.attempt("parallelize", name, op.label):
            _parallelize(recorder, name, op)


def _cycles(loop: ForOp) -> float:
    """About one for each access that runs."""
    runs = (loops_around(access, loop.parent_op()) for access in accesses_in(loop))
    return sum(prod(likely_trips(o) for o in around if o.kind != "vector") for around in runs)


def _is_innermost(loop: ForOp) -> bool:
    return not any(isinstance(op, ForOp) for op in loop.body.walk())


def _width(loop: ForOp, cpu: Cpu) -> tuple[int, bool] | None:
    """The length of the vector for `loop`, if one pays, and whether the loop may be longer."""
    accesses = accesses_in(loop)
    scattered = [access for access in accesses if not _is_contiguous(access, loop)]
    if likely_trips(loop) < _SHORTEST_VECTOR or 2 * len(scattered) >= len(accesses):
        remark(f"loop '{loop.label}' would gain nothing as a vector", position_of(loop))
        return None
    width = cpu.lanes(max(4, *(dtype_of(access.source.type).itemsize for access in accesses)))
    return width, loop.trip_count is None or loop.trip_count > width


def _is_contiguous(access: AccessOp, loop: ForOp) -> bool:
    """Whether the lanes of `access` are side by side, or all the same."""
    strides = [index.stride(loop.variable) for index in access.indices]
    return all(stride == 0 for stride in strides[:-1]) and all(s in (0, 1) for s in strides[-1:])
