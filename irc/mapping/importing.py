"""From a program to a `Workload`: after the graph passes, each computation is one layer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING

from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType, NameLoc, TensorType
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.analysis.loops import owner_of
from irc.api.job import start_job
from irc.api.models import is_bound_model
from irc.api.modules import Source
from irc.backends.signature import Signature
from irc.dialects.building import error_at, position_of
from irc.dialects.elements import is_dynamic, shape_of
from irc.dialects.functions import entry_of
from irc.dialects.names import fresh_name
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.tensor import ComputeOp, ReadOp, ReshapeOp
from irc.mapping.naming import axis_names, windows_of
from irc.mapping.workload import Access, Layer, Precision, Tensor, Workload
from irc.passes.lowering import LowerLayoutsPass
from irc.passes.manager import run_passes
from irc.passes.tensors import (
    DropDeadResultsPass,
    FoldConstantsPass,
    FoldScalesPass,
    FusePass,
    InlinePadsPass,
    ResolveSubscriptsPass,
)

if TYPE_CHECKING:
    from irc.frontends.onnx.graph import Graph, Node

_PASSES = (
    FoldConstantsPass(),
    DropDeadResultsPass(),
    ResolveSubscriptsPass(),
    LowerLayoutsPass(),
    # Before fusion, which would make a layer of a pad and what it pads.
    InlinePadsPass(),
    FusePass(),
    FoldScalesPass(),
    FoldConstantsPass(),
    InlinePadsPass(),
    FusePass(),
)


@dataclass(frozen=True)
class Program:
    """A workload, and the IR that gives it a meaning."""

    workload: Workload
    signature: Signature
    original: FuncOp
    """As it was imported."""
    function: FuncOp
    computes: Sequence[ComputeOp]
    """One for each layer."""
    values: Sequence[SSAValue]
    """One for each tensor."""


def import_program(source: Source, entry: str | None, precision: Precision) -> Program:
    job = start_job(source, "reference", entry, "fast")
    original = entry_of(job.module.clone(), job.signature.name)
    run_passes(job.module, _PASSES)
    function = job.function
    _require_mappable(function)
    computes = [op for op in function.body.block.ops if isinstance(op, ComputeOp)]
    if not computes:
        raise error_at(function, "there is no layer to map: the function computes no tensor")
    nodes = [*_nodes_in(source.model.graph)] if is_bound_model(source) else []  # type: ignore[union-attr]
    reader = _Reader(nodes, precision)
    for compute in computes:
        reader.add_layer(compute)
    workload = reader.finish(function)
    return Program(workload, job.signature, original, function, computes, [*reader.numbers])


def stored(tensor: SSAValue) -> SSAValue:
    """The tensor that holds the elements of `tensor`, which may be a reshape of it."""
    while isinstance(tensor.owner, ReshapeOp):
        tensor = tensor.owner.source
    return tensor


def _require_mappable(function: FuncOp) -> None:
    block = function.body.block
    for value in (*block.args, *(result for op in block.ops for result in op.results)):
        if isinstance(value.type, MemRefType):
            raise error_at(owner_of(value), f"irc-map maps tensors, and this uses a {value.type}")
        if isinstance(value.type, TensorType) and (
            is_dynamic(value.type) or 0 in shape_of(value.type)
        ):
            message = f"irc-map needs static sizes of 1 or more, and this has a {value.type}"
            raise error_at(owner_of(value), message)
    for op in block.ops:
        is_known = isinstance(op, ComputeOp | ReshapeOp | ReturnOp | arith.ConstantOp)
        if not is_known and op.name not in SCALAR_OPS:
            raise error_at(op, f"irc-map maps operations on whole tensors, which {op.name} is not")
        if isinstance(op, ComputeOp) and op.reduction and min(op.reduction.extents, default=1) < 1:
            raise error_at(op, "irc-map needs static sizes of 1 or more in a reduction")


def _nodes_in(graph: Graph) -> Iterator[Node]:
    for node in graph.nodes:
        yield node
        for branch in (value for value in node.attributes.values() if type(value) is type(graph)):
            yield from _nodes_in(branch)


class _Reader:
    def __init__(self, nodes: Sequence[Node], precision: Precision) -> None:
        self._nodes, self._precision = {node.location: node for node in nodes}, precision
        self._tensors: list[Tensor] = []
        self._layers: list[Layer] = []
        self.numbers: dict[SSAValue, int] = {}

    def add_layer(self, compute: ComputeOp) -> None:
        node, stage = self._node_of(compute), compute.stage.data
        name = fresh_name((node and node.name) or stage, [layer.name for layer in self._layers])
        precision = _precision(node.precisions if node else {}, self._precision)
        image, weights = self._main_reads(compute)
        names = axis_names(compute, image, weights, self._dimension_names(image))

        def access(read: ReadOp) -> Access:
            is_weight = read is weights or (read is not image and self._is_parameter(read, compute))
            bits = precision.weight if is_weight else precision.activation
            return Access(
                self._number(stored(read.tensor), name, bits),
                shape_of(read.tensor.type),
                tuple(index.substitute(names) for index in read.indices),
                "W" if is_weight else "I",
                is_main=read in (image, weights),
            )

        reads = tuple(map(access, compute.reads))
        extents = (*compute.extents, *(compute.reduction.extents if compute.reduction else ()))
        axes, rank = list(zip(names.values(), extents, strict=True)), len(compute.extents)
        outputs = tuple(self._number(each, name, precision.activation) for each in compute.results)
        self._layers.append(
            Layer(
                name,
                (node and node.name) or stage,
                node.operator if node else _operator(compute, image, weights),
                position_of(compute),
                dict(axes[:rank]),
                dict(axes[rank:]),
                reads,
                outputs,
                precision,
            )
        )

    def finish(self, function: FuncOp) -> Workload:
        returned = function.get_return_op()
        results = {self.numbers.get(stored(value)) for value in returned.operands if returned}  # type: ignore[union-attr]
        tensors = [replace(t, is_result=n in results) for n, t in enumerate(self._tensors)]
        names = {name for node in self._nodes.values() for name in (node.name, node.operator)}
        kept = {name for layer in self._layers for name in (layer.node, layer.operator)}
        return Workload(tensors, self._layers, frozenset(names - kept))

    def _node_of(self, op: Operation) -> Node | None:
        return self._nodes.get(op.location) if isinstance(op.location, NameLoc) else None

    def _number(self, value: SSAValue, layer: str, bits: int) -> int:
        if value not in self.numbers:
            is_output = isinstance(value.owner, ComputeOp)
            name = layer if is_output else f"{layer} weights"
            name = f"arg{value.index}" if isinstance(value, BlockArgument) else name
            name = fresh_name(name, [tensor.name for tensor in self._tensors])
            producer = len(self._layers) if is_output else None
            self.numbers[value] = len(self._tensors)
            self._tensors.append(Tensor(name, shape_of(value.type), bits, producer))
        return self.numbers[value]

    def _main_reads(self, compute: ComputeOp) -> tuple[ReadOp | None, ReadOp | None]:
        """The image and the weights: the two operands that the array is fed in every cycle."""

        def likeness_to_image(read: ReadOp) -> tuple[bool, bool, bool]:
            owner = stored(read.tensor).owner
            slides = bool(windows_of(compute, read))
            return not isinstance(owner, arith.ConstantOp), slides, isinstance(owner, ComputeOp)

        inner = [read for read in compute.reads if read.parent_op() is compute.reduction]
        ranked = sorted(inner or compute.reads, key=likeness_to_image, reverse=True)
        if not inner:
            ranked.sort(key=lambda read: self._is_parameter(read, compute))
        image, weights, *_ = *ranked, None, None
        return image, weights if inner else None

    def _is_parameter(self, read: ReadOp, compute: ComputeOp) -> bool:
        """Whether `read` takes a constant, or an argument that is broadcast as a bias is."""
        value = stored(read.tensor)
        if isinstance(value, BlockArgument):
            moving = {axis for axis in compute.axes if axis in read.variables}
            return len(moving) <= 1 and prod(shape_of(value.type)) < prod(compute.extents)
        return isinstance(value.owner, arith.ConstantOp)

    def _dimension_names(self, read: ReadOp | None) -> Sequence[str]:
        number = self.numbers.get(read.tensor) if read else None
        producer = None if number is None else self._tensors[number].producer
        return () if producer is None else [*self._layers[producer].parallel]


def _precision(stated: Mapping[str, int], default: Precision) -> Precision:
    keys = ("act_size", "weight_size", "output_size")
    return Precision(*map(stated.get, keys, default))


def _operator(compute: ComputeOp, image: ReadOp | None, weights: ReadOp | None) -> str:
    """What a mapping calls a layer that has no ONNX node."""
    if compute.reduction is None:
        return "Elementwise"
    if image is None or weights is None:
        return "Pool"
    return "Conv" if windows_of(compute, image) else "Gemm"
