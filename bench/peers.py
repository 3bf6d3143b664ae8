"""The libraries that irc is timed against, each set up as its manual advises for latency."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from bench.operators import Workload
from irc.dialects.elements import Array

Call = Callable[[], Array]

_OPSET, _IR_VERSION = 17, 8


def peers_for(workload: Workload, threads: int) -> dict[str, Call]:
    _turn_telemetry_off()
    model = _onnx_model(workload)
    calls = {
        "ONNX Runtime": _onnx_runtime(model, workload, threads),
        "OpenVINO": _openvino(model, workload, threads),
    }
    if workload.numpy is not None:
        calls["NumPy"] = partial(_numpy, workload.numpy, np.empty(workload.expected.shape, "f4"))
    return calls


def _turn_telemetry_off() -> None:
    """Both decide as they are imported. OpenVINO does without its sender if that is missing."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def _onnx_runtime(model: bytes, workload: Workload, threads: int) -> Call:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    inputs = {f"arg{n}": array for n, array in enumerate(workload.inputs)}
    return lambda: session.run(["out"], inputs)[0]


def _openvino(model: bytes, workload: Workload, threads: int) -> Call:
    import openvino

    # Left alone, it computes in bf16 on processors that have it.
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    core = openvino.Core()
    core.set_property("CPU", {**settings, "INFERENCE_NUM_THREADS": threads})
    request = core.compile_model(core.read_model(model), "CPU").create_infer_request()
    infer = partial(request.infer, list(workload.inputs), share_inputs=True, share_outputs=True)
    return lambda: infer()[0]


def _numpy(compute: Callable[[Array], object], out: Array) -> Array:
    compute(out)
    return out


def _onnx_model(workload: Workload) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    def declare(name: str, array: Array) -> object:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, array.shape)

    names = {id(array): f"arg{n}" for n, array in enumerate(workload.inputs)}
    inputs = [declare(names[id(array)], array) for array in workload.inputs]
    nodes, constants, previous = [], [], "arg0"
    for number, node in enumerate(workload.onnx, 1):
        for array in node.others:
            if id(array) not in names:
                names[id(array)] = f"constant{len(names)}"
                constants.append(numpy_helper.from_array(array, names[id(array)]))
        operands = [previous, *(names[id(array)] for array in node.others)]
        previous = "out" if number == len(workload.onnx) else f"step{number}"
        nodes.append(helper.make_node(node.op, operands, [previous], **node.attributes))
    graph = helper.make_graph(nodes, "main", inputs, [declare("out", workload.expected)], constants)
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    return bytes(model.SerializeToString())
