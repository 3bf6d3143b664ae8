"""The passes that improve a program at the tensor level."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from irc.dialects.building import position_of
from irc.dialects.tensor import ComputeOp, ReduceOp
from irc.limits import MAX_VECTOR_ELEMENTS
from irc.passes.pipeline import FunctionPass
from irc.remarks import remark
from irc.schedule.channels import channel_steps
from irc.schedule.fusion import inline_pads, schedule_fusion
from irc.schedule.lookup import stages_in
from irc.schedule.recorder import Recorder
from irc.transforms.constants import fold_constants
from irc.transforms.dead_results import drop_dead_results
from irc.transforms.scales import scaling_of
from irc.transforms.subscripts import resolve_subscripts
from irc.transforms.widen import widen_accumulators


@dataclass(frozen=True)
class FoldConstantsPass(FunctionPass):
    """Evaluates the tensors that depend on constants alone, such as packed weights."""

    name = "irc-fold-constants"

    def rewrite(self, function: FuncOp) -> None:
        fold_constants(function)


@dataclass(frozen=True)
class DropDeadResultsPass(FunctionPass):
    """Drops the results that nothing reads. An argmax that loses its position is a maximum."""

    name = "irc-drop-dead-results"

    def rewrite(self, function: FuncOp) -> None:
        drop_dead_results(function)


@dataclass(frozen=True)
class ResolveSubscriptsPass(FunctionPass):
    """Makes a subscript that is computed from one axis an index expression, or else a table."""

    name = "irc-resolve-subscripts"

    def rewrite(self, function: FuncOp) -> None:
        resolve_subscripts(function)


@dataclass(frozen=True)
class FusePass(FunctionPass):
    """Inlines producers into their readers, and makes elementwise ops a reduction's epilogue."""

    name = "irc-fuse"

    def rewrite(self, function: FuncOp) -> None:
        schedule_fusion(Recorder(function))


@dataclass(frozen=True)
class FoldScalesPass(FunctionPass):
    """Multiplies batch norm, and any other constant scale of a sum, into the sum's weights."""

    name = "irc-fold-scales"

    def rewrite(self, function: FuncOp) -> None:
        recorder = Recorder(function)
        for name, compute in stages_in(function, ComputeOp):
            if scaling_of(compute) is not None:
                recorder.attempt("fold_scales", name)


@dataclass(frozen=True)
class WidenAccumulatorsPass(FunctionPass):
    """Sums f16 and bf16 in f32, unless the numerics are strict."""

    name = "irc-widen-accumulators"

    def rewrite(self, function: FuncOp) -> None:
        for reduction in [op for op in function.walk() if isinstance(op, ReduceOp)]:
            widen_accumulators(reduction)


@dataclass(frozen=True)
class PackPass(FunctionPass):
    """Puts convolutions in NCHWc, and the second operand of a matmul in panels."""

    name = "irc-pack"
    block: int = 8

    def __post_init__(self) -> None:
        if not 1 <= self.block <= MAX_VECTOR_ELEMENTS:
            raise ValueError(f"block must be from 1 to {MAX_VECTOR_ELEMENTS}, got {self.block}")

    def rewrite(self, function: FuncOp) -> None:
        recorder = Recorder(function)
        for compute in [op for op in function.walk() if isinstance(op, ComputeOp)]:
            steps = channel_steps(compute, self.block)
            if not steps and compute.reduction is not None:
                reason = "is packed already" if compute.packed else "has no channels to block"
                remark(f"'{compute.stage.data}' {reason}", position_of(compute))
            for step in steps:
                recorder.attempt_all([step])


@dataclass(frozen=True)
class InlinePadsPass(FunctionPass):
    """Has the readers of a padded tensor test its border themselves, so that it is never stored."""

    name = "irc-inline-pads"

    def rewrite(self, function: FuncOp) -> None:
        inline_pads(Recorder(function))
