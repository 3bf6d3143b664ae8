"""The fuzzer's checks hold on some of its samples, and on each text that has broken one."""

from itertools import islice

import pytest
from parser_checks import CHECKS, SAMPLES

FOUND = {
    "ir": [
        "%0 = arith.constant other<[1, 2]> : tensor<2xi32>",
        "%0 = arith.constant !other.type : i32",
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
    "pipeline": [],
    "schedule": [],
}


@pytest.mark.parametrize("parser", CHECKS)
def test_the_checks_hold(parser):
    for text in (*islice(SAMPLES[parser](), 3), *FOUND[parser]):
        CHECKS[parser](text.encode())
