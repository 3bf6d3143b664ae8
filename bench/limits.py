"""What a program costs at each limit, and how soon one that is past it is refused.

python -m bench.limits [WORD...]
"""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from shutil import copytree

import numpy as np
import onnx
import onnx.parser

import irc
from bench.capped import USUAL_CAPS, Caps, Cost, Request, Work, chosen, compiling, cost_of, run_tool
from bench.scaling import function_text
from irc import limits

_EXAMPLES = Path(__file__).parents[1] / "examples/mapping"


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


def _model(graph: str) -> onnx.ModelProto:
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> graph {graph}')


def _saved(model: onnx.ModelProto, folder: Path) -> Path:
    (path := folder / "model.onnx").write_bytes(model.SerializeToString())
    return path


def _for_vta(launch: str) -> Work:
    text = function_text("%x: memref<64x16xi32>, %y: memref<64x16xi8>", [launch])
    return partial(irc.compile, text, "vta-sim")


def _mapped(model: onnx.ModelProto, layers: int, folder: Path, hardware: Path = _EXAMPLES) -> Work:
    """On one core, with a tile for each channel."""
    (mapping := folder / "mapping.yaml").write_text(
        "- {name: default, core_allocation: [1], intra_core_tiling: ['K, all']}"
    )
    flags = ["--hardware", hardware / "trio.yaml", "--mapping", mapping, "--out", folder / "out"]
    allocation = ",".join("1" * layers)
    return partial(run_tool, "map", _saved(model, folder), *flags, "--allocation", allocation)


def _dense(widths: Sequence[int]) -> onnx.ModelProto:
    """Its weights have no data, which `irc-map` does not need."""
    last = len(widths) - 1
    nodes = " ".join(f"x{n + 1} = MatMul(x{n}, w{n})" for n in range(last))
    model = _model(f"(float[1, {widths[0]}] x0) => (float[1, {widths[-1]}] x{last}) {{ {nodes} }}")
    for n in range(last):
        shape = widths[n : n + 2]
        model.graph.initializer.add(name=f"w{n}", dims=shape, data_type=onnx.TensorProto.FLOAT)
    return model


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


def symbol(offset: int, _: Path) -> Work:
    """It is the call that is checked."""
    lines = [
        "irc_affine.for %i = %first to %end {",
        "%v = irc_affine.load %x[%i - %first] : memref<4xf32>",
        "irc_affine.store %v, %x[0] : memref<4xf32> }",
    ]
    text = function_text("%x: memref<4xf32>, %first: index, %end: index", lines)
    return partial(_call, text, np.zeros(4, np.float32), offset - 3, offset)


def _call(text: str, *arguments: object) -> object:
    return irc.compile(text, threads=2)(*arguments)


