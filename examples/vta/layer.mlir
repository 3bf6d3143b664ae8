// The layer of TVM's VTA tutorial: 3x3 over 256 channels of 14x14 bytes, then a shift and a clip.
func.func @main(%image: tensor<1x256x14x14xi8>, %filters: tensor<256x256x3x3xi8>) -> tensor<1x256x14x14xi8> {
  %zero = arith.constant 0 : i32
  %shift = arith.constant 8 : i32
  %most = arith.constant 127 : i32
  %out = irc_tensor.compute "conv" [%n: 1, %k: 256, %y: 14, %x: 14] -> tensor<1x256x14x14xi8> {
    %sum = irc_tensor.reduce [%c: 256, %r: 3, %s: 3] addi(%zero) -> i32 {
      %pixel = irc_tensor.read %image[%n, %c, %y + %r - 1, %x + %s - 1] else 0 : tensor<1x256x14x14xi8>
      %weight = irc_tensor.read %filters[%k, %c, %r, %s] : tensor<256x256x3x3xi8>
      %a = arith.extsi %pixel : i8 to i32
      %b = arith.extsi %weight : i8 to i32
      %product = arith.muli %a, %b : i32
      irc_tensor.yield %product : i32
    }
    %shifted = arith.shrsi %sum, %shift : i32
    %positive = arith.maxsi %shifted, %zero : i32
    %clipped = arith.minsi %positive, %most : i32
    %byte = arith.trunci %clipped : i32 to i8
    irc_tensor.yield %byte : i8
  }
  return %out : tensor<1x256x14x14xi8>
}
