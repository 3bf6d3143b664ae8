"""Loads and stores of scalars, and of one register's worth of lanes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from irc.analysis.bounds import inside_conditions, ranges_in
from irc.analysis.sizes import sizes_of
from irc.backends.cpu.emitter.indices import Indices, as_value
from irc.backends.cpu.emitter.llvm import (
    I32,
    POINTER,
    VOID,
    Function,
    Type,
    Value,
    literal,
    literals,
    number,
    type_of,
)
from irc.backends.cpu.emitter.registers import pieces
from irc.backends.cpu.program import ALIGNMENT
from irc.dialects.elements import Array, array_of, dtype_of, element_of
from irc.dialects.indexed import AccessOp, Lane
from irc.index import Index, linearize

Scaled = tuple[Index, tuple[Index, ...]]
"""A part of a position, and the run-time sizes that it is multiplied by."""


class Place(NamedTuple):
    """Where an access goes: `position` elements past `base`, wherever no guard is negative.

    The dimensions in front of a `?` add their `scaled` parts to that.
    """

    base: Value
    on_stack: bool
    element: Attribute
    position: Index
    scaled: tuple[Scaled, ...] = ()
    guards: tuple[Index, ...] = ()
    fallback: Array | None = None

    @staticmethod
    def of(access: AccessOp, base: Value, on_stack: bool) -> Place:
        (position, _), *scaled = _parts_of(access)
        place = Place(base, on_stack, element_of(access.source.type), position, tuple(scaled))
        if (fallback := access.fallback) is None:
            return place
        return place._replace(guards=tuple(inside_conditions(access)), fallback=array_of(fallback))

    def at(self, values: Mapping[Any, Index | int]) -> Place:
        guards = tuple(guard.substitute(values) for guard in self.guards)
        position = self.position.substitute(values)
        scaled = tuple((part.substitute(values), sizes) for part, sizes in self.scaled)
        return Place(
            self.base, self.on_stack, self.element, position, scaled, guards, self.fallback
        )

    @property
    def step(self) -> int | None:
        """The elements from one lane to the next, if that is a constant."""
        if any(Lane.LANE in part.variables for part, _ in self.scaled):
            return None
        return self.position.stride(Lane.LANE)


def _parts_of(access: AccessOp) -> list[Scaled]:
    """Cuts the subscripts into runs, from the last, so that only a run's first size is a `?`."""
    indices, sizes, ranges = access.indices, sizes_of(access.source), ranges_in(access)
    cuts = [dim for dim, size in enumerate(sizes) if dim and not size.is_constant]
    parts: list[Scaled] = []
    for start, end in reversed(list(pairwise([0, *cuts, len(sizes)]))):
        part = linearize(indices[start:end], (size.constant for size in sizes[start:end]))
        part *= prod(size.constant for size in sizes[end:] if size.is_constant)
        parts.append((part.simplify(ranges), tuple(n for n in sizes[end:] if not n.is_constant)))
    return parts


