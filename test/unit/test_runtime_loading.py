"""Code generation, linking, results and their memory."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from llvm_programs import copy, identity, kernel, parameter

from irc.backends.cpu.runtime import Machine, peak_flops
from irc.backends.cpu.runtime.memory import KEPT_BLOCKS, address_of
from irc.errors import Diagnostic, Error, Position

SIZES = [8, 1 << 15, 3 << 20]
"""Bytes that come from `malloc`, from a recycled block, and from huge pages."""

AVX512 = Machine("x86_64-unknown-linux-gnu", "skylake-avx512", "")
DOUBLING = """
    define void @f(ptr %p) "min-legal-vector-width"="512" "prefer-vector-width"="512" {
      %x = load <16 x float>, ptr %p
      %unused = fmul <16 x float> %x, %x
      %y = fadd <16 x float> %x, %x
      store <16 x float> %y, ptr %p
      ret void
    }
"""


def test_generates_code_for_any_machine():
    assert "%unused" not in AVX512.optimize(DOUBLING)
    assert "zmm" in AVX512.assembly(DOUBLING)
    assert ".4s" in Machine("aarch64-unknown-linux-gnu", "generic", "+neon").assembly(DOUBLING)
    assert AVX512.object(DOUBLING).startswith(b"\x7fELF")
    with pytest.raises(Error, match="cannot generate code for 'abacus'"):
        Machine("abacus", "", "").object(DOUBLING)


def test_refuses_what_cannot_run_here():
    with pytest.raises(Error, match="cannot run code for riscv32"):
        kernel("", machine=Machine("riscv32-unknown-elf", "", ""))
    with pytest.raises(Error, match="threads must be from 1"):
        kernel("", threads=0)
    with pytest.raises(Error, match="no_such_function"):
        kernel("call void @no_such_function()", more="declare void @no_such_function()")


def test_calls_libm():
    number = [parameter("float64", kind="scalar")]
    body = "%x = load double, ptr %p0 %y = call double @erf(double %x) store double %y, ptr %p1"
    erf = kernel(body, number, number, more="declare double @erf(double)")
    assert erf(0.5) == pytest.approx(0.5204998778)


@pytest.mark.parametrize(
    ("source", "cast", "target"),
    [("double", "fptrunc", "half"), ("float", "fptrunc", "half"), ("half", "fpext", "float")],
)
def test_half_conversions_on_a_processor_without_them(source, cast, target):
    dtypes = {"half": np.float16, "float": np.float32, "double": np.float64}
    with np.errstate(all="ignore"):
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)
        ties = np.append((halves[1:] + halves[:-1]) / 2, [65520, 1e30, 1e-30]).astype(
            dtypes[source]
        )
        near = [np.nextafter(ties, ties.dtype.type(end)) for end in (-np.inf, np.inf)]
        values = np.concatenate([halves.astype(ties.dtype), ties, *near])
        expected = values.astype(dtypes[target])
    body = f"""
        br label %loop
        loop:
          %n = phi i64 [0, %0], [%next, %loop]
          %from = getelementptr {source}, ptr %p0, i64 %n
          %to = getelementptr {target}, ptr %p1, i64 %n
          %x = load {source}, ptr %from
          %y = {cast} {source} %x to {target}
          store {target} %y, ptr %to
          %next = add i64 %n, 1
          %more = icmp ult i64 %next, {values.size}
          br i1 %more, label %loop, label %done
        done:
    """
    arguments, results = ([parameter(a.dtype, a.shape)] for a in (values, expected))
    baseline = replace(Machine.host(), cpu="", features="")
    actual = kernel(body, arguments, results, machine=baseline)(values)
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("size", SIZES)
def test_constants_and_workspace_are_aligned_and_owned(size):
    constant = np.arange(2 * size, dtype=np.uint8)[::2]
    expected = constant.copy()
    body = copy("%p0", "%p3", size) + "store ptr %p3, ptr %p1 store ptr %workspace, ptr %p2"
    results = [parameter("uint8", (size,)), *[parameter("int64", kind="scalar")] * 2]
    call = kernel(body, [], results, constants=(constant,), worker_bytes=size)
    constant[:] = 0
    result, constant_address, workspace = call()
    np.testing.assert_array_equal(result, expected)
    assert address_of(result) % 64 == constant_address % 64 == workspace % 64 == 0
    assert call()[2] == workspace


@pytest.mark.parametrize("size", SIZES)
def test_results_and_views_outlive_later_calls_and_the_kernel(size):
    same = identity("uint8", (size,))
    holders = [lambda a: a, lambda a: a[1:][::2], memoryview, np.from_dlpack] * KEPT_BLOCKS
    held = [hold(same(np.full(size, n, np.uint8))) for n, hold in enumerate(holders)]
    same(np.full(size, 255, np.uint8))
    del same
    for n, result in enumerate(held):
        assert (np.asarray(result) == n).all()
    assert held[0].flags.writeable


@pytest.mark.parametrize("size", SIZES[1:])
def test_blocks_are_recycled_bounded_and_freed_with_the_kernel(size):
    same, argument = identity("uint8", (size,)), np.zeros(size, np.uint8)
    block = weakref.ref(same(argument).base)
    assert same(argument).base is block()
    blocks = [weakref.ref(result.base) for result in [same(argument) for _ in range(10)]]
    assert sum(block() is not None for block in blocks) == KEPT_BLOCKS
    del same
    assert all(block() is None for block in blocks)


def test_a_kernel_in_a_cycle_is_collected():
    cycle = [identity("uint8", (1 << 15,))]
    cycle.append(cycle)
    block = weakref.ref(cycle[0](np.zeros(1 << 15, np.uint8)).base)
    del cycle
    gc.collect()
    assert block() is None


def test_no_memory_is_an_error():
    with pytest.raises(Error, match="not enough memory"):
        kernel("", [], [parameter("int8", (4,)), parameter("int8", (1 << 60,))])()
    with pytest.raises(Error, match="not enough memory"):
        kernel("", shared_bytes=1 << 70)()


@pytest.fixture(scope="module")
def failing():
    return kernel(
        "%status = load i32, ptr %p0 ret i32 %status",
        [parameter("int32")],
        [parameter("float32", (1 << 14,)), parameter("float32", kind="scalar")],
        shared_bytes=64,
        failures=(Diagnostic("first"), Diagnostic("second", Position("a.mlir", 3, 4))),
    )


def test_a_status_raises_its_failure(failing):
    with pytest.raises(Error, match=r"^error: first$"):
        failing(1)
    with pytest.raises(Error, match=r"^a\.mlir:3:4: error: second$"):
        failing(np.int8(2))
    assert len(failing(0)) == 2


def test_calls_leak_no_references(failing):
    good, bad, nothing = np.array(0, np.int32), np.array(1, np.int32), kernel("")
    watched = [good, bad, None, np.dtype("float32"), np.dtype("uint8"), failing(0)[0].base]

    def counts_after_calls():
        for _ in range(500):
            failing(good), failing(np.int8(0)), nothing()
            for wrong in (bad, "text"):
                with pytest.raises(Error):
                    failing(wrong)
        gc.collect()
        return np.array([*map(sys.getrefcount, watched), sys.getallocatedblocks()])

    assert abs(counts_after_calls() - counts_after_calls()).max() < 250


def test_threads_compile_and_call_at_once_with_their_own_workspaces():
    size = 1 << 18
    shared = identity("uint8", (size,))

    def work(n):
        own, argument = identity("uint8", (size,)), np.full(size, n, np.uint8)
        return all((call(argument) == n).all() for call in [shared, own] * 100)

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(work, range(8)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_peak_is_a_rate_that_a_core_could_have(dtype):
    assert 0 < peak_flops(Machine.host(), 4, dtype, 1) < 1e12
