import copy
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import irc

MATMUL = """
func.func @product(%a: tensor<3x5xf32>, %b: tensor<5x4xf32>) -> tensor<3x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3x4xf32>
  %c = linalg.matmul ins(%a, %b : tensor<3x5xf32>, tensor<5x4xf32>)
      outs(%zeros : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %c : tensor<3x4xf32>
}
"""
UNLOWERABLE = """
func.func @strange() {
  "other.op"() : () -> ()
  return
}
"""
A = np.arange(15, dtype=np.float32).reshape(3, 5)
B = np.arange(20, dtype=np.float32).reshape(5, 4)


@pytest.fixture(scope="module", params=["cpu", "reference"])
def kernel(request):
    return irc.compile(MATMUL, request.param, threads=2)


def test_a_kernel_computes_its_function(kernel):
    assert isinstance(kernel, irc.Kernel) and "'product'" in repr(kernel)
    np.testing.assert_array_equal(copy.deepcopy(kernel)(A, B), A @ B, strict=True)


def test_a_bad_argument_is_named(kernel):
    with pytest.raises(irc.Error, match="arg1"):
        kernel(A, A)


def test_the_report_is_ready_for_json(kernel):
    report = kernel.report
    assert json.loads(json.dumps(report)) == report
    assert (report["entry"], report["numerics"], report["flops"]) == ("product", "fast", 120)
    assert report["threads"] == {"cpu": 2, "reference": 1}[report["target"]]
    assert report["signature"]["results"][0]["shape"] == [3, 4]
    assert {"parse", "import"} <= report["compile_seconds"].keys()
    assert bool(report["schedule"]) == (report["target"] == "cpu")


def test_a_cpu_call_enters_no_python_function():
    kernel, entered = irc.compile(MATMUL), []
    kernel(A, B)
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code))
    try:
        kernel(A, B)
    finally:
        sys.setprofile(None)
    assert entered == []


def test_a_module_is_compiled_and_left_unchanged():
    module = irc.parse(MATMUL)
    before = irc.to_text(module)
    kernel = irc.compile(module, numerics="strict")
    assert irc.to_text(module) == before and kernel.report["numerics"] == "strict"
    np.testing.assert_array_equal(kernel(A, B), A @ B)


@pytest.mark.parametrize("pipeline", ["", "irc-import", "irc-cpu"])
def test_a_file_at_any_level_compiles(pipeline, tmp_path):
    module = irc.parse(MATMUL)
    irc.run_pipeline(module, pipeline)
    (path := tmp_path / "kernel.mlir").write_text(irc.to_text(module))
    assert ("linalg.matmul" in path.read_text()) == (pipeline == "")
    np.testing.assert_array_equal(irc.compile(path)(A, B), A @ B)


def test_only_the_entry_has_to_be_lowerable():
    np.testing.assert_array_equal(irc.compile(UNLOWERABLE + MATMUL, entry="product")(A, B), A @ B)
    with pytest.raises(irc.Error, match=r"<string>:3:3: error: .*other\.op"):
        irc.compile(UNLOWERABLE + MATMUL, entry="strange")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "models/conv.mlir"}, "got the file name 'models/conv.mlir'"),
        ({"source": Path("absent.mlir")}, "absent.mlir"),
        ({"source": Path("model.onnx")}, "cannot read 'model.onnx'"),
        (
            {"source": MATMUL.encode()},
            "source must be IR text, a Path, a ModuleOp or an onnx.ModelProto, got bytes",
        ),
        ({"source": ""}, "no public function"),
        ({"source": MATMUL + UNLOWERABLE}, "name the entry function"),
        ({"entry": "produce"}, "did you mean 'product'?"),
        ({"entry": 0}, "entry must be a function's name"),
        ({"target": "referense"}, "did you mean 'reference'?"),
        ({"target": ["gpu"]}, "unknown target"),
        ({"gpu": "sm_80"}, "gpu goes with the target 'cuda' or 'cuda-sim', not 'cpu'"),
        ({"target": "cuda-sim", "gpu": "sm_10"}, "gpu must be 'sm_75', 'sm_80' or"),
        ({"numerics": "exact"}, "'fast' or 'strict'"),
        ({"schedule": "split i 4"}, "schedule must be an irc.Schedule"),
        *(({"threads": n}, "threads must be") for n in (0, -1, 1.5, True, "2", 10**6)),
    ],
)
def test_a_bad_option_is_an_irc_error(options, message):
    with pytest.raises(irc.Error) as caught:
        irc.compile(**{"source": MATMUL, **options})
    assert message in str(caught.value)


def test_a_gpu_can_be_named(outside_tool):
    outside_tool("g++")
    assert irc.compile(MATMUL, "cuda-sim", gpu="sm_75").report["gpu"] == "sm_75"


def test_parse_verifies():
    with pytest.raises(irc.Error, match=r"f\.mlir:\d+:\d+: error: "):
        irc.parse("func.func @f() -> f32 {\n  return\n}", "f.mlir")


def test_a_bad_pipeline_runs_no_pass():
    module = irc.parse(MATMUL)
    with pytest.raises(irc.Error, match="unknown pass"):
        irc.run_pipeline(module, "irc-import,irc-nothing")
    assert "linalg.matmul" in irc.to_text(module)


def test_every_public_name_resolves():
    assert [getattr(irc, name).__name__.split(".")[-1] for name in irc.__all__] == irc.__all__
    assert set(irc.__all__) <= set(dir(irc)) and not hasattr(irc, "absent")


def test_a_private_function_can_be_the_entry():
    text = "func.func private @same(%x: i32) -> i32 {\n  return %x : i32\n}"
    assert irc.compile(text, entry="same", schedule=irc.Schedule())(3) == 3


def test_the_builder_gives_a_module_that_compiles():
    a = irc.builder.placeholder((3,), name="a")
    module = irc.builder.build([a], irc.builder.compute((3,), lambda i: a[i] * 2))
    assert irc.compile(module)(np.float32([1, 2, 3])).tolist() == [2, 4, 6]
