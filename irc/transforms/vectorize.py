"""Turning vector loops into `irc_vector` ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from irc.analysis.loop_kinds import check_kind, vector_nest
from irc.analysis.loops import interval_of
from irc.dialects import affine, vector
from irc.dialects.affine import ForOp, LoopKind
from irc.dialects.building import Builder, erase, ops_in
from irc.dialects.elements import element_of, shape_of, vector_of
from irc.dialects.functions import is_strict
from irc.dialects.indexed import AccessOp, IndexedOp, Lane
from irc.dialects.scalars import predicate_of
from irc.index import Index, linearize
from irc.transforms.editing import remove_dead_ops

_FAR = 1 << 20
"""Stands for a size that is known only at run time, to tell which steps are contiguous."""
_SWAPPED = {Lane.ROW: Lane.LANE, Lane.LANE: Lane.ROW}


def lower_vector_loops(scope: Operation) -> None:
    """Rewrites the vector loops that have a constant length. Others stay, and run serially."""
    for loop in [op for op in ops_in(scope) if isinstance(op, ForOp)]:
        if loop.kind is LoopKind.VECTOR and loop.parent is not None:
            nest = vector_nest(loop)
            if nest[0] is loop and all(member.trip_count for member in nest):
                check_kind(loop, LoopKind.VECTOR)
                _Vectorizer(nest).run()
    remove_dead_ops(scope)


class _Vectorizer:
    """Rebuilds a body once for all lanes. What is the same in every lane stays scalar."""

    def __init__(self, nest: Sequence[ForOp]) -> None:
        self.nest = nest
        self.shape = [loop.trip_count or 0 for loop in nest]
        lanes = list(Lane)[-len(nest) :]
        self.lanes = {
            loop.variable: loop.lower[0] + Index.of(lane)
            for loop, lane in zip(nest, lanes, strict=True)
        }
        self.scalars: dict[SSAValue, SSAValue] = {}
        self.vectors: dict[SSAValue, SSAValue] = {}
        self.splats: dict[tuple[SSAValue, Block], SSAValue] = {}
        self.fuses = not is_strict(nest[0])
        self.builder = Builder.before(nest[0])

    def run(self) -> None:
        self._copy_block(self.nest[-1].body.block)
        erase(self.nest[0])

    def _copy_block(self, block: Block) -> None:
        for op in block.ops:
            self.builder.location = op.location
            if op.regions:
                self._copy_with_regions(op)
            elif isinstance(op, affine.AllocOp):
                shape = [*shape_of(op.result.type), *self.shape]
                alloc = affine.AllocOp(element_of(op.result.type), shape)
                self.vectors[op.result] = self.builder.value(alloc, op.result.name_hint)
            elif not any(value in self.vectors or value in self.lanes for value in op.operands):
                self._copy_uniform(op)
            elif isinstance(op, affine.WriteLike):
                self._write(op)
            else:
                self.vectors[op.results[0]] = self._value(op)

    def _copy_with_regions(self, op: Operation) -> None:
        """A loop, a branch or a stage, which every lane runs alike."""
        outside = self.builder
        copy = outside.insert(op.clone_without_regions(self.scalars))
        for region, new in zip(op.regions, copy.regions, strict=True):
            new.add_block(block := Block(arg_types=region.block.arg_types))
            self.scalars.update(zip(region.block.args, block.args, strict=True))
            self.builder = Builder(block, op.location)
            self._copy_block(region.block)
        self.builder = outside

    def _copy_uniform(self, op: Operation) -> None:
        if isinstance(op, affine.AccumulateOp):
            self._write(op)  # Every lane contributes, although they all contribute the same.
        else:
            self.builder.insert(op.clone(self.scalars))

    def _indices(self, op: IndexedOp) -> list[Index]:
        replacements: dict[Any, Any] = {**self.scalars, **self.lanes}
        return [index.substitute(replacements) for index in op.indices]

    def _place(self, op: AccessOp) -> tuple[SSAValue, list[Index]]:
        """A buffer that the loop allocates has gained a copy for each lane, as last dimensions."""
        if op.source not in self.vectors:
            return op.source, self._indices(op)
        lanes = list(Lane)[-len(self.nest) :]
        return self.vectors[op.source], [*self._indices(op), *map(Index.of, lanes)]

    def _vector(self, value: SSAValue) -> SSAValue:
        if value in self.vectors:
            return self.vectors[value]
        if isinstance(value, BlockArgument) and value in self.lanes:
            return self.builder.value(vector.IndexOp(self.lanes[value], self.shape))
        if (key := (value, self.builder.block)) not in self.splats:
            splat = vector.SplatOp(self.scalars.get(value, value), self.shape)
            self.splats[key] = self.builder.value(splat)
        return self.splats[key]

    def _value(self, op: Operation) -> SSAValue:
        match op:
            case affine.LoadOp():
                return self._load(op)
            case affine.IndexOp():
                return self.builder.value(vector.IndexOp(self._indices(op)[0], self.shape))
            case affine.TestOp():
                return self.builder.value(vector.TestOp(self._indices(op), self.shape))
            case arith.AddfOp() if self._is_product(op.lhs):
                return self._fma(op.lhs, self._vector(op.rhs))
            case arith.AddfOp() if self._is_product(op.rhs):
                return self._fma(op.rhs, self._vector(op.lhs))
        arguments = [self._vector(value) for value in op.operands]
        type = vector_of(op.results[0].type, self.shape)
        return self.builder.value(vector.MapOp(op.name, arguments, type, predicate_of(op)))

    def _is_product(self, value: SSAValue) -> bool:
        return self.fuses and value in self.vectors and isinstance(value.owner, arith.MulfOp)

    def _fma(self, product: SSAValue, addend: SSAValue) -> SSAValue:
        assert isinstance(product.owner, arith.MulfOp)
        a, b = map(self._vector, product.owner.operands)
        return self.builder.value(vector.FmaOp(a, b, addend))

    def _load(self, op: AccessOp) -> SSAValue:
        """Memory that is contiguous down the rows is loaded the other way round, and transposed."""
        buffer, indices = self._place(op)
        if buffer is op.source and len(self.nest) == 2:
            shape = [size if size >= 0 else _FAR for size in shape_of(op.source.type)]
            position = linearize(op.indices, shape).simplify(interval_of)
            row_step, lane_step = (position.stride(loop.variable) for loop in self.nest)
            if row_step == 1 and lane_step not in (0, 1):
                swapped = [index.substitute(_SWAPPED) for index in indices]
                load = vector.LoadOp(buffer, swapped, self.shape[::-1], op.fallback)
                return self.builder.value(vector.TransposeOp(self.builder.value(load)))
        return self.builder.value(vector.LoadOp(buffer, indices, self.shape, op.fallback))

    def _write(self, op: affine.WriteLike) -> None:
        (buffer, indices), builder = self._place(op), self.builder
        if not isinstance(op, affine.AccumulateOp):
            builder.insert(vector.StoreOp(self._vector(op.value), buffer, indices))
            return
        combiner = op.combiner.data
        if buffer is op.buffer and self.lanes.keys().isdisjoint(op.variables):
            total = builder.value(vector.ReduceOp(combiner, self._vector(op.value)))
            builder.insert(affine.AccumulateOp(combiner, total, buffer, indices, unordered=True))
            return
        old = self._load(op)
        if combiner == "addf" and self._is_product(op.value):
            new = self._fma(op.value, old)
        else:
            operands = [old, self._vector(op.value)]
            new = builder.value(vector.MapOp(f"arith.{combiner}", operands, old.type))
        builder.insert(vector.StoreOp(new, buffer, indices))
