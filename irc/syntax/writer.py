"""Writes ops and regions, and names their values."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr, UnregisteredOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from irc.dialects.upstream.definition import SEGMENTS
from irc.dialects.upstream.scalars import MISSING_PROPERTIES
from irc.syntax.attribute_writer import AttributeWriter
from irc.syntax.literals import string_text
from irc.syntax.registry import groups_of, shape_of_op
from irc.syntax.scope import without_suffix

_NAME = re.compile(r"[A-Za-z_$.-][A-Za-z0-9_$.-]*")
_INDENT = "  "


class NoCustomForm(Exception):
    """The custom syntax cannot say all there is to this op. Raised before any region is written."""


def need(condition: object) -> None:
    if not condition:
        raise NoCustomForm


class Writer(AttributeWriter):
    def __init__(self, forms: Mapping[str, Any], locations: bool) -> None:
        """An op that has no entry in `forms` is written in generic form."""
        super().__init__()
        self._forms, self._locations = forms, locations
        self._names: dict[SSAValue, str] = {}
        self._visible: dict[str, None] = {}
        self._reserved: set[str] = set()
        self._suffixes: dict[str, int] = {}
        self._numbers = count()
        self._labels: dict[Block, str] = {}
        self._indent = ""
        self._grouped: tuple[Operation | None, dict[str, tuple[SSAValue, ...]]] = None, {}

    # Values

    def define(self, value: SSAValue, name: str | None = None) -> str:
        """Names `value` after `name` or its hint, with a suffix if a namesake is visible."""
        if value in self._names and self._names[value] in self._reserved:
            return self._names[value]
        stem = without_suffix(name or value.name_hint or "")
        if not _NAME.fullmatch(stem):
            text = next(t for n in self._numbers if self._is_free(t := f"%{n}"))
        elif not self._is_free(text := f"%{stem}"):
            suffix = next(
                n for n in count(self._suffixes.get(stem, 1)) if self._is_free(f"%{stem}.{n}")
            )
            text, self._suffixes[stem] = f"%{stem}.{suffix}", suffix + 1
        self._names[value] = text
        self._visible[text] = None
        return text

    def _is_free(self, name: str) -> bool:
        return name not in self._visible and name not in self._reserved

    def use(self, value: SSAValue) -> str:
        if value not in self._names:
            # Its definition comes later, so the name must outlive the region of this use.
            self._reserved.add(self.define(value))
        return self._names[value]

    def uses(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.use, values))

    def typed(self, values: Collection[SSAValue]) -> str:
        return f"{self.uses(values)} : {self.types(value.type for value in values)}"

    def argument(self, value: BlockArgument, name: str | None = None, between: str = "") -> str:
        """`%name: type`, then `between`, then the location if locations are shown."""
        return (
            f"{self.define(value, name)}: {self.attribute(value.type)}{between}{self.place(value)}"
        )

    @contextmanager
    def scope(self) -> Iterator[None]:
        """The names that are defined inside are free again afterwards."""
        before, suffixes = len(self._visible), dict(self._suffixes)
        try:
            yield
        finally:
            self._suffixes = suffixes
            while len(self._visible) > before:
                self._visible.popitem()

    # Ops

    def group(self, op: Operation, name: str) -> tuple[SSAValue, ...]:
        if self._grouped[0] is not op:
            self._grouped = op, groups_of(op)
        return self._grouped[1][name]

    def attributes(self, op: Operation, shown: Collection[str] = ()) -> str:
        """The attributes and the properties that are not `shown` elsewhere, if there are any."""
        moved = MISSING_PROPERTIES.get(op.name, ())
        entries = {k: v for k, v in op.properties.items() if k not in shown and k != SEGMENTS}
        entries |= {k: v for k, v in op.attributes.items() if k not in shown or k not in moved}
        return self.dictionary(entries) if entries else ""

    def operation(self, op: Operation) -> str:
        results = ", ".join(map(self.define, op.results))
        numbers = self._numbers
        if isinstance(op, FuncOp):
            self._numbers = count()
        text = self._custom(op) or self._generic(op)
        self._numbers = numbers
        return f"{results}{' = ' * bool(results)}{text}{self.place(op)}"

    def place(self, part: Operation | BlockArgument) -> str:
        """` loc(...)`, if locations are shown."""
        return f" {self.attribute(part.location)}" if self._locations else ""

    def _custom(self, op: Operation) -> str | None:
        if op.name not in self._forms:
            return None
        inherent = shape_of_op(type(op)).inherent.intersection(op.attributes)
        try:
            need(inherent <= {*MISSING_PROPERTIES.get(op.name, ())})
            op.verify_()
            return _short_name(op) + str(self._forms[op.name].write(self, op))
        except (NoCustomForm, DiagnosticException):
            return None

    def _generic(self, op: Operation) -> str:
        name, attributes = op.name, dict(op.attributes)
        if isinstance(op, UnregisteredOp):
            name = op.op_name.data
            del attributes["op_name__"]
        text = f"{string_text(name)}({self.uses(op.operands)})"
        if op.successors:
            text += f"[{', '.join(self._labels.get(block, '^outside') for block in op.successors)}]"
        if op.properties:
            text += f" <{self.dictionary(op.properties)}>"
        if op.regions:
            text += f" ({', '.join([self.region(region, labelled=True) for region in op.regions])})"
        if attributes:
            text += f" {self.dictionary(attributes)}"
        return f"{text} : {self.signature(op.operand_types, op.result_types)}"

    # Regions

    def region(self, region: Region, labelled: bool = False, terminator: str | None = None) -> str:
        """Unless `labelled`, the op has named the entry block's arguments.

        A `terminator` with nothing to say is left out.
        """
        outer, lines = self._indent, ["{"]
        self._indent += _INDENT
        self._labels.update({block: f"^bb{n}" for n, block in enumerate(region.blocks)})
        with self.scope():
            for number, block in enumerate(region.blocks):
                if number or (labelled and (block.args or block.is_empty or block.first_use)):
                    names = _loop_names(region.parent) if number == 0 else []
                    arguments = ", ".join(
                        self.argument(a, next(iter(names[a.index :]), None)) for a in block.args
                    )
                    lines.append(f"{outer}^bb{number}{f'({arguments})' * bool(arguments)}:")
                for op in block.ops:
                    if op.name != terminator or not self._is_implied(op):
                        lines.append(self._indent + self.operation(op))
        self._indent = outer
        return "\n".join([*lines, f"{outer}}}"])

    def _is_implied(self, op: Operation) -> bool:
        parent = op.parent_op()
        has_own_place = self._locations and parent is not None and op.location != parent.location
        says_more = op.operands or op.results or op.attributes or op.properties or op.regions
        return not (has_own_place or says_more or op.next_op)


def _short_name(op: Operation) -> str:
    if isinstance(op, ModuleOp) and isinstance(op.parent_op(), ModuleOp | None):
        return "module"
    return "return" if op.name == "func.return" else op.name


def _loop_names(op: Operation | None) -> list[str]:
    """What irc's ops call their first block arguments."""
    properties: Mapping[str, Attribute] = op.properties if op else {}
    names = getattr(properties.get("axis_names"), "data", [properties.get("loop_name")])
    return (
        [name.data for name in names if isinstance(name, StringAttr)]
        if isinstance(names, tuple | list)
        else []
    )
