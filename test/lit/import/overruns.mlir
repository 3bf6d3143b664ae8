// RUN: irc-opt %s --pass-pipeline=irc-import --split-input-file --verify-diagnostics

func.func @one_too_far(%x: memref<4xf32>) {
  affine.for %i = 0 to 5 {
    // expected-error @+1 {{this access reaches [4], which is outside memref<4xf32>}}
    %v = affine.load %x[%i] : memref<4xf32>
    affine.store %v, %x[0] : memref<4xf32>
  }
  return
}

// -----

func.func @at_a_constant(%x: tensor<4xf32>) -> f32 {
  %c4 = arith.constant 4 : index
  // expected-error @+1 {{this access reaches [4]}}
  %v = tensor.extract %x[%c4] : tensor<4xf32>
  return %v : f32
}
