"""Structured `linalg` ops: one compute where that can say it, and otherwise loops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.ir import Block, Operation, SSAValue

from irc.dialects.affine import ToTensorOp
from irc.dialects.building import Builder
from irc.dialects.elements import scalar_constant, shape_of
from irc.dialects.names import fresh_name
from irc.dialects.scalars import COMBINERS, scalar_op
from irc.dialects.sizes import Size, build_shape, canonical
from irc.dialects.tensor import ComputeOp, ReduceOp, YieldOp
from irc.dialects.upstream.linalg import Structure, structure_of
from irc.frontends.upstream import loops, views
from irc.frontends.upstream.computes import element_at, fits_a_compute, read, slice_of, tabulate
from irc.frontends.upstream.indices import value_of
from irc.frontends.upstream.names import stage_for_structured
from irc.frontends.upstream.requirements import common_size
from irc.frontends.upstream.rules import property_of, require_types, yielded_by
from irc.frontends.upstream.tensor import as_buffer, as_new_buffer
from irc.index import Index

Point = dict[str, Index]
"""What stands for each axis of the source op."""

_SUBTRACTIONS = {"arith.subf": "addf", "arith.subi": "addi"}


@dataclass(frozen=True)
class _Update:
    """`combiner(out, term)`, or with `negated`, `combiner(out, -term)`."""

    combiner: str
    term: SSAValue
    negated: bool


def import_structured(op: Operation, builder: Builder) -> Sequence[SSAValue | None]:
    structure, body = structure_of(op), op.regions[0].block
    require_types(body.arg_types)
    require_types(op.operand_types if op.results else ())
    sizes = _axis_sizes(op, structure)
    if not op.results:
        _as_loops(op, structure, sizes, builder, structure.inputs + structure.outputs)
        return []
    orders = [_order_of(structure, number) for number in range(len(op.results))]
    axes = {None if order is None else frozenset(order) - {None} for order in orders}
    if fits_a_compute(body) and len(axes) == 1 and None not in axes:
        return _ComputeBuilder(op, structure, sizes, [o or [] for o in orders]).build(builder)
    return _through_buffers(op, structure, sizes, builder)


def _axis_sizes(op: Operation, structure: Structure) -> Point:
    """Requires the dimensions that an axis runs along to agree."""
    found: dict[str, list[Index]] = {axis: [] for axis in structure.axes}
    for operand, indices in zip(structure.inputs + structure.outputs, structure.maps, strict=True):
        for index, size in zip(indices, views.sizes_of(operand) if indices else (), strict=True):
            if index.variable is not None:
                found[index.variable].append(size)
    agreed = {axis: common_size(op, sizes) for axis, sizes in found.items()}
    return {axis: canonical(size) for axis, size in agreed.items()}


def _order_of(structure: Structure, output: int) -> list[str | None] | None:
    """The axis of each dimension of an output, if the op writes all of it through distinct axes.

    A dimension of size one that is written at 0 has no axis.
    """
    indices = structure.maps[len(structure.inputs) + output]
    order = []
    for index, size in zip(indices, shape_of(structure.outputs[output].type), strict=True):
        is_new_axis = index.variable is not None and index.variable not in order
        if not is_new_axis and (index, size) != (Index(), 1):
            return None
        order.append(index.variable)
    return order


def _clone(
    builder: Builder,
    ops: Iterable[Operation],
    values: dict[SSAValue, SSAValue],
    point: Sequence[Index],
) -> None:
    for op in ops:
        if op.name == "linalg.index":
            values[op.results[0]] = value_of(builder, point[property_of(op, "dim").value.data])
        else:
            builder.insert(op.clone(values))


class _ComputeBuilder:
    """Makes the compute of an op on tensors. An axis that the outputs lack is a reducing one."""

    def __init__(
        self, op: Operation, structure: Structure, sizes: Point, orders: Sequence[list[str | None]]
    ) -> None:
        self.op, self.structure, self.orders = op, structure, orders
        self.body: Block = op.regions[0].block
        self.outs = self.body.args[len(structure.inputs) :]
        self.yielded = yielded_by(op)
        self.sizes = sizes
        self.reducing = [axis for axis in structure.axes if axis not in orders[0]]
        self.kept = self._needed_outputs()

    def _needed_outputs(self) -> list[int]:
        """Without its unused position, PyTorch's `max` is a combiner and no longer a fold."""
        numbers = range(len(self.outs))
        kept = [n for n in numbers if self.op.results[n].first_use] or list(numbers)
        while True:
            _, used = slice_of(self.body, (self.yielded[n] for n in kept))
            needed = [n for n in numbers if n in kept or self.outs[n] in used]
            if needed == kept:
                return kept
            kept = needed

    def build(self, builder: Builder) -> list[SSAValue | None]:
        shape = dict(zip(self.sizes, build_shape(builder, self.sizes.values()), strict=True))
        order, axes = self.orders[self.kept[0]], dict[str, Size]()
        for axis in order:
            axes[axis or fresh_name("u", [*self.structure.axes, *axes])] = (
                shape[axis] if axis else 1
            )
        updates = self._updates() if self.reducing else None
        combiners = [update.combiner for update in updates or ()]
        stage = stage_for_structured(self.op, combiners if self.reducing else None)
        elements = [self.outs[n].type for n in self.kept]
        compute = builder.insert(ComputeOp(stage, axes, elements))
        inside = builder.inside(compute)
        point = {name: Index.of(axis) for name, axis in zip(axes, compute.axes, strict=True)}
        if self.reducing:
            reducing = {axis: shape[axis] for axis in self.reducing}
            inside.insert(YieldOp(self._reduce(inside, point, reducing, updates)))
        else:
            wanted = [self.yielded[n] for n in self.kept]
            inside.insert(YieldOp(self._scalars(inside, point, wanted, {})))
        results = dict(zip(self.kept, compute.results, strict=True))
        return [
            self._reordered(builder, results[n], order, n) if n in results else None
            for n in range(len(self.outs))
        ]

    def _updates(self) -> list[_Update] | None:
        """How each output is combined, or None if the op has to be a fold."""
        updates = []
        for number in self.kept:
            op, out = self.yielded[number].owner, self.outs[number]
            if not isinstance(op, Operation) or len(op.operands) != 2 or out not in op.operands:
                return None
            term = op.operands[op.operands[0] is out]
            if op.name in _SUBTRACTIONS and op.operands[0] is out:
                updates.append(_Update(_SUBTRACTIONS[op.name], term, negated=True))
            elif (combiner := op.name.removeprefix("arith.")) in COMBINERS:
                updates.append(_Update(combiner, term, negated=False))
            else:
                return None
        _, used = slice_of(self.body, (update.term for update in updates))
        return updates if used.isdisjoint(self.outs) else None

    def _reduce(
        self, builder: Builder, point: Point, axes: dict[str, Size], updates: list[_Update] | None
    ) -> Sequence[SSAValue]:
        initial = [self._element(builder, self.outs[n].index, point) for n in self.kept]
        combiners = [update.combiner for update in updates or ()]
        reduce = builder.insert(ReduceOp(axes, initial, combiners))
        inside = builder.inside(reduce)
        point = point | dict(zip(self.reducing, map(Index.of, reduce.axes), strict=True))
        if updates is None:
            running: dict[SSAValue, SSAValue] = {
                self.outs[n]: value for n, value in zip(self.kept, reduce.running, strict=True)
            }
            terms = self._scalars(inside, point, [self.yielded[n] for n in self.kept], running)
        else:
            terms = self._scalars(inside, point, [update.term for update in updates], {})
            pairs = zip(terms, updates, strict=True)
            terms = [_negate(inside, term, u.combiner) if u.negated else term for term, u in pairs]
        inside.insert(YieldOp(terms))
        return reduce.results

    def _scalars(
        self,
        builder: Builder,
        point: Point,
        wanted: Sequence[SSAValue],
        values: dict[SSAValue, SSAValue],
    ) -> list[SSAValue]:
        """Builds the part of the body that `wanted` needs, reading only what that uses."""
        ops, used = slice_of(self.body, wanted)
        for argument in self.body.args:
            if argument in used and argument not in values:
                values[argument] = self._element(builder, argument.index, point)
        _clone(builder, ops, values, [point[axis] for axis in self.structure.axes])
        return [values.get(value, value) for value in wanted]

    def _element(self, builder: Builder, number: int, point: Point) -> SSAValue:
        operand = self.op.operands[number]
        if not isinstance(operand.type, TensorType):
            return operand
        indices = [index.substitute(point) for index in self.structure.maps[number]]
        # A reduction reads even splat inputs, so that a convolution keeps its access pattern.
        keeps_read = self.reducing and number < len(self.structure.inputs)
        return (read if keeps_read else element_at)(builder, operand, indices)

    def _reordered(
        self, builder: Builder, value: SSAValue, order: list[str | None], output: int
    ) -> SSAValue:
        """`value`, whose axes are in `order`, with those of an output."""
        if (wanted := self.orders[output]) == order:
            return value

        def element(inside: Builder, indices: list[Index]) -> SSAValue:
            return read(inside, value, (indices[wanted.index(a)] if a else Index() for a in order))

        sizes = [self.sizes[axis] if axis else Index.of(1) for axis in wanted]
        return tabulate(builder, "transpose", value.type, sizes, element)