class Memory:
    """An i1 is a byte in memory, and one bit everywhere else."""

    def __init__(self, function: Function, indices: Indices) -> None:
        self.f, self.indices = function, indices

    def load(self, place: Place) -> Value:
        return self._read(place, self._guarded_address(place, 1), None)

    def store(self, value: Value, place: Place) -> None:
        self._write(value, place, self._address(place))

    def load_lanes(self, place: Place, lanes: range) -> Value:
        f, count = self.f, len(lanes)
        step, inside = place.step, self.indices.mask(place.guards, lanes)
        first = place.at({Lane.LANE: lanes[0]})
        if step == 1 and inside is True:
            return self._read(place, self._address(first), count)
        if step == 1 and not any(Lane.LANE in guard.variables for guard in place.guards):
            return self._read(place, self._guarded_address(first, count), count)
        if step == 1:
            assert place.fallback is not None
            mask = as_value(inside, count)
            loaded = self._read(place, self._address(first), count, mask)
            return f.select(mask, loaded, number(place.fallback, place.element, count))
        if step == 0 and inside is True:
            return f.splat(self._read(place, self._address(first), None), count)
        if step == 2 and inside is True:
            # Two loads that overlap by one element, so that neither passes the last lane.
            address = self._address(first)
            second = f.offset(address, count - 1, _stored(place.element).element)
            low, high = (self._read(place, start, count) for start in (address, second))
            return f.shuffle(low, high, (2 * n + (2 * n >= count) for n in range(count)))
        return f.gather([self.load(place.at({Lane.LANE: lane})) for lane in lanes])

    def store_lanes(self, value: Value, place: Place, lanes: range) -> None:
        if place.step == 1:
            self.store(value, place.at({Lane.LANE: lanes[0]}))
            return
        for position, lane in enumerate(lanes):
            self.store(self.f.lane(value, position), place.at({Lane.LANE: lane}))

    def prefetch(self, place: Place, count: int) -> None:
        """For reading, into the L2 cache."""
        f, address = self.f, self._address(place)
        hints = [literal(I32, number) for number in (0, 2, 1)]
        for offset in range(0, count * dtype_of(place.element).itemsize, f.cpu.line_bytes):
            f.call(VOID, "llvm.prefetch.p0", [f.offset(address, offset), *hints])

    def _guarded_address(self, place: Place, count: int) -> Value:
        """Outside the buffer, that of `count` copies of the fallback, which saves a branch."""
        if (inside := self.indices.holds(place.guards)) is True:
            return self._address(place)
        assert place.fallback is not None
        data = place.fallback.tobytes()
        name = f"outside.{data.hex()}.{count}"
        text = "".join(f"\\{byte:02X}" for byte in data * count)
        self.f.declarations[name] = (
            f'@{name} = private constant [{len(data) * count} x i8] c"{text}", align {ALIGNMENT}'
        )
        return self.f.select(as_value(inside), self._address(place), Value(POINTER, f"@{name}"))

    def _address(self, place: Place) -> Value:
        """The constant part is added last, so that it becomes a displacement."""
        element, constant = _stored(place.element).element, place.position.constant
        pointer, varying = place.base, place.position - constant
        for part, sizes in place.scaled:
            # The copies of an unrolled loop then share one product, and differ by invariant ones.
            for piece in (part - part.constant, Index.of(part.constant)):
                if piece != Index():
                    factors = [*map(self.indices.fixed, sizes), piece]
                    pointer = self.f.offset(pointer, self.indices.product(factors), element)
        if not varying.is_constant:
            pointer = self.f.offset(pointer, self.indices.scalar(varying), element)
        return self.f.offset(pointer, constant, element)

    def _read(
        self, place: Place, address: Value, lanes: int | None, mask: Value | None = None
    ) -> Value:
        f, type = self.f, _stored(place.element, lanes)
        if lanes and (mask or _needs_mask(place, lanes)):
            parts = []
            for _, start, part in self._masked_registers(place, address, lanes, mask):
                whole = part.type.of(type.element)
                arguments = [start, part, Value(whole, "zeroinitializer")]
                parts.append(f.call(whole, f"llvm.masked.load.{whole.suffix}.p0", arguments))
            low, *high = parts
            value = f.shuffle(low, high[0], range(lanes)) if high else f.resize(low, lanes)
        else:
            value = f.let(type, f"load {type}, {address}, align {dtype_of(place.element).itemsize}")
        return f.compare("icmp ne", value, 0) if place.element == i1 else value

    def _write(self, value: Value, place: Place, address: Value) -> None:
        f, lanes = self.f, value.type.lanes
        value = f.cast("zext", value, "i8") if place.element == i1 else value
        if lanes and f.cpu.has_masked_stores and _needs_mask(place, lanes):
            for held, start, mask in self._masked_registers(place, address, lanes, None):
                part = f.shuffle(value, None, (lane if lane < lanes else None for lane in held))
                f.call(VOID, f"llvm.masked.store.{part.type.suffix}.p0", [part, start, mask])
        else:
            f.do(f"store {value}, {address}, align {dtype_of(place.element).itemsize}")

    def _masked_registers(
        self, place: Place, address: Value, lanes: int, mask: Value | None
    ) -> Iterator[tuple[range, Value, Value]]:
        """The lanes, address and mask of each register, up to the next power of two.

        Elements of 64 bits fill two. LLVM 22 must not be left to split such an access: where one
        half of the mask is off, it loads that half all the same, or aborts.
        """
        width = self.f.cpu.lanes(dtype_of(place.element).itemsize)
        for held in pieces(1 << (lanes - 1).bit_length(), width):
            start = self.f.offset(address, held.start, _stored(place.element).element)
            if mask is None:
                yield held, start, literals("i1", [int(lane < lanes) for lane in held])
            else:
                off = Value(mask.type, "zeroinitializer")
                yield held, start, self.f.shuffle(mask, off, (min(lane, lanes) for lane in held))


def _stored(element: Attribute, lanes: int | None = None) -> Type:
    return Type("i8", lanes) if element == i1 else type_of(element, lanes)


def _needs_mask(place: Place, lanes: int) -> bool:
    """A mask would keep a buffer on the stack from being turned into registers."""
    return lanes.bit_count() > 1 and not place.on_stack
