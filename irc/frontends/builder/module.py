"""`build`: from the tensors that a function takes and gives, to its IR."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, SSAValue

from irc.analysis.verify import verify
from irc.dialects.building import Builder, location_at
from irc.dialects.elements import tensor_constant, tensor_of
from irc.dialects.names import fresh_name
from irc.dialects.sizes import DimOp
from irc.errors import Error, Position, note
from irc.frontends.builder.caller import checked_name, here, mistake
from irc.frontends.builder.expressions import Expr, Parameter, post_order
from irc.frontends.builder.folding import index_of, remove_unused
from irc.frontends.builder.guards import guard_reads
from irc.frontends.builder.reductions import Reduced
from irc.frontends.builder.scopes import Scope, emit_stage
from irc.frontends.builder.tensors import (
    Computation,
    Computed,
    Constant,
    Placeholder,
    Read,
    Size,
    Tensor,
)
from irc.index import Index, Interval


def build(
    arguments: Tensor | Expr | Sequence[Tensor | Expr],
    results: Tensor | Sequence[Tensor],
    name: str = "main",
) -> ModuleOp:
    """A module with one function, for `irc.compile` or `irc.to_text`.

    Args:
        arguments: placeholders, scalars and sizes, in the order in which a call gives them.
            A size that is by itself a dimension of a placeholder need not be listed.
        results: the tensors that a call returns. Only what they need is computed.
        name: the function's name.
    """
    inputs, outputs = _listed(arguments), _listed(results)
    for argument in inputs:
        if not isinstance(argument, Placeholder | Parameter):
            raise mistake(f"an argument is a placeholder, a scalar or a size, got {argument!r}")
    if len({*inputs}) < len(inputs):
        raise mistake(f"an argument is listed twice among {inputs}")
    for result in outputs or [None]:
        if not isinstance(result, Tensor):
            raise mistake(f"a result is a tensor, got {result!r}")
    return _Function(checked_name(name), inputs).finish(outputs)


class _Function:
    def __init__(self, name: str, arguments: Sequence[Placeholder | Parameter]) -> None:
        self._position = here()
        self._op = FuncOp(name, ([_type_of(argument) for argument in arguments], []))
        self._op.location = location_at(self._position)
        self._scope = Scope(Builder(self._op.body.block, self._op.location), {})
        self._tensors: dict[Tensor, SSAValue] = {}
        self._stages: set[str] = set()
        self._required: set[frozenset[Index]] = set()
        for argument, value in zip(arguments, self._op.args, strict=True):
            if isinstance(argument, Tensor):
                self._tensors[argument] = _named(value, argument.name)
            else:
                self._scope.known[argument] = _named(value, argument.name)
        self._bind_sizes()

    def finish(self, results: Sequence[Tensor]) -> ModuleOp:
        stages: dict[Computation, list[Computed]] = {}
        for tensor, user in _needed(results, self._position).items():
            if isinstance(tensor, Computed):
                stages.setdefault(tensor.computation, []).append(tensor)
            elif isinstance(tensor, Constant):
                data = tensor_constant(tensor.array, tensor.type)
                self._tensors[tensor] = self._scope.at(tensor.position).value(data, tensor.name)
            elif tensor not in self._tensors:
                message = f"the placeholder '{tensor.name}' is not among the arguments"
                raise Error(message, user, [note("the arguments are here", self._position)])
        ordered = sorted(stages, key=lambda computation: computation.serial)
        for computation in ordered:  # Before any stage, so that a bad call computes nothing.
            self._require_sizes(computation)
        for computation in ordered:
            self._add_stage(computation, stages[computation])
        self._scope.at(self._position).insert(ReturnOp(*(self._tensors[x] for x in results)))
        self._op.update_function_type()
        remove_unused(self._op)
        module = ModuleOp([self._op])
        module.location = self._op.location
        verify(module)
        return module

    def _bind_sizes(self) -> None:
        """A size is read from its first mention, and each other mention is checked."""
        scope, mentions = self._scope, []
        for tensor, value in self._tensors.items():
            for number, size in enumerate(tensor.shape):
                if isinstance(size, Expr):
                    dimension = scope.at(tensor.position).value(DimOp(value, number))
                    if isinstance(size, Parameter) and size not in scope.known:
                        scope.known[size] = _named(dimension, size.name)
                    else:
                        mentions.append((tensor, number, size, dimension))
        for tensor, number, size, dimension in mentions:
            excess = Index.of(dimension) - index_of(*scope.values([size]))
            message = f"dimension {number} of '{tensor.name}' must be {size}"
            self._require([excess, -excess], message, tensor.position)

    def _add_stage(self, computation: Computation, tensors: Sequence[Computed]) -> None:
        name = fresh_name(computation.name, self._stages)
        self._stages.add(name)
        op = emit_stage(computation, name, self._scope, self._tensors)
        guard_reads(op)
        for tensor in tensors:
            self._tensors[tensor] = _named(op.results[tensor.number], name)

    def _require_sizes(self, computation: Computation) -> None:
        for size in computation.shape:
            self._require_size(size, f"a size of '{computation.name}'", computation.position)
        for node in _nodes(computation.values):
            for axis in node.reduction.axes if isinstance(node, Reduced) else ():
                self._require_size(axis.extent, f"the extent of '{axis}'", axis.position)

    def _require_size(self, size: Size, role: str, position: Position) -> None:
        if isinstance(size, Expr):
            index = index_of(*self._scope.values([size]))
            if index.is_constant and index.constant < 0:
                raise Error(f"{role} is {index.constant}, which is negative", position)
            if index.interval(_known_range).low < 0:
                self._require([index], f"{role}, {size}, must not be negative", position)

    def _require(self, non_negative: list[Index], message: str, position: Position) -> None:
        if frozenset(non_negative) not in self._required:
            self._required.add(frozenset(non_negative))
            builder = self._scope.at(position)
            builder.insert(AssertOp(self._scope.folder.test(non_negative), message))


def _known_range(value: SSAValue) -> Interval:
    return Interval(low=0) if isinstance(value.owner, DimOp) else Interval()


def _needed(results: Sequence[Tensor], position: Position) -> dict[Tensor, Position]:
    """The tensors that `results` are made from, and they themselves, each with one of its uses."""
    found, pending = dict.fromkeys(results, position), list(results)
    for tensor in pending:
        for node in _nodes(tensor.computation.values if isinstance(tensor, Computed) else []):
            if isinstance(node, Read) and node.tensor not in found:
                found[node.tensor] = node.position
                pending.append(node.tensor)
    return found


def _nodes(roots: Sequence[Expr]) -> Iterator[Expr]:
    for node in post_order(roots, lambda _: False):
        yield node
        if isinstance(node, Reduced):
            yield from _nodes(node.reduction.terms)


def _type_of(argument: Placeholder | Parameter) -> Attribute:
    if isinstance(argument, Parameter):
        return argument.type
    shape = [size if isinstance(size, int) else DYNAMIC_INDEX for size in argument.shape]
    return tensor_of(argument.type, shape)


def _named(value: SSAValue, name: str) -> SSAValue:
    if SSAValue.is_valid_name(name):
        value.name_hint = name
    return value


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, tuple | list) else [given]
