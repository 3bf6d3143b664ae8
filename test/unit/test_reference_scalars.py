"""The interpreter's scalar ops against models in Python's exact numbers."""

import itertools
import math
import operator
from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest
from xdsl.dialects.builtin import bf16, f16, f32, f64, i1, i8, i16, i32, i64

from irc.backends.reference.scalars import scalar_function
from irc.dialects.elements import dtype_of
from irc.dialects.scalars import PREDICATES, SCALAR_OPS

INTEGERS = (i1, i8, i16, i32, i64)
FLOATS = (f16, bf16, f32, f64)
SPECIAL = (nan, -inf, -2.5, -0.0, 0.0, 0.5, 3.0, inf)


def run(name, type, *operands, predicate=None):
    """The op on arrays, once it has given the same on each scalar."""
    function = scalar_function(name, type, predicate)
    with np.errstate(all="ignore"):
        whole = function(*operands)
        each = [function(*scalars) for scalars in zip(*operands, strict=True)]
    assert {whole.dtype, *(x.dtype for x in each)} == {dtype_of(type)}
    assert str(whole.tolist()) == str(np.array(each).tolist())
    return whole


def edges(type):
    """Signed values of `type`."""
    width = type.bitwidth
    half = 1 << width - 1
    numbers = {-half, -half + 1, -7, -2, -1, 0, 1, 2, 7, width - 1, width, half - 1}
    return sorted(n for n in numbers if -half <= n < half)


def integers(numbers, type):
    width = type.bitwidth
    return np.array([n % (1 << width) for n in numbers], np.uint64).astype(dtype_of(type))


def floats(numbers, type):
    return np.array(numbers, np.float64).astype(dtype_of(type))


def same(got, want):
    """Tells -0 from 0, and takes any two NaNs as equal."""
    return str([float(x) for x in got]) == str([float(x) for x in want])


