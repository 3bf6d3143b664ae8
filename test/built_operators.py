"""Common operators from the builder, for any shape."""

from irc import builder as te


def product(m, n, k, dtype="float32", batch=(), wide=None):
    a, b = te.placeholder((*batch, m, k), dtype, "a"), te.placeholder((*batch, k, n), dtype, "b")
    s, wide = te.reduce_axis(k, "k"), wide or dtype

    def element(*at):
        *n, i, j = at
        return te.sum(a[*n, i, s].astype(wide) * b[*n, s, j].astype(wide), s)

    return te.build([a, b], te.compute((*batch, m, n), element, "matmul"))


def gram(rows, length):
    x, k = te.placeholder((rows, length)), te.reduce_axis(length, "k")
    return te.build(x, te.compute((rows, rows), lambda i, j: te.sum(x[i, k] * x[j, k], k)))


def reduction(rows, columns, axis, dtype="float32", combine=te.sum):
    x = te.placeholder((rows, columns), dtype)
    r, c = te.reduce_axis(rows, "r"), te.reduce_axis(columns, "c")
    if axis is None:
        return te.build(x, te.compute((), lambda: combine(x[r, c], (r, c))))
    if axis == 0:
        return te.build(x, te.compute(columns, lambda j: combine(x[r, j], r)))
    return te.build(x, te.compute(rows, lambda i: combine(x[i, c], c)))


def softmax(rows, length, dtype="float32"):
    x, k = te.placeholder((rows, length), dtype), te.reduce_axis(length, "k")
    peak = te.compute(rows, lambda i: te.max(x[i, k], k), "peak")
    powers = te.compute(x.shape, lambda i, j: te.exp(x[i, j] - peak[i]), "powers")
    total = te.compute(rows, lambda i: te.sum(powers[i, k], k), "total")
    return te.build(x, te.compute(x.shape, lambda i, j: powers[i, j] / total[i], "softmax"))


def layer_norm(rows, length):
    x, gain = te.placeholder((rows, length)), te.placeholder(length)
    k = te.reduce_axis(length, "k")
    mean = te.compute(rows, lambda i: te.sum(x[i, k], k) / length, "mean")
    centred = te.compute(x.shape, lambda i, j: x[i, j] - mean[i], "centred")
    spread = te.compute(rows, lambda i: te.sum(centred[i, k] * centred[i, k], k) / length, "spread")
    norm = te.compute(x.shape, lambda i, j: centred[i, j] * te.rsqrt(spread[i] + 1e-5) * gain[j])
    return te.build([x, gain], norm)


def transpose(rows, columns, dtype="float32"):
    x = te.placeholder((2, rows, columns), dtype)
    return te.build(x, te.compute((2, columns, rows), lambda n, j, i: x[n, i, j]))


def elementwise(function, *shapes, dtype="float32"):
    inputs = [te.placeholder(shape, dtype) for shape in shapes]
    return te.build(inputs, function(*inputs))


def _padded(x, n, c, y, at, outside):
    """The element of an image, or `outside` past its border."""
    inside = (y >= 0) & (y < x.shape[2]) & (at >= 0) & (at < x.shape[3])
    return te.where(inside, x[n, c, y, at], outside)


def _pooled(x, size, stride, pad=0):
    r, s = te.reduce_axis(size, "r"), te.reduce_axis(size, "s")
    sides = [(side + 2 * pad - size) // stride + 1 for side in x.shape[2:]]

    def element(n, c, y, at):
        place = n, c, y * stride + r - pad, at * stride + s - pad
        return te.max(_padded(x, *place, te.lowest(x.dtype)) if pad else x[place], (r, s))

    return te.compute((*x.shape[:2], *sides), element, "pool")


def max_pool(shape, size, stride, pad=0):
    image = te.placeholder(shape)
    return te.build(image, _pooled(image, size, stride, pad))


def conv_layer(shape, filters, size=3, stride=1, pad=0, pool=None, dtype="float32"):
    """With a bias and a ReLU, and then `pool`: a window's size, its stride, and any padding."""
    image, bias = te.placeholder(shape, dtype, "image"), te.placeholder(filters, dtype, "bias")
    weights = te.placeholder((filters, shape[1], size, size), dtype, "weights")
    c, r, s = te.reduce_axis(shape[1], "c"), te.reduce_axis(size, "r"), te.reduce_axis(size, "s")
    sides = [(side + 2 * pad - size) // stride + 1 for side in shape[2:]]

    def element(n, k, y, x):
        place = n, c, y * stride + r - pad, x * stride + s - pad
        pixel = _padded(image, *place, 0) if pad else image[place]
        return te.maximum(te.sum(pixel * weights[k, c, r, s], (c, r, s)) + bias[k], 0)

    layer = te.compute((shape[0], filters, *sides), element, "conv")
    return te.build([image, weights, bias], _pooled(layer, *pool) if pool else layer)
