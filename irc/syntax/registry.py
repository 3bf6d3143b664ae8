"""The ops that the parser knows, and how their operands and results are grouped."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef, VariadicDef

from irc.dialects import upstream
from irc.dialects.accel import IrcAccel
from irc.dialects.affine import IrcAffine
from irc.dialects.gpu import IrcGpu
from irc.dialects.indexed import require
from irc.dialects.layout import IrcLayout
from irc.dialects.nki import IrcNki
from irc.dialects.tensor import IrcTensor
from irc.dialects.upstream.definition import Field, UpstreamOp, split
from irc.dialects.upstream.scalars import MISSING_PROPERTIES
from irc.dialects.vector import IrcVector
from irc.dialects.vta import IrcVta
from irc.wording import counted

OWN_DIALECTS = (IrcTensor, IrcLayout, IrcAffine, IrcVector, IrcGpu, IrcAccel, IrcVta, IrcNki)
OPS: dict[str, type[Operation]] = {
    op.name: op
    for dialect in (*OWN_DIALECTS, *upstream.DIALECTS)
    for op in dialect.operations
    if op is not UnregisteredOp
}
_OWN_PREFIXES = tuple(f"{dialect.name}." for dialect in OWN_DIALECTS)


class Shape(NamedTuple):
    """`inherent` names the properties that upstream's syntax writes among the attributes."""

    operands: tuple[Field, ...]
    results: tuple[Field, ...]
    inherent: frozenset[str]


def is_own(name: str) -> bool:
    return name.startswith(_OWN_PREFIXES)


@cache
def unregistered(name: str) -> type[Operation]:
    return UnregisteredOp.with_name(name)


@cache
def shape_of_op(op_class: type[Operation]) -> Shape:
    if issubclass(op_class, UpstreamOp):
        row = op_class.definition
        return Shape(row.operands, row.results, frozenset(row.properties))
    if not issubclass(op_class, IRDLOperation):
        return Shape((), (), frozenset())
    definition = op_class.get_irdl_definition()
    inherent = {*definition.properties, *MISSING_PROPERTIES.get(op_class.name, ())}
    return Shape(
        _fields(definition.operands),
        _fields(definition.results),
        frozenset(() if is_own(op_class.name) else inherent),
    )


def groups_of(op: Operation) -> dict[str, tuple[SSAValue, ...]]:
    """The operands and the results of a verified op, by name."""
    shape = shape_of_op(type(op))
    operands = (
        op.groups()
        if isinstance(op, UpstreamOp)
        else split(op.operands, shape.operands, "operands")
    )
    return operands | split(op.results, shape.results, "results")


def verify_header(op: Operation) -> None:
    """Checks the properties of an op with regions, which other ops' verifiers take on trust."""
    if not isinstance(op, IRDLOperation) or not (definition := op.get_irdl_definition()).regions:
        return
    count = len(definition.regions)
    require(len(op.regions) == count, f"expected {counted(count, 'region')}, got {len(op.regions)}")
    for name, expected in definition.properties.items():
        if name in op.properties:
            require(expected.constr.verifies(op.properties[name]), f"'{name}' is of the wrong kind")
        else:
            require(isinstance(expected, OptionalDef), f"the property '{name}' is missing")


def _fields(definitions: Any) -> tuple[Field, ...]:
    return tuple(Field(n, "any", "*" * isinstance(d, VariadicDef)) for n, d in definitions)
