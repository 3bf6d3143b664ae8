"""Products of matrices."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import mul

from xdsl.dialects.builtin import f64, i32
from xdsl.ir import Attribute

from irc.dialects.elements import is_float
from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.operators.reductions import widened
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index

Labels = Sequence[str]
"""The name of the axis that runs along each dimension of a tensor."""

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"


def _contract(
    node: Emitter,
    operands: Sequence[tuple[Tensor, Labels]],
    result: Labels,
    wide: Attribute | None = None,
) -> Tensor:
    """Sums products, in the type `wide`, over the axes that `result` lacks. A 1 broadcasts."""
    type = wide or operands[0][0].element
    sizes: dict[str, int] = {}
    shapes = " and ".join(str(list(x.shape)) for x, _ in operands)
    for x, labels in operands:
        for label, size in zip(labels, x.shape, strict=True):
            fits = 1 in (size, sizes.get(label, 1)) or size == sizes[label]
            node.require(fits, f"the shapes {shapes} do not fit together")
            sizes[label] = sizes.get(label, 1) if size == 1 else size
    summed = {label: size for label, size in sizes.items() if label not in result}

    def element(*outer: Index) -> Scalar:
        def term(*inner: Index) -> Scalar:
            at = dict(zip([*result, *summed], [*outer, *inner], strict=True))
            factors = (
                x[[at[a] if n == sizes[a] else 0 for a, n in zip(labels, x.shape, strict=True)]]
                for x, labels in operands
            )
            return reduce(mul, (factor.astype(type) for factor in factors))

        return node.reduce(summed, "add", type, term) if summed else term()

    return node.compute({label: sizes[label] for label in result}, element)


def _batch_labels(rank: int) -> list[str]:
    return ["b"] if rank == 1 else [f"b{number}" for number in range(rank)]


def _product(
    node: Emitter,
    a: Tensor,
    b: Tensor,
    rows: Labels = "ik",
    columns: Labels = "kj",
    wide: Attribute | None = None,
) -> Tensor:
    """NumPy's `matmul`, where `rows` and `columns` name the last two dimensions of each side."""
    problem = f"cannot multiply the shapes {list(a.shape)} and {list(b.shape)}"
    node.require(a.rank and b.rank, problem)
    batch = _batch_labels(max(a.rank, b.rank, 2) - 2)
    left = [*batch, *rows][-a.rank :] if a.rank > 1 else ["k"]
    right = [*batch, *columns][-b.rank :] if b.rank > 1 else ["k"]
    node.require(a.shape[left.index("k")] == b.shape[right.index("k")], problem)
    result = [*batch, *"i" * (a.rank > 1), *"j" * (b.rank > 1)]
    return _contract(node, [(a, left), (b, right)], result, wide)


def _matmul(node: Emitter, a: Tensor, b: Tensor) -> Tensor:
    return _product(node, a, b)


def less_zero_point(node: Emitter, x: Tensor, zero: Tensor | None, dim: int | None) -> Tensor:
    """In i32, unless there is nothing to subtract. A list has a zero point for each of `dim`."""
    if zero is None:
        return x
    if zero.size == 1 or dim is None:
        zero = node.single(zero, "zero_point")
    elif zero.rank == 1:
        zero = node.reshape(zero, [zero.size, *[1] * (x.rank - 1 - node.axis(dim, x.rank))])
    node.require_broadcast(zero, x.shape)
    if (known := node.known(zero)) is not None and not known.any():
        return x
    return node.map(lambda a, b: a.astype(i32) - b.astype(i32), x, zero, part="centred")


def _matmul_integer(
    node: Emitter, a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    a, b = less_zero_point(node, a, a_zero, -2), less_zero_point(node, b, b_zero, -1)
    return _product(node, a, b, wide=i32)


def _gemm(
    node: Emitter,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    are_matrices = b.rank == 2 and (a.rank == 2 or node.opset >= 29)
    node.require(are_matrices, f"expected matrices, got {list(a.shape)} and {list(b.shape)}")
    result = a.element
    if alpha != 1 or (c and beta != 1):  # Only the scaled terms need be in the type's range.
        a, b, c = widened(node, a), widened(node, b), c and widened(node, c)
    product = _product(node, a, b, "ki" if transA else "ik", "jk" if transB else "kj")
    if c:
        node.require_broadcast(c, product.shape)
    terms = [(product, alpha), *([(c, beta)] if c and beta else [])]
    is_exact = is_float(a.element) or all(f.is_integer() for _, f in terms)

    def element(*values: Scalar) -> Scalar:
        wide = [value if is_exact else value.astype(f64) for value in values]
        first, *rest = (x if f == 1 else x * f for x, (_, f) in zip(wide, terms, strict=True))
        return sum(rest, first).astype(result)

    if len(terms) == 1 and alpha == 1:
        return node.cast(product, result)
    return node.map(element, *(x for x, _ in terms), part="bias")


def _einsum(node: Emitter, *inputs: Tensor, equation: str) -> Tensor:
    problem = f"the equation {equation!r} does not fit its inputs"
    given, arrow, wanted = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    is_valid = all(re.fullmatch(_TERM, term) for term in (*terms, wanted))
    node.require(is_valid and len(terms) == len(inputs), problem)
    hidden = [x.rank - len(term.replace("...", "")) for x, term in zip(inputs, terms, strict=True)]
    batch = [f"b{number}" for number in range(max(hidden))]

    def labels(term: str, count: int) -> list[str]:
        before, dots, after = term.partition("...")
        node.require(count == 0 or (dots and count > 0), problem)
        return [*before, *batch[len(batch) - count :], *after]

    operands = list(zip(inputs, map(labels, terms, hidden), strict=True))
    uses = Counter(filter(str.isalpha, given))
    wanted = wanted if arrow else "..." + "".join(sorted(a for a in uses if uses[a] == 1))
    result = labels(wanted, len(batch) * ("..." in wanted))
    node.require(len({*result}) == len(result) and {*result} <= {*uses, *batch}, problem)
    return _contract(node, operands, result)


RULES: dict[str, Rule] = {
    "Einsum": _einsum,
    "Gemm": _gemm,
    "MatMul": _matmul,
    "MatMulInteger": _matmul_integer,
}
