"""What a program costs at each limit, and how soon one that is past it is refused.

python -m bench.limits [WORD...]
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import irc
from bench.capped import Cost, Request, Work, chosen, compiling, cost_of
from bench.scaling import function_text
from irc import limits


def _doubling(sizes: Sequence[int]) -> str:
    type = f"tensor<{''.join(f'{size}x' for size in sizes)}f32>"
    return function_text(f"%x: {type}", [f"%y = arith.addf %x, %x : {type}"], "%y", type)


def _copy(length: int, step: str) -> Work:
    """Two ops in a loop, to which `step` is applied."""
    text = f"""func.func @main(%x: memref<{length}xf32>, %y: memref<{length}xf32>) {{
      affine.for %i = 0 to {length} {{
        %v = affine.load %x[%i] : memref<{length}xf32>
        affine.store %v, %y[%i] : memref<{length}xf32>
      }}
      return
    }}"""
    return compiling(text, step)


def nesting(depth: int, _: Path) -> Work:
    """The function is one of the levels."""
    loops = [f"affine.for %i{n} = 0 to 2 {{" for n in range(depth - 1)]
    body = [
        "%v = affine.load %x[0] : memref<1xf32>",
        "%w = arith.addf %v, %v : f32",
        "affine.store %w, %x[0] : memref<1xf32>",
    ]
    return compiling(function_text("%x: memref<1xf32>", [*loops, *body, "}" * len(loops)]))


def divisions(count: int, _: Path) -> Work:
    steps = "".join(" mod 1001" if n % 2 else " ceildiv 3 * 2" for n in range(count))
    lines = [
        "irc_affine.for %i = 0 to 1000 {",
        f"%v = irc_affine.load %x[%i{steps}] : memref<1001xf32>",
        "irc_affine.store %v, %y[%i] : memref<1001xf32> }",
    ]
    return compiling(function_text("%x: memref<1001xf32>, %y: memref<1001xf32>", lines))


def rank(count: int, _: Path) -> Work:
    return compiling(_doubling([2] * count))


def buffer(size: int, _: Path) -> Work:
    return compiling(_doubling([-(-size // 4)]))


def unrolled(ops: int, _: Path) -> Work:
    return _copy(-(-ops // 2), "unroll i")


def vector(length: int, _: Path) -> Work:
    return _copy(length, "vectorize i")


def inlined(ops: int, _: Path) -> Work:
    """A few ops short of `ops`, or a callee past it."""
    size = 1024
    sums = [f"%v{n + 1} = arith.addf %v{n}, %v0 : f32" for n in range(size - 4)]
    callee = function_text("%v0: f32", sums, f"%v{len(sums)}", "f32")
    calls = [f"%v{n + 1} = call @sum(%v{n}) : (f32) -> f32" for n in range(-(-ops // size))]
    caller = function_text("%v0: f32", calls, f"%v{len(calls)}", "f32")
    return compiling(f"{callee.replace('@main', 'private @sum')}\n{caller}")


def alias(size: int, _: Path) -> Work:
    """Each level holds the one before it twice, so this is the last that fits or the next."""
    levels = size.bit_length() - 3 + (size.bit_count() > 1)
    lines = ["#a0 = unit", *(f"#a{n + 1} = [#a{n}, #a{n}]" for n in range(levels))]
    function = f"func.func @main() attributes {{tree = #a{levels}}} {{ return }}"
    return compiling("\n".join([*lines, function]))


def threads(count: int, _: Path) -> Work:
    return compiling(_doubling([4096, 4096]), threads=count)


def order(names: int, _: Path) -> Work:
    return partial(_count, f"order loops={','.join(f'i{n}' for n in range(names))}")


def grid(tests: int, _: Path) -> Work:
    return partial(_count, f"param a=1..{tests}\nrequire $a > 1")


def _count(declarations: str) -> int:
    return irc.Schedule.parse(f"version 2\n{declarations}").grid.count


CASES: dict[str, Request] = {
    "MAX_NESTING": nesting,
    "MAX_NESTED_DIVISIONS": divisions,
    "MAX_ALIAS_SIZE": alias,
    "MAX_RANK": rank,
    "MAX_BUFFER_BYTES": buffer,
    "MAX_UNROLLED_OPS": unrolled,
    "MAX_VECTOR_ELEMENTS": vector,
    "MAX_INLINED_OPS": inlined,
    "MAX_THREADS": threads,
    "MAX_ORDER_NAMES": order,
    "MAX_GRID_TESTS": grid,
}


def _describe(cost: Cost | None, is_past: bool) -> str:
    if cost is None:
        return "failed: over a cap"
    if is_past != bool(cost.refusal):
        return f"failed: {cost.refusal or 'it compiled'}"
    return f"{cost.seconds:.1f} s, {cost.bytes / 1e6:.0f} MB"


def main() -> int:
    cases = chosen(CASES, __doc__)
    print("| Limit | Compiled at it | Refused past it |\n|---|---|---|")
    failed = False
    for name, request in cases.items():
        size = getattr(limits, name)
        cells = [_describe(cost_of(request, size + past), past) for past in (False, True)]
        failed |= any(cell.startswith("failed") for cell in cells)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
