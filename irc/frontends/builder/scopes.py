"""Emitting expressions into the three blocks of a stage: function, computation and reduction."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from xdsl.ir import SSAValue

from irc.dialects.building import Builder, location_at
from irc.dialects.names import fresh_name
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, YieldOp
from irc.errors import Error, Position, note
from irc.frontends.builder.expressions import Apply, Expr, Literal, Parameter, post_order
from irc.frontends.builder.folding import Folder, index_of
from irc.frontends.builder.reductions import Reduced, Reduction
from irc.frontends.builder.tensors import Computation, Read, Tensor
from irc.index import Index


class Scope:
    """One block, and the value that each expression has in it."""

    def __init__(self, builder: Builder, known: Mapping[Expr, SSAValue]) -> None:
        self.folder, self.known = Folder(builder), dict(known)

    def at(self, position: Position) -> Builder:
        """The builder, which now gives `position` to what it inserts."""
        self.folder.builder.location = location_at(position)
        return self.folder.builder

    def values(self, roots: Sequence[Expr]) -> list[SSAValue]:
        # What follows a reduction goes last, so that the other conditions can guard its reads.
        for node in sorted(post_order(roots, self._is_leaf), key=lambda node: node.reduces):
            if node not in self.known:
                self.at(node.position)
                self.known[node] = self._emit(node)
        return [self.known[root] for root in roots]

    def _is_leaf(self, node: Expr) -> bool:
        return node in self.known

    def _emit(self, node: Expr) -> SSAValue:
        if isinstance(node, Literal):
            return self.folder.constant(node.value, node.type)
        if isinstance(node, Apply):
            operands = [self.known[operand] for operand in node.operands]
            return self.folder.apply(node.op, operands, node.type, node.predicate)
        message = f"'{node}' is not an argument, nor by itself a dimension of one"
        raise Error(message, node.position)


class Body(Scope):
    """A scalar body. Sizes are left to the function, where the analyses see them as constants."""

    def __init__(
        self,
        builder: Builder,
        known: Mapping[Expr, SSAValue],
        function: Scope,
        tensors: Mapping[Tensor, SSAValue],
    ) -> None:
        super().__init__(builder, known)
        self._function, self._tensors, self._given = function, tensors, dict(known)
        self._reduction: tuple[Reduction, ReduceOp] | None = None

    def finish(self, results: Sequence[Expr], position: Position) -> None:
        values = self.values(results)
        self.at(position).insert(YieldOp(values))

    def _is_leaf(self, node: Expr) -> bool:
        return node in self.known or node.is_size

    def _emit(self, node: Expr) -> SSAValue:
        if node.is_size:
            return self.folder.index(index_of(*self._function.values([node])))
        if isinstance(node, Parameter):
            return self._function.values([node])[0]
        if isinstance(node, Read):
            tensor = self._tensors[node.tensor]
            indices = [index_of(self.known[subscript]) for subscript in node.operands]
            return self.folder.once((tensor, *indices), lambda: ReadOp(tensor, indices))
        if isinstance(node, Reduced):
            return self._reduce(node.reduction).results[node.number]
        return super()._emit(node)

    def _reduce(self, reduction: Reduction) -> ReduceOp:
        if self._reduction is not None:
            first, op = self._reduction
            if first is reduction:
                return op
            message = "a stage holds one reduction; give this one a compute of its own"
            raise Error(message, reduction.position, [note("here is the other", first.position)])
        compute = self.folder.builder.block.parent_op()
        assert isinstance(compute, ComputeOp)
        extents = sizes_in(self._function, (axis.extent for axis in reduction.axes))
        names = _distinct((axis.name for axis in reduction.axes), compute.names)
        initial = [self.known[value] for value in reduction.initial]
        op = ReduceOp(dict(zip(names, extents, strict=True)), initial, reduction.combiners)
        inside = self.folder.builder.inside(self.folder.builder.insert(op))
        self._reduction = reduction, op

        running = dict[Expr, SSAValue](zip(reduction.running, op.running, strict=False))
        body = Body(inside, self._given | running, self._function, self._tensors)
        for axis, counter in zip(reduction.axes, op.axes, strict=True):
            start = index_of(*body.values([axis.start]))
            body.known[axis] = body.folder.index(start + Index.of(counter))
        body.finish(reduction.terms, reduction.position)
        return op


def sizes_in(function: Scope, sizes: Iterable[int | Expr]) -> list[int | SSAValue]:
    """Sizes as the ops take them."""
    values = (size if isinstance(size, int) else function.values([size])[0] for size in sizes)
    return [v if isinstance(v, int) or index_of(v).terms else index_of(v).constant for v in values]


def emit_stage(
    computation: Computation, name: str, function: Scope, tensors: Mapping[Tensor, SSAValue]
) -> ComputeOp:
    names = _distinct(axis.name for axis in computation.axes)
    axes = dict(zip(names, sizes_in(function, computation.shape), strict=True))
    op = ComputeOp(name, axes, [value.type for value in computation.values])
    known = dict[Expr, SSAValue](zip(computation.axes, op.axes, strict=True))
    body = Body(function.at(computation.position).inside(op), known, function, tensors)
    body.finish(computation.values, computation.position)
    # Last, since its body has added the sizes that it uses to the function.
    return function.at(computation.position).insert(op)


def _distinct(names: Iterable[str], taken: Sequence[str] = ()) -> list[str]:
    found: list[str] = []
    for name in names:
        found.append(fresh_name(name, [*taken, *found]))
    return found