SIGNED = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "divsi": lambda a, b: b and int(Fraction(a, b)),
    "remsi": lambda a, b: b and a - b * int(Fraction(a, b)),
    "floordivsi": lambda a, b: b and a // b,
    "ceildivsi": lambda a, b: b and -(-a // b),
    "maxsi": max,
    "minsi": min,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shrsi": lambda a, b: a >> (b if b >= 0 else 64),
}
UNSIGNED = {
    "divui": lambda a, b: b and a // b,
    "remui": lambda a, b: b and a % b,
    "ceildivui": lambda a, b: b and -(-a // b),
    "maxui": max,
    "minui": min,
    "shli": lambda a, b: a << min(b, 64),
    "shrui": operator.rshift,
}


def test_every_scalar_op_has_a_meaning():
    for name in SCALAR_OPS:
        for predicate in PREDICATES.get(name, [None]):
            assert callable(scalar_function(name, f32, predicate))


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_integer_arithmetic(type):
    pairs = list(itertools.product(edges(type), repeat=2))
    unsigned = [(a % (1 << type.bitwidth), b % (1 << type.bitwidth)) for a, b in pairs]
    operands = [integers(side, type) for side in zip(*pairs, strict=True)]
    for models, seen in ((SIGNED, pairs), (UNSIGNED, unsigned)):
        for name, model in models.items():
            want = integers(itertools.starmap(model, seen), type)
            assert run(f"arith.{name}", type, *operands).tolist() == want.tolist(), name
    for predicate in PREDICATES["arith.cmpi"]:
        model, seen = getattr(operator, predicate[-2:]), unsigned if "u" in predicate else pairs
        got = run("arith.cmpi", i1, *operands, predicate=predicate)
        assert got.tolist() == list(itertools.starmap(model, seen)), predicate


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_bit_counts(type):
    width, x = type.bitwidth, integers(edges(type), type)
    bits = [f"{n % (1 << width):0{width}b}" for n in edges(type)]
    for name, want in {
        "ctpop": [b.count("1") for b in bits],
        "ctlz": [width - len(b.lstrip("0")) for b in bits],
        "cttz": [width - len(b.rstrip("0")) for b in bits],
        "absi": map(abs, edges(type)),
    }.items():
        assert run(f"math.{name}", type, x).tolist() == integers(want, type).tolist(), name


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_casts_from_integers(type):
    signed, x = edges(type), integers(edges(type), type)
    unsigned = [n % (1 << type.bitwidth) for n in signed]
    assert run("arith.extsi", i64, x).tolist() == signed
    assert run("arith.extui", i64, x).tolist() == integers(unsigned, i64).tolist()
    assert run("arith.trunci", i1, x).tolist() == [n % 2 == 1 for n in signed]
    assert run("arith.sitofp", f64, x).tolist() == list(map(float, signed))
    assert run("arith.uitofp", f64, x).tolist() == list(map(float, unsigned))


@pytest.mark.parametrize("type", INTEGERS, ids=str)
def test_casts_from_floats_saturate(type):
    half = 1 << type.bitwidth - 1
    numbers = [*SPECIAL, -0.9, 1.5, half - 1.0, float(half), -half - 1.0, 2.0 * half, 1.5 * half]
    for name, low, high in (("fptosi", -half, half - 1), ("fptoui", 0, 2 * half - 1)):
        want = [0 if math.isnan(x) else int(min(max(x, low), high)) for x in numbers]
        got = run(f"arith.{name}", type, floats(numbers, f64))
        assert got.tolist() == integers(want, type).tolist(), name


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_float_extrema_and_comparisons(type):
    pairs = list(itertools.product(SPECIAL, repeat=2))
    operands = [floats(side, type) for side in zip(*pairs, strict=True)]
    for stem, choose in (("max", max), ("min", min)):
        numbers = [[x for x in pair if not math.isnan(x)] for pair in pairs]
        best = [choose(xs, key=lambda x: (x, math.copysign(1, x)), default=nan) for xs in numbers]
        assert same(run(f"arith.{stem}numf", type, *operands), best)
        spread = [x if len(xs) == 2 else nan for x, xs in zip(best, numbers, strict=True)]
        assert same(run(f"arith.{stem}imumf", type, *operands), spread)
    constants = {"false": (0, 0), "true": (1, 1), "ord": (1, 0), "uno": (0, 1)}
    for predicate in PREDICATES["arith.cmpf"]:
        want = []
        for a, b in pairs:
            unordered = math.isnan(a) or math.isnan(b)
            if predicate in constants:
                want.append(constants[predicate][unordered])
            else:
                relation = getattr(operator, predicate[1:])
                want.append(predicate[0] == "u" if unordered else relation(a, b))
        assert run("arith.cmpf", i1, *operands, predicate=predicate).tolist() == want, predicate


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_math_functions(type):
    x = floats([-2.5, -0.25, 0.5, 1.5, inf], type)
    assert same(run("math.round", type, x), [-3, -0.0, 1, 2, inf])
    assert same(run("math.roundeven", type, x), [-2, -0.0, 0, 2, inf])
    assert same(run("math.erf", type, x), floats([math.erf(v) for v in x], type))
    assert same(run("math.rsqrt", type, floats([4, 0, -1], type)), [0.5, inf, nan])
    bases, halves = floats([4, -inf, -0.0], type), floats([0.5] * 3, type)
    assert same(run("math.powf", type, bases, halves), [2, inf, 0])
    assert same(run("math.fpowi", type, bases, integers([-1, 3, 0], i32)), [0.25, -inf, 1])


def test_narrow_floats_round_to_nearest():
    just_over_a_tie = np.array([1 + 2.0**-11 + 2.0**-30])
    assert run("arith.truncf", f16, just_over_a_tie).tolist() == [1 + 2.0**-10]
    assert same(run("arith.addf", bf16, floats([256, 256], bf16), floats([1, 3], bf16)), [256, 260])
    assert run("arith.bitcast", i16, floats([1, -2], bf16)).tolist() == [0x3F80, -0x4000]


def test_fma_rounds_once_in_f32():
    # The exact result is just under a tie, which a rounding to float64 would land on.
    a, b, c = (floats([x], f32) for x in (1 + 2.0**-23, (1 - 2.0**-23) / 2**24, 1 + 2.0**-23))
    assert run("math.fma", f32, a, b, c).tolist() == [1 + 2.0**-23]


def test_fma_rounds_once_in_f64():
    rng = np.random.default_rng(0)
    a, b, noise = rng.standard_normal((3, 200))
    c = np.where(noise > 0, -a * b, noise * 10.0 ** rng.integers(-20, 20, 200))
    want = [float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in zip(a, b, c, strict=True)]
    assert run("math.fma", f64, a, b, c).tolist() == want
    rare = [(1e308, 2, -1e308), (1e308, 4, -inf), (1e308, -4, 1), (0, -1, -0.0), (inf, 0, 1)]
    assert same(run("math.fma", f64, *np.array(rare).T), [1e308, -inf, -inf, -0.0, nan])
