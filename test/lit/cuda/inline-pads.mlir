// RUN: irc-opt %s --pass-pipeline=irc-inline-pads | filecheck %s

// CHECK-LABEL: @window
// CHECK-NOT:   "pad"
// CHECK:       irc_tensor.read %x[%i + %k - 1] else 0.0
func.func @window(%x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  %pad = irc_tensor.compute "pad" [%i: 10] -> tensor<10xf32> {
    %0 = irc_tensor.read %x[%i - 1] else 0.0 : tensor<8xf32>
    irc_tensor.yield %0 : f32
  }
  %sums = irc_tensor.compute "sums" [%i: 8] -> tensor<8xf32> {
    %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
      %0 = irc_tensor.read %pad[%i + %k] : tensor<10xf32>
      irc_tensor.yield %0 : f32
    }
    irc_tensor.yield %sum : f32
  }
  return %sums : tensor<8xf32>
}

// A padded tensor that is a result has to be stored.
// CHECK-LABEL: @returned
// CHECK:       irc_tensor.compute "pad"
func.func @returned(%x: tensor<8xf32>) -> tensor<10xf32> {
  %pad = irc_tensor.compute "pad" [%i: 10] -> tensor<10xf32> {
    %0 = irc_tensor.read %x[%i - 1] else 0.0 : tensor<8xf32>
    irc_tensor.yield %0 : f32
  }
  return %pad : tensor<10xf32>
}
