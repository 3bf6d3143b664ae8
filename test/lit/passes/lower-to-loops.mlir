// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops | filecheck %s
// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops --numerics=strict | filecheck %s --check-prefix=STRICT

// CHECK-LABEL: @mean(%a: tensor<3x8xf32>) -> tensor<3xf32>
// CHECK:       irc_affine.stage "mean.init"
// CHECK:           irc_affine.store %zero, %mean.total[%i]
// CHECK:       irc_affine.stage "mean"
// CHECK-NEXT:    irc_affine.for %i = 0 to 3
// CHECK-NEXT:      irc_affine.for %k = 0 to 8
// CHECK:             irc_affine.accumulate addf %x, %mean.total[%i] unordered
// CHECK:       irc_affine.stage "mean.finish"
// CHECK:           arith.divf
// CHECK:       irc_affine.to_tensor %mean
// STRICT:      irc_affine.accumulate addf %x, %mean.total[%i] :
func.func @mean(%a: tensor<3x8xf32>) -> tensor<3xf32> {
  %zero = arith.constant 0.0 : f32
  %eight = arith.constant 8.0 : f32
  %m = irc_tensor.compute "mean" [%i: 3] -> tensor<3xf32> {
    %sum = irc_tensor.reduce [%k: 8] addf(%zero) -> f32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<3x8xf32>
      irc_tensor.yield %x : f32
    }
    %0 = arith.divf %sum, %eight : f32
    irc_tensor.yield %0 : f32
  }
  return %m : tensor<3xf32>
}

// CHECK-LABEL: @a_returned_argument_is_copied
// CHECK:       %result = irc_affine.alloc
// CHECK:       irc_affine.stage "copy"
func.func @a_returned_argument_is_copied(%a: tensor<4xf32>) -> tensor<4xf32> {
  return %a : tensor<4xf32>
}

// CHECK-LABEL: @scalars_stay_as_they_are
// CHECK-NEXT:  %b = arith.negf %a
// CHECK-NEXT:  return %b
func.func @scalars_stay_as_they_are(%a: f32) -> f32 {
  %b = arith.negf %a : f32
  return %b : f32
}
