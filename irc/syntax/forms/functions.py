"""The syntax of `builtin.module`, `func` and `cf.assert`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, StringAttr
from xdsl.ir import Attribute, Region

from irc.syntax.forms.directives import listed
from irc.syntax.forms.template import Piece, directive
from irc.syntax.literals import name_text
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need

_VISIBILITIES = ("public", "private", "nested")
_Parameter = tuple[Argument, DictionaryAttr]


@directive("function")
class Function(Piece):
    SHOWS = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")

    def read(self, op: Draft, text: Cursor) -> None:
        reader = op.reader

        def parameter(text: Cursor, is_named: bool) -> _Parameter:
            name = read_value(text) if is_named else None
            text.expect(*[":"] * is_named)
            first, type = text.next, reader.type(text)
            entries = DictionaryAttr(reader.dictionary(text) if text.at("{") else {})
            return Argument(name, type, reader.argument_location(name or first, text)), entries

        if text.next.value in _VISIBILITIES:
            op.properties["sym_visibility"] = StringAttr(text.word())
        op.properties["sym_name"] = StringAttr(text.symbol())
        inner = text.enter("(")
        is_named = inner.next.type == "VALUE"
        inputs, outputs = inner.rest(lambda text: parameter(text, is_named)), []
        if text.accept("->"):
            if text.at("("):
                outputs = text.list_in("(", lambda text: parameter(text, False))
            else:
                outputs = [(Argument(None, reader.type(text)), DictionaryAttr({}))]
        types = ([argument.type for argument, _ in side] for side in (inputs, outputs))
        op.properties["function_type"] = FunctionType.from_lists(*types)
        for key, side in (("arg_attrs", inputs), ("res_attrs", outputs)):
            if any(entries.data for _, entries in side):
                op.properties[key] = ArrayAttr(entries for _, entries in side)
        if text.accept("attributes"):
            op.attributes = reader.dictionary(text)
        if text.at("{"):
            reader.region(op, text, [argument for argument, _ in inputs if is_named])
        else:
            op.regions.append(Region())

    def write(self, out: Writer, op: Any) -> str:
        visibility, entry = op.sym_visibility, op.body.first_block
        need(visibility is None or visibility.data in _VISIBILITIES)
        need(entry is None or not entry.first_use)
        inputs, outputs = op.function_type.inputs.data, op.function_type.outputs.data
        before, after = _entries(out, op.arg_attrs, inputs), _entries(out, op.res_attrs, outputs)
        text = f"{visibility.data} " if visibility else ""
        with out.scope():
            if entry is None:
                parameters = _annotated(out, inputs, before)
            else:
                parameters = listed(out.argument(a, between=before[a.index]) for a in entry.args)
            text += f"@{name_text(op.sym_name.data)}({parameters})"
            if any(after):
                text += f" -> ({_annotated(out, outputs, after)})"
            elif outputs:
                text += f" -> {out.result_types(outputs)}"
            if attributes := out.attributes(op, self.SHOWS):
                text += f" attributes {attributes}"
            return text if entry is None else f"{text} {out.region(op.body)}"


def _entries(out: Writer, dictionaries: Any, types: Sequence[Attribute]) -> list[str]:
    if dictionaries is None:
        return [""] * len(types)
    need(len(dictionaries) == len(types))
    return [f" {out.attribute(entries)}" if entries.data else "" for entries in dictionaries]


def _annotated(out: Writer, types: Sequence[Attribute], entries: Sequence[str]) -> str:
    return listed(out.attribute(type) + more for type, more in zip(types, entries, strict=True))


TEMPLATES = {
    "builtin.module": " <?{symbol_name}?> {attributes attributes} {region}",
    "func.func": " {function}",
    "func.call": " {property callee}($arguments) {attributes} : {signature arguments res}",
    "func.return": " {attributes} <?$arguments : {types arguments}?>",
    "cf.assert": " $arg, {string msg} {attributes}",
}
