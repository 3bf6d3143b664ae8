"""Each scalar op gives the reference's value on awkward operands, as a scalar and in vectors."""

from itertools import product

import numpy as np
import pytest
from programs import DTYPES, FLOATS, INTEGERS

import irc
from irc.dialects.scalars import PREDICATES, SCALAR_OPS

NAMES = {name.split(".")[1]: name for name in SCALAR_OPS}
FLOAT_BINARY = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf copysign"
FLOAT_UNARY = "negf absf ceil floor round roundeven trunc sqrt"
APPROXIMATE = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10
    log1p log2 rsqrt sin sinh tan tanh"""
INTEGER_BINARY = """addi subi muli divsi divui floordivsi ceildivsi ceildivui remsi remui maxsi
    minsi maxui minui andi ori xori shli shrsi shrui"""
INTEGER_UNARY = "absi ctlz cttz ctpop"
BITS = {"i1": 1, **{t: 8 * np.dtype(DTYPES[t]).itemsize for t in (*FLOATS, *INTEGERS)}}


def awkward(type):
    if type in FLOATS:
        # The last two lie just over a tie of f16 and of bf16, by less than f32 can hold.
        values = [0, -0.0, 1, -1, 0.5, -2.5, 3.5, 0.3, 1e-6, 300, -7e4, 3e9, 1e30, np.inf, -np.inf]
        values += [np.nan, 1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40]
        with np.errstate(over="ignore"):
            return np.array(values).astype(DTYPES[type])
    if type == "i1":
        return np.array([False, True])
    limits = np.iinfo(DTYPES[type])
    values = [0, 1, -1, 2, -3, 7, 8, 31, 32, 64, -100, limits.min, limits.max, limits.min + 1]
    return np.array([*values, min(limits.max, 2**30 + 2**22 + 1)], DTYPES[type])


def casts(type):
    """The conversions from `type`, with their results' types."""
    for to, bits in BITS.items():
        wider = bits > BITS[type]
        if (type in FLOATS) != (to in FLOATS):
            names = ["fptosi", "fptoui"] if type in FLOATS else ["sitofp", "uitofp"]
            names += ["bitcast"] * (bits == BITS[type])
        elif bits == BITS[type]:
            names = []
        elif type in FLOATS:
            names = ["extf" if wider else "truncf"]
        else:
            names = ["extsi", "extui"] if wider else ["trunci"]
        yield from ((f"arith.{name} %a : {type} to {to}", to) for name in names)
    if type not in FLOATS:
        yield f"arith.index_cast %a : {type} to index", "index"


def exact_ops(type):
    binary, unary = (
        (FLOAT_BINARY, FLOAT_UNARY) if type in FLOATS else (INTEGER_BINARY, INTEGER_UNARY)
    )
    compare = "arith.cmpf" if type in FLOATS else "arith.cmpi"
    yield from ((f"{NAMES[name]} %a, %b : {type}", type) for name in binary.split())
    yield from ((f"{NAMES[name]} %a : {type}", type) for name in unary.split())
    yield from ((f"{compare} {name}, %a, %b : {type}", "i1") for name in PREDICATES[compare])
    yield f"arith.select %less, %a, %b : {type}", type
    yield from casts(type)


def approximate_ops(type):
    yield from ((f"math.{name} %a : {type}", type) for name in APPROXIMATE.split())
    yield from ((f"math.{name} %a, %b : {type}", type) for name in ("atan2", "powf"))
    yield f"math.fma %a, %b, %a : {type}", type
    yield f"math.fpowi %a, %three : {type}, i32", type


def results(ops, type, kind):
    """For each op, its text and its values on the CPU and in the reference."""
    a, b = map(np.array, zip(*product(awkward(type), repeat=2), strict=True))
    size, ops = len(a), list(ops)
    outputs = ", ".join(f"%out{n}: memref<{size}x{to}>" for n, (_, to) in enumerate(ops))
    body = "".join(
        f"%{n} = {op}\nirc_affine.store %{n}, %out{n}[%i * 9 + %j] : memref<{size}x{to}>\n"
        for n, (op, to) in enumerate(ops)
    )
    less = "cmpf olt" if type in FLOATS else "cmpi slt"
    text = f"""
    func.func @main(%x: memref<{size}x{type}>, %y: memref<{size}x{type}>, {outputs}) {{
      %three = arith.constant 3 : i32
      irc_affine.stage "all" scheduled {{
        irc_affine.for %i = 0 to {-(-size // 9)} {{
          irc_affine.for %j = 0 to min(9, {size} - %i * 9) {kind} {{
            %a = irc_affine.load %x[%i * 9 + %j] : memref<{size}x{type}>
            %b = irc_affine.load %y[%i * 9 + %j] : memref<{size}x{type}>
            %less = arith.{less}, %a, %b : {type}
            {body}
          }}
        }}
      }}
      return
    }}"""
    both = [[np.zeros(size, DTYPES[to]) for _, to in ops] for _ in range(2)]
    for target, arrays in zip(("cpu", "reference"), both, strict=True):
        irc.compile(text, target=target, numerics="strict")(a, b, *arrays)
    return zip((op for op, _ in ops), *both, strict=True)


def test_every_op_is_listed_here():
    listed = {op.split()[0] for t in ("f32", "i32") for op, _ in exact_ops(t)}
    assert listed | {op.split()[0] for op, _ in approximate_ops("f32")} == set(SCALAR_OPS)


@pytest.mark.parametrize("kind", ["", "vector"])
@pytest.mark.parametrize("type", BITS)
def test_exact_ops(type, kind):
    for op, got, want in results(exact_ops(type), type, kind):
        if got.dtype.kind not in "ib":
            with np.errstate(invalid="ignore"):  # A bitcast can give a signalling NaN.
                got, want = got.astype(np.float64), want.astype(np.float64)
            assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all(), op
        np.testing.assert_array_equal(got, want, err_msg=op)


@pytest.mark.parametrize("kind", ["", "vector"])
@pytest.mark.parametrize("type", FLOATS)
def test_maths_functions(type, kind):
    tolerance = {"f16": 2e-3, "bf16": 1.6e-2, "f32": 5e-7, "f64": 2e-15}[type]
    for op, got, want in results(approximate_ops(type), type, kind):
        got, want = got.astype(np.float64), want.astype(np.float64)
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=1e-37, err_msg=op)


@pytest.mark.parametrize("target", ["cpu", "reference"])
@pytest.mark.parametrize(("type", "bits"), [("f16", 11), ("bf16", 8)])
def test_narrowing_a_double_rounds_once(type, bits, target):
    text = f"""func.func @main(%x: f64) -> {type} {{
      %r = arith.truncf %x : f64 to {type}
      return %r : {type}
    }}"""
    kernel = irc.compile(text, target=target)
    assert float(kernel(1 + 2**-bits)) == 1
    assert float(kernel(1 + 2**-bits + 2**-40)) == 1 + 2 ** (1 - bits)
