"""Upstream's `tensor`."""

from __future__ import annotations

from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, IntegerType, TensorType
from xdsl.ir import Dialect

from irc.dialects.elements import INDEX, element_of, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream import shapes
from irc.dialects.upstream.definition import (
    RECURSIVE,
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
)
from irc.dialects.upstream.shapes import (
    SLICE_OPERANDS,
    SLICE_PROPERTIES,
    require_element,
    require_shape,
)
from irc.wording import counted


def _total(sizes: tuple[int, ...]) -> int:
    return DYNAMIC_INDEX if DYNAMIC_INDEX in sizes else sum(sizes)


def _verify_generator(op: UpstreamOp) -> None:
    result = op.results[0].type
    op.verify_region([INDEX] * len(shape_of(result)), [element_of(result)])


def _generate(op: UpstreamOp) -> None:
    shapes.verify_sizes(op)
    _verify_generator(op)


def _pad(op: UpstreamOp) -> None:
    source, result = op.operands[0].type, op.results[0].type
    shape = shape_of(source)
    for side in ("low", "high"):
        count = len(op.mixed(f"static_{side}", side))
        require(count == len(shape), f"expected {len(shape)} {side} paddings, got {count}")
    parts = zip(op.integers("static_low"), shape, op.integers("static_high"), strict=True)
    require_shape(result, [_total(sizes) for sizes in parts], "the result")
    require_element(result, source, "the result")
    _verify_generator(op)


def _extract_slice(op: UpstreamOp) -> None:
    shapes.verify_slice(op, op.operands[0].type, op.results[0].type)


def _insert_slice(op: UpstreamOp) -> None:
    source, dest = op.operand_types[:2]
    shapes.verify_slice(op, dest, source)
    require_types(op.result_types, [dest] * len(op.results), "the result")


def _reshape(op: UpstreamOp) -> None:
    (source, sizes), result = op.operand_types, op.results[0].type
    require_element(result, source, "the result")
    is_list = len(shape_of(sizes)) == 1 and isinstance(element_of(sizes), IndexType | IntegerType)
    require(is_list, "expected the shape as a 1-D tensor of integers")
    if isinstance(result, TensorType):
        require_shape(sizes, [len(shape_of(result))], "the list of sizes")
        before, after = shape_of(source), shape_of(result)
        if isinstance(source, TensorType) and DYNAMIC_INDEX not in before + after:
            require(
                prod(before) == prod(after),
                f"expected {counted(prod(before), 'element')} in the result",
            )


def _concat(op: UpstreamOp) -> None:
    result, dim = op.results[0].type, op.get("dim").value.data
    shape = list(shape_of(result))
    require(op.operands, "expected an input")
    require(0 <= dim < len(shape), f"expected a dimension below {len(shape)}")
    shape[dim] = DYNAMIC_INDEX
    for type in op.operand_types:
        require_element(type, result, "each input")
        require_shape(type, shape, "each input")
    shape[dim] = _total(tuple(shape_of(type)[dim] for type in op.operand_types))
    require_shape(result, shape, "the result")


def _splat(op: UpstreamOp) -> None:
    shapes.verify_sizes(op)
    require_types(op.operand_types[:1], [element_of(op.results[0].type)], "the value")


def _from_elements(op: UpstreamOp) -> None:
    result, count = op.results[0].type, len(op.operands)
    require(DYNAMIC_INDEX not in shape_of(result), "expected a static shape")
    require(
        count == prod(shape_of(result)), f"expected {counted(prod(shape_of(result)), 'element')}"
    )
    require_types(op.operand_types, [element_of(result)] * count, "the elements")


_RESULT = "result:tensor"
_INSERTED = f"source:tensor dest:tensor {SLICE_OPERANDS}"
_GENERATOR = (RECURSIVE, 1, "tensor.yield")

Tensor = Dialect(
    "tensor",
    [
        define("tensor.yield", "values:any", traits=TERMINATOR),
        define("tensor.empty", "sizes:index*", _RESULT, "", shapes.verify_sizes),
        define("tensor.splat", "value:any sizes:index*", _RESULT, "", _splat),
        define("tensor.from_elements", "elements:any*", _RESULT, "", _from_elements),
        define("tensor.generate", "sizes:index*", _RESULT, "", _generate, *_GENERATOR),
        define(
            "tensor.pad",
            "source:tensor low:index* high:index*",
            _RESULT,
            "static_low:array static_high:array nofold:unit?",
            _pad,
            *_GENERATOR,
        ),
        define("tensor.dim", "source:any_tensor index:index", "result:index"),
        define("tensor.cast", "source:any_tensor", "result:any_tensor", "", shapes.verify_cast),
        define(
            "tensor.extract", "source:tensor indices:index*", "result:any", "", shapes.verify_read
        ),
        define(
            "tensor.insert",
            "value:any dest:tensor indices:index*",
            _RESULT,
            "",
            shapes.verify_write,
        ),
        define(
            "tensor.extract_slice",
            f"source:tensor {SLICE_OPERANDS}",
            _RESULT,
            SLICE_PROPERTIES,
            _extract_slice,
        ),
        define("tensor.insert_slice", _INSERTED, _RESULT, SLICE_PROPERTIES, _insert_slice),
        define("tensor.parallel_insert_slice", _INSERTED, "", SLICE_PROPERTIES, _insert_slice, ()),
        define(
            "tensor.collapse_shape",
            "source:tensor",
            _RESULT,
            "reassociation:groups",
            shapes.verify_collapse,
        ),
        define(
            "tensor.expand_shape",
            "source:tensor output_shape:index*",
            _RESULT,
            "reassociation:groups static_output_shape:array",
            shapes.verify_expand,
        ),
        define(
            "tensor.reshape", "source:any_tensor shape:tensor", "result:any_tensor", "", _reshape
        ),
        define("tensor.concat", "inputs:tensor*", _RESULT, "dim:integer", _concat),
    ],
)
