"""Tensor expressions give NumPy's results, in the interpreter and on the CPU."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import irc
from irc import builder as te


@pytest.fixture(params=["reference", "cpu"])
def compiled(request):
    def compiled(arguments, results):
        module = te.build(arguments, results)
        assert irc.to_text(irc.parse(irc.to_text(module))) == irc.to_text(module)
        return irc.compile(module, target=request.param, threads=2)

    return compiled


@pytest.fixture(params=["static", "symbolic"])
def sized(request):
    """Turns numbers into the sizes of a program."""
    symbols = lambda *numbers: [te.size(name) for name in "nmpq"[: len(numbers)]]  # noqa: E731
    return symbols if request.param == "symbolic" else lambda *numbers: numbers


def data(*shape, dtype="float32", seed=0):
    values = np.random.default_rng([seed, *shape]).standard_normal(shape)
    return np.asarray(values if "float" in dtype else values * 20).astype(dtype)


def same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


def close(got, expected):
    assert got.shape == np.shape(expected)
    np.testing.assert_allclose(got, expected, rtol=2e-5, atol=2e-5)


def padded(x, rows, columns, filler=0):
    *leading, height, width = x.shape

    def element(*i):
        *rest, h, w = i
        outside = te.any(h < rows, h >= height + rows, w < columns, w >= width + columns)
        return te.where(outside, filler, x[(*rest, h - rows, w - columns)])

    return te.compute((*leading, height + 2 * rows, width + 2 * columns), element, "pad")


def windows(x, stride, filler=0):
    x = np.pad(x, [(0, 0), (1, 1), (1, 1)], constant_values=filler)
    return sliding_window_view(x, (3, 3), axis=(1, 2))[:, ::stride, ::stride]


# Types


def test_vector_add_in_every_type(compiled):
    names = ["float16", "float32", "float64", "int8", "int16", "int32", "int64"]
    inputs = [te.placeholder(37, name) for name in names]
    sums = [te.compute(37, lambda i, a=a: a[i] + a[36 - i]) for a in inputs]
    arrays = [data(37, dtype=name) for name in names]
    for got, array in zip(compiled(inputs, sums)(*arrays), arrays, strict=True):
        same(got, array + array[::-1])


def test_a_call_checks_shapes_and_types(compiled):
    a = te.placeholder(100)
    kernel = compiled(a, a + 1)
    for wrong in (data(200), data(100, dtype="float64")):
        with pytest.raises(irc.Error, match=r"arg0: expected .*float32 with shape \(100,\)"):
            kernel(wrong)


@pytest.mark.parametrize("source", ["bool", "int8", "int64", "float16", "float64"])
def test_casts(compiled, source):
    targets = ["bool", "int16", "int64", "index", "float16", "float32", "float64"]
    a, x = te.placeholder(11, source), (np.arange(-5, 6) * 1.7).astype(source)
    results = compiled(a, [te.cast(a, target) for target in targets])(x)
    for got, target in zip(results, targets, strict=True):
        same(got, x.astype(target.replace("index", "int64")))


def test_integer_operators_follow_python(compiled):
    def formulas(a, b):
        arithmetic = [a // b, a % b, 7 // b, a % -3, -a, abs(a), 1 - a * b]
        return [*arithmetic, ~a, a & b, a | b, a ^ 5, a << 2, a >> 1, (a < b) != (b >= 0)]

    a, b = te.placeholder(40, "int32"), te.placeholder(40, "int32")
    x, y = data(40, dtype="int32"), data(40, dtype="int32", seed=1) | 1
    for got, expected in zip(compiled([a, b], formulas(a, b))(x, y), formulas(x, y), strict=True):
        same(got, expected)


def test_comparisons_and_extremes_treat_nan_as_numpy_does(compiled):
    def formulas(a, b, library):
        return [a == b, a != b, a <= b, a > b, library.maximum(a, b), library.minimum(0.5, a)]

    a, b = te.placeholder(4), te.placeholder(4)
    x, y = np.float32([np.nan, 1, 2, -np.inf]), np.float32([1, np.nan, 2, 0])
    results = compiled([a, b], formulas(a, b, te))(x, y)
    for got, expected in zip(results, formulas(x, y, np), strict=True):
        same(got, expected)


def test_maths_functions(compiled):
    names = ["exp", "log", "sqrt", "sin", "cos", "tanh", "floor", "ceil", "rint"]
    a, x = te.placeholder(19), abs(data(19)) * 3 + 0.1
    ours = [*(getattr(te, name)(a) for name in names), te.rsqrt(a), te.erf(a), a**2, 2**a]
    numpys = [*(getattr(np, name)(x) for name in names), x**-0.5, [*map(math.erf, x)], x**2, 2**x]
    for got, expected in zip(compiled(a, ours)(x), numpys, strict=True):
        close(got, expected)


def test_constants_and_scalar_arguments(compiled):
    table, x = data(100), data(100, seed=1)
    a, alpha, known = te.placeholder(100), te.scalar(), te.constant(table)
    expected = 2.5 * x + table[::-1] * 3 + table
    y = te.compute(100, lambda i: alpha * a[i] + np.float32(3) * known[99 - i]) + table
    table[:] = 0
    close(compiled([alpha, a], y)(2.5, x), expected)


# Shapes and subscripts


@pytest.mark.parametrize("rank", [1, 4])
def test_one_kernel_takes_every_size(compiled, rank):
    a = te.placeholder([te.size() for _ in range(rank)])
    b = te.placeholder(a.shape)
    kernel = compiled([a, b], te.compute(a.shape, lambda *i: a[i] + b[i]))
    for length in (0, 5, 1000):
        shape = (2, 3, 4, length)[-rank:]
        same(kernel(data(*shape), data(*shape, seed=1)), data(*shape) + data(*shape, seed=1))


def test_sizes_are_checked_at_the_call(compiled):
    n, m = te.size("n"), te.size("m")
    a, b = te.placeholder((n, m), name="a"), te.placeholder(n * m + 1, name="b")
    kernel = compiled([b, a], te.compute((n - 1, m), lambda i, j: a[i, j] + b[i * m + j]))
    same(kernel(data(7), data(2, 3)), data(2, 3)[:1] + data(7)[:3])
    with pytest.raises(irc.Error, match=r"dimension 0 of 'b' must be \(n \* m\) \+ 1"):
        kernel(data(6), data(2, 3))
    with pytest.raises(irc.Error, match="n - 1, must not be negative"):
        kernel(data(1), data(0, 3))


def test_transpose_and_flatten(compiled, sized):
    n, m = sized(9, 13)
    a, x = te.placeholder((n, m)), data(9, 13)
    transposed = te.compute((m, n), lambda i, j: a[j, i])
    flat = te.compute(n * m, lambda i: a[i // m, i % m])
    got = compiled(a, [transposed, flat])(x)
    same(got[0], x.T)
    same(got[1], x.ravel())


def test_a_reshape_to_too_many_elements_is_an_error(compiled):
    n, m, p, q = map(te.size, "nmpq")
    a = te.placeholder((n, m))
    reshaped = te.compute((p, q), lambda i, j: a[(i * q + j) // m, (i * q + j) % m])
    kernel = compiled([a, p, q], reshaped)
    same(kernel(data(3, 4), 6, 2), data(3, 4).reshape(6, 2))
    with pytest.raises(irc.Error, match=r"test_builder\.py:\d+:\d+: error"):
        kernel(data(3, 4), 5, 4)


def test_slices_whose_starts_and_steps_are_arguments(compiled):
    n, m, top, down, left, across = map(te.size, ["n", "m", "top", "down", "left", "across"])
    a, x = te.placeholder((n, m)), data(7, 10)
    shape = (-((top - n) // down), -((left - m) // across))
    part = te.compute(shape, lambda i, j: a[top + i * down, left + j * across])
    kernel = compiled([a, top, down, left, across], part)
    same(kernel(x, 1, 2, 1, 1), x[1::2, 1:])
    same(kernel(x, 2, 1, 0, 3), x[2:, ::3])


def test_index_arithmetic_rounds_down(compiled):
    def formulas(i, d):
        x = i - 10
        return x // 3, x % 3, x // -4, x % -4, x // d, x % d, i * i % 7, -x * 2 + 1

    d = te.size("d")
    kernel = compiled(d, te.compute(21, lambda i: formulas(i, d)))
    for got, expected in zip(kernel(-3), formulas(np.arange(21), -3), strict=True):
        same(got, expected)


def test_a_gather_checks_its_subscripts(compiled):
    a, at = te.placeholder(5), te.placeholder(3, "int32")
    kernel = compiled([a, at], te.compute(3, lambda i: a[at[i]]))
    same(kernel(data(5), np.int32([4, 0, 2])), data(5)[[4, 0, 2]])
    with pytest.raises(irc.Error, match=r"outside|bounds"):
        kernel(data(5), np.int32([4, 5, 2]))


# Reductions


def test_sums_products_and_extremes(compiled, sized):
    n, m = sized(5, 11)
    a, x = te.placeholder((n, m)), data(5, 11)
    r, k = te.reduce_axis(n, "r"), te.reduce_axis(m)
    reducers = [te.sum, te.product, te.max, te.min]
    rows = [te.compute(n, lambda i, f=f: f(a[i, k], k)) for f in reducers]
    total = te.compute((), lambda: te.sum(a[r, k], axis=(r, k)))
    mean = te.compute(n, lambda i: te.sum(a[i, k], k) / m)
    expected = [x.sum(1), x.prod(1), x.max(1), x.min(1), x.sum(), x.mean(1)]
    for got, wanted in zip(compiled(a, [*rows, total, mean])(x), expected, strict=True):
        close(got, wanted)


def test_an_axis_may_start_anywhere_or_be_empty(compiled):
    a, x = te.placeholder(10, "int8"), data(10, dtype="int8")
    middle, none = te.reduce_axis((3, 8)), te.reduce_axis(0)
    some = te.compute(2, lambda k: te.min(a[middle + k], middle))
    got = compiled(a, [some, te.compute((), lambda: te.max(a[none], none))])(x)
    same(got[0], np.int8([x[3:8].min(), x[4:9].min()]))
    assert got[1] == -128


def test_ones_own_combiners(compiled):
    a, x, k = te.placeholder((4, 9)), data(4, 9), te.reduce_axis(9)
    squares = te.Reducer(lambda total, x: x * x + total, lambda dtype: te.cast(0, dtype))
    horner = te.Reducer(lambda total, x: total * 0.5 + x, 0)
    results = [te.compute(4, lambda i, f=f: f(a[i, k], k)) for f in (squares, horner)]
    assert "] addf(" in irc.to_text(te.build(a, results[0]))
    assert "] fold(" in irc.to_text(te.build(a, results[1]))
    got = compiled(a, results)(x)
    close(got[0], (x * x).sum(1))
    close(got[1], [np.polyval(row, 0.5) for row in x])


def test_an_argmax_carries_two_values(compiled):
    def keep_larger(best, new):
        return tuple(te.where(new[0] > best[0], n, b) for b, n in zip(best, new, strict=True))

    a, x, k = te.placeholder((6, 20)), data(6, 20), te.reduce_axis(20)
    argmax = te.Reducer(keep_larger, (-np.inf, -1))
    top, at = compiled(a, te.compute(6, lambda i: argmax((a[i, k], k), k)))(x)
    same(top, x.max(1))
    same(at, x.argmax(1))


def test_matmul_with_a_bias_and_an_epilogue(compiled, sized):
    n, m, depth = sized(13, 21, 17)
    a, b, bias = te.placeholder((n, depth)), te.placeholder((depth, m)), te.placeholder(m)
    k = te.reduce_axis(depth)
    c = te.compute((n, m), lambda i, j: te.maximum(te.sum(a[i, k] * b[k, j], k, bias[j]), 0))
    x, y, z = data(13, 17), data(17, 21), data(21)
    close(compiled([a, b, bias], c)(x, y, z), np.maximum(x @ y + z, 0))


def test_all_and_any_along_an_axis(compiled):
    a, x, k = te.placeholder((30, 3)), data(30, 3), te.reduce_axis(3)
    tests = [te.compute(30, lambda i, f=f: f(a[i, k] > 0, axis=k)) for f in (te.all, te.any)]
    got = compiled(a, tests)(x)
    same(got[0], (x > 0).all(1))
    same(got[1], (x > 0).any(1))


# Conditionals


def test_triangles_and_diagonals(compiled, sized):
    a, x = te.placeholder(sized(5, 12)), data(5, 12)
    lower = te.compute(a.shape, lambda i, j: te.if_then_else(i >= j, a[i, j], 0.0))
    hollow = te.compute(a.shape, lambda i, j: te.where(i != j, a[i, j], -1))
    got = compiled(a, [lower, hollow])(x)
    same(got[0], np.tril(x))
    same(got[1], np.where(np.eye(5, 12), -1, x))


def test_padding_is_one_read(compiled, sized):
    a, x = te.placeholder(sized(2, 3, 4)), data(2, 3, 4)
    text = irc.to_text(te.build(a, padded(a, 1, 2, 7)))
    assert "else 7.0" in text and "select" not in text and "assert" not in text
    expected = np.pad(x, [(0, 0), (1, 1), (2, 2)], constant_values=7)
    same(compiled(a, padded(a, 1, 2, 7))(x), expected)


def test_reads_that_are_not_chosen_are_harmless(compiled, sized):
    n, m = sized(10, 7)
    a, b, k = te.placeholder(n), te.placeholder(m), te.reduce_axis(3)
    results = [
        te.compute(n + m, lambda i: te.where(i < n, a[i], b[i - n])),
        te.compute(n, lambda i: te.all(i > 0, a[i - 1] < a[i])),
        te.compute(n, lambda i: te.where(i + 3 <= n, te.sum(a[i + k], k), 0)),
        te.compute(n, lambda i: te.sum(te.where(~(i < k), a[i - k] * 2, 0), k)),
    ]
    assert "assert" not in irc.to_text(te.build([a, b], results))
    x, y = data(10), data(7)
    joined, rises, ahead, behind = compiled([a, b], results)(x, y)
    same(joined, np.concatenate([x, y]))
    same(rises, np.r_[False, x[:-1] < x[1:]])
    close(ahead, np.r_[np.convolve(x, [1, 1, 1], "valid"), 0, 0])
    close(behind, np.convolve(x, [2, 2, 2])[:10])


def test_a_chosen_read_that_depends_on_data_is_checked(compiled):
    a, at = te.placeholder(5, name="a"), te.placeholder(3, "int32")
    kernel = compiled([a, at], te.compute(3, lambda i: te.where(at[i] >= 0, a[at[i]], 9)))
    same(kernel(data(5), np.int32([4, -(2**31), 0])), np.float32([data(5)[4], 9, data(5)[0]]))
    with pytest.raises(irc.Error, match="a chosen read is outside a"):
        kernel(data(5), np.int32([4, 5, 0]))


def test_long_and_much_shared_expressions_build():
    a = te.placeholder(8, "int32")

    def element(i):
        x = a[i]
        for _ in range(40):
            x = te.where(x % 2 == 0, x // 2, 3 * x + 1)
        return sum([a[i]] * 1200, x)

    x = y = np.arange(1, 9, dtype="int32")
    for _ in range(40):
        y = np.where(y % 2 == 0, y // 2, 3 * y + 1)
    same(irc.compile(te.build(a, te.compute(8, element)), "reference")(x), y + 1200 * x)


# Operators of neural networks


def test_broadcasting(compiled, sized):
    n, m = sized(3, 20)
    a, b = te.placeholder((n, 1)), te.placeholder(m)
    x, y = data(3, 1), data(20)
    same(compiled([a, b], te.where(a > b, a + b, 0))(x, y), np.where(x > y, x + y, 0))


@pytest.mark.parametrize("stride", [1, 2])
def test_convolution(compiled, stride):
    image, filters = te.placeholder((6, 12, 12)), te.placeholder((4, 6, 3, 3))
    c, r, s = te.reduce_axis(6, "c"), te.reduce_axis(3, "r"), te.reduce_axis(3, "s")
    wide = padded(image, 1, 1)

    def pixel(f, h, w):
        return te.sum(wide[c, h * stride + r, w * stride + s] * filters[f, c, r, s], (c, r, s))

    kernel = compiled([image, filters], te.compute((4, 12 // stride, 12 // stride), pixel))
    x, w = data(6, 12, 12), data(4, 6, 3, 3)
    close(kernel(x, w), np.einsum("chwrs,fcrs->fhw", windows(x, stride), w))


def test_depthwise_convolution_and_pooling(compiled, sized):
    image = te.placeholder(sized(5, 9, 10))
    filters = te.placeholder((image.shape[0], 1, 3, 3))
    r, s = te.reduce_axis(3, "r"), te.reduce_axis(3, "s")
    zeros, lows = padded(image, 1, 1), padded(image, 1, 1, te.lowest(image.dtype))
    elements = [
        lambda c, h, w: te.sum(zeros[c, h + r, w + s] * filters[c, 0, r, s], (r, s)),
        lambda c, h, w: te.max(lows[c, h + r, w + s], (r, s)),
        lambda c, h, w: te.sum(zeros[c, h + r, w + s], (r, s)) / 9,
    ]
    x, w = data(5, 9, 10), data(5, 1, 3, 3)
    got = compiled([image, filters], [te.compute(image.shape, f) for f in elements])(x, w)
    close(got[0], np.einsum("chwrs,crs->chw", windows(x, 1), w[:, 0]))
    same(got[1], windows(x, 1, -np.inf).max((3, 4)))
    close(got[2], windows(x, 1).mean((3, 4)))


def test_batch_norm(compiled):
    def normalize(x, mean, variance, gamma, beta, sqrt):
        return (x - mean) / sqrt(variance + 1e-5) * gamma + beta

    arrays = [data(4, 7, 7), *(abs(data(4, 1, 1, seed=seed)) for seed in range(4))]
    inputs = [te.placeholder(array.shape) for array in arrays]
    close(compiled(inputs, normalize(*inputs, te.sqrt))(*arrays), normalize(*arrays, np.sqrt))
