"""Applies the rule of each node, for one shape of each input."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import MutableMapping
from functools import partial

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp

from irc.analysis.verify import verify
from irc.dialects.building import Builder, erase, location_at
from irc.dialects.elements import tensor_of
from irc.dialects.labels import labelled
from irc.errors import Error, Position
from irc.frontends.onnx.emitter import Emitter, Function
from irc.frontends.onnx.graph import BoundModel, Graph, Model, Node
from irc.frontends.onnx.operators import RULES
from irc.frontends.onnx.problems import Problem
from irc.frontends.onnx.support import type_problem
from irc.frontends.onnx.values import Cursor, Tensor
from irc.frontends.onnx.weights import TYPE_NAMES, Weight

Scope = MutableMapping[str, Tensor | Weight]


def import_model(bound: BoundModel) -> ModuleOp:
    """A verified module whose function `main` takes the model's inputs and gives its outputs."""
    model = bound.model
    pairs = zip(model.inputs, bound.shapes, strict=True)
    main = FuncOp("main", ([tensor_of(p.element, shape) for p, shape in pairs if p.element], []))
    module = ModuleOp([main])
    module.location = main.location = location_at(Position(model.file, 1, 1))
    cursor = Cursor(Builder(main.body.block, main.location))
    scope: Scope = {
        port.name: Tensor(cursor, value)
        for port, value in zip(model.inputs, main.args, strict=True)
    }
    results = _import_graph(Function(cursor), scope, model.graph)
    _check_results(model, results)
    cursor.builder.insert(ReturnOp(*(result.value for result in results)))
    main.update_function_type()
    main.arg_attrs = labelled(port.label for port in model.inputs)
    main.res_attrs = labelled(port.label for port in model.outputs)
    for op in list(main.body.block.ops)[-2::-1]:  # Above all, the ops that computed shapes.
        if not any(result.first_use for result in op.results):
            erase(op)
    verify(module)
    return module


def _import_graph(function: Function, outer: Scope, graph: Graph) -> list[Tensor]:
    scope: Scope = ChainMap(dict(graph.weights), outer)

    def tensor(name: str) -> Tensor:
        if not isinstance(found := scope[name], Weight):
            return found
        constant = scope[name] = function.tensor(found.constant())
        if found.is_made_up:
            function.folder.withhold(constant.value)
        return constant

    errors = []
    for node in graph.nodes:
        if not all(name in scope for name in node.needs):
            continue  # It follows a node that failed.
        around, function.cursor.builder.location = function.cursor.builder.location, node.location
        inputs = [tensor(name) if name else None for name in node.inputs]
        emitter = Emitter(function, node, partial(_import_graph, function, scope))
        try:
            scope.update(zip(node.outputs, _apply_rule(emitter, node, inputs), strict=False))
        except Error as error:
            errors.append(error)
        function.cursor.builder.location = around
    if errors:
        raise Error.of_all(errors)
    return [tensor(name) for name in graph.outputs]


def _apply_rule(emitter: Emitter, node: Node, inputs: list[Tensor | None]) -> list[Tensor]:
    if problem := type_problem(node, inputs):
        raise node.error(problem)
    try:
        given = RULES[node.operator](emitter, *inputs, **node.attributes)
    except Problem as problem:
        raise node.error(str(problem)) from None
    results = [given] if isinstance(given, Tensor) else list(given)
    for name in filter(None, node.outputs[len(results) :]):
        raise node.error(f"irc does not support its output {name!r}")
    return results


def _check_results(model: Model, results: list[Tensor]) -> None:
    """Where inputs are symbolic, outputs are often declared with the sizes of one example."""
    for port, result in zip(model.outputs, results, strict=True):
        role = f"output {port.name!r} of '{model.file}'"
        if port.element is not None and port.element != result.element:
            declared, got = TYPE_NAMES[port.element], TYPE_NAMES[result.element]
            raise Error(f"{role} is declared as {declared}, but the graph gives {got}")
        if model.is_static and not port.admits(result.shape):
            raise Error(f"{role} is declared as {port}, but the graph gives {list(result.shape)}")
