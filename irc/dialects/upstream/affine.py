"""Upstream's `affine`."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Dialect

from irc.dialects.elements import INDEX, element_of
from irc.dialects.indexed import require
from irc.dialects.upstream.definition import (
    RECURSIVE,
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
    types_of,
)
from irc.dialects.upstream.memref import READS, WRITES
from irc.dialects.upstream.scf import verify_branches
from irc.dialects.upstream.shapes import require_subscripts
from irc.wording import counted

REDUCTIONS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"),
    *("minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"),
)
"""The kinds of reduction of `affine.parallel`. Its `reductions` holds positions in this list."""


def arity(attribute: Any) -> int:
    """How many operands a map or a set takes."""
    return int(attribute.data.num_dims + attribute.data.num_symbols)


def _applied(op: UpstreamOp, name: str = "map", group: str = "indices") -> Any:
    expected, got = arity(op.get(name)), len(op.group(group))
    require(expected == got, f"expected {counted(expected, 'operand')} for '{name}', got {got}")
    return op.get(name).data


def _apply(op: UpstreamOp) -> None:
    require(len(_applied(op).results) == 1, "expected a map with one result")


def _extremum(op: UpstreamOp) -> None:
    require(_applied(op).results, "expected a map with a result")


def _load(op: UpstreamOp) -> None:
    source = op.operands[0].type
    require_subscripts(source, len(_applied(op).results))
    require_types(op.result_types, [element_of(source)], "the result")


def _store(op: UpstreamOp) -> None:
    value, dest = op.operand_types[:2]
    require_subscripts(dest, len(_applied(op).results))
    require_types([value], [element_of(dest)], "the value")


def _for(op: UpstreamOp) -> None:
    for side in ("lower", "upper"):
        require(_applied(op, f"{side}BoundMap", side).results, f"the {side} bound is missing")
    require(op.get("step").value.data > 0, "the step must be positive")
    require_types(types_of(op.group("initial")), op.result_types, "the initial values")
    op.verify_region([INDEX, *op.result_types], op.result_types)


def _if(op: UpstreamOp) -> None:
    _applied(op, "condition")
    verify_branches(op)


def _parallel(op: UpstreamOp) -> None:
    steps, kinds = op.integers("steps"), op.integers("reductions")
    require(all(step > 0 for step in steps), "each step must be positive")
    for side in ("lower", "upper"):
        groups, bounds = op.integers(f"{side}BoundsGroups"), op.get(f"{side}BoundsMap").data.results
        fits = len(groups) == len(steps) and sum(groups) == len(bounds)
        require(fits and all(n > 0 for n in groups), f"expected {len(steps)} {side} bounds")
    count = arity(op.get("lowerBoundsMap")) + arity(op.get("upperBoundsMap"))
    require(
        count == len(op.operands), f"expected {counted(count, 'operand')}, got {len(op.operands)}"
    )
    require(len(kinds) == len(op.results), "expected a reduction for each result")
    require(all(0 <= kind < len(REDUCTIONS) for kind in kinds), "unknown kind of reduction")
    op.verify_region([INDEX] * len(steps), op.result_types)


_INDICES = "indices:index*"

Affine = Dialect(
    "affine",
    [
        define("affine.yield", "values:any*", traits=TERMINATOR),
        define("affine.apply", _INDICES, "result:index", "map:map", _apply),
        define("affine.min", _INDICES, "result:index", "map:map", _extremum),
        define("affine.max", _INDICES, "result:index", "map:map", _extremum),
        define("affine.load", f"source:memref {_INDICES}", "result:any", "map:map", _load, READS),
        define("affine.store", f"value:any dest:memref {_INDICES}", "", "map:map", _store, WRITES),
        define(
            "affine.for",
            "lower:index* upper:index* initial:any*",
            "result:any*",
            "lowerBoundMap:map upperBoundMap:map step:integer",
            _for,
            RECURSIVE,
            1,
            "affine.yield",
        ),
        define(
            "affine.if", _INDICES, "result:any*", "condition:set", _if, RECURSIVE, 2, "affine.yield"
        ),
        define(
            "affine.parallel",
            _INDICES,
            "result:any*",
            "lowerBoundsMap:map lowerBoundsGroups:dense upperBoundsMap:map "
            "upperBoundsGroups:dense steps:integers reductions:integers",
            _parallel,
            RECURSIVE,
            1,
            "affine.yield",
        ),
    ],
)
