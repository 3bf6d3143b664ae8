"""How each layer is cut: into parts that each get a core, and those into tiles.

A mapping's cuts are kept, and only the output channels are cut further, if a tile would not fit.
Without them, a layer is cut into as few rows as keep its cores busy, and then until it fits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from irc.errors import Diagnostic, Error, note
from irc.limits import MAX_TILES
from irc.mapping.costs import Cost, Work, too_narrow, work_of
from irc.mapping.directives import Cut, Directive
from irc.mapping.machine import Core, Machine
from irc.mapping.workload import Box, Layer, Workload, volume

Pieces = Mapping[str, int]
"""How many pieces each axis is cut into, the outermost first."""

_CHANNELS = ("G", "K")
_COMFORTABLE = 0.5
"""The share of a store that leaves room for the next tile's operands to arrive."""
_WORTH = 0.75
"""A tile that fits is halved only if that leaves at most this much of its excess."""
_MOST_ROW_TILES = 64
_TOLERATED = 1.15
"""How much slower than the best a layer may be, for the sake of thinner tiles."""
_SAMPLES = 8


@dataclass(frozen=True)
class Tiling:
    across: Pieces
    within: Pieces
    cores: tuple[int, ...]
    """Those that may run a part, which are the permitted ones in which a tile fits."""
    is_pinned: bool
    """Whether the parts take the cores in order."""

    def parts(self, layer: Layer) -> list[Box]:
        return [*_boxes(layer, tuple(map(range, layer.parallel.values())), self.across)]

    def tiles(self, layer: Layer, part: Box) -> list[Box]:
        return [*_boxes(layer, part, self.within)]


