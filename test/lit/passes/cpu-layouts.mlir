// RUN: irc-opt %s --pass-pipeline='irc-import,irc-cpu-layouts{cpu=avx2 threads=2}' | filecheck %s

// Five pixels do not fill a register, so the filters go along the lanes.
// CHECK-LABEL: @conv
// CHECK:       irc_tensor.compute "conv" packed [%n: 1, %k_o: {{[0-9]+}}, %h: 5, %w: 5, %k_i: {{[0-9]+}}]
// CHECK:       irc_layout.unpack
func.func @conv(%x: tensor<1x64x7x7xf32>, %f: tensor<64x64x3x3xf32>) -> tensor<1x64x5x5xf32> {
  %z = arith.constant dense<0.0> : tensor<1x64x5x5xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<1x64x7x7xf32>, tensor<64x64x3x3xf32>)
                                outs(%z : tensor<1x64x5x5xf32>) -> tensor<1x64x5x5xf32>
  return %y : tensor<1x64x5x5xf32>
}

// CHECK-LABEL: @matmul
// CHECK:       %b blocks [1: {{16|24}}] order [1, 0]
func.func @matmul(%a: tensor<500x500xf32>, %b: tensor<500x500xf32>) -> tensor<500x500xf32> {
  %z = arith.constant dense<0.0> : tensor<500x500xf32>
  %c = linalg.matmul ins(%a, %b : tensor<500x500xf32>, tensor<500x500xf32>)
                     outs(%z : tensor<500x500xf32>) -> tensor<500x500xf32>
  return %c : tensor<500x500xf32>
}

// CHECK-LABEL: @a_pool_is_cheapest_as_it_is
// CHECK-NOT:   irc_layout
func.func @a_pool_is_cheapest_as_it_is(%x: tensor<1x64x66x66xf32>) -> tensor<1x64x64x64xf32> {
  %z = arith.constant dense<0.0> : tensor<1x64x64x64xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %y = linalg.pooling_nchw_sum ins(%x, %window : tensor<1x64x66x66xf32>, tensor<3x3xf32>)
                               outs(%z : tensor<1x64x64x64xf32>) -> tensor<1x64x64x64xf32>
  return %y : tensor<1x64x64x64xf32>
}
