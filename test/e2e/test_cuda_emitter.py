"""The emitted text: what it computes on the simulator, and what NVIDIA's compilers make of it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from launches import LAUNCHES, every_op, job_of, launched, program_of
from scalar_ops import BITS, check_all_ops

import irc
from irc.api.arguments import random_arguments
from irc.api.cuda_sim import plain_call
from irc.backends.cuda.simulated import Simulated
from irc.backends.cuda.simulator import Simulation
from irc.errors import FaultWarning

TRANSPOSE = launched(
    "%x: memref<32x32xf32>, %y: memref<32x32xf32>",
    """
    %tile = irc_affine.alloc : memref<32x32xf32, "shared">
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %x[%i, %tx] : memref<32x32xf32>
      irc_affine.store %0, %tile[%i, %tx] : memref<32x32xf32, "shared">
    }
    irc_gpu.barrier
    irc_affine.for %i = 0 to 32 {
      %0 = irc_affine.load %tile[%tx, %i] : memref<32x32xf32, "shared">
      irc_affine.store %0, %y[%i, %tx] : memref<32x32xf32>
    }
    """,
    threads=32,
)


@pytest.fixture(autouse=True)
def _host_compiler(outside_tool):
    outside_tool("g++")


@pytest.fixture
def as_written(monkeypatch):
    """No pass may mend what a test has broken."""
    monkeypatch.setattr("irc.api.cuda.cuda_passes", lambda *_: ())


@pytest.mark.parametrize("name", LAUNCHES)
def test_a_launch_on_the_simulator(name):
    text, check, numerics = LAUNCHES[name]
    check(plain_call(job_of(text, numerics)))


@pytest.mark.parametrize("type", BITS)
def test_every_scalar_op(type):
    check_all_ops(plain_call(job_of(every_op(type), "strict")), type)


@pytest.mark.parametrize("name", LAUNCHES)
def test_nvrtc_builds_a_launch_into_registers(name, nvrtc):
    text, _, numerics = LAUNCHES[name]
    _, log = nvrtc(program_of(text, numerics).text())
    assert set(re.findall(r"(\d+) bytes (?:spill|stack frame)", log)) == {"0"}, log
    assert "warning" not in log


@pytest.mark.parametrize(
    ("type", "architecture"), [("f32", 75), ("f32", 90), ("bf16", 75), ("i32", 80), ("i64", 80)]
)
def test_nvrtc_builds_every_scalar_op(type, architecture, nvrtc):
    cubin, log = nvrtc(program_of(every_op(type)).text(), architecture)
    assert cubin.startswith(b"\x7fELF") and "warning" not in log, log


@pytest.mark.parametrize(
    "name",
    ["host_loops_weights_and_scalar_results", "hostile_names", "scalar_arguments_of_every_type"],
)
def test_nvcc_builds_the_whole_file(name, outside_tool, tmp_path):
    (tmp_path / "k.cu").write_text(program_of(LAUNCHES[name].text).text())
    command = [outside_tool("nvcc"), "-c", "-arch=sm_90", "-Werror=all-warnings", "k.cu"]
    subprocess.run([*command, "-Xcompiler=-Wall,-Werror"], cwd=tmp_path, check=True)


def test_a_run_of_any_type_is_one_access(sass):
    program = program_of(LAUNCHES["wide_accesses_of_every_type"].text)
    code = sass(program.text())
    runs = 3 * 8 + 2 * 4 + 3 * 2 + 2 * 1  # For sixteen lanes of 8, 4, 2 and 1 bytes.
    for instruction, count in (("LDG", runs), ("STS", 2 * runs), ("STG", runs)):
        found = re.findall(rf"\b{instruction}\S*", code)
        assert len(found) == count and all(".128" in each for each in found), found
    _, findings, _ = Simulated(program).run(random_arguments(program.signature.arguments, 0))
    assert findings.launches[0].shared_accesses == 2 * runs + 16 * 10  # Reversed lanes go singly.


@pytest.mark.parametrize(("numerics", "is_fused"), [("fast", True), ("strict", False)])
def test_only_fast_numerics_are_fused(numerics, is_fused, sass):
    code = sass(program_of(LAUNCHES["strict_numerics"].text, numerics).text())
    assert ("FFMA" in code) == is_fused


def test_a_division_has_no_case_for_negative_numbers(sass):
    body = """irc_affine.for %i = 0 to 1000 {
      %0 = irc_affine.load %x[(%i + %tx) floordiv 8, (%bx * 64 + %tx) mod 28] : memref<200x32xf32>
      irc_affine.accumulate addf %0, %y[%bx, %tx] : memref<9x64xf32>
    }"""
    text = launched("%x: memref<200x32xf32>, %y: memref<9x64xf32>", body, blocks=9, threads=64)
    assert not re.findall(r"SHF\.R\.S32\.HI.*|.*SX32.*", sass(program_of(text).text()))


def test_a_position_past_32_bits_is_computed_in_64():
    type = "memref<5x1073741824xi8>"
    body = f"%0 = irc_affine.load %x[%tx, 1] : {type} irc_affine.store %0, %x[%tx, 0] : {type}"
    assert "x[tx * 1073741824LL + 1]" in program_of(launched(f"%x: {type}", body, threads=5)).text()


def test_the_launcher_refuses_a_misaligned_array():
    caller = 'extern "C" cudaError_t go(float *x, float *y) { return main_run(x + 1, y, 0, 0); }'
    arrays = np.zeros((2, 1025), np.float32)
    findings = Simulation(program_of(TRANSPOSE).text() + caller).run("go", *arrays)
    assert (findings.status, findings.launches) == (1, ())


def test_a_cpp_program_calls_the_launcher():
    text = program_of(LAUNCHES["host_loops_weights_and_scalar_results"].text).text()
    caller = (Path(__file__).parents[1] / "launcher_caller.cu").read_text()
    findings = Simulation(text + caller).run("call_the_launcher")
    assert (findings.status, findings.out_of_bounds, len(findings.launches)) == (0, 0, 6)


def test_the_report_has_the_findings_of_the_last_call(as_written):
    kernel = irc.compile(TRANSPOSE, target="cuda-sim")
    assert kernel.report["races"] is None
    x, y = np.arange(1024, dtype=np.float32).reshape(32, 32), np.zeros((32, 32), np.float32)
    kernel(x, y)
    report = kernel.report
    assert (y == x.T).all()
    assert [report[key] for key in ("races", "divergent_barriers", "out_of_bounds")] == [0, 0, 0]
    assert report["bank_conflicts"] == 32 * 31 and "bank conflict" in report["messages"][0]
    figures = {"name": "work_kernel", "grid": [1], "block": [32], "shared_bytes": 4096}
    assert report["kernels"] == [figures]


def test_a_race_does_not_pass_silently(as_written, tmp_path, monkeypatch, capsys):
    from irc.tools.run import main

    racing = TRANSPOSE.replace("irc_gpu.barrier", "")
    kernel = irc.compile(racing, target="cuda-sim")
    with pytest.warns(FaultWarning, match="races: ") as caught:
        kernel(*np.zeros((2, 32, 32), np.float32))
    assert kernel.report["races"] > 0 and caught[0].filename == __file__

    (tmp_path / "racing.mlir").write_text(racing)
    monkeypatch.setattr(
        sys, "argv", ["irc-run", str(tmp_path / "racing.mlir"), "--target=cuda-sim"]
    )
    assert main() == 1
    assert "error: cuda-sim found races: " in capsys.readouterr().err


def test_check_each_names_the_pass_that_drops_a_barrier():
    from xdsl.passes import ModulePass

    class Drop(ModulePass):
        name = "drop-barriers"

        def apply(self, ctx, op):
            next(each for each in op.walk() if each.name == "irc_gpu.barrier").detach()

    irc.run_pipeline(irc.parse(TRANSPOSE), "irc-simplify", check_each=True)
    with pytest.raises(irc.Error, match=r"(?s)'drop-barriers' changes the result.*races"):
        irc.run_pipeline(irc.parse(TRANSPOSE), [Drop()], check_each=True)


def test_the_cuda_path_does_not_import_llvmlite(tmp_path):
    (tmp_path / "k.mlir").write_text(TRANSPOSE)
    script = """if True:
        import pathlib, sys, irc, irc.tools.translate
        sys.modules["llvmlite"] = None
        sys.argv[1:] = ["k.mlir", "--to-cuda"]
        assert irc.tools.translate.main() == 0
        irc.compile(pathlib.Path("k.mlir"), target="cuda-sim")
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
