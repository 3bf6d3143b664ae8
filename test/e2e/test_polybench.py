"""Affine kernels in the style of a C front end give upstream MLIR's results, to the last bit."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from upstream_runner import upstream_kernel

import irc

KERNELS = {
    path.stem: path.read_text()
    for path in sorted((Path(__file__).parents[1] / "polybench").glob("*.mlir"))
}
TRANSFORMS = "irc-import,irc-fuse-loops,irc-tile{sizes=4,4},irc-parallelize"
EXTENT = 24
"""Of every dimension of every buffer."""
SIZES = [(19, 22, 13, 17), (24, 24, 24, 24), (1, 3, 2, 5), (0, 2, 0, 1), (-3, -1, 2, 2)]
"""The integer arguments of each call: with tails, full, under one tile, empty and negative."""


def inputs(name, sizes):
    """Matrices have a heavy diagonal, so that the solvers stay finite."""
    types = re.findall(r": ([\w<>?]+)", re.search(r"@main\((.*?)\)", KERNELS[name])[1])
    random, sizes = np.random.default_rng(0), iter(sizes)

    def array(rank):
        values = random.uniform(0.01, 0.2, (EXTENT,) * rank)
        return values + 5 * np.eye(EXTENT) if rank == 2 else values

    return [np.array(next(sizes), "i4") if t == "i32" else array(t.count("x")) for t in types]


def outcomes(name, kernel):
    """The arguments of each call, once it has changed them."""
    calls = [inputs(name, sizes) for sizes in SIZES]
    for arguments in calls:
        kernel(*arguments)
    return calls


@cache
def expected(mlir_opt, name):
    with upstream_kernel(mlir_opt, KERNELS[name]) as kernel:
        return outcomes(name, kernel)


@cache
def transformed(name):
    module = irc.parse(KERNELS[name])
    irc.run_pipeline(module, TRANSFORMS)
    return irc.to_text(module)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_computes_something_finite(mlir_opt, name):
    """Otherwise equal results would prove little."""
    before, after = inputs(name, SIZES[0]), expected(mlir_opt, name)[0]
    assert all(np.isfinite(array).all() for array in after)
    assert not all(map(np.array_equal, before, after))


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_as_it_is(mlir_opt, name):
    kernel = irc.compile(KERNELS[name], numerics="strict", threads=2)
    np.testing.assert_equal(outcomes(name, kernel), expected(mlir_opt, name))


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_after_fusing_tiling_and_parallelizing(mlir_opt, name):
    kernel = irc.compile(transformed(name), numerics="strict", threads=2)
    np.testing.assert_equal(outcomes(name, kernel), expected(mlir_opt, name))


@pytest.mark.parametrize("name", KERNELS)
def test_a_transformed_kernel_after_export(mlir_opt, name):
    module = irc.parse(transformed(name))
    irc.run_pipeline(module, "irc-export")
    with upstream_kernel(mlir_opt, irc.to_text(module)) as kernel:
        np.testing.assert_equal(outcomes(name, kernel), expected(mlir_opt, name))
