"""The CUDA pipeline, and the passes that only a GPU needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.traits import Pure

from irc.analysis.banks import phases_of, shared_accesses
from irc.dialects.building import error_at, ops_in, ops_of, position_of
from irc.dialects.elements import is_dynamic
from irc.dialects.functions import functions_in
from irc.dialects.gpu import LaunchOp
from irc.dialects.indexed import AccessOp
from irc.dialects.kernels import is_kernel, kernel_calls
from irc.passes.kernels import OutlineKernelsPass, schedule_each_kernel
from irc.passes.loops import VirtualThreadsPass
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass, LowerVectorsPass, SimplifyPass
from irc.passes.pipeline import FunctionPass
from irc.passes.targets import OPENING, TargetPipeline, fusing, steps_on_loops
from irc.passes.tensors import (
    FoldConstantsPass,
    FusePass,
    InlinePadsPass,
    WidenAccumulatorsPass,
)
from irc.remarks import is_heard, remark
from irc.schedule.gpu.scheduler import schedule_loops
from irc.schedule.schedule import Schedule
from irc.targets.gpu import DEFAULT_GPU, Gpu, gpu_target
from irc.transforms.banking import avoid_bank_conflicts
from irc.transforms.guards import guard_tails
from irc.transforms.launching import lower_to_launches
from irc.transforms.outline import inline_kernels, outline_launches
from irc.transforms.privatizing import check_spaces
from irc.wording import counted


def cuda_passes(gpu: Gpu, schedule: Schedule | None = None) -> Sequence[ModulePass]:
    return (
        *OPENING,
        *fusing(schedule),
        WidenAccumulatorsPass(),
        FoldConstantsPass(),
        LowerLayoutsPass(),
        FusePass(),
        InlinePadsPass(),
        LowerToLoopsPass(),
        *steps_on_loops(schedule),
        # Equal layers share the work of every pass from here to the last.
        OutlineKernelsPass(),
        GpuLoopsPass(gpu.name),
        VirtualThreadsPass(),
        GuardTailsPass(),
        # It places the barriers too, while every subscript is still simple.
        LowerToLaunchesPass(),
        SimplifyPass(),
        LowerVectorsPass(),
        # After the vectors, since the width of an access decides its conflicts.
        AvoidBankConflictsPass(),
        OutlineLaunchesPass(),
    )


@dataclass(frozen=True)
class _ForGpu(ModulePass):
    gpu: str = DEFAULT_GPU

    def __post_init__(self) -> None:
        gpu_target(self.gpu)


@dataclass(frozen=True)
class GpuLoopsPass(_ForGpu):
    """Chooses blocks, threads, tiles and shared caches for each unscheduled stage."""

    name = "irc-gpu-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            _require_static(function)
        schedule_each_kernel(op, lambda recorder: schedule_loops(recorder, gpu_target(self.gpu)))


@dataclass(frozen=True)
class GuardTailsPass(FunctionPass):
    """Gives each vector or unrolled loop a constant length, and a test for its tail."""

    name = "irc-guard-tails"

    def rewrite(self, function: FuncOp) -> None:
        guard_tails(function)


@dataclass(frozen=True)
class LowerToLaunchesPass(FunctionPass):
    """Turns bound loops into launches, with the barriers and the shuffles that they need.

    A buffer goes into registers if no two threads share an element of it, or else into shared
    memory. Work that is bound to nothing runs in a single thread.
    """

    name = "irc-lower-to-launches"

    def rewrite(self, function: FuncOp) -> None:
        _require_static(function)
        check_spaces(function)
        for block in function.body.blocks:
            lower_to_launches(block)


@dataclass(frozen=True)
class AvoidBankConflictsPass(FunctionPass):
    """Pads or swizzles each shared buffer that has bank conflicts, within the budget of the block.

    Where no layout suits a wide store and the narrower loads of it, the store is cut to fit.
    Its remarks give the degree of every shared access, as it is before and after.
    """

    name = "irc-avoid-bank-conflicts"

    def rewrite(self, function: FuncOp) -> None:
        for launch in ops_of(function, LaunchOp):
            before = [*_describe_accesses(launch)] if is_heard() else []
            avoid_bank_conflicts(launch)
            for (access, was), (_, now) in zip(before, _describe_accesses(launch), strict=False):
                what = f"{'store to' if access.WRITES else 'load from'} %{access.source.name_hint}"
                change = was if was == now else f"{was}, now {now}"
                remark(f"this {what} has {change}", position_of(access))


@dataclass(frozen=True)
class OutlineLaunchesPass(ModulePass):
    """Moves each launch into a kernel of its own, which all equal launches share."""

    name = "irc-outline-launches"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in [function for function in functions_in(op) if not is_kernel(function)]:
            if not all(map(_is_one_launch, kernel_calls(function).values())):
                inline_kernels(function)
            outline_launches(function)


@dataclass(frozen=True)
class CudaPipeline(TargetPipeline, _ForGpu):
    """Lowers a program from any level to kernels for a GPU: sm_75, sm_80 or sm_90.

    `schedule` is a .sched file, whose steps go before the automatic ones.
    """

    name = "irc-cuda"

    def passes_under(self, schedule: Schedule | None) -> Sequence[ModulePass]:
        return cuda_passes(gpu_target(self.gpu), schedule)


def _require_static(function: FuncOp) -> None:
    for op in ops_in(function):
        for value in function.args if op is function else op.results:
            if is_dynamic(value.type):
                raise error_at(op, f"a GPU kernel needs static shapes, unlike {value.type}")


def _is_one_launch(kernel: FuncOp) -> bool:
    *others, launch, _ = [None, *kernel.body.block.ops]
    is_plain = all(
        op is None or (op.has_trait(Pure) or isinstance(op, ConstantOp)) for op in others
    )
    return is_plain and isinstance(launch, LaunchOp)


def _describe_accesses(launch: LaunchOp) -> Iterator[tuple[AccessOp, str]]:
    for access in shared_accesses(launch):
        if (phases := phases_of(access)) is None:
            yield access, "a degree that is not known before it runs"
        else:
            degree, cycles = phases.conflicts()
            yield access, f"degree {degree}" + f" ({counted(cycles, 'conflict')})" * (cycles > 0)
