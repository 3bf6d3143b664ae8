"""What xDSL's `arith` and `math` lack, and the ops that make an undefined value."""

from __future__ import annotations

from functools import cache
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerAttr, TensorType, VectorType, i1
from xdsl.ir import Attribute, Block, Dialect, Operation

from irc.dialects.elements import INDEX, element_of, is_float, shape_of
from irc.dialects.indexed import require
from irc.dialects.scalars import PREDICATES, ErfcOp, RemfOp
from irc.dialects.upstream.definition import UpstreamOp, define, require_types

CASTS = tuple(
    f"arith.{name}"
    for name in (
        *("bitcast", "index_cast", "index_castui", "fptosi", "fptoui", "sitofp", "uitofp"),
        *("extf", "truncf", "extsi", "extui", "trunci"),
    )
)
CLASSIFIERS = ("math.isnan", "math.isinf", "math.isfinite", "math.isnormal")

MISSING_PROPERTIES = {
    "builtin.module": ("sym_visibility",),
    "func.func": ("no_inline",),
    "func.call": ("no_inline", "arg_attrs", "res_attrs"),
    "arith.extf": ("fastmath",),
    "arith.truncf": ("roundingmode", "fastmath"),
    "arith.trunci": ("overflowFlags",),
    **{f"arith.{name}": ("isExact",) for name in ("divsi", "divui", "shrsi", "shrui")},
}
"""Properties that xDSL's classes refuse. They are held as attributes, which MLIR reads alike."""

_SCALAR_ONLY = {*CASTS, *PREDICATES, "arith.select"} - {"arith.index_castui"}


def with_element(type: Attribute, element: Attribute) -> Attribute:
    """A scalar, a tensor or a vector like `type`, of another element."""
    if isinstance(type, TensorType):
        return TensorType(element, type.shape, type.encoding)
    if isinstance(type, VectorType):
        return VectorType(element, type.shape, type.scalable_dims)
    return element


def class_for(op_class: type[Operation], result: Attribute) -> type[Operation]:
    """The class of an op with that result. Some of xDSL's take scalars only."""
    if op_class.name in _SCALAR_ONLY and isinstance(result, TensorType | VectorType):
        return _on_shapes(op_class)
    return op_class


def verify_scalar(op: Operation) -> None:
    """The rules for comparisons and float casts that xDSL's verifiers leave out."""
    types: list[Any] = [element_of(type) for type in (*op.operand_types, *op.result_types)]
    if op.name in PREDICATES:
        predicate = op.properties.get("predicate")
        known = range(len(PREDICATES[op.name]))
        require(
            isinstance(predicate, IntegerAttr) and predicate.value.data in known,
            "unknown predicate",
        )
        require(len({*op.operand_types}) == 1, "expected operands of one type")
    elif (
        op.name in ("arith.extf", "arith.truncf") and len(types) == 2 and all(map(is_float, types))
    ):
        narrow, wide = types if op.name == "arith.extf" else types[::-1]
        require(narrow.bitwidth < wide.bitwidth, f"{narrow} is not narrower than {wide}")


@cache
def _on_shapes(scalar: type[Operation]) -> type[Operation]:
    def verify_(op: Operation) -> None:
        require(len(op.results) == 1 and not op.regions, "expected one result and no region")
        result = op.results[0].type
        for position, type in enumerate(op.operand_types):
            if (op.name, position, type) != ("arith.select", 0, i1):
                require_types([type], [with_element(result, element_of(type))], "an operand")
        elements = Block(arg_types=map(element_of, op.operand_types)).args
        scalar.create(
            operands=elements, result_types=[element_of(result)], properties=op.properties
        ).verify_()

    return type(f"Shaped{scalar.__name__}", (scalar,), {"verify_": verify_})


def _uniform(op: UpstreamOp) -> None:
    require_types(op.operand_types, [op.results[0].type] * len(op.operands), "the operands")


def _sincos(op: UpstreamOp) -> None:
    require_types(op.result_types, [op.operands[0].type] * 2, "the results")


def _classifier(op: UpstreamOp) -> None:
    require_types(op.result_types, [with_element(op.operands[0].type, i1)], "the result")


def _index_cast(op: UpstreamOp) -> None:
    types = op.operands[0].type, op.results[0].type
    fits = [element_of(type) for type in types].count(INDEX) == 1 and not any(map(is_float, types))
    require(fits and shape_of(types[0]) == shape_of(types[1]), "expected an index and an integer")


_FLOATS = ("result:floats", "fastmath:any?", _uniform)

Arith = Dialect(
    "arith",
    [
        *arith.Arith.operations,
        RemfOp,
        define("arith.index_castui", "input:any", "result:any", "", _index_cast),
    ],
    list(arith.Arith.attributes),
)
Math = Dialect(
    "math",
    [
        *math.Math.operations,
        ErfcOp,
        define("math.sincos", "operand:floats", "sin:floats cos:floats", "fastmath:any?", _sincos),
        define("math.clampf", "value:floats min:floats max:floats", *_FLOATS),
        *(
            define(n, "operand:floats", "result:any", "fastmath:any?", _classifier)
            for n in CLASSIFIERS
        ),
    ],
)
LLVM = Dialect(
    "llvm", [define(f"llvm.mlir.{name}", "", "result:any") for name in ("undef", "poison")]
)
UB = Dialect("ub", [define("ub.poison", "", "result:any", "value:any?")])
