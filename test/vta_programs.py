"""Programs that are written in irc_vta by hand, or at random."""

import random
import re
from pathlib import Path

import numpy as np

BY_HAND = Path(__file__).parents[1] / "examples/vta/by_hand.mlir"

TYPES = {
    "a": "memref<64x16xi8>",
    "w": "memref<8x16x16xi8>",
    "b": "memref<64x16xi32>",
    "c": "memref<64x16xi8>",
}


def launch_of(lines):
    """A function with one launch, from ops without their dialect or their buffer's type."""

    def op(line):
        if line.startswith(("irc_", "}", "%")):
            return line
        buffer = re.search(r"%(\w)\[", line)
        return f"irc_vta.{line}" + (f" : {TYPES[buffer[1]]}" if buffer else "")

    lines = [line.strip() for line in re.split("[;\n]", lines) if line.strip()]
    parameters = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    body = "\n".join(map(op, lines))
    return f"func.func @main({parameters}) {{ irc_vta.launch {{\n{body}\n}}\nreturn\n}}"


def by_hand(a, w, bias):
    return np.clip((a.astype(np.int32) @ w.T + bias) >> 8, 0, 127).astype(np.int8)


# Host loops, a scalar and a constant around two launches. One kernel runs in 120 places.
TWO_LAUNCHES = """
func.func @main(%x: memref<120x16xi8>, %n: i8) -> (tensor<120x16xi8>, i8) {
  %ones = arith.constant dense<1> : tensor<16x16xi8>
  %w = irc_affine.from_tensor %ones : tensor<16x16xi8>
  %wide = irc_affine.alloc : memref<120x16xi32>
  %sums = irc_affine.alloc : memref<120x16xi8>
  %first = irc_affine.load %x[0, 0] : memref<120x16xi8>
  irc_affine.stage "widen" {
    irc_affine.for %i = 0 to 120 {
      irc_affine.for %j = 0 to 16 {
        %0 = irc_affine.load %x[%i, %j] : memref<120x16xi8>
        %1 = arith.extsi %0 : i8 to i32
        irc_affine.store %1, %wide[%i, %j] : memref<120x16xi32>
      }
    }
  } {irc.on_host = "VTA loads no bytes into acc"}
  irc_affine.stage "double" {
    irc_vta.launch {
      irc_vta.load %wide[0] to acc[0] size(120, 1) stride(120) : memref<120x16xi32>
      irc_affine.for %i = 0 to 120 {
        irc_vta.alu shr imm -1 dst[%i]
      }
      irc_vta.push compute to store
      irc_vta.pop compute to store
      irc_vta.store acc[0] to %x[0] size(120, 1) stride(120) : memref<120x16xi8>
    }
  }
  %marked = arith.addi %first, %n : i8
  irc_affine.store %marked, %x[1, 0] : memref<120x16xi8>
  irc_vta.launch {
    irc_affine.stage "sum" {
      irc_vta.load %x[0] to inp[0] size(120, 1) stride(120) : memref<120x16xi8>
      irc_vta.load %w[0] to wgt[0] size(1, 1) stride(1) : memref<16x16xi8>
      irc_vta.push load to compute
      irc_vta.pop load to compute
      irc_vta.gemm reset loops [r: 120] dst[r]
      irc_vta.gemm loops [r: 30] uops [u: 4] dst[r * 4 + u] src[r * 4 + u] wgt[0]
      irc_vta.push compute to store
      irc_vta.pop compute to store
      irc_vta.store acc[0] to %sums[0] size(120, 1) stride(120) : memref<120x16xi8>
    }
  }
  %result = irc_affine.to_tensor %sums : memref<120x16xi8>
  return %result, %first : tensor<120x16xi8>, i8
}
"""


def random_launch(seed):
    """Free of races, with kernels whose steps overlap, and tokens in every arrangement."""
    draw = random.Random(seed).randint

    def handshake(source, target):
        count = draw(1, 3)
        return [f"{move} {source} to {target}" for move in ("push", "pop") for _ in range(count)]

    def address(first=0):
        return f"{draw(0, 2)} * o + {draw(0, 2)} * i + {draw(0, 3)} * u + {first + draw(0, 7)}"

    lines = ["load %b[0] to acc[0] size(64, 1) stride(64)", "alu add imm 0 loops [p: 64] dst[p]"]
    for _ in range(3):
        pads = ", ".join(str(draw(0, 3)) for _ in range(4))
        lines += [
            f"load %a[{draw(0, 8)}] to inp[0] size(8, 4) stride({draw(0, 12)}) pads({pads})",
            f"load %w[{draw(0, 4)}] to wgt[0] size(4, 8) stride(0)",
            *handshake("load", "compute"),
        ]
        for _ in range(4):
            loops = f"loops [o: {draw(1, 3)}, i: {draw(1, 3)}] uops [u: 3]"
            dst = f"dst[{3 * draw(0, 3)} * o + {3 * draw(0, 1)} * i + u + {draw(0, 5)}]"
            opcode = ("min", "max", "add")[draw(0, 2)]
            kernels = [
                f"gemm {loops} {dst} src[{address()}] wgt[{address()}]",
                f"alu {opcode} {loops} {dst} src[{address(first=34)}]",
                f"alu add loops [p: 24] dst[p + {draw(3, 9)}] src[p]",
                f"alu shr imm {draw(-16, 15)} {loops} {dst}",
                f"alu {opcode} imm {draw(-32768, 32767)} uops [p: 5] dst[p * {draw(1, 6)}]",
            ]
            lines.append(kernels[draw(0, 4)])
        lines += [*handshake("compute", "load"), *handshake("compute", "store")]
        lines.append(f"store acc[0] to %c[{draw(0, 8)}] size(8, 4) stride({draw(8, 12)})")
        lines += handshake("store", "compute")
    return launch_of("\n".join(lines))
