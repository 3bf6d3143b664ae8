"""What the tests of libraries share: a small network, the command, and a C program that runs it."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

import irc
from irc import builder as te
from irc.api.comparison import compare
from irc.tools.translate import main

DRIVER = Path(__file__).with_name("library_driver.c")
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
IMAGE = np.random.default_rng(0).standard_normal((3, 26, 26), np.float32)


@cache
def network():
    """Convolutions, a pool, a matmul and maths functions, in sizes that leave tails."""
    random = np.random.default_rng(1)

    def weights(*shape):
        return te.constant(random.standard_normal(shape, np.float32) / np.float32(8))

    def convolution(x, filters):
        channels, side, _ = x.shape
        w = weights(filters, channels, 3, 3)
        c, r, s = te.reduce_axis(channels, "c"), te.reduce_axis(3, "r"), te.reduce_axis(3, "s")
        return te.compute(
            (filters, side - 2, side - 2),
            lambda f, y, z: te.maximum(te.sum(x[c, y + r, z + s] * w[f, c, r, s], (c, r, s)), 0),
        )

    image = te.placeholder(IMAGE.shape)
    features = convolution(convolution(image, 16), 22)
    p, q, k = te.reduce_axis(2, "p"), te.reduce_axis(2, "q"), te.reduce_axis(121, "k")
    pool = te.compute(
        (22, 11, 11), lambda f, y, z: te.max(features[f, 2 * y + p, 2 * z + q], (p, q))
    )
    dense = weights(121, 37)
    x = te.compute((22, 37), lambda i, j: te.sum(pool[i, k // 11, k % 11] * dense[k, j], k))
    y = te.tanh(x) + te.erf(x) + te.log(te.exp(x) + 1) + te.sqrt(abs(x) + 1) + te.sin(x)
    return irc.to_text(te.build(image, y))


def translate(folder, text, output, *flags, source="in.mlir"):
    """Runs `irc-translate --to-library` in this process, and gives its status."""
    (folder / source).write_text(text)
    words = [folder / source, "--to-library", "-o", folder / output, *flags]
    with patch.object(sys, "argv", ["irc-translate", *map(str, words)]):
        return main()


def compile_c(folder, compiler, *arguments):
    command = [compiler, *STRICT, f"-I{folder}", *arguments, "-lm", "-pthread", "-o", "program"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "program"


def drive(*command):
    return subprocess.run(command, input=IMAGE.tobytes(), capture_output=True, timeout=300)


def check_network(result):
    expected = irc.compile(network(), target="reference")(IMAGE)
    compare("out0", np.asarray(result).reshape(expected.shape), expected)


def check_driver(*command):
    done = drive(*command)
    assert done.returncode == 0, done.stderr
    check_network(np.frombuffer(done.stdout, np.float32))