def _negate(builder: Builder, term: SSAValue, combiner: str) -> SSAValue:
    if combiner == "addf":
        return builder.value(scalar_op("arith.negf", [term]))
    minus_one = builder.value(scalar_constant(-1, term.type))
    return builder.value(scalar_op("arith.muli", [term, minus_one]))


def _through_buffers(
    op: Operation, structure: Structure, sizes: Point, builder: Builder
) -> list[SSAValue]:
    """For an op on tensors that scatters its results, or whose body has control flow."""
    inputs = [
        as_buffer(value, builder) if isinstance(value.type, TensorType) else value
        for value in structure.inputs
    ]
    outputs = [as_new_buffer(value, builder) for value in structure.outputs]
    _as_loops(op, structure, sizes, builder, inputs + outputs)
    return [builder.value(ToTensorOp(buffer)) for buffer in outputs]


def _as_loops(
    op: Operation,
    structure: Structure,
    sizes: Point,
    builder: Builder,
    operands: Sequence[SSAValue],
) -> None:
    """The op's loops in their own order, over `operands`, which are buffers and scalars."""
    inside, variables = loops.open_nest(builder, structure.axes, sizes.values())
    point = dict(zip(structure.axes, variables, strict=True))
    subscripts = [[index.substitute(point) for index in indices] for indices in structure.maps]
    body, values = op.regions[0].block, dict[SSAValue, SSAValue]()
    for argument, operand, indices in zip(body.args, operands, subscripts, strict=True):
        is_loaded = argument.first_use and isinstance(operand.type, MemRefType)
        values[argument] = views.load(inside, operand, indices) if is_loaded else operand
    _clone(inside, list(body.ops)[:-1], values, variables)
    for number, value in enumerate(yielded_by(op), len(structure.inputs)):
        views.store(inside, values.get(value, value), operands[number], subscripts[number])
