"""Counts each example's bank conflicts, and checks the count and the result on cuda-sim."""

import sys
from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp

import irc
from irc.analysis.banks import conflicts_in_launch
from irc.dialects.building import ops_of
from irc.dialects.gpu import LaunchOp
from irc.passes.cuda import AvoidBankConflictsPass, cuda_passes
from irc.targets.gpu import gpu_target

from ..case import TOLERANCE, Case
from . import convolution, elementwise, matmul

EXAMPLES: list[Callable[[], Case]] = [
    elementwise.vector_add,
    elementwise.continuous_broadcast_add,
    elementwise.alternate_broadcast_add,
    matmul.blocked_matmul,
    convolution.tiled_convolution,
    convolution.virtual_thread_convolution,
    convolution.depthwise_convolution,
    elementwise.max_pooling,
    elementwise.average_pooling,
    elementwise.batch_norm,
]


def as_scheduled(case: Case) -> ModuleOp:
    """The example's kernels, with their shared buffers laid out as the schedule leaves them."""
    module, passes = case.module.clone(), cuda_passes(gpu_target(), case.schedule)
    irc.run_pipeline(module, [p for p in passes if not isinstance(p, AvoidBankConflictsPass)])
    return module


def conflicts_in(module: ModuleOp) -> int:
    return sum(conflicts_in_launch(launch) or 0 for launch in ops_of(module, LaunchOp))


def main(names: list[str]) -> None:
    known = {example.__name__: example for example in EXAMPLES}
    if not {*names} <= {*known}:
        sys.exit(f"the examples are: {', '.join(known)}")
    print(f"{'example':28}{'error':>6}{'without':>10}{'with':>10}{'measured':>10}")
    for name in names or known:
        case = known[name]()
        without = conflicts_in(module := as_scheduled(case))
        irc.run_pipeline(module, "irc-avoid-bank-conflicts")
        kernel = irc.compile(module, target="cuda-sim")
        if not (error := case.error_of(kernel)) <= TOLERANCE or kernel.report["races"]:
            sys.exit(
                f"{name}: FAILED, with an error of {error:.2g} and {kernel.report['races']} races"
            )
        counts = without, conflicts_in(module), kernel.report["bank_conflicts"]
        print(f"{name:28}{error:6.0e}{''.join(f'{count:10}' for count in counts)}")


if __name__ == "__main__":
    main(sys.argv[1:])
