"""The engine of cuda-sim, on small .cu texts with and without each fault."""

import os
import signal
import subprocess
import sys
from functools import cache

import ml_dtypes
import numpy as np
import pytest

import irc
from irc.backends.cuda.simulator import Launch, Simulation, toolchain

PRELUDE = """\
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <string.h>
#define ALL 0xffffffff
template <class T, int N> struct __align__(sizeof(T) * N) Pack { T at[N]; };
__device__ __forceinline__ void meet() { __syncthreads(); }
__device__ __forceinline__ float total(float4 v) { return v.x + v.y + v.z + v.w; }
__device__ float scratch() { __shared__ float own[5]; return own[0]; }
__constant__ float table[4] = {1, 2, 3, 4};
"""
KERNEL = """
extern "C" __global__ void __launch_bounds__(256) {name}_kernel(float *out, int n) {{
  __shared__ __align__(16) float s[1024];
  __shared__ __align__(16) float next[32];
  const int t = threadIdx.x + blockDim.x * threadIdx.y;
  {body}
}}
extern "C" cudaError_t {name}(float *out, int n, int blocks, int x, int y, cudaStream_t stream) {{
  void *arguments[] = {{&out, &n}};
  return cudaLaunchKernel({name}_kernel, dim3(blocks), dim3(x, y), arguments, 0, stream);
}}
"""
BODIES = {
    "reverse": "s[t] = t; if (n) __syncthreads(); out[t] = s[blockDim.x - 1 - t];",
    "rotate": """s[t] = t; __syncthreads(); float x = s[(t + 1) % 64];
        if (n) __syncthreads();
        s[t] = x; __syncthreads(); out[t] = s[t];""",
    "one_reader": "if (t == n) s[0] = 1; if (t == 40) out[0] = s[0];",
    "last_reader": "float x = s[0]; x += __shfl_xor_sync(ALL, x, 1); if (t == n) s[0] = x;",
    "warp_sync": "s[t] = t; __syncwarp(); out[t] = s[t ^ n];",
    "global_sync": "out[t] = t; if (n) __syncthreads(); s[t] = out[63 - t];",
    "blocks_write": "__syncthreads(); out[blockIdx.x * n + t] = 1; __syncthreads();",
    "blocks_read": "s[t] = out[0]; __syncthreads(); if (blockIdx.x == n && t == 0) out[0] = 1;",
    "bytes": "out[t] = 0; __syncthreads(); ((char *)out)[t / n] = 1;",
    "wide_then_narrow": "if (t == 0) *(float4 *)s = make_float4(1, 2, 3, 4);"
    "if (t == 1) out[0] = ((char *)s)[n];",
    "by_value": "s[t] = t; if (n) __syncthreads(); out[t] = total(((float4 *)s)[0]);",
    "copied": "s[t] = t; if (n) __syncthreads(); memcpy(out + t, s + (t ^ 1), 4);",
    "atomics": """atomicAdd(out, 1.0f); atomicMax((int *)out + 1, t);
        atomicMin((int *)out + 2, -t); atomicCAS((int *)out + 3, 0, 7); atomicExch(out + 4, 5.0f);
        if (t == n) s[0] = out[0];""",
    "split": "if (t < n) __syncthreads(); else __syncthreads();",
    "split_calls": "if (t < n) meet(); else meet();",
    "early": "if (t >= n) return; __syncthreads();",
    "uneven": "for (int i = 0; i < 2 + (t >= n); ++i) __syncthreads();",
    "lone_shuffle": "if (t < n) out[t] = __shfl_xor_sync(ALL, 1.0f, 1);",
    "shuffle_or_barrier": "if (t < n) out[t] = __shfl_sync(ALL, 1.0f, 0); __syncthreads();",
    "shuffles": """double sum = t;
        for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(ALL, sum, d);
        out[t] = sum;
        out[64 + t] = __shfl_down_sync(ALL, (long long)t << 40, 3, 8) >> 40;
        out[128 + t] = __shfl_up_sync(ALL, __float2half(t), 2);
        out[192 + t] = __shfl_sync(ALL, t, 5, 16);
        if (t % 32 < 8) out[256 + t] = __ballot_sync(0xff, t % 2);
        out[320 + t] = __syncthreads_count(t < 5);""",
    "global_overrun": "out[t + n] = 1;",
    "shared_overrun": "next[t + n] = 1;",
    "shared_pointer": "float *p = s + n; out[t] = p[t];",
    "local_overrun": "float own[4] = {}; own[n] = 1; out[t] = own[0];",
    "table_overrun": "out[t] = table[n];",
    "wide": "((float4 *)(out + n))[t] = make_float4(1, 2, 3, 4);",
    "fresh": "out[blockIdx.x] = s[0] + scratch(); s[0] = 1;",
    "strided": "out[t] = s[t * n % 1024];",
    "pairs": "out[t] = s[t / 2 * n];",
    "strided_2": "out[t] = ((__half *)s)[t * n];",
    "strided_8": "float2 v = ((float2 *)s)[t * n]; out[t] = v.x;",
    "strided_16": "float4 v = ((float4 *)s)[t * n]; out[t] = v.x;",
    "made_16": "((float4 *)s)[t * n] = make_float4(t, t, t, t);",
    "packed_16": "const Pack<short, 8> v = {{1, 2, 3, 4}}; ((Pack<short, 8> *)s)[t * n] = v;",
    "column": "out[t] = s[threadIdx.x * 32 + threadIdx.y];",
    "take_turns": "for (int i = 0; i < 32; ++i) if (t / n == i) s[t * 32] = 1;",
    "long_turns": "for (int i = 0; i < 9000; ++i) if (i % 3000 == t / n * 90) s[t * 32] = 1;",
    "lambda": """auto put = [&](int i) { if (t % 2 == i) s[t * 32] = 1; };
        if (t < n) put(0);
        put(0); put(1);""",
    "trap": "if (t == n) __trap();",
    "divide": "out[t] = t / n;",
    "spin": "while (*(volatile float *)out == 0) {}",
}
HOST = """
extern "C" __global__ void convert(const double *x, __half *h, __nv_bfloat16 *b, float *wide) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  h[i] = __double2half(x[i]);
  b[i] = __float2bfloat16((float)x[i]);
  wide[2 * i] = __half2float(__ushort_as_half(i));
  wide[2 * i + 1] = __bfloat162float(__ushort_as_bfloat16(i));
}
extern "C" cudaError_t halves(const double *x, __half *h, __nv_bfloat16 *b, float *wide) {
  void *arguments[] = {&x, &h, &b, &wide};
  return cudaLaunchKernel(convert, dim3(256), dim3(256), arguments);
}
extern "C" __global__ void compute(double *out, float x, double y, long long z, __half h, bool b) {
  const double values[] = {
      x, y, (double)z, __half2float(h + h), (double)b, x * x - 1, rsqrtf(4), fmaxf(NAN, 2),
      1 / fminf(0.0f, -0.0f), (double)__float2int_rz(1e20f), (double)__float2int_rn(-2.5f),
      (double)__float2uint_rz(-1), (double)__clz(0), (double)__popc(__float_as_int(1)),
      (double)__brev(1), (double)min(-1, 2)};
  for (int i = 0; i < 16; ++i) out[i] = values[i];
}
extern "C" cudaError_t scalars(double *out, float x, double y, long long z, __half h, bool b) {
  void *arguments[] = {&out, &x, &y, &z, &h, &b};
  return cudaLaunchKernel(compute, dim3(1), dim3(1), arguments);
}
#define CHECK(call) if (cudaError_t error = call) return error
extern "C" cudaError_t staged(float *out, int bytes, int is_freed) {
  float *heap;
  CHECK(cudaMalloc(&heap, 256));
  CHECK(cudaMemsetAsync(heap, 0, 4, 0));
  if (is_freed) CHECK(cudaFree(heap));
  CHECK(global_overrun(heap, 2, 1, 2, 1, 0));
  CHECK(global_overrun(heap, 2, 1, 1, 1, 0));
  CHECK(cudaMemcpyAsync(out, heap, bytes, cudaMemcpyDeviceToDevice, 0));
  CHECK(cudaStreamSynchronize(0));
  return cudaGetLastError();
}
extern "C" cudaError_t both(float *a, float *b) { return a == b ? cudaSuccess : cudaErrorUnknown; }
extern "C" cudaError_t crash(int *nothing) { return (cudaError_t)*nothing; }
"""
SOURCE = PRELUDE + "".join(KERNEL.format(name=k, body=v) for k, v in BODIES.items()) + HOST


