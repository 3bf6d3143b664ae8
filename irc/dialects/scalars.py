"""The `arith` and `math` ops that irc compiles, and the combiners among them."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, nan
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i1
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.traits import Pure

from irc.dialects.elements import dtype_of, is_float

_ARITH = """addf subf mulf divf remf negf maximumf minimumf maxnumf minnumf addi subi muli divsi
    divui floordivsi ceildivsi ceildivui remsi remui maxsi minsi maxui minui andi ori xori shli
    shrsi shrui cmpf cmpi select bitcast index_cast fptosi fptoui sitofp uitofp extf truncf trunci
    extsi extui"""
_MATH = """absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh ctlz cttz
    ctpop erf erfc exp exp2 expm1 floor fma fpowi log log10 log1p log2 powf round roundeven rsqrt
    sin sinh sqrt tan tanh trunc"""
_NAMES = {f"arith.{name}" for name in _ARITH.split()} | {f"math.{name}" for name in _MATH.split()}


@irdl_op_definition
class RemfOp(arith.FloatingPointLikeBinaryOperation):
    name = "arith.remf"
    traits = traits_def(Pure())


@irdl_op_definition
class ErfcOp(math.FloatingPointLikeUnaryMathOperation):
    name = "math.erfc"
    traits = traits_def(Pure())


_KNOWN: list[type[Operation]] = [*arith.Arith.operations, RemfOp, *math.Math.operations, ErfcOp]
SCALAR_OPS = {op.name: op for op in _KNOWN if op.name in _NAMES}
"""Pure functions of scalars, by name. Every back end gives each of them a meaning."""

PREDICATES: dict[str, Sequence[str]] = {
    "arith.cmpf": arith.CMPF_COMPARISON_OPERATIONS,
    "arith.cmpi": arith.CMPI_COMPARISON_OPERATIONS,
}

_FLOAT_IDENTITIES = {
    "addf": -0.0, "mulf": 1.0, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan,
}  # fmt: skip
_INTEGER_IDENTITIES = {
    "addi": 0,
    "muli": 1,
    "andi": -1,
    "ori": 0,
    "xori": 0,
    "maxui": 0,
    "minui": -1,
}

COMBINERS = (*_FLOAT_IDENTITIES, *_INTEGER_IDENTITIES, "maxsi", "minsi")
"""The `arith` ops that commute and associate, up to rounding."""


def combiner_fits(combiner: str, type: Attribute) -> bool:
    return combiner in COMBINERS and (combiner in _FLOAT_IDENTITIES) == is_float(type)


def combiner_rounds(combiner: str) -> bool:
    """Whether the order in which `combiner` is applied can change the result."""
    return combiner in ("addf", "mulf")


def identity_of(combiner: str, type: Attribute) -> float:
    """The value that `combiner` ignores."""
    if combiner in ("maxsi", "minsi"):
        half = 1 if type == i1 else 1 << (8 * dtype_of(type).itemsize - 1)
        return -half if combiner == "maxsi" else half - 1
    return (_FLOAT_IDENTITIES | _INTEGER_IDENTITIES)[combiner]


def scalar_op(
    name: str,
    operands: Sequence[SSAValue],
    type: Attribute | None = None,
    predicate: str | None = None,
) -> Operation:
    """The op called `name`. Its result has the type of its last operand, unless `type` is given."""
    properties: dict[str, Any] = {}
    if predicate is not None:
        properties["predicate"] = IntegerAttr(PREDICATES[name].index(predicate), 64)
    type = type or (operands[-1].type if predicate is None else i1)
    return SCALAR_OPS[name].create(operands=operands, result_types=[type], properties=properties)


def predicate_of(op: Operation) -> str | None:
    """The name of a comparison's predicate."""
    predicate = op.properties.get("predicate")
    if isinstance(predicate, IntegerAttr):
        return PREDICATES[op.name][predicate.value.data]
    return predicate.data if isinstance(predicate, StringAttr) else None
