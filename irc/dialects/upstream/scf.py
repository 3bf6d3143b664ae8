"""Upstream's `scf`."""

from __future__ import annotations

from xdsl.ir import Dialect
from xdsl.traits import IsTerminator, NoTerminator

from irc.dialects.elements import INDEX
from irc.dialects.indexed import require
from irc.dialects.upstream.definition import (
    RECURSIVE,
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
    types_of,
)

FORALL_BOUNDS = {"lower": "staticLowerBound", "upper": "staticUpperBound", "step": "staticStep"}


def verify_branches(op: UpstreamOp) -> None:
    op.verify_region([], op.result_types)
    require(op.regions[1].blocks or not op.results, "an 'if' with results needs an 'else'")
    if op.regions[1].blocks:
        op.verify_region([], op.result_types, 1)


def _for(op: UpstreamOp) -> None:
    counter = op.operands[0].type
    require_types(op.operand_types[:3], [counter] * 3, "the bounds and the step")
    require_types(op.operand_types[3:], op.result_types, "the initial values")
    op.verify_region([counter, *op.result_types], op.result_types)


def _parallel(op: UpstreamOp) -> None:
    *bounds, initial = op.groups().values()
    rank = len(bounds[0])
    require(
        rank and all(len(b) == rank for b in bounds), "expected bounds and a step for each loop"
    )
    require_types(types_of(initial), op.result_types, "the initial values")
    op.verify_region([INDEX] * rank, op.result_types)


def _reduce(op: UpstreamOp) -> None:
    require(len(op.regions) == len(op.operands), "expected a region for each operand")
    for region, type in enumerate(op.operand_types):
        op.verify_region([type, type], [type], region)


def _forall(op: UpstreamOp) -> None:
    ranks = {len(op.mixed(static, dynamic)) for dynamic, static in FORALL_BOUNDS.items()}
    require(len(ranks) == 1, "expected bounds and a step for each loop")
    require_types(types_of(op.group("initial")), op.result_types, "the shared outputs")
    op.verify_region([*[INDEX] * ranks.pop(), *op.result_types], [])


def _execute_region(op: UpstreamOp) -> None:
    if len(op.regions[0].blocks) < 2:
        op.verify_region([], op.result_types)


def _in_parallel(op: UpstreamOp) -> None:
    blocks = op.regions[0].blocks
    require(len(blocks) == 1 and not blocks[0].args, "expected one block without arguments")


_BOUNDS = "lower:index* upper:index* step:index* initial:any*"
_ENDING = (IsTerminator(), *RECURSIVE)

Scf = Dialect(
    "scf",
    [
        define("scf.yield", "values:any*", traits=TERMINATOR),
        define(
            "scf.for",
            "lower:counter upper:counter step:counter initial:any*",
            "result:any*",
            "unsignedCmp:unit?",
            _for,
            RECURSIVE,
            1,
            "scf.yield",
        ),
        define(
            "scf.if", "condition:i1", "result:any*", "", verify_branches, RECURSIVE, 2, "scf.yield"
        ),
        define(
            "scf.execute_region",
            "",
            "result:any*",
            "no_inline:unit?",
            _execute_region,
            RECURSIVE,
            1,
            "scf.yield",
        ),
        define("scf.parallel", _BOUNDS, "result:any*", "", _parallel, RECURSIVE, 1, "scf.reduce"),
        define("scf.reduce", "values:any*", "", "", _reduce, _ENDING, None, "scf.reduce.return"),
        define("scf.reduce.return", "values:any", traits=TERMINATOR),
        define(
            "scf.forall",
            _BOUNDS,
            "result:tensor*",
            "staticLowerBound:array staticUpperBound:array staticStep:array mapping:list?",
            _forall,
            RECURSIVE,
            1,
            "scf.forall.in_parallel",
        ),
        define("scf.forall.in_parallel", "", "", "", _in_parallel, (*_ENDING, NoTerminator()), 1),
    ],
)
