"""Checks each example against NumPy, and times it beside irc's automatic schedule."""

import sys
from collections.abc import Callable
from timeit import repeat

import irc

from . import convolution, elementwise, matmul, pooling
from .case import TOLERANCE, Case, arguments_for

EXAMPLES: list[Callable[[], Case]] = [
    elementwise.vector_add,
    elementwise.broadcast_add,
    elementwise.broadcast_add_by_columns,
    matmul.matmul_by_rows,
    matmul.blocked_matmul,
    matmul.write_cached_matmul,
    convolution.blocked_convolution,
    convolution.packed_convolution,
    convolution.depthwise_convolution,
    pooling.max_pooling,
    pooling.average_pooling,
    elementwise.batch_norm,
]


def best_microseconds(kernel: irc.Kernel) -> float:
    arguments = arguments_for(kernel)
    return min(repeat(lambda: kernel(*arguments), number=1, repeat=50)) * 1e6


def main(names: list[str]) -> None:
    known = {example.__name__: example for example in EXAMPLES}
    if not {*names} <= {*known}:
        sys.exit(f"the examples are: {', '.join(known)}")
    print(f"{'example':26}{'error':>8}{'by hand':>13}{'automatic':>13}")
    for name in names or known:
        case = known[name]()
        kernels = irc.compile(case.module, schedule=case.schedule), irc.compile(case.module)
        times = "".join(f"{best_microseconds(kernel):10.1f} us" for kernel in kernels)
        if not (error := case.error_of(kernels[0])) <= TOLERANCE:
            sys.exit(f"{name}: FAILED, the result differs from NumPy's by {error:.2g} of its norm")
        print(f"{name:26}{error:8.0e}{times}")


if __name__ == "__main__":
    main(sys.argv[1:])
