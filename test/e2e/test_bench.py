"""The benchmark's programs compute what it says they do, and the demo runs."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import irc
from bench import networks, operators
from bench.measure import Result, check, difference_of
from bench.operators import Window
from bench.report import race_table
from bench.startup import startup_of

SMALL = {
    "matmul": lambda: operators.matmul(3, 4, 5),
    "batch": lambda: operators.matmul(3, 4, 5, batch=2),
    "generic": lambda: operators.matmul(3, 4, 5, loops="knm", transposed="ab"),
    "dense": lambda: operators.dense(3, 4, 5),
    "dilated": lambda: operators.conv(3, 4, 9, Window(dilation=2), batch=2),
    "nhwc": lambda: operators.conv(3, 4, 8, Window(5, stride=2), nhwc=True),
    "depthwise": lambda: operators.depthwise(3, 8, Window(stride=2, valid=True)),
    "max-pool": lambda: operators.pool("max", 3, 8, Window(stride=2)),
    "average-pool": lambda: operators.pool("average", 3, 8, Window()),
    "batch-norm": lambda: operators.batch_norm(3, 4),
    "softmax": lambda: operators.softmax(3, 5),
    "layer-norm": lambda: operators.layer_norm(3, 5),
    "add": lambda: operators.add([3, 1], [3, 4]),
    "row-sums": lambda: operators.row_sums(3, 5),
    "transpose": lambda: operators.transpose(3, 5),
}


@pytest.mark.parametrize("name", SMALL)
def test_an_operator_gives_the_expected_result(name):
    workload = SMALL[name]()
    result = irc.compile(workload.mlir)(*workload.inputs)
    np.testing.assert_allclose(result, workload.expected, atol=1e-5)
    with pytest.raises(irc.Error, match="differs"):
        check("irc", result * 1.001, workload)


@pytest.mark.parametrize(
    "build",
    [
        lambda: networks.resnet((1, 1), side=16, width=4),
        lambda: networks.resnet((1,), bottlenecks=True, side=8, width=2),
        lambda: networks.mobilenet_v2(side=8, stages=2),
        lambda: networks.vgg((1, 2), side=8, width=4),
        lambda: networks.conv_chain(3, 6, depth=2),
    ],
)
def test_a_network_is_valid_onnx_that_irc_runs(build):
    network = build()
    model = onnx.load_from_string(network.model)
    onnx.checker.check_model(model, full_check=True)
    (expected,) = ReferenceEvaluator(model).run(None, {"arg0": network.inputs[0]})
    result = irc.compile(model, target="reference")(*network.inputs)
    assert difference_of("irc", result, expected) < 1e-4
    with pytest.raises(irc.Error, match="differs"):
        difference_of("irc", result * 1.001, expected)


def test_a_startup_is_measured_cold_and_from_the_cache():
    """`startup_of` raises unless its first process misses and its second hits."""
    startup = startup_of(networks.conv_chain(2, 4, depth=1), threads=1, rounds=1)
    assert 20e6 < startup.cold_bytes < 2e9


def test_the_command_suggests_a_suite():
    command = [sys.executable, "-m", "bench", "network"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 1 and "'networks'" in done.stderr


def test_the_ratio_is_to_the_fastest_peer():
    ahead = Result("ahead", {"irc": 1.0, "NumPy": 9.0, "OpenVINO": 8.0}, None)
    behind = Result("behind", {"irc": 2.0, "OpenVINO": 1.0}, 100)
    ratios = race_table("suite", [ahead, behind]).columns[-1].cells
    assert [cell[-4:] for cell in ratios] == ["8.00", "0.50", "2.00"]


def test_the_demo_matches_numpy(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/resnet_conv.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert "check: matches NumPy" in output and "of the measured peak" in output
