// RUN: irc-opt %s --pass-pipeline='irc-import,irc-interchange{order=1,0}' | filecheck %s
// RUN: not irc-opt %s --pass-pipeline='irc-interchange{order=1,1}' 2>&1 | filecheck %s --check-prefix=BAD
// BAD: order must be a permutation of 0 to 1

// The constant does not stand in the way, and the triangle gets new bounds.
// CHECK-LABEL: @triangle
// CHECK:       %one = arith.constant
// CHECK-NEXT:  irc_affine.for %j = 0 to 9 {
// CHECK-NEXT:    irc_affine.for %i = %j + 1 to 10 {
func.func @triangle(%a: memref<10x10xf32>) {
  affine.for %i = 0 to 10 {
    %one = arith.constant 1.0 : f32
    affine.for %j = 0 to affine_map<(d) -> (d)>(%i) {
      affine.store %one, %a[%i, %j] : memref<10x10xf32>
    }
  }
  return
}

// A sum that is written as loops keeps its order.
// CHECK-LABEL: @sum
// CHECK:       irc_affine.for %i =
// CHECK-NEXT:    irc_affine.for %j =
func.func @sum(%a: memref<4x4xf32>, %total: memref<f32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<4x4xf32>
      %old = affine.load %total[] : memref<f32>
      %new = arith.addf %old, %x : f32
      affine.store %new, %total[] : memref<f32>
    }
  }
  return
}
