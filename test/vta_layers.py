"""Layers of bytes for VTA, builds of it, and seeded random choices of both."""

import json
from math import prod
from random import Random

import numpy as np

import irc
from irc import builder as te

BUILDS = {
    "default": (4, 15, 15, 18, 17),
    "32x32": (5, 15, 16, 20, 18),
    "small": (3, 12, 11, 12, 12),
    "tiny": (2, 8, 7, 8, 8),
}
"""LOG_BLOCK, and the sizes of the micro-ops, the inputs, the weights and the accumulators."""


def write_config(folder, build):
    names = ("BLOCK", *(f"{name}_BUFF_SIZE" for name in ("UOP", "INP", "WGT", "ACC")))
    logs = {"INP_WIDTH": 3, "WGT_WIDTH": 3, "ACC_WIDTH": 5, "BATCH": 0}
    logs |= dict(zip(names, BUILDS.get(build, build), strict=True))
    path = folder / "vta_config.json"
    path.write_text(json.dumps({"TARGET": "sim"} | {f"LOG_{key}": n for key, n in logs.items()}))
    return path


def wide(value):
    return value.astype("int32")


def byte(value):
    return value.astype("int8")


def _relu(value):
    return te.where(value > 0, value, 0)


EPILOGUES = {
    "clip": lambda x, side: byte(te.minimum(te.maximum(x >> 10, 0), 127)),
    "wrap": lambda x, side: byte(x),
    "select": lambda x, side: byte(_relu(x >> 3)),
    "bias": lambda x, side: byte((x + side("channel")) >> 2),
    "residual": lambda x, side: byte(te.maximum(side("whole"), x >> 1) + side("channel")),
    "residual-i8": lambda x, side: byte((x >> 4) + wide(side("whole", "int8"))),
    "per-pixel": lambda x, side: byte(x + side("pixel") * 3),
    "less-bias": lambda x, side: byte((x - side("channel")) >> 1),
    "long-shifts": lambda x, side: byte(((x << 17) - 5) >> 22),
    "rounding": lambda x, side: byte(((x << 6) + (1 << 15)) >> 16),
    "large": lambda x, side: byte(te.minimum(x + 1_000_000, 1_000_100) >> 3),
    "scaled": lambda x, side: byte((x * side("channel")) >> 9),
    "twice": lambda x, side: byte((x >> 8) + x),
    "i32": lambda x, side: x,
    "i16": lambda x, side: (x >> 2).astype("int16"),
    "f32": lambda x, side: x.astype("float32") * 0.5,
}
"""Each takes the sum, and a function that gives an element of a new operand."""


