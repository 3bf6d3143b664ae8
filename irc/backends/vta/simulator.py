"""`vta-sim`: runs the bits of a stream on an image of DRAM, and checks every access."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from irc.arrays import Array
from irc.backends.engines.ordering import Order
from irc.backends.engines.races import Shadow
from irc.backends.engines.timeline import Timeline
from irc.backends.vta import rules
from irc.backends.vta.datapath import ALU, Steps
from irc.backends.vta.findings import Finding, Synchronisation
from irc.backends.vta.instructions import (
    ALU_OPCODES,
    MICRO_OP,
    Instruction,
    Opcode,
    decode,
    decode_micro_ops,
)
from irc.backends.vta.timing import dram_element_bytes, timeline_of
from irc.targets.vta import PAGE_BYTES, PORTABLE_SHIFTS, Vta

COUNTERS = (
    *(f"{name}_load_nbytes" for name in ("inp", "wgt", "acc", "uop")),
    *("out_store_nbytes", "gemm_counter", "alu_counter"),
)

_UNDEFINED, _SET, _COMPUTED = range(3)
"""What last happened to an element. Hardware can store only an accumulator that was computed."""
_MOST_CACHED_STEPS = 1 << 22


@dataclass(frozen=True)
class Outcome:
    dram: Array
    counters: Mapping[str, int]
    findings: Sequence[Finding]
    timeline: Timeline | None
    """A stream that has findings is not timed."""


def simulate(vta: Vta, code: bytes, dram: Array, regions: Sequence[range] | None = None) -> Outcome:
    """`dram` has whole pages of bytes, and is left as it is. A transfer must keep to one region.

    The modules run in one order that the tokens allow. With no race, all orders give this result.
    """
    stream = decode(vta, code)
    synchronisation = Synchronisation(stream)
    regions = [range(PAGE_BYTES, dram.size)] if regions is None else regions
    machine = _Machine(vta, dram.copy(), regions, synchronisation.order)
    for number in synchronisation.order.clocks:
        machine.run(number, stream[number])
    findings = [*synchronisation.findings(), *machine.findings]
    timeline = None if findings else timeline_of(vta, stream, synchronisation)
    return Outcome(machine.dram, machine.counters, findings, timeline)


class _Machine:
    def __init__(self, vta: Vta, dram: Array, regions: Sequence[range], order: Order) -> None:
        self.vta, self.dram, self.regions = vta, dram, regions
        depths, lanes = {name: memory.depth for name, memory in vta.memories.items()}, vta.block
        self.sram: dict[str, Array] = {
            "uop": np.zeros(depths["uop"], MICRO_OP),
            "wgt": np.zeros((depths["wgt"], lanes, lanes), np.int8),
            "inp": np.zeros((depths["inp"], lanes), np.int8),
            "acc": np.zeros((depths["acc"], lanes), "<i4"),
        }
        self.states = {name: np.full(depths[name], _UNDEFINED, np.int8) for name in self.sram}
        self.shadows = {name: Shadow(depths[name], order) for name in self.sram}
        # A store writes whole rows of lanes, so those are the cells of DRAM.
        self.shadows["dram"] = Shadow(dram.size // lanes, order)
        self.counters, self.findings = dict.fromkeys(COUNTERS, 0), list[Finding]()
        self._number = self._cached_steps = 0
        self._kernels: dict[object, tuple[list[rules.Breach], Steps | None]] = {}

    def run(self, number: int, it: Instruction) -> None:
        self._number = number
        breaches = list(rules.breaches_of(self.vta, it))
        self._report(breaches)
        if _cannot_run(breaches) or it.is_noop:
            return
        if it.is_transfer:
            self._transfer(it)
        elif it.steps:
            self._kernel(it)

    # Transfers

    def _transfer(self, it: Instruction) -> None:
        size, name = dram_element_bytes(self.vta, it), rules.scratchpad_of(it)
        first, end = it.dram * size, (it.dram + (it.y_size - 1) * it.x_stride + it.x_size) * size
        if it.y_size and not any(r.start <= first and end <= r.stop for r in self.regions):
            message = f"the bytes {first} to {end - 1} of DRAM are not within one buffer"
            self._report([rules.Breach(rules.OUT_OF_RANGE, message)])
            return
        is_store = it.opcode == Opcode.STORE
        in_dram = it.dram + np.arange(it.y_size)[:, None] * it.x_stride + np.arange(it.x_size)
        in_sram = it.sram + np.arange(prod(it.padded_shape))
        within = np.arange(0, size, self.vta.block)
        cells = (in_dram.reshape(-1, 1) * size + within) // self.vta.block
        self._access("dram", cells.ravel(), is_write=is_store)
        if is_store:
            self._store(in_sram, in_dram.ravel())
            self.counters["out_store_nbytes"] += in_dram.size * size
        else:
            self._load(it, in_sram, self.dram.reshape(-1, size)[in_dram])
            counted = in_dram.size * self.vta.memories[name].element_bytes
            self.counters[f"{name}_load_nbytes"] += counted

    def _load(self, it: Instruction, cells: Array, data: Array) -> None:
        name = rules.scratchpad_of(it)
        sram = self.sram[name]
        self._write(name, cells, _SET)
        tile = sram[it.sram : it.sram + len(cells)].reshape(*it.padded_shape, *sram.shape[1:])
        tile[...] = 0
        inside = tile[it.pad_top :, it.pad_left :][: it.y_size, : it.x_size]
        element = np.dtype(np.int8) if it.memory_name == "acc8" else sram.dtype
        inside[...] = data.view(element).reshape(inside.shape)

    def _store(self, cells: Array, targets: Array) -> None:
        self._read("acc", cells)
        for cell in cells[self.states["acc"][cells] == _SET][:1]:
            message = f"acc[{cell}] was last loaded or reset, which hardware does not store; add 0"
            self._report([rules.Breach(rules.NOT_PORTABLE, message)])
        self.dram.reshape(-1, self.vta.block)[targets] = self.sram["acc"][cells].astype(np.uint8)

    # Kernels

    def _kernel(self, it: Instruction) -> None:
        self._read("uop", np.arange(it.uop_begin, it.uop_end))
        breaches, steps = self._steps_of(it)
        self._report(breaches)
        if steps is None:
            return
        acc, targets = self.sram["acc"], steps.touched[0]
        if it.opcode == Opcode.GEMM and it.reset:
            self._write("acc", targets, _SET)
            acc[targets] = 0
            return
        for name, cells in zip(rules.operands_of(it), steps.touched, strict=True):
            self._read(name, cells)
        self._write("acc", targets, _COMPUTED)
        if it.opcode == Opcode.GEMM:
            steps.multiply(acc, self.sram["inp"], self.sram["wgt"])
            self.counters["gemm_counter"] += it.steps
        else:
            self._alu(it, steps)
            self.counters["alu_counter"] += it.steps

    def _steps_of(self, it: Instruction) -> tuple[list[rules.Breach], Steps | None]:
        words = self.sram["uop"][it.uop_begin : it.uop_end]
        key = it._replace(pop_prev=0, pop_next=0, push_prev=0, push_next=0), words.tobytes()
        if key not in self._kernels:
            if self._cached_steps > _MOST_CACHED_STEPS:
                self._kernels, self._cached_steps = {}, 0
            micro_ops = decode_micro_ops(self.vta, words)
            addresses = rules.steps_of(it, micro_ops)
            breaches = list(rules.breaches_in_steps(self.vta, it, micro_ops, addresses))
            self._kernels[key] = breaches, None if _cannot_run(breaches) else Steps(addresses)
            self._cached_steps += it.steps
        return self._kernels[key]

    def _alu(self, it: Instruction, steps: Steps) -> None:
        acc, name, counts = self.sram["acc"], ALU_OPCODES[it.alu_opcode], set[int]()
        for dst, src in steps.batches:
            operand = np.asarray(it.imm, np.int32) if it.use_imm else acc[src]
            if name == "shr" and not it.use_imm:
                counts |= {int(operand.min()), int(operand.max())}
            acc[dst] = ALU[name](acc[dst], operand)
        for count in sorted(counts - set(range(PORTABLE_SHIFTS.stop)))[:1]:
            message = f"a shift by acc takes counts of 0 to {PORTABLE_SHIFTS[-1]}, not {count}"
            self._report([rules.Breach(rules.NOT_PORTABLE, message)])

    # Checks

    def _read(self, name: str, cells: Array) -> None:
        self._access(name, cells, is_write=False)
        for cell in cells[self.states[name][cells] == _UNDEFINED][:1]:
            message = f"this reads {name}[{cell}] before anything has written it"
            self._report([rules.Breach(rules.UNDEFINED, message)])

    def _write(self, name: str, cells: Array, state: int) -> None:
        self._access(name, cells, is_write=True)
        self.states[name][cells] = state

    def _access(self, name: str, cells: Array, is_write: bool) -> None:
        for other, was_write, cell in self.shadows[name].access(self._number, cells, is_write):
            place = f"byte {cell * self.vta.block} of DRAM" if name == "dram" else f"{name}[{cell}]"
            ours, theirs = ("writes" if each else "reads" for each in (is_write, was_write))
            message = f"this {ours} {place}, and no token orders it with another that {theirs} it"
            self.findings.append(Finding(rules.RACE, message, (self._number, other)))

    def _report(self, breaches: Iterable[rules.Breach]) -> None:
        self.findings += [Finding(*breach, (self._number,)) for breach in breaches]


def _cannot_run(breaches: Iterable[rules.Breach]) -> bool:
    return any(breach.kind in (rules.ILLEGAL, rules.OUT_OF_RANGE) for breach in breaches)
