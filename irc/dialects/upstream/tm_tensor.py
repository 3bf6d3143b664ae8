"""torch-mlir's `tm_tensor`, which holds what PyTorch has and `linalg` cannot say."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Dialect, Operation

from irc.dialects.elements import element_of, is_float, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream.definition import (
    RECURSIVE,
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
    types_of,
)
from irc.dialects.upstream.shapes import require_element, require_shape
from irc.wording import counted


def _verify_operands(op: UpstreamOp, inputs: Sequence[int], outputs: int) -> None:
    got = len(op.group("inputs"))
    require(got in inputs, f"expected {' or '.join(map(str, inputs))} inputs, got {got}")
    require(len(op.group("outputs")) == outputs, f"expected {counted(outputs, 'output')}")
    require_types(op.result_types, types_of(op.group("outputs")), "the results")


def _dimension(op: UpstreamOp) -> int:
    dim: int = op.get("dimension").value.data
    type = op.operands[0].type
    require(0 <= dim < len(shape_of(type)), f"{type} has no dimension {dim}")
    return dim


def _scan(op: UpstreamOp) -> None:
    _verify_operands(op, [1], 2)
    (source, output, total), dim = op.operand_types, _dimension(op)
    shape, element = shape_of(source), element_of(source)
    require_shape(output, shape, "the output")
    require_shape(total, shape[:dim] + shape[dim + 1 :], "the accumulator")
    require_element(output, source, "the output")
    require_element(total, source, "the accumulator")
    op.verify_region([element, element], [element])


def _scatter(op: UpstreamOp) -> None:
    _verify_operands(op, [2], 1)
    (updates, indices, whole), dims = op.operand_types, op.integers("dimension_map")
    rank, element = len(shape_of(whole)), element_of(whole)
    require(1 <= len(shape_of(updates)) <= rank + 1, "the updates have the wrong rank")
    require(isinstance(element_of(indices), IntegerType), "the indices must be integers")
    require_shape(indices, [shape_of(updates)[0], len(dims)], "the indices")
    reached = {*dims, *range(rank + 1 - len(shape_of(updates)), rank)}
    require(reached == {*range(rank)} and len({*dims}) == len(dims), "the map does not fit")
    require_element(updates, whole, "the updates")
    op.verify_region([element, element], [element])


def _sort(op: UpstreamOp) -> None:
    _verify_operands(op, [0], max(1, len(op.operands)))
    _dimension(op)
    for type in op.operand_types:
        require_shape(type, shape_of(op.operands[0].type), "an output")
    op.verify_region([element_of(type) for type in op.operand_types for _ in range(2)], [i1])


def _attention(op: UpstreamOp) -> None:
    _verify_operands(op, [3, 4], 1)
    queries, keys, values, *masks, output = op.operand_types
    ranks = {len(shape_of(type)) for type in op.operand_types}
    require(len(ranks) == 1 and min(ranks) >= 2, "expected operands of one rank, 2 or more")
    require(is_float(queries), "expected floats")
    for type in (keys, values, output, *(mask for mask in masks if element_of(mask) != i1)):
        require_element(type, queries, "an operand")


def _op(
    name: str, properties: str, check: Callable[[UpstreamOp], None], regions: int = 1
) -> type[Operation]:
    fields = "inputs:tensor* outputs:tensor*", "result:tensor*", properties
    return define(f"tm_tensor.{name}", *fields, check, RECURSIVE, regions, "tm_tensor.yield")


TmTensor = Dialect(
    "tm_tensor",
    [
        _op("scan", "dimension:integer inclusive:integer", _scan),
        _op("scatter", "dimension_map:array unique_indices:integer", _scatter),
        _op("sort", "dimension:integer", _sort),
        _op("attention", "", _attention, regions=0),
        define("tm_tensor.yield", "values:any*", traits=TERMINATOR),
    ],
)
