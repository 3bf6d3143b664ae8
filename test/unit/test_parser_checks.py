"""The fuzzer's checks hold on some of its samples, and on each text that has broken one."""

from itertools import islice

import pytest
from parser_checks import CHECKS, SAMPLES

LOOP = """func.func @main(%x: memref<4xf32>) {{
  {0}.for %i = 0 to {1} {{
    %v = {0}.load %x[%i{2}] : memref<4xf32>
    {0}.store %v, %x[0] : memref<4xf32>
  }}
  return
}}"""
HUGE = 2**63 - 1
STEPS = [f" * {HUGE}" * 30, f" floordiv {HUGE}" * 30, " ceildiv 3 * 2 mod 1001" * 20]
FOUND = {
    "ir": [
        *(
            LOOP.format(dialect, 4, steps)
            for dialect in ("affine", "irc_affine")
            for steps in STEPS
        ),
        *(LOOP.format("affine", bound, "") for bound in (5, -(2**63))),
        *(LOOP.format("affine", 4, f" {sign} {-(2**63)}") for sign in "+-"),
        *(
            f"func.func @f(%i: index) {{ %t = irc_affine.test {condition}\n return }}"
            for condition in (f"%i >= {-(2**63)}", f"%i + {HUGE} > -2", f"%i * {HUGE} <= -%i")
        ),
        "%0 = arith.constant other<[1, 2]> : tensor<2xi32>",
        "%0 = arith.constant !other.type : i32",
        "module { ^a: ^b: func.func @f() { call @f() : () -> () return } }",
        '"builtin.module"() : () -> ()',
        """func.func @main(%a: memref<16xi8>) {
          irc_accel.launch {
            %tile = irc_affine.alloc : memref<16xi8, "inp">
            irc_accel.dma {
              irc_affine.for %i = 0 to 16 {
                %0 = irc_affine.load %a[%i] : memref<16xi8>
                irc_affine.store %0, %tile[%i] : memref<16xi8, "inp">
              }
            }
          }
          return
        }""",
    ],
    "pipeline": ["irc-import,irc-export,irc-cuda"],
    "schedule": [],
}


@pytest.mark.parametrize("parser", CHECKS)
def test_the_checks_hold(parser):
    for text in (*islice(SAMPLES[parser](), 3), *FOUND[parser]):
        CHECKS[parser](text.encode())
