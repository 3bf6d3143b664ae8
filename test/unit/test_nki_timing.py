"""nki-sim's timing model, and how near it comes to what has been measured on Trn2."""

import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from nki_snippets import randoms, simulation
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from irc.backends.engines.trace import trace_files
from irc.backends.nki.simulator import Simulation
from irc.targets.trainium import trainium_target

ROOT = Path(__file__).parents[2]
TRN2 = trainium_target()
KERNELS = Simulation((ROOT / "test/nki_kernels/measured.py").read_text(), TRN2)


def add(length, partitions, width):
    vector = np.empty(length, np.float32)
    return KERNELS.time("add", vector, vector, partitions, width)


def convolution(dtype, image=(224, 224), pool=1, rows=1):
    arrays = (np.empty(shape, dtype) for shape in ((256, *image), (256, 256, 3, 3), (256,)))
    return KERNELS.time("convolution", *arrays, pool, rows)


@cache
def documented():
    """The modelled time in each row of the manual's table, by the measured one."""
    text = (ROOT / "docs/nki-sim.md").read_text().replace(",", "")
    rows = re.findall(r"^\|[^|]+\| (\d+) \| ([\d.]+) \|", text, re.M)
    return {int(measured): float(modelled) for measured, modelled in rows}


MEASURED = {
    37318: lambda: add(25600, 1, 1),
    378: lambda: add(25600, 128, 1),
    186: lambda: add(25600, 128, 2),
    15: lambda: add(25600, 128, 200),
    28: lambda: add(256000, 128, 2000),
    26: lambda: add(256000, 128, 1000),
    86: lambda: KERNELS.time("transpose", np.empty((1024, 1024), np.float32)),
    824: lambda: convolution(np.float16),
    825: lambda: convolution(np.float16, pool=2),
    3832: lambda: convolution(np.float32),
    3830: lambda: convolution(np.float32, pool=2),
}


@pytest.mark.parametrize("measured", MEASURED)
def test_the_model_is_within_a_fifth_of_a_measurement(measured):
    modelled = MEASURED[measured]().microseconds
    assert modelled == approx(measured, rel=0.2)
    assert modelled == approx(documented()[measured], rel=0.005)


def test_two_rows_to_a_matmul_reach_nine_tenths_of_the_peak():
    findings = convolution(np.float16, rows=2)
    assert 0.9 < 2 * 222**2 * 256**2 * 9 / (findings.microseconds * 1e-6) / TRN2.peak_flops < 1
    assert findings.bound == "tensor"


@pytest.mark.parametrize(("dtype", "limit"), [(np.float16, 84), (np.float32, 110)])
def test_a_narrow_image_meets_its_limit_only_with_several_rows_to_a_matmul(dtype, limit):
    one, two = (convolution(dtype, (32, 16), rows=rows).microseconds for rows in (1, 2))
    assert two < limit < one


