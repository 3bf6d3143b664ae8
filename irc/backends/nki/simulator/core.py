"""The state of one run, and the rules that every tensor and every instruction must keep."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from math import prod
from types import FrameType
from typing import TypeVar

import numpy as np

from irc.arrays import Array
from irc.backends.nki.simulator.dtypes import DType
from irc.backends.nki.simulator.layouts import Shape, dense_strides
from irc.backends.nki.simulator.storage import PSUM, SBUF, Memory, Storage
from irc.backends.nki.simulator.stream import Accesses, Instruction, Lifetime, Stream
from irc.backends.nki.simulator.tensors import Tensor
from irc.errors import Error
from irc.targets.trainium import Trainium
from irc.wording import counted

_T = TypeVar("_T", bound=Tensor)
_MAX_STRIDE, _MAX_COUNT = 2**15 - 1, 2**16 - 1


class Core:
    def __init__(self, machine: Trainium, arithmetic: bool) -> None:
        self.machine, self.arithmetic = machine, arithmetic
        self.stream = Stream()
        self.globals: dict[str, object] = {}
        """Those of the kernel's file, by which its frames are known."""
        self.sums: Array = np.zeros((0, 1), np.float32)
        """The scalar engine's running sums, for the partitions where they are defined."""
        self.faults: dict[int, str] = {}
        """For a line, how its data would have given a wrong result on the device."""

    def caller(self) -> FrameType:
        """The innermost frame of the kernel's file."""
        frame = sys._getframe(2)
        while frame.f_globals is not self.globals and frame.f_back is not None:
            frame = frame.f_back
        return frame

    def allocate(self, kind: type[_T], shape: Shape, dtype: DType, memory: Memory) -> _T:
        lifetime = None
        if memory is SBUF or memory is PSUM:
            frame = self.caller()
            site = frame.f_lineno, frame.f_lasti
            lifetime = Lifetime(memory, self._tile_size(shape, dtype, memory), site)
        return kind(Storage(shape, dtype, memory, Accesses(lifetime)), shape, dense_strides(shape))

    def _tile_size(self, shape: Shape, dtype: DType, memory: Memory) -> int:
        machine = self.machine
        if not 2 <= len(shape) <= machine.max_axes:
            raise Error(f"a tile has 2 to {machine.max_axes} axes, but this one has {len(shape)}")
        if shape[0] > machine.partitions:
            raise Error(f"{shape[0]} partitions are past the limit of {machine.partitions}")
        size = prod(shape[1:]) * dtype.itemsize
        in_psum = memory is PSUM
        limit = machine.psum_banks * machine.psum_bank_bytes if in_psum else machine.sbuf_bytes
        if size > limit:
            raise Error(
                f"a tile of {size:,} bytes in each partition is past "
                f"the {limit:,} that {memory.value} has on {machine.name}"
            )
        return machine.psum_banks_for(size) if in_psum else size

    def tile(self, role: str, value: object, memory: Memory | None = None) -> Tensor:
        """Checks an operand of an engine, which must be in `memory` or else anywhere on chip."""
        if not isinstance(value, Tensor):
            raise Error(f"`{role}` must be a tile, not {value!r}")
        storage, partitions = value.storage, value.shape[0]
        if not storage.on_chip or memory not in (None, storage.memory):
            place = "SBUF or PSUM" if memory is None else memory.value
            raise Error(f"`{role}` must be in {place}, but is {value}")
        if len(value.shape) > self.machine.max_axes:
            raise Error(
                f"`{role}` has {value.ndim} axes, past the limit of {self.machine.max_axes}"
            )
        first = value.offset // storage.row
        alignment = 32 if partitions <= 32 else 64 if partitions <= 64 else 128
        if first % alignment:
            starts = " or ".join(map(str, range(0, self.machine.partitions, alignment)))
            raise Error(
                f"`{role}` starts at partition {first}, "
                f"but an operand of {counted(partitions, 'partition')} must start at {starts}"
            )
        for count, stride in value.layout.axes:
            if count > _MAX_COUNT or abs(stride) > _MAX_STRIDE:
                raise Error(
                    f"`{role}` has an axis of {count:,} elements with a stride of {stride:,}, "
                    f"past the limits of {_MAX_COUNT:,} and {_MAX_STRIDE:,}"
                )
        return value

    def issue(
        self,
        name: str,
        queue: str,
        nanoseconds: float,
        writes: Sequence[Tensor],
        reads: Sequence[Tensor],
        *,
        sums: bool = False,
    ) -> Instruction:
        """Records an instruction, which `sums` if a matmul may add to what it writes."""
        for view in reads:
            defined = view.storage.defined
            if not defined.full and not defined.holds(view):
                raise Error(
                    f"{name} reads undefined data: "
                    f"nothing has written element {defined.first_missing(view)} of {view}"
                )
        for view in writes:
            storage = view.storage
            if storage.is_argument:
                raise Error(f"{name} writes to an argument of the kernel")
            if view.layout.repeats:
                raise Error(f"{name} writes to a view that repeats elements")
            storage.defined.add(view)
            if sums:
                storage.summed.add(view)
            elif storage.memory is PSUM:
                storage.summed.remove(view)
        instruction = Instruction(name, self.caller().f_lineno, queue, nanoseconds)
        self.stream.append(instruction, reads, writes)
        return instruction


def bits(view: Tensor) -> Array:
    """The contents as they are stored, with a row for each partition."""
    return view.storage.array(view).reshape(view.shape[0], -1)


def floats(view: Tensor) -> Array:
    """The contents as an engine computes with them, with a row for each partition."""
    return view.storage.array(view).astype(np.float32, copy=False).reshape(view.shape[0], -1)


def store(view: Tensor, values: Array) -> None:
    view.storage.array(view)[...] = view.dtype.cast(values).reshape(view.shape)
