"""Small ONNX models for tests, written in ONNX's text syntax."""

import numpy as np
import onnx.parser
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

import irc


def model(text, opset=21, **weights):
    """`text` is a graph without its name, and then any functions, in the domain `local`."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
    proto = onnx.parser.parse_model(f"{header} graph {text}")
    for name, array in weights.items():
        proto.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return proto


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def assert_agrees(proto, *arguments, kernel=None, target="cpu"):
    """Holds irc to ONNX's reference implementation."""
    names = [port.name for port in proto.graph.input]
    expected = ReferenceEvaluator(proto).run(None, dict(zip(names, arguments, strict=True)))
    results = (kernel or irc.compile(proto, target))(*arguments)
    for got, wanted in zip(results if len(expected) > 1 else [results], expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)
