"""The instruction that moves data between HBM and SBUF."""

from __future__ import annotations

from irc.backends.nki import costs
from irc.backends.nki.simulator import enums
from irc.backends.nki.simulator.core import Core, store
from irc.backends.nki.simulator.storage import PSUM
from irc.backends.nki.simulator.stream import LOADS, STORES
from irc.backends.nki.simulator.tensors import Tensor
from irc.errors import Error


def dma_copy(
    core: Core,
    /,
    dst: Tensor,
    src: Tensor,
    priority: int | None = None,
    oob_mode: object = enums.oob_mode.error,
    dge_mode: object = enums.dge_mode.unknown,
    engine: object = enums.engine.unknown,
    name: str | None = None,
) -> None:
    machine = core.machine
    partitions, runs = machine.partitions, 1
    for role, view in (("dst", dst), ("src", src)):
        if not isinstance(view, Tensor) or view.storage.memory is PSUM:
            raise Error(f"`{role}` of a DMA must be in HBM or SBUF, but is {view!r}")
        layout = view.layout
        axes = len(view.shape if view.storage.on_chip else layout.axes)
        if axes > machine.max_axes:
            raise Error(f"`{role}` has {axes} axes, past the limit of {machine.max_axes}")
        if view.storage.on_chip:
            partitions = min(partitions, view.shape[0])
        runs = max(runs, view.size // layout.run)
    if dst.size != src.size:
        raise Error(f"cannot copy {src} to {dst}, which has another number of elements")
    enums.member(enums.oob_mode, oob_mode)
    enums.member(enums.engine, engine)
    if enums.member(enums.dge_mode, dge_mode) is enums.dge_mode.hwdge:
        if machine.generation < 3:
            raise Error(f"{machine.name} has no hardware to make descriptors")
        if dst.dtype is not src.dtype:
            raise Error(f"a DMA under hwdge cannot cast {src.dtype} to {dst.dtype}")

    queue = STORES if src.storage.on_chip else LOADS
    issuing = costs.dma_issue_nanoseconds(machine, partitions)
    instruction = core.issue("dma_copy", queue, issuing, (dst,), (src,))
    size = instruction.size = src.size * max(src.dtype.itemsize, dst.dtype.itemsize)
    instruction.transfer = costs.dma_transfer_nanoseconds(machine, partitions, size, runs)
    if core.arithmetic:
        store(dst, src.storage.array(src))
