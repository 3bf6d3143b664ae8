// RUN: irc-opt %s --pass-pipeline=irc-fold-scales | filecheck %s

// (sum - mean) * gain: the gain goes into the weights, and the sum starts from -mean * gain.
// CHECK-LABEL: @batch_norm
// CHECK-DAG:   %[[W:.*]] = arith.constant dense<{{\[}}[2.0, 20.0], [6.0, 40.0]]>
// CHECK-DAG:   %[[SHIFT:.*]] = arith.constant dense<[-2.0, 10.0]>
// CHECK:       %[[START:.*]] = irc_tensor.read %[[SHIFT]][%j]
// CHECK-NEXT:  %sum = irc_tensor.reduce [%k: 2] addf(%[[START]])
// CHECK:         irc_tensor.read %[[W]][%k, %j]
// CHECK:       }
// CHECK-NEXT:  irc_tensor.yield %sum
func.func @batch_norm(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %means = arith.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %gains = arith.constant dense<[2.0, 10.0]> : tensor<2xf32>
  %y = irc_tensor.compute "dense" [%i: 3, %j: 2] -> tensor<3x2xf32> {
    %sum = irc_tensor.reduce [%k: 2] addf(%zero) -> f32 {
      %a = irc_tensor.read %x[%i, %k] : tensor<3x2xf32>
      %b = irc_tensor.read %w[%k, %j] : tensor<2x2xf32>
      %p = arith.mulf %a, %b : f32
      irc_tensor.yield %p : f32
    }
    %mean = irc_tensor.read %means[%j] : tensor<2xf32>
    %centred = arith.subf %sum, %mean : f32
    %gain = irc_tensor.read %gains[%j] : tensor<2xf32>
    %scaled = arith.mulf %centred, %gain : f32
    irc_tensor.yield %scaled : f32
  }
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @not_under_strict_numerics
// CHECK:       dense<{{\[}}[1.0, 2.0], [3.0, 4.0]]>
// CHECK:       arith.mulf %sum, %gain
func.func @not_under_strict_numerics(%x: tensor<2x2xf32>) -> tensor<2x2xf32> attributes {irc.numerics = "strict"} {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %gains = arith.constant dense<[2.0, 10.0]> : tensor<2xf32>
  %y = irc_tensor.compute "dense" [%i: 2, %j: 2] -> tensor<2x2xf32> {
    %sum = irc_tensor.reduce [%k: 2] addf(%zero) -> f32 {
      %a = irc_tensor.read %x[%i, %k] : tensor<2x2xf32>
      %b = irc_tensor.read %w[%k, %j] : tensor<2x2xf32>
      %p = arith.mulf %a, %b : f32
      irc_tensor.yield %p : f32
    }
    %gain = irc_tensor.read %gains[%j] : tensor<2xf32>
    %scaled = arith.mulf %sum, %gain : f32
    irc_tensor.yield %scaled : f32
  }
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @not_an_argument
// CHECK:       dense<{{\[}}[1.0, 2.0], [3.0, 4.0]]>
// CHECK:       arith.mulf %sum, %gain
func.func @not_an_argument(%x: tensor<2x2xf32>, %gains: tensor<2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %y = irc_tensor.compute "dense" [%i: 2, %j: 2] -> tensor<2x2xf32> {
    %sum = irc_tensor.reduce [%k: 2] addf(%zero) -> f32 {
      %a = irc_tensor.read %x[%i, %k] : tensor<2x2xf32>
      %b = irc_tensor.read %w[%k, %j] : tensor<2x2xf32>
      %p = arith.mulf %a, %b : f32
      irc_tensor.yield %p : f32
    }
    %gain = irc_tensor.read %gains[%j] : tensor<2xf32>
    %scaled = arith.mulf %sum, %gain : f32
    irc_tensor.yield %scaled : f32
  }
  return %y : tensor<2x2xf32>
}

// Every pixel shares the weights.
// CHECK-LABEL: @not_along_the_pixels
// CHECK:       dense<{{\[}}[1.0, 2.0], [3.0, 4.0]]>
// CHECK:       arith.mulf %sum, %gain
func.func @not_along_the_pixels(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %gains = arith.constant dense<[2.0, 10.0]> : tensor<2xf32>
  %y = irc_tensor.compute "dense" [%i: 2, %j: 2] -> tensor<2x2xf32> {
    %sum = irc_tensor.reduce [%k: 2] addf(%zero) -> f32 {
      %a = irc_tensor.read %x[%i, %k] : tensor<2x2xf32>
      %b = irc_tensor.read %w[%k, %j] : tensor<2x2xf32>
      %p = arith.mulf %a, %b : f32
      irc_tensor.yield %p : f32
    }
    %gain = irc_tensor.read %gains[%i] : tensor<2xf32>
    %scaled = arith.mulf %sum, %gain : f32
    irc_tensor.yield %scaled : f32
  }
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @not_if_weights_could_underflow
// CHECK:       dense<{{\[}}[1.0, 2.0], [3.0, 4.0]]>
// CHECK:       arith.mulf %sum, %gain
func.func @not_if_weights_could_underflow(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %gains = arith.constant dense<[2.0, 1.0e-30]> : tensor<2xf32>
  %y = irc_tensor.compute "dense" [%i: 2, %j: 2] -> tensor<2x2xf32> {
    %sum = irc_tensor.reduce [%k: 2] addf(%zero) -> f32 {
      %a = irc_tensor.read %x[%i, %k] : tensor<2x2xf32>
      %b = irc_tensor.read %w[%k, %j] : tensor<2x2xf32>
      %p = arith.mulf %a, %b : f32
      irc_tensor.yield %p : f32
    }
    %gain = irc_tensor.read %gains[%j] : tensor<2xf32>
    %scaled = arith.mulf %sum, %gain : f32
    irc_tensor.yield %scaled : f32
  }
  return %y : tensor<2x2xf32>
}
