"""Cutting a statement into nests of one op each, as an engine that works on whole tiles needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from irc.analysis.buffers import accesses_in, root_of, space_of
from irc.analysis.instructions import scratchpad_of
from irc.analysis.loops import ancestors
from irc.dialects.affine import AllocOp, ForOp, IndexOp, LoadOp, StageOp, StoreOp, TestOp, WriteLike
from irc.dialects.building import Builder, erase, error_at
from irc.dialects.scalars import SCALAR_OPS
from irc.index import Index
from irc.targets.accelerator import Accelerator
from irc.transforms.editing import copy_ops
from irc.transforms.reindexing import extent_of

_DESCRIPTIONS: dict[type, str] = {
    TestOp: "a choice that depends on the indices, as in a mask",
    IndexOp: "an index that is used as a value",
}
"""Ops that stand for something else in the user's program."""


class _Tile(NamedTuple):
    """Where a value is, for each iteration of the nest."""

    buffer: SSAValue
    indices: Sequence[Index]
    is_spare: bool
    """Whether nothing needs it once the value's last user has run."""


def unfuse(loops: Sequence[ForOp], machine: Accelerator) -> list[tuple[Operation, WriteLike]]:
    """Replaces a perfect nest of independent iterations. Gives each new nest, with its write.

    What comes from main memory is fetched first. An op works in place where it can, and otherwise
    gets a temporary tile, which has a dimension for each loop that the value depends on.
    """
    top = loops[0]
    accesses = accesses_in(top)
    written = [root_of(access.source) for access in accesses if access.WRITES]
    read = {root_of(access.source) for access in accesses if not access.WRITES}
    refusal = "cannot cut this statement into instructions"
    if len({*written}) < len(written) or not read.isdisjoint(written):
        raise error_at(top, f"{refusal}: it reads what it writes, or writes it twice")
    for op in loops[-1].body.block.ops:
        if op.name not in SCALAR_OPS and not isinstance(op, LoadOp | WriteLike):
            what = _DESCRIPTIONS.get(type(op), f"'{op.name}'")
            raise error_at(op, f"{machine.name} has no instruction for {what}")
    parts = _Unfusing(loops, machine).run()
    erase(top)
    return parts


