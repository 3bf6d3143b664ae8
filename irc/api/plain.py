"""Runs a function as it stands, at any level, with no optimisation to take on trust."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.api.job import Job
from irc.backends.arguments import checked
from irc.backends.reference.interpreter import run_function
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import ops_of
from irc.dialects.elements import Array
from irc.dialects.functions import set_numerics
from irc.dialects.gpu import LaunchOp
from irc.dialects.kernels import kernel_of
from irc.dialects.nki import InstructionOp as NkiInstructionOp
from irc.dialects.tensor import ComputeOp
from irc.dialects.vta import LaunchOp as VtaLaunchOp
from irc.passes.lowering import LowerLayoutsPass, LowerToLoopsPass
from irc.passes.manager import run_passes

_MOST_INTERPRETED_OPS = 100_000
"""About as many as the interpreter runs in the time that LLVM takes over a function."""


def plain_call(job: Job, arguments: Sequence[Array]) -> Callable[..., Any]:
    """The interpreter, or for long loops a literal translation. It may change the job's module.

    Launches run on their machine's simulator.
    """
    if ops_of(job.module, VtaLaunchOp):
        from irc.api import vta

        set_numerics(job.module, "strict")
        return vta.plain_call(job)
    if ops_of(job.module, NkiInstructionOp):
        from irc.api import nki

        return nki.plain_call(job)
    if ops_of(job.module, LaunchOp):
        from irc.api import cuda_sim
        from irc.passes.cuda import OutlineLaunchesPass

        set_numerics(job.module, "strict")
        run_passes(job.module, [OutlineLaunchesPass()])
        return cuda_sim.plain_call(job)
    sizes = [size for array in arguments for size in array.shape]
    sizes += [int(array) for array in arguments if not array.shape and array.dtype.kind == "i"]
    if _interpreted_ops(job.function, max([1, *sizes])) <= _MOST_INTERPRETED_OPS:
        return checked(job.signature, partial(run_function, job.function))
    return translated(job.module, job.function)


def _interpreted_ops(op: Operation, open_size: int) -> int:
    """An estimate. A computation on tensors counts as one, since NumPy runs its loops."""
    if isinstance(op, ComputeOp):
        return 1
    op = kernel_of(op) or op
    inner = (inner for region in op.regions for block in region.blocks for inner in block.ops)
    count = 1 + sum(_interpreted_ops(each, open_size) for each in inner)
    if not isinstance(op, ForOp):
        return count
    lengths = [upper - lower for upper in op.upper for lower in op.lower]
    known = [max(length.constant, 0) for length in lengths if length.is_constant]
    return count * min(known, default=max(open_size, *(abs(n.constant) for n in lengths)))


def translated(module: ModuleOp, function: FuncOp) -> Callable[..., Any]:
    """Every loop runs in order and every op rounds by itself, as in the interpreter."""
    from irc.api.cpu import machine_of
    from irc.backends.cpu.emitter import emit
    from irc.backends.cpu.runtime import load
    from irc.targets.cpu import cpu_target

    set_numerics(module, "strict")
    run_passes(module, [LowerLayoutsPass(), LowerToLoopsPass()])
    for op in module.walk():
        if isinstance(op, ForOp):
            op.set_kind(LoopKind.SERIAL)
    target = cpu_target("host")
    return load(emit(function, target), machine_of(target), 1)
