"""The benchmark's programs compute what it says they do, and the demo runs."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import irc
from bench import operators
from bench.measure import Result, check
from bench.operators import Window
from bench.report import race_table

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


def test_the_ratio_is_to_the_fastest_peer():
    ahead = Result("ahead", {"irc": 1.0, "NumPy": 9.0, "OpenVINO": 8.0}, None)
    behind = Result("behind", {"irc": 2.0, "OpenVINO": 1.0}, 100)
    ratios = race_table("suite", [ahead, behind]).columns[-1].cells
    assert [cell[-4:] for cell in ratios] == ["8.00", "0.50", "2.00"]


def test_the_demo_matches_numpy(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/resnet_conv.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert "check: matches NumPy" in output and "of the measured peak" in output
