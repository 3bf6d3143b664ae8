"""Schedules for Trainium, automatic and by hand, give the reference's results on nki-sim."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from built_operators import elementwise, product
from fuzz import check_for_nki
from nki_programs import OPERATORS, add, assert_like_reference
from onnx_models import model

import irc
from irc import builder as te
from irc.backends.nki.simulator import Simulation
from irc.passes.nki import nki_passes
from irc.targets.trainium import trainium_target

EXAMPLES = Path(__file__).parents[2] / "examples" / "trainium"
ADD = (EXAMPLES / "add.mlir").read_text()


@cache
def example(program, schedule=None):
    path = schedule and EXAMPLES / f"{schedule}.sched"
    return irc.compile(EXAMPLES / f"{program}.mlir", "nki-sim", schedule=path)


def microseconds(program, schedule=None):
    return example(program, schedule).report["microseconds"]


def check(source, **options):
    kernel = irc.compile(source, "nki-sim", **options)
    assert_like_reference(kernel, source)
    return kernel


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator(name):
    check(OPERATORS[name]())


@pytest.mark.parametrize("name", ["vector of prime length", "matmul", "softmax", "stem"])
def test_the_legacy_api(name):
    check(OPERATORS[name](), nki_api="legacy")


@pytest.mark.parametrize("name", ["f16 transpose", "padded conv"])
def test_trn1(name):
    assert check(OPERATORS[name](), trainium="trn1").report["trainium"] == "trn1"


@pytest.mark.parametrize("trainium", ["trn1", "trn2"])
def test_a_transpose_keeps_a_nan_in_its_place(trainium):
    x = np.arange(2 * 45 * 70, dtype=np.float16).reshape(2, 45, 70)
    x[0, 3, 5], x[1, 7, 2] = np.nan, np.inf
    kernel = irc.compile(OPERATORS["f16 transpose"](), "nki-sim", trainium=trainium)
    np.testing.assert_array_equal(kernel(x), x.transpose(0, 2, 1))


@pytest.mark.parametrize("odd", [1.0, np.inf])
def test_trn1_transposes_weights_on_the_tensor_engine_only_if_they_are_finite(odd):
    weights = np.arange(48, dtype=np.float32).reshape(6, 8)
    weights[2, 3] = odd
    w, x, k = te.constant(weights), te.placeholder((8, 5)), te.reduce_axis(8, "k")
    module = te.build(x, te.compute((6, 5), lambda i, j: te.sum(w[i, k] * x[k, j], k)))
    kernel, ones = irc.compile(module, "nki-sim", trainium="trn1"), np.ones((8, 5), np.float32)
    np.testing.assert_array_equal(kernel(ones), weights.sum(1, keepdims=True) * ones[:6])
    assert str(kernel.schedule).count("space=psum") == 1 + np.isfinite(odd)


@pytest.mark.parametrize(
    ("dtype", "top", "bottom"),
    [
        ("float16", 3e-5, 1e-5),
        ("float16", 1.0, 3.0),
        ("float16", 60000, 60000),
        ("bfloat16", 1.0, 3.0),
        ("float32", 3e38, 3.3e38),
        ("float32", 1.0, -0.0),
    ],
)
def test_a_quotient_is_right_where_a_reciprocal_of_its_type_would_not_be(dtype, top, bottom):
    x, y = np.full(3, top, dtype), np.full(3, bottom, dtype)
    module = elementwise(lambda a, b: [a / b, a / float(y[0]), float(x[0]) / b], 3, 3, dtype=dtype)
    with np.errstate(divide="ignore"):
        want = (x / y).astype(float)
    for got in irc.compile(module, "nki-sim")(x, y):
        np.testing.assert_allclose(got.astype(float), want, rtol=1e-6)


@pytest.mark.parametrize("shape", [(11, 103, 5), (15, 11, 30, 2)])
def test_a_map_streams_through_rows_that_end_anywhere_in_its_axes(shape):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    kernel = irc.compile(elementwise(lambda a: a + a, shape), "nki-sim")
    np.testing.assert_array_equal(kernel(x), x + x)


@pytest.mark.parametrize("size", [130, 5000])
def test_a_padded_vector(size):
    plain, padded = f"tensor<{size}xf32>", f"tensor<{size + 3}xf32>"
    text = f"""func.func @main(%x: {plain}) -> {padded} {{
      %one = arith.constant 1.0 : f32
      %p = tensor.pad %x low[2] high[1] {{ ^bb0(%i: index): tensor.yield %one : f32 }}
        : {plain} to {padded}
      return %p : {padded}
    }}"""
    x = np.arange(size, dtype=np.float32) + 2
    got = irc.compile(text, "nki-sim")(x)
    np.testing.assert_array_equal(got, np.pad(x, (2, 1), constant_values=1))


def test_a_quotient_by_a_constant_whose_reciprocal_overflows():
    x = np.float32([1e-30, -3e-38, 0])
    kernel = irc.compile(elementwise(lambda a: a / 1e-42, 3), "nki-sim")
    np.testing.assert_allclose(kernel(x), x / np.float32(1e-42), rtol=1e-6)


@pytest.mark.parametrize("slope", [0.1, -2.0, 0.0])
def test_a_leaky_relu(slope):
    x = np.float32([-np.inf, -3, 0, 2, np.inf, np.nan])
    forms = elementwise(
        lambda a: [te.where(a < 0, a * slope, a), te.where(a >= 0, a, slope * a)], x.shape
    )
    with np.errstate(invalid="ignore"):
        for got in irc.compile(forms, "nki-sim")(x):
            np.testing.assert_array_equal(got, np.where(x < 0, x * slope, x))


@pytest.mark.parametrize("width", [77, 1000])
def test_a_vector_is_folded_by_hand_with_a_peeled_rest(width, tmp_path):
    steps = f"split i {width} tail=peel\n  split i_o 100 names=tile,row\n  tensorize row"
    steps += f"\n  split i_tail {width}\n  tensorize i_tail_o"
    (schedule := tmp_path / "in.sched").write_text(f"version 1\nadd:\n  {steps}\n")
    check(ADD.replace("25600", "25101"), schedule=schedule)


def test_a_legacy_sum_is_in_affine_loops_and_what_shares_a_tile_is_not(tool):
    text = tool(f"irc-translate {EXAMPLES}/conv.mlir --to-nki --nki-api legacy")[1]
    assert re.search(r"(for \w+ in nl\.affine_range\(\d\):\s+){3}sums\[\.\.\.\] \+=", text)
    assert re.search(r"(for \w+ in nl\.sequential_range\(2\):\s+){2}pool_sbuf\[", text)


@pytest.mark.parametrize("seed", [*range(6), 10, 38, 89, 499])
def test_a_random_program(seed):
    assert "automatic" in check_for_nki(seed, slips=1)


# The examples


@pytest.mark.parametrize(
    ("program", "schedule", "measured"),
    [("add", "add_tiled", 378), ("add", "add_streamed", 15), ("transpose", "transpose", 86)],
)
def test_an_example_is_right_and_modelled_near_its_measurement(program, schedule, measured):
    for kernel in (example(program, schedule), example(program)):
        assert_like_reference(kernel, EXAMPLES / f"{program}.mlir")
    assert microseconds(program, schedule) == pytest.approx(measured, rel=0.2)
    assert microseconds(program) <= microseconds(program, schedule)


@pytest.mark.parametrize(("rows", "columns", "measured"), [(1, 1, 37_318), (128, 2, 186)])
def test_the_add_in_other_tiles(rows, columns, measured):
    """Its 25,600 tiles of one element are timed as 16 times a shorter vector's."""
    schedule, parts = irc.Schedule(), 16 if rows == 1 else 1
    stage = schedule["add"]
    stage.tensorize(stage.split(stage.split("i", columns)[0], rows)[1])
    text = ADD.replace("25600", str(25_600 // parts))
    modelled = check(text, schedule=schedule).report["microseconds"]
    assert modelled * parts == pytest.approx(measured, rel=0.2)


@pytest.mark.parametrize("schedule", ["conv", None])
@pytest.mark.slow
def test_the_convolution(schedule):
    """The answer is NumPy's, as one matmul for each tap."""
    random = np.random.default_rng(0)
    shapes = (1, 256, 224, 224), (256, 256, 3, 3), 256
    inputs = [random.standard_normal(shape, np.float32).astype(np.float16) for shape in shapes]
    image, filters, bias = (array.astype(np.float32) for array in inputs)
    taps = [(r, s) for r in range(3) for s in range(3)]
    sums = sum(
        np.tensordot(filters[..., r, s], image[0, :, r : r + 222, s : s + 222], 1) for r, s in taps
    )
    want = (sums + bias[:, None, None]).reshape(256, 111, 2, 111, 2).max((2, 4))
    np.testing.assert_allclose(example("conv", schedule)(*inputs)[0], want, rtol=2e-3, atol=0.02)


def test_the_automatic_convolution_is_modelled_ahead_of_the_one_by_hand_and_near_the_peak():
    assert microseconds("conv", "conv") == pytest.approx(824, rel=0.2)
    assert microseconds("conv") <= microseconds("conv", "conv")
    flops = 2 * 222**2 * 256**2 * 9
    assert flops / (microseconds("conv") * 1e-6) >= 0.9 * trainium_target("trn2").peak_flops


# The commands


@pytest.mark.parametrize("name", ["softmax", "conv with ragged channels"])
def test_the_reported_schedule_gives_the_same_file(name, tool, tmp_path):
    (source := tmp_path / "in.mlir").write_text(irc.to_text(OPERATORS[name]()))
    command, steps = f"irc-translate {source} --to-nki", tmp_path / "steps.sched"
    assert tool(f"{command} --emit-schedule -o {steps}")[0] == 0
    assert "split" in steps.read_text()
    automatic = tool(command)
    assert automatic[0] == 0 and tool(f"{command} --schedule {steps}") == automatic


def test_the_text_after_any_pass_compiles_to_the_same_instructions():
    module = OPERATORS["square of a matmul"]()
    want = irc.compile(module, "nki-sim").report["utilisation"]
    for each in nki_passes(trainium_target()):
        irc.run_pipeline(module, [each])
        assert irc.compile(irc.to_text(module), "nki-sim").report["utilisation"] == want, each.name


def test_each_pass_keeps_the_result(tool, tmp_path):
    (source := tmp_path / "in.mlir").write_text(irc.to_text(OPERATORS["bf16 conv"]()))
    report = tmp_path / "report.json"
    status, out, errors = tool(
        f"irc-run {source} --target nki-sim --check-each --check --report {report}"
    )
    assert (status, errors) == (0, "") and "matches the reference" in out
    assert json.loads(report.read_text())["dma_count"] > 0


def test_a_file_and_its_weights_run_by_themselves(tool, tmp_path):
    weights = np.arange(12, dtype=np.float32).reshape(3, 4)
    x = te.placeholder((3, 4))
    (source := tmp_path / "in.mlir").write_text(irc.to_text(te.build(x, x * te.constant(weights))))
    assert tool(f"irc-translate {source} --to-nki --name scale -o {tmp_path}/k.py")[0] == 0
    simulation = Simulation((tmp_path / "k.py").read_text(), trainium_target(), "k.py")
    with np.load(tmp_path / "k.weights.npz") as saved:
        (got,), _ = simulation.run("scale", weights + 1, *saved.values())
    np.testing.assert_array_equal(got, (weights + 1) * weights)


# Bad input

MATMUL = """matmul:
  split at0 128 names=i_tile,i
  split at1 {columns} names=j_tile,j
  reorder i_tile j_tile k i j
  accumulate_at j_tile space=psum
  cache_read a j_tile space=sbuf by=k,i
  cache_read b j_tile space=sbuf by=k,j
"""
REFUSALS = {
    "partitions": (
        lambda: ADD,
        "add:\n  split i 256 names=tile,row\n  tensorize row",
        "needs 256 partitions, and Trn2 has 128",
    ),
    "SBUF": (
        lambda: ADD.replace("25600", "12800000"),
        "add:\n  split i 100000 names=row,column\n  tensorize row",
        "needs 400000 bytes, over the 212728 bytes of 'sbuf' in each partition",
    ),
    "PSUM": (
        lambda: irc.to_text(product(128, 8192, 64)),
        MATMUL.format(columns=8192),
        "over the 16384 bytes of 'psum' in each partition",
    ),
    "one bank": (
        lambda: irc.to_text(product(128, 1024, 64)),
        MATMUL.format(columns=1024),
        "other loops of 512 together",
    ),
    "no box": (
        lambda: ADD,
        "add:\n  split i 77 names=rows,column\n  split rows 100 names=tile,row\n  tensorize row",
        "the length of loop 'column' depends on loop 'row'; split by a size that divides",
    ),
    "function": (lambda: irc.to_text(elementwise(te.sin, 8)), "", "cannot compile 'math.sin'"),
    "unknown slope": (
        lambda: irc.to_text(elementwise(lambda a, b: te.where(a < 0, a * b, a), 8, 8)),
        "",
        "it compares or selects",
    ),
    "integer matmul": (lambda: irc.to_text(product(8, 8, 8, "int32")), "", "no integer matmul"),
    "integer sum": (lambda: irc.to_text(add(8, 8, dtype="int32")), "", "can only be copied"),
    "f64": (lambda: irc.to_text(add(8, 8, dtype="float64")), "", "Trainium has no f64"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_bad_input_gets_a_located_error_that_names_the_limit(name, tool, tmp_path):
    text, steps, message = REFUSALS[name]
    (source := tmp_path / "in.mlir").write_text(text())
    (schedule := tmp_path / "in.sched").write_text(f"version 1\n{steps}\n")
    output = tmp_path / "kernel.py"
    status, _, errors = tool(f"irc-translate {source} --to-nki --schedule {schedule} -o {output}")
    assert status == 1 and message in errors and not output.exists()
    assert re.match(rf"{re.escape(str(tmp_path))}/in\.\w+:\d+:\d+: error: ", errors)


def test_a_cache_of_what_is_not_yet_written_reads_nothing_undefined():
    """Only every other column of the sums completes a window, so each box is loaded first."""
    assert "by hand" in check_for_nki(7035)


ATTENTION = """func.func @main(%q: tensor<2x4x8xf32>) -> tensor<2x4x8xf32> {
  %e = tensor.empty() : tensor<2x4x8xf32>
  %0 = tm_tensor.attention ins(%q, %q, %q : tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>)
    outs(%e : tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
  return %0 : tensor<2x4x8xf32>
}"""


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda: ATTENTION, "it compares or selects"),
        (lambda: model("(float[4, 4] x) => (y) { y = Trilu(x) }"), "it compares or selects"),
        (
            lambda: te.build(
                x := te.placeholder(4), te.compute(4, lambda i: x[i] + te.cast(i, "float32"))
            ),
            "it uses an index as a value",
        ),
    ],
)
def test_a_refusal_names_no_type_that_the_program_does_not_have(source, cause):
    with pytest.raises(irc.Error, match=cause):
        irc.compile(source(), "nki-sim")


def test_a_stage_of_too_many_instructions_is_refused_before_it_is_modelled():
    source = Path(__file__).parents[2] / "examples" / "accera_nchwc.mlir"
    with pytest.raises(irc.Error, match=r":4:11: error: this stage may run \d+ instructions, over"):
        irc.compile(source, "nki-sim")
