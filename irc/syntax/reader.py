"""Reads ops, regions and the names of values."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from lark import Token
from xdsl.dialects import builtin
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from irc.dialects.upstream.attributes import VerbatimAttr, dense_array
from irc.dialects.upstream.definition import SEGMENTS
from irc.dialects.upstream.scalars import MISSING_PROPERTIES, class_for, verify_scalar
from irc.errors import Error, suggestion
from irc.limits import MAX_NESTING
from irc.syntax.attribute_reader import AttributeReader
from irc.syntax.registry import OPS, is_own, shape_of_op, unregistered, verify_header
from irc.syntax.scope import Scope
from irc.syntax.tokens import Cursor
from irc.wording import counted

SHORT_NAMES = {"module": "builtin.module", "return": "func.return", "call": "func.call"}

_DIALECTS = {name.partition(".")[0] for name in OPS}
_CACHED_MAPS = "linalg.memoized_indexing_maps"
_number = lru_cache(maxsize=1024)(IntAttr)


class Argument(NamedTuple):
    """A block argument. One that the text leaves out has no name."""

    name: Token | None
    type: Attribute
    location: LocationAttr | None = None


@dataclass
class Draft:
    """What has been read of an op. Operands and types are filed under their groups' names."""

    reader: Reader
    name: str
    token: Token
    operands: dict[str, Sequence[Token | SSAValue]] = field(default_factory=dict)
    types: dict[str, Sequence[Attribute]] = field(default_factory=dict)
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    implied: list[Operation | BlockArgument] = field(default_factory=list)
    """What the text gives no place of its own. It takes the op's location."""
    finishers: list[Callable[[Any], object]] = field(default_factory=list)
    """Steps that need the whole op."""

    def error(self, message: str) -> Error:
        return self.reader.source.error(self.token, f"'{self.name}': {message}")


