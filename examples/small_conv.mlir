// A padded 3x3 convolution with a ReLU, small enough to read at every level.

func.func @main(%image: tensor<1x32x6x6xf32>, %filters: tensor<32x32x3x3xf32>)
    -> tensor<1x32x6x6xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x32x6x6xf32> to tensor<1x32x8x8xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x32x6x6xf32>
  %conv = linalg.conv_2d_nchw_fchw
      ins(%padded, %filters : tensor<1x32x8x8xf32>, tensor<32x32x3x3xf32>)
      outs(%zeros : tensor<1x32x6x6xf32>) -> tensor<1x32x6x6xf32>
  %relu = arith.maximumf %conv, %zeros : tensor<1x32x6x6xf32>
  return %relu : tensor<1x32x6x6xf32>
}
