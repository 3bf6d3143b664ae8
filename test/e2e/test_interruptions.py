"""Compiled kernels among threads, across a fork, after Ctrl-C and on a full disk."""

import gc
import os
import signal
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

import irc

SQUARE_TWICE = """
func.func @main(%x: tensor<Nx96xf32>, %w: tensor<96x96xf32>) -> tensor<Nx96xf32> {
  %z = arith.subf %x, %x : tensor<Nx96xf32>
  %y = linalg.matmul ins(%x, %w : tensor<Nx96xf32>, tensor<96x96xf32>)
                     outs(%z : tensor<Nx96xf32>) -> tensor<Nx96xf32>
  %r = linalg.matmul ins(%y, %w : tensor<Nx96xf32>, tensor<96x96xf32>)
                     outs(%z : tensor<Nx96xf32>) -> tensor<Nx96xf32>
  return %r : tensor<Nx96xf32>
}
"""
SQUARE = """
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = arith.mulf %x, %x : tensor<8xf32>
  return %y : tensor<8xf32>
}
"""
PRELUDE = f"""
import os, signal, numpy as np, irc
SQUARE, threes = {SQUARE!r}, np.full(8, 3, np.float32)
"""


def output_of(script):
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("rows", ["200", "?"])
def test_threads_that_share_a_kernel_share_no_workspace_or_result(rows):
    kernel = irc.compile(SQUARE_TWICE.replace("Nx", f"{rows}x"), threads=2)
    twice = 2 * np.eye(96, dtype=np.float32)

    def call(number):
        x = np.full((200 if rows == "200" else 150 + number, 96), number, np.float32)
        return all((kernel(x, twice) == 4 * number).all() for _ in range(40))

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(call, range(16)))


def test_threads_compile_at_once_and_leave_the_collector_as_it_was():
    def run(size):
        kernel = irc.compile(SQUARE.replace("<8x", f"<{size}x"))
        return kernel(np.full(size, 3, np.float32)).sum()

    before = gc.isenabled(), gc.get_threshold()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(1, 9))) == [9 * size for size in range(1, 9)]
    assert (gc.isenabled(), gc.get_threshold()) == before


def test_a_forked_child_calls_and_compiles():
    script = """
        kernel = irc.compile(SQUARE.replace("<8x", "<999999x"), threads=2)
        large = np.full(999999, 3, np.float32)
        kept = kernel(large)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            print(kernel(large + 1).min(), irc.compile(SQUARE)(threes).min(), flush=True)
            os._exit(0)
        print(os.waitpid(child, 0)[1], kept.max(), kernel(large).max())
    """
    assert output_of(script) == ["16.0", "9.0", "0", "9.0", "9.0"]


def test_ctrl_c_anywhere_in_a_compile_or_among_calls_leaves_irc_working():
    script = """
        kernel = irc.compile(SQUARE)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for action in (lambda: irc.compile(SQUARE), lambda: kernel(threes)):
            for step in range(1, 25):
                try:
                    signal.setitimer(signal.ITIMER_REAL, step / 1000, 0.5)
                    while True:
                        action()
                except KeyboardInterrupt:
                    signal.setitimer(signal.ITIMER_REAL, 0)
        print(kernel(threes).min(), irc.compile(SQUARE)(threes).min())
    """
    assert output_of(script) == ["9.0", "9.0"]


def test_ctrl_c_ends_a_command_whose_kernel_would_run_for_hours(tmp_path):
    (tmp_path / "in.mlir").write_text("""
        func.func @main(%x: memref<f32>) {
          affine.for %i = 0 to 1000000000000 {
            %v = affine.load %x[] : memref<f32>
            %w = math.sin %v : f32
            affine.store %w, %x[] : memref<f32>
          }
          return
        }""")
    (tmp_path / "out.npz").write_text("earlier")
    command = [Path(sysconfig.get_path("scripts"), "irc-run"), "in.mlir", "--outputs", "out.npz"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed, **pipes) as child:
        try:
            assert child.stdout.readline().startswith(b"compiled")
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.2)
            child.send_signal(signal.SIGINT)
            assert child.wait(20) in (130, -signal.SIGINT)
        finally:
            child.kill()
        assert child.stderr.read() == b""
    assert (tmp_path / "out.npz").read_text() == "earlier"


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["irc-opt -", "irc-run - --target reference"])
def test_output_to_a_full_disk_is_an_error(line):
    name, *flags = line.split()
    with Path("/dev/full").open("wb") as full:
        command = [Path(sysconfig.get_path("scripts"), name), *flags]
        done = subprocess.run(command, input=SQUARE, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "error: cannot write '-': No space left on device\n"
