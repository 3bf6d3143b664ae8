"""What each example consists of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import irc
from irc.dialects.elements import Array

TOLERANCE = 2e-5


@dataclass(frozen=True)
class Case:
    module: ModuleOp
    schedule: irc.Schedule
    with_numpy: Callable[..., Array]

    def error_of(self, kernel: irc.Kernel) -> float:
        """How far the kernel's result is from NumPy's in float64, as a share of its norm."""
        arguments = arguments_for(kernel)
        expected = self.with_numpy(*(argument.astype(np.float64) for argument in arguments))
        return float(np.linalg.norm(kernel(*arguments) - expected) / np.linalg.norm(expected))


def arguments_for(kernel: irc.Kernel) -> list[Array]:
    random = np.random.default_rng(0)
    shapes = (argument["shape"] for argument in kernel.report["signature"]["arguments"])
    return [random.standard_normal(shape, np.float32) for shape in shapes]
