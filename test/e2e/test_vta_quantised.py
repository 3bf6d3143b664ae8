"""Layers whose factors are not plain signed bytes reach VTA, and are exact."""

import numpy as np
import pytest
from onnx_models import model
from vta_layers import Net, byte, wide

import irc
from irc import builder as te

DRAW = np.random.default_rng(0).integers


def bytes_of(*shape):
    return DRAW(-128, 128, shape, np.int8)


def centred(array, zero):
    return array.astype(np.int32) - zero


def convolved(image, filters):
    """With a border of one zero."""
    padded = np.pad(image, ((0, 0), (0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, filters.shape[2:], (2, 3))
    return np.einsum("ncyxrs,kcrs->nkyx", windows, filters)


def check(proto, argument, expected, is_on_vta=True):
    for target in ("cpu", "vta-sim"):
        kernel = irc.compile(proto, target)
        np.testing.assert_array_equal(kernel(argument), expected, strict=True)
    assert bool(kernel.report["gemm_counter"]) == is_on_vta
    return kernel.report


@pytest.mark.parametrize(("x_zero", "w_zero"), [(0, 0), (-128, 0), (5, -7), (0, [1, 90, -90])])
def test_conv_integer(x_zero, w_zero):
    x, w = bytes_of(1, 20, 5, 4), bytes_of(3, 20, 3, 3)
    text = """(int8[1, 20, 5, 4] x) => (int32[1, 3, 5, 4] y) {
        y = ConvInteger<pads = [1, 1, 1, 1]>(x, w, x_zero, w_zero)
    }"""
    proto = model(text, w=w, x_zero=np.int8(x_zero), w_zero=np.int8(w_zero))
    filters = centred(w, np.int32(w_zero).reshape(-1, 1, 1, 1))
    report = check(proto, x, convolved(centred(x, x_zero), filters), np.ndim(w_zero) == 0)
    if not x_zero and not w_zero:
        assert not any("pad" in each["stage"] for each in report["on_host"])


@pytest.mark.parametrize(("a_zero", "b_zero"), [(0, 0), (127, -3), ([1, -2, 99], [5, 0, -70])])
def test_matmul_integer(a_zero, b_zero):
    a, b = bytes_of(2, 3, 35), bytes_of(35, 3)
    text = "(int8[2, 3, 35] a) => (int32[2, 3, 3] y) { y = MatMulInteger(a, b, a_zero, b_zero) }"
    proto = model(text, b=b, a_zero=np.int8(a_zero), b_zero=np.int8(b_zero))
    expected = centred(a, np.int32(a_zero).reshape(-1, 1)) @ centred(b, np.int32(b_zero))
    check(proto, a, expected, np.ndim(a_zero) == 0)


def test_zero_points_must_fit_their_operand():
    text = "(int8[3, 4] a) => (int32[3, 5] y) { y = MatMulInteger(a, b, zero) }"
    with pytest.raises(irc.Error, match=r"MatMulInteger.*\[4, 1\].*\[3, 4\]"):
        irc.compile(model(text, b=bytes_of(4, 5), zero=bytes_of(4)))


def test_weights_that_were_widened_when_they_were_folded():
    a, b = bytes_of(5, 35), bytes_of(35, 19)
    text = """(int8[5, 35] a) => (int32[5, 19] y) {
        wide_a = Cast<to = 6>(a)
        wide_b = Cast<to = 6>(b)
        y = MatMul(wide_a, wide_b)
    }"""
    check(model(text, b=b), a, centred(a, 0) @ centred(b, 0))


@pytest.mark.parametrize(("low", "high"), [(0, 255), (-128, 127), (1000, 1255), (0, 256)])
def test_a_wide_factor_is_narrowed_if_it_spans_a_byte(low, high):
    net = Net()
    given = net.input(9, 20, dtype="int32")
    net.inputs[0] = DRAW(low - 20, high + 20, (9, 20), np.int32)
    clipped = te.compute((9, 20), lambda i, k: te.minimum(te.maximum(given[i, k], low), high))
    report = net.check(net.matmul(clipped, 17, epilogue="i32"))
    assert bool(report["gemm_counter"]) == (high - low < 256)


def test_zero_points_for_each_row_and_column_may_come_at_run_time():
    net, k = Net(), te.reduce_axis(35, "k")
    a, b, rows, columns = (net.input(*shape) for shape in ((7, 35), (35, 19), (7,), (19,)))

    def element(i, j):
        term = (wide(a[i, k]) - wide(rows[i]) + 3) * (wide(b[k, j]) - wide(columns[j]))
        return byte(te.sum(term, k) >> 9)

    assert net.check(te.compute((7, 19), element))["gemm_counter"] == 7 * 3 * 2
