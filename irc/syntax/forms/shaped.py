"""The syntax of `tensor`, `memref` and `bufferization`."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import AffineMapAttr, UnitAttr

from irc.dialects.elements import element_of, shape_of, tensor_of
from irc.syntax.expressions import map_text, read_map
from irc.syntax.forms.template import Piece, PropertyPiece, directive
from irc.syntax.reader import Draft
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer


@directive("initial_value")
class InitialValue(Piece):
    """A global's elements, whose type follows from the global's."""

    SHOWS = ("initial_value",)

    def read(self, op: Draft, text: Cursor) -> None:
        type = op.properties["type"]
        if text.accept("uninitialized"):
            op.properties["initial_value"] = UnitAttr()
        elif text.next.type == "DENSE" or text.at("dense_resource<"):
            tensor = tensor_of(element_of(type), shape_of(type))
            op.properties["initial_value"] = op.reader.elements(text.advance(), tensor)
        else:
            raise text.expected("dense elements or 'uninitialized'")

    def write(self, out: Writer, op: Any) -> str:
        if (value := op.get("initial_value")) is None:
            return ""
        return "uninitialized" if isinstance(value, UnitAttr) else out.elements(value)


@directive("bare_map")
class BareMap(PropertyPiece):
    """An affine map without the word and the brackets around it."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties[self.name] = AffineMapAttr(read_map(text))

    def write(self, out: Writer, op: Any) -> str:
        return map_text(op.get(self.name).data).removeprefix("affine_map<").removesuffix(">")


_SLICE = (
    "[{mixed static_offsets offsets}] [{mixed static_sizes sizes}] [{mixed static_strides strides}]"
)
_CONVERSION = "{attributes} : {type source} to {type result}"
_REGROUPING = "{attributes} : {type source} into {type result}"
_READ = " $source[$indices] {attributes} : {type source}{infer result element source}"
_ALLOCATION = "($sizes)<?[$symbols]?> {attributes} : {type result}"
_INSERTION = f" $source into $dest{_SLICE} {{attributes}} : {{type source}} into "
_SHARED = {
    "dim": " {attributes} $source, $index : {type source}{infer result index}",
    "cast": f" $source {_CONVERSION}",
    "collapse_shape": " $source {property reassociation} " + _REGROUPING,
    "expand_shape": " $source {property reassociation} "
    "output_shape [{mixed static_output_shape output_shape}] " + _REGROUPING,
}

TEMPLATES = {
    **{f"{dialect}.{name}": _SHARED[name] for dialect in ("tensor", "memref") for name in _SHARED},
    "tensor.empty": "($sizes) {attributes} : {type result}",
    "tensor.yield": " $values {attributes} : {type values}",
    "tensor.splat": " $value<?[$sizes]?> {attributes} : {type result}{infer value element result}",
    "tensor.from_elements": " $elements {attributes} : {type result}",
    "tensor.generate": " $sizes {region} {attributes} : {type result}",
    "tensor.pad": " $source {flag nofold} low[{mixed static_low low}] "
    "high[{mixed static_high high}] {region} " + _CONVERSION,
    "tensor.extract": _READ,
    "tensor.insert": " $value into $dest[$indices] {attributes} : {type dest result}",
    "tensor.extract_slice": f" $source{_SLICE} {_CONVERSION}",
    "tensor.insert_slice": _INSERTION + "{type dest result}",
    "tensor.parallel_insert_slice": _INSERTION + "{type dest}",
    "tensor.reshape": " $source($shape) {attributes} : {signature source shape result}",
    "tensor.concat": " dim({integer dim}) $inputs {attributes} : {signature inputs result}",
    "memref.alloc": _ALLOCATION,
    "memref.alloca": _ALLOCATION,
    "memref.dealloc": " $source {attributes} : {type source}",
    "memref.load": _READ,
    "memref.store": " $value, $dest[$indices] {attributes} : {type dest}",
    "memref.copy": " $source, $dest {attributes} : {type source} to {type dest}",
    "memref.subview": f" $source{_SLICE} {_CONVERSION}",
    "memref.transpose": " $source {bare_map permutation} " + _CONVERSION,
    "memref.assume_alignment": " $source, {integer alignment 32} {attributes} "
    ": {type source result}",
    "memref.alloca_scope": " {arrow} {body memref.alloca_scope.return} {attributes}",
    "memref.alloca_scope.return": " {attributes} <?$values : {types values}?>",
    "memref.global": " <?{string sym_visibility}?> {flag constant} {symbol_name} : {property type} "
    "<?= {initial_value}?> {attributes}",
    "memref.get_global": " {property name} : {type result} {attributes}",
    "bufferization.to_tensor": " $source {flag restrict} {flag writable} " + _CONVERSION,
    "bufferization.to_buffer": " $source {flag read_only} " + _CONVERSION,
}
