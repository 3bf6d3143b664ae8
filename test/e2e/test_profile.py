"""`irc-run --profile`. Times are only held to add up."""

import json
import sys

import numpy as np
import pytest
from layered_programs import after, dense_case, dense_layers

from irc.backends.cpu.emitter import emit
from irc.dialects.functions import entry_of
from irc.targets.cpu import cpu_target
from irc.tools import run


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr("irc.tools.trial._BENCHMARK_SECONDS", 0.01)

    def profile(text, *flags):
        source, report = tmp_path / "in.mlir", tmp_path / "report.json"
        source.write_text(text)
        command = ["irc-run", source, "--profile", "--report", report, *flags]
        monkeypatch.setattr(sys, "argv", list(map(str, command)))
        assert run.main() == 0
        return json.loads(report.read_text())["profile"]

    return profile


def test_each_call_has_its_own_name_place_and_steps(profile, capsys):
    text = dense_layers(3, 64, 64)
    found = profile(text, "--threads", 2)
    kernels = [kernel for kernel in found["kernels"] if kernel["flops"]]
    assert [kernel["name"] for kernel in kernels] == ["matmul", "matmul_1", "matmul_2"]
    assert len({kernel["function"] for kernel in kernels}) < 3
    table = capsys.readouterr().out
    for number, kernel in enumerate(kernels):
        line = int(kernel["location"].split(":")[-2])
        assert text.splitlines()[line - 1].startswith((f"%y{number}", f"%x{number + 1}"))
        assert kernel["flops"] == 2 * 64**3 + 64**2
        assert kernel["seconds"] > 0 and kernel["share_of_peak"] > 0
        assert "vector" in kernel["schedule"] and kernel["location"] in table
        assert kernel["steps"] and all(kernel["name"] in step for step in kernel["steps"])
    assert sum(kernel["share"] for kernel in found["kernels"]) == pytest.approx(1)


def test_a_softmax_is_not_named_after_its_first_reduction(profile):
    text = """func.func @main(%a: tensor<8x64xf32>, %b: tensor<4x4xf32>)
        -> (tensor<8x64xf32>, tensor<4x4xf32>) {
      %s = linalg.softmax dimension(1) ins(%a : tensor<8x64xf32>) outs(%a : tensor<8x64xf32>)
        -> tensor<8x64xf32>
      %m = linalg.matmul ins(%b, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%b : tensor<4x4xf32>)
        -> tensor<4x4xf32>
      return %s, %m : tensor<8x64xf32>, tensor<4x4xf32>
    }"""
    assert [kernel["name"] for kernel in profile(text)["kernels"]] == ["softmax", "matmul"]


def test_one_kernel_shows_its_changes_of_layout(profile, tmp_path):
    schedule = tmp_path / "blocked.sched"
    schedule.write_text("matmul:\n  block j 16\n")
    found = profile(dense_layers(1, 256, 256), "--threads", 2, "--schedule", schedule)
    layouts = [layout for kernel in found["kernels"] for layout in kernel["layouts"]]
    assert any("pack" in layout["stage"] for layout in layouts)
    assert 0 < found["layout_seconds"] <= found["seconds"]
    assert found["layout_seconds"] == pytest.approx(sum(layout["seconds"] for layout in layouts))


def test_the_work_follows_the_sizes_of_the_call(profile, tmp_path):
    arguments, _ = dense_case(2, 13)
    np.savez(tmp_path / "in.npz", **{f"arg{n}": array for n, array in enumerate(arguments)})
    found = profile(dense_layers(2, "?"), "--inputs", tmp_path / "in.npz")
    assert sum(kernel["flops"] for kernel in found["kernels"]) == 2 * 13 * 48 * (2 * 48 + 1)


def test_a_program_without_loops_has_an_empty_profile(profile):
    assert profile("func.func @main(%x: f32) -> f32 { return %x : f32 }")["kernels"] == []


def test_the_reference_target_is_refused(profile, capsys):
    with pytest.raises(SystemExit, match="2"):
        profile(dense_layers(1), "--target", "reference")
    assert "the reference target has none" in capsys.readouterr().err


def test_ordinary_code_is_not_instrumented():
    assert "counter" not in emit(entry_of(after(dense_layers(2), "irc-cpu")), cpu_target()).llvm
