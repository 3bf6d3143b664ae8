"""The convolution of Accera's NCHWc case study, under the schedule in accera_nchwc.sched.

It adds 512 filters of 3x3 pixels over a 7x7 image of 512 channels to a 5x5 output. The image and
the output hold their channels in blocks of 8, and the filters are not packed.
"""

import sys
from pathlib import Path
from timeit import repeat

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from xdsl.dialects.builtin import ModuleOp

import irc
from irc import builder as te
from irc.dialects.elements import Array

SCHEDULE = Path(__file__).with_suffix(".sched")
TOLERANCE = 2e-5
SHAPES = {"image": (64, 7, 7, 8), "filters": (3, 3, 512, 512), "before": (64, 5, 5, 8)}


def convolution() -> ModuleOp:
    image, filters, before = (te.placeholder(shape, name=name) for name, shape in SHAPES.items())
    c, cc = te.reduce_axis(64, "c"), te.reduce_axis(8, "cc")
    r, s = te.reduce_axis(3, "r"), te.reduce_axis(3, "s")

    def element(f: te.Expr, h: te.Expr, w: te.Expr, lane: te.Expr) -> te.Expr:
        product = image[c, h + r, w + s, cc] * filters[r, s, c * 8 + cc, f * 8 + lane]
        return te.sum(product, (c, r, s, cc), initial=before[f, h, w, lane])

    return te.build([image, filters, before], te.compute(before.shape, element, "conv"))


def with_numpy(image: Array, filters: Array, before: Array) -> Array:
    windows = sliding_window_view(image.astype(np.float64), (3, 3), axis=(1, 2))
    blocks = filters.reshape(3, 3, 64, 8, 64, 8)
    return np.asarray(before + np.einsum("chwirs,rscifl->fhwl", windows, blocks, optimize=True))


def main() -> None:
    kernel = irc.compile(convolution(), schedule=irc.Schedule.load(SCHEDULE), threads=1)
    random = np.random.default_rng(0)
    arguments = [random.standard_normal(shape, np.float32) for shape in SHAPES.values()]
    # First, since NumPy's threads spin on after their work.
    seconds = min(repeat(lambda: kernel(*arguments), number=1, repeat=100))

    expected = with_numpy(*arguments)
    error = np.linalg.norm(kernel(*arguments) - expected) / np.linalg.norm(expected)
    if not error <= TOLERANCE:
        sys.exit(f"check: FAILED, the result differs from NumPy's by {error:.2g} of its norm")
    print(f"check: matches NumPy to {error:.2g} of its norm ({TOLERANCE:g} is allowed)")
    speed = kernel.report["flops"] / seconds / 1e9
    print(f"best of 100 calls on one thread: {seconds * 1e3:.2f} ms, {speed:.1f} GFLOP/s")


if __name__ == "__main__":
    main()
