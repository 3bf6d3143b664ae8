"""Automatic schedules for a GPU give the reference's results, with no race and no bank conflict."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from built_operators import gram, layer_norm, product, reduction, softmax, transpose
from cuda_runs import assert_like_reference, cuda_text, simulate
from onnx_models import model
from programs import PROGRAMS, assert_close
from random_convnets import ConvNetwork

import irc
from irc import builder as te
from irc.api.models import load_model
from irc.passes.cuda import cuda_passes
from irc.targets.gpu import gpu_target

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.usefixtures("host_compiler")


OPERATORS = {
    "matmul": lambda: product(67, 45, 70),
    "batch matmul": lambda: product(16, 24, 8, batch=(3,)),
    "f16 matmul": lambda: product(32, 40, 48, "float16"),
    "f64 matmul": lambda: product(33, 32, 20, "float64"),
    "i8 matmul": lambda: product(32, 48, 64, "int8", wide="int32"),
    "gram": lambda: gram(40, 36),
    "long rows": lambda: reduction(3, 5000, 1),
    "i8 rows": lambda: reduction(9, 208, 1, "int8", te.max),
    "long columns": lambda: reduction(700, 37, 0),
    "whole with a tail": lambda: reduction(1, 20001, None),
    "softmax of short rows": lambda: softmax(5, 7),
    "softmax of long rows": lambda: softmax(3, 1001),
    "layer norm": lambda: layer_norm(7, 250),
    "transpose": lambda: transpose(45, 70),
    "f16 transpose": lambda: transpose(64, 64, "float16"),
    "statistics along channels": lambda: ConvNetwork(10).text,
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator(name):
    assert assert_like_reference(OPERATORS[name]()).conflicts == 0


@pytest.mark.parametrize("call", ["Softmax(x)", "LayerNormalization(x, gain)"])
def test_rows_of_halves_that_are_kept_in_f32_have_no_conflict(call):
    """The rows of a block start in different banks, so no layout suits runs of 32 bytes."""
    ports = "(float16[5, 200] x, float16[200] gain) => (float16[5, 200] y)"
    source = load_model(model(f"{ports} {{ y = {call} }}")).bind_symbols({})
    assert assert_like_reference(source).conflicts == 0


@pytest.mark.parametrize("name", ["matmul", "long rows"])
def test_strict_numerics_keep_every_bit(name):
    assert assert_like_reference(OPERATORS[name](), numerics="strict", exact=True).conflicts == 0


@pytest.mark.parametrize("name", ["argmax", "causal_attention", "conv_bn_relu_maxpool"])
def test_an_export_from_pytorch(name):
    path = ROOT / "test" / "exports" / f"{name}.mlir"
    with np.load(path.with_suffix(".npz")) as saved:
        inputs, wanted = ([saved[k] for k in saved if k.startswith(p)] for p in ("arg", "out"))
    run = simulate(path, inputs)
    for got, want in zip(run.results, wanted, strict=True):
        assert_close(got, want)
    assert run.conflicts == 0


@pytest.mark.parametrize("name", ["affine_matmul_f32", "scf_parallel_and_if", "gather"])
def test_loops_as_they_are_written(name):
    PROGRAMS[name].check(irc.compile(PROGRAMS[name].text, target="cuda-sim"))


def test_a_size_that_is_not_static_is_refused():
    with pytest.raises(irc.Error, match=r"conv1d_dynamic.mlir:\d+:\d+: error: .* static shapes"):
        irc.compile(ROOT / "test/exports/conv1d_dynamic.mlir", target="cuda-sim")


def test_the_main_loop_of_a_large_matmul(nvrtc, sass):
    text = cuda_text(product(4096, 4096, 4096))
    log = nvrtc(text)[1]
    assert int(re.search(r"Used (\d+) registers", log)[1]) <= 128
    assert set(re.findall(r"(\d+) bytes (?:spill|stack frame)", log)) == {"0"}

    found = re.findall(r"/\*([0-9a-f]{4})\*/\s+(?:@!?U?P\d+ )?(\S+)(.*?);", sass(text))
    code = {int(address, 16): (name, operands) for address, name, operands in found}
    jumps = ((int(to.split()[-1], 16), at) for at, (name, to) in code.items() if name == "BRA")
    start, end = max(jumps, key=lambda jump: jump[1] - jump[0])
    counts = Counter(name for at, (name, _) in code.items() if start <= at <= end)
    assert counts["FFMA"] >= 0.8 * counts.total() > 0
    assert {name for name in counts if name.startswith("LDS")} == {"LDS.128"}


# What holds of every pipeline

SAMPLES = {"matmul": lambda: product(20, 24, 70), "softmax": lambda: softmax(5, 70)}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_the_text_after_any_pass_compiles_to_the_same_code(name):
    module, texts = SAMPLES[name](), {}
    wanted = cuda_text(irc.to_text(module))
    for each in cuda_passes(gpu_target()):
        irc.run_pipeline(module, [each])
        texts.setdefault(irc.to_text(module), each.name)
    for text, last in texts.items():
        assert cuda_text(text) == wanted, last


@pytest.mark.parametrize("name", SAMPLES)
def test_the_automatic_schedule_replays_to_the_same_code(name, tool, tmp_path):
    (source := tmp_path / "source.mlir").write_text(irc.to_text(SAMPLES[name]()))
    status, steps, _ = tool(f"irc-translate {source} --to-cuda --emit-schedule")
    assert status == 0 and "bind" in steps
    assert cuda_text(source, irc.Schedule.parse(steps)) == cuda_text(source)


@pytest.mark.filterwarnings("error")
def test_every_pass_can_be_checked_and_keeps_locations():
    module = irc.parse(irc.to_text(softmax(3, 40)))
    irc.run_pipeline(module, "irc-cuda", check_each=True)
    assert "irc_gpu.shuffle" in irc.to_text(module)
    ops = [op for op in module.walk() if op is not module]
    assert {op.location.name for op in ops} == {"file_line_loc"}


def test_the_cpu_and_the_export_run_bound_loops_but_refuse_launches():
    module, (a, b) = product(20, 24, 40), np.ones((2, 40, 40), np.float32)
    irc.run_pipeline(module, "irc-lower-to-loops,irc-gpu-loops")
    assert "threadIdx.x" in irc.to_text(module)
    irc.run_pipeline(exported := module.clone(), "irc-export")
    assert "irc_" not in irc.to_text(exported)
    assert (irc.compile(module)(a[:20], b[:, :24].copy()) == 40).all()

    irc.run_pipeline(module, "irc-cuda")
    with pytest.raises(irc.Error, match=r":\d+:\d+: error: cannot translate 'irc_gpu.launch'"):
        irc.compile(module)
    with pytest.raises(irc.Error, match=r":\d+:\d+: error: cannot export a launch"):
        irc.run_pipeline(module, "irc-export")
