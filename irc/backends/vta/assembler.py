"""A launch as the stream that TVM's VTA runtime builds from the same calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.arrays import Array
from irc.backends.vta import rules
from irc.backends.vta.calls import Call, calls_of
from irc.backends.vta.instructions import (
    INSTRUCTION_BYTES,
    MEMORIES,
    MICRO_OP,
    Instruction,
    Opcode,
    encode,
    encode_micro_ops,
    misfit,
)
from irc.backends.vta.kernels import Kernel
from irc.dialects.building import error_at, ops_of
from irc.dialects.elements import bytes_of
from irc.dialects.vta import MODULES, KernelOp, LaunchOp, LoadOp, PopOp, PushOp, TransferOp
from irc.errors import note
from irc.limits import MAX_KERNEL_STEPS
from irc.targets.vta import ADDRESS_SPACE, PAGE_BYTES, STREAM_BYTES, Vta

MICRO_OPS_AT = PAGE_BYTES
"""Where the micro-ops are in DRAM. Address 0 is never valid."""

_CLOSING_INSTRUCTIONS = 6
_HAZARD_CURE = "`reorder` a loop over that many results to inside the reducing loops"
_NOOPS = {
    "load": Instruction(Opcode.LOAD, memory=MEMORIES.index("inp")),
    "compute": Instruction(Opcode.LOAD, memory=MEMORIES.index("uop")),
    "store": Instruction(Opcode.STORE),
}


@dataclass(frozen=True)
class Stream:
    launch: LaunchOp
    code: bytes
    origins: tuple[Operation, ...]
    """The op that each instruction comes from."""
    micro_ops: Array
    kernels: tuple[tuple[Kernel, tuple[int, ...]], ...]
    """Each that has micro-ops of its own, with its base addresses."""
    buffers: Mapping[SSAValue, range]
    """The bytes of DRAM that each root buffer has."""

    def image(self, arrays: Mapping[SSAValue, Array]) -> Array:
        """DRAM from address 0. A buffer that has no array is zeros."""
        dram = np.zeros(_in_pages(max(region.stop for region in self.regions)), np.uint8)
        dram[MICRO_OPS_AT:][: self.micro_ops.nbytes] = self.micro_ops.view(np.uint8)
        for root, place in self.buffers.items():
            if root in arrays:
                dram[place.start : place.stop] = np.ravel(arrays[root]).view(np.uint8)
        return dram

    @property
    def regions(self) -> list[range]:
        return [range(MICRO_OPS_AT, MICRO_OPS_AT + self.micro_ops.nbytes), *self.buffers.values()]


def assemble(vta: Vta, launch: LaunchOp) -> Stream:
    """Refuses an op whose instruction cannot be encoded, or would break a rule by itself."""
    if (wanted := launch.sizes[0]) != vta.log_block:
        message = f"this launch is for a LOG_BLOCK of {wanted}, and the VTA has {vta.log_block}"
        raise error_at(launch, message)
    assembler = _Assembler(vta, launch)
    for call in calls_of(launch):
        assembler.call(call)
    return assembler.finish()


def _in_pages(size: int) -> int:
    return -(-size // PAGE_BYTES) * PAGE_BYTES


class _Queue:
    """Instructions, with each token on one of them or on a no-op of its own."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.origins: list[Operation] = []
        self._pending: dict[str, dict[str, Operation]] = {module: {} for module in MODULES}
        """The pops that wait for each module's next instruction, by their flags."""

    def add(self, instruction: Instruction, op: Operation) -> None:
        pops = self._pending[instruction.module]
        self.instructions.append(instruction._replace(**dict.fromkeys(pops, 1)))
        self.origins.append(op)
        pops.clear()

    def pop(self, source: str, target: str, op: Operation) -> None:
        flag = "pop_prev" if MODULES.index(source) < MODULES.index(target) else "pop_next"
        if flag in self._pending[target]:
            self.commit(target)
        self._pending[target][flag] = op

    def push(self, source: str, target: str, op: Operation) -> None:
        flag = "push_next" if MODULES.index(source) < MODULES.index(target) else "push_prev"
        self.commit(source)
        last = self.instructions[-1] if self.instructions else None
        # The runtime takes a load of nothing for no module's, but not a store of nothing.
        is_own = last and last.module == source and (source == "store" or not last.is_noop)
        if not is_own or getattr(last, flag):
            self.add(_NOOPS[source], op)
        self.instructions[-1] = self.instructions[-1]._replace(**{flag: 1})

    def commit(self, module: str) -> None:
        if pops := self._pending[module]:
            self.add(_NOOPS[module], next(iter(pops.values())))