@pytest.fixture(autouse=True)
def compiler(outside_tool):
    outside_tool("g++")


@cache
def simulation():
    return Simulation(SOURCE)


def run(name, n, threads=64, blocks=1, size=512, rows=1):
    out = np.zeros(size, np.float32)
    return simulation().run(name, out, *np.int32([n, blocks, threads, rows]), None), out


def faults(findings):
    kinds = ("status", "races", "divergent_barriers", "out_of_bounds")
    return {kind for kind in kinds if getattr(findings, kind)}


def line_of(name):
    return SOURCE[: SOURCE.index(BODIES[name])].count("\n") + 1


def test_a_sound_kernel_has_its_results_and_no_findings():
    findings, out = run("reverse", 1, threads=80)
    assert (out[:80] == np.arange(80)[::-1]).all()
    assert not faults(findings) and not findings.messages
    assert findings.launches == (Launch("reverse_kernel", (1, 1, 1), (80, 1, 1), 4224, 6, 0),)


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "shape"),
    [
        ("reverse", 1, 0, {}),
        ("reverse", 1, 0, {"threads": 2}),
        ("rotate", 1, 0, {}),
        ("one_reader", 40, 3, {}),
        ("one_reader", 40, 41, {}),
        ("last_reader", 99, 0, {"threads": 32}),
        ("last_reader", 99, 31, {"threads": 32}),
        ("warp_sync", 1, 32, {}),
        ("global_sync", 1, 0, {}),
        ("blocks_write", 64, 63, {"blocks": 2}),
        ("blocks_write", 1, 0, {"blocks": 2, "threads": 1}),
        ("blocks_read", 3, 0, {"blocks": 3}),
        ("blocks_read", 3, 2, {"blocks": 3}),
        ("bytes", 1, 2, {}),
        ("wide_then_narrow", 16, 15, {}),
        ("by_value", 1, 0, {}),
        ("copied", 1, 0, {}),
        ("atomics", 99, 0, {}),
        ("atomics", 99, 63, {}),
    ],
)
def test_races(name, sound, faulty, shape):
    assert faults(run(name, sound, **shape)[0]) == set()
    assert faults(run(name, faulty, **shape)[0]) == {"races"}


