// The convolution of accera_nchwc.py, for irc-tune and the grid in accera_grid.sched.
func.func @main(%image: tensor<64x7x7x8xf32>, %filters: tensor<3x3x512x512xf32>,
                %before: tensor<64x5x5x8xf32>) -> tensor<64x5x5x8xf32> {
  %conv = irc_tensor.compute "conv" [%f: 64, %h: 5, %w: 5, %lane: 8] -> tensor<64x5x5x8xf32> {
    %start = irc_tensor.read %before[%f, %h, %w, %lane] : tensor<64x5x5x8xf32>
    %sum = irc_tensor.reduce [%c: 64, %r: 3, %s: 3, %cc: 8] addf(%start) -> f32 {
      %x = irc_tensor.read %image[%c, %h + %r, %w + %s, %cc] : tensor<64x7x7x8xf32>
      %y = irc_tensor.read %filters[%r, %s, %c * 8 + %cc, %f * 8 + %lane] : tensor<3x3x512x512xf32>
      %product = arith.mulf %x, %y : f32
      irc_tensor.yield %product : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %conv : tensor<64x5x5x8xf32>
}
