// RUN: irc-opt %s --schedule %S/Inputs/winograd.sched | filecheck %s
// RUN: not irc-opt %s --schedule %S/Inputs/winograd.sched --numerics=strict 2>&1 | filecheck %s --check-prefix=STRICT

// Three rows take two tiles, so the image is padded to whole tiles and the result is cropped.
// CHECK:       irc_tensor.compute "conv.pack" packed [%n: 1, %h: 6, %w: 6, %c: 1]
// CHECK:       irc_tensor.compute "conv.input" packed [%n: 1, %h: 2, %w: 2, %p: 1, %c: 1]
// CHECK-NOT:     arith.mulf
// CHECK:       %[[TILES:.*]] = irc_layout.interleave {{.*}} by [1, 1, 1, 16, 1]
// CHECK-NEXT:  %filters = arith.constant {{.*}} : tensor<16x1x1xf32>
// CHECK-NEXT:  irc_tensor.compute "conv" packed [%n: 1, %h: 2, %w: 2, %p: 16, %k: 1]
// CHECK:         irc_tensor.reduce [%c: 1]
// CHECK-NEXT:      irc_tensor.read %[[TILES]][%n, %h, %w, %p, %c]
// CHECK-NEXT:      irc_tensor.read %filters[%p, %c, %k]
// CHECK:       irc_tensor.compute "conv.output" packed [%n: 1, %h: 2, %w: 2, %k: 1]
// CHECK-NOT:     arith.mulf
// CHECK:       %[[SUMS:.*]] = irc_layout.interleave {{.*}} by [1, 2, 2, 1] : {{.*}} to tensor<1x4x4x1xf32>
// CHECK-NEXT:  irc_tensor.compute "conv.finish" packed [%n: 1, %k: 1, %h: 3, %w: 4]
// CHECK:         irc_tensor.read %[[SUMS]][%n, %h, %w, %k]

// STRICT: winograd.sched:2:3: error: cannot use Winograd's algorithm for 'conv': the numerics are strict
func.func @main(%x: tensor<1x1x5x6xf32>) -> tensor<1x1x3x4xf32> {
  %f = arith.constant dense<[[[[0.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, 0.0, 1.0]]]]> : tensor<1x1x3x3xf32>
  %z = arith.constant dense<0.0> : tensor<1x1x3x4xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<1x1x5x6xf32>, tensor<1x1x3x3xf32>)
                                outs(%z : tensor<1x1x3x4xf32>) -> tensor<1x1x3x4xf32>
  return %y : tensor<1x1x3x4xf32>
}