def test_a_race_names_both_threads_and_their_lines():
    line = line_of("rotate")
    assert run("rotate", 0)[0].messages[0].splitlines()[0] == (
        f"kernel.cu:{line + 2}: race: in rotate_kernel, block (0, 0, 0): thread (1, 0, 0) writes 4 "
        f"bytes at offset 4 of shared 's' (4096 bytes), which thread (0, 0, 0) reads at line {line}"
    )
    (message,) = run("blocks_write", 63, blocks=2)[0].messages
    assert "offset 252 of argument 0 (2048 bytes), which thread (63, 0, 0) of block (0," in message


def test_atomics_take_effect():
    findings, out = run("atomics", 99, blocks=3)
    assert not faults(findings)
    assert (out[0], *out.view(np.int32)[1:4], out[4]) == (192, 63, -63, 7, 5)


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "words"),
    [
        ("split", 64, 32, "but thread (32, 0, 0) waits at the barrier"),
        ("split_calls", 64, 5, "but thread (5, 0, 0) waits at the barrier"),
        ("early", 64, 63, "but thread (63, 0, 0) has finished"),
        ("uneven", 64, 1, "but thread (0, 0, 0) has finished"),
        ("lone_shuffle", 32, 40, "waits for lanes 0xffffffff"),
        ("shuffle_or_barrier", 32, 16, "but thread (16, 0, 0) waits at the barrier"),
    ],
)
def test_divergent_barriers(name, sound, faulty, words):
    assert faults(run(name, sound)[0]) == set()
    findings, _ = run(name, faulty)
    assert faults(findings) == {"divergent_barriers"}
    assert words in findings.messages[0]


