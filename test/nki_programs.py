"""Programs that the automatic scheduler for Trainium must take, and how they are checked."""

from dataclasses import replace
from functools import reduce
from random import Random

import numpy as np
from built_operators import (
    conv_layer,
    elementwise,
    gram,
    layer_norm,
    max_pool,
    product,
    reduction,
    softmax,
    transpose,
)
from random_convnets import ConvNetwork
from random_programs import Network

import irc
from irc import builder as te
from irc.api.arguments import outputs_of, random_arguments
from irc.api.comparison import TOLERANCES


def add(*shapes, dtype="float32"):
    return elementwise(lambda a, b: a + b, *shapes, dtype=dtype)


def gelu(x):
    return x * 0.5 * (1 + te.erf(x * 0.70710678))


def many_values(x):
    terms = [te.tanh(x + n) for n in range(30)]
    return sum(terms) + reduce(te.maximum, terms)


def squared_product(m, n, k):
    a, b, s = te.placeholder((m, k)), te.placeholder((k, n)), te.reduce_axis(k, "k")
    sums = te.compute((m, n), lambda i, j: te.sum(a[i, s] * b[s, j], s))
    return te.build([a, b], sums * sums)


def product_in_parts(m, n, k):
    a, b, c = (te.placeholder(shape) for shape in ((m, k), (m, k), (k, n)))
    s = te.reduce_axis(k, "k")

    def element(i, j):
        return te.sum(te.where(j < 3, a[i, s] * c[s, j], b[i, s] * c[s, j]), s)

    return te.build([a, b, c], te.compute((m, n), element))


def mixed_convolution():
    x, w = te.placeholder((5, 40), "float16"), te.placeholder((6, 5, 3))
    c, s = te.reduce_axis(5, "c"), te.reduce_axis(3, "s")

    def element(k, i):
        pixel = te.where(i + s >= 1, x[c, i + s - 1], 2)
        return te.sum(pixel.astype("float32") * w[k, c, s], (c, s))

    return te.build([x, w], te.compute((6, 39), element))


def centred_groups():
    """As a group normalisation is imported, with sums that keep their axes."""
    x = te.placeholder((2, 2, 3, 4, 4))
    axes = tuple(te.reduce_axis(size, name) for size, name in zip((3, 4, 4), "cyx", strict=True))
    total = te.compute((2, 2, 1, 1, 1), lambda n, g, *_: te.sum(te.exp(x[n, g, *axes]), axes))
    return te.build(x, x - total / 48)


def concatenation(rows, left, right):
    a, b = te.placeholder((rows, left)), te.placeholder((rows, right))

    def element(i, j):
        return te.where(j < left, te.exp(a[i, j]), b[i, j - left])

    return te.build([a, b], te.compute((rows, left + right), element))


OPERATORS = {
    "vector of prime length": lambda: add(100003, 100003),
    "short vector": lambda: add(7, 7),
    "one element": lambda: add((), ()),
    "three axes": lambda: add((3, 50, 70), (3, 50, 70), dtype="bfloat16"),
    "row broadcast": lambda: add((130, 70), 70),
    "channel broadcast": lambda: add((2, 130, 5, 7), (130, 1, 1), dtype="float16"),
    "gelu": lambda: elementwise(gelu, (40, 300)),
    "quotient": lambda: elementwise(lambda a, b: -a / (abs(b) + 1) + 2 / te.exp(a), 300, 300),
    "two results": lambda: elementwise(lambda a: [a + 1, te.tanh(a + 1)], (130, 9)),
    "transpose": lambda: transpose(200, 1100),
    "f16 transpose": lambda: transpose(45, 70, "float16"),
    "matmul": lambda: product(130, 600, 300),
    "matmul of one row": lambda: product(1, 200, 130),
    "matmul of one column": lambda: product(200, 1, 130),
    "outer product": lambda: product(20, 30, 1),
    "long matmul": lambda: product(8, 520, 12000),
    "batch matmul": lambda: product(16, 24, 8, batch=(3,)),
    "f16 matmul": lambda: product(32, 40, 200, "float16"),
    "bf16 matmul into f32": lambda: product(32, 40, 200, "bfloat16", wide="float32"),
    "f16 by f32": mixed_convolution,
    "square of a matmul": lambda: squared_product(20, 30, 8),
    "concatenation": lambda: concatenation(130, 7, 9),
    "sum in two parts": lambda: product_in_parts(9, 7, 8),
    "gram": lambda: gram(140, 136),
    "sums of rows": lambda: reduction(130, 5000, 1),
    "maxima of columns": lambda: reduction(70, 300, 0, combine=te.max),
    "sum of all": lambda: reduction(30, 1001, None),
    "softmax": lambda: softmax(130, 1001),
    "f16 softmax": lambda: softmax(5, 70, "float16"),
    "softmax of one row": lambda: softmax(1, 300),
    "softmax of rows past SBUF": lambda: softmax(2, 40000),
    "layer norm": lambda: layer_norm(7, 250),
    "centred groups": centred_groups,
    "max pool": lambda: max_pool((2, 130, 9, 11), 3, 2, 1),
    "conv with ragged channels": lambda: conv_layer((2, 130, 9, 11), 140, pool=(2, 2)),
    "padded conv": lambda: conv_layer((1, 20, 30, 30), 24, pad=1, dtype="float16"),
    "bf16 conv": lambda: conv_layer((1, 8, 12, 12), 8, pool=(2, 2), dtype="bfloat16"),
    "pointwise conv": lambda: conv_layer((1, 140, 30, 30), 24, size=1),
    "strided pointwise conv": lambda: conv_layer((1, 40, 14, 14), 24, size=1, stride=2),
    "stem": lambda: conv_layer((1, 3, 64, 64), 16, size=7, stride=2, pad=3, pool=(3, 2, 1)),
    "wide image": lambda: conv_layer((1, 4, 6, 700), 8, pad=1, pool=(2, 2)),
    "one row of windows": lambda: conv_layer((1, 2, 4, 300), 3, size=2, pool=(2, 3)),
    "patches past SBUF": lambda: conv_layer((1, 3, 224, 224), 130, size=16, stride=16),
    "windows past SBUF": lambda: max_pool((1, 2, 300, 300), 4, 4),
    "global pooling": lambda: max_pool((1, 4, 300, 300), 300, 1),
    "values past SBUF": lambda: elementwise(many_values, (128, 4096)),
    "one channel": lambda: conv_layer((1, 1, 10, 10), 1),
    "one pixel": lambda: conv_layer((2, 8, 3, 3), 8),
}


