"""Lowering tensors to buffers, and computations to plain loop nests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from xdsl.dialects.builtin import MemRefType, TensorType
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.analysis.loops import owner_of
from irc.dialects.accel import leave_on_host, reason_for_host
from irc.dialects.affine import (
    AccumulateOp,
    AllocOp,
    DimOp,
    FromTensorOp,
    LoadOp,
    StageOp,
    StoreOp,
    ToTensorOp,
    ViewOp,
)
from irc.dialects.building import Builder, erase, replace
from irc.dialects.elements import ELEMENT_TYPES, element_of
from irc.dialects.functions import is_unordered
from irc.dialects.layout import InterleaveOp, LayoutOp
from irc.dialects.names import fresh_name
from irc.dialects.sizes import Dimension, declare_sizes, shape_like, sizes_of
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, ReshapeOp
from irc.index import Index
from irc.transforms.editing import body_of, build_nest, copy_ops, fresh_stage, named_ops
from irc.transforms.layouts import expand_layout, gather_sources, interleaving_of
from irc.transforms.simplify import simplify


def lower_to_loops(function: FuncOp) -> None:
    """Gives every tensor a buffer of its own. The function keeps its signature."""
    declare_sizes(function)
    for op in [op for op in function.walk() if isinstance(op, LayoutOp)]:
        expand_layout(op)
    for woven in [op for op in function.walk() if isinstance(op, InterleaveOp)]:
        gather_sources(woven)
    taken = {op.stage.data for op in named_ops(function)}
    for compute in [op for op in function.walk() if isinstance(op, ComputeOp)]:
        _ComputeLowering(compute, taken).run()
    buffers = _Buffers()
    for access in [op for op in function.walk() if isinstance(op, ReadOp | ReshapeOp)]:
        builder, source = Builder.before(access), buffers.of(access.operands[0], access)
        if isinstance(access, ReadOp):
            replace(access, [builder.value(LoadOp(source, access.indices, access.fallback))])
        else:
            view = builder.value(ViewOp(source, access.shape))
            replace(access, [builder.value(ToTensorOp(view))])
    if (returned := function.get_return_op()) is not None:
        _own_results(returned, buffers)
    simplify(function, keep_loops=True)


class _Buffers:
    """The buffer behind each tensor."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, SSAValue] = {}

    def of(self, tensor: SSAValue, user: Operation) -> SSAValue:
        owner = tensor.owner
        if isinstance(owner, ToTensorOp):
            return owner.source
        if tensor not in self._known:
            if isinstance(owner, Operation):
                builder = Builder.after(owner)
            else:
                first = next(op for op in owner.ops if not isinstance(op, DimOp))
                builder = Builder.before(first, user.location)
            self._known[tensor] = builder.value(FromTensorOp(tensor), tensor.name_hint)
        return self._known[tensor]


