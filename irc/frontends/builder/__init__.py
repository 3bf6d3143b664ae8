"""Tensor expressions in Python, which `build` turns into `irc_tensor` IR.

a, b = placeholder((64, 32), name="a"), placeholder((32, 16), name="b")
k = reduce_axis(32, "k")
c = compute((64, 16), lambda i, j: sum(a[i, k] * b[k, j], k), name="c")
kernel = irc.compile(build([a, b], c))
"""

from irc.frontends.builder.expressions import Expr, scalar, size
from irc.frontends.builder.functions import (
    cast,
    ceil,
    cos,
    erf,
    exp,
    floor,
    highest,
    if_then_else,
    log,
    lowest,
    maximum,
    minimum,
    rint,
    rsqrt,
    sin,
    sqrt,
    tanh,
    where,
)
from irc.frontends.builder.module import build
from irc.frontends.builder.reductions import (
    ReduceAxis,
    Reducer,
    all,
    any,
    max,
    min,
    product,
    reduce_axis,
    sum,
)
from irc.frontends.builder.tensors import Tensor, compute, constant, placeholder

__all__ = [
    "Expr", "ReduceAxis", "Reducer", "Tensor", "all", "any", "build", "cast", "ceil", "compute",
    "constant", "cos", "erf", "exp", "floor", "highest", "if_then_else", "log", "lowest", "max",
    "maximum", "min", "minimum", "placeholder", "product", "reduce_axis", "rint", "rsqrt", "scalar",
    "sin", "size", "sqrt", "sum", "tanh", "where",
]  # fmt: skip