def random_operator(seed):
    """Sizes are drawn near the edges of a tile."""
    draw = Random(seed)
    pick, dtype = draw.choice, draw.choice(["float32", "float32", "float16", "bfloat16"])
    a, b, c = (pick([1, 2, 3, 31, 64, 127, 128, 129, 200, 257, 513, 700]) for _ in range(3))
    size, stride, batch = pick([1, 2, 3, 5]), pick([1, 1, 2, 3]), pick([1, 2])
    pad, channels = draw.randrange(size), [pick([1, 3, 16, 128, 130]) for _ in range(2)]
    sides = [size + stride * 2 + pick(extra) for extra in ([0, 1, 6], [0, 1, 9, 30, 530])]
    channels[0] = min(channels[0], 16) if sides[1] > 500 else channels[0]
    image, pool = (batch, channels[0], *sides), pick([None, (2, 2), (3, 3), (2, 3), (3, 2, 1)])
    return pick(
        [
            lambda: conv_layer(image, channels[1], size, stride, pad, pool, dtype),
            lambda: conv_layer(image, channels[1], size, stride, pad, pool, dtype),
            lambda: max_pool(image, size, stride, pad),
            lambda: product(a, b, c, dtype, batch=pick([(), (2,)])),
            lambda: gram(a, b),
            lambda: transpose(a, b, dtype),
            lambda: softmax(a, b, dtype),
            lambda: layer_norm(a, b),
            lambda: reduction(a, b, pick([0, 1, None]), dtype, pick([te.sum, te.max])),
            lambda: add((batch, a, b), pick([(batch, a, b), (a, 1), b, (batch, 1, b), ()])),
        ]
    )()


def random_program(seed):
    """An operator, a few of them with awkward subscripts, or a small convolutional network."""
    if seed % 3 == 0:
        return random_operator(seed)
    if seed % 3 == 1:
        element = Random(seed).choice(["f32", "f32", "f32", "f16", "bf16"])
        return Network(seed, (1, 2, 3, 5, 8, 17, 31), element).text
    return ConvNetwork(seed, (1, 3, 8, 33, 130), (1, 2, 5, 8), (1, 3), "f32", (1, 1, 2)).text


def with_slip(schedule, draw):
    """The schedule with one step left out or changed, as by a person who starts from it."""
    steps = list(schedule.steps)
    step = steps[at := draw.randrange(len(steps))]
    loops = [a for s in steps if s.primitive == "reorder" for a in s.arguments] or ["none"]
    arguments, options = list(step.arguments), dict(step.options)
    if draw.random() < 0.2 or not arguments:
        return irc.Schedule(steps[:at] + steps[at + 1 :])
    if step.primitive == "split":
        arguments[1] = draw.choice([1, 2, 3, 5, 32, 100, 128, 129])
    elif step.primitive == "reorder":
        arguments.insert(
            draw.randrange(len(arguments)), arguments.pop(draw.randrange(len(arguments)))
        )
    elif key := draw.choice(
        [None, *(k for k in ("by", "order") if isinstance(options.get(k), tuple))]
    ):
        options[key] = tuple(draw.sample(options[key], len(options[key])))
    else:
        arguments[-1] = draw.choice(loops)
    steps[at] = replace(step, arguments=tuple(arguments), options=options)
    return irc.Schedule(steps)


def assert_like_reference(kernel, source, seed=0):
    """Every element is held to the tolerance, so a wrong one cannot hide in a large result."""
    reference = irc.compile(source, "reference")
    inputs = random_arguments(reference.signature.arguments, seed)
    ours, theirs = (outputs_of(each, each.signature, inputs) for each in (kernel, reference))
    for got, want in zip(ours.values(), theirs.values(), strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        share = TOLERANCES.get(want.dtype.name, 0)
        got, want = got.astype(np.float64), want.astype(np.float64)
        scale = np.abs(want[np.isfinite(want)]).max(initial=1)
        np.testing.assert_allclose(got, want, rtol=0, atol=share * scale)
