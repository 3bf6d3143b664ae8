"""A kernel of micro-ops as the runtime records it."""

from __future__ import annotations

from math import prod
from typing import NamedTuple, TypeVar

import numpy as np

from irc.arrays import Array
from irc.backends.vta.instructions import ALU_OPCODES, Instruction, Opcode
from irc.dialects.vta import HARDWARE_LOOPS, AluOp, GemmOp, KernelLoop, KernelOp

T = TypeVar("T")
_ONCE = KernelLoop("", 1, (0, 0, 0))


class Kernel(NamedTuple):
    """All but its base addresses. Ops that have equal kernels share their micro-ops."""

    fields: Instruction
    """Its instruction, but for the loops and the place of the micro-ops."""
    loops: tuple[KernelLoop, ...]
    uop_loops: tuple[KernelLoop, ...]

    @staticmethod
    def of(op: KernelOp) -> Kernel:
        if isinstance(op, AluOp):
            fields = Instruction(Opcode.ALU, alu_opcode=ALU_OPCODES.index(op.opcode.data))
            if op.immediate is not None:
                fields = fields._replace(use_imm=1, imm=op.immediate.value.data)
        else:
            assert isinstance(op, GemmOp)
            fields = Instruction(Opcode.GEMM, reset=int(op.reset is not None))
        loops, uop_loops = (
            tuple(KernelLoop("", each.extent, all_three(fields, each.factors)) for each in group)
            for group in (op.loops, op.uop_loops)
        )
        return Kernel(fields, loops, uop_loops)

    @property
    def size(self) -> int:
        return prod(loop.extent for loop in self.uop_loops)

    def instruction(self, uop_begin: int) -> Instruction:
        """The runtime makes a lone loop the outer one of a GEMM, and the inner one of an ALU op."""
        rest = (_ONCE,) * (HARDWARE_LOOPS - len(self.loops))
        outer, inner = self.loops + rest if self.fields.opcode == Opcode.GEMM else rest + self.loops
        fields = {"uop_begin": uop_begin, "uop_end": uop_begin + self.size}
        for side, loop in (("out", outer), ("in", inner)):
            names = (f"{name}_{side}" for name in ("iter", "dst", "src", "wgt"))
            fields.update(zip(names, (loop.extent, *loop.factors), strict=True))
        return self.fields._replace(**fields)

    def micro_ops(self, bases: tuple[int, ...]) -> Array:
        """The rows `dst`, `src` and `wgt`, in Python's integers since nothing is checked yet."""
        addresses = np.array(all_three(self.fields, bases), object)[:, None]
        for loop in self.uop_loops:
            offsets = np.outer(np.array(loop.factors, object), np.arange(loop.extent, dtype=object))
            addresses = (addresses[:, :, None] + offsets[:, None]).reshape(3, -1)
        return addresses


def all_three(fields: Instruction, given: tuple[T, ...]) -> tuple[T | int, ...]:
    """`dst`, `src` and `wgt`, from those that an op has. With an immediate, `src` is `dst`."""
    padded: list[T | int] = [*given * (1 + fields.use_imm), 0, 0]
    return tuple(padded[:3])
