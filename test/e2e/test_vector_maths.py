"""The polynomials keep to the errors in docs/numerics.md, and cheap forms are right."""

import math
import re
from functools import cache

import numpy as np
import pytest
from programs import DTYPES

import irc
from irc import builder as te
from irc.api.cpu import lower, machine_of
from irc.api.job import start_job
from irc.targets.cpu import cpu_target

ULPS = {"exp": 2, "log": 2, "tanh": 7, "erf": 8}
EXACT = {"exp": np.exp, "log": np.log, "tanh": np.tanh, "erf": np.vectorize(math.erf)}
BLOCK = 1 << 16


def elementwise(body, type="f32", size=BLOCK):
    """A program whose `body` takes %x to %y."""
    tensor = f"tensor<{size}x{type}>"
    return f"""func.func @main(%t: {tensor}) -> {tensor} {{
      %r = linalg.map ins(%t : {tensor}) outs(%t : {tensor}) (%x: {type}, %o: {type}) {{
        {body.replace("$T", type)}
        linalg.yield %y : {type}
      }}
      return %r : {tensor}
    }}"""


@cache
def function(name, type="f32", vectors=True):
    """Without vectors no multiply-add is fused, as on a machine that has no such instruction."""
    module = irc.parse(elementwise(f"%y = math.{name} %x : $T", type))
    if not vectors:
        irc.run_pipeline(module, "irc-import,irc-lower-to-loops,irc-approximate")
        return irc.compile(module, numerics="strict", threads=1)
    return irc.compile(module, threads=1)


