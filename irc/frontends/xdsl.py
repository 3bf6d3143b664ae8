"""Takes over ops that were built with xDSL's own classes for upstream's dialects.

irc defines `affine`, `linalg`, `memref`, `scf` and `tensor` itself, as MLIR 22 does. xDSL's classes
have the same names and operands, and differ in what the tables below mend.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import DiagnosticException

from irc.dialects.building import error_at, replace
from irc.dialects.upstream.affine import REDUCTIONS
from irc.dialects.upstream.attributes import VerbatimAttr
from irc.dialects.upstream.definition import UpstreamOp
from irc.dialects.upstream.linalg import STRUCTURED, implied_body
from irc.syntax.registry import OPS

_CACHED_MAPS = "linalg.memoized_indexing_maps"
_WRITTEN_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")
_TRANSPARENT = ("affine.", "scf.", "irc_")
"""The dialects into whose regions the import looks, whether or not it knows the op."""


def adopt(module: Operation) -> None:
    """Gives irc's class to each op that the import may rewrite, in place.

    What is inside a foreign op stays as it is. Raises `irc.Error` at an op that is malformed, which
    xDSL's verifiers do not always notice.
    """
    for op in _convert(list(_reached(module, inside=True))):
        try:
            _imply_body(op)
            op.verify_()
        except DiagnosticException as problem:
            raise error_at(op, f"'{op.name}': {' '.join(str(problem).split())}") from None


@contextmanager
def printable(op: Operation) -> Iterator[Operation]:
    """`op`, or if it holds ops of xDSL's classes, a copy that irc's printer can write."""
    if not any(map(_is_borrowed, op.walk())):
        yield op
        return
    holder = Block([op.clone()])
    try:
        for twin in _convert([inner for inner in holder.walk() if _is_borrowed(inner)]):
            with suppress(DiagnosticException):  # Then it is printed in generic form.
                _imply_body(twin)
        yield next(iter(holder.ops))
    finally:
        holder.drop_all_references()  # The copy uses values from around `op`.


def recast(
    op: Operation,
    kind: type[Operation],
    properties: Mapping[str, Attribute],
    attributes: Mapping[str, Attribute],
) -> Operation:
    """Puts an op of another class in the place of `op`, with its operands, regions and uses."""
    twin = kind.create(
        operands=op.operands,
        result_types=op.result_types,
        properties=properties,
        attributes=attributes,
        successors=op.successors,
        regions=[op.detach_region(region) for region in op.regions],
        location=op.location,
    )
    for old, new in zip(op.results, twin.results, strict=True):
        new.name_hint = old.name_hint
    assert op.parent is not None
    op.parent.insert_op_before(twin, op)
    replace(op, twin.results)
    return twin


def _is_borrowed(op: Operation) -> bool:
    return op.name in OPS and not isinstance(op, OPS[op.name])


def _reached(op: Operation, inside: bool) -> Iterator[Operation]:
    """The borrowed ops within `op`. A function starts afresh, wherever it stands."""
    for inner in (inner for region in op.regions for b in region.blocks for inner in b.ops):
        # A terminator goes with its parent, whose verifier may ask for its class.
        is_bound = op.name not in OPS and inner.has_trait(IsTerminator)
        if inside and _is_borrowed(inner) and not is_bound:
            yield inner
        if inner.regions:
            is_open = inner.name in OPS or inner.name.startswith(_TRANSPARENT)
            yield from _reached(inner, isinstance(inner, FuncOp) or (inside and is_open))


def _convert(ops: Iterable[Operation]) -> list[Operation]:
    twins = []
    for op in ops:
        kind: Any = OPS[op.name]
        known = kind.definition.properties if issubclass(kind, UpstreamOp) else op.properties
        entries = {**op.attributes, **op.properties}
        entries.pop(_CACHED_MAPS, None)
        properties = {key: entries.pop(key) for key in known if key in entries}
        for key, mend in _MENDS.items():
            if key in properties:
                properties[key] = mend(properties[key])
        twins.append(recast(op, kind, properties, entries))
    return twins


def _imply_body(op: Any) -> None:
    """xDSL's bodies for named ops leave out the casts between operands of different types."""
    if op.name not in STRUCTURED or op.name in _WRITTEN_BODY:
        return
    body = implied_body(op)
    for region in op.regions:
        op.detach_region(region).erase()
    op.add_region(Region(body))
    for inner in body.ops:
        inner.location = op.location


def _as_text(attribute: Attribute) -> Attribute:
    return VerbatimAttr(str(attribute))


def _reduction(kind: Attribute) -> Attribute:
    if isinstance(kind, StringAttr) and kind.data in REDUCTIONS:
        return IntegerAttr(REDUCTIONS.index(kind.data), i64)
    return kind


def _each(mend: Callable[[Attribute], Attribute]) -> Callable[[Attribute], Attribute]:
    return lambda list: ArrayAttr(map(mend, list)) if isinstance(list, ArrayAttr) else list


_MENDS: dict[str, Callable[[Attribute], Attribute]] = {
    "iterator_types": _each(_as_text),
    "cast": _as_text,
    "reductions": _each(_reduction),
}
"""How to rewrite each property that xDSL keeps in another form."""
