// Four 3x3 convolutions in a row, as in a small denoiser. The weights are arguments.

func.func @main(%image: tensor<1x3x64x64xf32>, %w0: tensor<16x3x3x3xf32>,
    %w1: tensor<32x16x3x3xf32>, %w2: tensor<16x32x3x3xf32>, %w3: tensor<3x16x3x3xf32>)
    -> tensor<1x3x64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %head = irc_tensor.compute "head" [%n: 1, %k: 16, %h: 64, %w: 64] -> tensor<1x16x64x64xf32> {
    %sum = irc_tensor.reduce [%c: 3, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %image[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x3x64x64xf32>
      %f = irc_tensor.read %w0[%k, %c, %r, %s] : tensor<16x3x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %widen = irc_tensor.compute "widen" [%n: 1, %k: 32, %h: 64, %w: 64] -> tensor<1x32x64x64xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %head[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x64x64xf32>
      %f = irc_tensor.read %w1[%k, %c, %r, %s] : tensor<32x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %narrow = irc_tensor.compute "narrow" [%n: 1, %k: 16, %h: 64, %w: 64] -> tensor<1x16x64x64xf32> {
    %sum = irc_tensor.reduce [%c: 32, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %widen[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x32x64x64xf32>
      %f = irc_tensor.read %w2[%k, %c, %r, %s] : tensor<16x32x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %tail = irc_tensor.compute "tail" [%n: 1, %k: 3, %h: 64, %w: 64] -> tensor<1x3x64x64xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %narrow[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x64x64xf32>
      %f = irc_tensor.read %w3[%k, %c, %r, %s] : tensor<3x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %tail : tensor<1x3x64x64xf32>
}
