"""`irc_gpu`: code that every thread of a grid runs at once.

A kernel is a function that is marked `irc.kernel` and holds one launch. In a launch, a buffer in
the space "shared" belongs to the block, and any other allocation to the thread.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr
from xdsl.ir import Block, BlockArgument, Dialect, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
)
from xdsl.traits import NoTerminator, RecursiveMemoryEffect

from irc.dialects.building import op_around
from irc.dialects.elements import ELEMENT_TYPES, INDEX
from irc.dialects.indexed import require

SHARED, LOCAL = "shared", "local"
WARP = 32
AXES = "xyz"


@irdl_op_definition
class LaunchOp(IRDLOperation):
    """Runs its body once in each thread of each block. The variables are their indices.

        irc_gpu.launch blocks [%bx: 32, %by: 32] threads [%tx: 256] { ... }

    Each list has the axes x, y and z, or the first of them. A warp is 32 threads in a row, where x
    counts fastest.
    """

    name = "irc_gpu.launch"
    block_counts = prop_def(ArrayAttr[IntegerAttr])
    thread_counts = prop_def(ArrayAttr[IntegerAttr])
    body = region_def("single_block")
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, blocks: Sequence[int], threads: Sequence[int]) -> None:
        block = Block(arg_types=[INDEX] * (len(blocks) + len(threads)))
        names = [*(f"b{a}" for a in AXES[: len(blocks)]), *(f"t{a}" for a in AXES[: len(threads)])]
        for argument, name in zip(block.args, names, strict=True):
            argument.name_hint = name
        super().__init__(
            properties={
                "block_counts": ArrayAttr(IntegerAttr(n, 64) for n in blocks),
                "thread_counts": ArrayAttr(IntegerAttr(n, 64) for n in threads),
            },
            regions=[Region(block)],
        )

    @property
    def counts(self) -> tuple[int, ...]:
        """How many values each variable of the body takes."""
        return tuple(n.value.data for n in (*self.block_counts, *self.thread_counts))

    @property
    def blocks(self) -> dict[BlockArgument, int]:
        return dict(zip(self.body.block.args[: len(self.block_counts)], self.counts, strict=False))

    @property
    def threads(self) -> dict[BlockArgument, int]:
        first = len(self.block_counts)
        return dict(zip(self.body.block.args[first:], self.counts[first:], strict=True))

    @property
    def block_size(self) -> int:
        return prod(self.threads.values())

    def verify_(self) -> None:
        lengths = len(self.block_counts), len(self.thread_counts)
        require(all(1 <= n <= len(AXES) for n in lengths), "expected one to three axes in a list")
        require(all(n > 0 for n in self.counts), "expected positive counts")
        require(self.body.block.arg_types == (INDEX,) * sum(lengths), "expected an index an axis")
        require(launch_around(self) is None, "a launch cannot hold another")


@irdl_op_definition
class BarrierOp(IRDLOperation):
    """Waits for all threads of the block, and shows each what the others have written.

    irc_gpu.barrier
    """

    name = "irc_gpu.barrier"

    def __init__(self) -> None:
        super().__init__()

    def verify_(self) -> None:
        require(launch_around(self), "expected irc_gpu.launch around it")


@irdl_op_definition
class ShuffleOp(IRDLOperation):
    """The value that another thread of the warp has: the one whose lane differs in these bits.

        %other = irc_gpu.shuffle %sum xor 16 : f32

    All 32 threads of the warp must run it together.
    """

    name = "irc_gpu.shuffle"
    value = operand_def()
    bits = prop_def(IntegerAttr)
    result = result_def()

    def __init__(self, value: SSAValue, bits: int) -> None:
        properties = {"bits": IntegerAttr(bits, 64)}
        super().__init__(operands=[value], result_types=[value.type], properties=properties)

    def verify_(self) -> None:
        launch = launch_around(self)
        require(launch, "expected irc_gpu.launch around it")
        require(launch and launch.block_size % WARP == 0, "the block must be whole warps")
        require(0 < self.bits.value.data < WARP, f"expected bits from 1 to {WARP - 1}")
        is_scalar = self.value.type in ELEMENT_TYPES
        require(is_scalar and self.result.type == self.value.type, "expected one scalar type")


def launch_around(op: Operation) -> LaunchOp | None:
    return op_around(op, LaunchOp)


IrcGpu = Dialect("irc_gpu", [LaunchOp, BarrierOp, ShuffleOp])