class _Assembler:
    def __init__(self, vta: Vta, launch: LaunchOp) -> None:
        self.vta, self.launch, self.queue = vta, launch, _Queue()
        self.kernel_of = cache(Kernel.of)
        self.resident: dict[tuple[Kernel, tuple[int, ...]], Instruction] = {}
        self.micro_ops = np.zeros(0, MICRO_OP)
        self.buffers: dict[SSAValue, range] = {}
        end = MICRO_OPS_AT + vta.memories["uop"].depth * MICRO_OP.itemsize
        for op in ops_of(launch, TransferOp):
            if (root := root_of(op.buffer)) not in self.buffers:
                start = _in_pages(end)
                self.buffers[root] = range(start, end := start + bytes_of(root.type))
            if end > ADDRESS_SPACE:
                raise error_at(op, f"this launch needs {end} bytes, and addresses have 32 bits")

    def call(self, call: Call) -> None:
        match op := call.op:
            case TransferOp():
                self._transfer(op, call.numbers)
            case KernelOp():
                key = self.kernel_of(op), call.numbers
                if key not in self.resident:
                    self.resident[key] = self._load_kernel(op, *key)
                self.queue.add(self.resident[key], op)
            case PushOp():
                self.queue.push(op.source.data, op.target.data, op)
            case PopOp():
                self.queue.pop(op.source.data, op.target.data, op)
        if (len(self.queue.origins) + _CLOSING_INSTRUCTIONS) * INSTRUCTION_BYTES > STREAM_BYTES:
            raise error_at(op, f"the stream is over {STREAM_BYTES} bytes; split the launch")

    def finish(self) -> Stream:
        queue, launch = self.queue, self.launch
        for move in (queue.push, queue.pop):
            move("store", "compute", launch)
            move("load", "compute", launch)
        queue.commit("compute")
        queue.add(Instruction(Opcode.FINISH), launch)
        code, origins = encode(self.vta, queue.instructions), tuple(queue.origins)
        return Stream(launch, code, origins, self.micro_ops, tuple(self.resident), self.buffers)

    def _transfer(self, op: TransferOp, numbers: tuple[int, ...]) -> None:
        offset, sram, x_size, y_size, x_stride, left, top, right, bottom = (*numbers, 0, 0, 0, 0)[
            :9
        ]
        is_load = isinstance(op, LoadOp)
        name = op.memory.data if isinstance(op, LoadOp) else "out"
        place, size = self.buffers[root_of(op.buffer)], self.vta.memories[name].element_bytes
        instruction = Instruction(
            Opcode.LOAD if is_load else Opcode.STORE,
            memory=MEMORIES.index(name),
            sram=sram,
            dram=place.start // size + offset,
            y_size=y_size,
            x_size=x_size,
            x_stride=x_stride,
            pad_top=top,
            pad_bottom=bottom,
            pad_left=left,
            pad_right=right,
        )
        last, count = offset + (y_size - 1) * x_stride + x_size - 1, len(place) // size
        if x_size > 0 and y_size > 0 and (offset < 0 or last >= count):
            reach = f"this reaches element {offset if offset < 0 else last} of its buffer"
            raise error_at(op, f"{rules.OUT_OF_RANGE}: {reach}, which has {count} of {size} bytes")
        if not x_size and any(instruction.pads):
            raise error_at(op, "a load of empty rows writes no pads; give it no rows instead")
        self._check(op, instruction)
        self.queue.add(instruction, op)

    def _load_kernel(self, op: KernelOp, kernel: Kernel, bases: tuple[int, ...]) -> Instruction:
        """Puts a kernel's micro-ops after the others, and gives the instruction that runs them."""
        first, size, room = len(self.micro_ops), kernel.size, self.vta.usable_micro_ops
        if first + size > room:
            # The runtime would evict some, and then leave them out of the image that it loads from.
            need = f"this launch needs {first + size} micro-ops by here, and {room} fit"
            raise error_at(op, f"{need}; use hardware loops, or split the launch")
        instruction, micro_ops = kernel.instruction(first), kernel.micro_ops(bases)
        self._check(op, instruction)
        if instruction.steps > MAX_KERNEL_STEPS:
            raise error_at(
                op, f"{instruction.steps} steps are over the limit of {MAX_KERNEL_STEPS}"
            )
        for name, addresses in zip(rules.operands_of(instruction), micro_ops, strict=False):
            if addresses.min() < 0:
                raise error_at(op, f"{rules.OUT_OF_RANGE}: this reaches {name}[{addresses.min()}]")
            _refuse(op, rules.overrun(self.vta, name, addresses.max()))
        micro_ops = micro_ops.astype(np.int64)
        steps = rules.steps_of(instruction, micro_ops)
        _refuse(op, rules.breaches_in_steps(self.vta, instruction, micro_ops, steps))

        self.micro_ops = np.append(self.micro_ops, encode_micro_ops(self.vta, micro_ops))
        dram = MICRO_OPS_AT // MICRO_OP.itemsize + first
        load = _NOOPS["compute"]._replace(
            sram=first, dram=dram, y_size=1, x_size=size, x_stride=size
        )
        self._check(op, load)
        self.queue.add(load, op)
        return instruction

    def _check(self, op: Operation, instruction: Instruction) -> None:
        if message := misfit(self.vta, instruction):
            raise error_at(op, message)
        _refuse(op, rules.breaches_of(self.vta, instruction))


def _refuse(op: Operation, breaches: Iterable[rules.Breach]) -> None:
    for kind, message in breaches:
        notes = [note(_HAZARD_CURE)] if kind == rules.HAZARD else []
        raise error_at(op, f"{kind}: {message}", *notes)