class Tiler:
    def __init__(
        self,
        workload: Workload,
        layer: Layer,
        directive: Directive,
        machine: Machine,
        cost: Callable[[Work, Core], Cost],
    ) -> None:
        self._workload, self._layer, self._directive = workload, layer, directive
        self._machine, self._cost = machine, cost
        self._across = self._pieces(directive.across, layer.parallel)
        if prod(self._across.values()) > MAX_TILES:
            raise Error(f"{layer.name!r} has over {MAX_TILES} parts", directive.position)
        self._parts = Tiling(self._across, {}, (), False).parts(layer)
        self._extents = dict(zip(layer.parallel, map(len, self._parts[0]), strict=True))
        is_open = any(cut.pieces == "*" for cut in directive.across)
        self._is_pinned = len(self._parts) == len(directive.cores) and not is_open

    def tiling(self, warn: Callable[[Diagnostic], None]) -> Tiling:
        directive, name = self._directive, self._layer.name
        given = self._pieces(directive.within, self._extents)
        free = [a for a in self._extents if a in _CHANNELS or not directive.within]
        finest = {**given, **{axis: self._extents[axis] for axis in free}}
        problems = {core: self._problem(finest, core) for core in directive.cores}
        cores = tuple(core for core in directive.cores if not problems[core])
        if not cores or (self._is_pinned and cores != directive.cores):
            advice = "; cut it finer, or leave out intra_core_tiling" * bool(directive.within)
            message = f"a tile of {name!r} fits no memory{advice}"
            position = directive.position or self._layer.position
            raise Error(message, position, filter(None, problems.values()))
        for core, problem in ((core, problem) for core, problem in problems.items() if problem):
            message = f"{name!r} will not run on core {core}: {problem.message}"
            warn(Diagnostic(message, problem.position, "warning"))
        if not directive.within:
            within = self._automatic(free, cores)
        elif self._fullness(within := given, cores) > 1:
            within = self._refined(given, free, cores)
            cuts = " and ".join(f"{a} into {n}" for a, n in within.items() if n != given.get(a))
            message = f"to make a tile of {name!r} fit, irc-map also cuts {cuts}"
            warn(Diagnostic(message, directive.position, "warning"))
        if self._streams_weights(within, cores):  # Then each piece of them is fetched only once.
            within = dict(sorted(within.items(), key=lambda cut: cut[0] not in _CHANNELS))
        return Tiling(self._across, within, cores, self._is_pinned)

    def _pieces(self, cuts: Sequence[Cut], extents: Mapping[str, int]) -> dict[str, int]:
        """An axis that the layer lacks has one point. Groups stand in for lacking channels."""
        pieces: dict[str, int] = {}
        for axis, count in cuts:
            axis = "G" if axis == "K" and self._layer.parallel.get("K", 1) == 1 else axis
            extent = extents.get(axis, 1)
            count = {"all": extent, "*": len(self._directive.cores)}.get(str(count), count)
            pieces[axis] = min(pieces.get(axis, 1) * int(count), extent)
        return {axis: count for axis, count in pieces.items() if count > 1}

    def _automatic(self, free: Sequence[str], cores: Sequence[int]) -> Pieces:
        extents = self._extents
        rows = next((a for a in ("OZ", "OY", "OX") if extents.get(a, 1) > 1), None)
        images = min(extents.get("B", 1), _MOST_ROW_TILES)
        most = min(extents[rows], _MOST_ROW_TILES // images) if rows else 1
        counts = dict.fromkeys(-(-most >> halvings) for halvings in range(most.bit_length() + 1))
        thickest = self._refined({"B": images}, free, cores)
        if self._streams_weights(thickest, cores):  # No row is finished before the last piece.
            return thickest
        options = [self._refined({"B": images, rows or "OY": n}, free, cores) for n in counts]
        # The next layer cannot start until a tile has ended, so that one counts twice.
        cycles = [self._cycles(o, cores) * (1 + 1 / o.get(rows or "OY", 1)) for o in options]
        enough = _TOLERATED * min(cycles)
        return next(option for option, n in zip(options, cycles, strict=True) if n <= enough)

    def _refined(self, pieces: Pieces, free: Sequence[str], cores: Sequence[int]) -> Pieces:
        """Halves the tiles along whichever axis helps most, for as long as that is worth it."""
        while (fullness := self._fullness(pieces, cores)) > _COMFORTABLE:
            finer = (
                {**pieces, axis: min(2 * pieces.get(axis, 1), self._extents[axis])}
                for axis in free
                if pieces.get(axis, 1) < self._extents[axis]
            )
            excess, _ = self._crowding(pieces, cores)
            best = min(finer, key=lambda each: self._crowding(each, cores), default=None)
            if best is None or (fullness <= 1 and self._crowding(best, cores)[0] > _WORTH * excess):
                break
            pieces = best
        return {axis: count for axis, count in pieces.items() if count > 1}

    def _streams_weights(self, pieces: Pieces, cores: Sequence[int]) -> bool:
        """Whether the channels are cut, and the weights of all of them would crowd a core."""
        whole = {axis: count for axis, count in pieces.items() if axis not in _CHANNELS}
        homes = (self._machine.homes[core][self._directive.operands["W"]] for core in cores)
        room = min(self._machine.stores[home].room_for_weights for home in homes)
        return whole != pieces and self._footprint(whole)["W"] > room

    def _cycles(self, pieces: Pieces, cores: Sequence[int]) -> float:
        """Those of a part, on the core that suits it best, or on the worst that it must use."""
        tile = next(self._samples(pieces))
        work = work_of(self._workload, self._layer, self._directive, [*map(len, tile)])
        cycles = [self._cost(work, self._machine.cores[core]).cycles for core in cores]
        each = max(cycles) if self._is_pinned else min(cycles)
        return each * volume(self._parts[0]) / volume(tile)

    def _samples(self, pieces: Pieces) -> Iterator[Box]:
        """The first tile, which is the largest, and some further in, which read more."""
        counts = [pieces.get(axis, 1) for axis in self._layer.parallel]
        for number in range(min(_SAMPLES, max(*counts, len(self._parts), 1))):
            part = self._parts[number % len(self._parts)]
            for at in ([number % n for n in counts], [min(number, n // 2) for n in counts]):
                yield tuple(map(_piece, part, counts, at))

    def _footprint(self, pieces: Pieces) -> Counter[str]:
        """The most bits that a tile has in each role."""
        most: Counter[str] = Counter()
        for box in set(self._samples(pieces)):
            bits = Counter(O=sum(self._workload.bits(each, box) for each in self._layer.outputs))
            for access, found in self._workload.boxes_read(self._layer, box):
                bits[access.role] += self._workload.bits(access.tensor, found)
            most |= bits
        return most

    def _loads(self, pieces: Pieces, cores: Sequence[int]) -> Iterator[tuple[int, int]]:
        """Each store of these cores, and the bits that a tile needs of it."""
        footprint = self._footprint(pieces)
        for core in cores:
            loads: Counter[int] = Counter()
            for role, bits in footprint.items():
                loads[self._machine.homes[core][self._directive.operands[role]]] += bits
            yield from loads.items()

    def _shares(self, pieces: Pieces, cores: Sequence[int]) -> list[float]:
        stores = self._machine.stores
        return [bits / stores[store].memory.bits for store, bits in self._loads(pieces, cores)]

    def _fullness(self, pieces: Pieces, cores: Sequence[int]) -> float:
        return max(self._shares(pieces, cores))

    def _crowding(self, pieces: Pieces, cores: Sequence[int]) -> tuple[float, float]:
        """How far a tile's shares of the stores are past comfort, and their sum."""
        shares = self._shares(pieces, cores)
        return sum(max(share - _COMFORTABLE, 0) for share in shares), sum(shares)

    def _problem(self, finest: Pieces, core: int) -> Diagnostic | None:
        """Why even the smallest tile cannot run on `core`."""
        for number, bits in self._loads(finest, [core]):
            if bits > (store := self._machine.stores[number]).memory.bits:
                room = f"{store.name}, which holds {store.memory.bits}"
                return note(f"its smallest tile needs {bits} bits of {room}", store.memory.position)
        work = work_of(self._workload, self._layer, self._directive, [*self._extents.values()])
        if found := too_narrow(work, self._machine.cores[core]):
            memory, bits = found
            room = f"core {core} {memory.name}, which holds {memory.bits}"
            return note(f"one element needs {bits} bits of {room}", memory.position)
        return None


def _piece(span: range, count: int, number: int) -> range:
    """Pieces differ by at most one point, and the larger come first."""
    size, larger = divmod(len(span), count)
    start = number * size + min(number, larger)
    return span[start : start + size + (number < larger)] or span[-1:]


def _boxes(layer: Layer, whole: Box, pieces: Pieces) -> Iterator[Box]:
    spans = dict(zip(layer.parallel, whole, strict=True))
    counts = {axis: min(count, len(spans[axis])) for axis, count in pieces.items()}
    cuts = ([_piece(spans[axis], n, at) for at in range(n)] for axis, n in counts.items())
    for chosen in product(*cuts):
        yield tuple((spans | dict(zip(counts, chosen, strict=True))).values())
