// A stem, two residual blocks and a max pool. The weights are arguments.

func.func @main(%image: tensor<1x3x32x32xf32>, %w0: tensor<16x3x3x3xf32>,
    %w1: tensor<16x16x3x3xf32>, %w2: tensor<16x16x3x3xf32>,
    %w3: tensor<16x16x3x3xf32>, %w4: tensor<16x16x3x3xf32>) -> tensor<1x16x16x16xf32> {
  %zero = arith.constant 0.0 : f32
  %stem = irc_tensor.compute "stem" [%n: 1, %k: 16, %h: 32, %w: 32] -> tensor<1x16x32x32xf32> {
    %sum = irc_tensor.reduce [%c: 3, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %image[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x3x32x32xf32>
      %f = irc_tensor.read %w0[%k, %c, %r, %s] : tensor<16x3x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %a1 = irc_tensor.compute "a1" [%n: 1, %k: 16, %h: 32, %w: 32] -> tensor<1x16x32x32xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %stem[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x32x32xf32>
      %f = irc_tensor.read %w1[%k, %c, %r, %s] : tensor<16x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %a2 = irc_tensor.compute "a2" [%n: 1, %k: 16, %h: 32, %w: 32] -> tensor<1x16x32x32xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %a1[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x32x32xf32>
      %f = irc_tensor.read %w2[%k, %c, %r, %s] : tensor<16x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %skip = irc_tensor.read %stem[%n, %k, %h, %w] : tensor<1x16x32x32xf32>
    %both = arith.addf %sum, %skip : f32
    %relu = arith.maximumf %both, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %b1 = irc_tensor.compute "b1" [%n: 1, %k: 16, %h: 32, %w: 32] -> tensor<1x16x32x32xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %a2[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x32x32xf32>
      %f = irc_tensor.read %w3[%k, %c, %r, %s] : tensor<16x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %relu = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %b2 = irc_tensor.compute "b2" [%n: 1, %k: 16, %h: 32, %w: 32] -> tensor<1x16x32x32xf32> {
    %sum = irc_tensor.reduce [%c: 16, %r: 3, %s: 3] addf(%zero) -> f32 {
      %x = irc_tensor.read %b1[%n, %c, %h + %r - 1, %w + %s - 1] else 0.0 : tensor<1x16x32x32xf32>
      %f = irc_tensor.read %w4[%k, %c, %r, %s] : tensor<16x16x3x3xf32>
      %product = arith.mulf %x, %f : f32
      irc_tensor.yield %product : f32
    }
    %skip = irc_tensor.read %a2[%n, %k, %h, %w] : tensor<1x16x32x32xf32>
    %both = arith.addf %sum, %skip : f32
    %relu = arith.maximumf %both, %zero : f32
    irc_tensor.yield %relu : f32
  }
  %pool = irc_tensor.compute "pool" [%n: 1, %k: 16, %h: 16, %w: 16] -> tensor<1x16x16x16xf32> {
    %most = irc_tensor.reduce [%r: 2, %s: 2] maximumf(%zero) -> f32 {
      %x = irc_tensor.read %b2[%n, %k, %h * 2 + %r, %w * 2 + %s] : tensor<1x16x32x32xf32>
      irc_tensor.yield %x : f32
    }
    irc_tensor.yield %most : f32
  }
  return %pool : tensor<1x16x16x16xf32>
}
