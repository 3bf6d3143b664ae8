// RUN: irc-opt %s --pass-pipeline=irc-import | filecheck %s

// CHECK-LABEL: @cumsum
// CHECK:       irc_affine.for %[[J:.*]] = 1 to 8
// CHECK-NEXT:    irc_affine.load {{.*}}, %[[J]] - 1]
// CHECK-NOT:   tm_tensor
func.func @cumsum(%x: tensor<4x8xf32>, %total: tensor<4xf32>) -> tensor<4x8xf32> {
  %r:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<4x8xf32>) outs(%x, %total : tensor<4x8xf32>, tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tm_tensor.yield %0 : f32
  } -> tensor<4x8xf32>, tensor<4xf32>
  return %r#0 : tensor<4x8xf32>
}

// CHECK-LABEL: @attention
// CHECK:       irc_tensor.compute "scores" [%i: 2, %j: 5, %k: 5]
// CHECK:       irc_tensor.compute "max"
// CHECK:       irc_tensor.compute "exp"
// CHECK:       irc_tensor.compute "sum"
// CHECK:       irc_tensor.compute "attention" [%i: 2, %j: 5, %k: 4]
func.func @attention(%x: tensor<2x5x4xf32>) -> tensor<2x5x4xf32> {
  %r = tm_tensor.attention ins(%x, %x, %x : tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>) outs(%x : tensor<2x5x4xf32>) -> tensor<2x5x4xf32>
  return %r : tensor<2x5x4xf32>
}
