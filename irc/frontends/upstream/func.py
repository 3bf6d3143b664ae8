"""The `func` dialect: calls are inlined, so that passes see which buffers are the same."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from irc.analysis.loops import ancestors
from irc.dialects.building import Builder, erase, replace
from irc.dialects.functions import is_strict, set_numerics
from irc.dialects.kernels import is_kernel
from irc.frontends.upstream.rules import Rule, Unsupported, property_of
from irc.limits import MAX_INLINED_OPS, MAX_NESTING

_OPS_OF_A_CALL = 3
"""Those that are counted but not inlined: the call, its function, and the return."""


def symbols_around(op: Operation) -> dict[str, Operation]:
    """The symbols of the nearest module."""
    module = next((found for found in (op, *ancestors(op)) if isinstance(found, ModuleOp)), None)
    named = ((property_of(each, "sym_name"), each) for each in (module.ops if module else ()))
    return {name.data: each for name, each in named if isinstance(name, StringAttr)}


def _callee_of(call: Operation) -> str:
    name: str = property_of(call, "callee").string_value()
    return name


def _calls_in(op: Operation) -> list[Operation]:
    return [found for found in op.walk() if found.name == "func.call"]


def _size_of(op: Operation) -> int:
    return sum(1 for _ in op.walk())


def _height_of(op: Operation) -> int:
    nested = (each for region in op.regions for block in region.blocks for each in block.ops)
    return max((1 + _height_of(each) for each in nested), default=0)


def _depth_of(op: Operation) -> int:
    return sum(1 for _ in ancestors(op))


def inline_calls(module: ModuleOp) -> None:
    """Callees go first, so a body is copied only once it has no calls left that could go.

    A function that would be too large keeps all its calls, and so does each that calls it.
    """
    functions = {n: op for n, op in symbols_around(module).items() if isinstance(op, FuncOp)}
    graph = {name: {*map(_callee_of, _calls_in(op))} for name, op in functions.items()}
    sizes = {name: _size_of(op) for name, op in functions.items()}
    for name in (name for name in _callees_first(graph) if name in functions and graph[name]):
        calls = []
        for call in _calls_in(functions[name]):
            callee = functions.get(_callee_of(call))
            if callee is None or is_kernel(callee) or _obstacle(call, callee):
                continue
            calls.append((call, callee))
            sizes[name] += sizes[_callee_of(call)] - _OPS_OF_A_CALL
            if sizes[name] > MAX_INLINED_OPS:
                break
        else:
            for call, callee in calls:
                _inline(call, callee, functions[name])


def _callees_first(graph: Mapping[str, set[str]]) -> list[str]:
    sorter, order = TopologicalSorter(graph), list[str]()
    with suppress(CycleError):  # The sorter still gives all that does not lead to a cycle.
        sorter.prepare()
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return list(dict.fromkeys([*order, *graph]))


def _inline(call: Operation, callee: FuncOp, caller: FuncOp) -> None:
    body, builder = callee.body.block, Builder.before(call)
    values: dict[SSAValue, SSAValue] = dict(zip(body.args, call.operands, strict=True))
    *ops, terminator = body.ops
    for op in ops:
        builder.insert(op.clone(values))
    replace(call, [values[result] for result in terminator.operands])
    if is_strict(callee):
        set_numerics(caller, "strict")


def _obstacle(call: Operation, callee: Operation | None) -> str | None:
    name = _callee_of(call)
    if not isinstance(callee, FuncOp) or not callee.body.blocks:
        return f"@{name} is an external function"
    if len(callee.body.blocks) > 1:
        return f"@{name} has several blocks"
    type = callee.function_type
    if (tuple(type.inputs), tuple(type.outputs)) != (call.operand_types, call.result_types):
        return f"@{name} has the type {type}"
    if name in _reachable_from([callee], symbols_around(callee)):
        return f"@{name} is recursive"
    if _depth_of(call) + _height_of(callee) - 1 > MAX_NESTING:
        return f"inlining @{name} would nest regions more than {MAX_NESTING} deep"
    return None


def _remaining_call(op: Operation, builder: Builder) -> list[SSAValue]:
    """Says why `inline_calls` left a call."""
    too_large = f"inlining it would give a function of more than {MAX_INLINED_OPS} ops"
    raise Unsupported(_obstacle(op, symbols_around(op).get(_callee_of(op))) or too_large)


def _references_in(attribute: Attribute) -> Iterator[str]:
    if isinstance(attribute, SymbolRefAttr):
        yield attribute.root_reference.data
    elif isinstance(attribute, ArrayAttr | DictionaryAttr):
        parts = attribute.data if isinstance(attribute, ArrayAttr) else attribute.data.values()
        for part in parts:
            yield from _references_in(part)


def _reachable_from(roots: list[Operation], symbols: Mapping[str, Operation]) -> set[str]:
    """The symbols that `roots` mention, and those that these mention, and so on."""
    found: set[str] = set()
    while roots:
        for op in roots.pop().walk():
            for attribute in (*op.properties.values(), *op.attributes.values()):
                fresh = {name for name in _references_in(attribute) if name in symbols} - found
                found |= fresh
                roots += [symbols[name] for name in fresh]
    return found


def drop_unused_symbols(module: ModuleOp) -> None:
    """Private functions but `main`, and globals that are private or constant."""
    symbols = symbols_around(module)
    optional = {
        op: name
        for name, op in symbols.items()
        if op.name in ("func.func", "memref.global")
        and name != "main"
        and (
            property_of(op, "sym_visibility") == StringAttr("private")
            or property_of(op, "constant") is not None
        )
    }
    if optional:
        used = _reachable_from([op for op in module.ops if op not in optional], symbols)
        for op, name in optional.items():
            if name not in used:
                erase(op)


RULES: dict[str, Rule] = {"func.call": _remaining_call}
