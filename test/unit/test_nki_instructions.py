"""What nki-sim's instructions and views compute."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_dtypes import bfloat16
from nki_snippets import randoms, result, simulation
from numpy.testing import assert_allclose, assert_array_equal

from irc.backends.nki.simulator.layouts import layout_of, restride
from irc.errors import FaultWarning

A, B, COLUMN = randoms(4, 6), randoms(4, 6, seed=1), randoms(4, 1)


def computed(instruction, *arrays, shape=(4, 6), dtype="float32", **options):
    """`instruction` writes `d` from the tiles `a`, `b` and `c`."""
    loads = "".join(f"{name} = load({name}); " for name in "abc"[: len(arrays)])
    body = f"{loads}d = tile(*{shape}, dtype=nl.{dtype}); {instruction}; return give(d)"
    return result(body, *arrays, **options)


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("tensor_copy(d, a)", A),
        ("tensor_copy(d, c.broadcast(1, 6), engine=nisa.engine.scalar)", COLUMN.repeat(6, 1)),
        ("tensor_tensor(d, a, b, nl.subtract)", A - B),
        ("tensor_tensor(d, a, b.reshape((4, 2, 3)), nl.maximum)", np.maximum(A, B)),
        ("tensor_tensor(d, a, b, nl.less)", A < B),
        ("tensor_scalar(d, a, nl.multiply, 3)", A * 3),
        ("tensor_scalar(d, a, nl.subtract, c, True, nl.minimum, 0.5)", np.minimum(COLUMN - A, 0.5)),
        ("tensor_scalar(d, a, nl.greater, 0.0, False, nl.subtract, c, True)", COLUMN - (A > 0)),
        ("scalar_tensor_tensor(d, a, nl.multiply, c, nl.subtract, b)", A * COLUMN - B),
        ("scalar_tensor_tensor(d, a, nl.subtract, 1.0, nl.subtract, b, True, True)", B - (1 - A)),
        ("activation(d, nl.relu, a, bias=c, scale=2.0)", np.maximum(A * 2 + COLUMN, 0)),
        ("activation(d, nl.copy, a, bias=1.0, scale=c)", A * COLUMN + 1),
        ("reciprocal(d, a)", 1 / A),
        ("memset(d, float('-inf'))", np.full((4, 6), -np.inf)),
    ],
)
def test_an_elementwise_instruction(instruction, expected):
    assert_array_equal(computed(f"nisa.{instruction}", A, B, COLUMN), expected)


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def gelu(x):
    return x * (1 + math.erf(x / 2**0.5)) / 2


def slope(function):
    return lambda x: (function(x + 1e-6) - function(x - 1e-6)) / 2e-6


ACTIVATIONS = {
    **{name: getattr(math, name) for name in ("exp", "tanh", "erf", "log", "sqrt", "sin")},
    "square": lambda x: x * x,
    "sigmoid": sigmoid,
    "gelu": gelu,
    "gelu_dx": slope(gelu),
    "gelu_apprx_tanh": lambda x: x * (1 + math.tanh(0.7978846 * (x + 0.044715 * x**3))) / 2,
    "gelu_apprx_sigmoid": lambda x: x * sigmoid(1.702 * x),
    "gelu_apprx_sigmoid_dx": slope(lambda x: x * sigmoid(1.702 * x)),
    "silu": lambda x: x * sigmoid(x),
    "silu_dx": slope(lambda x: x * sigmoid(x)),
    "softplus": lambda x: math.log1p(math.exp(x)),
    "mish": lambda x: x * math.tanh(math.log1p(math.exp(x))),
    "erf_dx": slope(math.erf),
    "sign": lambda x: 1,
    "abs": abs,
    "rsqrt": lambda x: x**-0.5,
    "reciprocal": lambda x: 1 / x,
    "arctan": math.atan,
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation(name):
    x = np.linspace(0.1, 1.5, 24, dtype=np.float32).reshape(4, 6)
    expected = np.vectorize(ACTIVATIONS[name])(x.astype(float))
    assert_allclose(computed(f"nisa.activation(d, nl.{name}, a)", x), expected, rtol=1e-5)


def test_an_activation_outside_its_range_warns():
    with pytest.warns(FaultWarning, match=r"k.py:\d+:5: nl.sin got 9, but is valid only from"):
        computed("nisa.activation(d, nl.sin, a)", np.full((4, 6), 9, np.float32))


def test_an_activation_keeps_a_running_sum():
    first = "nisa.activation(a, nl.exp, a, None, 1.0, nl.add, None, nisa.reduce_cmd.reset_reduce)"
    second = "nisa.activation(b, nl.abs, b, None, 1.0, nl.add, d, nisa.reduce_cmd.reduce)"
    total = computed(f"{first}; {second}", A, B, shape=(4, 1))
    assert_allclose(total[:, 0], np.exp(A).sum(1) + abs(B).sum(1), rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("nl.maximum, a, 1, negate=True", -A.max(1, keepdims=True)),
        ("nl.add, a.reshape((4, 2, 3)), 2", A.reshape(4, 2, 3).sum(2)),
        ("nl.minimum, a.reshape((4, 2, 3)).permute((0, 2, 1)), [2]", A.reshape(4, 2, 3).min(1)),
        ("nl.multiply, a.reshape((4, 2, 3)), (1, 2)", A.prod(1, keepdims=True)),
    ],
)
def test_a_reduction(arguments, expected):
    got = computed(f"nisa.tensor_reduce(d, {arguments})", A, shape=expected.shape)
    assert_allclose(got, expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
@pytest.mark.parametrize(
    ("flags", "times"), [((False, True), 2), ((None, None), 2), ((False, False), 1)]
)
def test_matmuls_accumulate_in_f32(dtype, flags, times):
    a, b = randoms(70, 5, dtype=dtype), randoms(70, 2, 3, dtype=dtype)
    products = "".join(f"nisa.nc_matmul(p, a, b, accumulate={flag}); " for flag in flags)
    got = computed(f"p = psum(5, 6); {products}nisa.tensor_copy(d, p)", a, b, shape=(5, 6))
    assert_allclose(got, times * a.astype(float).T @ b.astype(float).reshape(70, 6), atol=1e-4)


def test_a_transpose_on_either_engine():
    assert_array_equal(computed("nisa.nc_transpose(d, a)", A, shape=(6, 4)), A.T)
    a = randoms(100, 4, 10)
    through = "p = psum(40, 100); nisa.nc_transpose(p, a); nisa.tensor_copy(d, p)"
    assert_array_equal(computed(through, a, shape=(40, 100)), a.reshape(100, 40).T)


@pytest.mark.parametrize(("machine", "count"), [("trn1", 4), ("trn2", 1)])
def test_only_trn1_spreads_nan_through_a_transpose(machine, count):
    a = np.where(A[1, 2] == A, np.nan, A)
    through = "p = psum(6, 4); nisa.nc_transpose(p, a); nisa.tensor_copy(d, p)"
    assert np.isnan(computed(through, a, shape=(6, 4), machine=machine)).sum() == count


@pytest.mark.parametrize("copy", ["dma_copy", "tensor_copy"])
def test_a_copy_casts(copy):
    for dtype in (np.float16, bfloat16):
        got = computed(f"nisa.{copy}(d, a)", A, dtype=dtype.__name__)
        assert got.dtype == dtype and (got == A.astype(dtype)).all()
    edges = np.array([[0.5, 1.5, -2.6, 300, -300]], np.float32)
    got = computed(f"nisa.{copy}(d, a)", edges, shape=(1, 5), dtype="int8")
    assert got.tolist() == [[0, 2, -3, 127, -128]]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("tensor_copy(d, a)", [2**24 + 1, -8]),
        ("tensor_tensor(d, a, a, nl.add)", [2**25 + 2, -16]),
        ("tensor_tensor(d, a, a, nl.add, nisa.engine.vector)", [2**25, -16]),
        ("tensor_scalar(d, a, nl.add, 0)", [2**24, -8]),
        ("tensor_scalar(d, a, nl.right_shift, 1, False, nl.bitwise_or, 1)", [2**23 + 1, 2**31 - 3]),
        ("tensor_tensor(d, a, a, nl.bitwise_and)", [2**24 + 1, -8]),
    ],
)
def test_integers_go_through_f32_except_in_copies_bit_operators_and_gpsimd(instruction, expected):
    a = np.array([[2**24 + 1, -8]], np.int32)
    assert computed(f"nisa.{instruction}", a, shape=(1, 2), dtype="int32").tolist() == [expected]


X = randoms(8, 4, 6)


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("a[3]", X[3]),
        ("a[3, 2, -1]", X[3, 2, -1:]),
        ("a[1:7:2, ..., nl.ds(2, 3)]", X[1:7:2, :, 2:5]),
        ("a.permute((2, 0, 1))", X.transpose(2, 0, 1)),
        ("a.ap([[1, 6], [24, 3]], offset=6)", X[:3, 1].T),
        ("t[3]", X[3:4]),
        ("t[:, 1, 2]", X[:, 1, 2:3]),
        ("t[:, 1:3].reshape((8, 3, 4))", X[:, 1:3].reshape(8, 3, 4)),
        ("t[:, :, ::2].flatten_dims(1, 2)", X[:, :, ::2].reshape(8, 12)),
        ("t.reshape_dim(2, (-1, 2)).select(3, 1).slice(1, 0, 4, 3)", X[:, ::3, 1::2]),
        ("t[:, 0].expand_dim(1).broadcast(1, 2)", X[:, :1].repeat(2, 1)),
        ("t[:, 1:2].squeeze_dim(1)", X[:, 1]),
        ("t.ap([[24, 2], [-1, 6]], offset=53)", X[2:4, 0, ::-1]),
        ("t.ap(t.get_pattern())", X),
    ],
)
def test_a_view(view, expected):
    assert_array_equal(result(f"t = load(a); return give({view})", X), expected, strict=True)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(-8, 8)), min_size=1, max_size=4), st.data()
)
def test_a_layout_agrees_with_its_offsets(axes, data):
    def offsets(shape, strides):
        return np.tensordot(strides, np.indices(shape), 1).ravel().tolist()

    shape, strides = zip(*axes, strict=True)
    layout, listed = layout_of(shape, strides), offsets(shape, strides)
    assert (layout.low, layout.high) == (min(listed), max(listed))
    assert layout.repeats == (len(set(listed)) < len(listed))
    other = tuple(data.draw(st.permutations(shape)))
    if (found := restride(layout, other)) is not None:
        assert offsets(other, found) == listed


def test_a_run_leaves_its_arguments_and_the_process_alone():
    kernel = simulation("assert nl.tile_size.pmax == 128; return a, give(a[:, :b])")
    (same, part), _ = kernel.run("kernel", A.T, 2)
    assert_array_equal(part, A.T[:, :2])
    assert_array_equal(same, A.T)
    assert not np.shares_memory(same, A)
    assert not [name for name in sys.modules if name.split(".")[0] in ("nki", "neuronxcc")]
