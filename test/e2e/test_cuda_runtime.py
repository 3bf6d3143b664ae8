"""Target `cuda`, down to its device layer, on a stand-in for the GPU."""

import sys

import numpy as np
import pytest
import stand_in_gpu
from launches import LAUNCHES, launched

import irc
from irc.backends.cuda.runtime import open_device
from irc.targets.gpu import nearest_gpu

STREAM = 0x5000
ADD = launched(
    "%x: memref<4x4xf32>, %gain: f32, %y: memref<4x4xf32>",
    """%0 = irc_affine.load %x[%bx, %tx] : memref<4x4xf32>
    %1 = arith.mulf %0, %gain : f32
    irc_affine.accumulate addf %1, %y[%bx, %tx] : memref<4x4xf32>""",
    blocks=4,
    threads=4,
)
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)


@pytest.fixture
def device(monkeypatch, outside_tool):
    outside_tool("g++")
    device = stand_in_gpu.Device()
    monkeypatch.setattr("irc.api.cuda.open_device", lambda: device)
    monkeypatch.setattr("irc.api.cuda.cuda_passes", lambda *_: ())
    return device


@pytest.fixture
def torch(device, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", stand_in_gpu.torch_on(device, STREAM))
    return sys.modules["torch"]


@pytest.mark.parametrize(
    "name",
    [
        "host_loops_weights_and_scalar_results",
        "scalar_arguments_of_every_type",
        "failures_before_a_barrier",
    ],
)
def test_numpy_arrays_are_copied_there_and_back(name, device):
    kernel = irc.compile(LAUNCHES[name].text, target="cuda")
    LAUNCHES[name].check(kernel)
    assert (kernel.report["device"], kernel.report["gpu"]) == ("stand-in", "sm_80")


def test_device_arrays_are_used_in_place_on_their_stream(device, torch):
    kernel, y = irc.compile(ADD, target="cuda"), torch.tensor(SQUARE)
    x, top = torch.tensor(SQUARE), device.top
    device.calls.clear()
    assert kernel(x, 2, y) is None
    assert (y.numpy() == 3 * SQUARE).all()
    assert (device.calls, device.top) == ([("launch", STREAM)], top)

    # One that is only read is copied on the device, if it is strided or misaligned.
    kernel(torch.Tensor(x.address, x.shape, x.dtype, (1, 4)), -1, y)
    assert (y.numpy() == 3 * SQUARE - SQUARE.T).all()
    longer = torch.tensor(np.ones(17, np.float32))
    kernel(torch.Tensor(longer.address + 4, x.shape, x.dtype), 1, y)
    assert (y.numpy() == 3 * SQUARE - SQUARE.T + 1).all()


def test_results_are_of_the_arguments_kind(device, torch):
    kernel = irc.compile(LAUNCHES["host_loops_weights_and_scalar_results"].text, target="cuda")
    device.calls.clear()
    result, product, _ = kernel(torch.tensor(SQUARE[:3]), 3, 0)
    assert (result.numpy() == (SQUARE[:3] + np.arange(11, 15)).ravel()).all()
    assert type(product) is np.float32 and product == 5.5
    assert {stream for _, stream in device.calls} == {STREAM}
    del kernel
    assert device.calls[-1] == ("release", None)


def test_wrong_device_arrays_are_refused(device, torch):
    kernel, x, y = irc.compile(ADD, target="cuda"), torch.tensor(SQUARE), torch.tensor(SQUARE)

    def like_y(offset=0, shape=(4, 4), dtype=y.dtype, **others):
        return torch.Tensor(y.address + offset, shape, dtype, **others)

    class Foreign:
        def __dlpack_device__(self):
            return 2, 0

    mistakes = {
        "takes 3 arguments, got 2": (x, 1),
        r"arg2: expected .* got an array of float32 with shape \(16,\)": (
            x,
            1,
            like_y(shape=(16,)),
        ),
        "arg2: expected .* got an array of int32": (x, 1, like_y(dtype=np.dtype("int32"))),
        "arg2: .* it overlaps arg0": (like_y(48), 1, y),
        "arg2: .* not dense, row-major and aligned": (x, 1, like_y(strides=(1, 4))),
        "arg2: .* aligned to 16 bytes": (x, 1, like_y(4)),
        "arg2: this array is on GPU 1": (x, 1, like_y(ordinal=1)),
        "arg0: expected a PyTorch array on the GPU, as arg2 is": (SQUARE, 1, y),
        "arg0: an array on a GPU must be PyTorch's or CuPy's": (Foreign(), 1, y),
        "arg1: expected a scalar": (SQUARE, x, SQUARE),
    }
    device.calls.clear()
    for message, arguments in mistakes.items():
        with pytest.raises(irc.Error, match=message):
            kernel(*arguments)
    assert device.calls == []


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.core", None)
    with pytest.raises(irc.Error, match=r"pip install 'irc-compiler\[cuda\]'"):
        irc.compile(ADD, target="cuda")


def test_with_no_gpu_it_suggests_the_simulator(nvrtc):
    try:
        open_device()
    except irc.Error:
        with pytest.raises(irc.Error, match=r"found no GPU.*'cuda-sim'"):
            irc.compile(ADD, target="cuda")
    else:
        pytest.skip("this machine has a GPU")


def test_a_device_gets_the_nearest_description():
    names = [nearest_gpu(architecture).name for architecture in (70, 75, 89, 90, 120)]
    assert names == ["sm_75", "sm_75", "sm_80", "sm_90", "sm_90"]
