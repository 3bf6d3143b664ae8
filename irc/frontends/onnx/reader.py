"""From a protobuf to a `Model`, or to one error that lists all that is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from onnx import AttributeProto, ModelProto, helper

from irc.errors import Error, Position
from irc.files import read_file
from irc.frontends.onnx.external import ExternalData
from irc.frontends.onnx.graph import Graph, Model, Node, Port
from irc.frontends.onnx.ordering import in_order, undefined_uses
from irc.frontends.onnx.problems import Problem
from irc.frontends.onnx.support import node_problems, operator_problem
from irc.frontends.onnx.weights import (
    Weight,
    element_for,
    read_or_make_up_weight,
    read_sparse_weight,
    read_weight,
    require_size,
)
from irc.limits import MAX_INLINED_OPS, MAX_NESTING, MAX_PRECISION

_NO_NAMES = ("", "?", "None", "-1")
"""What exporters call a dimension that has no name. Two of these need not be equal."""

_LFS_POINTER = b"version https://git-lfs"

_PRECISIONS = ("act_size", "weight_size", "output_size")


def read_model(path: Path, *, sketch: bool = False) -> Model:
    """A `sketch` is there to be costed: weights may lack data, and nodes may state precisions."""
    data, external = read_file(path), ExternalData(path)
    model = _Reader(_parse(data, path), str(path), external, sketch).model()
    is_whole = model.is_static and not external.is_used
    return replace(model, file_digest=sha256(data).hexdigest()) if is_whole else model


def model_of(proto: Any) -> Model:
    return _Reader(proto, "<model>", ExternalData(None)).model()


def _parse(data: bytes, path: Path) -> Any:
    if data.startswith(_LFS_POINTER):
        raise Error(f"'{path}' is a Git LFS pointer, not a model; fetch it with git lfs pull")
    try:
        return ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise Error(f"'{path}' is truncated, damaged or not an ONNX model") from None


@dataclass(frozen=True)
class _Scope:
    """The graph itself, or the body of a function at one of its calls."""

    opsets: Mapping[str, int]
    call: Node | None = None
    prefix: str = ""
    names: Mapping[str, str] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    depth: int = 0

    def value(self, name: str) -> str:
        return self.names.get(name, name and f"{self.prefix}{name}")


class _Reader:
    def __init__(self, proto: Any, file: str, external: ExternalData, sketch: bool = False) -> None:
        self._proto, self._file, self._external, self._sketch = proto, file, external, sketch
        self._functions = {(f.domain, f.name, f.overload): f for f in proto.functions}
        self._errors: list[Error] = []
        self._serials = count(1)

    def model(self) -> Model:
        proto = self._proto
        parts = {"graph": proto.HasField("graph"), "opset": proto.opset_import}
        for part, is_there in (parts | {"output": proto.graph.output}).items():
            if not is_there:
                raise Error(f"'{self._file}' has no {part}: it is truncated, or not an ONNX model")
        graph = self._graph(proto.graph, _Scope(_opsets(proto)))
        given = {weight.name for weight in proto.graph.initializer} | graph.weights.keys()
        inputs = [self._port(info, "input") for info in proto.graph.input if info.name not in given]
        outputs = [self._port(info, "output") for info in proto.graph.output]
        if not self._errors:
            self._errors += undefined_uses(graph, [port.name for port in inputs], self._file)
        if self._errors:
            raise Error.of_all(self._errors)
        return Model(self._file, tuple(inputs), tuple(outputs), graph)

    @contextmanager
    def _reading(self, part: str, position: Position | None = None) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            where = "" if position else f" of '{self._file}'"
            self._errors.append(Error(f"{part}{where}: {problem}", position))

    def _port(self, info: Any, role: str) -> Port:
        element, dimensions, type = None, None, info.type.tensor_type
        with self._reading(f"{role} {info.name!r}"):
            if (kind := info.type.WhichOneof("value")) not in ("tensor_type", None):
                raise Problem(f"irc supports tensors only, not a {kind.removesuffix('_type')}")
            if type.HasField("shape"):
                dimensions = tuple(_dimension(info.name, *d) for d in enumerate(type.shape.dim))
            if type.elem_type or role == "input":
                element = element_for(type.elem_type)
                require_size(
                    element, tuple(1 if isinstance(n, str) else n for n in dimensions or ())
                )
        return Port(info.name, element, dimensions)

    def _graph(self, proto: Any, scope: _Scope) -> Graph:
        weights: dict[str, Weight] = {}
        read_dense = read_or_make_up_weight if self._sketch else read_weight
        dense = ((each.name, each, read_dense) for each in proto.initializer)
        sparse = ((each.values.name, each, read_sparse_weight) for each in proto.sparse_initializer)
        for name, tensor, read in (*dense, *sparse):
            with self._reading(f"weight {name!r}"):
                if scope.value(name) in weights:
                    raise Problem("it is defined twice")
                weights[scope.value(name)] = read(tensor, self._external)
        nodes = list(self._nodes(proto.node, scope))
        outputs = tuple(scope.value(output.name) for output in proto.output)
        return Graph(weights, nodes if self._errors else in_order(nodes), outputs)

    def _nodes(self, protos: Sequence[Any], scope: _Scope) -> Iterator[Node]:
        for number, proto in enumerate(protos, 1):
            domain, call = _domain(proto), scope.call
            node = Node(
                f"{domain}.{proto.op_type}" if domain else str(proto.op_type),
                f"{call.name}/{proto.name}" if call and call.name else str(proto.name),
                call.position if call else Position(self._file, number, 1),
                scope.opsets.get(domain, 0),
                tuple(map(scope.value, proto.input)),
                tuple(map(scope.value, proto.output)),
                {},
            )
            given = {
                each.name: scope.attributes[each.ref_attr_name] if each.ref_attr_name else each
                for each in proto.attribute
                if not each.ref_attr_name or each.ref_attr_name in scope.attributes
            }
            if function := self._functions.get((proto.domain, proto.op_type, proto.overload)):
                yield from self._inlined(function, node, given, scope)
            elif problem := operator_problem(node.operator, node.opset):
                self._errors.append(node.error(problem))
            else:
                precisions = self._take_precisions(node, given) if self._sketch else {}
                attributes = self._attributes(node, given, scope)
                node = replace(node, attributes=attributes, precisions=precisions)
                kinds = {name: attribute.type for name, attribute in given.items()}
                self._errors += map(node.error, node_problems(node, kinds))
                yield node

    def _take_precisions(self, node: Node, given: dict[str, Any]) -> dict[str, int]:
        found = {name: int(given.pop(name).i) for name in _PRECISIONS if name in given}
        for name in (name for name, bits in found.items() if not 1 <= bits <= MAX_PRECISION):
            wanted = f"a number of bits from 1 to {MAX_PRECISION}"
            self._errors.append(node.error(f"the attribute {name!r} must be {wanted}"))
        return found

    def _inlined(
        self, function: Any, call: Node, given: Mapping[str, Any], scope: _Scope
    ) -> Iterator[Node]:
        serial = next(self._serials)
        if scope.depth >= MAX_NESTING or serial > MAX_INLINED_OPS:
            raise call.error("its function calls itself, or its calls nest too deeply")
        defaults = {attribute.name: attribute for attribute in function.attribute_proto}
        for name in sorted(given.keys() - {*defaults, *function.attribute}, key=str):
            self._errors.append(call.error(f"its function has no attribute {name!r}"))
        if any(attribute.type == AttributeProto.GRAPH for attribute in given.values()):
            self._errors.append(call.error("irc does not support passing a graph to a function"))
        if len(call.inputs) > len(function.input) or len(call.outputs) > len(function.output):
            self._errors.append(call.error("it has more inputs or outputs than its function"))
        names = dict.fromkeys(function.input, "")
        names |= zip(function.input, call.inputs, strict=False)
        opsets, prefix = {**scope.opsets, **_opsets(function)}, f"{function.name}#{serial}/"
        inner = _Scope(opsets, call, prefix, names, {**defaults, **given}, scope.depth + 1)
        yield from self._nodes(function.node, inner)
        for formal, actual in zip(function.output, call.outputs, strict=False):
            if actual:
                opset, value = opsets.get("", 1), inner.value(formal) or f"{prefix}{formal}"
                yield Node("Identity", call.name, call.position, opset, (value,), (actual,), {})

    def _attributes(self, node: Node, given: Mapping[str, Any], scope: _Scope) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, attribute in given.items():
            with self._reading(f"{node}: attribute {name!r}", node.position):
                match attribute.type:
                    case AttributeProto.TENSOR:
                        values[name] = read_weight(attribute.t, self._external)
                    case AttributeProto.SPARSE_TENSOR:
                        values[name] = read_sparse_weight(attribute.sparse_tensor, self._external)
                    case AttributeProto.GRAPH:
                        values[name] = self._graph(attribute.g, replace(scope, call=node))
                    case AttributeProto.STRING:
                        values[name] = attribute.s.decode(errors="replace")
                    case AttributeProto.INTS | AttributeProto.FLOATS:
                        values[name] = tuple(helper.get_attribute_value(attribute))
                    case AttributeProto.INT | AttributeProto.FLOAT:
                        values[name] = helper.get_attribute_value(attribute)
        return values


def _domain(proto: Any) -> str:
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def _opsets(proto: Any) -> dict[str, int]:
    return {_domain(opset): opset.version for opset in proto.opset_import}


def _dimension(owner: str, axis: int, proto: Any) -> int | str:
    if proto.HasField("dim_value") and proto.dim_value >= 0:
        return int(proto.dim_value)
    return f"{owner}.{axis}" if proto.dim_param in _NO_NAMES else str(proto.dim_param)
