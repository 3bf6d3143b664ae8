"""The pass that cuts a function into kernels, and how they are then scheduled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from irc.dialects.affine import StageOp
from irc.dialects.functions import functions_in
from irc.dialects.kernels import is_kernel, kernel_calls
from irc.dialects.names import parts_of
from irc.errors import Error
from irc.passes.pipeline import FunctionPass
from irc.remarks import declined
from irc.schedule.kernels import kernels_by_leader
from irc.schedule.recorder import Recorder, record, recording, step_in_copy
from irc.transforms.outline import has_twins, outline_kernels


@dataclass(frozen=True)
class OutlineKernelsPass(FunctionPass):
    """Moves each kernel's stages into a function, which all equal kernels share.

    It leaves a function that is one kernel, or is scheduled already and has nothing to share.
    """

    name = "irc-outline-kernels"

    def rewrite(self, function: FuncOp) -> None:
        if is_kernel(function) or len(function.body.blocks) > 1 or kernel_calls(function):
            return
        kernels = kernels_by_leader(function)
        groups = _with_whole_reductions(list(kernels.values()))
        is_scheduled = all(stage.scheduled is not None for group in groups for stage in group)
        if len(groups) > 1 and (not is_scheduled or has_twins(groups)):
            try:
                outline_kernels(function, groups, leaders=kernels.keys())
            except Error as refusal:
                declined(refusal)


def schedule_each_kernel(module: ModuleOp, scheduler: Callable[[Recorder], None]) -> None:
    """A kernel is scheduled once, and its steps are recorded for each call."""
    calls = kernel_calls(module)
    steps = {}
    for function in functions_in(module):
        with recording() as steps[function]:
            scheduler(Recorder(function))
    for call, kernel in calls.items():
        for step in steps[kernel]:
            record(step_in_copy(call, step))
    for function in (function for function in steps if function not in calls.values()):
        for step in steps[function]:
            record(step)


def _with_whole_reductions(groups: list[list[StageOp]]) -> list[list[StageOp]]:
    """Joins groups that hold parts of one reduction.

    A step then moves the same stages inside the kernel as when it is replayed on the function.
    """
    homes = {stage.stage.data: group for group in groups for stage in group}
    for name in homes:
        for part in parts_of(name):
            if (other := homes.get(part, homes[name])) is not homes[name]:
                homes[name] += other
                homes.update((stage.stage.data, homes[name]) for stage in other)
                other.clear()
    return [group for group in groups if group]
