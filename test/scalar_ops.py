"""Every scalar op on awkward operands, for each back end to be held to the reference."""

from itertools import product

import numpy as np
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


def pairs_of(type):
    """Two arrays that hold every pair of awkward values."""
    return tuple(map(np.array, zip(*product(awkward(type), repeat=2), strict=True)))


def applying(ops, type, position):
    """A function's parameters, and statements that apply each op to the pair at `position`."""
    size, less = len(awkward(type)) ** 2, "cmpf olt" if type in FLOATS else "cmpi slt"
    parameters = [f"%{name}: memref<{size}x{type}>" for name in "xy"]
    parameters += [f"%out{n}: memref<{size}x{to}>" for n, (_, to) in enumerate(ops)]
    body = f"""
        %a = irc_affine.load %x[{position}] : memref<{size}x{type}>
        %b = irc_affine.load %y[{position}] : memref<{size}x{type}>
        %less = arith.{less}, %a, %b : {type}
    """
    for n, (op, to) in enumerate(ops):
        body += f"%{n} = {op}\nirc_affine.store %{n}, %out{n}[{position}] : memref<{size}x{to}>\n"
    return ", ".join(parameters), body


def in_a_loop(ops, type):
    parameters, body = applying(ops, type, "%i")
    return f"""func.func @main({parameters}) {{
      %three = arith.constant 3 : i32
      irc_affine.for %i = 0 to {len(awkward(type)) ** 2} {{ {body} }}
      return
    }}"""


def outcomes(kernel, ops, type):
    """For each op, its text and its values from `kernel` and in the reference."""
    a, b = pairs_of(type)
    both = [[np.zeros(len(a), DTYPES[to]) for _, to in ops] for _ in range(2)]
    kernel(a, b, *both[0])
    irc.compile(in_a_loop(ops, type), target="reference")(a, b, *both[1])
    return list(zip((op for op, _ in ops), *both, strict=True))


def assert_same(op, got, want):
    if got.dtype.kind not in "ib":
        with np.errstate(invalid="ignore"):  # A bitcast can give a signalling NaN.
            got, want = got.astype(np.float64), want.astype(np.float64)
        assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all(), op
    np.testing.assert_array_equal(got, want, err_msg=op)


def assert_near(op, got, want, slack=1):
    tolerance = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 5e-7, "float64": 2e-15}
    rtol, got, want = tolerance[got.dtype.name], got.astype(np.float64), want.astype(np.float64)
    np.testing.assert_allclose(got, want, rtol=rtol * slack, atol=1e-37, err_msg=op)


def all_ops(type):
    return [*exact_ops(type), *(approximate_ops(type) if type in FLOATS else ())]


def check_all_ops(kernel, type, slack=1):
    """`kernel` applies `all_ops(type)`."""
    exact = len(list(exact_ops(type)))
    found = outcomes(kernel, all_ops(type), type)
    for outcome in found[:exact]:
        assert_same(*outcome)
    for outcome in found[exact:]:
        assert_near(*outcome, slack)