def test_the_measured_kernels_are_right():
    a, b = randoms(256, 384), randoms(256, 384, seed=1)
    assert_array_equal(KERNELS.run("add", a.ravel(), b.ravel(), 128, 256)[0][0], (a + b).ravel())
    assert_array_equal(KERNELS.run("transpose", a)[0][0], a.T)
    x, w, bias = randoms(256, 6, 8), randoms(256, 256, 3, 3), randoms(256)
    plain = np.einsum("cyxij,ocij->oyx", sliding_window_view(x, (3, 3), (1, 2)), w, dtype=float)
    for pool, rows in ((1, 1), (2, 1), (2, 2)):
        (got,), findings = KERNELS.run("convolution", x, w, bias, pool, rows)
        pooled = plain.reshape(256, 4 // pool, pool, 6 // pool, pool).max((2, 4))
        assert_allclose(got, pooled + bias[:, None, None], atol=1e-3)
        assert findings == KERNELS.time("convolution", x, w, bias, pool, rows)


HALF = "dtype=nl.float16"


@pytest.mark.parametrize(
    ("instruction", "engine", "cycles"),
    [
        (f"nc_matmul(psum(128, 300), full(9, 128, {HALF}), full(9, 300, {HALF}))", "tensor", 319),
        ("nc_matmul(psum(128, 8), full(9, 128), full(9, 8))", "tensor", 4 * (64 + 19)),
        ("nc_transpose(psum(8, 100), full(100, 8))", "tensor", 119),
        ("tensor_copy(tile(1, 8), full(1, 8))", "vector", 164),
        ("tensor_copy(tile(1, 400), full(1, 2000)[:, ::5])", "vector", 900),
        (f"tensor_copy(tile(1, 400, {HALF}), full(1, 400, {HALF}))", "vector", 200),
        (f"tensor_copy(psum(1, 400, {HALF}), full(1, 400, {HALF}))", "vector", 300),
        ("tensor_tensor(tile(1, 400), full(1, 400), full(1, 400), nl.add)", "vector", 900),
        (
            "tensor_tensor(tile(1, 400), full(1, 400, buffer=nl.psum), full(1, 400), nl.add)",
            "vector",
            500,
        ),
        ("tensor_reduce(tile(1, 1), nl.add, full(1, 400), 1)", "vector", 500),
        ("reciprocal(tile(1, 400), full(1, 400))", "vector", 3300),
        ("activation(tile(1, 400), nl.exp, full(1, 400))", "scalar", 500),
    ],
)
def test_an_instruction_takes_its_cycles_and_its_overhead(instruction, engine, cycles):
    last = simulation(f"nisa.{instruction}").time("kernel").instructions[-1]
    assert (last.queue, last.nanoseconds * TRN2.gigahertz(engine)) == (engine, approx(cycles))


def test_a_dma_needs_long_runs_and_every_partition_for_its_bandwidth():
    def share(view):
        findings = simulation(f"load({view})").time("kernel", np.empty((128, 2048), np.float32))
        return findings.dma_bytes / findings.instructions[0].transfer / TRN2.dma_bandwidth

    assert share("a[:, :1024]") > 0.9
    assert share("a[:, :64]") == approx(0.5)
    assert share("a[:, ::2]") < 0.02
    assert share("a[:8]") == approx(share("a") / 16)


@pytest.mark.parametrize(
    ("second", "waits"),
    [
        ("nisa.memset(t[:32, 50:], 0)", False),
        ("nisa.memset(t[32:, :50], 0)", False),
        ("nisa.reciprocal(tile(32, 50), s)", False),
        ("nisa.memset(t[:32, 49:], 0)", True),
        ("nisa.reciprocal(tile(32, 1), t[:32, 0])", True),
        ("nisa.memset(s, 0)", True),
    ],
)
def test_engines_overlap_unless_their_regions_conflict(second, waits):
    body = f"t, s = tile(64, 100), full(32, 50); nisa.activation(t[:32, :50], nl.exp, s); {second}"
    starts, ends = simulation(body).time("kernel").times
    assert (starts[2] >= ends[1]) == waits


@pytest.mark.parametrize("body", ["load(give(a))", "give(load(a))", "give(load(load(a)))"])
def test_a_dma_waits_for_the_one_that_brings_its_data(body):
    starts, ends = simulation(body).time("kernel", randoms(8, 8)).times
    assert starts[1:] == ends[:-1]


@pytest.mark.parametrize(
    ("before", "inside", "width", "overlaps"),
    [
        ("pass", "t = tile(128, b)", 8000, True),
        ("t = tile(128, b)", "pass", 8000, False),
        ("two = [tile(128, b) for _ in range(2)]", "t = two[i % 2]", 8000, True),
        ("pass", "t = tile(128, b)", 30000, False),
    ],
)
def test_a_tile_in_a_loop_has_two_buffers_if_they_fit(before, inside, width, overlaps):
    body = f"""
        {before}
        for i in range(6):
            {inside}
            nisa.dma_copy(t, a)
            nisa.reciprocal(t, t)
    """
    starts, ends = simulation(body).time("kernel", np.empty((128, width), np.float32), width).times
    loads, computes = starts[::2], ends[1::2]
    assert all((load < end) == overlaps for load, end in zip(loads[1:], computes, strict=False))
    assert all(load >= end for load, end in zip(loads[2:], computes, strict=False))


def test_the_findings_and_the_trace_agree(tmp_path):
    findings = add(25600, 128, 2)
    report = json.loads(json.dumps(findings.report()))
    assert (report["dma_count"], report["dma_bytes"]) == (300, 3 * 4 * 25600)
    assert (report["bound"], report["peak_sbuf_bytes"]) == ("dma issue", 24)
    timeline = findings.timeline
    assert timeline.cycles / timeline.megahertz == approx(report["microseconds"])
    assert timeline.utilisation() == approx(report["utilisation"])
    for engine in timeline.engines:
        spans = sorted(span[1:] for span in timeline.spans if span.task.engine == engine)
        assert all(first[-1] <= second[0] + 1e-6 for first, second in pairwise(spans))
    trace, picture = trace_files(timeline, "add", tmp_path / "trace.json").values()
    slices = [event for event in json.loads(trace)["traceEvents"] if event["ph"] == "X"]
    assert len(slices) == 1 + 100 + 2 * 300 and "tensor_tensor" in picture