class Reader(AttributeReader):
    def __init__(self, file: Cursor, forms: Mapping[str, Any]) -> None:
        """`forms` has the custom syntax of each op that has one."""
        super().__init__(file)
        self.scope = Scope(self.source)
        self._forms = forms
        self._filename = StringAttr(self.source.name)
        self._labels: list[dict[str, Block]] = []

    def file(self, text: Cursor) -> builtin.ModuleOp:
        ops = []
        start = self.location_of(text.next)
        while not text.done:
            if text.next.type == "ALIAS" and text.ahead(1).value == "=":
                self.skip_definition(text)
                continue
            # An op that is not a module will be inside one, which counts as a level of nesting.
            is_module = text.next.strip('"') in ("module", "builtin.module")
            self._labels = [] if is_module else [{}]
            ops.append(self.operation(text))
        if len(ops) == 1 and isinstance(ops[0], builtin.ModuleOp):
            return ops[0]
        module = builtin.ModuleOp(ops)
        module.location = start
        return module

    def location_of(self, token: Token) -> LocationAttr:
        position = self.source.position(token)
        return FileLineColLoc(self._filename, _number(position.line), _number(position.column))

    # Ops

    def operation(self, text: Cursor) -> Operation:
        names = self._result_names(text)
        token = text.next
        if token.type == "STRING":
            draft = Draft(self, text.string(), token)
            op = self._generic(draft, text)
        else:
            name = text.take("WORD", "an op").value
            draft = Draft(self, SHORT_NAMES.get(name, name), token)
            if draft.name not in self._forms:
                raise self._unknown(draft)
            self._forms[draft.name].read(draft, text)
            op = self._build(draft)
        op.location = self.location(text) if text.at("loc") else self.location_of(token)
        for part in draft.implied:
            part.location = op.location
        if names and (count := sum(size for _, size in names)) != len(op.results):
            raise draft.error(f"it has {counted(len(op.results), 'result')}, but {count} are named")
        start = 0
        for name, size in names:
            self.scope.define(name, op.results[start : start + size])
            start += size
        return op

    def _result_names(self, text: Cursor) -> list[tuple[Token, int]]:
        def name(text: Cursor) -> tuple[Token, int]:
            token, count = read_value(text), text.integer() if text.accept(":") else 1
            if count < 1:
                raise self.source.error(token, "a name stands for at least one result")
            return token, count

        if text.next.type != "VALUE":
            return []
        names = text.several(name)
        text.expect("=")
        return names

    def _unknown(self, draft: Draft) -> Error:
        name, dialect = draft.name, draft.name.partition(".")[0]
        generic = f'write it in generic form, as "{name}"(...)'
        if name in OPS:
            message = f"irc does not read the custom syntax of '{name}'; {generic}"
        elif dialect in _DIALECTS or dialect == name:
            message = f"unknown op '{name}'{suggestion(name, [*OPS, *SHORT_NAMES])}"
        else:
            hint = suggestion(dialect, _DIALECTS) or f"; {generic}"
            message = f"unknown op '{name}' of the unknown dialect '{dialect}'{hint}"
        return self.source.error(draft.token, message)

    def _generic(self, draft: Draft, text: Cursor) -> Operation:
        if draft.name not in OPS and (is_own(draft.name) or not re.match(r"[^.]+\.", draft.name)):
            raise self._unknown(draft)
        operands = text.list_in("(", read_value)
        successors = text.list_in("[", self._successor) if text.at("[") else []
        if text.accept("<"):
            draft.properties = self.dictionary(text)
            text.expect(">")
        if text.at("("):
            inner = text.enter("(")
            while not draft.regions or inner.accept(","):
                self.region(draft, inner)
            inner.finish()
        if text.at("{"):
            draft.attributes = self.dictionary(text)
        text.expect(":")
        token, type = text.next, self.type(text)
        if not isinstance(type, builtin.FunctionType):
            raise self.source.error(token, f"expected a function type, found {type}")
        values = self._resolve(draft, operands, type.inputs.data)
        draft.finishers.append(verify_header)
        return self._create(draft, values, type.outputs.data, successors)

    def _build(self, draft: Draft) -> Operation:
        shape = shape_of_op(OPS[draft.name])
        groups = [
            self._resolve(draft, draft.operands.get(group.name, ()), draft.types.get(group.name))
            for group in shape.operands
        ]
        for group, values in zip(shape.operands, groups, strict=True):
            if not group.repeat and len(values) != 1:
                raise draft.error(f"expected one value for '{group.name}', got {len(values)}")
        if SEGMENTS in shape.inherent:
            draft.properties[SEGMENTS] = dense_array(map(len, groups), builtin.i32)
        results = [type for group in shape.results for type in draft.types.get(group.name, ())]
        return self._create(draft, [value for group in groups for value in group], results)

    def _resolve(
        self, draft: Draft, uses: Sequence[Token | SSAValue], types: Sequence[Attribute] | None
    ) -> list[SSAValue]:
        if types is not None and len(types) != len(uses):
            raise draft.error(f"{len(uses)} operands are given {len(types)} types")
        return [
            self.scope.use(use, types[position] if types else None)
            if isinstance(use, Token)
            else use
            for position, use in enumerate(uses)
        ]

    def _create(
        self,
        draft: Draft,
        operands: Sequence[SSAValue],
        results: Sequence[Attribute],
        successors: Sequence[Block] = (),
    ) -> Operation:
        op_class = OPS.get(draft.name)
        value = draft.properties.get("value")
        if op_class is None or (draft.name == "arith.constant" and isinstance(value, VerbatimAttr)):
            op_class = unregistered(draft.name)
        else:
            _file_properties(draft, op_class)
            op_class = class_for(op_class, results[0]) if results else op_class
        op = op_class.create(
            operands=operands,
            result_types=results,
            properties=draft.properties,
            attributes=draft.attributes,
            successors=successors,
            regions=draft.regions,
        )
        with self.source.blaming(draft.token, f"'{draft.name}': "):
            verify_scalar(op)
            for finish in draft.finishers:
                finish(op)
        return op

    # Regions

    def argument(self, text: Cursor) -> Argument:
        name = read_value(text)
        text.expect(":")
        return Argument(name, self.type(text), self.argument_location(name, text))

    def argument_location(self, name: Token, text: Cursor) -> LocationAttr:
        return self.location(text) if text.at("loc") else self.location_of(name)

    def region(
        self,
        draft: Draft,
        text: Cursor,
        arguments: Sequence[Argument] | None = None,
        terminator: str | None = None,
    ) -> None:
        """Adds a region to `draft`.

        With `arguments`, it has an entry block even if it is empty. A `terminator` is added if the
        text leaves it out.
        """
        if len(self._labels) > MAX_NESTING:
            message = f"regions nest deeper than the limit of {MAX_NESTING}"
            raise self.source.error(text.next, message)
        body = text.enter("{")
        labels = {label.value: Block() for label in _labels_in(body)}
        is_labelled = body.next.type == "LABEL" and not arguments
        is_unordered = len(labels) > is_labelled or draft.name not in OPS
        self._labels.append(labels)
        self.scope.open(is_unordered)
        blocks: list[Block] = []
        if not is_labelled and (arguments is not None or not body.done):
            blocks.append(self._entered(draft, Block(), arguments or ()))
        while not body.done:
            if body.next.type != "LABEL":
                blocks[-1].add_op(self.operation(body))
                continue
            label = body.advance()
            declared = body.list_in("(", self.argument) if body.at("(") else []
            body.expect(":")
            if label.value not in labels:
                raise self.source.error(label, f"expected an op, found the label {label}")
            if labels[label.value] in blocks:
                raise self.source.error(label, f"the block {label} is defined twice")
            blocks.append(self._entered(draft, labels[label.value], declared))
        self.scope.close()
        self._labels.pop()
        if terminator and blocks and not ((last := blocks[-1].last_op) and last.name == terminator):
            implied = _empty_terminator(terminator)
            blocks[-1].add_op(implied)
            draft.implied.append(implied)
        draft.regions.append(Region(blocks))

    def _entered(self, draft: Draft, block: Block, arguments: Sequence[Argument]) -> Block:
        for name, type, location in arguments:
            value = block.insert_arg(type, len(block.args), location)
            if location is None:
                draft.implied.append(value)
            if name is not None:
                self.scope.define(name, [value])
        return block

    def _successor(self, text: Cursor) -> Block:
        label = text.take("LABEL", "a block such as ^bb1")
        if not self._labels or label.value not in self._labels[-1]:
            raise self.source.error(label, f"there is no block {label} in this region")
        return self._labels[-1][label.value]


