"""What each named `linalg` op means: its subscripts and its scalar body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import INDEX, is_float, scalar_constant
from irc.dialects.scalars import scalar_op

Formula = int | tuple[Any, ...]
"""A block argument by its position, where -1 is the output, or a function and its arguments."""


@dataclass(frozen=True)
class Named:
    """`subscripts` has a word for each operand, and there a letter for each dimension.

    A capital is a position plus its window: `H` is `h * stride + r * dilation`. A `-` is a scalar.
    An elementwise op, which takes any rank, has no subscripts.
    """

    inputs: int
    body: Formula
    subscripts: str = ""
    properties: str = ""


WINDOWS = {"d": "t", "h": "r", "w": "s"}
"""The axis that runs over the window, for each spatial axis."""

_FUNCTIONS: dict[str, tuple[str | None, str | None, str | None]] = {
    # The op for floats, for integers and for i1.
    "add": ("arith.addf", "arith.addi", "arith.ori"),
    "sub": ("arith.subf", "arith.subi", None),
    "mul": ("arith.mulf", "arith.muli", "arith.andi"),
    "div": ("arith.divf", "arith.divsi", None),
    "div_unsigned": (None, "arith.divui", None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": ("arith.maximumf", "arith.maxui", "arith.maxui"),
    "min_unsigned": ("arith.minimumf", "arith.minui", "arith.minui"),
    "powf": ("math.powf", None, None),
}
_MATH = ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")
_UNARY = {name: f"math.{name}" for name in _MATH} | {"abs": "math.absf", "negf": "arith.negf"}

ELEMENTWISE: dict[str, Named] = {
    **{name: Named(1, (name, 0)) for name in _UNARY},
    **{name: Named(2, (name, 0, 1)) for name in _FUNCTIONS},
    "reciprocal": Named(1, ("div", ("one",), 0)),
    "square": Named(1, ("mul", 0, 0)),
    "select": Named(3, ("select", 0, 1, 2)),
}
"""The kinds of `linalg.elementwise`."""

PRODUCT: Formula = ("add", -1, ("mul", ("cast", 0), ("cast", 1)))
_SHIFTED_PRODUCT: Formula = (
    "add",
    -1,
    ("mul", ("sub", ("cast", 0), ("cast", 2)), ("sub", ("cast", 1), ("cast", 3))),
)
_POOLS: dict[str, Formula] = {
    "sum": ("add", -1, ("cast", 0)),
    "max": ("max_signed", -1, ("cast", 0)),
    "min": ("min_signed", -1, ("cast", 0)),
    "max_unsigned": ("max_unsigned", -1, ("cast_unsigned", 0)),
    "min_unsigned": ("min_unsigned", -1, ("cast_unsigned", 0)),
}
_STRIDED = "strides:dense? dilations:dense?"
_REMAPPABLE = "indexing_maps:maps? cast:any?"

_CONVOLUTIONS = """conv_1d_nwc_wcf conv_1d_ncw_fcw conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
    conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q conv_3d_ncdhw_fcdhw depthwise_conv_1d_nwc_wc
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwcm
    depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwcm"""
_POOLINGS = {
    "nwc": tuple(_POOLS),
    "nhwc": tuple(_POOLS),
    "ndhwc": ("sum", "max", "min"),
    "ncw": ("sum", "max"),
    "nchw": ("sum", "max"),
}
_SLIDING = str.maketrans("dhw", "DHW")
_WINDOW = str.maketrans({**WINDOWS, "f": "k"})


def _convolution(name: str) -> Named:
    """Reads the layouts off the name."""
    image, weights = name.removesuffix("_q").split("_")[-2:]
    output = image.replace("c", "k") if "f" in weights else image + "m" * ("m" in weights)
    operands = f"{image.translate(_SLIDING)} {weights.translate(_WINDOW)}"
    if name.endswith("_q"):
        return Named(4, _SHIFTED_PRODUCT, f"{operands} - - {output}", _STRIDED)
    return Named(2, PRODUCT, f"{operands} {output}", _STRIDED)


def _pooling(layout: str, kind: str) -> Named:
    window = "".join(WINDOWS.get(letter, "") for letter in layout)
    return Named(2, _POOLS[kind], f"{layout.translate(_SLIDING)} {window} {layout}", _STRIDED)


_ROWS: dict[str, Named] = {
    **{
        kind.removesuffix("_signed"): row
        for kind, row in ELEMENTWISE.items()
        if kind not in ("max_unsigned", "min_unsigned")
    },
    "fill": Named(1, ("cast", 0)),
    "copy": Named(1, ("cast", 0), properties="cast:any?"),
    "dot": Named(2, PRODUCT, "k k -"),
    "matvec": Named(2, PRODUCT, "ik k i"),
    "vecmat": Named(2, PRODUCT, "k kj j"),
    "matmul": Named(2, PRODUCT, "ik kj ij", _REMAPPABLE),
    "batch_matvec": Named(2, PRODUCT, "bik bk bi"),
    "batch_vecmat": Named(2, PRODUCT, "bk bkj bj"),
    "batch_matmul": Named(2, PRODUCT, "bik bkj bij", _REMAPPABLE),
    "batch_reduce_matmul": Named(2, PRODUCT, "bik bkj ij", _REMAPPABLE),
    "quantized_matmul": Named(4, _SHIFTED_PRODUCT, "ik kj - - ij"),
    "quantized_batch_matmul": Named(4, _SHIFTED_PRODUCT, "bik bkj - - bij"),
    "mmt4d": Named(2, PRODUCT, "ikuz jkvz ijuv"),
    "batch_mmt4d": Named(2, PRODUCT, "bikuz bjkvz bijuv"),
    "conv_1d": Named(2, PRODUCT, "W s w"),
    "conv_2d": Named(2, PRODUCT, "HW rs hw"),
    "conv_3d": Named(2, PRODUCT, "DHW trs dhw"),
    **{name: _convolution(name) for name in _CONVOLUTIONS.split()},
    **{f"pooling_{at}_{kind}": _pooling(at, kind) for at in _POOLINGS for kind in _POOLINGS[at]},
}
NAMED = {f"linalg.{name}": row for name, row in _ROWS.items()}


def evaluate(formula: Formula, block: Block, unsigned: bool) -> SSAValue:
    """Adds the ops of `formula` to `block`. With `unsigned`, a plain cast is unsigned."""
    if isinstance(formula, int):
        return block.args[formula]
    function, *parts = formula
    values = [evaluate(part, block, unsigned) for part in parts]
    if function == "one":
        op: Any = scalar_constant(1, _checked_float(block.args[0].type, "reciprocal"))
    elif function in ("cast", "cast_unsigned"):
        before, after = values[0].type, block.args[-1].type
        if before == after:
            return values[0]
        op = scalar_op(_cast(before, after, unsigned or function != "cast"), values, after)
    else:
        op = scalar_op(_function(function, [value.type for value in values]), values)
    block.add_op(op)
    result: SSAValue = op.results[0]
    return result


def _function(function: str, types: Sequence[Attribute]) -> str:
    type = types[-1]
    if function in _UNARY:
        _checked_float(type, function)
        return _UNARY[function]
    if function == "select":
        name = "arith.select" if list(types) == [i1, type, type] else None
    elif types[0] == type and (is_float(type) or isinstance(type, IntegerType)):
        name = _FUNCTIONS[function][0 if is_float(type) else 2 if type == i1 else 1]
    else:
        name = None
    if name is None:
        raise VerifyException(f"'{function}' is not defined on ({', '.join(map(str, types))})")
    return name


def _checked_float(type: Attribute, function: str) -> Attribute:
    if not is_float(type):
        raise VerifyException(f"'{function}' is not defined on {type}")
    return type


def _cast(before: Any, after: Any, unsigned: bool) -> str:
    sign = "ui" if unsigned else "si"
    source, target = (
        "float" if is_float(type) else "integer" if isinstance(type, IntegerType) else type
        for type in (before, after)
    )
    if source == target and target in ("float", "integer") and before.bitwidth != after.bitwidth:
        wider, narrower = ("extf", "truncf") if source == "float" else (f"ext{sign}", "trunci")
        return f"arith.{wider if after.bitwidth > before.bitwidth else narrower}"
    casts: dict[tuple[Any, Any], str] = {
        ("float", "integer"): f"arith.fpto{sign}",
        ("integer", "float"): f"arith.{sign}tofp",
        (INDEX, "integer"): "arith.index_cast",
    }
    if (source, target) not in casts:
        raise VerifyException(f"there is no cast from {before} to {after}")
    return casts[source, target]
