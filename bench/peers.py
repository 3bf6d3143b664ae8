"""The libraries that irc is timed against, each set up as its manual advises for latency."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.networks import Network, serialized
from bench.operators import Workload
from irc.dialects.elements import Array
from irc.errors import Error

Call = Callable[[], Array]

ONNX_RUNTIME = "ONNX Runtime"


def peers_for(workload: Workload | Network, threads: int) -> dict[str, Call]:
    _turn_telemetry_off()
    network = workload if isinstance(workload, Network) else _as_network(workload)
    peers = {ONNX_RUNTIME: _onnx_runtime, "OpenVINO": _openvino}
    if network.is_convolutional and has_ncnn():
        peers["ncnn"] = _ncnn
    calls = {name: peer(network.model, network.inputs, threads) for name, peer in peers.items()}
    if isinstance(workload, Workload) and workload.numpy is not None:
        calls["NumPy"] = partial(_numpy, workload.numpy, np.empty(workload.expected.shape, "f4"))
    return calls


def has_ncnn() -> bool:
    return bool(find_spec("ncnn") and find_spec("pnnx"))


def _turn_telemetry_off() -> None:
    """Both decide as they are imported. OpenVINO does without its sender if that is missing."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def _onnx_runtime(model: bytes, inputs: Sequence[Array], threads: int) -> Call:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    feeds = {value.name: array for value, array in zip(session.get_inputs(), inputs, strict=True)}
    wanted = [session.get_outputs()[0].name]
    return lambda: session.run(wanted, feeds)[0]


def _openvino(model: bytes, inputs: Sequence[Array], threads: int) -> Call:
    import openvino

    # Left alone, it computes in bf16 on processors that have it.
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    core = openvino.Core()
    core.set_property("CPU", {**settings, "INFERENCE_NUM_THREADS": threads})
    request = core.compile_model(core.read_model(model), "CPU").create_infer_request()
    infer = partial(request.infer, list(inputs), share_inputs=True, share_outputs=True)
    return lambda: infer()[0]


def _ncnn(model: bytes, inputs: Sequence[Array], threads: int) -> Call:
    """It takes one image, without a batch. Its converter is a program in the pnnx package."""
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = False
    package = find_spec("pnnx")  # Importing it would need PyTorch.
    assert package is not None and package.origin is not None
    with TemporaryDirectory() as folder:
        Path(folder, "net.onnx").write_bytes(model)
        command = [str(Path(package.origin).with_name("pnnx")), "net.onnx", "fp16=0"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        stem = Path(folder, "net.ncnn")
        if done.returncode or net.load_param(f"{stem}.param") or net.load_model(f"{stem}.bin"):
            raise Error(f"pnnx could not convert the model for ncnn:\n{done.stderr}")
    ((image,),) = inputs

    def infer() -> Array:
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image))
            _, result = extractor.extract("out0")
        return np.asarray(result)[np.newaxis]

    return infer


def _numpy(compute: Callable[[Array], object], out: Array) -> Array:
    compute(out)
    return out


def _as_network(workload: Workload) -> Network:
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
    is_one_image = [node.op for node in workload.onnx] == ["Conv"] and len(workload.expected) == 1
    return Network(workload.inputs, serialized(graph), is_convolutional=is_one_image)
