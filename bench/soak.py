"""Whether memory, mappings, files and threads stay flat over many compiles and calls.

python -m bench.soak [--compiles N] [--calls N]
"""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import irc
from bench.capped import resident_bytes

_MOST_GROWTH = 4 << 20
"""Bytes, over the second half of a run. Bounded caches fill during the first."""


class Usage(NamedTuple):
    bytes: int
    mappings: int
    files: int
    threads: int

    @staticmethod
    def now() -> Usage:
        gc.collect()
        mappings = Path("/proc/self/maps").read_text().count("\n")
        files, threads = (len([*Path("/proc/self", name).iterdir()]) for name in ("fd", "task"))
        return Usage(resident_bytes(), mappings, files, threads)


def _scaling(shape: str, factor: int) -> str:
    type = f"tensor<{shape}xf32>"
    return f"""func.func @main(%x: {type}) -> {type} {{
      %c = arith.constant {factor}.0 : f32
      %y = linalg.map ins(%x : {type}) outs(%x : {type}) (%a: f32, %_: f32) {{
        %b = arith.mulf %a, %c : f32
        linalg.yield %b : f32
      }}
      return %y : {type}
    }}"""


def _compile(number: int) -> None:
    """No two numbers give the same program."""
    rows, columns = 1 + number % 37, 1 + number // 37
    kernel = irc.compile(_scaling(f"{rows}x{columns}", number), threads=2)
    assert (kernel(np.ones((rows, columns), np.float32)) == number).all()


def _calls() -> Mapping[str, Callable[[int], None]]:
    small, large, open = (irc.compile(_scaling(size, 2), threads=2) for size in ("8", "65536", "?"))
    ones = np.ones(65536, np.float32)

    def doubling(kernel: irc.Kernel, view: Callable[[int], slice]) -> Callable[[int], None]:
        def call(number: int) -> None:
            assert kernel(ones[view(number)])[-1] == 2

        return call

    def refused(_: int) -> None:
        with suppress(irc.Error):
            small(ones)
            raise AssertionError("a wrong shape was taken")

    return {
        "calls on the fast path": doubling(small, lambda _: slice(8)),
        "calls with 256 kB results": doubling(large, lambda _: slice(None)),
        "calls with a strided argument": doubling(small, lambda _: slice(0, 16, 2)),
        "calls with changing sizes": doubling(open, lambda number: slice(1 + number % 9000)),
        "calls that are refused": refused,
    }


def soak(name: str, action: Callable[[int], None], count: int) -> bool:
    """Prints the usage after a tenth, a half and all of the runs. Gives whether it is flat."""
    found = []
    for number in range(1, count + 1):
        action(number)
        if number in (count // 10, count // 2, count):
            found.append(Usage.now())
    megabytes = ", ".join(f"{usage.bytes / 1e6:.1f}" for usage in found)
    growth = Usage(*(last - half for half, last in zip(*found[-2:], strict=True)))
    print(f"| {count:,} {name} | {megabytes} | {', '.join(map(str, growth[1:]))} |", flush=True)
    return growth.bytes <= _MOST_GROWTH and growth.mappings <= 8 and max(growth[2:]) <= 0


def main() -> int:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--compiles", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=1_000_000)
    flags = parser.parse_args()
    print("| Run | Resident MB | New mappings, files, threads |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        os.environ.update(IRC_CACHE_DIR=folder, IRC_CACHE_MB="64")
        runs = [(name, call, flags.calls) for name, call in _calls().items()]
        runs[:0] = [(n, _compile, flags.compiles) for n in ("compiles", "loads from the cache")]
        are_flat = [soak(*run) for run in runs if run[2] > 1]
    return int(not all(are_flat))


if __name__ == "__main__":
    sys.exit(main())
