"""The checks that ops on tensors share with their counterparts on memrefs."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, ShapedType
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import element_of, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream.attributes import integers_of
from irc.dialects.upstream.definition import UpstreamOp, require_types
from irc.wording import counted

SLICE_OPERANDS = "offsets:index* sizes:index* strides:index*"
SLICE_PROPERTIES = "static_offsets:array static_sizes:array static_strides:array"


def shape_text(shape: Sequence[int]) -> str:
    return f"[{', '.join('?' if size == DYNAMIC_INDEX else str(size) for size in shape)}]"


def require_shape(type: Attribute, expected: Sequence[int], what: str) -> None:
    """A dynamic size agrees with any other."""
    shape = shape_of(type)
    if len(shape) != len(expected) or any(
        a != b and DYNAMIC_INDEX not in (a, b) for a, b in zip(shape, expected, strict=True)
    ):
        raise VerifyException(f"expected {what} to have shape {shape_text(expected)}, got {type}")


def require_element(type: Any, like: Any, what: str) -> None:
    if type.element_type != like.element_type:
        raise VerifyException(f"expected {what} to hold {like.element_type}, got {type}")


def require_like(type: Attribute, like: Attribute, what: str) -> None:
    """The same elements and, if both are ranked, shapes that agree."""
    require_element(type, like, what)
    if isinstance(type, ShapedType) and isinstance(like, ShapedType):
        require_shape(type, shape_of(like), what)


def require_subscripts(type: Attribute, count: int) -> None:
    if count != (rank := len(shape_of(type))):
        raise VerifyException(f"expected {counted(rank, 'subscript')} for {type}, got {count}")


def verify_read(op: UpstreamOp) -> None:
    source = op.operands[0].type
    require_subscripts(source, len(op.operands) - 1)
    require_types(op.result_types, [element_of(source)], "the result")


def verify_write(op: UpstreamOp) -> None:
    value, dest = op.operand_types[:2]
    require_subscripts(dest, len(op.operands) - 2)
    require_types([value], [element_of(dest)], "the value")
    require_types(op.result_types, [dest] * len(op.results), "the result")


def verify_sizes(op: UpstreamOp) -> None:
    expected, got = shape_of(op.results[0].type).count(DYNAMIC_INDEX), len(op.group("sizes"))
    require(expected == got, f"expected {expected} dynamic sizes, got {got}")


def verify_cast(op: UpstreamOp) -> None:
    require_like(op.results[0].type, op.operands[0].type, "the result")


def verify_slice(op: UpstreamOp, whole: Attribute, part: Attribute) -> None:
    shape = shape_of(whole)
    for name in ("offsets", "sizes", "strides"):
        count = len(op.mixed(f"static_{name}", name))
        require(count == len(shape), f"expected {len(shape)} {name}, got {count}")
    offsets, sizes, strides = (op.integers(f"static_{n}") for n in ("offsets", "sizes", "strides"))
    for dim, numbers in enumerate(zip(offsets, sizes, strides, shape, strict=True)):
        offset, size, stride, extent = numbers
        require(all(n >= 0 or n == DYNAMIC_INDEX for n in (offset, size)), "a slice is negative")
        if DYNAMIC_INDEX not in numbers and size:
            last = offset + (size - 1) * stride
            reach = f"the slice runs from {offset} to {last} in dimension {dim}"
            require(offset < extent and 0 <= last < extent, f"{reach}, whose size is {extent}")
    require_element(part, whole, "the slice")
    # The slice's type may leave out dimensions of size one.
    remaining = list(shape_of(part))
    for size in sizes:
        if remaining[:1] == [size]:
            remaining.pop(0)
        elif size != 1:
            remaining.append(size)
            break
    if remaining:
        raise VerifyException(f"expected the slice to have shape {shape_text(sizes)}, got {part}")


def verify_collapse(op: UpstreamOp) -> None:
    _verify_reassociation(op, op.operands[0].type, op.results[0].type)


def verify_expand(op: UpstreamOp) -> None:
    op.mixed("static_output_shape", "output_shape")
    require_shape(op.results[0].type, op.integers("static_output_shape"), "the result")
    _verify_reassociation(op, op.results[0].type, op.operands[0].type)


def _verify_reassociation(op: UpstreamOp, expanded: Attribute, collapsed: Attribute) -> None:
    groups, shape = [integers_of(group) for group in op.get("reassociation")], shape_of(expanded)
    require_element(op.results[0].type, op.operands[0].type, "the result")
    if groups:
        dims = [dim for group in groups for dim in group]
        fits = all(groups) and dims == list(range(len(shape)))
        require(fits, f"expected the groups to list {counted(len(shape), 'dimension')} in order")
    else:
        require({*shape} <= {1}, "only dimensions of size 1 collapse to rank 0")
    parts = [[shape[dim] for dim in group] for group in groups]
    expected = [DYNAMIC_INDEX if DYNAMIC_INDEX in sizes else prod(sizes) for sizes in parts]
    require_shape(collapsed, expected, "the collapsed type")
