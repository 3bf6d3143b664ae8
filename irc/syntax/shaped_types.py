"""Builds tensor, memref and vector types from their parts, or raises ValueError."""

from __future__ import annotations

import re
from typing import Any

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, NoneAttr
from xdsl.ir import Attribute

from irc.dialects.elements import INDEX
from irc.dialects.upstream.maps import projection
from irc.syntax.literals import integer_of
from irc.syntax.tokens import Cursor


def read_strides(text: Cursor) -> Attribute:
    def size(text: Cursor) -> int | None:
        return None if text.accept("?") else text.integer()

    strides = text.list_in("[", size)
    if not text.accept(","):
        return builtin.StridedLayoutAttr(strides)
    text.expect("offset", ":")
    return builtin.StridedLayoutAttr(strides, size(text))


def shaped_type(opener: str, element: Attribute, more: list[Attribute]) -> Attribute:
    """The type that starts with `opener`, such as `tensor<4x?x`. `more` follows its element."""
    kind, sizes = opener[:6], re.findall(r"\[?[0-9]+\]?|[?*]", opener)
    if isinstance(element, builtin.TensorType | builtin.FunctionType | builtin.TupleType):
        raise ValueError(f"a {kind} cannot hold elements of {element}")
    if sizes == ["*"] and kind != "vector":
        if kind == "memref":
            return builtin.UnrankedMemRefType(element, _memory_space(more))
        _at_most(0, more)
        return builtin.UnrankedTensorType(element)
    for size in sizes:
        if size[0] in ("?*" if kind == "vector" else "[*"):
            raise ValueError(f"a {kind} cannot have the size '{size}' here")
    shape = [DYNAMIC_INDEX if n == "?" else integer_of(n.strip("[]"), INDEX) for n in sizes]
    if kind == "vector":
        _at_most(0, more)
        scalable = ArrayAttr(builtin.IntegerAttr.from_bool(size[0] == "[") for size in sizes)
        return builtin.VectorType(element, shape, scalable)
    if kind == "tensor":
        return builtin.TensorType(element, shape, *_at_most(1, more))
    if more and isinstance(more[0], builtin.MemRefLayoutAttr):
        layout = _layout(more[0], len(shape))
        return builtin.MemRefType(element, shape, layout, _memory_space(more[1:]))
    return builtin.MemRefType(element, shape, NoneAttr(), _memory_space(more))


def _at_most(count: int, parameters: list[Attribute]) -> list[Attribute]:
    if len(parameters) > count:
        raise ValueError(f"unexpected {parameters[count]} in this type")
    return parameters


def _layout(layout: Any, rank: int) -> Any:
    """The identity map is the same as no layout, as it is to MLIR."""
    is_map = isinstance(layout, builtin.AffineMapAttr)
    if (found := layout.data.num_dims if is_map else len(layout.strides)) != rank:
        raise ValueError(f"expected a layout of rank {rank}, got {found}")
    return NoneAttr() if layout == projection(rank, range(rank)) else layout


def _memory_space(parameters: list[Attribute]) -> Attribute:
    """Space 0 is the same as none."""
    (space,) = _at_most(1, parameters) or [NoneAttr()]
    return NoneAttr() if isinstance(space, builtin.IntegerAttr) and not space.value.data else space
