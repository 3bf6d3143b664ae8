"""Upstream's `memref`, and the two ops of `bufferization` that join it to tensors."""

from __future__ import annotations

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    ModuleOp,
    UnitAttr,
)
from xdsl.ir import Dialect
from xdsl.ir.affine import AffineDimExpr
from xdsl.traits import (
    MemoryAllocEffect,
    MemoryFreeEffect,
    MemoryReadEffect,
    MemoryWriteEffect,
    SymbolOpInterface,
    SymbolTable,
)
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import element_of, shape_of, tensor_of
from irc.dialects.indexed import require
from irc.dialects.upstream import shapes
from irc.dialects.upstream.definition import (
    RECURSIVE,
    TERMINATOR,
    UpstreamOp,
    define,
    require_types,
)
from irc.wording import counted

READS, WRITES = (MemoryReadEffect(),), (MemoryWriteEffect(),)


def _copy(op: UpstreamOp) -> None:
    shapes.require_like(op.operands[1].type, op.operands[0].type, "the target")


def _subview(op: UpstreamOp) -> None:
    shapes.verify_slice(op, op.operands[0].type, op.results[0].type)


def _transpose(op: UpstreamOp) -> None:
    source, result, permutation = (
        op.operands[0].type,
        op.results[0].type,
        op.get("permutation").data,
    )
    shape = shape_of(source)
    order = [e.position if isinstance(e, AffineDimExpr) else -1 for e in permutation.results]
    fits = permutation.num_dims == len(shape) and sorted(order) == [*range(len(shape))]
    require(fits, f"expected a permutation of the {counted(len(shape), 'dimension')}")
    shapes.require_shape(result, [shape[dim] for dim in order], "the result")
    shapes.require_element(result, source, "the result")


def _assume_alignment(op: UpstreamOp) -> None:
    require_types(op.result_types, op.operand_types, "the result")
    require(op.get("alignment").value.data > 0, "expected a positive alignment")


def _global(op: UpstreamOp) -> None:
    type, value = op.get("type"), op.get("initial_value")
    require(DYNAMIC_INDEX not in shape_of(type), "expected a static shape")
    if isinstance(value, DenseIntOrFPElementsAttr | DenseResourceAttr):
        expected = tensor_of(element_of(type), shape_of(type))
        require_types([value.get_type()], [expected], "an initial value of type")
    else:
        require(value in (None, UnitAttr()), "expected dense elements or 'uninitialized'")


def _get_global(op: UpstreamOp) -> None:
    name = op.get("name")
    in_module = isinstance(op.get_toplevel_object(), ModuleOp)
    found = SymbolTable.lookup_symbol(op, name) if in_module else None
    if found is None or found.name != "memref.global" or "type" not in found.properties:
        raise VerifyException(f"there is no memref.global {name}")
    require_types(op.result_types, [found.properties["type"]], "the global's type")


_RESULT = "result:memref"
_ACCESS = "nontemporal:integer? alignment:integer?"
_ALLOCATION = (
    "sizes:index* symbols:index*",
    _RESULT,
    "alignment:integer?",
    shapes.verify_sizes,
    (MemoryAllocEffect(),),
)

MemRef = Dialect(
    "memref",
    [
        define("memref.alloc", *_ALLOCATION),
        define("memref.alloca", *_ALLOCATION),
        define("memref.dealloc", "source:any_memref", traits=(MemoryFreeEffect(),)),
        define(
            "memref.load",
            "source:memref indices:index*",
            "result:any",
            _ACCESS,
            shapes.verify_read,
            READS,
        ),
        define(
            "memref.store",
            "value:any dest:memref indices:index*",
            "",
            _ACCESS,
            shapes.verify_write,
            WRITES,
        ),
        define("memref.copy", "source:any_memref dest:any_memref", "", "", _copy, READS + WRITES),
        define("memref.dim", "source:any_memref index:index", "result:index"),
        define("memref.cast", "source:any_memref", "result:any_memref", "", shapes.verify_cast),
        define(
            "memref.subview",
            f"source:memref {shapes.SLICE_OPERANDS}",
            _RESULT,
            shapes.SLICE_PROPERTIES,
            _subview,
        ),
        define("memref.transpose", "source:memref", _RESULT, "permutation:map", _transpose),
        define(
            "memref.assume_alignment",
            "source:memref",
            _RESULT,
            "alignment:integer",
            _assume_alignment,
        ),
        define(
            "memref.alloca_scope",
            results="result:any*",
            check=lambda op: op.verify_region([], op.result_types),
            traits=RECURSIVE,
            regions=1,
            terminator="memref.alloca_scope.return",
        ),
        define("memref.alloca_scope.return", "values:any*", traits=TERMINATOR),
        define(
            "memref.collapse_shape",
            "source:memref",
            _RESULT,
            "reassociation:groups",
            shapes.verify_collapse,
        ),
        define(
            "memref.expand_shape",
            "source:memref output_shape:index*",
            _RESULT,
            "reassociation:groups static_output_shape:array",
            shapes.verify_expand,
        ),
        define(
            "memref.global",
            properties="sym_name:string sym_visibility:string? type:memref initial_value:any? "
            "constant:unit? alignment:integer?",
            check=_global,
            traits=(SymbolOpInterface(),),
        ),
        define("memref.get_global", "", _RESULT, "name:symbol", _get_global),
    ],
)

Bufferization = Dialect(
    "bufferization",
    [
        define(
            "bufferization.to_tensor",
            "source:any_memref",
            "result:any_tensor",
            "restrict:unit? writable:unit?",
            shapes.verify_cast,
            READS,
        ),
        define(
            "bufferization.to_buffer",
            "source:any_tensor",
            "result:any_memref",
            "read_only:unit?",
            shapes.verify_cast,
        ),
    ],
)