def test_shuffles_and_votes():
    findings, out = run("shuffles", 0)
    t = np.arange(64)
    expected = [
        t.reshape(2, 32).sum(1).repeat(32),
        np.where(t % 8 < 5, t + 3, t),
        np.where(t % 32 >= 2, t - 2, t),
        t // 16 * 16 + 5,
        np.where(t % 32 < 8, 0xAA, 0),
        np.full(64, 5),
    ]
    assert not faults(findings)
    np.testing.assert_array_equal(out[:384].reshape(6, 64), expected)


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "count", "words"),
    [
        ("global_overrun", 479, 480, 1, "writes 4 bytes at offset 2044 of argument 0 (2044 bytes)"),
        ("global_overrun", 0, -2, 2, "at offset -8 of argument 0"),
        ("global_overrun", 0, 2**30, 32, "which is not device memory"),
        ("shared_overrun", 0, 1, 1, "takes element 32 of a 'float [32]'"),
        ("shared_pointer", 992, 993, 1, "reads 4 bytes at offset 4096 of shared 's'"),
        ("shared_pointer", 0, -1, 1, "at offset -4 of shared 's'"),
        ("local_overrun", 3, 4, 32, "takes element 4 of a 'float [4]'"),
        ("local_overrun", 0, -1, 32, "takes element -1"),
        ("table_overrun", 3, 4, 32, "takes element 4"),
        ("wide", 380, 384, 1, "writes 16 bytes at offset 2032"),
        ("wide", 4, 2, 32, "misaligned"),
    ],
)
def test_accesses_out_of_bounds(name, sound, faulty, count, words):
    assert faults(run(name, sound, threads=32, size=511)[0]) == set()
    findings, _ = run(name, faulty, threads=32, size=511)
    assert faults(findings) == {"out_of_bounds"} and findings.out_of_bounds == count
    assert findings.messages[0].startswith(f"kernel.cu:{line_of(name)}: out of bounds: in {name}")
    assert words in findings.messages[0]


def test_each_block_finds_poison_in_shared_memory():
    findings, out = run("fresh", 0, threads=1, blocks=2)
    assert np.isnan(out[:2]).all() and not faults(findings)
    assert findings.launches[0].shared_bytes == 4224 + 20


@pytest.mark.parametrize(
    ("name", "n", "conflicts"),
    [
        ("strided", 1, 0),
        ("strided", 0, 0),
        ("strided", 2, 1),
        ("strided", 32, 31),
        ("strided", 33, 0),
        ("strided", 64, 15),
        ("pairs", 32, 15),
        ("strided_2", 1, 0),
        ("strided_2", 4, 1),
        ("strided_8", 1, 0),
        ("strided_8", 2, 2),
        ("strided_16", 0, 0),
        ("strided_16", 1, 0),
        ("strided_16", 2, 4),
        ("strided_16", 8, 28),
        ("made_16", 1, 0),
        ("made_16", 2, 4),
        ("packed_16", 1, 0),
        ("packed_16", 2, 4),
    ],
)
def test_bank_conflicts_of_one_access(name, n, conflicts):
    findings, _ = run(name, n, threads=32)
    assert not faults(findings)
    assert (findings.bank_conflicts, findings.launches[0].shared_accesses) == (conflicts, 1)
    assert len(findings.messages) == bool(conflicts)


def test_a_warp_is_32_threads_with_x_fastest():
    assert run("column", 0, threads=8, rows=5)[0].bank_conflicts == 7 + 7


@pytest.mark.parametrize(
    ("name", "n", "accesses", "conflicts"),
    [
        ("take_turns", 1, 32, 0),
        ("take_turns", 4, 8, 8 * 3),
        ("long_turns", 1, 96, 0),
        ("long_turns", 8, 12, 12 * 7),
        ("lambda", 8, 3, 3 + 15 + 15),
    ],
)
def test_lanes_conflict_only_in_the_same_iteration_and_call(name, n, accesses, conflicts):
    (launch,) = run(name, n, threads=32)[0].launches
    assert (launch.shared_accesses, launch.bank_conflicts) == (accesses, conflicts)


def test_halves_round_as_numpy_does():
    bits = np.arange(65536, dtype=np.uint16)
    with np.errstate(all="ignore"):
        exact = bits.view(np.float16).astype(np.float64)
        x = (exact + np.roll(exact, 1)) / 2 * np.resize([1, 1, 1, 1 + 2**-40, 1 - 2**-40], 65536)
        x[::7] = (bits[::7].astype(np.uint32) << 16 | 0x8000).view(np.float32)
        h, b = np.zeros(65536, np.float16), np.zeros(65536, ml_dtypes.bfloat16)
        wide = np.zeros((65536, 2), np.float32)
        assert not faults(simulation().run("halves", x, h, b, wide))
        np.testing.assert_array_equal(h, x.astype(np.float16))
        np.testing.assert_array_equal(b.astype("f"), x.astype("f").astype(b.dtype).astype("f"))
        np.testing.assert_array_equal(wide.T, [exact, bits.view(b.dtype).astype("f")])


