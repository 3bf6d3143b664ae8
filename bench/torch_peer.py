"""A workload's ONNX nodes as calls of PyTorch, and so of cuBLAS and cuDNN."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from bench.networks import Network
from bench.operators import Workload

Attributes = Mapping[str, Any]


def _window(given: Attributes) -> dict[str, Any]:
    return {"stride": tuple(given["strides"]), "padding": tuple(given["pads"][:2])}


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, a, b: a + b,
    "AveragePool": lambda o, x: functional.avg_pool2d(x, o["kernel_shape"], **_window(o)),
    "BatchNormalization": lambda o, x, gain, shift, mean, variance: functional.batch_norm(
        x, mean, variance, gain, shift, eps=o.get("epsilon", 1e-5)
    ),
    "Conv": lambda o, x, w: functional.conv2d(
        x, w, dilation=tuple(o.get("dilations", (1, 1))), groups=o.get("group", 1), **_window(o)
    ),
    "Flatten": lambda _, x: x.flatten(1),
    "Gemm": lambda o, x, w, bias: torch.addmm(bias, x, w.T if o.get("transB") else w),
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "LayerNormalization": lambda o, x, gain, shift: functional.layer_norm(
        x, gain.shape, gain, shift, o["epsilon"]
    ),
    "MatMul": lambda _, a, b: a @ b,
    "MaxPool": lambda o, x: functional.max_pool2d(x, o["kernel_shape"], **_window(o)),
    "Relu": lambda _, x: x.relu(),
    "Softmax": lambda _, x: x.softmax(-1),
    "Transpose": lambda o, x: x.permute(*o["perm"]).contiguous(),
}


class _Node(NamedTuple):
    op: str
    attributes: Attributes
    operands: Sequence[object]
    result: object


def peer_of(workload: Workload | Network, device: str) -> Callable[[], Any]:
    """Its inputs and weights are on `device` before the first call."""
    arrays, nodes = _graph(workload) if isinstance(workload, Network) else _chain(workload)
    given = {key: torch.tensor(np.asarray(array), device=device) for key, array in arrays.items()}

    def call() -> Any:
        values = dict(given)
        for op, attributes, operands, result in nodes:
            values[result] = _OPERATORS[op](attributes, *(values[key] for key in operands))
        return values[nodes[-1].result]

    return call


def _chain(workload: Workload) -> tuple[dict[object, Any], list[_Node]]:
    arrays: dict[object, Any] = {"last": workload.inputs[0]}
    arrays |= {id(other): other for node in workload.onnx for other in node.others}
    nodes = [_Node(n.op, n.attributes, ["last", *map(id, n.others)], "last") for n in workload.onnx]
    return arrays, nodes


def _graph(network: Network) -> tuple[dict[object, Any], list[_Node]]:
    from onnx import helper, load_from_string, numpy_helper

    graph = load_from_string(network.model).graph
    arrays: dict[object, Any] = {w.name: numpy_helper.to_array(w) for w in graph.initializer}
    arrays |= {port.name: array for port, array in zip(graph.input, network.inputs, strict=True)}
    nodes = []
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        nodes.append(_Node(node.op_type, attributes, list(node.input), node.output[0]))
    return arrays, nodes
