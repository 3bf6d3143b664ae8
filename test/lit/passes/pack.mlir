// RUN: irc-opt %s --pass-pipeline='irc-import,irc-pack{block=8}' | filecheck %s
// RUN: irc-opt %s --pass-pipeline='irc-import,irc-pack{block=8},irc-lower-layouts' | filecheck %s --check-prefix=LOWERED
// RUN: not irc-opt %s --pass-pipeline='irc-pack{block=0}' 2>&1 | filecheck %s --check-prefix=ZERO
// ZERO: error: bad option for 'irc-pack': block must be from 1 to 4096, got 0

// 12 filters fill one block and half of another.
// CHECK-LABEL: @conv
// CHECK:       irc_layout.pack "conv.pack" %x blocks [1: 8] : tensor<1x16x6x6xf32> to tensor<1x2x6x6x8xf32>
// CHECK:       irc_tensor.compute "conv" packed [%n: 1, %k_o: 2, %h: 4, %w: 4, %k_i: 8]
// CHECK:         irc_tensor.reduce [%c_o: 2, %r: 3, %s: 3, %c_i: 8]
// CHECK-NEXT:      [%n, %c_o, %h + %r, %w + %s, %c_i]
// CHECK-NEXT:      [%k_o, %c_o, %r, %s, %c_i, %k_i]
// CHECK:       irc_layout.unpack "conv.unpack" {{.*}} : tensor<1x2x4x4x8xf32> to tensor<1x12x4x4xf32>

// LOWERED-LABEL: @conv
// LOWERED-NOT:   irc_layout
// LOWERED:       irc_tensor.read %x[%d0, %d1 * 8 + %d4, %d2, %d3] : tensor<1x16x6x6xf32>
// LOWERED:       [%d0 * 8 + %d5, %d1, %d2, %d3, %d4] else 0.0
// LOWERED:       [%d0, %d1 floordiv 8, %d2, %d3, %d1 mod 8]
func.func @conv(%x: tensor<1x16x6x6xf32>, %f: tensor<12x16x3x3xf32>) -> tensor<1x12x4x4xf32> {
  %z = arith.constant dense<0.0> : tensor<1x12x4x4xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<1x16x6x6xf32>, tensor<12x16x3x3xf32>)
                                outs(%z : tensor<1x12x4x4xf32>) -> tensor<1x12x4x4xf32>
  return %y : tensor<1x12x4x4xf32>
}

// CHECK-LABEL: @matmul
// CHECK:       %b blocks [1: 8] order [1, 0] : tensor<5x20xf32> to tensor<3x5x8xf32>
// CHECK:       [%j floordiv 8, %k, %j mod 8]
// CHECK-NOT:   irc_layout.unpack
func.func @matmul(%a: tensor<4x5xf32>, %b: tensor<5x20xf32>) -> tensor<4x20xf32> {
  %z = arith.constant dense<0.0> : tensor<4x20xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x5xf32>, tensor<5x20xf32>)
                     outs(%z : tensor<4x20xf32>) -> tensor<4x20xf32>
  return %c : tensor<4x20xf32>
}

// CHECK-LABEL: @a_pool_stays_as_it_is
// CHECK-NOT:   irc_layout
// LOWERED-LABEL: @a_pool_stays_as_it_is
// LOWERED:       irc_tensor.compute "pool" [%n: 1, %c: 16, %h: 4, %w: 4]
// LOWERED-NOT:   irc_tensor.compute
func.func @a_pool_stays_as_it_is(%x: tensor<1x16x6x6xf32>) -> tensor<1x16x4x4xf32> {
  %z = arith.constant dense<0.0> : tensor<1x16x4x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %y = linalg.pooling_nchw_sum ins(%x, %window : tensor<1x16x6x6xf32>, tensor<3x3xf32>)
                               outs(%z : tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  return %y : tensor<1x16x4x4xf32>
}
