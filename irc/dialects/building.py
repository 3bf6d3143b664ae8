"""Creating and removing ops without losing their source locations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.errors import Diagnostic, Error, Position

OpT = TypeVar("OpT", bound=Operation)


class Builder:
    """Inserts ops at one point, giving `location` to those that have none."""

    def __init__(self, block: Block, location: LocationAttr, anchor: Operation | None = None):
        self.block, self.location, self._anchor = block, location, anchor

    @staticmethod
    def before(op: Operation, location: LocationAttr | None = None) -> Builder:
        assert op.parent is not None
        return Builder(op.parent, location or op.location, op)

    @staticmethod
    def after(op: Operation, location: LocationAttr | None = None) -> Builder:
        assert op.parent is not None
        return Builder(op.parent, location or op.location, op.next_op)

    @staticmethod
    def at_start(block: Block, location: LocationAttr) -> Builder:
        return Builder(block, location, block.first_op)

    def inside(self, op: Operation, region: int = 0) -> Builder:
        """A builder at the end of a region of `op`."""
        return Builder(op.regions[region].block, self.location)

    def insert(self, op: OpT) -> OpT:
        for nested in ops_in(op):
            if isinstance(nested.location, UnknownLoc):
                nested.location = self.location
        if self._anchor is None:
            self.block.add_op(op)
        else:
            self.block.insert_op_before(op, self._anchor)
        return op

    def value(self, op: Operation, name: str | None = None) -> SSAValue:
        """Inserts `op` and gives its one result."""
        (result,) = self.insert(op).results
        if name is not None and SSAValue.is_valid_name(name):
            result.name_hint = name
        return result

    def move(self, ops: Iterable[Operation]) -> None:
        for op in list(ops):
            if op is self._anchor:
                self._anchor = op.next_op
                continue
            op.detach()
            self.insert(op)


def ops_in(op: Operation) -> list[Operation]:
    """What `op.walk()` gives, without its three generators for each level of nesting."""
    found = [op]
    _collect(op, found)
    return found


def ops_of(scope: Operation, *kinds: type[OpT]) -> list[OpT]:
    """Those of `ops_in(scope)` that are of these kinds. `isinstance` is slow on an op."""
    ops = ops_in(scope)
    wanted = {kind for kind in set(map(type, ops)) if issubclass(kind, kinds)}
    return [op for op in ops if type(op) in wanted]  # type: ignore[misc]


def op_around(op: Operation, kind: type[OpT]) -> OpT | None:
    """The nearest op of exactly this kind that holds `op`."""
    outer = op.parent_op()
    while outer is not None and type(outer) is not kind:
        outer = outer.parent_op()
    return outer


def _collect(op: Operation, found: list[Operation]) -> None:
    for region in op.regions:
        block = region.first_block
        while block is not None:
            inner = block.first_op
            while inner is not None:
                found.append(inner)
                if inner.regions:
                    _collect(inner, found)
                inner = inner.next_op
            block = block.next_block


def erase(op: Operation) -> None:
    op.detach()
    op.erase()


def replace(op: Operation, values: Sequence[SSAValue]) -> None:
    """Erases `op`, and hands its uses to `values`."""
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    erase(op)


def location_at(position: Position) -> FileLineColLoc:
    line, column = IntAttr(position.line), IntAttr(position.column)
    return FileLineColLoc(StringAttr(position.file), line, column)


def position_of(op: Operation) -> Position | None:
    """Where `op` came from, or failing that the nearest op around it."""
    found = _position(op.location)
    parent = op.parent_op()
    return found if found or parent is None else position_of(parent)


def error_at(op: Operation, message: str, *notes: Diagnostic) -> Error:
    return Error(message, position_of(op), notes)


def _position(location: Attribute) -> Position | None:
    match location:
        case FileLineColLoc():
            return Position(location.filename.data, location.line.data, location.column.data)
        case NameLoc():
            return _position(location.location)
        case CallSiteLoc():
            return _position(location.callee) or _position(location.caller)
        case FusedLoc(locations=ArrayAttr(data=parts)):
            return next(filter(None, map(_position, parts)), None)
    return None
