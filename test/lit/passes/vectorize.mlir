// RUN: irc-opt %s --pass-pipeline='irc-import,irc-vectorize{width=4}' | filecheck %s

// Each element is read before it is overwritten, in a vector too.
// CHECK-LABEL: @shift_down
// CHECK:       irc_vector.load %a[%i_o * 4 + lane + 1] : memref<8xf32>, vector<4xf32>
// CHECK:       } else {
// CHECK-NEXT:  irc_vector.load %a[%i_o * 4 + lane + 1] : memref<8xf32>, vector<3xf32>
func.func @shift_down(%a: memref<8xf32>) {
  affine.for %i = 0 to 7 {
    %x = affine.load %a[%i + 1] : memref<8xf32>
    affine.store %x, %a[%i] : memref<8xf32>
  }
  return
}

// CHECK-LABEL: @far_enough_apart
// CHECK:       irc_vector.store
func.func @far_enough_apart(%a: memref<12xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<12xf32>
    affine.store %x, %a[%i + 4] : memref<12xf32>
  }
  return
}

// CHECK-LABEL: @too_close
// CHECK:       irc_affine.for %i = 0 to 8 {
// CHECK-NOT:   irc_vector
func.func @too_close(%a: memref<12xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<12xf32>
    affine.store %x, %a[%i + 3] : memref<12xf32>
  }
  return
}
