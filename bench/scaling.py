"""How the cost of a compile grows with ten times the ops, the layers or the weights.

python -m bench.scaling [WORD...]
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import irc
from bench.capped import Request, Work, chosen, compiling, cost_of
from bench.networks import _Graph
from irc import builder as te

_FACTOR = 10
_WORST_GROWTH = 2 * _FACTOR
_ARITHMETIC = ("addf", "mulf", "subf")


def function_text(arguments: str, lines: Iterable[str], result: str = "", type: str = "") -> str:
    arrow, returned = (f"-> {type}", f"{result} : {type}") if result else ("", "")
    return "\n".join([f"func.func @main({arguments}) {arrow} {{", *lines, f"return {returned}\n}}"])


def _chain(count: int, type: str) -> list[str]:
    return [f"%v{n + 1} = arith.{_ARITHMETIC[n % 3]} %v{n}, %v0 : {type}" for n in range(count)]


def scalar_ops(count: int, _: Path) -> Work:
    lines = [
        "affine.for %i = 0 to 64 {",
        "%v0 = affine.load %x[%i] : memref<64xf32>",
        *_chain(count, "f32"),
        f"affine.store %v{count}, %x[%i] : memref<64xf32> }}",
    ]
    return compiling(function_text("%x: memref<64xf32>", lines))


def tensor_ops(count: int, _: Path) -> Work:
    type = "tensor<64x64xf32>"
    return compiling(function_text(f"%v0: {type}", _chain(count, type), f"%v{count}", type))


def loop_nests(count: int, _: Path) -> Work:
    type = "memref<64x64xf32>"
    nests = (
        f"""affine.for %i = 0 to 64 {{ affine.for %j = 0 to 64 {{
          %a = affine.load %x{n % 2}[%i, %j] : {type}
          %c = arith.constant {n}.5 : f32
          %b = arith.mulf %a, %c : f32
          affine.store %b, %x{1 - n % 2}[%i, %j] : {type} }} }}"""
        for n in range(count)
    )
    return compiling(function_text(f"%x0: {type}, %x1: {type}", nests))


def _dense(widths: Sequence[int]) -> Any:
    def layer(x: Any, inputs: int, outputs: int) -> Any:
        weights = te.constant(generator.standard_normal((inputs, outputs), np.float32))
        k = te.reduce_axis(inputs)
        return te.compute((8, outputs), lambda i, j: te.sum(x[i, k] * weights[k, j], k))

    generator = np.random.default_rng(0)
    x = y = te.placeholder((8, widths[0]))
    for inputs, outputs in pairwise(widths):
        y = layer(y, inputs, outputs)
    return te.build(x, y)


def _saved(module: Any, folder: Path) -> Work:
    (path := folder / "network.mlir").write_text(irc.to_text(module), encoding="utf-8")
    return compiling(path)


def equal_layers(count: int, folder: Path) -> Work:
    return _saved(_dense([64] * (count + 1)), folder)


def different_layers(count: int, folder: Path) -> Work:
    return _saved(_dense([16 * (2 + n * n // 7 % 11) for n in range(count + 1)]), folder)


def weights_as_text(megabytes: int, folder: Path) -> Work:
    return _saved(_dense([1024, 128 * megabytes, 1024]), folder)


def residual_blocks(count: int, folder: Path) -> Work:
    graph = _Graph(32, 28)
    x = graph.input
    for _ in range(count):
        inner = graph.relu(graph.normalized(graph.conv(x, 32, 3)))
        x = graph.relu(graph.apply("Add", x, graph.normalized(graph.conv(inner, 32, 3))))
    (path := folder / "network.onnx").write_bytes(graph.returning(x, (1, 32, 28, 28)).model)
    return compiling(path)


def weights_in_onnx(megabytes: int, folder: Path) -> Work:
    graph = _Graph(1024, 4)
    x = graph.conv(graph.relu(graph.conv(graph.input, 128 * megabytes, 1)), 1024, 1)
    (path := folder / "network.onnx").write_bytes(graph.returning(x, (1, 1024, 4, 4)).model)
    return compiling(path)


CASES: dict[str, tuple[Request, int]] = {
    "scalar ops in one loop": (scalar_ops, 500),
    "elementwise ops on tensors": (tensor_ops, 100),
    "loop nests": (loop_nests, 30),
    "equal dense layers": (equal_layers, 50),
    "dense layers of many shapes": (different_layers, 5),
    "residual blocks, in ONNX": (residual_blocks, 4),
    "MB of weights, in MLIR's text": (weights_as_text, 20),
    "MB of weights, in ONNX": (weights_in_onnx, 40),
}


def main() -> int:
    cases = chosen(CASES, __doc__)
    print("| Program | Size | CPU seconds | Growth | Memory, MB |\n|---|---|---|---|---|")
    failed = False
    for name, (request, size) in cases.items():
        usual, large = (cost_of(request, each) for each in (size, _FACTOR * size))
        if not (usual and large) or usual.refusal or large.refusal:
            cells, failed = [(large and large.refusal) or "over a cap", "", ""], True
        else:
            growth = large.seconds / usual.seconds
            failed |= growth > _WORST_GROWTH
            cells = [f"{usual.seconds:.2f} → {large.seconds:.2f}", f"{growth:.1f}"]
            cells += [f"{usual.bytes / 1e6:.0f} → {large.bytes / 1e6:.0f}"]
        print("|", " | ".join([name, f"{size:,} → {_FACTOR * size:,}", *cells]), "|", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