class _Unfusing:
    def __init__(self, loops: Sequence[ForOp], machine: Accelerator) -> None:
        self.loops, self.machine = loops, machine
        self.builder = Builder.before(loops[0])
        self.tiles: dict[SSAValue, _Tile] = {}
        self.parts: list[tuple[Operation, WriteLike]] = []
        self.pending = list(loops[-1].body.block.ops)

    def run(self) -> list[tuple[Operation, WriteLike]]:
        """A value is written out as soon as it is known, so that its tile can be used again."""
        while self.pending:
            op = next(filter(self._is_ready_write, self.pending), self.pending[0])
            ops = [*self._conversions(op), op]
            self.pending = [other for other in self.pending if other not in ops]
            if isinstance(op, WriteLike):
                self._bring_to_dma(ops[0].operands[0], op)
                self._emit(ops, op.operands[1:])
            elif isinstance(op, LoadOp) and scratchpad_of(op, self.machine) and op.fallback is None:
                self.tiles[op.result] = _Tile(op.buffer, op.indices, self._is_last_use(op))
            elif store := self._only_store(op):
                self.pending.remove(store)
                self._emit([op, store], store.operands[1:])
            else:
                self._compute(op)
        return self.parts

    def _conversions(self, op: Operation) -> list[Operation]:
        """The op just before a write to main memory, if DMA can do it on the way."""
        if not isinstance(op, StoreOp) or scratchpad_of(op, self.machine):
            return []
        maker = op.value.owner
        if maker not in self.pending or not op.value.has_one_use():
            return []
        assert isinstance(maker, Operation)
        routes = (route for route in self.machine.routes if route.target is None)
        return [maker] if any(maker.name.partition(".")[2] in r.converts for r in routes) else []

    def _only_store(self, op: Operation) -> StoreOp | None:
        """Where instructions name their destination, a value can be made in its final place."""
        store = op.results[0].get_user_of_unique_use()
        is_free = self.machine.partitions and op.name in SCALAR_OPS
        if not is_free or not isinstance(store, StoreOp):
            return None
        return store if scratchpad_of(store, self.machine) == self.machine.temporaries else None

    def _is_ready_write(self, op: Operation) -> bool:
        if not isinstance(op, WriteLike):
            return False
        value = [*self._conversions(op), op][0].operands[0]
        return value.owner not in self.pending

    def _bring_to_dma(self, value: SSAValue, write: WriteLike) -> None:
        """A constant, or a value that DMA cannot reach, is stored through a temporary."""
        spaces = {route.source for route in self.machine.routes if route.target is None}
        tile = self.tiles.get(value)
        is_near = tile is not None and space_of(root_of(tile.buffer)) in spaces
        if isinstance(write, StoreOp) and not scratchpad_of(write, self.machine) and not is_near:
            tile = self._temporary(value.type, self.loops, "tile")
            self._emit([], [loop.variable for loop in self.loops], tile, value)
            self.tiles[value] = tile

    def _temporary(self, element: Attribute, loops: Sequence[ForOp], name: str) -> _Tile:
        loops = self._dimensions(loops)
        alloc = AllocOp(element, [*map(extent_of, loops)], self.machine.temporaries)
        return _Tile(self.builder.value(alloc, name), [Index.of(o.variable) for o in loops], True)

    def _dimensions(self, loops: Sequence[ForOp]) -> Sequence[ForOp]:
        """A tile across partitions may have few axes, so it spends none on a single place."""
        if not self.machine.partitions:
            return loops
        return [*loops[:1], *(loop for loop in loops[1:] if extent_of(loop) > 1)]

    def _compute(self, op: Operation) -> None:
        (result,) = op.results
        sources = [self.tiles[value] for value in op.operands if value in self.tiles]
        used = {v for tile in sources for index in tile.indices for v in index.variables}
        moving = [loop for loop in self.loops if loop.variable in (*used, *op.operands)]
        if self.machine.partitions:  # One value for each partition, or else a whole tile.
            moving = [*self.loops[: 1 if {*moving} <= {self.loops[0]} else None]]
        reusable = (
            self.tiles[value]
            for value in op.operands
            if value in self.tiles
            and value.type == result.type
            and self._is_done_with(value, moving)
        )
        if (tile := next(reusable, None)) is None:
            name = op.operands[0].name_hint if isinstance(op, LoadOp) else result.name_hint
            tile = self._temporary(result.type, moving, f"{name}_tile" if name else "tile")
        self._emit([op], [loop.variable for loop in moving], tile, result)
        self.tiles[result] = tile

    def _is_done_with(self, value: SSAValue, moving: Sequence[ForOp]) -> bool:
        """Whether the tile of `value` is free to overwrite, and has a place for each iteration."""
        tile = self.tiles[value]
        needed = {loop.variable for loop in self._dimensions(moving)}
        is_whole = {index.variable for index in tile.indices} >= needed
        return (
            tile.is_spare and is_whole and all(u.operation not in self.pending for u in value.uses)
        )

    def _is_last_use(self, load: LoadOp) -> bool:
        """Whether `load` alone reads a buffer after all else has, and does so once."""
        alloc, top = load.buffer.owner, self.loops[0]
        block = alloc.parent if isinstance(alloc, AllocOp) else None
        if block is None or (statement := block.find_ancestor_op_in_block(top)) is None:
            return False
        if space_of(load.buffer) != self.machine.temporaries:
            return False
        between = [op for op in ancestors(top) if statement.is_ancestor(op)]
        others = [use.operation for use in load.buffer.uses if use.operation is not load]
        if not all(isinstance(other, LoadOp | WriteLike) for other in others):
            return False  # A view of it may be read at any time.
        earlier = map(block.find_ancestor_op_in_block, others)
        is_last = all(op and op.is_before_in_block(statement) for op in earlier)
        return is_last and all(isinstance(op, StageOp) for op in between)

    def _emit(
        self,
        ops: Sequence[Operation],
        used: Sequence[SSAValue],
        into: _Tile | None = None,
        *kept: SSAValue,
    ) -> None:
        """A nest that runs `ops`. A write has every loop, and a `kept` value those it needs."""
        needed = {*used}
        for loop in reversed(self.loops):
            needed.update(loop.operands if loop.variable in needed else ())
        builder, moved, nest = self.builder, dict[SSAValue, SSAValue](), []
        for loop in (loop for loop in self.loops if into is None or loop.variable in needed):
            lower, upper = (
                [b.substitute(moved) for b in side] for side in (loop.lower, loop.upper)
            )
            nest.append(builder.insert(ForOp(loop.label, lower, upper)))
            builder, moved[loop.variable] = builder.inside(nest[-1]), nest[-1].variable
        if not nest:
            nest.append(builder.insert(ForOp("once", [0], [1])))
            builder = builder.inside(nest[0])
        builder.location = [self.loops[0], *ops][-1].location
        inputs = [value for op in ops for value in op.operands] if ops else kept
        for value in dict.fromkeys(value for value in inputs if value in self.tiles):
            buffer, indices, _ = self.tiles[value]
            moved[value] = builder.value(LoadOp(buffer, [i.substitute(moved) for i in indices]))
        results = copy_ops(ops, kept, builder, moved)
        if into is not None:
            builder.insert(
                StoreOp(results[0], into.buffer, [i.substitute(moved) for i in into.indices])
            )
        write = builder.block.last_op
        assert isinstance(write, WriteLike)
        self.parts.append((nest[0], write))
