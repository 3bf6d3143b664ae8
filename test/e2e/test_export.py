"""What `irc-export` writes gives the same results under upstream MLIR, and under irc again."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from export_programs import LOOPS, VECTORS
from programs import PROGRAMS, Program
from random_programs import Network
from upstream_runner import LOWERING, upstream_kernel
from xdsl.dialects.builtin import FileLineColLoc

import irc
from irc.dialects.functions import set_numerics

EVERYTHING = bool(os.environ.get("IRC_EXPORT_ALL"))
PLAIN, SCHEDULED = "irc-import,irc-export", "irc-cpu{threads=2},irc-export"
DIALECTS = {
    *("builtin", "func", "cf", "arith", "math"),
    *("affine", "scf", "memref", "vector", "bufferization"),
}
DEFINED = [name for name in PROGRAMS if name != "what_mlir_leaves_undefined"]
ON_BUFFERS = [name for name, program in PROGRAMS.items() if "tensor" not in program.text]


def sample(cases, step, start=0):
    return list(cases) if EVERYTHING else list(cases)[start::step]


def exported(text, pipeline="irc-export", numerics="fast"):
    """Checks on the way that only upstream's ops are left, and that each knows its source."""
    module = irc.parse(text)
    set_numerics(module, numerics)
    irc.run_pipeline(module, pipeline)
    for op in module.body.walk():
        assert isinstance(op.location, FileLineColLoc), op.name
    assert {*re.findall(r'"(\w+)\.[\w.]+"\(', irc.to_text(module, generic=True))} <= DIALECTS
    return irc.to_text(module)


def check(mlir_opt, program, pipeline):
    with upstream_kernel(mlir_opt, exported(program.text, pipeline)) as kernel:
        program.check(kernel)


@pytest.mark.parametrize("name", sample(DEFINED, 24))
def test_plain_loops(mlir_opt, name):
    check(mlir_opt, PROGRAMS[name], PLAIN)


@pytest.mark.parametrize("name", sample(DEFINED, 16, start=3))
def test_scheduled_loops(mlir_opt, name):
    check(mlir_opt, PROGRAMS[name], SCHEDULED)


@pytest.mark.parametrize("name", LOOPS | VECTORS)
def test_irc_ops_written_by_hand(mlir_opt, name):
    check(mlir_opt, (LOOPS | VECTORS)[name], "irc-export")


@pytest.mark.parametrize("seed", sample(range(60), 15, start=1))
def test_a_random_network(mlir_opt, seed):
    """Under strict numerics, every rounding is the reference's."""
    text, random = Network(seed).text, np.random.default_rng(seed)
    reference = irc.compile(text, target="reference", numerics="strict")
    inputs = [
        random.integers(-3, 4, argument["shape"]).astype(argument["dtype"])
        for argument in reference.report["signature"]["arguments"]
    ]
    with upstream_kernel(mlir_opt, exported(text, SCHEDULED, "strict")) as kernel:
        (got,) = kernel(*inputs)
    np.testing.assert_array_equal(got.astype(float), reference(*inputs).astype(float))


@pytest.mark.parametrize("program", [*map(PROGRAMS.get, ON_BUFFERS), *LOOPS.values()])
def test_the_export_imports_again(program: Program):
    program.check(irc.compile(exported(program.text, PLAIN), target="reference"))


def test_a_sum_of_negative_zeros_keeps_its_sign(mlir_opt):
    text = """func.func @main(%x: f32) -> f32 {
      %lanes = irc_vector.splat %x : vector<5xf32>
      %sum = irc_vector.reduce addf %lanes : vector<5xf32>
      return %sum : f32
    }"""
    with upstream_kernel(mlir_opt, exported(text)) as kernel:
        assert np.signbit(kernel(np.float32(-0.0))[0])


def test_views_guards_and_gathers_follow_run_time_sizes(mlir_opt):
    text = """func.func @main(%x: tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?x4xi32>) {
      %m = irc_affine.dim %x, 0 : tensor<?x?xi32>
      %n = irc_affine.dim %x, 1 : tensor<?x?xi32>
      %a = irc_affine.from_tensor %x : tensor<?x?xi32>
      %shifted = irc_affine.alloc(%m, %n) : memref<?x?xi32>
      %columns = irc_affine.alloc(%n) : memref<?x4xi32>
      irc_affine.for %j = 0 to %n {
        irc_affine.for %i = 0 to %m {
          %next = irc_affine.load %a[%i, %j + 1] else -1 : memref<?x?xi32>
          irc_affine.store %next, %shifted[%i, %j] : memref<?x?xi32>
        }
        %column = irc_vector.load %a[lane, %j] else -2 : memref<?x?xi32>, vector<4xi32>
        irc_vector.store %column, %columns[%j, lane] : memref<?x4xi32>, vector<4xi32>
      }
      %turned = irc_affine.view %shifted sizes(%n, %m) : memref<?x?xi32> to memref<?x?xi32>
      %first = irc_affine.to_tensor %turned : memref<?x?xi32>
      %second = irc_affine.to_tensor %columns : memref<?x4xi32>
      return %first, %second : tensor<?x?xi32>, tensor<?x4xi32>
    }"""
    with upstream_kernel(mlir_opt, exported(text)) as kernel:
        for m, n in [(3, 5), (6, 2), (0, 3), (2, 0)]:
            x = np.arange(m * n, dtype="i4").reshape(m, n)
            shifted = np.pad(x, [(0, 0), (0, 1)], constant_values=-1)[:, 1:]
            columns = np.pad(x, [(0, 4), (0, 0)], constant_values=-2)[:4].T
            np.testing.assert_equal(kernel(x), [shifted.reshape(n, m), columns])


def test_the_docs_give_the_lowering_that_is_tested():
    text = (Path(__file__).parents[2] / "docs" / "export.md").read_text()
    flags = re.search(r"\| mlir-opt(.*?)\|", text, re.DOTALL)[1]
    assert re.sub(r'["\\]', "", flags).split() == " ".join(LOWERING).split()
