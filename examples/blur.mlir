// Two passes of a 3x3 box filter, with zeros around the image.
func.func @main(%image: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %zero = arith.constant 0.0 : f32
  %once = irc_tensor.compute "once" [%y: 1024, %x: 1024] -> tensor<1024x1024xf32> {
    %sum = irc_tensor.reduce [%r: 3, %s: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %image[%y + %r - 1, %x + %s - 1] else 0.0 : tensor<1024x1024xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  %twice = irc_tensor.compute "twice" [%y: 1024, %x: 1024] -> tensor<1024x1024xf32> {
    %sum = irc_tensor.reduce [%r: 3, %s: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %once[%y + %r - 1, %x + %s - 1] else 0.0 : tensor<1024x1024xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %twice : tensor<1024x1024xf32>
}
