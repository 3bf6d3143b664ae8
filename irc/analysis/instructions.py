"""Matching a nest of loops with a machine's routes and intrinsics."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import prod

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of, space_of
from irc.analysis.loops import interval_of, is_defined_in, most_trips
from irc.dialects.affine import AccumulateOp, ForOp, LoadOp, StoreOp, WriteLike
from irc.dialects.elements import array_of
from irc.dialects.indexed import AccessOp
from irc.dialects.scalars import COMBINERS, SCALAR_OPS
from irc.index import Index
from irc.targets.accelerator import Accelerator, Intrinsic, Route

Bindings = Mapping[str, SSAValue]
_COMBINERS_OF: Mapping[object, Container[str | None]] = {
    None: (None,),
    ast.Add: ("addi", "addf"),
    ast.MatMult: COMBINERS,
}


@dataclass(frozen=True)
class Match:
    intrinsic: Intrinsic
    accesses: Mapping[str, AccessOp]
    """That of each port."""
    constants: Sequence[SSAValue]
    loops: Mapping[str, ForOp]
    """That of each letter."""


def scratchpad_of(access: AccessOp, machine: Accelerator) -> str | None:
    space = space_of(root_of(access.source))
    return space if space in machine.scratchpads else None


def is_regular(loops: Sequence[ForOp], accesses: Sequence[AccessOp]) -> bool:
    """Whether the nest is a box, and each of its loops moves each access by a fixed stride."""
    variables = [loop.variable for loop in loops]
    indices = [index for access in accesses for index in access.indices]
    is_box = not any(variable in loop.operands for loop in loops for variable in variables)
    is_local = (v for a in accesses for v in a.operands[a.FIXED_OPERANDS :] if v not in variables)
    is_fixed = not loops or not any(is_defined_in(value, loops[0]) for value in is_local)
    return is_box and is_fixed and all(i.stride(v) is not None for i in indices for v in variables)


def route_of(write: WriteLike, machine: Accelerator) -> Route | None:
    """The way for DMA to do the statement that ends in `write`."""
    load, conversions = write.value.owner, []
    while isinstance(load, Operation) and load.name in SCALAR_OPS and len(load.operands) == 1:
        conversions.append(load.name.partition(".")[2])
        load = load.operands[0].owner
    if not isinstance(write, StoreOp) or not isinstance(load, LoadOp):
        return None
    ends = scratchpad_of(load, machine), scratchpad_of(write, machine)
    for route in machine.routes:
        can_pad = load.fallback is None or (route.pads and array_of(load.fallback) == 0)
        if (route.source, route.target) == ends and {*conversions} <= {*route.converts} and can_pad:
            return route
    return None


def match_intrinsic(
    loops: Sequence[ForOp], write: WriteLike, machine: Accelerator, name: str | None = None
) -> Match | None:
    """The first intrinsic, or the first of that name, that does all of the nest."""
    for intrinsic in (each for each in machine.intrinsics if name in (None, each.name)):
        for bound in _statement_matches(_parsed(intrinsic.form), write):
            accesses = {port: bound[port].owner for port in bound if port in intrinsic.ports}
            ports = {port: op for port, op in accesses.items() if isinstance(op, AccessOp)}
            ports["out"] = write
            if (letters := _letters(intrinsic, ports, loops, machine)) is not None:
                constants = [value for key, value in bound.items() if key.startswith("#")]
                return Match(intrinsic, ports, constants, letters)
    return None


def describe_statement(write: WriteLike) -> str:
    """In the notation of an intrinsic's form, with each load's memory space."""

    def text(value: SSAValue) -> str:
        op = value.owner
        if isinstance(op, LoadOp):
            return space_of(root_of(op.buffer)) or "memory"
        if isinstance(op, Operation) and op.name in SCALAR_OPS:
            return f"{op.name.partition('.')[2]}({', '.join(map(text, op.operands))})"
        return "#" if isinstance(op, arith.ConstantOp) else "?"

    sign = f"{write.combiner.data}=" if isinstance(write, AccumulateOp) else "="
    return f"{space_of(root_of(write.buffer)) or 'memory'} {sign} {text(write.value)}"


@cache
def _parsed(form: str) -> ast.stmt:
    return ast.parse(form.replace("#", "...")).body[0]


def _statement_matches(form: ast.stmt, write: WriteLike) -> Iterator[Bindings]:
    assert isinstance(form, ast.Assign | ast.AugAssign)
    combiner = write.combiner.data if isinstance(write, AccumulateOp) else None
    sign = type(form.op) if isinstance(form, ast.AugAssign) else None
    if combiner in _COMBINERS_OF[sign]:
        for bound in _matches(form.value, write.value, {}):
            own = bound["out"].owner if "out" in bound else write
            assert isinstance(own, AccessOp)
            if (own.source, own.indices, own.fallback) == (write.source, write.indices, None):
                yield bound


def _matches(form: ast.expr, value: SSAValue, bound: Bindings) -> Iterator[Bindings]:
    op = value.owner
    match form:
        case ast.Constant() if isinstance(op, arith.ConstantOp):
            yield {**bound, f"#{len(bound)}": value}
        case ast.Name(id=port) if isinstance(op, LoadOp) and bound.get(port, value) is value:
            yield {**bound, port: value}
        case ast.Call(func=ast.Name(id=name)) if isinstance(op, Operation):
            if op.name in SCALAR_OPS and op.name.partition(".")[2] == name:
                yield from _all_match(form.args, [*op.operands], bound)
                if name in COMBINERS:
                    yield from _all_match(form.args, [*op.operands][::-1], bound)


def _all_match(
    forms: Sequence[ast.expr], values: Sequence[SSAValue], bound: Bindings
) -> Iterator[Bindings]:
    if not forms:
        yield bound
        return
    for more in _matches(forms[0], values[0], bound):
        yield from _all_match(forms[1:], values[1:], more)


def _letters(
    intrinsic: Intrinsic,
    ports: Mapping[str, AccessOp],
    loops: Sequence[ForOp],
    machine: Accelerator,
) -> dict[str, ForOp] | None:
    """The loop behind each letter of the ports, if all agree and fit."""
    if not is_regular(loops, [*ports.values()]):
        return None
    letters: dict[str, ForOp] = {}
    for name, access in ports.items():
        port, indices = intrinsic.ports[name], access.indices
        head, tail = port.subscripts.partition("*")[0], port.subscripts.rpartition("*")[2]
        fits = scratchpad_of(access, machine) in port.spaces and access.fallback is None
        if not fits or len(indices) < len(head + tail):
            return None
        named = [*zip(head, indices, strict=False), *zip(tail[::-1], indices[::-1], strict=False)]
        for letter, index in named:
            free = [loop for loop in loops if loop not in letters.values()]
            options = [letters[letter]] if letter in letters else free
            if (loop := next((o for o in options if stands_for(index, o)), None)) is None:
                return None
            letters[letter] = loop
    others = [loop for loop in loops if loop not in letters.values() and most_trips(loop) > 1]
    for name, access in ports.items():
        for letter, loop in letters.items():
            uses = sum(loop.variable in index.variables for index in access.indices)
            if uses != (letter in intrinsic.ports[name].subscripts) and most_trips(loop) > 1:
                return None
        moves = {loop.variable in access.operands for loop in others}
        if intrinsic.repeated is not None and moves - {name in intrinsic.repeated}:
            return None
    repeats = prod(map(most_trips, others))
    is_short = intrinsic.most_repeats is None or repeats <= intrinsic.most_repeats
    fits = all(_has_length(loop, intrinsic.lengths[letter]) for letter, loop in letters.items())
    return letters if fits and is_short else None


def stands_for(index: Index, loop: ForOp) -> bool:
    """Whether `index` is the loop's variable, but for variables that can only be zero."""
    gap = (index - Index.of(loop.variable)).interval(interval_of)
    return gap.low == gap.high == 0


def _has_length(loop: ForOp, lengths: range) -> bool:
    """A ragged loop needs an intrinsic that takes any length up to its limit."""
    return most_trips(loop) in lengths and (loop.trip_count is not None or lengths.start <= 1)
