// RUN: irc-opt %s --pass-pipeline=irc-simplify | filecheck %s

// CHECK-LABEL: @ranges_settle_things
// CHECK-NEXT:  irc_affine.for %i = 0 to 4 {
// CHECK-NEXT:    %x = irc_affine.load %a[2, %i] : memref<3x4xf32>
// CHECK-NEXT:    irc_affine.store %x, %a[0, %i]
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @ranges_settle_things(%a: memref<3x4xf32>) {
  irc_affine.for %once = 2 to 3 {
    irc_affine.for %i = 0 to min(4, 9) {
      %x = irc_affine.load %a[%once, %i mod 4] else 0.0 : memref<3x4xf32>
      %unused = arith.negf %x : f32
      %always = irc_affine.test %i >= 0
      irc_affine.if %always {
        irc_affine.store %x, %a[%i floordiv 4, %i] : memref<3x4xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @what_is_needed_stays
// CHECK:       irc_affine.load %a[%i - 1] else 0.0
// CHECK-NEXT:  irc_affine.store %x, %a[(%i + 1) mod 4]
func.func @what_is_needed_stays(%a: memref<4xf32>) {
  irc_affine.for %i = 0 to 4 {
    %x = irc_affine.load %a[%i - 1] else 0.0 : memref<4xf32>
    irc_affine.store %x, %a[(%i - 3) mod 4] : memref<4xf32>
  }
  return
}
