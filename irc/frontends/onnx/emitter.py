"""What a rule builds the stages of its node with."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.cf import AssertOp
from xdsl.ir import Attribute, Block, Operation, Region

from irc.dialects.elements import INDEX, Array, dtype_of, tensor_constant
from irc.dialects.names import fresh_name
from irc.dialects.scalars import identity_of
from irc.dialects.tensor import ComputeOp, ReduceOp, ReshapeOp, YieldOp
from irc.frontends.builder.dtypes import OPERATIONS
from irc.frontends.onnx.folding import Folder
from irc.frontends.onnx.graph import Graph, Node, Shape
from irc.frontends.onnx.values import Cursor, Scalar, Subscripts, Tensor
from irc.frontends.onnx.weights import require_size
from irc.index import Index

Axes = Mapping[str, int]
Body = Callable[..., Scalar]
"""Takes one index for each axis."""

Rule = Callable[..., "Tensor | Sequence[Tensor]"]
"""Takes an `Emitter`, then a node's inputs by position and its attributes by name.

So its signature says which attributes it supports, and a `Literal` there which of their values.
"""

_LONGEST_NAME = 40


@dataclass
class Function:
    """What the nodes of one import share."""

    cursor: Cursor
    folder: Folder = field(default_factory=Folder)
    stages: set[str] = field(default_factory=set)

    def tensor(self, op: Operation) -> Tensor:
        return Tensor(self.cursor, self.cursor.builder.value(op))


class Emitter:
    def __init__(
        self, function: Function, node: Node, inline: Callable[[Graph], list[Tensor]]
    ) -> None:
        self._function, self._node, self.cursor = function, node, function.cursor
        self.opset, self.outputs, self.inline = node.opset, len(node.outputs), inline

    # Checks

    def require(self, condition: object, message: str) -> None:
        if not condition:
            raise self._node.error(message)

    def require_when_run(self, condition: Scalar, message: str) -> None:
        self.cursor.builder.insert(AssertOp(condition.value, f"{self._node}: {message}"))

    def wants(self, output: int) -> bool:
        return any(self._node.outputs[output : output + 1])

    def axis(self, axis: int, rank: int) -> int:
        self.require(-rank <= axis < rank, f"there is no axis {axis} at rank {rank}")
        return axis % rank

    def axes(self, axes: Iterable[int], rank: int) -> list[int]:
        found = [self.axis(axis, rank) for axis in axes]
        self.require(len(set(found)) == len(found), f"the axes {found} name one twice")
        return found

    def broadcast(self, *shapes: Shape) -> Shape:
        rank = max(map(len, shapes))
        columns = zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)
        sizes = [set(column) - {1} or {1} for column in columns]
        shown = " and ".join(str(list(shape)) for shape in shapes)
        self.require(all(len(each) == 1 for each in sizes), f"the shapes {shown} do not broadcast")
        return tuple(each.pop() for each in sizes)

    def require_broadcast(self, tensor: Tensor, shape: Shape) -> None:
        fits = self.broadcast(tensor.shape, shape) == shape
        self.require(fits, f"the shape {list(tensor.shape)} does not broadcast to {list(shape)}")

    # Values that are known at import

    def known(self, tensor: Tensor) -> Array | None:
        return self._function.folder.value_of(tensor.value)

    def array(self, tensor: Tensor, role: str) -> Array:
        if (array := self.known(tensor)) is None:
            raise self._node.error(
                f"its input '{role}' depends on run-time data, and irc needs it when it compiles"
            )
        return array

    def integers(self, given: Tensor | Sequence[int], role: str) -> list[int]:
        """An input, or the attribute that stood for it in an older opset."""
        if not isinstance(given, Tensor):
            return list(given)
        self.require(given.rank <= 1, f"its input '{role}' must be a list, got rank {given.rank}")
        return [int(each) for each in self.array(given, role).flat]

    def number(self, tensor: Tensor, role: str) -> float:
        number: float = self.array(self.single(tensor, role), role).item()
        return number

    def single(self, tensor: Tensor, role: str) -> Tensor:
        self.require(tensor.size == 1, f"its input '{role}' must be one value, not {tensor.size}")
        return self.reshape(tensor, ())

    # Tensors

    def constant(self, array: Array, element: Attribute) -> Tensor:
        return self.tensor(tensor_constant(array.astype(dtype_of(element)), element))

    def tensor(self, op: Operation) -> Tensor:
        return self._function.tensor(op)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        require_size(x.element, tuple(shape))
        return x if tuple(shape) == x.shape else self.tensor(ReshapeOp(x.value, shape))

    def compute(self, axes: Axes | Sequence[int], body: Body, part: str = "") -> Tensor:
        """One stage. `part` tells it from the node's others."""
        if not isinstance(axes, Mapping):
            axes = {f"d{number}": size for number, size in enumerate(axes)}
        block = Block(arg_types=[INDEX] * len(axes))
        with self.cursor.inside(block):
            result = body(*map(Index.of, block.args))
            self.cursor.builder.insert(YieldOp([result.value]))
        require_size(result.element, tuple(axes.values()))
        op = ComputeOp(self._stage_name(part), axes, [result.element])
        op.detach_region(0)
        op.add_region(Region(block))
        return self.tensor(op)

    def map(self, function: Callable[..., Scalar], *tensors: Tensor, part: str = "") -> Tensor:
        """Applies `function` to elements, with NumPy's broadcasting."""
        shape = self.broadcast(*(x.shape for x in tensors))

        def element(*indices: Index) -> Scalar:
            return function(*(x[stretched(x.shape, shape, indices)] for x in tensors))

        return self.compute(shape, element, part)

    def cast(self, x: Tensor, element: Attribute, part: str = "cast") -> Tensor:
        return x if x.element == element else self.map(lambda a: a.astype(element), x, part=part)

    def fill(self, shape: Sequence[int], number: float, element: Attribute) -> Tensor:
        return self.compute(shape, lambda *_: self.cursor.number(number, element))

    # Reductions, in the body of a stage

    def reduce(self, axes: Axes, operation: str, start: Scalar | Attribute, term: Body) -> Scalar:
        """Combines the terms by a row of `OPERATIONS`. A type as `start` stands for no value."""
        element = start.element if isinstance(start, Scalar) else start
        combiner = str(OPERATIONS[operation].on(element)).removeprefix("arith.")
        if not isinstance(start, Scalar):
            start = self.cursor.number(identity_of(combiner, element) or 0, element)
        if not axes:
            return start.apply(operation, term())
        op = self.cursor.builder.insert(ReduceOp(axes, [start.value], [combiner]))
        with self.cursor.inside(op.body.block):
            self.cursor.builder.insert(YieldOp([term(*map(Index.of, op.axes)).value]))
        return Scalar(self.cursor, op.results[0])

    def fold(
        self, axes: Axes, start: Sequence[Scalar], step: Callable[..., Sequence[Scalar]]
    ) -> list[Scalar]:
        """In row-major order, `step` takes the running values and the indices."""
        op = self.cursor.builder.insert(ReduceOp(axes, [each.value for each in start], []))
        with self.cursor.inside(op.body.block):
            running = [Scalar(self.cursor, value) for value in op.running]
            following = step(*running, *map(Index.of, op.axes))
            self.cursor.builder.insert(YieldOp([each.value for each in following]))
        return [Scalar(self.cursor, value) for value in op.results]

    def _stage_name(self, part: str) -> str:
        """The last words of the node's name, which say the most."""
        words = re.findall("[a-z0-9]+", self._node.name.lower())
        while words and (len("_".join(words)) > _LONGEST_NAME or words[0][0].isdigit()):
            del words[0]
        stem = "_".join(filter(None, [*(words or [self._node.operator.lower()]), part]))
        self._function.stages.add(name := fresh_name(stem, self._function.stages))
        return name


def stretched(shape: Sequence[int], whole: Sequence[int], indices: Subscripts) -> Subscripts:
    """The subscripts in a tensor of `shape` that is broadcast to `whole`."""
    skipped = len(whole) - len(shape)
    dims = zip(shape, whole[skipped:], indices[skipped:], strict=True)
    return [index if size == full else 0 for size, full, index in dims]


def replaced(indices: Sequence[Index], axis: int, *others: Index | int) -> Subscripts:
    return [*indices[:axis], *others, *indices[axis + 1 :]]


def resized(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])
