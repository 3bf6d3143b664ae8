"""Taking the matmuls and convolutions out of a network, to tune each distinct one alone."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.arith import ConstantOp
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.contractions import is_constant
from irc.analysis.loops import captured_by
from irc.api.choices import Options
from irc.api.job import Job
from irc.dialects.building import Builder, ops_of
from irc.dialects.elements import is_dynamic
from irc.dialects.functions import entry_of
from irc.dialects.layout import PackOp
from irc.dialects.tensor import ComputeOp
from irc.passes.cpu import CpuLayoutsPass
from irc.passes.manager import run_passes
from irc.passes.targets import OPENING, fusing
from irc.passes.tensors import WidenAccumulatorsPass
from irc.schedule.cpu.layouts import AS_IT_IS
from irc.schedule.decisions import deciding, kernel_key
from irc.schedule.nests import nest_of_reduction
from irc.targets.cpu import Cpu


@dataclass(frozen=True)
class Piece:
    name: str
    module: ModuleOp
    copies: int


def pieces_of(job: Job, options: Options, cpu: Cpu) -> list[Piece]:
    """None if there is at most one, which is then best tuned where it stands."""
    if sum(op.reduction is not None for op in ops_of(job.function, ComputeOp)) < 2:
        return []
    alike: dict[str, list[ComputeOp]] = {}
    for op in _fused(job.module.clone(), options, cpu).body.block.ops:
        nest = nest_of_reduction(op) if isinstance(op, ComputeOp) else None
        is_static = not any(is_dynamic(value.type) for value in (*captured_by(op), *op.results))
        if isinstance(op, ComputeOp) and nest and len(nest.reads) > 1 and is_static:
            alike.setdefault(kernel_key(nest), []).append(op)
    if sum(map(len, alike.values())) < 2:
        return []
    return [Piece(ops[0].stage.data, _alone(ops[0]), len(ops)) for ops in alike.values()]


def _fused(module: ModuleOp, options: Options, cpu: Cpu) -> FuncOp:
    """Each layer with its epilogue. On a CPU, channels are last where its scheduler puts them."""
    run_passes(module, [*OPENING, *fusing(None)])
    if options.target == "cpu":
        with deciding(lambda _: AS_IT_IS):
            run_passes(module, [WidenAccumulatorsPass(), CpuLayoutsPass(cpu, options.threads)])
    return entry_of(module)


def _alone(compute: ComputeOp) -> ModuleOp:
    """A function of the stage, with its weights and the pads that it alone reads."""
    members: dict[Operation, None] = {}
    arguments: dict[SSAValue, None] = {}

    def take(op: Operation) -> None:
        for value in captured_by(op):
            if isinstance(value.owner, Operation) and _comes_along(value, value.owner, op):
                take(value.owner)
            else:
                arguments[value] = None
        members[op] = None

    take(compute)
    function = FuncOp("main", ([value.type for value in arguments], compute.result_types))
    builder = Builder(function.body.block, compute.location)
    values: dict[SSAValue, SSAValue] = dict(zip(arguments, function.args, strict=True))
    for op in members:
        copy = builder.insert(op.clone(values))
    assert isinstance(copy, ComputeOp)
    copy.packed = None
    builder.insert(ReturnOp(*copy.results))
    return ModuleOp([function])


def _comes_along(value: SSAValue, maker: Operation, reader: Operation) -> bool:
    if isinstance(maker, ConstantOp) or is_constant(value):
        return True
    is_copy = isinstance(maker, PackOp) or (isinstance(maker, ComputeOp) and not maker.reduction)
    is_own = all(reader.is_ancestor(use.operation) for use in value.uses)
    return is_copy and is_own and isinstance(reader, PackOp | ComputeOp) and len(maker.results) == 1
