"""Compiles a ResNet convolution, shows its schedule, checks it against NumPy and times it."""

import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import irc
from irc.tools.trial import benchmark, describe_benchmark

TOLERANCE = 2e-5


def with_numpy(image: NDArray[np.float32]) -> NDArray[np.float64]:
    """What resnet_conv.mlir computes, in float64."""
    f, c, y, x = np.indices((256, 256, 3, 3))
    weights = (((f + 7) * (c + 3) + 7 * (3 * y + x)) % 251 - 125) / 4096
    bias = (np.arange(256) - 125) / 4096
    padded = np.pad(image.astype(np.float64), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = sliding_window_view(padded, (3, 3), axis=(2, 3))
    conv: NDArray[np.float64] = np.einsum("nchwyx,fcyx->nfhw", windows, weights, optimize=True)
    return np.maximum(conv + bias[:, None, None], 0)


def main() -> None:
    kernel = irc.compile(Path(__file__).with_suffix(".mlir"))
    report = kernel.report
    seconds = sum(report["compile_seconds"].values())
    print(f"compiled for {report['cpu']} and {report['threads']} threads in {seconds:.2f} s")
    print("schedule:", *str(kernel.schedule).splitlines(), sep="\n  ")

    image = np.random.default_rng(0).standard_normal((1, 256, 14, 14), np.float32)
    speed = benchmark(kernel, [image])  # First, since NumPy's threads spin on after their work.

    expected = with_numpy(image)
    error = np.linalg.norm(kernel(image) - expected) / np.linalg.norm(expected)
    if not error <= TOLERANCE:
        sys.exit(f"check: FAILED, the result differs from NumPy's by {error:.2g} of its norm")
    print(f"check: matches NumPy to {error:.2g} of its norm ({TOLERANCE:g} is allowed)")
    print(describe_benchmark(speed))


if __name__ == "__main__":
    main()
