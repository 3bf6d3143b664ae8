"""The syntax of `linalg`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lark import Token
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, TensorType
from xdsl.ir import Attribute, Block, Region, SSAValue

from irc.dialects.upstream.attributes import enum_attribute
from irc.dialects.upstream.linalg import YieldOp, implied_body
from irc.dialects.upstream.named import NAMED
from irc.dialects.upstream.structure import default_maps, iterators_of, operands_of, scalar_of
from irc.errors import suggestion
from irc.syntax.forms.directives import listed
from irc.syntax.forms.template import Piece, directive
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.registry import OPS, shape_of_op
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need

_SCALAR_OPS = [name for name in OPS if name.startswith(("arith.", "math."))]


@directive("ins_outs")
class InsOuts(Piece):
    """With the argument `inferred`, each tensor in `outs` gives a result."""

    def read(self, op: Draft, text: Cursor) -> None:
        def typed(text: Cursor) -> tuple[list[Token], list[Attribute]]:
            if text.done:
                return [], []
            values = text.several(read_value)
            text.expect(":")
            types = text.several(op.reader.type)
            if len(values) != len(types):
                raise op.error(f"{len(values)} operands are given {len(types)} types")
            return values, types

        inputs, input_types = text.one("(", typed) if text.accept("ins") else ([], [])
        text.expect("outs")
        outputs, output_types = text.one("(", typed)
        op.operands |= {"inputs": inputs, "outputs": outputs, "operands": inputs + outputs}
        op.types |= {"inputs": input_types, "outputs": output_types}
        op.types["operands"] = input_types + output_types
        if op.name == "linalg.reduce" and len(inputs) != len(outputs):
            raise op.error("expected as many outputs as inputs")
        if self.name == "inferred":
            op.types["result"] = [type for type in output_types if isinstance(type, TensorType)]

    def write(self, out: Writer, op: Any) -> str:
        inputs, outputs = operands_of(op)
        return f"ins({out.typed(inputs)}) " * bool(inputs) + f"outs({out.typed(outputs)})"


@directive("implied_body")
class ImpliedBody(Piece):
    """The region of a named op. It reads any attributes that follow the operands."""

    def read(self, op: Draft, text: Cursor) -> None:
        def finish(built: Any) -> None:
            block = implied_body(built)
            built.add_region(Region(block))
            op.implied += [*block.args, *block.ops]

        if text.at("{"):
            op.attributes |= op.reader.dictionary(text)
        op.finishers.insert(0, finish)

    def write(self, out: Writer, op: Any) -> str:
        need(_outline(op.regions[0].block) == _outline(implied_body(op)))
        return ""


def _outline(block: Block) -> list[object]:
    values: list[SSAValue] = [*block.args, *(result for op in block.ops for result in op.results)]
    positions = {value: position for position, value in enumerate(values)}
    return [
        (op.name, [*map(positions.get, op.operands)], op.result_types, op.properties, op.attributes)
        for op in block.ops
    ]


@directive("maps")
class Maps(Piece):
    """`indexing_maps = [...]`, unless they are the op's own."""

    SHOWS = ("indexing_maps",)

    def read(self, op: Draft, text: Cursor) -> None:
        def finish(built: Any) -> None:
            built.properties.setdefault("indexing_maps", ArrayAttr(default_maps(built)))

        if text.accept("indexing_maps"):
            text.expect("=")
            op.properties["indexing_maps"] = op.reader.attribute(text)
        op.finishers.append(finish)

    def write(self, out: Writer, op: Any) -> str:
        maps = op.get("indexing_maps")
        is_default = maps is None or list(maps) == default_maps(op)
        return "" if is_default else f"indexing_maps = {out.attribute(maps)}"


@directive("traits")
class Traits(Piece):
    """The properties of a `linalg.generic`, whose iterator types are written as strings."""

    SHOWS = ("doc", "indexing_maps", "iterator_types", "library_call")

    def read(self, op: Draft, text: Cursor) -> None:
        first, traits = text.next, op.reader.attribute(text)
        if not isinstance(traits, DictionaryAttr):
            raise text.source.error(first, "expected {indexing_maps = ..., iterator_types = ...}")
        op.attributes |= traits.data
        if isinstance(kinds := traits.data.get("iterator_types"), ArrayAttr):
            op.attributes["iterator_types"] = ArrayAttr(map(_iterator, kinds))

    def write(self, out: Writer, op: Any) -> str:
        traits = {name: op.get(name) for name in self.SHOWS if name in op.properties}
        kinds = ArrayAttr(map(StringAttr, iterators_of(op)))
        return out.dictionary(traits | {"iterator_types": kinds})


