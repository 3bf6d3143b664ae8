// RUN: irc-opt %s --pass-pipeline=irc-fold-constants | filecheck %s

// CHECK-LABEL: @weights_are_packed_now
// CHECK-NEXT:  arith.constant dense<{{\[}}[1.0, 2.0], [3.0, 0.0]]> : tensor<2x2xf32>
// CHECK-NEXT:  return
func.func @weights_are_packed_now() -> tensor<2x2xf32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %p = irc_layout.pack "w.pack" %w blocks [0: 2] : tensor<3xf32> to tensor<2x2xf32>
  return %p : tensor<2x2xf32>
}

// CHECK-LABEL: @a_broadcast_is_not_stored
// CHECK:       irc_tensor.compute "spread"
func.func @a_broadcast_is_not_stored() -> tensor<3x100xf32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %s = irc_tensor.compute "spread" [%i: 3, %j: 100] -> tensor<3x100xf32> {
    %0 = irc_tensor.read %w[%i] : tensor<3xf32>
    irc_tensor.yield %0 : f32
  }
  return %s : tensor<3x100xf32>
}

// CHECK-LABEL: @an_argument_is_not_constant
// CHECK-NEXT:  irc_layout.pack
func.func @an_argument_is_not_constant(%w: tensor<3xf32>) -> tensor<2x2xf32> {
  %p = irc_layout.pack "w.pack" %w blocks [0: 2] : tensor<3xf32> to tensor<2x2xf32>
  return %p : tensor<2x2xf32>
}

// CHECK-LABEL: @a_constant_part_of_a_body_becomes_a_table
// CHECK:       %[[ROOTS:.*]] = arith.constant dense<[1.0, 2.0, 3.0]>
// CHECK:       %[[ROOT:.*]] = irc_tensor.read %[[ROOTS]][%c]
// CHECK-NEXT:  arith.divf %{{.*}}, %[[ROOT]]
func.func @a_constant_part_of_a_body_becomes_a_table(%x: tensor<3x100xf32>) -> tensor<3x100xf32> {
  %variances = arith.constant dense<[1.0, 4.0, 9.0]> : tensor<3xf32>
  %y = irc_tensor.compute "norm" [%c: 3, %w: 100] -> tensor<3x100xf32> {
    %0 = irc_tensor.read %x[%c, %w] : tensor<3x100xf32>
    %1 = irc_tensor.read %variances[%c] : tensor<3xf32>
    %2 = math.sqrt %1 : f32
    %3 = arith.divf %0, %2 : f32
    irc_tensor.yield %3 : f32
  }
  return %y : tensor<3x100xf32>
}

// CHECK-LABEL: @not_a_part_that_is_computed_only_once
// CHECK:       math.sqrt
func.func @not_a_part_that_is_computed_only_once(%x: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %variances = arith.constant dense<[1.0, 4.0, 9.0]> : tensor<3xf32>
  %y = irc_tensor.compute "norm" [%c: 3, %w: 1] -> tensor<3x1xf32> {
    %0 = irc_tensor.read %x[%c, %w] : tensor<3x1xf32>
    %1 = irc_tensor.read %variances[%c] : tensor<3xf32>
    %2 = math.sqrt %1 : f32
    %3 = arith.divf %0, %2 : f32
    irc_tensor.yield %3 : f32
  }
  return %y : tensor<3x1xf32>
}