def test_scalars_and_intrinsics():
    out, x = np.zeros(16), np.float32(1 + 2**-13)
    given = [x, np.float64(0.1), np.int64(-(2**40)), np.float16(1.5), np.True_]
    assert not faults(simulation().run("scalars", out, *given))
    assert out.tolist() == [
        *(x, 0.1, -(2**40), 3, 1, 2**-12, 0.5, 2),
        *(-np.inf, 2**31 - 1, -2, 0, 32, 7, 2**31, -1),
    ]


def test_the_heap_is_poisoned_and_launches_do_not_race():
    out = np.zeros(5, np.float32)
    findings = simulation().run("staged", out, np.int32(20), np.int32(0))
    assert not faults(findings) and len(findings.launches) == 2
    np.testing.assert_array_equal(out, [0, np.nan, 1, 1, np.nan])


@pytest.mark.parametrize(
    ("size", "is_freed", "words"),
    [(24, 0, "the host writes 24 bytes at offset 0 of argument 0"), (0, 1, "which was freed")],
)
def test_the_host_is_checked_too(size, is_freed, words):
    findings = simulation().run("staged", np.zeros(5, np.float32), *np.int32([size, is_freed]))
    assert findings.out_of_bounds and findings.status == (not is_freed)
    assert words in findings.messages[0]


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"threads": 257}, "257 threads, and the limit is 256"),
        ({"threads": 1025}, "1025 x 1 x 1 threads, and the limit is 1024 x 1024 x 64"),
        ({"blocks": 0}, "0 x 1 x 1 blocks"),
    ],
)
def test_a_launch_past_a_limit_is_refused(shape, words):
    findings, _ = run("reverse", 1, **shape)
    assert findings.status == 9 and not findings.launches
    assert words in findings.messages[0]


def test_a_trap_is_a_status():
    assert run("trap", 64)[0].status == 0
    findings, _ = run("trap", 3)
    assert findings.status == 719 and "thread (3, 0, 0) traps" in findings.messages[0]


def test_arrays_come_back_as_they_were_given():
    strided, fixed = np.zeros((4, 2), np.float32), np.zeros(4, np.float32)
    fixed.flags.writeable = False
    for out in (strided[:, 1], fixed):
        assert not faults(simulation().run("global_overrun", out, *np.int32([0, 1, 3, 1]), None))
    assert strided.T.tolist() == [[0, 0, 0, 0], [1, 1, 1, 0]] and not fixed.any()
    assert simulation().run("both", fixed, fixed).status == 0
    assert simulation().run("both", np.zeros(0), np.zeros(0)).status == 999


def test_a_crash_is_an_error():
    with pytest.raises(irc.Error, match="host code crashes"):
        simulation().run("crash", None)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 traps on a division")
def test_a_division_by_zero_is_located():
    with pytest.raises(irc.Error, match=rf"kernel.cu:{line_of('divide')}:.*integer division"):
        run("divide", 0)


def test_bad_calls():
    with pytest.raises(irc.Error, match="did you mean 'reverse'"):
        simulation().run("revers")
    with pytest.raises(irc.Error, match=r"argument 0 must be .* got int"):
        simulation().run("reverse", 1)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\nint f() { return nope; }", r"mine.cu:2:18: error: g\+\+ cannot .*'nope'"),
        ("int g(); int f() { return g(); }", "undefined reference to `g"),
    ],
)
def test_a_text_that_does_not_build(source, words):
    with pytest.raises(irc.Error, match=words):
        Simulation(source, "mine.cu")


def test_a_missing_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(irc.Error, match=r"cuda-sim needs g\+\+"):
        Simulation("")


def test_an_interrupt_ends_a_kernel_that_would_not(monkeypatch):
    simulation()
    children = []

    class Interrupted(subprocess.Popen):
        def communicate(self, *_, **__):
            children.append(self)
            raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        run("spin", 0)
    assert children[0].wait() == -signal.SIGKILL


def test_the_portable_fibres(monkeypatch):
    flags = (*toolchain._ENGINE_FLAGS, "-O0", "-DCUDA_SIM_PORTABLE", "-Wall", "-Wextra", "-Werror")
    monkeypatch.setattr(toolchain, "_ENGINE_FLAGS", flags)
    out = np.zeros(64, np.float32)
    portable = Simulation(KERNEL.format(name="rotate", body=BODIES["rotate"]))
    assert not faults(portable.run("rotate", out, *np.int32([1, 1, 64, 1]), None))
    assert (out == np.roll(np.arange(64), -1)).all()


def test_it_does_not_load_llvm():
    code = "import sys, irc.backends.cuda.simulator; sys.exit('llvmlite' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
