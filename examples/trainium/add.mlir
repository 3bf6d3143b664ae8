// The sum of two vectors of 25,600 floats.
func.func @main(%a: tensor<25600xf32>, %b: tensor<25600xf32>) -> tensor<25600xf32> {
  %sum = irc_tensor.compute "add" [%i: 25600] -> tensor<25600xf32> {
    %x = irc_tensor.read %a[%i] : tensor<25600xf32>
    %y = irc_tensor.read %b[%i] : tensor<25600xf32>
    %z = arith.addf %x, %y : f32
    irc_tensor.yield %z : f32
  }
  return %sum : tensor<25600xf32>
}