def _iterator(kind: Attribute) -> Attribute:
    is_known = isinstance(kind, StringAttr) and kind.data.isidentifier() and kind.data.isascii()
    return enum_attribute("linalg.iterator_type", str(kind).strip('"')) if is_known else kind


@directive("payload")
class Payload(Piece):
    """`{ arith.addf }`, which stands for the body of a map or a reduction. It is never written."""

    def read(self, op: Draft, text: Cursor) -> None:
        if not text.at("{"):
            return
        inner = text.enter("{")
        token, name = inner.next, inner.word("a scalar op")
        if name not in _SCALAR_OPS:
            raise text.source.error(
                token, f"unknown scalar op '{name}'{suggestion(name, _SCALAR_OPS)}"
            )
        entries = op.reader.dictionary(inner) if inner.at("{") else {}
        inner.finish()
        op.regions.append(Region())
        op.finishers.append(lambda built: self._fill(op, built, name, entries))

    def _fill(self, op: Draft, built: Any, name: str, entries: dict[str, Attribute]) -> None:
        block = Block(arg_types=map(scalar_of, built.operand_types))
        if not block.args:
            raise op.error("expected an output")
        *inputs, output = block.args
        operands: Sequence[SSAValue] = [output, *inputs] if op.name == "linalg.reduce" else inputs
        inherent = shape_of_op(OPS[name]).inherent
        scalar = OPS[name].create(
            operands=operands,
            result_types=[output.type],
            properties={key: value for key, value in entries.items() if key in inherent},
            attributes={key: value for key, value in entries.items() if key not in inherent},
        )
        block.add_ops([scalar, YieldOp.create(operands=scalar.results)])
        built.regions[0].add_block(block)
        op.implied += [*block.args, *block.ops]

    def write(self, out: Writer, op: Any) -> str:
        return ""


@directive("lambda")
class Lambda(Piece):
    """`(%a: f32, %b: f32) { ... }`, unless a payload stood for it."""

    def read(self, op: Draft, text: Cursor) -> None:
        if op.regions:
            return
        arguments = text.list_in("(", op.reader.argument)
        if op.name == "linalg.map" and len(arguments) == len(op.types["inputs"]):
            # Before MLIR 22, the body of a map did not take the output.
            arguments += [Argument(None, scalar_of(type)) for type in op.types["outputs"]]
        op.reader.region(op, text, arguments)

    def write(self, out: Writer, op: Any) -> str:
        with out.scope():
            arguments = listed(map(out.argument, op.regions[0].block.args))
            return f"({arguments}) {out.region(op.regions[0])}"


_NAMED = " {attributes} {ins_outs}{implied_body} {arrow}"
_TILES = (
    "<?outer_dims_perm = [{integers outer_dims_perm}]?> "
    "inner_dims_pos = [{integers inner_dims_pos}] "
    "inner_tiles = [{mixed static_inner_tiles inner_tiles}] into $dest {attributes} : "
    "{type source} -> {tiled_type}"
)


@directive("tiled_type")
class TiledType(Piece):
    """The destination's type, which is also the result's if it is a tensor."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.types["dest"] = types = [op.reader.type(text)]
        op.types["result"] = [type for type in types if isinstance(type, TensorType)]

    def write(self, out: Writer, op: Any) -> str:
        return out.attribute(op.operands[1].type)


TEMPLATES = {
    **{name: " {maps}" * ("maps" in row.properties) + _NAMED for name, row in NAMED.items()},
    "linalg.elementwise": " kind={property kind} {maps}" + _NAMED,
    "linalg.contract": " indexing_maps = {property indexing_maps}" + _NAMED,
    "linalg.generic": " {traits} {ins_outs} {attributes attrs =} {region} {arrow}",
    "linalg.map": " {payload} {ins_outs inferred} {attributes} {lambda}",
    "linalg.reduce": " {payload} {ins_outs inferred} dimensions = [{integers dimensions}] "
    "{attributes} {lambda}",
    "linalg.transpose": " {ins_outs inferred} permutation = [{integers permutation}] "
    "{attributes}{implied_body}",
    "linalg.broadcast": " {ins_outs inferred} dimensions = [{integers dimensions}] "
    "{attributes}{implied_body}",
    "linalg.yield": " $values {attributes} <?: {types values}?>",
    "linalg.index": " {integer dim} {attributes} : {type result}",
    "linalg.softmax": " {attributes} dimension({integer dimension}) {ins_outs} {arrow}",
    "linalg.pack": " $source <?padding_value($padding_value : {type padding_value})?> " + _TILES,
    "linalg.unpack": " $source " + _TILES,
}
