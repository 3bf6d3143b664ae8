// The transpose of a 1024x1024 matrix.
func.func @main(%a: tensor<1024x1024xf32>) -> tensor<1024x1024xf32> {
  %turned = irc_tensor.compute "transpose" [%j: 1024, %i: 1024] -> tensor<1024x1024xf32> {
    %x = irc_tensor.read %a[%i, %j] : tensor<1024x1024xf32>
    irc_tensor.yield %x : f32
  }
  return %turned : tensor<1024x1024xf32>
}
