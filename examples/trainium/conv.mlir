// A 3x3 convolution over 256 channels of 224x224 halves, with a bias and 2x2 max pooling.
func.func @main(%image: tensor<1x256x224x224xf16>, %filters: tensor<256x256x3x3xf16>, %bias: tensor<256xf16>) -> tensor<1x256x111x111xf16> {
  %zero = arith.constant 0.0 : f16
  %lowest = arith.constant 0xFC00 : f16
  %conv = irc_tensor.compute "conv" [%n: 1, %k: 256, %y: 222, %x: 222] -> tensor<1x256x222x222xf16> {
    %sum = irc_tensor.reduce [%c: 256, %r: 3, %s: 3] addf(%zero) -> f16 {
      %pixel = irc_tensor.read %image[%n, %c, %y + %r, %x + %s] : tensor<1x256x224x224xf16>
      %weight = irc_tensor.read %filters[%k, %c, %r, %s] : tensor<256x256x3x3xf16>
      %product = arith.mulf %pixel, %weight : f16
      irc_tensor.yield %product : f16
    }
    %offset = irc_tensor.read %bias[%k] : tensor<256xf16>
    %biased = arith.addf %sum, %offset : f16
    irc_tensor.yield %biased : f16
  }
  %pool = irc_tensor.compute "pool" [%n: 1, %k: 256, %y: 111, %x: 111] -> tensor<1x256x111x111xf16> {
    %largest = irc_tensor.reduce [%r: 2, %s: 2] maximumf(%lowest) -> f16 {
      %value = irc_tensor.read %conv[%n, %k, %y * 2 + %r, %x * 2 + %s] : tensor<1x256x222x222xf16>
      irc_tensor.yield %value : f16
    }
    irc_tensor.yield %largest : f16
  }
  return %pool : tensor<1x256x111x111xf16>
}
