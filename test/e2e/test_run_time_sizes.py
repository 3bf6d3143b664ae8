"""A program with `?` is compiled once, runs at any size, and says which sizes do not fit."""

import gc
import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from sized_programs import CONVOLUTION, FILL, GEMM, MATMUL, MIRROR, PROGRAMS, function
from xdsl.dialects.builtin import UnitAttr

import irc
from irc.analysis.bounds import is_safe
from irc.analysis.buffers import accesses_in
from irc.dialects.affine import StageOp

every_target = pytest.mark.parametrize("target", ["reference", "loops", "cpu"])


@cache
def compiled(text, target):
    """`loops` is the CPU with no schedule, which tells the emitter's faults from a transform's."""
    if target != "loops":
        return irc.compile(text, target=target)
    module = after("irc-import,irc-lower-to-loops", text)
    for op in module.walk():
        if isinstance(op, StageOp):
            op.scheduled = UnitAttr()
    return irc.compile(module)


def arguments_for(kernel, call):
    random = np.random.default_rng(0)
    return [
        given if isinstance(given, int) else random.standard_normal(given).astype(parameter.dtype)
        for given, parameter in zip(call, kernel.signature.arguments, strict=True)
    ]


def after(pipeline, text):
    module = irc.parse(text)
    irc.run_pipeline(module, pipeline)
    return module


@every_target
@pytest.mark.parametrize("name", PROGRAMS)
def test_one_kernel_serves_every_size(name, target):
    program = PROGRAMS[name]
    kernel = compiled(program.text, target)
    for call in program.calls:
        ours, theirs = arguments_for(kernel, call), arguments_for(kernel, call)
        pairs = [(kernel(*ours), program.expected(*theirs)), *zip(ours, theirs, strict=True)]
        for got, expected in pairs:
            assert np.shape(got) == np.shape(expected), call
            if expected is not None:
                np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4, err_msg=str(call))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_imported_text_is_a_fixed_point_with_no_check_left_in_a_loop(name):
    text = irc.to_text(after("irc-import", PROGRAMS[name].text))
    assert irc.to_text(after("irc-import", text)) == text
    assert all(map(is_safe, accesses_in(after("irc-lower-to-loops", text))))


MISFITS = [
    (
        MATMUL,
        ((2, 3), (4, 5)),
        "linalg.matmul needs arg1.shape[0] to equal arg0.shape[1]; "
        "arg0 has shape (2, 3), arg1 has shape (4, 5)",
    ),
    (MATMUL, ((2, 3), (3,)), "arg1: expected an array of float32 with shape (?, ?), got"),
    (CONVOLUTION, ((8,), (3,), (7,)), "arg0 has shape (8,), arg1 has shape (3,), arg2 has"),
    (GEMM, (3, 2, 2, (2, 2), (3, 20), (2, 2)), "it needs arg0 <= arg3.shape[0] or"),
    (GEMM, (1, 1, 21, (1, 1), (1, 20), (21, 1)), "arg2 <= 20"),
    (GEMM, (1, 1, 1, (1, 1), (1, 21), (1, 1)), "with shape (?, 20), got"),
    (FILL, (-1, 2), "the size arg0 to be from 0 to 1099511627776; arg0 is -1"),
    (FILL, (2, 1 << 62), "the size arg1 to be from 0 to"),
    (FILL, (1 << 32, 1 << 32), "of shape [arg0, arg1]: a size is negative, or it would take over"),
    (PROGRAMS["slice"].text, ((5,), 1, 3), "this access is outside tensor<?xf32>"),
    (PROGRAMS["slice"].text, ((5,), (1 << 63) - 1, 2), "arg1 must be from"),
    (PROGRAMS["insert"].text, ((3,), (5,), 3), "arg1.shape[0]"),
    (PROGRAMS["concat"].text, ((2, 1), (3, 1)), "arg1.shape[0] to equal arg0.shape[0]"),
    (PROGRAMS["expand"].text, ((7,),), "arg0 has shape (7,)"),
    (PROGRAMS["reshape"].text, ((12,), 5, 2), "arg0 has shape (12,)"),
    (PROGRAMS["casts"].text, ((5,), (4,)), "arg0.shape[0] to equal 4"),
]


@pytest.mark.parametrize("target", ["reference", "loops"])
@pytest.mark.parametrize(("text", "call", "message"), MISFITS, ids=range(len(MISFITS)))
def test_sizes_that_do_not_fit_are_named(text, call, message, target):
    kernel = compiled(text, target)
    with pytest.raises(irc.Error, match=re.escape(message)):
        kernel(*arguments_for(kernel, call))


@every_target
def test_an_assertion_does_not_wrap(target):
    text = function(
        "(%n: index)",
        """
  %fits = irc_affine.test %n * 4 <= 8
  cf.assert %fits, "too many"
  return""",
    )
    assert compiled(text, target)(2) is None
    with pytest.raises(irc.Error, match="too many"):
        compiled(text, target)(1 << 62)


@every_target
def test_a_view_of_the_wrong_size_is_refused(target):
    text = function(
        "(%a: memref<?xf32>, %n: index) -> f32",
        """
  %b = irc_affine.view %a sizes(%n) : memref<?xf32> to memref<?x2xf32>
  %x = irc_affine.load %b[%n - 1, 1] : memref<?x2xf32>
  return %x : f32""",
    )
    kernel, a = compiled(text, target), np.arange(6, dtype=np.float32)
    assert kernel(a, 3) == 5
    for n in (4, -3, (1 << 62) + 3):
        with pytest.raises(irc.Error, match="do not hold the same elements"):
            kernel(a, n)


