"""Upstream's `linalg`."""

from __future__ import annotations

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, TensorType
from xdsl.ir import Block, Dialect, Operation
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import element_of, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream.attributes import case_of
from irc.dialects.upstream.definition import (
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
    types_of,
)
from irc.dialects.upstream.named import ELEMENTWISE, NAMED, PRODUCT, Named, evaluate
from irc.dialects.upstream.shapes import require_like
from irc.dialects.upstream.structure import Structure, operands_of, scalar_of, structure_of
from irc.wording import counted

__all__ = ["STRUCTURED", "Linalg", "Structure", "YieldOp", "implied_body", "structure_of"]

_WRITTEN_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")
_UNNAMED = {
    "linalg.contract": Named(2, PRODUCT),
    "linalg.transpose": Named(1, 0),
    "linalg.broadcast": Named(1, 0),
}


def implied_body(op: UpstreamOp) -> Block:
    """The body that a named op's custom syntax leaves out."""
    row = _row(op)
    block = Block(arg_types=map(scalar_of, op.operand_types))
    unsigned = case_of(op.get("cast"), "linalg.type_fn") == "cast_unsigned"
    block.add_op(YieldOp.create(operands=[evaluate(row.body, block, unsigned)]))
    return block


def _row(op: UpstreamOp) -> Named:
    if op.name == "linalg.elementwise":
        kind = case_of(op.get("kind"), "linalg.elementwise_kind")
        if kind not in ELEMENTWISE:
            raise VerifyException(f"expected a kind among: {', '.join(ELEMENTWISE)}")
        row = ELEMENTWISE[kind]
    else:
        row = NAMED.get(op.name) or _UNNAMED[op.name]
    inputs, outputs = map(len, operands_of(op))
    expected = f"expected {counted(row.inputs, 'input')} and 1 output"
    require((inputs, outputs) == (row.inputs, 1), f"{expected}, got {inputs} and {outputs}")
    if "cast" in op.properties:
        cast = case_of(op.get("cast"), "linalg.type_fn")
        require(cast in ("cast_signed", "cast_unsigned"), "a cast is cast_signed or cast_unsigned")
    return row


def _structured(op: UpstreamOp) -> None:
    if op.name not in _WRITTEN_BODY:
        _row(op)
    structure = structure_of(op)
    outputs = types_of(structure.outputs)
    kinds = {type(t) for t in op.operand_types} & {TensorType, MemRefType}
    require(len(kinds) == 1, "expected all tensors or all memrefs")
    require_types(op.result_types, outputs if TensorType in kinds else [], "the results")
    op.verify_region(map(scalar_of, op.operand_types), map(scalar_of, outputs))
    if op.name == "linalg.fill":
        require(not structure.maps[0], "expected a scalar to fill with")
    for inner in op.regions[0].block.ops:
        if inner.name == "linalg.index" and isinstance(
            dim := inner.properties.get("dim"), IntegerAttr
        ):
            count = len(structure.axes)
            require(0 <= dim.value.data < count, f"linalg.index names none of the {count} loops")


def _index(op: UpstreamOp) -> None:
    parent = op.parent_op()
    require(parent is not None and parent.name in STRUCTURED, "expected a linalg op around it")


def _softmax(op: UpstreamOp) -> None:
    source, output = op.operand_types
    require_like(output, source, "the output")
    rank = len(shape_of(source))
    require(0 <= op.get("dimension").value.data < rank, f"expected a dimension below {rank}")
    require_types(op.result_types, [output] * isinstance(output, TensorType), "the results")


def _pack(op: UpstreamOp) -> None:
    source, dest = op.operand_types[:2]
    plain, packed = (source, dest) if op.name == "linalg.pack" else (dest, source)
    shape, dims = list(shape_of(plain)), op.integers("inner_dims_pos")
    op.mixed("static_inner_tiles", "inner_tiles")
    tiles, every = op.integers("static_inner_tiles"), list(range(len(shape)))
    order = op.integers("outer_dims_perm") or every
    require(len(tiles) == len(dims), "expected a tile for each tiled dimension")
    require(len({*dims} & {*every}) == len(dims), f"expected distinct dimensions among {every}")
    require(sorted(order) == every, f"expected a permutation of {every}, got {list(order)}")
    padding = op.groups().get("padding_value")
    for dim, tile in zip(dims, tiles, strict=True):
        require(tile > 0 or tile == DYNAMIC_INDEX, "a tile's size must be positive")
        if DYNAMIC_INDEX in (tile, shape[dim]):
            shape[dim] = DYNAMIC_INDEX
            continue
        require(padding != () or shape[dim] % tile == 0, "a partial tile needs a padding_value")
        shape[dim] = -(-shape[dim] // tile)
    expected = TensorType(element_of(plain), [*(shape[dim] for dim in order), *tiles])
    require_like(packed, expected, "the packed type")
    if padding:
        require_types(types_of(padding), [element_of(plain)], "the padding value")
    require_types(op.result_types, [dest] * isinstance(dest, TensorType), "the results")


def _define(name: str, properties: str, operands: str = "") -> type[Operation]:
    operands = operands or "inputs:any* outputs:shaped*"
    return define(name, operands, "result:tensor*", properties, _structured, (), 1, "linalg.yield")


_ONE_TO_ONE = "inputs:shaped outputs:shaped"
_TILING = "outer_dims_perm:array? inner_dims_pos:array static_inner_tiles:array"
_STRUCTURED = [
    _define(
        "linalg.generic", "indexing_maps:maps iterator_types:list doc:string? library_call:string?"
    ),
    _define("linalg.contract", "indexing_maps:maps cast:any?"),
    _define("linalg.elementwise", "kind:any indexing_maps:maps?"),
    _define("linalg.map", "", "inputs:shaped* outputs:shaped"),
    _define("linalg.reduce", "dimensions:array", "operands:shaped*"),
    _define("linalg.transpose", "permutation:array", _ONE_TO_ONE),
    _define("linalg.broadcast", "dimensions:array", _ONE_TO_ONE),
    *(_define(name, row.properties) for name, row in NAMED.items()),
]

STRUCTURED = frozenset(op.name for op in _STRUCTURED)
"""The names of the ops that `structure_of` takes."""

YieldOp = define("linalg.yield", "values:any*", traits=TERMINATOR)

Linalg = Dialect(
    "linalg",
    [
        *_STRUCTURED,
        YieldOp,
        define("linalg.index", "", "result:index", "dim:integer", _index),
        define("linalg.softmax", _ONE_TO_ONE, "result:tensor*", "dimension:integer", _softmax, ()),
        define(
            "linalg.pack",
            "source:shaped dest:shaped padding_value:any? inner_tiles:index*",
            "result:tensor?",
            _TILING,
            _pack,
            (),
        ),
        define(
            "linalg.unpack",
            "source:shaped dest:shaped inner_tiles:index*",
            "result:tensor?",
            _TILING,
            _pack,
            (),
        ),
    ],
)
