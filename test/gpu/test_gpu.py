"""Target `cuda` on a real GPU. Without one, these skip."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from launches import LAUNCHES, every_op, program_of
from programs import PROGRAMS
from scalar_ops import BITS, check_all_ops

import irc
from bench.measure import check
from bench.operators import Window, add, conv, depthwise, layer_norm, matmul, pool, softmax
from irc.backends.cuda.runtime import open_device

WORKLOADS = {
    "matmul-1024": lambda: matmul(1024, 1024, 1024),
    "matmul-odd": lambda: matmul(1000, 997, 513),
    "conv": lambda: conv(64, 64, 56, Window(), batch=4),
    "conv-stem": lambda: conv(3, 64, 224, Window(7, stride=2)),
    "depthwise": lambda: depthwise(96, 112, Window(stride=2)),
    "max-pool": lambda: pool("max", 64, 112, Window(stride=2)),
    "softmax": lambda: softmax(1024, 1000),
    "layer-norm": lambda: layer_norm(512, 768),
    "broadcast-add": lambda: add([1000, 1], [1000, 1023]),
}


@pytest.fixture(scope="module", autouse=True)
def device():
    try:
        return open_device()
    except irc.Error as error:
        pytest.skip(error.diagnostics[0].message)


@pytest.fixture
def as_written(monkeypatch):
    monkeypatch.setattr("irc.api.cuda.cuda_passes", lambda *_: ())


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_launch(name, as_written):
    text, check, numerics = LAUNCHES[name]
    check(irc.compile(text, target="cuda", numerics=numerics))


@pytest.mark.parametrize("type", BITS)
def test_every_scalar_op(type, as_written):
    # CUDA's maths functions are allowed a few more units in the last place than the C library's.
    check_all_ops(irc.compile(every_op(type), target="cuda", numerics="strict"), type, slack=2)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program(name):
    PROGRAMS[name].check(irc.compile(PROGRAMS[name].text, target="cuda"))


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_workload(name):
    workload = WORKLOADS[name]()
    check("irc", irc.compile(workload.mlir, target="cuda")(*workload.inputs), workload)


def test_a_network():
    onnx = pytest.importorskip("onnx")
    from bench.networks import resnet

    network = resnet((1, 1), side=32, width=16)
    model = onnx.load_from_string(network.model)
    got, want = (irc.compile(model, target=t)(*network.inputs) for t in ("cuda", "reference"))
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max())


def test_pytorch_arrays_keep_the_order_of_their_stream():
    torch = pytest.importorskip("torch")
    kernel = irc.compile(add([4096, 4096], [4096, 4096]).mlir, target="cuda")
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            ones = torch.ones(4096, 4096, device="cuda")
            slow = ones @ ones
            total = kernel(slow, ones.T.requires_grad_())
            assert total.is_cuda and bool((total == 4097).all())


def test_cupy_arrays_keep_the_order_of_their_stream():
    cupy = pytest.importorskip("cupy")
    kernel = irc.compile(add([4096, 4096], [4096, 4096]).mlir, target="cuda")
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        with stream:
            ones = cupy.ones((4096, 4096), np.float32)
            total = kernel(ones @ ones, ones.T)
            assert isinstance(total, cupy.ndarray) and bool((total == 4097).all())


def test_the_launcher_from_cpp(device, tmp_path):
    if shutil.which("nvcc") is None:
        pytest.skip("nvcc is not installed")
    text = program_of(LAUNCHES["host_loops_weights_and_scalar_results"].text).text()
    (tmp_path / "k.cu").write_text(text)
    caller = Path(__file__).parents[1] / "launcher_caller.cu"
    build = ["nvcc", f"-arch=sm_{device.architecture}", "k.cu", caller, "-o", "caller"]
    subprocess.run(build, cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "caller"], check=True)
