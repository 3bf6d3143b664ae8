// RUN: irc-opt %s --pass-pipeline='irc-import,irc-fuse,irc-cpu-layouts{cpu=avx2 threads=2}' | filecheck %s

// The first convolution writes its channels last, and the others read them so, with no copy.
// CHECK-LABEL: @entered_once_and_left_once
// CHECK:       %[[A:.*]] = irc_tensor.compute "conv" packed [%n: 1, %h: 16, %w: 16, %k: 16]
// CHECK-NOT:   irc_layout
// CHECK:       %[[B:.*]] = irc_tensor.compute "pool" packed [%n: 1, %h: 8, %w: 8, %c: 16]
// CHECK:         irc_tensor.read %[[A]][%n, %h * 2 + %r, %w * 2 + %s, %c]
// CHECK-NOT:   irc_layout.unpack
// CHECK:         irc_tensor.read %[[B]][%n, %h + %r, %w + %s, %c]
// CHECK:       irc_layout.unpack "conv_1.unpack"
// CHECK-NEXT:  return
func.func @entered_once_and_left_once(%x: tensor<1x8x17x17xf32>, %f: tensor<16x8x2x2xf32>,
                                      %g: tensor<16x16x2x2xf32>) -> tensor<1x16x7x7xf32> {
  %z0 = arith.constant dense<0.0> : tensor<1x16x16x16xf32>
  %z1 = arith.constant dense<0.0> : tensor<1x16x8x8xf32>
  %z2 = arith.constant dense<0.0> : tensor<1x16x7x7xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %a = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<1x8x17x17xf32>, tensor<16x8x2x2xf32>)
      outs(%z0 : tensor<1x16x16x16xf32>) -> tensor<1x16x16x16xf32>
  %b = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%a, %window : tensor<1x16x16x16xf32>, tensor<2x2xf32>)
      outs(%z1 : tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32>
  %c = linalg.conv_2d_nchw_fchw ins(%b, %g : tensor<1x16x8x8xf32>, tensor<16x16x2x2xf32>)
      outs(%z2 : tensor<1x16x7x7xf32>) -> tensor<1x16x7x7xf32>
  return %c : tensor<1x16x7x7xf32>
}

// Two filters would leave most lanes of every later stage empty.
// CHECK-LABEL: @not_for_few_channels
// CHECK:       irc_tensor.compute "pool" packed [%n: 1, %c: 2, %h: 32, %w: 32]
func.func @not_for_few_channels(%x: tensor<1x8x34x34xf32>, %f: tensor<2x8x2x2xf32>)
    -> tensor<1x2x32x32xf32> {
  %z0 = arith.constant dense<0.0> : tensor<1x2x33x33xf32>
  %z1 = arith.constant dense<0.0> : tensor<1x2x32x32xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %a = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<1x8x34x34xf32>, tensor<2x8x2x2xf32>)
      outs(%z0 : tensor<1x2x33x33xf32>) -> tensor<1x2x33x33xf32>
  %b = linalg.pooling_nchw_max ins(%a, %window : tensor<1x2x33x33xf32>, tensor<2x2xf32>)
      outs(%z1 : tensor<1x2x32x32xf32>) -> tensor<1x2x32x32xf32>
  return %b : tensor<1x2x32x32xf32>
}