def run(kernel, x):
    padded = np.resize(x, (-(-len(x) // BLOCK), BLOCK))
    return np.concatenate([kernel(row) for row in padded])[: len(x)]


def ulps(got, exact, dtype):
    """The error in units of the last place of the exact value. Infinities and NaN must match."""
    with np.errstate(all="ignore"):
        got, nearest = got.astype(np.float64), exact.astype(dtype)
        finite = np.isfinite(nearest.astype(np.float64))
        np.testing.assert_array_equal(got[~finite], nearest[~finite].astype(np.float64))
        bits, lowest = {"float32": (23, -126), "float16": (10, -14), "bfloat16": (7, -126)}[
            np.dtype(dtype).name
        ]
        exponent = np.maximum(np.floor(np.log2(abs(exact[finite]))), lowest)
        return abs(got[finite] - exact[finite]) / 2 ** (exponent - bits)


@cache
def sweep(name):
    """Every 4,099th float of every exponent, and every float near an edge of some formula."""
    edges = np.float32([0, 2**-126, 0.5**0.5, 1, 4, 9.1, 87.33655, 88.72284, 103.97208, 176.06])
    near = (edges.view(np.int32)[:, None] + np.arange(-2000, 2000)).ravel().clip(0)
    positive = np.concatenate([np.arange(0, 1 << 31, 4099), near]).astype(np.int32).view(np.float32)
    x = np.concatenate([positive, -positive, np.float32([np.inf, -np.inf, 3.4028235e38])])
    with np.errstate(all="ignore"):
        return x, EXACT[name](x.astype(np.float64))


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize("name", ULPS)
def test_the_error_is_as_stated(name, vectors):
    x, exact = sweep(name)
    got = run(function(name, vectors=vectors), x)
    assert ulps(got, exact, np.float32).max() <= ULPS[name]
    assert name in ("exp", "log") or np.nanmax(abs(got)) == 1


@pytest.mark.parametrize("type", ["f16", "bf16"])
@pytest.mark.parametrize("name", ULPS)
def test_every_half_is_within_one_ulp(name, type):
    x = np.arange(BLOCK, dtype=np.uint16).view(DTYPES[type])
    with np.errstate(all="ignore"):
        exact = EXACT[name](x.astype(np.float64))
    assert ulps(function(name, type)(x), exact, DTYPES[type]).max() <= 0.51


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("exp", [(0, 1), (-0.0, 1), (np.inf, np.inf), (-np.inf, 0), (89, np.inf), (-105, 0)]),
        ("exp", [(-3e38, 0), (-103.5, 1e-45), (1e-45, 1)]),
        ("log", [(1, 0), (0, -np.inf), (-0.0, -np.inf), (np.inf, np.inf), (-np.inf, np.nan)]),
        ("log", [(-1e-45, np.nan), (-1, np.nan)]),
        ("tanh", [(0, 0), (-0.0, -0.0), (np.inf, 1), (-np.inf, -1), (9.2, 1), (-1e-45, -1e-45)]),
        ("erf", [(0, 0), (-0.0, -0.0), (np.inf, 1), (-np.inf, -1), (-4.01, -1), (3e38, 1)]),
    ],
)
def test_special_values_are_exact(name, cases, vectors):
    x, want = np.float32([*cases, (np.nan, np.nan), (-np.nan, np.nan)]).T
    assert_same(run(function(name, vectors=vectors), x), want)


def assert_same(got, want):
    np.testing.assert_array_equal(got, want)
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


def assembly(text, cpu, numerics="fast"):
    target = cpu_target(cpu)
    job = start_job(text, "cpu", None, numerics)
    return machine_of(target).assembly(lower(job, target, None, 1).llvm)


@pytest.mark.parametrize(
    ("type", "numerics", "callee"),
    [("f32", "fast", None), ("f32", "strict", "expf"), ("f64", "fast", "exp")],
)
def test_only_strict_numerics_and_doubles_call_the_library(type, numerics, callee):
    code = assembly(elementwise("%y = math.exp %x : $T", type, 67), "avx2", numerics)
    assert set(re.findall(r"\bexpf?\b", code)) == {callee} - {None}


def test_an_unrolled_loop_that_grows_past_the_limit_stays_a_loop():
    module = irc.parse("""func.func @main(%x: memref<1000xf32>) {
      irc_affine.stage "all" scheduled {
        irc_affine.for %i = 0 to 1000 unrolled {
          %0 = irc_affine.load %x[%i] : memref<1000xf32>
          %1 = math.exp %0 : f32
          irc_affine.store %1, %x[%i] : memref<1000xf32>
        }
      }
      return
    }""")
    irc.run_pipeline(module, "irc-approximate")
    x = np.ones(1000, np.float32)
    irc.compile(irc.to_text(module))(x)
    np.testing.assert_allclose(x, math.e, rtol=3e-7)


def clip(predicate, bound, arms="%x, %c"):
    return f"""%c = arith.constant {bound} : $T
        %p = arith.cmpf {predicate}, %x, %c : $T
        %y = arith.select %p, {arms} : $T"""


def with_constant(op, constant):
    return f"%c = arith.constant {constant} : $T\n%y = {op} %x, %c : $T"


@pytest.mark.parametrize("cpu", ["avx2", "avx512"])
@pytest.mark.parametrize(
    ("body", "instruction"),
    [
        (clip("ugt", 0.0), "vmaxps"),
        (clip("ult", 6.0), "vminps"),
        (clip("oge", 6.0, "%c, %x"), "vminps"),
        (with_constant("arith.maximumf", 0.0), "vmaxps"),
        (with_constant("arith.divf", 3.0), "vmulps"),
        (with_constant("math.powf", 2.0), "vmulps"),
    ],
)
def test_a_cheap_form_is_one_instruction(body, instruction, cpu):
    code = assembly(elementwise(body, size=cpu_target(cpu).lanes()), cpu)
    used = re.findall(r"^\s+(v\w+ps)\s.*[yz]mm", code, re.MULTILINE)
    assert [name for name in used if not name.startswith("vmov")] == [instruction]


CHEAP_FORMS = [
    *(clip(p, c) for p in ("ugt", "ult", "ogt", "uge") for c in (0.0, 1.5)),
    *(clip(p, 1.5, "%c, %x") for p in ("ole", "oge", "ule", "ugt")),
    *(
        with_constant(f"arith.{op}", c)
        for op in ("maximumf", "minimumf")
        for c in (0.0, -0.0, 1.5, "0x7FC00000")
    ),
    *(with_constant("arith.divf", c) for c in (3.0, -0.25, 0.0, "1.0e-39", "3.0e38", "0x7F800000")),
    *(with_constant("math.powf", c) for c in (-2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 7.0, 8.0)),
    "%c = arith.constant 5 : i32\n%y = math.fpowi %x, %c : $T, i32",
    "%c = arith.constant true\n%y = math.fpowi %x, %c : $T, i1",
]


@pytest.mark.parametrize("numerics", ["fast", "strict"])
@pytest.mark.parametrize("body", CHEAP_FORMS)
def test_cheap_forms_keep_their_values(body, numerics):
    x = np.float32([0, -0.0, 1.5, -1.5, 0.3, 7, 1e-40, 1e-20, 3e38, np.inf, -np.inf, np.nan])
    text = elementwise(body, size=len(x))
    module = irc.parse(
        text.replace(" {", ' attributes {irc.numerics = "strict"} {', numerics == "strict")
    )
    irc.run_pipeline(module, "irc-import,irc-reduce-strength")
    got, want = (irc.compile(source, target="reference")(x) for source in (module, text))
    if numerics == "strict":
        assert_same(got, want)
    np.testing.assert_allclose(got, want, rtol=5e-7, atol=2e-45)


def test_a_quotient_that_is_rounded_to_an_integer_stays_exact():
    kernel = irc.compile("""func.func @main(%x: tensor<4x8xf32>) -> tensor<32xi32> {
      %c = arith.constant dense<41.0> : tensor<4x8xf32>
      %0 = arith.divf %x, %c : tensor<4x8xf32>
      %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
      %2 = arith.negf %1 : tensor<32xf32>
      %3 = arith.fptosi %2 : tensor<32xf32> to tensor<32xi32>
      return %3 : tensor<32xi32>
    }""")
    assert kernel(np.arange(32, dtype=np.float32).reshape(4, 8) * -41).tolist() == [*range(32)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_s_reciprocal_is_as_good_as_its_divisions_over_the_whole_range(dtype):
    limits, random = np.finfo(dtype), np.random.default_rng(0)
    powers = random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.001, 500)
    edges = [0, np.inf, np.nan, limits.max, limits.smallest_normal, limits.smallest_subnormal]
    values = np.concatenate([edges, np.exp2(powers)]).astype(dtype)
    y = np.concatenate([values, -values])
    x = np.tile(y, (len(y), 1))
    rows, divisors = te.placeholder(x.shape, dtype), te.placeholder(y.shape, dtype)
    module = te.build([rows, divisors], te.compute(x.shape, lambda i, j: rows[i, j] / divisors[i]))
    irc.run_pipeline(module, "irc-share-reciprocals")
    assert "arith.mulf" in irc.to_text(module)
    with np.errstate(all="ignore"):
        got, exact = irc.compile(module)(x, y), x / y[:, None]
        is_near = abs(got - exact) <= 2 * np.spacing(np.minimum(abs(exact), limits.max / 2))
    assert (is_near | (got == exact) | (np.isnan(got) & np.isnan(exact))).all()
