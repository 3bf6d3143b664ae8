"""`arith` and `math` on whole tensors, and the scalar ops that irc spells in another way."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf

from xdsl.dialects.builtin import TensorType, bf16, f16, f32, f64, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import INDEX, dtype_of, element_of, scalar_constant
from irc.dialects.scalars import SCALAR_OPS, scalar_op
from irc.dialects.terms import Term
from irc.frontends.upstream.computes import element_at, tabulate
from irc.frontends.upstream.indices import integer_of
from irc.frontends.upstream.names import stage_for_op
from irc.frontends.upstream.requirements import common_shape
from irc.frontends.upstream.rules import Rule, require_scalars, require_types
from irc.frontends.upstream.views import sizes_of
from irc.index import Index

Formula = Callable[..., SSAValue]
"""Takes a builder, the result's type and the scalar operands."""

_LOWEST_EXPONENTS: dict[Attribute, int] = {f16: -14, bf16: -126, f32: -126, f64: -1022}


def _elementwise(op: Operation, builder: Builder) -> list[SSAValue]:
    (type,) = op.result_types
    require_types([*op.operand_types, type])
    if not isinstance(type, TensorType):
        require_scalars([type], "gives")

    def element(inside: Builder, indices: list[Index]) -> SSAValue:
        operands = [
            element_at(inside, value, indices) if isinstance(value.type, TensorType) else value
            for value in op.operands
        ]
        scalar = SCALAR_OPS.get(op.name, op.__class__).create(
            operands=operands, result_types=[element_of(type)], properties=dict(op.properties)
        )
        scalar.attributes.update(op.attributes)
        return inside.value(scalar)

    tensors = [value for value in op.operands if isinstance(value.type, TensorType)]
    sizes = common_shape(op, map(sizes_of, tensors))
    return [tabulate(builder, stage_for_op(op), type, sizes, element)]


def _spelled_out(formula: Formula, op: Operation, builder: Builder) -> list[SSAValue]:
    if isinstance(op.result_types[0], TensorType):
        return _elementwise(op, builder)
    require_scalars([*op.operand_types, *op.result_types], "works on")
    return [formula(builder, op.result_types[0], *op.operands)]


def _index_castui(builder: Builder, type: Attribute, x: SSAValue) -> SSAValue:
    if x.type not in (INDEX, i64):
        x = builder.value(scalar_op("arith.extui", [x], i64))
    return builder.value(scalar_op("arith.index_cast", [x], type))


def _against_infinity(predicate: str, builder: Builder, type: Attribute, x: SSAValue) -> SSAValue:
    pair = [builder.value(scalar_op("math.absf", [x])), builder.value(scalar_constant(inf, x.type))]
    return builder.value(scalar_op("arith.cmpf", pair, predicate=predicate))


def _is_normal(builder: Builder, type: Attribute, x: SSAValue) -> SSAValue:
    size = Term(builder, x).apply("math.absf")
    is_large = size.compare("oge", 2.0 ** _LOWEST_EXPONENTS[x.type])
    return (is_large & size.compare("olt", inf)).value


def _integer_power(builder: Builder, type: Attribute, x: SSAValue, y: SSAValue) -> SSAValue:
    """Squares and multiplies. Only 1 and -1 have a negative power other than 0."""
    base, exponent, known = Term(builder, x), Term(builder, y), integer_of(y)
    width = 1 if type == i1 else 8 * dtype_of(type).itemsize
    power, square = base.like(1), base
    for bit in range(width if known is None or known < 0 else known.bit_length()):
        is_set = (exponent & (1 << bit)).compare("ne", 0)
        power, square = power.unless(is_set, power * square), square * square
    is_fraction = base.apply("math.absi").compare("ne", 1)
    return power.unless(is_fraction & exponent.compare("slt", 0), 0).value


def _sine_and_cosine(op: Operation, builder: Builder) -> list[SSAValue]:
    require_types(op.operand_types)
    return [builder.value(scalar_op(name, op.operands)) for name in ("math.sin", "math.cos")]


def _clamp(
    builder: Builder, type: Attribute, x: SSAValue, low: SSAValue, high: SSAValue
) -> SSAValue:
    capped = builder.value(scalar_op("arith.minimumf", [x, high]))
    return builder.value(scalar_op("arith.maximumf", [capped, low]))


def _undefined(op: Operation, builder: Builder) -> list[SSAValue]:
    require_scalars(op.result_types, "gives")
    return [builder.value(scalar_constant(0, type)) for type in op.result_types]


_FORMULAS: dict[str, Formula] = {
    "arith.index_castui": _index_castui,
    "math.clampf": _clamp,
    "math.ipowi": _integer_power,
    "math.isnormal": _is_normal,
    "math.isfinite": partial(_against_infinity, "olt"),
    "math.isinf": partial(_against_infinity, "oeq"),
    "math.isnan": partial(_against_infinity, "uno"),
}

RULES: dict[str, Rule] = {
    **dict.fromkeys(SCALAR_OPS, _elementwise),
    **{name: partial(_spelled_out, formula) for name, formula in _FORMULAS.items()},
    "math.sincos": _sine_and_cosine,
    **dict.fromkeys(["llvm.mlir.undef", "llvm.mlir.poison", "ub.poison"], _undefined),
}
