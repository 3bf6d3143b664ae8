// RUN: irc-opt %s --pass-pipeline=irc-lower-to-loops,irc-split-index-sets | filecheck %s
// RUN: irc-run %s --entry joined --target nki-sim --check

// CHECK-LABEL: @joined
// CHECK:      irc_affine.stage "join"
// CHECK:      %j = 0 to 3 {
// CHECK-NEXT: irc_affine.load %{{b.*}}[%i, %j] :
// CHECK-NEXT: irc_affine.store %{{.*}}[%i, %j + 5]
// CHECK:      irc_affine.stage "join.outside"
// CHECK:      %j = 0 to 5 {
// CHECK-NEXT: irc_affine.load %{{a.*}}[%i, %j] :
// CHECK-NEXT: irc_affine.store %{{.*}}[%i, %j]
func.func @joined(%a: tensor<4x5xf32>, %b: tensor<4x3xf32>) -> tensor<4x8xf32> {
  %out = irc_tensor.compute "join" [%i: 4, %j: 8] -> tensor<4x8xf32> {
    %x = irc_tensor.read %a[%i, %j] else 0.0 : tensor<4x5xf32>
    %y = irc_tensor.read %b[%i, %j - 5] else 0.0 : tensor<4x3xf32>
    %right = irc_affine.test %j >= 5
    %z = arith.select %right, %y, %x : f32
    irc_tensor.yield %z : f32
  }
  return %out : tensor<4x8xf32>
}

// A triangle is no box.
// CHECK-LABEL: @triangle
// CHECK:     arith.select
// CHECK-NOT: irc_affine.stage
func.func @triangle(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %out = irc_tensor.compute "lower" [%i: 4, %j: 4] -> tensor<4x4xf32> {
    %x = irc_tensor.read %a[%i, %j] : tensor<4x4xf32>
    %below = irc_affine.test %i >= %j
    %z = arith.select %below, %x, %zero : f32
    irc_tensor.yield %z : f32
  }
  return %out : tensor<4x4xf32>
}

// Each iteration reads what the one before it wrote, so their order must stay.
// CHECK-LABEL: @running
// CHECK:     arith.select
// CHECK-NOT: irc_affine.stage
func.func @running(%a: memref<9xf32>, %first: f32) {
  irc_affine.stage "scan" {
    irc_affine.for %i = 0 to 8 {
      %x = irc_affine.load %a[%i] : memref<9xf32>
      %late = irc_affine.test %i >= 2
      %z = arith.select %late, %x, %first : f32
      irc_affine.store %z, %a[%i + 1] : memref<9xf32>
    }
  }
  return
}
