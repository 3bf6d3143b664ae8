"""Whether irc can import a node: ONNX's schema says what is valid, and the rule what is handled."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

from onnx import AttributeProto, defs

from irc.frontends.onnx.graph import Node
from irc.frontends.onnx.operators import RULES
from irc.frontends.onnx.problems import Problem
from irc.frontends.onnx.values import Tensor
from irc.frontends.onnx.weights import TYPE_NAMES, TypeCode, element_for
from irc.wording import counted

OLDEST_OPSET, NEWEST_OPSET = 11, 29
"""Another opset will do for an operator that is the same there."""


def operator_problem(operator: str, opset: int) -> str | None:
    if operator not in RULES:
        return "irc does not support this operator"
    if opset > defs.onnx_opset_version():
        return f"the installed onnx package does not know opset {opset}"
    schema = _schema(operator, max(opset, 0))
    if schema is None:
        return f"opset {opset} does not have this operator"
    supported = _schema(operator, min(max(opset, OLDEST_OPSET), NEWEST_OPSET))
    if schema.since_version != supported.since_version:
        return (
            f"irc supports it in opsets {OLDEST_OPSET} to {NEWEST_OPSET}, not {opset}; "
            "onnx.version_converter can convert the model"
        )
    return None


def node_problems(node: Node, kinds: Mapping[str, int]) -> Iterator[str]:
    """`kinds` has the protobuf's type of each attribute."""
    schema, parameters = _schema(node.operator, node.opset), _parameters(node.operator)
    yield from _count_problems("input", node.inputs, schema.inputs, schema.max_input)
    yield from _count_problems("output", node.outputs, schema.outputs, schema.max_output)
    declared = schema.attributes
    for name, attribute in declared.items():
        if attribute.required and name not in kinds:
            yield f"the attribute {name!r} is missing"
    for name, kind in kinds.items():
        if name not in declared or name not in parameters:
            yield f"irc does not support the attribute {name!r} in opset {node.opset}"
        elif kind != (wanted := int(declared[name].type)):
            names = [AttributeProto.AttributeType.Name(each).lower() for each in (wanted, kind)]
            yield f"the attribute {name!r} must be of type {names[0]}, got {names[1]}"
        elif name in node.attributes:
            yield from _value_problems(name, node.attributes[name], parameters[name])


def type_problem(node: Node, inputs: Sequence[Tensor | None]) -> str | None:
    formals, bound = _formals(node.operator, node.opset), dict[str, str]()
    for number, tensor in enumerate(inputs):
        if tensor is not None:
            name, variable, allowed = formals[min(number, len(formals) - 1)]
            type = TYPE_NAMES[tensor.element]
            if f"tensor({type})" not in allowed:
                return f"its input {name!r} cannot be of type {type} in opset {node.opset}"
            if bound.setdefault(variable, type) != type:
                return f"its input {name!r} must be of type {bound[variable]}, got {type}"
    return None


def _count_problems(
    role: str, names: Sequence[str], formals: Sequence[Any], most: int
) -> Iterator[str]:
    if len(names) > most:
        yield f"expected at most {counted(most, role)}, got {len(names)}"
    options = defs.OpSchema.FormalParameterOption
    for number, formal in enumerate(formals):
        given = names[number:] if formal.option == options.Variadic else names[number : number + 1]
        if formal.option != options.Optional and not (given and (role == "output" or all(given))):
            yield f"its {role} {formal.name!r} is missing"


def _value_problems(name: str, value: object, annotation: object) -> Iterator[str]:
    if get_origin(annotation) is Literal and value not in get_args(annotation):
        choices = ", ".join(map(repr, get_args(annotation)))
        yield f"irc does not support {name}={value!r}, only {choices}"
    elif annotation is TypeCode and isinstance(value, int):
        try:
            element_for(value)
        except Problem as problem:
            yield str(problem)


@cache
def _schema(operator: str, opset: int) -> Any:
    return defs.get_schema(operator, opset) if defs.has(operator, opset) else None


@cache
def _formals(operator: str, opset: int) -> list[tuple[str, str, set[str]]]:
    return [(each.name, each.type_str, set(each.types)) for each in _schema(operator, opset).inputs]


@cache
def _parameters(operator: str) -> dict[str, object]:
    """The annotation of each parameter of the operator's rule."""
    parameters = inspect.signature(RULES[operator], eval_str=True).parameters
    return {name: parameter.annotation for name, parameter in parameters.items()}