def read_value(text: Cursor) -> Token:
    return text.take("VALUE", "a value such as %x")


def at_operand(text: Cursor) -> bool:
    """Whether a value comes next that is not the start of the next op's `%a, %b:2 =`."""
    ahead = 0
    while text.ahead(ahead).type in ("VALUE", "NUMBER") or text.ahead(ahead).value in (",", ":"):
        ahead += 1
    return text.next.type == "VALUE" and text.ahead(ahead).value != "="


def _labels_in(body: Cursor) -> list[Token]:
    return [token for token in body.items if token.type == "LABEL"]


def _empty_terminator(name: str) -> Operation:
    has_region = name == "scf.forall.in_parallel"
    return OPS[name].create(regions=[Region(Block())] if has_region else [])


def _file_properties(draft: Draft, op_class: type[Operation]) -> None:
    """Moves each entry to where the op's class keeps it, wherever the text had it."""
    properties, attributes = draft.properties, draft.attributes
    attributes.pop(_CACHED_MAPS, None)
    for key in shape_of_op(op_class).inherent.intersection(attributes) - properties.keys():
        properties[key] = attributes.pop(key)
    for key in MISSING_PROPERTIES.get(draft.name, ()):
        if key in properties and str(value := properties.pop(key)) != "#arith.overflow<none>":
            attributes[key] = value