def unrolled(ops: int, _: Path) -> Work:
    return _copy(-(-ops // 2), "unroll i")


def vector(length: int, _: Path) -> Work:
    return _copy(length, "vectorize i")


def inlined(ops: int, _: Path) -> Work:
    """The function and its return are two of the ops."""
    size = 256
    count, rest = divmod(ops - 2, size)
    sums = [f"%v{n + 1} = arith.addf %v{n}, %v0 : f32" for n in range(size)]
    callee = function_text("%v0: f32", sums, f"%v{size}", "f32")
    calls = [f"%v{n + 1} = call @sum(%v{n}) : (f32) -> f32" for n in range(rest, rest + count)]
    caller = function_text("%v0: f32", [*sums[:rest], *calls], f"%v{rest + count}", "f32")
    return compiling(f"{callee.replace('@main', 'private @sum')}\n{caller}")


def alias(size: int, _: Path) -> Work:
    """Each level holds the one before it twice, so this is the last that fits or the next."""
    levels = size.bit_length() - 3 + (size.bit_count() > 1)
    lines = ["#a0 = unit", *(f"#a{n + 1} = [#a{n}, #a{n}]" for n in range(levels))]
    function = f"func.func @main() attributes {{tree = #a{levels}}} {{ return }}"
    return compiling("\n".join([*lines, function]))


def library_weights(size: int, folder: Path) -> Work:
    model = _model(f"(int8[{size}] x) => (int8[{size}] y) {{ y = Add(x, w) }}")
    weights = model.graph.initializer.add(name="w", dims=[size], data_type=onnx.TensorProto.INT8)
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="weights")
    with (folder / "weights").open("wb") as file:
        file.write(b"\1\2")
        file.truncate(size)
    output = folder / "library.so"
    return partial(run_tool, "translate", _saved(model, folder), "--to-library", "-o", output)


def resized(length: int, folder: Path) -> Work:
    graph = f"""(float[1000] x) => (float[{length}] y) <int64[1] sizes = {{{length}}}>
      {{ y = Resize<mode="cubic">(x, , , sizes) }}"""
    return compiling(_saved(_model(graph), folder))


def threads(count: int, _: Path) -> Work:
    return compiling(_doubling([4096, 4096]), threads=count)


def order(names: int, _: Path) -> Work:
    return partial(_count, f"order loops={','.join(f'i{n}' for n in range(names))}")


def grid(tests: int, _: Path) -> Work:
    return partial(_count, f"param a=1..{tests}\nrequire $a > 1")


def _count(declarations: str) -> int:
    return irc.Schedule.parse(f"version 2\n{declarations}").grid.count


def launch_iterations(count: int, _: Path) -> Work:
    """A stream has room for an instruction from only some of them."""
    return _for_vta(f"""irc_vta.launch {{ irc_affine.for %i = 0 to {count} {{
      %is_due = irc_affine.test %i mod 64 <= 0
      irc_affine.if %is_due {{ irc_vta.gemm reset dst[0] }} }} }}""")


def instruction_runs(count: int, _: Path) -> Work:
    """Loads and stores take turns at two slots, so each waits for a token."""
    return _for_vta(f"""irc_accel.launch {{
      %tile = irc_affine.alloc : memref<2x16xi32, "acc">
      irc_affine.for %t = 0 to {-(-count // 2)} {{
        irc_accel.dma on "compute" {{ irc_affine.for %i = 0 to 16 {{
          %0 = irc_affine.load %x[%t mod 64, %i] : memref<64x16xi32>
          irc_affine.store %0, %tile[%t mod 2, %i] : memref<2x16xi32, "acc"> }} }}
        irc_accel.dma on "store" {{ irc_affine.for %i = 0 to 16 {{
          %0 = irc_affine.load %tile[%t mod 2, %i] : memref<2x16xi32, "acc">
          %1 = arith.trunci %0 : i32 to i8
          irc_affine.store %1, %y[%t mod 64, %i] : memref<64x16xi8> }} }} }} }}""")


def kernel_steps(count: int, _: Path) -> Work:
    loops = f"loops [o: {-(-count // 2048)}, i: 2048]"
    return _for_vta(f"irc_vta.launch {{ irc_vta.gemm {loops} dst[i] src[i] wgt[0] }}")


def precision(bits: int, folder: Path) -> Work:
    """The example's registers are widened to hold such an element."""
    model, hardware = _dense([16, 16]), copytree(_EXAMPLES, folder / "hardware")
    for name in ("act_size", "weight_size", "output_size"):
        model.graph.node[0].attribute.append(onnx.helper.make_attribute(name, bits))
    core = hardware / "cores/pixels.yaml"
    core.write_text(re.sub(r"size: (16|32) ", "size: 256 ", core.read_text()))
    return _mapped(model, 1, folder, hardware)


def tiles(count: int, folder: Path) -> Work:
    return _mapped(_dense([16, count]), 1, folder)


def block_uses(count: int, folder: Path) -> Work:
    """A tile of the first layer uses 3 blocks. One of the second uses all of those, and 2 more."""
    first = 254
    second = max(-(-count // (first + 2)) - 3, 1)
    return _mapped(_dense([16, first, second]), 2, folder)


CASES: dict[str, Request] = {
    "MAX_NESTING": nesting,
    "MAX_NESTED_DIVISIONS": divisions,
    "MAX_ALIAS_SIZE": alias,
    "MAX_RANK": rank,
    "MAX_BUFFER_BYTES": buffer,
    "MAX_SYMBOL": symbol,
    "MAX_UNROLLED_OPS": unrolled,
    "MAX_VECTOR_ELEMENTS": vector,
    "MAX_INLINED_OPS": inlined,
    "MAX_LIBRARY_WEIGHTS": library_weights,
    "MAX_RESIZED": resized,
    "MAX_THREADS": threads,
    "MAX_ORDER_NAMES": order,
    "MAX_GRID_TESTS": grid,
    "MAX_LAUNCH_ITERATIONS": launch_iterations,
    "MAX_INSTRUCTION_RUNS": instruction_runs,
    "MAX_KERNEL_STEPS": kernel_steps,
    "MAX_PRECISION": precision,
    "MAX_TILES": tiles,
    "MAX_BLOCK_USES": block_uses,
}

_LARGER_CAPS = {
    "MAX_LIBRARY_WEIGHTS": Caps(memory_bytes=10 << 30),
    "MAX_INSTRUCTION_RUNS": Caps(cpu_seconds=300),
}


def _describe(cost: Cost | None, limit: int, is_past: bool) -> str:
    if cost is None:
        return "failed: over a cap"
    is_by_limit = str(limit) in (cost.refusal or "").replace(",", "")
    if not (is_by_limit if is_past else cost.refusal is None):
        return f"failed: {cost.refusal or 'it compiled'}"
    return f"{cost.seconds:.1f} s, {cost.bytes / 1e6:.0f} MB"


def main() -> int:
    cases = chosen(CASES, __doc__)
    print("| Limit | Compiled at it | Refused past it |\n|---|---|---|")
    failed = False
    for name, request in cases.items():
        size, caps = getattr(limits, name), _LARGER_CAPS.get(name, USUAL_CAPS)
        costs = {past: cost_of(request, size + past, caps) for past in (False, True)}
        cells = [_describe(cost, size, past) for past, cost in costs.items()]
        failed |= any(cell.startswith("failed") for cell in cells)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