class Net:
    """Each method adds a layer, and gives its result. Channels come second unless they are last."""

    def __init__(self, seed=0):
        self.draw, self.arguments, self.inputs = np.random.default_rng(seed).integers, [], []

    def input(self, *shape, dtype="int8", constant=False):
        array = self.draw(*((-128, 128) if dtype == "int8" else (-9999, 9999)), shape, dtype)
        if constant:
            return te.constant(array)
        self.inputs.append(array)
        self.arguments.append(te.placeholder(shape, dtype))
        return self.arguments[-1]

    def conv(self, image, filters, size=3, stride=1, pad=None, dilation=1, last=False, **options):
        """`pad` is a border, or one for each side. `inline` pads in the layer's own read.

        `flip` takes the weights backwards, as a transposed convolution does.
        """
        batch, *sides = image.shape
        channels = sides.pop(-1 if last else 0)
        window = [size] * len(sides) if isinstance(size, int) else size
        pad = window[0] // 2 if pad is None else pad
        before, after = (pad, pad) if isinstance(pad, int) else pad

        def ordered(first, channel, rest):
            return (first, *rest, channel) if last else (first, channel, *rest)

        def parts(point):
            return (point[0], point[-1], point[1:-1]) if last else (*point[:2], point[2:])

        def pixel(*point):
            n, c, place = parts(point)
            place = [at - before for at in place]
            inside = [t for at, n in zip(place, sides, strict=True) for t in (at >= 0, at < n)]
            return te.where(te.all(*inside), image[ordered(n, c, place)], 0)

        padded = [before + side + after for side in sides]
        if not options.pop("inline", False):
            whole = te.compute(ordered(batch, channels, padded), pixel, "pad")
            pixel = (whole if before or after else image).__getitem__
        else:
            pixel = (lambda read: lambda point: read(*point))(pixel)
        shape = (*window, channels, filters) if last else (filters, channels, *window)
        weights = self.input(*shape, constant=options.pop("constant", False))
        c, taps = te.reduce_axis(channels, "c"), [*map(te.reduce_axis, window, "rst")]
        flip = options.pop("flip", False)
        own = [n - 1 - tap if flip else tap for n, tap in zip(window, taps, strict=True)]

        def term(*point):
            n, k, place = parts(point)
            place = [at * stride + tap * dilation for at, tap in zip(place, taps, strict=True)]
            weight = weights[(*own, c, k) if last else (k, c, *own)]
            return wide(pixel(ordered(n, c, place))) * wide(weight)

        reaches = zip(padded, window, strict=True)
        sides_out = [(side - (n - 1) * dilation - 1) // stride + 1 for side, n in reaches]
        axes, shape = [*taps, c] if last else [c, *taps], ordered(batch, filters, sides_out)
        return self._layer("conv", shape, term, axes, -1 if last else 1, **options)

    def matmul(self, a, columns, flip_a=False, flip_b=False, shared=True, **options):
        *batch, rows, depth = (*a.shape[:-2], *a.shape[:-3:-1]) if flip_a else a.shape
        own = [] if shared else batch
        shape = (columns, depth) if flip_b else (depth, columns)
        b = self.input(*own, *shape, constant=options.pop("constant", False))
        k = te.reduce_axis(depth, "k")

        def term(*point):
            *at, i, j = point
            left = a[(*at, k, i) if flip_a else (*at, i, k)]
            return wide(left) * wide(b[(*at[: len(own)], *((j, k) if flip_b else (k, j)))])

        return self._layer("matmul", (*batch, rows, columns), term, [k], -1, **options)

    def matvec(self, a, **options):
        vector, k = self.input(a.shape[1]), te.reduce_axis(a.shape[1], "k")
        term = lambda i: wide(a[i, k]) * wide(vector[k])  # noqa: E731
        return self._layer("matvec", a.shape[:1], term, [k], 0, **options)

    def depthwise(self, image, **options):
        n, channels, height, width = image.shape
        weights, (r, s) = self.input(channels, 2, 2), map(te.reduce_axis, (2, 2), "rs")
        term = lambda n, c, y, x: wide(image[n, c, y + r, x + s]) * wide(weights[c, r, s])  # noqa: E731
        shape = (n, channels, height - 1, width - 1)
        return self._layer("depthwise", shape, term, [r, s], 1, **options)

    def pool(self, image):
        (n, channels, height, width), (r, s) = image.shape, map(te.reduce_axis, (2, 2), "rs")
        largest = lambda n, c, y, x: te.max(image[n, c, 2 * y + r, 2 * x + s], [r, s])  # noqa: E731
        return te.compute((n, channels, height // 2, width // 2), largest, "pool")

    def _layer(self, name, shape, term, axes, channel, epilogue="wrap", initial=None):
        """`initial` is a number, or the kind of an operand."""

        def element(*point):
            def side(kind, dtype="int32"):
                dims, own = range(len(shape)), channel % len(shape)
                dims = [d for d in dims if kind == "whole" or (d == own) == (kind == "channel")]
                operand = self.input(*(shape[dim] for dim in dims), dtype=dtype)
                return operand[tuple(point[dim] for dim in dims)]

            start = side(initial) if isinstance(initial, str) else initial
            return EPILOGUES[epilogue](te.sum(term(*point), axes, start), side)

        return te.compute(shape, element, name)

    def build(self, result):
        return te.build(self.arguments, result)

    def check(self, result, **options):
        """Holds the simulator, which fails on any finding, to the reference. Gives the report."""
        module = self.build(result)
        kernel = irc.compile(module, "vta-sim", **options)
        expected = irc.compile(module, "reference")(*self.inputs)
        np.testing.assert_array_equal(kernel(*self.inputs), expected, strict=True)
        return kernel.report


def random_layer(seed):
    """A net, its result, a build of VTA, and a description of them all."""
    random, net = Random(seed), Net(seed)
    choice = random.choice
    build = choice(["default", "default", *BUILDS])
    if random.random() < 0.15:
        block = choice((0, 1, 2, 3, 4))
        depths = [random.randint(4, 9) for _ in range(4)]
        sizes = zip(depths, (2, block, 2 * block, block + 2), strict=True)
        build = (block, *(depth + size for depth, size in sizes))
    is_small = build == "tiny" or build not in BUILDS
    widths = (1, 3, 4, 8, 16, 16, 17, 32, 40, 64, 131)[: 8 if is_small else None]
    options = {"epilogue": choice([*EPILOGUES]), "constant": random.random() < 0.25}
    options["initial"] = choice([None] * 6 + [7, 1 << 20, "channel", "whole"])
    if random.random() < 0.3:
        shape = (*choice([(), (), (1,), (3,), (2, 2)]), choice((*widths, 300)), choice(widths))
        options |= {key: random.random() < 0.4 for key in ("flip_a", "flip_b", "shared")}
        options["columns"] = choice(widths)
        result = net.matmul(net.input(*shape), **options)
    else:
        rank, last = choice((1, 2, 2, 2, 2, 3)), random.random() < 0.25
        size = choice((1, 1, 2, 3, 3, 3, 5, 7)[: 5 if rank == 3 else None])
        dilation, wide_pad = choice((1, 1, 1, 2, 3)), [17, (0, 20)] * (rank < 3)
        pad = choice([0, 0, *[size // 2] * 6, (0, 1), (2, 0), size + 1, *wide_pad])
        least = (size - 1) * dilation + 1 - (2 * pad if isinstance(pad, int) else sum(pad))
        sides = [max(least, choice((1, 2, 5, 7, 8, 13, 14, 23, 31))) for _ in range(rank)]
        if random.random() < 0.1:
            sides[-1] = choice((150, 701, 2500))
        batch, channels, filters = choice((1, 1, 1, 2, 3)), choice(widths), choice(widths)
        work = batch * prod(side + 2 for side in sides) * size**rank
        while work * channels * filters > (3e5 if is_small else 3e7) and filters > 1:
            channels, filters = -(-channels // 2), -(-filters // 2)
        shape = (batch, *sides, channels) if last else (batch, channels, *sides)
        options |= {"size": size, "stride": choice((1, 1, 1, 2, 2, 3)), "dilation": dilation}
        options |= {"filters": filters, "pad": pad, "last": last, "inline": random.random() < 0.3}
        result = net.conv(net.input(*shape), flip=random.random() < 0.15, **options)
    return net, result, build, f"{shape} with {options} on the build {build}"
