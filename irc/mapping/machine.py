"""An accelerator as plain records: cores, their memories, and the links between them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import NamedTuple

from irc.errors import Position

OPERANDS = ("I1", "I2", "O")
"""What a memory can hold: by default activations, weights and outputs."""

TO_LOWER, TO_HIGHER, FROM_LOWER, FROM_HIGHER = DIRECTIONS = ("tl", "th", "fl", "fh")
"""The ways through a port. Lower is nearer to the array."""
READS = (TO_LOWER, TO_HIGHER)

Unrolling = Mapping[str, tuple[tuple[str, int], ...]]
"""For each dimension of an array, the axes that lie along it, and by what factors."""


class Port(NamedTuple):
    name: str
    narrowest: int
    widest: int

    def cycles(self, bits: int) -> int:
        return -(-bits // self.widest)

    def accesses(self, bits: int) -> float:
        """In accesses of the full width, of which a narrower one costs its share."""
        return ceil(bits / self.narrowest) * self.narrowest / self.widest


@dataclass(frozen=True, eq=False)
class Memory:
    name: str
    bits: int
    read_energy: float
    write_energy: float
    operands: tuple[str, ...]
    served: frozenset[str]
    """The dimensions of the array that share one instance."""
    ports: Mapping[tuple[str, str], Port]
    """By operand and direction."""
    position: Position

    def energy(self, operand: str, direction: str, bits: int) -> float:
        each = self.read_energy if direction in READS else self.write_energy
        return each * self.ports[operand, direction].accesses(bits)


@dataclass(frozen=True, eq=False)
class Core:
    """Cores that come from one file are one object."""

    name: str
    computes: bool
    array: Mapping[str, int]
    operation_energy: float
    memories: tuple[Memory, ...]
    """The innermost first."""
    dataflow: Unrolling

    @cached_property
    def levels(self) -> Mapping[str, Sequence[Memory]]:
        """The memories that each operand passes through."""
        return {each: [m for m in self.memories if each in m.operands] for each in OPERANDS}


@dataclass(frozen=True, eq=False)
class Store:
    """A core's outermost memory for some operand. Blocks are kept in stores, and move between."""

    name: str
    cores: tuple[int, ...]
    memory: Memory

    @property
    def room_for_weights(self) -> float:
        """The bits that may stay while a stack runs. Where it holds activations too, half."""
        return self.memory.bits / (2 if self.memory.operands[1:] else 1)

    @cached_property
    def outlet(self) -> Port:
        return self._widest(reads=True)

    @cached_property
    def inlet(self) -> Port:
        return self._widest(reads=False)

    @property
    def ports(self) -> Sequence[Port]:
        """Those that transfers use. One that both reads and writes comes once, at its widest."""
        ports = sorted((self.outlet, self.inlet), key=lambda port: port.widest)
        return [*{port.name: port for port in ports}.values()]

    def _widest(self, reads: bool) -> Port:
        ports = (port for (_, way), port in self.memory.ports.items() if (way in READS) == reads)
        return max(ports, key=lambda port: port.widest)


@dataclass(frozen=True, eq=False)
class Channel:
    """Carries one transfer at a time: a bus, or one direction of a link."""

    name: str
    bandwidth: float
    energy: float
    """For each cycle of use."""
    position: Position = field(repr=False)


@dataclass(frozen=True)
class Machine:
    name: str
    cores: Mapping[int, Core]
    offchip_core: int
    stores: Sequence[Store]
    channels: Mapping[tuple[int, int], Channel]
    """From one core to a neighbour."""
    position: Position
    """That of the connections."""

    @cached_property
    def computing(self) -> tuple[int, ...]:
        return tuple(
            n for n, core in self.cores.items() if core.computes and n != self.offchip_core
        )

    @cached_property
    def homes(self) -> Mapping[int, Mapping[str, int]]:
        """The number of the store in which each core keeps each operand."""
        numbers = {(c, s.memory.name): n for n, s in enumerate(self.stores) for c in s.cores}
        return {
            number: {each: numbers[number, levels[-1].name] for each, levels in core.levels.items()}
            for number, core in self.cores.items()
            if number in (*self.computing, self.offchip_core)
        }

    @cached_property
    def offchip(self) -> int:
        """The number of the store that holds the inputs, the weights and in the end the outputs."""
        return self.homes[self.offchip_core]["O"]