class _ComputeLowering:
    """A reduction becomes up to three stages: `name.init`, `name` and `name.finish`."""

    def __init__(self, compute: ComputeOp, taken: set[str]) -> None:
        self.compute, self.name, self.taken = compute, compute.stage.data, taken
        self.builder = Builder.before(compute)

    def run(self) -> None:
        compute, reduction = self.compute, self.compute.reduction
        if (woven := interleaving_of(compute)) is not None:
            self._define_patches(woven)
            return
        outputs = [self._alloc(value, self.name) for value in compute.yielded]
        if reduction is None:
            self._define(self.name, compute.yielded, outputs, {})
        elif compute.yielded == tuple(reduction.results) and not self._assertions():
            self._reduce(reduction, outputs)
        else:
            totals = [self._alloc(value, f"{self.name}.total") for value in reduction.results]
            self._reduce(reduction, totals)
            finish = self._part("finish")
            known = dict[SSAValue, SSAValue](zip(reduction.results, totals, strict=True))
            self._define(finish, compute.yielded, outputs, known)
        replace(compute, [self.builder.value(ToTensorOp(output)) for output in outputs])

    def _part(self, suffix: str) -> str:
        self.taken.add(name := fresh_name(f"{self.name}.{suffix}", self.taken))
        return name

    def _alloc(self, like: SSAValue, name: str) -> SSAValue:
        return self.builder.value(AllocOp(like.type, self.compute.shape), name)

    def _assertions(self) -> list[Operation]:
        return [op for op in body_of(self.compute) if isinstance(op, AssertOp)]

    def _nest(self, name: str, *more: ReduceOp) -> tuple[Builder, dict[SSAValue, Index]]:
        """A stage with a loop for each axis. Gives its inside, and the variable for each axis."""
        owners = (self.compute, *more)
        loops = [(n, [e]) for op in owners for n, e in zip(op.names, op.sizes, strict=True)]
        stage = self.builder.insert(StageOp(name))
        leave_on_host(stage, reason_for_host(self.compute))
        builder, variables = build_nest(self.builder.inside(stage), loops)
        return builder, dict(zip((a for op in owners for a in op.axes), variables, strict=True))

    def _define(
        self,
        name: str,
        values: Sequence[SSAValue],
        buffers: Sequence[SSAValue],
        known: Mapping[SSAValue, SSAValue],
        checks: bool = True,
    ) -> None:
        """A stage that stores `values` in `buffers`. `known` has the buffers of finished values."""
        builder, axes = self._nest(name)
        point = list(axes.values())
        loaded = {value: builder.value(LoadOp(buffer, point)) for value, buffer in known.items()}
        ops = self._needed_for(values, self._assertions() if checks else [])
        copies = copy_ops(ops, values, builder, {**axes, **loaded})
        for value, buffer in zip(copies, buffers, strict=True):
            builder.insert(StoreOp(value, buffer, point))

    def _define_patches(self, woven: InterleaveOp) -> None:
        """Each value is stored as soon as it is known, which frees its register."""
        compute, shape = self.compute, shape_like(self.builder, woven.result)
        buffer = self.builder.value(AllocOp(element_of(woven.result.type), shape), self.name)
        builder, axes = self._nest(self.name)
        builder.move(body_of(compute))  # There are hundreds, and a clone is slow.
        for axis, variable in axes.items():
            axis.replace_all_uses_with(variable.variables[0])
        places = product(*map(range, woven.factors))
        for value, place in zip(compute.yielded, places, strict=True):
            dims = zip(axes.values(), woven.factors, place, strict=True)
            is_local = isinstance(value.owner, Operation) and value.owner.parent is builder.block
            after = Builder.after(owner_of(value)) if is_local else builder
            after.insert(StoreOp(value, buffer, [axis * factor + n for axis, factor, n in dims]))
        replace(woven, [self.builder.value(ToTensorOp(buffer))])
        erase(compute)

    def _reduce(self, reduction: ReduceOp, totals: Sequence[SSAValue]) -> None:
        init = self._part("init")
        self._define(init, reduction.initial, totals, {}, checks=False)
        builder, axes = self._nest(self.name, reduction)
        point = [axes[axis] for axis in self.compute.axes]
        running: dict[SSAValue, SSAValue] = {
            argument: builder.value(LoadOp(total, point))
            for argument, total in zip(reduction.running, totals, strict=False)
        }
        used = [value for op in reduction.body.walk() for value in op.operands]
        ops = [*self._needed_for(used), *body_of(reduction)]
        terms = copy_ops(ops, reduction.yielded, builder, {**axes, **running})
        for number, (term, total) in enumerate(zip(terms, totals, strict=True)):
            if not reduction.combiners:
                builder.insert(StoreOp(term, total, point))
                continue
            combiner, unordered = reduction.combiners[number], is_unordered(reduction)
            builder.insert(AccumulateOp(combiner, term, total, point, unordered))

    def _needed_for(
        self, values: Iterable[SSAValue], effects: Sequence[Operation] = ()
    ) -> list[Operation]:
        """The ops of the outer body that give `values`, short of the reduction, and `effects`."""
        wanted, needed = set(values), []
        for op in reversed(body_of(self.compute)):
            if op in effects or not (isinstance(op, ReduceOp) or wanted.isdisjoint(op.results)):
                wanted.update(op.operands)
                needed.append(op)
        return needed[::-1]


def _own_results(returned: Operation, buffers: _Buffers) -> None:
    """Copies each result that is an argument, a constant or another result into a new buffer."""
    owned: set[SSAValue] = set()
    for number, value in enumerate(returned.operands):
        is_tensor = isinstance(value.type, TensorType)
        shaped = is_tensor or isinstance(value.type, MemRefType)
        sizes, element, root = sizes_of(value), element_of(value.type), root_of(value)
        is_foreign = any(isinstance(size.variable, Dimension) for size in sizes)
        if not shaped or element not in ELEMENT_TYPES or is_foreign:
            continue
        if isinstance(root.owner, AllocOp) and root not in owned:
            owned.add(root)
            continue
        source = buffers.of(value, returned) if is_tensor else value
        builder = Builder.before(returned)
        copy = builder.value(AllocOp(element, shape_like(builder, value)), "result")
        stage = builder.insert(StageOp(fresh_stage("copy", returned)))
        loops = [(f"d{dim}", [size]) for dim, size in enumerate(sizes)]
        inside, point = build_nest(builder.inside(stage), loops)
        inside.insert(StoreOp(inside.value(LoadOp(source, point)), copy, point))
        returned.operands[number] = builder.value(ToTensorOp(copy)) if is_tensor else copy
