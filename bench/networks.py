"""Whole networks in ONNX, which irc and its peers all read. The CNNs have random weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from irc.dialects.elements import Array
from irc.errors import Error

_OPSET, _IR_VERSION = 17, 8
_CLASSES = 1000
_MOBILENET_V2 = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1),
                 (6, 160, 3, 2), (6, 320, 1, 1))  # fmt: skip
"""For each stage: the expansion, the channels, the number of blocks and the first one's stride."""


@dataclass(frozen=True)
class Network:
    inputs: Sequence[Array]
    model: bytes
    is_convolutional: bool = True


@dataclass(frozen=True)
class _Image:
    name: str
    channels: int


class _Graph:
    """Weights are scaled so that activations keep their size from layer to layer."""

    def __init__(self, channels: int, side: int) -> None:
        self._random = np.random.default_rng(0)
        self._picture = self._normal(1, channels, side, side)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.input = _Image("arg0", channels)

    def _normal(self, *shape: int) -> Array:
        return self._random.standard_normal(shape, np.float32)

    def apply(self, op: str, x: _Image, *others: _Image | Array, **attributes: Any) -> _Image:
        from onnx import helper, numpy_helper

        names, result = [x.name], f"{op}{len(self._nodes)}"
        for other in others:
            names.append(other.name if isinstance(other, _Image) else f"{result}_{len(names)}")
            if not isinstance(other, _Image):
                self._constants.append(numpy_helper.from_array(other, names[-1]))
        self._nodes.append(helper.make_node(op, names, [result], result, **attributes))
        return _Image(result, x.channels)

    def conv(self, x: _Image, filters: int, size: int, stride: int = 1, groups: int = 1) -> _Image:
        shape = filters, x.channels // groups, size, size
        weights = self._normal(*shape) * (2 / prod(shape[1:])) ** 0.5
        y = self.apply("Conv", x, weights, group=groups, **_window(size, stride, size // 2))
        return _Image(y.name, filters)

    def normalized(self, x: _Image) -> _Image:
        gain, variance = self._random.uniform(0.5, 1.5, (2, x.channels)).astype(np.float32)
        shift, mean = self._normal(2, x.channels) / 10
        return self.apply("BatchNormalization", x, gain, shift, mean, variance)

    def relu(self, x: _Image) -> _Image:
        return self.apply("Relu", x)

    def relu6(self, x: _Image) -> _Image:
        return self.apply("Clip", x, np.array(0, np.float32), np.array(6, np.float32))

    def classifying(self, x: _Image) -> Network:
        features = self.apply("Flatten", self.apply("GlobalAveragePool", x))
        weights = self._normal(_CLASSES, x.channels) / x.channels**0.5
        scores = self.apply("Gemm", features, weights, self._normal(_CLASSES), transB=1)
        return self.returning(scores, (1, _CLASSES))

    def returning(self, result: _Image, shape: Sequence[int]) -> Network:
        from onnx import TensorProto, helper

        inputs, outputs = (
            [helper.make_tensor_value_info(image.name, TensorProto.FLOAT, sizes)]
            for image, sizes in ((self.input, self._picture.shape), (result, shape))
        )
        graph = helper.make_graph(self._nodes, "main", inputs, outputs, self._constants)
        return Network([self._picture], serialized(graph))


def serialized(graph: Any) -> bytes:
    from onnx import helper

    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    return bytes(model.SerializeToString())


def _window(size: int, stride: int, margin: int) -> dict[str, Any]:
    return {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [margin] * 4}


def resnet(
    blocks: Sequence[int], *, bottlenecks: bool = False, side: int = 224, width: int = 64
) -> Network:
    g = _Graph(3, side)
    x = g.relu(g.normalized(g.conv(g.input, width, 7, 2)))
    x = g.apply("MaxPool", x, **_window(3, 2, 1))
    for stage, count in enumerate(blocks):
        for block in range(count):
            c, stride = width << stage, 2 if stage and not block else 1
            wide = [(c, 1, 1), (c, 3, stride), (4 * c, 1, 1)]
            first, *others = wide if bottlenecks else [(c, 3, stride), (c, 3, 1)]
            y = g.normalized(g.conv(x, *first))
            for layer in others:
                y = g.normalized(g.conv(g.relu(y), *layer))
            if stride > 1 or x.channels != y.channels:
                x = g.normalized(g.conv(x, y.channels, 1, stride))
            x = g.relu(g.apply("Add", y, x))
    return g.classifying(x)


def mobilenet_v2(side: int = 224, stages: int = len(_MOBILENET_V2)) -> Network:
    g = _Graph(3, side)
    x = g.relu6(g.normalized(g.conv(g.input, 32, 3, 2)))
    for expansion, channels, count, first_stride in _MOBILENET_V2[:stages]:
        for stride in (first_stride, *[1] * (count - 1)):
            hidden = x.channels * expansion
            y = g.relu6(g.normalized(g.conv(x, hidden, 1))) if expansion > 1 else x
            y = g.relu6(g.normalized(g.conv(y, hidden, 3, stride, groups=hidden)))
            y = g.normalized(g.conv(y, channels, 1))
            x = g.apply("Add", y, x) if stride == 1 and x.channels == channels else y
    return g.classifying(g.relu6(g.normalized(g.conv(x, 4 * x.channels, 1))))


def vgg(blocks: Sequence[int], side: int = 224, width: int = 64) -> Network:
    """VGG's convolutions, with a global pool in place of its two hidden dense layers."""
    g = _Graph(3, side)
    x = g.input
    for stage, count in enumerate(blocks):
        for _ in range(count):
            x = g.relu(g.conv(x, width << min(stage, 3), 3))
        x = g.apply("MaxPool", x, **_window(2, 2, 0))
    return g.classifying(x)


def conv_chain(channels: int, side: int, depth: int) -> Network:
    g = _Graph(channels, side)
    x = g.input
    for _ in range(depth):
        x = g.relu(g.conv(x, channels, 3))
    return g.returning(x, (1, channels, side, side))


def minilm(tokens: int) -> Network:
    """A pretrained sentence encoder from Hugging Face, with its sizes fixed for one sentence."""
    import onnx
    from huggingface_hub import hf_hub_download

    repository = "Xenova/all-MiniLM-L6-v2"
    try:
        model = onnx.load(hf_hub_download(repository, "onnx/model.onnx"))
    except OSError as error:
        raise Error(f"cannot download {repository}: {error}") from error
    for value in chain(model.graph.input, model.graph.output):
        batch, length, *_ = value.type.tensor_type.shape.dim
        batch.dim_value, length.dim_value = 1, tokens
    words = np.random.default_rng(0).integers(1000, 30000, (1, tokens))
    feeds = {"input_ids": words, "attention_mask": words * 0 + 1, "token_type_ids": words * 0}
    inputs = [feeds[value.name] for value in model.graph.input]
    return Network(inputs, model.SerializeToString(), is_convolutional=False)