NESTS = {
    "stride": ("0 to %n step 3", "%i + symbol(%m)", lambda n, m: [i + m for i in range(0, n, 3)]),
    "halves": ("%m to %n", "%i floordiv 2", lambda n, m: [i // 2 for i in range(m, n)]),
    "ring": ("%m to %n", "%i mod 4", lambda n, m: [i % 4 for i in range(m, n)]),
    "mirror": ("1 to %n", "symbol(%m) - %i * 2", lambda n, m: [m - 2 * i for i in range(1, n)]),
}


@pytest.mark.parametrize("name", NESTS)
def test_a_hoisted_check_fails_exactly_when_an_iteration_would(name):
    bounds, subscript, touched = NESTS[name]
    text = function(
        "(%a: memref<?xf32>, %n: index, %m: index)",
        f"""
  affine.for %i = {bounds} {{
    affine.store %zero, %a[{subscript}] : memref<?xf32>
  }}
  return""",
    )
    assert all(map(is_safe, accesses_in(after("irc-import", text))))
    kernel = compiled(text, "cpu")
    for size, n, m in itertools.product(range(6), range(-2, 9), range(-3, 8)):
        a = np.ones(size, np.float32)
        if all(0 <= at < size for at in touched(n, m)):
            kernel(a, n, m)
            assert {*np.flatnonzero(a == 0)} == {*touched(n, m)}
        else:
            with pytest.raises(irc.Error, match="outside"):
                kernel(a, n, m)
            assert a.all()


def test_a_tiled_nest_needs_no_more_checks():
    tiled = after("irc-import,irc-tile{sizes=4,3,8}", GEMM)
    assert irc.to_text(tiled).count("irc_affine.for") == 6
    assert all(map(is_safe, accesses_in(tiled)))


def test_unrelated_tails_do_not_multiply_the_code():
    """With a version for each combination of lengths, there would be 4 ** 6."""
    loops = (
        f"""
    irc_affine.for %j = 0 to min(3, %n{row} - %i * 3) unrolled {{
      irc_affine.store %zero, %a[{row}, %i * 3 + %j] : memref<6x9xf32>
    }}"""
        for row in range(6)
    )
    header = f"(%a: memref<6x9xf32>, {', '.join(f'%n{row}: index' for row in range(6))})"
    text = function(header, f"irc_affine.for %i = 0 to 3 {{{''.join(loops)}\n}}\nreturn")
    module = after("irc-specialize-tails", text)
    assert irc.to_text(module).count("irc_affine.if") < 40
    kernel = irc.compile(module, target="reference")
    for lengths in [(9,) * 6, *np.random.default_rng(0).integers(0, 10, (10, 6)).tolist()]:
        a = np.ones((6, 9), np.float32)
        kernel(a, *lengths)
        np.testing.assert_array_equal(a, np.arange(9) >= np.c_[list(lengths)])


def test_the_signature_shows_which_sizes_are_open():
    shapes = [parameter.shape for parameter in compiled(GEMM, "reference").signature.arguments]
    assert shapes[3:] == [(None, None), (None, 20), (None, None)]
    assert compiled(MATMUL, "reference").report["flops"] is None


def test_results_keep_their_values_across_calls_threads_and_the_kernel_s_end():
    kernel = irc.compile(PROGRAMS["identity"].text)
    inputs = [np.full((n % 7, 50), n, np.float32) for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda a, call=kernel: call(a)[1:], inputs))
    del kernel
    gc.collect()
    assert all(np.array_equal(row, a[1:]) for row, a in zip(rows, inputs, strict=True))


def test_a_dead_result_s_memory_serves_the_next_call():
    kernel, a = compiled(PROGRAMS["identity"].text, "cpu"), np.ones((100, 100), np.float32)
    address = kernel(a).ctypes.data
    assert address % 64 == 0
    assert kernel(a).ctypes.data == address


def test_parallel_loops_of_run_time_lengths_cover_their_rectangle_once():
    text = function(
        "(%a: memref<?x?x?xf32>, %from: index)",
        """
  %one = arith.constant 1.0 : f32
  %n = irc_affine.dim %a, 0 : memref<?x?x?xf32>
  %m = irc_affine.dim %a, 2 : memref<?x?x?xf32>
  irc_affine.stage "count" scheduled {
    irc_affine.for %i = 0 to %n parallel {
      irc_affine.for %j = 1 to 3 parallel {
        irc_affine.for %k = %from to %m parallel {
          irc_affine.accumulate addf %one, %a[%i, %j, %k] : memref<?x?x?xf32>
        }
      }
    }
  }
  return""",
    )
    kernel = irc.compile(text, threads=2)
    for shape, start in (((3, 4, 7), 2), ((1, 3, 1), 0), ((0, 3, 5), 1), ((2, 3, 2), 5)):
        a, expected = np.zeros((2, *shape), np.float32)
        kernel(a, start)
        expected[:, 1:3, start:] = 1
        np.testing.assert_array_equal(a, expected)


def test_a_task_that_cannot_have_its_temporary_fails_the_call_and_not_the_next():
    text = MIRROR.replace("%a: memref<?x?xf32>", "%a: memref<?x?xf32>, %size: index")
    kernel = irc.compile(text.replace("alloc(%m)", "alloc(%size)"), threads=2)
    a = np.arange(12, dtype=np.float32).reshape(4, 3)
    with pytest.raises(irc.Error, match="cannot make memref"):
        kernel(a, 1 << 39)
    kernel(a, 3)
    assert a[0].tolist() == [2, 1, 0]
